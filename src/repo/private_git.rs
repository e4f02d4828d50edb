//! Keeps git from running anything that the repository names.
//!
//! Agents can edit a repository's config and attributes, which can name programs for git to run.
//! So only commands that read refs and settings run in the repository itself. Whatever reads the
//! working tree runs in a [`PrivateGit`]: a temporary git folder, with its own index and config,
//! which borrows the repository's objects. Git then has nothing of the repository's to write to,
//! lock or obey.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tempfile::TempDir;

use super::git::{GitCommand, GitError, command, quoted};
use super::{Repository, sparse_index};
use crate::files;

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

impl Repository {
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
        GitCommand::new(command, self.folder.path())
    }
}

/// Git compares an index's own time with its entries' times, to tell which of them it can trust.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let (mut original, _) = files::open(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}
