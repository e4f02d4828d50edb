//! Changes a task, and tells whoever should notice.

use std::sync::Arc;

use super::{CommandWrite, Executor};
use crate::model::{AgentName, Member, Receipt, Task, TaskEdit, TaskId, Team};
use crate::rules::act;
use crate::sources::WriteOp;

impl Executor<'_> {
    /// Makes the edits in order. One that runs a command is left in `command_write`, with the rest.
    pub(super) fn edit_task(&mut self, task: &Arc<Task>, edits: &[TaskEdit]) {
        let mut owner = task.owner.as_ref();
        for (index, edit) in edits.iter().enumerate() {
            let written = act::task_to_write(self.team, task, edit);
            let op = WriteOp::EditTask {
                task: written,
                edit,
            };
            let mut sources = self.sources.iter();
            if sources.any(|source| source.owns_part(written.source) && source.runs_command(op)) {
                self.command_write = Some(CommandWrite::Edit {
                    task: task.clone(),
                    written: written.clone(),
                    edit: edit.clone(),
                    later_edits: edits[index + 1..].to_vec(),
                });
                return;
            }
            let receipt = self.write(written.source, op, None);
            if !self.finish_edit(task, owner, edit, receipt) {
                return;
            }
            if let TaskEdit::Owner(new_owner) = edit {
                owner = Some(new_owner);
            }
        }
    }

    /// Records an edit, tells whoever should notice it, and says whether it was written. `owner` had
    /// the task before the edit.
    pub(super) fn finish_edit(
        &mut self,
        task: &Task,
        owner: Option<&AgentName>,
        edit: &TaskEdit,
        receipt: Receipt,
    ) -> bool {
        let team = self.team;
        let summary = summary(team, task, edit);
        let index = self.deliveries.len();
        if !self.record(summary.clone(), "", receipt).was_written() {
            return false;
        }
        let read_again = format!("{summary}. Read it again before you go on.");
        match edit {
            TaskEdit::Owner(new_owner) => {
                if owner
                    .and_then(|name| team.member(name))
                    .is_some_and(Member::is_present)
                {
                    self.notify(owner, &format!("{summary}. It is no longer yours."));
                }
                self.notify(Some(new_owner), &read_again);
            }
            TaskEdit::Cancel => self.notify(owner, &format!("{summary}. Do no more work on it.")),
            TaskEdit::BlockOn(_) | TaskEdit::Unblock(_) | TaskEdit::Reopen => {
                self.notify(owner, &read_again);
            }
        }
        self.follow_notices_of(index);
        true
    }
}

/// What the person did, as in "gave #6 Discount codes to api".
fn summary(team: &Team, task: &Task, edit: &TaskEdit) -> String {
    let label = task.label();
    let label_of = |id: &TaskId| match team.graph.task(id) {
        Some(node) => node.task.label(),
        None => id.to_string(),
    };
    match edit {
        TaskEdit::Owner(name) => format!("gave {label} to {name}"),
        TaskEdit::BlockOn(id) => format!("made {label} wait for {}", label_of(id)),
        TaskEdit::Unblock(id) => format!("made {label} stop waiting for {}", label_of(id)),
        TaskEdit::Reopen => format!("reopened {label}"),
        TaskEdit::Cancel => format!("cancelled {label}"),
    }
}
