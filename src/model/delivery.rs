//! What came of a decision.
//!
//! Writing a decision to one place gives a [`Receipt`], which has the [`Stage`] that the decision has
//! reached and the [`Proof`]s that would show a later one. A [`Delivery`] is a receipt together with
//! who decided what, as the journal keeps it. One decision can have several deliveries.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    AgentName, CallId, Choice, Digest, EffectId, HookResultId, MemberId, PartId, Plan, PlanOutcome,
    RequestId, RunId, TeamInfo, TeamState, Text, Time,
};

/// How far a decision is known to have got on its way to an agent.
///
/// Ordered by how much is known, so that the greater of two stages is the one to show.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// Written to a file that the hook, the client or the framework reads. No agent was told.
    Recorded,
    /// In an inbox.
    Queued,
    /// In the agent's transcript.
    Seen,
    /// The effect was observed.
    Done,
    /// The decision took effect, and the call that it let through ran and failed in this way.
    #[strum(serialize = "call failed")]
    CallFailed(Text),
    /// The decision did not take effect, for this reason.
    Failed(Text),
}

impl Stage {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// The name with what it means, where there is room for that.
    pub fn in_words(&self) -> &'static str {
        match self {
            Self::Recorded => "recorded, with no sign that an agent has read it",
            Self::Queued => "queued in the agent's inbox",
            Self::Seen => "seen by the agent",
            Self::Done | Self::CallFailed(_) | Self::Failed(_) => self.name(),
        }
    }

    /// What went wrong, either with the decision or with the call that it let through.
    pub fn cause(&self) -> Option<&Text> {
        match self {
            Self::CallFailed(cause) | Self::Failed(cause) => Some(cause),
            Self::Recorded | Self::Queued | Self::Seen | Self::Done => None,
        }
    }

    /// Why the decision did not take effect, if it did not.
    pub fn failure(&self) -> Option<&Text> {
        match self {
            Self::Failed(reason) => Some(reason),
            _ => None,
        }
    }
}

/// An event that would show a decision to have got further. A [`Receipt`] lists those to watch
/// for, and the decision moves to a later [`Stage`] when a source observes one.
///
/// The journal stores these as JSON, so the names are part of its format.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// A message with this recipient and text reached a model.
    Mail(Digest),
    /// The tool call with this id ran.
    Allowed(CallId),
    /// The tool call with this id was refused.
    Refused(CallId),
    /// The hook has written what became of the answer or the order with this id.
    Hook(HookResultId),
    /// This member left the team.
    Gone(MemberId),
    /// A source saw, in its own files, the change that it expected. The source chose the id.
    Effect(EffectId),
}

/// What came of writing one decision to one place: how far it got, and what would show more.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    /// The agent that it was for, if it was for one.
    pub to: Option<AgentName>,
    pub stage: Stage,
    pub proofs: Vec<Proof>,
    /// Shown after the stage when the stage alone would mislead, as in "It takes hold at the next
    /// tool call." It is not shown for a write that failed.
    pub caveat: Option<&'static str>,
    /// The team's messages already show this decision, so they need no extra line for it.
    pub is_message: bool,
}

impl Receipt {
    pub fn new(to: Option<AgentName>, stage: Stage) -> Self {
        Self {
            to,
            stage,
            proofs: Vec::new(),
            caveat: None,
            is_message: false,
        }
    }

    pub fn failed(to: Option<AgentName>, cause: &impl fmt::Display) -> Self {
        Self::new(to, Stage::Failed(format!("{cause:#}").into()))
    }
}

/// What a person did with a request or an alert.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    Chosen(Choice),
    /// The request was let through unread, by [`Act::Release`](super::Act::Release).
    Released,
    /// The request was refused so that its author could be shut down.
    CutShort,
    /// The person wrote back to a reply. That is conversation, and settles nothing.
    WroteBack,
}

/// Who caused a delivery.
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
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Person,
    /// wavedeck's own message, which tells an agent of a decision that has its own delivery.
    Notice,
    /// An agent, by running `wavedeck send`.
    Agent,
    /// The person read a reply, which decides nothing.
    Reading,
}

impl Origin {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The record of a decision: what was shown, what was chosen, and how far it got.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub id: Digest,
    pub run: RunId,
    pub team: Text,
    pub project: Option<PathBuf>,
    pub time: Time,
    /// The user of this machine who decided.
    pub by: Text,
    pub origin: Origin,
    /// The request that was answered, and how.
    pub answered: Option<(RequestId, Resolution)>,
    /// Since when the request had kept its author waiting, if it did.
    pub waited_since: Option<Time>,
    /// The request's body as the person saw it.
    pub shown: Text,
    /// What the person did, as in "rejected the plan …".
    pub summary: Text,
    pub note: Text,
    pub receipt: Receipt,
}

impl Delivery {
    /// The plan that this decision approved or rejected, if it did.
    pub fn plan(&self) -> Option<Plan> {
        if !self.was_written() {
            return None;
        }
        let (_, resolution) = self.answered.as_ref()?;
        let outcome = match resolution {
            Resolution::Chosen(Choice::Approve) => PlanOutcome::Approved,
            Resolution::Chosen(Choice::Reject) => PlanOutcome::Rejected(self.note.clone()),
            _ => return None,
        };
        Some(Plan {
            author: self.receipt.to.clone()?,
            body: self.shown.clone(),
            time: self.time,
            outcome,
        })
    }

    pub fn was_written(&self) -> bool {
        self.receipt.stage.failure().is_none()
    }

    /// Whether this decision was about the team that the part `id` describes. A run's id says so for
    /// certain. A framework's files, and a client's team whose start is unknown, have no reliable
    /// run id, so they are also matched by name and project.
    pub fn is_about(&self, id: PartId, info: &TeamInfo) -> bool {
        let has_reliable_run_id = info.is_client_run() && info.started.is_some();
        // Once a team's folder and transcripts are gone, nothing says which project it had.
        let project_is_lost = info.project.is_none() && info.state == TeamState::Ended;
        let is_same_project = project_is_lost || self.project == info.project;
        self.run == id.run() || (!has_reliable_run_id && self.team == info.name && is_same_project)
    }
}

/// One line that starts with the stage.
impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Receipt { stage, caveat, .. } = &self.receipt;
        match (stage.failure(), caveat) {
            (Some(reason), _) => write!(f, "failed: {reason}"),
            (None, Some(caveat)) => write!(f, "{}: {}. {caveat}", stage.name(), self.summary),
            (None, None) => write!(f, "{}: {}", stage.name(), self.summary),
        }
    }
}
