//! A check that work must pass: a gate task, or a stream of results such as a test run.

use std::fmt;

use super::{Route, TeamId, Text, Time, count, named_enum};

named_enum! {
    GateStatus {
        Pending = "pending",
        /// Its tasks are done and it awaits a verdict.
        Ready = "ready",
        Passed = "passed",
        Failed = "failed",
        Waived = "waived",
    }
}

impl GateStatus {
    /// Whether it still holds work back.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Passed | Self::Waived)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub id: Text,
    /// The part of the team whose files it is in.
    pub source: TeamId,
    pub name: Text,
    pub status: GateStatus,
    /// The task that stands for this gate.
    pub task: Option<Text>,
    /// The latest result for each task or agent that was checked, failures first.
    pub results: Vec<GateResult>,
    /// Who is meant to give the verdict.
    pub owner: Option<Text>,
    /// The wave that it closes.
    pub wave: Option<u32>,
    /// Markdown: what it is for, who passed it and on what evidence, and what a verdict will do.
    pub about: Text,
    pub criteria: Vec<Criterion>,
    /// It was passed by a program's default, and nobody looked.
    pub unreviewed: bool,
    /// The way that a person's verdict travels: `Files`, `Lead` or `Nowhere`.
    pub route: Route,
}

impl Gate {
    pub fn new(id: Text, source: TeamId, name: Text, status: GateStatus) -> Self {
        Self {
            id,
            source,
            name,
            status,
            task: None,
            results: Vec::new(),
            owner: None,
            wave: None,
            about: Text::default(),
            criteria: Vec::new(),
            unreviewed: false,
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
}

#[derive(Clone, Debug, PartialEq)]
pub struct Criterion {
    pub text: Text,
    /// `None` when nothing has checked it.
    pub met: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GateResult {
    /// A task's id, or else an agent's name.
    pub subject: Text,
    pub by: Text,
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
        write!(f, " for {}, says {}", self.subject, self.by)?;
        if self.evidence.is_empty() {
            Ok(())
        } else {
            write!(f, ": {}", self.evidence)
        }
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}",
            self.met.map_or("○", |met| if met { "✓" } else { "✗" }),
            self.text
        )
    }
}
