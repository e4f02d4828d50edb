//! `signals/PAUSE`, `RESUME` and `STOP`: the only files of a person's that cAgents reads.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};

use super::run::{State, Status};
use crate::files;
use crate::model::{Proof, Signal, Stage, TeamId, Time};

/// Models write whole seconds.
const PRECISION: Duration = Duration::from_secs(1);

pub struct Signals {
    part: TeamId,
    folder: PathBuf,
    /// When each file was made.
    pause: Option<SystemTime>,
    resume: Option<SystemTime>,
    stop: Option<SystemTime>,
    /// The last `RESUME` that was seen. The run deletes it to say that it has gone on.
    last_resume: Option<SystemTime>,
}

impl Signals {
    pub fn new(part: TeamId, session: &Path) -> Self {
        Self {
            part,
            folder: session.join("signals"),
            pause: None,
            resume: None,
            stop: None,
            last_resume: None,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn file(&self, signal: Signal) -> PathBuf {
        self.folder.join(signal.name().to_uppercase())
    }

    /// Says whether anything has changed.
    pub fn look(&mut self) -> bool {
        let made = |signal| {
            self.file(signal)
                .symlink_metadata()
                .and_then(|file| file.modified())
                .ok()
        };
        let found = [Signal::Pause, Signal::Resume, Signal::Stop].map(made);
        let has_changed = found != [self.pause, self.resume, self.stop];
        [self.pause, self.resume, self.stop] = found;
        self.last_resume = self.resume.or(self.last_resume);
        has_changed
    }

    /// What has been asked for and not lifted.
    pub fn standing(&self, status: Status) -> Option<Signal> {
        let is_paused = self.pause.is_some() || status.state == State::Paused;
        match self.stop {
            _ if status.has_ended() => None,
            Some(_) => Some(Signal::Stop),
            None => (is_paused && self.resume.is_none()).then_some(Signal::Pause),
        }
    }

    /// Leaves a signal, and gives the proof that the run has obeyed it.
    pub fn send(&mut self, signal: Signal) -> anyhow::Result<Proof> {
        self.look();
        ensure!(
            signal != Signal::Pause || self.stop.is_none(),
            "the run has already been asked to stop"
        );
        ensure!(
            !self.folder.is_symlink(),
            "{} is a link, and may lead out of the session",
            self.folder.display()
        );
        self.write(signal)
            .with_context(|| format!("cannot write {}", self.file(signal).display()))?;
        self.look();
        Ok(self.proof(signal))
    }

    fn write(&self, signal: Signal) -> io::Result<()> {
        let unless = |kind, result: io::Result<()>| match result {
            Err(error) if error.kind() == kind => Ok(()),
            result => result,
        };
        unless(ErrorKind::AlreadyExists, files::create_dir(&self.folder))?;
        if signal == Signal::Resume && self.stop.is_some() {
            unless(
                ErrorKind::NotFound,
                fs::remove_file(self.file(Signal::Stop)),
            )?;
            if self.pause.is_none() {
                return Ok(());
            }
        }
        if signal == Signal::Pause && self.resume.is_some() {
            // The run never took up the last pair, whose RESUME would undo this pause.
            for old in [Signal::Pause, Signal::Resume] {
                unless(ErrorKind::NotFound, fs::remove_file(self.file(old)))?;
            }
        }
        files::ensure_file(&self.file(signal))
    }

    /// A run is stopped once, but may be paused many times.
    fn proof(&self, signal: Signal) -> Proof {
        let occasion = match signal {
            Signal::Pause => self.pause,
            Signal::Resume => self.last_resume,
            Signal::Stop => None,
        };
        let since_1970 = occasion.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        let nanos = since_1970.unwrap_or_default().as_nanos();
        Proof::Effect(format!("cagents {} {} {nanos}", self.part, signal.name()).into())
    }

    /// What the run's state shows of the signals that it was sent.
    pub fn effects(&self, status: Status) -> Vec<(Proof, Stage)> {
        let ignored = || Stage::Failed("the run came to its end without obeying the signal".into());
        let pause = self.pause.and_then(|asked| {
            let is_since = status
                .paused_at
                .is_some_and(|paused| paused + PRECISION >= Time::from(asked));
            match status.state {
                _ if is_since => Some(Stage::Done),
                State::Paused => Some(Stage::Done),
                State::Finished if self.resume.is_none() => Some(ignored()),
                _ => None,
            }
        });
        let is_taken_up =
            self.last_resume.is_some() && self.resume.is_none() && self.pause.is_none();
        let resume = (is_taken_up && matches!(status.state, State::Going | State::Finished))
            .then_some(Stage::Done);
        let stop = match status.state {
            State::Stopped => Some(Stage::Done),
            State::Finished => self.stop.map(|_| ignored()),
            State::Going | State::Paused => None,
        };
        let stages = [
            (Signal::Pause, pause),
            (Signal::Resume, resume),
            (Signal::Stop, stop),
        ];
        stages
            .into_iter()
            .filter_map(|(signal, stage)| Some((self.proof(signal), stage?)))
            .collect()
    }
}
