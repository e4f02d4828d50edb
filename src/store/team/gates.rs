//! A team's gates: those that its parts declare, and those that follow from its tasks.

use std::cell::LazyCell;
use std::sync::Arc;

use super::NO_LEAD;
use crate::insight::{self, gated_calls};
use crate::model::{Delivery, Gate, GateStatus, Request, Route, Team};
use crate::store::groups::rules_of;
use crate::store::part::Part;

pub fn join(parts: &[&Part], team: &Team, other_runs_verdicts: &[Delivery]) -> Vec<Arc<Gate>> {
    let client_part = parts[0].info().is_client_run().then_some(parts[0].id);
    let declared = parts.iter().flat_map(|part| &part.snapshot.gates).cloned();
    let derived = rules_of(parts)
        .flat_map(|rules| rules.gates(&team.graph, client_part))
        .map(Arc::new);
    let mut gates = insight::joined_gates(&team.graph, declared.chain(derived));
    gates.extend(gated_calls::gates_for_stopped_tasks(team, &gates));
    let project_verdicts = LazyCell::new(|| verdicts_in_project(team, other_runs_verdicts));
    for gate in &mut gates {
        let gate = Arc::make_mut(gate);
        gated_calls::apply_hold(gate, team);
        if gate.route == Route::Lead && team.listening_lead().is_none() {
            gate.route = Route::Nowhere(NO_LEAD);
        }
        gate.unreviewed |= passed_without_review(gate, team);
        let task = gate.task.as_ref().and_then(|id| team.graph.task(id));
        let verdict_time = task.and_then(|node| node.task.verdict_time);
        let inherited = other_runs_verdicts
            .iter()
            .find(|verdict| Some(verdict.time) == verdict_time);
        let decisions = inherited.map_or(&*team.decisions, std::slice::from_ref);
        if gate.submitted.is_some() {
            insight::attribute_gate(gate, &team.graph, &project_verdicts);
        } else {
            insight::attribute_gate(gate, &team.graph, decisions);
        }
    }
    gates
}

pub fn verdict_request(gate: &Gate, team: &Team) -> Request {
    let mut request = insight::verdict_request(gate, &team.graph);
    if let Some(hold) = gated_calls::describe_hold(gate, team) {
        request.body = format!("{}\n\n{hold}", request.body.trim_end()).into();
    }
    if let Some(attempt) = insight::refused_attempt(team, gate) {
        insight::add_refused_attempt(&mut request, attempt);
    }
    request
}

/// The verdicts given in the team's project, the oldest first. A framework's gate outlasts the run
/// of the client in which a person judged it.
fn verdicts_in_project(team: &Team, other_runs_verdicts: &[Delivery]) -> Vec<Delivery> {
    let mut verdicts = team.decisions.to_vec();
    for verdict in other_runs_verdicts {
        if verdict.project == team.project {
            verdicts.push(verdict.clone());
        }
    }
    verdicts.sort_by_key(|verdict| verdict.time);
    verdicts
}

/// A shell command can complete a held gate's task without the hook seeing it, and any call can
/// complete one that a person has failed.
fn passed_without_review(gate: &Gate, team: &Team) -> bool {
    if gate.status != GateStatus::Passed {
        return false;
    }
    let Some(node) = gate.task.as_ref().and_then(|id| team.graph.task(id)) else {
        return false;
    };
    match node.task.verdict {
        Some(GateStatus::Passed) => false,
        Some(GateStatus::Failed) => true,
        _ => team.is_held(gate),
    }
}
