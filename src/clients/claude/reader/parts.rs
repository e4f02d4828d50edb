//! Splits a row of a transcript into the parts that a person reads as entries.

use std::borrow::Cow;

use crate::clients::claude::lenient::Field;
use crate::clients::claude::message_tags::received_messages;
use crate::clients::claude::protocol::{Body, ProtocolEvent, added_to_approval};
use crate::clients::claude::record::{Block, Record};
use crate::clients::claude::row::{INTERRUPTION, is_local_command};
use crate::clients::claude::{client_mod, hook, outcome};
use crate::model::{EntryKind, MessageKind, Text, WAVEDECK};
use crate::sources::fields::with_detail;

/// How a prompt begins that holds nothing but messages and the client's own words about them.
const MAIL_OPENINGS: [&str; 2] = [
    "<teammate-message ",
    "Another Claude session sent a message",
];
const NOTE: EntryKind = EntryKind::Event { is_failure: false };

pub enum Part<'a> {
    Words(EntryKind, Cow<'a, str>),
    Call(&'a Block<'a>),
}

/// A result is no part, because it belongs to the entry of its call.
pub fn parts<'a>(record: &'a Record<'a>) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    let texts = || record.message.content.texts();
    let attachment = &record.attachment;
    match record.kind.text().as_deref() {
        Some("assistant") => add_reply(record, &mut parts),
        Some("user") => {
            let is_note = record.is_compact_summary.is_true() || record.is_meta.is_true();
            for text in texts() {
                add_given(text, is_note, &mut parts);
            }
            for block in record.message.content.blocks() {
                if block.is_error.is_true() {
                    add_from_person(&hook::messages_in_error(&block.result_text()), &mut parts);
                }
            }
        }
        Some("system") => {
            if let Some(text) = record.content.text() {
                add_given(text, true, &mut parts);
            }
        }
        Some("attachment") if attachment.kind.is("queued_command") => {
            for text in attachment.prompt.texts() {
                add_given(text, false, &mut parts);
            }
        }
        Some("attachment") if attachment.kind.is("hook_additional_context") => {
            for context in attachment.content.read::<Vec<Field>>() {
                let context = context.text().unwrap_or_default();
                add_from_person(&hook::messages_in_context(&context), &mut parts);
            }
        }
        _ => {}
    }
    parts.retain(|part| !matches!(part, Part::Words(_, text) if text.trim().is_empty()));
    parts
}

fn add_reply<'a>(record: &'a Record<'a>, parts: &mut Vec<Part<'a>>) {
    let kind = if record.is_api_error_message.is_true() {
        EntryKind::Event { is_failure: true }
    } else {
        EntryKind::Reply
    };
    let content = &record.message.content;
    if content.blocks().is_empty() {
        for text in content.texts() {
            parts.push(Part::Words(kind.clone(), text));
        }
    }
    for block in content.blocks() {
        if block.kind.is("tool_use") {
            parts.push(Part::Call(block));
        } else if let Some(text) = block.thinking.text() {
            parts.push(Part::Words(EntryKind::Thinking, text));
        } else if let Some(text) = block.text.text() {
            parts.push(Part::Words(kind.clone(), text));
        }
    }
}

/// Adds a text that the model was given. `is_note` says that the client wrote it.
fn add_given<'a>(text: Cow<'a, str>, is_note: bool, parts: &mut Vec<Part<'a>>) {
    let count_before = parts.len();
    if MAIL_OPENINGS.iter().any(|start| text.starts_with(start)) {
        for (from, message) in received_messages(&text) {
            parts.push(message_part(from, message));
        }
    } else if let Some(submitted) = text.strip_prefix(client_mod::PROMPT_OPENING) {
        add_from_person(&hook::messages_in_context(submitted), parts);
    } else if is_local_command(&text) {
        parts.push(Part::Words(NOTE, without_tags(&text).into()));
    } else if is_note || text.starts_with(['<', '[']) {
        for notification in outcome::notifications(&text) {
            let is_failure = notification.outcome.is_failure();
            let summary = notification.summary.to_string();
            parts.push(Part::Words(EntryKind::Event { is_failure }, summary.into()));
        }
    }
    if parts.len() > count_before {
        return;
    }
    if is_note || text.starts_with(INTERRUPTION) {
        parts.push(Part::Words(NOTE, text));
    } else {
        parts.push(Part::Words(EntryKind::Prompt { from: None }, text));
    }
}

/// Adds the messages that the hook or the mod put before the model.
fn add_from_person(messages: &[&str], parts: &mut Vec<Part>) {
    for message in messages {
        parts.push(message_part(WAVEDECK, message));
    }
}

fn message_part(from: &str, message: &str) -> Part<'static> {
    let body = Body::read(from, message);
    if body.kind == MessageKind::Idle {
        return Part::Words(NOTE, format!("{from}: {}", body.text).into());
    }
    // The client sends every approval in the lead's name, whoever gave it.
    if let Some(ProtocolEvent::PlanAnswered { approved: true }) = body.event {
        let text = with_detail("The plan was approved", added_to_approval(message));
        return Part::Words(NOTE, text.to_string().into());
    }
    let from = Some(Text::line(from).into());
    Part::Words(EntryKind::Prompt { from }, body.text.to_string().into())
}

/// The client's record of one of its own commands, without the tags around each part of it.
fn without_tags(text: &str) -> String {
    let mut values = Vec::new();
    let mut rest = text;
    while let Some((tag, after)) = rest.trim_start().split_once('>')
        && let Some(name) = tag.strip_prefix('<')
        && let Some((value, after)) = after.split_once(&format!("</{name}>"))
    {
        // This one only repeats the command's name.
        if name != "command-message" {
            values.push(value.trim());
        }
        rest = after;
    }
    values.push(rest.trim());
    values.join(" ").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::files::FromJson;

    #[test]
    fn each_kind_of_row_gives_its_entries() {
        let user = |text: &str| json!({"type": "user", "message": {"content": text}});
        let mail = "<teammate-message teammate_id=\"a\">\none\n</teammate-message>\n\
            <teammate-message teammate_id=\"b\">\ntwo\n</teammate-message>";
        let submitted = format!(
            "{}\nRead this.\n<wavedeck-urgent>\n{}\n</wavedeck-urgent>",
            client_mod::PROMPT_OPENING,
            crate::clients::claude::own_message::from_person("How far?")
        );
        let blocks =
            json!([{"thinking": "hm"}, {"thinking": ""}, {"text": "So"}, {"type": "tool_use"}]);
        let cases = [
            (user("Fix <b>it</b>"), vec!["prompt Fix <b>it</b>"]),
            (user(&submitted), vec!["prompt How far?"]),
            (user(mail), vec!["prompt one", "prompt two"]),
            (
                user("<teammate-message cut"),
                vec!["prompt <teammate-message cut"],
            ),
            (
                user(
                    "<command-name>/clear</command-name>\n <command-message>clear</command-message>",
                ),
                vec!["event /clear"],
            ),
            (
                user("[Request interrupted by user]"),
                vec!["event [Request interrupted by user]"],
            ),
            (
                json!({"type": "assistant", "message": {"content": blocks}}),
                vec!["thinking hm", "reply So", "call"],
            ),
            (
                json!({"type": "assistant", "isApiErrorMessage": true, "message": {"content": "Overloaded"}}),
                vec!["event Overloaded"],
            ),
            (
                json!({"type": "system", "content": "Compacted"}),
                vec!["event Compacted"],
            ),
            (
                json!({"type": "queue-operation", "content": "later"}),
                vec![],
            ),
        ];
        for (row, expected) in cases {
            let text = row.to_string();
            let record = Record::from_json(&text).unwrap();
            let describe = |part| match part {
                Part::Words(kind, text) => format!("{} {text}", kind.name()),
                Part::Call(_) => "call".to_owned(),
            };
            let found: Vec<String> = parts(&record).into_iter().map(describe).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
