//! What the bus's records add up to: tasks, members, plans, check results and escalations.

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::backlog::TaskAliases;
use super::checks::Checks;
use super::escalations::Escalations;
use super::names::{is_agent, is_lead};
use super::plans::Plans;
use super::record::{HelpRequest, Kind, Record};
use crate::model::{
    FilePath, Member, MemberState, PartId, Snapshot, Task, TaskId, TaskMap, TaskStatus, Text, Time,
    is_person,
};

/// The state of the team after the records that have been applied so far.
#[derive(Default)]
pub struct BusState {
    tasks: Table<Task>,
    /// The tasks as the last snapshot had them. Only those that have changed are copied into it.
    shared_tasks: TaskMap,
    /// When each name last wrote a record.
    last_seen: HashMap<SmolStr, Option<Time>>,
    pub task_aliases: TaskAliases,
    pub checks: Checks,
    pub plans: Plans,
    pub escalations: Escalations,
    /// The team was stopped, and no agent has worked since.
    pub is_stopped: bool,
    /// The last team to start was stopped, even if its agents have carried on since.
    last_team_was_stopped: bool,
    /// The latest time of any record.
    pub last_time: Option<Time>,
}

impl BusState {
    /// Takes in the next record. `source` is the part that reports the bus.
    pub fn apply(&mut self, record: &Record, source: PartId) {
        self.last_time = self.last_time.max(record.time);
        self.checks.count_record();
        if record.kind == Kind::PhaseHandoff {
            return;
        }
        self.update_members(record);
        self.update_task(record, source);
        self.update_stopped(record);

        // A person's answer is for the one request that they read, so it does not follow an alias.
        let task_alias = match record.task.as_deref() {
            Some(task) if !is_person(&record.from) => {
                self.task_aliases.get(task).map(TaskId::as_str)
            }
            _ => None,
        };
        let failures = match record.kind {
            Kind::Check { passed } => self.checks.apply(record, passed),
            _ => 0,
        };
        self.plans.apply(record, task_alias, source);
        self.escalations.apply(record, task_alias, failures);
    }

    fn update_members(&mut self, record: &Record) {
        match self.last_seen.get_mut(&*record.from) {
            Some(last_seen) => *last_seen = record.time.max(*last_seen),
            None => {
                self.last_seen
                    .insert(SmolStr::new(&record.from), record.time);
            }
        }
        // An agent that is given a task is a member before it has written anything.
        if record.kind == Kind::Assignment
            && let Some(owner) = &record.to
        {
            self.last_seen.entry(SmolStr::new(owner)).or_default();
        }
    }

    fn update_task(&mut self, record: &Record, source: PartId) {
        let Some(id) = record.task.as_deref() else {
            return;
        };
        let new_task = || {
            Task::new(
                Text::line(id).into(),
                source,
                Text::line(id),
                TaskStatus::Pending,
            )
        };
        self.tasks
            .update(id, new_task, |task| apply_to_task(task, record));
    }

    fn update_stopped(&mut self, record: &Record) {
        match record.kind {
            Kind::TeamStarted => {
                self.is_stopped = false;
                // One start is logged several times, so only the first after a stop is a new team.
                if self.last_team_was_stopped {
                    self.last_team_was_stopped = false;
                    self.checks.start_new_team(record.time);
                }
            }
            Kind::TeamStopped => {
                self.is_stopped = true;
                self.last_team_was_stopped = true;
            }
            Kind::Proposal | Kind::Assignment => self.is_stopped = false,
            Kind::HelpRequest(_) | Kind::Status(_) | Kind::Talk
                if self.is_stopped && is_agent(&record.from) =>
            {
                self.is_stopped = false;
            }
            _ => {}
        }
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.rows.get(id).map(|row| &row.value)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.rows.values().map(|row| &row.value)
    }

    /// Adds the tasks, the members and the plans to the bus's snapshot.
    pub fn add_to(&mut self, snapshot: &mut Snapshot, source: PartId) {
        for task in self.tasks.take_changed() {
            self.shared_tasks.insert(Arc::new(task));
        }
        snapshot.tasks = self.shared_tasks.clone();
        for (name, &last_seen) in &self.last_seen {
            if is_agent(name) {
                snapshot.members.push(Member {
                    is_lead: is_lead(name),
                    last_seen,
                    ..Member::new(Text::line(name).into(), source, MemberState::Unknown)
                });
            }
        }
        let plans = &self.plans.shown;
        snapshot.requests.extend(plans.open.values().cloned());
        snapshot.plans = plans.answered.values().cloned().collect();
    }
}

/// Updates a task from a record that names it. Returns whether the task has changed.
fn apply_to_task(task: &mut Task, record: &Record) -> bool {
    let old_status = task.status;
    match record.kind {
        Kind::Assignment => {
            assign(task, record);
            return true;
        }
        // A completion that is reported again keeps its first time and files.
        Kind::Status(TaskStatus::Completed) if old_status == TaskStatus::Completed => {}
        Kind::Status(TaskStatus::Completed) => {
            task.status = TaskStatus::Completed;
            task.finished = record.time;
            task.files = record.items().into_iter().map(FilePath::from).collect();
        }
        Kind::Status(status) => {
            task.status = status;
            task.finished = None;
        }
        Kind::HelpRequest(HelpRequest::Blocked) => task.status = TaskStatus::Blocked,
        Kind::Unblock if old_status == TaskStatus::Blocked => task.status = TaskStatus::InProgress,
        Kind::Proposal if old_status == TaskStatus::Pending => task.status = TaskStatus::InProgress,
        _ => {}
    }
    if task.owner.is_none() && is_from_worker(record) {
        task.owner = Some(record.sender());
        return true;
    }
    task.status != old_status
}

fn assign(task: &mut Task, record: &Record) {
    task.owner = record.recipient();
    task.status = TaskStatus::InProgress;
    task.started = task.started.or(record.time);
    task.finished = None;
    let description = record.body().unwrap_or_default();
    let title = description.headline();
    if !title.is_empty() {
        task.title = title;
        task.description = description;
    }
}

/// Whether a record shows that its sender is the one working on its task.
fn is_from_worker(record: &Record) -> bool {
    let is_report = matches!(
        record.kind,
        Kind::Proposal | Kind::Status(_) | Kind::HelpRequest(_)
    );
    is_report && is_agent(&record.from) && !is_lead(&record.from)
}

/// A map that remembers which of its values have changed, so that only those are copied.
struct Table<T> {
    rows: HashMap<SmolStr, Row<T>>,
    /// The keys of the changed rows, in the order of their first change.
    changed_keys: Vec<SmolStr>,
}

struct Row<T> {
    value: T,
    is_changed: bool,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            rows: HashMap::default(),
            changed_keys: Vec::new(),
        }
    }
}

impl<T: Clone> Table<T> {
    /// Edits a value, which `create` makes first if the key is new. `edit` returns whether it
    /// changed anything.
    fn update(&mut self, key: &str, create: impl FnOnce() -> T, edit: impl FnOnce(&mut T) -> bool) {
        if let Some(row) = self.rows.get_mut(key) {
            if edit(&mut row.value) && !row.is_changed {
                row.is_changed = true;
                self.changed_keys.push(key.into());
            }
            return;
        }
        let mut row = Row {
            value: create(),
            is_changed: true,
        };
        edit(&mut row.value);
        self.rows.insert(key.into(), row);
        self.changed_keys.push(key.into());
    }

    /// A copy of each value that has changed since the last call.
    fn take_changed(&mut self) -> Vec<T> {
        let mut changed = Vec::new();
        for key in self.changed_keys.drain(..) {
            if let Some(row) = self.rows.get_mut(&key) {
                row.is_changed = false;
                changed.push(row.value.clone());
            }
        }
        changed
    }
}
