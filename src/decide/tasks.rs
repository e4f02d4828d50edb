//! Changes a task, and tells whoever should notice.

use anyhow::{Context, ensure};

use super::{Executor, present};
use crate::model::{TaskEdit, TaskId, TaskNode, Team};
use crate::sources::WriteOp;

impl Executor<'_> {
    pub(super) fn edit_task(&mut self, id: &TaskId, edits: &[TaskEdit]) -> anyhow::Result<()> {
        let team = self.team;
        let node = find(team, id)?;
        ensure!(
            team.capabilities(node.task.source).task_edits,
            "{} belongs to a framework that takes no change from outside",
            node.task.label()
        );
        let edits = edits
            .iter()
            .map(|edit| with_real_name(team, edit))
            .collect::<anyhow::Result<Vec<_>>>()?;
        // Every edit is checked before any is written.
        let summaries = edits
            .iter()
            .map(|edit| check(team, node, edit))
            .collect::<anyhow::Result<Vec<_>>>()?;
        let mut owner = node.task.owner.as_ref();
        for (edit, summary) in edits.iter().zip(summaries) {
            let receipt = self.run(
                node.task.source,
                WriteOp::EditTask {
                    task: &node.task,
                    edit,
                },
                None,
            );
            if !self.record(summary.clone(), "", receipt) {
                break;
            }
            if let TaskEdit::Owner(new) = edit {
                let old = owner
                    .replace(new)
                    .filter(|old| team.member(old).is_some_and(|old| old.is_present()));
                old.into_iter().for_each(|old| {
                    self.notify(Some(old), &format!("{summary}. It is no longer yours."))
                });
            }
            self.notify(
                owner,
                &format!("{summary}. Read it again before you go on."),
            );
        }
        Ok(())
    }
}

/// A new owner may be named by an alias, which the client does not know.
fn with_real_name(team: &Team, edit: &TaskEdit) -> anyhow::Result<TaskEdit> {
    match edit {
        TaskEdit::Owner(name) => Ok(TaskEdit::Owner(present(team, name)?.name.clone())),
        other => Ok(other.clone()),
    }
}

fn find<'a>(team: &'a Team, id: &TaskId) -> anyhow::Result<&'a TaskNode> {
    team.graph
        .task(id)
        .with_context(|| format!("team {} has no task {id}", team.name))
}

/// Says what the edit does, or why it makes no sense.
fn check(team: &Team, node: &TaskNode, edit: &TaskEdit) -> anyhow::Result<String> {
    let (task, label) = (&node.task, node.task.label());
    Ok(match edit {
        TaskEdit::Owner(name) => {
            ensure!(
                task.owner.as_ref() != Some(name),
                "{label} already belongs to {name}"
            );
            format!("gave {label} to {name}")
        }
        TaskEdit::BlockOn(other) => {
            let blocker = find(team, other)?;
            ensure!(
                !task.blocked_by.contains(other),
                "{label} already waits on {}",
                blocker.task.tag()
            );
            let waits_on_this = team
                .graph
                .downstream([node])
                .iter()
                .any(|behind| behind.task.id == *other);
            ensure!(
                *other != task.id && !waits_on_this,
                "that would make a cycle: {} waits on {label}",
                blocker.task.tag()
            );
            format!("made {label} wait for {}", blocker.task.label())
        }
        TaskEdit::Unblock(other) => {
            ensure!(
                task.blocked_by.contains(other),
                "{label} does not wait on {other}"
            );
            format!(
                "made {label} stop waiting for {}",
                team.graph
                    .task(other)
                    .map_or(other.to_string(), |blocker| blocker.task.label())
            )
        }
        TaskEdit::Reopen => {
            ensure!(task.status.can_be_reopened(), "{label} is still open");
            format!("reopened {label}")
        }
    })
}
