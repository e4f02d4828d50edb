//! Pausing, resuming, holding a gate, and ending all holding.

use super::{Refusal, ensure_present, ensure_running};
use crate::model::{Gate, Holding, Launch, Member, Order, Team};

/// How a pause is brought about.
#[derive(Debug)]
pub enum Pause<'a> {
    /// By an order for this member.
    Member(&'a Member),
    /// By an order for everyone, and a signal to any framework that takes one.
    Everyone,
    /// No hook would enforce an order, so the framework's signal is all there is.
    SignalOnly,
}

/// What resuming changes.
#[derive(Debug)]
pub struct Resume<'a> {
    /// `None` for everyone.
    pub member: Option<&'a Member>,
    /// A framework has been sent a pause or a stop, and is now sent a signal to go on.
    pub sends_signal: bool,
    pub lifted: Vec<&'a Order>,
    /// To let one member out of a pause of everyone, each of the others gets a pause of its own.
    pub added: Vec<Order>,
}

/// With no `member`, it is about the whole team.
pub fn can_pause<'a>(team: &Team, member: Option<&'a Member>) -> Result<Pause<'a>, Refusal> {
    ensure_running(team)?;
    let Some(member) = member else {
        return match can_order_everyone_to_pause(team) {
            Ok(()) => Ok(Pause::Everyone),
            Err(_) if team.takes_signals() => Ok(Pause::SignalOnly),
            Err(refusal) => Err(refusal),
        };
    };
    ensure_present(member)?;
    ensure_hook(team)?;
    if !member.controls.by_hook {
        return Err(Refusal::CannotPauseSingly(member.mention()));
    }
    ensure_not_script(team)?;
    if member.is_lead && team.is_lead_alone() && team.orders.taken_over().is_none() {
        return Err(Refusal::LeadIsAlone);
    }
    Ok(Pause::Member(member))
}

pub(super) fn can_order_everyone_to_pause(team: &Team) -> Result<(), Refusal> {
    ensure_hook(team)?;
    ensure_not_script(team)?;
    let client = team.id.first_part();
    let has_teammates = team.teammates().any(|member| member.source == client);
    if !has_teammates && team.orders.taken_over().is_none() {
        return Err(Refusal::LeadIsAlone);
    }
    Ok(())
}

/// With no `member`, it is about the whole team. Lifting an order needs no hook.
pub fn can_resume<'a>(team: &'a Team, member: Option<&'a Member>) -> Result<Resume<'a>, Refusal> {
    ensure_running(team)?;
    if team.orders.budget_pause(None).is_some() {
        return Err(Refusal::PausedByBudget(None));
    }
    if let Some(member) = member
        && team.orders.budget_pause(Some(&member.id())).is_some()
    {
        return Err(Refusal::PausedByBudget(Some(member.mention())));
    }
    let sends_signal = member.is_none() && team.signal.is_some();
    let lifted = orders_halting(team, member);
    if lifted.is_empty() && !sends_signal {
        return Err(Refusal::NotHalted(member.map(Member::mention)));
    }
    let added = match member {
        Some(member) if !member.is_subagent() => pauses_of_the_others(team, member)?,
        _ => Vec::new(),
    };
    if !added.is_empty() {
        ensure_hook(team)?;
    }
    Ok(Resume {
        member,
        sends_signal,
        lifted,
        added,
    })
}

/// The pauses and stops by a person that affect a member, or with `None`, anyone.
fn orders_halting<'a>(team: &'a Team, halted: Option<&Member>) -> Vec<&'a Order> {
    let affects = |order: &&Order| match order {
        Order::Pause {
            for_budget: true, ..
        } => false,
        // A subagent waits with its member, so it cannot be let out of a pause of everyone.
        Order::Pause { member: None, .. } => !halted.is_some_and(Member::is_subagent),
        Order::Pause {
            member: Some(member),
            ..
        }
        | Order::Stop { member, .. } => halted.is_none_or(|halted| halted.id() == *member),
        Order::Plan { .. }
        | Order::Budget { .. }
        | Order::Gate { .. }
        | Order::TakeOver { .. }
        | Order::GateAttempt { .. }
        | Order::HeldCalls(_)
        | Order::SeenCall(_)
        | Order::Urgent { .. } => false,
    };
    team.orders.0.iter().filter(affects).collect()
}

fn pauses_of_the_others(team: &Team, freed: &Member) -> Result<Vec<Order>, Refusal> {
    let Some(pause_of_all @ Order::Pause { reason, since, .. }) = team.orders.pause_of_all() else {
        return Ok(Vec::new());
    };
    let mut pauses = Vec::new();
    for member in team.members.iter().filter(|member| member.is_present()) {
        if !member.controls.by_hook {
            return Err(Refusal::CannotResumeSingly);
        }
        let has_own_pause = team.orders.pause(&member.id()) != Some(pause_of_all);
        if member.name != freed.name && !has_own_pause {
            pauses.push(Order::Pause {
                member: Some(member.id()),
                reason: reason.clone(),
                leaving: false,
                for_budget: false,
                since: *since,
            });
        }
    }
    Ok(pauses)
}

pub fn can_hold_gate(team: &Team, gate: &Gate) -> Result<(), Refusal> {
    ensure_hook_knows_gate(team, gate)?;
    if !gate.status.is_open() && !gate.calls.are_judged_by_task() {
        return Err(Refusal::GateDecided(gate.name.clone(), gate.status));
    }
    ensure_hook(team)
}

pub fn can_stop_holding_gate(team: &Team, gate: &Gate) -> Result<(), Refusal> {
    if team.orders.calls_held_by(&gate.id).is_none() {
        ensure_hook_knows_gate(team, gate)?;
    }
    if team.is_held(gate) && (gate.calls.is_required || gate.parent.is_some()) {
        return Err(Refusal::FrameworkHoldsGate);
    }
    if team.orders.holds_all_gates() && gate.task.is_some() {
        return Err(Refusal::SettingHoldsEveryGate);
    }
    if !team.is_held(gate) {
        return Err(Refusal::GateNotHeld(gate.name.clone()));
    }
    Ok(())
}

/// The hook holds a gate by refusing the call that would complete its task, and the calls that its
/// framework says it stands in front of.
fn ensure_hook_knows_gate(team: &Team, gate: &Gate) -> Result<(), Refusal> {
    ensure_running(team)?;
    if !team.has_inboxes() {
        return Err(Refusal::GateHasNoClient);
    }
    let is_clients_task = gate.task.is_some() && gate.source == team.id.first_part();
    if !is_clients_task && gate.calls.is_empty() {
        return Err(Refusal::GateIsNoTask);
    }
    Ok(())
}

/// Without `on`, it is about handing the session back, which needs no hook.
pub fn can_take_over(team: &Team, on: bool) -> Result<(), Refusal> {
    ensure_running(team)?;
    if !on {
        team.orders.taken_over().ok_or(Refusal::NotTakenOver)?;
        return Ok(());
    }
    ensure_hook(team)?;
    ensure_not_script(team)?;
    if !team.is_lead_alone() {
        return Err(Refusal::HasTeammates);
    }
    Ok(())
}

fn ensure_not_script(team: &Team) -> Result<(), Refusal> {
    if team.heading.launch == Some(Launch::Script) {
        return Err(Refusal::ScriptIsNeverHeld);
    }
    Ok(())
}

/// Releasing is the way out when something has gone wrong, so it is allowed even when the board
/// shows nothing as held.
pub fn can_release(team: &Team) -> Result<(), Refusal> {
    ensure_running(team)
}

/// An order that no hook would enforce is refused, so that the screen cannot claim it.
fn ensure_hook(team: &Team) -> Result<(), Refusal> {
    match team.holding {
        Holding::NoHook(absence) => Err(Refusal::NoHook(absence)),
        Holding::Impossible => Err(Refusal::AgentsCannotWait),
        Holding::Plans | Holding::Off | Holding::Unattended | Holding::Failed(_) => Ok(()),
    }
}
