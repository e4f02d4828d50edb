//! Which subagent's call an open permission dialog is about. The client records neither that, nor
//! when a subagent's call begins to run.

use std::path::Path;

use super::call;
use super::row::Call;
use super::tool_input::ToolInput;
use super::transcript::Transcript;
use crate::model::{AgentName, CallId, Request, Text};

/// The request for a dialog that may be about a call of one of these subagents of `member`.
///
/// `only_call` is the only call in the whole team that could be waiting, if just one could. With
/// `is_unexplained`, no member's own call accounts for the dialog.
pub fn of_subagents(
    member: &AgentName,
    subagents: &[&Transcript],
    only_call: Option<&CallId>,
    is_unexplained: bool,
    project: Option<&Path>,
) -> Option<Request> {
    let mut candidates: Vec<(&Transcript, &Call)> = Vec::new();
    for &transcript in subagents.iter().filter(|one| one.is_in_mid_turn()) {
        let mut calls = transcript.activity.calls.iter();
        let may_wait = |open: &&Call| !open.has_started && call::may_ask_permission(&open.tool);
        // A subagent asks about its calls in order.
        if let Some(first) = calls.find(may_wait) {
            candidates.push((transcript, first));
        }
    }
    candidates.sort_by_key(|(_, call)| call.since);
    let &(transcript, oldest) = candidates.first()?;
    if !is_unexplained && only_call != Some(&oldest.id) {
        return None;
    }
    let mut request = Request {
        from: Some(member.clone()),
        since: Some(oldest.since),
        ..call::in_dialog(
            &oldest.id,
            &oldest.tool,
            ToolInput::new(&oldest.input),
            project,
        )
    };
    if candidates.len() == 1 {
        let header = transcript.subagent.as_ref()?;
        request.details.subagent = Some(describe(transcript));
        request.details.subagent_id = Some(header.info.id.to_text().into());
        return Some(request);
    }

    let mut body = "Claude Code does not say which of these it asks about:\n".to_owned();
    for (transcript, call) in &candidates {
        let target = call.target.as_deref().unwrap_or_default();
        body += &format!("\n{}: {} {target}", describe(transcript), call.tool);
    }
    request.title = format!("a call of one of {} subagents", candidates.len()).into();
    request.body = Text::verbatim(&body);
    request.details = Box::default();
    request.details.possible_calls = candidates.iter().map(|(_, call)| call.id.clone()).collect();
    Some(request)
}

/// A subagent's type, and what it was started for.
fn describe(transcript: &Transcript) -> Text {
    let Some(header) = &transcript.subagent else {
        return Text::default();
    };
    let kind = header.role.as_deref().unwrap_or("unnamed");
    match &header.info.title {
        Some(title) => Text::line(&format!("{kind}: {title}")),
        None => Text::line(kind),
    }
}
