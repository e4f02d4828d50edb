//! Finds a team's own folders under `tasks/`. Every session leaves one there, so there may be many
//! thousands, and they are listed only for a team whose name does not say which is its own.

use std::path::PathBuf;

use foldhash::HashMap;

use super::config::session_prefix;
use super::layout::{self, Layout};
use crate::files::{self, ChangedPaths, WatchedFile};

pub struct TaskFolders {
    root: WatchedFile,
    /// The folders that are not named after a session, by team key. `None` until they are listed.
    listed: Option<HashMap<String, Vec<PathBuf>>>,
}

impl TaskFolders {
    pub fn new(layout: &Layout) -> Self {
        Self {
            root: WatchedFile::new(layout.tasks()),
            listed: None,
        }
    }

    pub fn note_changes(&mut self, changed_paths: &ChangedPaths) {
        let has_event = changed_paths.children(self.root.path()).next().is_some();
        if self.root.changed(changed_paths) || has_event {
            self.listed = None;
        }
    }

    /// The folders of the team with this key. An old client spells one name in several ways.
    pub fn of(&mut self, key: &str) -> Vec<PathBuf> {
        let root = self.root.path();
        let mut folders = if session_prefix(key).is_some() {
            vec![root.join(key)]
        } else {
            let listed = self.listed.get_or_insert_with(|| {
                let mut by_key = HashMap::<String, Vec<PathBuf>>::default();
                for folder in files::list(root) {
                    let name = layout::file_name(&folder);
                    if session_prefix(&name).is_none() {
                        by_key
                            .entry(layout::team_key(&name))
                            .or_default()
                            .push(folder);
                    }
                }
                by_key
            });
            listed.get(key).cloned().unwrap_or_default()
        };
        folders.retain(|folder| folder.is_dir());
        folders
    }
}
