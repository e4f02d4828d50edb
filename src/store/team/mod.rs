//! Assembles one team from its parts.

mod gates;
mod members;
mod requests;
mod subagents;

use std::sync::Arc;

use super::decisions::TeamDecisions;
use super::names::Names;
use super::part::Part;
use crate::insight;
use crate::model::{
    Digest, Member, Orders, PartSummary, Plan, Role, TaskGraph, Team, TeamState, Unattributed,
};

const NO_LEAD: &str = "only the lead can act on this, and no lead is known to be running";

pub fn assemble(
    parts: &[&Part],
    graph: Arc<TaskGraph>,
    names: &Names,
    decisions: &TeamDecisions,
) -> Team {
    let first = parts[0];
    let info = first.info();
    let snapshots = || parts.iter().map(|part| &part.snapshot);
    let message_count: usize = parts.iter().map(|part| part.message_count()).sum();
    let mut team = Team {
        id: first.id.team(),
        name: info.name.clone(),
        heading: info.heading.clone(),
        is_session: info.role == Role::Session && parts.len() == 1,
        project: info.project.clone(),
        state: state(parts),
        started: info.started,
        parts: parts.iter().map(|part| summary(part)).collect(),
        facts: snapshots().flat_map(|one| &one.facts).cloned().collect(),
        contracts: snapshots()
            .flat_map(|one| &one.contracts)
            .cloned()
            .collect(),
        signal: snapshots().find_map(|one| one.signal),
        holding: first.holds.holding.clone(),
        budgets: Vec::new(),
        orders: binding_orders(first),
        added_rules: first.holds.added_rules.clone(),
        members: members::join(parts, names),
        unattributed: Unattributed {
            work: first.snapshot.unattributed_work.clone(),
            cost: None,
        },
        graph,
        gates: Vec::new(),
        checks: first.checks.clone(),
        requests: Vec::new(),
        verdicts: Vec::new(),
        problems: snapshots().flat_map(|one| &one.problems).cloned().collect(),
        message_count: message_count + decisions.mail.len(),
        unread_count: first.mail.unread.len(),
        alerts: Vec::new(),
        plans: plans(parts, decisions),
        misaddressed_mail: first.snapshot.misaddressed_mail.clone(),
        decisions: decisions.all.clone(),
    };
    team.gates = gates::join(parts, &team, &decisions.other_runs_verdicts);
    team.gates.extend(insight::gates_for_refused_tasks(&team));
    team.problems.extend(first.checks.problem.clone());
    if team.is_lead_alone() {
        team.orders = team.orders.when_lead_is_alone();
    }
    team.verdicts = team
        .gates
        .iter()
        .map(|gate| Arc::new(gates::verdict_request(gate, &team)))
        .collect();
    team.requests = requests::queue(parts, &team, decisions);
    members::show_orders_and_waits(&mut team);
    subagents::show_orders_and_waits(&mut team);
    team
}

fn summary(part: &Part) -> PartSummary {
    PartSummary {
        id: part.id,
        system: part.info().system,
        capabilities: part.info().capabilities,
    }
}

/// The client knows its own run's state. A team of frameworks' files is live if any of them is.
fn state(parts: &[&Part]) -> TeamState {
    if parts[0].info().is_client_run() {
        return parts[0].info().state;
    }
    let states = parts.iter().map(|part| part.info().state);
    let known = states.filter(|&state| state != TeamState::Unknown);
    known.min().unwrap_or(TeamState::Unknown)
}

/// The orders that the hook still enforces.
fn binding_orders(run: &Part) -> Orders {
    let orders = run.holds.orders.clone();
    let orders = orders.without_those_of_earlier_members(|id| run.member(&id.name())?.joined);
    let members = run.snapshot.members.iter();
    let (leads, teammates): (Vec<&Member>, Vec<&Member>) =
        members.partition(|member| member.is_lead);
    // With no teammate ever known, the roster could not be read, and nobody is known to have left.
    if leads.len() != 1 || (teammates.is_empty() && !leads[0].is_listed) {
        return orders;
    }
    let joined: Vec<_> = teammates
        .iter()
        .filter(|member| member.is_present() || member.joined.is_some())
        .map(|member| member.joined)
        .collect();
    orders.without_ended_pauses(&leads[0].id(), &joined)
}

/// A source cannot tell a plan that a person approved from one that merely went through, so the
/// person's own decision takes the place of the source's account.
fn plans(parts: &[&Part], decisions: &TeamDecisions) -> Vec<Plan> {
    let mut plans = Vec::new();
    for plan in parts.iter().flat_map(|part| &part.snapshot.plans) {
        if !decisions.approved.contains(&Digest::of_plan(&plan.body)) {
            plans.push(plan.clone());
        }
    }
    plans.extend_from_slice(&decisions.plans);
    plans.sort_by_key(|plan| plan.time);
    plans
}
