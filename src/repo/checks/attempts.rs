//! Runs the checks that guard some work for an agent that tries to finish it, and counts refusals.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;

use super::results::load;
use super::{Job, Project};
use crate::files;
use crate::model::{
    AgentName, Check, CheckFailure, CheckResult, CheckedWork, CompletionAttempt, Digest, RunId,
    Time,
};

const PREFIX: &str = "attempt-";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3_600);
/// How much output an agent is given. The bytes are shared among the checks that failed.
const OUTPUT_LINES: usize = 60;
const OUTPUT_BYTES: usize = 6_000;

/// An agent's try at finishing some work.
pub struct Completion<'a> {
    pub run: RunId,
    pub work: &'a CheckedWork,
    pub by: AgentName,
    pub worktree: Option<PathBuf>,
}

impl Project {
    /// Runs these checks, and records the attempt. An error, which `should_stop` also causes,
    /// means that the checks have not passed.
    pub fn attempt(
        &self,
        completion: Completion,
        checks: &[Check],
        should_stop: impl Fn() -> bool,
    ) -> anyhow::Result<CompletionAttempt> {
        let asked = SystemTime::now().into();
        let mut time = Time::default();
        let mut failed = Vec::new();
        for check in checks {
            let job = Job::new(self, check, completion.worktree.as_deref(), asked);
            let result = job.run(&should_stop)?;
            time = time.max(result.finished);
            if !result.has_passed() {
                failed.push((check, result));
            }
        }

        let path = self.attempt_file(completion.run, completion.work);
        let refusals = match load::<CompletionAttempt>(&path) {
            _ if failed.is_empty() => 0,
            // Attempts that shared their runs are one failure.
            Some(earlier) if earlier.time == time => earlier.refusals.max(1),
            Some(earlier) => earlier.refusals.saturating_add(1),
            None => 1,
        };
        let attempt = CompletionAttempt {
            work: completion.work.clone(),
            by: completion.by,
            time,
            worktree: completion.worktree,
            refusals,
            failures: failures(&failed),
        };
        files::save_json(&path, &attempt)
            .with_context(|| format!("cannot write {}", path.display()))?;
        self.remove_old_results();
        Ok(attempt)
    }

    fn attempt_file(&self, run: RunId, work: &CheckedWork) -> PathBuf {
        let Digest(work) = match work {
            CheckedWork::Task(id) => Digest::of(["task", id]),
            CheckedWork::Gate(id) => Digest::of(["gate", id]),
        };
        self.results.join(format!("{PREFIX}{run}-{work:016x}.json"))
    }

    /// Those of past runs, of deleted worktrees and of changed commands would otherwise pile up.
    fn remove_old_results(&self) {
        for path in files::list(&self.results) {
            let age = files::modified(&path).and_then(|time| time.elapsed().ok());
            if age > Some(KEPT_FOR) && path.extension().is_some_and(|found| found == "json") {
                _ = fs::remove_file(path);
            }
        }
    }
}

pub fn is_attempt_of(run: RunId, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(&format!("{PREFIX}{run}-"))
}

fn failures(failed: &[(&Check, CheckResult)]) -> Vec<CheckFailure> {
    let mut failures = Vec::new();
    for (check, result) in failed {
        let output_end = result.output_end(OUTPUT_LINES, OUTPUT_BYTES / failed.len());
        failures.push(CheckFailure {
            name: check.name.clone(),
            command: check.command_text(),
            ending: result.ending.clone(),
            output_end: output_end.into(),
        });
    }
    failures
}
