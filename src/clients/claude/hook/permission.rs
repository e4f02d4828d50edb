//! The request that a person reads before allowing a call.

use serde::Deserialize;

use super::caller::Caller;
use super::user_rules::UserRules;
use super::{Event, Reply, links, tamper};
use crate::clients::claude::call;
use crate::files;
use crate::model::{Orders, Request, Route, Text};

pub fn request(caller: &Caller, event: &Event, orders: &Orders) -> Request {
    let mut request = call::permission(&event.tool, &event.input, Route::Prompt);
    let project = caller
        .config
        .as_ref()
        .and_then(|config| config.project.as_deref());
    let details = &mut request.details;
    details.subagent = subagent(caller, event);
    details.folder = event
        .cwd()
        .map(|folder| Text::verbatim_line(&folder.to_string_lossy()));
    details.detours = links::detours(event, project);
    details.reason = reason(event);
    if orders.plan(&caller.id()).is_some() {
        let warning = format!("No person has approved the plan of {}.", caller.id());
        details.warnings.push(warning.into());
    }
    if let Some(Reply::Ask(warning)) = tamper::check(caller, event, orders) {
        details.warnings.push(warning.into());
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
fn subagent(caller: &Caller, event: &Event) -> Option<Text> {
    #[derive(Deserialize)]
    struct Meta {
        description: String,
    }
    if !caller.is_subagent {
        return None;
    }
    let kind = event.fields.text("agent_type").unwrap_or("unnamed".into());
    let meta = files::read_text(&caller.transcript.with_extension("meta.json"))
        .ok()
        .flatten()
        .and_then(|text| serde_json::from_str::<Meta>(&text).ok());
    Some(match meta {
        Some(meta) => Text::line(&format!("{kind}: {}", meta.description)),
        None => Text::line(&kind),
    })
}

/// The client does not tell a hook why it asks. Under an ask rule it suggests no rule of its own,
/// so a rule is named only when it covers the call and nothing is suggested.
fn reason(event: &Event) -> Option<Text> {
    if !event.fields.list("permission_suggestions").is_empty() {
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
