//! The note editor, confirmations, pickers and the help.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding, Widget};

use strum::VariantArray;

use super::cells::{Cells, clip, frame, widest};
use super::{LEAST_READABLE_WIDTH, Theme, prose};
use crate::app::{COMMANDS, Command, Confirm, Dialog, Drawn, Group, Picker, State};
use crate::model::{Needle, Step};

const WIDTH: u16 = 80;
const PICKER_ROWS: usize = 16;
/// A confirmation with fewer rows than this shows nothing of what it does.
const LEAST_CONFIRMATION_ROWS: usize = 4;

/// A note goes under what it is about, and covers none of it.
pub fn make_room_for_note(state: &State, body: Rect) -> (Rect, Rect) {
    let height = if matches!(state.dialog, Some(Dialog::Note(_))) {
        (body.height / 4).clamp(3, 7)
    } else {
        0
    };
    Layout::vertical([Constraint::Fill(1), Constraint::Length(height)])
        .areas(body)
        .into()
}

pub fn draw(
    state: &State,
    theme: &Theme,
    body: Rect,
    note_area: Rect,
    buffer: &mut Buffer,
    drawn: &mut Drawn,
) {
    let width = usize::from(WIDTH.min(body.width).saturating_sub(4));
    let height = usize::from(body.height.saturating_sub(2));
    let (title, lines, scroll) = match &state.dialog {
        None | Some(Dialog::Filter) => return,
        Some(Dialog::Note(note)) => {
            let block = frame(theme, Line::raw(format!(" {} ", note.title)), true)
                .padding(Padding::horizontal(1));
            let inside = block.inner(note_area);
            if !inside.is_empty() {
                note.editor.render(inside, buffer);
            }
            return block.render(note_area, buffer);
        }
        Some(Dialog::Confirm(confirm)) => (
            confirm.title.as_str(),
            confirmation(state, confirm, theme, width),
            0,
        ),
        Some(Dialog::Picker(picker)) => (
            picker.title.as_str(),
            choices(picker, theme, width, height),
            0,
        ),
        Some(Dialog::Help {
            scroll,
            filter,
            is_typing,
        }) => (
            "Keys",
            prompt(filter, *is_typing, theme)
                .into_iter()
                .chain(help(state, filter, theme, width))
                .collect(),
            *scroll,
        ),
    };
    drawn.page_rows = height;
    drawn.scroll_limit = lines.len().saturating_sub(height);
    drawn.shows_confirmation = matches!(state.dialog, Some(Dialog::Confirm(_)))
        && width >= LEAST_READABLE_WIDTH
        && height >= LEAST_CONFIRMATION_ROWS;
    let scroll = scroll.min(drawn.scroll_limit);

    let mut area = body.centered(
        Constraint::Length(WIDTH),
        Constraint::Length(lines.len().min(height) as u16 + 2),
    );
    // A list keeps its top still as typing shortens it.
    if !matches!(state.dialog, Some(Dialog::Confirm(_))) {
        area.y = area
            .y
            .min(body.y + body.height.saturating_sub(PICKER_ROWS as u16 + 3) / 2)
            .min(if let Some(Dialog::Help { .. }) = state.dialog {
                body.y
            } else {
                u16::MAX
            });
    }
    let more = if scroll < drawn.scroll_limit {
        " ↓ more "
    } else {
        ""
    };
    let block = frame(theme, Line::raw(format!(" {} ", clip(title, width))), true)
        .padding(Padding::horizontal(1));
    buffer.set_style(body, theme.faint);
    Clear.render(area, buffer);
    for (line, row) in lines.iter().skip(scroll).zip(block.inner(area).rows()) {
        line.render(row, buffer);
    }
    block
        .title_bottom(Line::raw(more).right_aligned())
        .render(area, buffer);
}

fn confirmation(
    state: &State,
    confirm: &Confirm,
    theme: &Theme,
    width: usize,
) -> Vec<Line<'static>> {
    let key = |name| Span::styled(state.keymap.first(name).to_owned(), theme.accent.bold());
    let keys = match (&confirm.effect, &confirm.password) {
        (None, _) => vec![key("cancel"), Span::raw(" back")],
        (_, None) => vec![
            key("confirm"),
            Span::raw(" yes   "),
            key("cancel"),
            Span::raw(" no"),
        ],
        (_, Some(name)) => vec![
            Span::raw(format!("Type {name} and press enter: ")),
            Span::styled(confirm.typed.clone(), theme.strong),
            Span::styled(" ", Style::new().reversed()),
        ],
    };

    let mut lines = vec![Line::default()];
    if let Some(ladder) = &confirm.ladder {
        let mut steps = Vec::new();
        for &step in Step::VARIANTS {
            let style = if step == ladder.step {
                theme.selected
            } else {
                theme.faint
            };
            steps.push(Span::styled(format!(" {} ", step.name()), style));
            steps.push(Span::raw(" "));
        }
        steps.extend([
            Span::raw("  "),
            key("other-steps"),
            Span::raw(" for the others"),
        ]);
        lines.extend([steps.into(), Line::default()]);
    }
    for paragraph in &confirm.consequences {
        lines.extend(prose::plain(paragraph, width));
        lines.push(Line::default());
    }
    lines.push(keys.into());
    lines
}

fn prompt(filter: &str, is_typing: bool, theme: &Theme) -> Option<Line<'static>> {
    if !is_typing && filter.is_empty() {
        return None;
    }
    let cursor = Span::styled(if is_typing { " " } else { "" }, Style::new().reversed());
    Some(Line::from(vec![
        Span::styled(format!("> {filter}"), theme.strong),
        cursor,
    ]))
}

fn choices(picker: &Picker, theme: &Theme, width: usize, height: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::from_iter(prompt(&picker.filter, picker.is_typing, theme));
    let rows = PICKER_ROWS.min(height.saturating_sub(lines.len())).max(1);
    let visible = || {
        picker
            .visible()
            .enumerate()
            .skip((picker.selected + 1).saturating_sub(rows))
            .take(rows)
    };
    let names = widest(
        visible().map(|(_, item)| item.name.as_str()),
        8,
        width * 2 / 3,
    );
    lines.extend(visible().map(|(index, item)| {
        let (name, remark) = if index == picker.selected {
            (theme.selected, theme.selected)
        } else if item.is_unavailable {
            (theme.faint, theme.faint)
        } else {
            (Style::new(), theme.accent)
        };
        Cells::new(width)
            .column(&item.name, names, name)
            .fill(&item.remark, remark)
    }));
    if picker.visible().len() == 0 {
        lines.push(Line::styled("Nothing matches.", theme.faint));
    }
    lines
}

fn help(state: &State, filter: &str, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let needle = Needle::new(filter);
    let keys = |command: &Command| state.keymap.of(command.name).join(" ");
    let column = widest(COMMANDS.iter().map(keys), 0, width / 3);
    let is_wanted = |command: &&Command| {
        !(command.writes && state.read_only)
            && needle.is_in([command.help, command.name, &keys(command)])
    };
    let mut lines = Vec::new();
    for group in Group::ALL {
        let mut commands = COMMANDS
            .iter()
            .filter(|command| command.group == group)
            .filter(is_wanted)
            .peekable();
        if commands.peek().is_some() {
            lines.push(Line::styled(group.title(), theme.strong));
        }
        lines.extend(commands.map(|command| {
            Cells::new(width)
                .column(&keys(command), column, theme.accent)
                .fill(command.help, Style::new())
        }));
    }
    lines
}
