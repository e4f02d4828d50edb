//! Reads the records that rotation has moved out of the bus and into `bus/archive`.

use std::path::{Path, PathBuf};

use super::Part;
use super::message_index::{MessageIndex, log_file};
use super::record::Record;
use crate::files::{self, Follower};
use crate::model::{Snapshot, TeamInfo, Updates};
use crate::sources::FileProblems;

/// The bus's archive files. Each is read once, a slice at a time, and reported as a part of its own.
pub struct Archives {
    folder: PathBuf,
    info: TeamInfo,
    /// The files that are still to be read, with the oldest last.
    unread: Vec<Follower>,
    /// The index of the file that is being read.
    index: MessageIndex,
    /// The problems of the file that is being read.
    problems: FileProblems,
    /// The files that have a part on the board.
    reported: Vec<PathBuf>,
    /// The length of all the files together.
    pub bytes: u64,
}

impl Archives {
    pub fn new(bus: &Path, project: &Path) -> Self {
        Self {
            folder: bus.with_file_name("archive"),
            info: Part::Archive.info(project),
            problems: FileProblems::default(),
            unread: Vec::new(),
            index: MessageIndex::default(),
            reported: Vec::new(),
            bytes: 0,
        }
    }

    /// Lists the files again, and starts from the oldest.
    pub fn rewind(&mut self) {
        let mut paths: Vec<PathBuf> = files::list(&self.folder)
            .filter(|path| path.extension() == Some("jsonl".as_ref()))
            .collect();
        // A file's name starts with its year and month, so the names sort by age.
        paths.sort();
        let found = paths.iter().flat_map(|path| path.metadata());
        self.bytes = found.map(|file| file.len()).sum();
        self.unread = paths.into_iter().rev().map(Follower::new).collect();
        self.index = MessageIndex::default();
        self.problems = FileProblems::default();
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Gives `apply` the next slice of records. A file's messages are reported once it is all read.
    pub fn read_slice(&mut self, mut apply: impl FnMut(&Record) + Send, updates: &mut Updates) {
        let Some(follower) = self.unread.last_mut() else {
            return;
        };
        let path = follower.path().to_owned();
        let progress = follower.advance_checked(Record::read, |item| {
            apply(&item.record);
            self.index.add(&item);
            item.record.unreadable_time.map(|fault| *fault)
        });
        let end = follower.offset();
        let (faults, has_more) = match progress {
            Ok(progress) if progress.restarted => {
                self.index = MessageIndex::default();
                (progress.faults, true)
            }
            Ok(progress) => (progress.faults, progress.more),
            Err(error) => (Some(vec![error.into()]), false),
        };

        if let Some(faults) = faults {
            self.problems.set(&path, faults, false);
        }
        if has_more {
            return;
        }
        self.unread.pop();
        let part = Part::Archive.id(&path);
        let mut snapshot = Snapshot::new(self.info.clone());
        snapshot.problems = std::mem::take(&mut self.problems).to_vec();
        updates.set_snapshot(part, snapshot);
        updates.start_log(part, log_file(&path, true));
        updates.extend_log(part, self.index.take_keys(), end);
        if !self.reported.contains(&path) {
            self.reported.push(path);
        }
    }

    /// Takes every archive off the board.
    pub fn remove_parts(&mut self, updates: &mut Updates) {
        for path in self.reported.drain(..) {
            updates.remove(Part::Archive.id(&path));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_that_is_replaced_while_it_is_read_is_indexed_afresh() {
        let project = tempfile::tempdir().unwrap();
        let file = project.path().join("archive/2026-01.jsonl");
        let record = serde_json::json!({"from": "api", "text": "word ".repeat(1_000)});
        let line = format!("{record}\n");
        std::fs::create_dir(project.path().join("archive")).unwrap();
        std::fs::write(&file, line.repeat(1_000)).unwrap();
        let mut archives = Archives::new(&project.path().join("log.jsonl"), project.path());
        let mut updates = Updates::default();
        archives.rewind();
        archives.read_slice(|_| {}, &mut updates);
        assert!(archives.has_unread() && updates.parts.is_empty());

        std::fs::write(&file, line.repeat(2)).unwrap();
        while archives.has_unread() {
            archives.read_slice(|_| {}, &mut updates);
        }
        let keys = &updates.parts[0].log.as_ref().unwrap().keys;
        let offsets: Vec<u64> = keys.iter().map(|key| key.place).collect();
        assert_eq!(offsets, [0, line.len() as u64]);
    }
}
