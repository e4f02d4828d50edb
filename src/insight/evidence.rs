//! What the person's checks say about a gate.

use std::sync::Arc;

use super::gates::{id_from_task, last_verdict};
use crate::model::{
    Act, CheckStatus, CheckedWork, CompletionAttempt, Gate, GateStatus, Request, TaskNode, Team,
    count,
};

/// A sentence for each reason to think again before an act passes or waives a gate.
pub fn doubts_about_passing(team: &Team, act: &Act) -> Vec<String> {
    let mut doubts = Vec::new();
    if let Some(gate) = team.gate_judged_by(act) {
        doubts.clone_from(&gate.doubts);
    }
    // Waiving is how a person overrules the checks.
    if act.passes_gate() {
        doubts.extend(doubts_about_checks(team));
    }
    doubts
}

/// The question that follows those sentences.
pub fn question_about_passing(act: &Act) -> &'static str {
    if act.waives_gate() {
        "Waive the gate anyway?"
    } else {
        "Pass the gate anyway?"
    }
}

/// A sentence for each of the project's checks that has not passed.
pub fn doubts_about_checks(team: &Team) -> Vec<String> {
    let mut doubts = Vec::new();
    if team.checks.problem.is_some() {
        doubts.push("The project's checks cannot be read.".to_owned());
    }
    for state in team.checks.relevant() {
        if state.status() != CheckStatus::Passed {
            doubts.push(format!("The check {}.", state.summary()));
        }
    }
    doubts
}

/// The attempt that has put a gate before the person, until they give a verdict.
pub fn refused_attempt<'a>(team: &'a Team, gate: &Gate) -> Option<&'a CompletionAttempt> {
    let node = gate.task.as_ref().and_then(|id| team.graph.task(id));
    let has_held_calls = team.orders.calls_held_by(&gate.id).is_some();
    let mut attempts = Vec::new();
    if let Some(node) = node {
        let work = CheckedWork::Task(node.task.id.clone());
        attempts.extend(team.checks.attempt_on(&work));
    }
    if has_held_calls {
        attempts.extend(team.checks.attempt_on(&CheckedWork::Gate(gate.id.clone())));
    }
    let attempt = attempts.into_iter().max_by_key(|attempt| attempt.time)?;

    let is_open = node.is_none_or(|node| node.status.is_open());
    let is_gate = has_held_calls || gate.parent.is_some() || node.is_some_and(|node| node.is_gate);
    let mut checks = team.checks.in_project();
    let is_checked = checks.any(|state| state.check.applies_to(is_gate));
    let verdict_time = last_verdict(&gate.id, &team.decisions).map(|(_, delivery)| delivery.time);
    let verdict_in_task = node.and_then(|node| node.task.verdict_time);
    let is_answered = verdict_time.max(verdict_in_task) >= Some(attempt.time);
    if attempt.needs_a_person() && is_open && is_checked && !is_answered {
        Some(attempt)
    } else {
        None
    }
}

/// A plain task that the checks keep refusing is a gate until the person has given a verdict.
pub fn gates_for_refused_tasks(team: &Team) -> Vec<Arc<Gate>> {
    let mut gates = Vec::new();
    for attempt in &team.checks.attempts {
        let CheckedWork::Task(id) = &attempt.work else {
            continue;
        };
        let Some(node) = team.graph.task(id) else {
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
    let id = id_from_task(task);
    Gate {
        task: Some(task.id.clone()),
        owner: task.owner.clone(),
        wave: Some(node.wave),
        ..Gate::new(id, task.source, task.label().into(), GateStatus::Failed)
    }
}

/// Makes the request for a gate's verdict say who was refused, and by what.
pub fn add_refused_attempt(request: &mut Request, attempt: &CompletionAttempt) {
    let (refused, waiver) = match attempt.work {
        CheckedWork::Task(_) => ("kept it from being completed", "complete it"),
        CheckedWork::Gate(_) => ("stopped an agent here", "let the work go on"),
    };
    let summary = format!(
        "**Failing checks have {refused} {}**, most recently for {}. Waive it to {waiver} anyway.\n\n{}",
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
    request.details.refused_gate = Some(request.title.clone());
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
