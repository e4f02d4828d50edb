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
    let all = &state[pane].rows;
    let selected = state[pane].position();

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
        for (line, row) in lines.into_iter().zip(content.rows()) {
            line.style(theme.faint).render(row, buffer);
        }
        return;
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
    let mut add = |text: String, style| spans.push(Span::styled(format!("{text} "), style));
    if pane == Pane::Needs {
        let requests = state.waiting();
        if requests > 0 {
            add(format!("({requests})"), theme.attention.bold());
        }
        let alerts: usize = state.teams().iter().map(|team| team.alerts.len()).sum();
        if alerts > 0 {
            add(format!("· {}", count(alerts, "alert")), theme.attention);
        }
        let problems = state.problems().count();
        if problems > 0 {
            add(format!("· {}", count(problems, "problem")), theme.bad);
        }
    }
    if let Some(narrowing) = narrowing(state, pane) {
        add(format!("· {narrowing}"), theme.attention);
    }
    if !state[pane].filter.is_empty() {
        add(format!("/{}", state[pane].filter), theme.attention);
    }
    if pane == Pane::Messages {
        let page = &state.page;
        let new = page
            .messages
            .iter()
            .filter(|message| state.is_new(message))
            .count();
        if new > 0 {
            let may_be_more = new == page.messages.len() && page.skipped > 0;
            let plus = if may_be_more { "+" } else { "" };
            add(format!("· {new}{plus} new"), theme.accent);
        }
        if let Some(team) = state.team()
            && team.unread_count > 0
            && state.member().is_none()
        {
            add(format!("· {} unread", team.unread_count), theme.faint);
        }
        if page.searching {
            add("searching…".to_owned(), theme.faint);
        }
    }
    spans.into()
}

/// The selections in other panes that this one is narrowed to.
fn narrowing(state: &State, pane: Pane) -> Option<String> {
    let mut selections = Vec::new();
    if matches!(pane, Pane::Tasks | Pane::Gates)
        && let Some(wave) = state.wave()
    {
        selections.push(format!("wave {wave}"));
    }
    if matches!(pane, Pane::Tasks | Pane::Messages)
        && let Some(member) = state.member()
    {
        selections.push(member.to_string());
    }
    if selections.is_empty() {
        None
    } else {
        Some(selections.join(", "))
    }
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
