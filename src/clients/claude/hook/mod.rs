//! What the client runs before every tool call, and before every permission prompt.
//!
//! This folder turns the client's payload into a neutral call, and a verdict into the client's
//! reply. `rules::call` decides, and `hold` has the loop that waits for a person.
//!
//! A fault while nothing is held is silence; a fault while something is held is a refusal.
//! On the way to "nothing to hold" the hook starts no runtime, database or logger.

mod agent;
mod ask_command;
mod checks;
mod classify;
mod dialog;
mod event;
mod facts;
mod find_run;
mod links;
mod pause;
mod permission;
mod plan;
mod plan_file;
mod prompt;
mod questions;
pub mod relay;
mod reply;
pub(super) mod shell;
mod suggestion;
mod supervised_call;
mod tail;
mod urgent;
mod user_rules;
mod wording;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::SystemTime;

pub use agent::teammate_name;
pub use find_run::{AGENT_FLAG, run_keys, team_of_process};
pub use reply::REFUSAL_LIMIT;
pub use urgent::{TEXT_LIMIT, messages_in_context, messages_in_error, refusal_for_person};

use self::agent::SupervisedAgent;
use self::event::{Event, Payload};
pub use self::reply::Output;
use self::reply::Reply;
use self::supervised_call::SupervisedCall;
use super::Layout;
use super::client_mod::ModRecords;
use super::heartbeat::Heartbeats;
use crate::files;
use crate::model::{RequestKind, Time};
use crate::repo::checks::CheckFolders;
use crate::rules::call::{self as rules, Next};

/// The exit status by which a hook refuses a call, whatever it has printed.
pub const REFUSAL_STATUS: i32 = 2;

/// Decides one event, waiting for a person if it must, and gives what to print.
/// `client_pid` is `$CLAUDE_PID`.
pub fn respond(
    layout: &Layout,
    check_folders: Option<&CheckFolders>,
    payload: &[u8],
    client_pid: Option<u32>,
) -> Option<Output> {
    let text = files::decode(payload);
    let payload: Payload = serde_json::from_str(&text).ok()?;
    record_heartbeat(layout, &payload);
    let event = Event {
        check_folders,
        ..Event::new(layout, payload, client_pid)?
    };
    let call = classify::call(&event);

    let Some(agent) = SupervisedAgent::identify(&event) else {
        if event.is_prompt && call.touches_checks {
            return None;
        }
        return Reply::from(rules::without_orders(&call)).before_call(Vec::new());
    };
    let call = SupervisedCall::new(&agent, &event, &call);
    if event.is_prompt {
        // After a fault the client shows its own prompt.
        without_panic(|| answer_prompt(&call)).ok()?.at_prompt()
    } else {
        answer_call(&call)
    }
}

/// A failure shows as a silent hook in the dashboard, and must not disturb the session.
fn record_heartbeat(layout: &Layout, payload: &Payload) {
    let Some(session) = &payload.session_id else {
        return;
    };
    let heartbeats = Heartbeats::new(layout);
    _ = heartbeats.record(session);
    if payload.agent_id.is_none()
        && let Some(mode) = &payload.permission_mode
    {
        _ = heartbeats.record_mode(session, mode);
    }
    if let Some(size) = payload.window_size() {
        let transcript = match &payload.agent_id {
            Some(id) => format!("agent-{id}"),
            None => session.clone(),
        };
        _ = heartbeats.record_window(&transcript, size);
    }
}

fn answer_call(call: &SupervisedCall) -> Option<Output> {
    let reply = match without_panic(|| take_step(call, call.decide()?)) {
        Ok(reply) => reply,
        Err(error) => rules::refuse_unchecked_call(call.neutral, &format!("{error:#}")).into(),
    };
    let messages = if reply.has_room_for_messages() {
        urgent::take_for_context(call)
    } else {
        Vec::new()
    };
    reply.before_call(messages)
}

fn take_step(call: &SupervisedCall, next: Next) -> anyhow::Result<Reply> {
    match next {
        Next::Reply(verdict) => Ok(verdict.into()),
        Next::Interrupt(messages) => Ok(urgent::refusal(call, &messages)),
        Next::Pause(order) => take_step(call, pause::wait(call, order)?),
        Next::RunChecks(due) => take_step(call, checks::run(call, &due)?),
        Next::DecideAgain => take_step(call, call.decide()?),
        Next::HoldPlan { revision } => Ok(plan::hold(call, revision)?.into()),
        // After a fault the client asks the questions itself.
        Next::HoldQuestions => Ok(questions::hold(call).unwrap_or(Reply::Silence)),
    }
}

fn answer_prompt(call: &SupervisedCall) -> anyhow::Result<Reply> {
    let Some(kind) = call.request_kind()? else {
        return Ok(Reply::Silence);
    };
    match kind {
        RequestKind::Permission => {
            let event = call.event;
            let from_mod = ModRecords::new(event.layout).take_reason(event.call_key());
            permission::hold(call, from_mod.or_else(|| permission::rule_behind(event)))
        }
        RequestKind::Question => questions::hold(call),
        RequestKind::Plan => plan::hold_prompt(call),
        RequestKind::Dispute
        | RequestKind::Escalation
        | RequestKind::Gate
        | RequestKind::Budget
        | RequestKind::Reply
        | RequestKind::Failure => Ok(Reply::Silence),
    }
}

fn without_panic(decide: impl FnOnce() -> anyhow::Result<Reply>) -> anyhow::Result<Reply> {
    catch_unwind(AssertUnwindSafe(decide)).unwrap_or_else(|_| Err(anyhow::anyhow!("it failed")))
}

fn now() -> Time {
    SystemTime::now().into()
}
