//! Reads an agent's conversation for a person: a page at a time, or from end to end.
//!
//! An [`Index`] says where each entry is, and an entry's text is read only when it is wanted. A long
//! transcript first gets an index of its end alone, so that it opens at once.

mod entry;
mod excerpts;
mod index;
mod parts;
mod search;
mod word_search;

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use self::entry::{EntryReader, Length};
use self::index::{Index, Slot};
use self::search::Candidates;
use crate::files::{self, Follower};
use crate::model::{
    Anchor, EntryKey, Found, SearchText, Seek, SeekTarget, Text, TranscriptEntry, TranscriptFiles,
    TranscriptPage, TranscriptQuery, TranscriptTotals,
};

/// How many entries a page has on each side of its anchor.
const PAGE_REACH: usize = 150;
/// How much of a file's end is tried first. It grows until it has [`FEWEST_AT_END`] entries.
const END_BYTES: u64 = 512 << 10;
const FEWEST_AT_END: usize = 60;
/// How many whole entries are read in parallel, and so are in memory at once.
const ENTRIES_PER_BATCH: usize = 256;

/// An entry at one moment. A call is a new version once it has its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EntryVersion {
    key: EntryKey,
    has_result: bool,
}

pub struct TranscriptReader {
    files: TranscriptFiles,
    whole: Index,
    /// Stands in for `whole` until that has been read to its end.
    end: Option<Index>,
    /// The entries of the last page, and the index's count of restarts when they were read.
    last_page: HashMap<EntryVersion, Arc<TranscriptEntry>>,
    restarts: usize,
}

impl TranscriptReader {
    pub fn new(files: TranscriptFiles) -> Self {
        Self {
            whole: Index::of_files(&files.paths),
            files,
            end: None,
            last_page: HashMap::default(),
            restarts: 0,
        }
    }

    /// A reader whose first page is quick however long the files are.
    pub fn starting_at_end(files: TranscriptFiles) -> Self {
        Self {
            end: index_of_end(&files),
            ..Self::new(files)
        }
    }

    /// A reader that has every entry with the text, and may lack any other. It cannot follow the files.
    pub fn of_matches(files: TranscriptFiles, search: &SearchText) -> Self {
        let mut reader = Self::new(files);
        if let Some(index) = excerpts::index_of_matches(&reader.files.paths, search) {
            reader.whole = index;
        }
        reader
    }

    pub fn files(&self) -> &TranscriptFiles {
        &self.files
    }

    /// Whether the pages so far have come from the end alone.
    pub fn has_only_end(&self) -> bool {
        self.end.is_some()
    }

    /// Reads a few more megabytes towards an index of the whole conversation.
    pub fn read_further(&mut self) {
        if !self.whole.advance() {
            self.end = None;
        }
    }

    /// Reads everything that has been written so far.
    pub fn catch_up(&mut self) {
        self.whole.catch_up();
        self.end = None;
    }

    pub fn problem(&self) -> Option<Text> {
        self.index().problem()
    }

    fn index(&self) -> &Index {
        self.end.as_ref().unwrap_or(&self.whole)
    }

    fn read(&self, slot: &Slot, length: Length) -> Option<TranscriptEntry> {
        let reader = EntryReader {
            index: self.index(),
            project: self.files.project.as_deref(),
            length,
        };
        reader.read(slot)
    }

    fn version(&self, slot: &Slot) -> EntryVersion {
        EntryVersion {
            key: slot.key,
            has_result: self.index().result_of(slot).is_some(),
        }
    }

    /// The whole of each entry that has the text, oldest first. `is_new` is asked once about each
    /// entry, and one that it turns down is not read.
    pub fn entries(
        &self,
        search: &SearchText,
        mut is_new: impl FnMut(EntryVersion) -> bool,
    ) -> impl Iterator<Item = TranscriptEntry> {
        let index = self.index();
        let mut slots = index.slots.clone();
        slots.retain(|slot| is_new(self.version(slot)));
        // Searching the files' bytes pays only when most of the entries are to be searched.
        if slots.len() * 2 > index.slots.len() {
            let candidates = Candidates::find(index, search);
            slots.retain(|slot| candidates.may_match(index, slot));
        }
        let batches = Vec::from_iter(slots.chunks(ENTRIES_PER_BATCH).map(<[Slot]>::to_vec));
        batches.into_iter().flat_map(move |batch| -> Vec<_> {
            let entries = batch
                .par_iter()
                .filter_map(|slot| self.read(slot, Length::Whole));
            entries.filter(|entry| entry.contains(search)).collect()
        })
    }

    pub fn page(&mut self, query: &TranscriptQuery) -> TranscriptPage {
        let is_at_end = |end: &Index| match query.around {
            Anchor::Start => false,
            Anchor::Entry(key) => end.position(key).is_some(),
            Anchor::End => true,
        };
        match &mut self.end {
            Some(end) if query.seek.is_none() && is_at_end(end) => end.catch_up(),
            _ => self.catch_up(),
        }
        if self.restarts != self.index().restarts {
            self.restarts = self.index().restarts;
            self.last_page.clear();
        }

        let index = self.index();
        let total = index.slots.len();
        let mut centre = match query.around {
            Anchor::Start => 0,
            Anchor::Entry(key) => index.position(key).unwrap_or(total),
            Anchor::End => total,
        };
        let mut found = None;
        if let Some(seek) = &query.seek
            && let Some((position, has_wrapped)) = self.seek(seek, centre)
        {
            centre = position;
            let entry = index.slots[position].key;
            found = Some(Found { entry, has_wrapped });
        }
        let range = centre.saturating_sub(PAGE_REACH)..(centre + PAGE_REACH).min(total);
        let mut by_version = HashMap::default();
        let mut entries = Vec::new();
        for slot in &index.slots[range.clone()] {
            let version = self.version(slot);
            let kept = self.last_page.get(&version).cloned();
            if let Some(entry) = kept.or_else(|| self.read(slot, Length::ForScreen).map(Arc::new)) {
                by_version.insert(version, entry.clone());
                entries.push(entry);
            }
        }
        let mut totals = None;
        if !self.has_only_end() {
            let failures = index.slots.iter().filter(|slot| index.is_failure(slot));
            totals = Some(TranscriptTotals {
                skipped: range.start,
                entries: total,
                failures: failures.count(),
            });
        }
        self.last_page = by_version;
        TranscriptPage {
            query: query.clone(),
            entries,
            reaches_end: range.end == total,
            totals,
            found,
            problem: self.problem(),
        }
    }

    /// The position that a seek leads to, and whether it passed an end. `from` may be just past the
    /// last entry.
    fn seek(&self, seek: &Seek, from: usize) -> Option<(usize, bool)> {
        let index = self.index();
        let is_match: Box<dyn Fn(&Slot) -> bool> = match &seek.target {
            SeekTarget::Failure => Box::new(|slot| index.is_failure(slot)),
            SeekTarget::Text(search) => {
                let candidates = Candidates::find(index, search);
                Box::new(move |slot| {
                    candidates.may_match(index, slot)
                        && self
                            .read(slot, Length::Whole)
                            .is_some_and(|entry| entry.contains(search))
                })
            }
        };
        if seek.steps == 0 && index.slots.get(from).is_some_and(&is_match) {
            return Some((from, false));
        }
        let total = index.slots.len();
        let is_match_at = |position: &usize| is_match(&index.slots[*position]);
        let mut position = from;
        let mut has_wrapped = false;
        for _ in 0..seek.steps.max(1) {
            let next = if seek.is_forwards {
                let after = (position + 1).min(total);
                (after..total).chain(0..after).find(is_match_at)?
            } else {
                (position..total).chain(0..position).rfind(is_match_at)?
            };
            has_wrapped |= next == position || (next > position) != seek.is_forwards;
            position = next;
        }
        Some((position, has_wrapped))
    }
}

/// An index of the end of the file that was written last. `None` if everything is quick to read.
fn index_of_end(files: &TranscriptFiles) -> Option<Index> {
    let newest = files
        .paths
        .iter()
        .max_by_key(|path| files::modified(path))?;
    let mut length = END_BYTES;
    while let Some(follower) = Follower::of_tail(newest, length) {
        let mut index = Index::new([follower]);
        index.catch_up();
        if index.slots.len() >= FEWEST_AT_END {
            return Some(index);
        }
        length *= 4;
    }
    let size = |path: &Arc<Path>| path.metadata().map_or(0, |found| found.len());
    let others = files
        .paths
        .iter()
        .map(size)
        .sum::<u64>()
        .saturating_sub(size(newest));
    // Short files are quick to read, and a glance at a session that was just cleared shows them too.
    if others < 8 * END_BYTES {
        return None;
    }
    Some(Index::of_files(std::slice::from_ref(newest)))
}
