//! When an engine that keeps running should look again: on file events, backed by a slow rescan.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::{Engine, Input};
use crate::files::{ChangedPaths, Watcher};

const RESCAN: Duration = Duration::from_secs(5);
const RESCAN_WITHOUT_EVENTS: Duration = Duration::from_secs(1);
/// A hook that dies raises no file event, so waiting hooks are checked this often.
const CHECK_ON_HOOKS: Duration = Duration::from_millis(250);

pub struct Wakeups {
    watcher: Watcher,
    last_rescan: Instant,
    /// Paths that are known to need reading, such as a folder that was not watched until now.
    unread: ChangedPaths,
    /// The file events since the watches were last moved. A watched folder among them may be new.
    recent_events: ChangedPaths,
}

impl Wakeups {
    pub fn new(engine: Sender<Input>) -> Self {
        Self {
            watcher: Watcher::new(move |paths| _ = engine.send(Input::Changed(paths))),
            last_rescan: Instant::now(),
            unread: ChangedPaths::default(),
            recent_events: ChangedPaths::default(),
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
    pub fn prepare(&mut self, engine: &Engine) -> Duration {
        let events = std::mem::take(&mut self.recent_events);
        let newly_watched = self.watcher.watch(&engine.folders(), &events);
        self.unread.merge(newly_watched);
        if engine.has_backlog() || !self.unread.is_empty() {
            Duration::ZERO
        } else if engine.holds.has_waiting_hook() {
            self.until_rescan().min(CHECK_ON_HOOKS)
        } else {
            self.until_rescan()
        }
    }

    /// Keeps file events for the next reading.
    pub fn read_later(&mut self, events: ChangedPaths) {
        self.recent_events.merge(events.clone());
        self.unread.merge(events);
    }

    /// Where to look now, given the file events that came while the engine slept.
    pub fn paths_to_read(&mut self, events: ChangedPaths) -> ChangedPaths {
        self.read_later(events);
        let mut paths = std::mem::take(&mut self.unread);
        if self.until_rescan().is_zero() {
            self.last_rescan = Instant::now();
            paths.merge(ChangedPaths::everywhere());
        }
        paths
    }
}
