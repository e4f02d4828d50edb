//! What stands beside a plan: its checks, and for a revision, the feedback and what changed.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use similar::{Algorithm, TextDiff};

use super::{Theme, prose};
use crate::insight::{CheckOutcome, Review};

/// Past this many lines, comparing two versions could hold up a frame.
const COMPARED_LINES: usize = 5_000;

pub fn checks(review: &Review, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let mut lines = vec![Line::from(vec![
        Span::styled("Checks", theme.strong),
        Span::styled("  hints from the text", theme.faint),
    ])];
    for check in &review.checks {
        let (mark, tint, style) = match check.outcome {
            CheckOutcome::Doubt(_) => ("! ", theme.attention.bold(), theme.attention),
            CheckOutcome::Unproven => ("· ", theme.faint, Style::new()),
            CheckOutcome::Confirmed => ("✓ ", theme.good, Style::new()),
        };
        let wrapped = prose::wrap(&Line::styled(&*check.text, style), width.saturating_sub(2));
        lines.extend(wrapped.into_iter().enumerate().map(|(index, mut line)| {
            line.spans
                .insert(0, Span::styled(if index == 0 { mark } else { "  " }, tint));
            line
        }));
    }
    if let Some((_, feedback)) = &review.earlier {
        lines.extend([
            Line::default(),
            Line::styled("Feedback on the last version", theme.strong),
        ]);
        lines.extend(
            prose::plain(feedback, width)
                .into_iter()
                .map(|line| line.style(theme.person)),
        );
    }
    lines.push(Line::default());
    lines
}

pub fn changes(earlier: &str, now: &str, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let [earlier, now] = [earlier, now].map(|text| format!("{}\n", text.trim_end()));
    let diff = match earlier.lines().count().max(now.lines().count()) {
        _ if earlier == now => "Nothing.".to_owned(),
        ..=COMPARED_LINES => TextDiff::configure()
            .algorithm(Algorithm::Patience)
            .diff_lines(&earlier, &now)
            .unified_diff()
            .context_radius(1)
            .to_string(),
        _ => format!("Plans of more than {COMPARED_LINES} lines are not compared."),
    };
    [Line::styled("Changed since then", theme.strong)]
        .into_iter()
        .chain(prose::diff(&diff, width, theme))
        .collect()
}
