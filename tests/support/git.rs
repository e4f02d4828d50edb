//! A real repository in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Ran, write};

pub struct Git(pub PathBuf);

impl Git {
    /// A new repository with no commit.
    pub fn init(folder: &Path) -> Self {
        std::fs::create_dir_all(folder).unwrap();
        let git = Self(folder.to_owned());
        git.run(&["init", "-q", "-b", "main"]);
        git
    }

    /// A new repository with these files, committed long before any team started.
    pub fn with_files(folder: &Path, files: &[(&str, &str)]) -> Self {
        let git = Self::init(folder);
        for (name, content) in files {
            git.write(name, content);
        }
        git.commit_at("2001-01-01T00:00:00Z");
        git
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "user.name=Ada", "-c", "user.email=ada@example.com"])
            .args(["-c", "protocol.file.allow=always"])
            .args(["-c", "maintenance.auto=false"])
            .args(args)
            .current_dir(&self.0);
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        Ran::of(&mut self.command(args)).ok().trim_end().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.0.join(name), content);
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self) -> String {
        self.commit_at(&super::team::now())
    }

    pub fn commit_at(&self, time: &str) -> String {
        self.run(&["add", "-A"]);
        let mut commit = self.command(&["commit", "-q", "--allow-empty", "-m", "Work"]);
        commit.env("GIT_COMMITTER_DATE", time);
        Ran::of(commit.env("GIT_AUTHOR_DATE", time)).ok();
        self.run(&["rev-parse", "HEAD"])
    }
}
