//! What each command does.

mod alerts;
mod answer;
mod budget;
mod checks;
mod comments;
mod dialogs;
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
use super::dialog::Purpose;
use super::{Command, Dialog, Effect, Pane, Picker, Reading, Row, State, Subject, release_warning};
use crate::model::{Act, Audience, Choice, Decision, Grant, Holding, TeamId};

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
            Action::YesWithNote => {
                let (yes, _) = self.request()?.1.yes_and_no()?;
                return self.begin_answer(yes);
            }
            Action::No => {
                let (_, no) = self.request()?.1.yes_and_no()?;
                return self.begin_answer(no);
            }
            Action::OwnAnswer => return self.begin_answer(self.own_answer_choice()?),
            Action::Defer if self.reply_in_view().is_some() => return self.mark_reply_read(),
            Action::Defer if self.alert_in_view().is_some() => return self.dismiss_alert(),
            Action::Defer => return self.begin_answer(self.request()?.1.deferral()),
            Action::PickOption => return self.pick_option(digit),
            Action::SendPicked => return self.begin_answer(self.ticked_options()?),

            Action::Message { urgent } => return self.message_member(urgent),
            Action::Broadcast => self.open_note(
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
            Action::HoldPlans => return self.turn_plan_review_on(),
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

    fn turn_plan_review_on(&mut self) -> Option<Effect> {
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
        self.confirm("Turn plan review on?", consequences, Effect::InstallHook);
        None
    }
}

fn decide(team: TeamId, act: Act) -> Effect {
    Effect::Decide(Decision { team, act })
}
