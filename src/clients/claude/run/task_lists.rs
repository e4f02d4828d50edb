//! Which task folders are a run's, and the tasks in them.

use std::path::{Path, PathBuf};

use super::TeamFolders;
use crate::clients::claude::config::Config;
use crate::clients::claude::layout::Layout;
use crate::clients::claude::task_list::{self, ListFinder};
use crate::clients::claude::tasks::TaskList;
use crate::files::ChangedPaths;
use crate::model::{PartId, Task, TaskId, TaskMap};
use crate::sources::FileProblems;

pub struct TaskLists {
    part: PartId,
    finder: ListFinder,
    /// The folder of the task list that the team uses in place of its own.
    other_list: Option<PathBuf>,
    /// The folder of the task list with which the team's held gates are kept.
    pub lasting_list: Option<PathBuf>,
    /// There is more than one only where an old client has spelt the team's name in several ways.
    pub lists: Vec<TaskList>,
    /// The journal's tasks, until they can be added to a list.
    pub restored: Vec<Task>,
    /// The run had ended when its lists were last chosen.
    had_ended: bool,
    /// The run has ended and shared its list. Later teams go on with that list, and their work is
    /// not this team's history.
    is_frozen: bool,
    /// The choice of lists has changed.
    has_changed: bool,
}

impl TaskLists {
    pub fn new(layout: &Layout, config: &Config) -> Self {
        Self {
            part: config.id(),
            finder: ListFinder::new(layout, config),
            other_list: None,
            lasting_list: None,
            lists: Vec::new(),
            restored: Vec::new(),
            had_ended: false,
            is_frozen: false,
            has_changed: false,
        }
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.lists.iter().map(TaskList::path)
    }

    /// The folder that has a file named after this task.
    pub fn folder_of(&self, id: &TaskId) -> Option<&Path> {
        let list = self.lists.iter().find(|list| list.has(id))?;
        Some(list.path())
    }

    pub fn tasks(&self) -> TaskMap {
        if let [only] = &self.lists[..] {
            return only.by_id.clone();
        }
        let tasks = self.lists.iter().flat_map(|list| list.by_id.iter());
        tasks.cloned().collect()
    }

    /// Whether a task, or the choice of lists, has changed since the last call.
    pub fn take_has_changed(&mut self) -> bool {
        let mut has_changed = std::mem::take(&mut self.has_changed);
        for list in &mut self.lists {
            has_changed |= std::mem::take(&mut list.has_changed);
        }
        has_changed
    }

    /// Follows the task list that the team uses now, and lets go of any other.
    pub fn choose(
        &mut self,
        changed_paths: &ChangedPaths,
        team_folders: &TeamFolders,
        layout: &Layout,
        config: &Config,
        has_ended: bool,
    ) {
        // The refresh that finds the run ended still reads its last changes.
        self.is_frozen = has_ended && self.had_ended && self.other_list.is_some();
        self.had_ended = has_ended;
        if !has_ended && self.finder.refresh(changed_paths) {
            self.other_list = self.finder.other_list(layout, &config.name);
            self.lasting_list =
                task_list::lasting_list(layout, &config.name, self.other_list.clone());
            self.has_changed = true;
        }

        let mut wanted = match &self.other_list {
            Some(folder) => vec![folder.clone()],
            None => Vec::from_iter(team_folders.tasks.iter().cloned()),
        };
        // The tasks that the journal kept of an ended team need a list to go into.
        if wanted.is_empty() && has_ended {
            wanted.push(layout.task_list(&config.name));
        }
        let count_before = self.lists.len();
        self.lists
            .retain(|list| wanted.iter().any(|folder| folder == list.path()));
        self.has_changed |= self.lists.len() < count_before;
        for folder in wanted {
            if self.folders().all(|known| known != folder) {
                self.lists.push(TaskList::new(self.part, folder));
            }
        }
    }

    /// Reads the task files that have changed. `team_is_gone` is asked only when one has vanished.
    pub fn read(
        &mut self,
        changed_paths: &ChangedPaths,
        team_is_gone: impl Fn() -> bool,
        problems: &mut FileProblems,
    ) {
        if self.is_frozen {
            return;
        }
        for list in &mut self.lists {
            list.refresh(changed_paths, &team_is_gone, problems);
        }
    }

    /// Adds those of the journal's tasks whose files are gone.
    pub fn add_restored(&mut self, has_ended: bool) {
        for task in std::mem::take(&mut self.restored) {
            if self.folder_of(&task.id).is_none()
                && let Some(list) = self.lists.first_mut()
            {
                list.restore(task, has_ended);
            }
        }
    }
}
