//! Gives and lifts standing orders, and sends signals to frameworks.

use super::Executor;
use crate::hold::Answer;
use crate::insight::gated_calls::orders_to_hold;
use crate::model::{
    AgentName, Budget, Gate, Member, Order, Proof, Receipt, RequestId, Resolution, Signal, Stage,
    Text, count,
};
use crate::rules::act::{Pause, Resume};
use crate::sources::WriteOp;

impl Executor<'_> {
    /// An order stays at the stage `recorded` until the hook reports that it has affected a call.
    pub(super) fn give_order(&self, order: &Order, to: Option<AgentName>) -> Receipt {
        let mut receipt = receipt_for(self.holds.give_order(self.part_for_orders(), order), to);
        if receipt.stage.failure().is_none() {
            receipt.proofs.push(Proof::Hook(order.id()));
        }
        receipt
    }

    /// Leaves a signal with each framework that takes one. The lead may not look there, so it is
    /// told as well.
    pub(super) fn signal(&mut self, signal: Signal) {
        let team = self.team;
        for part in team.parts_taking_signals() {
            let receipt = self.write(part, WriteOp::Signal(signal), None);
            let summary = format!("asked the team to {}", signal.name());
            let index = self.deliveries.len();
            if self.record(summary, "", receipt).was_written() {
                self.notify_lead(&format!("asks you to {} the run.", signal.name()));
                self.follow_notices_of(index);
            }
        }
    }

    pub(super) fn pause(&mut self, pause: Pause, reason: &str) {
        match pause {
            Pause::Member(member) => self.order_pause(Some(member), reason),
            Pause::Everyone => {
                self.signal(Signal::Pause);
                self.order_pause(None, reason);
            }
            Pause::SignalOnly => self.signal(Signal::Pause),
        }
    }

    fn order_pause(&mut self, member: Option<&Member>, reason: &str) {
        let order = Order::Pause {
            member: member.map(Member::id),
            reason: Text::line(reason),
            leaving: false,
            for_budget: false,
            since: self.now,
        };
        let name = member.map(|member| member.name.clone());
        let summary = format!("paused {}", mention_or_everyone(member));
        let mut receipt = self.give_order(&order, name);
        receipt.caveat = Some("The pause starts at the next tool call.");
        self.record(summary, reason, receipt);
    }

    pub(super) fn resume(&mut self, resume: &Resume) {
        if resume.sends_signal {
            self.signal(Signal::Resume);
        }
        if resume.lifted.is_empty() {
            return;
        }
        let name = resume.member.map(|member| member.name.clone());
        let summary = format!("resumed {}", mention_or_everyone(resume.member));
        let mut receipt = receipt_for(self.exchange_orders(resume), name);
        let is_paused = |budget: &Budget| budget.paused_since.is_some();
        if resume.member.is_none() && self.team.budgets.iter().any(is_paused) {
            receipt.caveat = Some("Whoever has reached a budget stays paused.");
        }
        let index = self.deliveries.len();
        if self.record(summary, "", receipt).was_written() {
            self.wake_resumed(&resume.lifted);
            self.follow_notices_of(index);
        }
    }

    /// The new orders are given first, so that no member runs unpaused between the writes.
    fn exchange_orders(&self, resume: &Resume) -> anyhow::Result<()> {
        for order in &resume.added {
            self.holds.give_order(self.part_for_orders(), order)?;
        }
        for order in &resume.lifted {
            self.holds.lift_order(self.part_for_orders(), order)?;
        }
        Ok(())
    }

    /// A member whose turn was ended has no waiting call to continue, so it needs a message.
    fn wake_resumed(&mut self, lifted: &[&Order]) {
        for order in lifted {
            let name = match order {
                Order::Stop { member, .. }
                | Order::Pause {
                    member: Some(member),
                    leaving: true,
                    ..
                } => member.name(),
                _ => continue,
            };
            if self.team.member(&name).is_some_and(Member::is_present) {
                self.notify(
                    Some(&name),
                    "has resumed you. You may carry on with your work.",
                );
            }
        }
    }

    pub(super) fn take_over(&mut self, on: bool) {
        // Taking over again keeps the first time, or a pause given since then could end with the team.
        let since = self.team.orders.taken_over().unwrap_or(self.now);
        let order = Order::TakeOver { since };
        let part = self.part_for_orders();
        if !on {
            let receipt = receipt_for(self.holds.lift_order(part, &order), None);
            self.record(
                "handed the session back to its terminal".to_owned(),
                "",
                receipt,
            );
            return;
        }
        let mut receipt = receipt_for(self.holds.give_order(part, &order), None);
        receipt.caveat = Some(
            "While a dashboard is open, the session's new prompts wait there. Answer any dialog \
             that is already open in its terminal.",
        );
        self.record("took the session over".to_owned(), "", receipt);
    }

    pub(super) fn hold_gate(&mut self, gate: &Gate) {
        let mut receipt = Receipt::new(None, Stage::Recorded);
        for order in orders_to_hold(gate) {
            let given = self.give_order(&order, None);
            if given.stage.failure().is_some() {
                receipt = given;
                break;
            }
            receipt.proofs.extend(given.proofs);
        }
        let summary = format!("held {}, so that only you can pass it", gate.name);
        self.record(summary, "", receipt);
    }

    pub(super) fn stop_holding_gate(&mut self, gate: &Gate) {
        let mut orders = orders_to_hold(gate);
        orders.extend(self.team.orders.of_held_calls(&gate.id));
        let lift = |order| self.holds.lift_order(self.part_for_orders(), order);
        let receipt = receipt_for(orders.iter().try_for_each(lift), None);
        self.record(format!("stopped holding {}", gate.name), "", receipt);
    }

    /// `confirmed` are the waiting plans that the person was told would go through.
    pub(super) fn release(&mut self, confirmed: &[RequestId]) {
        let (let_through, late): (Vec<_>, Vec<_>) = self
            .team
            .held_plans()
            .partition(|plan| confirmed.contains(&plan.id));
        let mut summary = "released the team to work without you".to_owned();
        if !late.is_empty() {
            summary += &format!(
                ", except for {} that arrived meanwhile",
                count(late.len(), "plan")
            );
        }
        let receipt = receipt_for(self.holds.release(self.part_for_orders()), None);
        if !self.record(summary, "", receipt).was_written() {
            return;
        }
        for plan in let_through {
            let receipt = self.answer_in_hold_folder(plan, &Answer::Release, true);
            let summary = format!("let the plan \"{}\" through unreviewed", plan.title);
            self.record_answer(plan, Resolution::Released, summary, "", receipt);
        }
    }
}

fn mention_or_everyone(member: Option<&Member>) -> String {
    member.map_or_else(|| "everyone".to_owned(), Member::mention)
}

/// The receipt for a write to the hold folder.
pub(super) fn receipt_for(outcome: anyhow::Result<()>, to: Option<AgentName>) -> Receipt {
    match outcome {
        Ok(()) => Receipt::new(to, Stage::Recorded),
        Err(cause) => Receipt::failed(to, &cause),
    }
}
