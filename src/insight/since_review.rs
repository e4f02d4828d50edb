//! What is new in a file since the person marked it as reviewed.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{ChangedFile, DiffLine, Hunk, LineKind, ReviewMark, ReviewState};

pub fn review_state(file: &ChangedFile, mark: &ReviewMark) -> ReviewState {
    if mark.version == file.version {
        return ReviewState::Reviewed;
    }
    let mut hunks = Vec::new();
    if file.old_version.is_some() && file.old_version == mark.old_version {
        hunks = difference(&mark.hunks, &file.hunks);
    } else if !mark.hunks.is_empty()
        && let Some(later) = file.hunks.strip_prefix(mark.hunks.as_slice())
    {
        // Patches from transcripts are only ever added to.
        hunks = later.to_vec();
    }
    // When what is new cannot be told from the rest, all of it is shown.
    if hunks.is_empty() {
        hunks.clone_from(&file.hunks);
    }
    ReviewState::Outdated(hunks)
}

/// The hunks between two versions of a file, each of which is given as hunks against one original.
/// Where neither has a hunk the versions are the same, so the rest of the original is not needed.
fn difference(earlier: &[Arc<Hunk>], later: &[Arc<Hunk>]) -> Vec<Arc<Hunk>> {
    let mut original = BTreeMap::<u32, &str>::new();
    for line in lines(earlier).chain(lines(later)) {
        if line.kind != LineKind::Added {
            original.insert(line.old, &line.text);
        }
    }
    let mut earlier = Version::new(earlier);
    let mut later = Version::new(later);
    let mut hunks = Vec::new();
    let mut first = original.keys().next().copied().unwrap_or(1);
    loop {
        // One stretch of the original whose lines are all known.
        let mut end = first;
        while original.contains_key(&end) {
            end += 1;
        }
        let (old_start, old) = earlier.read(&original, first, end);
        let (new_start, new) = later.read(&original, first, end);
        hunks.extend(Hunk::between(&old, old_start, &new, new_start));
        match original.range(end..).next() {
            Some((&next, _)) => first = next,
            None => return hunks,
        }
    }
}

fn lines(hunks: &[Arc<Hunk>]) -> impl Iterator<Item = &DiffLine> {
    hunks.iter().flat_map(|hunk| &hunk.lines)
}

/// One version of the file, which is read a stretch at a time from its start.
struct Version<'a> {
    /// The added and removed lines that have not been reached, the last first.
    changes: Vec<&'a DiffLine>,
    /// How many lines longer than the original it is, up to where it has been read.
    growth: i32,
}

impl<'a> Version<'a> {
    fn new(hunks: &'a [Arc<Hunk>]) -> Self {
        let changed = lines(hunks).filter(|line| line.is_change());
        let mut changes: Vec<&DiffLine> = changed.collect();
        changes.reverse();
        Self { changes, growth: 0 }
    }

    /// What stands for the original's lines `first..end`, and the number of its first line.
    fn read(
        &mut self,
        original: &BTreeMap<u32, &'a str>,
        first: u32,
        end: u32,
    ) -> (u32, Vec<&'a str>) {
        let start = first.saturating_add_signed(self.growth);
        let mut text = Vec::new();
        for number in first..=end {
            let mut kept = original.get(&number).copied();
            while let Some(change) = self.changes.pop_if(|change| change.old <= number) {
                if change.kind == LineKind::Added {
                    text.push(change.text.as_str());
                    self.growth += 1;
                } else {
                    kept = None;
                    self.growth -= 1;
                }
            }
            text.extend(kept);
        }
        (start, text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Applies hunks, and checks each line that they claim the file has.
    fn apply(file: &[&str], hunks: &[Arc<Hunk>]) -> Vec<String> {
        let mut result: Vec<String> = Vec::new();
        let mut next = 0;
        for line in lines(hunks) {
            let at = line.old as usize - 1;
            result.extend(file[next..at].iter().map(|&kept| kept.to_owned()));
            next = at;
            if line.kind != LineKind::Added {
                assert_eq!(line.text, file[at]);
                next += 1;
            }
            if line.kind != LineKind::Removed {
                result.push(line.text.to_string());
                assert_eq!(line.new as usize, result.len());
            }
        }
        result.extend(file[next..].iter().map(|&kept| kept.to_owned()));
        result
    }

    fn edited<'a>(file: &[&'a str], edits: &[(usize, bool)]) -> Vec<&'a str> {
        let mut file = file.to_vec();
        for &(place, inserts) in edits {
            if inserts || file.is_empty() {
                file.insert(place % (file.len() + 1), ["x", "y", "z"][place % 3]);
            } else {
                file.remove(place % file.len());
            }
        }
        file
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn the_difference_leads_from_the_reviewed_version_to_the_new_one(
            length in 0..50_usize,
            first in prop::collection::vec((0..60_usize, any::<bool>()), 0..5),
            second in prop::collection::vec((0..60_usize, any::<bool>()), 0..5),
        ) {
            let numbers: Vec<String> = (0..length).map(|number| number.to_string()).collect();
            let original: Vec<&str> = numbers.iter().map(String::as_str).collect();
            let reviewed = edited(&original, &first);
            let new = edited(&reviewed, &second);
            let hunks = |version: &[&str]| Hunk::between(&original, 1, version, 1);
            let since = difference(&hunks(&reviewed), &hunks(&new));
            prop_assert_eq!(apply(&reviewed, &since), new);
        }
    }
}
