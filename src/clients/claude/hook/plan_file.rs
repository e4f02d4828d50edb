//! A plan as a person is shown it. The client reads a plan's file again once the plan is approved,
//! so the file counts, and not the text that was submitted.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::event::Event;
use super::supervised_call::SupervisedCall;
use super::{now, tail};
use crate::clients::claude::heartbeat::Heartbeats;
use crate::clients::claude::lenient::Lenient;
use crate::files;
use crate::model::{PlanMode, Request, RequestId, Route, Text};
use crate::rules::call::Who;

/// Why a request is closed when its plan's file changes.
pub const CHANGED: &str = "the plan changed while it waited";

pub struct PlanFile {
    pub path: Option<PathBuf>,
    content: Option<String>,
    submitted: String,
}

impl PlanFile {
    pub fn of(event: &Event) -> io::Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Input {
            plan: Lenient<String>,
            plan_file_path: Lenient<PathBuf>,
        }
        let input: Input = event.input.read();
        let submitted = input.plan.0.unwrap_or_default();
        let path = match input.plan_file_path.0 {
            Some(path) => Some(path),
            // Old clients do not say which file a plan came from.
            None => newest_file_with(&event.layout.plans(), &submitted),
        };
        let mut file = Self {
            path,
            content: None,
            submitted,
        };
        file.reread()?;
        Ok(file)
    }

    /// Says whether the file has changed.
    pub fn reread(&mut self) -> io::Result<bool> {
        let Some(path) = &self.path else {
            return Ok(false);
        };
        let content = files::read_text(path)?;
        let has_changed = content != self.content;
        self.content = content;
        Ok(has_changed)
    }

    pub fn text(&self) -> &str {
        self.content.as_ref().unwrap_or(&self.submitted)
    }

    pub fn request(&self, call: &SupervisedCall, route: Route) -> Request {
        let mut request = Request::plan(RequestId::default(), Text::new(self.text()), route);
        request.from = Some(call.agent.caller.id.name());
        request.since = Some(now());
        request.details.mode = Some(mode_after_approval(call));
        request
    }
}

fn newest_file_with(folder: &Path, text: &str) -> Option<PathBuf> {
    let has_text = |path: &PathBuf| {
        path.metadata()
            .is_ok_and(|file| file.len() == text.len() as u64)
            && files::read_text(path).is_ok_and(|found| found.as_deref() == Some(text))
    };
    files::list(folder)
        .filter(has_text)
        .max_by_key(|path| files::modified(path))
}

/// The client tells nobody when a person switches the lead's mode. The lead's transcript has the mode
/// as of its last prompt, and its heartbeat as of its last call, and either may be the newer.
fn mode_after_approval(call: &SupervisedCall) -> Text {
    let transcript = lead_transcript(call);
    let mut modes = transcript.as_deref().map(tail::modes).unwrap_or_default();
    let mut at_last_call = transcript
        .as_ref()
        .and_then(|path| Heartbeats::new(call.event.layout).mode(path.file_stem()?.to_str()?));
    let rule = if call.agent.caller.who == Who::Lead {
        modes.retain(|mode| mode.as_deref() != Some("plan"));
        at_last_call = None;
        "on approval, it goes back to the permission mode it had before planning"
    } else {
        "on approval, it takes the lead's permission mode. Look for that in the lead's terminal, \
         since Claude Code does not report a switch"
    };
    let known = match (modes.pop().flatten(), at_last_call) {
        (None, None) => return Text::line(rule),
        (Some(at_prompt), Some(at_call)) if at_prompt != at_call => format!(
            "It was {} at its last call and {} at its last prompt",
            describe_mode(&at_call),
            describe_mode(&at_prompt)
        ),
        (Some(mode), _) | (None, Some(mode)) => {
            format!("It was last recorded as {}", describe_mode(&mode))
        }
    };
    Text::line(&format!("{rule}. {known}"))
}

/// The modes that the client's own dialog offers for the lead's plan in every session.
pub fn modes_on_offer() -> Vec<PlanMode> {
    let mode = |name: &str, effect: &str| PlanMode {
        name: name.into(),
        effect: effect.into(),
    };
    vec![
        mode("acceptEdits", "edit without asking"),
        mode("default", "ask before each edit"),
    ]
}

fn describe_mode(mode: &str) -> String {
    let effect = match mode {
        "default" | "plan" => " (asks before edits)",
        "acceptEdits" => " (edits without asking)",
        "bypassPermissions" => " (does anything without asking)",
        "auto" => " (a model decides what may run)",
        "dontAsk" => " (refuses what would ask)",
        _ => "",
    };
    format!("{mode}{effect}")
}

fn lead_transcript(call: &SupervisedCall) -> Option<PathBuf> {
    #[derive(Deserialize)]
    struct Session {
        #[serde(rename = "sessionId")]
        id: String,
    }
    let SupervisedCall { agent, event, .. } = call;
    let config = agent.config.as_ref()?;
    let member = config.member(&agent.caller.id.name());
    if !member.is_some_and(|member| member.has_pane) {
        return event.payload.transcript_path.clone();
    }
    // `/clear` gives the lead a new session, which only the file of its process names.
    let current = config.lead_process.as_ref().and_then(|lead| {
        let file = event.layout.sessions().join(format!("{}.json", lead.pid));
        serde_json::from_str::<Session>(&files::read_text(&file).ok()??).ok()
    });
    let session = match current {
        Some(session) => session.id,
        None => config.lead_session.clone()?,
    };
    let folder = event.layout.transcripts(config.project.as_ref()?);
    files::safe_join(&folder, &format!("{session}.jsonl")).ok()
}
