//! Pauses and stops.

use super::caller::{Caller, Who};
use super::wait_loop::WaitLoop;
use super::{Event, Reply};
use crate::clients::claude::protocol::Body;
use crate::clients::claude::row::TeamEvent;
use crate::clients::claude::transcript::Transcript;
use crate::model::{Order, Orders, Time, WAVEDECK};

pub const LEAVING: &str =
    "The person supervising this team is shutting you down. End your turn, and read your messages.";

const MAIL_FOR_LEAD: &str = "The person supervising this team has paused you, and wants teammates shut down. \
                             End your turn, and read your messages.";

/// What a stopped teammate needs in order to report and leave.
const STILL_ALLOWED: &[&str] = &[
    "SendMessage",
    "TaskUpdate",
    "TaskList",
    "TaskGet",
    "ToolSearch",
];

/// Gives the orders that stand once the caller may go on, or else its refusal.
/// A resumed call gets no decision from here, so resuming never grants a permission.
pub fn wait_while_paused(caller: &Caller, event: &Event) -> anyhow::Result<Result<Orders, Reply>> {
    let (name, mut wait_loop, mut heard_since) = (caller.id(), None, None);
    loop {
        let orders = caller.orders()?;
        if let Some(stop) = orders.stop(&name) {
            caller.run.confirm(stop);
            let refusal = "The person supervising this team has stopped you. Do no more work: report to your lead with \
                           SendMessage, and approve its shutdown request when it comes.";
            return Ok(if STILL_ALLOWED.contains(&&*event.tool) {
                Ok(orders)
            } else {
                Err(Reply::Deny(refusal.to_owned()))
            });
        }
        let pause = orders
            .pause(&name)
            .filter(|_| !caller.is_alone() && !serves_a_shutdown(caller, event));
        let Some(
            pause @ Order::Pause {
                reason,
                leaving,
                since,
                ..
            },
        ) = pause
        else {
            return Ok(Ok(orders));
        };
        if *leaving && caller.who != Who::Lead {
            return Ok(Err(Reply::Halt(LEAVING.to_owned())));
        }
        // The lead stays, so once it has read the request it waits as before.
        if *leaving
            && heard_since.replace(*since) != Some(*since)
            && heard(caller, *since).next().is_none()
        {
            return Ok(Err(Reply::Halt(MAIL_FOR_LEAD.to_owned())));
        }
        let wait_loop = match &mut wait_loop {
            Some(wait_loop) => wait_loop,
            None => {
                caller.run.confirm(pause);
                wait_loop.insert(WaitLoop::begin(caller)?)
            }
        };
        if let Some(cause) = wait_loop.reason_to_give_up() {
            return Ok(Err(Reply::Deny(format!(
                "The person supervising this team has paused you, and {cause}. Do not go on."
            ))));
        }
        wait_loop.tell_lead_once(&pause.id(), || {
            let why = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
            format!("{name} is not stuck: a person has paused it in wavedeck{why}. Please tell your user: `wavedeck resume all` lets it go on.")
        });
        wait_loop.rest();
    }
}

/// A pause must not keep a team from being shut down.
fn serves_a_shutdown(caller: &Caller, event: &Event) -> bool {
    let kind = event
        .input
        .object("message")
        .text("type")
        .or_else(|| event.input.text("type"));
    match &*event.tool {
        "SendMessage" => matches!(
            kind.as_deref(),
            Some("shutdown_request" | "shutdown_response")
        ),
        // The client may load these tools only on demand.
        "ToolSearch" => event
            .input
            .text("query")
            .is_some_and(|query| query.contains("SendMessage") || query.contains("TaskStop")),
        tool => tool == "TaskStop" && caller.who == Who::Lead,
    }
}

/// What the caller has read from wavedeck in its inbox since then.
pub fn heard(caller: &Caller, since: Time) -> impl Iterator<Item = Body> {
    Transcript::of_tail(caller.transcript.clone())
        .catch_up()
        .into_iter()
        .filter_map(move |mail| match mail {
            TeamEvent::Received(seen) if seen.from == WAVEDECK && seen.time >= since => {
                Some(seen.body)
            }
            _ => None,
        })
}
