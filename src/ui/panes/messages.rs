//! Messages, the newest at the bottom.

use ratatui::style::Style;
use ratatui::text::Line;

use super::PaneView;
use crate::app::{Row, State};
use crate::model::{Message, MessageKind, WAVEDECK, is_person};
use crate::ui::cells::{RowBuilder, column_width, short_name};

/// A narrower pane leaves out the times.
const TIMES_FROM_WIDTH: usize = 52;
/// Two longer names are cut, so that they do not push every row's text aside.
const MOST_NAMES_WIDTH: usize = 40;

pub fn lines(view: &PaneView) -> Vec<Line<'static>> {
    let PaneView { state, theme, .. } = *view;
    let mut messages = Vec::new();
    for row in view.rows {
        if let Row::Message(_, key) = row
            && let Some(message) = state.message(*key)
        {
            messages.push(message);
        }
    }
    let mut time_width = 0;
    if view.width >= TIMES_FROM_WIDTH {
        time_width = column_width(messages.iter().map(|message| time(state, message)), 0, 6);
    }
    let all_names = messages.iter().map(|message| names(view, message));
    let names_width = column_width(all_names, 0, (view.width * 3 / 5).min(MOST_NAMES_WIDTH));

    let mut lines = Vec::new();
    for message in messages {
        let (names_style, text_style) = if involves_person(message) {
            (theme.person, Style::new())
        } else if is_conversation(message) {
            (theme.accent, Style::new())
        } else {
            (theme.accent, theme.faint)
        };
        let mut row = RowBuilder::new(view.width)
            .column(&time(state, message), time_width, theme.faint)
            .column(&names(view, message), names_width, names_style);
        if let Some(mark) = &message.mark {
            row = row.right(theme.mark(mark), 4);
        }
        lines.push(row.fill_with_words(&preview(message), text_style));
    }
    lines
}

fn time(state: &State, message: &Message) -> String {
    match message.time {
        Some(time) => time.clock(state.now, state.zone),
        None => String::new(),
    }
}

/// The sender and the recipient, such as "api → lead".
fn names(view: &PaneView, message: &Message) -> String {
    let short = |name| short_name(view.state.team(), name);
    match &message.to {
        // The hook's own notices are not the person's words, so they are not from "you".
        Some(to) if message.kind == MessageKind::Event && message.from == WAVEDECK => {
            format!("{WAVEDECK} → {}", short(to))
        }
        Some(to) => format!("{} → {}", short(&message.from), short(to)),
        None => short(&message.from).to_owned(),
    }
}

fn involves_person(message: &Message) -> bool {
    is_person(&message.from) || message.to.as_deref().is_some_and(is_person)
}

/// Whether it is something that an agent said or asked, and not a routine notice.
fn is_conversation(message: &Message) -> bool {
    matches!(
        message.kind,
        MessageKind::Message | MessageKind::Plan | MessageKind::Permission
    )
}

/// The text for a message's row. For a plan it is the first paragraph, which has the plan's title.
fn preview(message: &Message) -> String {
    let shown = message.shown_text();
    let text = shown.trim_start();
    match text.split_once("\n\n") {
        Some((title, _)) if message.kind == MessageKind::Plan => title.to_owned(),
        _ => text.replace("\n\n", " · "),
    }
}
