//! What each answer to a held request leads to. Only the one choice that says yes to a plan or to
//! a permission lets it through.

use serde::{Deserialize, Serialize};

use super::{EndOfTurn, Refusal, Verdict};
use crate::model::{Choice, Grant};

/// How a request was closed. It is stored in the hold folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Chosen {
        choice: Choice,
        note: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        grant: Option<Grant>,
    },
    /// Refused, and the agent's turn is ended so that it can read its inbox.
    Dismiss,
    /// The person ended all holding.
    Release,
    /// The hook's own answer, which keeps a late one from a person from seeming to count.
    Withdrawn { because: String },
}

impl Answer {
    pub fn grant(&self) -> Option<&Grant> {
        match self {
            Self::Chosen { grant, .. } => grant.as_ref(),
            Self::Dismiss | Self::Release | Self::Withdrawn { .. } => None,
        }
    }

    pub fn hands_back(&self) -> bool {
        matches!(
            self,
            Self::Chosen {
                choice: Choice::HandBack,
                ..
            }
        )
    }
}

pub fn to_plan(answer: &Answer) -> Verdict {
    match answer {
        Answer::Chosen { choice, note, .. } => match choice {
            Choice::Approve if note.is_empty() => Verdict::Allow { note: None },
            Choice::Approve => Verdict::Allow {
                note: Some(note.clone()),
            },
            Choice::Reject
            | Choice::Allow
            | Choice::Deny
            | Choice::Pass
            | Choice::Fail
            | Choice::Waive
            | Choice::Retry
            | Choice::Dismiss
            | Choice::Options(_)
            | Choice::Answer
            | Choice::Defer
            | Choice::HandBack => Verdict::Refuse(Refusal::PlanRejected { note: note.clone() }),
        },
        Answer::Dismiss => Verdict::EndTurn(EndOfTurn::ToShutDown),
        Answer::Release => Verdict::LeaveToClient,
        // The client would approve a teammate's plan by itself, so it is not left to the client.
        Answer::Withdrawn { because } => Verdict::Refuse(Refusal::PlanNotDecided {
            cause: because.clone(),
        }),
    }
}

pub fn to_permission(answer: &Answer) -> Verdict {
    match answer {
        Answer::Chosen { choice, note, .. } => match choice {
            Choice::Allow => Verdict::Allow { note: None },
            Choice::HandBack => Verdict::LeaveToClient,
            Choice::Deny
            | Choice::Approve
            | Choice::Reject
            | Choice::Pass
            | Choice::Fail
            | Choice::Waive
            | Choice::Retry
            | Choice::Dismiss
            | Choice::Options(_)
            | Choice::Answer
            | Choice::Defer => Verdict::Refuse(Refusal::PermissionDenied { note: note.clone() }),
        },
        Answer::Dismiss => Verdict::EndTurn(EndOfTurn::ToShutDown),
        Answer::Release | Answer::Withdrawn { .. } => Verdict::LeaveToClient,
    }
}

/// What an answer to one of a call's questions leads to.
#[derive(Debug, PartialEq)]
pub enum QuestionOutcome {
    /// The agent is told the options that were picked, counting from 1, and the note.
    Answered { options: Vec<usize>, note: String },
    /// The agent is told to use its own judgement.
    Deferred,
    /// The agent is told no answer to any of the call's questions.
    Unanswered(Verdict),
}

pub fn to_question(answer: &Answer) -> QuestionOutcome {
    match answer {
        Answer::Chosen { choice, note, .. } => match choice {
            Choice::Options(_) | Choice::Answer => QuestionOutcome::Answered {
                options: choice.numbers().to_vec(),
                note: note.clone(),
            },
            Choice::Defer => QuestionOutcome::Deferred,
            Choice::Approve
            | Choice::Reject
            | Choice::Allow
            | Choice::Deny
            | Choice::Pass
            | Choice::Fail
            | Choice::Waive
            | Choice::Retry
            | Choice::Dismiss
            | Choice::HandBack => QuestionOutcome::Unanswered(Verdict::LeaveToClient),
        },
        Answer::Dismiss => QuestionOutcome::Unanswered(Verdict::EndTurn(EndOfTurn::ToShutDown)),
        Answer::Release | Answer::Withdrawn { .. } => {
            QuestionOutcome::Unanswered(Verdict::LeaveToClient)
        }
    }
}
