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
        let mut own = Self::default();
        for order in &situation.orders.0 {
            match order {
                Order::Stop { member, .. } => {
                    if member == caller {
                        own.stop = Some(order);
                    }
                }
                Order::Pause { leaving, since, .. } => {
                    if situation.orders.pause(caller) == Some(order) {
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
                Order::Gate { .. } => own.is_any_gate_held = true,
                // An attempt binds nobody, a budget binds only through a pause, and the `urgent`
                // module finds a caller's messages.
                Order::Budget { .. } | Order::GateAttempt { .. } | Order::Urgent { .. } => {}
            }
        }
        own
    }
}
