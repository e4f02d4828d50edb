//! Text and Markdown, wrapped to a width.

use std::collections::BTreeSet;

use foldhash::HashMap;
use pulldown_cmark::{Event, Parser, Tag};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tui_markdown::{Options, StyleSheet};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Theme;
use super::document::Form;
use crate::model::Text;

/// The last body that was laid out, since a long plan is too slow to lay out for each key.
#[derive(Default)]
pub struct Cache {
    source: Option<(Text, Form, usize)>,
    lines: Vec<Line<'static>>,
}

impl Cache {
    pub fn lines(
        &mut self,
        text: &Text,
        form: Form,
        width: usize,
        theme: &Theme,
    ) -> &[Line<'static>] {
        let source = Some((text.clone(), form, width));
        if self.source != source {
            self.source = source;
            self.lines = match form {
                Form::Plain => plain(text, width),
                Form::Markdown => markdown(text, width, theme),
                Form::Call if theme.is_ascii => call(&super::ascii::spelt_out(text), width, theme),
                Form::Call => call(text, width, theme),
            };
        }
        &self.lines
    }
}

pub fn plain(text: &str, width: usize) -> Vec<Line<'static>> {
    text.lines()
        .flat_map(|line| wrap(&Line::raw(line), width))
        .collect()
}

/// Each line has a mark in the margin where it begins, so that one that merely wraps cannot pass
/// for two commands, nor two for one.
fn call(text: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let margin = |(index, mut row): (usize, Line<'static>)| {
        row.spans.insert(
            0,
            Span::styled(if index == 0 { "│ " } else { "↳ " }, theme.faint),
        );
        row
    };
    tinted(text, theme)
        .flat_map(|line| {
            wrap(&line, width.saturating_sub(2))
                .into_iter()
                .enumerate()
                .map(margin)
        })
        .collect()
}

pub fn diff(text: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    tinted(text, theme)
        .flat_map(|line| wrap(&line, width))
        .collect()
}

/// Colours the lines from the first hunk of a diff on.
fn tinted<'a>(text: &'a str, theme: &'a Theme) -> impl Iterator<Item = Line<'a>> {
    let mut in_diff = false;
    text.lines().map(move |line| {
        in_diff |= line.starts_with("@@ -");
        let style = match line.chars().next() {
            _ if !in_diff => Style::new(),
            Some('+') => theme.good,
            Some('-') => theme.bad,
            Some('@') => theme.accent,
            _ => Style::new(),
        };
        Line::styled(line, style)
    })
}

/// Markdown renders some things as nothing: link definitions, titles, a table's surplus cells.
/// Nobody may approve words that they cannot see, so such a text is shown as it was written.
fn markdown(text: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let options = Options::new(theme.clone()).table_width(u16::try_from(width).unwrap_or(u16::MAX));
    let source = keep_literal_marks(text);
    let rendered = tui_markdown::from_str_with_options(&source, &options);

    let mut unseen = HashMap::<char, isize>::default();
    let mut tally = |text: &str, step| {
        for letter in text.chars().filter(|c| c.is_alphabetic()) {
            *unseen.entry(letter.to_ascii_lowercase()).or_default() += step;
        }
    };
    tally(text, 1);
    for span in rendered.lines.iter().flat_map(|line| &line.spans) {
        tally(&span.content, -1);
    }
    if unseen.values().any(|&count| count > 0) {
        let notice = Line::styled(
            "Shown as written, because rendering it would hide some of it.",
            theme.faint,
        );
        return wrap(&notice, width)
            .into_iter()
            .chain(plain(text, width))
            .collect();
    }
    rendered
        .lines
        .iter()
        .flat_map(|line| wrap(line, width))
        .collect()
}

/// The stars in `src/*/tmp/*` and the underscores in `__init__.py` are part of the names.
fn keep_literal_marks(text: &str) -> String {
    let mut escapes = BTreeSet::new();
    for (event, span) in Parser::new(text).into_offset_iter() {
        let marks = match event {
            Event::Start(Tag::Emphasis) => 1,
            Event::Start(Tag::Strong) => 2,
            _ => continue,
        };
        let is_part_of_name = |c: char| c.is_alphanumeric() || matches!(c, '/' | '(');
        let before = text[..span.start].trim_end_matches('(');
        let after = &text[span.end..];
        if before.ends_with(is_part_of_name)
            || after
                .strip_prefix('.')
                .unwrap_or(after)
                .starts_with(is_part_of_name)
        {
            escapes.extend((span.start..span.start + marks).chain(span.end - marks..span.end));
        }
    }
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        if escapes.contains(&at) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Breaks between words, and hangs a list item's later rows under its first word.
pub fn wrap(line: &Line, width: usize) -> Vec<Line<'static>> {
    let width = width.max(2);
    let indent = hanging_indent(&line.to_string()).min(width / 2);
    let mut rows = Rows {
        done: Vec::new(),
        spans: Vec::new(),
        used: 0,
    };
    for span in &line.spans {
        let style = line.style.patch(span.style);
        // Markdown turns an entity such as `&#27;` back into the character.
        let text = Text::new(&span.content)
            .replace('\t', "    ")
            .replace('\n', " ");
        for word in text.split_inclusive(' ') {
            let length = word.trim_end().width();
            if rows.used + length > width && length <= width - indent {
                rows.break_at(indent);
            }
            if rows.used + length <= width {
                rows.push(word, style);
                continue;
            }
            for grapheme in word.graphemes(true) {
                if rows.used + grapheme.width() > width {
                    rows.break_at(indent);
                }
                rows.push(grapheme, style);
            }
        }
    }
    rows.done.push(rows.spans.into());
    rows.done
}

struct Rows {
    done: Vec<Line<'static>>,
    spans: Vec<Span<'static>>,
    used: usize,
}

impl Rows {
    fn push(&mut self, text: &str, style: Style) {
        self.used += text.width();
        match self.spans.last_mut().filter(|last| last.style == style) {
            Some(last) => last.content.to_mut().push_str(text),
            None => self.spans.push(Span::styled(text.to_owned(), style)),
        }
    }

    fn break_at(&mut self, indent: usize) {
        self.done
            .push(std::mem::replace(&mut self.spans, vec![Span::raw(" ".repeat(indent))]).into());
        self.used = indent;
    }
}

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
        let text = "# T\n\n- [x] **a**, (*b*) [c](https://d.example)\n\n```rust\ne\n```\n\n| f |\n|---|\n| g |\n\n> h";
        assert!(
            !rendered(text, 80).contains(['*', '#']),
            "{}",
            rendered(text, 80)
        );
    }

    #[test]
    fn an_entity_does_not_become_an_escape() {
        assert_eq!(
            rendered("ok &#27;]52 &#8238;", 80),
            "ok <U+001B>]52 <U+202E>"
        );
    }
}
