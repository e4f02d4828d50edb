//! The alert for a team that has stopped with work left.

use std::time::Duration;

use super::{AlertContext, task_ids};
use crate::model::{
    self, Alert, AlertKind, Member, RequestKind, TaskNode, Team, TeamState, count, listed,
};

/// The alert waits this many times as long when the person may be at work in the lead's terminal.
const DELAY_FACTOR_AFTER_TYPING: u32 = 5;

/// Everyone is idle, tasks are open, and nothing is under way that would wake anyone.
pub fn stalled(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let Some(lead) = team.listening_lead() else {
        return Vec::new();
    };
    // A framework's backlog is not this run's work.
    let left: Vec<&TaskNode> = context
        .open_tasks()
        .filter(|node| node.task.source == lead.source)
        .collect();
    let members: Vec<&Member> = team
        .members
        .iter()
        .filter(|member| member.source == lead.source)
        .collect();
    // A session that never had teammates is idle whenever its user is thinking.
    let is_team = members.len() > 1 && team.state == TeamState::Live;
    let has_nothing_running = members.iter().all(|member| member.has_nothing_running());
    if left.is_empty() || !is_team || !has_nothing_running || waits_for_person(team) {
        return Vec::new();
    }

    let mut last_work = None;
    for member in &members {
        last_work = last_work.max(member.idle_since).max(member.last_seen);
    }
    let Some(since) = last_work else {
        return Vec::new();
    };
    let mut delay = Duration::from_secs(context.limits.stalled_after);
    if lead.was_prompted_in_terminal {
        delay = delay.saturating_mul(DELAY_FACTOR_AFTER_TYPING);
    }
    // What the person has just done may yet wake someone.
    let last_decision = model::decisions(&team.decisions).last();
    let last_activity = last_decision.map_or(since, |decision| decision.time.max(since));

    let text = format!(
        "Everyone has been idle for {}, with {} left: {}",
        since.age(context.now),
        count(left.len(), "task"),
        listed(left.iter().map(|node| node.task.tag())),
    );
    let episode = since.0.to_string();
    let members = vec![lead.name.clone()];
    let alert = Alert::new(AlertKind::Stalled, text, task_ids(left), members, &episode);
    vec![context.with_message_to_lead(
        alert.after(last_activity, delay),
        "ask the lead",
        "Please get the work going again, or tell me what you are waiting for.",
    )]
}

/// Whether the person has stopped the team, or already has a request that explains the silence.
fn waits_for_person(team: &Team) -> bool {
    let mut requests = team.requests.iter();
    team.is_paused() || requests.any(|request| request.kind != RequestKind::Reply)
}
