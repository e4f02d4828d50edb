//! One transcript, read incrementally.

use std::path::PathBuf;
use std::sync::Arc;

use super::activity::Activity;
use super::row::{Mail, Row};
use crate::files::{ChangedPaths, Follower, Item, WatchedFile};
use crate::model::{Change, Text};
use crate::sources::fields::problems;

/// How much of its end is read to learn what an agent is doing just now.
const TAIL: u64 = 2 << 20;

pub struct Transcript {
    file: WatchedFile,
    follower: Follower,
    /// `None` for an old client's in-process teammate, until its mail gives it away.
    pub owner: Option<Text>,
    /// It is known to be a subagent's, which reads no mail.
    pub is_subagent: bool,
    pub activity: Activity,
    pub behind: bool,
}

impl Transcript {
    pub fn new(path: PathBuf, owner: Option<Text>) -> Self {
        let (file, follower) = (WatchedFile::new(path.clone()), Follower::new(path));
        Self {
            file,
            follower,
            owner,
            is_subagent: false,
            activity: Activity::default(),
            behind: true,
        }
    }

    pub fn start_in(&mut self, project: Option<PathBuf>) {
        self.activity = Activity::default();
        self.activity.project = project;
    }

    /// What nobody can be shown to have done counts as done for the lead, so that totals are whole.
    pub fn attribute(&mut self) {
        let is_delegated = self.is_subagent || self.owner.is_none();
        if self.activity.work.is_delegated != is_delegated {
            Arc::make_mut(&mut self.activity.work).is_delegated = is_delegated;
        }
    }

    /// Bytes read, and bytes in all.
    pub fn progress(&self) -> (u64, u64) {
        (self.follower.offset(), self.file.length())
    }

    /// Only its newest rows.
    pub fn of_tail(path: PathBuf) -> Self {
        let whole = Self::new(path, None);
        Self {
            follower: Follower::of_tail(whole.file.path(), TAIL).unwrap_or(whole.follower),
            ..whole
        }
    }

    /// Reads to the end, and returns the mail on the way.
    pub fn catch_up(&mut self) -> Vec<Mail> {
        self.notice(&ChangedPaths::everywhere());
        let mut mail = Vec::new();
        while self.behind {
            mail.append(&mut self.advance(&mut Vec::new()));
        }
        mail
    }

    pub fn notice(&mut self, changed_paths: &ChangedPaths) {
        self.behind |= self.file.changed(changed_paths);
    }

    /// Reads the next slice, and returns the mail in it.
    pub fn advance(&mut self, out: &mut Vec<Change>) -> Vec<Mail> {
        let mut mail = Vec::new();
        let fold = |item: Item<Option<Row>>| {
            item.record
                .into_iter()
                .for_each(|row| self.activity.fold(row, &mut mail, out))
        };
        match self.follower.advance(|row| Ok(Row::read(row)), fold) {
            Ok(progress) => {
                if progress.restarted {
                    self.start_in(self.activity.project.clone());
                }
                self.behind = progress.more;
                out.extend(
                    progress
                        .faults
                        .map(|faults| problems(self.file.path(), faults, false)),
                );
            }
            Err(error) => {
                self.behind = false;
                out.push(problems(
                    self.file.path(),
                    [error.into()],
                    self.activity.last_row.is_some(),
                ));
            }
        }
        self.follower.rest();
        mail
    }
}
