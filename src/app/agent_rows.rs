//! The rows of the Team pane: each member, with its subagents under it.

use super::{Pane, Row, State};
use crate::model::{AgentName, Member, SearchText, Team};

impl State {
    pub(super) fn agent_rows(&self, team: &Team, search: &SearchText) -> Vec<Row> {
        let row_of = |agent: &Member| Row::Member(team.id, agent.name.clone());
        if !search.is_empty() {
            let found = team.agents().filter(|agent| {
                let words = [
                    &*agent.name,
                    agent.label(),
                    agent.state_name(),
                    &agent.activity,
                ];
                !agent.is_internal() && search.is_in(words)
            });
            return found.map(row_of).collect();
        }

        let mut nested = Vec::new();
        let mut rows_to_last_member = 0;
        for member in &team.members {
            nested.push(row_of(member));
            if member.is_present() {
                rows_to_last_member = nested.len();
            }
            self.add_subagent_rows(team, member, &mut nested);
        }
        // Rows that the person has unfolded may scroll, since they asked for them.
        let has_unfolded = self.unfolded.iter().any(|(id, _)| *id == team.id);
        let was_nested = !self[Pane::Team]
            .rows
            .iter()
            .any(|row| matches!(row, Row::SubagentsOf(..)));
        let room = self.drawn.team_rows.unwrap_or(usize::MAX);
        if rows_to_last_member <= room || (has_unfolded && was_nested) {
            return nested;
        }

        // Subagents would push a member out of the pane, so they come after all the members.
        let mut rows: Vec<Row> = team.members.iter().map(row_of).collect();
        for member in &team.members {
            if member.listed_subagents().next().is_some() {
                rows.push(Row::SubagentsOf(team.id, member.name.clone()));
                self.add_subagent_rows(team, member, &mut rows);
            }
        }
        rows
    }

    /// Adds the subagents that are running, and one row that stands for those that have finished.
    fn add_subagent_rows(&self, team: &Team, parent: &Member, rows: &mut Vec<Row>) {
        let (running, finished): (Vec<&Member>, Vec<&Member>) = parent
            .listed_subagents()
            .partition(|subagent| subagent.has_running_agent());
        for subagent in running {
            rows.push(Row::Member(team.id, subagent.name.clone()));
            self.add_subagent_rows(team, subagent, rows);
        }
        if finished.is_empty() {
            return;
        }
        rows.push(Row::Finished(team.id, parent.name.clone()));
        let is_unfolded = self.is_unfolded(team, &parent.name);
        for subagent in finished.into_iter().rev() {
            // The selected subagent stays when it finishes.
            if is_unfolded || self.has_selection_in(subagent) {
                rows.push(Row::Member(team.id, subagent.name.clone()));
                self.add_subagent_rows(team, subagent, rows);
            }
        }
    }

    fn has_selection_in(&self, subagent: &Member) -> bool {
        match &self[Pane::Team].selected {
            Some(Row::Member(_, name) | Row::Finished(_, name)) => {
                subagent.tree().any(|agent| agent.name == *name)
            }
            _ => false,
        }
    }

    /// Whether an agent's finished subagents are listed.
    pub fn is_unfolded(&self, team: &Team, parent: &AgentName) -> bool {
        self.unfolded.contains(&(team.id, parent.clone()))
    }
}
