//! Whom each step of a shutdown touches, whether it can be taken, and which comes next.

use strum::VariantArray;

use crate::model::{Audience, Holding, Member, MemberState, Signal, Step, Team};

/// A team is shut down when its teammates are gone. Only End takes the lead, and the rest with it.
/// Teammates that have outlived their lead are ended one by one.
pub fn targets<'a>(team: &'a Team, who: &Audience, step: Step) -> Vec<&'a Member> {
    match (who, step) {
        (Audience::One(name), _) => team.member(name).into_iter().collect(),
        (Audience::All, Step::End) if let Some(lead) = team.lead() => vec![lead],
        (Audience::All, _) => team
            .teammates()
            .filter(|member| team.capabilities(member.source).mail)
            .collect(),
    }
}

/// Why a step cannot be taken against these members, if it cannot.
pub fn obstacle(team: &Team, members: &[&Member], step: Step, whole: bool) -> Option<&'static str> {
    let all = |can: fn(&Member) -> bool| members.iter().all(|member| can(member));
    match step {
        Step::Ask if whole && team.signalled().next().is_some() => None,
        _ if members.is_empty() => Some("nobody is left who can be reached"),
        _ if members
            .iter()
            .any(|member| !team.capabilities(member.source).mail) =>
        {
            Some("its framework takes no request to shut down")
        }
        Step::Ask | Step::Stop if !all(|member| !member.is_lead) => {
            Some("it is the lead, which can only be ended, and the whole team with it")
        }
        Step::Ask if team.has_lost_its_lead() => {
            Some("only the lead can ask that, and its process has ended")
        }
        Step::Stop if let Holding::NoHook(absence) = team.holding => Some(absence.advice()),
        Step::Stop if !all(|member| member.controls.by_hook) => {
            Some("the hook cannot tell its calls from others'")
        }
        Step::End if !all(|member| member.controls.by_signal) => {
            Some("it has no process of its own that can be identified")
        }
        _ => None,
    }
}

/// The step after the furthest one that all of them have already ignored, or the nearest
/// before that which is possible.
pub fn next_step(team: &Team, who: &Audience) -> Step {
    let after_ignored = |member: &Member| match member.state {
        MemberState::Stopped => Step::End,
        _ if member.shutdown.is_some() || team.has_lost_its_lead() => Step::Stop,
        _ => Step::Ask,
    };
    let is_unsignalled = team.signalled().next().is_some() && team.signal != Some(Signal::Stop);
    let due = targets(team, who, Step::Ask)
        .into_iter()
        .map(after_ignored)
        .min()
        .unwrap_or(if is_unsignalled { Step::Ask } else { Step::End });
    let is_possible = |&step: &Step| {
        step <= due
            && obstacle(team, &targets(team, who, step), step, *who == Audience::All).is_none()
    };
    Step::VARIANTS
        .iter()
        .copied()
        .rfind(is_possible)
        .unwrap_or(due)
}
