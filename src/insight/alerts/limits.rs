//! Alerts about the limits of a member's model.

use super::AlertContext;
use crate::model::{Alert, AlertKind, MemberState, Remedy, listed};

/// A member's conversation will soon be replaced by a summary, which loses detail.
pub fn context_full(context: &AlertContext) -> Vec<Alert> {
    let mut alerts = Vec::new();
    for member in &context.team.members {
        let Some(usage) = member.context else {
            continue;
        };
        let Some(percent) = usage.percent_full() else {
            continue;
        };
        if !member.is_present() || percent < context.limits.context_full_at {
            continue;
        }
        let name = &member.name;
        let text = format!("the context of {name} is {percent}% full, and will soon be compacted");
        let episode = usage.compactions.to_string();
        let members = vec![name.clone()];
        let mut alert = Alert::new(AlertKind::ContextFull, text, Vec::new(), members, &episode);
        if context.team.can_wake(member) {
            alert = alert.remedied_by(Remedy::Write {
                label: "ask it for notes",
                to: name.clone(),
                draft: "Your context is nearly full. Please write down what you have done, what \
                        is left and what you have learnt, in your task's description."
                    .into(),
            });
        }
        alerts.push(alert);
    }
    alerts
}

/// Members have stopped on a rate limit. They share one account, so it is one alert for all of them.
pub fn rate_limited(context: &AlertContext) -> Vec<Alert> {
    let AlertContext { team, now, .. } = *context;
    let mut names = Vec::new();
    let mut lifts = None;
    let mut stopped = None;
    for member in &team.members {
        if member.state == MemberState::Failed
            && let Some(limit) = member.rate_limit
        {
            names.push(member.name.clone());
            lifts = lifts.max(limit.lifts);
            stopped = stopped.max(member.last_seen);
        }
    }
    let Some(first) = names.first().cloned() else {
        return Vec::new();
    };
    let (when, may_have_lifted) = match lifts {
        Some(lifts) if lifts > now => (format!("the limit resets in {}", now.age(lifts)), false),
        Some(_) => ("the limit has reset".to_owned(), true),
        None => ("Claude Code does not say when it resets".to_owned(), true),
    };
    let text = format!("{} stopped on a rate limit; {when}", listed(&names));
    // An alert that was dismissed during the wait comes back when there is something to do.
    let episode = format!("{} {may_have_lifted}", stopped.unwrap_or_default().0);
    let mut alert = Alert::new(AlertKind::RateLimited, text, Vec::new(), names, &episode);
    if may_have_lifted && team.member(&first).is_some_and(|it| team.can_wake(it)) {
        alert = alert.remedied_by(Remedy::Write {
            label: "ask it to carry on",
            to: first,
            draft: "You stopped on a rate limit. Please carry on from where you were.".into(),
        });
    }
    vec![alert]
}
