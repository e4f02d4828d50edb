//! Keeps one of the client's prompts waiting in wavedeck: a permission, questions or the lead's
//! own plan. Whenever no person answers here, the prompt is handed back to the client.

use std::io;
use std::time::Duration;

use serde_json::Value;

use super::event::Event;
use super::reply::Reply;
use super::supervised_call::SupervisedCall;
use super::{dialog, now, plan_file, urgent, wording};
use crate::clients::claude::call::target;
use crate::clients::claude::transcript::Transcript;
use crate::files;
use crate::hold::{Answer, Notice, PendingRequest, Wait};
use crate::model::{CallId, Request, RequestKind, Time};
use crate::rules::call::session::{self, Place};
use crate::rules::call::{Dialog, Who, prompt as rules};

/// The client may run the hook before it has written the call to the transcript.
const CALL_IS_WRITTEN_WITHIN: Duration = Duration::from_millis(300);
const LOOK_EVERY: Duration = Duration::from_millis(100);

const HANDED_BACK: &str = "it was handed back to Claude Code's own dialog";

pub enum Outcome {
    /// An answer for each request.
    Answered(Vec<Answer>),
    /// Silence, which hands the prompt back, or the refusal that delivers an urgent message.
    Unanswered(Reply),
}

/// Gives a request to put in place of the waiting one, when the plan that it shows has changed.
pub type RevisedPlan<'a> = &'a mut dyn FnMut() -> io::Result<Option<Request>>;

/// Waits for an answer to each request. They are all of one kind.
pub fn hold(
    call: &SupervisedCall,
    requests: Vec<Request>,
    revised_plan: Option<RevisedPlan>,
) -> anyhow::Result<Outcome> {
    let Some(kind) = requests.first().map(|request| request.kind) else {
        return Ok(Outcome::Unanswered(Reply::Silence));
    };
    let wait_loop = call.wait_loop()?;
    let mut transcript = Transcript::of_tail(call.agent.transcript.clone());
    let mut call = call.clone();
    if call.id.is_none() {
        call.id = find_call(&mut transcript, call.event);
    }
    let mut prompt = HeldPrompt {
        call,
        kind,
        asked: now(),
        pending: Vec::new(),
        revised_plan,
        transcript,
        was_seen_waiting: false,
        has_seen_dialog: false,
    };
    // Looked at before anyone can know of the request, so that no answer is too quick to be seen.
    prompt.was_seen_waiting = prompt.is_waiting_in_transcript();
    prompt.has_seen_dialog = dialog::is_open(prompt.call.event) == Some(true);
    prompt.pending = prompt.open(requests)?;
    wait_loop.run(&mut prompt)
}

struct HeldPrompt<'a, 'r> {
    call: SupervisedCall<'a>,
    kind: RequestKind,
    asked: Time,
    pending: Vec<PendingRequest>,
    revised_plan: Option<RevisedPlan<'r>>,
    transcript: Transcript,
    was_seen_waiting: bool,
    has_seen_dialog: bool,
}

impl Wait for HeldPrompt<'_, '_> {
    type Outcome = Outcome;

    fn requests(&self) -> &[PendingRequest] {
        &self.pending
    }

    fn check(&mut self, answers: Option<Vec<Answer>>) -> anyhow::Result<Option<Outcome>> {
        // The client leaves the hook running when its own prompt is answered first.
        if self.was_answered_in_client() {
            return self
                .give_up("it was answered in Claude Code's own terminal")
                .map(Some);
        }
        if self.hand_back_if_told()? {
            return Ok(Some(Outcome::Unanswered(Reply::Silence)));
        }
        if self.replace_changed_plan()? {
            return Ok(None);
        }
        if rules::can_be_interrupted(self.kind, answers.as_deref().unwrap_or_default())
            && let Some(refusal) = urgent::interrupt(&self.call)
        {
            // The messages are claimed by now, so the refusal must go out whatever else fails.
            _ = void_all(&self.pending, "an urgent message interrupted its tool call");
            return Ok(Some(Outcome::Unanswered(refusal)));
        }
        if let Some(answers) = answers {
            return Ok(Some(Outcome::Answered(answers)));
        }
        if !rules::can_wait(self.call.agent.run.dashboard_state()) {
            return self.give_up(HANDED_BACK).map(Some);
        }
        Ok(None)
    }

    fn give_up(&mut self, cause: &str) -> anyhow::Result<Outcome> {
        void_all(&self.pending, cause)?;
        Ok(Outcome::Unanswered(Reply::Silence))
    }

    fn notice(&self) -> Option<Notice> {
        let caller = &self.call.agent.caller;
        // The lead's own prompt is on its screen already.
        if caller.who != Who::Teammate {
            return None;
        }
        Some(Notice {
            about: (&self.pending.first()?.id).into(),
            text: wording::prompt_notice(&caller.id, self.kind),
        })
    }
}

impl HeldPrompt<'_, '_> {
    fn open(&self, requests: Vec<Request>) -> io::Result<Vec<PendingRequest>> {
        let agent = self.call.agent;
        let caller = &agent.caller;
        let is_in_both =
            session::place_of_prompt(caller, agent.holds, &agent.orders()?) == Place::Both;
        let mut pending = Vec::new();
        for (place, mut request) in (0..).zip(requests) {
            request.from = Some(agent.caller.id.name());
            request.call.clone_from(&self.call.id);
            request.details.subagent_id = caller.subagent.as_ref().map(|id| id.name());
            if is_in_both {
                request.notify_after = Some(self.asked + session::NOTIFY_AFTER);
            }
            // A millisecond apart, so that several are listed in order.
            request.since = Some(Time(self.asked.0 + place));
            pending.push(PendingRequest::open(&agent.run, &request)?);
        }
        Ok(pending)
    }

    /// Says whether a person has handed a request back. The client asks all of a call's questions
    /// together, so the others go back with it.
    fn hand_back_if_told(&self) -> io::Result<bool> {
        let mut others = Vec::new();
        for request in &self.pending {
            if !request.answer()?.is_some_and(|answer| answer.hands_back()) {
                others.push(request);
            }
        }
        if others.len() == self.pending.len() {
            return Ok(false);
        }
        for request in others {
            request.void(HANDED_BACK)?;
        }
        Ok(true)
    }

    /// Says whether the plan had changed. Any answer to its old text is then void.
    fn replace_changed_plan(&mut self) -> io::Result<bool> {
        let Some(revised_plan) = &mut self.revised_plan else {
            return Ok(false);
        };
        let Some(mut request) = revised_plan()? else {
            return Ok(false);
        };
        request.replaces = self.pending.first().map(|old| old.id.clone());
        // The new request is there before the old one goes, so the queue never looks empty.
        let revised = self.open(vec![request])?;
        let old = std::mem::replace(&mut self.pending, revised);
        void_all(&old, plan_file::CHANGED)?;
        Ok(true)
    }

    fn was_answered_in_client(&mut self) -> bool {
        if self.is_waiting_in_transcript() {
            self.was_seen_waiting = true;
        } else if self.was_seen_waiting {
            return true;
        }
        // No row marks the start of a workflow agent's call, so only its dialog's closing shows it.
        let caller = &self.call.agent.caller;
        if caller.subagent.is_none() || caller.dialog != Dialog::BesideHook {
            return false;
        }
        let is_open = dialog::is_open(self.call.event);
        self.has_seen_dialog |= is_open == Some(true);
        self.has_seen_dialog && is_open == Some(false)
    }

    /// Whether the transcript shows the call, neither started nor finished.
    fn is_waiting_in_transcript(&mut self) -> bool {
        self.transcript.catch_up();
        let mut open_calls = self.transcript.activity.calls.iter();
        open_calls.any(|open| Some(&open.id) == self.call.id.as_ref() && !open.has_started)
    }
}

fn void_all(pending: &[PendingRequest], cause: &str) -> io::Result<()> {
    for request in pending {
        request.void(cause)?;
    }
    Ok(())
}

/// A prompt's event does not say which call it is for, but the agent's transcript does.
fn find_call(transcript: &mut Transcript, event: &Event) -> Option<CallId> {
    let input = event.input.editable().ok()?;
    // The first reading can be slow, and must not use up the time that the client is given.
    transcript.catch_up();
    let look = || {
        transcript.catch_up();
        let open_calls = transcript.activity.calls.iter();
        let waiting = open_calls.filter(|call| *call.tool == *event.tool && !call.has_started);
        let same = waiting.clone().find(|call| {
            serde_json::from_str::<Value>(&call.input).is_ok_and(|theirs| theirs == input)
        });
        // The client may tidy a call's input before it asks.
        let alike = waiting
            .clone()
            .find(|call| call.target == target(event.input));
        Some(same.or(alike)?.id.clone())
    };
    files::retry(CALL_IS_WRITTEN_WITHIN, LOOK_EVERY, look, Option::is_some)
}
