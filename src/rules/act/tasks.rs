//! Changing a task.

use foldhash::HashSet;

use super::{Refusal, ensure_running, find_present_member};
use crate::model::{TaskEdit, TaskId, TaskNode, Team};

/// Whether the task can take any edit at all.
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
    can_edit(team, node)?;
    let task = &node.task;
    match edit {
        TaskEdit::Owner(name) => {
            let owner = find_present_member(team, name)?;
            if task.owner.as_ref() == Some(&owner.name) {
                return Err(Refusal::AlreadyOwner {
                    task: task.label(),
                    owner: owner.id(),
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
            if would_close_cycle(team, node).contains(&blocker.id) {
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
            if !node.task.status.can_be_reopened() {
                return Err(Refusal::StillOpen(task.label()));
            }
        }
    }
    Ok(edit.clone())
}

/// The open tasks that this task can be made to wait for.
pub fn possible_blockers<'a>(team: &'a Team, node: &'a TaskNode) -> Vec<&'a TaskNode> {
    let would_close_cycle = would_close_cycle(team, node);
    let is_possible = |other: &&TaskNode| {
        other.status.is_open()
            && !would_close_cycle.contains(&other.task.id)
            && !node.task.blocked_by.contains(&other.task.id)
    };
    team.graph.tasks.iter().filter(is_possible).collect()
}

/// The task itself, and every open task that waits on it.
fn would_close_cycle<'a>(team: &'a Team, node: &'a TaskNode) -> HashSet<&'a TaskId> {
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
