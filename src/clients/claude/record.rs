//! The format of a transcript's rows. Everything that reads a transcript parses it with these structs.
//!
//! A row is parsed in one pass, and borrows from the bytes that were read. Each [`Field`] stays
//! undecoded until it is asked for, so a tool's output costs only the time to skip it.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::lenient::{self, Field};
use crate::files::{FromJson, Object};
use crate::model::Tokens;

/// One row of a transcript, of any type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub uuid: Field<'a>,
    pub timestamp: Field<'a>,
    pub cwd: Field<'a>,
    /// The version of the client.
    pub version: Field<'a>,
    pub git_branch: Field<'a>,
    /// On a `custom-title` row.
    pub custom_title: Field<'a>,
    /// On an `ai-title` row.
    pub ai_title: Field<'a>,
    pub team_name: Field<'a>,
    pub agent_name: Field<'a>,
    pub permission_mode: Field<'a>,
    pub message: Message<'a>,
    pub is_api_error_message: Field<'a>,
    pub is_compact_summary: Field<'a>,
    /// The client wrote this prompt, and does not show it.
    pub is_meta: Field<'a>,
    /// On a result's row: the result as data, in a shape that depends on the tool.
    pub tool_use_result: Field<'a>,
    pub permission_decision: PermissionDecision<'a>,
    /// On the result of a call that was refused.
    pub tool_denial_kind: Field<'a>,
    /// On a `call-started` row.
    pub tool_use_id: Field<'a>,
    /// On a `queue-operation` or `system` row.
    pub content: Field<'a>,
    pub attachment: Attachment<'a>,
    /// On a `system` row.
    pub subtype: Field<'a>,
    pub compact_metadata: Field<'a>,
    /// On the client's report of an error: its kind.
    pub error: Field<'a>,
    pub quota_limits: Field<'a>,
    /// On a `cost-state` row.
    #[serde(rename = "totalCostUSD")]
    pub total_cost_usd: Field<'a>,
    pub has_unknown_model_cost: Field<'a>,
}

impl<'a> FromJson<'a> for Record<'a> {
    fn from_object(object: Object<'a>) -> serde_json::Result<Self> {
        lenient::read_object(object)
    }
}

/// What a model said, or was given.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub id: Field<'a>,
    pub model: Field<'a>,
    pub content: Content<'a>,
    pub stop_reason: Field<'a>,
    pub usage: Usage<'a>,
}

/// A message's content, which the client writes either as a string or as a list of blocks.
pub enum Content<'a> {
    Text(Cow<'a, str>),
    Blocks(Vec<Block<'a>>),
}

impl<'a> Content<'a> {
    pub fn blocks(&self) -> &[Block<'a>] {
        match self {
            Self::Text(_) => &[],
            Self::Blocks(blocks) => blocks,
        }
    }

    /// The string, or else the text of each block that has some.
    pub fn texts(&self) -> Vec<Cow<'_, str>> {
        match self {
            Self::Text(text) if text.is_empty() => Vec::new(),
            Self::Text(text) => vec![Cow::Borrowed(text)],
            Self::Blocks(blocks) => blocks.iter().filter_map(|one| one.text.text()).collect(),
        }
    }
}

impl Default for Content<'_> {
    fn default() -> Self {
        Self::Blocks(Vec::new())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ContentVisitor;
        impl<'de> Visitor<'de> for ContentVisitor {
            type Value = Content<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or a list of blocks")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(String::from_utf8_lossy(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                let text = String::from_utf8_lossy(bytes).into_owned();
                Ok(Content::Text(text.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Content::Blocks)
            }
        }
        // As bytes, serde_json takes either a list or a string, even one with half of an emoji in it.
        deserializer.deserialize_bytes(ContentVisitor)
    }
}

/// One part of a message. Its `kind` says which of the other fields it has.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub thinking: Field<'a>,
    /// In a `tool_use`: the call's id.
    pub id: Field<'a>,
    /// In a `tool_use`: the tool.
    pub name: Field<'a>,
    /// In a `tool_use`. A model wrote it, so it is read as an [`Object`].
    pub input: Field<'a>,
    /// In a `tool_result`: the call's id.
    pub tool_use_id: Field<'a>,
    /// In a `tool_result`: what the model was given. [`Block::result_text`] decodes it.
    pub content: Field<'a>,
    pub is_error: Field<'a>,
}

impl<'a> Block<'a> {
    /// The text of a `tool_result`. A part that is not text, such as an image, is given by its kind.
    pub fn result_text(&self) -> Cow<'a, str> {
        if let Some(text) = self.content.text() {
            return text;
        }
        let mut parts = Vec::new();
        for part in self.content.read::<Vec<Block>>() {
            if let Some(text) = part.text.text() {
                parts.push(text);
            } else if let Some(kind) = part.kind.text()
                && kind != "text"
            {
                parts.push(format!("[{kind}]").into());
            }
        }
        parts.join("\n").into()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Usage<'a> {
    input_tokens: Field<'a>,
    output_tokens: Field<'a>,
    cache_read_input_tokens: Field<'a>,
    cache_creation_input_tokens: Field<'a>,
    cache_creation: Option<CacheCreation<'a>>,
    /// The rounds that made up the reply. It is a list of [`Usage`], each with a kind and a model.
    pub iterations: Field<'a>,
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub model: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct CacheCreation<'a> {
    ephemeral_1h_input_tokens: Field<'a>,
}

impl Usage<'_> {
    pub fn tokens(&self) -> Tokens {
        let for_an_hour = self
            .cache_creation
            .as_ref()
            .and_then(|written| written.ephemeral_1h_input_tokens.number());
        Tokens {
            input: self.input_tokens.number().unwrap_or(0),
            output: self.output_tokens.number().unwrap_or(0),
            cache_read: self.cache_read_input_tokens.number().unwrap_or(0),
            cache_write: self.cache_creation_input_tokens.number().unwrap_or(0),
            cache_write_1h: for_an_hour.unwrap_or(0),
        }
    }
}

/// How the permission of the call whose result is on this row was decided.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct PermissionDecision<'a> {
    pub decision: Field<'a>,
    pub source: Field<'a>,
    pub reason_type: Field<'a>,
}

/// Something that the client put before the model, such as a hook's context or a change of mode.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub content: Field<'a>,
    /// In a `queued_command`: a prompt or a notification that came in the middle of a turn.
    pub prompt: Content<'a>,
}

/// What [`Record::tool_use_result`] has for a shell command, or for a look at one in the background.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct CommandData<'a> {
    pub background_task_id: Field<'a>,
    pub interrupted: Field<'a>,
    pub return_code_interpretation: Field<'a>,
    pub task: BackgroundTask<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct BackgroundTask<'a> {
    pub task_id: Field<'a>,
    pub status: Field<'a>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_of_an_unexpected_type_loses_only_itself() {
        let row = r#"{"type":"assistant","attachment":ATTACHMENT,"message":{"content":CONTENT,
            "usage":{"output_tokens":7,"cache_creation":CACHE}},"cwd":"/shop"}"#;
        let odd_values = [
            "null",
            "3",
            "1e999",
            "true",
            r#""half \ud83d""#,
            "[1,null,[]]",
            r#"{"type":1,"type":{},"\ud83d":2}"#,
        ];
        for place in ["ATTACHMENT", "CONTENT", "CACHE"] {
            for odd in odd_values {
                let text = row
                    .replace(place, odd)
                    .replace("ATTACHMENT", "{}")
                    .replace("CONTENT", "[]")
                    .replace("CACHE", "{}");
                let record = Record::from_json(&text).unwrap();
                assert!(record.kind.is("assistant"), "{text}");
                assert!(record.cwd.is("/shop"), "{text}");
                assert_eq!(record.message.usage.tokens().output, 7, "{text}");
            }
        }
    }

    #[test]
    fn a_prompt_that_ends_in_half_an_emoji_is_read() {
        let record = Record::from_json(r#"{"message":{"content":"hi\n\ud83d"}}"#).unwrap();
        assert!(record.message.content.texts()[0].starts_with("hi\n\u{fffd}"));
    }

    #[test]
    fn a_result_may_be_a_string_or_a_list_of_parts() {
        let row = r#"{"message":{"content":[{"content":"a\nb"},
            {"content":[{"type":"text","text":"c"},{"type":"image"}]}]}}"#;
        let record = Record::from_json(row).unwrap();
        let blocks = record.message.content.blocks();
        assert_eq!(blocks[0].result_text(), "a\nb");
        assert_eq!(blocks[1].result_text(), "c\n[image]");
    }
}
