//! Setting a budget, answering when one is reached, and the pauses that enforce it.

use super::{CheckedAct, Refusal, can_pause, ensure_running, orders, shutdown};
use crate::model::{
    Amount, Audience, Budget, Choice, Member, MemberId, Order, Step, Team, Time, parse_limit,
};

/// The option of a budget's request that raises the budget. The other one shuts down.
const RAISE: usize = 1;

#[derive(Debug)]
pub struct SetBudget<'a> {
    /// `None` for the whole team.
    pub member: Option<&'a Member>,
    /// `None` turns the budget off.
    pub limit: Option<Amount>,
    /// The pause that the old budget brought about, if the new one leaves room.
    pub lifted: Option<&'a Order>,
}

/// A budget is enforced by a pause, so only what can be paused can have one.
pub fn can_have_budget(team: &Team, member: Option<&Member>) -> Result<(), Refusal> {
    ensure_running(team)?;
    match member {
        Some(member) => can_pause(team, Some(member)).map(drop),
        None => orders::can_order_everyone_to_pause(team),
    }
}

pub(super) fn check_limit<'a>(
    team: &'a Team,
    member: Option<&'a Member>,
    limit: Option<Amount>,
) -> Result<SetBudget<'a>, Refusal> {
    let id = member.map(Member::id);
    let mut lifted = team.orders.budget_pause(id.as_ref());
    match limit {
        None if team.budget(id.as_ref()).is_none() => {
            return Err(Refusal::NoBudget(member.map(Member::mention)));
        }
        None => {}
        Some(limit) => {
            can_have_budget(team, member)?;
            if spent(team, member, limit)? >= limit.size() {
                lifted = None;
            }
        }
    }
    Ok(SetBudget {
        member,
        limit,
        lifted,
    })
}

/// What has been spent, in the unit of `limit`.
fn spent(team: &Team, member: Option<&Member>, limit: Amount) -> Result<u64, Refusal> {
    let (tokens, cost) = team.tokens_and_cost(member);
    match (limit, cost) {
        (Amount::Tokens(_), _) => Ok(tokens.total()),
        (Amount::Cents(_), Some(cost)) => Ok(Amount::from_dollars(cost).size()),
        // A member that has not begun will be priced as the rest of its team is.
        (Amount::Cents(_), None) if tokens.total() == 0 && team.cost().is_some() => Ok(0),
        (Amount::Cents(_), None) => Err(Refusal::CostUnknown),
    }
}

/// The act that an answer to a reached budget stands for.
pub(super) fn check_answer<'a>(
    team: &'a Team,
    budget: &Budget,
    choice: &Choice,
    note: &str,
) -> Result<CheckedAct<'a>, Refusal> {
    let who = audience(budget.member.as_ref());
    let member = super::find_audience(team, &who)?;
    if *choice == Choice::option(RAISE) {
        return raise(team, member, budget, Some(budget.next_limit()));
    }
    if *choice == Choice::Answer {
        let limit = parse_limit(note).map_err(Refusal::NotAnAmount)?;
        return raise(team, member, budget, limit);
    }
    let whole_team = who == Audience::All;
    // A subagent hears a request only with a call that goes ahead, and its budget lets none.
    let step = if member.is_some_and(Member::is_subagent) {
        Step::Stop
    } else {
        Step::Ask
    };
    let members = shutdown::shutdown_targets(team, &who, step);
    shutdown::check_step(team, &members, step, whole_team)?;
    Ok(CheckedAct::Shutdown {
        members,
        step,
        whole_team,
    })
}

fn raise<'a>(
    team: &'a Team,
    member: Option<&'a Member>,
    budget: &Budget,
    limit: Option<Amount>,
) -> Result<CheckedAct<'a>, Refusal> {
    let Some(limit) = limit else {
        return check_limit(team, member, None).map(CheckedAct::SetBudget);
    };
    // In the same unit, the budget's own count serves even when the whole cost is not known.
    let is_same_unit = std::mem::discriminant(&limit) == std::mem::discriminant(&budget.limit);
    let spent = if is_same_unit {
        budget.spent.size()
    } else {
        spent(team, member, limit)?
    };
    if spent >= limit.size() {
        return Err(Refusal::AlreadySpent(limit));
    }
    Ok(CheckedAct::SetBudget(SetBudget {
        member,
        limit: Some(limit),
        lifted: team.orders.budget_pause(budget.member.as_ref()),
    }))
}

fn audience(member: Option<&MemberId>) -> Audience {
    match member {
        Some(member) => Audience::One(member.name()),
        None => Audience::All,
    }
}

/// The changes to a team's orders that its budgets call for.
#[derive(Debug, Default, PartialEq)]
pub struct BudgetPauses<'a> {
    pub to_give: Vec<Order>,
    pub to_lift: Vec<&'a Order>,
}

pub fn budget_pauses(team: &Team, now: Time) -> BudgetPauses<'_> {
    let mut pauses = BudgetPauses::default();
    for budget in &team.budgets {
        if !budget.is_reached() || budget.paused_since.is_some() {
            continue;
        }
        let Ok(member) = super::find_audience(team, &audience(budget.member.as_ref())) else {
            continue;
        };
        if can_have_budget(team, member).is_ok() {
            pauses.to_give.push(Order::Pause {
                member: budget.member.clone(),
                reason: format!("reached its budget of {}", budget.limit).into(),
                leaving: false,
                for_budget: true,
                since: now,
            });
        }
    }
    for order in &team.orders.0 {
        if let Order::Pause {
            member,
            for_budget: true,
            ..
        } = order
        {
            // A partial count may be under the limit only because it is partial.
            let budget = team.budget(member.as_ref());
            if budget.is_none_or(|budget| !budget.is_reached() && !budget.is_partial) {
                pauses.to_lift.push(order);
            }
        }
    }
    pauses
}

#[cfg(test)]
mod tests {
    use super::super::{check, sample};
    use super::*;
    use crate::insight;
    use crate::model::{Act, Holding, HookAbsence, Tokens};

    /// The sample team, which has used `spent` tokens of a budget of 1,000.
    fn team_with_budget(spent: u64, is_partial: bool, is_paused: bool) -> Team {
        let mut team = sample::team();
        team.members[1].tokens = Some(Tokens {
            output: spent,
            ..Tokens::default()
        });
        let mut budget = Budget {
            member: None,
            limit: Amount::Tokens(1_000),
            spent: Amount::Tokens(spent),
            is_partial,
            paused_since: None,
        };
        if is_paused {
            budget.paused_since = Some(Time(1));
            team.orders.0.push(Order::Pause {
                member: None,
                reason: "budget".into(),
                leaving: false,
                for_budget: true,
                since: Time(1),
            });
        }
        team.budgets = vec![budget];
        team.requests = insight::budget_requests(&team);
        team
    }

    #[test]
    fn a_pause_is_given_at_the_limit_and_lifted_only_on_a_whole_count() {
        // Columns: spent, the count is partial, it is paused, pauses given, pauses lifted.
        for (spent, is_partial, is_paused, given, lifted) in [
            (999, false, false, 0, 0),
            (1_000, false, false, 1, 0),
            (1_000, true, false, 1, 0),
            (1_000, false, true, 0, 0),
            (999, true, true, 0, 0),
            (999, false, true, 0, 1),
        ] {
            let team = team_with_budget(spent, is_partial, is_paused);
            let pauses = budget_pauses(&team, Time(2));
            let counts = (pauses.to_give.len(), pauses.to_lift.len());
            assert_eq!(counts, (given, lifted), "{spent} {is_partial} {is_paused}");
        }
    }

    #[test]
    fn no_pause_is_claimed_without_a_hook() {
        let mut team = team_with_budget(1_000, false, false);
        team.holding = Holding::NoHook(HookAbsence::NotInstalled);
        assert_eq!(budget_pauses(&team, Time(2)), BudgetPauses::default());
    }

    #[test]
    fn an_answer_raises_the_budget_only_to_where_there_is_room() {
        let team = team_with_budget(2_500, false, true);
        let answer = |choice, note: &str| {
            let act = Act::answer(&team.requests[0], choice, note.to_owned());
            match check(&team, &act) {
                Ok(CheckedAct::SetBudget(set)) => Ok((set.limit, set.lifted.is_some())),
                Ok(other) => panic!("{other:?}"),
                Err(refusal) => Err(refusal),
            }
        };
        let raised = |tokens| Ok((Some(Amount::Tokens(tokens)), true));
        assert_eq!(answer(Choice::option(RAISE), ""), raised(4_000));
        assert_eq!(answer(Choice::Answer, "3k"), raised(3_000));
        assert_eq!(answer(Choice::Answer, "Off"), Ok((None, true)));
        let too_low = Refusal::AlreadySpent(Amount::Tokens(2_000));
        assert_eq!(answer(Choice::Answer, "2k"), Err(too_low));
        assert_eq!(answer(Choice::Answer, "5usd"), Err(Refusal::CostUnknown));
        assert!(answer(Choice::Answer, "more").is_err());
        assert!(answer(Choice::Defer, "").is_err());
    }

    #[test]
    fn resuming_does_not_get_round_a_budget() {
        let team = team_with_budget(1_000, false, true);
        for who in [Audience::All, Audience::named("api")] {
            let refusal = check(&team, &Act::Resume { who }).unwrap_err();
            assert_eq!(refusal, Refusal::PausedByBudget(None));
        }
    }
}
