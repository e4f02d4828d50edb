//! What each command does.

mod alerts;
mod answer;
mod budget;
mod checks;
mod comments;
mod find;
mod members;
mod navigate;
mod prompts;
mod replies;
mod tasks;
mod views;

pub use comments::LineCursor;
pub(super) use comments::LinesInView;

use super::command::Action;
use super::dialog::{Alternatives, Purpose};
use super::picker::{Item, Pick};
use super::{
    Command, Confirm, Deliberate, Dialog, Effect, Note, Pane, Picker, Reading, Row, State, Subject,
    release_warning,
};
use crate::model::{
    Act, Audience, Check, CheckedTasks, Choice, Decision, Grant, Holding, Step, TeamId,
};

impl State {
    /// `digit` is the key that was pressed, for the commands that have a range of them.
    pub(super) fn run_command(&mut self, command: &Command, digit: usize) -> Option<Effect> {
        if let Some(obstacle) = command.obstacle(self) {
            self.show_error(format!("Cannot do that: {obstacle}."));
            return None;
        }
        let panes = self.panes_on_screen();
        let focused = panes.iter().position(|pane| *pane == self.focus);
        let pane_after = |steps: usize| panes[(focused.unwrap_or(0) + steps) % panes.len()];
        match command.action {
            Action::Focus => self.focus_on(*Pane::OF_TEAM.get(digit.checked_sub(1)?)?),
            Action::NextPane => self.focus_on(pane_after(1)),
            Action::PreviousPane => self.focus_on(pane_after(panes.len() - 1)),
            Action::Move(step) => self.move_cursor(step),
            Action::Open => self.open_row()?,
            Action::Back if self.has_read_open_reply() && !self.has_page_search() => {
                return self.mark_reply_read();
            }
            Action::Back => self.back(),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Preview => self.toggle_preview(),
            Action::ScrollPreview(step) => self.scroll_preview(step),
            Action::Filter => match &mut self.dialog {
                Some(Dialog::Picker(Picker { is_typing, .. }) | Dialog::Help { is_typing, .. }) => {
                    *is_typing = true
                }
                dialog => *dialog = Some(Dialog::Filter),
            },
            Action::SearchPage => self.start_page_search()?,
            Action::MatchOnPage(steps) => self.go_to_match_on_page(steps)?,
            Action::FindInView => self.find_in_view()?,
            Action::GoToMember => self.offer_member_pages()?,
            Action::PickNumber => return self.pick_number(digit),
            Action::Overview => self.toggle_overview(),
            Action::Teams => self.pick_team(),
            Action::Help if self.dialog.is_some() => self.dialog = None,
            Action::Help => {
                self.dialog = Some(Dialog::Help {
                    scroll: 0,
                    filter: String::new(),
                    is_typing: false,
                });
            }
            Action::Palette => self.open_palette(),
            Action::Narrow => self.offer_narrowing()?,
            Action::Graph => self.toggle_graph()?,
            Action::Timeline => self.toggle_timeline()?,
            Action::Sideways(forwards) => self.move_between_columns(forwards)?,
            Action::About => {
                self.reading = Some(Reading::new(Subject::Row(Row::About(self.team()?.id))))
            }
            Action::Recap => self.open_recap()?,
            Action::Changes(action) => return self.run_changes_action(action),
            Action::Transcript(action) => self.run_transcript_action(action)?,
            Action::Copy => match self.text_in_view() {
                Some(text) => return Some(Effect::Copy(text)),
                None => self.show_error("Select something that has text to copy."),
            },
            Action::Suspend => return Some(Effect::Suspend),
            Action::Remedy => self.start_remedy()?,
            Action::RejectWithDoubts => return self.reject_with_doubts(),
            Action::Editor => {
                if let Some(Dialog::Note(note)) = &self.dialog {
                    return Some(Effect::Edit(note.text()));
                }
            }
            Action::Quit => return self.quit(),
            Action::Jump => return self.pane_in_view().map(Effect::Jump),

            Action::Yes => return self.say_yes(None),
            Action::AllowAlways(scope) => return self.say_yes(Some(Grant::Rule(scope))),
            Action::HandBack => return self.begin_answer(Choice::HandBack),
            Action::YesWithNote => return self.begin_answer(self.request()?.1.yes_and_no()?.0),
            Action::No => return self.begin_answer(self.request()?.1.yes_and_no()?.1),
            Action::OwnAnswer => return self.begin_answer(self.own_answer_choice()?),
            Action::Defer if self.reply_in_view().is_some() => return self.mark_reply_read(),
            Action::Defer => {
                return self
                    .dismiss_alert()
                    .or_else(|| self.begin_answer(self.request()?.1.deferral()));
            }
            Action::PickOption => return self.pick_option(digit),
            Action::SendPicked => return self.begin_answer(self.ticked_options()?),

            Action::Message { urgent } => return self.message_member(urgent),
            Action::Broadcast => self.write(
                self.team()?.id,
                Purpose::Send {
                    to: Audience::All,
                    urgent: false,
                },
            ),
            Action::SendAgain => self.send_again()?,
            Action::Pause => return self.pause_member(),
            Action::PauseAll => return self.pause_all(),
            Action::Budget => self.pick_budget_owner()?,
            Action::Replace => return self.replace_member(),
            Action::ShutDown => return self.shut_member_down(),
            Action::ShutDownAll => self.offer_shutdown(self.team()?.id, Audience::All, None)?,
            Action::NextAlternative => self.offer_next_alternative()?,

            Action::Owner => self.pick_owner()?,
            Action::AddBlocker => self.pick_blocker()?,
            Action::RemoveBlocker => self.pick_blocker_to_remove()?,
            Action::Reopen => self.confirm_reopening()?,
            Action::CancelTask => self.confirm_cancelling()?,
            Action::HoldGate => return self.toggle_gate(),
            Action::RunChecks => return self.run_checks(),
            Action::AddCheck => return self.suggest_checks(),
            Action::RemoveCheck => self.pick_check_to_remove()?,
            Action::ShowChecks => self.show_checks()?,
            Action::HoldPlans => return self.hold_plans(),
            Action::TakeOver => {
                let team = self.team_in_view()?;
                let on = team.orders.taken_over().is_none();
                return Some(decide(team.id, Act::TakeOver { on }));
            }
            Action::Release => {
                let team = self.team()?;
                self.confirm(
                    "Let the team work without you?",
                    release_warning(team),
                    decide(team.id, Act::release(team)),
                );
            }

            Action::PlanLines => {
                self.leave_match();
                self.show_plan_lines()?;
            }
            Action::Comment => self.write_comment()?,
            Action::SelectRange => self.toggle_range()?,
            Action::DeleteComment => return self.delete_comment(),
            Action::SendComments => self.offer_recipients()?,
            Action::ListComments => self.offer_comments()?,
            Action::ChooseReopening => self.choose_tasks_to_reopen()?,

            Action::Accept => return self.accept(),
            Action::BreakLine => {
                if let Some(Dialog::Note(note)) = &mut self.dialog {
                    note.editor.insert_newline();
                }
            }
        }
        None
    }

    /// Opens a note, with any draft that was kept for the same purpose.
    fn write(&mut self, team: TeamId, purpose: Purpose) {
        let draft = match (self.drafts.get(&purpose.draft_key(team)), &purpose) {
            (Some(draft), _) => draft.clone(),
            (None, Purpose::Comment(comment)) => comment.text.to_string(),
            (None, _) => String::new(),
        };
        self.write_from(team, purpose, &draft);
    }

    /// Opens a note that starts from a draft.
    fn write_from(&mut self, team: TeamId, purpose: Purpose, draft: &str) {
        let title = purpose.title(|name| self.mention(team, name));
        let mut note = Note::new(team, purpose, title);
        note.replace(draft);
        self.dialog = Some(Dialog::Note(Box::new(note)));
    }

    fn confirm(&mut self, title: impl Into<String>, consequences: Vec<String>, effect: Effect) {
        self.dialog = Some(Dialog::Confirm(Box::new(Confirm::new(
            title.into(),
            consequences,
            Some(effect),
        ))));
    }

    /// Whether the selected item of a picker decides something, or runs a command that might.
    pub(super) fn would_pick_a_decision(&self) -> bool {
        let Some(Dialog::Picker(picker)) = &self.dialog else {
            return false;
        };
        match picker.selected_pick() {
            Some(Pick::Decide(..)) => true,
            Some(Pick::Run(command)) => !matches!(command.deliberate, Deliberate::Never),
            _ => false,
        }
    }

    /// Without a pause, one word could both open the dialog and spell the name, as "stop" would
    /// for a member called "top".
    pub(super) fn has_had_no_pause_to_confirm(&self) -> bool {
        matches!(&self.dialog, Some(Dialog::Confirm(confirm)) if !confirm.has_seen_a_pause)
    }

    fn accept(&mut self) -> Option<Effect> {
        match self.dialog.take()? {
            Dialog::Note(note) => self.send_note(note),
            Dialog::Confirm(confirm) => self.accept_confirmation(confirm),
            Dialog::Picker(picker) => self.take(picker.selected_pick()?.clone()),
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

    fn offer_next_alternative(&mut self) -> Option<()> {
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
    fn offer(&mut self, title: impl Into<String>, items: Vec<Item>) {
        self.dialog = Some(Dialog::Picker(Picker::new(title, items)));
    }

    /// Opens a picker of members, in which a digit picks one.
    pub(super) fn offer_members(&mut self, title: impl Into<String>, items: Vec<Item>) {
        let mut picker = Picker::new(title, items);
        picker.is_numbered = true;
        self.dialog = Some(Dialog::Picker(picker));
    }

    fn pick_number(&mut self, number: usize) -> Option<Effect> {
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
    fn take(&mut self, pick: Pick) -> Option<Effect> {
        match pick {
            Pick::Show(team) => {
                self.choose_team(team);
                if self.shows_overview {
                    self.leave_overview();
                }
            }
            Pick::Write(team, purpose) => self.write(team, purpose),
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

    fn hold_plans(&mut self) -> Option<Effect> {
        if self
            .team()
            .is_some_and(|team| matches!(team.holding, Holding::Unattended | Holding::Failed(_)))
        {
            return Some(Effect::ResumeHolding);
        }
        let consequences = vec![
            format!(
                "This adds wavedeck's hook to {}, and keeps every other setting.",
                self.places.settings_file
            ),
            "Plans, permissions and questions then wait for you while the dashboard is open."
                .to_owned(),
            "`wavedeck setup --remove` undoes it.".to_owned(),
        ];
        self.confirm("Install the hook?", consequences, Effect::InstallHook);
        None
    }
}

fn decide(team: TeamId, act: Act) -> Effect {
    Effect::Decide(Decision { team, act })
}
