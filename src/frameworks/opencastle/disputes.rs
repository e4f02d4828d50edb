//! The lead's disputes, `DSP-n`: their options, and how an answer is written.

use anyhow::Context;
use serde_json::{Map, Value, json};

use super::edit::{EntryEdit, escape_markdown};
use super::entries::{Entry, is_section_title};
use super::markdown::{Line, LineKind, strip_markup};
use crate::model::{Choice, PartId, Request, RequestKind, RequestOption, Text, Time};

/// The fields of one `dispute` record in the lead's log.
pub type DisputeRecord = Map<String, Value>;

/// The dispute as a request, or `None` if it is closed.
pub fn open_request(entry: &Entry, part: PartId) -> Option<Request> {
    if entry.is_closed() {
        return None;
    }
    Some(Request {
        options: options(&entry.lines).iter().map(split_option).collect(),
        ..entry.to_request(RequestKind::Dispute, part)
    })
}

/// OpenCastle's template puts a dash between an option's name and its explanation.
fn split_option(text: &Text) -> RequestOption {
    match text.split_once(" — ") {
        Some((label, description)) => RequestOption::new(label.into(), Some(description.into())),
        None => RequestOption::Plain(text.clone()),
    }
}

fn status_after(choice: &Choice) -> &'static str {
    if *choice == Choice::Defer {
        "deferred"
    } else {
        "resolved"
    }
}

/// The edit that records `choice` in the entry.
pub fn edit_for<'a>(entry: &Entry<'a>, choice: &Choice) -> anyhow::Result<EntryEdit<'a>> {
    let decision = if let &[number] = choice.numbers() {
        let options = options(&entry.lines);
        let option = options
            .get(number.wrapping_sub(1))
            .with_context(|| format!("there is no option {number}"))?;
        format!("option {number}, {}", escape_markdown(option))
    } else if *choice == Choice::Defer {
        "deferred".to_owned()
    } else {
        "the answer below".to_owned()
    };
    let status = status_after(choice);
    Ok(EntryEdit {
        field_name: "Status",
        old_value: entry.status(),
        new_value: status.into(),
        index_status: status,
        section_title: "Resolution",
        decision,
    })
}

/// The log record that the lead should have written when it raised the dispute.
pub fn log_record(entry: &Entry) -> DisputeRecord {
    let field = |name| entry.value(&[name]).unwrap_or("unknown");
    let reviewers = entry.value(&["reviewing agent(s)", "reviewing agents", "reviewing agent"]);
    let reviewers: Vec<&str> = match reviewers {
        Some(names) => names.split(',').map(strip_markup).collect(),
        None => Vec::new(),
    };
    let leading_digits = field("attempts")
        .split(|c: char| !c.is_ascii_digit())
        .next();
    let attempts: u32 = leading_digits.unwrap_or_default().parse().unwrap_or(0);

    let mut record = DisputeRecord::new();
    record.insert("dispute_id".into(), json!(entry.id));
    record.insert("priority".into(), json!(field("priority").to_lowercase()));
    record.insert("trigger".into(), json!(field("trigger")));
    record.insert(
        "implementing_agent".into(),
        json!(field("implementing agent")),
    );
    record.insert("reviewing_agents".into(), json!(reviewers));
    record.insert("total_attempts".into(), json!(attempts));
    if let Some(issue) = entry.tracker_issue() {
        record.insert("tracker_issue".into(), json!(issue));
    }
    record
}

/// The log line that records an answer. It repeats the other fields of the dispute's earlier
/// record, because OpenCastle requires them in every record.
pub fn answered_log_line(mut earlier: DisputeRecord, choice: &Choice, now: Time) -> String {
    const REPLACED: [&str; 6] = [
        "type",
        "timestamp",
        "ts",
        "status",
        "resolution_option_chosen",
        "resolved_at",
    ];
    earlier.retain(|key, _| !REPLACED.contains(&&*key.to_lowercase()));
    let mut record = DisputeRecord::new();
    record.insert("type".into(), json!("dispute"));
    record.insert("timestamp".into(), json!(now.rfc3339()));
    record.append(&mut earlier);
    record.insert("status".into(), json!(status_after(choice)));
    if let Some(number) = choice.numbers().first() {
        record.insert("resolution_option_chosen".into(), json!(number));
    }
    record.insert("resolved_at".into(), json!(now.rfc3339()));
    Value::Object(record).to_string()
}

/// The options that an entry offers. They are the numbered items of its options section, or else
/// the lines there that start with "Option", or else the bullets.
fn options(entry_lines: &[Line]) -> Vec<Text> {
    let section: Vec<&str> = entry_lines
        .iter()
        .skip_while(|line| !starts_options_section(line))
        .skip(1)
        .take_while(|line| !ends_options_section(line))
        .filter(|line| line.kind != LineKind::Quoted)
        .map(|line| line.text)
        .collect();
    for parse_item in [numbered_item, labelled_item, bulleted_item] {
        let items: Vec<Text> = section
            .iter()
            .filter_map(|text| parse_item(text))
            .map(|item| Text::line(&item.replace("**", "")))
            .collect();
        if !items.is_empty() {
            return items;
        }
    }
    Vec::new()
}

fn starts_options_section(line: &Line) -> bool {
    let title = match line.kind {
        LineKind::Heading { title, .. } => Some(title),
        _ => line.bold_label(),
    };
    title.is_some_and(|title| title.to_lowercase().contains("options"))
}

fn ends_options_section(line: &Line) -> bool {
    match line.kind {
        LineKind::Heading { title, .. } => !starts_with_option(title),
        _ => line
            .bold_label()
            .is_some_and(|label| is_section_title(label) && !starts_with_option(label)),
    }
}

fn starts_with_option(text: &str) -> bool {
    strip_markup(text).to_lowercase().starts_with("option ")
}

/// The text of an unindented `1.` or `1)` item.
fn numbered_item(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.len() == line.len() {
        return None;
    }
    after_number.strip_prefix(['.', ')'])
}

/// The text of a heading, bullet or paragraph that starts with "Option".
fn labelled_item(line: &str) -> Option<&str> {
    let text = line.trim_start_matches(['#', '-', '*', ' ']);
    starts_with_option(text).then_some(text)
}

/// The text of an unindented bullet.
fn bulleted_item(line: &str) -> Option<&str> {
    line.strip_prefix("- ").or_else(|| line.strip_prefix("* "))
}

#[cfg(test)]
mod tests {
    use super::super::markdown;
    use super::*;

    #[test]
    fn options_are_read_in_each_form_that_a_model_writes() {
        for text in [
            "#### Resolution Options\n1. **Option A**\n   - a risk\n2) Option B\n#### Artifacts\n3. a file",
            "**Options**\n**Option A**\n- a risk\n**Option B**\n**Recommended Action**\nOption A",
            "#### Options\n##### Option A\n##### Option B",
        ] {
            let options = options(&markdown::lines(text));
            assert_eq!(options, ["Option A", "Option B"], "{text}");
        }
        let bullets = markdown::lines("#### Options\n- Keep\n* Move\n```\n- quoted\n```");
        assert_eq!(options(&bullets), ["Keep", "Move"]);
    }

    #[test]
    fn a_list_outside_the_options_section_offers_nothing() {
        assert!(options(&markdown::lines("#### Context\n1. First")).is_empty());
    }
}
