//! Changing a task.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Refusal, ensure_running, find_present_member};
use crate::model::{Task, TaskEdit, TaskId, TaskNode, TaskStatus, Team};

/// The record that an edit is written to. A status is changed in the framework whose record is
/// authoritative, if that framework takes the change.
pub fn task_to_write<'a>(team: &Team, task: &'a Arc<Task>, edit: &TaskEdit) -> &'a Arc<Task> {
    if changes_status(edit)
        && let Some(in_framework) = &task.framework_task
        && team.capabilities(in_framework.source).status_edits
    {
        return in_framework;
    }
    task
}

fn changes_status(edit: &TaskEdit) -> bool {
    matches!(edit, TaskEdit::Reopen | TaskEdit::Cancel)
}

/// Whether the task's owner and blockers can be changed.
pub fn can_edit(team: &Team, node: &TaskNode) -> Result<(), Refusal> {
    let capabilities = team.capabilities(node.task.source);
    if !capabilities.task_edits {
        return Err(Refusal::TaskIsFixed(node.task.label()));
    }
    if !capabilities.tasks_outlive_run {
        ensure_running(team)?;
    }
    Ok(())
}

/// Returns the edit as it is to be written, with a new owner under its own name.
pub fn can_make_edit(team: &Team, node: &TaskNode, edit: &TaskEdit) -> Result<TaskEdit, Refusal> {
    let task = &node.task;
    let written = task_to_write(team, task, edit);
    let takes_status = team.capabilities(written.source).status_edits;
    if !(takes_status && changes_status(edit)) {
        can_edit(team, node)?;
    }
    match edit {
        TaskEdit::Owner(name) => {
            let owner = find_present_member(team, name)?;
            if task.owner.as_ref() == Some(&owner.name) {
                return Err(Refusal::AlreadyOwner {
                    task: task.label(),
                    owner: owner.mention(),
                });
            }
            return Ok(TaskEdit::Owner(owner.name.clone()));
        }
        TaskEdit::BlockOn(id) => {
            let blocker = &find(team, id)?.task;
            if task.blocked_by.contains(id) {
                return Err(Refusal::AlreadyBlocked {
                    task: task.label(),
                    blocker: blocker.tag(),
                });
            }
            if self_and_dependants(team, node).contains(&blocker.id) {
                return Err(Refusal::WouldMakeCycle {
                    task: task.label(),
                    blocker: blocker.tag(),
                });
            }
        }
        TaskEdit::Unblock(id) => {
            if !task.blocked_by.contains(id) {
                return Err(Refusal::NotBlocked {
                    task: task.label(),
                    blocker: id.clone(),
                });
            }
        }
        TaskEdit::Reopen => {
            let is_marked_blocked = takes_status && written.status == TaskStatus::Blocked;
            if !written.status.can_be_reopened() && !is_marked_blocked {
                return Err(Refusal::StillOpen(task.label()));
            }
        }
        TaskEdit::Cancel => {
            if !takes_status {
                return Err(Refusal::CannotBeCancelled(task.label()));
            }
            if !written.status.is_open() {
                return Err(Refusal::AlreadyClosed(task.label()));
            }
        }
    }
    Ok(edit.clone())
}

/// The open tasks that this task can be made to wait for.
pub fn possible_blockers<'a>(team: &'a Team, node: &'a TaskNode) -> Vec<&'a TaskNode> {
    let excluded = self_and_dependants(team, node);
    let is_possible = |other: &&TaskNode| {
        other.status.is_open()
            && !excluded.contains(&other.task.id)
            && !node.task.blocked_by.contains(&other.task.id)
    };
    team.graph.tasks.iter().filter(is_possible).collect()
}

/// The task itself, and every open task that waits on it. To wait for one would make a cycle.
fn self_and_dependants<'a>(team: &'a Team, node: &'a TaskNode) -> HashSet<&'a TaskId> {
    let mut tasks = team.graph.downstream([node]);
    tasks.push(node);
    tasks.into_iter().map(|node| &node.task.id).collect()
}

/// Every edit is checked before any is written.
pub(super) fn check(
    team: &Team,
    node: &TaskNode,
    edits: &[TaskEdit],
) -> Result<Vec<TaskEdit>, Refusal> {
    edits
        .iter()
        .map(|edit| can_make_edit(team, node, edit))
        .collect()
}

pub(super) fn find<'a>(team: &'a Team, id: &TaskId) -> Result<&'a TaskNode, Refusal> {
    team.graph.task(id).ok_or_else(|| Refusal::NoSuchTask {
        team: team.purpose().into(),
        id: id.clone(),
    })
}
