//! Rules out most entries of a search from the bytes of their files, so that few are decoded.

use std::io;
use std::os::unix::fs::FileExt;

use foldhash::HashSet;
use rayon::prelude::*;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::index::{Index, IndexedFile, RowAddress, Slot};
use crate::files;
use crate::model::SearchText;

/// A file is searched in pieces of this size, in parallel.
const PIECE_BYTES: u64 = 256 << 10;
/// More of a word than this would rule out no more rows.
const LONGEST_WORD: usize = 64;
/// The other ways in which a row can spell part of a word: an escaped ASCII character, which may
/// also begin a colour code, and the two other letters whose lower case is ASCII.
const OTHER_SPELLINGS: &str = r"\\u00[0-7]|\\u0130|\\u212a|\xC4\xB0|\xE2\x84\xAA";

/// The rows that may hold a text. `None` stands for every row.
pub struct Candidates(Option<HashSet<RowAddress>>);

impl Candidates {
    pub fn find(index: &Index, search: &SearchText) -> Self {
        Self(pattern(search).and_then(|pattern| rows_matching(index, &pattern).ok()))
    }

    pub fn may_match(&self, index: &Index, slot: &Slot) -> bool {
        let Some(rows) = &self.0 else {
            return true;
        };
        let result = index.result_of(slot);
        !slot.is_verbatim
            || rows.contains(&slot.row)
            || result.is_some_and(|result| rows.contains(&result.row))
    }
}

/// Matches every row that has the search's longest word. JSON may escape the rest of the search.
fn pattern(search: &SearchText) -> Option<Regex> {
    let word = search
        .as_str()
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        // The code of a hidden character, as in `<U+200B>`, is on screen and not in the file.
        .filter(|word| word.len() > 5 || !word.chars().all(|c| c.is_ascii_hexdigit() || c == 'u'))
        .max_by_key(|word| word.len())?;
    let word = &word[..word.len().min(LONGEST_WORD)];
    let syntax = syntax::Config::new()
        .case_insensitive(true)
        .unicode(false)
        .utf8(false);
    Regex::builder()
        .syntax(syntax)
        .build(&format!("{word}|{OTHER_SPELLINGS}"))
        .ok()
}

fn rows_matching(index: &Index, pattern: &Regex) -> io::Result<HashSet<RowAddress>> {
    let mut rows = HashSet::default();
    for (number, file) in index.files.iter().enumerate() {
        let (opened, _) = files::open(file.path())?;
        let bytes = file.bytes();
        let starts: Vec<u64> = bytes.clone().step_by(PIECE_BYTES as usize).collect();
        let search_piece = |buffer: &mut Vec<u8>, start: u64| {
            // Pieces overlap, so that a word which crosses from one to the next is found.
            let length = (bytes.end - start).min(PIECE_BYTES + LONGEST_WORD as u64);
            buffer.resize(length as usize, 0);
            opened.read_exact_at(buffer, start)?;
            Ok(rows_in_piece(file, buffer, start, pattern))
        };
        let found: io::Result<Vec<Vec<u64>>> = starts
            .into_par_iter()
            .map_init(Vec::new, search_piece)
            .collect();
        for offset in found?.into_iter().flatten() {
            rows.insert(RowAddress {
                file: number,
                offset,
            });
        }
    }
    Ok(rows)
}

/// The offsets of the rows that have a match in a piece which begins at `start`.
fn rows_in_piece(file: &IndexedFile, piece: &[u8], start: u64, pattern: &Regex) -> Vec<u64> {
    let mut rows = Vec::new();
    let mut from = 0;
    while let Some(found) = piece.get(from..).and_then(|rest| pattern.find(rest)) {
        let row = file.row_around(start + (from + found.start()) as u64);
        rows.push(row.start);
        from = (row.end - start) as usize;
    }
    rows
}
