//! Finds the commit that was checked out at some time, and a repository's other worktrees.

use std::path::PathBuf;

use super::git::GitError;
use super::repository::Repository;
use crate::model::{CommitId, Time};

impl Repository {
    /// The commit that a name stands for, if there is one.
    pub fn commit(&self, name: &str) -> Result<Option<CommitId>, GitError> {
        let name = format!("{name}^{{commit}}");
        let arguments = [
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &name,
        ];
        match self.query(&arguments) {
            Ok(id) => Ok(Some(id.into())),
            Err(GitError::Failed(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The commit that was checked out at `time`, or `None` if there was no commit yet. A checkout
    /// that was made later counts from the commit that it was made at.
    pub fn commit_at(&self, time: Time) -> Result<Option<CommitId>, GitError> {
        if self.commit("HEAD")?.is_none() {
            return Ok(None);
        }
        let seconds = time.0.div_euclid(1000);
        let reflog = self.query(&[
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--date=unix",
            "--format=%H %gd %gs",
            "HEAD",
            "--",
        ])?;
        let entries: Vec<ReflogEntry> = reflog.lines().filter_map(ReflogEntry::parse).collect();
        if let Some(entry) = entries.iter().find(|entry| entry.seconds <= seconds) {
            return Ok(Some(entry.commit.into()));
        }
        match entries.last() {
            Some(oldest) if oldest.is_first_commit => Ok(None),
            // For a time before the oldest entry, git gives what that entry moved away from.
            Some(_) => self.commit(&format!("HEAD@{{@{seconds} +0000}}")),
            // With no reflog, the commits' own dates are the only evidence.
            None => {
                let before = format!("--before=@{seconds} +0000");
                let id =
                    self.query(&["rev-list", "-1", "--first-parent", &before, "HEAD", "--"])?;
                Ok((!id.is_empty()).then(|| id.into()))
            }
        }
    }

    /// The top folder of each of the repository's working trees, this one's among them.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>, GitError> {
        if !self.common_folder.join("worktrees").is_dir() {
            return Ok(vec![self.root.clone()]);
        }
        let list = self.query(&["worktree", "list", "--porcelain"])?;
        let folders = list
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "));
        let existing = folders.filter_map(|folder| std::fs::canonicalize(folder).ok());
        Ok(existing.collect())
    }
}

struct ReflogEntry<'a> {
    commit: &'a str,
    seconds: i64,
    is_first_commit: bool,
}

impl<'a> ReflogEntry<'a> {
    /// Reads `<commit> HEAD@{<seconds>} <subject>`.
    fn parse(line: &'a str) -> Option<Self> {
        let (commit, rest) = line.split_once(' ')?;
        let (seconds, subject) = rest.split_once("@{")?.1.split_once('}')?;
        Some(Self {
            commit,
            seconds: seconds.parse().ok()?,
            is_first_commit: subject.starts_with(" commit (initial)"),
        })
    }
}
