//! Turns the records of the lead's log and the events of the convoy engine into messages.

use super::convoy::ConvoyEvent;
use super::engine;
use super::gates::describe_findings;
use crate::clients::claude::LEAD;
use crate::files::Object;
use crate::model::{AgentName, Message, MessageKey, MessageKind, Text};
use crate::sources::fields::{Fields, with_detail};

/// The `type` of a record in the lead's log.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordKind {
    Delegation,
    Review,
    Panel,
    Dispute,
    Other,
}

impl RecordKind {
    /// Records of the first releases have no `type`, so they are recognised by their fields.
    pub fn of(record: &Object) -> Self {
        const KINDS: [(RecordKind, &str, &[&str]); 4] = [
            (RecordKind::Dispute, "dispute", &["dispute_id"]),
            (RecordKind::Panel, "panel", &["panel_key"]),
            (RecordKind::Review, "review", &["verdict"]),
            (
                RecordKind::Delegation,
                "delegation",
                &["mechanism", "tier", "to"],
            ),
        ];
        let written_type = record.text("type");
        for (kind, name, telltale_fields) in KINDS {
            let is_match = match &written_type {
                Some(written) => written.trim().eq_ignore_ascii_case(name),
                None => record.any(telltale_fields).is_some(),
            };
            if is_match {
                return kind;
            }
        }
        Self::Other
    }
}

/// The agent that a record is about.
pub fn agent(record: &Object) -> Option<AgentName> {
    record
        .line(&["agent", "implementing_agent", "to"])
        .map(AgentName::from)
}

pub fn tracker_issue(record: &Object) -> Option<Text> {
    record.line(&["tracker_issue", "linear_issue"])
}

/// The model and tier in words, such as "opus, premium tier".
pub fn model(record: &Object) -> Option<Text> {
    // `opencastle log` stores `true` for a flag that was given no value.
    let value = |key| record.line(&[key]).filter(|value| *value != "true");
    let tier = value("tier").map(|tier| format!("{tier} tier").into());
    join_with_commas(&[value("model"), tier])
}

/// Decodes the log record at the start of `bytes`.
pub fn from_log_line(key: MessageKey, bytes: &[u8]) -> Option<Message> {
    // A record that is not UTF-8 parses only after its bad bytes have been replaced.
    let first_line = String::from_utf8_lossy(bytes.split(|&byte| byte == b'\n').next()?);
    let record = Object::leading(bytes).or_else(|| Object::leading(first_line.as_bytes()))?;
    let issue = tracker_issue(&record);
    let mut to = agent(&record);
    let (kind, from, text) = match RecordKind::of(&record) {
        RecordKind::Delegation => {
            let task = join_with_commas(&[issue, record.line(&["task", "description"])]);
            let from = record
                .line(&["from"])
                .map_or_else(|| LEAD.into(), AgentName::from);
            (
                MessageKind::Assignment,
                from,
                describe_delegation(&record, task),
            )
        }
        RecordKind::Review => {
            let text = describe_review(&record, "review", issue);
            (MessageKind::Gate, "reviewer".into(), text)
        }
        RecordKind::Panel => {
            let task = issue.or_else(|| record.line(&["panel_key"]));
            let text = describe_review(&record, "panel review", task);
            (MessageKind::Gate, "panel".into(), text)
        }
        RecordKind::Dispute => {
            // The record does not say who decided the dispute, or who wrote the record.
            let from = "opencastle".into();
            (MessageKind::Event, from, describe_dispute(&record, issue))
        }
        RecordKind::Other => {
            // Such a record tells what its agent did, so the agent is the sender.
            let from = to.take().unwrap_or_else(|| LEAD.into());
            (MessageKind::Event, from, describe_other(&record, issue))
        }
    };
    Some(Message {
        key,
        time: record.time(&["timestamp", "ts"]),
        from,
        to,
        kind,
        text,
        mark: None,
    })
}

/// `data` is the event's parsed data. Returns `None` for an event that only repeats its neighbour.
pub fn from_convoy_event(event: &ConvoyEvent, data: &Object) -> Option<Message> {
    let task = event.task_id.clone();
    let (kind, text) = match &*event.name {
        "session" | "review_started" => return None,
        "delegation" => (MessageKind::Assignment, describe_delegation(data, task)),
        "review_verdict" => (MessageKind::Gate, describe_review(data, "review", task)),
        name if name.ends_with("gate_result") => (MessageKind::Gate, describe_event(event, data)),
        _ => (MessageKind::Event, describe_event(event, data)),
    };
    Some(Message {
        key: MessageKey {
            time: event.time.unwrap_or_default(),
            place: event.id,
        },
        time: event.time,
        from: engine::NAME.into(),
        to: agent(data),
        kind,
        text,
        mark: None,
    })
}

/// "delegated TAS-1 (opus, sub-agent): success".
fn describe_delegation(record: &Object, task: Option<Text>) -> Text {
    let action = format!("delegated {}", task.as_deref().unwrap_or("a task"));
    let how = join_with_commas(&[model(record), record.line(&["mechanism"])]);
    let outcome = record.line(&["outcome", "status"]);
    with_detail(with_parentheses(action, how), outcome)
}

/// "review of TAS-1: fail (2 major)".
fn describe_review(record: &Object, review_name: &str, task: Option<Text>) -> Text {
    let task = task.as_deref().unwrap_or("a task");
    let verdict = record.line(&["verdict"]);
    let verdict = verdict.as_deref().unwrap_or("no verdict").to_lowercase();
    let findings = Some(describe_findings(record));
    with_parentheses(format!("{review_name} of {task}: {verdict}"), findings).into()
}

/// "DSP-4 is resolved (TAS-1, approach-conflict, option 2)".
fn describe_dispute(record: &Object, issue: Option<Text>) -> Text {
    let id = record.line(&["dispute_id"]);
    let id = id.as_deref().unwrap_or("a dispute");
    let status = record.line(&["status"]);
    let status = status.as_deref().unwrap_or("pending").to_lowercase();
    let option = record
        .line(&["resolution_option_chosen"])
        .map(|option| format!("option {option}").into());
    let detail = join_with_commas(&[issue, record.line(&["trigger"]), option]);
    with_parentheses(format!("{id} is {status}"), detail).into()
}

/// "session (TAS-1, success): Add the cart".
fn describe_other(record: &Object, issue: Option<Text>) -> Text {
    let action = record.line(&["action", "type"]);
    let action = action.as_deref().unwrap_or("session").replace('_', " ");
    let outcome = join_with_commas(&[issue, record.line(&["outcome", "status"])]);
    let detail = record.multiline(&["task", "description", "detail", "message"]);
    with_detail(with_parentheses(action, outcome), detail)
}

/// "auth failed: gate-failed, npm test".
fn describe_event(event: &ConvoyEvent, data: &Object) -> Text {
    let words = event
        .name
        .replace('_', " ")
        .replace("dlq entry", "dead letter");
    let what = match (&event.task_id, event.name.strip_prefix("task_")) {
        (Some(task), Some(verb)) => format!("{task} {}", verb.replace('_', " ")),
        (Some(task), None) => format!("{words} for {task}"),
        (None, _) => words,
    };
    let result = data
        .flag("passed")
        .map(|passed| Text::from(if passed { "passed" } else { "failed" }));
    let detail = join_with_commas(&[
        data.line(&["name", "reason", "failure_type", "status"]),
        data.line(&["gate", "command"]),
        result,
    ]);
    with_detail(what, detail)
}

/// Joins the parts that have text, or returns `None` if none has any.
fn join_with_commas(parts: &[Option<Text>]) -> Option<Text> {
    let parts: Vec<&str> = parts
        .iter()
        .flatten()
        .map(Text::as_str)
        .filter(|part| !part.is_empty())
        .collect();
    if parts.is_empty() {
        return None;
    }
    Some(parts.join(", ").into())
}

fn with_parentheses(text: String, detail: Option<Text>) -> String {
    match detail {
        Some(detail) if !detail.is_empty() => format!("{text} ({detail})"),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Time;

    #[test]
    fn each_kind_of_record_reads_as_a_sentence() {
        let key = MessageKey {
            time: Time(0),
            place: 0,
        };
        for (line, text) in [
            (
                r#"{"to":"dev","task":"Cart","model":true,"tier":"fast"}"#,
                "delegated Cart (fast tier)",
            ),
            (
                r#"{"type":"review","linear_issue":"TAS-1","verdict":"FAIL","issues_major":2}"#,
                "review of TAS-1: fail (2 major)",
            ),
            (
                r#"{"panel_key":"auth","verdict":"pass"}"#,
                "panel review of auth: pass",
            ),
            (r#"{"dispute_id":"DSP-4"}"#, "DSP-4 is pending"),
            (
                r#"{"type":"session_start","description":"Cart"}"#,
                "session start: Cart",
            ),
        ] {
            assert_eq!(from_log_line(key, line.as_bytes()).unwrap().text, text);
        }
    }
}
