//! What the person's checks say about a gate.

use std::sync::Arc;

use super::gates::last_verdict;
use crate::model::{
    Act, CheckStatus, CompletionAttempt, Gate, GateStatus, Request, TaskNode, Team, count,
};

/// A sentence for each reason to think again before an act passes a gate.
pub fn doubts_about_passing(team: &Team, act: &Act) -> Vec<String> {
    let mut doubts = Vec::new();
    if let Some(gate) = team.gate_judged_by(act) {
        doubts.clone_from(&gate.doubts);
    }
    doubts.extend(doubts_about_checks(team));
    doubts
}

/// A sentence for each of the project's checks that has not passed.
pub fn doubts_about_checks(team: &Team) -> Vec<String> {
    let mut doubts = Vec::new();
    if team.checks.problem.is_some() {
        doubts.push("The project's checks cannot be read.".to_owned());
    }
    for state in team.checks.that_count() {
        if state.status() != CheckStatus::Passed {
            doubts.push(format!("The check {}.", state.summary()));
        }
    }
    doubts
}

/// The attempt that has put a gate before the person, until they give a verdict.
pub fn refused_attempt<'a>(team: &'a Team, gate: &Gate) -> Option<&'a CompletionAttempt> {
    let node = team.graph.task(gate.task.as_ref()?)?;
    let attempt = team.checks.attempt_on(&node.task.id)?;
    let mut checks = team.checks.in_project();
    let is_checked = checks.any(|state| state.check.applies_to(node.is_gate));
    let verdict_time = last_verdict(gate, &team.decisions).map(|(_, delivery)| delivery.time);
    let is_answered = verdict_time.max(node.task.verdict_time) >= Some(attempt.time);
    if attempt.needs_a_person() && node.status.is_open() && is_checked && !is_answered {
        Some(attempt)
    } else {
        None
    }
}

/// A plain task that the checks keep refusing is a gate until the person has given a verdict.
pub fn gates_for_refused_tasks(team: &Team) -> Vec<Arc<Gate>> {
    let mut gates = Vec::new();
    for attempt in &team.checks.attempts {
        let Some(node) = team.graph.task(&attempt.task) else {
            continue;
        };
        let is_its_gate = |gate: &Arc<Gate>| gate.task.as_ref() == Some(&node.task.id);
        let gate = gate_for(node);
        if !team.gates.iter().any(is_its_gate) && refused_attempt(team, &gate).is_some() {
            gates.push(Arc::new(gate));
        }
    }
    gates
}

fn gate_for(node: &TaskNode) -> Gate {
    let task = &node.task;
    let id = format!("gate-task-{}", task.id).into();
    Gate {
        task: Some(task.id.clone()),
        owner: task.owner.clone(),
        wave: Some(node.wave),
        ..Gate::new(id, task.source, task.label().into(), GateStatus::Failed)
    }
}

/// Makes the request for a gate's verdict say who was refused, and by what.
pub fn add_refused_attempt(request: &mut Request, attempt: &CompletionAttempt) {
    let summary = format!(
        "**Failing checks have kept it from being completed {}**, most recently by {}. Waive it \
         to complete it anyway.\n\n{}",
        count(attempt.refusals as usize, "time"),
        attempt.by,
        request.body.trim_end(),
    );
    let mut body = summary.clone();
    for failure in &attempt.failures {
        body += &format!("\n\nThe check {} {}.\n", failure.name, failure.ending);
        // Indented lines are a block of code, which no line of the output can close.
        for line in failure.output_end.lines() {
            body += &format!("\n    {line}");
        }
    }
    request.title = format!("Checks fail: {}", request.title).into();
    request.body = body.into();
    request.details.summary = Some(summary.into());
    request.from = Some(attempt.by.clone());
    request.since = Some(attempt.time);
}

/// Whether a gate's work is done, so that the checks should run for it.
pub fn is_ready_for_checks(team: &Team, gate: &Gate) -> bool {
    if gate.status == GateStatus::Failed {
        let id = gate.id.as_request();
        let is_asked_again = team.requests.iter().any(|request| request.id == id);
        return is_asked_again && refused_attempt(team, gate).is_none();
    }
    gate.status == GateStatus::Ready
}
