//! Permissions, questions and the lead's own plan: answerable here while a dashboard is open,
//! and otherwise handed back to the client's own dialog.

use serde_json::{Map, Value, json};

use super::caller::{Caller, Who};
use super::plan::{self, PlanFile};
use super::wait_loop::{WaitLoop, now};
use super::{Event, Reply, permission, urgent};
use crate::clients::claude::call;
use crate::clients::claude::transcript::Transcript;
use crate::files::Object;
use crate::hold::{Answer, DashboardState, PendingRequest};
use crate::model::{
    CallId, Choice, HookResultId, Request, RequestId, RequestKind, Route, Text, Time,
};
use crate::sources::fields::Fields;

/// How many rounds a call may take to appear in its transcript.
const FLUSH_ROUNDS: usize = 3;

pub fn dialog(caller: &Caller, event: &Event) -> anyhow::Result<Reply> {
    event.ensure_plain()?;
    if event.is_question() {
        return questions(caller, event);
    }
    if event.is_plan() {
        return if matches!(caller.who, Who::Teammate(_)) {
            Ok(Reply::Silence)
        } else {
            own_plan(caller, event)
        };
    }
    let request = permission::request(caller, event, &caller.orders()?);
    let answer = match put(caller, event, vec![request], || Ok(None))? {
        Outcome::Answered(mut answers) => answers.pop(),
        Outcome::HandedBack => None,
        Outcome::Interrupted(refusal) => return Ok(refusal),
    };
    let Some(Answer::Chosen { choice, note }) = answer else {
        return Ok(unanswered(answer));
    };
    let denial = "The person supervising this team denied this call";
    Ok(if choice == Choice::Allow {
        Reply::ALLOW
    } else if note.is_empty() {
        Reply::Deny(denial.to_owned())
    } else {
        Reply::Deny(format!("{denial}: {}", Text::new(&note)))
    })
}

fn unanswered(answer: Option<Answer>) -> Reply {
    if answer == Some(Answer::Dismiss) {
        Reply::Halt(super::orders::LEAVING.to_owned())
    } else {
        Reply::Silence
    }
}

/// Read before a person is asked, since an answer that needs it is of no use without it.
fn own_input(event: &Event) -> serde_json::Result<Value> {
    serde_json::from_str(
        event
            .fields
            .get("tool_input")
            .map_or("{}", |input| input.raw()),
    )
}

fn own_plan(caller: &Caller, event: &Event) -> anyhow::Result<Reply> {
    let mut input = own_input(event)?;
    let mut file = PlanFile::of(event)?;
    // Old clients take the plan from its file, whatever input they are given.
    let carries_note = !caller.is_on_old_client();
    let request_for = |file: &PlanFile| {
        let mut request = file.request(caller, event, Route::Prompt);
        request.details.carries_note = carries_note;
        request
    };
    let request = request_for(&file);
    let mut was_revised = false;
    let revised = || {
        if !file.reread()? {
            return Ok(None);
        }
        was_revised = true;
        Ok(Some(request_for(&file)))
    };
    let Outcome::Answered(mut answers) = put(caller, event, vec![request], revised)? else {
        return Ok(Reply::Silence);
    };
    let reply = answers.pop().map_or(Reply::Silence, plan::reply);
    let Reply::Allow { note, .. } = reply else {
        return Ok(reply);
    };
    // A dialog's reply has no room for a note, but the model is given the plan as it was approved.
    if let Some(fields) = input.as_object_mut() {
        if carries_note && let Some(note) = note {
            let plan = format!("{}\n\n{note}\n", file.text().trim_end());
            fields.insert("plan".to_owned(), plan.into());
        } else if was_revised {
            fields.insert("plan".to_owned(), file.text().into());
        }
    }
    // Without the input, the dialog stays open.
    Ok(Reply::Allow {
        input: Some(input),
        note: None,
    })
}

/// Each question is a request of its own, and the agent hears once all are answered.
pub fn questions(caller: &Caller, event: &Event) -> anyhow::Result<Reply> {
    let mut input = own_input(event)?;
    let questions: Vec<Object> = event
        .input
        .list("questions")
        .into_iter()
        .filter_map(|question| question.object())
        .collect();
    let requests = (1..)
        .zip(&questions)
        .map(|(number, question)| request(question, number, questions.len()))
        .collect();
    let Outcome::Answered(answers) = put(caller, event, requests, || Ok(None))? else {
        return Ok(Reply::Silence);
    };

    let mut given = Map::new();
    for (question, answer) in questions.iter().zip(answers) {
        let Answer::Chosen { choice, note } = answer else {
            return Ok(unanswered(Some(answer)));
        };
        let options = question.list("options");
        let label = |number: &usize| options.get(number.wrapping_sub(1))?.object()?.text("label");
        let picked = choice
            .numbers()
            .iter()
            .filter_map(label)
            .collect::<Vec<_>>()
            .join(", ");
        let text = match choice {
            Choice::Defer => "The person would rather not say. Use your own judgement.".to_owned(),
            _ if picked.is_empty() || note.is_empty() => picked + &note,
            _ => format!("{picked} ({note})"),
        };
        given.insert(
            question.text("question").unwrap_or_default().into_owned(),
            text.into(),
        );
    }
    let Some(fields) = input.as_object_mut().filter(|_| !given.is_empty()) else {
        return Ok(Reply::Silence);
    };
    fields.insert("answers".to_owned(), json!(given));
    Ok(Reply::Allow {
        input: Some(input),
        note: None,
    })
}

fn request(question: &Object, number: usize, total: usize) -> Request {
    let option = |option: Object| {
        let label = option.label(&["label"]).unwrap_or_default();
        option
            .label(&["description"])
            .map_or(label.clone(), |about| format!("{label} — {about}").into())
    };
    let options: Vec<Text> = question
        .list("options")
        .into_iter()
        .map(|found| option(found.object().unwrap_or_default()))
        .collect();
    let text = question.prose(&["question"]).unwrap_or_default();
    let place = if total > 1 {
        format!(" ({number} of {total})")
    } else {
        String::new()
    };
    let listed: String = (1..)
        .zip(&options)
        .map(|(number, option)| format!("\n{number}. {option}"))
        .collect();
    let title = format!("{}{place}", text.headline()).into();
    let request = Request::new(
        RequestId::default(),
        RequestKind::Question,
        title,
        format!("{text}\n{listed}").into(),
        Route::Prompt,
    );
    Request {
        options,
        several: question.flag("multiSelect") == Some(true),
        ..request
    }
}

enum Outcome {
    /// An answer for each request.
    Answered(Vec<Answer>),
    /// The client's own dialog decides.
    HandedBack,
    /// An urgent message came first, and this refusal carries it.
    Interrupted(Reply),
}

fn is_held(caller: &Caller, event: &Event) -> bool {
    let is_wanted = if event.is_question() {
        caller.holds.questions
    } else if event.is_plan() {
        caller.holds.plans
    } else {
        caller.holds.permissions
    };
    is_wanted && caller.run.dashboard_state() == DashboardState::Present && !caller.is_alone()
}

/// Waits for an answer to each request.
/// `revised` gives a request to put in their place, when what they show has changed.
fn put(
    caller: &Caller,
    event: &Event,
    requests: Vec<Request>,
    mut revised: impl FnMut() -> std::io::Result<Option<Request>>,
) -> anyhow::Result<Outcome> {
    if !is_held(caller, event) {
        return Ok(Outcome::HandedBack);
    }
    let mut wait_loop = WaitLoop::begin(caller)?;
    let mut transcript = Transcript::of_tail(caller.transcript.clone());
    let call = event
        .call_id()
        .or_else(|| find_call(&mut transcript, event, &wait_loop));
    // Looked at before anyone can know of the request, so that no answer is too quick to be seen.
    let mut was_pending = is_pending(&mut transcript, call.as_ref());
    let asked = now();
    let open = |place: i64, mut request: Request| {
        request.from = Some(caller.id().name());
        request.call = call.clone();
        // A millisecond apart, so that several are listed in order.
        request.since = Some(Time(asked.0 + place));
        PendingRequest::open(&caller.run, &request)
    };
    let mut pending = Vec::new();
    for (place, request) in (0..).zip(requests) {
        pending.push(open(place, request)?);
    }
    let is_permission = !event.is_plan() && !event.is_question();

    loop {
        let answers = wait_loop.round(|| all_answers(&pending))?;
        // The client leaves the hook running when its own dialog is answered first.
        if is_pending(&mut transcript, call.as_ref()) {
            was_pending = true;
        } else if was_pending {
            void_all(&pending, "it was answered in the client's own terminal")?;
            return Ok(Outcome::HandedBack);
        }
        if let Some(mut request) = revised()? {
            // The new request is there before the old one goes, so the queue never looks empty.
            request.replaces = pending.first().map(|old| old.id.clone());
            let old = std::mem::replace(&mut pending, vec![open(0, request)?]);
            void_all(&old, plan::CHANGED)?;
            continue;
        }
        let is_refused = answers.iter().flatten().any(is_refusal);
        if is_permission
            && !is_refused
            && let Some(refusal) = urgent::interrupt(caller, call.as_ref())
        {
            // The messages are claimed by now, so the refusal must go out whatever else fails.
            _ = void_all(&pending, "its call was refused for an urgent message");
            return Ok(Outcome::Interrupted(refusal));
        }
        if let Some(answers) = answers {
            return Ok(Outcome::Answered(answers));
        }
        if let Some(cause) = wait_loop.reason_to_give_up() {
            void_all(&pending, cause)?;
            return Ok(Outcome::HandedBack);
        }
        if caller.run.dashboard_state() != DashboardState::Present {
            void_all(&pending, "it was handed back to the client's own dialog")?;
            return Ok(Outcome::HandedBack);
        }
        // The lead's own dialog is on its screen already.
        if let (Who::Teammate(name), Some(first)) = (&caller.who, pending.first()) {
            wait_loop.tell_lead_once(&HookResultId::from(&first.id), || notice(name, event));
        }
    }
}

fn is_refusal(answer: &Answer) -> bool {
    match answer {
        Answer::Chosen { choice, .. } => !choice.lets_through(),
        Answer::Dismiss => true,
        Answer::Release | Answer::Withdrawn { .. } => false,
    }
}

/// Whether the transcript shows the call, neither started nor finished.
fn is_pending(transcript: &mut Transcript, call: Option<&CallId>) -> bool {
    transcript.catch_up();
    let calls = &transcript.activity.calls;
    calls
        .iter()
        .any(|open| Some(&open.id) == call && !open.has_started)
}

/// `None` until every request has its answer.
fn all_answers(pending: &[PendingRequest]) -> std::io::Result<Option<Vec<Answer>>> {
    pending.iter().map(PendingRequest::answer).collect()
}

fn void_all(pending: &[PendingRequest], cause: &str) -> std::io::Result<()> {
    for request in pending {
        request.void(cause)?;
    }
    Ok(())
}

fn notice(name: &str, event: &Event) -> String {
    let what = if event.is_question() {
        "question"
    } else {
        "request for permission"
    };
    format!(
        "{name} is waiting for a person to answer its {what} in wavedeck, and is not stuck. Please tell your user: \
         they can answer it in the dashboard, or quit that to be asked here."
    )
}

/// A dialog's event does not say which call it is for, but the caller's transcript does.
fn find_call(transcript: &mut Transcript, event: &Event, wait_loop: &WaitLoop) -> Option<CallId> {
    let input = own_input(event).ok()?;
    for round in 0..=FLUSH_ROUNDS {
        transcript.catch_up();
        let open: Vec<_> = transcript
            .activity
            .calls
            .iter()
            .filter(|call| *call.tool == *event.tool && !call.has_started)
            .collect();
        let same = open.iter().find(|call| {
            serde_json::from_str::<Value>(&call.input).is_ok_and(|theirs| theirs == input)
        });
        // The client may tidy a call's input before it asks.
        let alike = open
            .iter()
            .find(|open| open.target == call::target(&event.input));
        match same.or(alike) {
            Some(call) => return Some(call.id.clone()),
            None if round < FLUSH_ROUNDS => wait_loop.rest(),
            None => {}
        }
    }
    None
}
