//! A write that only a framework's own command can make.

use std::sync::Arc;

use super::Executor;
use super::file_answer::FileAnswer;
use crate::model::{PartId, Receipt, Task, TaskEdit, Time, Updates};
use crate::sources::{Source, WriteOp};

/// A write that has passed every check. It is slow, so it owns its data and a worker makes it.
pub enum CommandWrite {
    Answer(FileAnswer),
    Edit {
        /// The task as the team shows it.
        task: Arc<Task>,
        /// The same task in the files that take the edit.
        written: Arc<Task>,
        edit: TaskEdit,
        /// The edits to make once this one has been written.
        later_edits: Vec<TaskEdit>,
    },
}

impl CommandWrite {
    /// The part whose source takes the write.
    pub fn part(&self) -> PartId {
        match self {
            Self::Answer(answer) => answer.part(),
            Self::Edit { written, .. } => written.source,
        }
    }

    pub fn write(&self, source: &mut dyn Source, now: Time, updates: &mut Updates) -> Receipt {
        match self {
            Self::Answer(answer) => answer.write(source, now, updates),
            Self::Edit { written, edit, .. } => {
                let op = WriteOp::EditTask {
                    task: written,
                    edit,
                };
                source
                    .apply(self.part(), op, now, updates)
                    .unwrap_or_else(|cause| Receipt::failed(None, &cause))
            }
        }
    }
}

impl Executor<'_> {
    /// Records a write whose command has ended, and tells whoever must notice it.
    pub fn finish_command_write(&mut self, write: &CommandWrite, receipt: Receipt) {
        match write {
            CommandWrite::Answer(answer) => self.finish_file_answer(answer, receipt),
            CommandWrite::Edit {
                task,
                edit,
                later_edits,
                ..
            } => {
                if self.finish_edit(task, task.owner.as_ref(), edit, receipt) {
                    self.edit_task(task, later_edits);
                }
            }
        }
    }
}
