//! What the six panes share: the frame, the title, scrolling and the selection.

mod gates;
mod messages;
mod needs;
mod tasks;
mod team;
mod waves;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::cells::frame;
use super::{Theme, prose};
use crate::app::{Drawn, Pane, Row, State, Target};
use crate::model::count;

/// What a pane's file draws from.
struct View<'a> {
    state: &'a State,
    theme: &'a Theme,
    /// Only the visible ones.
    rows: &'a [Row],
    width: usize,
}

pub fn draw(
    state: &State,
    pane: Pane,
    theme: &Theme,
    top: &mut Option<Row>,
    area: Rect,
    buffer: &mut Buffer,
    drawn: &mut Drawn,
) {
    let is_focused = state.focus == pane;
    let inside = area.inner(Margin::new(1, 1));
    let has_heading = pane == Pane::Tasks && inside.height > 6;
    let height = usize::from(inside.height) - usize::from(has_heading);
    let (all, selected) = (&state[pane].rows, state[pane].position());

    // The first visible row is remembered by identity, so that a list holds still as it grows.
    let last_start = all.len().saturating_sub(height);
    let start = match selected {
        Some(selected) => {
            let remembered = all
                .iter()
                .position(|row| Some(row) == top.as_ref())
                .unwrap_or(selected);
            remembered
                .max((selected + 1).saturating_sub(height))
                .min(selected)
                .min(last_start)
        }
        None if pane == Pane::Messages => last_start,
        None if pane == Pane::Waves => waves::first_of_interest(state).min(last_start),
        None => 0,
    };
    *top = all.get(start).cloned();
    let rows = &all[start..all.len().min(start + height)];
    if is_focused {
        drawn.page_rows = height;
    }

    let (before, total) = if pane == Pane::Messages {
        (state.page.skipped, state.page.total)
    } else {
        (0, all.len())
    };
    let position = match selected {
        _ if total <= height => String::new(),
        Some(selected) => format!(" {} of {total} ", before + selected + 1),
        None if pane == Pane::Messages => format!(" {total} "),
        None => format!(" {} more ", total - rows.len()),
    };
    frame(theme, title(state, pane, theme), is_focused)
        .title_bottom(Line::raw(position).right_aligned())
        .render(area, buffer);

    drawn.targets.push((area, Target::Pane(pane)));
    drawn.targets.extend(
        inside
            .rows()
            .skip(has_heading.into())
            .zip(rows)
            .map(|(area, row)| (area, Target::Row(pane, row.clone()))),
    );
    let content = inside.inner(Margin::new(1, 0));
    let view = View {
        state,
        theme,
        rows,
        width: content.width.into(),
    };
    if rows.is_empty() {
        let lines = prose::plain(&why_empty(state, pane), view.width);
        return lines
            .into_iter()
            .zip(content.rows())
            .for_each(|(line, row)| line.style(theme.faint).render(row, buffer));
    }
    let lines = match (pane, state.team()) {
        (Pane::Needs, _) => needs::lines(&view, drawn),
        (_, None) => Vec::new(),
        (Pane::Waves, Some(team)) => waves::lines(&view, team),
        (Pane::Tasks, Some(team)) => tasks::lines(&view, team, has_heading),
        (Pane::Gates, Some(team)) => gates::lines(&view, team, drawn),
        (Pane::Team, Some(team)) => team::lines(&view, team),
        (Pane::Messages, Some(_)) => messages::lines(&view),
    };
    let cursor = selected.map(|selected| selected - start + usize::from(has_heading));
    for (index, (line, row)) in lines.into_iter().zip(content.rows()).enumerate() {
        line.render(row, buffer);
        if let Some(Row::Message(_, key)) = rows.get(index)
            && state
                .message(*key)
                .is_some_and(|message| state.is_new(message))
        {
            Span::styled("•", theme.accent).render(Rect { x: inside.x, ..row }, buffer);
        }
        if cursor == Some(index) {
            let whole = Rect {
                x: inside.x,
                width: inside.width,
                ..row
            };
            Span::styled("▸", theme.accent).render(whole, buffer);
            if is_focused {
                buffer.set_style(whole, theme.selected.not_dim());
            }
        }
    }
}

fn title(state: &State, pane: Pane, theme: &Theme) -> Line<'static> {
    let mut spans = vec![Span::raw(format!(
        " {} {} ",
        pane as usize + 1,
        pane.title()
    ))];
    let mut add = |text: Option<String>, style| {
        spans.extend(text.map(|text| Span::styled(format!("{text} "), style)))
    };
    if pane == Pane::Needs {
        let (requests, problems) = (state.waiting(), state.problems().count());
        let alerts: usize = state.teams().iter().map(|team| team.alerts.len()).sum();
        add(
            (requests > 0).then(|| format!("({requests})")),
            theme.attention.bold(),
        );
        add(
            (alerts > 0).then(|| format!("· {}", count(alerts, "alert"))),
            theme.attention,
        );
        add(
            (problems > 0).then(|| format!("· {}", count(problems, "problem"))),
            theme.bad,
        );
    }
    add(
        narrowing(state, pane).map(|narrowing| format!("· {narrowing}")),
        theme.attention,
    );
    add(
        Some(&state[pane].filter)
            .filter(|filter| !filter.is_empty())
            .map(|filter| format!("/{filter}")),
        theme.attention,
    );
    if pane == Pane::Messages {
        let new = state
            .page
            .messages
            .iter()
            .filter(|message| state.is_new(message))
            .count();
        let more = if new == state.page.messages.len() && state.page.skipped > 0 {
            "+"
        } else {
            ""
        };
        add(
            (new > 0).then(|| format!("· {new}{more} new")),
            theme.accent,
        );
        add(
            state
                .team()
                .filter(|team| team.unread_count > 0 && state.member().is_none())
                .map(|team| format!("· {} unread", team.unread_count)),
            theme.faint,
        );
    }
    add(
        (pane == Pane::Messages && state.page.searching).then(|| "searching…".to_owned()),
        theme.faint,
    );
    spans.into()
}

/// The selections in other panes that this one is narrowed to.
fn narrowing(state: &State, pane: Pane) -> Option<String> {
    let wave = state
        .wave()
        .filter(|_| matches!(pane, Pane::Tasks | Pane::Gates))
        .map(|wave| format!("wave {wave}"));
    let member = state
        .member()
        .filter(|_| matches!(pane, Pane::Tasks | Pane::Messages))
        .map(ToString::to_string);
    wave.into_iter()
        .chain(member)
        .reduce(|wave, member| format!("{wave}, {member}"))
}

fn why_empty(state: &State, pane: Pane) -> String {
    let Some(board) = &state.board else {
        return String::new();
    };
    if !state[pane].filter.is_empty() || narrowing(state, pane).is_some() {
        return format!(
            "Nothing matches. {} shows everything again.",
            state.keymap.first("clear")
        );
    }
    match pane {
        _ if board.loading => "Reading…",
        Pane::Needs => "Nothing is waiting on you. Plans, permissions, questions and alerts appear here.",
        Pane::Waves => "No waves. They follow from the tasks.",
        Pane::Tasks if state.team().is_some_and(|team| !team.has_inboxes()) => "No tasks.",
        Pane::Tasks => "No tasks. Claude Code keeps a task list only with CLAUDE_CODE_ENABLE_TODO_TOOLS=1, which `wavedeck setup` offers to set.",
        Pane::Gates => "No gates. A task titled GATE is one, as is a test result on the bus.",
        Pane::Team => "No members. Teammates appear as the lead starts them.",
        Pane::Messages => "No messages yet.",
    }
    .to_owned()
}
