//! Finds the repository that a folder is in, and reads its refs and settings.

use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::{GitError, command, output_of, path_from};
use crate::files::Program;

/// A working tree and its git folder.
#[derive(Clone, Debug)]
pub struct Repository {
    pub(super) git: Program,
    /// The top of the working tree.
    pub root: PathBuf,
    /// The folder that is looked at. It is `root`, unless the repository holds the user's whole home.
    pub(super) limit: PathBuf,
    pub(super) git_folder: PathBuf,
    /// The git folder that all the worktrees share.
    pub(super) common_folder: PathBuf,
    pub(super) uses_sha256: bool,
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
}
