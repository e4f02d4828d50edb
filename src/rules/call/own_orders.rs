//! Sorts a team's orders by what they mean for one caller.

use std::path::Path;

use super::Situation;
use crate::model::{Order, Time};

#[derive(Default)]
pub(super) struct OwnOrders<'a> {
    pub stop: Option<&'a Order>,
    pub pause: Option<Pause<'a>>,
    pub plan: Option<UnapprovedPlan<'a>>,
    pub is_any_gate_held: bool,
}

pub(super) struct Pause<'a> {
    pub order: &'a Order,
    /// The pause is the first step of a shutdown.
    pub is_leaving: bool,
    pub since: Time,
}

pub(super) struct UnapprovedPlan<'a> {
    pub revision: u32,
    pub file: Option<&'a Path>,
}

impl<'a> OwnOrders<'a> {
    pub fn of(situation: &Situation<'a>) -> Self {
        let caller = &situation.caller.id;
        let subagent = situation.caller.subagent.as_ref();
        let orders = situation.orders;
        let mut pause = subagent.and_then(|id| orders.own_pause(id));
        // A lead with no teammates is never made to wait, unless its session has been taken over.
        if !situation.caller.is_lead_alone || orders.taken_over().is_some() {
            pause = orders.pause(caller).or(pause);
        }
        let mut own = Self::default();
        for order in &situation.orders.0 {
            match order {
                Order::Stop { member, .. } => {
                    if member == caller || Some(member) == subagent {
                        own.stop = Some(order);
                    }
                }
                Order::Pause { leaving, since, .. } => {
                    if pause == Some(order) {
                        own.pause = Some(Pause {
                            order,
                            is_leaving: *leaving,
                            since: *since,
                        });
                    }
                }
                Order::Plan {
                    member,
                    revision,
                    file,
                    ..
                } => {
                    if member == caller {
                        own.plan = Some(UnapprovedPlan {
                            revision: *revision,
                            file: file.as_deref(),
                        });
                    }
                }
                Order::Gate { .. } | Order::HeldCalls(_) => own.is_any_gate_held = true,
                // An attempt binds nobody, a budget binds only through a pause, and the `urgent`
                // module finds a caller's messages.
                Order::Budget { .. }
                | Order::TakeOver { .. }
                | Order::GateAttempt { .. }
                | Order::SeenCall(_)
                | Order::Urgent { .. } => {}
            }
        }
        own
    }
}
