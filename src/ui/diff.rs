//! Draws one line of a diff: its number, its sign, and its text with the changed words marked.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use similar::{Algorithm, DiffTag};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Theme;
use crate::model::{DiffLine, Hunk, LineKind, SearchText, TokenKind, count};

const TAB_WIDTH: usize = 4;
/// A line is wrapped over at most this many rows. A minified file would otherwise fill the screen.
const MOST_ROWS: usize = 8;
/// Longer lines are not compared word by word, which is done while drawing.
const LONGEST_COMPARED: usize = 400;

/// How the lines of one diff are drawn.
#[derive(Clone, Copy)]
pub struct DiffLines<'a> {
    theme: &'a Theme,
    width: usize,
    number_width: usize,
    search: Option<&'a SearchText>,
}

impl<'a> DiffLines<'a> {
    /// `last` is the file's last hunk, whose line numbers are the widest.
    pub fn new(theme: &'a Theme, width: usize, last: &Hunk) -> Self {
        let highest = last.lines.last().map_or(0, |line| line.old.max(line.new));
        Self {
            theme,
            width,
            number_width: highest.to_string().len().max(3),
            search: None,
        }
    }

    /// Marks this text wherever a line has it.
    pub fn marking(self, search: &'a SearchText) -> Self {
        let search = (!search.is_empty()).then_some(search);
        Self { search, ..self }
    }

    /// The rows of one of a hunk's lines. The first span of each row is its number and sign.
    pub fn rows(&self, hunk: &Hunk, index: usize) -> Vec<Line<'static>> {
        let Some(line) = hunk.lines.get(index) else {
            return Vec::new();
        };
        let styles = self.styles(hunk, index);
        let room = self
            .width
            .saturating_sub(self.number_width + 3)
            .max(TAB_WIDTH);
        let mut rows = Vec::new();
        let mut row = Line::from(self.margin(line, true));
        let mut used = 0;
        let indent = line.text.len() - line.text.trim_start().len();
        for (offset, grapheme) in line.text.grapheme_indices(true) {
            let shown = match grapheme {
                "\t" => &"    "[used % TAB_WIDTH..],
                _ => grapheme,
            };
            let mut needed = shown.width();
            // Moving a line's first word down would leave a row that looks like an empty line.
            if offset > indent
                && let Some(word) = width_of_word_at(&line.text, offset, room)
            {
                needed = needed.max(word);
            }
            if used + needed > room {
                rows.push(std::mem::replace(&mut row, self.margin(line, false).into()));
                used = 0;
                if rows.len() == MOST_ROWS {
                    let rest = count(line.text[offset..].chars().count(), "more character");
                    row.push_span(Span::styled(format!("… {rest}"), self.theme.attention));
                    break;
                }
            }
            used += shown.width();
            let style = styles.at(offset);
            match &mut row.spans[1..] {
                [.., last] if last.style == style => last.content.to_mut().push_str(shown),
                _ => row.push_span(Span::styled(shown.to_owned(), style)),
            }
        }
        rows.push(row);
        if line.lacks_newline {
            let note = Span::styled("(no line break at the end)", self.theme.faint);
            rows.push(Line::from(vec![self.margin(line, false), note]));
        }
        rows
    }

    /// A removed line has its old number, and any other its new one.
    fn margin(&self, line: &DiffLine, is_first_row: bool) -> Span<'static> {
        let (number, style) = match line.kind {
            LineKind::Context => (line.new, self.theme.faint),
            LineKind::Added => (line.new, self.theme.good.bold()),
            LineKind::Removed => (line.old, self.theme.bad.not_bold()),
        };
        let number = if is_first_row {
            number.to_string()
        } else {
            String::new()
        };
        let width = self.number_width;
        Span::styled(format!("{number:>width$} {} ", line.kind.sign()), style)
    }

    fn styles(&self, hunk: &Hunk, index: usize) -> Styles {
        let theme = self.theme;
        let line = &hunk.lines[index];
        let base = match line.kind {
            // Unchanged lines recede, so that colour in them does not pass for a change.
            LineKind::Context => theme.faint,
            LineKind::Added => theme.good,
            LineKind::Removed => theme.bad.not_bold(),
        };
        let mut layers = Vec::new();
        let tokens = hunk.syntax.get().and_then(|lines| lines.get(index));
        if theme.has_colour() {
            for token in tokens.into_iter().flatten() {
                layers.push((token.bytes.clone(), self.token_style(token.kind)));
            }
        }
        if let Some(other) = hunk.counterpart(index) {
            for bytes in changed_words(&line.text, &other.text) {
                layers.push((bytes, base.reversed().not_dim()));
            }
        }
        if let Some(search) = self.search {
            for bytes in matches(&line.text, search) {
                layers.push((bytes, theme.attention.reversed().underlined().not_dim()));
            }
        }
        Styles { base, layers }
    }

    /// No token is green or red, since those colours mean added and removed.
    fn token_style(&self, kind: TokenKind) -> Style {
        match kind {
            TokenKind::Comment => Style::new().italic(),
            TokenKind::Keyword => self.theme.person,
            TokenKind::Literal => self.theme.attention,
            TokenKind::Name => self.theme.accent,
        }
    }
}

/// A line's own style, and those of its parts. A later part is drawn over an earlier one.
struct Styles {
    base: Style,
    layers: Vec<(Range<usize>, Style)>,
}

impl Styles {
    fn at(&self, offset: usize) -> Style {
        let layer = self
            .layers
            .iter()
            .rfind(|(bytes, _)| bytes.contains(&offset));
        layer.map_or(self.base, |(_, style)| self.base.patch(*style))
    }
}

/// The parts of `text` that `other` does not have. Lines with little in common have none, because
/// marking nearly all of a line says nothing.
fn changed_words(text: &str, other: &str) -> Vec<Range<usize>> {
    if text.len().max(other.len()) > LONGEST_COMPARED {
        return Vec::new();
    }
    let ours = words(text);
    let offset = |word: usize| ours[..word].iter().map(|word| word.len()).sum::<usize>();
    let mut changed: Vec<Range<usize>> = Vec::new();
    let mut shared = 0;
    for operation in similar::capture_diff_slices(Algorithm::Myers, &ours, &words(other)) {
        let bytes = offset(operation.old_range().start)..offset(operation.old_range().end);
        if operation.tag() == DiffTag::Equal {
            shared += text[bytes].trim().len();
        } else if let Some(last) = changed.last_mut()
            && text[last.end..bytes.start].trim().is_empty()
        {
            last.end = bytes.end;
        } else if !bytes.is_empty() {
            changed.push(bytes);
        }
    }
    if shared * 4 < text.trim().len() + other.trim().len() {
        changed.clear();
    }
    changed
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Splits a line into names and numbers, and single other characters.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word_end = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        let (word, after) = rest.split_at(word_end.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

/// Where the search's text is in the part of a line that can be on screen.
pub fn matches(text: &str, search: &SearchText) -> Vec<Range<usize>> {
    let mut lowered = String::new();
    for c in text.chars().take(4_000) {
        // A letter whose lower case has another length is kept, so that offsets still fit.
        let lower = c
            .to_lowercase()
            .find(|lower| lower.len_utf8() == c.len_utf8());
        lowered.push(lower.unwrap_or(c));
    }
    let found = lowered.match_indices(search.as_str());
    found.map(|(at, text)| at..at + text.len()).collect()
}

/// The width of the word that starts at `offset`, if one does and it fits in `room`.
fn width_of_word_at(text: &str, offset: usize, room: usize) -> Option<usize> {
    let (before, rest) = text.split_at(offset);
    if before.ends_with(is_in_word) {
        return None;
    }
    let word = rest.split(|c| !is_in_word(c)).next()?;
    Some(word.width()).filter(|width| *width <= room)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
        let ranges = changed_words(text, other);
        ranges.into_iter().map(|bytes| &text[bytes]).collect()
    }

    #[test]
    fn only_the_words_that_differ_are_marked_and_only_in_similar_lines() {
        assert_eq!(
            changed("let sum = a.net + b;", "let sum = a.gross + b;"),
            ["net"]
        );
        assert_eq!(changed("done(); ", "done();"), [" "]);
        assert!(changed("return None;", "let cart = Cart::new();").is_empty());
    }

    #[test]
    fn a_line_wraps_between_words_unless_a_word_is_wider_than_a_row() {
        let hunk = Hunk::from_patch(1, 7, &["+a + line.quantity;", "+a = abcdefghijkl"]);
        let theme = Theme::monochrome();
        let lines = DiffLines::new(&theme, 16, &hunk);
        let rows = |index| Vec::from_iter(lines.rows(&hunk, index).iter().map(Line::to_string));
        assert_eq!(rows(0), ["  7 + a + line.", "    + quantity;"]);
        assert_eq!(rows(1), ["  8 + a = abcdef", "    + ghijkl"]);
    }

    #[test]
    fn a_long_line_wraps_and_says_how_much_is_left_out() {
        let hunk = Hunk::from_patch(1, 7, &["+\tabcdefgh", &format!("+{}", "x".repeat(90))]);
        let theme = Theme::monochrome();
        let lines = DiffLines::new(&theme, 16, &hunk);
        let rows = |index| Vec::from_iter(lines.rows(&hunk, index).iter().map(Line::to_string));
        assert_eq!(rows(0), ["  7 +     abcdef", "    + gh"]);
        assert_eq!(rows(1)[MOST_ROWS], "    + … 10 more characters");
    }
}
