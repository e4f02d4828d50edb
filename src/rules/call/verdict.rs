//! What the rules decide. Each client words it in its own terms.

use super::GuardedFiles;
use super::checks::DueChecks;
use super::urgent::UrgentMessage;
use crate::model::{CheckFailure, CheckedWork, MemberId, Order};

#[derive(Debug, PartialEq)]
pub struct Ruling {
    pub next: Next,
    /// What the hook writes in the hold folder before it takes the next step.
    pub writes: Vec<OrderWrite>,
}

/// What the hook does next with a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    Reply(Verdict),
    /// Refuse the call so that the model reads an urgent message first, and send these with it.
    Interrupt(Vec<UrgentMessage>),
    /// Wait, and decide the call afresh, so that the end of a pause never grants a permission.
    Pause(Order),
    /// Wait for a person to decide the plan. `revision` counts from 1.
    HoldPlan {
        revision: u32,
    },
    /// Decide the call afresh, now that its orders are written.
    DecideAgain,
    /// Wait for a person to answer the questions.
    HoldQuestions,
    /// Run these checks, and refuse the call or else decide it afresh.
    RunChecks(DueChecks),
}

impl Next {
    pub fn refuse(refusal: Refusal) -> Self {
        Self::Reply(Verdict::Refuse(refusal))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum OrderWrite {
    /// The order has taken effect on a call.
    Confirm(Order),
    Give(Order),
    Lift(Order),
}

/// The hook's last word on a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The client decides, as it would without wavedeck.
    LeaveToClient,
    /// With what the person wrote on approving a plan.
    Allow {
        note: Option<String>,
    },
    /// The client must prompt for it, even if one of the user's rules allows it.
    Ask(Warning),
    Refuse(Refusal),
    /// Refuse the call and end the agent's turn, so that it reads its inbox.
    EndTurn(EndOfTurn),
}

impl Verdict {
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::Refuse(_) | Self::EndTurn(_) => true,
            Self::LeaveToClient | Self::Allow { .. } | Self::Ask(_) => false,
        }
    }
}

/// What a person should know before allowing a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    PlanNotApproved(MemberId),
    Mentions(GuardedFiles),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Stopped,
    /// A subagent has no lead to report to, and gets no request to shut down.
    SubagentStopped,
    /// The hook gave up waiting for the pause to end.
    StillPaused {
        cause: String,
    },
    Edits(GuardedFiles),
    /// The call would pass, delete or relabel a held gate. Tasks go by their labels.
    ChangesHeldGate {
        gate: String,
    },
    BehindHeldGate {
        task: String,
        gate: String,
    },
    /// A framework gives the verdict on this task to the person.
    AwaitsVerdict {
        task: String,
    },
    StartsWorkBehindGate {
        gate: String,
    },
    CommandBehindGate {
        gate: String,
    },
    /// Only a shell could tell whether the command is one that the gate stands in front of.
    UnclearCommand {
        gate: String,
        pattern: String,
    },
    ChecksFailed {
        work: CheckedWork,
        label: String,
        failures: Vec<CheckFailure>,
        /// The failure is now a request.
        is_before_a_person: bool,
    },
    /// A fault kept the checks from running, and so from passing.
    ChecksNotRun {
        cause: String,
    },
    /// The call would make a plain task of a gate, which its checks would then not guard.
    UnmarksCheckedGate {
        gate: String,
    },
    EditsBeforeApproval,
    PlanRejected {
        note: String,
    },
    /// The hook gave up waiting for a person to decide the plan.
    PlanNotDecided {
        cause: String,
    },
    /// A fault kept the plan from being put before a person.
    PlanNotHeld {
        cause: String,
    },
    PermissionDenied {
        note: String,
    },
    /// A fault kept the call from being checked against the orders.
    NotChecked {
        cause: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EndOfTurn {
    /// The agent is being asked to shut down.
    ToShutDown,
    /// The lead is being asked to shut its teammates down.
    ToShutTeammatesDown,
}
