//! The plans proposed on the bus that nobody has answered.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::names::{identity, is_same};
use super::record::{Kind, Record};
use crate::model::{
    Change, Digest, Plan, PlanOutcome, Request, Route, TeamId, Text, Time, is_person,
};

/// One author's plans for one task.
#[derive(Default)]
struct Series {
    proposed: u32,
    open: Option<Arc<Request>>,
    /// The files say that its work is closed.
    is_shelved: bool,
}

#[derive(Default)]
pub struct Plans {
    /// By task, which is empty for a plan that names none, and then by the author's identity.
    series: HashMap<Box<str>, BTreeMap<Box<str>, Series>>,
    /// Not yet published.
    pub changes: Vec<Change>,
}

impl Plans {
    /// `twin` is the other id of the record's task.
    pub fn fold(&mut self, record: &Record, twin: Option<&str>, team: TeamId) {
        let (task, to) = (record.task.as_deref(), record.to.as_deref());
        let ids = || [task.unwrap_or_default()].into_iter().chain(twin);
        match (record.kind, task) {
            (Kind::Proposal, _) => self.propose(record, team),
            (Kind::TeamStopped, _) => self.close(None, |_| true, None),
            (Kind::Status(status), Some(_)) if !status.is_open() => {
                ids().for_each(|id| self.close(Some(id), |_| true, None))
            }
            (Kind::PlanVerdict { approved }, _) => {
                let fate = if approved {
                    PlanOutcome::Approved
                } else {
                    PlanOutcome::Rejected(record.body().unwrap_or_default())
                };
                let fate = (fate, record.time.unwrap_or_default());
                let is_addressed = |author: &str| to.is_some_and(|to| is_same(author, to));
                let mut authors = ids()
                    .filter_map(|id| self.series.get(id))
                    .flat_map(BTreeMap::keys);
                let is_exact =
                    is_person(&record.from) || authors.any(|author| is_addressed(author));
                // Models leave out the task, or address someone other than the author.
                if task.is_none() && !is_exact {
                    return self.close(None, is_addressed, Some(&fate));
                }
                ids().for_each(|id| {
                    self.close(
                        Some(id),
                        |author| !is_exact || is_addressed(author),
                        Some(&fate),
                    )
                });
            }
            _ => {}
        }
    }

    /// Takes the plans for closed work off the board, and puts back those whose work has been reopened.
    pub fn shelve(&mut self, is_closed: impl Fn(&str) -> bool) -> Vec<Change> {
        let mut changes = Vec::new();
        for (task, authors) in &mut self.series {
            for Series {
                open, is_shelved, ..
            } in authors.values_mut()
            {
                let Some(plan) = open.as_ref().filter(|_| *is_shelved != is_closed(task)) else {
                    continue;
                };
                *is_shelved = !*is_shelved;
                changes.push(if *is_shelved {
                    Change::RequestClosed(plan.id.clone())
                } else {
                    Change::Request(plan.clone())
                });
            }
        }
        changes
    }

    fn propose(&mut self, record: &Record, team: TeamId) {
        let task = record.task.as_deref().unwrap_or_default();
        let series = self
            .series
            .entry(task.into())
            .or_default()
            .entry(identity(&record.from).into())
            .or_default();
        series.is_shelved = false;
        series.proposed += 1;
        let body = record
            .body()
            .unwrap_or_else(|| "(The proposal has no text.)".into());
        let id = Digest::of([
            &record.from,
            task,
            &record.time.unwrap_or_default().0.to_string(),
            &body,
        ])
        .short_id('b');
        let request = Arc::new(Request {
            from: Some(Text::line(&record.from)),
            task: record.task.as_deref().map(Text::line),
            since: record.time,
            revision: series.proposed,
            ..Request::plan(id.into(), body, Route::Files(team))
        });
        self.changes.extend(
            series
                .open
                .replace(request.clone())
                .map(|old| Change::RequestClosed(old.id.clone())),
        );
        self.changes.push(Change::Request(request));
    }

    /// Closes some authors' plans for one task, or for every task.
    fn close(
        &mut self,
        task: Option<&str>,
        is_author: impl Fn(&str) -> bool,
        fate: Option<&(PlanOutcome, Time)>,
    ) {
        let mut close = |authors: &mut BTreeMap<Box<str>, Series>| {
            let closed = authors
                .iter_mut()
                .filter(|(author, _)| is_author(author))
                .filter_map(|(_, series)| series.open.take());
            for plan in closed {
                self.changes.push(Change::RequestClosed(plan.id.clone()));
                let author = plan.from.clone().unwrap_or_default();
                self.changes.extend(fate.cloned().map(|(fate, time)| {
                    Change::Plan(Plan {
                        author,
                        body: plan.body.clone(),
                        time,
                        fate,
                    })
                }));
            }
        };
        match task {
            Some(task) => self.series.get_mut(task).into_iter().for_each(close),
            None => self.series.values_mut().for_each(&mut close),
        }
    }

    pub fn is_open(&self, request: &Request) -> bool {
        self.series
            .values()
            .flat_map(BTreeMap::values)
            .filter(|series| !series.is_shelved)
            .filter_map(|series| series.open.as_ref())
            .any(|open| open.id == request.id)
    }
}
