//! The lead's dead letters, `DLQ-n`: when one is open, and how a retry or a dismissal is written.

use super::edit::EntryEdit;
use super::entries::{Entry, FieldValue, OPEN_WORDS};
use super::markdown::{LineKind, is_placeholder, strip_markup};
use crate::model::{Choice, PartId, Request, RequestKind};

/// OpenCastle has no word for a retry. Its lead retries what is pending, so that word has to stay.
const RETRY_REQUESTED: &str = "pending — retry requested";
/// Follows that status in the Resolution, and is what wavedeck reads back. It goes when the lead
/// writes a new Resolution.
const RETRY_MARKER: &str = "<!-- wavedeck:retry -->";

/// The dead letter as a request, or `None` if it is resolved or a retry has been asked for.
pub fn open_request(entry: &Entry, part: PartId) -> Option<Request> {
    if entry.is_closed() {
        return None;
    }
    if let Some(resolution) = resolution(entry)
        && !awaits_person(resolution)
    {
        return None;
    }
    Some(entry.to_request(RequestKind::Failure, part))
}

fn awaits_person(resolution: FieldValue) -> bool {
    let is_open = is_placeholder(resolution.text)
        || resolution.first_word_is_in(OPEN_WORDS)
        || resolution.first_word_is_in(&["awaiting", "not"]);
    is_open && !resolution.text.contains(RETRY_MARKER)
}

/// The edit that records `choice` in the entry. Whatever else the lead wrote in the Resolution is kept.
pub fn edit_for<'a>(entry: &Entry<'a>, choice: &Choice) -> EntryEdit<'a> {
    let is_retry = *choice == Choice::Retry;
    let (status, decision) = if is_retry {
        (RETRY_REQUESTED, "retry")
    } else {
        ("dismissed", "do not retry")
    };
    let mut old_value = resolution(entry);
    let mut new_value = status.to_owned();
    if is_retry {
        new_value += &format!(" {RETRY_MARKER}");
    }
    if let Some(old) = &mut old_value {
        let mut words = old.text.split(|c: char| !c.is_ascii_alphabetic());
        match words.find(|word| !word.is_empty()) {
            // Only this word is replaced, and the rest of the line stays.
            Some(word) if word.eq_ignore_ascii_case("pending") => old.text = word,
            _ => new_value = format!("{new_value} (was: {})", old.text),
        }
    }
    EntryEdit {
        field_name: "Resolution",
        old_value,
        new_value,
        index_status: status,
        section_title: "Decision",
        decision: decision.into(),
    }
}

/// The value of the entry's last Resolution that has one.
fn resolution<'a>(entry: &Entry<'a>) -> Option<FieldValue<'a>> {
    (0..entry.lines.len())
        .rev()
        .filter_map(|index| resolution_at(entry, index))
        .find(|value| !value.text.is_empty())
}

/// If this line of the entry is labelled Resolution, the value on that line or below it.
fn resolution_at<'a>(entry: &Entry<'a>, index: usize) -> Option<FieldValue<'a>> {
    let is_label = |text: &str| strip_markup(text).eq_ignore_ascii_case("resolution");
    let line = &entry.lines[index];
    let is_label_alone = match line.kind {
        LineKind::Heading { title, .. } => is_label(title),
        LineKind::Text => is_label(line.text),
        LineKind::Quoted | LineKind::Boundary => false,
    };
    if is_label_alone {
        return value_below(entry, index);
    }
    let (key, text) = line.field()?;
    if !is_label(key) {
        return None;
    }
    // Prose such as "Resolution: 1920x1080" is not the field, unless it starts with a status.
    let value = entry.value_at(index, text);
    let is_field = value.has_marked_up_key()
        || value.first_word_is_in(OPEN_WORDS)
        || value.first_word_is_in(&["dismissed"]);
    is_field.then_some(value)
}

/// The next line that has text, unless it is a heading, a table row or another field.
fn value_below<'a>(entry: &Entry<'a>, label_index: usize) -> Option<FieldValue<'a>> {
    let index = (label_index + 1..entry.lines.len())
        .find(|&index| !entry.lines[index].text.trim().is_empty())?;
    let line = &entry.lines[index];
    if line.kind != LineKind::Text || line.text.contains(":**") || line.is_table_row() {
        return None;
    }
    let text = strip_markup(line.text.trim_start_matches(['-', ' ']));
    Some(entry.value_at(index, text))
}

#[cfg(test)]
mod tests {
    use super::super::entries::{self, EntryKind};
    use super::*;
    use crate::model::Digest;

    #[test]
    fn a_dead_letter_is_open_until_its_resolution_says_otherwise() {
        for (body, is_open) in [
            ("No such field.", true),
            ("**Resolution:** pending", true),
            ("**Resolution:**\n\n- Awaiting a person", true),
            ("Resolution: 1920x1080", true),
            ("**Resolution:** fixed by hand", false),
            ("#### Resolution\nFixed by hand", false),
            ("**Resolution:** pending — retry requested", true),
            ("**Resolution:** pending <!-- wavedeck:retry -->", false),
        ] {
            let text = format!("### DLQ-1: Title\n{body}\n");
            let entries = entries::parse(&text, EntryKind::Failure, &mut Vec::new());
            let request = open_request(&entries[0], PartId(Digest(0)));
            assert_eq!(request.is_some(), is_open, "{body}");
        }
    }
}
