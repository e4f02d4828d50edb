//! The documents for requests and alerts.

use std::collections::BTreeSet;

use ratatui::text::Span;

use super::{BodyFormat, Describer, Document};
use crate::model::{
    AgentName, Alert, GateId, Request, RequestKind, Route, TaskNode, Team, count, listed,
};
use crate::rules::act::covered_by_rule;

impl Describer<'_> {
    /// `team` is `None` if the request's team has left the board while the request was open.
    pub(super) fn request(&self, team: Option<&Team>, request: &Request) -> Document {
        let mut document = Document::new(request_title(team, request));
        document.add("Status", self.request_status(team, request));
        if let Some(team) = team
            && self.state.teams().len() > 1
        {
            document.add("Team", team.label());
        }
        let first_later_fact = document.facts.len();
        if let Some(team) = team {
            let tasks = team.tasks_behind(request);
            // A gate's page has the gate's own task as its title.
            let tasks = tasks.filter(|node| !node.is_gate || request.kind != RequestKind::Gate);
            document.add_list("Task", tasks.map(|node| node.task.label()));
            let blocked = team.tasks_blocked_by(request);
            if !blocked.is_empty() {
                document.add("Blocks", tasks_and_owners(&blocked));
            }
            if let Route::Gate(id) = &request.route
                && let Some(gate) = team.gate(id)
            {
                document.add_if_known("Owner", gate.owner.as_ref());
                self.add_evidence(&mut document, team, gate);
            }
        }
        if request.revision > 1 {
            document.add("Revision", request.revision.to_string());
        }
        // A plan's text has to start near the top, so only its status and its warnings go above it.
        if request.kind == RequestKind::Plan {
            document.later_facts = document.facts.split_off(first_later_fact);
        }
        for detail in request.details.lines(request.from.as_ref(), team) {
            if detail.is_warning {
                document.add(detail.label, self.highlighted(detail.value));
            } else if request.kind == RequestKind::Plan {
                document
                    .later_facts
                    .push((detail.label, detail.value.into()));
            } else {
                document.add(detail.label, detail.value);
            }
        }
        let covered = team.map_or(0, |team| covered_by_rule(team, request).len());
        for entry in request.details.rule.iter().flat_map(|rule| &rule.entries) {
            document.add("Always", entry.to_string());
        }
        if covered > 0 {
            let prompts = count(covered, "other waiting prompt");
            document.add("Always", format!("also allows {prompts}"));
        }
        if let Some(reason) = &request.details.why_no_rule {
            document.add(
                "Always",
                Span::styled(format!("not offered: {reason}"), self.theme.faint),
            );
        }
        if request.kind == RequestKind::Permission {
            let call = request.details.call_text.as_ref();
            document.set_body(call.unwrap_or(&request.body), BodyFormat::Call);
        } else {
            let summary = request.details.summary.as_ref();
            document.set_body(summary.unwrap_or(&request.body), BodyFormat::Markdown);
        }
        document
    }

    /// Whether anyone waits for the answer, and where the answer will go.
    fn request_status(&self, team: Option<&Team>, request: &Request) -> Span<'static> {
        let age = match request.since {
            Some(since) => format!(" for {}", since.age(self.state.now)),
            None => String::new(),
        };
        match &request.route {
            Route::Hook | Route::Prompt => self.highlighted(format!(
                "waiting{age}: the agent cannot go on until you answer"
            )),
            Route::Message if request.kind == RequestKind::Reply => format!("unread{age}").into(),
            Route::Message => {
                format!("open{age}: the agent ended its turn with this question").into()
            }
            Route::Asker => {
                format!("open{age}: your answer is sent to the agent that asked").into()
            }
            Route::Budget(_) => format!("open{age}").into(),
            Route::Lead => format!("open{age}: your answer is sent to the lead").into(),
            Route::Gate(id) if let Some(ending) = team.and_then(|team| gate_ending(team, id)) => {
                ending.into()
            }
            Route::Gate(id) if team.is_some_and(|team| is_gate_held(team, id)) => {
                self.highlighted("held: only you can pass it".to_owned())
            }
            Route::Gate(_) if request.details.refused_gate.is_some() => {
                "not held: an agent can pass it too, once the checks pass".into()
            }
            Route::Gate(_) => "not held: an agent can pass it too".into(),
            Route::Files(_) => {
                format!("open{age}: your answer is saved in the project's files").into()
            }
            Route::Nowhere(reason) => {
                self.highlighted(format!("open{age}, but cannot be answered here: {reason}"))
            }
        }
    }

    pub(super) fn alert(&self, team: &Team, alert: &Alert) -> Document {
        let mut document = Document::new(format!("Alert · {}", alert.kind.label()));
        let alerts = if alert.folded.is_empty() {
            std::slice::from_ref(alert)
        } else {
            &alert.folded
        };
        let texts = alerts.iter().map(|alert| alert.text.to_string());
        document.add_list("What", texts.map(|text| self.highlighted(text)));
        let tasks = alert.tasks.iter().filter_map(|id| team.graph.task(id));
        document.add_list("Tasks", tasks.map(|node| self.task_summary(node)));
        if let Some(remedy) = &alert.remedy
            && !self.state.read_only
        {
            let key = self.state.keymap.first("remedy");
            document.add("Fix", format!("press {key} to {}", remedy.label()));
        }
        document
    }

    fn highlighted(&self, text: String) -> Span<'static> {
        Span::styled(text, self.theme.attention)
    }
}

/// A title such as "Plan from api · Cart endpoint" or "DSP-001 · Where to cache".
fn request_title(team: Option<&Team>, request: &Request) -> String {
    let title = &request.title;
    if request.is_known_by_id {
        return format!("{} · {title}", request.id);
    }
    let mut kind = request.kind.name().to_owned();
    kind[..1].make_ascii_uppercase();
    match &request.from {
        Some(from) if request.kind != RequestKind::Gate => {
            let askers = team.map_or_else(|| from.to_string(), |team| team.askers(request));
            format!("{kind} from {askers} · {title}")
        }
        _ => format!("{kind} · {title}"),
    }
}

/// How a gate was let through, as in "passed by you". `None` while it is open.
fn gate_ending(team: &Team, id: &GateId) -> Option<String> {
    let gate = team.gate(id)?;
    let mut passer = gate.passer()?;
    if gate.was_passed_by_a_person() {
        passer = "you".to_owned();
    }
    Some(format!("{} by {passer}", gate.status.name()))
}

fn is_gate_held(team: &Team, id: &GateId) -> bool {
    team.gate(id).is_some_and(|gate| team.is_held(gate))
}

/// A list such as "#7 Cart page, #8 Migration; owned by db, ui".
fn tasks_and_owners(tasks: &[&TaskNode]) -> String {
    let mut text = listed(tasks.iter().map(|node| &node.task));
    let owners: BTreeSet<&AgentName> = tasks
        .iter()
        .filter_map(|node| node.task.owner.as_ref())
        .collect();
    if !owners.is_empty() {
        text += &format!("; owned by {}", listed(owners));
    }
    text
}
