//! Answers the mod, which reaches what the client's hooks do not: a prompt of a teammate in a pane,
//! the reason for a prompt, an idle lead, and the client's own figures.
//!
//! Any fault is silence, and the session then goes on as it would without the mod.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::agent::SupervisedAgent;
use super::event::{Event, Payload};
use super::reply::Reply;
use super::supervised_call::SupervisedCall;
use super::{classify, permission, urgent, without_panic};
use crate::clients::claude::client_mod::ModRecords;
use crate::clients::claude::heartbeat::Heartbeats;
use crate::clients::claude::lenient::{self, Lenient};
use crate::clients::claude::{Layout, environment};
use crate::model::{RequestKind, Text};
use crate::repo::checks::CheckFolders;

/// The client gives up on a mod that has kept a call waiting for twenty minutes.
const LONGEST_WAIT_SECONDS: u64 = 18 * 60;

/// The fields that the mod sends beside those of a hook's [`Payload`].
#[derive(Default, Deserialize)]
#[serde(default)]
struct Relayed {
    event: Lenient<String>,
    /// `person` when the process that asks has someone to ask.
    approver: Lenient<String>,
    is_read_only: Lenient<bool>,
    reason: Lenient<String>,
    /// The user's rule that makes the client ask.
    rule: Lenient<Text>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum ToMod {
    Verdict(ToolVerdict),
    Watch(PathBuf),
    Prompt(String),
}

#[derive(Serialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
enum ToolVerdict {
    Allow,
    Deny { reason: String },
}

/// Takes one event from the mod, waiting for a person if it must, and gives the JSON to print.
pub fn respond(
    layout: &Layout,
    check_folders: Option<&CheckFolders>,
    text: &str,
    client_pid: Option<u32>,
) -> Option<String> {
    let relayed: Relayed = lenient::parse(text).ok()?;
    let payload: Payload = serde_json::from_str(text).ok()?;
    let session = payload.session_id.clone()?;
    let writes = ModRecords::new(layout);
    let event = |is_prompt| Event {
        check_folders,
        ..Event::from_payload(layout, payload, client_pid, is_prompt)
    };
    let reply = match relayed.event.0.as_deref()? {
        "ask" => ToMod::Verdict(ask(&event(true), &relayed, &session)?),
        "wake" => ToMod::Prompt(take_messages(&event(false))?),
        "listen" if environment::is_attended() => {
            ToMod::Watch(writes.listen(&session, client_pid?).ok()?)
        }
        "figures" => {
            _ = writes.record_figures(&session, serde_json::from_str(text).ok()?);
            return None;
        }
        _ => return None,
    };
    serde_json::to_string(&reply).ok()
}

/// The client's rules neither allow nor deny a call, and it has not yet asked anyone.
fn ask(event: &Event, relayed: &Relayed, session: &str) -> Option<ToolVerdict> {
    let neutral = classify::call(event);
    let mut agent = SupervisedAgent::identify(event)?;
    let kind = SupervisedCall::new(&agent, event, &neutral).request_kind();
    if kind.ok()?? != RequestKind::Permission {
        return None;
    }
    let reason = reason(event, relayed);
    // For anyone else the client runs the hook next, and tells it more than it tells the mod.
    if !agent.is_in_pane() {
        _ = ModRecords::new(event.layout).leave_reason(event.call_key(), &reason?);
        return None;
    }
    // The hook has just run for this call, and has recorded the mode.
    let mode = Heartbeats::new(event.layout).mode(session)?;
    if !relayed.is_put_to_person(&mode) {
        return None;
    }
    let timeouts = &mut agent.timeouts;
    timeouts.refuse_after = timeouts.refuse_after.min(LONGEST_WAIT_SECONDS);
    let call = SupervisedCall::new(&agent, event, &neutral);
    match without_panic(|| permission::hold(&call, reason)).ok()? {
        Reply::Allow { .. } => Some(ToolVerdict::Allow),
        Reply::Deny(reason) | Reply::Halt(reason) => Some(ToolVerdict::Deny { reason }),
        Reply::Silence | Reply::Ask(_) => None,
    }
}

impl Relayed {
    /// Whether the client would now ask a person, and would take the mod's answer in place of theirs.
    fn is_put_to_person(&self, mode: &str) -> bool {
        let mode_asks = match mode {
            "default" | "acceptEdits" | "bypassPermissions" => true,
            // The client asks again for anything else, whatever a mod answers.
            "plan" => self.is_read_only.0 == Some(true),
            // In `auto` a model decides first, and in `dontAsk` the call is refused.
            _ => false,
        };
        mode_asks && self.approver.0.as_deref() == Some("person")
    }
}

/// The client does not say which file has a rule, so wavedeck's own words are better for one.
fn reason(event: &Event, relayed: &Relayed) -> Option<Text> {
    if let Some(rule) = &relayed.rule.0 {
        let without_file = || Text::line(&format!("your rule {rule} says to ask"));
        return Some(permission::rule_behind(event).unwrap_or_else(without_file));
    }
    Some(Text::verbatim_line(relayed.reason.0.as_deref()?))
}

/// The messages for an idle lead that reads no inbox.
fn take_messages(event: &Event) -> Option<String> {
    let agent = SupervisedAgent::identify(event)?;
    if !agent.caller.is_lead_alone {
        return None;
    }
    let neutral = classify::call(event);
    let messages = urgent::take_for_context(&SupervisedCall::new(&agent, event, &neutral));
    (!messages.is_empty()).then(|| messages.join("\n\n"))
}
