//! Connects reading to deciding, and has no rules of its own.
//!
//! Each [`Source`] reads a client's or a framework's files, and the [`HoldManager`] reads what waits
//! in hooks. The engine puts both into the [`Store`], and publishes the resulting [`Board`], which is
//! every team in scope. It passes a person's decisions to `decide`, and keeps decisions and history in
//! the [`Journal`], a database that outlasts the client's files.
//!
//! The subcommands call an [`Engine`] directly. The dashboard runs one on a thread, through [`Live`].
//! That thread never waits for anything slow: the journal, a search and a framework's command each
//! have a worker, whose results come back as an [`Input`].

mod changes;
mod checks;
mod comments;
mod decisions;
mod gated_calls;
mod journal_writer;
mod live;
mod past_runs;
mod refresh;
mod restore;
mod scope;
mod wakeups;
mod worker;

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, SystemTime};

pub use changes::{ChangesReader, LiveChanges};
pub use live::{Command, Live, Output};

use self::checks::{ChecksJobResult, TeamsChecks};
use self::decisions::{CommandResult, Outcome};
use self::journal_writer::{IfLocked, JournalWriter, WriteResult};
use self::restore::{EndedRun, TeamRecords};
use self::wakeups::Wakeups;
use self::worker::Worker;
use crate::decide::Tracker;
use crate::files::{ChangedPaths, WatchedFile};
use crate::hold::{HoldManager, HoldSettings};
use crate::journal::Journal;
use crate::model::{Board, Comments, Decision, PartId, TeamId, Text, Time, Visit};
use crate::repo::checks::CheckFolders;
use crate::sources::{Overview, Scope, Source};
use crate::store::{Feed, InsightSettings, SearchResult, Store};
use crate::systems;

/// What an engine may write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// Only reads: for `--read-only`, and for subcommands such as `status`.
    Look,
    /// Also applies a person's decisions: for subcommands such as `approve`.
    Decide,
    /// Also holds plans and records history: for the dashboard.
    Supervise,
}

/// Start-up, in order. The board is published throughout, so the first frame waits for none of it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    /// Sources are working through what was on disk at launch.
    ReadingFiles,
    /// The files have been read, and the journal is being asked for what they no longer hold.
    ReadingJournal,
    /// Only changes are read.
    Following,
}

/// What an engine needs besides its [`Scope`], which says what teams to read.
#[derive(Clone, Debug)]
pub struct EngineConfig {
    pub journal_folder: PathBuf,
    pub check_folders: CheckFolders,
    pub hold_settings: HoldSettings,
    pub insight_settings: InsightSettings,
    /// The user of this machine, to whom decisions are credited.
    pub user: Text,
}

/// Everything that can wake the engine.
enum Input {
    Changed(ChangedPaths),
    Finished(Box<Finished>),
    Command(Command),
}

/// The result of a worker's job.
enum Finished {
    JournalWritten(WriteResult),
    TeamRecords(anyhow::Result<Vec<TeamRecords>>),
    EndedRuns(anyhow::Result<Vec<EndedRun>>),
    Searched(SearchResult),
    CommandRan(CommandResult),
    Checks(ChecksJobResult),
    Panicked(Box<dyn Any + Send>),
}

pub struct Engine {
    scope: Scope,
    mode: Mode,
    phase: Phase,
    user: Text,
    sender: Sender<Input>,
    inputs: Receiver<Input>,

    sources: Vec<Box<dyn Source>>,
    /// The projects whose framework files are being followed.
    projects: BTreeSet<PathBuf>,
    /// A source was added since the last refresh, and has read nothing yet.
    has_new_source: bool,
    holds: HoldManager,
    checks: TeamsChecks,
    store: Store,
    /// Follows each decision until it is known to have reached its agent.
    tracker: Tracker,
    /// Gives the dashboard its pages of messages.
    feed: Feed,
    /// Searches long logs for the feed.
    searcher: Worker<()>,
    board: Arc<Board>,
    comments: Comments,
    /// Runs a framework's own program, when an answer has to go through it.
    command_runner: Worker<()>,
    /// Decisions that are finished, until their outcome has been passed on.
    finished_decisions: Vec<(Decision, Outcome)>,

    /// Read on the engine's own thread, by subcommands, which can afford to wait.
    journal: Journal,
    journal_reader: Worker<Journal>,
    journal_writer: JournalWriter,
    /// The file that another process writes when it has added a decision to the journal.
    journal_change_file: WatchedFile,
    journal_read_failure: Option<Text>,
    /// The journal's decisions and messages must be read again, because a team has appeared or
    /// another process has decided something.
    needs_team_records: bool,
    /// The journal is asked for a team's tasks only once.
    teams_with_restored_tasks: BTreeSet<TeamId>,
    /// What the journal has of the person's last visit to each team, until the dashboard is told.
    visits: BTreeMap<TeamId, Option<Visit>>,
    /// A past run whose files are gone, and which is on the board from the journal alone.
    reopened_run: Option<PartId>,
}

pub fn now() -> Time {
    SystemTime::now().into()
}

impl Engine {
    pub fn new(mut scope: Scope, config: EngineConfig, mode: Mode) -> Self {
        let mut journal = Journal::new(&config.journal_folder);
        past_runs::resolve_run_id(&mut scope, &mut journal);
        let mut holds = HoldManager::new(
            systems::hold_folder(&scope),
            config.hold_settings,
            mode == Mode::Supervise,
        );
        if let Some(coverage) = scope::future_teams(&scope) {
            holds.register_coverage(coverage);
        }
        let (sender, inputs) = mpsc::channel();
        let mut engine = Self {
            mode,
            phase: Phase::ReadingFiles,
            user: config.user,
            sources: systems::sources_for_scope(&scope),
            projects: BTreeSet::new(),
            has_new_source: false,
            holds,
            checks: TeamsChecks::new(config.check_folders, &sender),
            store: Store::new(config.insight_settings),
            tracker: Tracker::default(),
            feed: Feed::default(),
            searcher: Worker::new((), sender.clone()),
            board: Arc::default(),
            comments: Comments::default(),
            command_runner: Worker::new((), sender.clone()),
            finished_decisions: Vec::new(),
            journal_reader: Worker::new(Journal::new(&config.journal_folder), sender.clone()),
            journal_writer: JournalWriter::new(&config.journal_folder, sender.clone()),
            journal_change_file: WatchedFile::new(journal.change_file()),
            journal,
            journal_read_failure: None,
            needs_team_records: false,
            teams_with_restored_tasks: BTreeSet::new(),
            visits: BTreeMap::new(),
            reopened_run: None,
            sender,
            inputs,
            scope,
        };
        engine.add_project_sources(engine.scope.project.clone());
        engine
    }

    /// An engine that has read everything.
    pub fn loaded(scope: Scope, config: EngineConfig, mode: Mode) -> Self {
        let mut engine = Self::new(scope, config, mode);
        engine.catch_up();
        engine
    }

    pub fn board(&self) -> &Arc<Board> {
        &self.board
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The folders whose file events matter.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.journal.folder().to_owned()];
        for source in &self.sources {
            source.folders(&mut folders);
        }
        self.holds.add_watched_folders(&mut folders);
        self.checks.add_watched_folders(&mut folders);
        folders
    }

    /// Checks every file without waiting for a file event, and reads all that has changed.
    pub fn catch_up(&mut self) {
        self.read_to_end(ChangedPaths::everywhere());
    }

    /// Catches up, unless what it finds on the way is too much. Says whether it did.
    pub fn catch_up_unless(&mut self, is_too_much: impl Fn(&Overview) -> bool) -> bool {
        self.refresh(&ChangedPaths::everywhere());
        while !is_too_much(&self.overview()) {
            if !self.sources_have_backlog() {
                self.read_to_end(ChangedPaths::default());
                return true;
            }
            self.refresh(&ChangedPaths::default());
        }
        false
    }

    /// Calls `each` now and after every change of the board, until it breaks or fails.
    pub fn follow(
        mut self,
        mut each: impl FnMut(&Self) -> anyhow::Result<ControlFlow<()>>,
    ) -> anyhow::Result<()> {
        let mut wakeups = Wakeups::new(self.sender.clone());
        while each(&self)?.is_continue() {
            let last_board = self.board.clone();
            while Arc::ptr_eq(&last_board, &self.board) {
                let timeout = wakeups.prepare(&self);
                let (changed_paths, _commands) = self.receive(timeout);
                let later_changes = self.read_to_end(wakeups.paths_to_read(changed_paths));
                wakeups.read_later(later_changes);
            }
        }
        Ok(())
    }

    /// Refreshes until nothing is left to read. Gives the paths that changed meanwhile.
    fn read_to_end(&mut self, changed_paths: ChangedPaths) -> ChangedPaths {
        let mut later_changes = ChangedPaths::default();
        self.refresh(&changed_paths);
        while self.has_backlog() || self.journal_reader.is_busy() {
            if !self.has_backlog() {
                // Only the journal's reader is still at work, so wait for its result.
                let (paths, _commands) = self.receive(Duration::MAX);
                later_changes.merge(paths);
            }
            self.refresh(&ChangedPaths::default());
        }
        later_changes
    }

    /// Waits for an input, takes in all workers' results that have come, and gives the other inputs.
    fn receive(&mut self, timeout: Duration) -> (ChangedPaths, Vec<Command>) {
        let mut changed_paths = ChangedPaths::default();
        let mut commands = Vec::new();
        let first = self.inputs.recv_timeout(timeout).ok();
        let inputs: Vec<Input> = first.into_iter().chain(self.inputs.try_iter()).collect();
        for input in inputs {
            match input {
                Input::Changed(paths) => changed_paths.merge(paths),
                Input::Finished(finished) => self.handle_result(*finished),
                Input::Command(command) => commands.push(command),
            }
        }
        (changed_paths, commands)
    }

    fn handle_result(&mut self, finished: Finished) {
        match finished {
            Finished::JournalWritten(result) => {
                // Only a dashboard runs for long enough to outwait another program's lock.
                let if_locked = if self.mode == Mode::Supervise {
                    IfLocked::Retry
                } else {
                    IfLocked::GiveUp
                };
                self.journal_writer.finish(result, if_locked);
            }
            Finished::TeamRecords(records) => {
                let records = self.finish_journal_read(records);
                self.apply_team_records(records);
                self.update_holds_and_publish(Vec::new(), &ChangedPaths::default());
            }
            Finished::EndedRuns(runs) => {
                self.phase = Phase::Following;
                let runs = self.finish_journal_read(runs);
                let updates = self.apply_ended_runs(runs);
                self.apply_updates(updates, &ChangedPaths::default());
            }
            Finished::Searched(result) => {
                self.searcher.finish_job();
                self.feed.add(result);
            }
            Finished::CommandRan(result) => self.apply_command_result(result),
            Finished::Checks(result) => self.apply_checks_job_result(result),
            Finished::Panicked(panic) => std::panic::resume_unwind(panic),
        }
    }

    fn finish_journal_read<T>(&mut self, read: anyhow::Result<Vec<T>>) -> Vec<T> {
        self.journal_reader.finish_job();
        self.journal_read_failure = read.as_ref().err().map(|error| format!("{error:#}").into());
        read.unwrap_or_default()
    }

    /// Waits until all that is queued for the journal has been tried once.
    fn finish_journal_writes(&mut self) {
        self.journal_writer.queue_waiting_agents();
        self.journal_writer.start();
        while self.journal_writer.is_busy() {
            let Ok(Input::Finished(finished)) = self.inputs.recv() else {
                continue;
            };
            match *finished {
                Finished::JournalWritten(result) => {
                    self.journal_writer.finish(result, IfLocked::GiveUp)
                }
                other => self.handle_result(other),
            }
            self.journal_writer.start();
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.finish_comparisons();
            self.finish_commands();
            self.finish_journal_writes();
        }
    }
}
