//! What the hook does with an agent's tool call, whichever client the agent runs in.
//!
//! [`before_call`] decides a call that is about to run, [`prompt`] decides whether a prompt of the
//! client's waits in wavedeck, and [`answer`] says what a person's answer leads to.

pub mod answer;
#[cfg(test)]
mod fixture;
mod gate;
mod guard;
mod own_orders;
mod plan;
pub mod prompt;
mod situation;
mod stop_and_pause;
#[cfg(test)]
mod tests;
pub mod urgent;
mod verdict;

pub use situation::{
    Action, Call, Caller, DashboardState, Evidence, GuardedFiles, NewStatus, Situation, TaskUpdate,
    Who,
};
pub use verdict::{EndOfTurn, Next, Record, Refusal, Ruling, Verdict, Warning};

use self::own_orders::OwnOrders;
use crate::model::RequestKind;

/// Decides a call of an agent whose team is, or was, supervised.
pub fn before_call(situation: &Situation) -> Ruling {
    let mut records = Vec::new();
    let next = next_step(situation, &mut records);
    Ruling { next, records }
}

/// The first rule that has something to say about the call decides it.
fn next_step(situation: &Situation, records: &mut Vec<Record>) -> Next {
    let Situation { call, caller, .. } = situation;
    let orders = OwnOrders::of(situation);

    if let Some(next) = stop_and_pause::check(situation, &orders, records) {
        return next;
    }
    if let Some(unsent) = urgent::interruption(situation, records) {
        return Next::Interrupt(unsent);
    }
    // No order looks inside another program's tool, so its input may be anything.
    if call.is_ambiguous && !situation.orders.0.is_empty() && call.action != Action::OtherProgram {
        return Next::Reply(after_fault(
            call,
            "its input is unreadable or names a field twice",
        ));
    }
    if let Some(verdict) = guard::check(situation, &orders) {
        return Next::Reply(verdict);
    }
    if let Some(refusal) = gate::check(situation, &orders, records) {
        return Next::Reply(Verdict::Refuse(refusal));
    }
    if call.action.is_wavedeck_ask() {
        return Next::Reply(Verdict::Allow { note: None });
    }
    if call.action == Action::AskQuestions
        && caller.who == Who::Teammate
        && caller.takes_answers_before_prompt
        && prompt::is_held(
            RequestKind::Question,
            caller,
            situation.holds,
            situation.dashboard,
        )
    {
        return Next::HoldQuestions;
    }
    if let Some(next) = plan::check(situation, &orders) {
        return next;
    }
    Next::Reply(Verdict::LeaveToClient)
}

/// Decides a call to which no team's orders apply.
pub fn without_orders(call: &Call) -> Verdict {
    if call.action.is_wavedeck_ask() {
        Verdict::Allow { note: None }
    } else {
        Verdict::LeaveToClient
    }
}

/// A call that could not be decided is refused, since something of its team may be held.
pub fn after_fault(call: &Call, cause: &str) -> Verdict {
    let cause = cause.to_owned();
    if call.action == Action::SubmitPlan {
        Verdict::Refuse(Refusal::PlanNotHeld { cause })
    } else {
        Verdict::Refuse(Refusal::NotChecked { cause })
    }
}
