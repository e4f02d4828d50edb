//! The records that rotation has moved out of the bus.

use std::path::{Path, PathBuf};

use super::Part;
use super::index::{Index, log};
use super::record::Record;
use crate::files::{self, Follower};
use crate::model::{Change, Changes, TeamHead};
use crate::sources::fields::problems;

pub struct Archives {
    folder: PathBuf,
    head: TeamHead,
    /// The oldest is last.
    unread: Vec<Follower>,
    index: Index,
    listed: Vec<PathBuf>,
}

impl Archives {
    pub fn new(bus: &Path, project: &Path) -> Self {
        Self {
            folder: bus.with_file_name("archive"),
            head: Part::Archive.head(project),
            unread: Vec::new(),
            index: Index::default(),
            listed: Vec::new(),
        }
    }

    /// Starts again from the oldest, and says whether there is any. Their names sort by month.
    pub fn rewind(&mut self) -> bool {
        let is_log = |path: &PathBuf| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        };
        let mut paths = Vec::from_iter(files::list(&self.folder).filter(is_log));
        paths.sort_by(|a, b| b.cmp(a));
        self.unread = paths.into_iter().map(Follower::new).collect();
        self.index = Index::default();
        !self.unread.is_empty()
    }

    /// Gives `fold` the next slice of records, unless all have been read.
    pub fn advance(&mut self, mut fold: impl FnMut(&Record) + Send, changes: &mut Changes) -> bool {
        let Some(follower) = self.unread.last_mut() else {
            return false;
        };
        let path = follower.path().to_owned();
        let mut out = Vec::new();
        let progress = follower.advance_checked(Record::read, |item| {
            fold(&item.record);
            self.index.add(&item);
            item.record.unreadable_time.map(|fault| *fault)
        });
        let end = follower.offset();
        let (faults, has_more) = match progress {
            Ok(progress) if progress.restarted => {
                self.index = Index::default();
                (progress.faults, true)
            }
            Ok(progress) => (progress.faults, progress.more),
            Err(error) => (Some(vec![error.into()]), false),
        };
        out.extend(faults.map(|faults| problems(&path, faults, false)));
        if !has_more {
            self.unread.pop();
            out.extend([
                Change::from(self.head.clone()),
                log(&path, true),
                self.index.publish(end),
            ]);
        }
        let id = Part::Archive.id(&path);
        changes.extend(out.into_iter().map(|change| (id, change)));
        if !self.listed.contains(&path) {
            self.listed.push(path);
        }
        true
    }

    pub fn forget(&mut self, changes: &mut Changes) {
        changes.extend(
            self.listed
                .drain(..)
                .map(|path| (Part::Archive.id(&path), Change::Forget)),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_that_is_replaced_while_it_is_read_is_indexed_afresh() {
        let project = tempfile::tempdir().unwrap();
        let file = project.path().join("archive/2026-01.jsonl");
        let line = format!(
            "{}\n",
            serde_json::json!({"from": "api", "text": "word ".repeat(1_000)})
        );
        std::fs::create_dir(project.path().join("archive")).unwrap();
        std::fs::write(&file, line.repeat(1_000)).unwrap();
        let (mut archives, mut changes) = (
            Archives::new(&project.path().join("log.jsonl"), project.path()),
            Vec::new(),
        );
        assert!(archives.rewind() && archives.advance(|_| {}, &mut changes) && changes.is_empty());

        std::fs::write(&file, line.repeat(2)).unwrap();
        while archives.advance(|_| {}, &mut changes) {}
        let Some((_, Change::Logged { keys, .. })) = changes.pop() else {
            panic!("it was not indexed")
        };
        assert_eq!(
            Vec::from_iter(keys.iter().map(|key| key.place)),
            [0, line.len() as u64]
        );
    }
}
