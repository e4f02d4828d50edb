//! What stops a convoy as a whole: a failed check, a lost engine, and tasks that will never run.

use super::convoy::ConvoyState;
use super::convoy_list::{Convoy, ConvoyStatus, Resume};
use super::engine::LOCK_TIMEOUT;
use super::release::Release;
use crate::model::{Alert, AlertKind, Request, RequestKind, Route, TaskId, count, listed};

/// The convoy that is shown, while no engine is running.
pub struct StoppedConvoy<'a> {
    pub state: &'a ConvoyState,
    pub convoy: &'a Convoy,
    pub release: Release,
}

impl StoppedConvoy<'_> {
    fn resume(&self) -> Option<Resume> {
        self.state.convoys.resume(&self.convoy.id, self.release)
    }

    /// The request for a convoy whose checks failed.
    pub fn failed_checks(&self) -> Option<Request> {
        let convoy = self.convoy;
        if convoy.status != ConvoyStatus::ChecksFailed {
            return None;
        }
        let mut body = String::from(
            "A check on the whole convoy failed. OpenCastle 0.31 prints which one, and stores \
             neither that nor its output.\n",
        );
        for command in &self.state.checks {
            body += &format!("\n    {command}");
        }
        if let Some(resume) = self.resume() {
            body += &format!(
                "\n\nFix the cause, and run `{}` in the project to check again.",
                resume.command_line()
            );
        }
        Some(Request {
            since: convoy.finished,
            ..Request::new(
                format!("checks-{}", convoy.id).into(),
                RequestKind::Failure,
                format!("The checks of convoy {} failed", convoy.name).into(),
                body.into(),
                Route::Nowhere(
                    "OpenCastle decides a convoy's gates by itself; its page says what you can do",
                ),
            )
        })
    }

    /// The alert for a convoy that has work left and no engine.
    pub fn interrupted(&self) -> Option<Alert> {
        let convoy = self.convoy;
        if convoy.status != ConvoyStatus::Unfinished {
            return None;
        }
        let mut text = match self.state.lock {
            Some(_) => format!("Convoy {} was interrupted", convoy.name),
            None => format!("Convoy {} is unfinished and is not running", convoy.name),
        };
        if let Some(resume) = self.resume() {
            text += &format!(". To resume it, run `{}`", resume.command_line());
        }
        let episode = format!("{} {}", convoy.id, self.state.last_event_id);
        let alert = Alert::new(
            AlertKind::Interrupted,
            text,
            Vec::new(),
            Vec::new(),
            &episode,
        );
        // An engine in another container cannot be seen, and its heartbeats keep putting this off.
        Some(match &self.state.lock {
            Some(lock) => alert.after(lock.heartbeat, LOCK_TIMEOUT),
            None => alert,
        })
    }
}

/// The alert for the skipped tasks of the convoy that is shown.
pub fn skipped(state: &ConvoyState, release: Release) -> Option<Alert> {
    let text = skipped_warning(state, release)?;
    let episode = &state.shown()?.id;
    Some(Alert::new(
        AlertKind::Skipped,
        text,
        state.skipped_tasks(),
        Vec::new(),
        episode,
    ))
}

/// A sentence without its full stop, or `None` if no task of the shown convoy was skipped.
pub fn skipped_warning(state: &ConvoyState, release: Release) -> Option<String> {
    let skipped: Vec<TaskId> = state.skipped_tasks();
    if skipped.is_empty() {
        return None;
    }
    let tasks = format!(
        "{} ({})",
        count(skipped.len(), "skipped task"),
        listed(&skipped)
    );
    Some(if release == Release::Run {
        format!(
            "{tasks} will never run, even after a retry. That work needs a new convoy, with new task ids"
        )
    } else {
        format!("{tasks} did not run")
    })
}
