//! One bus record, in any of the dialects that share the file.

use std::borrow::Cow;

use crate::files::{Fault, Object, Value};
use crate::model::{
    Mark, Message, MessageKey, MessageKind, Stage, TaskStatus, Text, Time, is_person,
};
use crate::sources::fields::{Fields, sentence};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Assignment,
    Proposal,
    PlanVerdict {
        approved: bool,
    },
    /// A test run, a validator's review or another check.
    Check {
        passed: bool,
    },
    Status(TaskStatus),
    HelpRequest(HelpRequest),
    Unblock,
    TeamStarted,
    TeamStopped,
    /// The bridge follows each message with a copy that has no content.
    EmptyTwin,
    /// Its `from` and `to` are phases, and no agents.
    PhaseHandoff,
    Talk,
    Other,
}

/// A record that asks for help.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HelpRequest {
    Blocked,
    Question,
    Escalation,
}

/// The gate that `validation` records report on.
pub const VALIDATOR: &str = "validator";

/// Borrows from the line, so that a million of them can be folded without a copy.
#[derive(Debug)]
pub struct Record<'a> {
    pub time: Option<Time>,
    /// Set when the record has a time that cannot be read.
    pub unreadable_time: Option<Box<Fault>>,
    pub kind: Kind,
    type_name: Cow<'a, str>,
    pub from: Cow<'a, str>,
    pub to: Option<Cow<'a, str>>,
    pub task: Option<Cow<'a, str>>,
    gate: Option<Cow<'a, str>>,
    /// The agent that a result concerns.
    agent: Option<Cow<'a, str>>,
    pub is_waiver: bool,
    /// A plea's options, or the files that a finished task changed.
    items: Option<Value<'a>>,
    body: Option<Value<'a>>,
}

const BODY: &[&str] = &[
    "plan",
    "text",
    "message",
    "content",
    "description",
    "reason",
    "details",
    "summary",
    "result",
    "finding",
];

impl<'a> Record<'a> {
    pub fn read(object: &Object<'a>) -> Result<Self, String> {
        let text = |keys: &[&str]| keys.iter().find_map(|key| object.text(key));
        let body = BODY
            .iter()
            .filter_map(|key| object.get(key))
            .find(|value| value.raw() != "\"\"");
        let (type_name, from) = (text(&["type"]), text(&["from", "agent"]));
        if type_name.is_none() && from.is_none() && body.is_none() {
            return Err("the record has no type, sender or text".to_owned());
        }
        let type_name = type_name.unwrap_or_default();
        let kind = kind(&type_name, object, body.is_some());
        let is_check = matches!(kind, Kind::Check { .. });
        let agent = (is_check || matches!(kind, Kind::Status(_)))
            .then(|| text(&["agent"]))
            .flatten();
        // A tracker reports a result on behalf of the agent that it names.
        let from = from
            .filter(|from| agent.is_none() || is_person(from))
            .or_else(|| agent.clone());
        let mut faults = Vec::new();
        let time = object.checked_time(&["at", "ts", "timestamp"], &mut faults);
        let mut gate = None;
        if is_check || from.as_deref().is_some_and(is_person) {
            gate = text(&["gate"]).map(lower_case);
        }
        Ok(Self {
            time,
            unreadable_time: faults.pop().map(Box::new),
            kind,
            from: from.unwrap_or(Cow::Borrowed("unknown")),
            to: text(&["to"]).filter(|to| !matches!(&**to, "observability" | "system")),
            task: text(&["task_id", "story", "story_id", "storyId"]),
            gate,
            agent,
            is_waiver: is_check && text(&["verdict"]).as_deref() == Some("waive"),
            items: match kind {
                Kind::HelpRequest(_) => object.get("options"),
                Kind::Status(TaskStatus::Completed) => object.get("files_modified"),
                _ => None,
            },
            type_name,
            body,
        })
    }

    pub fn gate(&self) -> &str {
        let unnamed = if self.type_name.eq_ignore_ascii_case("validation") {
            VALIDATOR
        } else {
            "gate"
        };
        self.gate.as_deref().unwrap_or(unnamed)
    }

    /// The gate that a check reports on, or that a person's answer to a failing check names.
    pub fn named_gate(&self) -> Option<&str> {
        match self.kind {
            Kind::Check { .. } => Some(self.gate()),
            _ => self.gate.as_deref(),
        }
    }

    pub fn agent(&self) -> &Cow<'a, str> {
        self.agent.as_ref().unwrap_or(&self.from)
    }

    /// What a check was of: a task, or else an agent's work.
    pub fn subject(&self) -> &str {
        self.task.as_deref().unwrap_or(self.agent())
    }

    pub fn items(&self) -> Vec<Text> {
        self.items
            .iter()
            .flat_map(|items| items.list())
            .map(|item| Text::line(&flatten(item)))
            .collect()
    }

    pub fn raw_body(&self) -> &'a str {
        self.body.map_or("", Value::raw)
    }

    /// A body that is not a string, as a plan may be, is set out as a Markdown list.
    pub fn body(&self) -> Option<Text> {
        let body = self.body?;
        let Some(object) = body.object() else {
            return Some(Text::new(&flatten(body)));
        };
        let headline = object
            .prose(&["summary", "title"])
            .map(|title| format!("{title}\n"));
        let rest = object
            .entries()
            .filter(|(key, _)| headline.is_none() || !matches!(*key, "summary" | "title"));
        let rest: Vec<_> = rest
            .map(|(key, value)| format!("- **{key}:** {}", flatten(value)))
            .collect();
        Some(
            headline
                .into_iter()
                .chain(rest)
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        )
    }

    fn message(&self, key: MessageKey) -> Message {
        let about = |joiner: &str| {
            self.task
                .as_ref()
                .map(|task| format!("{joiner}{task}"))
                .unwrap_or_default()
        };
        let (kind, lead) = match self.kind {
            Kind::Assignment => (MessageKind::Assignment, format!("assigned{}", about(" "))),
            Kind::Proposal => (
                MessageKind::Plan,
                format!("proposed a plan{}", about(" for ")),
            ),
            Kind::PlanVerdict { approved } => {
                let verb = if approved { "approved" } else { "rejected" };
                (
                    MessageKind::Decision,
                    format!("{verb} the plan{}", about(" for ")),
                )
            }
            Kind::Check { passed } => {
                let verb = if self.is_waiver {
                    "waived"
                } else if passed {
                    "passed"
                } else {
                    "failed"
                };
                (
                    MessageKind::Gate,
                    format!("{} {verb}{}", self.gate(), about(" on ")),
                )
            }
            Kind::Status(status) => (
                MessageKind::Event,
                format!("{}{}", status.label(), about(" ")),
            ),
            Kind::Talk | Kind::HelpRequest(HelpRequest::Question) if self.body.is_some() => {
                (MessageKind::Message, String::new())
            }
            _ => (
                MessageKind::Event,
                format!("{}{}", self.type_name.replace(['_', '-'], " "), about(" ")),
            ),
        };
        Message {
            key,
            time: self.time,
            from: Text::line(&self.from),
            to: self.to.as_deref().map(Text::line),
            kind,
            text: if lead.is_empty() {
                self.body().unwrap_or_default()
            } else {
                sentence(lead, self.body())
            },
            mark: is_person(&self.from).then_some(Mark::Stage(Stage::Recorded)),
        }
    }
}

/// Whatever `message` may say that its record does not.
pub const ADDED_WORDS: &str = "assigned proposed a plan for approved rejected the waived passed failed on gate validator unknown \
                               in progress review pending blocked completed cancelled";

pub fn decode(key: MessageKey, bytes: &[u8]) -> Option<Message> {
    Some(Record::read(&Object::leading(bytes)?).ok()?.message(key))
}

/// A body that was kept as it stood in the file.
pub fn decode_body(raw: &str) -> Text {
    Text::new(&serde_json::from_str(raw).map(flatten).unwrap_or_default())
}

/// A keyword without the spaces, stops and ticks that models put around it.
pub fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

fn lower_case(name: Cow<str>) -> Cow<str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_lowercase().into()
    } else {
        name
    }
}

fn flatten(value: Value) -> Cow<str> {
    fn word(item: Value) -> Cow<str> {
        item.text().unwrap_or(item.raw().into())
    }
    if value.is_list() {
        Vec::from_iter(value.list().into_iter().map(word))
            .join(", ")
            .into()
    } else {
        word(value)
    }
}

fn kind(type_name: &str, object: &Object, has_body: bool) -> Kind {
    let odd = type_name
        .bytes()
        .any(|byte| byte.is_ascii_uppercase() || matches!(byte, b'-' | b' '));
    let name = if odd {
        type_name
            .trim()
            .to_lowercase()
            .replace(['-', ' '], "_")
            .into()
    } else {
        Cow::from(type_name)
    };
    let verdict = |key| match object
        .text(key)
        .map(|word| bare(&word).to_lowercase())
        .as_deref()
    {
        Some("approved" | "passed" | "pass") => Kind::Check { passed: true },
        Some("rejected" | "failed" | "fail") => Kind::Check { passed: false },
        _ => Kind::Other,
    };
    match &*name {
        "task_assignment" | "task_assigned" | "assign" | "reassign" => Kind::Assignment,
        "plan_proposal" => Kind::Proposal,
        "plan_approved" => Kind::PlanVerdict { approved: true },
        "plan_rejected" => Kind::PlanVerdict { approved: false },
        "gate_passed" => Kind::Check { passed: true },
        "gate_failed" => Kind::Check { passed: false },
        "validation" => verdict("status"),
        "agent_gate_check" => verdict("result"),
        "agent_loop" => verdict("event"),
        "task_complete" | "task_completed" | "story_completed" => {
            Kind::Status(TaskStatus::Completed)
        }
        "blocked" => Kind::HelpRequest(HelpRequest::Blocked),
        "question" => Kind::HelpRequest(HelpRequest::Question),
        "escalation" => Kind::HelpRequest(HelpRequest::Escalation),
        "phase_handoff" => Kind::PhaseHandoff,
        "unblock" => Kind::Unblock,
        "team_created" | "native_team_create" => Kind::TeamStarted,
        "team_stopped" | "team_completed" | "native_team_completed" => Kind::TeamStopped,
        "team_message" if !has_body => Kind::EmptyTwin,
        "status" => object
            .text("status")
            .and_then(|word| TaskStatus::from_word(bare(&word)))
            .map_or(Kind::Talk, Kind::Status),
        "" | "message" | "team_message" | "native_send" | "coordination" => Kind::Talk,
        _ => Kind::Other,
    }
}
