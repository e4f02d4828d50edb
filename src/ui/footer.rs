//! The bottom line: the keys that apply now.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::Canvas;
use super::cells::cursor;
use super::fitted_line::FittedLine;
use crate::app::{COMMANDS, Command, Dialog};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let mut line = FittedLine::default();
    if let Some(Dialog::Filter) = state.dialog {
        let typed = match (&state.changes, &state.transcript) {
            (Some(view), _) => &view.search,
            (None, Some(view)) => &view.search,
            (None, None) if let Some(reading) = &state.reading => &reading.search.text,
            (None, None) => &state[state.focus].filter,
        };
        let typed = Span::styled(format!("/{typed}"), theme.strong);
        line.push(0, vec![typed, cursor()]);
    }
    let context = state.context();
    for command in COMMANDS {
        if command.contexts.contains(&context)
            && command.obstacle(state).is_none()
            && let Some(key) = state.keymap.of(command.name).first()
            && let Some(label) = command.label(state, &canvas.drawn)
        {
            let key = Span::styled(key.clone(), theme.accent.bold());
            line.push(drop_order(command), vec![key, format!(" {label}").into()]);
        }
    }
    let gap = if area.width < 100 { 2 } else { 3 };
    canvas.render(line.fit(gap, area.width.into()), area);
}

/// On a narrow screen, the keys for leaving, for help and for deciding are kept the longest.
fn drop_order(command: &Command) -> u8 {
    match command.name {
        "help" | "quit" | "back" | "keep-draft" => 0,
        "approve" | "reject" | "comment" | "plan-lines" | "send-comments" => 1,
        "palette" | "allow-for-session" => 2,
        "select-lines" => 4,
        _ => 3,
    }
}
