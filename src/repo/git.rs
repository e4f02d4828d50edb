//! The one way of running git: with a time limit, and without its hooks, pager or network.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal};

use crate::files::Program;
use crate::model::Text;

/// How long one git command may run.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Of git's own variables, these are kept. The others could point it at another repository.
const KEPT_VARIABLES: &[&str] = &[
    "GIT_CEILING_DIRECTORIES",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
];

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git is not installed")]
    NotInstalled,
    #[error("the project is not in a git repository")]
    NoRepository,
    #[error("git did not finish in {} seconds", TIME_LIMIT.as_secs())]
    TimedOut,
    #[error("git failed: {0}")]
    Failed(Text),
    #[error("git could not be run: {0}")]
    Io(#[from] io::Error),
}

/// A command that runs in a private git folder.
pub(super) struct GitCommand {
    command: Command,
    input: Vec<u8>,
    private_folder: PathBuf,
}

impl GitCommand {
    pub fn new(command: Command, private_folder: &Path) -> Self {
        Self {
            command,
            input: Vec::new(),
            private_folder: private_folder.to_owned(),
        }
    }

    pub fn with_input(mut self, input: Vec<u8>) -> Self {
        self.input = input;
        self
    }

    pub fn at(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Leaves the command only the objects that are in the private folder.
    pub fn without_borrowed_objects(mut self) -> Self {
        self.command.env_remove("GIT_ALTERNATE_OBJECT_DIRECTORIES");
        self
    }

    /// Uses another index in the private folder, which starts empty.
    pub fn with_index(mut self, name: &str) -> Self {
        let index = self.private_folder.join(name);
        self.command.env("GIT_INDEX_FILE", index);
        self
    }

    /// Has `read` take all that the command prints, as it comes.
    pub fn read<T>(
        self,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T, GitError> {
        run(self.command, &self.input, TIME_LIMIT, read)
    }

    pub fn output(self) -> Result<Vec<u8>, GitError> {
        output_of(self.command, &self.input)
    }
}

/// The fields of output that `-z` has ended with NULs.
pub(super) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

pub(super) fn path_from(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub(super) fn command(git: &Program, folder: &Path) -> Command {
    let mut command = git.command();
    for (name, _) in env::vars_os() {
        if name.as_bytes().starts_with(b"GIT_") && !KEPT_VARIABLES.iter().any(|kept| name == *kept)
        {
            command.env_remove(name);
        }
    }
    command
        .current_dir(folder)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_NO_LAZY_FETCH", "1")
        // A git that is too old to know the variable above is left with no way to fetch.
        .env("GIT_ALLOW_PROTOCOL", "")
        // Git sets up zlib for each object, and glibc would return that memory to the system each
        // time, which is three quarters of the work of `fast-import`. See mallopt(3).
        .env("MALLOC_TRIM_THRESHOLD_", "8388608")
        .args(["--no-pager", "-c", "core.fsmonitor="])
        .args(["-c", "core.hooksPath=/dev/null"]);
    command
}

pub(super) fn output_of(command: Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
    run(command, input, TIME_LIMIT, |output| {
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        Ok(bytes)
    })
}

/// Runs a command, and has `read` take all that it prints.
fn run<T>(
    mut command: Command,
    input: &[u8],
    time_limit: Duration,
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> Result<T, GitError> {
    // Files, unlike pipes, cannot fill up while the output is being read.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let stderr = tempfile::tempfile()?;
    let mut child = command
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(stderr.try_clone()?)
        .process_group(0)
        .spawn()?;

    let group = Pid::from_child(&child);
    let (finished, wait) = mpsc::channel::<()>();
    let timer = thread::spawn(move || {
        let timed_out = wait.recv_timeout(time_limit) == Err(RecvTimeoutError::Timeout);
        if timed_out {
            _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
        timed_out
    });
    let result = match child.stdout.take() {
        Some(stdout) => read(&mut BufReader::with_capacity(64 << 10, stdout)),
        None => Err(io::ErrorKind::BrokenPipe.into()),
    };
    // The timer ends before the child is reaped, so that it cannot signal a reused id.
    drop(finished);
    let timed_out = timer.join().unwrap_or(false);
    let status = child.wait()?;
    if timed_out {
        return Err(GitError::TimedOut);
    }
    let value = result?;
    if !status.success() {
        return Err(GitError::Failed(error_line(stderr)?));
    }
    Ok(value)
}

/// The line of git's error output that says why it stopped.
fn error_line(mut stderr: File) -> io::Result<Text> {
    let mut bytes = Vec::new();
    stderr.rewind()?;
    stderr.take(64 << 10).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let fatal = text.lines().find_map(|line| line.strip_prefix("fatal: "));
    let line = fatal.or(text.lines().next());
    Ok(Text::line(line.unwrap_or("it gave no reason")))
}

/// A path as git reads one where a colon or a line break would otherwise end it.
pub(super) fn quoted(path: &Path) -> OsString {
    let mut quoted = vec![b'"'];
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'"' | b'\\' => quoted.extend([b'\\', byte]),
            b'\n' => quoted.extend(b"\\n"),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'"');
    OsString::from_vec(quoted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_and_its_children_are_stopped_at_the_time_limit() {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "sleep 600 & sleep 600"]);
        let limit = Duration::from_millis(50);
        let result = run(command, &[], limit, |output| {
            io::copy(output, &mut io::sink())
        });
        assert!(matches!(result, Err(GitError::TimedOut)), "{result:?}");
    }
}
