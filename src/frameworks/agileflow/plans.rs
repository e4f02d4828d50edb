//! The plans that were proposed on the bus and that nobody has answered.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::names::{identity, is_same};
use super::record::{Kind, Record};
use crate::model::{
    AgentName, Digest, PartId, Plan, PlanOutcome, Request, RequestId, Route, Time, is_person,
};

/// The key under which plans that name no task are kept.
const NO_TASK: &str = "";

/// One author's plans for one task. Each proposal replaces the one before.
#[derive(Default)]
struct Revisions {
    count: u32,
    /// The latest proposal, until it is answered.
    open: Option<Arc<Request>>,
    /// The plan is off the board, because the files say that its task is closed.
    is_hidden: bool,
}

/// The plans for one task, by their author's identity.
type ByAuthor = BTreeMap<Box<str>, Revisions>;

/// How and when a plan was answered.
struct Verdict {
    outcome: PlanOutcome,
    time: Time,
}

#[derive(Default)]
pub struct Plans {
    by_task: HashMap<Box<str>, ByAuthor>,
    pub shown: ShownPlans,
}

/// The plans that go into the bus's snapshot.
#[derive(Default)]
pub struct ShownPlans {
    /// Those that are open and not hidden.
    pub open: HashMap<RequestId, Arc<Request>>,
    /// Each author's latest plan that had a verdict.
    pub answered: BTreeMap<AgentName, Plan>,
}

impl Plans {
    /// Takes in the next record. `task_alias` is the other id of the record's task.
    pub fn apply(&mut self, record: &Record, task_alias: Option<&str>, source: PartId) {
        match record.kind {
            Kind::Proposal => self.propose(record, source),
            Kind::PlanVerdict { approved } => self.answer(record, approved, task_alias),
            Kind::TeamStopped => self.close_for_every_task(|_| true, None),
            Kind::Status(status) if !status.is_open() && record.task.is_some() => {
                for task in task_keys(record, task_alias) {
                    self.close_for_task(task, |_| true, None);
                }
            }
            _ => {}
        }
    }

    fn propose(&mut self, record: &Record, source: PartId) {
        let task = record.task.as_deref().unwrap_or(NO_TASK);
        let authors = self.by_task.entry(task.into()).or_default();
        let revisions = authors.entry(identity(&record.from).into()).or_default();
        revisions.is_hidden = false;
        revisions.count += 1;

        let body = record
            .body()
            .unwrap_or_else(|| "(The proposal has no text.)".into());
        let millis = record.time.unwrap_or_default().0.to_string();
        let id = Digest::of([&record.from, task, &millis, &body]).short_id('b');
        let request = Arc::new(Request {
            from: Some(record.sender()),
            task: record.task_id(),
            since: record.time,
            revision: revisions.count,
            ..Request::plan(id.into(), body, Route::Files(source))
        });
        if let Some(replaced) = revisions.open.replace(request.clone()) {
            self.shown.open.remove(&replaced.id);
        }
        self.shown.open.insert(request.id.clone(), request);
    }

    /// Closes the plans that a verdict is for. The person's verdicts always name the task and the
    /// author exactly, but models leave out the task or address someone other than the author.
    fn answer(&mut self, record: &Record, approved: bool, task_alias: Option<&str>) {
        let outcome = if approved {
            PlanOutcome::Approved
        } else {
            PlanOutcome::Rejected(record.body().unwrap_or_default())
        };
        let verdict = Verdict {
            outcome,
            time: record.time.unwrap_or_default(),
        };
        let recipient = record.to.as_deref();
        let is_recipient = |author: &str| recipient.is_some_and(|to| is_same(author, to));
        let names_an_author = task_keys(record, task_alias)
            .filter_map(|task| self.by_task.get(task))
            .flat_map(BTreeMap::keys)
            .any(|author| is_recipient(author));

        if names_an_author || is_person(&record.from) {
            for task in task_keys(record, task_alias) {
                self.close_for_task(task, is_recipient, Some(&verdict));
            }
        } else if record.task.is_some() {
            for task in task_keys(record, task_alias) {
                self.close_for_task(task, |_| true, Some(&verdict));
            }
        } else {
            self.close_for_every_task(is_recipient, Some(&verdict));
        }
    }

    fn close_for_task(
        &mut self,
        task: &str,
        is_author: impl Fn(&str) -> bool,
        verdict: Option<&Verdict>,
    ) {
        if let Some(authors) = self.by_task.get_mut(task) {
            close(authors, is_author, verdict, &mut self.shown);
        }
    }

    fn close_for_every_task(
        &mut self,
        is_author: impl Fn(&str) -> bool,
        verdict: Option<&Verdict>,
    ) {
        for authors in self.by_task.values_mut() {
            close(authors, &is_author, verdict, &mut self.shown);
        }
    }

    /// Takes the plans for closed tasks off the board, and puts back those whose task has reopened.
    pub fn hide_for_closed_tasks(&mut self, is_closed: impl Fn(&str) -> bool) {
        for (task, authors) in &mut self.by_task {
            for revisions in authors.values_mut() {
                let Some(plan) = &revisions.open else {
                    continue;
                };
                let should_hide = is_closed(task);
                if should_hide && !revisions.is_hidden {
                    self.shown.open.remove(&plan.id);
                } else if !should_hide && revisions.is_hidden {
                    self.shown.open.insert(plan.id.clone(), plan.clone());
                }
                revisions.is_hidden = should_hide;
            }
        }
    }

    /// Whether a request is one of the plans on the board.
    pub fn is_open(&self, request: &Request) -> bool {
        self.shown.open.contains_key(&request.id)
    }
}

/// The keys under which the plans for a record's task may be.
fn task_keys<'a>(record: &'a Record, alias: Option<&'a str>) -> impl Iterator<Item = &'a str> {
    let task = record.task.as_deref().unwrap_or(NO_TASK);
    std::iter::once(task).chain(alias)
}

/// Closes the open plans of the authors that `is_author` accepts. With a verdict, each plan is also
/// listed as answered.
fn close(
    authors: &mut ByAuthor,
    is_author: impl Fn(&str) -> bool,
    verdict: Option<&Verdict>,
    shown: &mut ShownPlans,
) {
    for (author, revisions) in authors {
        if !is_author(author) {
            continue;
        }
        let Some(plan) = revisions.open.take() else {
            continue;
        };
        shown.open.remove(&plan.id);
        if let Some(verdict) = verdict {
            let author = plan.from.clone().unwrap_or_default();
            let answered = Plan {
                author: author.clone(),
                body: plan.body.clone(),
                time: verdict.time,
                outcome: verdict.outcome.clone(),
            };
            shown.answered.insert(author, answered);
        }
    }
}
