//! What a verdict does to the hold on the calls that its gate stands in front of.

use super::Executor;
use super::orders::receipt_for;
use crate::model::{Choice, Gate, Order, SeenCall, TaskNode};
use crate::sources::WriteOp;

impl Executor<'_> {
    /// A pass ends the hold, and a failure leaves it for the next call. It must come before any
    /// notice, since an agent that is woken tries again at once.
    pub(super) fn apply_verdict_to_held_calls(
        &mut self,
        gate: &Gate,
        choice: &Choice,
    ) -> anyhow::Result<()> {
        let orders = &self.team.orders;
        let run = self.part_for_orders();
        let held = orders.calls_held_by(&gate.id);
        if held.is_none_or(|held| held.calls.are_judged_by_task()) {
            return Ok(());
        }
        if choice.lets_through() {
            for order in orders.of_held_calls(&gate.id) {
                self.holds.lift_order(run, &order)?;
            }
            return Ok(());
        }
        for seen in orders.calls_refused_at(&gate.id) {
            let answered = SeenCall {
                was_refused: false,
                ..seen.clone()
            };
            self.holds.give_order(run, &Order::SeenCall(answered))?;
        }
        Ok(())
    }

    /// Settles the hold of a gate whose verdict is in a file, and tells those whom it has stopped.
    pub(super) fn follow_written_verdict(&mut self, gate: &Gate, choice: &Choice, notice: &str) {
        if let Err(cause) = self.apply_verdict_to_held_calls(gate, choice) {
            let summary = format!("changed the hold on {}", gate.name);
            self.record(summary, "", receipt_for(Err(cause), None));
            return;
        }
        self.tell_stopped_agents(gate, choice, notice);
    }

    /// The lead is told of every verdict in another way.
    pub(super) fn tell_stopped_agents(&mut self, gate: &Gate, choice: &Choice, notice: &str) {
        let team = self.team;
        for seen in team.orders.calls_refused_at(&gate.id) {
            if team.member(&seen.by).is_some_and(|member| member.is_lead) {
                continue;
            }
            if choice.lets_through() {
                let notice = format!("{notice}\n\nYou may now repeat the call that it stopped.");
                self.notify(Some(&seen.by), &notice);
            } else {
                self.notify(Some(&seen.by), notice);
            }
        }
    }

    /// Copies the verdict on a stopped task to the framework whose gate stopped it.
    pub(super) fn write_to_parent_gate(&mut self, gate: &Gate, choice: &Choice, note: &str) {
        let team = self.team;
        let parent = gate.parent.as_ref().and_then(|id| team.gate(id));
        let node = gate.task.as_ref().and_then(|id| team.graph.task(id));
        let (Some(parent), Some(node)) = (parent, node) else {
            return;
        };
        let mut work = node.task.aliases.clone();
        work.push(node.task.id.clone());
        let gate = &Gate {
            work,
            ..gate.clone()
        };
        let receipt = self.write(parent.source, WriteOp::Verdict { gate, choice, note }, None);
        if receipt.stage.failure().is_some() {
            let summary = format!("copied the verdict to the gate {}", parent.name);
            self.record(summary, "", receipt);
        }
    }

    /// Tells the agent that finished a stopped task of the verdict on it.
    pub(super) fn tell_builder(&mut self, gate: &Gate, node: &TaskNode, notice: &str) {
        let team = self.team;
        let Some(parent) = &gate.parent else {
            return;
        };
        for seen in team.orders.calls_refused_at(parent) {
            if seen.item.as_str() == node.task.id.as_str() {
                self.notify(Some(&seen.by), notice);
            }
        }
        self.notify(node.task.owner.as_ref(), notice);
    }
}
