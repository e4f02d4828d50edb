//! Where each message is in the bus, or in one of its archives.

use std::path::Path;

use super::record::{self, Kind, Record};
use crate::files::LogRecord;
use crate::model::{LogFile, MessageKey, Time};

/// The bus, or one of its archives, as a log that the store can read messages from.
pub fn log_file(path: &Path, is_archive: bool) -> LogFile {
    LogFile {
        path: path.to_owned(),
        is_archive,
        decode: record::decode_message,
    }
}

/// The keys of the messages that have been read and not yet reported.
#[derive(Default)]
pub struct MessageIndex {
    keys: Vec<MessageKey>,
    /// A record with no time, or an earlier one, gets this time in its key. Keys are then sorted in
    /// the file's own order.
    latest_time: Time,
}

impl MessageIndex {
    pub fn add(&mut self, item: &LogRecord<Record>) {
        if item.record.kind == Kind::EmptyCopy {
            return;
        }
        if let Some(time) = item.record.time {
            self.latest_time = self.latest_time.max(time);
        }
        self.keys.push(MessageKey {
            time: self.latest_time,
            place: item.offset,
        });
    }

    /// The keys that have been added since the last call.
    pub fn take_keys(&mut self) -> Vec<MessageKey> {
        std::mem::take(&mut self.keys)
    }
}
