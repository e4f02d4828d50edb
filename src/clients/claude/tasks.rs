//! A team's task list: one JSON file for each task.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::layout::file_stem;
use crate::files::{self, ChangedPaths, Fault, Folder, Object, Value};
use crate::model::{
    AgentName, Change, Fact, GateStatus, PartId, Task, TaskId, TaskStatus, Text, Time,
};
use crate::sources::fields::{Fields, problems};

/// Below this many files, starting threads costs more than it saves.
const WORTH_THREADS: usize = 64;

pub struct TaskList {
    team: PartId,
    folder: Folder,
    /// By file stem.
    tasks: HashMap<Box<str>, Arc<Task>>,
    moves: HashMap<TaskId, Moves>,
    /// Tasks that were last seen open, and went with the whole list. A transcript may yet say how they ended.
    swept: HashMap<TaskId, Arc<Task>>,
}

/// What agents did to a task, by their transcripts. A file's own time is only its last write.
#[derive(Clone, Default)]
struct Moves {
    started: Option<Time>,
    finished: Option<Time>,
    /// Who completed it at `finished`, where that is known.
    finisher: Option<AgentName>,
    /// The last time that it was given any status but completed.
    unfinished: Option<Time>,
}

impl TaskList {
    pub fn new(team: PartId, folder: PathBuf) -> Self {
        Self {
            team,
            folder: Folder::new(folder, "json"),
            tasks: HashMap::default(),
            moves: HashMap::default(),
            swept: HashMap::default(),
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn has(&self, id: &str) -> bool {
        self.tasks.contains_key(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = TaskId> {
        self.tasks.values().map(|task| task.id.clone())
    }

    /// Adds what the transcripts say about the task.
    fn dated(&self, mut task: Task) -> Task {
        let moves = self.moves.get(&task.id).cloned().unwrap_or_default();
        task.started = moves.started.or(task.started);
        if task.status.is_open() {
            task.finished = None;
            task.completed_by = None;
        } else if moves.finished.is_some() {
            task.finished = moves.finished;
            task.completed_by = moves.finisher;
        }
        task
    }

    pub fn note_move(
        &mut self,
        id: &TaskId,
        status: TaskStatus,
        time: Time,
        by: Option<&AgentName>,
        out: &mut Vec<Change>,
    ) {
        let moves = self.moves.entry(id.clone()).or_default();
        if status == TaskStatus::Completed {
            if moves.finished <= Some(time) {
                moves.finished = Some(time);
                moves.finisher = by.cloned();
            }
            self.settle(id, out);
        } else {
            moves.unfinished = moves.unfinished.max(Some(time));
            if status != TaskStatus::InProgress {
                return;
            }
            moves.started = Some(moves.started.map_or(time, |first| first.min(time)));
        }
        let Some(task) = self.tasks.get(&**id).map(|task| Task::clone(task)) else {
            return;
        };
        self.put(task, out);
    }

    /// Whether the last that is known of a task is that an agent completed it.
    fn was_completed(&self, task: &Task) -> bool {
        self.moves.get(&task.id).is_some_and(|moves| {
            moves.finished.is_some() && moves.finished >= moves.unfinished.max(task.touched)
        })
    }

    /// Shows a swept task as completed, once a transcript says that it was.
    fn settle(&mut self, id: &TaskId, out: &mut Vec<Change>) {
        if self
            .swept
            .get(id)
            .is_some_and(|task| self.was_completed(task))
            && let Some(task) = self.swept.remove(id)
        {
            self.put(
                Task {
                    status: TaskStatus::Completed,
                    stale: false,
                    ..Task::clone(&task)
                },
                out,
            );
        }
    }

    /// Takes back a task whose file is gone. One that was open may since have been deleted, so a
    /// running team gets it back only if it is known to have been completed.
    pub fn recall(&mut self, mut task: Task, has_ended: bool, out: &mut Vec<Change>) {
        if self.has(&task.id) {
            return;
        }
        if self.was_completed(&task) {
            task.status = TaskStatus::Completed;
        }
        if has_ended || !task.status.is_open() {
            task.facts.push(Fact::new(
                "Source",
                "the journal: the client has removed its file",
            ));
            self.put(task, out);
        }
    }

    fn put(&mut self, task: Task, out: &mut Vec<Change>) {
        let task = Arc::new(self.dated(task));
        self.tasks.insert(task.id.as_str().into(), task.clone());
        out.push(Change::Task(task));
    }

    /// `team_is_gone` is asked only when a file has vanished.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        team_is_gone: impl Fn() -> bool,
        out: &mut Vec<Change>,
    ) {
        let was_unlistable = self.folder.unlistable().is_some();
        let paths = self.folder.changed(changed_paths);
        if was_unlistable || self.folder.unlistable().is_some() {
            out.push(problems(
                self.folder.path(),
                self.folder.unlistable(),
                !self.tasks.is_empty(),
            ));
        }
        let read = |path: &PathBuf| read(path, self.team);
        let results: Vec<_> = match paths.len() {
            ..WORTH_THREADS => paths.iter().map(read).collect(),
            _ => paths.par_iter().map(read).collect(),
        };
        let had_tasks = !self.tasks.is_empty();
        let (mut vanished, mut added) = (Vec::new(), HashSet::default());
        for (path, result) in paths.iter().zip(results) {
            let key = file_stem(path).into_boxed_str();
            let last_good = self.tasks.get(&key);
            out.push(problems(
                path,
                result.as_ref().err().cloned(),
                last_good.is_some(),
            ));
            let task = match (result, last_good) {
                (Ok(Some(task)), _) => {
                    let touched = self.folder.modified(path).map(Time::from);
                    let kept = |time: fn(&Task) -> Option<Time>, status| {
                        last_good
                            .and_then(|last| time(last))
                            .or(touched.filter(|_| task.status == status))
                    };
                    let (started, finished) = (
                        kept(|task| task.started, TaskStatus::InProgress),
                        kept(|task| task.finished, TaskStatus::Completed),
                    );
                    self.dated(Task {
                        touched,
                        started,
                        finished,
                        ..task
                    })
                }
                (Err(_), Some(last)) => Task {
                    stale: true,
                    ..Task::clone(last)
                },
                _ => {
                    vanished.push(key);
                    continue;
                }
            };
            added.extend((last_good.is_none() && had_tasks).then(|| key.clone()));
            self.swept.remove(&task.id);
            let task = Arc::new(task);
            let renamed = self
                .tasks
                .insert(key, task.clone())
                .filter(|old| old.id != task.id);
            out.extend(renamed.map(|old| Change::TaskRemoved(old.id.clone())));
            out.push(Change::Task(task));
        }
        vanished.retain(|key| self.has(key));
        if vanished.is_empty() || self.tasks.values().all(|task| !task.status.is_open()) {
            return;
        }
        // The client sweeps the list away seconds after the last task completes. That is not a deletion,
        // and the last completion may never have been seen. A new list may have begun since.
        let has_ended = team_is_gone();
        let has_file = |key| self.folder.path().join(format!("{key}.json")).exists();
        let is_sweep = has_ended
            || !self
                .tasks
                .keys()
                .filter(|key| !added.contains(*key))
                .any(has_file);
        for key in vanished {
            let Some(task) = self
                .tasks
                .get(&key)
                .filter(|task| !is_sweep || task.status.is_open())
                .cloned()
            else {
                continue;
            };
            if !has_ended {
                self.tasks.remove(&key);
                out.push(Change::TaskRemoved(task.id.clone()));
            }
            if is_sweep {
                self.swept.insert(task.id.clone(), task.clone());
                self.settle(&task.id, out);
            }
        }
    }
}

pub fn read(path: &Path, team: PartId) -> Result<Option<Task>, Fault> {
    Ok(files::read_parsed(path, |text| parse(text, path, team))?.flatten())
}

/// `None` for the bookkeeping task that old clients keep for each in-process teammate.
fn parse(text: &str, path: &Path, team: PartId) -> Result<Option<Task>, Fault> {
    let task = Object::parse(text)?;
    let metadata = task.object("metadata");
    if metadata.flag("_internal") == Some(true) {
        return Ok(None);
    }
    let title = task.label(&["subject", "title"]);
    let status = match task.get("status") {
        None if title.is_none() => {
            return Err(Fault::at(1, "not a task: it has no subject or status"));
        }
        None => TaskStatus::Pending,
        Some(status) => status
            .text()
            .and_then(|word| TaskStatus::from_word(&word))
            .ok_or_else(|| {
                Fault::at(
                    status.line_in(text),
                    format!("unknown task status {}", status.raw()),
                )
            })?,
    };
    let id = task
        .label(&["id"])
        .unwrap_or_else(|| Text::line(&file_stem(path)));
    if *id != file_stem(path)
        && files::child(path.parent().unwrap_or(path), &format!("{id}.json"))
            .is_ok_and(|own| own.exists())
    {
        return Err(Fault::at(1, format!("this is a second copy of task {id}")));
    }
    Ok(Some(Task {
        description: task.prose(&["description"]).unwrap_or_default(),
        owner: task.label(&["owner"]).map(AgentName::from),
        blocked_by: texts(task.any(&["blockedBy", "blocked_by"])),
        files: texts(metadata.any(&["files", "file_paths", "paths"])),
        criteria: texts(metadata.any(&["acceptance_criteria", "criteria"])),
        wave: metadata.number("wave"),
        wave_name: metadata.label(&["wave_name", "waveName"]),
        marked_gate: metadata.get("gate").is_some() && metadata.flag("gate") != Some(false),
        verdict: metadata
            .object("wavedeck")
            .text("verdict")
            .and_then(|word| word.parse::<GateStatus>().ok()),
        ..Task::new(
            id.into(),
            team,
            title.unwrap_or_else(|| "(no subject)".into()),
            status,
        )
    }))
}

/// Each item of a list, on one line.
fn texts<T: From<Text>>(list: Option<Value>) -> Vec<T> {
    let items = list.into_iter().flat_map(Value::list);
    // A boxed slice has no spare room, and most of these hold one or two.
    Box::<[T]>::from_iter(items.filter_map(|item| Some(Text::line(&item.text()?).into())))
        .into_vec()
}
