//! The thread that works out the syntax of the hunks on screen. A grammar's first use compiles its
//! patterns, which takes far longer than a frame.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use tokio::sync::mpsc::UnboundedSender;

use super::Wake;
use crate::app::Event;
use crate::model::{FilePath, Hunk};
use crate::ui::Highlighter;

type Hunks = Vec<(FilePath, Arc<Hunk>)>;

pub struct SyntaxWorker {
    wakes: UnboundedSender<Wake>,
    /// `None` until a diff has been on screen.
    requests: Option<Sender<Hunks>>,
}

impl SyntaxWorker {
    pub fn new(wakes: UnboundedSender<Wake>) -> Self {
        Self {
            wakes,
            requests: None,
        }
    }

    /// Has these hunks highlighted, in place of any that still wait, and the screen drawn again.
    pub fn highlight(&mut self, hunks: &[(FilePath, Arc<Hunk>)]) {
        if hunks.is_empty() {
            return;
        }
        let requests = self.requests.get_or_insert_with(|| {
            let (requests, queue) = mpsc::channel();
            let wakes = self.wakes.clone();
            std::thread::spawn(move || run(&queue, &wakes));
            requests
        });
        _ = requests.send(hunks.to_vec());
    }
}

fn run(queue: &Receiver<Hunks>, wakes: &UnboundedSender<Wake>) {
    let highlighter = Highlighter::load();
    while let Ok(oldest) = queue.recv() {
        for (file, hunk) in queue.try_iter().last().unwrap_or(oldest) {
            hunk.syntax.get_or_init(|| highlighter.tokens(&file, &hunk));
        }
        _ = wakes.send(Wake::Event(Event::Tick.into()));
    }
}
