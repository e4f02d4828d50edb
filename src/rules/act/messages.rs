//! Writing to members, and asking the lead to replace one.

use super::{Refusal, ensure_present, ensure_running, resolve};
use crate::model::{Audience, Member, Team};

/// A member that takes no mail can still be reached by asking the lead to pass the message on.
pub fn can_message(team: &Team, member: &Member) -> Result<(), Refusal> {
    ensure_running(team)?;
    ensure_present(member)?;
    if !team.can_reach(member) {
        return Err(Refusal::Unreachable(member.id()));
    }
    Ok(())
}

/// Returns the recipients. A message to everyone goes only to the members that take mail.
pub fn can_message_all(team: &Team) -> Result<Vec<&Member>, Refusal> {
    ensure_running(team)?;
    let recipients: Vec<&Member> = team
        .members
        .iter()
        .filter(|member| member.is_present() && team.capabilities(member.source).mail)
        .collect();
    if recipients.is_empty() {
        return Err(Refusal::NobodyTakesMail(team.name.clone()));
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
    match resolve(team, to)? {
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
        Some(lead) if team.capabilities(lead.source).mail => Ok(lead),
        Some(_) | None => Err(Refusal::NoLeadToAsk),
    }
}
