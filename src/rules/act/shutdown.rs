//! Whom each step of a shutdown touches, whether it can be taken, and which step comes next.

use strum::VariantArray;

use super::{Refusal, StepRefusal, ensure_running, find_present_member};
use crate::model::{AgentName, Audience, Holding, Member, MemberState, Signal, Step, Team};

/// A team is shut down when its teammates are gone. Only End takes the lead, and the rest with it.
/// Teammates that have outlived their lead are ended one by one. A framework's own process, which
/// takes no mail, is meant only when there is nobody else.
pub fn shutdown_targets<'a>(team: &'a Team, who: &Audience, step: Step) -> Vec<&'a Member> {
    if let Audience::One(name) = who {
        return team.find_agent(name).into_iter().collect();
    }
    if step == Step::End
        && let Some(lead) = team.lead()
        && team.takes_mail(lead)
    {
        return vec![lead];
    }
    let (with_mail, mut others): (Vec<&Member>, Vec<&Member>) =
        team.teammates().partition(|member| team.takes_mail(member));
    if !with_mail.is_empty() || team.lead().is_some_and(|lead| team.can_wake(lead)) {
        return with_mail;
    }
    others.retain(|member| member.controls.by_signal);
    others
}

/// `whole_team` says that the shutdown is meant for the whole team.
pub fn can_take_step(
    team: &Team,
    members: &[&Member],
    step: Step,
    whole_team: bool,
) -> Result<(), StepRefusal> {
    if step == Step::Ask && whole_team && team.takes_signals() {
        return Ok(());
    }
    if members.is_empty() {
        return Err(StepRefusal::NobodyLeft);
    }
    if !members.iter().all(|member| team.takes_mail(member)) {
        if !members.iter().all(|member| member.controls.by_signal) {
            return Err(StepRefusal::FrameworkTakesNoRequest);
        }
        if step != Step::End {
            return Err(StepRefusal::CanOnlyBeEnded);
        }
    }
    if step != Step::End && members.iter().any(|member| member.is_lead) {
        return Err(StepRefusal::IsLead);
    }
    match step {
        Step::Ask => {
            if team.has_lost_its_lead() {
                return Err(StepRefusal::LeadHasEnded);
            }
        }
        Step::Stop => {
            if let Holding::NoHook(absence) = team.holding {
                return Err(StepRefusal::NoHook(absence));
            }
            if !members.iter().all(|member| member.controls.by_hook) {
                return Err(StepRefusal::CallsNotToldApart);
            }
        }
        Step::End => {
            if !members.iter().all(|member| member.controls.by_signal) {
                return Err(StepRefusal::NoProcess);
            }
        }
    }
    Ok(())
}

/// Whether any step can be taken. If none can, the refusal is that of the gentlest.
pub fn can_shut_down(team: &Team, who: &Audience) -> Result<(), Refusal> {
    ensure_running(team)?;
    if is_possible(team, who, Step::Stop) || is_possible(team, who, Step::End) {
        return Ok(());
    }
    let members = shutdown_targets(team, who, Step::Ask);
    check_step(team, &members, Step::Ask, *who == Audience::All)
}

/// The step after the furthest one that all the targets have already ignored. If that step is not
/// possible, the nearest gentler one that is.
pub fn next_step(team: &Team, who: &Audience) -> Step {
    let step_due_for = |member: &Member| {
        let can_only_be_ended = member.controls.by_signal && !team.takes_mail(member);
        if member.state == MemberState::Stopped || can_only_be_ended {
            Step::End
        } else if member.shutdown.is_some() || team.has_lost_its_lead() {
            Step::Stop
        } else {
            Step::Ask
        }
    };
    let awaits_stop_signal = team.takes_signals() && team.signal != Some(Signal::Stop);
    let targets = shutdown_targets(team, who, Step::Ask);
    let due = match targets.into_iter().map(step_due_for).min() {
        Some(step) => step,
        None if awaits_stop_signal => Step::Ask,
        None => Step::End,
    };
    Step::VARIANTS
        .iter()
        .copied()
        .rfind(|&step| step <= due && is_possible(team, who, step))
        .unwrap_or(due)
}

fn is_possible(team: &Team, who: &Audience, step: Step) -> bool {
    let members = shutdown_targets(team, who, step);
    can_take_step(team, &members, step, *who == Audience::All).is_ok()
}

/// Returns the members that the names stand for.
pub(super) fn check<'a>(
    team: &'a Team,
    names: &[AgentName],
    step: Step,
    whole_team: bool,
) -> Result<Vec<&'a Member>, Refusal> {
    ensure_running(team)?;
    let mut members = Vec::new();
    for name in names {
        members.push(find_present_member(team, name)?);
    }
    check_step(team, &members, step, whole_team)?;
    Ok(members)
}

pub(super) fn check_step(
    team: &Team,
    members: &[&Member],
    step: Step,
    whole_team: bool,
) -> Result<(), Refusal> {
    match can_take_step(team, members, step, whole_team) {
        Ok(()) => Ok(()),
        Err(StepRefusal::NobodyLeft) => Err(Refusal::NobodyToShutDown(team.purpose().into())),
        Err(cause) => Err(Refusal::StepNotPossible {
            step,
            members: members.iter().map(|member| member.mention()).collect(),
            cause,
        }),
    }
}
