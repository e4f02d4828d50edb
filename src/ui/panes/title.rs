//! A pane's title: its number and name, what narrows it, and its counts.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::app::{Pane, State};
use crate::model::count;
use crate::ui::Theme;

pub fn line(state: &State, pane: Pane, theme: &Theme, width: usize) -> Line<'static> {
    let index = Pane::OF_TEAM.iter().position(|other| *other == pane);
    let number = index.map_or(0, |index| index + 1);
    let mut title = Line::raw(format!(" {number} {} ", pane.title()));
    if pane == Pane::Needs {
        add_needs_counts(&mut title, state, theme);
    }
    let selections = narrowed_to(state, pane);
    if !selections.is_empty() {
        let text = format!("· {}", selections.join(", "));
        add(&mut title, &text, theme.attention);
    }
    let filter = &state[pane].filter;
    if !filter.is_empty() {
        add(&mut title, &format!("/{filter}"), theme.attention);
    }
    if pane == Pane::Messages {
        add_message_counts(&mut title, state, theme, width);
    }
    title
}

fn add(title: &mut Line, text: &str, style: Style) {
    title.push_span(Span::styled(format!("{text} "), style));
}

fn add_needs_counts(title: &mut Line, state: &State, theme: &Theme) {
    let requests = state.waiting();
    if requests > 0 {
        add(title, &format!("({requests})"), theme.attention.bold());
    }
    let alerts: usize = state.teams().iter().map(|team| team.alerts.len()).sum();
    if alerts > 0 {
        let text = format!("· {}", count(alerts, "alert"));
        add(title, &text, theme.attention);
    }
    let problems = state.problems().count();
    if problems > 0 {
        let text = format!("· {}", count(problems, "problem"));
        add(title, &text, theme.bad);
    }
}

fn add_message_counts(title: &mut Line, state: &State, theme: &Theme, width: usize) {
    let page = &state.page;
    let new = page
        .messages
        .iter()
        .filter(|message| state.is_new(message))
        .count();
    if new > 0 {
        let may_be_more = new == page.messages.len() && page.skipped > 0;
        let plus = if may_be_more { "+" } else { "" };
        add(title, &format!("· {new}{plus} new"), theme.accent);
    }
    if let Some(team) = state.team()
        && team.unread_count > 0
        && state.selected_member().is_none()
    {
        let text = format!("· {} unread by agents", team.unread_count);
        // The rows say "unread" too, so a narrow pane loses nothing without this count.
        if title.width() + text.width() < width {
            add(title, &text, theme.faint);
        }
    }
    if page.searching {
        add(title, "searching…", theme.faint);
    }
}

/// The wave and the member, selected in other panes, to which this pane's rows are limited.
pub fn narrowed_to(state: &State, pane: Pane) -> Vec<String> {
    let mut selections = Vec::new();
    if matches!(pane, Pane::Tasks | Pane::Gates)
        && let Some(wave) = state.selected_wave()
    {
        selections.push(format!("wave {wave}"));
    }
    if matches!(pane, Pane::Tasks | Pane::Messages)
        && let Some(member) = state.selected_member()
    {
        selections.push(member.to_string());
    }
    selections
}
