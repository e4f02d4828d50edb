//! Follows the bus, which is a log of JSON records, and appends the person's lines to it.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use super::archives::Archives;
use super::bus_line::BusLine;
use super::bus_state::BusState;
use super::message_index::{MessageIndex, start_log};
use super::record::Record;
use super::{Part, report};
use crate::files::{self, ChangedPaths, Follower, WatchedFile};
use crate::model::{Change, Changes, PartId, TeamHead, TeamState, Time};
use crate::sources::fields::problems;

/// How many bytes at the end of a long log are shown while the rest is indexed.
const PREVIEW_BYTES: u64 = 64 << 10;
/// A bus has no process to check, so its team counts as live for this long after a record.
const LIVE_FOR: Duration = Duration::from_secs(30 * 60);

/// The bus file and what has been read from it.
pub struct Bus {
    pub id: PartId,
    head: TeamHead,
    file: WatchedFile,
    follower: Follower,
    /// `None` for a bus file that the user named, which is shown by itself.
    archives: Option<Archives>,
    pub state: BusState,
    index: MessageIndex,
    phase: Phase,
    /// There is more to read, even if the file does not change again.
    pub has_unread: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// There is no bus file.
    Absent,
    /// Old records are being read. Nothing is published until they all are, because a plan from
    /// the start of the log has most likely been answered further on.
    Indexing,
    /// New records are published as they come.
    Following,
}

impl Bus {
    pub fn new(path: &Path, project: &Path, has_archives: bool) -> Self {
        Self {
            id: Part::Bus.id(path),
            head: Part::Bus.head(project),
            file: WatchedFile::new(path.to_owned()),
            follower: Follower::new(path.to_owned()),
            archives: has_archives.then(|| Archives::new(path, project)),
            state: BusState::default(),
            index: MessageIndex::default(),
            phase: Phase::Absent,
            has_unread: false,
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn exists(&self) -> bool {
        self.phase != Phase::Absent
    }

    pub fn is_indexing(&self) -> bool {
        self.phase == Phase::Indexing && self.has_unread
    }

    /// Reads the next slice if there may be one. Returns whether it tried to.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        now: Time,
        changes: &mut Changes,
    ) -> bool {
        let should_read = self.file.changed(changed_paths) || self.has_unread;
        if should_read && let Err(error) = self.read_slice(changes) {
            self.has_unread = false;
            let is_stale = self.phase == Phase::Following;
            changes.push((self.id, problems(self.path(), [error.into()], is_stale)));
        }
        if self.phase == Phase::Following && self.team_state(now) != self.head.state {
            self.head.state = self.team_state(now);
            changes.push((self.id, Change::from(self.head.clone())));
        }
        should_read
    }

    /// Takes the bus and its archives off the board.
    pub fn forget(&mut self, changes: &mut Changes) {
        changes.push((self.id, Change::Forget));
        if let Some(archives) = &mut self.archives {
            archives.forget(changes);
        }
    }

    fn read_slice(&mut self, changes: &mut Changes) -> io::Result<()> {
        if self.phase == Phase::Absent {
            self.start_over(changes);
            return Ok(());
        }
        // Archives count towards the state, because rotation also moves plans that are still open.
        if let Some(archives) = &mut self.archives
            && archives.has_unread()
        {
            archives.read_slice(|record| self.state.apply(record, self.id), changes);
            return Ok(());
        }
        let progress = self.follower.advance_checked(Record::read, |item| {
            self.state.apply(&item.record, self.id);
            self.index.add(&item);
            item.record.unreadable_time.map(|fault| *fault)
        })?;
        if progress.restarted {
            self.start_over(changes);
            return Ok(());
        }
        self.has_unread = progress.more;
        if let Some(faults) = progress.faults {
            changes.push((self.id, problems(self.path(), faults, false)));
        }
        if self.is_indexing() {
            return Ok(());
        }
        if self.phase == Phase::Indexing {
            self.phase = Phase::Following;
            self.follower.rest();
            changes.push((self.id, start_log(self.path(), false)));
        }
        changes.push((self.id, self.index.take_change(progress.end)));
        report(self.id, self.state.take_changes(self.id), changes);
        Ok(())
    }

    /// Drops all that was read, because the file has appeared, been replaced or gone.
    fn start_over(&mut self, changes: &mut Changes) {
        self.follower = Follower::new(self.path().to_owned());
        self.state = BusState::default();
        self.index = MessageIndex::default();
        if !files::is_present(self.path()) {
            self.phase = Phase::Absent;
            self.has_unread = false;
            self.forget(changes);
            return;
        }
        self.phase = Phase::Indexing;
        self.has_unread = true;
        if let Some(archives) = &mut self.archives {
            archives.rewind();
        }
        changes.push((self.id, Change::Forget));
        changes.push((self.id, Change::from(self.head.clone())));
        self.show_preview(changes);
    }

    /// Publishes the newest messages at once, if there are older ones to index first.
    fn show_preview(&self, changes: &mut Changes) {
        let has_archives = self.archives.as_ref().is_some_and(Archives::has_unread);
        let mut follower = match Follower::of_tail(self.path(), PREVIEW_BYTES) {
            Some(tail) => tail,
            None if has_archives => Follower::new(self.path().to_owned()),
            None => return,
        };
        let mut newest = MessageIndex::default();
        if let Ok(progress) = follower.advance(Record::read, |item| newest.add(&item)) {
            changes.push((self.id, start_log(self.path(), false)));
            changes.push((self.id, newest.take_change(progress.end)));
        }
    }

    fn team_state(&self, now: Time) -> TeamState {
        if self.state.is_stopped {
            return TeamState::Ended;
        }
        match self.state.last_time {
            Some(time) if now - time < LIVE_FOR => TeamState::Live,
            _ => TeamState::Unknown,
        }
    }

    /// Keeps other wavedeck processes from deciding until the result is dropped. It makes the bus's
    /// folder if there is none, as AgileFlow's own writer does.
    pub fn lock(&self) -> anyhow::Result<File> {
        let folder = self.path().parent().unwrap_or(self.path());
        files::create_dir_all(folder).with_context(|| self.write_error())?;
        files::exclusive(folder).with_context(|| self.write_error())
    }

    /// Appends the lines in one write, each a millisecond later than the one before, because
    /// AgileFlow's reader merges lines that have the same time, sender and type.
    pub fn append(&self, lines: &[BusLine], now: Time) -> anyhow::Result<()> {
        const MILLISECOND: Duration = Duration::from_millis(1);
        let mut time = match self.state.last_time {
            // The last append may have run a little ahead of the clock.
            Some(last) if last >= now && last - now < Duration::from_secs(1) => last + MILLISECOND,
            _ => now,
        };
        let mut records = Vec::new();
        for line in lines {
            records.push(line.to_json(time));
            time = time + MILLISECOND;
        }
        files::ensure_file(self.path()).with_context(|| self.write_error())?;
        files::append_line(self.path(), &records.join("\n")).with_context(|| self.write_error())
    }

    fn write_error(&self) -> String {
        format!("cannot write to {}", self.path().display())
    }
}
