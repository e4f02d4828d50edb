//! The commands by which a person verifies a project's work, and what came of running them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{AgentName, CheckName, Digest, GateId, PreciseDuration, Problem, TaskId, Text, Time};

/// A command that a person has added for a project, such as its test suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: CheckName,
    /// A line for `sh`. It is not cleaned, since that would change what runs.
    pub command: String,
    #[serde(default)]
    pub on: CheckedTasks,
    /// In seconds.
    #[serde(default = "Check::default_time_limit")]
    pub time_limit: u64,
}

impl Check {
    pub const LONGEST_TIME_LIMIT: u64 = 3_600;
    /// What a person is told on adding one.
    pub const WARNING: &str = "A check runs code that agents wrote, as you, outside Claude Code's sandbox and without a \
         permission prompt.";

    pub fn new(name: &str, command: &str) -> Self {
        Self {
            name: Text::line(name).into(),
            command: command.to_owned(),
            on: CheckedTasks::default(),
            time_limit: Self::default_time_limit(),
        }
    }

    pub const fn default_time_limit() -> u64 {
        600
    }

    pub fn command_text(&self) -> Text {
        Text::verbatim_line(&self.command)
    }

    /// Whether it must pass before an agent may complete a gate, or else a plain task.
    pub fn applies_to(&self, is_gate: bool) -> bool {
        is_gate || self.on == CheckedTasks::Tasks
    }
}

/// The tasks whose completion a check guards.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CheckedTasks {
    #[default]
    Gates,
    /// Every task, gates included.
    Tasks,
}

impl CheckedTasks {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Completes "It runs …".
    pub fn occasions(self) -> &'static str {
        match self {
            Self::Gates => "when a gate becomes ready, and when an agent completes a gate",
            Self::Tasks => "when a gate becomes ready, and when an agent completes any task",
        }
    }
}

/// One finished run of a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub started: Time,
    pub finished: Time,
    pub ending: CheckEnding,
    /// The start and the end of what it printed.
    pub output: Text,
    /// The fingerprint of the files when it began, if one could be taken.
    pub files_before: Option<Digest>,
    pub files_after: Option<Digest>,
}

impl CheckResult {
    pub fn has_passed(&self) -> bool {
        self.ending == CheckEnding::Exit(0)
    }

    pub fn exit(&self) -> Option<i32> {
        match self.ending {
            CheckEnding::Exit(code) => Some(code),
            CheckEnding::Signal(_) | CheckEnding::TimeLimit(_) | CheckEnding::NotStarted(_) => None,
        }
    }

    /// The last lines of the output, within a number of bytes.
    pub fn output_end(&self, most_lines: usize, most_bytes: usize) -> &str {
        let output = self.output.trim_end();
        let by_bytes = output.ceil_char_boundary(output.len().saturating_sub(most_bytes));
        let line_break = output
            .rmatch_indices('\n')
            .nth(most_lines.saturating_sub(1));
        let by_lines = line_break.map_or(0, |(index, _)| index + 1);
        &output[by_bytes.max(by_lines)..]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckEnding {
    Exit(i32),
    Signal(i32),
    /// It was stopped after this many seconds.
    TimeLimit(u64),
    NotStarted(Text),
}

/// Words that can follow a check's name.
impl fmt::Display for CheckEnding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(0) => write!(f, "passed"),
            Self::Exit(code) => write!(f, "failed with exit code {code}"),
            Self::Signal(number) => write!(f, "was killed by signal {number}"),
            Self::TimeLimit(seconds) => {
                let limit = PreciseDuration(Duration::from_secs(*seconds));
                write!(f, "timed out after {limit}")
            }
            Self::NotStarted(cause) => write!(f, "could not be started: {cause}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CheckStatus {
    Never,
    Running,
    Passed,
    Failed,
    /// Its last result is not known to be about the files as they are now.
    Stale,
}

impl CheckStatus {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Where one check stands in one checkout of the project.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckState {
    pub check: Check,
    /// `None` in the project's own folder.
    pub worktree: Option<PathBuf>,
    pub running_since: Option<Time>,
    pub last: Option<Arc<CheckResult>>,
    /// The fingerprint of the files as they were last seen, if that is known.
    pub files_now: Option<Digest>,
}

impl CheckState {
    pub fn status(&self) -> CheckStatus {
        if self.running_since.is_some() {
            return CheckStatus::Running;
        }
        match &self.last {
            None => CheckStatus::Never,
            Some(_) if self.why_stale().is_some() => CheckStatus::Stale,
            Some(result) if result.has_passed() => CheckStatus::Passed,
            Some(_) => CheckStatus::Failed,
        }
    }

    fn why_stale(&self) -> Option<&'static str> {
        let result = self.last.as_ref()?;
        match (result.files_before, self.files_now) {
            (Some(before), Some(now)) if before == now => None,
            (Some(_), Some(_)) if self.files_now == result.files_after => {
                Some("files changed while it ran")
            }
            (Some(_), Some(_)) => Some("files have changed since"),
            (None, _) | (_, None) => Some("it is not known whether files have changed since"),
        }
    }

    /// Its name, with the worktree's if it is in one.
    pub fn label(&self) -> String {
        match self.worktree.as_deref().and_then(Path::file_name) {
            Some(folder) => {
                let folder = Text::line(&folder.to_string_lossy());
                format!("{} in {folder}", self.check.name)
            }
            None => self.check.name.to_string(),
        }
    }

    /// Such as "tests is stale: it passed, but files have changed since".
    pub fn summary(&self) -> String {
        let label = self.label();
        if self.running_since.is_some() {
            return format!("{label} is running");
        }
        match (&self.last, self.why_stale()) {
            (None, _) => format!("{label} has never run"),
            (Some(result), None) => format!("{label} {}", result.ending),
            (Some(result), Some(reason)) => {
                format!("{label} is out of date: it {}, but {reason}", result.ending)
            }
        }
    }
}

/// What an agent can finish only once the checks have passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckedWork {
    Task(TaskId),
    /// The work before a framework's held gate, which an agent finishes by going past the gate.
    Gate(GateId),
}

/// An agent's latest try at finishing work that checks guard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompletionAttempt {
    pub work: CheckedWork,
    pub by: AgentName,
    /// When the last of its checks ended. Attempts that shared their runs have the same time.
    pub time: Time,
    pub worktree: Option<PathBuf>,
    /// How many attempts in a row the checks have refused. It is zero when this one passed.
    pub refusals: u32,
    pub failures: Vec<CheckFailure>,
}

impl CompletionAttempt {
    /// An agent is given one chance to mend a failure by itself.
    pub fn needs_a_person(&self) -> bool {
        self.refusals >= 2
    }
}

/// What an agent is told of a check that refused it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckFailure {
    pub name: CheckName,
    pub command: Text,
    pub ending: CheckEnding,
    pub output_end: Text,
}

/// All that is known of the checks of one team's project.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checks {
    /// The folder in which they run, and for which a new one would be added.
    pub project: Option<PathBuf>,
    /// Each check in the project's folder, and then in each of the team's worktrees.
    pub states: Vec<CheckState>,
    pub attempts: Vec<CompletionAttempt>,
    /// Why the project's checks cannot be read.
    pub problem: Option<Problem>,
}

impl Checks {
    pub fn in_project(&self) -> impl Iterator<Item = &CheckState> {
        self.states.iter().filter(|state| state.worktree.is_none())
    }

    /// Leaves out a check that has never run in a worktree, which may hold no work for a gate.
    pub fn relevant(&self) -> impl Iterator<Item = &CheckState> {
        let counts =
            |state: &&CheckState| state.worktree.is_none() || state.status() != CheckStatus::Never;
        self.states.iter().filter(counts)
    }

    pub fn any_fails(&self) -> bool {
        self.relevant()
            .any(|state| state.status() == CheckStatus::Failed)
    }

    /// When each check began, if it is running, or else last finished.
    pub fn times(&self) -> impl Iterator<Item = Time> {
        let finished = |state: &CheckState| Some(state.last.as_ref()?.finished);
        self.states
            .iter()
            .filter_map(move |state| state.running_since.or(finished(state)))
    }

    pub fn attempt_on(&self, work: &CheckedWork) -> Option<&CompletionAttempt> {
        self.attempts.iter().find(|attempt| attempt.work == *work)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(exit: i32, before: Option<u64>, after: Option<u64>) -> CheckResult {
        CheckResult {
            started: Time(1),
            finished: Time(2),
            ending: CheckEnding::Exit(exit),
            output: "one\ntwo\nthré\n\n".into(),
            files_before: before.map(Digest),
            files_after: after.map(Digest),
        }
    }

    #[test]
    #[rustfmt::skip]
    fn a_result_counts_only_for_the_files_that_it_began_with() {
        use CheckStatus::{Failed, Never, Passed, Stale};
        for (last, now, status, words) in [
            (None, Some(1), Never, "has never run"),
            (Some(result(0, Some(1), Some(1))), Some(1), Passed, "passed"),
            (Some(result(3, Some(1), Some(1))), Some(1), Failed, "exit code 3"),
            (Some(result(0, Some(1), Some(1))), Some(2), Stale, "passed, but files have changed"),
            (Some(result(3, Some(1), Some(1))), Some(2), Stale, "code 3, but files have changed"),
            (Some(result(0, Some(1), Some(2))), Some(2), Stale, "while it ran"),
            (Some(result(0, Some(1), Some(1))), None, Stale, "not known"),
            (Some(result(0, None, None)), None, Stale, "not known"),
        ] {
            let state = CheckState {
                check: Check::new("tests", "make test"),
                worktree: None,
                running_since: None,
                last: last.map(Arc::new),
                files_now: now.map(Digest),
            };
            assert_eq!(state.status(), status, "{state:?}");
            assert!(state.summary().contains(words), "{}", state.summary());
        }
    }

    #[test]
    fn the_end_of_the_output_keeps_within_both_limits() {
        let result = result(1, None, None);
        assert_eq!(result.output_end(9, 99), "one\ntwo\nthré");
        assert_eq!(result.output_end(2, 99), "two\nthré");
        assert_eq!(result.output_end(9, 3), "ré");
        assert_eq!(result.output_end(9, 1), "");
    }
}
