//! What an agent has done, as one transcript tells it.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::iter::Sum;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Commands, FilePath, Text, Time, rounded};

/// The journal stores this as JSON, so the names are part of its format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// Each file, relative to the project where it is inside it, and when it was last changed.
    pub edits: BTreeMap<FilePath, Time>,
    /// The times of each file's edits before its last, which may have been for other tasks.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_edits: BTreeMap<FilePath, Vec<Time>>,
    /// From the start of each turn to its last row, oldest first.
    #[serde(rename = "spells")]
    pub intervals: Vec<WorkInterval>,
    /// By model.
    pub tokens: BTreeMap<Text, Tokens>,
    /// The last few calls and remarks, oldest first.
    pub recent: VecDeque<(Time, Text)>,
    pub commands: Commands,
}

impl Work {
    pub fn add_edit(&mut self, file: FilePath, time: Time) {
        if let Some(earlier) = self.edits.insert(file.clone(), time) {
            self.earlier_edits.entry(file).or_default().push(earlier);
        }
    }

    pub fn every_edit(&self) -> impl Iterator<Item = (&FilePath, Time)> {
        self.edits.iter().flat_map(|(file, last)| {
            let earlier = self.earlier_edits.get(file).into_iter().flatten();
            earlier.chain([last]).map(move |&time| (file, time))
        })
    }

    pub fn total_tokens(all: &[Arc<Self>]) -> Tokens {
        all.iter()
            .flat_map(|work| work.tokens.values())
            .copied()
            .sum()
    }
}

/// Work in a team's transcripts that cannot be tied to a member. It counts only in the team's totals.
#[derive(Clone, Debug, Default)]
pub struct Unattributed {
    pub work: Vec<Arc<Work>>,
    /// In US dollars.
    pub cost: Option<f64>,
}

impl Unattributed {
    pub fn tokens(&self) -> Tokens {
        Work::total_tokens(&self.work)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WorkInterval {
    pub from: Time,
    pub to: Time,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour, which costs more.
    #[serde(default)]
    pub cache_write_1h: u64,
}

impl Tokens {
    pub fn kinds(self) -> [u64; 4] {
        [self.input, self.output, self.cache_read, self.cache_write]
    }

    pub fn total(self) -> u64 {
        self.kinds().into_iter().fold(0, u64::saturating_add)
    }

    pub fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            input: with(self.input, other.input),
            output: with(self.output, other.output),
            cache_read: with(self.cache_read, other.cache_read),
            cache_write: with(self.cache_write, other.cache_write),
            cache_write_1h: with(self.cache_write_1h, other.cache_write_1h),
        }
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| {
            sum.combine(more, u64::saturating_add)
        })
    }
}

/// US dollars for a million tokens of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    /// For a cache that is kept for an hour. Twice the input price, unless it is set.
    pub cache_write_1h: Option<f64>,
}

impl Price {
    pub fn of(self, tokens: Tokens) -> f64 {
        let for_an_hour = tokens.cache_write_1h.min(tokens.cache_write);
        let per_million = tokens.input as f64 * self.input
            + tokens.output as f64 * self.output
            + tokens.cache_read as f64 * self.cache_read
            + (tokens.cache_write - for_an_hour) as f64 * self.cache_write
            + for_an_hour as f64 * self.cache_write_1h.unwrap_or(2.0 * self.input);
        per_million / 1e6
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [input, output, read, written] = self.kinds().map(rounded);
        write!(
            f,
            "{input} in, {output} out, {read} read from cache, {written} written to it"
        )
    }
}
