//! The members and the work that only the journal still has. The client deletes old transcripts, and
//! can leave a team's other files behind.

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::{AgentName, Member, PartId, Snapshot, Work};

#[derive(Default)]
pub struct Restored {
    members: HashMap<AgentName, Member>,
    unattributed_work: Vec<Arc<Work>>,
}

impl Restored {
    pub fn new(part: PartId, from_journal: Snapshot, from_files: &Snapshot) -> Self {
        let mut restored = Self {
            members: HashMap::default(),
            unattributed_work: from_journal.unattributed_work,
        };
        for mut member in from_journal.members {
            // A team whose folder is gone has another id than its run had.
            member.source = part;
            restored.members.insert(member.name.clone(), member);
        }
        // Work that had no known author when it was recorded may since have been given one.
        let mut members = from_files.members.iter();
        if members.any(Member::has_work) {
            restored.unattributed_work.clear();
        }
        restored
    }

    /// Adds what a snapshot lacks. Whatever the files still say is left as it is.
    pub fn fill_gaps(&self, snapshot: &mut Snapshot) {
        let mut missing: HashMap<&AgentName, &Member> = self.members.iter().collect();
        for member in &mut snapshot.members {
            if let Some(kept) = missing.remove(&member.name)
                && kept.has_work()
                && !member.has_work()
            {
                member.model = kept.model.clone();
                member.tokens = kept.tokens;
                member.own_work = kept.own_work.clone();
                member.subagents = kept.subagents.clone();
            }
        }
        snapshot.members.extend(missing.into_values().cloned());
        if snapshot.unattributed_work.is_empty() {
            snapshot.unattributed_work = self.unattributed_work.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;
    use crate::store::testing::*;

    fn with_work(name: &str, model: &str) -> Member {
        Member {
            model: Some(model.into()),
            own_work: vec![Arc::default()],
            ..member(RUN, name)
        }
    }

    #[test]
    fn what_the_journal_adds_outlasts_later_snapshots_and_never_hides_the_files() {
        let mut store = Store::default();
        let mut from_files = client_run();
        from_files.members = vec![member(RUN, "api"), with_work("ui", "new")];
        let mut from_journal = client_run();
        from_journal.members = ["api", "db", "ui"]
            .map(|name| with_work(name, "old"))
            .into();
        put(&mut store, RUN, from_files.clone());

        store.restore(RUN, from_journal);
        assert!(put(&mut store, RUN, from_files).is_empty());

        let team = only_team(&mut store);
        let models: Vec<_> = team
            .members
            .iter()
            .map(|one| one.model.as_deref())
            .collect();
        assert_eq!(models, [Some("old"), Some("old"), Some("new")]);
    }
}
