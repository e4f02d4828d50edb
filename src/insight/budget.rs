//! The request that a reached budget makes.

use std::sync::Arc;

use crate::model::{
    Budget, Digest, Holding, Member, MemberState, Request, RequestKind, RequestOption, Route, Team,
};

/// One request for each budget that is reached, until its members have been asked to shut down.
pub fn budget_requests(team: &Team) -> Vec<Arc<Request>> {
    let mut requests = Vec::new();
    for budget in &team.budgets {
        let member = budget.member.as_ref().and_then(|id| team.agent(&id.name()));
        if budget.is_reached() && !is_leaving(team, member) {
            requests.push(Arc::new(request(team, budget, member)));
        }
    }
    requests
}

/// With no `member`, it is about all the teammates.
fn is_leaving(team: &Team, member: Option<&Member>) -> bool {
    let is_asked = |member: &Member| member.shutdown.as_ref().is_some_and(|it| !it.is_refused());
    match member {
        Some(member) if member.is_subagent() => member.state == MemberState::Stopped,
        Some(member) => is_asked(member),
        None => has_teammates(team) && team.teammates().all(is_asked),
    }
}

fn has_teammates(team: &Team) -> bool {
    team.teammates().next().is_some()
}

/// The text leaves out what has been spent, since a text that changes has to be read again.
fn request(team: &Team, budget: &Budget, member: Option<&Member>) -> Request {
    let owner = budget.owner();
    let limit = budget.limit;
    let id = Digest::of(["budget", &team.id.to_string(), owner, &limit.to_string()]);
    let owner = member.map_or(owner, Member::label);
    let title = format!("{owner} has reached its budget of {limit}");
    let effect = match (budget.paused_since, &team.holding) {
        (Some(_), _) => format!(
            "Work by {owner} is paused at the next tool call. Anything under way still finishes."
        ),
        (None, Holding::Unattended) => "No dashboard is open, so nobody has been paused.".into(),
        (None, Holding::NoHook(absence)) => {
            format!("Nobody has been paused: {}.", absence.advice())
        }
        (None, _) => "Nobody has been paused.".into(),
    };
    let body = format!(
        "{effect}\n\nTo set another budget, write your own answer: an amount, such as 5M or \
         20usd, or off."
    );

    let raise = format!("Raise it to {}", budget.next_limit());
    let mut options = vec![RequestOption::Plain(raise.into())];
    let shut_down = match member {
        Some(member) if member.is_subagent() => Some(format!("Stop {owner}")),
        Some(member) if !member.is_lead => Some(format!("Ask {owner} to shut down")),
        None if has_teammates(team) => Some("Ask the teammates to shut down".to_owned()),
        Some(_) | None => None,
    };
    if let Some(label) = shut_down {
        options.push(RequestOption::Plain(label.into()));
    }
    Request {
        options,
        since: budget.paused_since,
        ..Request::new(
            id.short_id('b').into(),
            RequestKind::Budget,
            title.into(),
            body.into(),
            Route::Budget(budget.member.clone()),
        )
    }
}
