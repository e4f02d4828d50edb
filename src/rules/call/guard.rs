//! Keeps agents out of the files on which a hold or a check rests.
//!
//! A command is judged by its words alone. That stops an agent that is merely trying to get on
//! with its work, and is no boundary against a program that runs as the same user.

use super::own_orders::OwnOrders;
use super::{Action, Call, GuardedFiles, Refusal, Situation, Verdict, Warning};

pub(super) fn check(situation: &Situation, orders: &OwnOrders) -> Option<Verdict> {
    let facts = situation.facts;
    let may_have_checks = || !facts.checks().is_ok_and(|checks| checks.is_empty());
    let files = if situation.call.touches_checks {
        GuardedFiles::Checks
    } else if !situation.orders.0.is_empty() && facts.touches(GuardedFiles::HoldFolder) {
        GuardedFiles::HoldFolder
    } else if orders.is_any_gate_held && facts.touches(GuardedFiles::TaskList) {
        GuardedFiles::TaskList
    } else if facts.touches(GuardedFiles::CheckedTaskList) && may_have_checks() {
        GuardedFiles::CheckedTaskList
    } else {
        return None;
    };
    Some(verdict(situation.call, files))
}

pub(super) fn verdict(call: &Call, files: GuardedFiles) -> Verdict {
    if matches!(call.action, Action::RunCommand { .. }) {
        // The command may only be reading, which a person can tell.
        Verdict::Ask(Warning::Mentions(files))
    } else {
        Verdict::Refuse(Refusal::Edits(files))
    }
}
