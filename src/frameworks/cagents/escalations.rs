//! What a session asks of a person, and the answers that its files already record.
//!
//! cAgents calls such a request HITL, for "human in the loop".

use foldhash::HashMap;
use indexmap::IndexMap;

use super::mapping::{Mapping, keyword, to_plain_text};
use super::parsed_file::FileParser;
use super::{ids, items};
use crate::files::Value;
use crate::model::{AgentName, Digest, Request, RequestKind, RequestOption, Route, Text, Time};
use crate::sources::fields::{Fields, with_detail};

/// The time given to an answer that has none. It closes an escalation whenever that was raised.
const END_OF_TIME: Time = Time(i64::MAX);

/// A request that its own file does not mark as closed.
pub struct Escalation {
    pub request: Request,
    /// The keys by which an answer in another file may refer to it.
    keys: Vec<String>,
}

/// The lead's record that a person has answered.
pub struct RecordedAnswer {
    /// One of the `keys` of the escalation that it answers.
    key: String,
    /// It does not close an escalation that was raised after this time.
    time: Time,
}

/// Reads the escalations and the person's directives in `strategic_brief.yaml`.
pub fn read_brief(brief: &Mapping, parser: &mut FileParser) {
    // A domain is one team of an organization. Domains are a list, or a mapping by name.
    for status in brief.children(&["domain_status"]) {
        read_domain(
            status.line(&["domain"]).map(AgentName::from),
            &status,
            parser,
        );
        for (name, domain) in status.entries() {
            read_domain(Some(Text::line(name).into()), &Mapping::new(domain), parser);
        }
    }
    for directive in brief.children(&["directives"]) {
        if directive.keyword(&["source"]) == "user_decision" {
            read_directive(&directive, parser);
        }
    }
}

fn read_domain(name: Option<AgentName>, domain: &Mapping, parser: &mut FileParser) {
    for entry in domain.children(&["escalations"]) {
        if is_closed(&entry) {
            continue;
        }
        let title = entry
            .multiline(&["description", "requested_action"])
            .unwrap_or_else(|| "An escalation".into());
        let mut request = to_request(&entry, &title, parser);
        request.from = name.clone();
        request.task = items::ids_under(&entry, &["blocking_wi"]).first().cloned();
        let mut keys = vec![keyword(&title)];
        if let Some(id) = &request.task {
            keys.push(ids::item_key(id));
        }
        parser.parsed.escalations.push(Escalation { request, keys });
    }
}

/// A directive has no id for what it answers. Its `context` repeats the escalation's title, or
/// names the blocked item somewhere in its words.
fn read_directive(directive: &Mapping, parser: &mut FileParser) {
    let context = directive.line(&["context"]).unwrap_or_default();
    let time = parser
        .time(directive, &["timestamp"])
        .unwrap_or(END_OF_TIME);
    let words = context.split(|c: char| !(c.is_alphanumeric() || c == '-' || c == '_'));
    let mut keys: Vec<String> = words.map(ids::item_key).collect();
    keys.push(keyword(&context));
    for key in keys {
        parser.parsed.answers.push(RecordedAnswer { key, time });
    }
}

/// Reads `hitl_request_*.yaml`.
pub fn read_requests(top_level: Vec<Value>, parser: &mut FileParser) {
    for entry in entries(top_level, &["hitl_request"]) {
        if is_closed(&entry) {
            continue;
        }
        let id = entry.line(&["id"]);
        let summary = entry.multiline(&["summary", "title", "question"]);
        let Some(title) = summary.or_else(|| id.clone()) else {
            continue;
        };
        let request = to_request(&entry, &title, parser);
        let keys = id.iter().map(|id| keyword(id)).collect();
        parser.parsed.escalations.push(Escalation { request, keys });
    }
}

/// Reads `hitl_decisions.yaml`, which lists the points at which a plan asks for approval. Only the
/// last entry for each point counts.
pub fn read_approval_gates(top_level: Vec<Value>, parser: &mut FileParser) {
    let mut last_by_gate = IndexMap::new();
    for entry in entries(top_level, &["hitl_decisions", "decisions"]) {
        if let Some(gate) = entry.line(&["gate"]) {
            last_by_gate.insert(gate, entry);
        }
    }
    for (gate, entry) in last_by_gate {
        if !is_closed(&entry) {
            let request = to_request(&entry, &with_detail("Approval needed", Some(gate)), parser);
            let keys = Vec::new();
            parser.parsed.escalations.push(Escalation { request, keys });
        }
    }
}

/// Reads `decisions/hitl*.yaml`, which answers the request that its fields or its file name give.
pub fn read_decision(decision: &Mapping, parser: &mut FileParser) {
    if decision.keyword(&["status"]) == "pending" {
        return;
    }
    let mut ids = decision.lines(&["request_id", "hitl_request_id", "hitl_id", "id"], &[]);
    ids.push(parser.file_stem.into());
    for id in ids {
        parser.parsed.answers.push(RecordedAnswer {
            key: keyword(&id),
            time: END_OF_TIME,
        });
    }
}

/// The records at the top of a file, or under one of these keys there.
fn entries<'a>(top_level: Vec<Value<'a>>, keys: &[&str]) -> Vec<Mapping<'a>> {
    let mut entries = Vec::new();
    for record in Mapping::each(top_level) {
        if record.has(keys) {
            entries.extend(record.children(keys));
        } else {
            entries.push(record);
        }
    }
    entries
}

fn is_closed(entry: &Mapping) -> bool {
    const CLOSED_WORDS: [&str; 8] = [
        "resolved",
        "approved",
        "rejected",
        "answered",
        "completed",
        "closed",
        "cancelled",
        "skipped",
    ];
    CLOSED_WORDS.contains(&&*entry.keyword(&["status"]))
        || entry.has(&["resolved_at"])
        || entry.flag("resolved") == Some(true)
}

fn to_request(entry: &Mapping, title: &Text, parser: &mut FileParser) -> Request {
    const DETAILS: [(&str, &str); 7] = [
        ("Urgency", "urgency"),
        ("Type", "type"),
        ("Blocks", "blocking_wi"),
        ("Reason", "reason"),
        ("Context", "context"),
        ("Asks for", "requested_action"),
        ("Recommends", "recommendation"),
    ];
    let mut body = title.to_string();
    for (label, key) in DETAILS {
        if let Some(value) = entry.get(&[key]) {
            body += &format!("\n\n**{label}:** {}", to_plain_text(value));
        }
    }
    let options: Vec<RequestOption> = entry
        .values(&["options"])
        .into_iter()
        .map(read_option)
        .collect();
    let since = parser.time(
        entry,
        &["escalated_at", "required_at", "created_at", "timestamp"],
    );

    // The journal remembers an answer by the request's id. So the id is a digest of the text and
    // the time, and an escalation that is reworded or raised again is a new request.
    let millis = since.map(|time| time.0);
    let origin = format!("{} {} {millis:?}", parser.session_id, parser.file_stem);
    let option_texts: Vec<String> = options.iter().map(ToString::to_string).collect();
    let mut id_parts = vec![origin.as_str(), &body];
    id_parts.extend(option_texts.iter().map(String::as_str));
    let id = Digest::of(id_parts).short_id('e');
    let kind = RequestKind::Escalation;
    Request {
        options,
        since,
        ..Request::new(id.into(), kind, title.headline(), body.into(), Route::Lead)
    }
}

fn read_option(value: Value) -> RequestOption {
    let option = Mapping::new(value);
    let label = option.line(&["label", "name", "title", "option"]);
    match (label, option.line(&["description"])) {
        (Some(label), description) => RequestOption::new(label, description),
        (None, Some(description)) => RequestOption::Plain(description),
        (None, None) => RequestOption::Plain(Text::line(&to_plain_text(value))),
    }
}

/// The time of the latest answer under each key, from all of a session's files.
pub struct AnswerIndex<'a>(HashMap<&'a str, Time>);

impl<'a> AnswerIndex<'a> {
    pub fn new(answers: impl Iterator<Item = &'a RecordedAnswer>) -> Self {
        let mut latest = HashMap::default();
        for answer in answers {
            let time = latest.entry(answer.key.as_str()).or_insert(answer.time);
            *time = answer.time.max(*time);
        }
        Self(latest)
    }

    pub fn is_answered(&self, escalation: &Escalation) -> bool {
        let raised = escalation.request.since;
        escalation
            .keys
            .iter()
            .filter_map(|key| self.0.get(key.as_str()))
            .any(|&answered| raised.is_none_or(|raised| answered >= raised))
    }
}
