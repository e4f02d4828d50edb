//! Keeps agents from getting round a gate that is held for a person.

use std::path::PathBuf;

use foldhash::HashSet;

use super::caller::Caller;
use super::{Event, Reply};
use crate::clients::claude::layout::{file_name, team_key};
use crate::clients::claude::tasks;
use crate::files;
use crate::model::{Order, Orders, PartId, Task, TaskId};
use crate::sources::fields::Fields;

pub fn is_any_held(orders: &Orders) -> bool {
    orders
        .0
        .iter()
        .any(|order| matches!(order, Order::Gate { .. }))
}

pub fn check(caller: &Caller, event: &Event, orders: &Orders) -> anyhow::Result<Option<Reply>> {
    if !is_any_held(orders) || event.tool != "TaskUpdate" {
        return Ok(None);
    }
    let Some(id) = event.input.label(&["taskId"]).map(TaskId::from) else {
        return Ok(None);
    };
    let list = TaskFiles::of(caller, event);
    let Some(task) = list.read(&id)? else {
        return Ok(None);
    };
    let is_held =
        |task: &Task| task.status.is_open() && orders.holds_gate(&task.id, task.is_gate());
    let status = event.input.text("status");
    let changes = |key| event.input.get(key).is_some();

    if is_held(&task)
        && (matches!(status.as_deref(), Some("completed" | "deleted"))
            || changes("subject")
            || changes("metadata"))
    {
        if status.as_deref() == Some("completed") {
            caller.run.give(&Order::GateAttempt { task: id })?;
        }
        return Ok(Some(Reply::Deny(format!(
            "{} is a gate that is held for a person: only they can pass, delete or relabel it, in wavedeck. \
             Leave it as it is. Those who wait on it will be told when it is passed.",
            task.label()
        ))));
    }
    // Deleting a task takes it out of every blocker list, which would free those behind it.
    if status.is_some_and(|status| status != "pending") || changes("owner") {
        let mut visited = HashSet::default();
        let mut blockers = task.blocked_by.clone();
        while let Some(next) = blockers.pop() {
            if !visited.insert(next.clone()) {
                continue;
            }
            let Some(blocker) = list.read(&next)? else {
                continue;
            };
            if is_held(&blocker) {
                return Ok(Some(Reply::Deny(format!(
                    "{} is behind {}, a gate that is held for a person. It cannot be assigned, started, completed \
                     or deleted until they pass the gate in wavedeck.",
                    task.label(),
                    blocker.label()
                ))));
            }
            if blocker.status.is_open() {
                blockers.extend(blocker.blocked_by);
            }
        }
    }
    Ok(None)
}

struct TaskFiles {
    part: PartId,
    folders: Vec<PathBuf>,
}

impl TaskFiles {
    fn of(caller: &Caller, event: &Event) -> Self {
        let key = team_key(&caller.team_folder());
        let folders = match &caller.other_list {
            Some(folder) => vec![folder.clone()],
            None => files::list(&event.layout.tasks())
                .filter(|folder| team_key(&file_name(folder)) == key)
                .collect(),
        };
        Self {
            part: caller.run.id().part(),
            folders,
        }
    }

    fn read(&self, id: &TaskId) -> anyhow::Result<Option<Task>> {
        let file = self
            .folders
            .iter()
            .filter_map(|folder| files::child(folder, &format!("{id}.json")).ok())
            .find(|file| file.exists());
        Ok(file
            .map(|file| tasks::read(&file, self.part))
            .transpose()?
            .flatten())
    }
}
