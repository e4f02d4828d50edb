//! A team's task list: one JSON file for each task.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::layout::file_stem;
use super::task_file;
use crate::files::{ChangedPaths, WORTH_THREADS, WatchedFolder, map_all};
use crate::model::{AgentName, Fact, PartId, Task, TaskId, TaskMap, TaskStatus, Time};
use crate::sources::FileProblems;

/// The tasks in one folder. Only a file that has changed is read again.
pub struct TaskList {
    part: PartId,
    folder: WatchedFolder,
    by_file_stem: HashMap<Box<str>, Arc<Task>>,
    /// The same tasks, as the run's snapshots share them.
    pub by_id: TaskMap,
    /// Set whenever `by_id` changes.
    pub has_changed: bool,
    moves: HashMap<TaskId, Moves>,
    /// Tasks that were last seen open, and went with the whole list. A transcript may yet say how they ended.
    cleared: HashMap<TaskId, Arc<Task>>,
}

/// What agents did to a task, by their transcripts. A file's own time is only its last write.
#[derive(Clone, Default)]
struct Moves {
    added: Option<Time>,
    started: Option<Time>,
    finished: Option<Time>,
    /// Who completed it at `finished`, where that is known.
    finisher: Option<AgentName>,
    /// The last time that it was given any status but completed.
    unfinished: Option<Time>,
}

impl TaskList {
    pub fn new(part: PartId, folder: PathBuf) -> Self {
        Self {
            part,
            folder: WatchedFolder::new(folder, "json"),
            by_file_stem: HashMap::default(),
            by_id: TaskMap::default(),
            has_changed: false,
            moves: HashMap::default(),
            cleared: HashMap::default(),
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn has(&self, file_stem: &str) -> bool {
        self.by_file_stem.contains_key(file_stem)
    }

    fn insert(&mut self, file_stem: Box<str>, task: Arc<Task>) {
        if let Some(old) = self.by_file_stem.insert(file_stem, task.clone())
            && old.id != task.id
        {
            self.by_id.remove(&old.id);
        }
        self.by_id.insert(task);
        self.has_changed = true;
    }

    fn remove(&mut self, file_stem: &str) {
        if let Some(task) = self.by_file_stem.remove(file_stem) {
            self.by_id.remove(&task.id);
            self.has_changed = true;
        }
    }

    /// Inserts a task that does not come from a file, as if from the file named after it.
    fn insert_with_moves(&mut self, mut task: Task) {
        self.add_moves(&mut task);
        self.insert(task.id.as_str().into(), Arc::new(task));
    }

    /// Adds what the transcripts say about the task.
    fn add_moves(&self, task: &mut Task) {
        let moves = self.moves.get(&task.id).cloned().unwrap_or_default();
        task.added = moves.added.or(task.added);
        task.started = moves.started.or(task.started);
        if task.status.is_open() {
            task.finished = None;
            task.completed_by = None;
        } else if moves.finished.is_some() {
            task.finished = moves.finished;
            task.completed_by = moves.finisher;
        }
    }

    /// Takes in a transcript's word that an agent added a task.
    pub fn note_added(&mut self, id: &TaskId, time: Time) {
        let moves = self.moves.entry(id.clone()).or_default();
        moves.added = moves.added.max(Some(time));
        if let Some(task) = self.by_file_stem.get(id.as_str()) {
            self.insert_with_moves(Task::clone(task));
        }
    }

    /// Takes in a transcript's word that an agent gave a task this status.
    pub fn note_move(
        &mut self,
        id: &TaskId,
        status: TaskStatus,
        time: Time,
        by: Option<&AgentName>,
    ) {
        let moves = self.moves.entry(id.clone()).or_default();
        if status == TaskStatus::Completed {
            if moves.finished <= Some(time) {
                moves.finished = Some(time);
                moves.finisher = by.cloned();
            }
            self.bring_back_if_completed(id);
        } else {
            moves.unfinished = moves.unfinished.max(Some(time));
            if status != TaskStatus::InProgress {
                return;
            }
            moves.started = Some(moves.started.map_or(time, |first| first.min(time)));
        }
        if let Some(task) = self.by_file_stem.get(id.as_str()) {
            self.insert_with_moves(Task::clone(task));
        }
    }

    /// Whether the last that is known of a task is that an agent completed it.
    fn was_completed(&self, task: &Task) -> bool {
        self.moves.get(&task.id).is_some_and(|moves| {
            moves.finished.is_some() && moves.finished >= moves.unfinished.max(task.touched)
        })
    }

    /// Shows a cleared task as completed, once a transcript says that it was.
    fn bring_back_if_completed(&mut self, id: &TaskId) {
        let Some(task) = self.cleared.get(id) else {
            return;
        };
        if self.was_completed(task) {
            let completed = Task {
                status: TaskStatus::Completed,
                stale: false,
                ..Task::clone(task)
            };
            self.cleared.remove(id);
            self.insert_with_moves(completed);
        }
    }

    /// Takes back from the journal a task whose file is gone. One that was open may since have been
    /// deleted, so a running team gets it back only if it is known to have been completed.
    pub fn restore(&mut self, mut task: Task, has_ended: bool) {
        task.source = self.part;
        if self.was_completed(&task) {
            task.status = TaskStatus::Completed;
        }
        if has_ended || !task.status.is_open() {
            let origin = "wavedeck's history, because Claude Code has removed the task's file";
            task.facts.push(Fact::new("Read from", origin));
            self.insert_with_moves(task);
        }
    }

    /// Reads the files that have changed. `team_is_gone` is asked only when one has vanished.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        team_is_gone: impl Fn() -> bool,
        problems: &mut FileProblems,
    ) {
        let had_tasks = !self.by_file_stem.is_empty();
        let paths = self.folder.changed(changed_paths);
        problems.set(self.folder.path(), self.folder.unlistable(), had_tasks);
        let read = |path: &PathBuf| task_file::read(path, self.part).map(|task| task.map(Arc::new));
        let results = map_all(paths.iter().collect(), WORTH_THREADS, read);

        let mut vanished = Vec::new();
        let mut added = HashSet::default();
        for (path, result) in paths.iter().zip(results) {
            let stem = file_stem(path).into_boxed_str();
            let last_good = self.by_file_stem.get(&stem).map(Arc::as_ref);
            problems.set(path, result.as_ref().err().cloned(), last_good.is_some());
            let task = match (result, last_good) {
                (Ok(Some(mut task)), _) => {
                    self.add_times(Arc::make_mut(&mut task), path, last_good);
                    task
                }
                (Err(_), Some(last)) => Arc::new(Task {
                    stale: true,
                    ..last.clone()
                }),
                (Ok(None), Some(_)) => {
                    vanished.push(stem);
                    continue;
                }
                (Ok(None) | Err(_), None) => continue,
            };
            if last_good.is_none() && had_tasks {
                added.insert(stem.clone());
            }
            self.cleared.remove(&task.id);
            self.insert(stem, task);
        }
        // A list of finished tasks is kept as the run's history.
        if !vanished.is_empty() && self.by_id.iter().any(|task| task.status.is_open()) {
            self.remove_vanished(&vanished, &added, team_is_gone());
        }
    }

    /// Where no transcript says when a task started or finished, the first write with that status does.
    fn add_times(&self, task: &mut Task, path: &Path, last_good: Option<&Task>) {
        task.touched = self.folder.modified(path).map(Time::from);
        if let Some(last) = last_good {
            task.started = last.started;
            task.finished = last.finished;
        }
        match task.status {
            TaskStatus::InProgress => task.started = task.started.or(task.touched),
            TaskStatus::Completed => task.finished = task.finished.or(task.touched),
            _ => {}
        }
        self.add_moves(task);
    }

    /// The client clears the list seconds after the last task completes. That is not a deletion,
    /// and the last completion may never have been seen. The `added` files may be a new list's.
    fn remove_vanished(
        &mut self,
        vanished: &[Box<str>],
        added: &HashSet<Box<str>>,
        has_ended: bool,
    ) {
        let has_file = |stem| self.folder.path().join(format!("{stem}.json")).exists();
        let mut older = self
            .by_file_stem
            .keys()
            .filter(|stem| !added.contains(*stem));
        let is_sweep = has_ended || !older.any(has_file);
        for stem in vanished {
            let Some(task) = self.by_file_stem.get(stem).cloned() else {
                continue;
            };
            if !is_sweep {
                self.remove(stem);
            } else if task.status.is_open() {
                if !has_ended {
                    self.remove(stem);
                }
                self.cleared.insert(task.id.clone(), task.clone());
                self.bring_back_if_completed(&task.id);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Digest;

    #[test]
    fn only_the_task_whose_file_changed_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let write = |id: &str, subject: &str| {
            let task = serde_json::json!({"id": id, "subject": subject});
            std::fs::write(folder.path().join(format!("{id}.json")), task.to_string()).unwrap();
        };
        let mut list = TaskList::new(PartId(Digest(1)), folder.path().to_owned());
        let mut rescan = || {
            let mut problems = FileProblems::default();
            list.refresh(&ChangedPaths::everywhere(), || false, &mut problems);
            list.by_id.clone()
        };
        write("1", "Schema");
        write("2", "Cart");
        let before = rescan();
        assert!(rescan().is_shared_with(&before));

        write("2", "Shopping basket");
        let after = rescan();
        let task =
            |tasks: &TaskMap, id: &str| tasks.iter().find(|task| task.id == id).unwrap().clone();
        assert!(Arc::ptr_eq(&task(&before, "1"), &task(&after, "1")));
        assert_eq!(task(&before, "2").title, "Cart");
        assert_eq!(task(&after, "2").title, "Shopping basket");
    }
}
