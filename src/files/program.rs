//! Runs a framework's own command, or one of the user's, as the user installed it.
//!
//! Agents can write anywhere in the watched project, so nothing in it is ever run.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use rustix::fs::Access;
use rustix::process::{Pid, Signal};

use super::retry;

/// How many bytes at the end of a command's output are kept.
const OUTPUT_TAIL_BYTES: u64 = 600;

/// The folders of `PATH`, without the relative ones and those that lead into the project.
#[derive(Clone, Debug, PartialEq)]
pub struct UserPath(Vec<PathBuf>);

impl UserPath {
    /// The path for the user's own tools, such as an editor. When the watched folder contains the
    /// user's home, those tools may well be inside it, so no folder is dropped for being there.
    pub fn for_tools(project: &Path, home: &Path) -> Self {
        Self::of_trusted_folders(|folder| {
            home.starts_with(project) || stays_outside(folder, project)
        })
    }

    fn of_trusted_folders(is_trusted: impl Fn(&Path) -> bool) -> Self {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path);
        let trusted = folders.filter(|folder| folder.is_absolute() && is_trusted(folder));
        Self(trusted.collect())
    }

    /// A command that is looked for along this path, and looks for its own tools there.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // An empty PATH would mean the current folder.
        let search = env::join_paths(&self.0)
            .ok()
            .filter(|search| !search.is_empty());
        let mut command = Command::new(program);
        command.env("PATH", search.unwrap_or_else(|| "/usr/bin:/bin".into()));
        command
    }
}

/// A command that is installed outside the project.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    path: PathBuf,
    search: UserPath,
    /// The `HOME` to run it with, if not this process's own.
    pub home: Option<PathBuf>,
    /// How long it may run before it is killed.
    pub deadline: Duration,
}

impl Program {
    /// Looks for the command `name` in the folder `first`, and then along `PATH`.
    pub fn find(name: &str, first: Option<PathBuf>, project: &Path) -> Option<Self> {
        let project = project.canonicalize().ok()?;
        let is_trusted = |path: &PathBuf| path.is_absolute() && stays_outside(path, &project);
        let search = UserPath::of_trusted_folders(|entry| stays_outside(entry, &project));
        let is_runnable =
            |path: &PathBuf| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
        let candidates = first
            .iter()
            .chain(&search.0)
            .map(|folder| folder.join(name));
        let path = candidates.filter(is_runnable).find(is_trusted)?;
        Some(Self {
            path,
            search,
            home: None,
            deadline: Duration::from_secs(15),
        })
    }

    /// The command, for a caller that runs it in its own way.
    pub fn command(&self) -> Command {
        self.search.command(&self.path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs the command in `folder`, and returns the end of what it printed. An error means that it
    /// could not be started. The exit status is left out, because frameworks' scripts report it
    /// wrongly: check the command's effect instead.
    pub fn run(&self, arguments: &[impl AsRef<str>], folder: &Path) -> io::Result<String> {
        const PAUSE: Duration = Duration::from_millis(5);
        // A file, unlike a pipe, neither fills up nor waits for a child that lingers.
        let output = tempfile::tempfile()?;
        let mut command = self.command();
        command
            .args(arguments.iter().map(AsRef::as_ref))
            .current_dir(folder);
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        if let Some(home) = &self.home {
            command.env("HOME", home);
        }
        super::owner::run_as_owner(&mut command, folder)?;
        // A session of its own keeps it off the terminal, and lets its children be killed with it.
        let start_session = || {
            rustix::process::setsid()?;
            Ok(())
        };
        // SAFETY: `setsid` is one system call, which allocates nothing and takes no lock.
        unsafe { command.pre_exec(start_session) };

        let mut child = command.spawn()?;
        let is_done = |status: &io::Result<_>| !matches!(status, Ok(None));
        let status = retry(self.deadline, PAUSE, || child.try_wait(), is_done)?;
        if status.is_none() {
            _ = rustix::process::kill_process_group(Pid::from_child(&child), Signal::KILL);
            child.wait()?;
            let deadline = self.deadline;
            return Ok(format!(
                "nothing in time, and was stopped after {deadline:?}"
            ));
        }
        output_tail(output)
    }
}

/// The end of a command's output, or "nothing" if it printed nothing.
fn output_tail(mut output: File) -> io::Result<String> {
    let start = output.metadata()?.len().saturating_sub(OUTPUT_TAIL_BYTES);
    output.seek(io::SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    output.take(OUTPUT_TAIL_BYTES).read_to_end(&mut bytes)?;
    match String::from_utf8_lossy(&bytes).trim() {
        "" => Ok("nothing".to_owned()),
        text => Ok(text.to_owned()),
    }
}

/// Whether a path exists and never passes through the project, by any of its links.
fn stays_outside(path: &Path, project: &Path) -> bool {
    for ancestor in path.ancestors() {
        let Ok(real) = ancestor.canonicalize() else {
            return false;
        };
        if real.starts_with(project) {
            return false;
        }
        // A link may lead through the project and out again. The recursion ends, because a path that
        // could be resolved has no loop of links.
        if let Ok(target) = fs::read_link(ancestor)
            && let Some(folder) = ancestor.parent()
            && !stays_outside(&folder.join(target), project)
        {
            return false;
        }
    }
    true
}

/// A command as a person would type it.
pub fn command_line(name: &str, arguments: &[impl AsRef<str>]) -> String {
    let words = std::iter::once(name).chain(arguments.iter().map(AsRef::as_ref));
    shlex::try_join(words).unwrap_or_default()
}
