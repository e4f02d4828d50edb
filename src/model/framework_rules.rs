//! A framework's way of reading what other sources say of its team.

use std::fmt::Debug;

use super::{AgentName, AlertKind, Gate, Message, PartId, Request, Task, TaskGraph, Text};

/// Pure, and applied to the whole joined team.
pub trait FrameworkRules: Debug + Send + Sync {
    /// A key that all the spellings of one agent's name share.
    fn identity(&self, _name: &AgentName) -> Option<String> {
        None
    }

    /// The spellings of an agent's name that a person may type, even if no file has them yet.
    fn other_names(&self, _name: &AgentName) -> Vec<AgentName> {
        Vec::new()
    }

    /// What a member of this name is there to do.
    fn role(&self, _name: &AgentName) -> Option<Text> {
        None
    }

    /// Another source's task, if this framework reads it otherwise. Its id, and whether it is a gate,
    /// must stay as they are: the hook sees only the task's own file.
    fn reread(&self, _task: &Task) -> Option<Task> {
        None
    }

    /// Gates that follow from the tasks. `client_part` is the source of the client's own tasks, if
    /// the team has a client's part.
    fn gates(&self, _graph: &TaskGraph, _client_part: Option<PartId>) -> Vec<Gate> {
        Vec::new()
    }

    /// Requests that follow from the mail of the team's inboxes, which comes oldest first.
    fn requests(&self, _mail: &mut dyn Iterator<Item = &Message>) -> Vec<Request> {
        Vec::new()
    }

    /// Whether the framework has the rule behind an alert that is otherwise off.
    fn asks_for(&self, _alert: AlertKind) -> bool {
        false
    }
}
