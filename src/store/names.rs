//! One name for an agent that its sources spell in several ways.

use foldhash::HashMap;

use super::groups::rules_of;
use super::part::Part;
use crate::model::AgentName;

/// For each agent's identity, the spelling in the first part that has the agent. It is empty when no
/// framework in the team joins names.
#[derive(Default, PartialEq)]
pub struct Names(HashMap<String, AgentName>);

fn identity(parts: &[&Part], name: &AgentName) -> Option<String> {
    rules_of(parts).find_map(|rules| rules.identity(name))
}

impl Names {
    pub fn of(parts: &[&Part]) -> Self {
        let mut by_identity = HashMap::default();
        for member in parts.iter().flat_map(|part| &part.snapshot.members) {
            if let Some(identity) = identity(parts, &member.name) {
                by_identity
                    .entry(identity)
                    .or_insert_with(|| member.name.clone());
            }
        }
        Self(by_identity)
    }

    /// The spelling under which the team shows the agent with this name.
    pub fn usual_spelling<'a>(&'a self, parts: &[&Part], name: &'a AgentName) -> &'a AgentName {
        if self.0.is_empty() {
            return name;
        }
        // Two teammates with inboxes of their own are two agents, however alike their names.
        if parts[0].info().is_client_run() && parts[0].member(name).is_some() {
            return name;
        }
        identity(parts, name)
            .and_then(|identity| self.0.get(&identity))
            .unwrap_or(name)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::{FrameworkRules, Team};
    use crate::store::Store;
    use crate::store::testing::*;

    #[derive(Debug)]
    struct IgnoreCase;

    impl FrameworkRules for IgnoreCase {
        fn identity(&self, name: &AgentName) -> Option<String> {
            Some(name.to_lowercase())
        }
    }

    fn team(in_run: &[&str], in_files: &[&str], joins_names: bool) -> Arc<Team> {
        let mut run = client_run();
        run.members = in_run.iter().map(|name| member(RUN, name)).collect();
        let mut files = project_files();
        files.members = in_files.iter().map(|name| member(FILES, name)).collect();
        if joins_names {
            files.rules = Some(Arc::new(IgnoreCase));
        }
        let mut store = Store::default();
        put(&mut store, RUN, run);
        put(&mut store, FILES, files);
        only_team(&mut store)
    }

    #[test]
    fn the_clients_spelling_stands_and_a_frameworks_becomes_an_alias() {
        let team = team(&["api"], &["API"], true);
        assert_eq!(team.members.len(), 1);
        assert_eq!(team.member(&"API".into()).unwrap().name, "api");
    }

    #[test]
    fn names_are_joined_only_by_a_frameworks_rule() {
        assert_eq!(team(&["api"], &["API"], false).members.len(), 2);
    }

    #[test]
    fn two_of_the_clients_teammates_are_never_joined() {
        assert_eq!(team(&["api", "API"], &[], true).members.len(), 2);
    }
}
