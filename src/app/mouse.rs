//! A click selects, a second click opens, and the wheel moves. Nothing is ever decided by mouse.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};

use super::command::Move;
use super::{Context, EntryRow, Pane, Row, State};

const ROWS_PER_NOTCH: usize = 3;

/// What is drawn in some part of the screen.
#[derive(Clone, Debug)]
pub enum Target {
    Pane(Pane),
    Row(Pane, Row),
    /// A task among the dependencies, or a lane of the timeline.
    Item(Row),
    Preview,
    Transcript(EntryRow),
    /// A file in the list of the changes view, by the row of its heading.
    ChangedFile(usize),
    /// A row of the changes view.
    DiffRow(usize),
}

impl State {
    pub(super) fn handle_mouse(&mut self, mouse: MouseEvent) {
        let at = (mouse.column, mouse.row).into();
        let is_view_on_top = matches!(
            self.context(),
            Context::Board
                | Context::Graph
                | Context::Timeline
                | Context::Transcript
                | Context::Changes
        );
        let target = self
            .drawn
            .targets
            .iter()
            .rfind(|(area, _)| is_view_on_top && area.contains(at))
            .map(|(_, target)| target.clone());
        if let Some(Target::Pane(pane) | Target::Row(pane, _)) = target {
            self.focus_on(pane);
        }
        let is_over_preview = matches!(target, Some(Target::Preview));
        match mouse.kind {
            MouseEventKind::ScrollDown => self.turn_wheel(Move::Down, is_over_preview),
            MouseEventKind::ScrollUp => self.turn_wheel(Move::Up, is_over_preview),
            MouseEventKind::Down(MouseButton::Left) => {
                if let Some(target) = target {
                    self.click(target);
                }
            }
            _ => {}
        }
    }

    fn turn_wheel(&mut self, step: Move, is_over_preview: bool) {
        if matches!(
            self.context(),
            Context::Confirm | Context::ConfirmByName | Context::Filter
        ) {
            return;
        }
        for _ in 0..ROWS_PER_NOTCH {
            if is_over_preview {
                self.scroll_preview(step);
            } else {
                self.move_cursor(step);
            }
        }
    }

    fn click(&mut self, target: Target) {
        match target {
            Target::Pane(_) | Target::Preview => {}
            Target::Row(_, row) | Target::Item(row) if self.row_in_view() == Some(&row) => {
                self.open_row();
            }
            Target::Transcript(row) => self.click_in_transcript(row),
            Target::Row(pane, row) => {
                self[pane].selected = Some(row);
                self.show_selected_team();
            }
            Target::ChangedFile(row) | Target::DiffRow(row) => {
                if let Some(view) = &mut self.changes
                    && row < view.rows.len()
                {
                    view.cursor = row;
                    if matches!(target, Target::ChangedFile(_)) {
                        view.top = row;
                    }
                }
            }
            Target::Item(row) => self.select_in_view(row),
        }
    }
}
