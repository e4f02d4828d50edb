//! Rules out most entries of a search from the bytes of their files, so that few are decoded.

use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use foldhash::HashSet;
use memchr::memchr;
use rayon::prelude::*;
use regex_automata::meta::Regex;

use super::index::{Index, RowAddress, Slot};
use super::word_search::{searchable_words, word_pattern};
use crate::files;
use crate::model::SearchText;

/// A file is searched in pieces of this size, in parallel.
const PIECE_BYTES: u64 = 256 << 10;
/// Pieces overlap by more than the longest match, so that none is lost between two.
const OVERLAP_BYTES: u64 = 256;
/// A message may be shown in words that are not in its row, so every row with one is decoded.
const MESSAGE_MARKS: [&str; 2] = ["<teammate-message ", "hook_additional_context"];

/// Matches in every row that has a search's text, and in few others.
pub struct RowPattern(Regex);

impl RowPattern {
    /// Looks for the search's longest word, since JSON may escape the rest. `None` if it has no word.
    pub fn of(search: &SearchText) -> Option<Self> {
        let word = searchable_words(search.as_str()).max_by_key(|word| word.len())?;
        word_pattern(word, &MESSAGE_MARKS).map(Self)
    }

    /// An offset in each line that matches, in order, among some bytes of a file.
    pub fn offsets_in(&self, path: &Path, bytes: Range<u64>) -> io::Result<Vec<u64>> {
        let (file, _) = files::open(path)?;
        let starts: Vec<u64> = bytes.clone().step_by(PIECE_BYTES as usize).collect();
        let search_piece = |buffer: &mut Vec<u8>, start: u64| {
            let length = (bytes.end - start).min(PIECE_BYTES + OVERLAP_BYTES);
            buffer.resize(length as usize, 0);
            file.read_exact_at(buffer, start)?;
            Ok(self.offsets_in_piece(buffer, start))
        };
        let found: io::Result<Vec<Vec<u64>>> = starts
            .into_par_iter()
            .map_init(Vec::new, search_piece)
            .collect();
        Ok(found?.concat())
    }

    fn offsets_in_piece(&self, piece: &[u8], start: u64) -> Vec<u64> {
        let mut offsets = Vec::new();
        let mut from = 0;
        while let Some(found) = self.0.find(&piece[from..]) {
            from += found.start();
            offsets.push(start + from as u64);
            from += memchr(b'\n', &piece[from..]).unwrap_or(piece.len() - from);
        }
        offsets
    }
}

/// The rows that may hold a text. `None` stands for every row.
pub struct Candidates(Option<HashSet<RowAddress>>);

impl Candidates {
    pub fn find(index: &Index, search: &SearchText) -> Self {
        Self(RowPattern::of(search).and_then(|pattern| rows_matching(index, &pattern).ok()))
    }

    pub fn may_match(&self, index: &Index, slot: &Slot) -> bool {
        let Some(rows) = &self.0 else {
            return true;
        };
        let result = index.result_of(slot);
        rows.contains(&slot.row) || result.is_some_and(|result| rows.contains(&result.row))
    }
}

fn rows_matching(index: &Index, pattern: &RowPattern) -> io::Result<HashSet<RowAddress>> {
    let mut rows = HashSet::default();
    for (number, file) in index.files.iter().enumerate() {
        for offset in pattern.offsets_in(file.path(), file.bytes())? {
            rows.insert(RowAddress {
                file: number,
                offset: file.row_around(offset).start,
            });
        }
    }
    Ok(rows)
}
