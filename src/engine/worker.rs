//! Threads for slow work, so that the engine's own thread is always free to take a decision.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use super::{Finished, Input};

type Job<State> = Box<dyn FnOnce(&mut State) -> Finished + Send>;

/// Runs jobs in order on one thread, which starts with the first job. Each result comes back to the
/// engine as an [`Input::Finished`].
pub struct Worker<State> {
    /// `None` only while the worker is being dropped.
    jobs: Option<Sender<Job<State>>>,
    /// The thread's body, until the thread has been started.
    unstarted: Option<Box<dyn FnOnce() + Send>>,
    thread: Option<JoinHandle<()>>,
    unfinished_jobs: usize,
}

impl<State: Send + 'static> Worker<State> {
    pub fn new(mut state: State, engine: Sender<Input>) -> Self {
        let (jobs, queue) = mpsc::channel::<Job<State>>();
        let run_jobs = move || {
            for job in queue {
                // The engine may be waiting for this result, so a panic must reach it too.
                let result = panic::catch_unwind(AssertUnwindSafe(|| job(&mut state)));
                _ = engine.send(Input::Finished(Box::new(
                    result.unwrap_or_else(Finished::Panicked),
                )));
            }
        };
        Self {
            jobs: Some(jobs),
            thread: None,
            unstarted: Some(Box::new(run_jobs)),
            unfinished_jobs: 0,
        }
    }

    pub fn start(&mut self, job: impl FnOnce(&mut State) -> Finished + Send + 'static) {
        if let Some(run_jobs) = self.unstarted.take() {
            self.thread = Some(std::thread::spawn(run_jobs));
        }
        self.unfinished_jobs += 1;
        if let Some(jobs) = &self.jobs {
            _ = jobs.send(Box::new(job));
        }
    }

    /// To be called when the result of one of its jobs has come back.
    pub fn finish_job(&mut self) {
        self.unfinished_jobs -= 1;
    }

    pub fn is_busy(&self) -> bool {
        self.unfinished_jobs > 0
    }
}

impl<State> Drop for Worker<State> {
    /// Waits for the thread to drop its state, so that a database is closed properly.
    fn drop(&mut self) {
        self.jobs = None;
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
