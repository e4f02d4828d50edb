//! Makes the person's checks pass before an agent completes a task or goes past a held gate.

#[cfg(test)]
mod tests;

use super::{Action, NewStatus, Next, Refusal, Situation, TaskUpdate};
use crate::model::{Check, CheckedWork, CompletionAttempt, HeldCalls, Task};

/// The checks that must pass before a call is decided.
#[derive(Clone, Debug, PartialEq)]
pub struct DueChecks {
    pub work: CheckedWork,
    /// What an agent knows the work as.
    pub label: String,
    pub checks: Vec<Check>,
}

impl DueChecks {
    pub(super) fn for_task(task: &Task, checks: Vec<Check>) -> Self {
        Self {
            work: CheckedWork::Task(task.id.clone()),
            label: task.label(),
            checks,
        }
    }

    pub(super) fn for_gate(held: &HeldCalls, checks: Vec<Check>) -> Self {
        Self {
            work: CheckedWork::Gate(held.gate.clone()),
            label: held.name.to_string(),
            checks,
        }
    }

    pub(super) fn run_unless_passed(self, situation: &Situation) -> Option<Next> {
        if self.checks.is_empty() || situation.facts.has_passed_checks() {
            return None;
        }
        Some(Next::RunChecks(self))
    }
}

/// Whether the call must wait for the checks to run.
pub(super) fn are_due(situation: &Situation) -> bool {
    matches!(before_task_update(situation), Some(Next::RunChecks(_)))
}

pub(super) fn before_task_update(situation: &Situation) -> Option<Next> {
    let Action::UpdateTask(update) = &situation.call.action else {
        return None;
    };
    match next_for_update(situation, update) {
        Ok(next) => next,
        Err(cause) => Some(Next::refuse(Refusal::ChecksNotRun { cause })),
    }
}

/// Fails if the checks, or a task that they may guard, cannot be read.
fn next_for_update(situation: &Situation, update: &TaskUpdate) -> Result<Option<Next>, String> {
    let Situation { call, facts, .. } = situation;
    let completes = update.status == Some(NewStatus::Completed);
    let deletes = update.status == Some(NewStatus::Deleted);
    if !(completes || deletes || update.changes_label || call.is_ambiguous) {
        return Ok(None);
    }
    let mut checks = facts.checks()?;
    if checks.is_empty() {
        return Ok(None);
    }
    if call.is_ambiguous {
        return Err("the call's input is unreadable or names a field twice".to_owned());
    }
    let Some(id) = &update.task else {
        return Ok(None);
    };
    let Some(task) = facts.task(id)? else {
        return Ok(None);
    };
    if !task.status.is_open() {
        return Ok(None);
    }

    let will_be_gate = is_gate_after(&task, update);
    // Deleting a gate frees the tasks behind it, just as completing it does.
    if completes || (deletes && task.is_gate()) {
        // A framework's gate may be a task that nothing marks as one.
        let mut held_gates = situation.orders.held_calls();
        let is_frameworks_gate = held_gates.any(|held| held.task.as_ref() == Some(id));
        checks
            .retain(|check| check.applies_to(task.is_gate() || will_be_gate || is_frameworks_gate));
        return Ok(DueChecks::for_task(&task, checks).run_unless_passed(situation));
    }
    if task.is_gate() && !will_be_gate {
        let gate = task.label();
        return Ok(Some(Next::refuse(Refusal::UnmarksCheckedGate { gate })));
    }
    Ok(None)
}

fn is_gate_after(task: &Task, update: &TaskUpdate) -> bool {
    let mut task = task.clone();
    if let Some(title) = &update.title {
        task.title = title.clone();
    }
    if let Some(is_marked) = update.gate_mark {
        task.marked_gate = is_marked;
    }
    task.is_gate()
}

/// What comes of running the checks. With `None` they have passed, and the call is decided afresh,
/// so that passing them never gets round an order.
pub fn refusal(due: &DueChecks, outcome: Result<CompletionAttempt, String>) -> Option<Refusal> {
    match outcome {
        Ok(attempt) if attempt.failures.is_empty() => None,
        Ok(attempt) => Some(Refusal::ChecksFailed {
            work: due.work.clone(),
            label: due.label.clone(),
            is_before_a_person: attempt.needs_a_person(),
            failures: attempt.failures,
        }),
        Err(cause) => Some(Refusal::ChecksNotRun { cause }),
    }
}
