//! A stopped agent may only report and leave. A paused agent waits.

use super::own_orders::OwnOrders;
use super::{Action, EndOfTurn, Next, OrderWrite, Refusal, Situation, Verdict, Who};

pub(super) fn check(
    situation: &Situation,
    orders: &OwnOrders,
    writes: &mut Vec<OrderWrite>,
) -> Option<Next> {
    let Situation {
        call,
        caller,
        facts,
        ..
    } = situation;

    if let Some(stop) = orders.stop {
        writes.push(OrderWrite::Confirm(stop.clone()));
        if is_needed_to_report(&call.action) {
            return None;
        }
        let refusal = if caller.subagent.is_some() {
            Refusal::SubagentStopped
        } else {
            Refusal::Stopped
        };
        return Some(Next::refuse(refusal));
    }

    let pause = orders.pause.as_ref()?;
    if is_needed_to_shut_down(&call.action, caller.who) {
        return None;
    }
    if pause.is_leaving {
        if caller.who != Who::Lead {
            return Some(Next::Reply(Verdict::EndTurn(EndOfTurn::ToShutDown)));
        }
        // The lead stays, so once it has read the request it waits as under any pause.
        if !facts.has_read_inbox_since(pause.since) {
            return Some(Next::Reply(Verdict::EndTurn(
                EndOfTurn::ToShutTeammatesDown,
            )));
        }
    }
    Some(Next::Pause(pause.order.clone()))
}

fn is_needed_to_report(action: &Action) -> bool {
    match action {
        Action::SendMessage { .. }
        | Action::ReadTasks
        | Action::UpdateTask(_)
        | Action::LoadTools { .. } => true,
        Action::SubmitPlan
        | Action::AskQuestions
        | Action::RunCommand { .. }
        | Action::EditFile
        | Action::StopAgent
        | Action::StartAgent { .. }
        | Action::OtherProgram
        | Action::Other => false,
    }
}

/// A pause must not keep a team from being shut down.
fn is_needed_to_shut_down(action: &Action, who: Who) -> bool {
    match action {
        Action::SendMessage { is_about_shutdown } => *is_about_shutdown,
        Action::LoadTools { are_for_shutdown } => *are_for_shutdown,
        Action::StopAgent => who == Who::Lead,
        Action::SubmitPlan
        | Action::AskQuestions
        | Action::RunCommand { .. }
        | Action::EditFile
        | Action::ReadTasks
        | Action::UpdateTask(_)
        | Action::StartAgent { .. }
        | Action::OtherProgram
        | Action::Other => false,
    }
}
