//! When an engine that keeps running should look again: on file events, backed by a slow rescan.

use std::time::{Duration, Instant};

use super::Engine;
use crate::files::{ChangedPaths, Watcher};

const RESCAN: Duration = Duration::from_secs(5);
const RESCAN_WITHOUT_EVENTS: Duration = Duration::from_secs(1);
const CHECK_ON_HOOKS: Duration = Duration::from_millis(250);

pub struct Wakeups {
    watcher: Watcher,
    last_rescan: Instant,
    /// Folders that may have changed before they were watched.
    unwatched: ChangedPaths,
}

impl Wakeups {
    pub fn new(on_hint: impl Fn(ChangedPaths) + Send + 'static) -> Self {
        Self {
            watcher: Watcher::new(on_hint),
            last_rescan: Instant::now(),
            unwatched: ChangedPaths::default(),
        }
    }

    pub fn is_polling(&self) -> bool {
        self.watcher.is_polling()
    }

    fn until_rescan(&self) -> Duration {
        let period = if self.is_polling() {
            RESCAN_WITHOUT_EVENTS
        } else {
            RESCAN
        };
        period.saturating_sub(self.last_rescan.elapsed())
    }

    /// Moves the watches to where the engine now wants them, and says how long it may sleep.
    /// `events` are those that it has just dealt with.
    pub fn prepare(&mut self, engine: &Engine, events: &ChangedPaths) -> Duration {
        self.unwatched
            .merge(self.watcher.watch(&engine.folders(), events));
        if engine.has_backlog() || !self.unwatched.is_empty() {
            Duration::ZERO
        } else if engine.holds.has_waiting() {
            self.until_rescan().min(CHECK_ON_HOOKS)
        } else {
            self.until_rescan()
        }
    }

    /// Where to look now, given the events that came while it slept.
    pub fn changed_paths(&mut self, events: &ChangedPaths) -> ChangedPaths {
        let mut changed_paths = std::mem::take(&mut self.unwatched);
        changed_paths.merge(events.clone());
        if self.until_rescan().is_zero() {
            self.last_rescan = Instant::now();
            changed_paths.merge(ChangedPaths::everywhere());
        }
        changed_paths
    }
}
