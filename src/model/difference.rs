//! What has changed in one part, as far as the journal keeps it.

use std::sync::Arc;

use foldhash::HashSet;

use super::{AgentName, Member, NewMessages, Request, RequestId, Task, TaskId, TeamInfo, Work};

/// The store works this out from two snapshots. Each field holds only what is new or different.
#[derive(Debug, Default, PartialEq)]
pub struct Difference {
    pub info: Option<TeamInfo>,
    /// A member is here for its own sake. Its subagents are compared one by one.
    pub members: Vec<Member>,
    /// Each with the name of the agent that started it.
    pub subagents: Vec<(AgentName, Arc<Member>)>,
    pub unattributed_work: Option<Vec<Arc<Work>>>,
    pub tasks: Vec<Arc<Task>>,
    pub removed_tasks: Vec<TaskId>,
    pub requests: Vec<Arc<Request>>,
    pub closed_requests: Vec<RequestId>,
    pub messages: NewMessages,
}

impl Difference {
    /// How many things differ.
    pub fn len(&self) -> usize {
        usize::from(self.info.is_some())
            + self.members.len()
            + self.subagents.len()
            + usize::from(self.unattributed_work.is_some())
            + self.tasks.len()
            + self.removed_tasks.len()
            + self.requests.len()
            + self.closed_requests.len()
            + self.messages.len()
    }

    /// Whether only agents differ, as they do after every tool call.
    pub fn is_only_about_agents(&self) -> bool {
        self.len() == self.members.len() + self.subagents.len()
    }

    /// Takes in the agents of a later difference, in place of its own accounts of them.
    pub fn add_agents_of(&mut self, mut later: Self) {
        let members: HashSet<&AgentName> = later.members.iter().map(|one| &one.name).collect();
        self.members.retain(|one| !members.contains(&one.name));
        let subagents: HashSet<&AgentName> =
            later.subagents.iter().map(|(_, one)| &one.name).collect();
        self.subagents
            .retain(|(_, one)| !subagents.contains(&one.name));
        self.members.append(&mut later.members);
        self.subagents.append(&mut later.subagents);
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
