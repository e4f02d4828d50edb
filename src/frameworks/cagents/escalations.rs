//! What a session asks of a person, and the records of what a person has said already.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::account::Reading;
use super::map::{Map, in_words, word};
use super::{ids, items};
use crate::files::Value;
use crate::model::{Digest, Request, RequestKind, Route, Text, Time};
use crate::sources::fields::{Fields, sentence};

pub struct Escalation {
    pub request: Request,
    /// The keys under which a ruling on it may be filed.
    subjects: Vec<String>,
}

/// A person's answer, as the lead recorded it.
pub struct Ruling {
    subject: String,
    /// It settles what was raised until then.
    time: Time,
}

const FOR_GOOD: Time = Time(i64::MAX);

fn is_settled(entry: &Map) -> bool {
    let status = word(&entry.label(&["status"]).unwrap_or_default());
    let settled = [
        "resolved",
        "approved",
        "rejected",
        "answered",
        "completed",
        "closed",
        "cancelled",
        "skipped",
    ];
    settled.contains(&&*status)
        || entry.has(&["resolved_at"])
        || entry.flag(&["resolved"]) == Some(true)
}

fn raise<'a>(
    entry: &Map,
    title: &Text,
    subjects: Vec<String>,
    out: &'a mut Reading,
) -> &'a mut Request {
    let details = [
        ("Urgency", "urgency"),
        ("Type", "type"),
        ("Blocks", "blocking_wi"),
        ("Reason", "reason"),
        ("Context", "context"),
        ("Asks for", "requested_action"),
        ("Recommends", "recommendation"),
    ];
    let details = details.iter().filter_map(|(label, key)| {
        Some(format!("\n\n**{label}:** {}", in_words(entry.get(&[key])?)))
    });
    let body: String = [title.to_string()].into_iter().chain(details).collect();
    let option = |value| {
        let option = Map::of([value]);
        match (
            option.label(&["label", "name", "title", "option"]),
            option.label(&["description"]),
        ) {
            (Some(label), Some(detail)) => format!("{label} — {detail}").into(),
            (label, detail) => label
                .or(detail)
                .unwrap_or_else(|| Text::line(&in_words(value))),
        }
    };
    let options: Vec<Text> = entry.values(&["options"]).into_iter().map(option).collect();
    let since = entry.time(&["escalated_at", "required_at", "created_at", "timestamp"]);

    // An answer closes the id, so one that is reworded or raised again must have another.
    let place = format!("{} {} {:?}", out.part, out.stem, since.map(|time| time.0));
    let id = Digest::of(
        [&*place, &body]
            .into_iter()
            .chain(options.iter().map(Text::as_str)),
    )
    .short_id('e');
    let request = Request::new(
        id.into(),
        RequestKind::Escalation,
        title.headline(),
        body.into(),
        Route::Lead,
    );
    let escalation = Escalation {
        request: Request {
            options,
            since,
            ..request
        },
        subjects,
    };
    &mut out.account.escalations.push_mut(escalation).request
}

pub fn read_brief(brief: &Map, out: &mut Reading) {
    for status in brief.each(&["domain_status"]) {
        read_domain(status.label(&["domain"]), &status, out);
        status.entries().for_each(|(name, domain)| {
            read_domain(Some(Text::line(name)), &Map::of([domain]), out)
        });
    }
    let is_a_persons = |directive: &Map| {
        directive
            .label(&["source"])
            .is_some_and(|by| word(&by) == "user_decision")
    };
    for directive in brief.each(&["directives"]).filter(is_a_persons) {
        let context = directive.label(&["context"]).unwrap_or_default();
        let time = directive.time(&["timestamp"]).unwrap_or(FOR_GOOD);
        let words = context.split(|c: char| !(c.is_alphanumeric() || c == '-' || c == '_'));
        let subjects = words.map(ids::key).chain([word(&context)]);
        out.account
            .rulings
            .extend(subjects.map(|subject| Ruling { subject, time }));
    }
}

fn read_domain(name: Option<Text>, domain: &Map, out: &mut Reading) {
    for entry in domain
        .each(&["escalations"])
        .filter(|entry| !is_settled(entry))
    {
        let title = entry
            .prose(&["description", "requested_action"])
            .unwrap_or_else(|| "An escalation".into());
        let task = items::references(&entry, &["blocking_wi"])
            .into_iter()
            .next();
        let subjects = task
            .iter()
            .map(|id| ids::key(id))
            .chain([word(&title)])
            .collect();
        let request = raise(&entry, &title, subjects, out);
        (request.from, request.task) = (name.clone(), task);
    }
}

/// The records at the top of a file, or under its key.
fn entries<'a>(top: Vec<Value<'a>>, keys: &[&str]) -> Vec<Map<'a>> {
    let unwrap = |record: Map<'a>| {
        if record.has(keys) {
            record.each(keys).collect()
        } else {
            vec![record]
        }
    };
    Map::records(top).flat_map(unwrap).collect()
}

pub fn read_requests(top: Vec<Value>, out: &mut Reading) {
    for entry in entries(top, &["hitl_request"])
        .iter()
        .filter(|entry| !is_settled(entry))
    {
        let id = entry.label(&["id"]);
        if let Some(title) = entry
            .prose(&["summary", "title", "question"])
            .or_else(|| id.clone())
        {
            raise(entry, &title, id.iter().map(|id| word(id)).collect(), out);
        }
    }
}

/// The points at which a plan asks for approval. The last entry for each counts.
pub fn read_gates(top: Vec<Value>, out: &mut Reading) {
    let entries = entries(top, &["hitl_decisions", "decisions"]);
    let latest: IndexMap<Text, &Map> = entries
        .iter()
        .filter_map(|entry| Some((entry.label(&["gate"])?, entry)))
        .collect();
    for (gate, entry) in latest.into_iter().filter(|(_, entry)| !is_settled(entry)) {
        raise(
            entry,
            &sentence("Approval needed", Some(gate)),
            Vec::new(),
            out,
        );
    }
}

pub fn read_decision(decision: &Map, out: &mut Reading) {
    let is_open = decision
        .label(&["status"])
        .is_some_and(|status| word(&status) == "pending");
    let ids = decision.lines(&["request_id", "hitl_request_id", "hitl_id", "id"], &[]);
    let subjects = ids
        .iter()
        .map(Text::as_str)
        .chain([out.stem])
        .filter(|_| !is_open);
    out.account.rulings.extend(subjects.map(|id| Ruling {
        subject: word(id),
        time: FOR_GOOD,
    }));
}

/// When each subject was last ruled on.
pub struct Rulings<'a>(HashMap<&'a str, Time>);

impl<'a> Rulings<'a> {
    pub fn of(rulings: impl Iterator<Item = &'a Ruling>) -> Self {
        let mut latest = HashMap::default();
        for Ruling { subject, time } in rulings {
            latest
                .entry(&**subject)
                .and_modify(|known: &mut Time| *known = *time.max(known))
                .or_insert(*time);
        }
        Self(latest)
    }

    pub fn settle(&self, escalation: &Escalation) -> bool {
        let mut times = escalation
            .subjects
            .iter()
            .filter_map(|subject| self.0.get(&**subject));
        times.any(|&time| Some(time) >= escalation.request.since)
    }
}
