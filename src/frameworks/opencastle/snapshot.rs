//! Makes one snapshot of all that has been read from the lead's files and the convoy's database.

use std::sync::Arc;

use foldhash::HashSet;

use super::convoy::ConvoyState;
use super::convoy_failures::ConvoyRequests;
use super::convoy_stops::{self, StoppedConvoy};
use super::entry_file::EntryFile;
use super::release::{self, Release};
use super::roster::Roster;
use super::{OpenCastleSource, SYSTEM};
use crate::model::{
    Fact, Request, RequestId, Route, Snapshot, Task, TaskStatus, TeamInfo, TeamState,
};

impl OpenCastleSource {
    pub(super) fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::new(TeamInfo::of_project(SYSTEM, &self.project));
        if self.is_engine_running {
            snapshot.info.state = TeamState::Live;
        }
        snapshot.rules = Some(self.rules.clone());
        snapshot.problems = self.problems.to_vec();
        let mut roster = Roster::new(self.id);
        if let Some(checkpoint) = &self.checkpoint.value {
            checkpoint.add_to(&mut snapshot, &mut roster, self.checkpoint.is_unreadable);
        }
        let has_convoy = self
            .convoy
            .value
            .as_ref()
            .is_some_and(|state| state.shown().is_some());
        if snapshot.tasks.is_empty() && !has_convoy {
            for delegations in self.logs.delegations() {
                for task in delegations.tasks(self.id) {
                    snapshot.tasks.insert(Arc::new(task));
                }
                snapshot.alerts.extend(delegations.conflicts());
            }
        }
        self.apply_failed_reviews(&mut snapshot);
        if let Some(state) = &self.convoy.value {
            state.add_to(&mut snapshot, &mut roster, self.id, self.is_engine_running);
        }
        snapshot.members = roster.members();

        let convoy_requests = ConvoyRequests {
            part: self.id,
            database: &self.convoy,
            is_command_installed: self.command.is_some(),
            release: self.release,
        };
        let markdown_copies = [&self.disputes, &self.failures]
            .into_iter()
            .flat_map(EntryFile::convoy_failures);
        let mut requests = self.disputes.requests();
        requests.extend(self.failures.requests());
        requests.extend(convoy_requests.open(markdown_copies));
        requests.extend(self.disputes_only_in_log());
        snapshot.requests.extend(requests.into_iter().map(Arc::new));
        if let Some(state) = &self.convoy.value {
            self.add_engine_state(state, &mut snapshot);
        }
        snapshot
    }

    /// A review that failed a task outranks the lead's own record that it is completed.
    fn apply_failed_reviews(&self, snapshot: &mut Snapshot) {
        for task in snapshot.tasks.clone().iter() {
            if task.status == TaskStatus::Completed && self.logs.has_failed_review(&task.id) {
                snapshot.tasks.insert(Arc::new(Task {
                    status: TaskStatus::Failed,
                    waits_for: Some("a review that passes".into()),
                    is_authoritative: true,
                    ..Task::clone(task)
                }));
            }
        }
    }

    /// Adds the engine if it is running, and otherwise what has stopped the convoy.
    fn add_engine_state(&self, state: &ConvoyState, snapshot: &mut Snapshot) {
        let release = self.release;
        if release != Release::Run {
            snapshot
                .facts
                .push(Fact::new("Read-only", release::READ_ONLY));
        }
        // While a failure's request is open, the warning is in that request.
        let is_warned = state.failures.iter().any(|failure| {
            failure.is_task_shown
                && snapshot
                    .requests
                    .iter()
                    .any(|request| request.id == failure.id)
        });
        if !is_warned {
            snapshot
                .alerts
                .extend(convoy_stops::skipped(state, release));
        }
        if self.is_engine_running {
            if let Some(lock) = &state.lock {
                snapshot
                    .members
                    .push(lock.member(self.id, self.convoy.path()));
            }
        } else if let Some(convoy) = state.shown() {
            let stopped = StoppedConvoy {
                state,
                convoy,
                release,
            };
            snapshot
                .requests
                .extend(stopped.failed_checks().map(Arc::new));
            snapshot.alerts.extend(stopped.interrupted());
        }
    }

    /// The pending disputes that the lead logged and did not write into `DISPUTES.md`.
    pub(super) fn disputes_only_in_log(&self) -> Vec<Request> {
        let mut requests = Vec::new();
        // Until both have been read whole, a dispute may only seem to be pending or to be missing.
        if self.logs.has_backlog() || self.disputes.file.is_unreadable {
            return requests;
        }
        let in_file: HashSet<&RequestId> = self.disputes.ids().collect();
        for (dispute, _) in self.logs.disputes().into_values() {
            if let Some(request) = &dispute.request
                && !in_file.contains(&request.id)
            {
                requests.push(Request {
                    route: Route::Files(self.id),
                    ..request.clone()
                });
            }
        }
        requests
    }
}
