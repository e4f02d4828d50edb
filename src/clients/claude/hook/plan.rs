//! Holds a teammate's plan until a person decides it, and keeps the teammate to planning meanwhile.

use std::path::{Component, PathBuf};

use serde::Deserialize;

use super::caller::{Caller, Who};
use super::wait_loop::{WaitLoop, now};
use super::{Event, Reply, tail};
use crate::files;
use crate::hold::{Answer, DashboardState, PendingRequest};
use crate::model::{Choice, HookResultId, Order, Request, RequestId, Route, Text};

pub const CHANGED: &str = "the plan changed while it waited";
pub const TRY_AGAIN: &str = "Do not start the work. Submit the plan again with ExitPlanMode.";

/// The client reads a plan's file again on release, so the file is what a person must be shown.
pub struct PlanFile {
    path: Option<PathBuf>,
    content: Option<String>,
    submitted: String,
}

impl PlanFile {
    pub fn of(event: &Event) -> std::io::Result<Self> {
        let submitted = event.input.text("plan").unwrap_or_default().into_owned();
        // Old clients do not say which file a plan came from.
        let find = || {
            let is_same = |path: &PathBuf| {
                path.metadata()
                    .is_ok_and(|file| file.len() == submitted.len() as u64)
                    && files::read_text(path).is_ok_and(|text| text.as_ref() == Some(&submitted))
            };
            files::list(&event.layout.plans())
                .filter(is_same)
                .max_by_key(|path| files::modified(path))
        };
        let path = event
            .input
            .text("planFilePath")
            .map(|path| PathBuf::from(&*path))
            .or_else(find);
        let mut file = Self {
            path,
            content: None,
            submitted,
        };
        file.reread()?;
        Ok(file)
    }

    /// Says whether it has changed.
    pub fn reread(&mut self) -> std::io::Result<bool> {
        let content = self.path.as_deref().map_or(Ok(None), files::read_text)?;
        Ok(std::mem::replace(&mut self.content, content) != self.content)
    }

    pub fn text(&self) -> &str {
        self.content.as_ref().unwrap_or(&self.submitted)
    }

    pub fn request(&self, caller: &Caller, event: &Event, route: Route) -> Request {
        let body = Text::new(self.text());
        let mut request = Request::plan(RequestId::default(), body, route);
        request.from = Some(caller.id().name());
        request.since = Some(now());
        request.details.mode = Some(mode_after_approval(caller, event));
        request
    }
}

/// The hook cannot see the lead's mode, only what the lead's transcript last recorded.
fn mode_after_approval(caller: &Caller, event: &Event) -> Text {
    let mut modes = match lead_transcript(caller, event) {
        Some(transcript) => tail::modes(&transcript),
        None => Vec::new(),
    };
    let rule = if caller.who == Who::Lead {
        modes.retain(|mode| mode.as_deref() != Some("plan"));
        "approval restores the mode from before planning"
    } else {
        "approval gives it the lead's mode"
    };
    let Some(Some(mode)) = modes.last() else {
        return format!("{rule}, which is not known").into();
    };
    let effect = match mode.as_str() {
        "default" => " (asks before edits)",
        "plan" => " (which gives a teammate default)",
        "acceptEdits" => " (edits without asking)",
        "bypassPermissions" => " (does anything without asking)",
        "auto" => " (a model decides what may run)",
        "dontAsk" => " (refuses what would ask)",
        _ => "",
    };
    Text::line(&format!("{rule}, last recorded as {mode}{effect}"))
}

fn lead_transcript(caller: &Caller, event: &Event) -> Option<PathBuf> {
    #[derive(Deserialize)]
    struct Session {
        #[serde(rename = "sessionId")]
        id: String,
    }
    let config = caller.config.as_ref()?;
    if !config
        .member(&caller.id().name())
        .is_some_and(|member| member.has_pane)
    {
        return Some(PathBuf::from(&*event.fields.text("transcript_path")?));
    }
    // `/clear` gives the lead a new session, which only the file of its process names.
    let current = config.lead_process.as_ref().and_then(|lead| {
        let file = event.layout.sessions().join(format!("{}.json", lead.pid));
        serde_json::from_str::<Session>(&files::read_text(&file).ok()??).ok()
    });
    let session = match current {
        Some(session) => session.id,
        None => config.lead_session.clone()?,
    };
    let folder = event.layout.transcripts(config.project.as_ref()?);
    files::child(&folder, &format!("{session}.jsonl")).ok()
}

pub fn hold(caller: &Caller, event: &Event, earlier: Option<&Order>) -> anyhow::Result<Reply> {
    if earlier.is_none()
        && (!caller.holds.plans || caller.run.dashboard_state() == DashboardState::Absent)
    {
        return Ok(Reply::Silence);
    }
    anyhow::ensure!(caller.has_run_config, "the team's run.json cannot be read");
    let (mut wait_loop, mut file) = (WaitLoop::begin(caller)?, PlanFile::of(event)?);
    let revision = if let Some(Order::Plan { revision, .. }) = earlier {
        revision.saturating_add(1)
    } else {
        1
    };
    let plan_file = file
        .path
        .as_ref()
        .map(|path| caller.run.relative_path(path));
    let new_order = || Order::Plan {
        member: caller.id(),
        revision,
        file: plan_file.clone(),
        since: now(),
    };
    let order = new_order();
    caller.run.give(&order)?;

    let call = event.call_id();
    let open = |file: &PlanFile, replaces| {
        PendingRequest::open(
            &caller.run,
            &Request {
                call: call.clone(),
                revision,
                replaces,
                ..file.request(caller, event, Route::Hook)
            },
        )
    };
    let mut pending = open(&file, None)?;
    let first_id = HookResultId::from(&pending.id);
    let answer = loop {
        let mut answer = wait_loop.round(|| pending.answer())?;
        if let Some(cause) = wait_loop.reason_to_give_up().filter(|_| answer.is_none()) {
            // The team's end takes the hold folder with it.
            answer = pending
                .withdraw(cause)
                .unwrap_or(None)
                .or(Some(Answer::Withdrawn {
                    because: cause.to_owned(),
                }));
        }
        let is_approval = |answer: &Answer| {
            matches!(
                answer,
                Answer::Chosen {
                    choice: Choice::Approve,
                    ..
                }
            )
        };
        if answer.as_ref().is_none_or(is_approval) && file.reread()? {
            // The new request is there before the old one goes, so the queue never looks empty.
            let revised = open(&file, Some(pending.id.clone()))?;
            answer = pending.withdraw(CHANGED)?;
            if answer.take_if(|answer| is_approval(answer)).is_some() {
                pending.void(CHANGED)?;
            }
            pending = revised;
        }
        match answer {
            Some(answer) => break answer,
            None => wait_loop.tell_lead_once(&first_id, || notice(&caller.id())),
        }
    };
    let reply = reply(answer);
    // Another plan under the same name may have been held or refused meanwhile, and its order stands.
    if reply.is_refusal() {
        _ = caller.run.give(&new_order());
    } else if caller.run.orders()?.0.contains(&order) {
        caller.run.lift(&order)?;
    }
    Ok(reply)
}

pub fn reply(answer: Answer) -> Reply {
    match answer {
        Answer::Chosen {
            choice: Choice::Approve,
            note,
        } => {
            let note = (!note.is_empty()).then(|| {
                format!("The person supervising this team approved your plan, and adds: {note}")
            });
            Reply::Allow { input: None, note }
        }
        Answer::Chosen { note, .. } => Reply::Deny(format!(
            "The person supervising this team rejected your plan:\n\n{note}\n\n\
             Do not start the work. Revise the plan, and submit it again with ExitPlanMode."
        )),
        Answer::Release => Reply::Silence,
        Answer::Dismiss => Reply::Halt(super::orders::LEAVING.to_owned()),
        Answer::Withdrawn { because } => Reply::Deny(format!(
            "Your plan was not approved: {because}. {TRY_AGAIN}"
        )),
    }
}

fn notice(name: &str) -> String {
    format!(
        "{name} is waiting for a person to review its plan in wavedeck, and is not stuck. Please tell your user: \
         they can run `wavedeck` in this project to decide it, or `wavedeck release` to stop holding plans."
    )
}

/// A refused plan leaves its author in plan mode, but that alone does not stop it working.
pub fn restrict(caller: &Caller, event: &Event, order: &Order) -> Reply {
    let Order::Plan { member, file, .. } = order else {
        return Reply::Silence;
    };
    if event.is_command() {
        return Reply::Ask(format!(
            "wavedeck: no person has approved the plan of {member}."
        ));
    }
    let Some(target) = event.edited_file() else {
        return Reply::Silence;
    };
    // Old clients do not name a plan's file, and give an in-process teammate a new one each turn.
    let may_be_its_plan = (file.is_none() || caller.is_on_old_client())
        && target.parent() == Some(&event.layout.plans())
        && target.extension().is_some_and(|found| found == "md");
    let leads_elsewhere =
        target.is_symlink() || target.components().any(|part| part == Component::ParentDir);
    let is_its_plan = file
        .as_ref()
        .is_some_and(|file| caller.run.absolute_path(file) == target);
    if !leads_elsewhere && (may_be_its_plan || is_its_plan) {
        return Reply::Silence;
    }
    Reply::Deny(
        "No person has approved your plan, so you may not edit anything but the plan. \
         Revise it, and submit it again with ExitPlanMode."
            .to_owned(),
    )
}
