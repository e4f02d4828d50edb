//! What the client runs before every tool call, and for every permission dialog.
//!
//! A fault while nothing is held is silence; a fault while something is held is a refusal.
//! On the way to "nothing to hold" it starts no runtime, database or logger.

mod ask_command;
mod caller;
mod find_run;
mod gate;
mod links;
mod orders;
mod permission;
mod plan;
mod prompt;
mod reply;
mod tail;
mod tamper;
mod urgent;
mod user_rules;
mod wait_loop;

use std::borrow::Cow;
use std::path::PathBuf;

use foldhash::HashSet;

pub use caller::teammate_name;
pub use find_run::{AGENT_FLAG, run_keys, whereabouts};
pub use reply::Reply;
pub use urgent::{messages_in_context, messages_in_error};

use self::caller::{Caller, Who};
use super::Layout;
use super::heartbeat::Heartbeats;
use crate::files::{self, Object};
use crate::model::CallId;
use crate::sources::fields::Fields;

/// One event from the client.
struct Event<'a> {
    layout: &'a Layout,
    tool: Cow<'a, str>,
    input: Object<'a>,
    fields: Object<'a>,
}

impl Event<'_> {
    fn is_plan(&self) -> bool {
        self.tool == "ExitPlanMode"
    }

    fn is_question(&self) -> bool {
        self.tool == "AskUserQuestion"
    }

    fn is_about_tasks(&self) -> bool {
        self.tool.starts_with("Task")
    }

    fn is_command(&self) -> bool {
        matches!(&*self.tool, "Bash" | "PowerShell" | "Monitor")
    }

    /// The folder in which the call runs.
    fn cwd(&self) -> Option<PathBuf> {
        self.fields.text("cwd").map(|cwd| PathBuf::from(&*cwd))
    }

    /// A dialog's event has none.
    fn call_id(&self) -> Option<CallId> {
        self.fields.label(&["tool_use_id"]).map(CallId::from)
    }

    /// Our reader forgives what the client does not, and the two must agree on what a call is.
    fn ensure_plain(&self) -> anyhow::Result<()> {
        let is_read = self
            .fields
            .get("tool_input")
            .is_none_or(|input| input.object().is_some());
        let mut keys = HashSet::default();
        let is_distinct = self
            .input
            .entries()
            .all(|(key, _)| keys.insert(key.to_ascii_lowercase()));
        anyhow::ensure!(
            is_read && is_distinct,
            "its input is unreadable or names a field twice"
        );
        Ok(())
    }

    /// The file that the call would change, if it is an edit.
    fn edited_file(&self) -> Option<PathBuf> {
        let path = self
            .input
            .text("file_path")
            .or_else(|| self.input.text("notebook_path"))
            .unwrap_or_default();
        super::call::is_edit(&self.tool).then(|| PathBuf::from(&*path))
    }
}

/// Decides one event, waiting for a person if it must, and gives what to print.
/// `client_pid` is `$CLAUDE_PID`.
pub fn respond(layout: &Layout, payload: &[u8], client_pid: Option<u32>) -> Option<String> {
    let payload = files::decode(payload);
    let fields = Object::parse(&payload).ok()?;
    if let Some(session) = fields.text("session_id") {
        // A failure shows as a silent hook in the dashboard, and must not disturb the session.
        _ = Heartbeats::new(layout).record(&session);
    }
    // The client is about to ask in a dialog, or else about to run the tool.
    let is_dialog = match &*fields.text("hook_event_name")? {
        "PreToolUse" => false,
        "PermissionRequest" => true,
        _ => return None,
    };
    let event = Event {
        layout,
        tool: fields.text("tool_name")?,
        input: fields.object("tool_input"),
        fields,
    };
    let may_wait = is_dialog || event.is_plan() || event.is_question();
    // Clients too old to give their pid let a hook's "allow" overrule the user's own rules.
    let is_ask = !is_dialog && client_pid.is_some() && ask_command::is_allowed(&event);
    match Caller::identify(&event, client_pid, may_wait) {
        Some(caller) if is_dialog => answer_dialog(&caller, &event),
        Some(caller) => answer_call(&caller, &event, is_ask),
        None if is_ask => Reply::ALLOW.json(false, Vec::new()),
        None => None,
    }
}

/// After a fault the client's own dialog asks.
fn answer_dialog(caller: &Caller, event: &Event) -> Option<String> {
    let reply = without_panic(|| prompt::dialog(caller, event)).ok()?;
    reply.json(true, Vec::new())
}

/// After a fault the call is refused, since something of the caller's team is held.
fn answer_call(caller: &Caller, event: &Event, is_ask: bool) -> Option<String> {
    let reply = match without_panic(|| before_tool(caller, event, is_ask)) {
        Ok(reply) => reply,
        Err(error) if event.is_plan() => Reply::Deny(format!(
            "wavedeck could not hold your plan for a person: {error:#}. {}",
            plan::TRY_AGAIN
        )),
        Err(error) => Reply::Deny(format!(
            "wavedeck could not check this call against a person's standing orders: {error:#}."
        )),
    };
    let has_room = !reply.is_refusal() && !matches!(reply, Reply::Allow { note: Some(_), .. });
    let messages = if has_room {
        urgent::take_for_context(caller, event.call_id().as_ref())
    } else {
        Vec::new()
    };
    reply.json(false, messages)
}

fn without_panic(
    decide: impl FnOnce() -> anyhow::Result<Reply> + std::panic::UnwindSafe,
) -> anyhow::Result<Reply> {
    std::panic::catch_unwind(decide).unwrap_or_else(|_| Err(anyhow::anyhow!("it failed")))
}

fn before_tool(caller: &Caller, event: &Event, is_ask: bool) -> anyhow::Result<Reply> {
    let orders = match orders::wait_while_paused(caller, event)? {
        Ok(orders) => orders,
        Err(refusal) => return Ok(refusal),
    };
    if let Some(refusal) = urgent::interrupt(caller, event.call_id().as_ref()) {
        return Ok(refusal);
    }
    // No order looks inside another program's tool.
    if !orders.0.is_empty() && !event.tool.starts_with("mcp__") {
        event.ensure_plain()?;
    }
    if let Some(refusal) =
        tamper::check(caller, event, &orders).or(gate::check(caller, event, &orders)?)
    {
        return Ok(refusal);
    }
    if is_ask {
        return Ok(Reply::ALLOW);
    }
    match &caller.who {
        Who::Lead => Ok(Reply::Silence),
        // Old clients open their dialog whatever answers they are given here.
        Who::Teammate(_) if event.is_question() && !caller.is_on_old_client() => {
            Ok(prompt::questions(caller, event).unwrap_or(Reply::Silence))
        }
        Who::Unidentified
            if !event.is_plan()
                && event.fields.text("permission_mode").as_deref() != Some("plan") =>
        {
            Ok(Reply::Silence)
        }
        _ if event.is_plan() => plan::hold(caller, event, orders.plan(&caller.id())),
        _ => Ok(orders
            .plan(&caller.id())
            .map_or(Reply::Silence, |order| plan::restrict(caller, event, order))),
    }
}
