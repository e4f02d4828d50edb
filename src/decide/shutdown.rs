//! The shutdown ladder: Ask, Stop, End.

use anyhow::{Context, bail, ensure};

use super::{Executor, ON_BEHALF, ensure_running, present};
use crate::hold::Answer;
use crate::insight;
use crate::model::{
    AgentName, Member, MemberId, Order, PartId, Resolution, Signal, Step, Team, listed,
};
use crate::sources::WriteOp;

/// The members that a step names, or why it cannot be taken.
pub fn leavers<'a>(
    team: &'a Team,
    names: &[AgentName],
    step: Step,
    whole: bool,
) -> anyhow::Result<Vec<&'a Member>> {
    ensure_running(team)?;

    let members = names
        .iter()
        .map(|name| present(team, name))
        .collect::<anyhow::Result<Vec<_>>>()?;
    match insight::obstacle(team, &members, step, whole) {
        Some(_) if names.is_empty() => bail!("team {} has nobody left to shut down", team.name),
        Some(obstacle) => bail!(
            "{} is not possible for {}: {obstacle}",
            step.name(),
            listed(names)
        ),
        None => Ok(members),
    }
}

impl Executor<'_> {
    pub(super) fn shut_down(
        &mut self,
        names: &[AgentName],
        step: Step,
        whole: bool,
    ) -> anyhow::Result<()> {
        let team = self.team;
        let members = leavers(team, names, step, whole)?;
        // A name may be an alias, which the hook and the client do not know.
        let names: Vec<MemberId> = members.iter().map(|member| member.id()).collect();
        if whole && step != Step::End {
            self.signal(Signal::Stop);
        }
        if step == Step::Stop && !self.stop(&names) {
            return Ok(());
        }
        for part in &team.parts {
            if !self.pass_step_on(part.id, &members, step) {
                return Ok(());
            }
        }
        match step {
            Step::End if members.iter().any(|member| member.is_lead) => {}
            Step::End => self.notify(
                None,
                &format!(
                    "has ended the process of {}. Clear it with TaskStop, and find new owners for its tasks.",
                    listed(&names)
                ),
            ),
            Step::Ask | Step::Stop => {
                self.end_paused_turns(&names);
                self.refuse_held_requests(&names);
            }
        }
        Ok(())
    }

    /// Gives each member the order to stop, and says whether all the orders were written.
    fn stop(&mut self, names: &[MemberId]) -> bool {
        for name in names {
            let order = Order::Stop {
                member: name.clone(),
                since: self.now,
            };
            let receipt = self.give(&order, Some(&name.name()));
            if !self.record(format!("stopped {name}"), "", receipt) {
                return false;
            }
        }
        true
    }

    /// Has one source take the step for its own members, and says whether nothing failed.
    fn pass_step_on(&mut self, source: PartId, members: &[&Member], step: Step) -> bool {
        let names: Vec<MemberId> = members
            .iter()
            .filter(|member| member.source == source)
            .map(|member| member.id())
            .collect();
        let needs_missing_lead = step == Step::Stop && self.team.has_lost_its_lead();
        if names.is_empty() || needs_missing_lead {
            return true;
        }
        let op = WriteOp::Shutdown {
            members: &names,
            step,
        };
        let receipt = self.run(source, op, None);
        let summary = match step {
            Step::Ask => format!("asked for {} to shut down", listed(&names)),
            Step::Stop => format!("asked the lead to remove {}", listed(&names)),
            Step::End => format!("ended the process of {}", listed(&names)),
        };
        let was_written = self.record(summary.clone(), "", receipt);
        if was_written && source != self.team.id.first_part() {
            self.notify(None, &format!("has {summary}."));
        }
        was_written
    }

    /// A paused member cannot hear a request until its turn ends. That goes for the lead too, if
    /// it has been sent the request to pass on.
    fn end_paused_turns(&self, names: &[MemberId]) {
        let team = self.team;
        let was_asked = |name: &MemberId| {
            self.deliveries
                .iter()
                .any(|made| made.receipt.to == Some(name.name()))
        };
        let lead = team.lead().map(Member::id).filter(was_asked);
        for name in names.iter().chain(&lead) {
            if let Some(Order::Pause { reason, since, .. }) = team.orders.pause(name) {
                let order = Order::Pause {
                    member: Some(name.clone()),
                    reason: reason.clone(),
                    leaving: true,
                    since: if Some(name) == lead.as_ref() {
                        self.now
                    } else {
                        *since
                    },
                };
                _ = self.holds.give(team.id.first_part(), &order);
            }
        }
    }

    /// A member whose call waits for an answer cannot hear a request either.
    fn refuse_held_requests(&mut self, names: &[MemberId]) {
        for request in &self.team.requests {
            let is_theirs = request
                .from
                .as_ref()
                .is_some_and(|from| names.iter().any(|member| member.name() == *from));
            if is_theirs && request.is_held() {
                let receipt = self.settle(request, &Answer::Dismiss, false);
                let summary = format!(
                    "refused the {} \"{}\" for a shutdown",
                    request.kind.name(),
                    request.title
                );
                self.record_answer(request, Resolution::CutShort, summary, "", receipt);
            }
        }
    }

    pub(super) fn replace(&mut self, name: &AgentName) -> anyhow::Result<()> {
        let team = self.team;
        let member = team
            .member(name)
            .with_context(|| format!("team {} has no member named {name}", team.name))?;
        let name = &member.name;
        ensure!(!member.is_lead, "the lead cannot replace itself");
        let lead = team
            .lead()
            .filter(|lead| team.capabilities(lead.source).mail)
            .context("the team has no lead to ask")?;
        let tasks: Vec<String> = team
            .open_tasks_of(std::slice::from_ref(name))
            .map(|node| node.task.label())
            .collect();
        let handover = if tasks.is_empty() {
            String::new()
        } else {
            format!(" Give it these tasks: {}.", tasks.join(", "))
        };
        let request = format!(
            "{ON_BEHALF} asks you to replace {name}, which is not responding. \
             Remove it with TaskStop if it is still there, and start a new teammate in its place.{handover}"
        );
        self.message(lead, &request, false);
        Ok(())
    }
}
