//! How a transcript shows that a call has ended.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::record::{Block, CommandData, Record};
use crate::model::{CallId, CallOutcome, Text};

/// How the result of a command that failed begins.
const EXIT_CODE: &str = "Exit code ";
/// What a result's data has when its command may not simply have succeeded.
static UNUSUAL: LazyLock<[Finder; 3]> = LazyLock::new(|| {
    [
        r#""backgroundTaskId""#,
        r#""interrupted":true"#,
        r#""returnCodeInterpretation""#,
    ]
    .map(Finder::new)
});

/// The id that the client gives to a command that runs in the background.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CommandId(pub Text);

/// How the call ended whose `tool_result` is this block of this row.
pub fn of_result(record: &Record, result: &Block) -> CallOutcome {
    if result.is_error.is_true() {
        let exit = exit_code(result);
        let was_refused = record.permission_decision.decision.is("reject")
            || record.tool_denial_kind.text().is_some();
        if was_refused && exit.is_none() {
            return CallOutcome::Refused;
        }
        return CallOutcome::Failed { exit };
    }
    let data = record.tool_use_result.raw();
    // The tools that run a team report a failure this way, and not as an error.
    if data.starts_with(r#"{"success":false"#) {
        return CallOutcome::Failed { exit: None };
    }
    // Results are large and few have any of these, so a search comes before parsing.
    let has = |key: &Finder| key.find(data.as_bytes()).is_some();
    if !UNUSUAL.iter().any(has) {
        return CallOutcome::Succeeded;
    }
    let data: CommandData = record.tool_use_result.read();
    if data.background_task_id.text().is_some() {
        CallOutcome::Background
    } else if data.interrupted.is_true() {
        CallOutcome::Failed { exit: None }
    } else if data.return_code_interpretation.text().is_some() {
        // The client takes some codes, such as grep's for no match, as no error, and drops the code.
        CallOutcome::Unknown
    } else {
        CallOutcome::Succeeded
    }
}

fn exit_code(result: &Block) -> Option<i32> {
    // A command's output can be long, and need not be decoded for this.
    match result.content.raw().strip_prefix('"') {
        Some(undecoded) => number_at_start(undecoded.strip_prefix(EXIT_CODE)?),
        None => number_at_start(result.result_text().strip_prefix(EXIT_CODE)?),
    }
}

fn number_at_start(text: &str) -> Option<i32> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '-');
    numbers.next()?.parse().ok()
}

/// The client's word that something which ran in the background is over.
pub struct Notification {
    pub command: CommandId,
    /// The call that started it. Old clients do not say.
    pub call: Option<CallId>,
    pub outcome: CallOutcome,
    pub summary: Text,
}

pub fn notifications(text: &str) -> Vec<Notification> {
    let mut found = Vec::new();
    for part in text.split("<task-notification>").skip(1) {
        let field = |name: &str| {
            let (_, rest) = part.split_once(&format!("<{name}>"))?;
            let (value, _) = rest.split_once(&format!("</{name}>"))?;
            Some(Text::line(value))
        };
        let (Some(id), Some(status)) = (field("task-id"), field("status")) else {
            continue;
        };
        let summary = field("summary").unwrap_or_default();
        let outcome = match &*status {
            "completed" => CallOutcome::Succeeded,
            "failed" => {
                let code = summary.rsplit_once("exit code ");
                CallOutcome::Failed {
                    exit: code.and_then(|(_, code)| number_at_start(code)),
                }
            }
            _ => CallOutcome::Unknown,
        };
        found.push(Notification {
            command: CommandId(id),
            call: field("tool-use-id").map(CallId::from),
            outcome,
            summary,
        });
    }
    found
}

#[cfg(test)]
mod tests {
    use CallOutcome::{Background, Failed, Refused, Succeeded, Unknown};
    use serde_json::json;

    use super::*;
    use crate::files::FromJson;

    #[test]
    fn only_a_call_that_succeeded_reads_as_a_success() {
        let error = |content| json!({"is_error": true, "content": content});
        let plain = || json!({"content": "Exit code 1"});
        let data = |data| json!({"toolUseResult": data});
        let exit = |code| Failed { exit: Some(code) };
        let failed = Failed { exit: None };
        let cases = [
            (plain(), data(json!({"interrupted": false})), Succeeded),
            (error(json!("Exit code 3\nFAIL")), json!({}), exit(3)),
            (
                error(json!([{"text": "Exit code -1"}])),
                json!({}),
                exit(-1),
            ),
            (error(json!("No such file")), json!({}), failed),
            (error(json!("No")), json!({"toolDenialKind": "x"}), Refused),
            (plain(), data(json!({"success": false})), failed),
            (plain(), data(json!({"interrupted": true})), failed),
            (plain(), data(json!({"backgroundTaskId": "b"})), Background),
            (
                plain(),
                data(json!({"returnCodeInterpretation": "No matches found"})),
                Unknown,
            ),
            (
                plain(),
                data(json!({"a": {"interrupted": true}})),
                Succeeded,
            ),
        ];
        for (block, mut row, expected) in cases {
            row["message"] = json!({"content": [block]});
            let text = row.to_string();
            let record = Record::from_json(&text).unwrap();
            let outcome = of_result(&record, &record.message.content.blocks()[0]);
            assert_eq!(outcome, expected, "{text}");
        }
    }
}
