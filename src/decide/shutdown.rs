//! The shutdown ladder: Ask, Stop, End.

use anyhow::{Context, bail, ensure};

use super::{Executor, ON_BEHALF, ensure_running, present};
use crate::hold::Answer;
use crate::insight;
use crate::model::{Member, Order, Resolution, Signal, Step, Team, Text, listed};
use crate::sources::WriteOp;

/// The members that a step names, or why it cannot be taken.
pub fn leavers<'a>(
    team: &'a Team,
    names: &[Text],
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
        names: &[Text],
        step: Step,
        whole: bool,
    ) -> anyhow::Result<()> {
        let team = self.team;
        let members = leavers(team, names, step, whole)?;
        if whole && step != Step::End {
            self.signal(Signal::Stop);
        }
        for name in names.iter().filter(|_| step == Step::Stop) {
            let receipt = self.give(
                &Order::Stop {
                    member: name.clone(),
                    since: self.now,
                },
                Some(name),
            );
            if !self.record(format!("stopped {name}"), "", receipt) {
                return Ok(());
            }
        }
        for source in team.parts.iter().map(|share| share.id) {
            let names: Vec<Text> = members
                .iter()
                .filter(|member| member.source == source)
                .map(|member| member.name.clone())
                .collect();
            if names.is_empty() {
                continue;
            }
            let receipt = self.run(
                source,
                WriteOp::Shutdown {
                    members: &names,
                    step,
                },
                None,
            );
            let summary = match step {
                Step::Ask => format!("asked for {} to shut down", listed(&names)),
                Step::Stop => format!("asked the lead to remove {}", listed(&names)),
                Step::End => format!("ended the process of {}", listed(&names)),
            };
            if !self.record(summary.clone(), "", receipt) {
                return Ok(());
            }
            if source != team.id {
                self.notify(None, &format!("has {summary}."));
            }
        }
        match step {
            Step::End if members.iter().any(|member| member.is_lead) => {}
            Step::End => self.notify(
                None,
                &format!(
                    "has ended the process of {}. Clear it with TaskStop, and find new owners for its tasks.",
                    listed(names)
                ),
            ),
            Step::Ask | Step::Stop => self.end_turns(names),
        }
        Ok(())
    }

    /// A member whose call is held cannot hear a request until its turn ends.
    fn end_turns(&mut self, names: &[Text]) {
        let team = self.team;
        let was_asked = |name: &&Text| {
            self.deliveries
                .iter()
                .any(|made| made.receipt.to.as_ref() == Some(name))
        };
        let lead = team.lead().map(|lead| &lead.name).filter(was_asked);
        for name in names.iter().chain(lead) {
            if let Some(Order::Pause { reason, since, .. }) = team.orders.pause(name) {
                _ = self.holds.give(
                    team.id,
                    &Order::Pause {
                        member: Some(name.clone()),
                        reason: reason.clone(),
                        leaving: true,
                        since: if Some(name) == lead { self.now } else { *since },
                    },
                );
            }
        }
        for request in team.requests.iter().filter(|request| {
            request.is_held()
                && request
                    .from
                    .as_ref()
                    .is_some_and(|from| names.contains(from))
        }) {
            let receipt = self.settle(request, &Answer::Dismiss, false);
            let summary = format!(
                "refused the {} \"{}\" for a shutdown",
                request.kind.name(),
                request.title
            );
            self.record_answer(request, Resolution::CutShort, summary, "", receipt);
        }
    }

    pub(super) fn replace(&mut self, name: &Text) -> anyhow::Result<()> {
        let team = self.team;
        let member = team
            .member(name)
            .with_context(|| format!("team {} has no member named {name}", team.name))?;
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
