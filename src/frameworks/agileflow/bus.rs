//! Follows the bus, which is a log of JSON records, and appends the person's lines to it.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use super::Part;
use super::archives::Archives;
use super::bus_line::BusLine;
use super::bus_state::BusState;
use super::message_index::{MessageIndex, log_file};
use super::record::Record;
use crate::files::{self, ChangedPaths, Follower, WatchedFile};
use crate::model::{PartId, Snapshot, TeamInfo, TeamState, Time, Updates};
use crate::sources::FileProblems;

/// How many bytes at the end of a long log are shown while the rest is indexed.
const PREVIEW_BYTES: u64 = 64 << 10;
/// A bus has no process to check, so its team counts as live for this long after a record.
const LIVE_FOR: Duration = Duration::from_secs(30 * 60);

/// The bus file and what has been read from it.
pub struct Bus {
    pub id: PartId,
    info: TeamInfo,
    problems: FileProblems,
    file: WatchedFile,
    follower: Follower,
    /// `None` for a bus file that the user named, which is shown by itself.
    archives: Option<Archives>,
    pub state: BusState,
    index: MessageIndex,
    phase: Phase,
    /// Something in the snapshot may have changed since the last one.
    pub is_outdated: bool,
    /// There is more to read, even if the file does not change again.
    pub has_unread: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// There is no bus file.
    Absent,
    /// Old records are being read. Nothing is reported until they all are, because a plan from
    /// the start of the log has most likely been answered further on.
    Indexing,
    /// New records are reported as they come.
    Following,
}

impl Bus {
    pub fn new(path: &Path, project: &Path, has_archives: bool) -> Self {
        Self {
            id: Part::Bus.id(path),
            info: Part::Bus.info(project),
            problems: FileProblems::default(),
            file: WatchedFile::new(path.to_owned()),
            follower: Follower::new(path.to_owned()),
            archives: has_archives.then(|| Archives::new(path, project)),
            state: BusState::default(),
            index: MessageIndex::default(),
            phase: Phase::Absent,
            is_outdated: false,
            has_unread: false,
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The length of the bus and its archives.
    pub fn bytes(&self) -> u64 {
        self.file.length() + self.archives.as_ref().map_or(0, |archives| archives.bytes)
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
        updates: &mut Updates,
    ) -> bool {
        let should_read = self.file.changed(changed_paths) || self.has_unread;
        if should_read && let Err(error) = self.read_slice(updates) {
            self.has_unread = false;
            let is_stale = self.phase == Phase::Following;
            self.problems
                .set(self.file.path(), [error.into()], is_stale);
        }
        if self.phase == Phase::Following && self.team_state(now) != self.info.state {
            self.info.state = self.team_state(now);
            self.is_outdated = true;
        }
        self.is_outdated |= should_read;
        should_read
    }

    /// Hands over a snapshot, if there is a bus and it may have changed.
    pub fn report(&mut self, updates: &mut Updates) {
        if !self.is_outdated || !self.exists() {
            return;
        }
        self.is_outdated = false;
        let mut snapshot = Snapshot::new(self.info.clone());
        snapshot.problems = self.problems.to_vec();
        snapshot.requests = self.state.escalations.requests().cloned().collect();
        if self.phase == Phase::Following {
            self.state.add_to(&mut snapshot, self.id);
        }
        updates.set_snapshot(self.id, snapshot);
    }

    /// Takes the bus and its archives off the board.
    pub fn remove_parts(&mut self, updates: &mut Updates) {
        updates.remove(self.id);
        if let Some(archives) = &mut self.archives {
            archives.remove_parts(updates);
        }
    }

    fn read_slice(&mut self, updates: &mut Updates) -> io::Result<()> {
        if self.phase == Phase::Absent {
            self.start_over(updates);
            return Ok(());
        }
        // Archives count towards the state, because rotation also moves plans that are still open.
        if let Some(archives) = &mut self.archives
            && archives.has_unread()
        {
            archives.read_slice(|record| self.state.apply(record, self.id), updates);
            return Ok(());
        }
        let progress = self.follower.advance_checked(Record::read, |item| {
            self.state.apply(&item.record, self.id);
            self.index.add(&item);
            item.record.unreadable_time.map(|fault| *fault)
        })?;
        if progress.restarted {
            self.start_over(updates);
            return Ok(());
        }
        self.has_unread = progress.more;
        if let Some(faults) = progress.faults {
            self.problems.set(self.file.path(), faults, false);
        }
        if self.is_indexing() {
            return Ok(());
        }
        if self.phase == Phase::Indexing {
            self.phase = Phase::Following;
            self.follower.free_buffer();
            updates.start_log(self.id, log_file(self.path(), false));
        }
        updates.extend_log(self.id, self.index.take_keys(), progress.end);
        Ok(())
    }

    /// Drops all that was read, because the file has appeared, been replaced or gone.
    fn start_over(&mut self, updates: &mut Updates) {
        self.follower = Follower::new(self.path().to_owned());
        self.state = BusState::default();
        self.index = MessageIndex::default();
        self.problems = FileProblems::default();
        if !files::is_present(self.path()) {
            self.phase = Phase::Absent;
            self.has_unread = false;
            self.remove_parts(updates);
            return;
        }
        self.phase = Phase::Indexing;
        self.has_unread = true;
        if let Some(archives) = &mut self.archives {
            archives.rewind();
        }
        updates.remove(self.id);
        self.show_preview(updates);
    }

    /// Reports the newest messages at once, if there are older ones to index first.
    fn show_preview(&self, updates: &mut Updates) {
        let has_archives = self.archives.as_ref().is_some_and(Archives::has_unread);
        let mut follower = match Follower::of_tail(self.path(), PREVIEW_BYTES) {
            Some(tail) => tail,
            None if has_archives => Follower::new(self.path().to_owned()),
            None => return,
        };
        let mut newest = MessageIndex::default();
        if let Ok(progress) = follower.advance(Record::read, |item| newest.add(&item)) {
            updates.start_log(self.id, log_file(self.path(), false));
            updates.extend_log(self.id, newest.take_keys(), progress.end);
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
        files::lock_folder(folder).with_context(|| self.write_error())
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
