//! What the readers of a run's files come across, besides the state that each of them keeps.

use crate::model::{Evidence, MailUpdate, Mark, MessageKey, Proof, Stage, Time};
use crate::sources::FileProblems;

/// The problems go into each snapshot of the run. The mail and the evidence are handed over once.
#[derive(Default)]
pub struct Findings {
    pub problems: FileProblems,
    pub mail: MailUpdate,
    pub evidence: Vec<Evidence>,
}

impl Findings {
    pub fn add_evidence(&mut self, proof: Proof, stage: Stage, time: Time) {
        self.evidence.push(Evidence { proof, stage, time });
    }

    pub fn mark_message(&mut self, key: MessageKey, mark: Option<Mark>) {
        self.mail.marks.push((key, mark));
    }
}
