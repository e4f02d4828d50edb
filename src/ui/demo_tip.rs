//! The demo's line that says what to try next.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::Canvas;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    if let Some(tip) = &state.demo_tip {
        let line = Line::from(vec![
            Span::styled(" DEMO ", theme.attention.reversed()),
            Span::styled(format!(" {tip}"), theme.attention.bold()),
        ]);
        canvas.render(line, area);
    }
}
