//! The runner: a wavedeck process that runs one check for a hook, a dashboard or a subcommand.
//!
//! It is a process of its own so that it outlives a caller that is killed. The caller sends it a
//! [`Job`] and keeps its standard input open. When that closes, the runner ends the check's
//! processes. A lock lets one runner at a time run a check, and the others take its result.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use super::execute::{TICK, execute, kill_marked};
use super::results::{Record, ResultFiles};
use super::{Project, fingerprint};
use crate::files;
use crate::model::{Check, CheckResult, Digest, Time};

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "check-runner";
const STOPPED: &str = "it was stopped before it had finished";

/// A check to run in one checkout.
#[derive(Serialize, Deserialize)]
pub struct Job {
    check: Check,
    folder: PathBuf,
    results: PathBuf,
    /// When the caller came to want a result. A run that begins later will do for it.
    asked: Time,
}

/// What a runner prints.
type Reply = Result<CheckResult, String>;

impl Job {
    pub fn new(project: &Project, check: &Check, worktree: Option<&Path>, asked: Time) -> Self {
        Self {
            check: check.clone(),
            folder: worktree.unwrap_or(&project.folder).to_owned(),
            results: project.results.clone(),
            asked,
        }
    }

    /// Starts a runner, and waits for its result. Fails once `should_stop` says so.
    pub fn run(&self, should_stop: impl Fn() -> bool) -> anyhow::Result<CheckResult> {
        let run = || {
            ensure!(!should_stop(), STOPPED);
            let mut runner = Command::new(files::lasting_path()?)
                .arg(SUBCOMMAND)
                .current_dir("/")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()?;
            let reply = self.exchange(&mut runner, should_stop);
            if !runner.wait()?.success() {
                kill_marked(&self.marker(runner.id()));
            }
            reply
        };
        run().with_context(|| format!("cannot run the check {}", self.check.name))
    }

    /// The runner's input is closed when this returns.
    fn exchange(
        &self,
        runner: &mut Child,
        should_stop: impl Fn() -> bool,
    ) -> anyhow::Result<CheckResult> {
        let mut input = runner
            .stdin
            .take()
            .context("cannot write to the process that runs it")?;
        let mut output = runner
            .stdout
            .take()
            .context("cannot read from the process that runs it")?;
        let job = serde_json::to_string(self)?;
        // The error is made anew because `main` would take a closed pipe for a quiet success.
        writeln!(input, "{job}")
            .map_err(|error| anyhow!("the process that runs it has ended: {error}"))?;
        while !files::is_readable(&output, TICK) {
            ensure!(!should_stop(), STOPPED);
        }
        let mut printed = Vec::new();
        output.read_to_end(&mut printed)?;
        let Ok(reply) = serde_json::from_slice::<Reply>(&printed) else {
            bail!("the process that runs it ended without a result");
        };
        reply.map_err(|cause| anyhow!(cause))
    }

    fn marker(&self, runner_pid: u32) -> String {
        format!("{runner_pid}-{}", self.asked.0)
    }

    /// Runs the check, unless a run that is as good is under way or has just been made.
    fn run_or_share(&self, should_stop: impl Fn() -> bool) -> anyhow::Result<CheckResult> {
        let cannot_write = || format!("cannot write in {}", self.results.display());
        files::private_dir(&self.results).with_context(cannot_write)?;
        let result_files = ResultFiles::of(&self.results, &self.check, &self.folder);
        let mut files_when_asked = None;
        let mut lock = result_files.try_lock().with_context(cannot_write)?;
        if lock.is_none() {
            files_when_asked = fingerprint(&self.folder);
        }
        while lock.is_none() {
            ensure!(!should_stop(), STOPPED);
            std::thread::sleep(TICK);
            lock = result_files.try_lock()?;
        }
        let last = result_files.read().last;
        if let Some(result) = &last
            && self.can_share(result, files_when_asked)
        {
            return Ok(CheckResult::clone(result));
        }

        let started = now();
        let mut record = Record {
            running_since: Some(started),
            last,
        };
        result_files.write(&record).with_context(cannot_write)?;
        let result = self.run_here(started, should_stop);
        record.running_since = None;
        if let Ok(result) = &result {
            record.last = Some(Arc::new(result.clone()));
        }
        result_files.write(&record).with_context(cannot_write)?;
        result
    }

    /// A run that began before the caller asked may have missed the caller's last edit.
    fn can_share(&self, result: &CheckResult, files_when_asked: Option<Digest>) -> bool {
        let has_same_files = files_when_asked.is_some() && files_when_asked == result.files_before;
        // A result from the future was made before the clock was put back.
        let is_recent = (self.asked..=now()).contains(&result.finished);
        is_recent && (result.started > self.asked || has_same_files)
    }

    fn run_here(
        &self,
        started: Time,
        should_stop: impl Fn() -> bool,
    ) -> anyhow::Result<CheckResult> {
        let files_before = fingerprint(&self.folder);
        let marker = self.marker(std::process::id());
        let (ending, output) =
            execute(&self.check, &self.folder, &marker, should_stop)?.context(STOPPED)?;
        Ok(CheckResult {
            files_before,
            files_after: fingerprint(&self.folder),
            started,
            finished: now(),
            ending,
            output,
        })
    }
}

/// The runner's whole life: reads a job from standard input, and prints the reply.
pub fn serve() -> anyhow::Result<()> {
    // A session of its own keeps the check off the terminal, and the runner out of a signal that
    // is sent to its caller's process group.
    rustix::process::setsid()?;
    let is_signalled = files::process::catch_end_signals()?;
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;

    let should_stop = || {
        let has_lost_caller = files::is_readable(&io::stdin(), Duration::ZERO);
        has_lost_caller || is_signalled.load(Ordering::Relaxed)
    };
    let reply: Reply = job
        .run_or_share(should_stop)
        .map_err(|error| format!("{error:#}"));
    Ok(writeln!(
        io::stdout(),
        "{}",
        serde_json::to_string(&reply)?
    )?)
}

fn now() -> Time {
    SystemTime::now().into()
}
