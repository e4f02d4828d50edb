//! Reads the terminal on a thread, a batch at a time.

use std::io;
use std::sync::mpsc;
use std::time::Duration;

use crossterm::event::{self, KeyEventKind, MouseEventKind};
use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::mpsc::UnboundedSender;

use super::Wake;
use crate::app::Event;

const BATCH: usize = 256;

/// Reading goes on only when a batch has been dropped, so that an editor gets all of its own keys.
pub struct Batch {
    pub events: Vec<Event>,
    _done: mpsc::Sender<()>,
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
        while let Ok(events) = read() {
            let (_done, dropped) = mpsc::channel();
            if wakes.send(Wake::Typed(Batch { events, _done })).is_err() {
                return;
            }
            _ = dropped.recv();
        }
        _ = wakes.send(Wake::TerminalGone);
    });
}

fn read() -> io::Result<Vec<Event>> {
    let mut events = Vec::new();
    while events.is_empty() || (events.len() < BATCH && event::poll(Duration::ZERO)?) {
        events.push(match event::read()? {
            event::Event::Key(key) if key.kind != KeyEventKind::Release => Event::Key(key),
            event::Event::Paste(text) => Event::Paste(text),
            event::Event::Mouse(mouse) if !matches!(mouse.kind, MouseEventKind::Up(_)) => {
                Event::Mouse(mouse)
            }
            _ => Event::Tick,
        });
    }
    Ok(events)
}
