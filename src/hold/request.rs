//! One request, from both sides: the agent that waits on it and the person who answers it.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use super::run::{HoldFolder, load};
use crate::files::{self, Durability};
use crate::model::{Choice, Digest, Request, Route, Text};

pub(super) const UNHEARD: &str = "its hook ended before it could pass the answer on";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Chosen {
        choice: Choice,
        note: String,
    },
    /// Refused, and the agent's turn is ended so that it can read its inbox.
    Dismiss,
    /// The person ended all holding.
    Release,
    /// The hook's own answer, which keeps a late one from a person from seeming to count.
    Withdrawn {
        because: String,
    },
}

impl Answer {
    fn as_outcome(&self) -> String {
        match self {
            Self::Chosen {
                choice: Choice::Approve,
                ..
            } => "has already been approved".to_owned(),
            Self::Chosen {
                choice: Choice::Reject,
                ..
            }
            | Self::Dismiss => "has already been rejected".to_owned(),
            Self::Chosen { choice, .. } => format!("has already been answered ({choice})"),
            Self::Release => "has already been released".to_owned(),
            Self::Withdrawn { because } => format!("is no longer waiting: {because}"),
        }
    }
}

/// A request that has been put before a person. A hook's lasts only as long as this does.
#[derive(Debug)]
pub struct PendingRequest {
    run: HoldFolder,
    pub id: Text,
    lock: Option<File>,
}

impl PendingRequest {
    /// The request is given its id here.
    pub fn open(run: &HoldFolder, request: &Request) -> io::Result<Self> {
        let salted = [
            &*serde_json::to_string(request)?,
            &std::process::id().to_string(),
        ]
        .concat();
        let id = Text::from(
            Digest::of([&*salted]).short_id(request.kind.name().chars().next().unwrap_or('r')),
        );
        let lock = files::create_new(
            &run.request_path(&id),
            &serde_json::to_vec(&Request {
                id: id.clone(),
                ..request.clone()
            })?,
        )?;
        Ok(Self {
            run: run.clone(),
            id,
            lock: request.is_held().then_some(lock),
        })
    }

    pub fn answer(&self) -> io::Result<Option<Answer>> {
        load(&self.run.answer_path(&self.id))
    }

    pub fn run_has_ended(&self) -> bool {
        self.run
            .run_config()
            .is_none_or(|run_config| !run_config.home.exists())
    }

    /// Closes the request, unless a person got there first; then their answer is returned.
    pub fn withdraw(&self, because: &str) -> io::Result<Option<Answer>> {
        self.run.claim(
            &self.id,
            &Answer::Withdrawn {
                because: because.to_owned(),
            },
        )
    }

    /// Closes the request, and says that any answer already given will not be honoured.
    pub fn void(&self, because: &str) -> io::Result<()> {
        match self.withdraw(because)? {
            Some(_) => files::replace(
                &self.run.word_path(&self.id),
                because.as_bytes(),
                Durability::Cached,
            ),
            None => Ok(()),
        }
    }
}

impl Drop for PendingRequest {
    /// A mark that needs no space on the disk.
    fn drop(&mut self) {
        self.lock
            .iter()
            .for_each(|file| _ = file.set_permissions(Permissions::from_mode(0o400)));
    }
}

impl HoldFolder {
    fn request_path(&self, id: &str) -> PathBuf {
        self.path("waiting").join(format!("{id}.json"))
    }

    fn answer_path(&self, id: &str) -> PathBuf {
        self.path("answers").join(format!("{id}.json"))
    }

    pub(super) fn is_answered(&self, id: &str) -> bool {
        self.answer_path(id).exists()
    }

    pub(super) fn is_waiting(&self, request: &Request) -> bool {
        (request.route == Route::Asker || files::is_locked(&self.request_path(&request.id)))
            && !self.is_answered(&request.id)
    }

    /// Whether a request's hook was killed. `None` while it runs.
    pub(super) fn was_killed(&self, id: &str) -> Option<bool> {
        let path = self.request_path(id);
        let is_unmarked = || {
            path.metadata()
                .is_ok_and(|file| !file.permissions().readonly())
        };
        let is_a_hooks = || {
            load::<Request>(&path)
                .ok()
                .flatten()
                .is_some_and(|request| request.is_held())
        };
        (!files::is_locked(&path)).then(|| is_unmarked() && is_a_hooks())
    }

    /// Returns the earlier answer when there is one.
    fn claim(&self, id: &str, answer: &Answer) -> io::Result<Option<Answer>> {
        match files::create_new(&self.answer_path(id), &serde_json::to_vec(answer)?) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                load(&self.answer_path(id))
            }
            made => made.map(|_| None),
        }
    }

    /// Why a request that this run once had cannot be answered.
    pub(super) fn fate(&self, id: &str) -> Option<String> {
        let id = Some(id).filter(|id| id.bytes().all(|byte| byte.is_ascii_alphanumeric()))?;
        load(&self.request_path(id))
            .ok()?
            .filter(|request| !self.is_waiting(request))?;
        let voided = files::read_text(&self.word_path(id)).ok().flatten();
        let answer = voided
            .map(|because| Answer::Withdrawn { because })
            .or_else(|| load(&self.answer_path(id)).ok()?);
        let outcome = answer.unwrap_or_else(|| Answer::Withdrawn {
            because: "its hook has ended".to_owned(),
        });
        Some(format!("request {id} {}", outcome.as_outcome()))
    }

    /// Gives an answer, and learns from the hook whether it stands.
    pub(super) fn settle(&self, id: &str, answer: &Answer) -> anyhow::Result<()> {
        const HOOK_REACTS_WITHIN: Duration = Duration::from_millis(200);
        if let Some(fate) = self.fate(id) {
            bail!(fate);
        }
        if let Some(earlier) = self.claim(id, answer).context("cannot write the answer")? {
            bail!("request {id} {}", earlier.as_outcome());
        }
        let started = Instant::now();
        while files::is_locked(&self.request_path(id)) && started.elapsed() < HOOK_REACTS_WITHIN {
            std::thread::sleep(Duration::from_millis(1));
        }
        // The answer is written by now, so failing to read the word must not make it seem to have failed.
        let word = files::read_text(&self.word_path(id)).unwrap_or(None);
        match word.or_else(|| self.was_killed(id)?.then(|| UNHEARD.to_owned())) {
            Some(because) => bail!("request {id} is no longer waiting: {because}"),
            None => Ok(()),
        }
    }
}
