//! What the hook tells the client.

use serde::Serialize;
use serde_json::{Value, json};

use super::suggestion::PermissionUpdate;
use super::wording;
use crate::model::TextLimit;
use crate::rules::call::Verdict;

/// The client cuts the middle out of a refusal of more than 50,000 characters, and its own words and
/// wavedeck's take some of those.
pub const REFUSAL_LIMIT: TextLimit = TextLimit::Utf16Units(48_000);

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// Leaves the client's usual permission flow in place.
    Silence,
    /// With the input that the tool should get, and anything that the model should also be told.
    Allow {
        input: Option<Value>,
        note: Option<String>,
        /// Only the reply to a prompt can change the client's permissions.
        permissions: Vec<PermissionUpdate>,
    },
    Deny(String),
    /// Denies, and ends the agent's turn.
    Halt(String),
    /// Opens the permission prompt, even for a command that a rule allows.
    Ask(String),
}

/// What the hook's process gives the client.
pub struct Output {
    /// For standard output.
    pub json: String,
    /// The reason for refusing a call, for standard error and exit status 2. The client prefers the
    /// JSON, but cannot read it if a shell has printed anything first, and would then run the call.
    pub refusal: Option<String>,
}

impl From<Verdict> for Reply {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::LeaveToClient => Self::Silence,
            Verdict::Allow { note } => Self::Allow {
                input: None,
                note: note.as_deref().map(wording::approval_note),
                permissions: Vec::new(),
            },
            Verdict::Ask(warning) => Self::Ask(wording::warning(&warning)),
            Verdict::Refuse(refusal) => Self::Deny(wording::refusal(&refusal)),
            Verdict::EndTurn(reason) => Self::Halt(wording::end_of_turn(reason)),
        }
    }
}

// In both of these, the client refuses a null where it expects a value or nothing.

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BeforeCall {
    hook_event_name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_input: Option<Value>,
    #[serde(skip_serializing_if = "String::is_empty")]
    additional_context: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AtPrompt {
    behavior: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_input: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interrupt: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    updated_permissions: Vec<PermissionUpdate>,
}

impl Reply {
    /// A refused call takes nothing to the model's context, and a note may fill all the room there.
    pub fn has_room_for_messages(&self) -> bool {
        match self {
            Self::Silence | Self::Ask(_) => true,
            Self::Allow { note, .. } => note.is_none(),
            Self::Deny(_) | Self::Halt(_) => false,
        }
    }

    /// The output for a `PreToolUse` event. `context` is more for the model to read.
    pub fn before_call(self, mut context: Vec<String>) -> Option<Output> {
        if self == Self::Silence && context.is_empty() {
            return None;
        }
        if let Self::Allow {
            note: Some(note), ..
        } = &self
        {
            context.push(note.clone());
        }
        let specific = BeforeCall {
            hook_event_name: "PreToolUse",
            permission_decision: self.decision(),
            permission_decision_reason: self.reason(),
            updated_input: self.input(),
            additional_context: context.join("\n\n"),
        };
        let refusal = match &self {
            Self::Deny(reason) | Self::Halt(reason) => Some(reason.clone()),
            Self::Silence | Self::Allow { .. } | Self::Ask(_) => None,
        };
        let output = if let Self::Halt(reason) = self {
            json!({"hookSpecificOutput": specific, "continue": false, "stopReason": reason})
        } else {
            json!({"hookSpecificOutput": specific})
        };
        Some(Output {
            json: output.to_string(),
            refusal,
        })
    }

    /// The output for a `PermissionRequest` event.
    pub fn at_prompt(self) -> Option<Output> {
        let decision = AtPrompt {
            behavior: self.decision()?,
            message: self.reason(),
            updated_input: self.input(),
            interrupt: matches!(self, Self::Halt(_)).then_some(true),
            updated_permissions: match self {
                Self::Allow { permissions, .. } => permissions,
                Self::Silence | Self::Deny(_) | Self::Halt(_) | Self::Ask(_) => Vec::new(),
            },
        };
        let specific = json!({"hookEventName": "PermissionRequest", "decision": decision});
        Some(Output {
            json: json!({"hookSpecificOutput": specific}).to_string(),
            refusal: None,
        })
    }

    fn decision(&self) -> Option<&'static str> {
        match self {
            Self::Silence => None,
            Self::Allow { .. } => Some("allow"),
            Self::Deny(_) | Self::Halt(_) => Some("deny"),
            Self::Ask(_) => Some("ask"),
        }
    }

    fn reason(&self) -> Option<String> {
        match self {
            Self::Deny(reason) | Self::Halt(reason) | Self::Ask(reason) => Some(reason.clone()),
            Self::Silence | Self::Allow { .. } => None,
        }
    }

    fn input(&self) -> Option<Value> {
        match self {
            Self::Allow { input, .. } => input.clone(),
            Self::Silence | Self::Deny(_) | Self::Halt(_) | Self::Ask(_) => None,
        }
    }
}
