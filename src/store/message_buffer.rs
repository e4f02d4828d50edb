//! Messages kept in memory, because their files are rewritten or emptied and an offset would mean nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Revision;
use crate::model::{Mark, Message, MessageKey};

/// After this many changes, searching everything again is as cheap as going through them.
const MOST_CHANGED_KEYS: usize = 512;

pub struct MessageBuffer {
    pub messages: BTreeMap<MessageKey, Arc<Message>>,
    pub unread: BTreeSet<MessageKey>,
    /// While this stays the same, a search's result still holds, but for `changed_keys`.
    pub generation: Revision,
    /// The messages that were added or marked in this generation, in order.
    pub changed_keys: Vec<MessageKey>,
}

impl MessageBuffer {
    pub fn new(messages: impl IntoIterator<Item = Arc<Message>>, revision: Revision) -> Self {
        let by_key = messages.into_iter().map(|message| (message.key, message));
        Self {
            messages: by_key.collect(),
            unread: BTreeSet::new(),
            generation: revision,
            changed_keys: Vec::new(),
        }
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Message> {
        self.messages.values().map(|message| &**message)
    }

    pub fn add(&mut self, message: Arc<Message>, revision: Revision) {
        self.note_change(message.key, revision);
        if message.mark == Some(Mark::Unread) {
            self.unread.insert(message.key);
        }
        self.messages.insert(message.key, message);
    }

    pub fn mark(&mut self, key: MessageKey, mark: Option<Mark>, revision: Revision) {
        self.note_change(key, revision);
        self.unread.remove(&key);
        if let Some(message) = self.messages.get_mut(&key) {
            Arc::make_mut(message).mark = mark;
        }
    }

    fn note_change(&mut self, key: MessageKey, revision: Revision) {
        if self.changed_keys.len() == MOST_CHANGED_KEYS {
            self.changed_keys.clear();
            self.generation = revision;
        }
        self.changed_keys.push(key);
    }
}
