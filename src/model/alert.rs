//! Something that is wrong with a team.

use std::time::Duration;

use serde::Deserialize;

use super::{AgentName, AlertId, Digest, TaskEdit, TaskId, Text, Time};

/// The gravest first.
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
    ApiError,
    Cycle,
    Quiet,
    OwnerGone,
    FileConflict,
    MissingBlocker,
    Contract,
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

    pub fn label(self) -> String {
        self.name().replace('_', " ")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    /// The same in every process, for as long as it is the same trouble.
    pub id: AlertId,
    pub kind: AlertKind,
    pub text: Text,
    pub tasks: Vec<TaskId>,
    pub members: Vec<AgentName>,
    pub remedy: Option<Remedy>,
    /// It is no trouble before this moment.
    pub due: Time,
    /// The alerts that this one line stands for, when there are many of a kind.
    pub folded: Vec<Alert>,
}

impl Alert {
    /// `episode` tells this trouble from an earlier one of the same kind, tasks and members.
    pub fn new(
        kind: AlertKind,
        text: String,
        tasks: Vec<TaskId>,
        members: Vec<AgentName>,
        episode: &str,
    ) -> Self {
        let subjects = tasks
            .iter()
            .map(TaskId::as_str)
            .chain(members.iter().map(AgentName::as_str));
        let id = Digest::of([kind.name(), episode].into_iter().chain(subjects))
            .short_id('a')
            .into();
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

    pub fn after(self, since: Time, patience: Duration) -> Self {
        Self {
            due: since + patience,
            ..self
        }
    }
}

/// What one key starts. None takes effect before the person has seen it and agreed.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Opens a note to a member, already drafted.
    Write {
        label: &'static str,
        to: AgentName,
        draft: Text,
    },
    Edit {
        label: &'static str,
        task: TaskId,
        edit: TaskEdit,
    },
    Reassign {
        task: TaskId,
    },
    ShutDown {
        member: AgentName,
    },
}

impl Remedy {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Write { label, .. } | Self::Edit { label, .. } => label,
            Self::Reassign { .. } => "assign it",
            Self::ShutDown { .. } => "take the next step",
        }
    }
}

/// When things count as trouble. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub quiet_after: u64,
    pub unclaimed_after: u64,
    pub no_report_after: u64,
    pub shutdown_ignored_after: u64,
    pub edits_recent_for: u64,
    pub most_teammates: usize,
    pub most_tasks_each: usize,
    pub fold_over: usize,
    pub on: Vec<AlertKind>,
    pub off: Vec<AlertKind>,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            quiet_after: 600,
            unclaimed_after: 300,
            no_report_after: 120,
            shutdown_ignored_after: 60,
            edits_recent_for: 900,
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
