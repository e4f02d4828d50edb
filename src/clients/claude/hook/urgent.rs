//! Puts a person's message before a model in mid-turn.
//!
//! What a hook adds to a call reaches the model only after the call has run. Only a refusal comes
//! first, so an urgent message refuses the next call, and the other calls of the same reply.

use std::time::{Duration, Instant};

use super::Reply;
use super::caller::Caller;
use super::orders::heard;
use crate::clients::claude::message_matcher::proof;
use crate::clients::claude::protocol::Body;
use crate::model::{CallId, Order, Time, WAVEDECK};

/// Marks a message in a model's context, and so in its transcript.
const TAG: &str = "wavedeck-urgent";
const INTRODUCTION: &str =
    "The person supervising this team sends you this now. A copy may reach your inbox later.";
const NOT_RUN: &str = "This call was not run, so that you read an urgent message first. \
                       Make it again only if it still fits.";

/// The client may run the hook before it has written the call to the transcript.
const FLUSH: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// A message that waits in the hold folder.
struct Waiting<'a> {
    order: &'a Order,
    text: &'a str,
    since: Time,
    is_plain: bool,
    sent_with: Option<&'a CallId>,
}

/// The refusal for a call that the model made before it could read an urgent message.
pub fn interrupt(caller: &Caller, call: Option<&CallId>) -> Option<Reply> {
    let orders = caller.orders().ok()?;
    let mut is_unread = false;
    let mut unsent = Vec::new();
    for message in waiting(caller, &orders.0) {
        if message.is_plain {
            continue;
        }
        let has_been_read = match message.sent_with {
            Some(carrier) => !call.is_some_and(|call| is_same_reply(caller, carrier, call)),
            None => was_read_in_inbox(caller, &message),
        };
        if has_been_read {
            _ = caller.run.lift(message.order);
            continue;
        }
        is_unread = true;
        if message.sent_with.is_none() {
            unsent.push(message);
        }
    }
    if !is_unread {
        return None;
    }
    let mut reason = vec![NOT_RUN.to_owned()];
    reason.extend(take(caller, &unsent, call));
    Some(Reply::Deny(reason.join("\n\n")))
}

/// What to add to a call that goes ahead: plain messages, and those that came while a plan or a
/// question was held.
pub fn take_for_context(caller: &Caller, call: Option<&CallId>) -> Vec<String> {
    let orders = caller.orders().unwrap_or_default();
    let mut unsent = Vec::new();
    for message in waiting(caller, &orders.0) {
        if message.sent_with.is_some() {
            continue;
        }
        if was_read_in_inbox(caller, &message) {
            _ = caller.run.lift(message.order);
        } else {
            unsent.push(message);
        }
    }
    take(caller, &unsent, call)
}

/// Claims the oldest messages that fit in one reply, and words them. The rest wait for the next call.
fn take(caller: &Caller, unsent: &[Waiting], call: Option<&CallId>) -> Vec<String> {
    let mut taken = Vec::new();
    let mut length = 0;
    for message in unsent {
        let worded = format!("{INTRODUCTION}\n<{TAG}>\n{}\n</{TAG}>", message.text);
        length += Order::length_of(&worded);
        if length > Order::LONGEST_TEXT && !taken.is_empty() {
            break;
        }
        if claim(caller, message, call) {
            taken.push(worded);
        }
    }
    taken
}

/// The caller's messages, oldest first. A subagent is not the member that they were sent to.
fn waiting<'a>(caller: &Caller, orders: &'a [Order]) -> Vec<Waiting<'a>> {
    let mut messages = Vec::new();
    if caller.is_subagent {
        return messages;
    }
    for order in orders {
        if let Order::Urgent {
            member,
            text,
            since,
            is_plain,
            sent_with,
        } = order
            && *member == caller.id()
        {
            messages.push(Waiting {
                order,
                text,
                since: *since,
                is_plain: *is_plain,
                sent_with: sent_with.as_ref(),
            });
        }
    }
    messages.sort_by_key(|message| (message.since, message.text));
    messages
}

/// Says whether this call is the one to carry the message, of several that may run at once.
/// An urgent message's order stays, naming the call, so that the rest of that reply is refused too.
fn claim(caller: &Caller, message: &Waiting, call: Option<&CallId>) -> bool {
    if message.is_plain || call.is_none() {
        return caller.run.lift(message.order).unwrap_or(false);
    }
    let sent = Order::Urgent {
        member: caller.id(),
        text: message.text.to_owned(),
        since: message.since,
        is_plain: false,
        sent_with: call.cloned(),
    };
    // On a full disk the order cannot be rewritten, and must not refuse every later call.
    if caller.run.give(&sent).is_err() {
        return caller.run.lift(message.order).unwrap_or(false);
    }
    caller.run.is_first_to_tell(&sent.id())
}

fn was_read_in_inbox(caller: &Caller, message: &Waiting) -> bool {
    let copy = proof("", &Body::read(WAVEDECK, message.text));
    heard(caller, message.since).any(|body| proof("", &body) == copy)
}

/// Whether the model made both calls in one reply, and so the second without the first one's result.
fn is_same_reply(caller: &Caller, first: &CallId, second: &CallId) -> bool {
    let started = Instant::now();
    loop {
        let calls = super::tail::calls(&caller.transcript);
        let reply_of = |id: &CallId| calls.iter().find(|call| call.id == *id);
        if let Some(second) = reply_of(second) {
            return second.reply.is_some()
                && reply_of(first).is_some_and(|first| first.reply == second.reply);
        }
        if started.elapsed() >= FLUSH {
            return false;
        }
        std::thread::sleep(LOOK_EVERY);
    }
}

/// The messages in a text that the hook added to a call.
pub fn messages_in_context(context: &str) -> Vec<&str> {
    let closing = format!("</{TAG}>");
    context
        .split(&format!("<{TAG}>"))
        .skip(1)
        .filter_map(|part| Some(part.rsplit_once(&closing)?.0))
        .collect()
}

/// The messages in a call's error, if that is the hook's refusal and not a command's own output.
pub fn messages_in_error(error: &str) -> Vec<&str> {
    let reason = error
        .strip_prefix("PreToolUse:")
        .and_then(|rest| rest.split_once(" hook error: "))
        .map_or(error, |(_tool, reason)| reason);
    match reason.strip_prefix(NOT_RUN) {
        Some(context) => messages_in_context(context),
        None => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hooks_own_refusal_shows_that_a_message_was_read() {
        let refusal = format!("{NOT_RUN}\n\n{INTRODUCTION}\n<{TAG}>stop</{TAG}>");
        assert_eq!(messages_in_error(&refusal), ["stop"]);
        let framed = format!("PreToolUse:Bash hook error: {refusal}");
        assert_eq!(messages_in_error(&framed), ["stop"]);
        assert!(messages_in_error(&format!("Exit code 1\n{refusal}")).is_empty());
    }
}
