//! The one way of running git.
//!
//! Agents can edit a repository's config and attributes, which can name programs for git to run.
//! So only commands that read refs and settings run in the repository itself. Whatever reads the
//! working tree runs in a [`PrivateGit`]: a temporary git folder, with its own index and config,
//! which borrows the repository's objects. Git then has nothing of the repository's to write to,
//! lock or obey.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal};
use tempfile::TempDir;

use super::sparse_index;
use crate::files::{self, Program};
use crate::model::Text;

/// How long one git command may run.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// The settings that say how to read a working tree. None of them can name a program.
const COPIED_SETTINGS: &[&str] = &[
    "core.attributesfile",
    "core.autocrlf",
    "core.checkstat",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.sparsecheckout",
    "core.symlinks",
    "core.trustctime",
];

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

/// A working tree and its git folder.
#[derive(Clone, Debug)]
pub struct Repository {
    git: Program,
    /// The top of the working tree.
    pub root: PathBuf,
    /// The folder that is looked at. It is `root`, unless the repository holds the user's whole home.
    pub(super) limit: PathBuf,
    git_folder: PathBuf,
    /// The git folder that all the worktrees share.
    pub(super) common_folder: PathBuf,
    uses_sha256: bool,
}

impl Repository {
    /// The repository that `project` is in. One that ignores the project does not count, since it
    /// would report no change there, whatever happened.
    pub fn open(project: &Path) -> Result<Self, GitError> {
        // With no PATH at all, a shell also looks in the system's folder.
        let first = env::var_os("PATH").is_none().then(|| "/usr/bin".into());
        let git = Program::find("git", first, project).ok_or(GitError::NotInstalled)?;
        let repository = Self::open_with(git, project)?;
        if repository.ignores(&project.canonicalize()?)? {
            return Err(GitError::NoRepository);
        }
        Ok(repository)
    }

    /// The repository whose top is `folder`, such as a submodule or a worktree, if one is checked
    /// out there.
    pub fn open_other(&self, folder: &Path) -> Result<Option<Self>, GitError> {
        // A link could lead back to this repository, or out of the project.
        let is_real = folder.canonicalize().is_ok_and(|real| real == folder);
        if !is_real || !folder.join(".git").exists() {
            return Ok(None);
        }
        match Self::open_with(self.git.clone(), folder) {
            Ok(other) => Ok((other.root == folder).then_some(other)),
            Err(GitError::NoRepository | GitError::Failed(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn open_with(git: Program, folder: &Path) -> Result<Self, GitError> {
        let folder = folder.canonicalize()?;
        if !folder.ancestors().any(|above| above.join(".git").exists()) {
            return Err(GitError::NoRepository);
        }
        let mut command = command(&git, &folder);
        command.args(["rev-parse", "--show-toplevel", "--absolute-git-dir"]);
        command.args(["--git-common-dir", "--show-object-format"]);
        let output = output_of(command, &[])?;
        let lines: Vec<&[u8]> = output.split(|&byte| byte == b'\n').collect();
        let [root, git_folder, common_folder, format, _] = lines[..] else {
            return Err(GitError::NoRepository);
        };
        let root = path_from(root).to_owned();
        // The config can put the working tree anywhere.
        if !folder.starts_with(&root) {
            return Err(GitError::NoRepository);
        }
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let holds_home = home.is_some_and(|home| home.starts_with(&root));
        Ok(Self {
            git,
            git_folder: path_from(git_folder).to_owned(),
            common_folder: folder.join(path_from(common_folder)).canonicalize()?,
            uses_sha256: format == b"sha256",
            limit: if holds_home { folder } else { root.clone() },
            root,
        })
    }

    /// Runs a command in the repository itself. It must read only refs, commits or settings.
    pub(super) fn query(&self, arguments: &[&str]) -> Result<String, GitError> {
        let mut command = command(&self.git, &self.root);
        command.args(arguments);
        let output = output_of(command, &[])?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    /// The id of the tree that has no files, which git knows without having it stored.
    pub(super) fn empty_tree(&self) -> &'static str {
        if self.uses_sha256 {
            "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
        } else {
            "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
        }
    }

    /// Whether git ignores a folder of the working tree, and so knows nothing of what is in it.
    fn ignores(&self, folder: &Path) -> Result<bool, GitError> {
        if folder == self.root {
            return Ok(false);
        }
        let git = self.private()?;
        let check = git.command(&["check-ignore", "-z", "--stdin"]);
        let input = [folder.as_os_str().as_bytes(), b"\0"].concat();
        match check.with_input(input).output() {
            Ok(_) => Ok(true),
            // Exit code 1 is how git says that the path is not ignored.
            Err(GitError::Failed(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A private git folder, whose index starts as a copy of the repository's.
    pub(super) fn private(&self) -> Result<PrivateGit<'_>, GitError> {
        let folder = tempfile::Builder::new().prefix("wavedeck-git").tempdir()?;
        let private = folder.path();
        for name in ["objects", "refs", "info"] {
            fs::create_dir(private.join(name))?;
        }
        fs::write(private.join("HEAD"), "ref: refs/heads/none\n")?;
        if self.uses_sha256 {
            let config = "[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=sha256\n";
            fs::write(private.join("config"), config)?;
        }

        let info = |name: &str| files::read_bytes(&self.common_folder.join("info").join(name));
        let excluded = info("exclude")?.unwrap_or_default();
        fs::write(private.join("info/exclude"), excluded)?;
        // The last line overrules every other: no file is filtered, or passed off as binary.
        let mut attributes = info("attributes")?.unwrap_or_default();
        attributes.extend(b"\n* -filter !diff\n");
        fs::write(private.join("info/attributes"), attributes)?;

        for entry in fs::read_dir(&self.git_folder)? {
            let name = entry?.file_name();
            if name == "index" || name.as_bytes().starts_with(b"sharedindex.") {
                copy_with_time(&self.git_folder.join(&name), &private.join(&name))?;
            }
        }
        let all_settings = self.query(&["config", "--list", "-z"])?;
        let git = PrivateGit {
            repository: self,
            settings: copied_settings(&all_settings),
            folder,
        };
        if all_settings
            .split('\0')
            .any(|it| it == "index.sparse\ntrue")
        {
            sparse_index::expand(&git)?;
        }
        Ok(git)
    }
}

/// Each setting as `key=value`, or as a bare key, which means true.
fn copied_settings(all_settings: &str) -> Vec<String> {
    let mut settings = Vec::new();
    for setting in all_settings.split('\0') {
        let key = setting.split('\n').next().unwrap_or_default();
        if COPIED_SETTINGS.contains(&key) {
            settings.push(setting.replacen('\n', "=", 1));
        }
    }
    settings
}

/// A temporary git folder for a repository's working tree.
pub(super) struct PrivateGit<'a> {
    pub repository: &'a Repository,
    folder: TempDir,
    settings: Vec<String>,
}

impl PrivateGit<'_> {
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self, arguments: &[&str]) -> GitCommand {
        let repository = self.repository;
        let mut command = command(&repository.git, &repository.limit);
        let objects = repository.common_folder.join("objects");
        command
            .env("GIT_DIR", self.folder.path())
            .env("GIT_WORK_TREE", &repository.root)
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(&objects))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let own_settings = [
            "core.fsync=none",
            "core.compression=0",
            "core.safecrlf=false",
            // With these on, git would leave a file with a name such as `git~1` out of the index.
            "core.protectNTFS=false",
            "core.protectHFS=false",
        ];
        for setting in self.settings.iter().map(String::as_str).chain(own_settings) {
            command.args(["-c", setting]);
        }
        command.args(arguments);
        GitCommand {
            command,
            input: Vec::new(),
            private_folder: self.folder.path().to_owned(),
        }
    }
}

pub(super) struct GitCommand {
    command: Command,
    input: Vec<u8>,
    private_folder: PathBuf,
}

impl GitCommand {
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

fn command(git: &Program, folder: &Path) -> Command {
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

fn output_of(command: Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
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

/// Git compares an index's own time with its entries' times, to tell which of them it can trust.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let (mut original, _) = files::open(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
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
