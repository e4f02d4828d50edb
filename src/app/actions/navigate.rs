//! Moving, opening, backing out and quitting.

use crate::app::command::Move;
use crate::app::{Dialog, Effect, Pane, Reading, Row, State, Subject, View};
use crate::model::{MemberState, MessageKey, count};

impl State {
    pub(in crate::app) fn focus_on(&mut self, pane: Pane) {
        if self.focus == Pane::Messages {
            self.mark_read();
        }
        self.focus = pane;
        self.view = View::Board;
    }

    pub(in crate::app) fn go(&mut self, step: Move) {
        let half_page = (self.drawn.page_rows / 2).max(1);
        let moved = |from: usize, last: usize| match step {
            Move::Up => from.saturating_sub(1),
            Move::Down => (from + 1).min(last),
            Move::PageUp => from.saturating_sub(half_page),
            Move::PageDown => (from + half_page).min(last),
            Move::First => 0,
            Move::Last => last,
        };
        match (&mut self.dialog, &mut self.reading) {
            (Some(Dialog::Picker(picker)), _) => {
                let last = picker.visible().len().saturating_sub(1);
                picker.selected = moved(picker.selected, last);
            }
            (Some(Dialog::Help { scroll, .. }), _) | (_, Some(Reading { scroll, .. })) => {
                *scroll = moved(
                    (*scroll).min(self.drawn.scroll_limit),
                    self.drawn.scroll_limit,
                );
            }
            _ if self.view != View::Board => _ = self.move_in_view(moved),
            _ => {
                let focus = self.focus;
                let earlier = self.page.skipped;
                let team = self.team().map(|team| team.id);
                let pane = &mut self[focus];
                let last = pane.rows.len().saturating_sub(1);
                let index = match (pane.position(), step) {
                    (None, Move::Up) => last,
                    (None, _) if focus == Pane::Messages => moved(last, last),
                    (None, Move::Down) => 0,
                    (position, _) => moved(position.unwrap_or(0), last),
                };
                pane.selected = match step {
                    Move::Last if focus == Pane::Messages => None,
                    Move::First if focus == Pane::Messages && earlier > 0 => {
                        team.map(|team| Row::Message(team, MessageKey::FIRST))
                    }
                    _ => pane.rows.get(index).cloned(),
                };
            }
        }
    }

    pub(in crate::app) fn open_row(&mut self) -> Option<()> {
        let pane = &self[self.focus];
        let unselected = if self.focus == Pane::Messages {
            pane.rows.last()
        } else {
            pane.rows.first()
        };
        let row = self.row_in_view().or(unselected)?;
        if let Some((team, request)) = self.request_in(row) {
            self.open_request(team.id, request.clone());
            return Some(());
        }
        let subject = match row {
            Row::Message(_, key) => Subject::Message(self.message(*key)?.clone()),
            row => Subject::Row(row.clone()),
        };
        self.reading = Some(Reading::new(subject));
        Some(())
    }

    pub(super) fn back(&mut self) {
        let focus = self.focus;
        if let Some(filter) = self.line_being_typed() {
            filter.clear();
        }
        match self.dialog.take() {
            Some(Dialog::Note(note)) => _ = self.drafts.insert(note.draft_key(), note.text()),
            Some(Dialog::Help {
                is_typing: true,
                filter,
                ..
            }) => {
                self.dialog = Some(Dialog::Help {
                    scroll: 0,
                    filter,
                    is_typing: false,
                })
            }
            Some(_) => {}
            None if self.reading.is_some() => self.reading = None,
            None if self.view != View::Board => self.view = View::Board,
            None if !self[focus].filter.is_empty() => self[focus].filter.clear(),
            None if self.zoomed => self.zoomed = false,
            None => {
                for pane in [Pane::Waves, Pane::Team, Pane::Messages] {
                    self[pane].selected = None;
                }
            }
        }
    }

    pub(in crate::app) fn is_supervising(&self) -> bool {
        !self.read_only
    }

    pub(in crate::app) fn is_asking_to_quit(&self) -> bool {
        matches!(&self.dialog, Some(Dialog::Confirm(confirm)) if matches!(confirm.effect, Some(Effect::Quit)))
    }

    pub(super) fn quit(&mut self) -> Option<Effect> {
        if let Some(Dialog::Confirm(confirm)) = self.dialog.take() {
            return confirm
                .effect
                .filter(|effect| matches!(effect, Effect::Quit));
        }
        let held = self
            .teams()
            .iter()
            .flat_map(|team| team.held_plans())
            .count();
        let paused = self
            .teams()
            .iter()
            .flat_map(|team| &team.members)
            .filter(|member| member.state == MemberState::Paused)
            .count();
        if held + paused == 0 || self.read_only {
            return Some(Effect::Quit);
        }
        let mut consequences = Vec::new();
        if held > 0 {
            consequences.push(format!(
                "{} waiting for you will stay held: quitting approves nothing.",
                count(held, "plan")
            ));
        }
        if paused > 0 {
            consequences.push(format!("{} will stay paused.", count(paused, "member")));
        }
        consequences.push(String::from(
            "Open wavedeck again to decide, or run `wavedeck release`. New plans will not be held.",
        ));
        self.confirm("Quit?", consequences, Effect::Quit);
        None
    }
}
