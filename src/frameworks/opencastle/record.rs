//! The records of the lead's log and of the engine's, as sentences.

use super::verdicts::findings;
use crate::files::Object;
use crate::model::{LEAD, Message, MessageKey, MessageKind, Text};
use crate::sources::fields::{Fields, sentence};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Delegation,
    Review,
    Panel,
    Dispute,
    Other,
}

impl Kind {
    /// Old records have no type, and are known by their fields.
    pub fn of(record: &Object) -> Self {
        const KINDS: [(Kind, &str, &[&str]); 4] = [
            (Kind::Dispute, "dispute", &["dispute_id"]),
            (Kind::Panel, "panel", &["panel_key"]),
            (Kind::Review, "review", &["verdict"]),
            (Kind::Delegation, "delegation", &["mechanism", "tier", "to"]),
        ];
        let written = record.text("type");
        let found = KINDS.iter().find(|(_, name, fields)| match &written {
            Some(written) => written.trim().eq_ignore_ascii_case(name),
            None => record.any(fields).is_some(),
        });
        found.map_or(Self::Other, |&(kind, ..)| kind)
    }
}

pub fn agent(record: &Object) -> Option<Text> {
    record.label(&["agent", "implementing_agent", "to"])
}

/// "opus, premium tier". `opencastle log` stores a flag without a value as `true`.
pub fn model(record: &Object) -> Option<Text> {
    let given = |key| record.label(&[key]).filter(|value| *value != "true");
    joined([
        given("model"),
        given("tier").map(|tier| format!("{tier} tier").into()),
    ])
}

fn joined<const N: usize>(parts: [Option<Text>; N]) -> Option<Text> {
    let parts: Vec<&str> = parts
        .iter()
        .flatten()
        .map(Text::as_str)
        .filter(|part| !part.is_empty())
        .collect();
    (!parts.is_empty()).then(|| parts.join(", ").into())
}

fn aside(lead: String, detail: Option<Text>) -> String {
    match detail {
        Some(detail) => format!("{lead} ({detail})"),
        None => lead,
    }
}

fn delegation(record: &Object, work: Option<Text>) -> Text {
    let lead = format!("delegated {}", work.as_deref().unwrap_or("a task"));
    sentence(
        aside(lead, joined([model(record), record.label(&["mechanism"])])),
        record.label(&["outcome", "status"]),
    )
}

fn verdict(record: &Object, review: &str, work: Option<Text>) -> Text {
    let verdict = record
        .label(&["verdict"])
        .unwrap_or_else(|| "no verdict".into());
    let lead = format!(
        "{review} of {}: {}",
        work.as_deref().unwrap_or("a task"),
        verdict.to_lowercase()
    );
    aside(lead, joined([Some(findings(record).into())])).into()
}

pub fn decode(key: MessageKey, bytes: &[u8]) -> Option<Message> {
    let text = String::from_utf8_lossy(bytes.split(|&byte| byte == b'\n').next()?);
    let record = Object::leading(bytes).or_else(|| Object::leading(text.as_bytes()))?;
    let (agent, issue) = (
        agent(&record),
        record.label(&["tracker_issue", "linear_issue"]),
    );
    let lead = || record.label(&["from"]).unwrap_or_else(|| LEAD.into());
    let (kind, from, to, text) = match Kind::of(&record) {
        Kind::Delegation => {
            let work = joined([issue, record.label(&["task", "description"])]);
            (
                MessageKind::Assignment,
                lead(),
                agent,
                delegation(&record, work),
            )
        }
        Kind::Review => (
            MessageKind::Gate,
            "reviewer".into(),
            agent,
            verdict(&record, "review", issue),
        ),
        Kind::Panel => {
            let work = issue.or_else(|| record.label(&["panel_key"]));
            (
                MessageKind::Gate,
                "panel".into(),
                agent,
                verdict(&record, "panel review", work),
            )
        }
        Kind::Dispute => {
            let id = record
                .label(&["dispute_id"])
                .unwrap_or_else(|| "a dispute".into());
            let status = record
                .label(&["status"])
                .unwrap_or_else(|| "pending".into());
            let option = record
                .label(&["resolution_option_chosen"])
                .map(|option| format!("option {option}").into());
            let detail = joined([issue, record.label(&["trigger"]), option]);
            // The record does not say who settled it, or who wrote it down.
            (
                MessageKind::Event,
                "opencastle".into(),
                agent,
                aside(format!("{id} is {}", status.to_lowercase()), detail).into(),
            )
        }
        Kind::Other => {
            let what = record
                .label(&["action", "type"])
                .unwrap_or_else(|| "session".into());
            let lead = aside(
                what.replace('_', " "),
                joined([issue, record.label(&["outcome", "status"])]),
            );
            let detail = record.prose(&["task", "description", "detail", "message"]);
            (
                MessageKind::Event,
                agent.unwrap_or_else(|| LEAD.into()),
                None,
                sentence(lead, detail),
            )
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

/// `None` for an event that only repeats its neighbour.
pub fn engine_event(key: MessageKey, row: &Object, data: &Object) -> Option<Message> {
    let (what, task) = (row.label(&["type"])?, row.label(&["task_id"]));
    let (kind, text) = match &*what {
        "session" | "review_started" => return None,
        "delegation" => (MessageKind::Assignment, delegation(data, task)),
        "review_verdict" => (MessageKind::Gate, verdict(data, "review", task)),
        _ => {
            let kind = if what.ends_with("gate_result") {
                MessageKind::Gate
            } else {
                MessageKind::Event
            };
            let words = what.replace('_', " ").replace("dlq entry", "dead letter");
            let lead = match (words.strip_prefix("task "), task) {
                (Some(verb), Some(task)) => format!("{task} {verb}"),
                (None, Some(task)) => format!("{words} for {task}"),
                (_, None) => words,
            };
            let passed = data
                .flag("passed")
                .map(|passed| if passed { "passed" } else { "failed" }.into());
            let detail = joined([
                data.label(&["name", "reason", "failure_type", "status"]),
                data.label(&["gate", "command"]),
                passed,
            ]);
            (kind, sentence(lead, detail))
        }
    };
    Some(Message {
        key,
        time: row.time(&["created_at"]),
        from: "convoy".into(),
        to: agent(data),
        kind,
        text,
        mark: None,
    })
}
