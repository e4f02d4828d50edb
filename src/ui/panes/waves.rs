//! Waves, each with its progress.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::PaneView;
use crate::app::{Pane, Row, State};
use crate::model::{TaskStatus, Team, Wave};
use crate::ui::cells::{RowBuilder, column_width};

/// The row before the current wave's, from which the pane starts when not all waves fit.
pub fn index_before_current(state: &State) -> usize {
    let Some(team) = state.team() else { return 0 };
    let Some(wave) = team.graph.current_wave else {
        return 0;
    };
    let current = Row::Wave(team.id, wave);
    let index = state[Pane::Waves]
        .rows
        .iter()
        .position(|row| *row == current);
    index.unwrap_or(0).saturating_sub(1)
}

pub fn lines(view: &PaneView, team: &Team) -> Vec<Line<'static>> {
    let mut waves = Vec::new();
    for row in view.rows {
        if let Row::Wave(_, number) = row
            && let Some(wave) = team.graph.wave(*number)
        {
            waves.push(wave);
        }
    }
    let tally_width = column_width(waves.iter().map(|wave| tally(wave)), 0, usize::MAX);
    waves
        .iter()
        .map(|wave| wave_line(view, wave, tally_width))
        .collect()
}

fn wave_line(view: &PaneView, wave: &Wave, tally_width: usize) -> Line<'static> {
    let status = status(wave);
    let (glyph, style) = view.theme.task(status);
    let mut row = RowBuilder::new(view.width).column(glyph, 1, style);
    let bar_width = (view.width / 4).clamp(4, 12);
    // A wave that holds only a gate has no tasks to count, and gets no bar.
    if let Some(filled) = (wave.completed * bar_width).checked_div(wave.total) {
        let bar = "█".repeat(filled) + &"░".repeat(bar_width - filled);
        let bar_style = match status {
            TaskStatus::Pending => view.theme.faint,
            _ => style,
        };
        row = row
            .right(Span::raw(format!("{:>tally_width$}", tally(wave))), 4)
            .right(Span::styled(bar, bar_style), 8);
    }
    row.fill(&wave_name(wave), Style::new())
}

/// "2 Features", or "Wave 2" for a wave that has no name.
pub fn wave_name(wave: &Wave) -> String {
    match &wave.name {
        Some(name) => format!("{} {name}", wave.number),
        None => format!("Wave {}", wave.number),
    }
}

fn tally(wave: &Wave) -> String {
    format!("{}/{}", wave.completed, wave.total)
}

/// A wave is drawn with the glyph and colour of a task that has got as far.
fn status(wave: &Wave) -> TaskStatus {
    if !wave.open {
        TaskStatus::Completed
    } else if wave.running == 0 && wave.completed == 0 {
        TaskStatus::Pending
    } else {
        TaskStatus::InProgress
    }
}
