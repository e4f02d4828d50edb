//! The thread that reads the transcript on screen, so that no file is too long for the keys.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use super::Wake;
use crate::app::Event;
use crate::clients::claude::TranscriptReader;
use crate::files::{ChangedPaths, Watcher};
use crate::model::{TranscriptPage, TranscriptQuery};

/// How often the files are looked at when no file event comes, and when none can be expected.
const RESCAN: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(500);

enum Input {
    /// `None` when no transcript is on screen.
    Query(Option<TranscriptQuery>),
    Changed(ChangedPaths),
}

/// The dashboard's handle on the thread, which starts with the first query and ends with the process.
pub struct TranscriptWorker {
    wakes: UnboundedSender<Wake>,
    inputs: Option<Sender<Input>>,
    asked: Option<TranscriptQuery>,
}

impl TranscriptWorker {
    pub fn new(wakes: UnboundedSender<Wake>) -> Self {
        Self {
            wakes,
            inputs: None,
            asked: None,
        }
    }

    /// Has the thread answer this query from now on, unless it already does.
    pub fn ask(&mut self, query: Option<TranscriptQuery>) {
        if query == self.asked {
            return;
        }
        self.asked.clone_from(&query);
        let inputs = self.inputs.get_or_insert_with(|| {
            let (sender, inputs) = mpsc::channel();
            let wakes = self.wakes.clone();
            let events = sender.clone();
            std::thread::spawn(move || Reading::new(events, wakes).run(&inputs));
            sender
        });
        _ = inputs.send(Input::Query(query));
    }
}

struct Reading {
    wakes: UnboundedSender<Wake>,
    watcher: Watcher,
    query: Option<TranscriptQuery>,
    reader: Option<TranscriptReader>,
    /// The page that the dashboard has for the current query.
    sent: Option<TranscriptPage>,
}

impl Reading {
    fn new(events: Sender<Input>, wakes: UnboundedSender<Wake>) -> Self {
        Self {
            wakes,
            watcher: Watcher::new(move |paths| _ = events.send(Input::Changed(paths))),
            query: None,
            reader: None,
            sent: None,
        }
    }

    fn run(mut self, inputs: &Receiver<Input>) {
        loop {
            let first = inputs.recv_timeout(self.time_to_wait()).ok();
            let mut is_due = first.is_none();
            let mut changed = ChangedPaths::default();
            for input in first.into_iter().chain(inputs.try_iter()) {
                match input {
                    Input::Query(query) => {
                        self.query = query;
                        self.sent = None;
                        is_due = true;
                    }
                    Input::Changed(paths) => changed.merge(paths),
                }
            }
            let paths = match &self.query {
                Some(query) => query.files.paths.as_slice(),
                None => &[],
            };
            is_due |= paths.iter().any(|path| changed.covers(path));
            let folders: Vec<PathBuf> = paths
                .iter()
                .filter_map(|path| Some(path.parent()?.to_owned()))
                .collect();
            self.watcher.watch(&folders, &changed);
            if self.sent.is_some()
                && self.needs_whole()
                && let Some(reader) = &mut self.reader
            {
                reader.read_further();
                is_due |= !reader.has_only_end();
            }
            if is_due {
                self.answer();
            }
        }
    }

    /// Whether there is more of the transcript to index, which is done between other work.
    fn needs_whole(&self) -> bool {
        self.query.as_ref().is_some_and(|query| !query.is_glance)
            && self
                .reader
                .as_ref()
                .is_some_and(TranscriptReader::has_only_end)
    }

    fn time_to_wait(&self) -> Duration {
        if self.query.is_none() {
            Duration::MAX
        } else if self.needs_whole() {
            Duration::ZERO
        } else if self.watcher.is_polling() {
            POLL
        } else {
            RESCAN
        }
    }

    fn answer(&mut self) {
        let Some(query) = &self.query else {
            self.reader = None;
            return;
        };
        self.reader.take_if(|reader| *reader.files() != query.files);
        let reader = self
            .reader
            .get_or_insert_with(|| TranscriptReader::starting_at_end(query.files.clone()));
        let page = reader.page(query);
        if self.sent.as_ref() != Some(&page) {
            let event = Event::TranscriptRead(Box::new(page.clone()));
            _ = self.wakes.send(Wake::Event(event.into()));
            self.sent = Some(page);
        }
    }
}
