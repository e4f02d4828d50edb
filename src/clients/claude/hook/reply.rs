//! What the hook tells the client.

use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// Leaves the client's usual permission flow in place.
    Silence,
    /// With the input that the tool should get, and anything that the model should also be told.
    Allow {
        input: Option<Value>,
        note: Option<String>,
    },
    Deny(String),
    /// Denies, and ends the agent's turn.
    Halt(String),
    /// Opens the permission dialog, even for a command that a rule allows.
    Ask(String),
}

impl Reply {
    pub(super) const ALLOW: Self = Self::Allow {
        input: None,
        note: None,
    };

    pub(super) fn is_refusal(&self) -> bool {
        matches!(self, Self::Deny(_) | Self::Halt(_))
    }

    /// What goes on standard output. `context` is more for the model to read.
    pub(super) fn json(self, is_dialog: bool, mut context: Vec<String>) -> Option<String> {
        let stop_reason = if let Self::Halt(reason) = &self {
            Some(reason.clone())
        } else {
            None
        };
        let (decision, reason, input) = match self {
            Self::Silence => (None, None, None),
            Self::Allow { input, note } => {
                context.extend(note);
                (Some("allow"), None, input)
            }
            Self::Deny(reason) | Self::Halt(reason) => (Some("deny"), Some(reason), None),
            Self::Ask(reason) => (Some("ask"), Some(reason), None),
        };
        let context = Some(context.join("\n\n")).filter(|context| !context.is_empty());
        let output = if is_dialog {
            let decision = json!({"behavior": decision?, "message": reason, "updatedInput": input, "interrupt": stop_reason.map(|_| true)});
            json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": present(decision)}})
        } else {
            decision.or(context.as_deref())?;
            let specific = json!({
                "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
                "updatedInput": input, "additionalContext": context,
            });
            present(
                json!({"hookSpecificOutput": present(specific), "continue": stop_reason.as_ref().map(|_| false), "stopReason": stop_reason}),
            )
        };
        Some(output.to_string())
    }
}

/// The client refuses a null where it expects a value or nothing.
fn present(mut object: Value) -> Value {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
