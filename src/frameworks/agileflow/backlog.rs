//! The stories and the registry's tasks, joined into one list of work.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::layout::{Layout, REGISTRY};
use super::names::is_same;
use super::stories::{Entry, REGISTRY_TASK, STORY, Schema};
use crate::files::{ChangedPaths, WatchedFolder};
use crate::model::{
    Alert, AlertKind, Fact, Member, MemberState, PartId, Remedy, Snapshot, Task, TaskEdit, TaskId,
    TaskStatus, TeamInfo, Text, Time, listed,
};
use crate::sources::FileProblems;
use crate::sources::cached_file::CachedFile;

type EntryFile = CachedFile<Vec<Entry>>;

/// For each story that has exactly one registry task, maps the story's id to the task's and back.
pub type TaskAliases = Arc<HashMap<TaskId, TaskId>>;

/// The files that list a project's work, and the work that they add up to.
pub struct Backlog {
    pub id: PartId,
    /// `status.json`, which has the stories.
    pub stories_file: EntryFile,
    pub registry_file: EntryFile,
    archive_folder: WatchedFolder,
    archive_files: BTreeMap<PathBuf, EntryFile>,
    problems: FileProblems,
    items: Vec<WorkItem>,
    /// Each item's index, by its story's id and by its registry task's.
    by_id: HashMap<TaskId, usize>,
    pub task_aliases: TaskAliases,
    /// The indexes of the items that `stuck_stories` gives.
    stuck: Vec<usize>,
}

/// One piece of work, and the files that it is in. An archived story is in neither file.
pub struct WorkItem {
    pub task: Arc<Task>,
    /// Its id in `status.json`.
    pub story_id: Option<TaskId>,
    /// Its id in the task registry.
    pub registry_id: Option<TaskId>,
    pub updated: Option<Time>,
    pub blocked_reason: Option<Text>,
    worktree: Option<Text>,
}

impl Backlog {
    pub fn new(id: PartId, layout: &Layout) -> Self {
        Self {
            id,
            stories_file: CachedFile::new(layout.stories()),
            registry_file: CachedFile::new(layout.project.join(REGISTRY)),
            archive_folder: WatchedFolder::new(layout.story_archive(), "json"),
            archive_files: BTreeMap::new(),
            problems: FileProblems::default(),
            items: Vec::new(),
            by_id: HashMap::default(),
            task_aliases: TaskAliases::default(),
            stuck: Vec::new(),
        }
    }

    pub fn exists(&self) -> bool {
        self.stories_file.exists() || self.registry_file.exists()
    }

    /// Adds the folders to watch.
    pub fn add_folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.stories_file.folder());
        folders.extend(self.registry_file.folder());
        folders.push(self.archive_folder.path().to_owned());
    }

    /// Reads the files that have changed. Returns whether there were any.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths) -> bool {
        let source = self.id;
        let mut refresh_file = |file: &mut EntryFile, schema: &Schema| {
            file.refresh(changed_paths, &mut self.problems, |text, faults| {
                schema.parse(text, source, faults)
            })
        };
        let mut has_changed = refresh_file(&mut self.stories_file, &STORY);
        has_changed |= refresh_file(&mut self.registry_file, &REGISTRY_TASK);
        for path in self.archive_folder.changed(changed_paths) {
            let entry = self.archive_files.entry(path.clone());
            has_changed |= refresh_file(entry.or_insert_with(|| CachedFile::new(path)), &STORY);
        }
        if has_changed {
            let folder = &self.archive_folder;
            self.problems.set(folder.path(), folder.unlistable(), false);
            self.rebuild();
        }
        has_changed
    }

    /// Every task, and as members the owners of the tasks in progress. `bus` is the part through
    /// which a message reaches them.
    pub fn snapshot(&self, info: TeamInfo, bus: PartId) -> Snapshot {
        let mut members = Vec::new();
        for item in &self.items {
            if item.task.status == TaskStatus::InProgress
                && let Some(owner) = &item.task.owner
            {
                members.push(Member {
                    worktree: item.worktree.clone(),
                    ..Member::new(owner.clone(), bus, MemberState::Unknown)
                });
            }
        }
        Snapshot {
            members,
            tasks: self.tasks().cloned().collect(),
            alerts: self.failed_blocker_alerts(),
            problems: self.problems.to_vec(),
            ..Snapshot::new(info)
        }
    }

    /// An alert for each failed task that open ones wait for. AgileFlow retries nothing by itself.
    fn failed_blocker_alerts(&self) -> Vec<Alert> {
        let mut waiting_by_failed = IndexMap::<&TaskId, Vec<String>>::new();
        for task in self.tasks().filter(|task| task.status.is_open()) {
            for blocker in self.open_blockers(task) {
                if blocker.task.status == TaskStatus::Failed {
                    let waiting = waiting_by_failed.entry(&blocker.task.id).or_default();
                    waiting.push(task.tag());
                }
            }
        }
        let mut alerts = Vec::new();
        for (id, waiting) in waiting_by_failed {
            let Some(failed) = self.item(id) else {
                continue;
            };
            let label = failed.task.label();
            let text = format!("{label} has failed, and blocks {}", listed(waiting));
            let episode = failed.updated.unwrap_or_default().0.to_string();
            let kind = AlertKind::FailedBlocker;
            let alert = Alert::new(kind, text, vec![id.clone()], Vec::new(), &episode);
            alerts.push(alert.remedied_by(Remedy::Edit {
                label: "reopen it",
                task: id.clone(),
                edit: TaskEdit::Reopen,
            }));
        }
        alerts
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.items.iter().map(|item| &item.task)
    }

    /// Finds an item by its story's id or its registry task's.
    pub fn item(&self, id: &str) -> Option<&WorkItem> {
        self.by_id.get(id).map(|&index| &self.items[index])
    }

    /// The task with this id, if it is finished or cancelled.
    pub fn closed_task(&self, id: &str) -> Option<&Task> {
        let task = &self.item(id)?.task;
        if task.status.is_open() {
            return None;
        }
        Some(task)
    }

    /// The stories that are marked blocked although no open task holds them up, oldest first.
    pub fn stuck_stories(&self) -> impl Iterator<Item = &WorkItem> {
        self.stuck.iter().map(|&index| &self.items[index])
    }

    pub fn open_blockers<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a WorkItem> {
        task.blocked_by
            .iter()
            .filter_map(|id| self.item(id))
            .filter(|item| item.task.status.is_open())
    }

    pub fn has_open_blocker(&self, task: &Task) -> bool {
        self.open_blockers(task).next().is_some()
    }

    /// Works out the items and their indexes from the files as last read.
    fn rebuild(&mut self) {
        let mut items = self.story_items();
        self.add_registry_tasks(&mut items);
        self.items = items.into_values().collect();
        self.index_ids();
        self.resolve_blockers();
        self.find_stuck_stories();
    }

    /// The stories by id. One in `status.json` replaces an archived one with the same id.
    fn story_items(&self) -> IndexMap<TaskId, WorkItem> {
        let mut items = IndexMap::new();
        for file in self.archive_files.values() {
            for entry in entries_of(file) {
                items.insert(entry.task.id.clone(), WorkItem::new(entry, file));
            }
        }
        for entry in entries_of(&self.stories_file) {
            let mut item = WorkItem::new(entry, &self.stories_file);
            item.story_id = Some(entry.task.id.clone());
            items.insert(entry.task.id.clone(), item);
        }
        items
    }

    /// A story's only registry task is merged into the story. Any other is an item of its own.
    fn add_registry_tasks(&self, items: &mut IndexMap<TaskId, WorkItem>) {
        let entries = entries_of(&self.registry_file);
        let mut tasks_per_story = HashMap::<&TaskId, usize>::default();
        for story in entries.iter().filter_map(|entry| entry.story_id.as_ref()) {
            *tasks_per_story.entry(story).or_default() += 1;
        }
        for entry in entries {
            let id = match &entry.story_id {
                Some(story) if tasks_per_story[story] == 1 && items.contains_key(story) => story,
                _ => &entry.task.id,
            };
            if let Some(item) = items.get_mut(id) {
                merge_registry_task(Arc::make_mut(&mut item.task), &entry.task);
                item.registry_id = Some(entry.task.id.clone());
                if item.task.status == TaskStatus::Failed {
                    item.updated = item.updated.max(entry.updated);
                }
            } else {
                let mut item = WorkItem::new(entry, &self.registry_file);
                item.registry_id = Some(entry.task.id.clone());
                items.insert(id.clone(), item);
            }
        }
    }

    fn index_ids(&mut self) {
        self.by_id.clear();
        let mut aliases = HashMap::default();
        for (index, item) in self.items.iter().enumerate() {
            for id in item.ids() {
                self.by_id.insert(id.clone(), index);
            }
            if let Some(alias) = item.task.aliases.first() {
                aliases.insert(item.task.id.clone(), alias.clone());
                aliases.insert(alias.clone(), item.task.id.clone());
            }
        }
        self.task_aliases = Arc::new(aliases);
    }

    /// Lists each of a task's blockers once, by the id that the blocker is shown under.
    fn resolve_blockers(&mut self) {
        for index in 0..self.items.len() {
            let mut blockers = IndexSet::new();
            for id in &self.items[index].task.blocked_by {
                let shown_id = self.item(id).map_or(id, |blocker| &blocker.task.id);
                blockers.insert(shown_id.clone());
            }
            Arc::make_mut(&mut self.items[index].task).blocked_by = blockers.into_iter().collect();
        }
    }

    fn find_stuck_stories(&mut self) {
        let mut stuck = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            if item.is_blocked_story() && !self.has_open_blocker(&item.task) {
                stuck.push(index);
            }
        }
        stuck.sort_by_key(|&index| self.items[index].updated);
        self.stuck = stuck;
    }
}

impl WorkItem {
    fn new(entry: &Entry, file: &EntryFile) -> Self {
        Self {
            task: Arc::new(Task {
                stale: file.is_unreadable,
                ..entry.task.clone()
            }),
            story_id: None,
            registry_id: None,
            updated: entry.updated,
            blocked_reason: entry.blocked_reason.clone(),
            worktree: entry.worktree.clone(),
        }
    }

    /// The id that it is shown under, and then its other ids.
    pub fn ids(&self) -> impl Iterator<Item = &TaskId> {
        std::iter::once(&self.task.id).chain(&self.task.aliases)
    }

    /// Whether it is a story that `status.json` marks as blocked.
    pub fn is_blocked_story(&self) -> bool {
        self.story_id.is_some() && self.task.status == TaskStatus::Blocked
    }
}

fn entries_of(file: &EntryFile) -> &[Entry] {
    file.value.as_deref().unwrap_or_default()
}

/// Adds to a story what its registry task knows.
fn merge_registry_task(story: &mut Task, task: &Task) {
    use TaskStatus::{Failed, InProgress, Pending};
    // The story's status stands, unless the registry shows that its work has begun or failed.
    if matches!(
        (story.status, task.status),
        (Pending, InProgress) | (Pending | InProgress, Failed)
    ) {
        story.status = task.status;
    }
    // The registry's spelling of the owner is preferred, because AgileFlow gives an agent only the
    // messages that are addressed to that spelling.
    if let Some(task_owner) = &task.owner
        && story
            .owner
            .as_ref()
            .is_none_or(|owner| is_same(owner, task_owner))
    {
        story.owner = Some(task_owner.clone());
    }
    if story.title == story.id.as_str() {
        story.title = task.title.clone();
    }
    if story.description.is_empty() {
        story.description = task.description.clone();
    }
    if task.id != story.id {
        story.aliases.push(task.id.clone());
    }
    story.blocked_by.extend_from_slice(&task.blocked_by);

    let summary = format!("{}, {}", task.id, task.status.label());
    story.facts.push(Fact::new("registry task", summary));
    for fact in &task.facts {
        // The fact that names the task's story says nothing on the story itself.
        if fact.value != story.id.as_str() {
            story.facts.push(fact.clone());
        }
    }
}
