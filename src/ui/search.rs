//! Finding a search's text in rows that have been laid out, and marking it.

use ratatui::layout::Rect;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, diff};
use crate::model::SearchText;

/// The rows in which a match starts. A phrase may be wrapped, and end in the next row.
pub fn matching_rows<'a>(
    lines: impl Iterator<Item = &'a Line<'a>>,
    search: &SearchText,
) -> Vec<usize> {
    let mut rows = Vec::new();
    if search.is_empty() {
        return rows;
    }
    let mut above = String::new();
    for (row, line) in lines.enumerate() {
        let text = line.to_string();
        if search.is_in([&*text]) {
            rows.push(row);
            above.clear();
            continue;
        }
        let joined = format!("{} {}", above.trim_end(), text.trim_start());
        if !above.is_empty() && search.is_in([&*joined]) {
            rows.push(row - 1);
        }
        above = text;
    }
    rows
}

/// Marks the matches in lines that have been drawn, one on each row of the area.
pub fn mark_matches_in_rows<'a>(
    canvas: &mut Canvas,
    lines: impl IntoIterator<Item = &'a Line<'a>>,
    search: &SearchText,
    area: Rect,
) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        mark_matches(canvas, line, search, row);
    }
}

pub fn mark_matches(canvas: &mut Canvas, line: &Line, search: &SearchText, area: Rect) {
    if search.is_empty() {
        return;
    }
    let text = line.to_string();
    let cells = |text: &str| u16::try_from(text.width()).unwrap_or(u16::MAX);
    let style = canvas.theme.attention.reversed().underlined().not_dim();
    for bytes in diff::matches(&text, search) {
        let marked = Rect {
            x: area.x.saturating_add(cells(&text[..bytes.start])),
            width: cells(&text[bytes]),
            ..area
        };
        canvas.buffer.set_style(marked.intersection(area), style);
    }
}
