//! Moving, opening, backing out and quitting.
//!
//! An action that returns `Option<()>` gives `None` when it has nothing to act on.

use crate::app::command::Move;
use crate::app::{Context, Dialog, Effect, Pane, Reading, Row, State, Subject, View};
use crate::model::{MemberState, MessageKey, count};

impl Move {
    /// Where this move leads from `from`, in a list whose positions are `0..=last`.
    pub(in crate::app) fn position_after(
        self,
        from: usize,
        last: usize,
        page_rows: usize,
    ) -> usize {
        let half_page = (page_rows / 2).max(1);
        match self {
            Self::Up => from.saturating_sub(1),
            Self::Down => (from + 1).min(last),
            Self::PageUp => from.saturating_sub(half_page),
            Self::PageDown => (from + half_page).min(last),
            Self::First => 0,
            Self::Last => last,
        }
    }
}

impl State {
    /// Shows the board with the focus on `pane`. If Messages had the focus, its messages count as
    /// read.
    pub(in crate::app) fn focus_on(&mut self, pane: Pane) {
        if self.focus == Pane::Messages {
            self.mark_read();
        }
        self.focus = pane;
        // The queue is on screen both with a team's panes and with the overview.
        if pane != Pane::Needs {
            self.shows_overview = pane == Pane::Overview;
        }
        self.view = View::Board;
    }

    /// Moves the selection, or scrolls the text, of whatever is in front.
    pub(in crate::app) fn move_cursor(&mut self, step: Move) {
        if self.changes.is_some() && matches!(self.dialog, None | Some(Dialog::Note(_))) {
            return self.move_in_changes(step);
        }
        if self.context() == Context::Transcript {
            self.move_in_transcript(step);
            return;
        }
        if matches!(self.dialog, None | Some(Dialog::Note(_))) {
            self.leave_match();
        }
        let page_rows = self.drawn.page_rows;
        match (&mut self.dialog, &mut self.reading) {
            (Some(Dialog::Picker(picker)), _) => {
                let last = picker.visible().len().saturating_sub(1);
                picker.selected = step.position_after(picker.selected, last, page_rows);
            }
            (
                None,
                Some(Reading {
                    cursor: Some(_), ..
                }),
            ) => _ = self.move_in_plan(step),
            (Some(Dialog::Help { scroll, .. }), _) | (_, Some(Reading { scroll, .. })) => {
                let last = self.drawn.scroll_limit;
                *scroll = step.position_after((*scroll).min(last), last, page_rows);
            }
            _ => match self.view {
                View::Board => self.move_in_pane(step),
                View::Graph(_) => _ = self.move_in_column(step),
                View::Timeline(_) => _ = self.move_in_timeline(step),
            },
        }
    }

    /// With no selection, Messages follows its newest message, so a move there starts from the end.
    fn move_in_pane(&mut self, step: Move) {
        let page_rows = self.drawn.page_rows;
        let is_messages = self.focus == Pane::Messages;
        let has_earlier_messages = self.page.skipped > 0;
        let team = self.team().map(|team| team.id);
        let focus = self.focus;
        let pane = &mut self[focus];
        let last = pane.rows.len().saturating_sub(1);
        let index = match (pane.position(), step) {
            (None, Move::Up) => last,
            (None, _) if is_messages => step.position_after(last, last, page_rows),
            (None, Move::Down) => 0,
            (position, _) => step.position_after(position.unwrap_or(0), last, page_rows),
        };
        pane.selected = match step {
            Move::Last if is_messages => None,
            // The first message is not on the loaded page, so it has no row to select yet.
            Move::First if is_messages && has_earlier_messages => {
                team.map(|team| Row::Message(team, MessageKey::FIRST))
            }
            _ => pane.rows.get(index).cloned(),
        };
        self.show_selected_team();
    }

    /// Selects a task among the dependencies, or a member in the timeline.
    pub(in crate::app) fn select_in_view(&mut self, row: Row) {
        if let View::Graph(selected) | View::Timeline(selected) = &mut self.view {
            *selected = row;
        }
    }

    pub(in crate::app) fn open_row(&mut self) -> Option<()> {
        let pane = &self[self.focus];
        let default_row = if self.focus == Pane::Messages {
            pane.rows.last()
        } else {
            pane.rows.first()
        };
        let row = self.row_in_view().or(default_row)?;
        if let Some((team, request)) = self.request_in(row) {
            self.open_request(team.id, request.clone());
            return Some(());
        }
        let subject = match row {
            Row::Message(_, key) => Subject::Message(self.message(*key)?.clone()),
            &Row::About(team) if self.focus == Pane::Overview => {
                self.choose_team(team);
                self.leave_overview();
                return Some(());
            }
            Row::Finished(team, parent) => {
                let fold = (*team, parent.clone());
                if !self.unfolded.remove(&fold) {
                    self.unfolded.insert(fold);
                }
                return Some(());
            }
            Row::SubagentsOf(team, member) => Subject::Row(Row::Member(*team, member.clone())),
            row => Subject::Row(row.clone()),
        };
        self.reading = Some(Reading::new(subject));
        Some(())
    }

    /// Backs out of one thing, the first of these that there is: a dialog, an open text, a view,
    /// the pane's filter, the zoom, the selections. A note that is closed is kept as a draft.
    pub(super) fn back(&mut self) {
        let focus = self.focus;
        if let Some(filter) = self.line_being_typed() {
            filter.clear();
        }
        match self.dialog.take() {
            Some(Dialog::Note(note)) => _ = self.drafts.insert(note.draft_key(), note.text()),
            // Help stays open, and only its search ends.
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
            None if self.changes.is_some() => self.back_in_changes(),
            None if self.transcript.is_some() => self.back_in_transcript(),
            None if self.has_page_search() => self.clear_page_search(),
            None if self.context() == Context::PlanLines => _ = self.leave_plan_lines(),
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

    /// Whether quitting could leave agents waiting, so that the quit key has to stand alone.
    pub(in crate::app) fn is_supervising(&self) -> bool {
        !self.read_only
    }

    pub(in crate::app) fn is_asking_to_quit(&self) -> bool {
        matches!(&self.dialog, Some(Dialog::Confirm(confirm)) if matches!(confirm.effect, Some(Effect::Quit)))
    }

    /// Quits, or asks first if a plan would stay held or a member paused.
    pub(super) fn quit(&mut self) -> Option<Effect> {
        // The quit key confirms the dialog that asks whether to quit, and cancels any other.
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
        let budgets: usize = self.teams().iter().map(|team| team.budgets.len()).sum();
        if held + paused + budgets == 0 || self.read_only || self.demo_tip.is_some() {
            return Some(Effect::Quit);
        }
        let mut consequences = Vec::new();
        if held > 0 {
            consequences.push(format!(
                "{} will keep waiting for you: quitting approves nothing.",
                count(held, "plan")
            ));
        }
        if paused > 0 {
            consequences.push(format!("{} will stay paused.", count(paused, "member")));
        }
        if held + paused > 0 {
            consequences.push(
                "Open wavedeck again to decide, or run `wavedeck release` to let the \
                 team go on without you."
                    .into(),
            );
        }
        if budgets > 0 {
            consequences.push("No budget is enforced while wavedeck is closed.".into());
        }
        consequences.push("New plans will not wait for you.".into());
        self.confirm("Quit?", consequences, Effect::Quit);
        None
    }
}
