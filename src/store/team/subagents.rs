//! What only the store knows of subagents: a person's orders, and their requests.

use std::sync::Arc;

use crate::model::{AgentName, Member, MemberState, Order, Team, Text};

/// A subagent that a person has stopped, paused or left waiting is shown so.
pub fn show_orders_and_waits(team: &mut Team) {
    let mut states: Vec<(AgentName, MemberState, Text)> = Vec::new();
    for request in &team.requests {
        if let Some(id) = &request.details.subagent_id {
            states.push((id.clone(), MemberState::Waiting, request.kind.name().into()));
        }
    }
    for order in &team.orders.0 {
        match order {
            Order::Pause {
                member: Some(id),
                reason,
                ..
            } => states.push((id.name(), MemberState::Paused, reason.clone())),
            Order::Stop { member, .. } => {
                states.push((member.name(), MemberState::Stopped, Text::default()));
            }
            _ => {}
        }
    }
    // Where several apply, the one that binds most comes last.
    states.sort_by_key(|(_, state, _)| *state);
    for (id, state, activity) in states {
        for member in &mut team.members {
            if let Some(subagent) = find_subagent(member, &id)
                && subagent.is_running()
            {
                subagent.state = state;
                subagent.activity = activity.clone();
            }
        }
    }
}

/// Subagents are shared with the source's snapshot, so only those on the way to it are copied.
fn find_subagent<'a>(agent: &'a mut Member, id: &AgentName) -> Option<&'a mut Member> {
    let has_it = |child: &&mut Arc<Member>| child.tree().any(|one| one.name == *id);
    let child = Arc::make_mut(agent.subagents.iter_mut().rev().find(has_it)?);
    if child.name == *id {
        return Some(child);
    }
    find_subagent(child, id)
}
