//! Keeps a key that was meant for one thing from deciding another.

use std::time::Duration;

use foldhash::{HashMap, HashSet};

use crate::model::{Digest, Request, Time};

/// How long a request must be on screen before it can be decided.
const SETTLE: Duration = Duration::from_millis(400);

/// Requests are known here by version, so a revised one starts afresh.
#[derive(Debug, Default)]
pub struct Guard {
    first_drawn: HashMap<Digest, Time>,
    opened: HashSet<Digest>,
    hushed_at: Option<Time>,
}

impl Guard {
    pub fn drawn(&mut self, version: Digest, now: Time) {
        self.first_drawn.entry(version).or_insert(now);
    }

    /// Its time on screen counts again from the next frame.
    pub fn restart(&mut self, request: &Request) {
        self.first_drawn.remove(&request.version());
    }

    pub fn open(&mut self, request: &Request) {
        self.opened.insert(request.version());
    }

    pub fn was_opened(&self, request: &Request) -> bool {
        self.opened.contains(&request.version())
    }

    /// The queue has just moved, so whatever is now first counts as new.
    pub fn hush(&mut self, now: Time) {
        self.hushed_at = Some(now);
    }

    /// Whether a deciding key may act. One pressed during a hush prolongs it, so that a key
    /// held down cannot work its way through the queue.
    pub fn admits(&mut self, request: &Request, now: Time) -> bool {
        if self
            .hushed_at
            .is_some_and(|since| since <= now && now - since < SETTLE)
        {
            self.hush(now);
            return false;
        }
        self.first_drawn
            .get(&request.version())
            .is_some_and(|&since| now - since >= SETTLE)
    }
}
