//! Messages kept in memory, because their files are rewritten or emptied and an offset would mean nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Revision;
use crate::model::{Mark, Message, MessageKey};

/// After this many changes, searching everything again is as cheap as going through them.
const MOST_CHANGED_KEYS: usize = 512;

pub struct MessageBuffer {
    /// In key order, with no key twice.
    messages: Vec<Arc<Message>>,
    pub unread: BTreeSet<MessageKey>,
    /// While this stays the same, a search's result still holds, but for `changed_keys`.
    pub generation: Revision,
    /// The messages that were added or marked in this generation, in order.
    pub changed_keys: Vec<MessageKey>,
}

impl MessageBuffer {
    pub fn new(messages: impl IntoIterator<Item = Arc<Message>>, revision: Revision) -> Self {
        let mut buffer = Self {
            messages: Vec::new(),
            unread: BTreeSet::new(),
            generation: revision,
            changed_keys: Vec::new(),
        };
        buffer.insert(messages.into_iter().collect());
        buffer
    }

    pub fn len(&self) -> usize {
        self.messages.len()
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Message> {
        self.iter_from(MessageKey::FIRST)
    }

    /// The messages that have this key or a later one, oldest first.
    pub fn iter_from(&self, first: MessageKey) -> impl Iterator<Item = &Message> {
        let later = &self.messages[self.count_before(first)..];
        later.iter().map(|message| &**message)
    }

    pub fn get(&self, key: MessageKey) -> Option<&Message> {
        self.iter_from(key).next().filter(|found| found.key == key)
    }

    fn count_before(&self, key: MessageKey) -> usize {
        self.messages.partition_point(|message| message.key < key)
    }

    pub fn add(&mut self, messages: Vec<Arc<Message>>, revision: Revision) {
        for message in &messages {
            self.note_change(message.key, revision);
            if message.is_unread() {
                self.unread.insert(message.key);
            }
        }
        self.insert(messages);
    }

    /// Of the messages that share a key, the one that came last is kept. New messages nearly always
    /// belong at the end, so only what follows the oldest of them is sorted again.
    fn insert(&mut self, mut messages: Vec<Arc<Message>>) {
        let Some(oldest) = messages.iter().map(|message| message.key).min() else {
            return;
        };
        messages.reverse();
        messages.extend(self.messages.drain(self.count_before(oldest)..));
        messages.sort_by_key(|message| message.key);
        messages.dedup_by_key(|message| message.key);
        self.messages.extend(messages);
    }

    pub fn mark(&mut self, key: MessageKey, mark: Option<Mark>, revision: Revision) {
        self.note_change(key, revision);
        self.unread.remove(&key);
        let index = self.count_before(key);
        if let Some(message) = self.messages.get_mut(index)
            && message.key == key
        {
            Arc::make_mut(message).mark = mark.map(Box::new);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::message;

    #[test]
    fn messages_are_kept_in_order_and_the_last_with_a_key_stands() {
        let mut buffer = MessageBuffer::new([message(5, "a"), message(1, "b")], 1);
        buffer.add(vec![message(5, "c"), message(3, "d"), message(3, "e")], 2);
        buffer.add(vec![message(9, "f")], 3);
        let texts: String = buffer.iter().map(|one| one.text.as_str()).collect();
        assert_eq!(texts, "becf");
        assert_eq!(buffer.get(message(3, "").key).unwrap().text, "e");
        assert!(buffer.get(message(4, "").key).is_none());
    }
}
