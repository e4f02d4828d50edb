//! A point that work must pass: a gate task, or a stream of results such as a test run.

use std::fmt;

use super::{AgentName, GateId, GatedCalls, HUMAN, PartId, Route, TaskId, Text, Time, count};

/// Where a gate stands.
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
pub enum GateStatus {
    Pending,
    /// Its tasks are done and it awaits a verdict.
    Ready,
    Passed,
    Failed,
    Waived,
}

impl GateStatus {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it still holds work back.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Passed | Self::Waived)
    }
}

/// A point that work must pass before the work after it may start.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub id: GateId,
    /// The part of the team whose files it is in.
    pub source: PartId,
    pub name: Text,
    pub status: GateStatus,
    /// The task that stands for this gate.
    pub task: Option<TaskId>,
    /// The tasks that it judges. Their owners are told of a failure.
    pub work: Vec<TaskId>,
    /// The finished tasks of later gates, which a failure of this one reopens.
    pub later_passes: Vec<TaskId>,
    /// A sentence for each reason to ask once more before a person passes it.
    pub doubts: Vec<String>,
    /// What the hook refuses while it is held, besides closing its task.
    pub calls: GatedCalls,
    /// The framework's gate that has stopped this one's task from being completed.
    pub parent: Option<GateId>,
    /// The gate whose pass by a person also reviews this one's work. It may be this gate itself.
    pub reviewing_gate: Option<GateId>,
    /// Its id moves on from one task to the next, so a person's last failure may be of another task.
    pub is_reused_for_each_task: bool,
    /// When its work was last submitted. A source gives this if its framework can undo a person's
    /// verdict, so that new work can be told from that.
    pub submitted: Option<Time>,
    /// The latest result for each task or agent that was checked, failures first.
    pub results: Vec<GateResult>,
    /// Who is meant to give the verdict.
    pub owner: Option<AgentName>,
    /// The wave that it closes.
    pub wave: Option<u32>,
    /// Markdown: what it is for, who passed it and on what evidence, and what a verdict will do.
    pub about: Text,
    pub criteria: Vec<Criterion>,
    /// It was passed by a program's default, and nobody looked.
    pub unreviewed: bool,
    /// Who passed or waived it: `HUMAN` for a person, and `None` when nobody is on record.
    pub passed_by: Option<Text>,
    /// When a person failed it and with what note, if that is their latest verdict.
    pub last_failure: Option<(Time, Text)>,
    /// The way that a person's verdict travels: `Files`, `Lead` or `Nowhere`.
    pub route: Route,
}

impl Gate {
    pub fn new(id: GateId, source: PartId, name: Text, status: GateStatus) -> Self {
        Self {
            id,
            source,
            name,
            status,
            task: None,
            work: Vec::new(),
            later_passes: Vec::new(),
            doubts: Vec::new(),
            calls: GatedCalls::default(),
            parent: None,
            reviewing_gate: None,
            is_reused_for_each_task: false,
            submitted: None,
            results: Vec::new(),
            owner: None,
            wave: None,
            about: Text::default(),
            criteria: Vec::new(),
            unreviewed: false,
            passed_by: None,
            last_failure: None,
            route: Route::Files(source),
        }
    }

    /// Its status in a word.
    pub fn label(&self) -> &'static str {
        if self.unreviewed && self.status == GateStatus::Passed {
            "unreviewed"
        } else {
            self.status.name()
        }
    }

    /// Whether the two say the same of the work. A hold or a past verdict changes none of this.
    pub fn has_same_work_as(&self, other: &Self) -> bool {
        self.id == other.id
            && self.about == other.about
            && self.criteria == other.criteria
            && self.results == other.results
    }

    pub fn was_passed_by_a_person(&self) -> bool {
        self.passed_by.as_deref() == Some(HUMAN)
    }

    /// Who let it through, in words that can follow "by". `None` while it is open.
    pub fn passer(&self) -> Option<String> {
        if self.status.is_open() {
            return None;
        }
        Some(match &self.passed_by {
            Some(_) if self.was_passed_by_a_person() => "a person".to_owned(),
            Some(name) => format!("{name}, not by a person"),
            None => "someone unknown".to_owned(),
        })
    }
}

/// One condition of a gate or a contract.
#[derive(Clone, Debug, PartialEq)]
pub struct Criterion {
    pub text: Text,
    /// `None` when nothing has checked it.
    pub met: Option<bool>,
}

/// The latest outcome of a gate's check for one task or agent.
#[derive(Clone, Debug, PartialEq)]
pub struct GateResult {
    /// A task's id, or else an agent's name.
    pub subject: Text,
    pub by: AgentName,
    pub time: Option<Time>,
    /// Failures since the last pass; zero when this result is a pass.
    pub failures: u32,
    pub evidence: Text,
}

impl fmt::Display for GateResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.failures {
            0 => write!(f, "✓ passed")?,
            times => write!(f, "✗ failed {}", count(times as usize, "time"))?,
        }
        write!(f, " for {}, reported by {}", self.subject, self.by)?;
        if !self.evidence.is_empty() {
            write!(f, ": {}", self.evidence)?;
        }
        Ok(())
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let glyph = match self.met {
            Some(true) => "✓",
            Some(false) => "✗",
            None => "○",
        };
        write!(f, "{glyph} {}", self.text)
    }
}
