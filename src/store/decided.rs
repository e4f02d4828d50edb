//! What the person has decided about one team.

use std::sync::Arc;

use foldhash::HashSet;

use super::groups::Piece;
use super::message_buffer::MessageBuffer;
use crate::model::{
    Delivery, Digest, Mark, Message, MessageKey, MessageKind, Origin, Plan, PlanOutcome, RequestId,
    WAVEDECK,
};

pub struct Decided {
    pub all: Arc<[Delivery]>,
    pub plans: Vec<Plan>,
    /// The decisions that left no message of their own.
    pub mail: MessageBuffer,
    /// The plans that were approved.
    pub approved: HashSet<Digest>,
    /// The requests whose answer was written, and the alerts that were dismissed.
    pub answered: HashSet<RequestId>,
}

impl Decided {
    pub fn about<'a>(host: &Piece, all: impl Iterator<Item = &'a Delivery>, now: u64) -> Self {
        let mut all: Vec<Delivery> = all
            .filter(|made| made.origin != Origin::Agent && made.is_about(host.id, host.head))
            .cloned()
            .collect();
        all.sort_by_key(|made| made.time);
        let plans: Vec<Plan> = all.iter().filter_map(Delivery::plan).collect();
        let written = all.iter().filter(|made| made.was_written());
        Self {
            mail: MessageBuffer::new(
                all.iter()
                    .filter(|made| !made.receipt.is_message)
                    .map(message),
                now,
            ),
            approved: plans
                .iter()
                .filter(|plan| plan.fate == PlanOutcome::Approved)
                .map(|plan| Digest::of_plan(&plan.body))
                .collect(),
            answered: written
                .filter_map(|made| Some(made.answered.as_ref()?.0.clone()))
                .collect(),
            plans,
            all: all.into(),
        }
    }
}

fn message(made: &Delivery) -> Message {
    // A message that could not be written reads as itself, so that it can be sent again.
    let (kind, text) = match (&made.answered, &made.receipt.to) {
        _ if made.note.is_empty() => (MessageKind::Decision, made.summary.clone()),
        (None, Some(_)) if made.receipt.stage.failure().is_some() => {
            (MessageKind::Message, made.note.clone())
        }
        _ => (
            MessageKind::Decision,
            format!("{}: {}", made.summary, made.note).into(),
        ),
    };
    Message {
        key: MessageKey {
            time: made.time,
            place: made.id.0,
        },
        time: Some(made.time),
        from: WAVEDECK.into(),
        to: made.receipt.to.clone(),
        kind,
        text,
        mark: Some(Mark::Stage(made.receipt.stage.clone())),
    }
}
