//! Makes the person's checks pass before an agent completes a task.

#[cfg(test)]
mod tests;

use super::{Action, NewStatus, Next, Refusal, Situation, TaskUpdate, Verdict};
use crate::model::{Check, CompletionAttempt, Task};

/// Whether the call must wait for the checks to run.
pub(super) fn are_due(situation: &Situation) -> bool {
    matches!(before_task_update(situation), Some(Next::RunChecks { .. }))
}

pub(super) fn before_task_update(situation: &Situation) -> Option<Next> {
    let Action::UpdateTask(update) = &situation.call.action else {
        return None;
    };
    match next_for_update(situation, update) {
        Ok(next) => next,
        Err(cause) => Some(refuse(Refusal::ChecksNotRun { cause })),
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
        checks.retain(|check| check.applies_to(task.is_gate() || will_be_gate));
        return Ok(run_unless_passed(situation, task, checks));
    }
    if task.is_gate() && !will_be_gate {
        let gate = task.label();
        return Ok(Some(refuse(Refusal::UnmarksCheckedGate { gate })));
    }
    Ok(None)
}

fn run_unless_passed(situation: &Situation, task: Task, checks: Vec<Check>) -> Option<Next> {
    if checks.is_empty() || situation.facts.has_passed_checks() {
        return None;
    }
    let task = Box::new(task);
    Some(Next::RunChecks { task, checks })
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
pub fn refusal(task: &Task, outcome: Result<CompletionAttempt, String>) -> Option<Refusal> {
    match outcome {
        Ok(attempt) if attempt.failures.is_empty() => None,
        Ok(attempt) => Some(Refusal::ChecksFailed {
            task: task.label(),
            is_before_a_person: attempt.needs_a_person(),
            failures: attempt.failures,
        }),
        Err(cause) => Some(Refusal::ChecksNotRun { cause }),
    }
}

fn refuse(refusal: Refusal) -> Next {
    Next::Reply(Verdict::Refuse(refusal))
}
