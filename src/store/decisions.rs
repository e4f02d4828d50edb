//! What the person has decided about one team.

use std::sync::Arc;

use foldhash::HashSet;

use super::Revision;
use super::message_buffer::MessageBuffer;
use super::part::Part;
use crate::model::{
    Choice, Delivery, Digest, Mark, Message, MessageKey, MessageKind, Origin, Plan, PlanOutcome,
    RequestId, Resolution, WAVEDECK,
};

pub struct TeamDecisions {
    /// Oldest first.
    pub all: Arc<[Delivery]>,
    /// Verdicts given in other runs. A task list, and so its gates, can outlast a run.
    pub other_runs_verdicts: Vec<Delivery>,
    pub plans: Vec<Plan>,
    /// A line for the list of messages, for each decision that did not itself write a message.
    pub mail: MessageBuffer,
    /// The digest of each plan that was approved.
    pub approved: HashSet<Digest>,
    /// The requests whose answer was written, and the alerts that were dismissed.
    pub answered: HashSet<RequestId>,
}

impl TeamDecisions {
    /// Picks out the decisions about the team that has this as its first part.
    pub fn about<'a>(
        first: &Part,
        deliveries: impl Iterator<Item = &'a Delivery>,
        revision: Revision,
    ) -> Self {
        let mut all = Vec::new();
        let mut other_runs_verdicts = Vec::new();
        for delivery in deliveries {
            if delivery.origin != Origin::Agent && delivery.is_about(first.id, first.info()) {
                all.push(delivery.clone());
            } else if is_verdict(delivery) {
                other_runs_verdicts.push(delivery.clone());
            }
        }
        all.sort_by_key(|delivery| delivery.time);

        let mut messages = Vec::new();
        let mut answered = HashSet::default();
        for delivery in &all {
            if !delivery.receipt.is_message {
                messages.push(Arc::new(to_message(delivery)));
            }
            if let Some((request, _)) = &delivery.answered
                && delivery.was_written()
            {
                answered.insert(request.clone());
            }
        }
        let plans: Vec<Plan> = all.iter().filter_map(Delivery::plan).collect();
        let approved = plans
            .iter()
            .filter(|plan| plan.outcome == PlanOutcome::Approved)
            .map(|plan| Digest::of_plan(&plan.body))
            .collect();
        Self {
            all: all.into(),
            other_runs_verdicts,
            plans,
            mail: MessageBuffer::new(messages, revision),
            approved,
            answered,
        }
    }
}

fn is_verdict(delivery: &Delivery) -> bool {
    matches!(
        delivery.answered,
        Some((
            _,
            Resolution::Chosen(Choice::Pass | Choice::Fail | Choice::Waive)
        ))
    )
}

/// The key of a decision's own line among the messages.
pub fn key_of(delivery: &Delivery) -> MessageKey {
    MessageKey {
        time: delivery.time,
        place: delivery.id.0,
    }
}

fn to_message(delivery: &Delivery) -> Message {
    let receipt = &delivery.receipt;
    let is_unsent_message =
        delivery.answered.is_none() && receipt.to.is_some() && receipt.stage.failure().is_some();
    let (kind, text) = if delivery.note.is_empty() {
        (MessageKind::Decision, delivery.summary.clone())
    } else if is_unsent_message {
        // A message that could not be written reads as itself, so that it can be sent again.
        (MessageKind::Message, delivery.note.clone())
    } else {
        let text = format!("{}: {}", delivery.summary, delivery.note);
        (MessageKind::Decision, text.into())
    };
    Message {
        key: key_of(delivery),
        time: Some(delivery.time),
        from: WAVEDECK.into(),
        to: receipt.to.clone(),
        kind,
        text,
        mark: Some(Mark::Stage(receipt.stage.clone()).into()),
    }
}
