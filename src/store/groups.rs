//! Which parts are one team.

use std::cmp::Reverse;

use super::part::Part;
use crate::model::{FrameworkRules, Role, TeamInfo, TeamState};

/// The rules of each framework that has a part in a team.
pub fn rules_of<'a>(parts: &[&'a Part]) -> impl Iterator<Item = &'a dyn FrameworkRules> {
    parts.iter().filter_map(|part| part.rules())
}

/// The parts of each team. A group starts with the part that names the team, which is the client's if
/// there is one. Where two parts disagree, the earlier in the group is believed.
pub fn all<'a>(parts: impl Iterator<Item = &'a Part>) -> Vec<Vec<&'a Part>> {
    let (mut runs, mut framework_parts): (Vec<&Part>, Vec<&Part>) =
        parts.partition(|part| part.info().is_client_run());
    runs.sort_by_key(|run| (run.info().state, Reverse(run.info().started)));
    sort_by_precedence(&mut framework_parts);
    let mut groups: Vec<Vec<&Part>> = runs.into_iter().map(|run| vec![run]).collect();

    // Parts that name their run go first, since that may bring a lead without teammates into view.
    let mut unjoined = Vec::new();
    for part in framework_parts {
        let mut candidates = groups.iter_mut();
        match candidates.find(|group| names_run(part.info(), group[0].info())) {
            Some(group) => group.push(part),
            None => unjoined.push(part),
        }
    }
    let is_session =
        |group: &mut Vec<&Part>| group[0].info().role == Role::Session && group.len() == 1;
    let mut sessions: Vec<Vec<&Part>> = groups.extract_if(.., is_session).collect();
    sessions.retain(|group| is_worth_showing(group[0]));

    let mut standing_alone = Vec::new();
    for part in unjoined {
        if part.info().role != Role::ProjectFiles {
            standing_alone.push(vec![part]);
            continue;
        }
        let mut candidates = groups.iter_mut();
        match candidates.find(|group| shares_project(part.info(), group[0].info())) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    for group in &mut groups {
        sort_by_precedence(&mut group[1..]);
    }
    groups.extend(standing_alone);
    groups.extend(sessions);
    groups
}

/// A session is shown while it runs, and never leaves a request out of sight.
fn is_worth_showing(session: &Part) -> bool {
    match session.info().state {
        TeamState::Live => true,
        TeamState::Unknown => session.requests().next().is_some(),
        TeamState::Ended => false,
    }
}

fn sort_by_precedence(parts: &mut [&Part]) {
    parts.sort_by_key(|part| (part.info().system, part.info().precedence));
}

fn names_run(files: &TeamInfo, run: &TeamInfo) -> bool {
    let mut keys = files.join_keys.iter();
    keys.any(|key| run.join_keys.contains(key))
}

/// Whether a project's files belong with the team whose first part is `first`.
fn shares_project(files: &TeamInfo, first: &TeamInfo) -> bool {
    if !first.is_client_run() {
        return first.project == files.project;
    }
    let (Some(lead_folder), Some(root)) = (&first.project, &files.project) else {
        return false;
    };
    first.state != TeamState::Ended && lead_folder.starts_with(root)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Digest, PartId, Time};
    use crate::store::testing::{client_run, project_files};

    /// The groups that these parts form, with each part given by its position.
    fn grouped<const N: usize>(infos: [TeamInfo; N]) -> Vec<Vec<u64>> {
        let mut parts = Vec::new();
        for (number, info) in (0..).zip(infos) {
            parts.push(Part::new(PartId(Digest(number)), info, 1));
        }
        let numbers = |group: Vec<&Part>| group.iter().map(|part| part.id.0.0).collect();
        all(parts.iter()).into_iter().map(numbers).collect()
    }

    fn run(state: TeamState, started: i64) -> TeamInfo {
        TeamInfo {
            state,
            started: Some(Time(started)),
            join_keys: vec![format!("run-{started}")],
            ..client_run().info
        }
    }

    #[test]
    fn a_projects_files_join_its_newest_live_run() {
        let parts = [
            run(TeamState::Live, 1),
            run(TeamState::Live, 2),
            run(TeamState::Ended, 3),
            project_files().info,
        ];
        assert_eq!(grouped(parts), [vec![1, 3], vec![0], vec![2]]);
    }

    #[test]
    fn with_no_live_run_each_projects_files_form_a_team_in_order_of_precedence() {
        let second = TeamInfo {
            precedence: 1,
            ..project_files().info
        };
        let elsewhere = TeamInfo {
            project: Some("/blog".into()),
            ..second.clone()
        };
        let parts = [
            run(TeamState::Ended, 1),
            second,
            project_files().info,
            elsewhere,
        ];
        assert_eq!(grouped(parts), [vec![0], vec![2, 1], vec![3]]);
    }

    #[test]
    fn a_frameworks_run_joins_only_the_run_that_it_names() {
        let naming = |key: &str| TeamInfo {
            role: Role::FrameworkRun,
            join_keys: vec![key.to_owned()],
            ..project_files().info
        };
        let parts = [
            run(TeamState::Live, 1),
            run(TeamState::Ended, 2),
            naming("run-2"),
            naming("run-9"),
        ];
        assert_eq!(grouped(parts), [vec![0], vec![1, 2], vec![3]]);
    }
}
