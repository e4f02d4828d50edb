//! The client's own prompts: permissions, questions and the lead's plan. They wait in wavedeck
//! while a person is there, and otherwise the client shows them itself.

use super::answer::{self, Answer};
use super::own_orders::OwnOrders;
use super::session::{self, Place};
use super::{Action, Call, Caller, DashboardState, Situation, Verdict, Warning, Who, guard};
use crate::model::{Holds, Orders, RequestKind};

/// What wavedeck asks of a person when the client is about to prompt for a call. `None` leaves the
/// prompt to the client. The call has been through `before_call`, so no order can forbid it.
pub fn request_kind(
    call: &Call,
    caller: &Caller,
    holds: Holds,
    orders: &Orders,
    dashboard: DashboardState,
) -> Option<RequestKind> {
    if session::place_of_prompt(caller, holds, orders) == Place::Client {
        return None;
    }
    // A person could be shown one call, and allow another.
    if call.is_ambiguous {
        return None;
    }
    let kind = if call.action == Action::SubmitPlan {
        RequestKind::Plan
    } else if call.action == Action::AskQuestions {
        RequestKind::Question
    } else {
        RequestKind::Permission
    };
    is_held(kind, caller, holds, dashboard).then_some(kind)
}

pub(super) fn is_held(
    kind: RequestKind,
    caller: &Caller,
    holds: Holds,
    dashboard: DashboardState,
) -> bool {
    let is_wanted = match kind {
        RequestKind::Permission => holds.permissions,
        RequestKind::Question => holds.questions,
        // A teammate's plan has been held before its prompt, if it was to be held at all.
        RequestKind::Plan => holds.plans && caller.who != Who::Teammate,
        // No prompt is of these kinds.
        RequestKind::Dispute
        | RequestKind::Escalation
        | RequestKind::Gate
        | RequestKind::Budget
        | RequestKind::Reply
        | RequestKind::Failure => false,
    };
    is_wanted && can_wait(dashboard)
}

/// Whether a prompt may go on waiting. The client's own prompt is the only one left otherwise.
pub fn can_wait(dashboard: DashboardState) -> bool {
    match dashboard {
        DashboardState::Present => true,
        DashboardState::Lost | DashboardState::Absent => false,
    }
}

/// Whether an urgent message refuses a call that waits at a prompt, or has just had these answers.
/// It overrides a person's leave for the call to run, but not their refusal.
pub fn can_be_interrupted(kind: RequestKind, answers: &[Answer]) -> bool {
    let is_refusal = |answer| answer::to_permission(answer).is_refusal();
    kind == RequestKind::Permission && !answers.iter().any(is_refusal)
}

/// What to show beside a request for permission.
pub fn warnings(situation: &Situation) -> Vec<Warning> {
    let orders = OwnOrders::of(situation);
    let mut warnings = Vec::new();
    if orders.plan.is_some() {
        warnings.push(Warning::PlanNotApproved(situation.caller.id.clone()));
    }
    if let Some(Verdict::Ask(warning)) = guard::check(situation, &orders) {
        warnings.push(warning);
    }
    warnings
}
