//! The labelled lines that stand before and after a document's body.

use ratatui::text::{Line, Span};

use crate::ui::document::{Document, Facts};
use crate::ui::{Theme, prose};

const LABEL_WIDTH: usize = 10;

/// Each fact's value, wrapped beside its label. A label is shown only where it changes.
pub fn fact_lines(facts: &Facts, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let value_width = width.saturating_sub(LABEL_WIDTH);
    let mut lines = Vec::new();
    let mut last_label = "";
    for (label, value) in facts {
        for mut line in prose::wrap(&Line::from(value.clone()), value_width) {
            let shown = if *label == last_label { "" } else { label };
            last_label = label;
            let margin = Span::styled(format!("{shown:LABEL_WIDTH$}"), theme.faint);
            line.spans.insert(0, margin);
            lines.push(line);
        }
    }
    lines
}

/// What comes before a document's body: its facts, and then its sections.
pub fn opening_lines(document: &Document, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let value_width = width.saturating_sub(LABEL_WIDTH);
    let mut lines = fact_lines(&document.facts, theme, width);
    for section in &document.sections {
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        lines.push(section.heading.clone().into());
        for (margin, text) in &section.lines {
            let mut margin = margin.as_str();
            for mut line in prose::plain(text, value_width) {
                let shown = Span::styled(format!("  {margin:0$}", LABEL_WIDTH - 2), theme.faint);
                line.spans.insert(0, shown);
                lines.push(line);
                margin = "";
            }
        }
    }
    if !lines.is_empty() && !document.body.is_empty() {
        lines.push(Line::default());
    }
    lines
}
