//! Draws the person's unsent comments.

use ratatui::text::{Line, Span};

use super::cells::clip;
use super::{Theme, prose};
use crate::model::{Comment, PlacedComment};

const MARGIN: [&str; 2] = ["┃ ", "┃ "];
/// An outdated comment shows at most this many of the lines that it was about.
const MOST_LINES_QUOTED: usize = 3;

/// The rows of the comments that end at the line with this index, to be drawn under that line.
pub fn under_line(
    comments: &[PlacedComment],
    index: usize,
    indent: usize,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut all_rows = Vec::new();
    for placed in comments {
        if placed.range.end == index + 1 {
            all_rows.extend(rows(&placed.comment, width.saturating_sub(indent), theme));
        }
    }
    for row in &mut all_rows {
        row.spans.insert(0, Span::raw(" ".repeat(indent)));
    }
    all_rows
}

/// A list of comments under a heading, for where their lines are not shown. It is empty if they are.
pub fn list(comments: &[PlacedComment], width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if !comments.is_empty() {
        lines.push(Line::from(vec![
            Span::styled("Your comments", theme.strong),
            Span::styled("  sent when you approve or reject", theme.faint),
        ]));
    }
    for placed in comments {
        lines.extend(rows(&placed.comment, width, theme));
        lines.push(Line::default());
    }
    lines
}

fn rows(comment: &Comment, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let mut heading = Line::styled(format!("you, on {}", comment.place()), theme.faint);
    let mut quote = Vec::new();
    if comment.is_outdated {
        let warning = Span::styled(" · the text has changed; it was", theme.attention.not_dim());
        heading.push_span(warning);
        for line in comment.lines.iter().take(MOST_LINES_QUOTED) {
            let text = clip(&format!("> {}", line.text), width.saturating_sub(2));
            quote.push(Line::styled(text, theme.faint));
        }
    }
    let words = comment.text.lines();
    let lines = [heading]
        .into_iter()
        .chain(quote)
        .chain(words.map(|line| Line::styled(line, theme.person)));
    lines
        .flat_map(|line| prose::wrap_with_margin(&line, width, MARGIN, theme.person))
        .collect()
}
