//! Gives and lifts standing orders.

use anyhow::{Context, ensure};

use super::{Executor, present};
use crate::hold::Answer;
use crate::model::{
    Audience, Holding, Order, Proof, Receipt, Resolution, Signal, Stage, Text, count,
};

impl Executor<'_> {
    /// The order is only recorded until the hook leaves word that it has met a call with it.
    pub(super) fn give(&self, order: &Order, to: Option<&Text>) -> Receipt {
        match self.holds.give(self.team.id, order) {
            Ok(()) => Receipt {
                proofs: vec![Proof::Hook(order.id())],
                ..Receipt::new(to.cloned(), Stage::Recorded)
            },
            Err(cause) => Receipt::failed(to.cloned(), &cause),
        }
    }

    pub(super) fn pause(&mut self, who: &Audience, reason: &str) -> anyhow::Result<()> {
        if let Some(name) = who.member() {
            let member = present(self.team, name)?;
            ensure!(
                member.controls.by_hook,
                "the hook cannot tell the calls of {name} from others', so only the whole team can be paused"
            );
            ensure!(
                !member.controls.only_by_hook,
                "a lead with no teammates is never held"
            );
        } else {
            let team = self.team;
            let takes_signals = team.signalled().next().is_some();
            let has_teammates = team.teammates().any(|member| member.source == team.id);
            self.signal(Signal::Pause);
            if takes_signals
                && !(has_teammates
                    && team.has_inboxes()
                    && !matches!(team.holding, Holding::NoHook(_)))
            {
                return Ok(());
            }
            ensure!(has_teammates, "a lead with no teammates is never held");
        }
        let order = Order::Pause {
            member: who.member().cloned(),
            reason: Text::line(reason),
            leaving: false,
            since: self.now,
        };
        let receipt = Receipt {
            caveat: Some("It takes hold at the next tool call."),
            ..self.give(&order, who.member())
        };
        self.record(
            format!("paused {}", who.member().map_or("everyone", Text::as_str)),
            reason,
            receipt,
        );
        Ok(())
    }

    pub(super) fn resume(&mut self, who: &Audience) -> anyhow::Result<()> {
        let team = self.team;
        let name = who
            .member()
            .map(|name| present(team, name).map(|member| &member.name))
            .transpose()?;
        let is_meant = |member: Option<&Text>| name.is_none() || member.is_none() || member == name;
        let lifted = team.orders.0.iter().filter(|order| match order {
            Order::Pause { member, .. } => is_meant(member.as_ref()),
            Order::Stop { member, .. } => is_meant(Some(member)),
            _ => false,
        });
        let lifted: Vec<&Order> = lifted.collect();
        if name.is_none() && team.signal.is_some() {
            self.signal(Signal::Resume);
            if lifted.is_empty() {
                return Ok(());
            }
        }
        ensure!(
            !lifted.is_empty(),
            name.map_or("nobody is paused or stopped".to_owned(), |name| format!(
                "{name} is neither paused nor stopped"
            ))
        );

        // To let one member out of a pause of everyone, the others each get their own first.
        let mut kept = Vec::new();
        if let (Some(name), Some(Order::Pause { reason, since, .. })) =
            (name, team.orders.pause_of_all())
        {
            ensure!(
                team.members
                    .iter()
                    .all(|member| member.controls.by_hook || !member.is_present()),
                "this team can only be resumed as a whole"
            );
            let others = team.members.iter().filter(|other| {
                other.is_present()
                    && other.name != *name
                    && team.orders.pause(&other.name) == team.orders.pause_of_all()
            });
            kept.extend(others.map(|other| Order::Pause {
                member: Some(other.name.clone()),
                reason: reason.clone(),
                leaving: false,
                since: *since,
            }));
        }
        let written = kept
            .iter()
            .try_for_each(|order| self.holds.give(team.id, order));
        let written = written.and_then(|()| {
            lifted
                .iter()
                .try_for_each(|order| self.holds.lift(team.id, order))
        });
        let receipt = written.map_or_else(
            |cause| Receipt::failed(name.cloned(), &cause),
            |()| Receipt::new(name.cloned(), Stage::Recorded),
        );
        if self.record(
            format!("resumed {}", name.map_or("everyone", Text::as_str)),
            "",
            receipt,
        ) {
            // One whose turn was ended has no waiting call to carry on with.
            for order in lifted {
                if let Order::Stop { member, .. }
                | Order::Pause {
                    member: Some(member),
                    leaving: true,
                    ..
                } = order
                    && team
                        .member(member)
                        .is_some_and(|member| member.is_present())
                {
                    self.notify(
                        Some(member),
                        "has resumed you. You may carry on with your work.",
                    );
                }
            }
        }
        Ok(())
    }

    pub(super) fn hold_gate(&mut self, id: &str, held: bool) -> anyhow::Result<()> {
        let team = self.team;
        let gate = team
            .gate(id)
            .with_context(|| format!("team {} has no gate {id}", team.name))?;
        let task = gate
            .task
            .clone()
            .filter(|_| gate.source == team.id && team.has_inboxes());
        let order = Order::Gate {
            task: Some(task.context("only a gate that is a Claude Code task can be held")?),
        };
        if held {
            ensure!(
                gate.status.is_open(),
                "{} has already been {}",
                gate.name,
                gate.status.name()
            );
            let receipt = self.give(&order, None);
            self.record(format!("held {} for a person", gate.name), "", receipt);
        } else {
            ensure!(
                !team.orders.holds_all_gates(),
                "the setting hold.gates holds every gate"
            );
            ensure!(team.is_held(gate), "{} is not held", gate.name);
            self.holds.lift(team.id, &order)?;
            self.record(
                format!("stopped holding {}", gate.name),
                "",
                Receipt::new(None, Stage::Recorded),
            );
        }
        Ok(())
    }

    pub(super) fn release(&mut self, ids: &[Text]) -> anyhow::Result<()> {
        let team = self.team;
        self.holds.release(team.id)?;
        let (told, untold): (Vec<_>, Vec<_>) = team
            .held_plans()
            .partition(|request| ids.contains(&request.id));
        let summary = match untold.len() {
            0 => "ended all holding".to_owned(),
            late => format!(
                "ended all holding, except of {} that arrived meanwhile",
                count(late, "plan")
            ),
        };
        self.record(summary, "", Receipt::new(None, Stage::Recorded));
        for request in told {
            let receipt = self.settle(request, &Answer::Release, true);
            self.record_answer(
                request,
                Resolution::Released,
                format!("let the plan \"{}\" through unreviewed", request.title),
                "",
                receipt,
            );
        }
        Ok(())
    }
}
