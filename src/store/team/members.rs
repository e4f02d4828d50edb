//! One member for each agent, however many sources know of it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::model::{AgentName, Member, MemberState, Order, ShutdownStage, Team, Text};
use crate::store::groups::rules_of;
use crate::store::names::Names;
use crate::store::part::Part;

/// The lead comes first, then the first part's members, and in each group those who are present.
pub fn join(parts: &[&Part], names: &Names) -> Vec<Member> {
    let mut by_name = BTreeMap::<&AgentName, Member>::new();
    let has_transcripts = parts[0].info().is_client_run();
    for (index, part) in parts.iter().enumerate() {
        for reported in &part.snapshot.members {
            let mut member = reported.clone();
            // A framework counts work that the client's transcripts have too, often under another name.
            if has_transcripts && index > 0 {
                member.tokens = None;
                member.cost = None;
            }
            by_name
                .entry(names.usual_spelling(parts, &reported.name))
                .and_modify(|first| merge(first, &member))
                .or_insert(member);
        }
    }
    let mut members: Vec<Member> = by_name.into_values().collect();
    for member in &mut members {
        if member.role.is_none() {
            member.role = rules_of(parts).find_map(|rules| rules.role(&member.name));
        }
    }
    add_other_names(&mut members, parts);
    let first_part = parts[0].id;
    members.sort_by_key(|one| (!one.is_lead, one.source != first_part, !one.is_present()));
    members
}

/// Gives each member the other spellings that its framework has for it, unless one is taken.
fn add_other_names(members: &mut [Member], parts: &[&Part]) {
    for rules in rules_of(parts) {
        let mut taken: HashSet<AgentName> = members.iter().flat_map(names_of).cloned().collect();
        for member in &mut *members {
            let known = names_of(member);
            let others: Vec<_> = known.flat_map(|name| rules.other_names(name)).collect();
            for name in others {
                if taken.insert(name.clone()) {
                    member.aliases.push(name);
                }
            }
        }
    }
}

fn names_of(member: &Member) -> impl Iterator<Item = &AgentName> {
    std::iter::once(&member.name).chain(&member.aliases)
}

/// Of two sources' accounts of one member the first stands, and the second fills its gaps.
fn merge(first: &mut Member, second: &Member) {
    if !first.is_called(&second.name) {
        first.aliases.push(second.name.clone());
    }
    first.role = first.role.take().or_else(|| second.role.clone());
    first.model = first.model.take().or_else(|| second.model.clone());
    first.worktree = first.worktree.take().or_else(|| second.worktree.clone());
    first.tokens = first.tokens.or(second.tokens);
    first.cost = first.cost.or(second.cost);
    first.last_seen = first.last_seen.max(second.last_seen);
}

/// A member that a person has stopped, paused or left waiting is shown so, whatever its source says.
pub fn show_orders_and_waits(team: &mut Team) {
    explain_shutdowns_behind_a_paused_lead(team);

    // The kind of the first request in the queue that each author waits on.
    let mut waits = HashMap::default();
    for request in &team.requests {
        if let Some(author) = &request.from
            && request.stalls_its_author()
        {
            waits.entry(author).or_insert(request.kind);
        }
    }
    for member in &mut team.members {
        if !member.is_present() {
            continue;
        }
        let obeys_orders = !member.controls.hook_is_silent;
        let wait = names_of(member).find_map(|name| waits.get(name));
        if obeys_orders && team.orders.stop(&member.id()).is_some() {
            member.state = MemberState::Stopped;
            member.activity = Text::default();
        } else if obeys_orders
            && member.source == team.id.first_part()
            && let Some(Order::Pause { reason, .. }) = team.orders.pause(&member.id())
        {
            member.state = MemberState::Paused;
            member.activity = reason.clone();
        } else if let Some(kind) = wait {
            member.state = MemberState::Waiting;
            member.activity = kind.name().into();
        }
    }
}

fn explain_shutdowns_behind_a_paused_lead(team: &mut Team) {
    let is_lead_paused = team
        .lead()
        .is_some_and(|lead| team.orders.pause(&lead.id()).is_some());
    if !is_lead_paused {
        return;
    }
    for member in &mut team.members {
        if let Some(shutdown) = &mut member.shutdown
            && shutdown.stage == ShutdownStage::Asked
            && shutdown.cause.is_none()
        {
            let cause = "the lead is paused; resume it if it does not pass the request on";
            shutdown.cause = Some(cause.into());
        }
    }
}
