//! What follows for a framework's gate when the hook holds the calls that it stands in front of.

use std::sync::Arc;
use std::time::Duration;

use crate::model::{
    Gate, GateStatus, GatedCall, GatedCalls, HeldCalls, Member, Order, Route, SeenCall, TaskId,
    Team, Text, count, listed,
};

/// The client may run the hook before it has written the call to the transcript.
const CALL_IS_WRITTEN_WITHIN: Duration = Duration::from_secs(2);
const NO_HOOK: &str =
    "**This gate cannot be held**: that needs a running Claude Code team, and `wavedeck setup`.";
const NOTHING_TO_STOP: &str =
    "**This gate cannot be held**: there is no tool call that wavedeck could stop at it.";
const JUDGED_BY_TASK: &str = "each waiting task has a gate of its own; pass or fail those";

/// A gate for each task whose completion a framework's gate has stopped.
pub fn gates_for_stopped_tasks(team: &Team, gates: &[Arc<Gate>]) -> Vec<Arc<Gate>> {
    let mut stopped = Vec::new();
    for held in team.orders.held_calls() {
        if !held.calls.are_judged_by_task() {
            continue;
        }
        for seen in team.orders.calls_refused_at(&held.gate) {
            let Some(node) = team.graph.task(&TaskId::from(seen.item.clone())) else {
                continue;
            };
            let task = &node.task;
            if gates
                .iter()
                .any(|gate| gate.task.as_ref() == Some(&task.id))
            {
                continue;
            }
            let mut status = super::gates::status(node, &team.graph.tasks);
            if status == GateStatus::Pending && team.orders.has_gate_attempt(&task.id) {
                status = GateStatus::Ready;
            }
            let id = format!("{}-task-{}", held.gate, task.id).into();
            let name = format!("{}: {}", held.name, task.label()).into();
            stopped.push(Arc::new(Gate {
                task: Some(task.id.clone()),
                wave: Some(node.wave),
                parent: Some(held.gate.clone()),
                about: format!(
                    "{} has finished it. Passing this gate completes the task.",
                    seen.by
                )
                .into(),
                ..Gate::new(id, task.source, name, status)
            }));
        }
    }
    stopped
}

/// While its calls are held, a gate with no task waits for the person, whatever its framework says.
pub fn apply_hold(gate: &mut Gate, team: &Team) {
    let Some(held) = team.orders.calls_held_by(&gate.id) else {
        return;
    };
    if gate.task.is_some() {
        return;
    }
    let mut refused = team.orders.calls_refused_at(&held.gate);
    if held.calls.are_judged_by_task() {
        let mut tasks = refused.filter_map(|seen| team.graph.task(&seen.item.clone().into()));
        if tasks.any(|node| node.status.is_open()) {
            gate.route = Route::Nowhere(JUDGED_BY_TASK);
        }
        return;
    }
    if refused.next().is_some() {
        let is_stopped = |item: &Text| {
            let mut refused = team.orders.calls_refused_at(&held.gate);
            refused.any(|seen| seen.item == *item)
        };
        let unfinished = gate.calls.unfinished();
        let others = unfinished.filter(|item| !is_stopped(item)).count();
        if others > 0 {
            gate.doubts.push(format!(
                "The wave has {} that no agent has submitted. You will not be asked again.",
                count(others, "other task")
            ));
        }
        gate.status = GateStatus::Ready;
        // It is the hook that has made the gate ready, and its framework has undone no verdict.
        gate.submitted = None;
        if matches!(gate.route, Route::Nowhere(_)) {
            gate.route = Route::Lead;
        }
    } else if gate.route == Route::Lead && !gate.status.is_open() {
        gate.status = GateStatus::Ready;
    }
}

/// A paragraph that says what the gate stops, or why it stops nothing.
pub fn describe_hold(gate: &Gate, team: &Team) -> Option<String> {
    let held = team.orders.calls_held_by(&gate.id);
    if !gate.status.is_open() && !gate.calls.are_judged_by_task() {
        return None;
    }
    let calls = held.map_or(&gate.calls, |held| &held.calls);
    if calls.is_empty() {
        return match gate.task {
            Some(_) => None,
            None => Some(NOTHING_TO_STOP.to_owned()),
        };
    }
    let calls = describe(calls);
    if !team.has_hook() {
        return Some(NO_HOOK.to_owned());
    }
    if !team.is_held(gate) {
        return Some(format!(
            "**Not held**, so agents need not wait for you or your checks. Holding this gate would \
             stop {calls}."
        ));
    }
    // The setting that holds every gate reaches the calls only once a dashboard has seen the gate.
    if held?.calls.are_judged_by_task() {
        return Some(format!(
            "**Held.** wavedeck stops {calls}. Each such task gets a gate of its own, which you \
             pass to complete it."
        ));
    }
    let mut text = format!("**Held.** wavedeck stops {calls}.");
    let refused = team.orders.calls_refused_at(&gate.id);
    let mut callers: Vec<_> = refused.map(|seen| &seen.by).collect();
    callers.sort();
    callers.dedup();
    if !callers.is_empty() {
        text += &format!(
            " It has stopped {}. Pass the gate to let the work go on.",
            listed(callers)
        );
    }
    Some(text)
}

/// Words that can follow "stop".
fn describe(calls: &GatedCalls) -> String {
    let mut stopped = Vec::new();
    for call in &calls.list {
        stopped.push(match call {
            GatedCall::Completion { .. } => {
                "agents from completing the tasks that you validate".to_owned()
            }
            GatedCall::LaterTasks(_) => "the later steps' tasks".to_owned(),
            GatedCall::NextAgents { .. } => "the next wave's agents".to_owned(),
            GatedCall::Command(command) => format!("`{}`", command.0),
            // The commands beside it are only other ways to the same end.
            GatedCall::LastCommand { .. } => {
                return "the last task's submission, and other commands that close or merge the wave"
                    .to_owned();
            }
        });
    }
    listed(stopped)
}

/// The orders that hold a gate as it is now.
pub fn orders_to_hold(gate: &Gate) -> Vec<Order> {
    let mut orders = Vec::new();
    if gate.task.is_some() {
        orders.push(Order::Gate {
            task: gate.task.clone(),
        });
    }
    if !gate.calls.is_empty() {
        orders.push(Order::HeldCalls(HeldCalls {
            gate: gate.id.clone(),
            name: Text::line(&gate.name),
            task: gate.task.clone(),
            calls: gate.calls.clone(),
        }));
    }
    orders
}

/// What brings a team's orders into line with its frameworks' gates.
#[derive(Default)]
pub struct OrderChanges {
    pub give: Vec<Order>,
    pub lift: Vec<Order>,
}

/// A hold that a person gave is never lifted for want of its gate, whose file may only be unreadable.
pub fn order_changes(team: &Team) -> OrderChanges {
    let mut changes = OrderChanges::default();
    for gate in team.gates.iter().filter(|gate| !gate.calls.is_empty()) {
        let has_order = team.orders.calls_held_by(&gate.id).is_some();
        if gate.calls.is_required || (gate.status.is_open() && team.is_held(gate)) {
            for order in orders_to_hold(gate) {
                let is_covered = matches!(order, Order::Gate { .. })
                    && team.graph.is_task_held(gate, &team.orders);
                if !is_covered && !team.orders.0.contains(&order) {
                    changes.give.push(order);
                }
            }
            changes.lift.extend(ended_calls(gate, team));
        } else if has_order && gate.task.is_none() {
            changes.lift.extend(team.orders.of_held_calls(&gate.id));
        }
    }
    for held in team.orders.held_calls() {
        let gate = team.gate(&held.gate);
        let is_still_required = gate.is_some_and(|gate| gate.calls.is_required);
        if held.calls.is_required && !is_still_required && team.problems.is_empty() {
            changes.lift.extend(team.orders.of_held_calls(&held.gate));
        }
    }
    changes
}

/// The calls that the hook let through and that are over. The framework's own record then says
/// whether each worked, so a call that failed or was sent back counts no longer.
fn ended_calls(gate: &Gate, team: &Team) -> Vec<Order> {
    let held = team.orders.calls_held_by(&gate.id);
    let is_order_current = held.is_some_and(|held| held.calls == gate.calls);
    if !is_order_current || !team.problems.is_empty() {
        return Vec::new();
    }
    let mut ended = Vec::new();
    for seen in team.orders.calls_seen_at(&gate.id) {
        let caller = team.member(&seen.by);
        if !seen.was_refused && caller.is_some_and(|caller| has_ended(seen, caller)) {
            ended.push(Order::SeenCall(seen.clone()));
        }
    }
    ended
}

/// The call may be that of any subagent of the member's.
fn has_ended(call: &SeenCall, member: &Member) -> bool {
    let mut has_gone_on = false;
    for agent in member.tree() {
        if !agent.running_commands.is_empty() || agent.awaits_command {
            return false;
        }
        has_gone_on |= !agent.transcripts.is_empty()
            && agent.last_seen > Some(call.time + CALL_IS_WRITTEN_WITHIN);
    }
    has_gone_on
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Digest, MemberState, PartId, Time};

    #[test]
    fn a_call_has_ended_once_its_member_has_gone_on_and_no_command_of_its_is_running() {
        let call = SeenCall {
            gate: "g".into(),
            item: "1".into(),
            by: "api".into(),
            time: Time(10_000),
            was_refused: false,
        };
        let seen_at = |millis| Member {
            last_seen: Some(Time(millis)),
            transcripts: vec![std::path::Path::new("a.jsonl").into()],
            ..Member::new("api".into(), PartId(Digest(1)), MemberState::Working)
        };
        assert!(has_ended(&call, &seen_at(13_000)));
        assert!(!has_ended(&call, &seen_at(11_000)));

        let mut subagent = seen_at(9_000);
        subagent.running_commands.push("submit 1".into());
        let mut member = seen_at(13_000);
        member.subagents.push(Arc::new(subagent));
        assert!(!has_ended(&call, &member));
    }
}
