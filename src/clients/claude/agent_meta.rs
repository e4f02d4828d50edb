//! The `agent-<id>.meta.json` beside each transcript in a session's `subagents` folder.

use std::path::Path;

use serde::Deserialize;

use super::layout;
use super::lenient::{self, Lenient};
use crate::files::{self, Fault};
use crate::model::{AgentName, SubagentId, Text};

/// Describes a subagent, or a teammate that runs in the lead's process.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentMeta {
    pub name: Lenient<AgentName>,
    team_name: Lenient<String>,
    pub agent_type: Lenient<Text>,
    pub description: Lenient<Text>,
    /// Absent when the session's own agent started it.
    pub parent_agent_id: Lenient<SubagentId>,
    /// The client sets it when a subagent has given its answer, and clears it if that one is resumed.
    pub finished: Lenient<bool>,
}

impl AgentMeta {
    /// `None` when there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Fault> {
        match files::read_text(path)? {
            Some(text) => Ok(Some(lenient::parse(&text)?)),
            None => Ok(None),
        }
    }

    /// The file in this folder of the agent with this id, if it can be read.
    pub fn of(folder: &Path, id: &SubagentId) -> Option<Self> {
        let path = files::safe_join(folder, &format!("agent-{id}.meta.json")).ok()?;
        Self::read(&path).ok()?
    }

    /// The team's key and the teammate's name, if the agent is a teammate.
    pub fn teammate(&self) -> Option<(String, AgentName)> {
        let team = layout::team_key(self.team_name.0.as_ref()?);
        Some((team, self.name.0.clone()?))
    }
}
