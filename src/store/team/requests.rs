//! The queue of what waits for a person in one team.

use std::sync::Arc;

use foldhash::HashSet;

use super::NO_LEAD;
use crate::insight;
use crate::model::{
    CallId, Digest, MemberId, Request, RequestKind, Route, Team, TeamState, id_order,
};
use crate::store::decisions::TeamDecisions;
use crate::store::groups::rules_of;
use crate::store::part::Part;

/// Held requests come first and replies last, and among equals the longest waiting is first.
pub fn queue(parts: &[&Part], team: &Team, decisions: &TeamDecisions) -> Vec<Arc<Request>> {
    let mut requests = Vec::new();
    for mut request in all_requests(parts, team) {
        // An answer that is only a message changes no file, so no source closes the request.
        if matches!(request.route, Route::Lead | Route::Message)
            && (decisions.answered.contains(&request.id) || team.state == TeamState::Ended)
        {
            continue;
        }
        if request.route == Route::Lead && team.listening_lead().is_none() {
            Arc::make_mut(&mut request).route = Route::Nowhere(NO_LEAD);
        }
        requests.push(request);
    }
    remove_our_own_effects(&mut requests, team, decisions);
    requests.sort_by(|a, b| {
        let urgency = |one: &Request| {
            let is_reply = one.kind == RequestKind::Reply;
            (!one.is_held(), is_reply, one.since.is_none(), one.since)
        };
        urgency(a)
            .cmp(&urgency(b))
            .then_with(|| id_order(&a.id).cmp(&id_order(&b.id)))
    });
    requests
}

/// The requests that parts state, that frameworks find in the mail, and that gates are due.
fn all_requests(parts: &[&Part], team: &Team) -> Vec<Arc<Request>> {
    let mut requests = Vec::new();
    for part in parts {
        requests.extend(part.requests().cloned());
    }
    for rules in rules_of(parts) {
        let in_mail = rules.requests(&mut parts[0].mail.iter());
        requests.extend(in_mail.into_iter().map(Arc::new));
    }
    for (gate, verdict) in team.gates.iter().zip(&team.verdicts) {
        if insight::awaits_verdict(gate, team) || insight::refused_attempt(team, gate).is_some() {
            requests.push(verdict.clone());
        }
    }
    requests
}

/// A source sees only that a call has not run. That is not news when our own hook is the cause, nor
/// is a plan that was approved and passes through the lead's inbox on its way.
fn remove_our_own_effects(
    requests: &mut Vec<Arc<Request>>,
    team: &Team,
    decisions: &TeamDecisions,
) {
    let held_calls: HashSet<CallId> = requests
        .iter()
        .filter(|request| request.is_held())
        .filter_map(|request| request.call.clone())
        .collect();
    let is_our_effect = |request: &Request| {
        let Some(call) = &request.call else {
            return decisions.approved.contains(&Digest::of_plan(&request.body));
        };
        let author = request.from.as_ref().map(MemberId::from_roster);
        let mut calls = request.details.possible_calls.iter().chain([call]);
        calls.any(|call| held_calls.contains(call))
            || author.is_some_and(|id| team.orders.pause(&id).is_some())
    };
    requests.retain(|request| request.is_answerable() || !is_our_effect(request));
}
