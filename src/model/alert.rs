//! Something that is wrong with a team.

use std::time::Duration;

use serde::Deserialize;

use super::{AgentName, AlertId, Digest, TaskEdit, TaskId, Text, Time};

/// What an alert is about. The kinds are in order, the gravest first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertKind {
    HookSilent,
    RateLimited,
    ApiError,
    Stalled,
    DoneWhileFailing,
    Repeating,
    Interrupted,
    Overruled,
    Skipped,
    FailedBlocker,
    Cycle,
    Quiet,
    OwnerGone,
    FileConflict,
    MissingBlocker,
    Contract,
    ContextFull,
    ShutdownIgnored,
    AutoApproved,
    WrongInbox,
    StartedEarly,
    DuplicateWork,
    NoReport,
    Unclaimed,
    LeadImplements,
    TeamSize,
}

impl AlertKind {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether no work goes on until the person acts, so that they are notified as of a request.
    pub fn notifies(self) -> bool {
        self == Self::Stalled
    }

    /// The name as words.
    pub fn label(self) -> String {
        self.name().replace('_', " ")
    }
}

/// Something wrong that the person should know of, and perhaps a way to mend it.
#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    /// It is the same in every process for as long as the cause is the same, so a dismissal lasts.
    pub id: AlertId,
    pub kind: AlertKind,
    pub text: Text,
    pub tasks: Vec<TaskId>,
    pub members: Vec<AgentName>,
    pub remedy: Option<Remedy>,
    /// The alert is not shown before this moment.
    pub due: Time,
    /// The alerts that this one line stands for, when there are many of a kind.
    pub folded: Vec<Alert>,
}

impl Alert {
    /// `episode` is any text that tells this alert from an earlier one with the same kind, tasks and
    /// members. It becomes part of the id.
    pub fn new(
        kind: AlertKind,
        text: String,
        tasks: Vec<TaskId>,
        members: Vec<AgentName>,
        episode: &str,
    ) -> Self {
        let mut id_parts = vec![kind.name(), episode];
        id_parts.extend(tasks.iter().map(TaskId::as_str));
        id_parts.extend(members.iter().map(AgentName::as_str));
        let id = Digest::of(id_parts).short_id('a').into();
        Self {
            id,
            kind,
            text: Text::line(&text),
            tasks,
            members,
            remedy: None,
            due: Time::default(),
            folded: Vec::new(),
        }
    }

    pub fn remedied_by(self, remedy: Remedy) -> Self {
        Self {
            remedy: Some(remedy),
            ..self
        }
    }

    /// The same alert, not due until `delay` after `since`.
    pub fn after(self, since: Time, delay: Duration) -> Self {
        Self {
            due: since + delay,
            ..self
        }
    }
}

/// A way to mend an alert, which one key starts. It takes effect only once the person has agreed.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Opens a note to a member, already drafted.
    Write {
        label: &'static str,
        to: AgentName,
        draft: Text,
    },
    /// Asks to confirm a change to a task.
    Edit {
        label: &'static str,
        task: TaskId,
        edit: TaskEdit,
    },
    /// Opens the list of members that could take a task.
    Reassign { task: TaskId },
    /// Asks to confirm the next step of a member's shutdown.
    ShutDown { member: AgentName },
}

impl Remedy {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Write { label, .. } | Self::Edit { label, .. } => label,
            Self::Reassign { .. } => "assign it",
            Self::ShutDown { .. } => "try the next shutdown step",
        }
    }
}

/// The settings that say when alerts are raised. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub quiet_after: u64,
    pub stalled_after: u64,
    pub unclaimed_after: u64,
    pub no_report_after: u64,
    pub shutdown_ignored_after: u64,
    pub edits_recent_for: u64,
    /// In percent.
    pub context_full_at: u64,
    pub most_teammates: usize,
    pub most_tasks_each: usize,
    /// More alerts of one kind than this are shown as one line.
    pub fold_over: usize,
    /// The kinds to raise although they are off by default.
    pub on: Vec<AlertKind>,
    pub off: Vec<AlertKind>,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            quiet_after: 600,
            stalled_after: 60,
            unclaimed_after: 300,
            no_report_after: 120,
            shutdown_ignored_after: 60,
            edits_recent_for: 900,
            context_full_at: 75,
            most_teammates: 8,
            most_tasks_each: 6,
            fold_over: 2,
            on: Vec::new(),
            off: Vec::new(),
        }
    }
}

/// Unread mail in an inbox that is nobody's.
#[derive(Clone, Debug, PartialEq)]
pub struct MisaddressedMail {
    pub inbox: AgentName,
    /// Each sender, and what it wrote.
    pub mail: Vec<(AgentName, Text)>,
}
