//! Writes to the terminal from a thread of its own.
//!
//! A write to a terminal that has stopped reading blocks without end. Only this thread blocks, so
//! signals, notifications and holding go on.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

/// Bytes are written in chunks of this size, so that a slow terminal is seen to make progress.
const CHUNK_SIZE: usize = 2048;

/// The queue is global because the panic hook must reach the terminal from any thread.
static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    pending: VecDeque::new(),
    waiting_since: None,
});
static QUEUE_CHANGED: Condvar = Condvar::new();
static ALL_WRITTEN: Notify = Notify::const_new();

/// The bytes that wait for the terminal.
struct Queue {
    pending: VecDeque<Vec<u8>>,
    /// Since when the terminal has taken none of the bytes that wait for it. `None` when none wait.
    waiting_since: Option<Instant>,
}

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Collects bytes, and hands them to the writing thread at each flush. It never blocks or fails.
#[derive(Default)]
pub struct TerminalWriter(Vec<u8>);

impl Write for TerminalWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        send(std::mem::take(&mut self.0));
        Ok(())
    }
}

/// Queues bytes for the terminal, and starts the writing thread if this is the first call.
pub fn send(bytes: Vec<u8>) {
    static START: Once = Once::new();
    START.call_once(|| {
        std::thread::spawn(write_forever);
    });
    let mut queue = queue();
    queue.pending.push_back(bytes);
    queue.waiting_since.get_or_insert_with(Instant::now);
    QUEUE_CHANGED.notify_all();
}

/// How long the terminal has taken nothing. `None` when everything has been written.
pub fn blocked_for() -> Option<Duration> {
    queue().waiting_since.map(|since| since.elapsed())
}

/// Blocks until everything has been written, or the time is up.
pub fn wait_until_written(timeout: Duration) {
    let waited =
        QUEUE_CHANGED.wait_timeout_while(queue(), timeout, |queue| queue.waiting_since.is_some());
    drop(waited);
}

/// Completes once everything has been written.
pub async fn written() {
    while blocked_for().is_some() {
        ALL_WRITTEN.notified().await;
    }
}

fn write_forever() {
    loop {
        let next = QUEUE_CHANGED
            .wait_while(queue(), |queue| queue.pending.is_empty())
            .unwrap_or_else(PoisonError::into_inner)
            .pending
            .pop_front();
        for chunk in next.unwrap_or_default().chunks(CHUNK_SIZE) {
            // A terminal that has closed is noticed by the thread that reads it.
            _ = io::stdout().write_all(chunk);
            _ = io::stdout().flush();
            queue().waiting_since = Some(Instant::now());
        }
        let mut queue = queue();
        if queue.pending.is_empty() {
            queue.waiting_since = None;
            QUEUE_CHANGED.notify_all();
            ALL_WRITTEN.notify_one();
        }
    }
}
