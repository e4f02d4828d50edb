//! Reads the terminal on a thread, a batch at a time.

use std::io;
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use crossterm::event::{self, KeyEventKind, MouseEventKind};
use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::mpsc::UnboundedSender;

use super::Wake;
use crate::app::{Event, QUIET, Uptime};

const BATCH: usize = 256;

/// Reading goes on only when a batch has been dropped, so that an editor gets all of its own keys.
pub struct Batch {
    pub events: Vec<Event>,
    _done: mpsc::Sender<()>,
}

pub fn uptime() -> Uptime {
    static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
    STARTED.elapsed()
}

pub fn start(wakes: UnboundedSender<Wake>) {
    let hangup = wakes.clone();
    // No SIGHUP need come when the terminal closes, and the reader would spin.
    std::thread::spawn(move || {
        // Standard input need not be the terminal.
        let terminal = io::stdout();
        // Asking for nothing still reports a hang-up.
        let mut watched = [PollFd::new(&terminal, PollFlags::empty())];
        while poll(&mut watched, None) == Err(rustix::io::Errno::INTR) {}
        if watched[0].revents().contains(PollFlags::HUP) {
            _ = hangup.send(Wake::TerminalGone);
        }
    });
    std::thread::spawn(move || {
        let mut reader = Reader::default();
        while let Ok(events) = reader.next_batch() {
            let (_done, dropped) = mpsc::channel();
            if wakes.send(Wake::Typed(Batch { events, _done })).is_err() {
                return;
            }
            _ = dropped.recv();
        }
        _ = wakes.send(Wake::TerminalGone);
    });
}

#[derive(Default)]
struct Reader {
    /// When the keyboard will have been quiet for long enough. `None` once that has been reported.
    quiet_at: Option<Uptime>,
}

impl Reader {
    fn next_batch(&mut self) -> io::Result<Vec<Event>> {
        if let Some(quiet_at) = self.quiet_at {
            // The second poll finds keys that came while this process was stopped in the first.
            let has_input =
                event::poll(quiet_at.saturating_sub(uptime()))? || event::poll(Duration::ZERO)?;
            if !has_input {
                self.quiet_at = None;
                return Ok(vec![Event::Quiet]);
            }
        }
        let mut events = vec![self.next_event()?];
        while events.len() < BATCH && event::poll(Duration::ZERO)? {
            events.push(self.next_event()?);
        }
        Ok(events)
    }

    fn next_event(&mut self) -> io::Result<Event> {
        let event = match event::read()? {
            event::Event::Key(key) if key.kind != KeyEventKind::Release => {
                Event::Key(key, uptime())
            }
            event::Event::Paste(text) => Event::Paste(text),
            event::Event::Mouse(mouse) if !matches!(mouse.kind, MouseEventKind::Up(_)) => {
                Event::Mouse(mouse)
            }
            _ => Event::Tick,
        };
        if matches!(event, Event::Key(..) | Event::Paste(_)) {
            self.quiet_at = Some(uptime() + QUIET);
        }
        Ok(event)
    }
}
