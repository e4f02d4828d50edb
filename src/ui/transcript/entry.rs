//! Lays out one entry of a transcript.
//!
//! ```text
//! 10:02  ▸ from team-lead ──────────────
//!          Add the discount codes.
//! 10:03  ✓ Edit src/cart.ts       +4 -1
//! 10:04  ✗ Bash npm test         exit 1
//!          │ 1 failing
//! 10:04  ● The test fails because…
//! ```

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::app::State;
use crate::model::{
    CallOutcome, EntryKind, LineKind, ToolCall, TranscriptEntry, count, in_persons_words, is_person,
};
use crate::ui::cells::RowBuilder;
use crate::ui::diff::DiffLines;
use crate::ui::{Theme, prose};

const CLOCK_WIDTH: usize = 6;
/// The clock, a glyph, and a space after each.
const MARGIN: usize = CLOCK_WIDTH + 3;
/// How many rows of a prompt, and of the end of a failure's output, show before it is opened.
const PROMPT_ROWS: usize = 6;
const FAILURE_ROWS: usize = 5;

pub struct EntryLayout<'a> {
    state: &'a State,
    theme: &'a Theme,
    /// The room beside the margin.
    width: usize,
    is_open: bool,
}

impl<'a> EntryLayout<'a> {
    pub fn new(state: &'a State, theme: &'a Theme, width: usize, is_open: bool) -> Self {
        Self {
            state,
            theme,
            width: width.saturating_sub(MARGIN),
            is_open,
        }
    }

    /// There is always at least one row.
    pub fn rows(&self, entry: &TranscriptEntry) -> Vec<Line<'static>> {
        let theme = self.theme;
        let text = entry.text.trim();
        let ((glyph, style), mut rows) = match &entry.kind {
            EntryKind::Prompt { from } => {
                let (heading, text, style) = match from {
                    Some(name) if is_person(name) => {
                        ("from you".to_owned(), in_persons_words(text), theme.person)
                    }
                    Some(name) => (format!("from {name}"), text.to_owned(), theme.accent),
                    None => ("prompt".to_owned(), text.to_owned(), theme.accent),
                };
                (("▸", style), self.prompt(&heading, &text, style))
            }
            EntryKind::Reply => (
                ("●", theme.accent),
                prose::markdown(text, self.width, theme),
            ),
            EntryKind::Thinking => {
                let text = format!("Thinking: {text}");
                (("…", theme.faint), self.note(&text, theme.faint.italic()))
            }
            EntryKind::Event { is_failure: true } => (("✗", theme.bad), self.note(text, theme.bad)),
            EntryKind::Event { .. } => (("·", theme.faint), self.note(text, theme.faint)),
            EntryKind::Call(call) => (self.call_glyph(call), self.call(call)),
        };
        if rows.is_empty() {
            rows.push(Line::default());
        }
        let clock = entry
            .time
            .map(|time| time.clock(self.state.now, self.state.zone));
        let clock = format!("{:CLOCK_WIDTH$} ", clock.unwrap_or_default());
        let mut margin = vec![
            Span::styled(clock, theme.faint),
            Span::styled(format!("{glyph} "), style),
        ];
        for row in &mut rows {
            let blank = vec![Span::raw(" ".repeat(MARGIN))];
            row.spans.splice(..0, std::mem::replace(&mut margin, blank));
        }
        rows
    }

    fn prompt(&self, heading: &str, text: &str, style: Style) -> Vec<Line<'static>> {
        let heading = Span::styled(format!("{heading} "), style.bold());
        let rule = "─".repeat(self.width.saturating_sub(heading.width()));
        let mut rows = vec![Line::from(vec![
            heading,
            Span::styled(rule, self.theme.faint),
        ])];
        let mut body = prose::markdown(text, self.width, self.theme);
        if !self.is_open && body.len() > PROMPT_ROWS + 1 {
            let hidden = count(body.len() - PROMPT_ROWS, "more line");
            body.truncate(PROMPT_ROWS);
            body.push(Span::styled(format!("… {hidden}"), self.theme.faint).into());
        }
        rows.append(&mut body);
        rows
    }

    /// Text that takes one row until it is opened.
    fn note(&self, text: &str, style: Style) -> Vec<Line<'static>> {
        if !self.is_open {
            return vec![RowBuilder::new(self.width).fill(text, style)];
        }
        let wrap = |line| prose::wrap(&Line::styled(line, style), self.width);
        text.lines().flat_map(wrap).collect()
    }

    fn call_glyph(&self, call: &ToolCall) -> (&'static str, Style) {
        match call.outcome {
            Some(outcome) => self.theme.outcome(outcome),
            None => ("○", self.theme.accent),
        }
    }

    fn call(&self, call: &ToolCall) -> Vec<Line<'static>> {
        let mut rows = vec![self.call_heading(call)];
        let output = call.output.trim_end();
        if !self.is_open {
            if call.outcome.is_some_and(CallOutcome::is_failure) {
                rows.append(&mut self.end_of_output(output));
            }
            return rows;
        }
        if let Some((_, hunks)) = &call.edit
            && let Some(last) = hunks.last()
        {
            let diff = DiffLines::new(self.theme, self.width, last);
            for (number, hunk) in hunks.iter().enumerate() {
                if number > 0 {
                    rows.push(Span::styled("  …", self.theme.faint).into());
                }
                for index in 0..hunk.lines.len() {
                    rows.append(&mut diff.rows(hunk, index));
                }
            }
            return rows;
        }
        rows.append(&mut prose::tool_call(&call.input, self.width, self.theme));
        if !output.is_empty() {
            rows.push(Span::styled("output", self.theme.faint).into());
        }
        for line in output.lines() {
            rows.append(&mut self.output_line(line));
        }
        rows
    }

    fn call_heading(&self, call: &ToolCall) -> Line<'static> {
        let theme = self.theme;
        let mut row = RowBuilder::new(self.width).text(format!("{} ", call.tool), theme.strong);
        let has_succeeded = call.outcome == Some(CallOutcome::Succeeded);
        if let Some((_, hunks)) = &call.edit {
            for (kind, style) in [
                (LineKind::Removed, theme.bad.not_bold()),
                (LineKind::Added, theme.good),
            ] {
                let lines: usize = hunks.iter().map(|hunk| hunk.count(kind)).sum();
                if lines > 0 {
                    row = row.right(Span::styled(format!("{}{lines}", kind.sign()), style), 0);
                }
            }
        } else if !has_succeeded {
            row = row.right(Span::styled(call.result(), self.call_glyph(call).1), 0);
        } else if call.is_command {
            row = row.right(Span::styled(call.result(), theme.faint), 0);
        }
        row.fill(&call.target, Style::new())
    }

    fn end_of_output(&self, output: &str) -> Vec<Line<'static>> {
        let mut lines = output.lines().rev().filter(|line| !line.trim().is_empty());
        let mut rows = Vec::new();
        while rows.len() < FAILURE_ROWS
            && let Some(line) = lines.next()
        {
            rows.splice(..0, self.output_line(line));
        }
        let is_cut = rows.len() > FAILURE_ROWS || lines.next().is_some();
        rows.drain(..rows.len().saturating_sub(FAILURE_ROWS));
        if is_cut {
            rows.insert(0, Span::styled("│ …", self.theme.faint).into());
        }
        rows
    }

    fn output_line(&self, line: &str) -> Vec<Line<'static>> {
        prose::wrap_with_margin(&Line::raw(line), self.width, ["│ ", "↳ "], self.theme.faint)
    }
}
