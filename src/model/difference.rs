//! What has changed in one part, as far as the journal keeps it.

use std::sync::Arc;

use super::{Member, NewMessages, Request, RequestId, Task, TaskId, TeamInfo, Work};

/// The store works this out from two snapshots. Each field holds only what is new or different.
#[derive(Debug, Default, PartialEq)]
pub struct Difference {
    pub info: Option<TeamInfo>,
    pub members: Vec<Member>,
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
            + usize::from(self.unattributed_work.is_some())
            + self.tasks.len()
            + self.removed_tasks.len()
            + self.requests.len()
            + self.closed_requests.len()
            + self.messages.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
