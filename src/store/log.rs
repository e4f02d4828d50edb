//! A log's messages as an index of offsets. A message takes sixteen bytes of memory however long it
//! is, and is read from the file again whenever it is shown or searched.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use rayon::prelude::*;

use super::Revision;
use crate::files::{self, RECORD_LIMIT};
use crate::model::{Filter, LogFile, Message, MessageKey};

/// Records that start within this many bytes of each other are fetched in one read.
const BLOCK_BYTES: u64 = 64 << 10;
/// How many records one thread decodes at a time.
const RECORDS_PER_JOB: usize = 1024;

/// Where each message of one log file is. A key's `place` is its record's offset in the file.
pub struct LogIndex {
    file: LogFile,
    /// Kept open, so that what was indexed can be shown even once its path cannot be read.
    handle: Option<Arc<File>>,
    /// In file order, which is also key order.
    keys: Vec<MessageKey>,
    /// The offset just past the last indexed record.
    end: u64,
    /// Differs between an index and the one that replaces it.
    pub generation: Revision,
}

impl LogIndex {
    pub fn new(file: LogFile, generation: Revision) -> Self {
        Self {
            handle: files::open(&file.path)
                .ok()
                .map(|(handle, _)| Arc::new(handle)),
            file,
            keys: Vec::new(),
            end: 0,
            generation,
        }
    }

    /// Adds the keys of the records that have been read since, up to the offset `end`.
    pub fn extend(&mut self, keys: Vec<MessageKey>, end: u64) {
        if self.keys.is_empty() {
            // The first batch is the whole history, which is too large to copy.
            self.keys = keys;
        } else {
            self.keys.extend(keys);
        }
        self.end = end;
    }

    /// An index of only some of the records, for another thread to read.
    pub fn slice(&self, records: Range<usize>) -> Self {
        Self {
            file: self.file.clone(),
            handle: self.handle.clone(),
            end: self
                .keys
                .get(records.end)
                .map_or(self.end, |next| next.place),
            keys: self.keys[records].to_vec(),
            generation: self.generation,
        }
    }

    pub fn is_archive(&self) -> bool {
        self.file.is_archive
    }

    pub fn keys(&self) -> &[MessageKey] {
        &self.keys
    }

    /// Reads the messages with these keys, which must be sorted, and returns what `pick` makes of each
    /// one that passes the filter. A message that is no longer in the file is left out.
    pub fn read<T: Send>(
        &self,
        keys: &[MessageKey],
        filter: &Filter,
        pick: impl Fn(Message) -> Option<T> + Sync,
    ) -> Vec<T> {
        let select = |message: Message| {
            if !filter.admits(&message) {
                return None;
            }
            pick(message)
        };
        if keys.len() <= RECORDS_PER_JOB {
            return self.read_on_this_thread(keys, select);
        }
        keys.par_chunks(RECORDS_PER_JOB)
            .flat_map_iter(|keys| self.read_on_this_thread(keys, select))
            .collect()
    }

    fn read_on_this_thread<T>(
        &self,
        mut keys: &[MessageKey],
        select: impl Fn(Message) -> Option<T>,
    ) -> Vec<T> {
        let Some(file) = &self.handle else {
            return Vec::new();
        };
        let mut selected = Vec::new();
        let mut block = Vec::new();
        while let Some(first) = keys.first() {
            let start = first.place;
            let count = keys.partition_point(|key| key.place - start < BLOCK_BYTES);
            let (in_block, rest) = keys.split_at(count);
            keys = rest;

            let end = self.end_of(in_block[count - 1]);
            block.resize(end.saturating_sub(start) as usize, 0);
            if file.read_exact_at(&mut block, start).is_err() {
                continue;
            }
            for &key in in_block {
                if let Some(bytes) = block.get((key.place - start) as usize..)
                    && let Some(message) = (self.file.decode)(key, bytes)
                    && let Some(item) = select(message)
                {
                    selected.push(item);
                }
            }
        }
        selected
    }

    /// An offset at or after the end of a record: where the next one starts, within the size limit.
    fn end_of(&self, record: MessageKey) -> u64 {
        let next_index = self.keys.partition_point(|key| *key <= record);
        let next_start = self.keys.get(next_index).map_or(self.end, |key| key.place);
        next_start.min(record.place + RECORD_LIMIT as u64)
    }
}
