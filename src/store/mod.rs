//! The current teams, joined across sources, and the index of their messages.

mod decided;
mod feed;
mod groups;
mod insight_settings;
mod join;
mod log;
mod message_buffer;
mod names;
mod part;
mod tail;
mod tasks;
mod team;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use feed::{Feed, SearchResult};
pub use insight_settings::InsightSettings;
pub use tail::Tail;

use self::join::Joined;
use self::part::Part;
use crate::model::{Change, Delivery, Digest, Message, PartId, Team, TeamHead, Time};

#[derive(Default)]
pub struct Store {
    insight_settings: InsightSettings,
    parts: BTreeMap<PartId, Part>,
    deliveries: BTreeMap<Digest, Delivery>,
    /// Counts changes, so that what was derived can tell whether it is out of date.
    clock: u64,
    deliveries_changed: u64,
    joined: Vec<Joined>,
    joined_at: u64,
}

impl Store {
    pub fn new(insight_settings: InsightSettings) -> Self {
        Self {
            insight_settings,
            ..Self::default()
        }
    }

    pub fn apply(&mut self, team: PartId, change: Change) {
        let now = self.clock + 1;
        let changed = match change {
            Change::Forget => self.parts.remove(&team).is_some(),
            change => self
                .parts
                .entry(team)
                .or_insert_with(|| Part::new(now))
                .apply(change, now),
        };
        self.clock += u64::from(changed);
    }

    /// Adds a decision, or brings its stage up to date.
    pub fn record(&mut self, delivery: Delivery) {
        self.clock += 1;
        self.deliveries_changed = self.clock;
        self.deliveries.insert(delivery.id, delivery);
    }

    pub fn head(&self, team: PartId) -> Option<&TeamHead> {
        self.parts.get(&team)?.head.as_ref()
    }

    /// The messages of one part that are kept in memory.
    pub fn mail(&self, team: PartId) -> impl Iterator<Item = &Message> {
        let part = self.parts.get(&team);
        part.into_iter()
            .flat_map(|part| part.mail.messages.values())
            .map(|message| &**message)
    }

    /// Brings the joined teams up to date, and says whether anything had changed.
    pub fn settle(&mut self, now: Time) -> bool {
        if self.joined_at == self.clock && !self.joined.iter().any(|joined| joined.is_due(now)) {
            return false;
        }
        let earlier = std::mem::take(&mut self.joined);
        self.joined = join::all(self, earlier, now);
        self.joined_at = self.clock;
        true
    }

    /// As of the last `settle`.
    pub fn teams(&self) -> impl Iterator<Item = &Arc<Team>> {
        self.joined.iter().map(|joined| &joined.team)
    }
}
