//! What the hook does with an agent's tool call, whichever client the agent runs in.
//!
//! The client is the program that runs the agents. It starts wavedeck's hook before each tool call,
//! and obeys the hook's reply. An order is a standing instruction to the hook, such as a pause.
//!
//! [`before_call`] decides a call that is about to run. Its [`Ruling`] has the [`OrderWrite`]s that
//! the hook must make, and the [`Next`] step: to wait, or to reply to the client with a [`Verdict`].
//! [`prompt`] decides whether a permission prompt or a question waits in wavedeck rather than in the
//! client, and [`answer`] says what a person's answer leads to.

pub mod answer;
pub mod checks;
#[cfg(test)]
mod fixture;
mod gate;
mod gated_calls;
mod guard;
mod own_orders;
mod plan;
pub mod prompt;
pub mod session;
mod situation;
mod stop_and_pause;
#[cfg(test)]
mod tests;
pub mod urgent;
mod verdict;

pub use situation::{
    Action, Call, CallFacts, Caller, DashboardState, Dialog, GuardedFiles, NewStatus, Situation,
    TaskUpdate, Who,
};
pub use verdict::{EndOfTurn, Next, OrderWrite, Refusal, Ruling, Verdict, Warning};

use self::own_orders::OwnOrders;
use crate::model::RequestKind;

/// Decides a call of an agent whose team is, or was, supervised. Orders outlast the dashboard
/// that gave them.
pub fn before_call(situation: &Situation) -> Ruling {
    let mut writes = Vec::new();
    let next = next_step(situation, &mut writes);
    Ruling { next, writes }
}

/// The first rule that applies decides the call. The rules that stop an agent come before those that
/// allow a call or put it before a person, so that neither is a way round an order.
/// `gated_calls` guards a framework's held gate, and `gate` a held gate in the task list. Neither ever
/// allows a call.
fn next_step(situation: &Situation, writes: &mut Vec<OrderWrite>) -> Next {
    let call = situation.call;
    let own_orders = OwnOrders::of(situation);

    if let Some(next) = stop_and_pause::check(situation, &own_orders, writes) {
        return next;
    }
    if let Some(unsent_messages) = urgent::interruption(situation, writes) {
        return Next::Interrupt(unsent_messages);
    }
    if is_too_ambiguous_to_check(situation) {
        return Next::Reply(refuse_unchecked_call(
            call,
            "its input is unreadable or names a field twice",
        ));
    }
    if let Some(verdict) = guard::check(situation, &own_orders) {
        return Next::Reply(verdict);
    }
    if let Some(next) = gated_calls::check(situation, writes) {
        return next;
    }
    if let Some(refusal) = gate::check(situation, &own_orders, writes) {
        return Next::refuse(refusal);
    }
    if let Some(next) = checks::before_task_update(situation) {
        return next;
    }
    // `wavedeck ask` only puts a question to the person, so it needs no permission prompt.
    if call.action.is_wavedeck_ask() {
        return Next::Reply(Verdict::Allow { note: None });
    }
    if asks_held_questions(situation) {
        return Next::HoldQuestions;
    }
    if let Some(next) = plan::check(situation, &own_orders) {
        return next;
    }
    Next::Reply(Verdict::LeaveToClient)
}

/// Whether the team has orders, and the client may read the call's input otherwise than the rules do.
fn is_too_ambiguous_to_check(situation: &Situation) -> bool {
    let call = situation.call;
    let team_has_orders = !situation.orders.0.is_empty();
    // No order depends on the input of a tool that another program has added to the client.
    let input_matters = call.action != Action::OtherProgram;
    call.is_ambiguous && team_has_orders && input_matters
}

/// Whether the call asks questions that wait in wavedeck before the client opens its own prompt.
fn asks_held_questions(situation: &Situation) -> bool {
    let caller = situation.caller;
    situation.call.action == Action::AskQuestions
        && caller.who == Who::Teammate
        && caller.takes_answers_before_prompt
        && prompt::is_held(
            RequestKind::Question,
            caller,
            situation.holds,
            situation.dashboard,
        )
}

/// Decides a call to which no team's orders apply.
pub fn without_orders(call: &Call) -> Verdict {
    if call.touches_checks {
        guard::verdict(call, GuardedFiles::Checks)
    } else if call.action.is_wavedeck_ask() {
        Verdict::Allow { note: None }
    } else {
        Verdict::LeaveToClient
    }
}

/// Refuses a call that a fault kept from being checked, since an order may forbid the call.
pub fn refuse_unchecked_call(call: &Call, cause: &str) -> Verdict {
    let cause = cause.to_owned();
    if call.action == Action::SubmitPlan {
        Verdict::Refuse(Refusal::PlanNotHeld { cause })
    } else {
        Verdict::Refuse(Refusal::NotChecked { cause })
    }
}
