//! A run's inbox folders, and which of the files in them have changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::TeamFolders;
use crate::clients::claude::findings::Findings;
use crate::clients::claude::inbox;
use crate::clients::claude::message_matcher::MessageMatcher;
use crate::files::{ChangedPaths, WatchedFolder};
use crate::model::AgentName;
use crate::sources::FileProblems;

#[derive(Default)]
pub struct Inboxes {
    folders: Vec<WatchedFolder>,
    /// The files that have changed since they were last read.
    unread: Vec<PathBuf>,
    /// Some inbox has been seen.
    exist: bool,
}

impl Inboxes {
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(WatchedFolder::path)
    }

    pub fn exist(&self) -> bool {
        self.exist
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    pub fn find_changed(
        &mut self,
        changed_paths: &ChangedPaths,
        team_folders: &TeamFolders,
        problems: &mut FileProblems,
    ) {
        for team_folder in &team_folders.teams {
            let path = team_folder.join("inboxes");
            if self.folders().all(|known| known != path) {
                self.folders.push(WatchedFolder::new(path, "json"));
            }
        }
        for folder in &mut self.folders {
            self.unread.extend(folder.changed(changed_paths));
            problems.set(folder.path(), folder.unlistable(), false);
        }
        self.exist |= self.has_unread();
    }

    pub fn read(
        &mut self,
        members: &BTreeSet<AgentName>,
        matcher: &mut MessageMatcher,
        findings: &mut Findings,
    ) {
        self.unread.dedup();
        for path in self.unread.drain(..) {
            matcher.read_inbox(&path, &inbox::owner(&path, members), findings);
        }
    }
}
