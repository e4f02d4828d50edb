//! Alerts about the limits of an agent's model.

use std::time::Duration;

use super::{AlertContext, message_to};
use crate::model::{Alert, AlertKind, Member, MemberState, Time, count, listed};

/// How long a subagent's rate limit is reported when the client does not say when it resets.
const SUBAGENT_LIMIT_SHOWN_FOR: Duration = Duration::from_secs(10 * 60);

/// An agent's conversation will soon be replaced by a summary, which loses detail.
pub fn context_full(context: &AlertContext) -> Vec<Alert> {
    let mut alerts = Vec::new();
    for member in &context.team.members {
        for agent in member.tree() {
            if agent.is_running() && !agent.is_internal() {
                alerts.extend(full_context_of(context, member, agent));
            }
        }
    }
    alerts
}

/// `agent` is the member itself, or one of its subagents.
fn full_context_of(context: &AlertContext, member: &Member, agent: &Member) -> Option<Alert> {
    let usage = agent.context?;
    let percent = usage.percent_full()?;
    if percent < context.limits.context_full_at {
        return None;
    }
    let name = agent.mention();
    let text = format!("the context of {name} is {percent}% full, and will soon be compacted");
    let mut episode = usage.compactions.to_string();
    if agent.is_subagent() {
        episode += &format!(" {}", agent.name);
    }
    let members = vec![member.name.clone()];
    let alert = Alert::new(AlertKind::ContextFull, text, Vec::new(), members, &episode);
    // A subagent has no task in which to keep notes.
    if agent.is_subagent() || !context.team.can_wake(member) {
        return Some(alert);
    }
    let draft = "Your context is nearly full. Please write down what you have done, what is left \
                 and what you have learnt, in your task's description.";
    Some(alert.remedied_by(message_to("ask it for notes", member, draft.to_owned())))
}

/// Agents have stopped on a rate limit. They share one account, so it is one alert for all of them.
pub fn rate_limited(context: &AlertContext) -> Vec<Alert> {
    let AlertContext { team, now, .. } = *context;
    let mut stopped = Vec::new();
    let mut affected_members = Vec::new();
    for member in team.members.iter().filter(|member| member.is_present()) {
        let count_before = stopped.len();
        stopped.extend(member.tree().filter(|agent| is_rate_limited(agent, now)));
        if stopped.len() > count_before {
            affected_members.push(member.name.clone());
        }
    }
    if stopped.is_empty() {
        return Vec::new();
    }
    let lifts = stopped.iter().filter_map(|agent| agent.rate_limit?.lifts);
    let (when, may_have_lifted) = match lifts.max() {
        Some(lifts) if lifts > now => (format!("the limit resets in {}", now.age(lifts)), false),
        Some(_) => ("the limit has reset".to_owned(), true),
        None => ("Claude Code does not say when it resets".to_owned(), true),
    };
    let last_stop = stopped.iter().filter_map(|agent| agent.last_seen).max();
    // An alert that was dismissed during the wait comes back when there is something to do.
    let episode = format!("{} {may_have_lifted}", last_stop.unwrap_or_default().0);

    let (subagents, members): (Vec<&Member>, Vec<&Member>) =
        stopped.into_iter().partition(|agent| agent.is_subagent());
    let mut names: Vec<String> = members.iter().map(|member| member.mention()).collect();
    match subagents[..] {
        [] => {}
        [only] => names.push(only.mention()),
        _ => names.push(count(subagents.len(), "subagent")),
    }
    let text = format!("{} stopped on a rate limit; {when}", listed(&names));
    let kind = AlertKind::RateLimited;
    let mut alert = Alert::new(kind, text, Vec::new(), affected_members, &episode);
    if let Some(first) = members.first()
        && may_have_lifted
        && team.can_wake(first)
    {
        let draft = "You stopped on a rate limit. Please carry on from where you were.".to_owned();
        alert = alert.remedied_by(message_to("ask it to carry on", first, draft));
    }
    vec![alert]
}

/// A member counts until it works again. A subagent ends with its failure and cannot be woken, so it
/// counts only while the limit lasts.
fn is_rate_limited(agent: &Member, now: Time) -> bool {
    let Some(limit) = agent.rate_limit else {
        return false;
    };
    if agent.state != MemberState::Failed || agent.is_internal() {
        return false;
    }
    if !agent.is_subagent() {
        return true;
    }
    let assumed_end = agent.last_seen.map(|time| time + SUBAGENT_LIMIT_SHOWN_FOR);
    limit.lifts.or(assumed_end) > Some(now)
}
