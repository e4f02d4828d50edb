//! A log's messages as an index of offsets: sixteen bytes each, however long they are.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use memchr::memmem;
use rayon::prelude::*;

use crate::files::{self, RECORD_LIMIT};
use crate::model::{Filter, LogFile, Message, MessageKey};

/// Records this close together are fetched in one read.
const BLOCK: u64 = 64 << 10;
/// How many records one thread decodes at a time.
const SHARE: usize = 1024;

pub struct LogIndex {
    file: LogFile,
    /// Kept open, so that what was indexed can be shown even once its path cannot be read.
    handle: Option<Arc<File>>,
    /// In file order, which is also key order.
    keys: Vec<MessageKey>,
    end: u64,
    /// Differs between an index and the one that replaces it.
    pub generation: u64,
}

impl LogIndex {
    pub fn new(file: LogFile, generation: u64) -> Self {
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

    pub fn extend(&mut self, mut keys: Vec<MessageKey>, end: u64) {
        if self.keys.is_empty() {
            self.keys = keys;
        } else {
            self.keys.append(&mut keys);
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

    /// Reads the messages with these keys, which must be in order, and keeps what `pick` gives of those
    /// that pass the filter. One that has been rotated away since it was indexed is left out.
    pub fn read<T: Send>(
        &self,
        keys: &[MessageKey],
        filter: &Filter,
        pick: impl Fn(Message) -> Option<T> + Sync,
    ) -> Vec<T> {
        let Some(file) = &self.handle else {
            return Vec::new();
        };
        let clue = self.file.added_words.and_then(|words| filter.clue(words));
        let read_share = |mut keys: &[MessageKey]| {
            let (mut picked, mut block, mut lowered) = (Vec::new(), Vec::new(), Vec::new());
            while let Some(first) = keys.first() {
                let near;
                (near, keys) =
                    keys.split_at(keys.partition_point(|key| key.place - first.place < BLOCK));
                block.resize(
                    self.end_of(near[near.len() - 1])
                        .saturating_sub(first.place) as usize,
                    0,
                );
                if file.read_exact_at(&mut block, first.place).is_ok() {
                    let likely = clue
                        .as_ref()
                        .map(|clue| likely(near, &block, clue, &mut lowered));
                    let decode = |key: &MessageKey| {
                        (self.file.decode)(*key, block.get((key.place - first.place) as usize..)?)
                    };
                    picked.extend(
                        likely
                            .as_deref()
                            .unwrap_or(near)
                            .iter()
                            .filter_map(decode)
                            .filter(|message| filter.admits(message))
                            .filter_map(&pick),
                    );
                }
            }
            picked
        };
        match keys.len() {
            ..=SHARE => read_share(keys),
            _ => keys.par_chunks(SHARE).flat_map_iter(read_share).collect(),
        }
    }

    fn end_of(&self, record: MessageKey) -> u64 {
        let next = self
            .keys
            .get(self.keys.partition_point(|key| *key <= record));
        next.map_or(self.end, |next| next.place)
            .min(record.place + RECORD_LIMIT as u64)
    }
}

/// The records in a block that have the clue, or an escape that could stand for part of it.
fn likely(keys: &[MessageKey], block: &[u8], clue: &str, lowered: &mut Vec<u8>) -> Vec<MessageKey> {
    lowered.clear();
    lowered.extend(block.iter().map(u8::to_ascii_lowercase));
    let places = memmem::find_iter(lowered, clue).chain(memmem::find_iter(lowered, "\\u"));
    let record_at = |place: usize| {
        keys[keys.partition_point(|key| key.place <= keys[0].place + place as u64) - 1]
    };
    let mut likely: Vec<MessageKey> = places.map(record_at).collect();
    likely.sort_unstable();
    likely.dedup();
    likely
}
