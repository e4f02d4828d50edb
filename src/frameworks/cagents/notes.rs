//! The messages of a session: notes in `team/messages/`, agents' summaries and reviewers' verdicts.

use super::mapping::{Mapping, keyword};
use super::merged_items::MergedItems;
use super::parsed_file::FileParser;
use super::{ids, items};
use crate::model::{AgentName, Digest, Message, MessageKey, MessageKind, TaskId, Text, Time};
use crate::sources::fields::Fields;

/// A message as one file gives it.
pub struct Note {
    message: Message,
    /// Set when the note has no text of its own and only says that this item or Claude Code task
    /// was completed. Its title is in another file.
    completed_id: Option<TaskId>,
}

impl Note {
    /// A note with no time is ordered by when its file was written.
    pub fn new(
        from: AgentName,
        kind: MessageKind,
        text: Text,
        time: Option<Time>,
        parser: &FileParser,
    ) -> Self {
        let key = MessageKey {
            time: time.unwrap_or(parser.parsed.modified),
            place: Digest::of([&*from, &text]).0,
        };
        Self {
            message: Message {
                key,
                time,
                from,
                to: None,
                kind,
                text,
                mark: None,
            },
            completed_id: None,
        }
    }

    /// The message, with the title of the item that it says was completed.
    pub fn to_message(&self, items: &MergedItems) -> Message {
        let mut message = self.message.clone();
        if let Some(id) = &self.completed_id
            && let Some(task) = items.find(id)
        {
            message.text = format!("completed {}", task.label()).into();
        }
        message
    }
}

/// Reads a note in `team/messages/`. A hook's note of a completion has no body, and a model's may have one.
pub fn read(record: &Mapping, parser: &mut FileParser) {
    let sender = record.line(&["sender", "from"]).map(AgentName::from);
    let time = parser.time(record, &["timestamp"]);
    let mut completed_id = None;
    if keyword(parser.file_stem).contains("completion")
        && let Some(id) = record.line(&["work_item_id"]).map(TaskId::from)
    {
        items::add_completion(id.clone(), sender.clone(), time, parser);
        completed_id = Some(id);
    }

    let from = sender.unwrap_or_else(|| "unknown".into());
    let mut note = if let Some(body) = record.multiline(&["content", "message", "body", "text"]) {
        Note::new(from, MessageKind::Message, body, time, parser)
    } else if let Some(id) = completed_id {
        let hash = if ids::is_bare_number(&id) { "#" } else { "" };
        let text = format!("completed {hash}{id}").into();
        Note {
            completed_id: Some(id),
            ..Note::new(from, MessageKind::Event, text, time, parser)
        }
    } else {
        return;
    };
    note.message.to = record.line(&["recipient", "to"]).map(AgentName::from);
    parser.parsed.notes.push(note);
    parser.parsed.team_name = record.line(&["team"]);
}
