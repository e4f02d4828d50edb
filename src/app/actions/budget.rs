//! Setting a budget from the dashboard.

use crate::app::State;
use crate::app::dialog::Purpose;
use crate::app::picker::{Item, Pick};
use crate::model::{Audience, Member, Text};
use crate::rules::act;

impl State {
    /// Offers the team and each agent that can have a budget, with the budget that it has now.
    pub(super) fn pick_budget_owner(&mut self) -> Option<()> {
        let team = self.team()?;
        let members = team.agents().map(Some);
        let mut items = Vec::new();
        for member in std::iter::once(None).chain(members) {
            if act::can_have_budget(team, member).is_err() {
                continue;
            }
            let (label, who) = match member {
                Some(member) => (
                    Text::line(member.label()),
                    Audience::One(member.name.clone()),
                ),
                None => ("the whole team".into(), Audience::All),
            };
            let detail = match team.budget(member.map(Member::id).as_ref()) {
                Some(budget) => budget.to_string(),
                None => "no budget".to_owned(),
            };
            let pick = Pick::Write(team.id, Purpose::Budget(who));
            items.push(Item::new(label, detail, pick));
        }
        self.offer("A budget for whom?", items);
        Some(())
    }
}
