//! What stands beside a plan: its hints, and for a revision, the feedback and what changed.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use similar::{Algorithm, TextDiff};

use super::cells::RowBuilder;
use super::{Theme, prose};
use crate::insight::{HintKind, Review};
use crate::model::Text;

/// Past this many lines, comparing two versions could hold up a frame.
const MAX_COMPARED_LINES: usize = 5_000;

/// The hints, and then the feedback on the plan's last version if it had one.
pub fn lines(review: &Review, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let mut lines = vec![Line::from(vec![
        Span::styled("Hints", theme.strong),
        Span::styled("  guessed from the plan's text", theme.faint),
    ])];
    for hint in &review.hints {
        let (mark, mark_style, text_style) = match hint.kind {
            HintKind::Doubt(_) => ("! ", theme.attention.bold(), theme.attention),
            HintKind::Unproven => ("· ", theme.faint, Style::new()),
            HintKind::Confirmed => ("✓ ", theme.good, Style::new()),
        };
        let text = Line::styled(&*hint.text, text_style);
        lines.extend(prose::wrap_with_margin(
            &text,
            width,
            [mark, "  "],
            mark_style,
        ));
    }
    if let Some(earlier) = &review.earlier {
        lines.push(Line::default());
        lines.push(Line::styled("Feedback on the last version", theme.strong));
        for line in prose::plain(&earlier.feedback, width) {
            lines.push(line.style(theme.person));
        }
    }
    lines
}

/// One row for the top of a plan whose hints are below the screen. `None` if no hint is a warning.
pub fn first_doubt(review: &Review, theme: &Theme, width: usize) -> Option<Line<'static>> {
    let first = review.doubts().next()?;
    let remark = match review.doubts().count() {
        1 => "hints below".to_owned(),
        all => format!("{} more below", all - 1),
    };
    let row = RowBuilder::new(width).right(Span::styled(remark, theme.faint), 24);
    Some(row.fill(&format!("! {}", first.text), theme.attention))
}

/// The last comparison of two versions of a plan, which is too slow to make again for each key.
#[derive(Default)]
pub struct ChangesCache {
    /// The earlier text, the current text and the width that `lines` was made from.
    source: Option<(Text, Text, usize)>,
    lines: Vec<Line<'static>>,
}

impl ChangesCache {
    /// What has changed in `plan` since its last version, or nothing if it is the first.
    pub fn lines(
        &mut self,
        review: &Review,
        plan: &Text,
        theme: &Theme,
        width: usize,
    ) -> &[Line<'static>] {
        let Some(earlier) = &review.earlier else {
            return &[];
        };
        let source = Some((earlier.body.clone(), plan.clone(), width));
        if self.source != source {
            self.source = source;
            self.lines = vec![Line::styled("Changed since then", theme.strong)];
            let diff = describe_changes(&earlier.body, plan);
            self.lines.extend(prose::diff(&diff, width, theme));
        }
        &self.lines
    }
}

/// A unified diff, or a sentence that says why there is none.
fn describe_changes(earlier: &str, current: &str) -> String {
    let earlier = format!("{}\n", earlier.trim_end());
    let current = format!("{}\n", current.trim_end());
    if earlier == current {
        return "Nothing.".to_owned();
    }
    if earlier.lines().count().max(current.lines().count()) > MAX_COMPARED_LINES {
        return format!("Plans of more than {MAX_COMPARED_LINES} lines are not compared.");
    }
    TextDiff::configure()
        .algorithm(Algorithm::Patience)
        .diff_lines(&earlier, &current)
        .unified_diff()
        .context_radius(1)
        .to_string()
}
