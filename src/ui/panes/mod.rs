//! What the six panes share: the border, the title, scrolling and the selection.

mod gates;
mod messages;
mod needs;
mod overview;
mod tasks;
mod team;
mod title;
mod waves;

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

pub use needs::problem_in;
pub use waves::wave_name;

use super::cells::bordered;
use super::{Canvas, Theme};
use crate::app::{Drawn, Pane, Row, State, Target};
use crate::model::{EmptyPaneAdvice, TeamState};

/// What one pane's lines are made from.
struct PaneView<'a> {
    state: &'a State,
    theme: &'a Theme,
    /// The rows that are visible.
    rows: &'a [Row],
    width: usize,
}

/// `top_row` is the first row that was visible in the last frame, and is updated for this one.
pub fn draw(canvas: &mut Canvas, pane: Pane, top_row: &mut Option<Row>, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let is_focused = state.focus == pane;
    let inside = area.inner(Margin::new(1, 1));
    let has_heading = match (pane, state.team()) {
        // In a short pane, the heading must not take a task's row.
        (Pane::Tasks, Some(team)) => usize::from(inside.height) > team.graph.tasks.len().min(6),
        (Pane::Overview, _) => usize::from(inside.height) > state.teams().len().min(6),
        _ => false,
    };
    let height = usize::from(inside.height) - usize::from(has_heading);
    if is_focused {
        canvas.drawn.page_rows = height;
    }

    if pane == Pane::Team {
        canvas.drawn.team_rows = Some(height);
    }

    let all_rows = &state[pane].rows;
    let start = first_visible_index(state, pane, top_row.as_ref(), height);
    *top_row = all_rows.get(start).cloned();
    let rows = &all_rows[start..all_rows.len().min(start + height)];

    let position = Line::raw(position_text(state, pane, height)).right_aligned();
    let title = title::line(state, pane, theme, inside.width.into());
    let block = bordered(theme, title, is_focused);
    canvas.render(block.title_bottom(position), area);
    canvas.drawn.targets.push((area, Target::Pane(pane)));

    let content = inside.inner(Margin::new(1, 0));
    if rows.is_empty() {
        canvas.render_placeholder(&why_empty(canvas, pane), content);
        return;
    }
    let view = PaneView {
        state,
        theme,
        rows,
        width: content.width.into(),
    };
    let lines = pane_lines(&view, pane, has_heading, &mut canvas.drawn);
    canvas.render_lines(&lines, content);

    let selected = state[pane].position();
    let row_areas = inside.rows().skip(has_heading.into());
    for (index, (row, row_area)) in (start..).zip(rows.iter().zip(row_areas)) {
        canvas
            .drawn
            .targets
            .push((row_area, Target::Row(pane, row.clone())));
        if selected == Some(index) {
            canvas.render(Span::styled("▸", theme.accent), row_area);
            if is_focused {
                canvas.buffer.set_style(row_area, theme.selected.not_dim());
            }
        } else if is_new_message(state, row) {
            canvas.render(Span::styled("•", theme.accent), row_area);
        }
    }
}

fn pane_lines(
    view: &PaneView,
    pane: Pane,
    has_heading: bool,
    drawn: &mut Drawn,
) -> Vec<Line<'static>> {
    match (pane, view.state.team()) {
        (Pane::Needs, _) => needs::lines(view, drawn),
        (Pane::Overview, _) => overview::lines(view, has_heading),
        (_, None) => Vec::new(),
        (Pane::Waves, Some(team)) => waves::lines(view, team),
        (Pane::Tasks, Some(team)) => tasks::lines(view, team, has_heading),
        (Pane::Gates, Some(team)) => gates::lines(view, team, drawn),
        (Pane::Team, Some(team)) => team::lines(view, team),
        (Pane::Messages, Some(_)) => messages::lines(view),
    }
}

/// Scrolls as little as will keep the selection in view. The top row is remembered by what it is and
/// not by its number, so that a list holds still as it grows.
fn first_visible_index(state: &State, pane: Pane, top_row: Option<&Row>, height: usize) -> usize {
    let rows = &state[pane].rows;
    let wanted = match (state[pane].position(), pane) {
        (Some(selected), _) => {
            let remembered = rows.iter().position(|row| Some(row) == top_row);
            let earliest = (selected + 1).saturating_sub(height);
            remembered.unwrap_or(selected).max(earliest).min(selected)
        }
        (None, Pane::Messages) => rows.len(),
        (None, Pane::Waves) => waves::index_before_current(state),
        (None, _) => 0,
    };
    wanted.min(rows.len().saturating_sub(height))
}

/// The text in the bottom border, such as "3 of 40". It is empty when every row is visible.
fn position_text(state: &State, pane: Pane, height: usize) -> String {
    // The rows of Messages are only one page of all the messages.
    let (skipped, total) = match pane {
        Pane::Messages => (state.page.skipped, state.page.total),
        _ => (0, state[pane].rows.len()),
    };
    if total <= height {
        return String::new();
    }
    match state[pane].position() {
        Some(selected) => format!(" {} of {total} ", skipped + selected + 1),
        None if pane == Pane::Messages => format!(" {total} in all "),
        None => format!(" {} more ", total - height),
    }
}

fn is_new_message(state: &State, row: &Row) -> bool {
    let Row::Message(_, key) = row else {
        return false;
    };
    state
        .message(*key)
        .is_some_and(|message| state.is_new(message))
}

/// What a pane says in place of rows when it has none.
fn why_empty(canvas: &Canvas, pane: Pane) -> String {
    let state = canvas.state;
    let Some(board) = &state.board else {
        return String::new();
    };
    if !state[pane].filter.is_empty() || !title::narrowed_to(state, pane).is_empty() {
        let key = state.keymap.first("clear");
        return format!("Nothing matches. {key} shows everything again.");
    }
    if board.loading {
        return "Reading…".to_owned();
    }
    let advice = advice_for_team(state).unwrap_or_default();
    let lacks_task_list =
        !canvas.task_list_advice.is_empty() && state.team().is_some_and(|team| team.has_inboxes());
    let text = match pane {
        Pane::Needs => "Nothing is waiting on you. Plans, permissions and questions appear here.",
        Pane::Waves => "No waves yet. A wave is the tasks that can be worked on at the same time.",
        Pane::Tasks if lacks_task_list => &format!("No tasks. {}", canvas.task_list_advice),
        Pane::Tasks => &format!("No tasks. {}", advice.tasks),
        Pane::Gates => &format!("No gates. {}", advice.gates),
        Pane::Team => &format!("No members. {}", advice.members),
        Pane::Messages => "No messages yet.",
        Pane::Overview => "No team or session is running.",
    };
    text.to_owned()
}

/// A framework's advice comes before the client's. A team that has ended gets none.
fn advice_for_team(state: &State) -> Option<EmptyPaneAdvice> {
    let team = state.team()?;
    if team.state == TeamState::Ended {
        return None;
    }
    let in_use = team.parts.last()?.system;
    let mut all = state.empty_pane_advice.iter();
    Some(all.find(|(system, _)| *system == in_use)?.1)
}
