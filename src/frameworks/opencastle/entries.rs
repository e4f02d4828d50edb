//! Parses the lead's numbered entries, `DSP-n` and `DLQ-n`, and their rows in the file's index table.

use std::ops::Range;

use foldhash::HashMap;

use super::markdown::{self, Line, LineKind, is_placeholder, normalize, strip_markup};
use super::names;
use crate::files::Fault;
use crate::model::{AgentName, PartId, Request, RequestId, RequestKind, Route, Text, Time};

/// The statuses of an entry that no longer needs a person.
pub const CLOSED_WORDS: &[&str] = &["resolved", "deferred", "closed", "withdrawn", "dismissed"];
pub const OPEN_WORDS: &[&str] = &["pending", "open", "unresolved"];

/// The two kinds of entry, each of which has its own file and its own numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EntryKind {
    Dispute,
    /// A dead letter.
    Failure,
}

/// The heading that starts an entry, such as `### DSP-004: Where to cache`.
pub struct EntryHeading<'a> {
    level: usize,
    id: String,
    title: &'a str,
}

impl EntryKind {
    pub const ALL: [Self; 2] = [Self::Dispute, Self::Failure];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Dispute => "DISPUTES.md",
            Self::Failure => "AGENT-FAILURES.md",
        }
    }

    fn id_prefix(self) -> &'static str {
        match self {
            Self::Dispute => "DSP",
            Self::Failure => "DLQ",
        }
    }

    /// Splits a leading id such as `DSP-12` from the rest of the text. The template's `DSP-XXX` is
    /// not such an id, and neither is the engine's `dlq-7-1773000000000`.
    pub fn split_id(self, text: &str) -> Option<(String, &str)> {
        let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (prefix, rest) = text.split_at_checked(self.id_prefix().len())?;
        if !prefix.eq_ignore_ascii_case(self.id_prefix()) {
            return None;
        }
        let rest = rest.strip_prefix(['-', '‐', '‑', '–'])?;
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &rest[..rest.len() - after_number.len()];
        let is_engine_id = !rest.contains(' ') && ends_with_epoch_millis(rest);
        if number.is_empty() || is_engine_id {
            return None;
        }
        Some((format!("{}-{number}", self.id_prefix()), after_number))
    }

    /// Parses a line that starts an entry of this kind.
    pub fn parse_heading<'a>(self, line: &Line<'a>) -> Option<EntryHeading<'a>> {
        let LineKind::Heading { level, title } = line.kind else {
            return None;
        };
        let (id, rest) = self
            .split_id(title)
            .or_else(|| self.split_id(after_kind_word(title)?))?;
        let is_separator = |c: char| c.is_whitespace() || "*`]:-–—".contains(c);
        let title = strip_markup(rest.trim_start_matches(is_separator));
        Some(EntryHeading { level, id, title })
    }
}

fn ends_with_epoch_millis(id: &str) -> bool {
    id.rsplit_once('-')
        .is_some_and(|(_, last)| last.len() == 13 && last.parse::<u64>().is_ok())
}

/// What follows the first word of a title such as "Dispute DSP-4" or "Failure: DLQ-2".
fn after_kind_word(title: &str) -> Option<&str> {
    let (word, rest) = title.split_once([' ', ':'])?;
    matches!(&*normalize(strip_markup(word)), "dispute" | "failure").then_some(rest)
}

/// The value of a field or a table cell, with what is needed to find it in the file again.
#[derive(Clone, Copy, Debug)]
pub struct FieldValue<'a> {
    /// The line's index in the file, from 0.
    pub line_index: usize,
    /// The line up to the value.
    pub before: &'a str,
    pub text: &'a str,
}

impl<'a> FieldValue<'a> {
    /// `text` must be a slice of the line's text, since its address gives its column.
    fn new(line_index: usize, line: &Line<'a>, text: &'a str) -> Self {
        let column = text.as_ptr().addr().wrapping_sub(line.text.as_ptr().addr());
        Self {
            line_index,
            before: line.text.get(..column).unwrap_or_default(),
            text,
        }
    }

    /// Whether the key is bold or in a table, which sets a field apart from prose with a colon.
    pub fn has_marked_up_key(&self) -> bool {
        self.before.contains(['|', '*'])
    }

    fn is_in_table(&self) -> bool {
        self.before.contains('|')
    }

    pub fn first_word_is_in(&self, words: &[&str]) -> bool {
        let mut own_words = self.text.split(|c: char| !c.is_alphabetic());
        let Some(first) = own_words.find(|word| !word.is_empty()) else {
            return false;
        };
        words.iter().any(|word| word.eq_ignore_ascii_case(first))
    }
}

/// One numbered entry, borrowed from the file's text.
#[derive(Debug)]
pub struct Entry<'a> {
    /// `DSP-004`, or `DSP-004.2` for a second entry that took the same number.
    pub id: RequestId,
    title: &'a str,
    /// The level of its heading.
    pub level: usize,
    /// Line indexes in the file, from the heading to the last line with content.
    pub span: Range<usize>,
    /// The lines after the heading.
    pub lines: Vec<Line<'a>>,
    /// The Status cell of this entry's row in the index table.
    pub index_status: Option<FieldValue<'a>>,
    /// When it was raised, if its Date has a time of day.
    raised: Option<Time>,
}

pub fn parse<'a>(text: &'a str, kind: EntryKind, faults: &mut Vec<Fault>) -> Vec<Entry<'a>> {
    let lines = markdown::lines(text);
    let mut index_statuses = index_statuses(&lines, kind);
    let mut uses_by_id = HashMap::<String, u32>::default();
    let mut entries = Vec::new();
    for (start, line) in lines.iter().enumerate() {
        let Some(EntryHeading {
            level,
            mut id,
            title,
        }) = kind.parse_heading(line)
        else {
            continue;
        };
        let index_status = index_statuses.remove(&id);
        let uses = uses_by_id.entry(id.clone()).or_default();
        *uses += 1;
        if *uses > 1 {
            id = format!("{id}.{uses}");
        }
        let body = entry_body(&lines[start + 1..], kind, level);
        let mut entry = Entry {
            id: id.into(),
            title,
            level,
            span: start..start + 1 + body.len(),
            lines: body.to_vec(),
            index_status,
            raised: None,
        };
        entry.raised = entry.read_date(faults);
        entries.push(entry);
    }
    // An open row that no entry claimed means an entry in a form that was not recognised.
    for (id, status) in index_statuses {
        if status.first_word_is_in(OPEN_WORDS) {
            faults.push(Fault::at(
                status.line_index as u64 + 1,
                format!("{id} is open in the index, but no heading starts with its id"),
            ));
        }
    }
    faults.sort_by_key(|fault| fault.line);
    entries
}

/// Of the lines after an entry's heading, those that belong to the entry, without any blank lines
/// and rules at its end.
fn entry_body<'l, 'a>(
    lines: &'l [Line<'a>],
    kind: EntryKind,
    entry_level: usize,
) -> &'l [Line<'a>] {
    let ends_entry = |line: &Line| match line.kind {
        LineKind::Heading { level, title } => {
            level < entry_level
                || (level == entry_level && !is_section_title(title))
                || kind.parse_heading(line).is_some()
        }
        LineKind::Boundary => true,
        LineKind::Text | LineKind::Quoted => false,
    };
    let mut end = lines.iter().position(ends_entry).unwrap_or(lines.len());
    while end > 0 && matches!(lines[end - 1].text.trim(), "" | "---" | "***") {
        end -= 1;
    }
    &lines[..end]
}

/// Whether a title names one of an entry's usual sections. A model may put those at the entry's own
/// heading level, where any other heading would end the entry.
pub fn is_section_title(title: &str) -> bool {
    const KEYWORDS: [&str; 10] = [
        "context",
        "position",
        "attempt",
        "option",
        "recommend",
        "artifact",
        "resolution",
        "decision",
        "details",
        "cause",
    ];
    let title = title.to_lowercase();
    KEYWORDS.iter().any(|keyword| title.contains(keyword))
}

/// The Status cell of each row in the index, by entry id. The index is any table whose first
/// column is ID.
fn index_statuses<'a>(lines: &[Line<'a>], kind: EntryKind) -> HashMap<String, FieldValue<'a>> {
    let mut statuses = HashMap::default();
    let mut status_column = None;
    for (line_index, line) in lines.iter().enumerate() {
        let cells = line.cells();
        let Some(first) = cells.first() else {
            status_column = None;
            continue;
        };
        if first.eq_ignore_ascii_case("id") {
            status_column = cells
                .iter()
                .position(|cell| cell.eq_ignore_ascii_case("status"));
        } else if let Some(column) = status_column
            && let Some(status) = cells.get(column)
            && let Some((id, _)) = kind.split_id(first)
        {
            let status = FieldValue::new(line_index, line, status);
            statuses.entry(id).or_insert(status);
        }
    }
    statuses
}

impl<'a> Entry<'a> {
    /// `text` must be a slice of `self.lines[index]`.
    pub fn value_at(&self, index: usize, text: &'a str) -> FieldValue<'a> {
        FieldValue::new(self.span.start + 1 + index, &self.lines[index], text)
    }

    /// The entry's Status field.
    ///
    /// Prose has lines such as "Status: 500 on every call". So a line counts only if it is in the
    /// opening table, or has a known status and is either marked up or before the first section.
    /// A line that is marked up wins over one that is not.
    pub fn status(&self) -> Option<FieldValue<'a>> {
        let mut first_unmarked = None;
        let mut is_before_sections = true;
        for (index, line) in self.lines.iter().enumerate() {
            if matches!(line.kind, LineKind::Heading { .. }) {
                is_before_sections = false;
            }
            let Some(text) = line.value_of("status") else {
                continue;
            };
            let value = self.value_at(index, text);
            let is_known =
                value.first_word_is_in(OPEN_WORDS) || value.first_word_is_in(CLOSED_WORDS);
            let is_in_opening_table = is_before_sections && value.is_in_table();
            if is_in_opening_table || (is_known && value.has_marked_up_key()) {
                return Some(value);
            }
            if is_known && is_before_sections && first_unmarked.is_none() {
                first_unmarked = Some(value);
            }
        }
        first_unmarked
    }

    pub fn is_closed(&self) -> bool {
        self.status()
            .is_some_and(|status| status.first_word_is_in(CLOSED_WORDS))
    }

    /// The value of the first of these fields that is present and is not a placeholder.
    pub fn value(&self, names: &[&str]) -> Option<&'a str> {
        names
            .iter()
            .filter_map(|name| self.lines.iter().find_map(|line| line.value_of(name)))
            .find(|value| !is_placeholder(value))
    }

    /// Reads the Date field, and adds a fault if it is not a time.
    fn read_date(&self, faults: &mut Vec<Fault>) -> Option<Time> {
        let date = self
            .lines
            .iter()
            .enumerate()
            .find_map(|(index, line)| Some(self.value_at(index, line.value_of("date")?)))?;
        if is_placeholder(date.text) {
            return None;
        }
        let time = markdown::parse_time(date.text, date.line_index as u64 + 1, faults)?;
        // A date with no time of day would make a new entry look hours old.
        date.text.contains(':').then_some(time)
    }

    pub fn tracker_issue(&self) -> Option<&'a str> {
        self.value(&["tracker issue", "linear issue", "tracker"])
    }

    /// The entry's text, with its opening table moved to the end so that the argument comes first.
    fn request_body(&self) -> Text {
        let table_length = self
            .lines
            .iter()
            .take_while(|line| line.text.trim().is_empty() || line.is_table_row())
            .count();
        let (table, rest) = self.lines.split_at(table_length);
        let mut details = Vec::new();
        for (key, value) in table.iter().filter_map(Line::field) {
            let is_header_or_rule =
                key.eq_ignore_ascii_case("field") || !key.contains(char::is_alphabetic);
            if !is_header_or_rule {
                details.push(format!("- **{key}:** {value}"));
            }
        }
        let mut lines: Vec<&str> = rest.iter().map(|line| line.text).collect();
        if !details.is_empty() {
            lines.push("\n#### Details\n");
            lines.extend(details.iter().map(String::as_str));
        }
        lines.join("\n").into()
    }

    pub fn to_request(&self, kind: RequestKind, part: PartId) -> Request {
        let title = if self.title.is_empty() {
            Text::line(&self.id)
        } else {
            Text::line(self.title)
        };

        let body = self.request_body();
        Request {
            from: self
                .value(&["implementing agent", "agent"])
                .map(Text::line)
                .map(AgentName::from),
            task: self.tracker_issue().map(names::task_id),
            since: self.raised,
            is_known_by_id: true,
            ..Request::new(self.id.clone(), kind, title, body, Route::Files(part))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disputes(text: &str) -> Vec<Entry<'_>> {
        parse(text, EntryKind::Dispute, &mut Vec::new())
    }

    #[test]
    fn only_the_leads_numbers_are_ids() {
        let id = |text| EntryKind::Failure.split_id(text).map(|(id, _)| id);
        assert_eq!(id("**dlq–007**: Title").as_deref(), Some("DLQ-007"));
        for other in ["DLQ-XXX", "dlq-7-1773000000000", "DSP-1", "DLQ"] {
            assert_eq!(id(other), None, "{other}");
        }
    }

    #[test]
    fn an_entry_keeps_its_sections_and_a_repeated_number_gets_a_suffix() {
        let entries =
            disputes("## DSP-1: One\n## Context\ntext\n\n---\n## Dispute DSP-1\n## Index\nrest");
        assert_eq!(entries.len(), 2);
        assert_eq!((entries[0].title, entries[0].span.clone()), ("One", 0..3));
        assert_eq!(
            (&*entries[1].id, entries[1].span.clone()),
            ("DSP-1.2", 5..6)
        );
    }

    #[test]
    fn prose_is_not_taken_for_the_status() {
        for (body, status) in [
            ("| Status | odd |", Some("odd")),
            ("Status: open", Some("open")),
            (
                "Status: open\n#### Resolution\n**Status:** resolved",
                Some("resolved"),
            ),
            ("Status: 500 on every call", None),
            ("#### Context\nStatus: closed", None),
        ] {
            let text = format!("### DSP-1\n{body}");
            let found = disputes(&text)[0].status();
            assert_eq!(found.map(|value| value.text), status, "{body}");
        }
    }
}
