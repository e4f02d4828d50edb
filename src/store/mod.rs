//! Keeps the latest snapshot of each part, works out what has changed, and joins parts into teams.
//!
//! A part is what one source knows of one team. `groups` decides which parts are one team, `team`
//! assembles that team, and `feed` and `unseen` read its messages.

mod budgets;
mod decisions;
mod difference;
mod feed;
mod groups;
mod insight_settings;
mod join;
mod log;
mod message_buffer;
mod message_list;
mod names;
mod part;
mod repeats;
mod restored;
mod tasks;
mod team;
#[cfg(test)]
mod testing;
mod unseen;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

pub use feed::{Feed, SearchResult};
pub use insight_settings::InsightSettings;
pub use unseen::UnseenMessages;

use self::join::JoinedTeam;
use self::part::Part;
use crate::model::{
    Checks, Delivery, Difference, Digest, HoldSnapshot, Message, PartId, PartUpdate, Snapshot,
    Team, TeamInfo, Time,
};

/// Counts the updates that a store has been given. Whatever is derived from the store remembers a
/// revision, and so can tell whether it is out of date.
type Revision = u64;

#[derive(Default)]
pub struct Store {
    insight_settings: InsightSettings,
    parts: BTreeMap<PartId, Part>,
    deliveries: BTreeMap<Digest, Delivery>,
    /// The revision of the last update that changed anything.
    revision: Revision,
    deliveries_changed_at: Revision,
    joined: Vec<JoinedTeam>,
    joined_at: Revision,
}

impl Store {
    pub fn new(insight_settings: InsightSettings) -> Self {
        Self {
            insight_settings,
            ..Self::default()
        }
    }

    /// Takes in what a source says of a part, and returns how that differs from what was known.
    pub fn update(&mut self, id: PartId, update: PartUpdate) -> Difference {
        let revision = self.revision + 1;
        let mut difference = Difference::default();
        let part = match (self.parts.entry(id), &update.snapshot) {
            (Entry::Occupied(entry), _) => entry.into_mut(),
            (Entry::Vacant(entry), Some(snapshot)) => {
                difference.info = Some(snapshot.info.clone());
                entry.insert(Part::new(id, snapshot.info.clone(), revision))
            }
            (Entry::Vacant(_), None) => return difference,
        };
        if let Some(snapshot) = update.snapshot {
            part.replace_snapshot(snapshot, revision, &mut difference);
        }
        part.update_mail(&update.mail, revision);
        difference.messages = update.mail.messages;
        if let Some(log) = update.log {
            part.update_log(log, revision);
        }
        self.revision = self.revision.max(part.changed_at);
        difference
    }

    /// Takes in what the hold folder says of a part, and returns how its requests differ.
    pub fn update_holds(&mut self, id: PartId, holds: HoldSnapshot) -> Difference {
        let mut difference = Difference::default();
        if let Some(part) = self.parts.get_mut(&id)
            && part.holds != holds
        {
            difference::compare_requests(&part.holds.requests, &holds.requests, &mut difference);
            part.holds = holds;
            self.revision += 1;
            part.changed_at = self.revision;
        }
        difference
    }

    /// Takes in the checks of the team whose first part this is.
    pub fn update_checks(&mut self, id: PartId, checks: Checks) {
        if let Some(part) = self.parts.get_mut(&id)
            && *part.checks != checks
        {
            part.checks = Arc::new(checks);
            self.revision += 1;
            part.changed_at = self.revision;
        }
    }

    /// Fills the gaps in a part from the journal's snapshot of its run. The members and the work
    /// fill the same gaps in the part's later snapshots, and the mail is added to the part's own.
    pub fn restore(&mut self, id: PartId, from_journal: Snapshot) {
        if let Some(part) = self.parts.get_mut(&id) {
            part.restore(from_journal, self.revision + 1);
            self.revision = self.revision.max(part.changed_at);
        }
    }

    pub fn remove(&mut self, id: PartId) {
        if self.parts.remove(&id).is_some() {
            self.revision += 1;
        }
    }

    /// Adds a decision, or brings its stage up to date.
    pub fn record(&mut self, delivery: Delivery) {
        self.revision += 1;
        self.deliveries_changed_at = self.revision;
        self.deliveries.insert(delivery.id, delivery);
    }

    pub fn info(&self, id: PartId) -> Option<&TeamInfo> {
        self.parts.get(&id).map(Part::info)
    }

    /// The messages of one part that are kept in memory.
    pub fn mail(&self, id: PartId) -> impl Iterator<Item = &Message> {
        let part = self.parts.get(&id);
        part.into_iter().flat_map(|part| part.mail.iter())
    }

    /// Whether this is the first part of a team that has a framework's files among its parts.
    pub fn has_framework_part(&self, first_part: PartId) -> bool {
        groups::all(self.parts.values()).iter().any(|group| {
            group[0].id == first_part && group.iter().any(|part| !part.info().is_client_run())
        })
    }

    /// Brings the teams up to date with their parts, and says whether anything had changed.
    pub fn join_teams(&mut self, now: Time) -> bool {
        let has_due_alerts = self.joined.iter().any(|joined| joined.are_alerts_due(now));
        if self.joined_at == self.revision && !has_due_alerts {
            return false;
        }
        let earlier = std::mem::take(&mut self.joined);
        self.joined = join::all(self, earlier, now);
        self.joined_at = self.revision;
        true
    }

    /// As of the last call to `join_teams`.
    pub fn teams(&self) -> impl Iterator<Item = &Arc<Team>> {
        self.joined.iter().map(|joined| &joined.team)
    }
}
