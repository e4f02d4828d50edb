//! The lead's numbered entries, `DSP-n` and `DLQ-n`, and their rows in the index.

use std::ops::Range;

use foldhash::HashMap;

use super::outline::{self, Line, Shape, folded, is_blank, plain};
use super::roster;
use crate::files::Fault;
use crate::model::{Request, RequestKind, Route, TeamId, Text};

pub const CLOSED: &[&str] = &["resolved", "deferred", "closed", "withdrawn", "dismissed"];
pub const OPEN: &[&str] = &["pending", "open", "unresolved"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Series {
    Disputes,
    Failures,
}

impl Series {
    pub const ALL: [Self; 2] = [Self::Disputes, Self::Failures];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Disputes => "DISPUTES.md",
            Self::Failures => "AGENT-FAILURES.md",
        }
    }

    /// Splits off a leading `DSP-12`. Neither the template's `DSP-XXX` is one, nor the engine's
    /// `dlq-7-1773000000000`.
    pub fn split_id(self, text: &str) -> Option<(String, &str)> {
        let series = if self == Self::Disputes { "DSP" } else { "DLQ" };
        let (prefix, rest) = text
            .trim_start_matches(|c: char| !c.is_alphanumeric())
            .split_at_checked(3)?;
        let rest = rest.strip_prefix(['-', '‐', '‑', '–'])?;
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &rest[..rest.len() - after.len()];
        let stamp = rest
            .rsplit_once('-')
            .filter(|(_, stamp)| stamp.len() == 13 && stamp.parse::<u64>().is_ok());
        let is_id = prefix.eq_ignore_ascii_case(series)
            && !number.is_empty()
            && (stamp.is_none() || rest.contains(' '));
        is_id.then(|| (format!("{series}-{number}"), after))
    }

    /// The level, id and title of a line that starts an entry.
    pub fn heading<'a>(self, line: &Line<'a>) -> Option<(usize, String, &'a str)> {
        let Shape::Heading { level, title } = line.shape else {
            return None;
        };
        let named = || {
            title
                .split_once([' ', ':'])
                .filter(|(word, _)| matches!(&*folded(plain(word)), "dispute" | "failure"))
        };
        let (id, rest) = self.split_id(title).or_else(|| self.split_id(named()?.1))?;
        Some((
            level,
            id,
            plain(rest.trim_start_matches(|c: char| c.is_whitespace() || "*`]:-–—".contains(c))),
        ))
    }
}

/// A value, and where it stands in the file.
#[derive(Clone, Copy, Debug)]
pub struct Spot<'a> {
    pub line: usize,
    /// The line up to the value.
    pub before: &'a str,
    pub value: &'a str,
}

impl<'a> Spot<'a> {
    /// `value` must be a slice of the line's text.
    pub fn of(index: usize, line: &Line<'a>, value: &'a str) -> Self {
        let column = value
            .as_ptr()
            .addr()
            .wrapping_sub(line.text.as_ptr().addr());
        Self {
            line: index,
            before: line.text.get(..column).unwrap_or_default(),
            value,
        }
    }

    pub fn is_marked_up(&self) -> bool {
        self.before.contains(['|', '*'])
    }

    pub fn starts_with_one_of(&self, words: &[&str]) -> bool {
        let first = self
            .value
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty());
        first.is_some_and(|first| words.iter().any(|word| word.eq_ignore_ascii_case(first)))
    }
}

#[derive(Debug)]
pub struct Entry<'a> {
    /// `DSP-004`, or `DSP-004.2` for a second entry that took the same number.
    pub id: Text,
    title: &'a str,
    pub level: usize,
    /// Line indexes in the file, from the heading to the last line with content.
    pub span: Range<usize>,
    /// The lines after the heading.
    pub lines: Vec<Line<'a>>,
    /// This entry's status in the index table.
    pub index_row: Option<Spot<'a>>,
}

pub fn parse<'a>(text: &'a str, series: Series, faults: &mut Vec<Fault>) -> Vec<Entry<'a>> {
    let lines = outline::lines(text);
    let mut index_rows = index_rows(&lines, series);
    let mut taken = HashMap::<String, u32>::default();
    let mut entries = Vec::new();
    for (start, line) in lines.iter().enumerate() {
        let Some((level, id, title)) = series.heading(line) else {
            continue;
        };
        let ends_entry = |line: &Line| match line.shape {
            Shape::Heading {
                level: other,
                title,
            } => {
                other < level
                    || (other == level && !is_section(title))
                    || series.heading(line).is_some()
            }
            shape => shape == Shape::Boundary,
        };
        let mut body: Vec<Line> = lines[start + 1..]
            .iter()
            .take_while(|line| !ends_entry(line))
            .copied()
            .collect();
        while body
            .pop_if(|line| matches!(line.text.trim(), "" | "---" | "***"))
            .is_some()
        {}

        let index_row = index_rows.remove(&id);
        let uses = taken.entry(id.clone()).or_default();
        *uses += 1;
        let id = if *uses == 1 {
            id
        } else {
            format!("{id}.{uses}")
        };
        entries.push(Entry {
            id: id.into(),
            title,
            level,
            span: start..start + 1 + body.len(),
            lines: body,
            index_row,
        });
    }
    // An entry in a form that is not recognised still shows in the index.
    let lost = index_rows
        .iter()
        .filter(|(_, status)| status.starts_with_one_of(OPEN));
    faults.extend(lost.map(|(id, status)| {
        Fault::at(
            status.line as u64 + 1,
            format!("{id} is open in the index, but no heading starts with its id"),
        )
    }));
    faults.sort_by_key(|fault| fault.line);
    entries
}

/// A model may put an entry's sections at the entry's own level.
pub fn is_section(title: &str) -> bool {
    let title = title.to_lowercase();
    [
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
    ]
    .iter()
    .any(|word| title.contains(word))
}

fn index_rows<'a>(lines: &[Line<'a>], series: Series) -> HashMap<String, Spot<'a>> {
    let mut rows = HashMap::default();
    let mut status_column = None;
    for (index, line) in lines.iter().enumerate() {
        let cells = line.cells();
        match cells.first() {
            None => status_column = None,
            Some(first) if first.eq_ignore_ascii_case("id") => {
                status_column = cells
                    .iter()
                    .position(|cell| cell.eq_ignore_ascii_case("status"));
            }
            Some(first) => {
                if let (Some((id, _)), Some(&status)) = (
                    series.split_id(first),
                    status_column.and_then(|at| cells.get(at)),
                ) {
                    rows.entry(id).or_insert(Spot::of(index, line, status));
                }
            }
        }
    }
    rows
}

impl<'a> Entry<'a> {
    /// Each line that sets a field, and whether it comes before the first section.
    pub fn fields(&self, name: &'a str) -> impl Iterator<Item = (Spot<'a>, bool)> {
        let preamble = self
            .lines
            .iter()
            .take_while(|line| !matches!(line.shape, Shape::Heading { .. }))
            .count();
        self.lines
            .iter()
            .enumerate()
            .filter_map(move |(index, line)| {
                let (_, value) = line.field().filter(|(key, _)| folded(key) == name)?;
                Some((
                    Spot::of(self.span.start + 1 + index, line, value),
                    index < preamble,
                ))
            })
    }

    /// Prose has lines such as "Status: 500 on every call", so the field is the one with a word
    /// that an entry's status can be, or else a row of the opening table.
    pub fn status(&self) -> Option<Spot<'a>> {
        let mut fields: Vec<_> = self
            .fields("status")
            .filter(|(spot, is_first)| *is_first || spot.is_marked_up())
            .collect();
        fields.retain(|(spot, is_first)| {
            spot.starts_with_one_of(&[OPEN, CLOSED].concat())
                || (*is_first && spot.before.contains('|'))
        });
        fields
            .into_iter()
            .map(|(spot, _)| spot)
            .min_by_key(|spot| !spot.is_marked_up())
    }

    pub fn is_marked_closed(&self) -> bool {
        self.status()
            .is_some_and(|status| status.starts_with_one_of(CLOSED))
    }

    /// The first of these fields that says something.
    pub fn value(&self, names: &[&'a str]) -> Option<&'a str> {
        names.iter().find_map(|name| {
            Some(self.fields(name).next()?.0.value).filter(|value| !is_blank(value))
        })
    }

    pub fn tracker(&self) -> Option<&'a str> {
        self.value(&["tracker issue", "linear issue", "tracker"])
    }

    /// The entry with its table of fields moved to the end, so that the positions come first.
    fn body(&self) -> Text {
        let is_preamble = |line: &&Line| line.text.trim().is_empty() || !line.cells().is_empty();
        let (table, rest) = self
            .lines
            .split_at(self.lines.iter().take_while(is_preamble).count());
        let fields = table
            .iter()
            .filter_map(Line::field)
            .filter(|(key, _)| key.contains(char::is_alphabetic));
        let facts = fields
            .filter(|(key, _)| !key.eq_ignore_ascii_case("field"))
            .map(|(key, value)| format!("- **{key}:** {value}"));
        let mut facts = facts.peekable();
        let heading = facts.peek().map(|_| "\n#### Details\n".to_owned());
        rest.iter()
            .map(|line| line.text.to_owned())
            .chain(heading)
            .chain(facts)
            .collect::<Vec<_>>()
            .join("\n")
            .into()
    }

    pub fn request(&self, kind: RequestKind, team: TeamId) -> Request {
        let title = Text::line(if self.title.is_empty() {
            &self.id
        } else {
            self.title
        });
        Request {
            from: self.value(&["implementing agent", "agent"]).map(Text::line),
            task: self.tracker().map(roster::task_id),
            // A bare date would make a new entry look hours old.
            since: self
                .value(&["date"])
                .filter(|date| date.contains(':'))
                .and_then(crate::sources::fields::local_time),
            ..Request::new(
                self.id.clone(),
                kind,
                title,
                self.body(),
                Route::Files(team),
            )
        }
    }
}
