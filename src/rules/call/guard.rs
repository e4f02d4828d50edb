//! Keeps agents out of the files on which a hold rests.
//!
//! A command is judged by its words alone. That stops an agent that is merely trying to get on
//! with its work, and is no boundary against a program that runs as the same user.

use super::own_orders::OwnOrders;
use super::{Action, GuardedFiles, Refusal, Situation, Verdict, Warning};

pub(super) fn check(situation: &Situation, orders: &OwnOrders) -> Option<Verdict> {
    let facts = situation.facts;
    let files = if !situation.orders.0.is_empty() && facts.touches(GuardedFiles::HoldFolder) {
        GuardedFiles::HoldFolder
    } else if orders.is_any_gate_held && facts.touches(GuardedFiles::TaskList) {
        GuardedFiles::TaskList
    } else {
        return None;
    };
    if matches!(situation.call.action, Action::RunCommand { .. }) {
        // The command may only be reading, which a person can tell.
        Some(Verdict::Ask(Warning::Mentions(files)))
    } else {
        Some(Verdict::Refuse(Refusal::Edits(files)))
    }
}
