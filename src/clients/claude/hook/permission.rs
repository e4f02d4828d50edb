//! A request for permission: what a person reads before allowing a call.

use super::event::Event;
use super::prompt::{self, Outcome};
use super::reply::Reply;
use super::suggestion::Suggestion;
use super::supervised_call::SupervisedCall;
use super::user_rules::UserRules;
use super::{links, now, wording};
use crate::clients::claude::agent_meta::AgentMeta;
use crate::clients::claude::call::permission;
use crate::model::{AddedRule, Details, Digest, Grant, Orders, Request, Route, Text};
use crate::rules::call::{self as rules, Action};
use crate::sources::fields::with_detail;

/// `reason` is why the client asks, where that is known.
pub fn hold(call: &SupervisedCall, reason: Option<Text>) -> anyhow::Result<Reply> {
    let mut request = request(call, &call.agent.orders()?);
    request.details.reason = reason;
    let suggestion = offer_rule(call, &mut request.details);
    request.details.call_digest = Some(call_digest(call.event, &request.details)?);
    let rule = request.details.rule.clone();
    let answers = match prompt::hold(call, vec![request], None)? {
        Outcome::Answered(answers) => answers,
        Outcome::Unanswered(reply) => return Ok(reply),
    };
    let Some(answer) = answers.first() else {
        return Ok(Reply::Silence);
    };
    let mut reply = Reply::from(rules::answer::to_permission(answer));
    if let Reply::Allow { permissions, .. } = &mut reply
        && let Some(&Grant::Rule(scope)) = answer.grant()
        && let (Some(suggestion), Some(rule)) = (suggestion, rule)
    {
        *permissions = suggestion.updates(scope);
        // The journal has the rule too, so a failure here must not undo the person's answer.
        let time = now();
        _ = call.agent.run.record_rule(&AddedRule { rule, scope, time });
    }
    Ok(reply)
}

/// Puts in the details what allowing the call always would add, or why that cannot be done.
fn offer_rule(call: &SupervisedCall, details: &mut Details) -> Option<Suggestion> {
    let why_not = if call.agent.is_in_pane() {
        Some("Claude Code cannot add a permission rule for a teammate in tmux")
    } else if call.neutral.is_in_plan_mode && call.neutral.action == Action::EditFile {
        Some("no rule lets an agent edit in plan mode")
    } else if !details.warnings.is_empty() {
        Some("wavedeck asks about this tool call whatever your permission rules say")
    } else {
        None
    };
    if let Some(reason) = why_not {
        details.why_no_rule = Some(reason.into());
        return None;
    }
    let project = call.agent.project()?;
    let suggestion = Suggestion::of(call.event, project)?;
    let mut rule = suggestion.describe(call.event, project);
    rule.covers_own_call &= details.detours.is_empty();
    details.rule = Some(rule);
    Some(suggestion)
}

/// Covers the call and all that the person is told about it, but not a command's description,
/// which each agent words in its own way.
fn call_digest(event: &Event, details: &Details) -> serde_json::Result<Digest> {
    let mut fields = event.input.fields();
    fields.retain(|(key, _)| !(event.is_command() && key == "description"));
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    let told = serde_json::to_string(&Details {
        inputs: Vec::new(),
        ..details.clone()
    })?;
    let mut parts = vec![event.tool.as_str(), &told];
    for (key, value) in &fields {
        parts.extend([key, value.raw()]);
    }
    Ok(Digest::of(parts))
}

fn request(call: &SupervisedCall, orders: &Orders) -> Request {
    let SupervisedCall { agent, event, .. } = call;
    let project = agent.project();
    let mut request = permission(&event.tool, event.input, Route::Prompt, project);
    let details = &mut request.details;
    details.subagent = subagent(call);
    if let Some(folder) = &event.payload.cwd {
        details.folder = Some(Text::verbatim_line(&folder.to_string_lossy()));
    }
    details.detours = links::detours(event, project);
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
    call.agent.caller.subagent.as_ref()?;
    let meta = AgentMeta::read(&call.agent.transcript.with_extension("meta.json"));
    let meta = meta.unwrap_or_default().unwrap_or_default();
    // The mod is not told a subagent's type.
    let in_event = call.event.payload.agent_type.as_deref().map(Text::line);
    let kind = in_event
        .or(meta.agent_type.0)
        .unwrap_or_else(|| "unnamed".into());
    Some(with_detail(kind, meta.description.0))
}

/// The client does not tell a hook why it asks. Under an ask rule it suggests no rule of its own,
/// so a rule is named only when it covers the call and nothing is suggested.
pub fn rule_behind(event: &Event) -> Option<Text> {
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
