//! What one source has said about one team.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;

use super::log::LogIndex;
use super::message_buffer::MessageBuffer;
use super::restored::Restored;
use super::{Revision, difference};
use crate::model::{
    AgentName, Checks, Difference, FrameworkRules, HoldSnapshot, LogUpdate, MailUpdate, Member,
    PartId, Request, Snapshot, TeamInfo,
};

pub struct Part {
    pub id: PartId,
    /// Its members are in the order of their names, and no name or id is in it twice.
    pub snapshot: Snapshot,
    pub holds: HoldSnapshot,
    pub checks: Arc<Checks>,
    pub mail: MessageBuffer,
    pub log: Option<LogIndex>,
    restored: Restored,
    pub changed_at: Revision,
    /// When the tasks last changed, or the framework rules that interpret them did.
    pub tasks_changed_at: Revision,
}

impl Part {
    /// A new part may take the place of a removed one, so all of it counts as changed.
    pub fn new(id: PartId, info: TeamInfo, revision: Revision) -> Self {
        Self {
            id,
            snapshot: Snapshot::new(info),
            holds: HoldSnapshot::default(),
            checks: Arc::default(),
            mail: MessageBuffer::new([], revision),
            log: None,
            restored: Restored::default(),
            changed_at: revision,
            tasks_changed_at: revision,
        }
    }

    pub fn info(&self) -> &TeamInfo {
        &self.snapshot.info
    }

    pub fn rules(&self) -> Option<&dyn FrameworkRules> {
        self.snapshot.rules.as_deref()
    }

    pub fn member(&self, name: &AgentName) -> Option<&Member> {
        let members = &self.snapshot.members;
        let index = members
            .binary_search_by(|member| member.name.cmp(name))
            .ok()?;
        Some(&members[index])
    }

    /// The requests in the hold folder, and then the source's others.
    pub fn requests(&self) -> impl Iterator<Item = &Arc<Request>> {
        let held = &self.holds.requests;
        let stated = self.snapshot.requests.iter();
        let others = stated.filter(|request| held.iter().all(|other| other.id != request.id));
        held.iter().chain(others)
    }

    pub fn message_count(&self) -> usize {
        self.mail.len() + self.log.as_ref().map_or(0, |log| log.keys().len())
    }

    /// Adds to `difference` how the new snapshot differs from the old.
    pub fn replace_snapshot(
        &mut self,
        mut new: Snapshot,
        revision: Revision,
        difference: &mut Difference,
    ) {
        self.restored.fill_gaps(&mut new);
        new.members = without_duplicates(new.members, |member| member.name.clone());
        new.members.sort_by(|a, b| a.name.cmp(&b.name));
        new.gates = without_duplicates(new.gates, |gate| gate.id.clone());
        new.requests = without_duplicates(new.requests, |request| request.id.clone());

        let changed = difference::compare(&self.snapshot, &new, difference);
        if changed.mail {
            self.mail = MessageBuffer::new(new.mail.iter().cloned(), revision);
        }
        if changed.tasks {
            self.tasks_changed_at = revision;
        }
        if changed.anything {
            self.changed_at = revision;
        }
        self.snapshot = new;
    }

    pub fn update_mail(&mut self, update: &MailUpdate, revision: Revision) {
        if update.is_empty() {
            return;
        }
        let new = &update.messages;
        let messages = [&new.from_inboxes[..], &new.from_transcripts].concat();
        self.mail.add(messages, revision);
        for (key, mark) in &update.marks {
            self.mail.mark(*key, mark.clone(), revision);
        }
        self.changed_at = revision;
    }

    pub fn update_log(&mut self, update: LogUpdate, revision: Revision) {
        if update.new_file.is_some() || !update.keys.is_empty() {
            self.changed_at = revision;
        }
        if let Some(file) = update.new_file {
            self.log = Some(LogIndex::new(file, revision));
        }
        if let Some(log) = &mut self.log {
            log.extend(update.keys, update.end);
        }
    }

    pub fn restore(&mut self, mut from_journal: Snapshot, revision: Revision) {
        if !from_journal.mail.is_empty() {
            self.mail
                .add(std::mem::take(&mut from_journal.mail), revision);
            self.changed_at = revision;
        }
        self.restored = Restored::new(self.id, from_journal, &self.snapshot);
        // The journal already has all that this adds, so the difference is of no use.
        self.replace_snapshot(self.snapshot.clone(), revision, &mut Difference::default());
    }
}

/// Of the items that share a key, the last is kept, at the position of the first.
fn without_duplicates<T, Key: Hash + Eq>(items: Vec<T>, key_of: impl Fn(&T) -> Key) -> Vec<T> {
    let mut by_key = IndexMap::new();
    for item in items {
        by_key.insert(key_of(&item), item);
    }
    by_key.into_values().collect()
}
