//! Takes a step of a shutdown (Ask, Stop or End), or asks the lead to replace a teammate.

use super::Executor;
use super::messages::on_behalf;
use crate::hold::Answer;
use crate::model::{
    Member, MemberId, Order, Origin, PartId, Resolution, Signal, Step, Time, listed,
};
use crate::sources::{LeadAction, WriteOp};

impl Executor<'_> {
    pub(super) fn shut_down(&mut self, members: &[&Member], step: Step, whole_team: bool) {
        if whole_team && step != Step::End {
            self.signal(Signal::Stop);
        }
        if step == Step::Stop && !self.order_stop(members) {
            return;
        }
        // The client has no request to shut down for a subagent, which ends when it answers.
        if let [subagent] = members
            && subagent.is_subagent()
        {
            if step == Step::Ask {
                let request =
                    on_behalf("asks you to stop now, and to answer with what you have so far.");
                self.message(subagent, &request, Origin::Person);
            }
            if let Some(pause) = self.team.orders.own_pause(&subagent.id()) {
                _ = self.holds.lift_order(self.part_for_orders(), pause);
            }
            return;
        }
        for part in &self.team.parts {
            if !self.pass_step_on(part.id, members, step) {
                return;
            }
        }
        match step {
            Step::Ask | Step::Stop => {
                self.end_paused_turns(members);
                self.refuse_held_requests(members);
            }
            Step::End => self.report_ended(members),
        }
    }

    /// Gives each member the order to stop, and says whether all the orders were written.
    fn order_stop(&mut self, members: &[&Member]) -> bool {
        for member in members {
            let order = Order::Stop {
                member: member.id(),
                since: self.now,
            };
            let receipt = self.give_order(&order, Some(member.name.clone()));
            let summary = format!("stopped {}", member.mention());
            if !self.record(summary, "", receipt).was_written() {
                return false;
            }
        }
        true
    }

    /// Has one part's source take the step for its own members, and says whether nothing failed.
    fn pass_step_on(&mut self, part: PartId, members: &[&Member], step: Step) -> bool {
        let ids: Vec<MemberId> = members
            .iter()
            .filter(|member| member.source == part)
            .map(|member| member.id())
            .collect();
        let needs_missing_lead = step == Step::Stop && self.team.has_lost_its_lead();
        if ids.is_empty() || needs_missing_lead {
            return true;
        }
        let receipt = self.write(
            part,
            WriteOp::Shutdown {
                members: &ids,
                step,
            },
            None,
        );
        let summary = match step {
            Step::Ask => format!("asked for {} to shut down", listed(&ids)),
            Step::Stop => format!("asked the lead to remove {}", listed(&ids)),
            Step::End => format!("ended the process of {}", listed(&ids)),
        };
        let index = self.deliveries.len();
        let was_written = self.record(summary.clone(), "", receipt).was_written();
        // The lead does not watch a framework's files.
        if was_written && part != self.team.id.first_part() {
            self.notify_lead(&format!("has {summary}."));
            self.follow_notices_of(index);
        }
        was_written
    }

    /// Tells the lead whose processes have been ended, unless its own is among them. It has
    /// already been told of a framework's.
    fn report_ended(&mut self, members: &[&Member]) {
        let Some(lead) = self.team.listening_lead() else {
            return;
        };
        if members
            .iter()
            .any(|member| member.is_lead || member.source != lead.source)
        {
            return;
        }
        let notice = format!(
            "has ended the process of {}. {}, and find new owners for its tasks.",
            listed(members.iter().map(|member| &member.name)),
            self.wording(lead, LeadAction::ClearEndedTeammate),
        );
        self.send_notice(lead, &notice);
    }

    /// A paused member cannot hear a request until its turn ends. That goes for the lead too, if
    /// it has been sent the request to pass on.
    fn end_paused_turns(&self, members: &[&Member]) {
        for member in members {
            self.end_turn_if_paused(member, None);
        }
        if let Some(lead) = self.team.lead() {
            let mut recipients = self.deliveries.iter().map(|delivery| &delivery.receipt.to);
            if recipients.any(|to| to.as_ref() == Some(&lead.name)) {
                self.end_turn_if_paused(lead, Some(self.now));
            }
        }
    }

    /// For the lead, `asked_at` is when it was sent the request that it has to read.
    fn end_turn_if_paused(&self, member: &Member, asked_at: Option<Time>) {
        if let Some(Order::Pause { reason, since, .. }) = self.team.orders.pause(&member.id()) {
            let order = Order::Pause {
                member: Some(member.id()),
                reason: reason.clone(),
                leaving: true,
                for_budget: false,
                since: asked_at.unwrap_or(*since),
            };
            _ = self.holds.give_order(self.part_for_orders(), &order);
        }
    }

    /// A member whose call waits for an answer cannot hear a request either.
    fn refuse_held_requests(&mut self, members: &[&Member]) {
        for request in &self.team.requests {
            let is_theirs = members
                .iter()
                .any(|member| request.from.as_ref() == Some(&member.name));
            if is_theirs && request.is_held() {
                let receipt = self.answer_in_hold_folder(request, &Answer::Dismiss, false);
                let summary = format!(
                    "refused the {} \"{}\" for a shutdown",
                    request.kind.name(),
                    request.title
                );
                self.record_answer(request, Resolution::CutShort, summary, "", receipt);
            }
        }
    }

    pub(super) fn replace(&mut self, member: &Member, lead: &Member) {
        let mut request = format!(
            "asks you to replace {}, which is not responding. \
             {} if it is still there, and start a new {} in its place.",
            member.name,
            self.wording(lead, LeadAction::RemoveTeammate),
            if member.is_subagent() {
                "subagent"
            } else {
                "teammate"
            },
        );
        let tasks: Vec<String> = self
            .team
            .open_tasks_of(std::slice::from_ref(&member.name))
            .map(|node| node.task.label())
            .collect();
        if !tasks.is_empty() {
            request += &format!(" Give it these tasks: {}.", tasks.join(", "));
        }
        self.message(lead, &on_behalf(&request), Origin::Person);
    }

    /// How the lead's own source says it, which may name a tool of the lead's.
    fn wording(&self, lead: &Member, action: LeadAction) -> &'static str {
        match self
            .sources
            .iter()
            .find(|source| source.owns_part(lead.source))
        {
            Some(source) => source.wording(action),
            None => action.plain_wording(),
        }
    }
}
