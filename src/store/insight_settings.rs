//! What the user's settings add to a team: alerts, costs and budgets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::decisions::TeamDecisions;
use super::groups::rules_of;
use super::part::Part;
use crate::insight::{self, AlertContext};
use crate::model::{
    AlertKind, DefaultBudgets, Member, MemberState, Price, Team, Thresholds, Time, Work,
};

#[derive(Clone, Debug, Default)]
pub struct InsightSettings {
    pub thresholds: Thresholds,
    /// Each key is part of a model's name. Of the keys that a name contains, the longest is used.
    pub prices: BTreeMap<String, Price>,
    pub budgets: DefaultBudgets,
}

impl InsightSettings {
    /// Fills in a team's alerts and costs, and says when to do so again if nothing changes.
    pub(super) fn add_alerts_and_costs(
        &self,
        team: &mut Team,
        parts: &[&Part],
        decisions: &TeamDecisions,
        now: Time,
    ) -> Option<Time> {
        let is_asked_for = |kind| rules_of(parts).any(|rules| rules.asks_for(kind));
        let from_sources: Vec<_> = parts
            .iter()
            .flat_map(|part| &part.snapshot.alerts)
            .collect();
        let context = AlertContext {
            team,
            now,
            limits: &self.thresholds,
            from_sources: &from_sources,
            dismissed: &decisions.answered,
            is_reading: parts[0].info().is_reading,
            is_asked_for: &is_asked_for,
        };
        let (alerts, alerts_due) = insight::alerts(&context);
        team.alerts = alerts;
        let quiet: Vec<_> = team
            .alerts
            .iter()
            .filter(|alert| alert.kind == AlertKind::Quiet)
            .flat_map(|alert| &alert.members)
            .collect();
        for member in &mut team.members {
            member.cost = member.cost.or_else(|| self.cost(member.all_work()));
            if !self.prices.is_empty() {
                self.add_costs_of_subagents(member);
            }
            if quiet.contains(&&member.name) {
                member.state = MemberState::Quiet;
            }
        }
        team.unattributed.cost = self.cost(team.unattributed.work.iter());
        team.budgets = self.budgets(team, parts[0].info().is_reading);
        team.requests.splice(..0, insight::budget_requests(team));
        alerts_due
    }

    fn add_costs_of_subagents(&self, agent: &mut Member) {
        for subagent in &mut agent.subagents {
            let subagent = Arc::make_mut(subagent);
            subagent.cost = subagent.cost.or_else(|| self.cost(subagent.all_work()));
            self.add_costs_of_subagents(subagent);
        }
    }

    /// `None` unless every model that was used has a price.
    fn cost<'a>(&self, work: impl Iterator<Item = &'a Arc<Work>>) -> Option<f64> {
        let mut total = None;
        for (model, &tokens) in work.flat_map(|work| &work.tokens) {
            if tokens.total() > 0 {
                *total.get_or_insert(0.0) += self.price(model)?.of(tokens);
            }
        }
        total
    }

    pub(super) fn cost_of_priced_models<'a>(
        &self,
        work: impl Iterator<Item = &'a Arc<Work>>,
    ) -> f64 {
        work.flat_map(|work| &work.tokens)
            .filter_map(|(model, &tokens)| Some(self.price(model)?.of(tokens)))
            .sum()
    }

    fn price(&self, model: &str) -> Option<Price> {
        let fitting = self.prices.iter().filter(|(name, _)| model.contains(*name));
        let (_, &price) = fitting.max_by_key(|(name, _)| name.len())?;
        Some(price)
    }
}
