//! What a first run shows when there is no team.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use crate::app::State;
use crate::model::{Board, Text};
use crate::ui::cells::{RowBuilder, bordered};
use crate::ui::{Canvas, Theme, prose};

const MAX_WIDTH: u16 = 96;
const LABEL_WIDTH: usize = 19;
const MAX_OTHER_TEAMS: usize = 4;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let Some(board) = &state.board else { return };
    let block = bordered(theme, Line::default(), false);
    let width = MAX_WIDTH.min(area.width.saturating_sub(4));
    let column = block
        .inner(area)
        .centered_horizontally(Constraint::Length(width));
    let lines = lines(state, board, theme, column.width.into());
    let text_area = column.centered_vertically(Constraint::Length(lines.len() as u16));
    canvas.render(block, area);
    canvas.render_lines(&lines, text_area);
}

fn lines(state: &State, board: &Board, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let row = |label: &str, text: &str, label_style| {
        RowBuilder::new(width)
            .column(&format!("  {label}"), LABEL_WIDTH, label_style)
            .fill(text, Style::new())
    };
    let heading = |text| [Line::default(), Line::styled(text, theme.strong)];

    let project = &state.places.project;
    let title = format!("No team yet in {project}. One appears here as soon as it starts.");
    let mut lines = prose::wrap(&Line::styled(title, theme.strong), width);
    lines.push(Line::default());
    let text = "Try wavedeck on a pretend team. It needs no account.";
    lines.push(row("wavedeck demo", text, theme.accent));
    if !board.hook_installed && !state.read_only {
        let key = state.keymap.first("hold-plans");
        let text = format!("Make plans wait for your approval (or press {key}).");
        lines.push(row("wavedeck setup", &text, theme.accent));
    }
    let text = "Find out why, if you expected a team here.";
    lines.push(row("wavedeck doctor", text, theme.accent));

    if !board.elsewhere.is_empty() {
        lines.extend(heading(
            "Teams in other projects, which wavedeck --all shows",
        ));
        for (name, project) in board.elsewhere.iter().take(MAX_OTHER_TEAMS) {
            let project = Text::line(&project.to_string_lossy());
            lines.push(row(name, &project, theme.faint));
        }
        let left_out = board.elsewhere.len().saturating_sub(MAX_OTHER_TEAMS);
        if left_out > 0 {
            lines.push(row("", &format!("and {left_out} more"), theme.faint));
        }
    }
    lines.extend(heading("Looked for"));
    for (system, place) in &state.places.searched {
        lines.push(row(system, place, theme.faint));
    }
    lines
}
