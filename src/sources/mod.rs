//! The [`Source`] trait, through which wavedeck reads and writes other programs' files.
//!
//! Those programs are called *systems*. A system is either a *client*, which runs agents (Claude
//! Code), or a *framework*, which organises their work in files of its own (such as AgileFlow).
//! A *part* is what one source knows about one team. The store joins parts into teams.

pub mod cached_file;
pub mod fields;
mod problems;
mod scope;

use std::path::PathBuf;

pub use problems::FileProblems;
pub use scope::{Focus, Scope};

pub use crate::files::ChangedPaths;
use crate::model::{
    Choice, Gate, JournalRestore, MemberId, PartId, Proof, Receipt, Request, Signal, Step, Task,
    TaskEdit, Text, Time, Updates,
};

/// Reads one system's files, and reports each team in them as one or more parts.
///
/// Reading never writes, and never fails: what cannot be read becomes a problem on the board.
pub trait Source: Send {
    /// Adds the folders to watch for file events. They need not exist.
    fn folders(&self, folders: &mut Vec<PathBuf>);

    /// Reads the paths that may have changed, and adds to `updates` a snapshot of each part that
    /// may have changed with them.
    ///
    /// One call does a limited amount of work, so that a long log never delays a decision. What is
    /// left for later calls is the *backlog*.
    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, updates: &mut Updates);

    /// Whether `refresh` has more to do even if no file changes.
    fn has_backlog(&self) -> bool {
        false
    }

    /// Reads everything, to the end of any backlog.
    fn catch_up(&mut self, now: Time, updates: &mut Updates) {
        self.refresh(&ChangedPaths::everywhere(), now, updates);
        while self.has_backlog() {
            self.refresh(&ChangedPaths::default(), now, updates);
        }
    }

    /// Adds what this source knows that belongs to no team.
    fn add_to_overview(&self, _overview: &mut Overview) {}

    /// Takes back what the journal, wavedeck's own history, recorded about a part. The next
    /// `refresh` reports it.
    fn restore(&mut self, _part: PartId, _kept: JournalRestore) {}

    /// Whether `apply` would run another program for this write, and so may take many seconds.
    fn runs_command(&self, _op: WriteOp) -> bool {
        false
    }

    /// The person's words as an agent is to get them, with who wrote them and how to answer. Where
    /// the sender's name says both, they go as they are.
    fn introduce(&self, words: &str) -> String {
        words.to_owned()
    }

    /// What will show that an agent has read a message which only the hook brings to it.
    fn proof_of_reading(&self, _to: &MemberId, _text: &str) -> Option<Proof> {
        None
    }

    /// The words that ask this system's lead agent for an action, as the start of a sentence. They
    /// may name the tool to call: "Remove it with TaskStop".
    fn wording(&self, action: LeadAction) -> &'static str {
        action.plain_wording()
    }

    /// Whether this source reported the part, and so is the one to write to it.
    fn owns_part(&self, part: PartId) -> bool;

    /// Performs a write in the system's own format, for a part that this source owns. The receipt
    /// says how far the write is known to have got.
    fn apply(
        &mut self,
        part: PartId,
        op: WriteOp,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt>;
}

/// What sources know that belongs to no team.
#[derive(Debug, Default)]
pub struct Overview {
    /// wavedeck's hook is installed, so a team that started now could be made to wait for a person.
    pub is_hook_installed: bool,
    /// How much of the long logs has been read, out of `bytes_total`.
    pub bytes_read: u64,
    pub bytes_total: u64,
    /// The length of every log that is followed, transcripts among them.
    pub log_bytes: u64,
    /// How many sessions had to be looked at only to learn that they are too old to matter.
    pub old_sessions: usize,
    /// How often a transcript has been cut, replaced or removed. The mail that was in it is kept.
    pub rewritten_transcripts: usize,
    /// Teams that are out of scope, by name and project.
    pub elsewhere: Vec<(Text, PathBuf)>,
}

/// Something that wavedeck asks a team's lead agent to do.
#[derive(Clone, Copy, Debug)]
pub enum LeadAction {
    RemoveTeammate,
    /// Takes a teammate whose process has been ended off the roster.
    ClearEndedTeammate,
}

impl LeadAction {
    /// The words that ask for this action without naming a tool.
    pub fn plain_wording(self) -> &'static str {
        match self {
            Self::RemoveTeammate => "Remove it",
            Self::ClearEndedTeammate => "Clear it",
        }
    }
}

/// One write on the person's behalf.
#[derive(Clone, Copy, Debug)]
pub enum WriteOp<'a> {
    /// Answers a request. The source must check, under its lock, that the request is still open and
    /// unchanged.
    Answer {
        request: &'a Request,
        choice: &'a Choice,
        note: &'a str,
    },
    /// Records the person's verdict on a gate.
    Verdict {
        gate: &'a Gate,
        choice: &'a Choice,
        note: &'a str,
    },
    EditTask {
        task: &'a Task,
        edit: &'a TaskEdit,
    },
    /// Sends a message to one member.
    Send {
        to: &'a MemberId,
        text: &'a str,
        /// The command was run in an agent's shell, so the sender must be
        /// [`AGENT_SHELL`](crate::model::AGENT_SHELL) and not the person.
        by_agent: bool,
    },
    /// Takes one step towards shutting these members down.
    Shutdown {
        members: &'a [MemberId],
        step: Step,
    },
    /// Pauses, resumes or stops the whole run.
    Signal(Signal),
}
