//! Where the panes go. All six fit from 60x18; below that, only the focused one is shown.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use crate::app::{Pane, State};

const SIDE_BY_SIDE_FROM: u16 = 100;
const BORDERS: u16 = 2;

pub fn panes(state: &State, area: Rect) -> Vec<(Pane, Rect)> {
    if state.zoomed || area.width < 60 || area.height < 16 {
        return vec![(state.focus, area)];
    }
    // Enough for a pane's rows, within limits.
    let height = |pane: Pane, least: u16, most: u16| {
        u16::try_from(state[pane].rows.len())
            .unwrap_or(most)
            .min(most)
            .max(least)
            + BORDERS
    };
    let [needs, rest] = Layout::vertical([
        Length(height(
            Pane::Needs,
            if area.height < 26 { 1 } else { 3 },
            area.height / 4 - 1,
        )),
        Fill(1),
    ])
    .areas(area);

    let [waves, tasks, gates, team, messages] = if area.width >= SIDE_BY_SIDE_FROM {
        // The graph, and not the filtered rows, so that narrowing does not move the panes.
        let task_rows = state.team().map_or(0, |team| {
            u16::try_from(team.graph.tasks.len()).unwrap_or(u16::MAX)
        });
        let upper = task_rows
            .saturating_add(BORDERS + 1)
            .min(rest.height * 3 / 5)
            .max(rest.height / 2);
        let [upper, lower] = Layout::vertical([Length(upper), Fill(1)]).areas(rest);
        let [side, tasks] =
            Layout::horizontal([Length((area.width / 4).clamp(30, 44)), Fill(1)]).areas(upper);
        let [waves, gates] = Layout::vertical([
            Length(height(
                Pane::Waves,
                3,
                (side.height / 2).saturating_sub(BORDERS),
            )),
            Fill(1),
        ])
        .areas(side);
        let [team, messages] =
            Layout::horizontal([Length((area.width * 3 / 8).clamp(40, 64)), Fill(1)]).areas(lower);
        [waves, tasks, gates, team, messages]
    } else {
        let most = rest.height / 6;
        let top = height(Pane::Waves, 1, most).max(height(Pane::Gates, 1, most));
        let (middle, bottom) = if matches!(state.focus, Pane::Team | Pane::Messages) {
            (2, 3)
        } else {
            (1, 1)
        };
        let [top, tasks, bottom] =
            Layout::vertical([Length(top), Fill(middle), Fill(bottom)]).areas(rest);
        let [waves, gates] = Layout::horizontal([Fill(2), Fill(3)]).areas(top);
        let [team, messages] = Layout::horizontal([Fill(2), Fill(3)]).areas(bottom);
        [waves, tasks, gates, team, messages]
    };
    Pane::ALL
        .into_iter()
        .zip([needs, waves, tasks, gates, team, messages])
        .collect()
}
