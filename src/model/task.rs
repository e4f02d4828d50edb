//! A unit of work, as its source states it.

use std::sync::Arc;

use super::{AgentName, Fact, FilePath, GateStatus, PartId, TaskId, Text, Time};

/// How far a task has got. The statuses are in the order in which tasks are listed.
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
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskStatus {
    Failed,
    InProgress,
    InReview,
    Pending,
    Blocked,
    Completed,
    Cancelled,
}

impl TaskStatus {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Reads the words that programs and models use, in any letter case.
    pub fn from_word(word: &str) -> Option<Self> {
        let word = word.trim().to_lowercase().replace(['-', ' '], "_");
        match word.as_str() {
            "ready" | "todo" | "queued" => Some(Self::Pending),
            "running" | "started" | "inprogress" => Some(Self::InProgress),
            "done" | "complete" => Some(Self::Completed),
            "canceled" | "deleted" => Some(Self::Cancelled),
            name => name.parse().ok(),
        }
    }

    /// The name as words.
    pub fn label(self) -> &'static str {
        match self {
            Self::InProgress => "in progress",
            Self::InReview => "in review",
            _ => self.name(),
        }
    }

    pub fn can_be_reopened(self) -> bool {
        !self.is_open() || self == Self::Failed
    }

    /// Whether the task still holds up those that depend on it.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Completed | Self::Cancelled)
    }
}

/// A unit of work. `TaskNode` adds its place among the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    /// The part of the team whose files it is in.
    pub source: PartId,
    /// Its ids in other sources. A task with one of them, or whose title starts with this id,
    /// is the same task.
    pub aliases: Vec<TaskId>,
    pub title: Text,
    pub description: Text,
    pub status: TaskStatus,
    pub owner: Option<AgentName>,
    /// Every declared blocker, finished and missing ones included.
    pub blocked_by: Vec<TaskId>,
    /// What holds it up when no other task does, in words that can follow "waiting on".
    pub waits_for: Option<Text>,
    /// Its framework checks the work, so this status outranks an agent's own account of the task.
    pub is_authoritative: bool,
    /// The same task in the framework whose status is authoritative. The store fills this in.
    pub framework_task: Option<Arc<Task>>,
    pub wave: Option<u32>,
    pub wave_name: Option<Text>,
    /// Set when the source marks the task as a gate, whatever its title.
    pub marked_gate: bool,
    /// A verdict recorded on a gate task.
    pub verdict: Option<GateStatus>,
    /// When the file says that the verdict was given, which is the time of the decision behind it.
    pub verdict_time: Option<Time>,
    /// The files that it is meant to change.
    pub files: Vec<FilePath>,
    pub criteria: Vec<Text>,
    pub facts: Vec<Fact>,
    /// When an agent added it to the list, if a transcript says.
    pub added: Option<Time>,
    pub started: Option<Time>,
    pub finished: Option<Time>,
    /// The member whose transcript shows it completing the task.
    pub completed_by: Option<AgentName>,
    /// When its file was last written.
    pub touched: Option<Time>,
    /// Its file can no longer be read, and this is the last good copy.
    pub stale: bool,
}

impl Task {
    pub fn new(id: TaskId, source: PartId, title: Text, status: TaskStatus) -> Self {
        Self {
            id,
            source,
            title,
            description: Text::default(),
            status,
            owner: None,
            blocked_by: Vec::new(),
            waits_for: None,
            is_authoritative: false,
            framework_task: None,
            wave: None,
            wave_name: None,
            marked_gate: false,
            verdict: None,
            verdict_time: None,
            aliases: Vec::new(),
            files: Vec::new(),
            criteria: Vec::new(),
            facts: Vec::new(),
            added: None,
            started: None,
            finished: None,
            completed_by: None,
            touched: None,
            stale: false,
        }
    }

    /// Whether its source or its title makes it a gate.
    pub fn is_gate(&self) -> bool {
        self.marked_gate || is_gate_title(&self.title)
    }

    /// Its tag and its title, such as `#6 Discount codes`.
    pub fn label(&self) -> String {
        if self.title == self.id.as_str() {
            self.tag()
        } else {
            format!("{} {}", self.tag(), self.title)
        }
    }

    /// Its id as it is shown: `#6` for a number, and otherwise the id itself.
    pub fn tag(&self) -> String {
        if self.id.bytes().all(|byte| byte.is_ascii_digit()) {
            format!("#{}", self.id)
        } else {
            self.id.to_string()
        }
    }
}

/// A key that sorts `2` before `10`, and `t2` before `t10`.
pub fn id_order(id: &str) -> (&str, usize, &str) {
    let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem, id.len(), id)
}

/// "GATE review" and "Gate 2: review" are gates. "Gateway" and "Gate the feature" are ordinary work.
fn is_gate_title(title: &str) -> bool {
    let Some((word, rest)) = title.split_at_checked("gate".len()) else {
        return false;
    };
    if word == "GATE" && !rest.starts_with(char::is_alphabetic) {
        return true;
    }
    let label = rest.trim_start_matches([' ', '-']);
    word.eq_ignore_ascii_case("gate") && label.starts_with(|c: char| c == ':' || c.is_ascii_digit())
}

impl std::fmt::Display for Task {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.label())
    }
}
