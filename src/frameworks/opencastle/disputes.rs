//! `DSP-n`: what the lead asks a person to settle, and how an answer is written.

use anyhow::Context;
use serde_json::{Map, Value, json};

use super::edit::{Edit, inert};
use super::entries::{Entry, is_section};
use super::outline::{Line, Shape, plain};
use crate::model::{Choice, Request, RequestKind, TeamId, Text, Time};

/// `None` once it is settled.
pub fn request(entry: &Entry, team: TeamId) -> Option<Request> {
    (!entry.is_marked_closed()).then(|| Request {
        options: options(entry),
        ..entry.request(RequestKind::Dispute, team)
    })
}

fn status(choice: &Choice) -> &'static str {
    if *choice == Choice::Defer {
        "deferred"
    } else {
        "resolved"
    }
}

pub fn settle<'a>(entry: &Entry<'a>, choice: &Choice) -> anyhow::Result<Edit<'a>> {
    let decision = match choice.numbers() {
        &[number] => {
            let options = options(entry);
            let option = options
                .get(number.wrapping_sub(1))
                .with_context(|| format!("there is no option {number}"))?;
            format!("option {number}, {}", inert(option))
        }
        _ if *choice == Choice::Defer => "deferred".to_owned(),
        _ => "the answer below".to_owned(),
    };
    let status = status(choice);
    Ok(Edit {
        spot: entry.status(),
        field: "Status",
        value: status.into(),
        in_index: status,
        section: "Resolution",
        decision,
    })
}

/// The log record that the lead should have written when it raised the dispute.
pub fn record(entry: &Entry) -> Map<String, Value> {
    let text = |name| entry.value(&[name]).unwrap_or("unknown");
    let reviewers = entry.value(&["reviewing agent(s)", "reviewing agents", "reviewing agent"]);
    let attempts = text("attempts")
        .split(|c: char| !c.is_ascii_digit())
        .next()
        .and_then(|number| number.parse::<u32>().ok());
    let fields = [
        ("dispute_id", json!(entry.id)),
        ("priority", json!(text("priority").to_lowercase())),
        ("trigger", json!(text("trigger"))),
        ("implementing_agent", json!(text("implementing agent"))),
        (
            "reviewing_agents",
            reviewers
                .iter()
                .flat_map(|names| names.split(','))
                .map(plain)
                .collect(),
        ),
        ("total_attempts", json!(attempts.unwrap_or(0))),
    ];
    let tracker = entry.tracker().map(|issue| ("tracker_issue", json!(issue)));
    fields
        .into_iter()
        .chain(tracker)
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

/// The line of the log that follows `earlier`, keeping all its other fields.
pub fn settled_record(mut earlier: Map<String, Value>, choice: &Choice, now: Time) -> String {
    const REPLACED: [&str; 6] = [
        "type",
        "timestamp",
        "ts",
        "status",
        "resolution_option_chosen",
        "resolved_at",
    ];
    earlier.retain(|key, _| !REPLACED.contains(&&*key.to_lowercase()));
    let mut record = Map::from_iter([
        ("type".into(), json!("dispute")),
        ("timestamp".into(), json!(now.rfc3339())),
    ]);
    record.append(&mut earlier);
    record.insert("status".into(), json!(status(choice)));
    record.extend(
        choice
            .numbers()
            .first()
            .map(|number| ("resolution_option_chosen".into(), json!(number))),
    );
    record.insert("resolved_at".into(), json!(now.rfc3339()));
    Value::Object(record).to_string()
}

/// The top-level list items, or failing that the lines that start "Option", of the options section.
fn options<'a>(entry: &Entry<'a>) -> Vec<Text> {
    let names_options = |text: &str| text.to_lowercase().contains("options");
    let opens = |line: &&Line| match line.shape {
        Shape::Heading { title, .. } => names_options(title),
        _ => line.label().is_some_and(names_options),
    };
    let is_option = |text: &str| plain(text).to_lowercase().starts_with("option ");
    let ends = |line: &&Line| match line.shape {
        Shape::Heading { title, .. } => !is_option(title),
        _ => line
            .label()
            .is_some_and(|label| is_section(label) && !is_option(label)),
    };
    let section = entry
        .lines
        .iter()
        .skip_while(|line| !opens(line))
        .skip(1)
        .take_while(|line| !ends(line));
    let texts: Vec<&str> = section
        .filter(|line| line.shape != Shape::Quoted)
        .map(|line| line.text)
        .collect();

    let numbered = |text: &'a str| {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.strip_prefix(['.', ')'])
            .filter(|_| rest.len() < text.len())
    };
    let labelled = |text: &'a str| {
        Some(text.trim_start_matches(['#', '-', '*', ' '])).filter(|text| is_option(text))
    };
    let bulleted = |text: &'a str| text.strip_prefix("- ").or_else(|| text.strip_prefix("* "));
    let forms: [&dyn Fn(&'a str) -> Option<&'a str>; 3] = [&numbered, &labelled, &bulleted];
    let items = |form: &dyn Fn(&'a str) -> Option<&'a str>| -> Vec<Text> {
        texts
            .iter()
            .filter_map(|&text| form(text))
            .map(|item| Text::line(&item.replace("**", "")))
            .collect()
    };
    forms
        .into_iter()
        .map(items)
        .find(|items| !items.is_empty())
        .unwrap_or_default()
}
