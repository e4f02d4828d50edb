//! An answer that is written into a source's own files, or by a framework's own command.

use std::sync::Arc;

use super::{CommandWrite, Executor};
use crate::model::{Choice, Gate, PartId, Receipt, Request, Time, Updates};
use crate::sources::{Source, WriteOp};

/// An answer that has passed every check. It owns its data, so that a worker can write it.
pub struct FileAnswer {
    pub(super) request: Arc<Request>,
    pub(super) target: Target,
    pub(super) choice: Choice,
    pub(super) note: String,
}

pub(super) enum Target {
    /// The request itself, in the files of this part.
    Request(PartId),
    Gate(Arc<Gate>),
}

impl FileAnswer {
    /// The part whose source takes the answer.
    pub fn part(&self) -> PartId {
        match &self.target {
            Target::Request(part) => *part,
            Target::Gate(gate) => gate.source,
        }
    }

    pub fn write(&self, source: &mut dyn Source, now: Time, updates: &mut Updates) -> Receipt {
        source
            .apply(self.part(), self.op(), now, updates)
            .unwrap_or_else(|cause| self.failed(&cause))
    }

    fn op(&self) -> WriteOp<'_> {
        let Self {
            request,
            choice,
            note,
            ..
        } = self;
        match &self.target {
            Target::Request(_) => WriteOp::Answer {
                request,
                choice,
                note,
            },
            Target::Gate(gate) => WriteOp::Verdict { gate, choice, note },
        }
    }

    fn failed(&self, cause: &impl std::fmt::Display) -> Receipt {
        let recipient = match self.target {
            Target::Request(_) => self.request.from.clone(),
            Target::Gate(_) => None,
        };
        Receipt::failed(recipient, cause)
    }
}

impl Executor<'_> {
    /// Writes the answer at once, or leaves it in `command_write` if writing it runs a command.
    pub(super) fn answer_in_files(&mut self, answer: FileAnswer) {
        let part = answer.part();
        let source = self
            .sources
            .iter_mut()
            .find(|source| source.owns_part(part));
        let receipt = match source {
            Some(source) if source.runs_command(answer.op()) => {
                self.command_write = Some(CommandWrite::Answer(answer));
                return;
            }
            Some(source) => answer.write(&mut **source, self.now, &mut self.updates),
            None => answer.failed(&self.why_source_is_missing()),
        };
        self.finish_file_answer(&answer, receipt);
    }

    /// Records an answer that has been written, and tells whoever must notice it.
    pub(super) fn finish_file_answer(&mut self, answer: &FileAnswer, receipt: Receipt) {
        self.record_and_wake(&answer.request, &answer.choice, &answer.note, receipt);
    }
}
