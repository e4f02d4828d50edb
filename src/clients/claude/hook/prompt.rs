//! Permissions, questions and the lead's own plan: answerable here while a dashboard is open,
//! and otherwise handed back to the client's own dialog.

use serde_json::{Map, Value, json};

use super::caller::{Caller, Who};
use super::plan::{self, PlanFile};
use super::wait_loop::{WaitLoop, now};
use super::{Event, Reply, tamper};
use crate::clients::claude::call;
use crate::clients::claude::transcript::Transcript;
use crate::files::Object;
use crate::hold::{Answer, DashboardState, PendingRequest};
use crate::model::{Choice, Holds, Request, RequestKind, Route, Text, Time};
use crate::sources::fields::{Fields, sentence};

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
    let mut request = call::permission(&event.tool, &event.input, Route::Prompt);
    let orders = caller.orders()?;
    if orders.plan(&caller.name()).is_some() {
        request.body = format!(
            "{}\n\nNo person has approved the plan of {}.",
            request.body,
            caller.name()
        )
        .into();
    }
    if let Some(Reply::Ask(warning)) = tamper::check(caller, event, &orders) {
        request.body = format!("{}\n\n{warning}", request.body).into();
    }
    Ok(
        match put(caller, event, vec![request], || Ok(None))?.pop() {
            Some(Answer::Chosen {
                choice: Choice::Allow,
                ..
            }) => Reply::Allow {
                input: None,
                note: None,
            },
            Some(Answer::Chosen { note, .. }) => Reply::Deny(
                sentence(
                    "The person supervising this team denied this call",
                    Some(note.into()).filter(|note: &Text| !note.is_empty()),
                )
                .to_string(),
            ),
            other => unanswered(other),
        },
    )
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
    let (mut input, mut file) = (own_input(event)?, PlanFile::of(event)?);
    let request = file.request(caller, Route::Prompt);
    let mut was_revised = false;
    let revised = || {
        let has_changed = file.reread()?;
        was_revised |= has_changed;
        Ok(has_changed.then(|| file.request(caller, Route::Prompt)))
    };
    let answer = put(caller, event, vec![request], revised)?.pop();
    if let Some(plan) = input.get_mut("plan").filter(|_| was_revised) {
        *plan = file.text().into();
    }
    Ok(match answer.map_or(Reply::Silence, plan::reply) {
        // Without the input, the dialog stays open.
        Reply::Allow { .. } => Reply::Allow {
            input: Some(input),
            note: None,
        },
        reply => reply,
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
    let answers = put(caller, event, requests, || Ok(None))?;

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
        Text::default(),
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

/// Waits for an answer to each request. None at all means that they were handed back.
/// `revised` gives a request to put in their place, when what they show has changed.
fn put(
    caller: &Caller,
    event: &Event,
    requests: Vec<Request>,
    mut revised: impl FnMut() -> std::io::Result<Option<Request>>,
) -> anyhow::Result<Vec<Answer>> {
    let Holds {
        plans,
        permissions,
        questions,
        ..
    } = caller.holds;
    let is_wanted = if event.is_question() {
        questions
    } else if event.is_plan() {
        plans
    } else {
        permissions
    };
    if !is_wanted || caller.run.dashboard_state() != DashboardState::Present || caller.is_alone() {
        return Ok(Vec::new());
    }
    let mut wait_loop = WaitLoop::begin(caller)?;
    let mut transcript = Transcript::of_tail(caller.transcript.clone());
    let call = event
        .fields
        .label(&["tool_use_id"])
        .or_else(|| find_call(&mut transcript, event, &wait_loop));
    let mut is_pending = || {
        transcript.catch_up();
        transcript
            .activity
            .calls
            .iter()
            .any(|open| Some(&open.id) == call.as_ref() && !open.has_started)
    };
    // Looked at before anyone can know of the request, so that no answer is too quick to be seen.
    let mut was_pending = is_pending();
    let asked = now();
    let open = |(place, request): (i64, Request)| {
        // A millisecond apart, so that several are listed in order.
        let since = Some(Time(asked.0 + place));
        PendingRequest::open(
            &caller.run,
            &Request {
                from: Some(caller.name()),
                call: call.clone(),
                since,
                ..request
            },
        )
    };
    let mut pending_requests: Vec<PendingRequest> =
        (0..).zip(requests).map(open).collect::<Result<_, _>>()?;

    loop {
        let all_answers = || {
            Ok(pending_requests
                .iter()
                .map(PendingRequest::answer)
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .collect())
        };
        let answers: Option<Vec<Answer>> = wait_loop.round(all_answers)?;
        // The client leaves the hook running when its own dialog is answered first.
        let is_pending = is_pending();
        was_pending |= is_pending;
        let overtaken =
            (was_pending && !is_pending).then_some("it was answered in the client's own terminal");
        let abandoned = || {
            let is_attended = caller.run.dashboard_state() == DashboardState::Present;
            wait_loop
                .reason_to_give_up()
                .or((!is_attended).then_some("it was handed back to the client's own dialog"))
        };
        if let Some(request) = revised()?.filter(|_| overtaken.is_none()) {
            // The new request is there before the old one goes, so the queue never looks empty.
            let replaces = pending_requests.first().map(|pending| pending.id.clone());
            let new = vec![open((
                0,
                Request {
                    replaces,
                    ..request
                },
            ))?];
            std::mem::replace(&mut pending_requests, new)
                .iter()
                .try_for_each(|pending| pending.void(plan::CHANGED))?;
            continue;
        }
        match (
            overtaken.or_else(|| answers.is_none().then(abandoned)?),
            answers,
        ) {
            (Some(cause), _) => {
                return Ok(pending_requests
                    .iter()
                    .try_for_each(|pending| pending.void(cause))
                    .map(|()| Vec::new())?);
            }
            (None, Some(answers)) => return Ok(answers),
            (None, None) => {}
        }
        // The lead's own dialog is on its screen already.
        if let (Who::Teammate(name), Some(pending)) = (&caller.who, pending_requests.first()) {
            wait_loop.tell_lead_once(&pending.id, || notice(name, event));
        }
    }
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
fn find_call(transcript: &mut Transcript, event: &Event, wait_loop: &WaitLoop) -> Option<Text> {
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
