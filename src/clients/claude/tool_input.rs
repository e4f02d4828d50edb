//! The input of a tool call.

use std::path::PathBuf;

use foldhash::HashSet;
use serde::Deserialize;

use super::lenient::{self, Lenient};
use crate::files::{Object, Value};
use crate::model::Text;

/// A call's input, kept as it was written. Each tool has fields of its own, so a reader takes
/// those that it needs with [`ToolInput::read`].
#[derive(Clone, Copy)]
pub struct ToolInput<'a>(&'a str);

/// The fields that say what a call acts on. Many tools share them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Operands {
    pub command: Lenient<String>,
    pub file_path: Lenient<PathBuf>,
    pub notebook_path: Lenient<PathBuf>,
    pub path: Lenient<PathBuf>,
    pub url: Lenient<String>,
    pub query: Lenient<String>,
}

/// The part of the input of `TaskUpdate` that moves a task on.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskMove {
    pub task_id: Lenient<Text>,
    pub status: Lenient<Text>,
}

/// The input of `TaskStop`, or of `KillShell` in old clients.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CommandToStop {
    pub task_id: Lenient<Text>,
    pub shell_id: Lenient<Text>,
}

/// The input of `SendMessage`. Old clients have `recipient` and `content`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OutgoingMessage {
    pub to: Lenient<Text>,
    pub recipient: Lenient<Text>,
    pub message: Lenient<String>,
    pub content: Lenient<String>,
}

/// The input of `Agent`, or of `Task` in old clients. Only a teammate has a name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewAgent {
    pub name: Lenient<Text>,
    pub prompt: Lenient<String>,
}

/// The input of `AskUserQuestion`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Questions {
    pub questions: Lenient<Vec<Question>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Question {
    pub question: Lenient<String>,
    pub options: Lenient<Vec<QuestionOption>>,
    pub multi_select: Lenient<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct QuestionOption {
    pub label: Lenient<String>,
    pub description: Lenient<Text>,
}

lenient::from_object!(Question, QuestionOption);

impl<'a> ToolInput<'a> {
    pub fn new(json: &'a str) -> Self {
        Self(json)
    }

    /// Every field is absent when the input is not an object.
    pub fn read<T: Deserialize<'a> + Default>(self) -> T {
        lenient::parse(self.0).unwrap_or_default()
    }

    /// Every field in order, for a tool whose fields are not known.
    pub fn fields(self) -> Vec<(String, Value<'a>)> {
        let object = Object::parse(self.0).unwrap_or_default();
        let entries = object.entries();
        entries
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }

    /// Our reader forgives what the client does not, and the two must agree on what a call is.
    pub fn is_ambiguous(self) -> bool {
        let Ok(object) = Object::parse(self.0) else {
            return true;
        };
        let mut keys = HashSet::default();
        let mut entries = object.entries();
        entries.any(|(key, _)| !keys.insert(key.to_ascii_lowercase()))
    }

    /// The input in a form that can be changed and given back to the client.
    pub fn editable(self) -> serde_json::Result<serde_json::Value> {
        serde_json::from_str(self.0)
    }
}
