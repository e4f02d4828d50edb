//! Waves, each with its progress.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::View;
use crate::app::{Pane, Row, State};
use crate::model::{TaskStatus, Team, Wave};
use crate::ui::cells::{Cells, widest};

/// The row to start from when not all fit: the one before the current wave.
pub fn first_of_interest(state: &State) -> usize {
    let current = state
        .team()
        .and_then(|team| Some(Row::Wave(team.id, team.graph.current_wave()?.number)));
    state[Pane::Waves]
        .rows
        .iter()
        .position(|row| Some(row) == current.as_ref())
        .unwrap_or(0)
        .saturating_sub(1)
}

pub fn lines(view: &View, team: &Team) -> Vec<Line<'static>> {
    let find = |row: &Row| {
        let Row::Wave(_, number) = row else {
            return None;
        };
        team.graph.wave(*number)
    };
    let waves: Vec<&Wave> = view.rows.iter().filter_map(find).collect();
    let tally = |wave: &Wave| format!("{}/{}", wave.completed, wave.total);
    let tallies = widest(waves.iter().map(|wave| tally(wave)), 0, usize::MAX);
    let bar = (view.width / 4).clamp(4, 12);

    let line = |wave: &Wave| {
        let status = match wave {
            Wave { open: false, .. } => TaskStatus::Completed,
            Wave {
                running: 0,
                completed: 0,
                ..
            } => TaskStatus::Pending,
            _ => TaskStatus::InProgress,
        };
        let (glyph, style) = view.theme.task(status);
        let name = wave
            .name
            .as_ref()
            .map_or(format!("Wave {}", wave.number), |name| {
                format!("{} {name}", wave.number)
            });
        let mut cells = Cells::new(view.width).column(glyph, 1, style);
        if let Some(filled) = (wave.completed * bar).checked_div(wave.total) {
            let gauge = format!("{}{}", "█".repeat(filled), "░".repeat(bar - filled));
            let gauge = Span::styled(
                gauge,
                if status == TaskStatus::Pending {
                    view.theme.faint
                } else {
                    style
                },
            );
            cells = cells
                .last(Span::raw(format!("{:>tallies$}", tally(wave))), 4)
                .last(gauge, 8);
        }
        cells.fill(&name, Style::new())
    };
    waves.into_iter().map(line).collect()
}
