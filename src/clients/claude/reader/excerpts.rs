//! Indexes only the parts of long transcripts that are around the matches of a search.
//!
//! An *excerpt* is a range of bytes in one file. It starts small, and is widened until it has the
//! whole of each matching row, and the call or the result that belongs with that row.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::index::{Index, RowAddress};
use super::search::RowPattern;
use crate::files::Follower;
use crate::model::SearchText;

/// How far an excerpt first reaches on each side of a match.
const FIRST_REACH: u64 = 8 << 10;
/// How many times as far it reaches after each widening.
const WIDENING: u64 = 8;
/// Excerpts are read again after each widening, so they pay only while they are a small part of the whole.
const LARGEST_SHARE: f64 = 0.25;

struct Excerpt<'a> {
    path: &'a Path,
    file_length: u64,
    bytes: Range<u64>,
    /// The offsets of its matches.
    matches: Vec<u64>,
}

/// An index that has every entry with the text. `None` when the files are better read whole.
pub fn index_of_matches(paths: &[Arc<Path>], search: &SearchText) -> Option<Index> {
    let pattern = RowPattern::of(search)?;
    let mut excerpts = Vec::new();
    let mut all_bytes = 0;
    for path in paths {
        let file_length = path.metadata().ok()?.len();
        all_bytes += file_length;
        for offset in pattern.offsets_in(path, 0..file_length).ok()? {
            excerpts.push(Excerpt {
                path,
                file_length,
                bytes: offset.saturating_sub(FIRST_REACH)..file_length.min(offset + FIRST_REACH),
                matches: vec![offset],
            });
        }
    }
    loop {
        excerpts = joined(excerpts);
        let bytes: u64 = excerpts
            .iter()
            .map(|one| one.bytes.end - one.bytes.start)
            .sum();
        if bytes as f64 > all_bytes as f64 * LARGEST_SHARE {
            return None;
        }
        let follower = |one: &Excerpt| Follower::of_range(one.path, one.bytes.clone());
        let mut index = Index::new(excerpts.iter().map(follower));
        index.catch_up();
        if index.restarts > 0 {
            return None;
        }
        if !widen(&mut excerpts, &index) {
            return Some(index);
        }
    }
}

/// Makes one excerpt of those that overlap.
fn joined(excerpts: Vec<Excerpt>) -> Vec<Excerpt> {
    let mut apart: Vec<Excerpt> = Vec::new();
    for mut excerpt in excerpts {
        while let Some(mut earlier) =
            apart.pop_if(|last| last.path == excerpt.path && last.bytes.end >= excerpt.bytes.start)
        {
            earlier.bytes.start = earlier.bytes.start.min(excerpt.bytes.start);
            earlier.bytes.end = earlier.bytes.end.max(excerpt.bytes.end);
            earlier.matches.append(&mut excerpt.matches);
            excerpt = earlier;
        }
        apart.push(excerpt);
    }
    apart
}

/// Widens each excerpt on the side where the index shows that it lacks something. Says whether any grew.
fn widen(excerpts: &mut [Excerpt], index: &Index) -> bool {
    let lacking_result = index.calls_without_result();
    let lacking_call = index.results_without_call();
    let mut has_grown = false;
    for (number, (excerpt, file)) in excerpts.iter_mut().zip(&index.files).enumerate() {
        let before = excerpt.bytes.clone();
        let indexed = file.bytes();
        for &offset in &excerpt.matches {
            let row = RowAddress {
                file: number,
                offset: file.row_around(offset).start,
            };
            if offset < indexed.start || lacking_call.contains(&row) {
                let start = offset.saturating_sub((offset - before.start) * WIDENING);
                excerpt.bytes.start = excerpt.bytes.start.min(start);
            }
            if offset >= indexed.end || lacking_result.contains(&row) {
                let end = offset + (before.end - offset) * WIDENING;
                excerpt.bytes.end = end.clamp(excerpt.bytes.end, excerpt.file_length);
            }
        }
        has_grown |= excerpt.bytes != before;
    }
    has_grown
}
