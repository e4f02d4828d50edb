//! Where the panes and the preview go. All six panes fit from 60x18; below that, only the focused
//! one is shown.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::cells::column_width;
use crate::app::{Pane, State};

/// From this width, Waves and Gates stand beside Tasks and not above it.
const WIDE_FROM: u16 = 100;
/// From this width, the preview stands beside the panes.
const PREVIEW_FROM: u16 = 140;
/// The rows that a pane's top and bottom borders take.
const BORDERS: u16 = 2;
/// From this height, Team stands over Messages when the preview is beside them.
const STACKED_FROM: u16 = 24;
/// With fewer rows under a prompt, only Team and Messages are shown.
const LEAST_HEIGHT_FOR_FIVE_PANES: u16 = 14;
const LEAST_MESSAGE_ROWS: u16 = 4;
/// A longer name of a gate or a member widens its pane no further.
const MOST_NAME_WIDTH: usize = 32;
/// The columns for a pane's frame and a gate's glyph and status.
const GATE_WITHOUT_NAME: u16 = 18;
/// The columns for a pane's frame, a member's state, and the start of what it is doing.
const MEMBER_WITHOUT_NAME: u16 = 35;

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
    let needs_height = height_of_needs_you(state, area);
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
        if lists.height < STACKED_FROM {
            narrow_layout(state, lists)
        } else {
            stacked_layout(state, lists)
        }
    } else {
        layout_for_width(state, rest)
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
    if rest.height < LEAST_HEIGHT_FOR_FIVE_PANES {
        let [team, messages] = Layout::horizontal([Fill(2), Fill(3)]).areas(rest);
        areas
            .panes
            .extend([(Pane::Team, team), (Pane::Messages, messages)]);
        return areas;
    }
    let others = layout_for_width(state, rest);
    areas
        .panes
        .extend(Pane::OF_TEAM.into_iter().skip(1).zip(others));
    areas
}

/// Needs you takes up to a quarter of the screen, and more if no other pane wants it.
fn height_of_needs_you(state: &State, area: Rect) -> u16 {
    let least_rows = if area.height < 26 { 1 } else { 3 };
    let others = if state.shows_overview {
        WantedHeight::of(state, Pane::Overview).height
    } else {
        let [top, tasks, team, messages] = stacked_heights(state);
        total_height(&[top, tasks, team.beside(messages)])
    };
    let most = (area.height / 4 + 1).max(area.height.saturating_sub(others));
    let wanted = WantedHeight::of(state, Pane::Needs).height;
    wanted.min(most).max(least_rows + BORDERS)
}

/// The height that a pane wants, and how it fares against the others when not all can have theirs.
#[derive(Clone, Copy)]
struct WantedHeight {
    height: u16,
    weight: u16,
}

impl WantedHeight {
    /// Everything is counted, and not only the filtered rows, so that a filter moves no pane.
    fn of(state: &State, pane: Pane) -> Self {
        let listed = state[pane].rows.len();
        // An empty pane wants a few rows, to say what will appear in it.
        let (rows, weight) = match (pane, state.team()) {
            (Pane::Needs, _) | (_, None) => (listed.max(1), 1),
            (Pane::Overview, _) => (state.teams().len() + 1, 1),
            (Pane::Waves, Some(team)) if team.graph.waves.is_empty() => (4, 2),
            (Pane::Waves, Some(team)) => (team.graph.waves.len(), 2),
            (Pane::Gates, Some(team)) if team.gates.is_empty() => (listed.max(3), 2),
            (Pane::Gates, Some(team)) => (team.gates.len().max(listed).max(2), 2),
            (Pane::Tasks, Some(team)) => (team.graph.tasks.len().max(1) + 1, 4),
            (Pane::Team, Some(team)) => (team.members.len().max(listed).max(1), 5),
            (Pane::Messages, Some(team)) => (team.message_count.max(2), 3),
        };
        Self {
            height: rows.min(usize::from(u8::MAX)) as u16 + BORDERS,
            weight: if state.focus == pane {
                weight * 2
            } else {
                weight
            },
        }
    }

    /// For two panes that stand side by side.
    fn beside(self, other: Self) -> Self {
        Self {
            height: self.height.max(other.height),
            weight: self.weight.max(other.weight),
        }
    }

    /// For two panes of which one stands over the other.
    fn over(self, other: Self) -> Self {
        Self {
            height: self.height + other.height,
            weight: self.weight + other.weight,
        }
    }
}

fn total_height(wanted: &[WantedHeight]) -> u16 {
    wanted.iter().map(|pane| pane.height).sum()
}

/// Hands out the area's rows one at a time, each to the pane that has the fewest for its weight and
/// still wants more. The last pane gets the rows that nobody wants.
fn share_rows<const N: usize>(area: Rect, wanted: [WantedHeight; N]) -> [Rect; N] {
    let mut heights = [BORDERS + 1; N];
    for _ in heights.iter().sum()..area.height {
        let wanting = (0..N).filter(|&index| heights[index] < wanted[index].height);
        let share = |&index: &usize| {
            u32::from(heights[index] - BORDERS) * 1000 / u32::from(wanted[index].weight)
        };
        let next = wanting.min_by_key(share).unwrap_or(N - 1);
        heights[next] += 1;
    }
    Layout::vertical(heights.map(Length)).areas(area)
}

/// The areas of Waves, Tasks, Gates, Team and Messages. Every layout gives them in that order.
fn layout_for_width(state: &State, area: Rect) -> [Rect; 5] {
    if area.width >= WIDE_FROM {
        wide_layout(state, area)
    } else {
        narrow_layout(state, area)
    }
}

/// Waves over Gates, beside Tasks. Under them, Team beside Messages.
fn wide_layout(state: &State, area: Rect) -> [Rect; 5] {
    let wanted_by = |pane| WantedHeight::of(state, pane);
    let side = [wanted_by(Pane::Waves), wanted_by(Pane::Gates)];
    let upper = side[0].over(side[1]).beside(wanted_by(Pane::Tasks));
    let lower = wanted_by(Pane::Team).beside(wanted_by(Pane::Messages));
    let [upper, _] = share_rows(area, [upper, lower]);
    // Waves and Gates each need their borders and a row.
    let upper_height = upper.height.max(2 * (BORDERS + 1));
    let [upper, lower] = Layout::vertical([Length(upper_height), Fill(1)]).areas(area);

    let gates = state.team().into_iter().flat_map(|team| &team.gates);
    let gate_names = column_width(gates.map(|gate| gate.name.as_str()), 0, MOST_NAME_WIDTH) as u16;
    let side_width = (gate_names + GATE_WITHOUT_NAME)
        .min(area.width / 3)
        .max((area.width / 4).clamp(30, 44));
    let [side_area, tasks] = Layout::horizontal([Length(side_width), Fill(1)]).areas(upper);
    let [waves, gates] = share_rows(side_area, side);

    let team_width = team_width(state, area).max((area.width * 3 / 8).min(64));
    let [team, messages] = Layout::horizontal([Length(team_width), Fill(1)]).areas(lower);
    [waves, tasks, gates, team, messages]
}

/// The width in which Team shows each member's name, state and activity, up to half of the area's.
fn team_width(state: &State, area: Rect) -> u16 {
    let members = state.team().into_iter().flat_map(|team| &team.members);
    let names = column_width(members.map(|member| member.label()), 4, MOST_NAME_WIDTH) as u16;
    (names + MEMBER_WITHOUT_NAME).min(area.width / 2)
}

/// Waves beside Gates, then Tasks, then Team and Messages. Those two stand side by side only when
/// there are too few rows for both, and then the one with the focus is the wider.
fn narrow_layout(state: &State, area: Rect) -> [Rect; 5] {
    let [top, tasks, team, messages] = stacked_heights(state);
    if total_height(&[top, tasks, team]) + LEAST_MESSAGE_ROWS + BORDERS <= area.height {
        return stacked_layout(state, area);
    }
    let [top, tasks, bottom] = share_rows(area, [top, tasks, team.beside(messages)]);
    let [waves, gates] = waves_beside_gates(top);
    let team_width = match state.focus {
        Pane::Team => area.width * 3 / 5,
        Pane::Messages => area.width * 2 / 5,
        _ => team_width(state, area),
    };
    let [team, messages] = Layout::horizontal([Length(team_width), Fill(1)]).areas(bottom);
    [waves, tasks, gates, team, messages]
}

/// Waves beside Gates, then Tasks, Team and Messages, each as wide as the area.
fn stacked_layout(state: &State, area: Rect) -> [Rect; 5] {
    let [top, tasks, team, messages] = share_rows(area, stacked_heights(state));
    let [waves, gates] = waves_beside_gates(top);
    [waves, tasks, gates, team, messages]
}

fn waves_beside_gates(area: Rect) -> [Rect; 2] {
    Layout::horizontal([Fill(2), Fill(3)]).areas(area)
}

fn stacked_heights(state: &State) -> [WantedHeight; 4] {
    let wanted_by = |pane| WantedHeight::of(state, pane);
    [
        wanted_by(Pane::Waves).beside(wanted_by(Pane::Gates)),
        wanted_by(Pane::Tasks),
        wanted_by(Pane::Team),
        wanted_by(Pane::Messages),
    ]
}
