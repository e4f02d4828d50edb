//! One request, from both sides: the agent that waits on it and the person who answers it.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};

use super::Answer;
use super::folder::{ANSWERS, HoldFolder, WAITING};
use crate::files::{self, Durability};
use crate::model::{Choice, Digest, HookResultId, Request, RequestId, Route};

pub(super) const HOOK_DIED: &str = "the agent stopped waiting before the answer reached it";
pub(super) const RESULT_EXTENSION: &str = "result";

/// What became of the hook that raised a request.
#[derive(Debug, PartialEq)]
pub(super) enum HookProcess {
    Running,
    /// It ended by itself, or the request never had a hook.
    Finished,
    Killed,
}

/// Completes "request p1a2b3 …", for someone whose answer came too late.
fn too_late(earlier: &Answer) -> String {
    match earlier {
        Answer::Chosen {
            choice: Choice::Approve,
            ..
        } => "has already been approved".to_owned(),
        Answer::Chosen {
            choice: Choice::Reject,
            ..
        }
        | Answer::Dismiss => "has already been rejected".to_owned(),
        Answer::Chosen { choice, .. } => format!("has already been answered ({choice})"),
        Answer::Release => "has already been released".to_owned(),
        Answer::Withdrawn { because } => format!("is no longer waiting: {because}"),
    }
}

/// A request that has been put before a person. A hook's request is open only while this
/// value lives.
#[derive(Debug)]
pub struct PendingRequest {
    run: HoldFolder,
    pub id: RequestId,
    lock: Option<File>,
}

impl PendingRequest {
    /// The request is given its id here.
    pub fn open(run: &HoldFolder, request: &Request) -> io::Result<Self> {
        let content = serde_json::to_string(request)?;
        let digest = Digest::of([&*content, &std::process::id().to_string()]);
        let prefix = request.kind.name().chars().next().unwrap_or('r');
        let id = RequestId::from(digest.short_id(prefix));
        let stored = Request {
            id: id.clone(),
            ..request.clone()
        };
        let lock = files::create_new(&run.request_path(&id), &serde_json::to_vec(&stored)?)?;
        Ok(Self {
            run: run.clone(),
            id,
            lock: request.is_held().then_some(lock),
        })
    }

    pub fn answer(&self) -> io::Result<Option<Answer>> {
        files::load_json(&self.run.answer_path(&self.id))
    }

    pub fn run_has_ended(&self) -> bool {
        !self.run.exists() || self.run.has_ended()
    }

    /// Closes the request, unless a person got there first; then their answer is returned.
    pub fn withdraw(&self, because: &str) -> io::Result<Option<Answer>> {
        self.run.write_answer(
            &self.id,
            &Answer::Withdrawn {
                because: because.to_owned(),
            },
        )
    }

    /// Closes the request, and says that any answer already given will not be honoured.
    pub fn void(&self, because: &str) -> io::Result<()> {
        if self.withdraw(because)?.is_some() {
            let result = self.run.result_path(&HookResultId::from(&self.id));
            files::replace(&result, because.as_bytes(), Durability::Cached)?;
        }
        Ok(())
    }
}

impl Drop for PendingRequest {
    /// Records a clean exit by making the file read-only, which works even on a full disk.
    fn drop(&mut self) {
        if let Some(file) = &self.lock {
            _ = file.set_permissions(Permissions::from_mode(0o400));
        }
    }
}

impl HoldFolder {
    fn request_path(&self, id: &RequestId) -> PathBuf {
        self.path(WAITING).join(format!("{id}.json"))
    }

    fn answer_path(&self, id: &RequestId) -> PathBuf {
        self.path(ANSWERS).join(format!("{id}.json"))
    }

    pub(super) fn result_path(&self, id: &HookResultId) -> PathBuf {
        self.path(ANSWERS).join(format!("{id}.{RESULT_EXTENSION}"))
    }

    /// True for only the first caller with this id, among all hooks.
    pub fn is_first_to_tell(&self, id: &HookResultId) -> bool {
        files::create_new(&self.path(ANSWERS).join(format!("{id}.notified")), b"").is_ok()
    }

    pub(super) fn is_answered(&self, id: &RequestId) -> bool {
        self.answer_path(id).exists()
    }

    pub(super) fn is_waiting(&self, request: &Request) -> bool {
        (request.route == Route::Asker || files::is_locked(&self.request_path(&request.id)))
            && !self.is_answered(&request.id)
    }

    pub(super) fn hook_process(&self, id: &RequestId) -> HookProcess {
        let path = self.request_path(id);
        if files::is_locked(&path) {
            return HookProcess::Running;
        }
        let is_writable = path
            .metadata()
            .is_ok_and(|file| !file.permissions().readonly());
        if is_writable
            && matches!(files::load_json::<Request>(&path), Ok(Some(request)) if request.is_held())
        {
            HookProcess::Killed
        } else {
            HookProcess::Finished
        }
    }

    /// Writes an answer unless the request has one. In that case the earlier answer is returned.
    fn write_answer(&self, id: &RequestId, answer: &Answer) -> io::Result<Option<Answer>> {
        match files::create_new(&self.answer_path(id), &serde_json::to_vec(answer)?) {
            Ok(_) => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                files::load_json(&self.answer_path(id))
            }
            Err(error) => Err(error),
        }
    }

    /// Why the hook did not honour the answer to a request, if it has said so.
    fn why_void(&self, id: &RequestId) -> Option<String> {
        files::read_text(&self.result_path(&id.into())).ok()?
    }

    /// Why a request that this run once had cannot be answered.
    pub(super) fn why_closed(&self, id: &RequestId) -> Option<String> {
        // The id was typed by a person, and becomes part of a path.
        if !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return None;
        }
        let request = files::load_json(&self.request_path(id)).ok()??;
        if self.is_waiting(&request) {
            return None;
        }
        let answer = match (self.why_void(id), files::load_json(&self.answer_path(id))) {
            (Some(because), _) => Answer::Withdrawn { because },
            (None, Ok(Some(answer))) => answer,
            (None, _) => Answer::Withdrawn {
                because: "the agent has stopped waiting".to_owned(),
            },
        };
        Some(format!("\"{}\" {}", request.title, too_late(&answer)))
    }

    /// Gives an answer, and waits a moment to learn from the hook whether the answer stands.
    pub(super) fn answer(&self, id: &RequestId, answer: &Answer) -> anyhow::Result<()> {
        const HOOK_REACTS_WITHIN: Duration = Duration::from_millis(200);
        if let Some(reason) = self.why_closed(id) {
            bail!(reason);
        }
        let earlier = self
            .write_answer(id, answer)
            .context("cannot write the answer")?;
        if let Some(earlier) = earlier {
            bail!("request {id} {}", too_late(&earlier));
        }
        let hook_has_let_go = || !files::is_locked(&self.request_path(id));
        files::retry(
            HOOK_REACTS_WITHIN,
            Duration::from_millis(1),
            hook_has_let_go,
            |&has| has,
        );
        if let Some(because) = self.why_void(id) {
            bail!("request {id} is no longer waiting: {because}");
        }
        if self.hook_process(id) == HookProcess::Killed {
            bail!("request {id} is no longer waiting: {HOOK_DIED}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::Client;
    use super::*;

    fn open_plan(run: &HoldFolder) -> PendingRequest {
        let plan = Request::plan(RequestId::default(), "# Cart".into(), Route::Hook);
        PendingRequest::open(run, &plan).unwrap()
    }

    #[test]
    fn the_first_answer_stands() {
        let client = Client::new();
        let run = client.run(1);
        let pending = open_plan(&run);
        assert_eq!(run.why_closed(&pending.id), None);
        run.answer(&pending.id, &Answer::Release).unwrap();

        let late = run.answer(&pending.id, &Answer::Dismiss).unwrap_err();
        assert!(late.to_string().ends_with("has already been released"));
        assert_eq!(pending.withdraw("too late").unwrap(), Some(Answer::Release));
    }

    #[test]
    fn an_answer_that_the_hook_voids_says_why() {
        let client = Client::new();
        let run = client.run(1);
        let pending = open_plan(&run);
        run.write_answer(&pending.id, &Answer::Release).unwrap();
        pending.void("the plan changed").unwrap();
        let reason = run.why_closed(&pending.id).unwrap();
        assert!(reason.ends_with("the plan changed"));
    }

    #[test]
    fn a_killed_hook_is_told_from_one_that_finished() {
        let client = Client::new();
        let run = client.run(1);
        let pending = open_plan(&run);
        let id = pending.id.clone();
        assert_eq!(run.hook_process(&id), HookProcess::Running);
        pending.lock.as_ref().unwrap().unlock().unwrap();
        assert_eq!(run.hook_process(&id), HookProcess::Killed);
        drop(pending);
        assert_eq!(run.hook_process(&id), HookProcess::Finished);
    }
}
