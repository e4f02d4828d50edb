//! Queues decisions and history for the journal, and writes them on a worker.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::Sender;

use super::worker::Worker;
use super::{Finished, Input, now};
use crate::journal::{self, Journal};
use crate::model::{CommentRecord, Delivery, Difference, RunId, Text, Visit};

/// While the journal stays locked, about this many rows at most wait in memory.
const MOST_WAITING_ROWS: usize = 200_000;

/// What has changed in each run, oldest first.
type History = Vec<(RunId, Difference)>;

pub struct JournalWriter {
    worker: Worker<Journal>,
    /// What the next job will write. Only one job runs at a time, so writes are batched by themselves.
    next: Option<Batch>,
    /// The latest accounts of agents, which can wait for the next rescan or the next other change.
    /// Every tool call changes one, and the transcripts keep it meanwhile.
    waiting_agents: BTreeMap<RunId, Difference>,
    failure: Option<Text>,
}

#[derive(Default)]
struct Batch {
    decisions: Vec<Delivery>,
    comments: Vec<CommentRecord>,
    history: History,
    visits: Vec<(RunId, Visit)>,
    /// Other wavedeck processes are to be told that there is something new to read.
    announces: bool,
}

pub struct WriteResult {
    failure: Option<Text>,
    /// What met a locked journal, to be written again.
    locked_out: Option<(History, Vec<CommentRecord>)>,
}

/// What becomes of a write that finds the journal locked by another program.
#[derive(Clone, Copy, PartialEq)]
pub enum IfLocked {
    /// Each attempt waits several seconds for the lock, so retrying needs no timer.
    Retry,
    GiveUp,
}

impl JournalWriter {
    pub fn new(folder: &Path, engine: Sender<Input>) -> Self {
        Self {
            worker: Worker::new(Journal::new(folder), engine),
            next: None,
            waiting_agents: BTreeMap::new(),
            failure: None,
        }
    }

    /// Queues a write even with nothing new to save, because every write also saves the decisions
    /// that any process has had to leave unsaved.
    pub fn save_leftover_decisions(&mut self) {
        self.next.get_or_insert_default();
    }

    pub fn save_decisions(&mut self, decisions: &[Delivery]) {
        let batch = self.next.get_or_insert_default();
        batch.decisions.extend_from_slice(decisions);
    }

    pub fn save_comment(&mut self, record: CommentRecord) {
        self.next.get_or_insert_default().comments.push(record);
    }

    pub fn record_history(&mut self, run: RunId, difference: Difference) {
        if difference.is_empty() {
            return;
        }
        if difference.is_only_about_agents() {
            let waiting = self.waiting_agents.entry(run).or_default();
            waiting.add_agents_of(difference);
            return;
        }
        self.queue_waiting_agents();
        let batch = self.next.get_or_insert_default();
        batch.history.push((run, difference));
    }

    pub fn queue_waiting_agents(&mut self) {
        if !self.waiting_agents.is_empty() {
            let batch = self.next.get_or_insert_default();
            batch
                .history
                .extend(std::mem::take(&mut self.waiting_agents));
        }
    }

    pub fn save_visit(&mut self, run: RunId, visit: Visit) {
        self.next.get_or_insert_default().visits.push((run, visit));
    }

    /// Has the next write tell other wavedeck processes to read the journal again.
    pub fn announce(&mut self) {
        self.next.get_or_insert_default().announces = true;
    }

    pub fn can_start(&self) -> bool {
        self.next.is_some() && !self.worker.is_busy()
    }

    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    pub fn start(&mut self) {
        if !self.worker.is_busy()
            && let Some(batch) = self.next.take()
        {
            self.worker
                .start(|journal| Finished::JournalWritten(write(journal, batch)));
        }
    }

    /// To be called when the result of a write has come back.
    pub fn finish(&mut self, result: WriteResult, if_locked: IfLocked) {
        self.worker.finish_job();
        self.failure = result.failure;
        if if_locked == IfLocked::Retry
            && let Some((mut history, mut comments)) = result.locked_out
        {
            let batch = self.next.get_or_insert_default();
            history.append(&mut batch.history);
            drop_newest_beyond_limit(&mut history);
            batch.history = history;
            batch.comments.append(&mut comments);
        }
    }

    /// Why the last write failed, if it did.
    pub fn failure(&self) -> Option<&Text> {
        self.failure.as_ref()
    }
}

fn drop_newest_beyond_limit(history: &mut History) {
    let mut rows = 0;
    history.retain(|(_, difference)| {
        let has_room = rows < MOST_WAITING_ROWS;
        rows += difference.len();
        has_room
    });
}

fn write(journal: &mut Journal, batch: Batch) -> WriteResult {
    let (written, what_is_lost) = match journal.save(&batch.decisions) {
        Ok(()) => match journal.save_comments(&batch.comments) {
            Ok(()) => (
                journal
                    .record(&batch.history, now())
                    .and_then(|()| journal.save_visits(&batch.visits)),
                "history is not being saved",
            ),
            Err(error) => (
                Err(error),
                "a comment could not be saved, and is lost when you quit",
            ),
        },
        Err(error) => (Err(error), "a decision could not be saved in the history"),
    };
    if batch.announces {
        journal.announce_change();
    }
    match written {
        Ok(()) => WriteResult {
            failure: None,
            locked_out: None,
        },
        Err(error) if journal::is_locked_error(&error) => WriteResult {
            failure: Some("another program has it locked, so decisions will be saved later".into()),
            locked_out: Some((batch.history, batch.comments)),
        },
        Err(error) => WriteResult {
            failure: Some(format!("{what_is_lost}: {error:#}").into()),
            locked_out: None,
        },
    }
}
