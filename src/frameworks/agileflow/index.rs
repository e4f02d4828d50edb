//! Where the messages of the bus, or of one archive, are.

use std::path::Path;

use super::record::{self, Kind, Record};
use crate::files::Item;
use crate::model::{Change, LogFile, MessageKey, Time};

/// Starts a file's index anew.
pub fn log(path: &Path, is_archive: bool) -> Change {
    Change::Log(LogFile {
        path: path.to_owned(),
        is_archive,
        decode: record::decode,
        added_words: Some(record::ADDED_WORDS),
    })
}

#[derive(Default)]
pub struct Index {
    keys: Vec<MessageKey>,
    /// Keys never go back in time, so that the index is in file order and sorted at once.
    clock: Time,
}

impl Index {
    pub fn add(&mut self, Item { offset, record }: &Item<Record>) {
        if record.kind != Kind::EmptyTwin {
            self.clock = record.time.map_or(self.clock, |time| time.max(self.clock));
            self.keys.push(MessageKey {
                time: self.clock,
                place: *offset,
            });
        }
    }

    /// What has been added since the last call. `end` is the offset just past it.
    pub fn publish(&mut self, end: u64) -> Change {
        Change::Logged {
            keys: std::mem::take(&mut self.keys),
            end,
        }
    }
}
