//! Writing to members, and asking the lead to replace one.

use super::{Refusal, ensure_present, ensure_running, find_audience};
use crate::model::{Audience, Holding, Member, MemberState, Team};

/// A member that takes no mail can still be reached by asking the lead to pass the message on.
pub fn can_message(team: &Team, member: &Member) -> Result<(), Refusal> {
    ensure_running(team)?;
    ensure_present(member)?;
    if !team.can_reach(member) {
        return Err(Refusal::Unreachable(member.mention()));
    }
    Ok(())
}

/// When a member will read a message that is sent now, as a sentence for the person. `None` when
/// nothing is known to delay it.
pub fn when_heard(team: &Team, member: &Member, urgent: bool) -> Option<&'static str> {
    if !team.can_wake(member) {
        team.listening_lead()?;
        return Some(
            "This member cannot be messaged directly, so the lead is asked to pass this on.",
        );
    }
    let is_idle = matches!(member.state, MemberState::Idle | MemberState::Failed);
    if member.is_subagent() {
        return Some(
            "A subagent has no inbox, so this waits for its next tool call, if it makes one. \
             No reply comes: it answers only the agent that started it.",
        );
    }
    let has_hook = !matches!(team.holding, Holding::NoHook(_));
    if member.controls.only_by_hook && member.controls.is_woken_by_order && has_hook {
        return (!is_idle).then_some("It reads this at its next tool call, or when its turn ends.");
    }
    if member.controls.only_by_hook {
        return Some(if !has_hook {
            "A session with no teammates gets messages only through wavedeck's hook, which is not \
             running, so this waits until a teammate joins."
        } else if is_idle {
            "This session is idle, and a message will not wake it. Type in its terminal, and it \
             reads this at its next tool call."
        } else {
            "A session with no teammates reads this at its next tool call."
        });
    }
    match member.state {
        MemberState::Working if !urgent => Some("It is busy, and reads this when its turn ends."),
        MemberState::Waiting if !urgent => {
            Some("It is waiting for an answer, and reads this when its turn ends.")
        }
        MemberState::Paused => Some("It is paused, and may not read this until you resume it."),
        _ => None,
    }
}

/// Returns the recipients. A message to everyone goes only to the members that take mail.
pub fn can_message_all(team: &Team) -> Result<Vec<&Member>, Refusal> {
    ensure_running(team)?;
    let recipients: Vec<&Member> = team
        .members
        .iter()
        .filter(|member| member.is_present() && team.takes_mail(member))
        .collect();
    if recipients.is_empty() {
        return Err(Refusal::NobodyTakesMail(team.purpose().into()));
    }
    Ok(recipients)
}

pub(super) fn recipients<'a>(
    team: &'a Team,
    to: &Audience,
    text: &str,
) -> Result<Vec<&'a Member>, Refusal> {
    if text.is_empty() {
        return Err(Refusal::EmptyMessage);
    }
    match find_audience(team, to)? {
        Some(member) => {
            can_message(team, member)?;
            Ok(vec![member])
        }
        None => can_message_all(team),
    }
}

/// Returns the lead, who is asked to do it.
pub fn can_replace<'a>(team: &'a Team, member: &Member) -> Result<&'a Member, Refusal> {
    ensure_running(team)?;
    if member.is_lead {
        return Err(Refusal::LeadCannotReplaceItself);
    }
    match team.lead() {
        Some(lead) if team.takes_mail(lead) => Ok(lead),
        Some(_) | None => Err(Refusal::NoLeadToAsk),
    }
}
