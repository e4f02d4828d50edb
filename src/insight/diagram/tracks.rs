//! Routes the lines between two columns. A line runs right, up or down a vertical track, and right again.

use std::collections::{BTreeMap, BTreeSet};

use super::Link;

/// With more tracks than this between two columns, the eye cannot follow a line.
const MOST_TRACKS: usize = 4;

/// Lines that can share a track, because each of these starts leads to each of these ends.
struct Bundle {
    starts: BTreeSet<usize>,
    ends: BTreeSet<usize>,
    track: usize,
}

impl Bundle {
    fn top_and_bottom(&self) -> (usize, usize) {
        let rows = || self.starts.iter().chain(&self.ends).copied();
        (rows().min().unwrap_or(0), rows().max().unwrap_or(0))
    }

    /// Whether the two need some row for their vertical parts. A straight line has no such part.
    fn overlaps(&self, other: &Self) -> bool {
        let (top, bottom) = self.top_and_bottom();
        let (other_top, other_bottom) = other.top_and_bottom();
        top < bottom && other_top < other_bottom && top <= other_bottom && other_top <= bottom
    }
}

/// Gives each link a track. `None` if the links cannot be drawn so that each can be followed.
pub(super) fn assign(mut links: Vec<Link>) -> Option<Vec<Link>> {
    let mut waiting = bundles(&links);
    let mut placed: Vec<Bundle> = Vec::new();
    while !waiting.is_empty() {
        // A line must have left a row before another line comes to end in it.
        let next = waiting.iter().position(|bundle| {
            let mut others = waiting.iter().filter(|other| other.ends != bundle.ends);
            others.all(|other| other.starts.is_disjoint(&bundle.ends))
        })?;
        let mut bundle = waiting.remove(next);
        let in_the_way = placed.iter().filter(|other| other.overlaps(&bundle));
        bundle.track = in_the_way.map(|other| other.track + 1).max().unwrap_or(0);
        if bundle.track == MOST_TRACKS {
            return None;
        }
        placed.push(bundle);
    }
    for link in &mut links {
        let mut from_own = placed
            .iter()
            .skip_while(|one| !one.ends.contains(&link.to_row));
        let own = from_own.next()?;
        link.track = own.track;
        link.is_one_way = from_own.any(|later| {
            later.starts.contains(&link.from_row) && !own.starts.is_subset(&later.starts)
        });
    }
    Some(links)
}

/// Groups the ends that have the same starts. The bundles with the fewest starts come first, since
/// a line that branches before it is joined by another cannot be misread.
fn bundles(links: &[Link]) -> Vec<Bundle> {
    let mut starts_by_end: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for link in links {
        let starts = starts_by_end.entry(link.to_row).or_default();
        starts.insert(link.from_row);
    }
    let mut bundles: Vec<Bundle> = Vec::new();
    for (end, starts) in starts_by_end {
        match bundles.iter_mut().find(|bundle| bundle.starts == starts) {
            Some(bundle) => _ = bundle.ends.insert(end),
            None => bundles.push(Bundle {
                starts,
                ends: BTreeSet::from([end]),
                track: 0,
            }),
        }
    }
    bundles.sort_by_key(|bundle| bundle.starts.len());
    bundles
}
