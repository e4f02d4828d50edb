//! What the client sends to the hook.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::clients::claude::tool_input::{Operands, ToolInput};
use crate::clients::claude::{Layout, call};
use crate::files::Value;
use crate::model::{CallId, Digest, Text};
use crate::repo::checks::CheckFolders;

/// A field of an unexpected type counts as absent. Failing on it would make the hook silent, and
/// so let through a call that an order forbids.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload<'a> {
    #[serde(deserialize_with = "text")]
    hook_event_name: Option<String>,
    #[serde(deserialize_with = "text")]
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<Value<'a>>,
    /// A prompt's payload has none.
    #[serde(deserialize_with = "label")]
    pub tool_use_id: Option<CallId>,
    #[serde(deserialize_with = "text")]
    pub session_id: Option<String>,
    /// The transcript of the session, also when one of its agents makes the call.
    #[serde(deserialize_with = "text")]
    pub transcript_path: Option<PathBuf>,
    /// The folder in which the call runs. It follows any `cd`.
    #[serde(deserialize_with = "text")]
    pub cwd: Option<PathBuf>,
    /// Only an in-process teammate or a subagent has one.
    #[serde(deserialize_with = "label")]
    pub agent_id: Option<Text>,
    #[serde(deserialize_with = "text")]
    pub agent_type: Option<String>,
    #[serde(deserialize_with = "text")]
    pub permission_mode: Option<String>,
    #[serde(borrow)]
    context_window: Option<Value<'a>>,
    /// The rules that the client's prompt would offer to add.
    #[serde(borrow)]
    permission_suggestions: Option<Value<'a>>,
}

impl Payload<'_> {
    /// How many tokens the caller's model can read at once.
    pub fn window_size(&self) -> Option<u64> {
        #[derive(Deserialize)]
        struct ContextWindow {
            context_window_size: u64,
        }
        let window: ContextWindow = serde_json::from_str(self.context_window?.raw()).ok()?;
        Some(window.context_window_size)
    }
}

/// Unlike serde's own `String`, this takes half of an emoji, which JavaScript writes when it cuts one.
fn text<'de, D: Deserializer<'de>, T: From<String>>(field: D) -> Result<Option<T>, D::Error> {
    let text = Value::deserialize(field)?.text();
    Ok(text.map(|text| text.into_owned().into()))
}

/// An id or a name, cleaned as it is wherever else wavedeck reads it.
fn label<'de, D: Deserializer<'de>, T: From<Text>>(field: D) -> Result<Option<T>, D::Error> {
    let label = Text::line(&Value::deserialize(field)?.text().unwrap_or_default());
    if label.is_empty() {
        return Ok(None);
    }
    Ok(Some(label.into()))
}

/// A tool call, of which the client has told the hook.
pub struct Event<'a> {
    pub layout: &'a Layout,
    /// `None` for a user with no home folder, who can have no checks.
    pub check_folders: Option<&'a CheckFolders>,
    /// Old clients do not give their pid.
    pub client_pid: Option<u32>,
    /// The client is about to prompt for the call. Otherwise it is about to check or run the call.
    pub is_prompt: bool,
    pub tool: String,
    pub input: ToolInput<'a>,
    pub operands: Operands,
    pub payload: Payload<'a>,
}

impl<'a> Event<'a> {
    /// `None` for an event that is not about a tool call.
    pub fn new(layout: &'a Layout, payload: Payload<'a>, client_pid: Option<u32>) -> Option<Self> {
        let is_prompt = match payload.hook_event_name.as_deref()? {
            "PreToolUse" => false,
            "PermissionRequest" => true,
            _ => return None,
        };
        let has_tool = payload.tool_name.is_some();
        has_tool.then(|| Self::from_payload(layout, payload, client_pid, is_prompt))
    }

    /// The tool's name is empty for an event from the mod that is about no call.
    pub fn from_payload(
        layout: &'a Layout,
        mut payload: Payload<'a>,
        client_pid: Option<u32>,
        is_prompt: bool,
    ) -> Self {
        let input = ToolInput::new(payload.tool_input.map_or("{}", Value::raw));
        Self {
            layout,
            check_folders: None,
            client_pid,
            is_prompt,
            tool: payload.tool_name.take().unwrap_or_default(),
            input,
            operands: input.read(),
            payload,
        }
    }

    /// The same for the mod's event and the hook's about one call, which share no id.
    pub fn call_key(&self) -> Digest {
        let target = call::target(self.input).unwrap_or_default();
        Digest::of([
            self.payload.session_id.as_deref().unwrap_or_default(),
            self.payload.agent_id.as_deref().unwrap_or_default(),
            &self.tool,
            self.command().unwrap_or(&target),
        ])
    }

    pub fn is_plan(&self) -> bool {
        self.tool == "ExitPlanMode"
    }

    pub fn is_question(&self) -> bool {
        self.tool == "AskUserQuestion"
    }

    pub fn is_task_update(&self) -> bool {
        self.tool == "TaskUpdate"
    }

    pub fn is_about_tasks(&self) -> bool {
        self.tool.starts_with("Task")
    }

    pub fn is_command(&self) -> bool {
        matches!(&*self.tool, "Bash" | "PowerShell" | "Monitor")
    }

    /// Whether the call can wait for a person in a team that has no orders.
    pub fn may_wait(&self) -> bool {
        self.is_prompt || self.is_plan() || self.is_question()
    }

    /// The file that the call would change, if it is an edit.
    pub fn edited_file(&self) -> Option<PathBuf> {
        if !call::is_edit(&self.tool) {
            return None;
        }
        let operands = &self.operands;
        let path = operands
            .file_path
            .0
            .as_ref()
            .or(operands.notebook_path.0.as_ref());
        Some(path.cloned().unwrap_or_default())
    }

    /// The command line, if the input has one.
    pub fn command(&self) -> Option<&str> {
        self.operands.command.0.as_deref()
    }

    /// The changes to its permissions that the client suggests, as JSON.
    pub fn suggestions(&self) -> Option<&str> {
        self.payload.permission_suggestions.map(Value::raw)
    }

    pub fn suggests_rules(&self) -> bool {
        let suggestions = self.payload.permission_suggestions;
        suggestions.is_some_and(|suggestions| !suggestions.list().is_empty())
    }
}

#[cfg(test)]
pub fn for_test<'a>(layout: &'a Layout, payload: &'a str) -> Event<'a> {
    Event::new(layout, serde_json::from_str(payload).unwrap(), Some(1)).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_field_does_not_spoil_the_payload() {
        let layout = Layout(PathBuf::new());
        let payload = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "agent_type": "cut \ud83d",
            "cwd": {"new": 1}, "session_id": null, "tool_use_id": " ", "permission_suggestions": [], "later": [1]}"#;
        let event = for_test(&layout, payload);
        assert!(event.is_command() && !event.suggests_rules());
        assert!(
            event
                .payload
                .agent_type
                .unwrap()
                .starts_with("cut \u{fffd}")
        );
        assert_eq!(event.payload.cwd, None);
        assert_eq!(event.payload.session_id, None);
        assert_eq!(event.payload.tool_use_id, None);
    }

    #[test]
    fn an_input_that_is_no_object_or_names_a_field_twice_is_ambiguous() {
        let layout = Layout(PathBuf::new());
        for (input, is_ambiguous) in [
            (r#"{"command": "a", "description": "b"}"#, false),
            ("null", false),
            (r#"{"command": "a", "command": "b"}"#, true),
            (r#"{"command": "a", "Command": "b"}"#, true),
            (r#""a""#, true),
            ("[]", true),
        ] {
            let payload = format!(
                r#"{{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {input}}}"#
            );
            assert_eq!(
                for_test(&layout, &payload).input.is_ambiguous(),
                is_ambiguous,
                "{input}"
            );
        }
    }
}
