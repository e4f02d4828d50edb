//! A request for permission: what a person reads before allowing a call.

use serde::Deserialize;

use super::event::Event;
use super::prompt::{self, Outcome};
use super::reply::Reply;
use super::supervised_call::SupervisedCall;
use super::user_rules::UserRules;
use super::{links, wording};
use crate::clients::claude::call::permission;
use crate::files;
use crate::model::{Orders, Request, Route, Text};
use crate::rules::call as rules;

pub fn hold(call: &SupervisedCall) -> anyhow::Result<Reply> {
    let request = request(call, &call.agent.orders()?);
    match prompt::hold(call, vec![request], None)? {
        Outcome::Answered(answers) => match answers.first() {
            Some(answer) => Ok(rules::answer::to_permission(answer).into()),
            None => Ok(Reply::Silence),
        },
        Outcome::Unanswered(reply) => Ok(reply),
    }
}

fn request(call: &SupervisedCall, orders: &Orders) -> Request {
    let SupervisedCall { agent, event, .. } = call;
    let mut request = permission(&event.tool, event.input, Route::Prompt);
    let project = agent
        .config
        .as_ref()
        .and_then(|config| config.project.as_deref());
    let details = &mut request.details;
    details.subagent = subagent(call);
    if let Some(folder) = &event.payload.cwd {
        details.folder = Some(Text::verbatim_line(&folder.to_string_lossy()));
    }
    details.detours = links::detours(event, project);
    details.reason = reason(event);
    for warning in rules::prompt::warnings(&call.situation(orders)) {
        details
            .warnings
            .push(wording::warning_in_request(&warning).into());
    }

    // Scripts and the journal read the title and the body alone.
    let mut body = request.body.to_string();
    for warning in &details.warnings {
        body = format!("{body}\n\n{warning}");
    }
    for detour in &details.detours {
        body = format!("{body}\n\n{detour}");
    }
    request.body = body.into();
    if let Some(detour) = details.detours.first() {
        request.title = format!("{} (leads to {})", request.title, detour.lands).into();
    }
    request
}

/// The subagent's type, and what it was started for.
fn subagent(call: &SupervisedCall) -> Option<Text> {
    #[derive(Deserialize)]
    struct Meta {
        description: String,
    }
    if !call.agent.caller.is_subagent {
        return None;
    }
    let kind = call
        .event
        .payload
        .agent_type
        .as_deref()
        .unwrap_or("unnamed");
    let meta = files::read_text(&call.agent.transcript.with_extension("meta.json"))
        .ok()
        .flatten()
        .and_then(|text| serde_json::from_str::<Meta>(&text).ok());
    Some(match meta {
        Some(meta) => Text::line(&format!("{kind}: {}", meta.description)),
        None => Text::line(kind),
    })
}

/// The client does not tell a hook why it asks. Under an ask rule it suggests no rule of its own,
/// so a rule is named only when it covers the call and nothing is suggested.
fn reason(event: &Event) -> Option<Text> {
    if event.suggests_rules() {
        return None;
    }
    let rules = UserRules::read(event);
    let rule = rules.ask_rule_for(event)?;
    Some(Text::line(&format!(
        "your rule {} in {} says to ask",
        rule.text,
        rule.file.display()
    )))
}
