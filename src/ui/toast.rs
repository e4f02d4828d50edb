//! The short message above the footer that says how the last action went.

use ratatui::layout::{Margin, Rect};

use super::{Canvas, prose};
use crate::app::State;

/// The rows that the toast takes from `body`: what its text needs, up to a quarter of them.
pub fn height(state: &State, body: Rect) -> u16 {
    let Some(toast) = &state.toast else { return 0 };
    let needed = prose::plain(&toast.text, text_width(body)).len();
    let most = (body.height / 4).max(1);
    u16::try_from(needed).unwrap_or(most).min(most)
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let Some(toast) = &state.toast else { return };
    let style = if toast.is_error {
        theme.bad.bold()
    } else {
        theme.person
    };
    let lines = prose::plain(&toast.text, text_width(area));
    for (line, row) in lines.into_iter().zip(area.inner(Margin::new(1, 0)).rows()) {
        canvas.render(line.style(style), row);
    }
}

fn text_width(area: Rect) -> usize {
    usize::from(area.width).saturating_sub(2)
}
