//! What a first run shows when there is no team.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::app::State;
use crate::ui::cells::{Cells, frame};
use crate::ui::{Theme, prose};

const WIDTH: u16 = 96;
const LABELS: usize = 19;
const OTHERS_SHOWN: usize = 4;

pub fn draw(state: &State, theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let Some(board) = &state.board else { return };
    let block = frame(theme, Line::default(), false);
    let column = block
        .inner(area)
        .centered_horizontally(Constraint::Length(WIDTH.min(area.width.saturating_sub(4))));
    let width = usize::from(column.width);
    let row = |label: &str, text: &str, style| {
        Cells::new(width)
            .column(&format!("  {label}"), LABELS, style)
            .fill(text, Style::new())
    };
    let heading = |text| [Line::default(), Line::styled(text, theme.strong)];

    let title = format!(
        "No team yet in {}. One appears here as soon as it starts.",
        state.places.project
    );
    let mut lines = prose::wrap(&Line::from(Span::styled(title, theme.strong)), width);
    lines.push(Line::default());
    lines.push(row(
        "wavedeck demo",
        "Supervise a scripted team. It needs no account.",
        theme.accent,
    ));
    if !board.hook_installed && !state.read_only {
        lines.push(row(
            "wavedeck setup",
            &format!(
                "Make plans wait for you. {} here does it too.",
                state.keymap.first("hold-plans")
            ),
            theme.accent,
        ));
    }
    lines.push(row(
        "wavedeck doctor",
        "Check the set-up, if you expected a team.",
        theme.accent,
    ));
    if !board.elsewhere.is_empty() {
        lines.extend(heading(
            "Teams in other projects, which wavedeck --all shows",
        ));
        let others = board.elsewhere.iter().take(OTHERS_SHOWN);
        lines.extend(others.map(|(name, project)| {
            row(
                name,
                &crate::model::Text::line(&project.to_string_lossy()),
                theme.faint,
            )
        }));
        lines.extend(
            board
                .elsewhere
                .get(OTHERS_SHOWN..)
                .filter(|rest| !rest.is_empty())
                .map(|rest| row("", &format!("and {} more", rest.len()), theme.faint)),
        );
    }
    lines.extend(heading("Looked for"));
    lines.extend(
        state
            .places
            .searched
            .iter()
            .map(|(system, place)| row(system, place, theme.faint)),
    );

    let text = column.centered_vertically(Constraint::Length(lines.len() as u16));
    block.render(area, buffer);
    for (line, row) in lines.iter().zip(text.rows()) {
        line.render(row, buffer);
    }
}
