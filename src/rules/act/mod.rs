//! Whether a person's act can be taken, and why not.
//!
//! [`check`] is the only way from an [`Act`] to something that `decide` writes. The dashboard and
//! the subcommands call its parts, the `can_*` functions, before they have a whole act. So nothing
//! is offered that would then be refused.

mod answer;
mod budget;
mod comments;
mod messages;
mod orders;
mod refusal;
#[cfg(test)]
pub mod sample;
mod shutdown;
mod tasks;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use answer::{Answer, Destination, can_answer, can_choose, can_grant, covered_by_rule};
pub use budget::{SetBudget, budget_pauses, can_have_budget};
pub use comments::{ReviewMessage, carries_comments, reopenable_tasks, review_messages};
pub use messages::{can_message, can_message_all, can_replace, when_heard};
pub use orders::{
    Pause, Resume, can_hold_gate, can_pause, can_release, can_resume, can_stop_holding_gate,
    can_take_over,
};
pub use refusal::{Refusal, StepRefusal};
pub use shutdown::{can_shut_down, can_take_step, next_step, shutdown_targets};
pub use tasks::{can_edit, can_make_edit, possible_blockers, task_to_write};

use crate::model::{
    Act, AgentName, Alert, Audience, Gate, Member, NameError, RequestId, Step, TaskEdit, TaskNode,
    Team, TeamState,
};

/// An [`Act`] that has passed every check. Its names and ids have been resolved to the things that
/// they name, and its text has been trimmed.
#[derive(Debug)]
pub enum CheckedAct<'a> {
    Answer(Answer<'a>),
    Send {
        recipients: Vec<&'a Member>,
        is_broadcast: bool,
        text: &'a str,
        urgent: bool,
    },
    Review(Vec<ReviewMessage<'a>>),
    Relay {
        recipients: Vec<&'a Member>,
        is_broadcast: bool,
        text: &'a str,
    },
    Shutdown {
        members: Vec<&'a Member>,
        step: Step,
        whole_team: bool,
    },
    Replace {
        member: &'a Member,
        lead: &'a Member,
    },
    Pause {
        pause: Pause<'a>,
        reason: &'a str,
    },
    Resume(Resume<'a>),
    SetBudget(SetBudget<'a>),
    HoldGate(&'a Arc<Gate>),
    StopHoldingGate(&'a Arc<Gate>),
    /// A new owner goes by its own name here, never by an alias.
    EditTask {
        node: &'a TaskNode,
        edits: Vec<TaskEdit>,
    },
    DismissAlert(&'a Alert),
    TakeOver {
        on: bool,
    },
    Release {
        requests: &'a [RequestId],
    },
}

pub fn check<'a>(team: &'a Team, act: &'a Act) -> Result<CheckedAct<'a>, Refusal> {
    match act {
        Act::Answer {
            request,
            seen,
            choice,
            note,
            feedback,
            grant,
            identical,
        } => {
            let answer = answer::check(team, request, *seen, choice, note.trim(), feedback)?;
            let answer = answer.with_grant_and_identical(team, grant.as_ref(), identical)?;
            if let Destination::Budget(budget) = answer.destination {
                return budget::check_answer(team, budget, choice, &answer.note);
            }
            Ok(CheckedAct::Answer(answer))
        }
        Act::Send { to, text, urgent } => Ok(CheckedAct::Send {
            recipients: messages::recipients(team, to, text.trim())?,
            is_broadcast: *to == Audience::All,
            text: text.trim(),
            urgent: *urgent,
        }),
        Act::Review { to, comments, note } => {
            review_messages(team, to.as_ref(), comments, note.trim()).map(CheckedAct::Review)
        }
        Act::Relay { to, text } => Ok(CheckedAct::Relay {
            recipients: messages::recipients(team, to, text.trim())?,
            is_broadcast: *to == Audience::All,
            text: text.trim(),
        }),
        Act::Shutdown {
            members,
            step,
            whole_team,
        } => Ok(CheckedAct::Shutdown {
            members: shutdown::check(team, members, *step, *whole_team)?,
            step: *step,
            whole_team: *whole_team,
        }),
        Act::Replace { member } => {
            ensure_running(team)?;
            // A teammate that has left can still be replaced.
            let member = find_member(team, member)?;
            let lead = can_replace(team, member)?;
            Ok(CheckedAct::Replace { member, lead })
        }
        Act::Pause { who, reason } => Ok(CheckedAct::Pause {
            pause: can_pause(team, find_audience(team, who)?)?,
            reason: reason.trim(),
        }),
        Act::Resume { who } => can_resume(team, find_audience(team, who)?).map(CheckedAct::Resume),
        Act::SetBudget { who, limit } => {
            budget::check_limit(team, find_audience(team, who)?, *limit).map(CheckedAct::SetBudget)
        }
        Act::HoldGate { gate, held } => {
            ensure_running(team)?;
            let gate = team.gate(gate).ok_or_else(|| Refusal::NoSuchGate {
                team: team.purpose().into(),
                id: gate.clone(),
            })?;
            if *held {
                can_hold_gate(team, gate)?;
                Ok(CheckedAct::HoldGate(gate))
            } else {
                can_stop_holding_gate(team, gate)?;
                Ok(CheckedAct::StopHoldingGate(gate))
            }
        }
        Act::EditTask { task, edits } => {
            let node = tasks::find(team, task)?;
            let edits = tasks::check(team, node, edits)?;
            Ok(CheckedAct::EditTask { node, edits })
        }
        Act::DismissAlert { alert: id } => {
            ensure_running(team)?;
            match team.alerts.iter().find(|alert| alert.id == *id) {
                Some(alert) => Ok(CheckedAct::DismissAlert(alert)),
                None => Err(Refusal::AlertGone),
            }
        }
        &Act::TakeOver { on } => {
            can_take_over(team, on)?;
            Ok(CheckedAct::TakeOver { on })
        }
        Act::Release { requests } => {
            can_release(team)?;
            Ok(CheckedAct::Release { requests })
        }
    }
}

pub fn ensure_running(team: &Team) -> Result<(), Refusal> {
    if team.state == TeamState::Ended {
        return Err(Refusal::TeamEnded(team.purpose().into()));
    }
    Ok(())
}

fn ensure_present(member: &Member) -> Result<(), Refusal> {
    if member.is_running() {
        Ok(())
    } else if member.is_subagent() {
        Err(Refusal::SubagentFinished(member.mention()))
    } else {
        Err(Refusal::HasLeft(member.mention()))
    }
}

/// The name may be an alias or a subagent's title, which the hook and the client do not know.
fn find_member<'a>(team: &'a Team, name: &AgentName) -> Result<&'a Member, Refusal> {
    team.find_agent(name).map_err(|error| match error {
        NameError::Unknown(_) => Refusal::NoSuchMember {
            team: team.purpose().into(),
            name: name.clone(),
        },
        NameError::Ambiguous { .. } => Refusal::AmbiguousName(error),
    })
}

fn find_present_member<'a>(team: &'a Team, name: &AgentName) -> Result<&'a Member, Refusal> {
    let member = find_member(team, name)?;
    ensure_present(member)?;
    Ok(member)
}

/// The member of a running team that is meant, or `None` for everyone.
fn find_audience<'a>(team: &'a Team, who: &Audience) -> Result<Option<&'a Member>, Refusal> {
    ensure_running(team)?;
    match who {
        Audience::One(name) => find_present_member(team, name).map(Some),
        Audience::All => Ok(None),
    }
}
