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
mod snapshot;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;

use self::checkpoint::Checkpoint;
use self::convoy::ConvoyState;
use self::entries::EntryKind;
use self::entry_file::EntryFile;
use self::log_set::LogSet;
use self::release::Release;
use super::Framework;
use crate::files::{ChangedPaths, Database, Program};
use crate::model::{
    AgentName, AlertKind, Digest, EmptyPaneAdvice, FrameworkRules, PartId, Receipt, Stage, Step,
    System, TeamInfo, Time, Updates,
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

    fn owns_part(&self, part: PartId) -> bool {
        part == self.id || self.logs.contains(part)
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
        self.answer(request, choice, note, now, updates)
    }
}
