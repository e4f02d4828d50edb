//! What a person decides. A [`Decision`] is an [`Act`] on one team, and an act that answers a
//! request has a [`Choice`]. What came of a decision is recorded in a [`Delivery`](super::Delivery).

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    AgentName, AlertId, CallId, Digest, EffectId, GateId, HookResultId, MemberId, PartId, Plan,
    PlanOutcome, Request, RequestId, RunId, TaskId, Team, TeamId, TeamInfo, TeamState, Text, Time,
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
    },
    Send {
        to: Audience,
        text: String,
        urgent: bool,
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
        whole: bool,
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
}

impl Act {
    pub fn answer(request: &Request, choice: Choice, note: String) -> Self {
        Self::Answer {
            request: request.id.clone(),
            seen: request.version(),
            choice,
            note,
        }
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
            | Self::Send { text, .. }
            | Self::Pause { reason: text, .. } => Some(text),
            Self::Relay { .. }
            | Self::Shutdown { .. }
            | Self::Replace { .. }
            | Self::Resume { .. }
            | Self::HoldGate { .. }
            | Self::EditTask { .. }
            | Self::DismissAlert { .. }
            | Self::Release { .. } => None,
        }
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
    serde::Serialize,
    serde::Deserialize,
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
            | Self::Defer => false,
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
            Self::Reject | Self::Deny | Self::Fail | Self::Dismiss | Self::Defer => false,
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
    Failed(Text),
}

impl Stage {
    pub fn name(&self) -> &'static str {
        self.into()
    }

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
    /// tool call."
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
    serde::Serialize,
    serde::Deserialize,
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
        let fate = match resolution {
            Resolution::Chosen(Choice::Approve) => PlanOutcome::Approved,
            Resolution::Chosen(Choice::Reject) => PlanOutcome::Rejected(self.note.clone()),
            _ => return None,
        };
        Some(Plan {
            author: self.receipt.to.clone()?,
            body: self.shown.clone(),
            time: self.time,
            fate,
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
