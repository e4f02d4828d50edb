//! OpenCastle, which has two independent writers in `.opencastle/`.
//!
//! The lead is a model. It keeps numbered entries and a checkpoint in Markdown, and a log of JSON
//! records. The convoy engine is a program that runs a batch of tasks, called a convoy, and keeps
//! its state in `convoy.db`. Both raise disputes, and both record dead letters, which are tasks
//! that failed and will not be tried again without a person.

mod checkpoint;
mod convoy;
mod convoy_failures;
mod convoy_list;
mod convoy_stops;
mod delegations;
mod disputes;
mod edit;
mod engine;
mod entries;
mod entry_file;
mod event_log;
mod failure_rows;
mod failures;
mod gates;
mod log_set;
mod markdown;
mod messages;
mod names;
mod release;
mod roster;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use foldhash::HashSet;

use self::checkpoint::Checkpoint;
use self::convoy::ConvoyState;
use self::convoy_failures::ConvoyRequests;
use self::convoy_stops::StoppedConvoy;
use self::entries::EntryKind;
use self::entry_file::EntryFile;
use self::log_set::LogSet;
use self::release::Release;
use self::roster::Roster;
use super::Framework;
use crate::files::{self, ChangedPaths, Database, Program};
use crate::model::{
    AgentName, AlertKind, Choice, Digest, EmptyPaneAdvice, Fact, FrameworkRules, PartId, Receipt,
    Request, RequestId, RequestKind, Route, Snapshot, Stage, Step, System, Task, TaskStatus,
    TeamInfo, TeamState, Time, Updates,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::{FileProblems, Overview, Source, WriteOp};

const SYSTEM: System = System("opencastle");
const FOLDER: &str = ".opencastle";

pub(super) const FRAMEWORK: Framework = Framework {
    name: "OpenCastle",
    system: SYSTEM,
    advice: EmptyPaneAdvice {
        tasks: "They appear once OpenCastle delegates work or starts a convoy.",
        gates: "OpenCastle's reviews appear here.",
        members: "Agents appear once OpenCastle gives them work.",
    },
    place: ".opencastle in the project",
    markers: &[FOLDER],
    owns: |_| false,
    open: |_, project| vec![Box::new(OpenCastleSource::new(project))],
};

/// How the rest of a team is to be read when OpenCastle is part of it.
#[derive(Debug)]
struct OpenCastleRules;

impl FrameworkRules for OpenCastleRules {
    fn identity(&self, name: &AgentName) -> Option<String> {
        Some(names::agent_key(name))
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::LeadImplements
    }
}

/// Follows all of one project's OpenCastle files, and writes answers back to them.
struct OpenCastleSource {
    id: PartId,
    project: PathBuf,
    folder: PathBuf,
    disputes: EntryFile,
    failures: EntryFile,
    checkpoint: CachedFile<Checkpoint>,
    convoy: Database<ConvoyState>,
    logs: LogSet,
    /// The `opencastle` program. It is looked for only once there is a database for it to change.
    command: Option<Program>,
    release: Release,
    is_engine_running: bool,
    /// Every snapshot shares these, so that the store sees that they have not changed.
    rules: Arc<OpenCastleRules>,
    problems: FileProblems,
}

/// Who raised a request, and so where its answer is written.
#[derive(Clone, Copy)]
enum RequestOrigin {
    /// A dispute of the lead's, in `DISPUTES.md` or only in a log.
    LeadDispute,
    /// A dead letter of the lead's, in `AGENT-FAILURES.md`.
    LeadFailure,
    /// A dead letter of the convoy engine's, in `convoy.db`.
    ConvoyFailure,
}

impl OpenCastleSource {
    fn new(project: &Path) -> Self {
        let folder = project.join(FOLDER);
        let id = PartId(Digest::of([SYSTEM.0, &folder.to_string_lossy()]));
        Self {
            id,
            project: project.to_owned(),
            disputes: EntryFile::new(&folder, EntryKind::Dispute, id),
            failures: EntryFile::new(&folder, EntryKind::Failure, id),
            checkpoint: CachedFile::new(folder.join("SESSION-CHECKPOINT.md")),
            convoy: Database::new(folder.join("convoy.db")),
            logs: LogSet::new(project),
            command: None,
            release: Release::default(),
            is_engine_running: false,
            rules: Arc::new(OpenCastleRules),
            problems: FileProblems::default(),
            folder,
        }
    }

    fn has_any_file(&self) -> bool {
        self.disputes.file.exists()
            || self.failures.file.exists()
            || self.checkpoint.exists()
            || self.convoy.value.is_some()
            || self.convoy.fault.is_some()
            || !self.logs.is_empty()
    }

    /// Reads the database if it changed. Also notices what no file event reports: that the engine
    /// has died, or that `opencastle` has been installed. Returns whether anything has changed.
    fn refresh_convoy(&mut self, changed_paths: &ChangedPaths, now: Time) -> bool {
        let was_read = self.convoy.refresh(changed_paths, convoy::read);
        let state = self.convoy.value.as_ref();
        let is_running = state.is_some_and(|state| state.is_engine_running(now));
        let mut has_changed = was_read || is_running != self.is_engine_running;
        self.is_engine_running = is_running;
        if let Some(state) = state
            && (was_read || changed_paths.is_everywhere())
        {
            let command = Program::find(release::COMMAND, None, &self.project);
            let release = Release::find(command.as_ref(), &self.project, state.schema_version);
            has_changed |= command != self.command || release != self.release;
            self.command = command;
            self.release = release;
        }
        has_changed
    }

    fn report(&mut self, updates: &mut Updates) {
        if !self.has_any_file() {
            updates.remove(self.id);
            return;
        }
        let convoy = &self.convoy;
        self.problems
            .set(convoy.path(), convoy.faults(), convoy.is_stale());
        updates.set_snapshot(self.id, self.snapshot());
    }

    fn snapshot(&self) -> Snapshot {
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
            team: self.id,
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
                    has_final_word: true,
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

    fn end_engine(&mut self, now: Time, updates: &mut Updates) -> anyhow::Result<Receipt> {
        let lock = self
            .convoy
            .value
            .as_ref()
            .and_then(|state| state.lock.as_ref());
        let receipt = lock.context("the engine has gone")?.end(self.convoy.path());
        self.catch_up(now, updates);
        receipt
    }

    /// The pending disputes that the lead logged and did not write into `DISPUTES.md`.
    fn disputes_only_in_log(&self) -> Vec<Request> {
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

    /// Looks the request up in what was last read.
    fn origin_of(&self, request: &Request) -> anyhow::Result<RequestOrigin> {
        let state = self.convoy.value.as_ref();
        if request.kind == RequestKind::Dispute {
            // The engine takes no answer to its own disputes, so their route leads nowhere.
            Ok(RequestOrigin::LeadDispute)
        } else if self.failures.has_entry(&request.id) {
            Ok(RequestOrigin::LeadFailure)
        } else if state.is_some_and(|state| state.failure(&request.id).is_some()) {
            Ok(RequestOrigin::ConvoyFailure)
        } else {
            bail!(
                "{} is no longer in AGENT-FAILURES.md or convoy.db",
                request.id
            )
        }
    }

    /// Writes the answer into `DISPUTES.md` if the dispute is there, and appends it to the log.
    fn answer_dispute(
        &self,
        request: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
    ) -> anyhow::Result<Receipt> {
        let logged = self.logs.disputes().get(&request.id).copied();
        let log_path = logged.map(|(_, path)| path);
        let last_record = logged.map(|(dispute, _)| dispute.record.clone());
        let append_to_log = |record| {
            let line = disputes::answered_log_line(record, choice, now);
            self.logs.append(log_path, &line)
        };

        if self.disputes.has_entry(&request.id) {
            let from_entry =
                self.disputes
                    .answer(request, choice, note, now, disputes::log_record)?;
            let caveat = match append_to_log(last_record.or(from_entry).unwrap_or_default()) {
                Ok(()) => {
                    "Saved to DISPUTES.md, which OpenCastle's lead is instructed to read when its session starts or resumes."
                }
                Err(_) => "Saved to DISPUTES.md, but OpenCastle's log could not be written.",
            };
            return Ok(recorded(caveat));
        }

        let is_unchanged = self
            .disputes_only_in_log()
            .iter()
            .any(|current| current.version() == request.version());
        let mut record = match last_record {
            Some(record) if is_unchanged => record,
            _ => bail!("{} has been settled or revised", request.id),
        };
        if !note.is_empty() {
            record.insert("resolution".into(), note.into());
        }
        append_to_log(record).context("cannot write to OpenCastle's log")?;
        Ok(recorded(
            "Saved only to OpenCastle's log, which its lead is not instructed to read for decisions.",
        ))
    }
}

/// The receipt for an answer that was written down and woke nobody.
fn recorded(caveat: &'static str) -> Receipt {
    Receipt {
        caveat: Some(caveat),
        ..Receipt::new(None, Stage::Recorded)
    }
}

impl Source for OpenCastleSource {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.logs.folders());
        folders.push(self.folder.clone());
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, updates: &mut Updates) {
        let id = self.id;
        let mut has_changed = self.refresh_convoy(changed_paths, now);
        has_changed |= self.disputes.refresh(changed_paths, &mut self.problems);
        has_changed |= self.failures.refresh(changed_paths, &mut self.problems);
        has_changed |=
            self.checkpoint
                .refresh(changed_paths, &mut self.problems, |text, faults| {
                    checkpoint::parse(text, id, faults)
                });
        let info = TeamInfo::of_project(SYSTEM, &self.project);
        has_changed |= self.logs.refresh(changed_paths, &info, updates);
        if has_changed {
            self.report(updates);
        }
    }

    fn has_backlog(&self) -> bool {
        self.logs.has_backlog()
    }

    fn add_to_overview(&self, overview: &mut Overview) {
        overview.log_bytes += self.logs.bytes_read();
    }

    fn runs_command(&self, op: WriteOp) -> bool {
        let (WriteOp::Answer { request, .. }, Some(state)) = (op, &self.convoy.value) else {
            return false;
        };
        state.failure(&request.id).is_some()
    }

    fn owns_part(&self, team: PartId) -> bool {
        team == self.id || self.logs.contains(team)
    }

    fn apply(
        &mut self,
        _: PartId,
        op: WriteOp,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        if let WriteOp::Shutdown {
            step: Step::End, ..
        } = op
        {
            return self.end_engine(now, updates);
        }
        let WriteOp::Answer {
            request,
            choice,
            note,
        } = op
        else {
            bail!(
                "OpenCastle has no way to reach its agents, and no Claude Code team is running in this project"
            );
        };
        let origin = self.origin_of(request)?;
        // The first releases have logs and no `.opencastle` folder.
        let locked = if self.folder.exists() {
            &self.folder
        } else {
            &self.project
        };
        let _lock = files::lock_folder(locked)
            .with_context(|| format!("cannot lock {}", locked.display()))?;
        self.catch_up(now, updates);
        match origin {
            RequestOrigin::LeadDispute => self.answer_dispute(request, choice, note, now),
            RequestOrigin::LeadFailure => {
                self.failures.answer(request, choice, note, now, |_| ())?;
                Ok(recorded(
                    "Saved to AGENT-FAILURES.md, which OpenCastle's lead is instructed to read when its session starts or resumes.",
                ))
            }
            RequestOrigin::ConvoyFailure => {
                let database = &mut self.convoy;
                let receipt = convoy_failures::answer(
                    database,
                    &self.project,
                    &request.id,
                    choice,
                    note,
                    now,
                );
                self.report(updates);
                receipt
            }
        }
    }
}
