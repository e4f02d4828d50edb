//! One transcript, read incrementally.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::activity::Activity;
use super::findings::Findings;
use super::long_results;
use super::replies::CountedReplies;
use super::row::{Row, TeamEvent};
use super::subagents::SubagentHeader;
use crate::files::{ChangedPaths, Follower, LogRecord, WatchedFile};
use crate::model::{AgentName, Member};

/// How much of its end is read to learn what an agent is doing just now.
const TAIL: u64 = 2 << 20;

/// Whose work a transcript records.
#[derive(Clone, Debug, PartialEq)]
pub enum Author {
    Member(AgentName),
    /// A subagent, a workflow's agent or the client itself, working for this member. It reads no mail.
    SubagentOf(AgentName),
    /// An old client does not name the agents in the lead's process. Later rows may give it away.
    Unknown,
}

impl Author {
    /// The member who is credited with the work.
    pub fn member(&self) -> Option<&AgentName> {
        match self {
            Self::Member(name) | Self::SubagentOf(name) => Some(name),
            Self::Unknown => None,
        }
    }
}

pub struct Transcript {
    file: WatchedFile,
    follower: Follower,
    pub path: Arc<Path>,
    pub author: Author,
    /// Who its agent is, if its author turns out to be a subagent.
    pub subagent: Option<Arc<SubagentHeader>>,
    /// Its subagent once that has finished, kept so that it is not built again at every refresh.
    pub finished_subagent: OnceCell<Arc<Member>>,
    pub activity: Activity,
    /// The file may have rows that have not been read.
    pub behind: bool,
    /// The file was replaced or cut short, so what was read from it no longer holds.
    pub was_replaced: bool,
}

impl Transcript {
    pub fn new(path: PathBuf, author: Author) -> Self {
        Self {
            path: Arc::from(path.as_path()),
            file: WatchedFile::new(path.clone()),
            follower: Follower::new(path),
            author,
            subagent: None,
            finished_subagent: OnceCell::new(),
            activity: Activity::default(),
            behind: true,
            was_replaced: false,
        }
    }

    pub fn set_subagent(&mut self, subagent: &Option<Arc<SubagentHeader>>) {
        if self.subagent != *subagent {
            self.subagent.clone_from(subagent);
            self.finished_subagent.take();
        }
    }

    /// A subagent that the client has marked as finished is in no turn, whatever its last row is.
    pub fn is_in_mid_turn(&self) -> bool {
        let is_finished = self.subagent.as_ref().is_some_and(|one| one.is_finished);
        self.activity.mid_turn && !is_finished
    }

    /// Forgets what has been read, so that the file is read again from its start.
    pub fn rewind(&mut self) {
        self.follower = Follower::new(self.file.path().to_owned());
        self.forget_rows();
        self.behind = true;
        self.was_replaced = false;
    }

    fn forget_rows(&mut self) {
        let before = std::mem::take(&mut self.activity);
        self.activity.transcript = before.transcript;
        self.activity.project = before.project;
        self.activity.client = before.client;
        self.activity.framework_paths = before.framework_paths;
    }

    pub fn unread_bytes(&self) -> u64 {
        self.file.length().saturating_sub(self.follower.offset())
    }

    /// Bytes read, and bytes in all.
    pub fn progress(&self) -> (u64, u64) {
        (self.follower.offset(), self.file.length())
    }

    /// Only its newest rows.
    pub fn of_tail(path: PathBuf) -> Self {
        let mut transcript = Self::new(path, Author::Unknown);
        transcript.skip_to_last(TAIL);
        transcript
    }

    /// Leaves all but this many bytes at the end unread.
    pub fn skip_to_last(&mut self, bytes: u64) {
        if let Some(follower) = Follower::of_tail(&self.path, bytes) {
            self.follower = follower;
        }
    }

    /// Reads to the end, and returns the events on the way.
    pub fn catch_up(&mut self) -> Vec<TeamEvent> {
        self.note_changes(&ChangedPaths::everywhere());
        let mut events = Vec::new();
        let mut replies = CountedReplies::default();
        while self.behind {
            events.append(&mut self.advance(&mut replies, &mut Findings::default()));
        }
        events
    }

    pub fn note_changes(&mut self, changed_paths: &ChangedPaths) {
        self.behind |= self.file.changed(changed_paths);
    }

    /// Reads the next slice, and returns the events in it.
    pub fn advance(
        &mut self,
        replies: &mut CountedReplies,
        findings: &mut Findings,
    ) -> Vec<TeamEvent> {
        self.finished_subagent.take();
        let mut events = Vec::new();
        self.follower.shorten = long_results::shorten;
        let add_row = |item: LogRecord<Option<Box<Row>>>| {
            let mut row = *item.record?;
            let fault = row.time_fault.take();
            self.activity.add_row(row, replies, &mut events, findings);
            fault
        };
        match self
            .follower
            .advance_checked(|record| Ok(Row::read(record).map(Box::new)), add_row)
        {
            Ok(progress) => {
                if progress.restarted {
                    self.forget_rows();
                    self.was_replaced = true;
                }
                self.behind = progress.more;
                if let Some(faults) = progress.faults {
                    findings.problems.set(self.file.path(), faults, false);
                }
            }
            Err(error) => {
                self.behind = false;
                let is_stale = self.activity.last_row.is_some();
                findings
                    .problems
                    .set(self.file.path(), [error.into()], is_stale);
            }
        }
        if !self.behind {
            self.follower.free_buffer();
        }
        events
    }
}
