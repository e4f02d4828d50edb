//! The record of the rules that a run's hooks have given to the client.

use std::io;

use super::folder::{ANSWERS, HoldFolder};
use crate::files::{self, ChangedPaths, WatchedFolder};
use crate::model::{AddedRule, Digest};

const EXTENSION: &str = "rule";

impl HoldFolder {
    /// A rule that is added again for the same scope replaces its earlier record.
    pub fn record_rule(&self, added: &AddedRule) -> io::Result<()> {
        let name = Digest::of([&*added.rule.to_string(), &added.scope.to_string()]).0;
        let file = format!("{name:016x}.{EXTENSION}");
        files::save_json(&self.path(ANSWERS).join(file), added)
    }
}

pub(super) struct AddedRules {
    files: WatchedFolder,
    /// The oldest first.
    pub list: Vec<AddedRule>,
}

impl AddedRules {
    pub fn new(run: &HoldFolder) -> Self {
        Self {
            files: WatchedFolder::new(run.path(ANSWERS), EXTENSION),
            list: Vec::new(),
        }
    }

    pub fn refresh(&mut self, changed_paths: &ChangedPaths) {
        for path in self.files.changed(changed_paths) {
            if let Ok(Some(added)) = files::load_json::<AddedRule>(&path) {
                self.list.retain(|old| {
                    old.scope != added.scope || old.rule.entries != added.rule.entries
                });
                self.list.push(added);
            }
        }
        self.list.sort_by_key(|added| added.time);
    }
}
