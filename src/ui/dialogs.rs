//! The note editor, confirmations, pickers and the help.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Padding};
use strum::VariantArray;

use super::cells::{RowBuilder, bordered, clip, column_width, cursor};
use super::{Canvas, LEAST_READABLE_WIDTH, Theme, layout, prose};
use crate::app::{Alternatives, COMMANDS, Command, Confirm, Dialog, Group, Note, Picker, State};
use crate::model::{CheckedTasks, SearchText, Step};

const WIDTH: u16 = 80;
const PICKER_ROWS: u16 = 16;
/// A narrower list of members has one column.
const TWO_COLUMNS_FROM: usize = 56;
/// A confirmation with fewer rows than this shows nothing of what it does.
const LEAST_CONFIRMATION_ROWS: usize = 4;

/// A dialog that is drawn in a box over the body.
struct Popup<'a> {
    title: &'a str,
    lines: Vec<Line<'static>>,
    scroll: usize,
    /// The box is centred, but starts no lower than this row. So the top of a list holds still
    /// while typing shortens the list.
    lowest_top: u16,
}

/// The rows that a note takes from `body`. It goes under what it is about, and covers none of it.
pub fn note_height(state: &State, body: Rect) -> u16 {
    let Some(Dialog::Note(note)) = &state.dialog else {
        return 0;
    };
    let advice = advice_lines(state, note, body.width).len() as u16;
    (body.height / 4).clamp(3, 7) + advice.min(body.height / 4)
}

/// What to know before sending a note, wrapped for a box of this width.
fn advice_lines(state: &State, note: &Note, box_width: u16) -> Vec<Line<'static>> {
    let width = usize::from(box_width.saturating_sub(4));
    let advice = state.advice_on(note).into_iter();
    advice.flat_map(|text| prose::plain(text, width)).collect()
}

fn draw_note(canvas: &mut Canvas, note: &Note, area: Rect) {
    let title = clip(&note.title, usize::from(area.width).saturating_sub(4));
    let block = dialog_box(canvas.theme, &title);
    let inside = block.inner(area);
    let advice = advice_lines(canvas.state, note, area.width);
    let advice_rows = (advice.len() as u16).min(inside.height.saturating_sub(1));
    let [editor_area, advice_area] = layout::split_bottom(inside, advice_rows);
    if !editor_area.is_empty() {
        canvas.render(&note.editor, editor_area);
    }
    canvas.buffer.set_style(advice_area, canvas.theme.faint);
    canvas.render_lines(&advice, advice_area);
    canvas.render(block, area);
}

pub fn draw(canvas: &mut Canvas, body: Rect, note_area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let (width, height) = text_size(body);
    let popup = match &state.dialog {
        None | Some(Dialog::Filter) => return,
        Some(Dialog::Note(note)) => return draw_note(canvas, note, note_area),
        Some(Dialog::Confirm(confirm)) => Popup {
            title: &confirm.title,
            lines: confirmation_lines(state, confirm, theme, width),
            scroll: 0,
            lowest_top: u16::MAX,
        },
        Some(Dialog::Picker(picker)) => Popup {
            title: &picker.title,
            lines: picker_lines(picker, theme, width, height),
            scroll: 0,
            lowest_top: body.y + body.height.saturating_sub(PICKER_ROWS + 3) / 2,
        },
        Some(Dialog::Help {
            scroll,
            filter,
            is_typing,
        }) => Popup {
            title: "Keys",
            lines: help_lines(state, filter, *is_typing, theme, width),
            scroll: *scroll,
            lowest_top: body.y,
        },
    };
    canvas.drawn.shows_confirmation = matches!(state.dialog, Some(Dialog::Confirm(_)))
        && width >= LEAST_READABLE_WIDTH
        && height >= LEAST_CONFIRMATION_ROWS;
    draw_popup(canvas, &popup, body);
}

/// The width and the greatest height of the text in a popup over `body`.
fn text_size(body: Rect) -> (usize, usize) {
    let width = WIDTH.min(body.width).saturating_sub(4);
    (width.into(), body.height.saturating_sub(2).into())
}

fn dialog_box(theme: &Theme, title: &str) -> Block<'static> {
    bordered(theme, Line::raw(format!(" {title} ")), true).padding(Padding::horizontal(1))
}

fn draw_popup(canvas: &mut Canvas, popup: &Popup, body: Rect) {
    let (width, height) = text_size(body);
    let scroll_limit = popup.lines.len().saturating_sub(height);
    let scroll = popup.scroll.min(scroll_limit);
    canvas.drawn.page_rows = height;
    canvas.drawn.scroll_limit = scroll_limit;

    let box_height = popup.lines.len().min(height) as u16 + 2;
    let mut area = body.centered(Constraint::Length(WIDTH), Constraint::Length(box_height));
    area.y = area.y.min(popup.lowest_top);
    let mut block = dialog_box(canvas.theme, &clip(popup.title, width));
    if scroll < scroll_limit {
        block = block.title_bottom(Line::raw(" ↓ more ").right_aligned());
    }
    canvas.buffer.set_style(body, canvas.theme.faint);
    canvas.render(Clear, area);
    canvas.render_lines(&popup.lines[scroll..], block.inner(area));
    canvas.render(block, area);
}

/// The first key of the command with this name.
fn key_span(state: &State, theme: &Theme, command: &str) -> Span<'static> {
    Span::styled(state.keymap.first(command).to_owned(), theme.accent.bold())
}

fn confirmation_lines(
    state: &State,
    confirm: &Confirm,
    theme: &Theme,
    width: usize,
) -> Vec<Line<'static>> {
    let mut lines = vec![Line::default()];
    if let Some(alternatives) = &confirm.alternatives {
        lines.push(alternatives_line(state, alternatives, theme));
        lines.push(Line::default());
    }
    for paragraph in &confirm.consequences {
        lines.extend(prose::plain(paragraph, width));
        lines.push(Line::default());
    }
    let key = |command| key_span(state, theme, command);
    let how_to_answer = if confirm.effect.is_none() {
        vec![key("cancel"), " back".into()]
    } else if let Some(name) = &confirm.name_to_type {
        vec![
            Span::raw(format!("Type {name} and press enter: ")),
            Span::styled(confirm.typed.clone(), theme.strong),
            cursor(),
        ]
    } else {
        vec![
            key("confirm"),
            " yes   ".into(),
            key("cancel"),
            " no".into(),
        ]
    };
    lines.push(how_to_answer.into());
    lines
}

/// All that a confirmation can be switched to, with the present one marked.
fn alternatives_line(state: &State, alternatives: &Alternatives, theme: &Theme) -> Line<'static> {
    let (names, key_effect): (Vec<(&str, bool)>, _) = match alternatives {
        Alternatives::Shutdown { step: chosen, .. } => {
            let steps = Step::VARIANTS.iter();
            let names = steps.map(|step| (step.name(), step == chosen));
            (names.collect(), " changes the step")
        }
        Alternatives::Check { check, .. } => {
            let names = vec![
                ("For gates", check.on == CheckedTasks::Gates),
                ("For every task", check.on == CheckedTasks::Tasks),
            ];
            (names, " switches")
        }
    };
    let mut line = Line::default();
    for (name, is_chosen) in names {
        let style = if is_chosen {
            theme.selected
        } else {
            theme.faint
        };
        line.push_span(Span::styled(format!(" {name} "), style));
        line.push_span(" ");
    }
    line.push_span("  ");
    line.push_span(key_span(state, theme, "other-steps"));
    line.push_span(key_effect);
    line
}

/// The line that shows a list's filter. There is none until the person starts to type one.
fn filter_line(filter: &str, is_typing: bool, theme: &Theme) -> Option<Line<'static>> {
    if !is_typing && filter.is_empty() {
        return None;
    }
    let mut line = Line::from(Span::styled(format!("> {filter}"), theme.strong));
    if is_typing {
        line.push_span(cursor());
    }
    Some(line)
}

fn picker_lines(picker: &Picker, theme: &Theme, width: usize, height: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(line) = filter_line(&picker.filter, picker.is_typing, theme) {
        lines.push(line);
    }
    let rows = height
        .saturating_sub(lines.len())
        .clamp(1, PICKER_ROWS.into());
    // A long list of members takes two columns, so that each member's key is on screen.
    let is_long = !picker.item_keys.is_empty() && picker.visible().len() > rows;
    let columns = if is_long && width >= TWO_COLUMNS_FROM {
        2
    } else {
        1
    };
    let width = width / columns;
    let first = (picker.selected + 1).saturating_sub(rows * columns);
    let items: Vec<_> = picker.visible().skip(first).take(rows * columns).collect();
    let rows = items.len().div_ceil(columns);
    let mut item_lines: Vec<Line> = vec![Line::default(); rows];
    let name_width = column_width(
        items.iter().map(|item| item.name.as_str()),
        8,
        width * 2 / 3,
    );
    for (index, item) in (first..).zip(items) {
        let (name_style, remark_style) = if index == picker.selected {
            (theme.selected, theme.selected)
        } else if item.is_unavailable {
            (theme.faint, theme.faint)
        } else {
            (Style::new(), theme.accent)
        };
        let mut row = RowBuilder::new(width);
        if !picker.item_keys.is_empty() {
            let key = picker.item_keys.get(index).unwrap_or(&' ');
            row = row.column(&key.to_string(), 2, remark_style.bold());
        }
        let row = row.column(&item.name, name_width, name_style);
        item_lines[(index - first) % rows].extend(row.fill(&item.remark, remark_style));
    }
    lines.append(&mut item_lines);
    if picker.visible().len() == 0 {
        lines.push(Line::styled("Nothing matches.", theme.faint));
    }
    lines
}

/// The commands that match the filter, under the titles of their groups.
fn help_lines(
    state: &State,
    filter: &str,
    is_typing: bool,
    theme: &Theme,
    width: usize,
) -> Vec<Line<'static>> {
    let search = SearchText::new(filter);
    let keys_of = |command: &Command| state.keymap.of(command.name).join(" ");
    let keys_width = column_width(COMMANDS.iter().map(keys_of), 0, width / 3);
    let mut lines = Vec::new();
    if let Some(line) = filter_line(filter, is_typing, theme) {
        lines.push(line);
    }
    for group in Group::ALL {
        let mut rows = Vec::new();
        for command in COMMANDS.iter().filter(|command| command.group == group) {
            let keys = keys_of(command);
            let is_hidden = command.writes && state.read_only;
            if !is_hidden && search.is_in([command.help, command.name, &keys]) {
                let row = RowBuilder::new(width).column(&keys, keys_width, theme.accent);
                rows.push(row.fill(command.help, Style::new()));
            }
        }
        if !rows.is_empty() {
            lines.push(Line::styled(group.title(), theme.strong));
            lines.append(&mut rows);
        }
    }
    lines
}
