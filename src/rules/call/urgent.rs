//! Puts a person's message before a model in mid-turn.
//!
//! What a hook adds to a call reaches the model only after the call has run. Only a refusal comes
//! first, so an urgent message refuses the next call, and the other calls of the same reply.

use super::{OrderWrite, Situation};
use crate::model::{CallId, MemberId, Order, Time};

/// An [`Order::Urgent`], whose fields these are.
#[derive(Clone, Debug, PartialEq)]
pub struct UrgentMessage {
    pub member: MemberId,
    pub text: String,
    pub since: Time,
    pub is_plain: bool,
    pub sent_with: Option<CallId>,
}

impl UrgentMessage {
    pub fn order(&self) -> Order {
        Order::Urgent {
            member: self.member.clone(),
            text: self.text.clone(),
            since: self.since,
            is_plain: self.is_plain,
            sent_with: self.sent_with.clone(),
        }
    }
}

/// `Some` if the model made the call before it could read an urgent message. The call is then
/// refused, and the refusal includes these messages, which were sent with no other call.
pub fn interruption(
    situation: &Situation,
    writes: &mut Vec<OrderWrite>,
) -> Option<Vec<UrgentMessage>> {
    let mut is_any_unread = false;
    let mut unsent = Vec::new();
    for message in own_messages(situation) {
        if message.is_plain {
            continue;
        }
        let has_been_read = match &message.sent_with {
            Some(other_call) => !situation.facts.is_in_same_reply_as(other_call),
            None => situation.facts.has_read_in_inbox(&message),
        };
        if has_been_read {
            writes.push(OrderWrite::Lift(message.order()));
            continue;
        }
        is_any_unread = true;
        if message.sent_with.is_none() {
            unsent.push(message);
        }
    }
    is_any_unread.then_some(unsent)
}

/// The messages to add to a call that goes ahead: plain ones, and urgent ones that came while a
/// plan or a question was held.
pub fn to_send_along(situation: &Situation, writes: &mut Vec<OrderWrite>) -> Vec<UrgentMessage> {
    let mut unsent = Vec::new();
    for message in own_messages(situation) {
        if message.sent_with.is_some() {
            continue;
        }
        if situation.facts.has_read_in_inbox(&message) {
            writes.push(OrderWrite::Lift(message.order()));
        } else {
            unsent.push(message);
        }
    }
    unsent
}

/// The caller's messages, oldest first. A subagent gets its own, and not its member's.
fn own_messages(situation: &Situation) -> Vec<UrgentMessage> {
    let mut messages = Vec::new();
    let caller = situation.caller;
    let recipient = caller.subagent.as_ref().unwrap_or(&caller.id);
    for order in &situation.orders.0 {
        if let Order::Urgent {
            member,
            text,
            since,
            is_plain,
            sent_with,
        } = order
            && member == recipient
        {
            messages.push(UrgentMessage {
                member: member.clone(),
                text: text.clone(),
                since: *since,
                is_plain: *is_plain,
                sent_with: sent_with.clone(),
            });
        }
    }
    messages.sort_by(|a, b| (a.since, &a.text).cmp(&(b.since, &b.text)));
    messages
}
