//! Keeps a plan waiting until a person decides it.

use std::{io, slice};

use super::plan_file::{self, CHANGED, PlanFile};
use super::prompt::{self, Outcome};
use super::reply::Reply;
use super::suggestion::PermissionUpdate;
use super::supervised_call::SupervisedCall;
use super::{now, wording};
use crate::hold::{Answer, Notice, PendingRequest, Wait};
use crate::model::{Grant, HookResultId, Order, Request, Route};
use crate::rules::call::{Verdict, answer};

/// Holds a teammate's plan, which the client would otherwise approve by itself.
pub fn hold(call: &SupervisedCall, revision: u32) -> anyhow::Result<Verdict> {
    let run = &call.agent.run;
    anyhow::ensure!(
        call.agent.has_run_config,
        "the team's run.json cannot be read"
    );
    let wait_loop = call.wait_loop()?;
    let file = PlanFile::of(call.event)?;
    let stored_path = file.path.as_ref().map(|path| run.relative_path(path));
    let new_order = || Order::Plan {
        member: call.agent.caller.id.clone(),
        revision,
        file: stored_path.clone(),
        since: now(),
    };
    let order = new_order();
    run.give(&order)?;

    let verdict = wait_loop.run(&mut HeldPlan::open(call, file, revision)?)?;
    // Another plan under the same name may have been held or decided meanwhile. So a refusal gives
    // the order afresh, and an approval lifts only the order of this plan.
    if verdict.is_refusal() {
        _ = run.give(&new_order());
    } else if run.orders()?.0.contains(&order) {
        run.lift(&order)?;
    }
    Ok(verdict)
}

struct HeldPlan<'a> {
    call: &'a SupervisedCall<'a>,
    file: PlanFile,
    revision: u32,
    pending: PendingRequest,
    /// The id of the first request, which a change to the file replaces.
    first_id: HookResultId,
}

impl<'a> HeldPlan<'a> {
    fn open(call: &'a SupervisedCall<'a>, file: PlanFile, revision: u32) -> io::Result<Self> {
        let pending = PendingRequest::open(&call.agent.run, &request(call, &file, revision))?;
        Ok(Self {
            call,
            file,
            revision,
            first_id: HookResultId::from(&pending.id),
            pending,
        })
    }

    /// Puts the file's new text before the person. A refusal of the old text stands, and is returned.
    fn replace_request(&mut self) -> io::Result<Option<Answer>> {
        let revised = Request {
            replaces: Some(self.pending.id.clone()),
            ..request(self.call, &self.file, self.revision)
        };
        // The new request is there before the old one goes, so the queue never looks empty.
        let revised = PendingRequest::open(&self.call.agent.run, &revised)?;
        let old = std::mem::replace(&mut self.pending, revised);
        let answer = old.withdraw(CHANGED)?;
        if answer.as_ref().is_some_and(is_approval) {
            old.void(CHANGED)?;
            return Ok(None);
        }
        Ok(answer)
    }
}

impl Wait for HeldPlan<'_> {
    type Outcome = Verdict;

    fn requests(&self) -> &[PendingRequest] {
        slice::from_ref(&self.pending)
    }

    fn check(&mut self, answers: Option<Vec<Answer>>) -> anyhow::Result<Option<Verdict>> {
        let mut answer = answers.unwrap_or_default().pop();
        // An approval counts only for the text that the person read.
        if answer.as_ref().is_none_or(is_approval) && self.file.reread()? {
            answer = self.replace_request()?;
        }
        Ok(answer.as_ref().map(answer::to_plan))
    }

    fn give_up(&mut self, cause: &str) -> anyhow::Result<Verdict> {
        // Withdrawing fails when the team's end has taken the hold folder with it.
        if let Ok(Some(last_moment)) = self.pending.withdraw(cause) {
            if is_approval(&last_moment) && self.file.reread()? {
                self.pending.void(CHANGED)?;
            } else {
                return Ok(answer::to_plan(&last_moment));
            }
        }
        let because = cause.to_owned();
        Ok(answer::to_plan(&Answer::Withdrawn { because }))
    }

    fn notice(&self) -> Option<Notice> {
        Some(Notice {
            about: self.first_id.clone(),
            text: wording::plan_notice(&self.call.agent.caller.id),
        })
    }
}

fn request(call: &SupervisedCall, file: &PlanFile, revision: u32) -> Request {
    Request {
        call: call.id.clone(),
        revision,
        ..file.request(call, Route::Hook)
    }
}

fn is_approval(answer: &Answer) -> bool {
    matches!(answer::to_plan(answer), Verdict::Allow { .. })
}

/// Holds the client's prompt for the lead's own plan.
pub fn hold_prompt(call: &SupervisedCall) -> anyhow::Result<Reply> {
    // Read before a person is asked, since an approval is of no use without it.
    let mut input = call.event.input.editable()?;
    let mut file = PlanFile::of(call.event)?;
    // Old clients take the plan from its file, whatever input they are given.
    let hook_delivers_note = !call.agent.is_on_old_client();
    let request_for = |file: &PlanFile| {
        let mut request = file.request(call, Route::Prompt);
        request.details.hook_delivers_note = hook_delivers_note;
        request.details.modes = plan_file::modes_on_offer();
        request
    };
    let request = request_for(&file);
    let mut was_revised = false;
    let mut revised = || {
        if !file.reread()? {
            return Ok(None);
        }
        was_revised = true;
        Ok(Some(request_for(&file)))
    };
    let answers = match prompt::hold(call, vec![request], Some(&mut revised))? {
        Outcome::Answered(answers) => answers,
        Outcome::Unanswered(reply) => return Ok(reply),
    };
    let verdict = answers
        .first()
        .map_or(Verdict::LeaveToClient, answer::to_plan);
    let Verdict::Allow { note } = verdict else {
        return Ok(verdict.into());
    };

    // A prompt's reply has no room for a note, but the model is given the plan as it was approved.
    if let Some(fields) = input.as_object_mut() {
        if hook_delivers_note && let Some(note) = note {
            let note = wording::approval_note(&note);
            let plan = format!("{}\n\n{note}\n", file.text().trim_end());
            fields.insert("plan".to_owned(), plan.into());
        } else if was_revised {
            fields.insert("plan".to_owned(), file.text().into());
        }
    }
    let mut permissions = Vec::new();
    if let Some(Grant::Mode(mode)) = answers.first().and_then(Answer::grant) {
        permissions.push(PermissionUpdate::mode(mode));
    }
    // Without the input, the client's prompt stays open.
    Ok(Reply::Allow {
        input: Some(input),
        note: None,
        permissions,
    })
}
