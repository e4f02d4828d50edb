//! Keeps agents from getting round a gate that is held for a person.

use foldhash::HashSet;

use super::own_orders::OwnOrders;
use super::{Action, NewStatus, OrderWrite, Refusal, Situation, TaskUpdate, checks};
use crate::model::{Order, Task};

pub(super) fn check(
    situation: &Situation,
    orders: &OwnOrders,
    writes: &mut Vec<OrderWrite>,
) -> Option<Refusal> {
    let Action::UpdateTask(update) = &situation.call.action else {
        return None;
    };
    if !orders.is_any_gate_held {
        return None;
    }
    match check_update(situation, update, writes) {
        Ok(refusal) => refusal,
        Err(cause) => Some(Refusal::NotChecked { cause }),
    }
}

/// Fails if a task that matters cannot be read.
fn check_update(
    situation: &Situation,
    update: &TaskUpdate,
    writes: &mut Vec<OrderWrite>,
) -> Result<Option<Refusal>, String> {
    let Some(id) = &update.task else {
        return Ok(None);
    };
    let Some(task) = situation.facts.task(id)? else {
        return Ok(None);
    };

    let closes = matches!(
        update.status,
        Some(NewStatus::Completed | NewStatus::Deleted)
    );
    if is_held_gate(situation, &task) && (closes || update.changes_label) {
        if update.status == Some(NewStatus::Completed) {
            writes.push(OrderWrite::Give(Order::GateAttempt { task: id.clone() }));
            // The agent learns of a failure first. After a pass the call comes here again.
            if checks::are_due(situation) {
                return Ok(None);
            }
        }
        return Ok(Some(Refusal::ChangesHeldGate { gate: task.label() }));
    }

    // Deleting counts too: it takes a task out of every blocker list, and frees those behind it.
    let advances = closes || update.status == Some(NewStatus::Started) || update.changes_owner;
    if advances && let Some(gate) = held_gate_before(situation, &task)? {
        return Ok(Some(Refusal::BehindHeldGate {
            task: task.label(),
            gate: gate.label(),
        }));
    }
    Ok(None)
}

fn is_held_gate(situation: &Situation, task: &Task) -> bool {
    task.status.is_open() && situation.orders.holds_gate(&task.id, task.is_gate())
}

/// A held gate that blocks the task, directly or through other open tasks.
fn held_gate_before(situation: &Situation, task: &Task) -> Result<Option<Task>, String> {
    let mut visited = HashSet::default();
    let mut blockers = task.blocked_by.clone();
    while let Some(id) = blockers.pop() {
        if !visited.insert(id.clone()) {
            continue;
        }
        let Some(blocker) = situation.facts.task(&id)? else {
            continue;
        };
        if is_held_gate(situation, &blocker) {
            return Ok(Some(blocker));
        }
        if blocker.status.is_open() {
            blockers.extend(blocker.blocked_by);
        }
    }
    Ok(None)
}
