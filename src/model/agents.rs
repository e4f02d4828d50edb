//! Finding an agent of a team: a member, or a subagent at any depth.

use std::fmt;

use super::{AgentName, ChangedFile, Member, Team, Text, listed};

/// Fewer characters of an id than this could be a mistyped name.
const SHORTEST_ID: usize = 4;
/// How many of the agents that a name could mean are listed.
const MOST_SUGGESTED: usize = 5;

/// Why what a person typed names no one agent.
#[derive(Clone, Debug, PartialEq)]
pub enum NameError {
    Unknown(Text),
    Ambiguous { typed: Text, ids: Vec<AgentName> },
}

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(typed) => write!(f, "there is no member or subagent named {typed}"),
            Self::Ambiguous { typed, ids } => write!(
                f,
                "{typed} could be any of {} subagents; give an id, such as {}",
                ids.len(),
                listed(ids.iter().take(MOST_SUGGESTED))
            ),
        }
    }
}

impl std::error::Error for NameError {}

impl Team {
    /// The member whose transcripts have the latest edit of a file.
    pub fn last_editor(&self, path: &str) -> Option<&Member> {
        let mut edits = Vec::new();
        for member in &self.members {
            let of_file = member.edits().filter(|(file, _)| **file == path);
            edits.extend(of_file.map(|(_, time)| (time, member)));
        }
        let (_, member) = edits.into_iter().max_by_key(|(time, _)| *time)?;
        Some(member)
    }

    /// The member that edited the file last, or else the one in whose worktree it is.
    pub fn author_of_change(&self, file: &ChangedFile) -> Option<AgentName> {
        let last = self.last_editor(&file.path).map(|member| &member.name);
        let last = last.filter(|name| file.authors.contains(*name));
        let in_worktree = || file.worktree.as_ref()?.members.first();
        last.or(file.authors.first()).or_else(in_worktree).cloned()
    }

    /// Every member, each followed by its subagents.
    pub fn agents(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().flat_map(Member::tree)
    }

    /// The member with this name or alias, or the subagent with this id.
    pub fn agent(&self, name: &AgentName) -> Option<&Member> {
        self.member(name)
            .or_else(|| self.agents().find(|agent| agent.name == *name))
    }

    /// What the agent with this name is called inside a sentence.
    pub fn mention(&self, name: &AgentName) -> String {
        self.agent(name)
            .map_or_else(|| name.to_string(), Member::mention)
    }

    /// The agent that a person means: a member by its name, or a subagent by its id, the start of
    /// its id or its title. Of subagents with one title, the only one that is running is meant.
    pub fn find_agent(&self, typed: &str) -> Result<&Member, NameError> {
        let typed = Text::line(typed);
        if let Some(agent) = self.agent(&typed.clone().into()) {
            return Ok(agent);
        }
        let lowercase = typed.to_lowercase();
        let fits = |agent: &&Member| {
            let Some(info) = &agent.subagent_info else {
                return false;
            };
            let has_title = |title: &Text| title.to_lowercase() == lowercase;
            info.title.as_ref().is_some_and(has_title)
                || (typed.len() >= SHORTEST_ID && info.id.starts_with(typed.as_str()))
        };
        let mut found: Vec<&Member> = self.agents().filter(fits).collect();
        if found.iter().any(|agent| agent.is_running()) {
            found.retain(|agent| agent.is_running());
        }
        match found[..] {
            [] => Err(NameError::Unknown(typed)),
            [only] => Ok(only),
            _ => Err(NameError::Ambiguous {
                typed,
                ids: found.iter().map(|agent| agent.name.clone()).collect(),
            }),
        }
    }

    /// The agents from a member down to the one with this name. It is empty if there is no such agent.
    pub fn lineage(&self, name: &AgentName) -> Vec<&Member> {
        if let Some(member) = self.member(name) {
            return vec![member];
        }
        let mut lineage = Vec::new();
        for member in &self.members {
            if descend(member, name, &mut lineage) {
                break;
            }
        }
        lineage
    }
}

/// Says whether the name is in the tree of `agent`, and if so adds the way to it to `lineage`.
fn descend<'a>(agent: &'a Member, name: &AgentName, lineage: &mut Vec<&'a Member>) -> bool {
    lineage.push(agent);
    // Those that are running, and so are asked for most, are the newest.
    let mut newest_first = agent.subagents.iter().rev();
    if agent.name == *name || newest_first.any(|subagent| descend(subagent, name, lineage)) {
        return true;
    }
    lineage.pop();
    false
}
