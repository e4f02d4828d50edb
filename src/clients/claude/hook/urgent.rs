//! Words a person's messages for a model in mid-turn, and finds them again in its transcript.

use super::reply::Reply;
use super::supervised_call::SupervisedCall;
use super::wording;
use crate::model::TextLimit;
use crate::rules::call::urgent::{self as rules, UrgentMessage};

/// The client cuts what a hook adds to a model's context at 10,000 characters, and wavedeck's own
/// words take some of those.
pub const TEXT_LIMIT: TextLimit = TextLimit::Utf16Units(9_000);

/// Marks a message in a model's context, and so in its transcript.
const TAG: &str = "wavedeck-urgent";
const INTRODUCTION: &str =
    "The person supervising this team sends you this now. A copy may reach your inbox later.";
const NOT_RUN: &str = "This call was not run, so that you read an urgent message first. \
                       Make it again only if it still fits.";

/// The refusal for a call that waits at a prompt, if an urgent message has come meanwhile.
pub fn interrupt(call: &SupervisedCall) -> Option<Reply> {
    let orders = call.agent.orders().ok()?;
    let mut writes = Vec::new();
    let unsent = rules::interruption(&call.situation(&orders), &mut writes);
    _ = call.write(&writes);
    Some(refusal(call, &unsent?))
}

/// Refuses a call that the model made before it could read an urgent message.
pub fn refusal(call: &SupervisedCall, unsent: &[UrgentMessage]) -> Reply {
    let mut reason = vec![NOT_RUN.to_owned()];
    reason.extend(take(call, unsent));
    Reply::Deny(reason.join("\n\n"))
}

/// The messages to add to a call that goes ahead.
pub fn take_for_context(call: &SupervisedCall) -> Vec<String> {
    let orders = call.agent.orders().unwrap_or_default();
    let mut writes = Vec::new();
    let unsent = rules::to_send_along(&call.situation(&orders), &mut writes);
    _ = call.write(&writes);
    take(call, &unsent)
}

/// Claims the oldest messages that fit in one reply, and words them. The rest wait for the next call.
fn take(call: &SupervisedCall, unsent: &[UrgentMessage]) -> Vec<String> {
    let mut taken: Vec<String> = Vec::new();
    for message in unsent {
        let worded = format!("{INTRODUCTION}\n<{TAG}>\n{}\n</{TAG}>", message.text);
        if !taken.is_empty() && !TEXT_LIMIT.allows(&(taken.concat() + &worded)) {
            break;
        }
        if claim(call, message) {
            taken.push(worded);
        }
    }
    taken
}

/// Says whether this call is the one to deliver the message, of several that may run at once.
/// An urgent message's order stays, naming the call, so that the rest of that reply is refused too.
fn claim(call: &SupervisedCall, message: &UrgentMessage) -> bool {
    let run = &call.agent.run;
    if message.is_plain || call.id.is_none() {
        return run.lift(&message.order()).unwrap_or(false);
    }
    let sent = UrgentMessage {
        sent_with: call.id.clone(),
        ..message.clone()
    }
    .order();
    // On a full disk the order cannot be rewritten, and must not refuse every later call.
    if run.give(&sent).is_err() {
        return run.lift(&message.order()).unwrap_or(false);
    }
    run.is_first_to_tell(&sent.id())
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
    match reason_in(error).strip_prefix(NOT_RUN) {
        Some(context) => messages_in_context(context),
        None => Vec::new(),
    }
}

/// A call's error, without the words that the client puts before a hook's or a mod's refusal.
fn reason_in(error: &str) -> &str {
    let after = |opening: &str, separator: &str| {
        let (_, reason) = error.strip_prefix(opening)?.split_once(separator)?;
        Some(reason)
    };
    let from_hook = after("PreToolUse:", " hook error: ");
    let from_mod = after("Permission to use ", ": ");
    from_hook.or(from_mod).unwrap_or(error)
}

/// A call's error as the person should read it, if it is a refusal that was made on their behalf.
pub fn refusal_for_person(error: &str) -> Option<String> {
    let reason = reason_in(error);
    if reason.starts_with(NOT_RUN) {
        return Some("Not run, so that the agent would read your message first.".to_owned());
    }
    wording::for_person(reason)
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
        let framed = format!("Permission to use Bash denied by plugin wavedeck: {refusal}");
        assert_eq!(messages_in_error(&framed), ["stop"]);
        assert!(messages_in_error(&format!("Exit code 1\n{refusal}")).is_empty());
    }
}
