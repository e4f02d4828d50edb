//! The stories and the registry's tasks, joined.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::layout::{Layout, REGISTRY};
use super::names::identity;
use super::stories::{Entry, Form, REGISTRY_TASK, STORY};
use crate::files::{ChangedPaths, Folder};
use crate::model::{
    Change, Fact, Member, MemberState, Snapshot, Task, TaskStatus, TeamId, Text, Time,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::fields::problems;

type File = CachedFile<Vec<Entry>>;

/// The id of each story's only registry task, and the other way round.
pub type Twins = Arc<HashMap<Text, Text>>;

pub struct Backlog {
    pub id: TeamId,
    pub status: File,
    pub registry: File,
    archive: Folder,
    archived: BTreeMap<PathBuf, File>,
    works: Vec<Work>,
    /// By a story's id and by a registry task's.
    by_id: HashMap<Text, usize>,
    pub twins: Twins,
    /// Those that are marked blocked though no open task holds them up, the longest waiting first.
    stuck: Vec<usize>,
}

/// One piece of work, and where it is written. An archived story is in neither file.
pub struct Work {
    pub task: Arc<Task>,
    pub story: Option<Text>,
    pub registered: Option<Text>,
    pub updated: Option<Time>,
    pub why_blocked: Option<Text>,
    worktree: Option<Text>,
}

impl Backlog {
    pub fn new(id: TeamId, layout: &Layout) -> Self {
        Self {
            id,
            status: CachedFile::new(layout.status()),
            registry: CachedFile::new(layout.project.join(REGISTRY)),
            archive: Folder::new(layout.old_stories(), "json"),
            archived: BTreeMap::new(),
            works: Vec::new(),
            by_id: HashMap::default(),
            twins: Twins::default(),
            stuck: Vec::new(),
        }
    }

    pub fn exists(&self) -> bool {
        self.status.exists() || self.registry.exists()
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        [
            self.status.path().parent(),
            self.registry.path().parent(),
            Some(self.archive.path()),
        ]
        .into_iter()
        .flatten()
    }

    /// Says whether any file has changed.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths, out: &mut Vec<Change>) -> bool {
        let (id, before) = (self.id, out.len());
        let read = |file: &mut File, form: &Form, out: &mut Vec<Change>| {
            file.refresh(changed_paths, out, |text, faults| {
                form.parse(text, id, faults)
            });
        };
        read(&mut self.status, &STORY, out);
        read(&mut self.registry, &REGISTRY_TASK, out);
        for path in self.archive.changed(changed_paths) {
            read(
                self.archived
                    .entry(path.clone())
                    .or_insert_with(|| CachedFile::new(path)),
                &STORY,
                out,
            );
        }
        if out.len() == before {
            return false;
        }
        out.push(problems(
            self.archive.path(),
            self.archive.unlistable(),
            false,
        ));
        self.join();
        true
    }

    /// `bus` is the part through which members are reached.
    pub fn sheet(&self, bus: TeamId) -> Change {
        let at_work = self
            .works
            .iter()
            .filter(|work| work.task.status == TaskStatus::InProgress);
        let member = |work: &Work| {
            let member = Member::new(work.task.owner.clone()?, bus, MemberState::Unknown);
            Some(Member {
                worktree: work.worktree.clone(),
                ..member
            })
        };
        let (members, tasks) = (
            at_work.filter_map(member).collect(),
            self.tasks().cloned().collect(),
        );
        Change::Snapshot(Box::new(Snapshot {
            members,
            tasks,
            ..Snapshot::default()
        }))
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.works.iter().map(|work| &work.task)
    }

    pub fn work(&self, id: &str) -> Option<&Work> {
        self.by_id.get(id).map(|&index| &self.works[index])
    }

    /// The task with this id, if it is finished or cancelled.
    pub fn closed(&self, id: &str) -> Option<&Task> {
        self.work(id)
            .map(|work| &*work.task)
            .filter(|task| !task.status.is_open())
    }

    pub fn stuck(&self) -> impl Iterator<Item = &Work> {
        self.stuck.iter().map(|&index| &self.works[index])
    }

    pub fn open_blockers<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Work> {
        task.blocked_by
            .iter()
            .filter_map(|id| self.work(id))
            .filter(|work| work.task.status.is_open())
    }

    fn join(&mut self) {
        let mut works = IndexMap::<Text, Work>::new();
        for (file, is_live) in self
            .archived
            .values()
            .map(|file| (file, false))
            .chain([(&self.status, true)])
        {
            works.extend(file.value.iter().flatten().map(|entry| {
                let story = is_live.then(|| entry.task.id.clone());
                (
                    entry.task.id.clone(),
                    Work {
                        story,
                        ..Work::of(entry, file)
                    },
                )
            }));
        }
        let registered = || self.registry.value.iter().flatten();
        let mut shares = HashMap::<&Text, usize>::default();
        registered()
            .flat_map(|entry| &entry.story)
            .for_each(|story| *shares.entry(story).or_default() += 1);
        for entry in registered() {
            // A story that is split into several tasks is none of them.
            let story = entry
                .story
                .as_ref()
                .filter(|&story| shares[story] == 1 && works.contains_key(story));
            let work = works.entry(story.unwrap_or(&entry.task.id).clone());
            let work = work.and_modify(|story| absorb(Arc::make_mut(&mut story.task), &entry.task));
            work.or_insert_with(|| Work::of(entry, &self.registry))
                .registered = Some(entry.task.id.clone());
        }

        self.works = works.into_values().collect();
        let ids = self
            .works
            .iter()
            .enumerate()
            .flat_map(|(index, work)| work.ids().map(move |id| (id, index)));
        self.by_id = ids.map(|(id, index)| (id.clone(), index)).collect();
        let pairs = self
            .tasks()
            .filter_map(|task| Some((&task.id, task.aliases.first()?)));
        let twins = pairs.flat_map(|(story, task)| {
            [(story.clone(), task.clone()), (task.clone(), story.clone())]
        });
        self.twins = Arc::new(twins.collect());
        for index in 0..self.works.len() {
            let mut seen = HashSet::default();
            let shown = |id| {
                self.work(id)
                    .map_or(Text::from(id), |work| work.task.id.clone())
            };
            let blockers = self.works[index].task.blocked_by.iter().map(|id| shown(id));
            let blockers = blockers.filter(|id| seen.insert(id.clone())).collect();
            Arc::make_mut(&mut self.works[index].task).blocked_by = blockers;
        }
        let is_stuck = |work: &Work| {
            let is_blocked = work.story.is_some() && work.task.status == TaskStatus::Blocked;
            is_blocked && self.open_blockers(&work.task).next().is_none()
        };
        self.stuck = (0..self.works.len())
            .filter(|&index| is_stuck(&self.works[index]))
            .collect();
        self.stuck.sort_by_key(|&index| self.works[index].updated);
    }
}

impl Work {
    fn of(entry: &Entry, file: &File) -> Self {
        Self {
            task: Arc::new(Task {
                stale: file.is_unreadable,
                ..entry.task.clone()
            }),
            story: None,
            registered: None,
            updated: entry.updated,
            why_blocked: entry.why_blocked.clone(),
            worktree: entry.worktree.clone(),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &Text> {
        [&self.task.id].into_iter().chain(&self.task.aliases)
    }
}

/// The story's status stands, unless the registry shows that work on an open story has begun or failed.
fn absorb(story: &mut Task, task: &Task) {
    use TaskStatus::{Failed, InProgress, Pending};
    if let (Pending, InProgress) | (Pending | InProgress, Failed) = (story.status, task.status) {
        story.status = task.status;
    }
    // AgileFlow's reader gives an agent only what is addressed to the registry's spelling.
    if story
        .owner
        .as_deref()
        .is_none_or(|owner| Some(identity(owner)) == task.owner.as_deref().map(identity))
    {
        story.owner = task.owner.clone();
    }
    if story.title == story.id {
        story.title = task.title.clone();
    }
    if story.description.is_empty() {
        story.description = task.description.clone();
    }
    story
        .aliases
        .extend((task.id != story.id).then(|| task.id.clone()));
    story.blocked_by.extend_from_slice(&task.blocked_by);
    story.facts.push(Fact::new(
        "registry task",
        format!("{}, {}", task.id, task.status.label()),
    ));
    story.facts.extend(
        task.facts
            .iter()
            .filter(|fact| fact.value != story.id)
            .cloned(),
    );
}
