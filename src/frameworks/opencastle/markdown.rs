//! Classifies the lines of OpenCastle's Markdown, to tell real entries from examples and comments.
//!
//! A Markdown parser cannot do this, because OpenCastle's template wraps the whole file, real
//! entries included, in a code fence.

use super::entries::EntryKind;
use crate::files::Fault;
use crate::model::Time;
use crate::sources::fields::{local_time, unreadable_time};

/// What a line is to the file's structure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineKind<'a> {
    Heading {
        level: usize,
        title: &'a str,
    },
    Text,
    /// The line is part of a code block or a comment.
    Quoted,
    /// The line ends any entry before it. It closes the outer fence, or starts an entry of the
    /// convoy engine's.
    Boundary,
}

/// One line, without its line ending.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    pub kind: LineKind<'a>,
}

impl<'a> Line<'a> {
    pub fn is_table_row(&self) -> bool {
        self.kind == LineKind::Text && self.text.trim_start().starts_with('|')
    }

    /// The cells of a table row, without their markup. Any other line has none.
    pub fn cells(&self) -> Vec<&'a str> {
        let mut cells = Vec::new();
        if !self.is_table_row() {
            return cells;
        }
        let row = &self.text.trim()[1..];
        let row = row.strip_suffix('|').unwrap_or(row);
        let mut start = 0;
        for (bar, _) in row.match_indices('|') {
            let is_escaped = row[..bar].ends_with('\\');
            if !is_escaped {
                cells.push(strip_markup(&row[start..bar]));
                start = bar + 1;
            }
        }
        cells.push(strip_markup(&row[start..]));
        cells
    }

    /// The bold words that open the line, which a model may use in place of a heading.
    pub fn bold_label(&self) -> Option<&'a str> {
        if self.kind != LineKind::Text {
            return None;
        }
        let (label, _) = self.text.strip_prefix("**")?.split_once("**")?;
        Some(label)
    }

    /// The key and value of `| **Key** | value |` or `**Key:** value`.
    pub fn field(&self) -> Option<(&'a str, &'a str)> {
        match self.cells()[..] {
            [key, value] => Some((key, value)),
            [] if self.kind == LineKind::Text => {
                let text = self.text.trim_start_matches([' ', '-', '*']);
                let (key, value) = text.split_once(':')?;
                Some((strip_markup(key), strip_markup(value)))
            }
            _ => None,
        }
    }

    /// The value, if the line is a field with this lower-case name.
    pub fn value_of(&self, name: &str) -> Option<&'a str> {
        let (key, value) = self.field()?;
        (normalize(key) == name).then_some(value)
    }
}

/// Removes the spaces, emphasis, code marks and colons around the text.
pub fn strip_markup(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '`' | '_' | ':'))
}

/// Puts a name in lower case, with one plain space between its words.
pub fn normalize(name: &str) -> String {
    name.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// Whether the value is what a template or a model writes for "nothing".
pub fn is_placeholder(value: &str) -> bool {
    let bare = value.trim_matches(['(', ')', '.']);
    !value.contains(char::is_alphanumeric)
        || value.ends_with("-XX")
        || ["none", "n/a", "tbd"]
            .iter()
            .any(|word| bare.eq_ignore_ascii_case(word))
}

/// Reads a time that was written on this line, counted from 1. A time with no zone is local, and
/// one that cannot be read is added to `faults`.
pub fn parse_time(written: &str, line_number: u64, faults: &mut Vec<Fault>) -> Option<Time> {
    let time = local_time(written);
    if time.is_none() {
        faults.push(Fault::at(line_number, unreadable_time(written).text));
    }
    time
}

/// Fails on line endings that would make the whole file read as one line with no entries.
pub fn check_line_endings(text: &str) -> Result<(), Fault> {
    let first_line = text.lines().next().unwrap_or_default();
    if first_line.trim_end().contains('\r') {
        let text = "its lines end in a bare carriage return; save it with LF or CRLF";
        return Err(Fault::at(1, text));
    }
    Ok(())
}

/// Classifies every line of the text.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = text
        .lines()
        .map(|text| Line {
            text,
            kind: kind_without_context(text),
        })
        .collect();
    // The engine copies text into its entries unescaped. The file is therefore cut at each of the
    // engine's markers, so that a stray fence in one entry cannot reach into the next.
    for chunk in lines.chunk_by_mut(|_, next| engine_marker(next.text).is_none()) {
        let rest = match engine_marker(chunk[0].text) {
            Some((EntryKind::Failure, _)) => mark_error_block(chunk),
            Some((EntryKind::Dispute, _)) => {
                // The next line is a heading that names a task, and a task's name may look like
                // one of the lead's ids.
                if let Some(heading) = chunk.get_mut(1) {
                    heading.kind = LineKind::Boundary;
                }
                1
            }
            None => mark_outer_fence(chunk),
        };
        mark_blocks(&mut chunk[rest..]);
    }
    lines
}

/// Parses the comment that starts an entry of the convoy engine's, such as `<!-- dlq:ID -->`.
pub fn engine_marker(text: &str) -> Option<(EntryKind, &str)> {
    let comment = text.trim_end().strip_prefix("<!--")?.strip_suffix("-->")?;
    let (kind, id) = comment.split_once(':')?;
    match kind.trim() {
        "dispute" => Some((EntryKind::Dispute, id.trim())),
        "dlq" => Some((EntryKind::Failure, id.trim())),
        _ => None,
    }
}

/// If the lines are wrapped in a fence, marks its end as a boundary. Returns the index of the first
/// line inside the fence, or 0 if there is no fence.
fn mark_outer_fence(lines: &mut [Line]) -> usize {
    let Some(first) = lines.iter().position(|line| !line.text.trim().is_empty()) else {
        return 0;
    };
    let Some(outer) = fence(lines[first].text) else {
        return 0;
    };
    let inside = &mut lines[first + 1..];
    if let Some(end) = inside.iter_mut().rfind(|line| line.text.trim() == outer) {
        end.kind = LineKind::Boundary;
    }
    first + 1
}

/// Marks the fenced error of an engine's dead letter as quoted. The error may hold fences of its
/// own. Returns the index after the error, or after the marker if no fenced error is found.
fn mark_error_block(lines: &mut [Line]) -> usize {
    const AFTER_MARKER: usize = 1;
    let Some(start) = lines.iter().position(|line| fence(line.text).is_some()) else {
        return AFTER_MARKER;
    };
    let mut depth = 1;
    for index in start + 1..lines.len() {
        // A fence that names a language opens a block, and a bare fence closes one.
        match fence(lines[index].text) {
            Some(marks) if lines[index].text.trim() == marks => depth -= 1,
            Some(_) => depth += 1,
            None => {}
        }
        if depth == 0 {
            mark_quoted(&mut lines[start..=index]);
            return index + 1;
        }
    }
    AFTER_MARKER
}

/// What starts a run of quoted lines.
#[derive(Clone, Copy, PartialEq)]
enum Opener<'a> {
    Comment,
    /// A code fence with these backticks or tildes.
    Fence(&'a str),
}

impl<'a> Opener<'a> {
    fn of(line: &Line<'a>) -> Option<Self> {
        if line.kind != LineKind::Text {
            return None;
        }
        if line.text.trim_start().starts_with("<!--") {
            return Some(Self::Comment);
        }
        fence(line.text).map(Self::Fence)
    }
}

/// How a code block or a comment ends.
enum BlockEnd {
    /// The line with this index closes it.
    Closed(usize),
    /// An entry starts at this index first, so the writer most likely forgot to close it.
    Interrupted(usize),
    Never,
}

/// Marks code blocks and comments as quoted. One that is never closed stays text, so that a
/// forgotten fence cannot hide the entries after it.
fn mark_blocks(lines: &mut [Line]) {
    let is_fence = |line: &&Line| matches!(Opener::of(line), Some(Opener::Fence(_)));
    let is_fence_missing = lines.iter().filter(is_fence).count() % 2 == 1;
    // Remembering these saves a search to the end of the file for each repeat of them.
    let mut never_closed = Vec::new();
    let mut index = 0;
    while index < lines.len() {
        let start = index;
        index += 1;
        let Some(opener) = Opener::of(&lines[start]) else {
            continue;
        };
        if never_closed.contains(&opener) {
            continue;
        }
        match find_block_end(lines, start, opener, is_fence_missing) {
            BlockEnd::Closed(end) => {
                mark_quoted(&mut lines[start..=end]);
                index = end + 1;
            }
            BlockEnd::Interrupted(entry) => index = entry,
            BlockEnd::Never => never_closed.push(opener),
        }
    }
}

fn find_block_end(
    lines: &[Line],
    start: usize,
    opener: Opener,
    is_fence_missing: bool,
) -> BlockEnd {
    for (index, line) in lines.iter().enumerate().skip(start) {
        match opener {
            Opener::Comment if line.text.contains("-->") => return BlockEnd::Closed(index),
            Opener::Fence(marks) if index > start && line.text.trim() == marks => {
                return BlockEnd::Closed(index);
            }
            Opener::Fence(_) if is_fence_missing && starts_entry(line) => {
                return BlockEnd::Interrupted(index);
            }
            _ => {}
        }
    }
    BlockEnd::Never
}

fn starts_entry(line: &Line) -> bool {
    EntryKind::ALL
        .iter()
        .any(|kind| kind.parse_heading(line).is_some())
}

fn mark_quoted(lines: &mut [Line]) {
    for line in lines {
        line.kind = LineKind::Quoted;
    }
}

/// The kind that a line has unless it turns out to be inside a code block or a comment.
fn kind_without_context(text: &str) -> LineKind<'_> {
    let text = text.trim();
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    if (1..=6).contains(&level) && title.starts_with(char::is_whitespace) {
        let title = title.trim();
        LineKind::Heading { level, title }
    } else if engine_marker(text).is_some() {
        LineKind::Boundary
    } else {
        LineKind::Text
    }
}

/// The run of backticks or tildes that makes this line a code fence.
fn fence(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let mark = text.chars().next()?;
    if mark != '`' && mark != '~' {
        return None;
    }
    let rest = text.trim_start_matches(mark);
    let marks = &text[..text.len() - rest.len()];
    (marks.len() >= 3 && !rest.contains('`')).then_some(marks)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headings(text: &str) -> Vec<&str> {
        let mut titles = Vec::new();
        for line in lines(text) {
            if let LineKind::Heading { title, .. } = line.kind {
                titles.push(title);
            }
        }
        titles
    }

    #[test]
    fn the_outer_fence_hides_nothing_and_examples_and_comments_do() {
        let text = "````markdown\n```\n# Example\n```\n<!--\n# Comment\n-->\n# Real\n````";
        assert_eq!(headings(text), ["Real"]);
    }

    #[test]
    fn a_forgotten_fence_does_not_hide_the_next_entry() {
        let text = "# DSP-1\n```\ncode\n# DSP-2\n```\n# Quoted\n```";
        assert_eq!(headings(text), ["DSP-1", "DSP-2"]);
    }

    #[test]
    fn an_engines_error_is_quoted_with_the_fences_inside_it() {
        let text = "<!-- dlq:x -->\n```\n```js\n```\n# DLQ-9\n```\n# DLQ-1";
        assert_eq!(headings(text), ["DLQ-1"]);
    }

    #[test]
    fn a_field_is_read_from_a_table_or_from_a_bold_key() {
        for text in [r"| **Key** | `a \| b` |", r"- **Key:** a \| b"] {
            assert_eq!(lines(text)[0].field(), Some(("Key", r"a \| b")), "{text}");
        }
    }
}
