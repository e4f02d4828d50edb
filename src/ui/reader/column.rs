//! The lines that scroll in one column of the reader.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::model::SearchText;
use crate::ui::{Canvas, search};

/// The lines are borrowed in blocks, since a body can be very long.
#[derive(Default)]
pub struct Column<'a> {
    blocks: Vec<&'a [Line<'static>]>,
    pub length: usize,
}

impl<'a> Column<'a> {
    /// Adds a block, and returns the numbers of the lines that it takes.
    pub fn push(&mut self, block: &'a [Line<'static>]) -> Range<usize> {
        let start = self.length;
        self.blocks.push(block);
        self.length += block.len();
        start..self.length
    }

    pub fn matching_rows(&self, wanted: &SearchText) -> Vec<usize> {
        search::matching_rows(self.lines_from(0), wanted)
    }

    /// Draws the lines from `first` on, with a pointer beside the line of the current match.
    pub fn draw(
        &self,
        canvas: &mut Canvas,
        first: usize,
        wanted: &SearchText,
        current_match: Option<usize>,
        area: Rect,
    ) {
        canvas.render_lines(self.lines_from(first), area);
        search::mark_matches_in_rows(canvas, self.lines_from(first), wanted, area);
        if let Some(line) = current_match
            && let Some(row) = area.rows().nth(line.saturating_sub(first))
        {
            let margin = Rect {
                x: row.x.saturating_sub(1),
                ..row
            };
            canvas.render(Span::styled("▸", canvas.theme.accent), margin);
        }
    }

    fn lines_from(&self, first: usize) -> impl Iterator<Item = &'a Line<'a>> {
        self.blocks.iter().copied().flatten().skip(first)
    }
}
