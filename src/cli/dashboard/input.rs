//! Reads the terminal on a thread, a batch at a time.

use std::io;
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use crossterm::event::{self, KeyEventKind, MouseEventKind};
use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::mpsc::UnboundedSender;

use super::Wake;
use crate::app::{Event, QUIET, Uptime};

const MAX_BATCH_LENGTH: usize = 256;

/// Events that were read together. Nothing more is read until the batch is dropped, so a key that
/// opens an editor does not let this process take the keys that are meant for the editor.
pub struct Batch {
    pub events: Vec<Event>,
    /// Dropping this wakes the reading thread.
    _drop_signal: mpsc::Sender<()>,
}

/// The time on a clock that never jumps, by which the gaps between keys are measured.
pub fn uptime() -> Uptime {
    static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
    STARTED.elapsed()
}

pub fn start(wakes: UnboundedSender<Wake>) {
    let hangup_wakes = wakes.clone();
    std::thread::spawn(move || watch_for_hangup(&hangup_wakes));
    std::thread::spawn(move || read_batches(&wakes));
}

/// A terminal can close with no SIGHUP, and crossterm's reader then spins and reports nothing.
fn watch_for_hangup(wakes: &UnboundedSender<Wake>) {
    // Standard input may be redirected, but standard output is known to be the terminal.
    let terminal = io::stdout();
    // `poll` reports a hang-up even when it is asked for no events.
    let mut watched = [PollFd::new(&terminal, PollFlags::empty())];
    while poll(&mut watched, None) == Err(rustix::io::Errno::INTR) {}
    if watched[0].revents().contains(PollFlags::HUP) {
        _ = wakes.send(Wake::TerminalGone);
    }
}

fn read_batches(wakes: &UnboundedSender<Wake>) {
    let mut reader = Reader::default();
    while let Ok(events) = reader.next_batch() {
        let (sender, dropped) = mpsc::channel();
        let batch = Batch {
            events,
            _drop_signal: sender,
        };
        if wakes.send(Wake::Input(batch)).is_err() {
            return;
        }
        // Nothing is ever sent on this channel, so this returns when the batch is dropped.
        _ = dropped.recv();
    }
    _ = wakes.send(Wake::TerminalGone);
}

/// Turns the terminal's input into events, and adds `Event::Quiet` when the typing pauses.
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
        while events.len() < MAX_BATCH_LENGTH && event::poll(Duration::ZERO)? {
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
