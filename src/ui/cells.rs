//! Rows of columns, measured in terminal cells.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Theme;
use std::sync::Arc;

use crate::model::{AgentName, Team, is_person};

/// The text on one line and no wider than `width`, ending in `…` if it was cut.
pub fn clip(text: &str, width: usize) -> String {
    let mut clipped = String::new();
    let mut used = 0;
    // The longest start of `clipped` that leaves a cell for the ellipsis.
    let mut cut_at = 0;
    for grapheme in text.graphemes(true) {
        let is_break = grapheme.starts_with(['\n', '\t']);
        if is_break && clipped.ends_with(' ') {
            continue;
        }
        let grapheme = if is_break { " " } else { grapheme };
        if used < width {
            cut_at = clipped.len();
        }
        used += grapheme.width();
        if used > width {
            clipped.truncate(cut_at);
            if width > 0 {
                clipped.push('…');
            }
            break;
        }
        clipped.push_str(grapheme);
    }
    clipped
}

/// As [`clip`], but a word that would be cut is left out. The first word is kept, and so is anything
/// that is not a plain word, since the start of a path or a command still says something.
pub fn clip_between_words(text: &str, width: usize) -> String {
    const LONGEST_WORD: usize = 20;
    let clipped = clip(text, width);
    // With more room, this shows how the text goes on after the cut.
    let longer = clip(text, width + LONGEST_WORD);
    let Some(kept) = clipped.strip_suffix('…').filter(|_| longer != clipped) else {
        return clipped;
    };
    let Some((before, _)) = kept.rsplit_once(' ') else {
        return clipped;
    };
    let after = longer.get(before.len() + 1..).unwrap_or_default();
    let word = after.split(' ').next().unwrap_or_default();
    let word = word.trim_end_matches(['.', ',', ':', ';', '?', '!']);
    let is_cut = before.len() + 1 + word.len() > kept.len();
    if is_cut && word.chars().all(|c| c.is_alphanumeric() || c == '#') {
        format!("{}…", before.trim_end())
    } else {
        clipped
    }
}

/// The width of the widest text, kept between `least` and `most`. If they conflict, `least` wins.
pub fn column_width<T: AsRef<str>>(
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
pub fn short_name<'a>(team: Option<&'a Arc<Team>>, name: &'a AgentName) -> &'a str {
    let lead = team.and_then(|team| team.members.first());
    if lead.is_some_and(|lead| lead.is_lead && lead.name == *name) {
        "lead"
    } else if is_person(name) {
        "you"
    } else if let Some(agent) = team.and_then(|team| team.agent(name)) {
        agent.label()
    } else {
        name
    }
}

/// Builds one row of a fixed width: columns from the left, notes from the right, and last a text
/// that takes the room between them.
pub struct RowBuilder {
    left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    /// The cells that are still free.
    room: usize,
    gap: usize,
}

impl RowBuilder {
    pub fn new(width: usize) -> Self {
        Self {
            left: Vec::new(),
            right: Vec::new(),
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
        if width == 0 {
            return self;
        }
        // A column for a glyph or a number needs no wide gap.
        let gap = if width > 3 { self.gap } else { 1 };
        let taken = (width + gap).min(self.room);
        let text = clip(text, width.min(self.room));
        let padding = " ".repeat(taken.saturating_sub(text.width()));
        self.left.push(Span::styled(text + &padding, style));
        self.room -= taken;
        self
    }

    /// Text as it is, with no gap after it.
    pub fn text(mut self, text: String, style: Style) -> Self {
        self.room = self.room.saturating_sub(text.width());
        self.left.push(Span::styled(text, style));
        self
    }

    /// As `column`, with the text and the style of a span.
    pub fn span_column(self, span: Span, width: usize) -> Self {
        self.column(&span.content, width, span.style)
    }

    /// How many cells are still free.
    pub fn room(&self) -> usize {
        self.room
    }

    /// Adds a note on the right, before any earlier ones. It is left out unless `spare` cells remain.
    pub fn right(mut self, span: Span<'static>, spare: usize) -> Self {
        if span.width() > 0 && self.room > span.width() + spare {
            self.room -= span.width() + 1;
            self.right.splice(..0, [Span::raw(" "), span]);
        }
        self
    }

    /// Like [`Self::right`] for a badge, of which a narrow row keeps only the glyph.
    pub fn right_or_glyph(self, badge: Span<'static>, spare: usize) -> Self {
        if self.room > badge.width() + spare {
            return self.right(badge, spare);
        }
        let glyph: String = badge.content.chars().take(1).collect();
        self.right(Span::styled(glyph, badge.style), 0)
    }

    /// As [`Self::fill`], for a text that should be cut only between its words.
    pub fn fill_with_words(self, text: &str, style: Style) -> Line<'static> {
        let text = clip_between_words(text, self.room);
        self.fill(&text, style)
    }

    /// Ends the row, giving all the free cells to one text.
    pub fn fill(self, text: &str, style: Style) -> Line<'static> {
        let room = self.room;
        let mut row = self.column(text, room, style);
        row.left.append(&mut row.right);
        Line::from(row.left)
    }
}

/// The rounded box that every pane and dialog has.
pub fn bordered<'a>(theme: &Theme, title: Line<'a>, is_active: bool) -> Block<'a> {
    let (border_style, title_style) = if is_active {
        (theme.accent, theme.accent.bold())
    } else {
        (theme.faint, Style::new().not_dim())
    };
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border_style)
        .title(title.style(title_style))
}

pub fn dollars(cost: f64) -> String {
    format!("${cost:.2}")
}

/// The block that marks where typed text will go.
pub fn cursor() -> Span<'static> {
    Span::styled(" ", Style::new().reversed())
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

    #[test]
    fn clipping_between_words_cuts_no_plain_word_but_the_first() {
        for (text, width, expected) in [
            ("Waiting to start #5.", 16, "Waiting to…"),
            ("Waiting to start #5.", 17, "Waiting to start…"),
            ("Waiting to start #5.", 18, "Waiting to start…"),
            ("Waiting to start #5.", 20, "Waiting to start #5."),
            ("Waiting", 5, "Wait…"),
            ("Edit web/cart.tsx", 14, "Edit web/cart…"),
            ("So it goes…", 11, "So it goes…"),
            ("한국어 작업 중", 10, "한국어…"),
        ] {
            assert_eq!(clip_between_words(text, width), expected);
        }
    }
}
