//! Every reason why an act cannot be taken, and the words for it.

use std::fmt;

use crate::model::{
    AgentName, Amount, Choice, GateId, GateStatus, HookAbsence, NameError, Request, RequestId,
    RequestKind, Step, TaskId, Text, listed,
};

/// An agent as [`crate::model::Member::mention`] words it, so that a subagent goes by its title.
type Mention = String;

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
    HasLeft(Mention),
    SubagentFinished(Mention),
    AlertGone,

    // Answers.
    RequestClosed(RequestId),
    /// The request's title.
    RequestRevised(Text),
    /// The request's title.
    FileUnreadable(Text),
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
    Unreachable(Mention),
    LeadCannotReplaceItself,
    NoLeadToAsk,

    // Orders.
    NoHook(HookAbsence),
    AgentsCannotWait,
    LeadIsAlone,
    ScriptIsNeverHeld,
    HasTeammates,
    NotTakenOver,
    CannotPauseSingly(Mention),
    CannotResumeSingly,
    /// `None` stands for everyone.
    NotHalted(Option<Mention>),

    // Budgets. `None` stands for the team's.
    PausedByBudget(Option<Mention>),
    NoBudget(Option<Mention>),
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
        members: Vec<Mention>,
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
        owner: Mention,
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
            Self::NoRule(None) => {
                f.write_str("Claude Code suggests no permission rule that would cover this")
            }
            Self::NoSuchMode(offered) if offered.is_empty() => {
                f.write_str("a permission mode can be chosen only for the lead's own plan")
            }
            Self::NoSuchMode(offered) => write!(f, "the modes are {}", listed(offered)),
            Self::GrantWithoutApproval => {
                f.write_str("--always goes only with allow, and --mode only with approve")
            }
            Self::TeamEnded(team) => write!(f, "the team \"{team}\" has ended"),
            Self::NoSuchMember { team, name } => {
                write!(f, "the team \"{team}\" has no member named {name}")
            }
            Self::HasLeft(member) => write!(f, "{member} has left the team"),
            Self::SubagentFinished(subagent) => write!(f, "{subagent} has finished"),
            Self::AlertGone => write!(f, "the alert has already gone"),
            Self::RequestClosed(_) => {
                write!(f, "the request has already been answered or withdrawn")
            }
            Self::RequestRevised(title) => write!(f, "\"{title}\" has been revised; read it again"),
            Self::FileUnreadable(title) => write!(
                f,
                "\"{title}\" comes from a file that can no longer be read"
            ),
            Self::NoRoute(reason) => write!(f, "this cannot be answered from here: {reason}"),
            Self::NoLeadRunning => {
                write!(f, "only the lead can act on this, and no lead is running")
            }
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
                "the note is too long for Claude Code: keep it to {limit} characters, comments \
                 included, and send the rest as a message"
            ),
            Self::ReopensWithoutFailing => write!(f, "only failing a gate can reopen a task"),
            Self::EmptyMessage => write!(f, "the message is empty"),
            Self::NobodyTakesMail(team) => {
                write!(f, "the team \"{team}\" has no members that can be messaged")
            }
            Self::Unreachable(member) => write!(
                f,
                "{member} cannot be messaged directly, and no lead is running to pass a message on"
            ),
            Self::LeadCannotReplaceItself => write!(f, "the lead cannot replace itself"),
            Self::NoLeadToAsk => write!(f, "the team has no lead to ask"),
            Self::NoHook(absence) => f.write_str(absence.advice()),
            Self::AgentsCannotWait => write!(
                f,
                "only the agents of a running Claude Code team can be made to wait"
            ),
            Self::AmbiguousName(error) => write!(f, "{error}"),
            Self::LeadIsAlone => write!(
                f,
                "a session with no teammates does not wait for wavedeck; run \
                 `wavedeck take-over` first"
            ),
            Self::ScriptIsNeverHeld => write!(
                f,
                "a script runs this session, so it does not wait for wavedeck"
            ),
            Self::HasTeammates => write!(
                f,
                "a team's prompts already come to wavedeck; only a session with no \
                 teammates is taken over"
            ),
            Self::NotTakenOver => write!(f, "the session has not been taken over"),
            Self::CannotPauseSingly(member) => write!(
                f,
                "wavedeck cannot tell the tool calls of {member} from other members', so only the \
                 whole team can be paused"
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
            Self::AlreadySpent(limit) => {
                write!(f, "{limit} has been spent already; give a larger budget")
            }
            Self::NoSuchGate { team, id } => write!(f, "the team \"{team}\" has no gate {id}"),
            Self::GateGone => write!(f, "the gate is no longer there"),
            Self::GateDecided(gate, status) => {
                write!(f, "{gate} has already been {}", status.name())
            }
            Self::GateIsNoTask => write!(
                f,
                "this gate cannot be held, because no task or command depends on it"
            ),
            Self::GateHasNoClient => {
                write!(f, "only a running Claude Code team can be held at a gate")
            }
            Self::FrameworkHoldsGate => write!(
                f,
                "the framework's own settings hold this gate; change those, or release the team"
            ),
            Self::GateNotHeld(gate) => write!(f, "{gate} is not held"),
            Self::SettingHoldsEveryGate => write!(
                f,
                "the setting hold.gates holds every gate; change it in your wavedeck settings"
            ),
            Self::NobodyToShutDown(team) => {
                write!(f, "the team \"{team}\" has nobody left to shut down")
            }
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
            Self::NoSuchTask { team, id } => write!(f, "the team \"{team}\" has no task {id}"),
            Self::TaskIsFixed(task) => write!(
                f,
                "{task} belongs to a framework in which wavedeck cannot make this change"
            ),
            Self::AlreadyOwner { task, owner } => write!(f, "{task} already belongs to {owner}"),
            Self::AlreadyBlocked { task, blocker } => {
                write!(f, "{task} is already blocked by {blocker}")
            }
            Self::WouldMakeCycle { task, blocker } => {
                write!(f, "that would make a cycle: {blocker} is blocked by {task}")
            }
            Self::NotBlocked { task, blocker } => write!(f, "{task} is not blocked by {blocker}"),
            Self::AlreadyClosed(task) => write!(f, "{task} is already completed or cancelled"),
            Self::CannotBeCancelled(task) => write!(
                f,
                "{task} cannot be cancelled from wavedeck; ask the lead to drop it"
            ),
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
            Self::FrameworkTakesNoRequest => {
                "its framework has no way to ask an agent to shut down"
            }
            Self::CanOnlyBeEnded => {
                "it cannot be asked to shut down; `shutdown --end` ends its process"
            }
            Self::IsLead => {
                "it is the lead, which only End can shut down, and that ends the whole team"
            }
            Self::LeadHasEnded => "only the lead can ask that, and its process has ended",
            Self::NoHook(absence) => absence.advice(),
            Self::CallsNotToldApart => "wavedeck cannot tell its tool calls from other members'",
            Self::NoProcess => "wavedeck cannot find a process of its own to end",
        })
    }
}
