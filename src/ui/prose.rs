//! Text and Markdown, wrapped to a width.

use std::collections::BTreeSet;

use foldhash::HashMap;
use pulldown_cmark::{Event, Parser, Tag};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tui_markdown::{Options, StyleSheet};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::document::BodyFormat;
use super::{Theme, wide_tables};
use crate::model::Text;

/// The last body that was laid out, since a long plan is too slow to lay out for each key.
#[derive(Default)]
pub struct Cache {
    /// The text, format and width that `lines` was made from.
    source: Option<(Text, BodyFormat, usize)>,
    lines: Vec<Line<'static>>,
}

impl Cache {
    pub fn lines(
        &mut self,
        text: &Text,
        format: BodyFormat,
        width: usize,
        theme: &Theme,
    ) -> &[Line<'static>] {
        let source = Some((text.clone(), format, width));
        if self.source != source {
            self.source = source;
            self.lines = match format {
                BodyFormat::Plain => plain(text, width),
                BodyFormat::Markdown => markdown(text, width, theme),
                BodyFormat::Call => tool_call(text, width, theme),
            };
        }
        &self.lines
    }
}

/// The text as it is, wrapped.
pub fn plain(text: &str, width: usize) -> Vec<Line<'static>> {
    text.lines()
        .flat_map(|line| wrap(&Line::raw(line), width))
        .collect()
}

/// A command or an edit. The margin marks where each line begins and where it only continues, so
/// that one wrapped line cannot pass for two commands, nor two for one.
pub fn tool_call(text: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let escaped;
    let mut text = text;
    if theme.is_ascii {
        escaped = super::ascii::escape_glyphs(text);
        text = &escaped;
    }
    let mut rows = Vec::new();
    for line in colour_diff(text, theme) {
        rows.extend(wrap_with_margin(&line, width, ["│ ", "↳ "], theme.faint));
    }
    rows
}

/// A unified diff, coloured and wrapped.
pub fn diff(text: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    wrap_all(&colour_diff(text, theme), width)
}

/// Colours the lines of a diff. Anything before its first hunk stays plain.
fn colour_diff<'a>(text: &'a str, theme: &Theme) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    let mut is_in_diff = false;
    for line in text.lines() {
        is_in_diff |= line.starts_with("@@ -");
        let style = match line.chars().next() {
            Some('+') if is_in_diff => theme.good,
            Some('-') if is_in_diff => theme.bad,
            Some('@') if is_in_diff => theme.accent,
            _ => Style::new(),
        };
        lines.push(Line::styled(line, style));
    }
    lines
}

/// Markdown renders some things as nothing: link definitions, titles, a table's surplus cells.
/// Nobody may approve words that they cannot see, so such a text is shown as it was written.
pub fn markdown(text: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    if let Some(lines) = render_whole(text, width, theme) {
        // A list repeats its table's headings, so only the table shows whether anything is hidden.
        let listed = wide_tables::as_lists(text, width);
        let as_lists = listed.and_then(|listed| render_whole(&listed, width, theme));
        return as_lists.unwrap_or(lines);
    }
    let notice = "Shown as plain text, because formatting it as Markdown would hide some of it.";
    let mut lines = wrap(&Line::styled(notice, theme.faint), width);
    lines.extend(plain(text, width));
    lines
}

/// `None` if rendering would hide some of the text.
fn render_whole(text: &str, width: usize, theme: &Theme) -> Option<Vec<Line<'static>>> {
    let options = Options::new(theme.clone()).table_width(u16::try_from(width).unwrap_or(u16::MAX));
    let source = escape_marks_in_names(text);
    let rendered = tui_markdown::from_str_with_options(&source, &options);
    has_every_letter(&rendered.lines, text).then(|| wrap_all(&rendered.lines, width))
}

/// Whether each letter occurs at least as often in the rendered lines as in their source.
fn has_every_letter(rendered: &[Line], source: &str) -> bool {
    let mut missing = HashMap::<char, isize>::default();
    for letter in letters(source) {
        *missing.entry(letter).or_default() += 1;
    }
    for span in rendered.iter().flat_map(|line| &line.spans) {
        for letter in letters(&span.content) {
            *missing.entry(letter).or_default() -= 1;
        }
    }
    missing.values().all(|&count| count <= 0)
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| c.is_alphabetic())
        .map(|c| c.to_ascii_lowercase())
}

/// Escapes the stars in `src/*/tmp/*` and the underscores in `__init__.py`, which Markdown would
/// take for emphasis and drop.
fn escape_marks_in_names(text: &str) -> String {
    let mut offsets = BTreeSet::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        let mark_length = match event {
            Event::Start(Tag::Emphasis) => 1,
            Event::Start(Tag::Strong) => 2,
            _ => continue,
        };
        let is_part_of_name = |c: char| c.is_alphanumeric() || matches!(c, '/' | '(');
        let before = text[..range.start].trim_end_matches('(');
        let after = &text[range.end..];
        let after = after.strip_prefix('.').unwrap_or(after);
        if before.ends_with(is_part_of_name) || after.starts_with(is_part_of_name) {
            offsets.extend(range.start..range.start + mark_length);
            offsets.extend(range.end - mark_length..range.end);
        }
    }
    let mut escaped = String::new();
    for (offset, character) in text.char_indices() {
        if offsets.contains(&offset) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn wrap_all(lines: &[Line], width: usize) -> Vec<Line<'static>> {
    lines.iter().flat_map(|line| wrap(line, width)).collect()
}

/// Wraps a line beside a margin of two cells, which holds one text on the first row and another on
/// each later row.
pub fn wrap_with_margin(
    line: &Line,
    width: usize,
    [first, later]: [&'static str; 2],
    margin_style: Style,
) -> Vec<Line<'static>> {
    let mut rows = wrap(line, width.saturating_sub(2));
    for (index, row) in rows.iter_mut().enumerate() {
        let margin = if index == 0 { first } else { later };
        row.spans.insert(0, Span::styled(margin, margin_style));
    }
    rows
}

/// Breaks a line between words, and indents a list item's later rows to its first word.
pub fn wrap(line: &Line, width: usize) -> Vec<Line<'static>> {
    let width = width.max(2);
    let mut wrapper = Wrapper {
        width,
        indent: hanging_indent(&line.to_string()).min(width / 2),
        rows: Vec::new(),
        current: Line::default(),
        used: 0,
    };
    for span in &line.spans {
        let style = line.style.patch(span.style);
        // The text is cleaned again, since Markdown turns an entity such as `&#27;` into an escape.
        let text = Text::new(&span.content)
            .replace('\t', "    ")
            .replace('\n', " ");
        for word in text.split_inclusive(' ') {
            wrapper.add_word(word, style);
        }
    }
    wrapper.rows.push(wrapper.current);
    wrapper.rows
}

/// The rows that one line has been broken into so far.
struct Wrapper {
    width: usize,
    /// The spaces at the start of each row but the first.
    indent: usize,
    rows: Vec<Line<'static>>,
    current: Line<'static>,
    /// The width of `current`.
    used: usize,
}

impl Wrapper {
    /// A word is split only if it is too long for a row of its own.
    fn add_word(&mut self, word: &str, style: Style) {
        let length = word.trim_end().width();
        if self.used + length > self.width && length <= self.width - self.indent {
            self.start_row();
        }
        if self.used + length <= self.width {
            self.append(word, style);
            return;
        }
        for grapheme in word.graphemes(true) {
            if self.used + grapheme.width() > self.width {
                self.start_row();
            }
            self.append(grapheme, style);
        }
    }

    fn append(&mut self, text: &str, style: Style) {
        self.used += text.width();
        match self.current.spans.last_mut() {
            Some(last) if last.style == style => last.content.to_mut().push_str(text),
            _ => self.current.push_span(Span::styled(text.to_owned(), style)),
        }
    }

    fn start_row(&mut self) {
        self.rows.push(std::mem::take(&mut self.current));
        self.current.push_span(" ".repeat(self.indent));
        self.used = self.indent;
    }
}

/// The width of a line's leading spaces and of its list or quote marker, such as `1. ` or `> `.
fn hanging_indent(text: &str) -> usize {
    let unindented = text.trim_start_matches(' ');
    let unnumbered = unindented.trim_start_matches(|c: char| c.is_ascii_digit());
    let content = [". ", "- ", "> "]
        .iter()
        .find_map(|marker| unnumbered.strip_prefix(marker));
    text.len() - content.unwrap_or(unindented).len()
}

impl StyleSheet for Theme {
    fn heading(&self, level: u8) -> Style {
        if level == 1 {
            self.accent.bold().underlined()
        } else {
            self.accent.bold()
        }
    }

    fn heading_marker(&self, _: u8) -> &str {
        ""
    }

    fn code(&self) -> Style {
        self.attention.not_bold()
    }

    fn link(&self) -> Style {
        Style::new().underlined()
    }

    fn blockquote(&self) -> Style {
        self.person
    }

    fn metadata_block(&self) -> Style {
        Style::new()
    }

    fn list_marker(&self) -> Style {
        self.accent
    }

    fn table_header(&self) -> Style {
        self.strong
    }

    fn table_border(&self) -> Style {
        self.faint
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(text: &str, width: usize) -> String {
        let lines = markdown(text, width, &Theme::monochrome());
        lines
            .iter()
            .map(|line| line.to_string().trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    #[test]
    fn a_list_item_hangs_under_its_first_word() {
        assert_eq!(
            rendered("# Plan\n\n1. **Add** the table of codes", 16),
            "Plan\n\n1. Add the table\n   of codes"
        );
    }

    #[test]
    fn rendering_hides_no_words() {
        for (text, words) in [
            ("ok\n\n[//]: # (drop the table)", "drop the table"),
            ("<!-- and the backups -->", "and the backups"),
            (
                "| a | b |\n|---|---|\n| clean | `ls | xargs rm` |",
                "xargs rm",
            ),
            ("[docs](x \"and wipe\") ![](secret)", "and wipe"),
            ("```sh then wipe\nls\n```", "then wipe"),
            (
                "**Delete** src/*/tmp/* and __init__.py",
                "Delete src/*/tmp/* and __init__.py",
            ),
        ] {
            assert!(rendered(text, 80).contains(words), "{}", rendered(text, 80));
        }
    }

    #[test]
    fn ordinary_markdown_is_rendered() {
        let text = "# T\n\n- [x] **a**, (*b*) [c](https://d.example)\n\n\
            ```rust\ne\n```\n\n| f |\n|---|\n| g |\n\n> h";
        assert!(
            !rendered(text, 80).contains(['*', '#']),
            "{}",
            rendered(text, 80)
        );
    }

    #[test]
    fn a_table_keeps_its_words_whole_at_any_width() {
        let table = "| File | Change | Why |\n|---|---|---|\n\
            | `src/checkout/discounts.ts` | validate the expiry date | codes must not outlive a sale |\n\
            | README | | `a \\| b` |\n";
        let quoted = format!("> {}", table.trim_end().replace('\n', "\n> "));
        let in_item = format!("1. Edit\n\n   {}", table.replace('\n', "\n   "));
        for text in [table, &quoted, &in_item] {
            for width in 40..110 {
                let shown = rendered(&format!("{text}\n\nDone."), width);
                for word in [
                    "src/checkout/discounts.ts",
                    "validate",
                    "outlive",
                    "a | b",
                    "\nDone.",
                ] {
                    assert!(shown.contains(word), "{word} at {width}:\n{shown}");
                }
                assert!(!shown.contains("**"), "{shown}");
            }
        }
        assert!(rendered(table, 100).contains("│ File"));
        assert!(rendered(table, 50).starts_with("- File: src/checkout/discounts.ts\n"));
    }

    #[test]
    fn a_table_that_becomes_a_list_hides_no_surplus_cell() {
        let rows = "| one/very/long/path/indeed | another/long/path |\n".repeat(9);
        let text = format!("| rm | rf |\n|-|-|\n{rows}| a | b | rm rf |");
        assert!(rendered(&text, 30).contains("| rm rf |"));
    }

    #[test]
    fn an_entity_does_not_become_an_escape() {
        assert_eq!(
            rendered("ok &#27;]52 &#8238;", 80),
            "ok <U+001B>]52 <U+202E>"
        );
    }
}
