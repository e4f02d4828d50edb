//! The empty files `signals/PAUSE`, `RESUME` and `STOP`, which are all that cAgents reads from a person.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};

use super::run::{RunState, RunStatus};
use crate::files;
use crate::model::{PartId, Proof, Signal, Stage, Time};

/// Models write times in whole seconds, so a recorded pause may seem this much earlier than its signal.
const TIME_PRECISION: Duration = Duration::from_secs(1);

/// A session's signal files. Each time is when that file was made, or `None` if it does not exist.
pub struct SignalFiles {
    session_id: PartId,
    folder: PathBuf,
    pause: Option<SystemTime>,
    resume: Option<SystemTime>,
    stop: Option<SystemTime>,
    /// The last `RESUME` that was seen, even if it is gone. The run deletes the file when it resumes.
    last_resume: Option<SystemTime>,
}

impl SignalFiles {
    pub fn new(session_id: PartId, session_folder: &Path) -> Self {
        Self {
            session_id,
            folder: session_folder.join("signals"),
            pause: None,
            resume: None,
            stop: None,
            last_resume: None,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, signal: Signal) -> PathBuf {
        self.folder.join(match signal {
            Signal::Pause => "PAUSE",
            Signal::Resume => "RESUME",
            Signal::Stop => "STOP",
        })
    }

    fn modified(&self, signal: Signal) -> Option<SystemTime> {
        self.path(signal).symlink_metadata().ok()?.modified().ok()
    }

    /// Looks at the files again, and returns whether any has changed.
    pub fn refresh(&mut self) -> bool {
        let before = [self.pause, self.resume, self.stop];
        self.pause = self.modified(Signal::Pause);
        self.resume = self.modified(Signal::Resume);
        self.stop = self.modified(Signal::Stop);
        self.last_resume = self.resume.or(self.last_resume);
        before != [self.pause, self.resume, self.stop]
    }

    /// The stop or pause that has been asked for and not lifted.
    pub fn in_force(&self, status: RunStatus) -> Option<Signal> {
        let is_paused = self.pause.is_some() || status.state == RunState::Paused;
        if status.has_ended() {
            None
        } else if self.stop.is_some() {
            Some(Signal::Stop)
        } else if is_paused && self.resume.is_none() {
            Some(Signal::Pause)
        } else {
            None
        }
    }

    /// Writes a signal. Returns the proof under which `outcomes` will report what came of it.
    pub fn send(&mut self, signal: Signal) -> anyhow::Result<Proof> {
        self.refresh();
        ensure!(
            signal != Signal::Pause || self.stop.is_none(),
            "cAgents has already been asked to stop"
        );
        ensure!(
            !self.folder.is_symlink(),
            "{} is a link, and may lead out of the session",
            self.folder.display()
        );
        self.write(signal)
            .with_context(|| format!("cannot write {}", self.path(signal).display()))?;
        self.refresh();
        Ok(self.proof(signal))
    }

    fn write(&self, signal: Signal) -> io::Result<()> {
        ignore_error(ErrorKind::AlreadyExists, files::create_dir(&self.folder))?;
        if signal == Signal::Resume && self.stop.is_some() {
            self.remove(Signal::Stop)?;
            if self.pause.is_none() {
                return Ok(());
            }
        }
        if signal == Signal::Pause && self.resume.is_some() {
            // The run never acted on the last PAUSE and RESUME, and that RESUME would undo this pause.
            self.remove(Signal::Pause)?;
            self.remove(Signal::Resume)?;
        }
        files::ensure_file(&self.path(signal))
    }

    fn remove(&self, signal: Signal) -> io::Result<()> {
        ignore_error(ErrorKind::NotFound, fs::remove_file(self.path(signal)))
    }

    /// A run is stopped only once but may be paused many times, so the proof of a pause or a resume
    /// includes the time of its file.
    fn proof(&self, signal: Signal) -> Proof {
        let sent = match signal {
            Signal::Pause => self.pause,
            Signal::Resume => self.last_resume,
            Signal::Stop => None,
        };
        let since_1970 = sent.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        let nanos = since_1970.unwrap_or_default().as_nanos();
        Proof::Effect(format!("cagents {} {} {nanos}", self.session_id, signal.name()).into())
    }

    /// For each signal that the run is known to have obeyed or ignored, its proof and that result.
    pub fn outcomes(&self, status: RunStatus) -> Vec<(Proof, Stage)> {
        let mut outcomes = Vec::new();
        for (signal, outcome) in [
            (Signal::Pause, self.pause_outcome(status)),
            (Signal::Resume, self.resume_outcome(status)),
            (Signal::Stop, self.stop_outcome(status)),
        ] {
            if let Some(stage) = outcome {
                outcomes.push((self.proof(signal), stage));
            }
        }
        outcomes
    }

    fn pause_outcome(&self, status: RunStatus) -> Option<Stage> {
        let sent = Time::from(self.pause?);
        let has_paused_since = status
            .paused_at
            .is_some_and(|paused| paused + TIME_PRECISION >= sent);
        if has_paused_since || status.state == RunState::Paused {
            Some(Stage::Done)
        } else if status.state == RunState::Finished && self.resume.is_none() {
            Some(ignored_signal())
        } else {
            None
        }
    }

    fn resume_outcome(&self, status: RunStatus) -> Option<Stage> {
        let were_files_deleted =
            self.last_resume.is_some() && self.resume.is_none() && self.pause.is_none();
        match status.state {
            RunState::Running | RunState::Finished if were_files_deleted => Some(Stage::Done),
            _ => None,
        }
    }

    fn stop_outcome(&self, status: RunStatus) -> Option<Stage> {
        match status.state {
            RunState::Stopped => Some(Stage::Done),
            RunState::Finished if self.stop.is_some() => Some(ignored_signal()),
            _ => None,
        }
    }
}

fn ignored_signal() -> Stage {
    Stage::Failed("cAgents finished without obeying it".into())
}

fn ignore_error(kind: ErrorKind, result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == kind => Ok(()),
        result => result,
    }
}
