//! The lines of a diff.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use super::Text;

/// How many unchanged lines are shown around a change.
const CONTEXT_LINES: usize = 3;
/// After this long, a comparison settles for a diff that is longer than it need be.
const COMPARISON_TIME: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl LineKind {
    pub fn sign(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

/// The journal stores this as JSON, so the names are part of its format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffLine {
    pub kind: LineKind,
    pub text: Text,
    /// Its number in the old file, from 1. An added line has that of the old line which follows it.
    pub old: u32,
    /// Its number in the new file, from 1. A removed line has that of the new line which follows it.
    pub new: u32,
    /// It ends the file, with no line break after it.
    pub lacks_newline: bool,
}

impl DiffLine {
    pub fn is_change(&self) -> bool {
        self.kind != LineKind::Context
    }

    fn is_removed_at(&self, new: u32) -> bool {
        self.kind == LineKind::Removed && self.new == new
    }

    fn is_added_at(&self, old: u32) -> bool {
        self.kind == LineKind::Added && self.old == old
    }
}

/// Changed lines that are close together, with the unchanged lines around them.
#[derive(Clone, Debug, Default)]
pub struct Hunk {
    /// The line that begins the function or section which the hunk is in, if that is known.
    pub heading: Text,
    pub lines: Vec<DiffLine>,
    /// The tokens of each line. A worker fills this in once the hunk has been on screen.
    pub syntax: OnceLock<Vec<Vec<Token>>>,
}

impl PartialEq for Hunk {
    fn eq(&self, other: &Self) -> bool {
        self.heading == other.heading && self.lines == other.lines
    }
}

impl Eq for Hunk {}

/// A part of a line that is coloured for its syntax.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub bytes: std::ops::Range<usize>,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Comment,
    Keyword,
    Literal,
    Name,
}

impl Hunk {
    /// Reads the lines of a unified diff, each with its sign and without its line feed. The starts
    /// are the numbers of the hunk's first old and first new line.
    pub fn from_patch(old_start: u32, new_start: u32, patch: &[impl AsRef<str>]) -> Self {
        let mut raw: Vec<&str> = Vec::with_capacity(patch.len());
        let mut lines: Vec<DiffLine> = Vec::with_capacity(patch.len());
        let mut old = old_start.max(1);
        let mut new = new_start.max(1);
        for line in patch {
            let (sign, text) = line.as_ref().split_at_checked(1).unwrap_or_default();
            let kind = match sign {
                "+" => LineKind::Added,
                "-" => LineKind::Removed,
                "\\" => {
                    if let Some(last) = lines.last_mut() {
                        last.lacks_newline = true;
                    }
                    continue;
                }
                _ => LineKind::Context,
            };
            raw.push(text);
            lines.push(DiffLine {
                kind,
                text: Text::default(),
                old,
                new,
                lacks_newline: false,
            });
            old = old.saturating_add(u32::from(kind != LineKind::Added));
            new = new.saturating_add(u32::from(kind != LineKind::Removed));
        }
        drop_uniform_marks(&lines, &mut raw);
        for (line, text) in lines.iter_mut().zip(raw) {
            line.text = Text::verbatim(text);
        }
        Self {
            lines,
            ..Self::default()
        }
    }

    /// The hunks that turn `old` into `new`. Each is some of a file's lines, from the given number on.
    pub fn between(old: &[&str], old_start: u32, new: &[&str], new_start: u32) -> Vec<Arc<Self>> {
        let diff = TextDiff::configure()
            .timeout(COMPARISON_TIME)
            .diff_slices(old, new);
        let mut hunks = Vec::new();
        for group in diff.grouped_ops(CONTEXT_LINES) {
            let Some(first) = group.first() else { continue };
            let mut patch = Vec::new();
            for change in group
                .iter()
                .flat_map(|operation| diff.iter_changes(operation))
            {
                let kind = match change.tag() {
                    ChangeTag::Equal => LineKind::Context,
                    ChangeTag::Insert => LineKind::Added,
                    ChangeTag::Delete => LineKind::Removed,
                };
                patch.push(format!("{}{}", kind.sign(), change.value()));
            }
            hunks.push(Arc::new(Self::from_patch(
                old_start.saturating_add(first.old_range().start as u32),
                new_start.saturating_add(first.new_range().start as u32),
                &patch,
            )));
        }
        hunks
    }

    pub fn count(&self, kind: LineKind) -> usize {
        self.lines.iter().filter(|line| line.kind == kind).count()
    }

    /// The line that replaced a removed line, or that an added line replaced. A block of removed
    /// lines is paired in order with the block of added lines after it.
    pub fn counterpart(&self, index: usize) -> Option<&DiffLine> {
        let line = self.lines.get(index)?;
        let (before, after) = self.lines.split_at(index);
        // The lines of one block share their number in the other file, so a search finds its ends.
        match line.kind {
            LineKind::Context => None,
            LineKind::Removed => {
                let start = before.partition_point(|other| !other.is_removed_at(line.new));
                let length = after.partition_point(|other| other.is_removed_at(line.new));
                let added = &after[length..];
                let other = added.get(index - start)?;
                other.is_added_at(added[0].old).then_some(other)
            }
            LineKind::Added => {
                let start = before.partition_point(|other| !other.is_added_at(line.old));
                let first_new = self.lines[start].new;
                let before = &before[..start];
                let removed = before.partition_point(|other| !other.is_removed_at(first_new));
                before.get(removed + index - start)
            }
        }
    }
}

/// Drops carriage returns and a byte order mark when both versions have them throughout. Where the
/// versions differ in them, they are the change, and stay to be shown.
fn drop_uniform_marks(lines: &[DiffLine], raw: &mut [&str]) {
    const BYTE_ORDER_MARK: char = '\u{feff}';
    let starts_file = |line: &DiffLine| match line.kind {
        LineKind::Removed => line.old == 1,
        LineKind::Added => line.new == 1,
        LineKind::Context => line.old == 1 || line.new == 1,
    };
    let mut all_have_return = true;
    let mut all_have_mark = true;
    for (line, text) in lines.iter().zip(raw.iter()) {
        all_have_return &= line.lacks_newline || text.ends_with('\r');
        all_have_mark &= !starts_file(line) || text.starts_with(BYTE_ORDER_MARK);
    }
    for (line, text) in lines.iter().zip(raw) {
        if all_have_return {
            *text = text.strip_suffix('\r').unwrap_or(text);
        }
        if all_have_mark && starts_file(line) {
            *text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(patch: &[&str]) -> Vec<String> {
        let lines = Hunk::from_patch(1, 1, patch).lines;
        lines.iter().map(|line| line.text.to_string()).collect()
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_show_only_when_they_are_the_change() {
        assert_eq!(
            texts(&["-\u{feff}a\r", "+\u{feff}b\r", " c", "\\"]),
            ["a", "b", "c"]
        );
        assert_eq!(texts(&["-a", "+a\r"]), ["a", "a<U+000D>"]);
        assert_eq!(texts(&["-\u{feff}a", "+a"]), ["<U+FEFF>a", "a"]);
    }

    #[test]
    fn replaced_lines_are_paired_in_order_within_their_block() {
        let patch = ["-a", "-b", "-c", "+A", " d", "+e", " f", "-g", "+G", "+h"];
        let hunk = Hunk::from_patch(5, 9, &patch);
        let pairs: String = (0..patch.len())
            .map(|index| hunk.counterpart(index).map_or(".", |line| &line.text))
            .collect();
        assert_eq!(pairs, "A..a...Gg.");
    }
}
