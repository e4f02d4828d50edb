//! Where the panes and the preview go. All six panes fit from 60x18; below that, only the focused
//! one is shown.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use crate::app::{Pane, State};

/// From this width, Waves and Gates stand beside Tasks and not above it.
const WIDE_FROM: u16 = 100;
/// From this width, the preview stands beside the panes.
const PREVIEW_FROM: u16 = 140;
/// The rows that a pane's top and bottom borders take.
const BORDERS: u16 = 2;

/// Splits off `height` rows at the bottom, and returns the rest and then those rows.
pub fn split_bottom(area: Rect, height: u16) -> [Rect; 2] {
    Layout::vertical([Fill(1), Length(height)]).areas(area)
}

/// The panes to draw, each with its area, and the area of the preview if there is one.
pub struct BoardAreas {
    pub panes: Vec<(Pane, Rect)>,
    pub preview: Option<Rect>,
}

/// `area` is the screen without its header and its footer.
pub fn has_room_for_preview(area: Rect) -> bool {
    area.width >= PREVIEW_FROM && area.height >= 18
}

pub fn board(state: &State, area: Rect, has_preview: bool) -> BoardAreas {
    if state.zoomed || area.width < 60 || area.height < 16 {
        return BoardAreas {
            panes: vec![(state.focus, area)],
            preview: None,
        };
    }
    let least_rows = if area.height < 26 { 1 } else { 3 };
    let needs_height = pane_height(state, Pane::Needs, least_rows, area.height / 4 - 1);
    let [needs, rest] = Layout::vertical([Length(needs_height), Fill(1)]).areas(area);
    if state.shows_overview {
        return BoardAreas {
            panes: vec![(Pane::Needs, needs), (Pane::Overview, rest)],
            preview: None,
        };
    }
    let mut preview = None;
    let [waves, tasks, gates, team, messages] = if has_preview {
        let lists_width = (area.width / 2).clamp(80, 120);
        let [lists, beside] = Layout::horizontal([Length(lists_width), Fill(1)]).areas(rest);
        preview = Some(beside);
        stacked_layout(state, lists)
    } else if area.width >= WIDE_FROM {
        wide_layout(state, rest)
    } else {
        narrow_layout(state, rest)
    };
    let areas = [needs, waves, tasks, gates, team, messages];
    BoardAreas {
        panes: Pane::OF_TEAM.into_iter().zip(areas).collect(),
        preview,
    }
}

/// For a screen with no room for the preview beside the panes: Needs you, a preview of this height
/// under it, and as many of the other panes as still fit.
pub fn board_with_prompt(state: &State, area: Rect, preview_height: usize) -> BoardAreas {
    let mut areas = board(state, area, false);
    let [(_, needs), _, ..] = areas.panes[..] else {
        return areas;
    };
    let [_, rest] = Layout::vertical([Length(needs.height), Fill(1)]).areas(area);
    let height = u16::try_from(preview_height)
        .unwrap_or(u16::MAX)
        .min(rest.height - BORDERS - 1);
    let [preview, rest] = Layout::vertical([Length(height), Fill(1)]).areas(rest);
    areas.preview = Some(preview);
    areas.panes.truncate(1);
    if state.shows_overview {
        areas.panes.push((Pane::Overview, rest));
        return areas;
    }
    if rest.height < 14 {
        let [team, messages] = Layout::horizontal([Fill(2), Fill(3)]).areas(rest);
        areas
            .panes
            .extend([(Pane::Team, team), (Pane::Messages, messages)]);
        return areas;
    }
    let others = if area.width >= WIDE_FROM {
        wide_layout(state, rest)
    } else {
        narrow_layout(state, rest)
    };
    areas
        .panes
        .extend(Pane::OF_TEAM.into_iter().skip(1).zip(others));
    areas
}

/// The height that shows all of a pane's rows, with the number of rows kept within limits.
fn pane_height(state: &State, pane: Pane, least_rows: u16, most_rows: u16) -> u16 {
    let rows = u16::try_from(state[pane].rows.len()).unwrap_or(most_rows);
    rows.min(most_rows).max(least_rows) + BORDERS
}

/// Waves over Gates, beside Tasks. Under them, Team beside Messages.
fn wide_layout(state: &State, area: Rect) -> [Rect; 5] {
    // All the tasks are counted, and not only the filtered rows, so that a filter moves no pane.
    let task_count = state.team().map_or(0, |team| team.graph.tasks.len());
    let upper_height = height_for(task_count + 1)
        .min(area.height * 3 / 5)
        .max(area.height / 2);
    let [upper, lower] = Layout::vertical([Length(upper_height), Fill(1)]).areas(area);

    let side_width = (area.width / 4).clamp(30, 44);
    let [side, tasks] = Layout::horizontal([Length(side_width), Fill(1)]).areas(upper);
    let most_waves = (side.height / 2).saturating_sub(BORDERS);
    let waves_height = pane_height(state, Pane::Waves, 3, most_waves);
    let [waves, gates] = Layout::vertical([Length(waves_height), Fill(1)]).areas(side);

    let team_width = (area.width * 3 / 8).clamp(40, 64);
    let [team, messages] = Layout::horizontal([Length(team_width), Fill(1)]).areas(lower);
    [waves, tasks, gates, team, messages]
}

/// Waves beside Gates, then Tasks, then Team beside Messages. The last row grows when it has the focus.
fn narrow_layout(state: &State, area: Rect) -> [Rect; 5] {
    let most_rows = area.height / 6;
    let waves_height = pane_height(state, Pane::Waves, 1, most_rows);
    let gates_height = pane_height(state, Pane::Gates, 1, most_rows);
    let top_height = Length(waves_height.max(gates_height));
    let heights = match state.focus {
        Pane::Team | Pane::Messages => [top_height, Fill(2), Fill(3)],
        _ => [top_height, Fill(1), Fill(1)],
    };
    let [top, tasks, bottom] = Layout::vertical(heights).areas(area);
    let [waves, gates] = Layout::horizontal([Fill(2), Fill(3)]).areas(top);
    let [team, messages] = Layout::horizontal([Fill(2), Fill(3)]).areas(bottom);
    [waves, tasks, gates, team, messages]
}

/// Waves beside Gates, then Tasks, Team and Messages, each as wide as the area.
fn stacked_layout(state: &State, area: Rect) -> [Rect; 5] {
    if area.height < 24 {
        return narrow_layout(state, area);
    }
    let most_rows = area.height / 6;
    let waves_height = pane_height(state, Pane::Waves, 2, most_rows);
    let gates_height = pane_height(state, Pane::Gates, 2, most_rows);
    let [top, rest] =
        Layout::vertical([Length(waves_height.max(gates_height)), Fill(1)]).areas(area);
    let [waves, gates] = Layout::horizontal([Fill(1), Fill(1)]).areas(top);

    // Everything is counted, and not only the filtered rows, so that a filter moves no pane.
    let member_count = state.team().map_or(0, |team| team.members.len());
    let task_count = state.team().map_or(0, |team| team.graph.tasks.len());
    let team_height = height_for(member_count.max(state[Pane::Team].rows.len()))
        .clamp(BORDERS + 1, rest.height / 3);
    let shared = rest.height - team_height;
    let tasks_height = height_for(task_count + 1).clamp(shared / 3, shared * 3 / 5);
    let [tasks, team, messages] =
        Layout::vertical([Length(tasks_height), Length(team_height), Fill(1)]).areas(rest);
    [waves, tasks, gates, team, messages]
}

fn height_for(rows: usize) -> u16 {
    u16::try_from(rows)
        .unwrap_or(u16::MAX)
        .saturating_add(BORDERS)
}
