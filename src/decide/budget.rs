//! Sets budgets, and enforces them.

use super::Executor;
use super::orders::receipt_for;
use crate::hold::HoldManager;
use crate::model::{Holding, Member, Order, Team, Time};
use crate::rules::act::{self, SetBudget};

impl Executor<'_> {
    pub(super) fn set_budget(&mut self, budget: &SetBudget) {
        let name = budget.member.map(|member| member.name.clone());
        let owner = budget
            .member
            .map_or_else(|| "the team".to_owned(), Member::mention);
        let summary = match budget.limit {
            Some(limit) => format!("set the budget of {owner} to {limit}"),
            None => format!("turned off the budget of {owner}"),
        };
        let mut receipt = receipt_for(self.write_budget(budget), name);
        if budget.limit.is_some() {
            receipt.caveat = Some("It is enforced while a dashboard is open.");
        }
        self.record(summary, "", receipt);
    }

    /// The new limit is written first, so that a dashboard does not pause them again under the old.
    fn write_budget(&self, budget: &SetBudget) -> anyhow::Result<()> {
        let order = Order::Budget {
            member: budget.member.map(Member::id),
            limit: budget.limit,
            since: self.now,
        };
        self.holds.give_order(self.part_for_orders(), &order)?;
        if let Some(pause) = budget.lifted {
            self.holds.lift_order(self.part_for_orders(), pause)?;
        }
        Ok(())
    }
}

/// Pauses whoever has reached a budget, and lets go whoever no longer has. Says whether any order
/// changed. No person decided this, so it has no delivery: the team's orders show what was done.
pub fn enforce_budgets(team: &Team, holds: &HoldManager, now: Time) -> bool {
    if !matches!(team.holding, Holding::Plans | Holding::Off) {
        return false;
    }
    let run = team.id.first_part();
    let pauses = act::budget_pauses(team, now);
    let mut has_changed = false;
    for pause in &pauses.to_give {
        has_changed |= holds.give_order(run, pause).is_ok();
    }
    for pause in pauses.to_lift {
        has_changed |= holds.lift_order(run, pause).is_ok();
    }
    has_changed
}
