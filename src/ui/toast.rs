//! The short message above the footer that says how the last action went.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::{Canvas, prose};
use crate::app::State;

/// The toast, or else the offer to a person who has been away, wrapped for `area`.
fn lines(state: &State, area: Rect) -> Vec<Line<'static>> {
    let width = text_width(area);
    match &state.toast {
        Some(toast) => prose::plain(&toast.text, width),
        None => match state.recap_offer() {
            Some(offer) => prose::plain(&offer, width),
            None => Vec::new(),
        },
    }
}

/// The rows that the toast takes from `body`: what its text needs, up to a quarter of them.
pub fn height(state: &State, body: Rect) -> u16 {
    let needed = lines(state, body).len();
    let most = (body.height / 4).max(1);
    u16::try_from(needed).unwrap_or(most).min(most)
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let style = if state.toast.as_ref().is_some_and(|toast| toast.is_error) {
        theme.bad.bold()
    } else {
        theme.person
    };
    let rows = area.inner(Margin::new(1, 0)).rows();
    for (line, row) in lines(state, area).into_iter().zip(rows) {
        canvas.render(line.style(style), row);
    }
}

fn text_width(area: Rect) -> usize {
    usize::from(area.width).saturating_sub(2)
}
