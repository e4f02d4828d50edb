//! Runs a check's command inside the runner, and ends every process that the command started.

use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions};

use super::output::CappedOutput;
use crate::files::{self, is_readable, process};
use crate::model::{Check, CheckEnding, Text};

/// Every process of a check inherits this variable, whose value is the run's own.
const MARKER: &str = "WAVEDECK_CHECK";
pub const TICK: Duration = Duration::from_millis(10);
/// How long a command has to tidy up after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
/// A process that waits for a dead disk cannot be killed, and must not hold the runner for ever.
const KILL_FOR: Duration = Duration::from_secs(5);

/// Whether this process was started by a check, and so by code that agents wrote.
pub fn is_inside_a_check() -> bool {
    std::env::var_os(MARKER).is_some()
}

/// Gives how the command ended and what it printed, or `None` if `should_stop` ended it.
pub fn execute(
    check: &Check,
    folder: &Path,
    marker: &str,
    should_stop: impl Fn() -> bool,
) -> io::Result<Option<(CheckEnding, Text)>> {
    process::adopt_orphans()?;
    let mut running = match RunningCommand::start(check, folder, marker) {
        Ok(running) => running,
        Err(error) => {
            let ending = CheckEnding::NotStarted(error.to_string().into());
            return Ok(Some((ending, Text::default())));
        }
    };
    let ending = running.wait(check.time_limit, should_stop);
    let output = running.end(marker);
    Ok(ending?.map(|ending| (ending, output)))
}

struct RunningCommand {
    shell: Child,
    /// `None` once every process has closed it.
    pipe: Option<PipeReader>,
    output: CappedOutput,
}

impl RunningCommand {
    fn start(check: &Check, folder: &Path, marker: &str) -> io::Result<Self> {
        let (pipe, writer) = io::pipe()?;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", &check.command])
            .current_dir(folder)
            .env(MARKER, marker)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(0);
        files::run_as_owner(&mut command, folder)?;
        Ok(Self {
            shell: command.spawn()?,
            pipe: Some(pipe),
            output: CappedOutput::default(),
        })
    }

    fn wait(
        &mut self,
        time_limit: u64,
        should_stop: impl Fn() -> bool,
    ) -> io::Result<Option<CheckEnding>> {
        let started = Instant::now();
        loop {
            if let Some(status) = self.shell.try_wait()? {
                return Ok(Some(match status.code() {
                    Some(code) => CheckEnding::Exit(code),
                    None => CheckEnding::Signal(status.signal().unwrap_or_default()),
                }));
            }
            if should_stop() {
                return Ok(None);
            }
            if started.elapsed().as_secs() >= time_limit {
                return Ok(Some(CheckEnding::TimeLimit(time_limit)));
            }
            self.read_output(TICK);
        }
    }

    /// Waits up to `timeout` for output, and says whether any came.
    fn read_output(&mut self, timeout: Duration) -> bool {
        let Some(pipe) = &mut self.pipe else {
            std::thread::sleep(timeout);
            return false;
        };
        if !is_readable(&pipe, timeout) {
            return false;
        }
        let mut buffer = [0; 1 << 16];
        match pipe.read(&mut buffer) {
            Ok(0) | Err(_) => self.pipe = None,
            Ok(length) => self.output.push(&buffer[..length]),
        }
        self.pipe.is_some()
    }

    /// Ends whatever still runs, and gives the output.
    fn end(mut self, marker: &str) -> Text {
        let group = Pid::from_child(&self.shell);
        if rustix::process::kill_process_group(group, Signal::TERM).is_ok() {
            let asked = Instant::now();
            while asked.elapsed() < GRACE && rustix::process::test_kill_process_group(group).is_ok()
            {
                self.read_output(TICK);
                reap_children();
            }
            _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
        kill_until_gone(|| {
            reap_children();
            [process::children(), process::with_variable(MARKER, marker)].concat()
        });
        let ended = Instant::now();
        while ended.elapsed() < GRACE && self.read_output(Duration::ZERO) {}
        self.output.into_text()
    }
}

/// Ends the processes of a check whose runner was killed before it could.
pub fn kill_marked(marker: &str) {
    kill_until_gone(|| process::with_variable(MARKER, marker));
}

/// Killing a process leaves its children to be found, so this looks again until it finds none.
fn kill_until_gone(find: impl Fn() -> Vec<u32>) {
    let kill_all = || {
        let pids = find();
        for pid in pids
            .iter()
            .filter_map(|&pid| Pid::from_raw(pid.cast_signed()))
        {
            _ = rustix::process::kill_process(pid, Signal::KILL);
        }
        pids.is_empty()
    };
    files::retry(KILL_FOR, TICK, kill_all, |&are_gone| are_gone);
}

fn reap_children() {
    while let Ok(Some(_)) = rustix::process::wait(WaitOptions::NOHANG) {}
}
