//! Changes a task, and tells whoever should notice.

use super::Executor;
use crate::model::{Member, Task, TaskEdit, TaskId, Team};
use crate::sources::WriteOp;

impl Executor<'_> {
    pub(super) fn edit_task(&mut self, task: &Task, edits: &[TaskEdit]) {
        let team = self.team;
        let mut owner = task.owner.as_ref();
        for edit in edits {
            let summary = summary(team, task, edit);
            let receipt = self.write(task.source, WriteOp::EditTask { task, edit }, None);
            if !self.record(summary.clone(), "", receipt).was_written() {
                return;
            }
            if let TaskEdit::Owner(new_owner) = edit {
                if owner
                    .and_then(|name| team.member(name))
                    .is_some_and(Member::is_present)
                {
                    self.notify(owner, &format!("{summary}. It is no longer yours."));
                }
                owner = Some(new_owner);
            }
            self.notify(
                owner,
                &format!("{summary}. Read it again before you go on."),
            );
        }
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
    }
}
