//! Runs an engine off the UI thread, and publishes its snapshots.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use super::{Engine, Wakeups, now};
use crate::files::ChangedPaths;
use crate::model::{Board, Decision, Delivery, Page, Query, Text};
use crate::store::Feed;

#[derive(Debug)]
pub enum Input {
    ChangedPaths(ChangedPaths),
    Query(Query),
    Decide(Decision),
    /// Hold plans again after a release.
    Resume,
    /// `on_purpose` gives up the seats. Without it they count as lost, and plans stay held.
    Stop {
        on_purpose: bool,
    },
}

#[derive(Debug)]
pub enum Output {
    /// A board and the page that goes with it.
    Shown {
        board: Arc<Board>,
        query: Query,
        page: Page,
        polling: bool,
    },
    Decided(Decision, Result<Vec<Delivery>, Text>),
}

pub struct Live {
    inputs: Sender<Input>,
    thread: JoinHandle<()>,
}

impl Live {
    pub fn start(engine: Engine, query: Query, publish: impl Fn(Output) + Send + 'static) -> Self {
        let (inputs, receiver) = mpsc::channel();
        let hints = inputs.clone();
        let worker = Worker {
            engine,
            query,
            feed: Feed::default(),
            shown: None,
            searching: false,
        };
        Self {
            inputs,
            thread: std::thread::spawn(move || worker.run(hints, &receiver, &publish)),
        }
    }

    pub fn send(&self, input: Input) {
        _ = self.inputs.send(input);
    }

    /// Returns once every decision already sent has been carried, and history written.
    pub fn stop(self, on_purpose: bool) {
        self.send(Input::Stop { on_purpose });
        _ = self.thread.join();
    }
}

struct Worker {
    engine: Engine,
    query: Query,
    feed: Feed,
    shown: Option<(Arc<Board>, Query, bool)>,
    searching: bool,
}

impl Worker {
    fn run(mut self, hints: Sender<Input>, inputs: &Receiver<Input>, publish: &impl Fn(Output)) {
        self.engine.refresh(&ChangedPaths::everywhere());
        self.show(false, publish);
        self.engine.holds.tidy();

        let mut wakeups =
            Wakeups::new(move |changed_paths| _ = hints.send(Input::ChangedPaths(changed_paths)));
        let mut events = ChangedPaths::default();
        loop {
            let patience = wakeups.prepare(&self.engine, &std::mem::take(&mut events));
            let first = inputs.recv_timeout(if self.searching {
                Duration::ZERO
            } else {
                patience
            });
            let (mut decisions, mut stop) = (Vec::new(), None);
            for input in first.into_iter().chain(inputs.try_iter()) {
                match input {
                    Input::ChangedPaths(changed_paths) => events.merge(changed_paths),
                    Input::Query(query) => self.query = query,
                    Input::Decide(decision) => decisions.push(decision),
                    Input::Resume => self.engine.holds.resume(),
                    Input::Stop { on_purpose } => stop = Some(on_purpose),
                }
            }
            // Decisions are checked against the newest facts.
            self.engine.refresh(&wakeups.changed_paths(&events));
            for decision in decisions {
                let outcome = self
                    .engine
                    .decide(&decision)
                    .map_err(|error| format!("{error:#}").into());
                publish(Output::Decided(decision, outcome));
            }
            if let Some(on_purpose) = stop {
                if on_purpose {
                    self.engine.holds.leave();
                }
                return self.engine.record_history(now());
            }
            self.show(wakeups.is_polling(), publish);
        }
    }

    fn show(&mut self, polling: bool, publish: &impl Fn(Output)) {
        let board = self.engine.board().clone();
        let is_shown = |(old, query, was_polling): &(Arc<Board>, Query, bool)| {
            Arc::ptr_eq(old, &board) && *query == self.query && *was_polling == polling
        };
        if self.searching || !self.shown.as_ref().is_some_and(is_shown) {
            let team = self
                .query
                .team
                .and_then(|id| board.team(id))
                .or(board.teams.first());
            let page = team
                .map(|team| self.feed.page(self.engine.store(), team.id, &self.query))
                .unwrap_or_default();
            self.searching = page.searching;
            self.shown = Some((board.clone(), self.query.clone(), polling));
            publish(Output::Shown {
                board,
                query: self.query.clone(),
                page,
                polling,
            });
        }
    }
}
