//! Gives and lifts standing orders.

use anyhow::{Context, ensure};

use super::{Executor, present};
use crate::hold::Answer;
use crate::model::{
    AgentName, Audience, GateId, Holding, MemberId, Order, Proof, Receipt, RequestId, Resolution,
    Signal, Stage, Team, Text, count,
};

const LONE_LEAD: &str = "a lead with no teammates is never held";

impl Executor<'_> {
    /// The order is only recorded until the hook reports that the order has affected a call.
    pub(super) fn give(&self, order: &Order, to: Option<&AgentName>) -> Receipt {
        match self.holds.give(self.team.id.first_part(), order) {
            Ok(()) => Receipt {
                proofs: vec![Proof::Hook(order.id())],
                ..Receipt::new(to.cloned(), Stage::Recorded)
            },
            Err(cause) => Receipt::failed(to.cloned(), &cause),
        }
    }

    /// The real name of the member that is meant, or `None` for everyone.
    fn real_name(&self, who: &Audience) -> anyhow::Result<Option<MemberId>> {
        match who.member() {
            Some(name) => Ok(Some(present(self.team, name)?.id())),
            None => Ok(None),
        }
    }

    pub(super) fn pause(&mut self, who: &Audience, reason: &str) -> anyhow::Result<()> {
        let team = self.team;
        let name = self.real_name(who)?;
        if let Some(name) = &name {
            let controls = &present(team, &name.name())?.controls;
            ensure!(
                controls.by_hook,
                "the hook cannot tell the calls of {name} from others', so only the whole team can be paused"
            );
            ensure!(!controls.only_by_hook, LONE_LEAD);
        } else {
            let takes_signals = team.signalled().next().is_some();
            let has_teammates = team
                .teammates()
                .any(|member| member.source == team.id.first_part());
            let has_hook = team.has_inboxes() && !matches!(team.holding, Holding::NoHook(_));
            self.signal(Signal::Pause);
            if takes_signals && !(has_teammates && has_hook) {
                return Ok(());
            }
            ensure!(has_teammates, LONE_LEAD);
        }
        let order = Order::Pause {
            member: name.clone(),
            reason: Text::line(reason),
            leaving: false,
            since: self.now,
        };
        let receipt = Receipt {
            caveat: Some("It takes hold at the next tool call."),
            ..self.give(&order, name.as_ref().map(MemberId::name).as_ref())
        };
        let summary = format!("paused {}", name.as_deref().unwrap_or("everyone"));
        self.record(summary, reason, receipt);
        Ok(())
    }

    pub(super) fn resume(&mut self, who: &Audience) -> anyhow::Result<()> {
        let team = self.team;
        let name = self.real_name(who)?;
        let lifted = orders_halting(team, name.as_ref());
        if name.is_none() && team.signal.is_some() {
            self.signal(Signal::Resume);
            if lifted.is_empty() {
                return Ok(());
            }
        }
        let kept = match &name {
            Some(name) => {
                ensure!(!lifted.is_empty(), "{name} is neither paused nor stopped");
                pauses_of_the_others(team, name)?
            }
            None => {
                ensure!(!lifted.is_empty(), "nobody is paused or stopped");
                Vec::new()
            }
        };
        let to = name.as_ref().map(MemberId::name);
        let receipt = match self.exchange_orders(&kept, &lifted) {
            Ok(()) => Receipt::new(to, Stage::Recorded),
            Err(cause) => Receipt::failed(to, &cause),
        };
        let summary = format!("resumed {}", name.as_deref().unwrap_or("everyone"));
        if self.record(summary, "", receipt) {
            self.wake_resumed(&lifted);
        }
        Ok(())
    }

    /// The new orders are given first, so that nobody is free in between.
    fn exchange_orders(&self, given: &[Order], lifted: &[&Order]) -> anyhow::Result<()> {
        for order in given {
            self.holds.give(self.team.id.first_part(), order)?;
        }
        for order in lifted {
            self.holds.lift(self.team.id.first_part(), order)?;
        }
        Ok(())
    }

    /// A member whose turn was ended has no waiting call to carry on with, so it needs a message.
    fn wake_resumed(&mut self, lifted: &[&Order]) {
        for order in lifted {
            if let Order::Stop { member, .. }
            | Order::Pause {
                member: Some(member),
                leaving: true,
                ..
            } = order
                && present(self.team, &member.name()).is_ok()
            {
                self.notify(
                    Some(&member.name()),
                    "has resumed you. You may carry on with your work.",
                );
            }
        }
    }

    pub(super) fn hold_gate(&mut self, id: &GateId, held: bool) -> anyhow::Result<()> {
        let team = self.team;
        let gate = team
            .gate(id)
            .with_context(|| format!("team {} has no gate {id}", team.name))?;
        ensure!(
            gate.task.is_some() && gate.source == team.id.first_part() && team.has_inboxes(),
            "only a gate that is a Claude Code task can be held"
        );
        let order = Order::Gate {
            task: gate.task.clone(),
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
            self.holds.lift(team.id.first_part(), &order)?;
            self.record(
                format!("stopped holding {}", gate.name),
                "",
                Receipt::new(None, Stage::Recorded),
            );
        }
        Ok(())
    }

    pub(super) fn release(&mut self, ids: &[RequestId]) -> anyhow::Result<()> {
        let team = self.team;
        self.holds.release(team.id.first_part())?;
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

/// The pauses and stops that affect a member, or with `None`, anyone.
fn orders_halting<'a>(team: &'a Team, name: Option<&MemberId>) -> Vec<&'a Order> {
    let affects = |order: &&Order| match order {
        Order::Pause { member: None, .. } => true,
        Order::Pause {
            member: Some(member),
            ..
        }
        | Order::Stop { member, .. } => name.is_none_or(|name| name == member),
        _ => false,
    };
    team.orders.0.iter().filter(affects).collect()
}

/// To let one member out of a pause of everyone, each of the others gets a pause of its own.
fn pauses_of_the_others(team: &Team, freed: &MemberId) -> anyhow::Result<Vec<Order>> {
    let Some(pause_of_all @ Order::Pause { reason, since, .. }) = team.orders.pause_of_all() else {
        return Ok(Vec::new());
    };
    let mut pauses = Vec::new();
    for member in team.members.iter().filter(|member| member.is_present()) {
        ensure!(
            member.controls.by_hook,
            "this team can only be resumed as a whole"
        );
        if member.id() != *freed && team.orders.pause(&member.id()) == Some(pause_of_all) {
            pauses.push(Order::Pause {
                member: Some(member.id()),
                reason: reason.clone(),
                leaving: false,
                since: *since,
            });
        }
    }
    Ok(pauses)
}
