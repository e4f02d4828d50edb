//! An agent's conversation as a person reads it, and how a page of it is asked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{AgentName, CallOutcome, Digest, FilePath, Hunk, Member, SearchText, Team, Text, Time};

/// Tells one entry from every other. It is the same in each copy of the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryKey(pub Digest);

/// One thing that an agent was told, said, thought or did.
#[derive(Clone, Debug, PartialEq)]
pub struct TranscriptEntry {
    pub key: EntryKey,
    pub time: Option<Time>,
    pub kind: EntryKind,
    /// For a call, its tool and its target.
    pub text: Text,
}

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EntryKind {
    /// What the agent was told. Only a message through the team has a known sender.
    Prompt {
        from: Option<AgentName>,
    },
    Reply,
    Thinking,
    Call(Box<ToolCall>),
    /// Something that the client noted, such as an interruption or an error from the provider.
    Event {
        is_failure: bool,
    },
}

impl EntryKind {
    /// The word that stands for it in JSON.
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// A tool call and its result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    pub tool: Text,
    /// The input that says most about the call, such as a command or a file.
    pub target: Text,
    pub is_command: bool,
    /// All of the input, for a person to read.
    pub input: Text,
    /// The input as the model wrote it. It has not been cleaned, and a page leaves it out.
    pub input_json: String,
    /// `None` until the call has a result.
    pub outcome: Option<CallOutcome>,
    /// The result, as the model was given it.
    pub output: Text,
    /// The file that the call changed, and how.
    pub edit: Option<(FilePath, Vec<Arc<Hunk>>)>,
}

impl ToolCall {
    pub fn exit(&self) -> Option<i32> {
        if self.is_command {
            self.outcome?.exit()
        } else {
            None
        }
    }

    /// How it ended, in a few words.
    pub fn result(&self) -> String {
        match self.outcome {
            Some(outcome) if self.is_command => outcome.of_command(),
            Some(outcome) => outcome.to_string(),
            None => "no result yet".to_owned(),
        }
    }
}

impl TranscriptEntry {
    pub fn call(&self) -> Option<&ToolCall> {
        match &self.kind {
            EntryKind::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn is_failure(&self) -> bool {
        match &self.kind {
            EntryKind::Call(call) => call.outcome.is_some_and(CallOutcome::is_failure),
            EntryKind::Event { is_failure } => *is_failure,
            EntryKind::Prompt { .. } | EntryKind::Reply | EntryKind::Thinking => false,
        }
    }

    pub fn contains(&self, search: &SearchText) -> bool {
        match self.call() {
            Some(call) => search.is_in([&*self.text, &call.input, &call.output]),
            None => search.is_in([&*self.text]),
        }
    }
}

/// The files that hold one agent's conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptFiles {
    pub paths: Vec<Arc<Path>>,
    /// A file inside this folder is shown by its path from there.
    pub project: Option<PathBuf>,
}

impl Team {
    pub fn transcript_files(&self, agent: &Member) -> TranscriptFiles {
        TranscriptFiles {
            paths: agent.transcripts.clone(),
            project: self.project.clone(),
        }
    }
}

/// A request for one [`TranscriptPage`]. It is answered again whenever the files grow.
#[derive(Clone, Debug, PartialEq)]
pub struct TranscriptQuery {
    pub files: TranscriptFiles,
    pub around: Anchor,
    /// If this finds an entry, the page is around that one.
    pub seek: Option<Seek>,
    /// Only the newest entries are wanted, so the rest of the files need never be read.
    pub is_glance: bool,
}

/// A place in a transcript.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    Start,
    Entry(EntryKey),
    End,
}

/// A search from a query's anchor. At either end of the transcript it goes on from the other.
#[derive(Clone, Debug, PartialEq)]
pub struct Seek {
    pub target: SeekTarget,
    pub is_forwards: bool,
    /// How many matches to move by. With 0, the anchor's own entry may be the match.
    pub steps: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SeekTarget {
    Failure,
    Text(SearchText),
}

/// The entry that a [`Seek`] found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Found {
    pub entry: EntryKey,
    /// The search passed an end of the transcript.
    pub has_wrapped: bool,
}

/// The entries on both sides of a query's anchor, oldest first. Very long texts are shortened.
#[derive(Clone, Debug, PartialEq)]
pub struct TranscriptPage {
    pub query: TranscriptQuery,
    pub entries: Vec<Arc<TranscriptEntry>>,
    /// The last entry here is the newest that there is.
    pub reaches_end: bool,
    /// `None` until the whole transcript has been read.
    pub totals: Option<TranscriptTotals>,
    pub found: Option<Found>,
    /// What could not be read.
    pub problem: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TranscriptTotals {
    /// How many entries come before the page.
    pub skipped: usize,
    pub entries: usize,
    pub failures: usize,
}
