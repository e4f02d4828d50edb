//! What a person decides, and how far it gets.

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
    /// `seen` is the version that the person read. If the request has changed, nothing happens.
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
    /// A message from an agent's shell, which must not pass for the person's.
    Relay {
        to: Audience,
        text: String,
    },
    /// The members are those that the person confirmed; one who has joined since is left alone.
    Shutdown {
        members: Vec<AgentName>,
        step: Step,
        /// It is meant for the whole team, so a framework that takes signals is sent one.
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
    /// Lifts a stop too.
    Resume {
        who: Audience,
    },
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
    /// Ends all holding. Only the waiting plans that the person was told of go through.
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
    Ask,
    Stop,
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
    Approve,
    Reject,
    Allow,
    Deny,
    Pass,
    Fail,
    Waive,
    Retry,
    Dismiss,
    /// Counting from 1, in order.
    #[strum(disabled)]
    Options(Vec<usize>),
    Answer,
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
    /// Written where the system looks; nobody was woken.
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
    /// The hook has left word of the answer or the order with this id.
    Hook(HookResultId),
    /// This member left the team.
    Gone(MemberId),
    /// A source saw the effect to which it gave this id.
    Effect(EffectId),
}

/// What came of writing one decision to one place: how far it got, and what would show more.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    /// The agent that it was for, if it was for one.
    pub to: Option<AgentName>,
    pub stage: Stage,
    pub proofs: Vec<Proof>,
    /// What the stage alone would leave a person wrong about.
    pub caveat: Option<&'static str>,
    /// What was written is itself among the team's messages.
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
    /// It was let through unread, when all holding ended.
    Released,
    /// It was refused so that its author could be shut down.
    CutShort,
}

/// Whose doing a delivery is.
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
    /// Only word of a person's decision, sent to whoever had to notice it.
    Notice,
    /// A message from an agent's shell.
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

    /// A framework's files have no runs, so decisions about them go by name and project.
    pub fn is_about(&self, id: PartId, info: &TeamInfo) -> bool {
        let has_runs = info.is_client_run() && info.started.is_some();
        // Once a team's folder and transcripts are gone, nothing says which project it had.
        let project_is_lost = info.project.is_none() && info.state == TeamState::Ended;
        let is_same_project = project_is_lost || self.project == info.project;
        self.run == id.run() || (!has_runs && self.team == info.name && is_same_project)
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
