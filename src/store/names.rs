//! One name for an agent that its sources spell in several ways.

use foldhash::HashMap;

use super::groups::{Piece, framework_rules_of};
use crate::model::AgentName;

/// By identity, the spelling of the first source that has it. Empty where no practice joins names.
#[derive(Default, PartialEq)]
pub struct Names(HashMap<String, AgentName>);

fn identity(pieces: &[Piece], name: &AgentName) -> Option<String> {
    framework_rules_of(pieces).find_map(|framework_rules| framework_rules.identity(name))
}

impl Names {
    pub fn of(pieces: &[Piece]) -> Self {
        let names = pieces
            .iter()
            .flat_map(|piece| piece.part.members.keys())
            .rev();
        Self(
            names
                .filter_map(|name| Some((identity(pieces, name)?, name.clone())))
                .collect(),
        )
    }

    pub fn usual<'a>(&'a self, pieces: &[Piece], name: &'a AgentName) -> &'a AgentName {
        // Two teammates with inboxes of their own are two agents, however alike their names.
        let host = pieces[0];
        if self.0.is_empty() || (host.head.is_host() && host.part.members.contains_key(name)) {
            return name;
        }
        identity(pieces, name)
            .and_then(|identity| self.0.get(&identity))
            .unwrap_or(name)
    }
}
