//! One record of the bus, in any of the dialects that share the file.

use std::borrow::Cow;

use crate::files::{Fault, Object, Value};
use crate::model::{
    AgentName, Mark, Message, MessageKey, MessageKind, Stage, TaskId, TaskStatus, Text, Time,
    is_person,
};
use crate::sources::fields::{Fields, with_detail};

/// The gate that `validation` records report on.
pub const VALIDATOR: &str = "validator";

const TIME_KEYS: &[&str] = &["at", "ts", "timestamp"];
const TASK_KEYS: &[&str] = &["task_id", "story", "story_id", "storyId"];
/// The keys that may hold a record's body. The first that is not empty is used.
const BODY_KEYS: &[&str] = &[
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

/// What a record means, whichever dialect's `type` it has.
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
    /// AgileFlow's messaging bridge follows each message with a copy that has no content.
    EmptyCopy,
    /// Work moves to another phase. The record's `from` and `to` name phases, not agents.
    PhaseHandoff,
    /// A plain message.
    Talk,
    Other,
}

/// The ways in which an agent asks for help.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HelpRequest {
    Blocked,
    Question,
    Escalation,
}

/// A record's fields. They borrow from the log's bytes, so that reading a long bus copies little.
#[derive(Debug)]
pub struct Record<'a> {
    pub time: Option<Time>,
    /// Set when the record has a time that cannot be read.
    pub unreadable_time: Option<Box<Fault>>,
    pub kind: Kind,
    /// The `type` as it was written.
    type_name: Cow<'a, str>,
    pub from: Cow<'a, str>,
    pub to: Option<Cow<'a, str>>,
    pub task: Option<Cow<'a, str>>,
    /// In lower case.
    gate: Option<Cow<'a, str>>,
    /// The agent that a check or a status is about.
    agent: Option<Cow<'a, str>>,
    pub is_waiver: bool,
    /// The options of a request for help, or the files that a finished task changed.
    items: Option<Value<'a>>,
    body: Option<Value<'a>>,
}

impl<'a> Record<'a> {
    /// Fails only for an object that has none of a record's main fields.
    pub fn read(object: &Object<'a>) -> Result<Self, String> {
        let first_text = |keys: &[&str]| keys.iter().find_map(|key| object.text(key));
        let type_name = object.text("type");
        let sender = first_text(&["from", "agent"]);
        let body = BODY_KEYS
            .iter()
            .filter_map(|key| object.get(key))
            .find(|value| value.raw() != "\"\"");
        if type_name.is_none() && sender.is_none() && body.is_none() {
            return Err("the record has no type, sender or text".to_owned());
        }

        let type_name = type_name.unwrap_or_default();
        let kind = Kind::of(&type_name, object, body.is_some());
        let is_check = matches!(kind, Kind::Check { .. });
        let agent = match kind {
            Kind::Check { .. } | Kind::Status(_) => object.text("agent"),
            _ => None,
        };
        let mut from = sender.unwrap_or(Cow::Borrowed("unknown"));
        // AgileFlow's event tracker reports a result on behalf of the agent that it names.
        if let Some(agent) = &agent
            && !is_person(&from)
        {
            from = agent.clone();
        }
        let gate = if is_check || is_person(&from) {
            object.text("gate").map(lower_case)
        } else {
            None
        };
        let items = match kind {
            Kind::HelpRequest(_) => object.get("options"),
            Kind::Status(TaskStatus::Completed) => object.get("files_modified"),
            _ => None,
        };
        let mut time_faults = Vec::new();
        let time = object.checked_time(TIME_KEYS, &mut time_faults);
        Ok(Self {
            time,
            unreadable_time: time_faults.pop().map(Box::new),
            kind,
            type_name,
            from,
            to: object
                .text("to")
                .filter(|to| to != "observability" && to != "system"),
            task: first_text(TASK_KEYS),
            gate,
            agent,
            is_waiver: is_check && object.text("verdict").as_deref() == Some("waive"),
            items,
            body,
        })
    }

    /// The gate that a check reports on.
    pub fn gate(&self) -> &str {
        match &self.gate {
            Some(gate) => gate,
            None if self.type_name.eq_ignore_ascii_case("validation") => VALIDATOR,
            None => "gate",
        }
    }

    /// The gate that a check reports on, or that a person's answer to a failing check names.
    pub fn named_gate(&self) -> Option<&str> {
        match self.kind {
            Kind::Check { .. } => Some(self.gate()),
            _ => self.gate.as_deref(),
        }
    }

    /// The agent that the record is about, which is its sender unless it names another.
    pub fn agent(&self) -> &Cow<'a, str> {
        self.agent.as_ref().unwrap_or(&self.from)
    }

    pub fn sender(&self) -> AgentName {
        Text::line(&self.from).into()
    }

    pub fn recipient(&self) -> Option<AgentName> {
        Some(Text::line(self.to.as_deref()?).into())
    }

    pub fn task_id(&self) -> Option<TaskId> {
        Some(Text::line(self.task.as_deref()?).into())
    }

    /// What a check was run on: a task, or else an agent's work.
    pub fn subject(&self) -> &str {
        self.task.as_deref().unwrap_or(self.agent())
    }

    /// The options of a request for help, or the files that a finished task changed.
    pub fn items(&self) -> Vec<Text> {
        let items = self.items.map(Value::list).unwrap_or_default();
        items
            .into_iter()
            .map(|item| Text::line(&value_text(item)))
            .collect()
    }

    /// The body as the JSON that it was written in. `decode_body` turns it into text.
    pub fn raw_body(&self) -> &'a str {
        self.body.map_or("", Value::raw)
    }

    pub fn body(&self) -> Option<Text> {
        let body = self.body?;
        match body.object() {
            Some(object) => Some(as_markdown(&object)),
            None => Some(Text::new(&value_text(body))),
        }
    }

    fn to_message(&self, key: MessageKey) -> Message {
        let text = match self.summary() {
            Some(summary) => with_detail(summary, self.body()),
            None => self.body().unwrap_or_default(),
        };
        Message {
            key,
            time: self.time,
            from: self.sender(),
            to: self.recipient(),
            kind: self.message_kind(),
            text,
            mark: is_person(&self.from).then(|| Mark::Stage(Stage::Recorded).into()),
        }
    }

    fn message_kind(&self) -> MessageKind {
        match self.kind {
            Kind::Assignment => MessageKind::Assignment,
            Kind::Proposal => MessageKind::Plan,
            Kind::PlanVerdict { .. } => MessageKind::Decision,
            Kind::Check { .. } => MessageKind::Gate,
            _ if self.is_plain_message() => MessageKind::Message,
            _ => MessageKind::Event,
        }
    }

    fn is_plain_message(&self) -> bool {
        let is_talk = matches!(
            self.kind,
            Kind::Talk | Kind::HelpRequest(HelpRequest::Question)
        );
        is_talk && self.body.is_some()
    }

    /// The words that go before the body to say what happened, such as "tests failed on t1".
    fn summary(&self) -> Option<String> {
        if self.is_plain_message() {
            return None;
        }
        let (event, before_task) = match self.kind {
            Kind::Assignment => ("assigned".to_owned(), " "),
            Kind::Proposal => ("proposed a plan".to_owned(), " for "),
            Kind::PlanVerdict { approved: true } => ("approved the plan".to_owned(), " for "),
            Kind::PlanVerdict { approved: false } => ("rejected the plan".to_owned(), " for "),
            Kind::Check { .. } if self.is_waiver => (format!("{} waived", self.gate()), " on "),
            Kind::Check { passed: true } => (format!("{} passed", self.gate()), " on "),
            Kind::Check { passed: false } => (format!("{} failed", self.gate()), " on "),
            Kind::Status(status) => (status.label().to_owned(), " "),
            _ => (self.type_name.replace(['_', '-'], " "), " "),
        };
        match &self.task {
            Some(task) => Some(format!("{event}{before_task}{task}")),
            None if event.is_empty() => None,
            None => Some(event),
        }
    }
}

impl Kind {
    fn of(type_name: &str, object: &Object, has_body: bool) -> Self {
        match &*snake_case(type_name) {
            "task_assignment" | "task_assigned" | "assign" | "reassign" => Self::Assignment,
            "plan_proposal" => Self::Proposal,
            "plan_approved" => Self::PlanVerdict { approved: true },
            "plan_rejected" => Self::PlanVerdict { approved: false },
            "gate_passed" => Self::Check { passed: true },
            "gate_failed" => Self::Check { passed: false },
            "validation" => Self::of_result(object.text("status")),
            "agent_gate_check" => Self::of_result(object.text("result")),
            "agent_loop" => Self::of_result(object.text("event")),
            "task_complete" | "task_completed" | "story_completed" => {
                Self::Status(TaskStatus::Completed)
            }
            "blocked" => Self::HelpRequest(HelpRequest::Blocked),
            "question" => Self::HelpRequest(HelpRequest::Question),
            "escalation" => Self::HelpRequest(HelpRequest::Escalation),
            "phase_handoff" => Self::PhaseHandoff,
            "unblock" => Self::Unblock,
            "team_created" | "native_team_create" => Self::TeamStarted,
            "team_stopped" | "team_completed" | "native_team_completed" => Self::TeamStopped,
            "team_message" if !has_body => Self::EmptyCopy,
            "status" => {
                let word = object.text("status").unwrap_or_default();
                TaskStatus::from_word(trim_punctuation(&word)).map_or(Self::Talk, Self::Status)
            }
            "" | "message" | "team_message" | "native_send" | "coordination" => Self::Talk,
            _ => Self::Other,
        }
    }

    /// The kind of a record that is a check only if this word is a pass or a failure.
    fn of_result(word: Option<Cow<str>>) -> Self {
        let word = trim_punctuation(&word.unwrap_or_default()).to_lowercase();
        match word.as_str() {
            "approved" | "passed" | "pass" => Self::Check { passed: true },
            "rejected" | "failed" | "fail" => Self::Check { passed: false },
            _ => Self::Other,
        }
    }
}

/// The message for the record at the start of `bytes`.
pub fn decode_message(key: MessageKey, bytes: &[u8]) -> Option<Message> {
    let record = Record::read(&Object::leading(bytes)?).ok()?;
    Some(record.to_message(key))
}

/// The text of a body that was kept as JSON.
pub fn decode_body(raw: &str) -> Text {
    match serde_json::from_str(raw) {
        Ok(body) => Text::new(&value_text(body)),
        Err(_) => Text::default(),
    }
}

/// A keyword without the spaces, full stops and ticks that models put around it.
pub fn trim_punctuation(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// Copies the name only if it has a capital letter.
fn lower_case(name: Cow<str>) -> Cow<str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return name.to_lowercase().into();
    }
    name
}

/// Turns `Task-Complete` into `task_complete`. A name that is already in that form is not copied.
fn snake_case(name: &str) -> Cow<'_, str> {
    let needs_change = |byte: u8| byte.is_ascii_uppercase() || matches!(byte, b'-' | b' ');
    if name.bytes().any(needs_change) {
        return name.trim().to_lowercase().replace(['-', ' '], "_").into();
    }
    name.into()
}

/// Any value as text. A list's items are joined with commas, and an object stays JSON.
fn value_text(value: Value) -> Cow<str> {
    fn item_text(item: Value) -> Cow<str> {
        item.text().unwrap_or(item.raw().into())
    }
    if !value.is_list() {
        return item_text(value);
    }
    let items: Vec<_> = value.list().into_iter().map(item_text).collect();
    items.join(", ").into()
}

/// Sets out a body that is an object, as a plan may be: its summary, and then a list of the rest.
fn as_markdown(body: &Object) -> Text {
    const HEADLINE_KEYS: &[&str] = &["summary", "title"];
    let headline = body.multiline(HEADLINE_KEYS);
    let mut lines = Vec::new();
    if let Some(headline) = &headline {
        lines.push(format!("{headline}\n"));
    }
    for (key, value) in body.entries() {
        if headline.is_none() || !HEADLINE_KEYS.contains(&key) {
            lines.push(format!("- **{key}:** {}", value_text(value)));
        }
    }
    lines.join("\n").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> Result<Record<'_>, String> {
        Record::read(&Object::parse(json).unwrap())
    }

    #[test]
    fn each_dialects_type_gives_a_kind() {
        for (json, kind) in [
            (r#"{"type": "Task-Assigned"}"#, Kind::Assignment),
            (
                r#"{"type": "validation", "status": "Approved."}"#,
                Kind::Check { passed: true },
            ),
            (r#"{"type": "agent_loop", "event": "init"}"#, Kind::Other),
            (
                r#"{"type": "status", "status": "completed"}"#,
                Kind::Status(TaskStatus::Completed),
            ),
            (r#"{"type": "status", "text": "Going well"}"#, Kind::Talk),
            (r#"{"type": "team_message", "text": ""}"#, Kind::EmptyCopy),
        ] {
            assert_eq!(read(json).unwrap().kind, kind, "{json}");
        }
    }

    #[test]
    fn an_object_with_no_type_sender_or_text_is_no_record() {
        assert!(read(r#"{"at": "2026-02-07"}"#).is_err());
    }

    #[test]
    fn a_result_is_from_the_agent_that_it_names_unless_the_person_gave_it() {
        let tracked = r#"{"type": "gate_passed", "from": "team-events", "agent": "api"}"#;
        let decided = r#"{"type": "gate_passed", "from": "human", "agent": "api"}"#;
        assert_eq!(read(tracked).unwrap().from, "api");
        assert_eq!(read(decided).unwrap().from, "human");
        assert_eq!(read(decided).unwrap().subject(), "api");
    }

    #[test]
    fn a_message_says_what_happened_before_its_body() {
        for (json, text) in [
            (r#"{"from": "api", "text": "Hello"}"#, "Hello"),
            (
                r#"{"type": "gate_failed", "gate": "Tests", "story": "t1", "reason": ["a", 2]}"#,
                "tests failed on t1: a, 2",
            ),
            (r#"{"type": "cost_warning"}"#, "cost warning"),
            (
                r#"{"type": "plan_proposal", "plan": {"title": "Cart", "steps": ["x", "y"]}}"#,
                "proposed a plan: Cart\n\n- **steps:** x, y",
            ),
        ] {
            let key = MessageKey {
                time: Time::default(),
                place: 0,
            };
            assert_eq!(decode_message(key, json.as_bytes()).unwrap().text, text);
        }
    }
}
