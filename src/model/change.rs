//! What sources emit: keyed upserts and removals, for only the file that changed.

use std::path::PathBuf;
use std::sync::Arc;

use super::{
    FrameworkRules, Holding, Mark, Member, Message, MessageKey, MisaddressedMail, Orders, PartId,
    Plan, Problem, Proof, Request, RequestId, Snapshot, Stage, Task, TaskId, TeamHead, Time, Work,
};

#[derive(Clone, Debug)]
pub enum Change {
    Head(Box<TeamHead>),
    /// Forget everything that was said about this team.
    Forget,
    Holding(Holding, Orders),
    /// Takes the place of all the members, tasks, gates, requests and mail that were said before.
    Snapshot(Box<Snapshot>),
    FrameworkRules(Arc<dyn FrameworkRules>),
    Member(Box<Member>),
    /// Replaces the work whose author is not known.
    UnattributedWork(Vec<Arc<Work>>),
    Task(Arc<Task>),
    TaskRemoved(TaskId),

    Request(Arc<Request>),
    RequestClosed(RequestId),
    /// Replaces the problems of one file.
    Problems(PathBuf, Vec<Problem>),
    /// Messages to keep in memory. `fleeting` when they were seen in an inbox, which will not keep them.
    Mail {
        messages: Vec<Arc<Message>>,
        fleeting: bool,
    },
    /// A message has been read, or never will be.
    MailMark(MessageKey, Option<Mark>),
    /// Takes the place of its author's earlier one.
    Plan(Plan),
    MisaddressedMail(Vec<MisaddressedMail>),
    /// Starts an empty index of a log, in place of any earlier one.
    Log(LogFile),
    /// More of the log's messages, in order. `end` is the offset just past the last.
    Logged {
        keys: Vec<MessageKey>,
        end: u64,
    },
    /// Evidence of how far a decision got, and when.
    Observed(Proof, Stage, Time),
}

impl From<TeamHead> for Change {
    fn from(head: TeamHead) -> Self {
        Self::Head(head.into())
    }
}

/// A log whose messages stay on disk until a page of them is wanted.
#[derive(Clone, Debug)]
pub struct LogFile {
    pub path: PathBuf,
    /// What is added to it has been in another log before.
    pub is_archive: bool,
    /// Turns the record at the start of these bytes into a message.
    pub decode: fn(MessageKey, &[u8]) -> Option<Message>,
}

pub type Changes = Vec<(PartId, Change)>;

/// What the journal kept of a run, for its source to take back whatever the files have let go of.
#[derive(Debug, Default)]
pub struct JournalRestore {
    pub messages: Vec<Message>,
    pub tasks: Vec<Task>,
}
