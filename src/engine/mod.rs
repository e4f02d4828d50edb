//! Only wiring: feeds sources and holds into the store, and decisions back out.
//!
//! The subcommands call an [`Engine`] directly. The dashboard runs one on a thread, through [`Live`].
//! That thread never waits for anything slow: the journal, a search and a framework's command each
//! have a worker, whose results come back as an [`Input`].

mod decisions;
mod journal_writer;
mod live;
mod past_runs;
mod restore;
mod scope;
mod wakeups;
mod worker;

use std::any::Any;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, SystemTime};

pub use live::{Command, Live, Output};

use self::decisions::{CommandResult, Outcome};
use self::journal_writer::{JournalWriter, WriteResult};
use self::restore::{EndedRun, RunKey, TeamRecords};
use self::wakeups::Wakeups;
use self::worker::Worker;
use crate::decide::Tracker;
use crate::files::{ChangedPaths, WatchedFile};
use crate::hold::{HoldManager, HoldSettings};
use crate::journal::Journal;
use crate::model::{
    Board, Decision, Difference, PartId, Problem, Role, TeamId, Text, Time, Updates,
};
use crate::sources::{self, Overview, Scope, Source};
use crate::store::{Feed, InsightSettings, SearchResult, Store};

/// Fewer bytes than this are read before anyone could read a percentage.
const WORTH_PROGRESS: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// Writes nothing.
    Look,
    /// Carries out decisions.
    Decide,
    /// Also holds plans and records history.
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

/// What an engine needs besides its scope.
#[derive(Clone, Debug)]
pub struct EngineConfig {
    /// The journal's folder.
    pub state: PathBuf,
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
    store: Store,
    tracker: Tracker,
    feed: Feed,
    searcher: Worker<()>,
    board: Arc<Board>,
    command_runner: Worker<()>,
    /// Decisions that are finished, until their outcome has been passed on.
    finished_decisions: Vec<(Decision, Outcome)>,

    /// For the subcommands' own questions.
    journal: Journal,
    journal_reader: Worker<Journal>,
    journal_writer: JournalWriter,
    /// The file that another process writes when it has added a decision to the journal.
    journal_change_file: WatchedFile,
    journal_read_failure: Option<Text>,
    /// A team has appeared, or another process has decided something.
    needs_team_records: bool,
    teams_with_restored_tasks: BTreeSet<TeamId>,
    /// The run that is on the board from the journal alone.
    reopened_run: Option<PartId>,
}

pub fn now() -> Time {
    SystemTime::now().into()
}

impl Engine {
    pub fn new(mut scope: Scope, config: EngineConfig, mode: Mode) -> Self {
        let mut journal = Journal::new(&config.state);
        past_runs::resolve_run_id(&mut scope, &mut journal);
        let mut holds =
            HoldManager::new(scope.holds(), config.hold_settings, mode == Mode::Supervise);
        if let Some(coverage) = scope::future_teams(&scope) {
            holds.cover(coverage);
        }
        let (sender, inputs) = mpsc::channel();
        let mut engine = Self {
            mode,
            phase: Phase::ReadingFiles,
            user: config.user,
            sources: sources::for_scope(&scope),
            projects: BTreeSet::new(),
            has_new_source: false,
            holds,
            store: Store::new(config.insight_settings),
            tracker: Tracker::default(),
            feed: Feed::default(),
            searcher: Worker::new((), sender.clone()),
            board: Arc::default(),
            command_runner: Worker::new((), sender.clone()),
            finished_decisions: Vec::new(),
            journal_reader: Worker::new(Journal::new(&config.state), sender.clone()),
            journal_writer: JournalWriter::new(&config.state, sender.clone()),
            journal_change_file: WatchedFile::new(journal.change_file()),
            journal,
            journal_read_failure: None,
            needs_team_records: false,
            teams_with_restored_tasks: BTreeSet::new(),
            reopened_run: None,
            sender,
            inputs,
            scope,
        };
        engine.follow_project(engine.scope.project.clone());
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
        self.holds.folders(&mut folders);
        folders
    }

    /// Looks everywhere, and reads all that has changed.
    pub fn catch_up(&mut self) {
        self.read_to_end(ChangedPaths::everywhere());
    }

    /// Calls `each` now and after every change of the board, until it breaks or fails.
    pub fn follow(
        mut self,
        mut each: impl FnMut(&Self) -> anyhow::Result<ControlFlow<()>>,
    ) -> anyhow::Result<()> {
        let mut wakeups = Wakeups::new(self.sender.clone());
        while each(&self)?.is_continue() {
            let shown = self.board.clone();
            while Arc::ptr_eq(&shown, &self.board) {
                let timeout = wakeups.prepare(&self);
                let (changed_paths, _) = self.receive(timeout);
                let later_changes = self.read_to_end(wakeups.paths_to_read(changed_paths));
                wakeups.note(later_changes);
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
                later_changes.merge(self.receive(Duration::MAX).0);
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
                Input::Finished(finished) => self.take_result(*finished),
                Input::Command(command) => commands.push(command),
            }
        }
        (changed_paths, commands)
    }

    fn take_result(&mut self, finished: Finished) {
        match finished {
            Finished::JournalWritten(result) => {
                let retries = self.mode == Mode::Supervise;
                self.journal_writer.finish(result, retries);
            }
            Finished::TeamRecords(records) => {
                let records = self.finish_journal_read(records);
                self.take_team_records(records);
                self.take_updates(Updates::default(), &ChangedPaths::default());
            }
            Finished::EndedRuns(runs) => {
                self.phase = Phase::Following;
                let runs = self.finish_journal_read(runs);
                let updates = self.take_ended_runs(runs);
                self.take_updates(updates, &ChangedPaths::default());
            }
            Finished::Searched(result) => {
                self.searcher.finish_job();
                self.feed.add(result);
            }
            Finished::CommandRan(result) => self.take_command_result(result),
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
        self.journal_writer.start();
        while self.journal_writer.is_busy() {
            let Ok(Input::Finished(finished)) = self.inputs.recv() else {
                continue;
            };
            match *finished {
                Finished::JournalWritten(result) => self.journal_writer.finish(result, false),
                other => self.take_result(other),
            }
            self.journal_writer.start();
        }
    }

    fn sources_have_backlog(&self) -> bool {
        self.has_new_source || self.sources.iter().any(|source| source.has_backlog())
    }

    /// Whether `refresh` has something to do without any new input.
    fn has_backlog(&self) -> bool {
        let has_journal_to_read = self.needs_team_records || self.phase == Phase::ReadingFiles;
        self.sources_have_backlog()
            || self.journal_writer.can_start()
            || (has_journal_to_read && !self.journal_reader.is_busy())
    }

    fn follow_project(&mut self, project: PathBuf) {
        if !self.projects.contains(&project) {
            self.sources
                .extend(sources::for_project(&self.scope, &project));
            self.projects.insert(project);
            self.has_new_source = true;
        }
    }

    /// Reads the paths that have changed, and one slice of any backlog.
    fn refresh(&mut self, changed_paths: &ChangedPaths) {
        // The journal's work comes first, since it is about the last refresh, which is now on screen.
        self.start_journal_jobs(changed_paths);
        let now = now();
        let mut updates = Updates::default();
        self.has_new_source = false;
        for source in &mut self.sources {
            source.refresh(changed_paths, now, &mut updates);
        }
        self.take_updates(updates, changed_paths);
    }

    fn start_journal_jobs(&mut self, changed_paths: &ChangedPaths) {
        if !self.board.teams.is_empty() && self.journal_change_file.changed(changed_paths) {
            self.needs_team_records = true;
            if self.mode == Mode::Supervise {
                // The other process may have had to leave its decision unsaved.
                self.journal_writer.save_decisions(&[]);
            }
        }
        self.journal_writer.start();
        if self.journal_reader.is_busy() {
            return;
        }
        if self.needs_team_records {
            self.needs_team_records = false;
            self.request_team_records();
        } else if self.phase == Phase::ReadingFiles && !self.sources_have_backlog() {
            self.request_ended_runs();
        }
    }

    /// Takes in what sources have reported, then what that means for holding, and publishes the board.
    fn take_updates(&mut self, updates: Updates, changed_paths: &ChangedPaths) {
        for part in updates.removed {
            self.holds.remove_team(part);
            self.store.remove(part);
        }
        for (part, update) in updates.parts {
            let difference = self.store.update(part, update);
            if let Some(info) = &difference.info {
                self.holds.update_team(part, info);
                if info.role == Role::Team
                    && let Some(project) = &info.project
                {
                    self.follow_project(project.clone());
                }
            }
            self.record_history(part, difference);
        }

        let mut evidence = updates.evidence;
        self.holds
            .supervise(|part| scope::includes(&self.scope, &self.store, part));
        for (part, snapshot) in self.holds.refresh(changed_paths, &mut evidence) {
            let difference = self.store.update_holds(part, snapshot);
            self.record_history(part, difference);
        }

        for one in evidence {
            self.tracker.observe(one.proof, one.stage, one.time);
        }
        let advanced = self.tracker.advance();
        self.keep_deliveries(&advanced);
        self.publish();
    }

    /// Only a dashboard keeps history, and only of a client's run that it knows from the files.
    fn record_history(&mut self, part: PartId, difference: Difference) {
        if self.mode == Mode::Supervise
            && self.reopened_run != Some(part)
            && let RunKey::Id(run) = RunKey::of(&self.store, part)
        {
            self.journal_writer.record_history(run, difference);
        }
    }

    /// Replaces the board if anything on it has changed.
    fn publish(&mut self) {
        let teams_changed = self.store.join_teams(now());
        let mut overview = Overview::default();
        for source in &self.sources {
            source.add_to_overview(&mut overview);
        }
        let loading = self.phase != Phase::Following || self.sources_have_backlog();
        let bytes_read = overview.bytes_read;
        let all_bytes = overview.bytes_total;
        let shows_progress = loading && all_bytes.saturating_sub(bytes_read) > WORTH_PROGRESS;
        let mut board = Board {
            teams: Vec::new(),
            problems: self.journal_problem().into_iter().collect(),
            hook_installed: overview.is_hook_installed,
            loading,
            progress: shows_progress.then(|| (bytes_read * 100 / all_bytes) as u8),
            elsewhere: overview.elsewhere,
        };
        let old = &self.board;
        let is_same = !teams_changed
            && board.problems == old.problems
            && board.hook_installed == old.hook_installed
            && board.loading == old.loading
            && board.progress == old.progress
            && board.elsewhere == old.elsewhere;
        if is_same {
            return;
        }
        for team in self.store.teams() {
            if scope::includes(&self.scope, &self.store, team.id.first_part()) {
                self.needs_team_records |= old.team(team.id).is_none();
                board.teams.push(team.clone());
            }
        }
        self.board = Arc::new(board);
    }

    fn journal_problem(&self) -> Option<Problem> {
        let failure = self.journal_writer.failure();
        Some(Problem {
            path: self.journal.path(),
            line: None,
            text: failure.or(self.journal_read_failure.as_ref())?.clone(),
            stale: false,
        })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.finish_commands();
            self.finish_journal_writes();
        }
    }
}
