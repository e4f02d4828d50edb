//! Makes a team of each group of parts, reusing whatever has not changed since the last time.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use super::decisions::TeamDecisions;
use super::names::Names;
use super::part::Part;
use super::repeats::Repeats;
use super::{Store, groups, tasks, team};
use crate::model::{TaskGraph, Team, TeamId, TeamState, Time};

/// A team, and what is kept to make it again cheaply.
pub struct JoinedTeam {
    pub team: Arc<Team>,
    pub decisions: TeamDecisions,
    pub repeats: Repeats,
    names: Names,
    /// When its alerts change, even if nothing else does.
    alerts_due: Option<Time>,
}

impl JoinedTeam {
    pub fn are_alerts_due(&self, now: Time) -> bool {
        self.alerts_due.is_some_and(|time| time <= now)
    }

    fn is_made_of(&self, parts: &[&Part]) -> bool {
        let ids = self.team.parts.iter().map(|part| part.id);
        ids.eq(parts.iter().map(|part| part.id))
    }
}

/// In the order of [`Board::teams`](crate::model::Board::teams).
pub fn all(store: &Store, earlier: Vec<JoinedTeam>, now: Time) -> Vec<JoinedTeam> {
    let mut earlier: HashMap<TeamId, JoinedTeam> = earlier
        .into_iter()
        .map(|joined| (joined.team.id, joined))
        .collect();
    let mut teams = Vec::new();
    for parts in groups::all(store.parts.values()) {
        let old = earlier.remove(&parts[0].id.team());
        teams.push(match old.filter(|old| old.is_made_of(&parts)) {
            Some(old) if is_up_to_date(store, &parts, &old, now) => old,
            old => join(store, &parts, old, now),
        });
    }
    teams.sort_by_key(|JoinedTeam { team, .. }| {
        let has_ended = team.state == TeamState::Ended;
        (
            has_ended,
            team.is_session,
            team.state,
            Reverse(team.started),
        )
    });
    teams
}

fn is_up_to_date(store: &Store, parts: &[&Part], old: &JoinedTeam, now: Time) -> bool {
    !old.are_alerts_due(now)
        && store.deliveries_changed_at <= store.joined_at
        && parts.iter().all(|part| part.changed_at <= store.joined_at)
}

fn join(store: &Store, parts: &[&Part], old: Option<JoinedTeam>, now: Time) -> JoinedTeam {
    let names = Names::of(parts);
    let has_same_tasks = parts
        .iter()
        .all(|part| part.tasks_changed_at <= store.joined_at);
    let graph = match &old {
        Some(old) if has_same_tasks && old.names == names => old.team.graph.clone(),
        Some(old) => Arc::new(tasks::graph(parts, &names, &old.team.graph)),
        None => Arc::new(tasks::graph(parts, &names, &TaskGraph::default())),
    };
    let decisions = match old {
        Some(old) if store.deliveries_changed_at <= store.joined_at => old.decisions,
        _ => TeamDecisions::about(parts[0], store.deliveries.values(), store.revision),
    };
    let mut team = team::assemble(parts, graph, &names, &decisions);
    let repeats = Repeats::of(parts[0], &team, &decisions);
    team.message_count -= repeats.repeated_approvals.len();
    let settings = &store.insight_settings;
    let alerts_due = settings.add_alerts_and_costs(&mut team, parts, &decisions, now);
    JoinedTeam {
        team: Arc::new(team),
        decisions,
        repeats,
        names,
        alerts_due,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Fact, Role};
    use crate::store::testing::*;

    #[test]
    fn only_the_team_whose_part_changed_is_made_again() {
        let mut store = Store::default();
        let mut other = project_files();
        other.info.role = Role::FrameworkRun;
        put(&mut store, RUN, client_run());
        put(&mut store, FILES, other.clone());
        store.join_teams(NOW);
        let before: Vec<_> = store.teams().cloned().collect();

        other.facts.push(Fact::new("mode", "fast"));
        put(&mut store, FILES, other);
        store.join_teams(NOW);
        let after: Vec<_> = store.teams().collect();
        assert!(Arc::ptr_eq(&before[0], after[0]));
        assert_eq!(after[1].facts.len(), 1);
    }

    #[test]
    fn a_task_that_two_parts_have_is_one_task_until_a_part_is_removed() {
        let mut store = Store::default();
        let mut run = client_run();
        run.tasks = tasks(RUN, &[("1", "US-12: Login")]);
        let mut files = project_files();
        files.tasks = tasks(FILES, &[("US-12", "Login"), ("US-13", "Logout")]);
        put(&mut store, RUN, run);
        put(&mut store, FILES, files);

        let graph = only_team(&mut store).graph.clone();
        assert_eq!(graph.tasks.len(), 2);
        assert_eq!(graph.task(&"US-12".into()).unwrap().task.id, "1");

        store.remove(FILES);
        let graph = only_team(&mut store).graph.clone();
        assert_eq!(graph.tasks.len(), 1);
        assert!(graph.task(&"US-12".into()).is_none());
    }
}
