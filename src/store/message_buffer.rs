//! Messages kept in memory, because their files are rewritten or emptied and an offset would mean nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::{Mark, Message, MessageKey};

/// After this many changes, searching everything again is as cheap as going through them.
const MOST_TOUCHED: usize = 512;

#[derive(Default)]
pub struct MessageBuffer {
    pub messages: BTreeMap<MessageKey, Arc<Message>>,
    pub unread: BTreeSet<MessageKey>,
    /// What was found in one generation still holds, but for the keys in `touched`.
    pub generation: u64,
    pub touched: Vec<MessageKey>,
}

impl MessageBuffer {
    /// `now` is the store's clock.
    pub fn new(messages: impl IntoIterator<Item = Message>, now: u64) -> Self {
        let messages = messages
            .into_iter()
            .map(|message| (message.key, message.into()))
            .collect();
        Self {
            messages,
            generation: now,
            ..Self::default()
        }
    }

    pub fn add(&mut self, message: Arc<Message>, now: u64) {
        self.touch(message.key, now);
        self.unread
            .extend((message.mark == Some(Mark::Unread)).then_some(message.key));
        self.messages.insert(message.key, message);
    }

    pub fn mark(&mut self, key: MessageKey, mark: Option<Mark>, now: u64) {
        self.touch(key, now);
        self.unread.remove(&key);
        self.messages
            .entry(key)
            .and_modify(|message| Arc::make_mut(message).mark = mark);
    }

    fn touch(&mut self, key: MessageKey, now: u64) {
        if self.touched.len() == MOST_TOUCHED {
            self.touched.clear();
            self.generation = now;
        }
        self.touched.push(key);
    }
}
