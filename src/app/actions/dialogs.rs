//! Opens notes, confirmations and pickers, and acts on the one that the person accepts.

use super::decide;
use crate::app::dialog::{Alternatives, Purpose};
use crate::app::picker::{Item, Pick};
use crate::app::{
    Confirm, Deliberate, Dialog, Effect, Note, Pane, Picker, Reading, State, Subject,
};
use crate::model::{Audience, Check, CheckedTasks, Step, TeamId};

impl State {
    /// Opens a note, with any draft that was kept for the same purpose.
    pub(super) fn open_note(&mut self, team: TeamId, purpose: Purpose) {
        let draft = match (self.drafts.get(&purpose.draft_key(team)), &purpose) {
            (Some(draft), _) => draft.clone(),
            (None, Purpose::Comment(comment)) => comment.text.to_string(),
            (None, _) => String::new(),
        };
        self.open_note_with(team, purpose, &draft);
    }

    /// Opens a note that starts from a draft.
    pub(super) fn open_note_with(&mut self, team: TeamId, purpose: Purpose, draft: &str) {
        let title = purpose.title(|name| self.mention(team, name));
        let mut note = Note::new(team, purpose, title);
        note.replace(draft);
        self.dialog = Some(Dialog::Note(Box::new(note)));
    }

    pub(super) fn confirm(
        &mut self,
        title: impl Into<String>,
        consequences: Vec<String>,
        effect: Effect,
    ) {
        self.dialog = Some(Dialog::Confirm(Box::new(Confirm::new(
            title.into(),
            consequences,
            Some(effect),
        ))));
    }

    /// Whether the selected item of a picker decides something, or runs a command that might.
    pub(in crate::app) fn would_pick_a_decision(&self) -> bool {
        let Some(Dialog::Picker(picker)) = &self.dialog else {
            return false;
        };
        match picker.selected_pick() {
            Some(Pick::Decide(..)) => true,
            Some(Pick::Run(command)) => !matches!(command.deliberate, Deliberate::Never),
            _ => false,
        }
    }

    /// Unless the keyboard has been quiet, one word could both open the dialog and spell the name, as "stop" would
    /// for a member called "top".
    pub(in crate::app) fn is_confirming_amid_typing(&self) -> bool {
        matches!(&self.dialog, Some(Dialog::Confirm(confirm)) if !confirm.has_keyboard_been_quiet)
    }

    pub(super) fn accept(&mut self) -> Option<Effect> {
        match self.dialog.take()? {
            Dialog::Note(note) => self.send_note(note),
            Dialog::Confirm(confirm) => self.accept_confirmation(confirm),
            Dialog::Picker(picker) => match picker.selected_pick() {
                Some(pick) => self.apply_pick(pick.clone()),
                None => {
                    self.dialog = Some(Dialog::Picker(picker));
                    None
                }
            },
            Dialog::Help { scroll, filter, .. } => {
                self.dialog = Some(Dialog::Help {
                    scroll,
                    filter,
                    is_typing: false,
                });
                None
            }
            Dialog::Filter if self.changes.is_some() => {
                self.go_to_match_in_changes(true);
                None
            }
            Dialog::Filter if self.transcript.is_none() && self.has_page_search() => {
                self.go_to_match_on_page(0);
                None
            }
            Dialog::Filter => {
                self.search_transcript();
                None
            }
        }
    }

    fn send_note(&mut self, note: Box<Note>) -> Option<Effect> {
        if matches!(note.purpose, Purpose::CheckCommand) && !note.text().trim().is_empty() {
            return self.add_typed_check(note.team, &note.text());
        }
        if let Purpose::Comment(comment) = &note.purpose {
            return self.save_comment(note.team, (**comment).clone(), &note.text());
        }
        let decision = match note.decision() {
            Ok(decision) => decision,
            Err(problem) => {
                self.show_error(problem);
                self.dialog = Some(Dialog::Note(note));
                return None;
            }
        };
        // The note stays a draft until it is known to have been written.
        if decision.act.text().is_some() {
            self.drafts.insert(note.draft_key(), note.text());
        }
        self.send_or_ask_first(decision)
    }

    fn accept_confirmation(&mut self, confirm: Box<Confirm>) -> Option<Effect> {
        if let Some(reason) = confirm.why_not_accepted() {
            self.show_error(reason);
            self.dialog = Some(Dialog::Confirm(confirm));
            return None;
        }
        match confirm.effect? {
            Effect::Decide(decision) => Some(self.send_decision(decision)),
            effect => Some(effect),
        }
    }

    pub(super) fn offer_next_alternative(&mut self) -> Option<()> {
        let Some(Dialog::Confirm(confirm)) = &self.dialog else {
            return None;
        };
        match confirm.alternatives.clone()? {
            Alternatives::Shutdown { team, who, step } => {
                let next = match step {
                    Step::Ask => Step::Stop,
                    Step::Stop => Step::End,
                    Step::End => Step::Ask,
                };
                self.offer_shutdown(team, who, Some(next))
            }
            Alternatives::Check { team, check } => {
                let on = match check.on {
                    CheckedTasks::Gates => CheckedTasks::Tasks,
                    CheckedTasks::Tasks => CheckedTasks::Gates,
                };
                self.confirm_adding_check(team, Check { on, ..check })
            }
        }
    }

    /// Opens a picker.
    pub(super) fn offer(&mut self, title: impl Into<String>, items: Vec<Item>) {
        self.dialog = Some(Dialog::Picker(Picker::new(title, items)));
    }

    /// Opens a picker of members, in which one key picks one.
    pub(in crate::app) fn offer_members(&mut self, title: impl Into<String>, items: Vec<Item>) {
        let picker = Picker::of_members(title, items, &self.keymap);
        self.dialog = Some(Dialog::Picker(picker));
    }

    pub(super) fn pick_number(&mut self, number: usize) -> Option<Effect> {
        let Some(Dialog::Picker(picker)) = &mut self.dialog else {
            return None;
        };
        if !(1..=picker.visible().len()).contains(&number) {
            return None;
        }
        picker.selected = number - 1;
        self.accept()
    }

    /// Does what a picker's item stands for.
    pub(super) fn apply_pick(&mut self, pick: Pick) -> Option<Effect> {
        match pick {
            Pick::Show(team) => {
                self.choose_team(team);
                if self.shows_overview {
                    self.leave_overview();
                }
            }
            Pick::Write(team, purpose) => self.open_note(team, purpose),
            Pick::ShutDown(team, name) => self.offer_shutdown(team, Audience::One(name), None)?,
            Pick::Replace(team, name) => self.confirm_replacing(team, name),
            Pick::AddCheck(team, check) => self.confirm_adding_check(team, check)?,
            Pick::RemoveCheck(team, name) => self.confirm_removing_check(team, name),
            Pick::Transcript(team, name) => self.open_transcript(team, name)?,
            Pick::Open(row) => {
                self.changes = None;
                self.close_transcript();
                self.reading = Some(Reading::new(Subject::Row(row)));
            }
            Pick::Select(row) => self.select_in_view(row),
            Pick::Run(command) => return self.run_command(command, 0),
            Pick::Narrow(filter) => {
                self.focus_on(Pane::Messages);
                self[Pane::Messages].filter = filter;
            }
            Pick::Decide(team, act) => return Some(decide(team, act)),
        }
        None
    }
}
