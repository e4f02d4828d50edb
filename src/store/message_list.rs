//! The several sorted lists that a team's messages are in.

use super::Store;
use super::join::JoinedTeam;
use super::log::LogIndex;
use super::message_buffer::MessageBuffer;
use crate::model::{Filter, Mark, Message, MessageKey, PartId};

/// Some of a team's messages, in time order.
#[derive(Clone, Copy)]
pub enum MessageList<'a> {
    Memory(&'a MessageBuffer),
    Log(&'a LogIndex),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ListId {
    /// The person's decisions about the team that has this as its first part.
    Decisions(PartId),
    Mail(PartId),
    Log(PartId),
}

pub fn lists_of<'a>(store: &'a Store, joined: &'a JoinedTeam) -> Vec<(ListId, MessageList<'a>)> {
    let decisions = MessageList::Memory(&joined.decisions.mail);
    let mut lists = vec![(ListId::Decisions(joined.team.id.first_part()), decisions)];
    for summary in &joined.team.parts {
        let Some(part) = store.parts.get(&summary.id) else {
            continue;
        };
        lists.push((ListId::Mail(part.id), MessageList::Memory(&part.mail)));
        if let Some(log) = &part.log {
            lists.push((ListId::Log(part.id), MessageList::Log(log)));
        }
    }
    lists
}

impl MessageList<'_> {
    /// The messages with these keys that pass the filter. The keys must be in order.
    pub fn fetch(self, keys: &[MessageKey], filter: &Filter, joined: &JoinedTeam) -> Vec<Message> {
        let buffer = match self {
            Self::Memory(buffer) => buffer,
            Self::Log(log) => return log.read(keys, filter, Some),
        };
        let mut messages = Vec::new();
        for message in keys.iter().filter_map(|&key| buffer.get(key)) {
            if !joined.repeats.admits(filter, message) {
                continue;
            }
            let mut message = Message::clone(message);
            // A source cannot tell that a person approved a plan.
            if let Some(Mark::Unreviewed(plan)) = message.mark.as_deref()
                && joined.decisions.approved.contains(plan)
            {
                message.mark = None;
            }
            messages.push(message);
        }
        messages
    }
}
