//! What the client itself shows of a prompt while the hook runs.

use super::event::Event;
use crate::clients::claude::config::Config;
use crate::clients::claude::session::SessionFile;
use crate::model::Launch;
use crate::rules::call::Dialog;

/// The type of every agent that a workflow's script starts.
const WORKFLOW_AGENT: &str = "workflow-subagent";

fn session_file(event: &Event) -> Option<SessionFile> {
    SessionFile::read(&event.layout.session_file(event.client_pid?)).ok()?
}

pub fn of(event: &Event, config: Option<&Config>) -> Dialog {
    // Only a prompt depends on this, so no other call pays for reading the session's file.
    if !event.is_prompt || config.is_none_or(Config::is_from_old_client) {
        return Dialog::AfterHook;
    }
    let Some(session) = session_file(event) else {
        // The client makes no team's folder for a script.
        if config.is_some_and(|config| config.has_team_folder) {
            return Dialog::AfterHook;
        }
        return Dialog::None;
    };
    let payload = &event.payload;
    let is_workflow_agent = payload.agent_type.as_deref() == Some(WORKFLOW_AGENT);
    match session.launch() {
        Launch::Script => Dialog::None,
        // Nothing says that an application shows its dialog before the hook has replied.
        Launch::Application => Dialog::AfterHook,
        Launch::Terminal | Launch::Background => {
            if payload.agent_id.is_none() || is_workflow_agent {
                Dialog::BesideHook
            } else {
                Dialog::AfterHook
            }
        }
    }
}

/// Whether the client has any dialog open. `None` when its session's file does not say.
pub fn is_open(event: &Event) -> Option<bool> {
    session_file(event)?.is_waiting()
}
