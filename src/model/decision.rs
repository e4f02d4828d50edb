//! What a person decides. A [`Decision`] is an [`Act`] on one team, and an act that answers a
//! request has a [`Choice`]. What came of a decision is recorded in a [`Delivery`](super::Delivery).

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    AgentName, AlertId, Amount, Comment, Digest, Feedback, GateId, Grant, Request, RequestId,
    TaskId, Team, TeamId,
};

/// An act, and the team that it is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub team: TeamId,
    pub act: Act,
}

/// Something that a person asks wavedeck to do, with names and ids as they were typed or picked.
/// `rules::act::check` says whether it can be done, and `decide` does it.
#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    /// `seen` is the [`Request::version`] that the person read. If the request has changed since,
    /// the answer is refused.
    Answer {
        request: RequestId,
        seen: Digest,
        choice: Choice,
        note: String,
        feedback: Feedback,
        grant: Option<Grant>,
        /// Identical prompts that the person saw with it, and that get the same answer.
        identical: Vec<RequestId>,
    },
    Send {
        to: Audience,
        text: String,
        urgent: bool,
    },
    /// Sends comments on files: to `to`, or else each to the author of its lines.
    Review {
        to: Option<AgentName>,
        comments: Vec<Comment>,
        note: String,
    },
    /// An agent ran `wavedeck send`. The message must not look as if the person had sent it.
    Relay {
        to: Audience,
        text: String,
    },
    /// The members are those that the person confirmed; one who has joined since is left alone.
    Shutdown {
        members: Vec<AgentName>,
        step: Step,
        /// The shutdown is meant for the whole team, so a framework that can be told to stop is told too.
        whole_team: bool,
    },
    /// Asks the lead to put a new teammate in this one's place.
    Replace {
        member: AgentName,
    },
    Pause {
        who: Audience,
        reason: String,
    },
    /// Ends a pause, and also the [`Step::Stop`] of a shutdown.
    Resume {
        who: Audience,
    },
    /// A `limit` of `None` turns the budget off.
    SetBudget {
        who: Audience,
        limit: Option<Amount>,
    },
    /// While a gate is `held`, only a person may pass it.
    HoldGate {
        gate: GateId,
        held: bool,
    },
    EditTask {
        task: TaskId,
        edits: Vec<TaskEdit>,
    },
    DismissAlert {
        alert: AlertId,
    },
    /// Stops supervising the team, and lifts its orders. Of the plans that are waiting, only those
    /// in `requests`, which the person was told of, go through.
    Release {
        requests: Vec<RequestId>,
    },
    /// Takes a session with no teammates over from its own terminal, or hands it back.
    TakeOver {
        on: bool,
    },
}

impl Act {
    pub fn answer(request: &Request, choice: Choice, note: String) -> Self {
        Self::Answer {
            request: request.id.clone(),
            seen: request.version(),
            choice,
            note,
            feedback: Feedback::default(),
            grant: None,
            identical: Vec::new(),
        }
    }

    /// Adds a grant to an answer.
    #[must_use]
    pub fn granting(mut self, given: Option<Grant>) -> Self {
        if let Self::Answer { grant, .. } = &mut self {
            *grant = given;
        }
        self
    }

    /// Adds comments, and tasks to reopen, to an answer.
    #[must_use]
    pub fn with_feedback(mut self, given: Feedback) -> Self {
        if let Self::Answer { feedback, .. } = &mut self {
            *feedback = given;
        }
        self
    }

    pub fn release(team: &Team) -> Self {
        Self::Release {
            requests: team
                .held_plans()
                .map(|request| request.id.clone())
                .collect(),
        }
    }

    /// What the person wrote.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Answer { note: text, .. }
            | Self::Review { note: text, .. }
            | Self::Send { text, .. }
            | Self::Pause { reason: text, .. } => Some(text),
            Self::Relay { .. }
            | Self::Shutdown { .. }
            | Self::Replace { .. }
            | Self::Resume { .. }
            | Self::SetBudget { .. }
            | Self::HoldGate { .. }
            | Self::EditTask { .. }
            | Self::DismissAlert { .. }
            | Self::TakeOver { .. }
            | Self::Release { .. } => None,
        }
    }

    pub fn passes_gate(&self) -> bool {
        matches!(
            self,
            Self::Answer {
                choice: Choice::Pass,
                ..
            }
        )
    }

    pub fn waives_gate(&self) -> bool {
        matches!(
            self,
            Self::Answer {
                choice: Choice::Waive,
                ..
            }
        )
    }

    pub fn is_broadcast(&self) -> bool {
        matches!(
            self,
            Self::Send {
                to: Audience::All,
                ..
            }
        )
    }
}

/// Whom an act is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    One(AgentName),
    All,
}

impl Audience {
    /// A member's name, or `all`.
    pub fn named(name: &str) -> Self {
        if name == "all" {
            Self::All
        } else {
            Self::One(name.into())
        }
    }

    pub fn member(&self) -> Option<&AgentName> {
        match self {
            Self::One(name) => Some(name),
            Self::All => None,
        }
    }
}

/// The steps of a shutdown, from the gentlest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
pub enum Step {
    /// Asks the member to shut down. It may decline.
    Ask,
    /// Has the hook refuse the member's calls, except those that it needs to report and leave.
    Stop,
    /// Ends the member's process.
    End,
}

impl Step {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TaskEdit {
    Owner(AgentName),
    BlockOn(TaskId),
    Unblock(TaskId),
    Reopen,
    Cancel,
}

/// What a person answers to a request. [`Request::choices`] says which of these a request takes.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Choice {
    /// Approves a plan.
    Approve,
    /// Rejects a plan.
    Reject,
    /// Grants a permission.
    Allow,
    /// Refuses a permission.
    Deny,
    /// Passes a gate.
    Pass,
    /// Fails a gate.
    Fail,
    /// Lets work go past a gate, without saying that the gate has passed.
    Waive,
    /// Has failed work tried again.
    Retry,
    /// Closes a failure without a retry.
    Dismiss,
    /// Picks among the request's options. The numbers count from 1, and are in ascending order.
    #[strum(disabled)]
    Options(Vec<usize>),
    /// Answers in the person's own words, which are in the note.
    Answer,
    /// Declines to answer for now.
    Defer,
    /// Leaves a prompt to the client's own dialog.
    #[strum(serialize = "hand-back")]
    HandBack,
}

impl Choice {
    pub fn option(number: usize) -> Self {
        Self::Options(vec![number])
    }

    /// A word, a number, or numbers with commas between them.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(choice) = text.parse() {
            return Some(choice);
        }
        let mut numbers = BTreeSet::new();
        for number in text.split(',') {
            numbers.insert(number.trim().parse().ok()?);
        }
        Some(Self::Options(numbers.into_iter().collect()))
    }

    pub fn numbers(&self) -> &[usize] {
        match self {
            Self::Options(numbers) => numbers,
            _ => &[],
        }
    }

    pub fn needs_note(&self) -> bool {
        match self {
            Self::Reject | Self::Fail | Self::Answer => true,
            Self::Approve
            | Self::Allow
            | Self::Deny
            | Self::Pass
            | Self::Waive
            | Self::Retry
            | Self::Dismiss
            | Self::Options(_)
            | Self::Defer
            | Self::HandBack => false,
        }
    }

    /// Whether whatever waited on the request is then meant to go ahead.
    pub fn lets_through(&self) -> bool {
        match self {
            Self::Approve
            | Self::Allow
            | Self::Pass
            | Self::Waive
            | Self::Retry
            | Self::Options(_)
            | Self::Answer => true,
            Self::Reject
            | Self::Deny
            | Self::Fail
            | Self::Dismiss
            | Self::Defer
            | Self::HandBack => false,
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Options(numbers) = self else {
            return f.write_str(self.into());
        };
        let numbers: Vec<String> = numbers.iter().map(usize::to_string).collect();
        f.write_str(&numbers.join(","))
    }
}
