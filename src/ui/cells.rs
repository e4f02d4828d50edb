//! Rows of columns, measured in terminal cells.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Theme;
use crate::model::{LEAD, is_person};

/// The text on one line and no wider than `width`, ending in `…` if it was cut.
pub fn clip(text: &str, width: usize) -> String {
    let mut clipped = String::new();
    let mut used = 0;
    let mut room_for_ellipsis = 0;
    for grapheme in text.graphemes(true) {
        let is_break = grapheme.starts_with(['\n', '\t']);
        if is_break && clipped.ends_with(' ') {
            continue;
        }
        let grapheme = if is_break { " " } else { grapheme };
        if used < width {
            room_for_ellipsis = clipped.len();
        }
        used += grapheme.width();
        if used > width {
            clipped.truncate(room_for_ellipsis);
            if width > 0 {
                clipped.push('…');
            }
            break;
        }
        clipped.push_str(grapheme);
    }
    clipped
}

/// The width of a column that holds these, within limits.
pub fn widest<T: AsRef<str>>(
    texts: impl IntoIterator<Item = T>,
    least: usize,
    most: usize,
) -> usize {
    texts
        .into_iter()
        .map(|text| text.as_ref().width())
        .max()
        .unwrap_or(0)
        .min(most)
        .max(least)
}

/// "you" for the person, and "lead" for the lead.
pub fn short_name(name: &str) -> &str {
    match name {
        LEAD => "lead",
        name if is_person(name) => "you",
        name => name,
    }
}

/// Fills a row from the left, and from the right with `last`.
pub struct Cells {
    spans: Vec<Span<'static>>,
    tail: Vec<Span<'static>>,
    room: usize,
    gap: usize,
}

impl Cells {
    pub fn new(width: usize) -> Self {
        Self {
            spans: Vec::new(),
            tail: Vec::new(),
            room: width,
            gap: Self::gap(width),
        }
    }

    /// The space after a column of words, in a row of this width.
    pub fn gap(width: usize) -> usize {
        if width < 64 { 1 } else { 2 }
    }

    /// A column of fixed width, and the gap after it. One of no width is left out.
    pub fn column(mut self, text: &str, width: usize, style: Style) -> Self {
        if width > 0 {
            let text = clip(text, width.min(self.room));
            let taken = (width + if width > 3 { self.gap } else { 1 }).min(self.room);
            self.spans.push(Span::styled(
                format!("{text}{}", " ".repeat(taken.saturating_sub(text.width()))),
                style,
            ));
            self.room -= taken;
        }
        self
    }

    /// Text as it is, with no gap after it.
    pub fn plain(mut self, text: String, style: Style) -> Self {
        self.room = self.room.saturating_sub(text.width());
        self.spans.push(Span::styled(text, style));
        self
    }

    pub fn span(self, span: Span, width: usize) -> Self {
        self.column(&span.content, width, span.style)
    }

    /// Sets something against the right edge, if it leaves `spare` cells for the rest.
    pub fn last(mut self, span: Span<'static>, spare: usize) -> Self {
        if span.width() > 0 && self.room > span.width() + spare {
            self.room -= span.width() + 1;
            self.tail.splice(..0, [Span::raw(" "), span]);
        }
        self
    }

    /// Gives what is left to one text.
    pub fn fill(self, text: &str, style: Style) -> Line<'static> {
        let room = self.room;
        let mut full = self.column(text, room, style);
        full.spans.append(&mut full.tail);
        Line::from(full.spans)
    }
}

/// The rounded box that every pane and dialog has.
pub fn frame<'a>(theme: &Theme, title: Line<'a>, is_active: bool) -> Block<'a> {
    let (border, text) = if is_active {
        (theme.accent, theme.accent.bold())
    } else {
        (theme.faint, Style::new().not_dim())
    };
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .title(title.style(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_cells_and_keeps_graphemes_whole() {
        assert_eq!(clip("exact", 5), "exact");
        assert_eq!(clip("one\n\ntwo three", 9), "one two …");
        assert_eq!(clip("한국어 작업", 6), "한국…");
        assert_eq!(clip("e\u{301}e\u{301}e\u{301}", 2), "e\u{301}…");
        assert_eq!(clip("wide", 0), "");
    }
}
