//! Where each entry of a conversation is in its files. No text is kept.

use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::parts::{Part, parts};
use crate::clients::claude::outcome;
use crate::clients::claude::record::Record;
use crate::files::{self, Fault, Follower, LogRecord};
use crate::model::{Digest, EntryKey, EntryKind, Text, Time};

/// A row, by its file's place in the index and its offset in that file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowAddress {
    pub file: usize,
    pub offset: u64,
}

/// Where one entry is.
#[derive(Clone, Copy)]
pub struct Slot {
    pub key: EntryKey,
    pub row: RowAddress,
    /// Which of the row's [`parts`] it is.
    pub part: usize,
    is_call: bool,
    is_failed_event: bool,
    /// The latest time in its file so far, by which several files are merged.
    order: Time,
}

/// Where the result of a call is.
#[derive(Clone, Copy)]
pub struct ResultSlot {
    pub row: RowAddress,
    is_failure: bool,
}

pub struct IndexedFile {
    follower: Follower,
    /// The offset of every row.
    rows: Vec<u64>,
    latest: Time,
    faults: Vec<Fault>,
    error: Option<Fault>,
}

impl IndexedFile {
    pub fn path(&self) -> &Path {
        self.follower.path()
    }

    /// The bytes that have been indexed.
    pub fn bytes(&self) -> Range<u64> {
        let end = self.follower.offset();
        self.rows.first().copied().unwrap_or(end)..end
    }

    /// The bytes of the row that an offset is in.
    pub fn row_around(&self, offset: u64) -> Range<u64> {
        let next = self.rows.partition_point(|&start| start <= offset);
        let start = self.rows[..next].last().copied().unwrap_or(offset);
        start..self.rows.get(next).copied().unwrap_or(self.bytes().end)
    }
}

#[derive(Default)]
pub struct Index {
    pub files: Vec<IndexedFile>,
    /// In the order of the conversation, and each entry once.
    pub slots: Vec<Slot>,
    keys: HashSet<EntryKey>,
    results: HashMap<EntryKey, ResultSlot>,
    /// How many times a file has been replaced, so that everything had to be read again.
    pub restarts: usize,
}

impl Index {
    pub fn of_files(paths: &[Arc<Path>]) -> Self {
        Self::new(paths.iter().map(|path| Follower::new(path.to_path_buf())))
    }

    pub fn new(followers: impl IntoIterator<Item = Follower>) -> Self {
        let file = |follower| IndexedFile {
            follower,
            rows: Vec::new(),
            latest: Time::default(),
            faults: Vec::new(),
            error: None,
        };
        Self {
            files: followers.into_iter().map(file).collect(),
            ..Self::default()
        }
    }

    pub fn catch_up(&mut self) {
        while self.advance() {}
    }

    /// Reads the files in turn until one has more than a slice to read. Says whether one had.
    pub fn advance(&mut self) -> bool {
        let has_more = (0..self.files.len()).any(|file| self.advance_file(file));
        let has_several_paths = self
            .files
            .windows(2)
            .any(|two| two[0].path() != two[1].path());
        if !has_more && has_several_paths {
            self.slots.sort_by_key(|slot| slot.order);
        }
        has_more
    }

    fn advance_file(&mut self, number: usize) -> bool {
        let mut rows = Vec::new();
        let follower = &mut self.files[number].follower;
        let progress = follower.advance(|record| Ok(RowOutline::of(record)), |row| rows.push(row));
        for row in rows {
            self.add_row(number, row);
        }
        let file = &mut self.files[number];
        let progress = match progress {
            Ok(progress) => progress,
            Err(error) => {
                file.error = Some(error.into());
                return false;
            }
        };
        file.error = None;
        if let Some(faults) = progress.faults {
            file.faults = faults;
        }
        if !progress.more {
            file.follower.free_buffer();
        }
        if progress.restarted {
            let paths: Vec<Arc<Path>> = self.files.iter().map(|file| file.path().into()).collect();
            *self = Self {
                restarts: self.restarts + 1,
                ..Self::of_files(&paths)
            };
        }
        progress.more
    }

    fn add_row(&mut self, number: usize, LogRecord { offset, record }: LogRecord<RowOutline>) {
        let file = &mut self.files[number];
        file.rows.push(offset);
        file.latest = file.latest.max(record.time);
        let row = RowAddress {
            file: number,
            offset,
        };
        for (part, outline) in record.parts.into_iter().enumerate() {
            let key = outline.key.unwrap_or_else(|| {
                let place = format!("{} {offset} {part}", file.path().display());
                EntryKey(Digest::of([place.as_str()]))
            });
            // A resumed or branched session repeats rows, with their ids.
            if self.keys.insert(key) {
                self.slots.push(Slot {
                    key,
                    row,
                    part,
                    is_call: outline.is_call,
                    is_failed_event: outline.is_failure,
                    order: file.latest,
                });
            }
        }
        for (call, is_failure) in record.results {
            let result = ResultSlot { row, is_failure };
            self.results.entry(call).or_insert(result);
        }
    }

    pub fn result_of(&self, slot: &Slot) -> Option<ResultSlot> {
        self.results.get(&slot.key).copied()
    }

    /// The rows that have a call whose result is not in the index.
    pub fn calls_without_result(&self) -> HashSet<RowAddress> {
        let lacks_result = |slot: &&Slot| slot.is_call && self.result_of(slot).is_none();
        self.slots
            .iter()
            .filter(lacks_result)
            .map(|slot| slot.row)
            .collect()
    }

    /// The rows that have a result whose call is not in the index.
    pub fn results_without_call(&self) -> HashSet<RowAddress> {
        let lacking = self
            .results
            .iter()
            .filter(|(call, _)| !self.keys.contains(call));
        lacking.map(|(_, result)| result.row).collect()
    }

    pub fn is_failure(&self, slot: &Slot) -> bool {
        slot.is_failed_event || self.result_of(slot).is_some_and(|result| result.is_failure)
    }

    pub fn position(&self, key: EntryKey) -> Option<usize> {
        self.slots.iter().rposition(|slot| slot.key == key)
    }

    /// A row's text. Lines that could not be read as rows may follow it.
    pub fn read_row(&self, row: RowAddress) -> io::Result<String> {
        let file = &self.files[row.file];
        let range = file.row_around(row.offset);
        let length = (range.end - range.start).min(files::RECORD_LIMIT as u64);
        let mut bytes = vec![0; length as usize];
        let (opened, _) = files::open(file.path())?;
        opened.read_exact_at(&mut bytes, range.start)?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// The first thing that could not be read, in a sentence.
    pub fn problem(&self) -> Option<Text> {
        self.files.iter().find_map(|file| {
            let path = file.path().display();
            let text = if !file.path().exists() {
                format!("{path} no longer exists")
            } else if let Some(error) = &file.error {
                format!("{path} cannot be read: {}", error.text)
            } else {
                format!("a row of {path} is left out: {}", file.faults.first()?.text)
            };
            Some(Text::line(&text))
        })
    }
}

/// What the index keeps of a row.
struct RowOutline {
    time: Time,
    parts: Vec<PartOutline>,
    /// The key of each call whose result is in the row, and whether the call failed.
    results: Vec<(EntryKey, bool)>,
}

struct PartOutline {
    /// `None` when the row has no id.
    key: Option<EntryKey>,
    is_call: bool,
    is_failure: bool,
}

impl RowOutline {
    fn of(record: &Record) -> Self {
        let uuid = record.uuid.text();
        let mut outlines = Vec::new();
        for (number, part) in parts(record).into_iter().enumerate() {
            outlines.push(match part {
                Part::Call(block) => PartOutline {
                    key: block.id.text().as_deref().map(call_key),
                    is_call: true,
                    is_failure: false,
                },
                Part::Words(kind, _) => PartOutline {
                    key: uuid
                        .as_deref()
                        .map(|uuid| EntryKey(Digest::of([uuid, &number.to_string()]))),
                    is_call: false,
                    is_failure: kind == EntryKind::Event { is_failure: true },
                },
            });
        }
        let mut results = Vec::new();
        for block in record.message.content.blocks() {
            if let Some(call) = block.tool_use_id.text() {
                let is_failure = outcome::of_result(record, block).is_failure();
                results.push((call_key(&call), is_failure));
            }
        }
        Self {
            time: record.timestamp.get().unwrap_or_default(),
            parts: outlines,
            results,
        }
    }
}

pub fn call_key(id: &str) -> EntryKey {
    EntryKey(Digest::of([id]))
}
