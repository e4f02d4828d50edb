//! Collects the agents that OpenCastle's files mention.

use indexmap::IndexMap;

use super::names::agent_key;
use crate::clients::claude::LEAD;
use crate::model::{AgentName, Member, MemberState, PartId, Text, Time};

/// One member for each agent, in the order in which they were first mentioned.
pub struct Roster {
    part: PartId,
    members_by_key: IndexMap<String, Member>,
}

impl Roster {
    pub fn new(part: PartId) -> Self {
        Self {
            part,
            members_by_key: IndexMap::new(),
        }
    }

    /// Adds the agent, or updates it. Another spelling of a known name becomes an alias.
    pub fn add(
        &mut self,
        name: &AgentName,
        seen: Option<Time>,
        model: Option<Text>,
    ) -> &mut Member {
        let member = self
            .members_by_key
            .entry(agent_key(name))
            .or_insert_with_key(|key| Member {
                is_lead: key == LEAD,
                ..Member::new(name.clone(), self.part, MemberState::Unknown)
            });
        if !member.is_called(name) {
            member.aliases.push(name.clone());
        }
        member.last_seen = member.last_seen.max(seen);
        if model.is_some() {
            member.model = model;
        }
        member
    }

    pub fn members(&self) -> Vec<Member> {
        self.members_by_key.values().cloned().collect()
    }
}
