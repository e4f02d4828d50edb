//! Turns the fields and faults that `files` reads into the model's types.

use chrono::{Local, Utc};

use crate::files::{Fault, Object, Row};
use crate::model::{Fact, MemberId, Text, Time};

/// Reads a record's fields as cleaned text or as times. Each method takes all the keys that a field
/// may have, and uses the first that holds something.
pub trait Fields {
    /// A text that may have several lines.
    fn multiline(&self, keys: &[&str]) -> Option<Text>;

    /// A text on one line, such as a name or an id.
    fn line(&self, keys: &[&str]) -> Option<Text>;

    /// In a text file, a time with no zone is local. Use `checked_time` for a field that a model or a script writes.
    fn time(&self, keys: &[&str]) -> Option<Time>;

    /// Like `time`, and adds a fault when the field holds something that cannot be read as a time.
    fn checked_time(&self, keys: &[&str], faults: &mut Vec<Fault>) -> Option<Time> {
        if let Some(time) = self.time(keys) {
            return Some(time);
        }
        let written = self.line(keys)?;
        // A key such as `completed` holds a flag in some files and a time in others.
        if written != "true" && written != "false" {
            faults.push(unreadable_time(&written));
        }
        None
    }

    /// A fact for each pair of a label and a key whose field holds something.
    fn facts(&self, keys: &[(&'static str, &str)]) -> impl Iterator<Item = Fact> {
        facts_from(keys.iter().map(|&(label, key)| (label, self.line(&[key]))))
    }
}

/// Reads a time that is in this machine's zone unless it names another. For a program that is known
/// to write UTC with no zone, as SQLite does, use `Time::parse(text, &Utc)`.
pub fn local_time(text: &str) -> Option<Time> {
    Time::parse(text, &Local)
}

/// The fault to list for a time that cannot be read.
pub fn unreadable_time(written: &str) -> Fault {
    let shown: String = written.chars().take(60).collect();
    Fault {
        line: None,
        text: format!("cannot read the time \"{shown}\"; write it as 2026-02-07T10:05:00Z"),
    }
}

/// A fact for each label that has a value.
pub fn facts_from(
    values: impl IntoIterator<Item = (&'static str, Option<Text>)>,
) -> impl Iterator<Item = Fact> {
    values
        .into_iter()
        .filter_map(|(label, value)| Some(Fact::new(label, value?)))
}

impl Fields for Object<'_> {
    fn multiline(&self, keys: &[&str]) -> Option<Text> {
        keys.iter()
            .find_map(|key| self.text(key))
            .map(|text| Text::new(&text))
    }

    fn line(&self, keys: &[&str]) -> Option<Text> {
        keys.iter()
            .filter_map(|key| self.text(key))
            .map(|text| Text::line(&text))
            .find(|text| !text.is_empty())
    }

    fn time(&self, keys: &[&str]) -> Option<Time> {
        keys.iter().find_map(|key| local_time(&self.text(key)?))
    }
}

impl Fields for Row<'_> {
    fn multiline(&self, columns: &[&str]) -> Option<Text> {
        let text = columns.iter().find_map(|column| self.text(column))?;
        Some(Text::new(&text))
    }

    fn line(&self, columns: &[&str]) -> Option<Text> {
        columns
            .iter()
            .filter_map(|column| self.text(column))
            .map(|text| Text::line(&text))
            .find(|text| !text.is_empty())
    }

    /// In a database a time with no zone is UTC, because that is what SQLite's `datetime('now')` writes.
    /// A time that cannot be read is reported as the row's fault.
    fn time(&self, columns: &[&str]) -> Option<Time> {
        let time = columns
            .iter()
            .find_map(|column| Time::parse(&self.text(column)?, &Utc));
        if time.is_none()
            && let Some(written) = self.line(columns)
        {
            self.report(unreadable_time(&written));
        }
        time
    }
}

/// "heading: detail", or only the heading when there is no detail.
pub fn with_detail(heading: impl std::fmt::Display, detail: Option<Text>) -> Text {
    match detail {
        Some(detail) => format!("{heading}: {detail}").into(),
        None => heading.to_string().into(),
    }
}

/// The names with commas between them. The list is never shortened, because an agent acts on it.
pub fn join_names(members: &[MemberId]) -> String {
    members
        .iter()
        .map(MemberId::as_str)
        .collect::<Vec<_>>()
        .join(", ")
}
