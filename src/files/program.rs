//! Runs a framework's own command, or one of the user's, as the user installed it.
//!
//! Agents can write anywhere in the watched project, so nothing in it is ever run.

use std::ffi::OsStr;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use rustix::fs::Access;
use rustix::process::{Pid, Signal};

/// How much of the end of a command's output is kept.
const LAST_WORDS: u64 = 600;

/// What is left of `PATH` without its relative entries and those that lead into the project.
#[derive(Clone, Debug, PartialEq)]
pub struct UserPath(Vec<PathBuf>);

impl UserPath {
    /// For the user's own tools. A folder that holds the home is no project, and they may well be in it.
    pub fn for_tools(project: &Path, home: &Path) -> Self {
        Self::of(|entry| home.starts_with(project) || stays_outside(entry, project))
    }

    fn of(is_trusted: impl Fn(&Path) -> bool) -> Self {
        let all = env::var_os("PATH").unwrap_or_default();
        Self(
            env::split_paths(&all)
                .filter(|entry| entry.is_absolute() && is_trusted(entry))
                .collect(),
        )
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

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    path: PathBuf,
    search: UserPath,
    pub home: Option<PathBuf>,
    pub deadline: Duration,
}

impl Program {
    /// Looks in `first`, and then along `PATH`.
    pub fn find(name: &str, first: Option<PathBuf>, project: &Path) -> Option<Self> {
        let project = project.canonicalize().ok()?;
        let is_trusted = |path: &PathBuf| path.is_absolute() && stays_outside(path, &project);
        let search = UserPath::of(|entry| stays_outside(entry, &project));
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

    /// Gives the end of what it printed. Its exit status is not to be believed, so it is not given:
    /// read the effect back. An error means that it could not be started.
    pub fn run(&self, arguments: &[impl AsRef<str>], folder: &Path) -> io::Result<String> {
        // A file, unlike a pipe, neither fills up nor waits for a child that lingers.
        let mut output = tempfile::tempfile()?;
        let mut command = self.search.command(&self.path);
        command
            .args(arguments.iter().map(AsRef::as_ref))
            .current_dir(folder);
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        command.envs(self.home.iter().map(|home| ("HOME", home)));
        super::owner::run_as_owner(&mut command, folder)?;
        // SAFETY: `setsid` is one system call, which allocates nothing and takes no lock.
        unsafe { command.pre_exec(|| Ok(_ = rustix::process::setsid()?)) };

        let (mut child, started) = (command.spawn()?, Instant::now());
        while child.try_wait()?.is_none() {
            if started.elapsed() > self.deadline {
                _ = rustix::process::kill_process_group(Pid::from_child(&child), Signal::KILL);
                child.wait()?;
                return Ok(format!(
                    "nothing in time, and was stopped after {:?}",
                    self.deadline
                ));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        output.seek(io::SeekFrom::Start(
            output.metadata()?.len().saturating_sub(LAST_WORDS),
        ))?;
        let mut words = Vec::new();
        output.take(LAST_WORDS).read_to_end(&mut words)?;
        let words = String::from_utf8_lossy(&words);
        Ok(if words.trim().is_empty() {
            "nothing"
        } else {
            words.trim()
        }
        .to_owned())
    }
}

/// Whether a path exists and never passes through the project, by any of its links.
fn stays_outside(path: &Path, project: &Path) -> bool {
    // A path that resolves has no loop of links, so the recursion ends.
    path.ancestors().all(|step| {
        let target = fs::read_link(step)
            .ok()
            .zip(step.parent())
            .map(|(target, folder)| folder.join(target));
        step.canonicalize()
            .is_ok_and(|real| !real.starts_with(project))
            && target.is_none_or(|target| stays_outside(&target, project))
    })
}

/// A command as a person would type it.
pub fn command_line(name: &str, arguments: &[impl AsRef<str>]) -> String {
    shlex::try_join(
        [name]
            .into_iter()
            .chain(arguments.iter().map(AsRef::as_ref)),
    )
    .unwrap_or_default()
}
