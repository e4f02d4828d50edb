//! Carries out a person's act if `rules` allows it: writes it, wakes whoever must notice it, and
//! follows its delivery.

mod answer;
mod budget;
mod command_write;
mod comments;
mod file_answer;
mod gated_calls;
mod messages;
mod orders;
mod shutdown;
mod tasks;
#[cfg(test)]
mod tests;
mod tracker;

use anyhow::bail;

pub use budget::enforce_budgets;
pub use command_write::CommandWrite;
pub use tracker::Tracker;

use crate::hold::HoldManager;
use crate::model::{
    Act, AgentName, Alert, Choice, CommentId, Delivery, Digest, Origin, PartId, Receipt, Request,
    Resolution, Route, Stage, Team, Text, Time, Updates,
};
use crate::rules::act::{self, CheckedAct, Refusal};
use crate::sources::{Source, WriteOp};

/// Applies one act to one team, for the dashboard and the subcommands alike.
pub struct Executor<'a> {
    team: &'a Team,
    sources: &'a mut [Box<dyn Source>],
    holds: &'a HoldManager,
    now: Time,
    /// The user of this machine who decided.
    by: Text,
    /// What the sources that were written to have to report.
    pub updates: Updates,
    /// Every write that was tried. One that failed is at the stage `failed`.
    pub deliveries: Vec<Delivery>,
    /// The comments that those writes have carried.
    pub sent_comments: Vec<CommentId>,
    /// A write that only a framework's command can make. That is slow, so the caller runs it.
    pub command_write: Option<CommandWrite>,
    /// Set by the caller while a command for an earlier decision runs. That command's source is
    /// missing from `sources` until it ends.
    pub is_command_running: bool,
}

impl<'a> Executor<'a> {
    pub fn new(
        team: &'a Team,
        sources: &'a mut [Box<dyn Source>],
        holds: &'a HoldManager,
        now: Time,
        by: Text,
    ) -> Self {
        Self {
            team,
            sources,
            holds,
            now,
            by,
            updates: Updates::default(),
            deliveries: Vec::new(),
            sent_comments: Vec::new(),
            command_write: None,
            is_command_running: false,
        }
    }

    /// An error means that the act was refused, and that nothing was tried.
    pub fn apply(&mut self, act: &Act) -> anyhow::Result<()> {
        match act::check(self.team, act) {
            Ok(checked) => {
                self.carry_out(checked);
                self.follow_up(act);
                Ok(())
            }
            // The hold folder may give a more exact reason, such as an earlier answer.
            Err(Refusal::RequestClosed(id)) if let Some(why) = self.holds.why_closed(&id) => {
                bail!(why)
            }
            Err(refusal) => Err(refusal.into()),
        }
    }

    fn carry_out(&mut self, act: CheckedAct) {
        match act {
            CheckedAct::Answer(answer) => self.answer(answer),
            CheckedAct::Send {
                recipients,
                is_broadcast,
                text,
                urgent,
            } => self.send(&recipients, is_broadcast, text, urgent),
            CheckedAct::Review(messages) => {
                for message in &messages {
                    self.send_review(message);
                }
            }
            CheckedAct::Relay {
                recipients,
                is_broadcast,
                text,
            } => self.relay(&recipients, is_broadcast, text),
            CheckedAct::Shutdown {
                members,
                step,
                whole_team,
            } => self.shut_down(&members, step, whole_team),
            CheckedAct::Replace { member, lead } => self.replace(member, lead),
            CheckedAct::Pause { pause, reason } => self.pause(pause, reason),
            CheckedAct::Resume(resume) => self.resume(&resume),
            CheckedAct::SetBudget(budget) => self.set_budget(&budget),
            CheckedAct::HoldGate(gate) => self.hold_gate(gate),
            CheckedAct::StopHoldingGate(gate) => self.stop_holding_gate(gate),
            CheckedAct::EditTask { node, edits } => self.edit_task(&node.task, &edits),
            CheckedAct::DismissAlert(alert) => self.dismiss(alert),
            CheckedAct::TakeOver { on } => self.take_over(on),
            CheckedAct::Release { requests } => self.release(requests),
        }
    }

    /// Dismisses an alert, or each of the alerts that are folded into it.
    fn dismiss(&mut self, shown_alert: &Alert) {
        let alerts = if shown_alert.folded.is_empty() {
            std::slice::from_ref(shown_alert)
        } else {
            &shown_alert.folded
        };
        for (index, alert) in alerts.iter().enumerate() {
            let mut receipt = Receipt::new(None, Stage::Done);
            // The Messages pane adds a line for each delivery without `is_message`. Setting it on
            // all but the first gives the whole dismissal one line.
            receipt.is_message = index > 0;
            let summary = format!("dismissed the alert \"{}\"", shown_alert.text);
            let delivery = self.record(summary, "", receipt);
            delivery.answered = Some((alert.id.as_request(), Resolution::Chosen(Choice::Dismiss)));
        }
    }

    /// The part under which the hold folder keeps this team's orders.
    fn part_for_orders(&self) -> PartId {
        self.team.id.first_part()
    }

    /// Has the source that reported `part` do a write. `to` is whom a failure is recorded against.
    fn write(&mut self, part: PartId, op: WriteOp, to: Option<AgentName>) -> Receipt {
        let Some(source) = self
            .sources
            .iter_mut()
            .find(|source| source.owns_part(part))
        else {
            return Receipt::failed(to, &self.why_source_is_missing());
        };
        source
            .apply(part, op, self.now, &mut self.updates)
            .unwrap_or_else(|cause| Receipt::failed(to, &cause))
    }

    fn why_source_is_missing(&self) -> &'static str {
        if self.is_command_running {
            "the framework's command for an earlier decision is still running; try again when it ends"
        } else {
            "the team has ended"
        }
    }

    /// Adds the record of one write, as the person's own doing. `summary` says what the person did,
    /// and `note` is any text that they gave with it.
    fn record(&mut self, summary: String, note: &str, receipt: Receipt) -> &mut Delivery {
        let index = self.deliveries.len();
        let id = Digest::of([
            &*self.now.0.to_string(),
            &std::process::id().to_string(),
            &index.to_string(),
            &summary,
        ]);
        self.deliveries.push(Delivery {
            id,
            run: self.team.id.run(),
            by: self.by.clone(),
            origin: Origin::Person,
            waited_since: None,
            team: self.team.name.clone(),
            project: self.team.project.clone(),
            time: self.now,
            answered: None,
            shown: Text::default(),
            summary: summary.into(),
            note: note.into(),
            receipt,
        });
        &mut self.deliveries[index]
    }

    /// Adds the record of a write that answers a request, with the text that the person saw.
    fn record_answer(
        &mut self,
        request: &Request,
        resolution: Resolution,
        summary: String,
        note: &str,
        receipt: Receipt,
    ) -> &mut Delivery {
        let delivery = self.record(summary, note, receipt);
        delivery.answered = Some((request.id.clone(), resolution));
        delivery.shown = request.body.clone();
        if request.stalls_its_author() || request.route == Route::Asker {
            delivery.waited_since = request.since;
        }
        delivery
    }
}
