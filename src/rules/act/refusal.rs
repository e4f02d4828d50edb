//! Every reason why an act cannot be taken, and the words for it.

use std::fmt;

use crate::model::{
    AgentName, AlertId, Amount, Choice, GateId, GateStatus, HookAbsence, MemberId, NameError,
    Request, RequestId, RequestKind, Step, TaskId, Text, listed,
};

/// Why an act cannot be taken. It prints as a clause, with no capital and no full stop.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// The team's name.
    TeamEnded(Text),
    NoSuchMember {
        team: Text,
        name: AgentName,
    },
    AmbiguousName(NameError),
    HasLeft(MemberId),
    NoSuchAlert(AlertId),

    // Answers.
    RequestClosed(RequestId),
    RequestRevised(RequestId),
    FileUnreadable(RequestId),
    /// The reason that the request's source gives.
    NoRoute(&'static str),
    NoLeadRunning,
    NotAChoice {
        typed: Text,
        kind: RequestKind,
        choices: Vec<Choice>,
    },
    /// With the reason that the request's source gives.
    RuledOut(Choice, &'static str),
    NeedsNote(Choice),
    /// With the request's own reason, if it gives one.
    NoRule(Option<Text>),
    /// The names of the modes that the request offers.
    NoSuchMode(Vec<Text>),
    GrantWithoutApproval,
    /// The most characters that the note may have.
    NoteTooLong(usize),
    ReopensWithoutFailing,

    // Messages.
    EmptyMessage,
    /// The team's name.
    NobodyTakesMail(Text),
    Unreachable(MemberId),
    LeadCannotReplaceItself,
    NoLeadToAsk,

    // Orders.
    NoHook(HookAbsence),
    AgentsCannotWait,
    LeadIsAlone,
    ScriptIsNeverHeld,
    HasTeammates,
    NotTakenOver,
    CannotPauseSingly(MemberId),
    CannotResumeSingly,
    /// `None` stands for everyone.
    NotHalted(Option<MemberId>),

    // Budgets. `None` stands for the team's.
    PausedByBudget(Option<MemberId>),
    NoBudget(Option<MemberId>),
    CostUnknown,
    /// What is wrong with the text that was typed.
    NotAnAmount(String),
    AlreadySpent(Amount),

    // Gates. Each `Text` without a field name is the gate's name.
    NoSuchGate {
        team: Text,
        id: GateId,
    },
    GateGone,
    GateDecided(Text, GateStatus),
    GateIsNoTask,
    GateHasNoClient,
    FrameworkHoldsGate,
    GateNotHeld(Text),
    SettingHoldsEveryGate,

    // Shutdowns.
    /// The team's name.
    NobodyToShutDown(Text),
    StepNotPossible {
        step: Step,
        members: Vec<MemberId>,
        cause: StepRefusal,
    },

    // Tasks. Each `String` is a task as it is shown, such as `#6 Discount codes`.
    NoSuchTask {
        team: Text,
        id: TaskId,
    },
    TaskIsFixed(String),
    AlreadyOwner {
        task: String,
        owner: MemberId,
    },
    AlreadyBlocked {
        task: String,
        blocker: String,
    },
    WouldMakeCycle {
        task: String,
        blocker: String,
    },
    NotBlocked {
        task: String,
        blocker: TaskId,
    },
    StillOpen(String),
    AlreadyClosed(String),
    CannotBeCancelled(String),
}

impl Refusal {
    pub fn not_a_choice(typed: &str, request: &Request) -> Self {
        Self::NotAChoice {
            typed: typed.into(),
            kind: request.kind,
            choices: request.choices(),
        }
    }
}

impl std::error::Error for Refusal {}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRule(Some(reason)) => f.write_str(reason),
            Self::NoRule(None) => f.write_str("the client suggests no rule that would cover this"),
            Self::NoSuchMode(offered) if offered.is_empty() => {
                f.write_str("only the lead's own plan is approved with a mode")
            }
            Self::NoSuchMode(offered) => write!(f, "the modes are {}", listed(offered)),
            Self::GrantWithoutApproval => f.write_str("a rule or a mode goes only with a yes"),
            Self::TeamEnded(team) => write!(f, "team {team} has ended"),
            Self::NoSuchMember { team, name } => {
                write!(f, "team {team} has no member named {name}")
            }
            Self::HasLeft(member) => write!(f, "{member} has left the team"),
            Self::NoSuchAlert(id) => write!(f, "alert {id} no longer stands"),
            Self::RequestClosed(id) => {
                write!(f, "request {id} has already been answered or withdrawn")
            }
            Self::RequestRevised(id) => write!(f, "request {id} has been revised; read it again"),
            Self::FileUnreadable(id) => write!(
                f,
                "request {id} comes from a file that can no longer be read"
            ),
            Self::NoRoute(reason) => write!(f, "this cannot be answered from here: {reason}"),
            Self::NoLeadRunning => write!(f, "no lead is running to take this"),
            Self::NotAChoice {
                typed,
                kind,
                choices,
            } => write!(
                f,
                "{typed} is not a choice for this {}; the choices are {}",
                kind.name(),
                choices
                    .iter()
                    .map(Choice::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Self::RuledOut(choice, reason) => write!(f, "{choice} is not possible: {reason}"),
            Self::NeedsNote(choice) => write!(f, "{choice} needs a note"),
            Self::NoteTooLong(limit) => write!(
                f,
                "the client cuts a longer note short: keep it to {limit} characters, \
                 comments included, and send the rest as a message"
            ),
            Self::ReopensWithoutFailing => write!(f, "only failing a gate can reopen a task"),
            Self::EmptyMessage => write!(f, "the message is empty"),
            Self::NobodyTakesMail(team) => write!(f, "team {team} has no members to write to"),
            Self::Unreachable(member) => write!(
                f,
                "nothing carries a message to {member}, and no lead is running to pass one on"
            ),
            Self::LeadCannotReplaceItself => write!(f, "the lead cannot replace itself"),
            Self::NoLeadToAsk => write!(f, "the team has no lead to ask"),
            Self::NoHook(absence) => f.write_str(absence.advice()),
            Self::AgentsCannotWait => write!(f, "nothing can make this team's agents wait"),
            Self::AmbiguousName(error) => write!(f, "{error}"),
            Self::LeadIsAlone => write!(
                f,
                "a lead with no teammates is never held, unless you take its session over"
            ),
            Self::ScriptIsNeverHeld => write!(
                f,
                "a program runs this session and waits for it, so it is never held"
            ),
            Self::HasTeammates => write!(f, "a team's prompts wait here without being taken over"),
            Self::NotTakenOver => write!(f, "the session has not been taken over"),
            Self::CannotPauseSingly(member) => write!(
                f,
                "the hook cannot tell the calls of {member} from others', \
                 so only the whole team can be paused"
            ),
            Self::CannotResumeSingly => write!(f, "this team can only be resumed as a whole"),
            Self::NotHalted(Some(member)) => write!(f, "{member} is neither paused nor stopped"),
            Self::NotHalted(None) => write!(f, "nobody is paused or stopped"),
            Self::PausedByBudget(member) => write!(
                f,
                "{} has reached its budget; raise the budget or turn it off",
                member.as_deref().unwrap_or("the team")
            ),
            Self::NoBudget(member) => {
                write!(
                    f,
                    "{} has no budget",
                    member.as_deref().unwrap_or("the team")
                )
            }
            Self::CostUnknown => write!(
                f,
                "the cost is not known; give the budget in tokens, or add `prices` to the settings"
            ),
            Self::NotAnAmount(cause) => f.write_str(cause),
            Self::AlreadySpent(limit) => write!(f, "{limit} has been spent already"),
            Self::NoSuchGate { team, id } => write!(f, "team {team} has no gate {id}"),
            Self::GateGone => write!(f, "the gate is no longer there"),
            Self::GateDecided(gate, status) => {
                write!(f, "{gate} has already been {}", status.name())
            }
            Self::GateIsNoTask => write!(
                f,
                "this gate stands in front of no call that the hook could stop"
            ),
            Self::GateHasNoClient => {
                write!(f, "only a running Claude Code team can be held at a gate")
            }
            Self::FrameworkHoldsGate => write!(
                f,
                "the framework's settings give this verdict to you, so change those or release the team"
            ),
            Self::GateNotHeld(gate) => write!(f, "{gate} is not held"),
            Self::SettingHoldsEveryGate => write!(f, "the setting hold.gates holds every gate"),
            Self::NobodyToShutDown(team) => write!(f, "team {team} has nobody left to shut down"),
            Self::StepNotPossible {
                step,
                members,
                cause,
            } => write!(
                f,
                "{} is not possible for {}: {cause}",
                step.name(),
                listed(members)
            ),
            Self::NoSuchTask { team, id } => write!(f, "team {team} has no task {id}"),
            Self::TaskIsFixed(task) => write!(
                f,
                "{task} belongs to a framework that takes no such change from outside"
            ),
            Self::AlreadyOwner { task, owner } => write!(f, "{task} already belongs to {owner}"),
            Self::AlreadyBlocked { task, blocker } => {
                write!(f, "{task} already waits on {blocker}")
            }
            Self::WouldMakeCycle { task, blocker } => {
                write!(f, "that would make a cycle: {blocker} waits on {task}")
            }
            Self::NotBlocked { task, blocker } => write!(f, "{task} does not wait on {blocker}"),
            Self::AlreadyClosed(task) => write!(f, "{task} is already completed or cancelled"),
            Self::CannotBeCancelled(task) => write!(f, "{task} cannot be cancelled from outside"),
            Self::StillOpen(task) => write!(f, "{task} is still open"),
        }
    }
}

/// Why one step of a shutdown cannot be taken. Its words assume that the members have been named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepRefusal {
    NobodyLeft,
    FrameworkTakesNoRequest,
    CanOnlyBeEnded,
    IsLead,
    LeadHasEnded,
    NoHook(HookAbsence),
    CallsNotToldApart,
    NoProcess,
}

impl fmt::Display for StepRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NobodyLeft => "nobody is left who can be reached",
            Self::FrameworkTakesNoRequest => "its framework takes no request to shut down",
            Self::CanOnlyBeEnded => "it takes no request; `shutdown --end` ends its process",
            Self::IsLead => "it is the lead, which can only be ended, and the whole team with it",
            Self::LeadHasEnded => "only the lead can ask that, and its process has ended",
            Self::NoHook(absence) => absence.advice(),
            Self::CallsNotToldApart => "the hook cannot tell its calls from others'",
            Self::NoProcess => "it has no process of its own that can be identified",
        })
    }
}
