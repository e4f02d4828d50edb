//! A plan as it was written, line by line, with a cursor and the person's comments.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Theme, comments, prose, search};
use crate::app::LineCursor;
use crate::model::{PlacedComment, Request, SearchText, TeamId};

/// The cursor's mark, a line's number, and a space.
const MARGIN_WIDTH: usize = 6;

pub struct PlanLines<'a> {
    theme: &'a Theme,
    lines: Vec<&'a str>,
    comments: Vec<PlacedComment>,
    cursor: LineCursor,
}

impl<'a> PlanLines<'a> {
    pub fn new(canvas: &Canvas<'a>, team: TeamId, plan: &'a Request, cursor: LineCursor) -> Self {
        Self {
            theme: canvas.theme,
            lines: plan.body.lines().collect(),
            comments: canvas.state.comments.on_plan(team, plan),
            cursor,
        }
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// Draws from `top`, the first line of the last frame, which is moved as little as keeps the
    /// cursor in view. Returns the indexes of the lines whose own text is wholly shown.
    pub fn draw(&self, canvas: &mut Canvas, top: &mut usize, area: Rect) -> Range<usize> {
        let width = usize::from(area.width);
        let height = usize::from(area.height);
        *top = (*top).clamp(self.earliest_top(width, height), self.cursor.line);
        let mut rows = Vec::new();
        let mut shown = *top..*top;
        for index in *top..self.lines.len() {
            rows.extend(self.text_rows(index, width));
            if rows.len() > height {
                break;
            }
            shown.end = index + 1;
            rows.extend(self.comment_rows(index, width));
        }
        canvas.render_lines(&rows, area);
        if let Some(reading) = &canvas.state.reading {
            let wanted = SearchText::new(&reading.search.text);
            search::mark_matches_in_rows(canvas, &rows, &wanted, area);
        }
        shown
    }

    /// The first line from which the cursor's line and its comments still fit in this many rows.
    fn earliest_top(&self, width: usize, height: usize) -> usize {
        let height_of =
            |index| self.text_rows(index, width).len() + self.comment_rows(index, width).len();
        let mut top = self.cursor.line;
        let mut used = height_of(top);
        while top > 0 {
            used += height_of(top - 1);
            if used > height {
                break;
            }
            top -= 1;
        }
        top
    }

    fn comment_rows(&self, index: usize, width: usize) -> Vec<Line<'static>> {
        comments::under_line(&self.comments, index, MARGIN_WIDTH, width, self.theme)
    }

    fn text_rows(&self, index: usize, width: usize) -> Vec<Line<'static>> {
        let theme = self.theme;
        let text = self.lines.get(index).copied().unwrap_or_default();
        let mut rows = prose::wrap(&Line::raw(text), width.saturating_sub(MARGIN_WIDTH));
        let mark = if index == self.cursor.line {
            "▸"
        } else {
            " "
        };
        let mut margin = format!("{mark}{:>3}  ", index + 1);
        for row in &mut rows {
            row.spans.insert(0, Span::styled(margin, theme.faint));
            margin = " ".repeat(MARGIN_WIDTH);
            if self.cursor.selected().contains(&index) {
                row.style = theme.selected;
            }
        }
        rows
    }
}
