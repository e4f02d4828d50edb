//! Follows the bus: indexes its messages by offset and folds its records into a board.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use super::Part;
use super::archives::Archives;
use super::index::{Index, log};
use super::ledger::Ledger;
use super::record::Record;
use super::write::Line;
use crate::files::{self, ChangedPaths, Follower, WatchedFile};
use crate::model::{Change, Changes, TeamHead, TeamId, TeamState, Time};
use crate::sources::fields::problems;

/// How much of a long log's end is shown while the rest is indexed.
const PREVIEW: u64 = 64 << 10;
/// A bus has no process to check, so it counts as live while records are this fresh.
const RECENT: Duration = Duration::from_secs(30 * 60);

pub struct Bus {
    pub id: TeamId,
    head: TeamHead,
    file: WatchedFile,
    follower: Follower,
    archives: Option<Archives>,
    pub ledger: Ledger,
    /// What has not been published.
    index: Index,
    phase: Phase,
    /// There is more to read.
    pub is_behind: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Absent,
    /// Reading history. Nothing of it is published until it is whole, since a plan from the
    /// start of the log has most likely been answered further on.
    Indexing,
    Following,
}

impl Bus {
    pub fn new(path: &Path, project: &Path, has_archives: bool) -> Self {
        Self {
            id: Part::Bus.id(path),
            head: Part::Bus.head(project),
            archives: has_archives.then(|| Archives::new(path, project)),
            file: WatchedFile::new(path.to_owned()),
            follower: Follower::new(path.to_owned()),
            ledger: Ledger::default(),
            index: Index::default(),
            phase: Phase::Absent,
            is_behind: false,
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn exists(&self) -> bool {
        self.phase != Phase::Absent
    }

    pub fn is_indexing(&self) -> bool {
        self.phase == Phase::Indexing && self.is_behind
    }

    /// Says whether it read anything.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        now: Time,
        changes: &mut Changes,
    ) -> bool {
        let mut out = Vec::new();
        let is_due = self.file.changed(changed_paths) || self.is_behind;
        if is_due && let Err(error) = self.read(&mut out, changes) {
            self.is_behind = false;
            out.push(problems(
                self.path(),
                [error.into()],
                self.phase == Phase::Following,
            ));
        }
        let state = self.state(now);
        if self.exists() && state != self.head.state {
            self.head.state = state;
            out.push(Change::from(self.head.clone()));
        }
        changes.extend(out.into_iter().map(|change| (self.id, change)));
        is_due
    }

    pub fn forget(&mut self, changes: &mut Changes) {
        changes.push((self.id, Change::Forget));
        self.archives
            .iter_mut()
            .for_each(|archives| archives.forget(changes));
    }

    /// Starts over, showing the newest messages at once if there is more to read than they.
    fn begin(&mut self, out: &mut Vec<Change>, changes: &mut Changes) {
        self.follower = Follower::new(self.path().to_owned());
        (self.ledger, self.index) = Default::default();
        self.is_behind = files::is_present(self.path());
        self.phase = if self.is_behind {
            Phase::Indexing
        } else {
            Phase::Absent
        };
        if !self.is_behind {
            return self.forget(changes);
        }
        out.extend([Change::Forget, Change::from(self.head.clone())]);
        let has_history = self.archives.as_mut().is_some_and(Archives::rewind);
        let whole = || has_history.then(|| Follower::new(self.path().to_owned()));
        let mut newest = Index::default();
        if let Some(mut tail) = Follower::of_tail(self.path(), PREVIEW).or_else(whole)
            && let Ok(progress) = tail.advance(Record::read, |item| newest.add(&item))
        {
            out.extend([log(self.path(), false), newest.publish(progress.end)]);
        }
    }

    fn read(&mut self, out: &mut Vec<Change>, changes: &mut Changes) -> io::Result<()> {
        if self.phase == Phase::Absent {
            self.begin(out, changes);
            return Ok(());
        }
        // Rotation moves a plan that nobody has answered like any other line.
        let fold = |record: &Record| self.ledger.fold(record, self.id);
        if self
            .archives
            .as_mut()
            .is_some_and(|archives| archives.advance(fold, changes))
        {
            return Ok(());
        }
        let progress = self.follower.advance_checked(Record::read, |item| {
            self.ledger.fold(&item.record, self.id);
            self.index.add(&item);
            item.record.unreadable_time.map(|fault| *fault)
        })?;
        if progress.restarted {
            self.begin(out, changes);
            return Ok(());
        }
        self.is_behind = progress.more;

        out.extend(
            progress
                .faults
                .map(|faults| problems(self.file.path(), faults, false)),
        );
        if self.phase == Phase::Indexing {
            if self.is_behind {
                return Ok(());
            }
            out.push(log(self.path(), false));
            self.phase = Phase::Following;
            self.follower.rest();
        }
        out.push(self.index.publish(progress.end));
        out.extend(self.ledger.publish(self.id));
        Ok(())
    }

    /// Keeps other wavedeck processes from deciding until it is dropped. Like AgileFlow's own
    /// bridge, it makes the bus's folder if there is none.
    pub fn take_turn(&self) -> anyhow::Result<File> {
        let folder = self.path().parent().unwrap_or(self.path());
        let turn = files::create_dir_all(folder).and_then(|()| files::exclusive(folder));
        turn.with_context(|| self.cannot_write())
    }

    pub fn append(&self, lines: &[Line], now: Time) -> anyhow::Result<()> {
        // AgileFlow's reader merges lines that are equal in time, sender and type.
        let repeats = self
            .ledger
            .last_time
            .filter(|&last| last >= now && last - now < Duration::from_secs(1));
        let first = repeats.map_or(now.0, |last| last.0 + 1);
        let records: Vec<String> = lines
            .iter()
            .zip(first..)
            .map(|(line, time)| line.json(Time(time)))
            .collect();
        files::ensure_file(self.path())
            .and_then(|()| files::append_line(self.path(), &records.join("\n")))
            .with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.path().display())
    }

    fn state(&self, now: Time) -> TeamState {
        match self.ledger.last_time {
            _ if self.phase != Phase::Following => self.head.state,
            _ if self.ledger.stopped => TeamState::Ended,
            Some(time) if now - time < RECENT => TeamState::Live,
            _ => TeamState::Unknown,
        }
    }
}
