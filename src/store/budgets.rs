//! The budgets that a team has, by its orders and the settings, and how much of each is used.

use super::InsightSettings;
use crate::model::{Amount, Budget, Member, MemberId, Order, Team, TeamState};

impl InsightSettings {
    /// `is_reading` says that the team's transcripts have not all been counted yet.
    pub(super) fn budgets(&self, team: &Team, is_reading: bool) -> Vec<Budget> {
        if team.state == TeamState::Ended || !team.has_inboxes() {
            return Vec::new();
        }
        let mut budgets = Vec::new();
        // The settings do not reach a session with no teammates, where a person may be at work.
        let mut team_default = None;
        if team.teammates().any(|member| member.is_listed) {
            team_default = self.budgets.team;
        }
        // A budget is not in force while the lead that it would pause is left to its own terminal.
        let is_lead_free = team.is_lead_alone() && team.orders.taken_over().is_none();
        if !is_lead_free && let Some(limit) = limit(team, None, team_default) {
            budgets.push(self.budget(team, None, limit, is_reading));
        }
        for member in team.agents().filter(|member| member.is_running()) {
            if member.is_lead && is_lead_free {
                continue;
            }
            let mut default = None;
            if member.is_listed && !member.is_lead {
                default = self.budgets.member;
            }
            if let Some(limit) = limit(team, Some(&member.id()), default) {
                budgets.push(self.budget(team, Some(member), limit, is_reading));
            }
        }
        budgets
    }

    fn budget(
        &self,
        team: &Team,
        member: Option<&Member>,
        limit: Amount,
        is_reading: bool,
    ) -> Budget {
        let (tokens, cost) = team.tokens_and_cost(member);
        let mut is_partial = is_reading;
        let spent = match (limit, cost) {
            (Amount::Tokens(_), _) => Amount::Tokens(tokens.total()),
            (Amount::Cents(_), Some(cost)) => Amount::from_dollars(cost),
            (Amount::Cents(_), None) => {
                // One model with no price must not switch the budget off for all the others.
                is_partial |= tokens.total() > 0;
                Amount::from_dollars(self.known_cost(team, member))
            }
        };
        let member = member.map(Member::id);
        let paused_since = match team.orders.budget_pause(member.as_ref()) {
            Some(Order::Pause { since, .. }) => Some(*since),
            _ => None,
        };
        Budget {
            member,
            limit,
            spent,
            is_partial,
            paused_since,
        }
    }

    /// The part of a member's cost, or with `None` of the team's, that has a price.
    fn known_cost(&self, team: &Team, member: Option<&Member>) -> f64 {
        let of_member = |member: &Member| match member.cost {
            Some(cost) => cost,
            None => self.cost_of_priced_models(member.all_work()),
        };
        match member {
            Some(member) => of_member(member),
            None => {
                let of_members: f64 = team.members.iter().map(of_member).sum();
                of_members + self.cost_of_priced_models(team.unattributed.work.iter())
            }
        }
    }
}

/// What a person set for this run, even to off, outranks the settings' `default`.
fn limit(team: &Team, owner: Option<&MemberId>, default: Option<Amount>) -> Option<Amount> {
    for order in &team.orders.0 {
        if let Order::Budget { member, limit, .. } = order
            && member.as_ref() == owner
        {
            return *limit;
        }
    }
    default
}
