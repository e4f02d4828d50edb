//! Holds a teammate's plan until a person decides it, and keeps the teammate to planning meanwhile.

use super::own_orders::{OwnOrders, UnapprovedPlan};
use super::{Action, DashboardState, Next, Refusal, Situation, Verdict, Warning, Who};

pub(super) fn check(situation: &Situation, orders: &OwnOrders) -> Option<Next> {
    let Situation { call, caller, .. } = situation;
    let is_plan = call.action == Action::SubmitPlan;
    let may_be_planning_teammate = match caller.who {
        Who::Teammate => true,
        Who::Unidentified => is_plan || call.is_in_plan_mode,
        // The client prompts for the lead's own plan, and that prompt is what waits.
        Who::Lead => false,
    };
    if !may_be_planning_teammate {
        return None;
    }
    if is_plan {
        return hold(situation, orders.plan.as_ref());
    }
    restrict(situation, orders.plan.as_ref()?).map(Next::Reply)
}

fn hold(situation: &Situation, earlier: Option<&UnapprovedPlan>) -> Option<Next> {
    // Once one plan has been held its revisions are too, or quitting would approve the next one.
    if let Some(earlier) = earlier {
        return Some(Next::HoldPlan {
            revision: earlier.revision.saturating_add(1),
        });
    }
    let is_supervised = match situation.dashboard {
        DashboardState::Present | DashboardState::Lost => true,
        DashboardState::Absent => false,
    };
    if situation.holds.plans && is_supervised {
        return Some(Next::HoldPlan { revision: 1 });
    }
    None
}

/// A refused plan leaves its author in plan mode, but that alone does not stop it working.
fn restrict(situation: &Situation, plan: &UnapprovedPlan) -> Option<Verdict> {
    match situation.call.action {
        Action::RunCommand { .. } => {
            let author = situation.caller.id.clone();
            Some(Verdict::Ask(Warning::PlanNotApproved(author)))
        }
        Action::EditFile if situation.facts.edits_own_plan(plan.file) => None,
        Action::EditFile => Some(Verdict::Refuse(Refusal::EditsBeforeApproval)),
        Action::SubmitPlan
        | Action::AskQuestions
        | Action::ReadTasks
        | Action::UpdateTask(_)
        | Action::SendMessage { .. }
        | Action::LoadTools { .. }
        | Action::StopAgent
        | Action::StartAgent { .. }
        | Action::OtherProgram
        | Action::Other => None,
    }
}
