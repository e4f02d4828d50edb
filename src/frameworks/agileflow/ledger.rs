//! Folds bus records into tasks, members, plans and checks.

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::backlog::Twins;
use super::checks::Checks;
use super::escalations::Escalations;
use super::names::is_lead;
use super::plans::Plans;
use super::record::{HelpRequest, Kind, Record};
use crate::model::{Change, Member, MemberState, Task, TaskStatus, TeamId, Text, Time, is_person};

/// Names in `from` and `to` that are programs or audiences.
const NOT_AGENTS: &[&str] = &[
    "all",
    "unknown",
    "team-events",
    "team-manager",
    "automation",
    "user",
    "system",
];

/// Values that remember whether they have changed since they were last published.
struct Table<T> {
    rows: HashMap<SmolStr, (T, bool)>,
    changed: Vec<SmolStr>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            rows: HashMap::default(),
            changed: Vec::new(),
        }
    }
}

impl<T> Table<T> {
    /// `edit` says whether it changed anything.
    fn edit(&mut self, key: &str, new: impl FnOnce() -> T, edit: impl FnOnce(&mut T) -> bool) {
        let (row, is_new) = match self.rows.get_mut(key) {
            Some(row) => (row, false),
            None => (self.rows.entry(key.into()).or_insert((new(), false)), true),
        };
        if (edit(&mut row.0) || is_new) && !std::mem::replace(&mut row.1, true) {
            self.changed.push(key.into());
        }
    }

    fn publish(&mut self, mut each: impl FnMut(&str, &T)) {
        for key in self.changed.drain(..) {
            if let Some((value, changed)) = self.rows.get_mut(&key) {
                *changed = false;
                each(&key, value);
            }
        }
    }
}

#[derive(Default)]
pub struct Ledger {
    tasks: Table<Task>,
    last_seen: Table<Option<Time>>,
    pub twins: Twins,
    pub checks: Checks,
    pub plans: Plans,
    pub escalations: Escalations,
    pub stopped: bool,
    /// The last team to start has been stopped, though its agents may have carried on.
    is_disbanded: bool,
    pub last_time: Option<Time>,
}

impl Ledger {
    pub fn fold(&mut self, record: &Record, team: TeamId) {
        self.last_time = self.last_time.max(record.time);
        self.checks.records += 1;
        if record.kind == Kind::PhaseHandoff {
            return;
        }
        self.last_seen.edit(
            &record.from,
            || None,
            |seen| std::mem::replace(seen, record.time.max(*seen)) < record.time,
        );
        self.fold_task(record, team);
        let mut failures = 0;
        // A person's answer is for the one request that they read.
        let twin = record.task.as_deref().filter(|_| !is_person(&record.from));
        let twin = twin.and_then(|task| self.twins.get(task)).map(Text::as_str);
        self.plans.fold(record, twin, team);
        match record.kind {
            Kind::TeamStarted => {
                self.stopped = false;
                // One start is logged several times, so only the first after a stop is a new team.
                if std::mem::take(&mut self.is_disbanded) {
                    self.checks.restart(record.time);
                }
            }
            Kind::TeamStopped => (self.stopped, self.is_disbanded) = (true, true),
            Kind::Proposal => self.stopped = false,
            Kind::Assignment => {
                self.stopped = false;
                record
                    .to
                    .iter()
                    .for_each(|owner| self.last_seen.edit(owner, || None, |_| false));
            }
            Kind::Check { passed } => failures = self.checks.fold(record, passed),
            Kind::HelpRequest(_) | Kind::Status(_) | Kind::Talk if self.stopped => {
                self.stopped = !is_agent(&record.from)
            }
            _ => {}
        }
        self.escalations.apply(record, twin, failures);
    }

    fn fold_task(&mut self, record: &Record, team: TeamId) {
        let Some(id) = record.task.as_deref() else {
            return;
        };
        let new = || Task::new(Text::line(id), team, Text::line(id), TaskStatus::Pending);
        self.tasks.edit(id, new, |task| {
            let before = (task.status, task.owner.is_some());
            let by_worker = || is_agent(&record.from) && !is_lead(&record.from);
            match record.kind {
                Kind::Assignment => {
                    task.owner = record.to.as_deref().map(Text::line);
                    (task.status, task.finished) = (TaskStatus::InProgress, None);
                    task.started = task.started.or(record.time);
                    if let Some(description) =
                        record.body().filter(|body| !body.headline().is_empty())
                    {
                        (task.title, task.description) = (description.headline(), description);
                    }
                    return true;
                }
                Kind::Status(TaskStatus::Completed) if task.status != TaskStatus::Completed => {
                    (task.status, task.finished, task.files) =
                        (TaskStatus::Completed, record.time, record.items());
                }
                Kind::Status(TaskStatus::Completed) => {}
                Kind::Status(status) => (task.status, task.finished) = (status, None),
                Kind::HelpRequest(HelpRequest::Blocked) => task.status = TaskStatus::Blocked,
                Kind::Unblock if task.status == TaskStatus::Blocked => {
                    task.status = TaskStatus::InProgress
                }
                Kind::Proposal if task.status == TaskStatus::Pending => {
                    task.status = TaskStatus::InProgress
                }
                _ => {}
            }
            if task.owner.is_none()
                && matches!(
                    record.kind,
                    Kind::Proposal | Kind::Status(_) | Kind::HelpRequest(_)
                )
                && by_worker()
            {
                task.owner = Some(Text::line(&record.from));
            }
            before != (task.status, task.owner.is_some())
        });
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.rows.get(id).map(|(task, _)| task)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.rows.values().map(|(task, _)| task)
    }

    /// What has changed since the last call.
    pub fn publish(&mut self, team: TeamId) -> Vec<Change> {
        let mut changes = std::mem::take(&mut self.plans.changes);
        self.tasks
            .publish(|_, task| changes.push(Change::Task(Arc::new(task.clone()))));
        self.last_seen.publish(|name, &last_seen| {
            let member = Member {
                is_lead: is_lead(name),
                last_seen,
                ..Member::new(Text::line(name), team, MemberState::Unknown)
            };
            changes.extend(is_agent(name).then(|| Change::Member(member.into())));
        });
        changes
    }
}

fn is_agent(name: &str) -> bool {
    !is_person(name)
        && name != crate::model::AGENT_SHELL
        && !name.starts_with("channel:")
        && !NOT_AGENTS
            .iter()
            .any(|other| other.eq_ignore_ascii_case(name))
}
