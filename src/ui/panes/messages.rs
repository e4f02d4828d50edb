//! Messages, the newest at the bottom.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::View;
use crate::app::Row;
use crate::model::{Message, MessageKind, WAVEDECK, is_person};
use crate::ui::cells::{Cells, short_name, widest};

pub fn lines(view: &View) -> Vec<Line<'static>> {
    let View { state, theme, .. } = *view;
    let find = |row: &Row| {
        if let Row::Message(_, key) = row {
            state.message(*key)
        } else {
            None
        }
    };
    let messages: Vec<&Message> = view.rows.iter().filter_map(find).collect();

    let clock = |message: &Message| {
        message
            .time
            .map(|time| time.clock(state.now, state.zone))
            .unwrap_or_default()
    };
    let route = |message: &Message| match &message.to {
        // The hook's own notices are not the person's words.
        Some(to) if message.kind == MessageKind::Event && message.from == WAVEDECK => {
            format!("{WAVEDECK} → {}", short_name(to))
        }
        Some(to) => format!("{} → {}", short_name(&message.from), short_name(to)),
        None => short_name(&message.from).to_owned(),
    };
    let clocks = if view.width < 52 {
        0
    } else {
        widest(messages.iter().map(|message| clock(message)), 0, 6)
    };
    let routes = widest(
        messages.iter().map(|message| route(message)),
        0,
        view.width * 2 / 5,
    );

    let line = |message: &Message| {
        let involves_person =
            is_person(&message.from) || message.to.as_deref().is_some_and(is_person);
        let is_talk = involves_person
            || matches!(
                message.kind,
                MessageKind::Message | MessageKind::Plan | MessageKind::Permission
            );
        // A plan's first line has its title, which the rest repeats.
        let text = message.text.trim_start();
        let text = match text.split_once("\n\n") {
            Some((title, _)) if message.kind == MessageKind::Plan => title,
            _ => text,
        };
        Cells::new(view.width)
            .column(&clock(message), clocks, theme.faint)
            .column(
                &route(message),
                routes,
                if involves_person {
                    theme.person
                } else {
                    theme.accent
                },
            )
            .last(
                message
                    .mark
                    .as_ref()
                    .map_or(Span::raw(""), |mark| theme.mark(mark)),
                4,
            )
            .fill(text, if is_talk { Style::new() } else { theme.faint })
    };
    messages.into_iter().map(line).collect()
}
