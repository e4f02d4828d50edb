//! Only wiring: feeds sources and holds into the store, and decisions back out.
//!
//! The subcommands call an [`Engine`] directly. The dashboard runs one on a thread, through [`Live`].

mod history;
mod live;
mod wakeups;

use self::history::Memory;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::SystemTime;

use anyhow::{Context, ensure};

pub use live::{Input, Live, Output};

use self::wakeups::Wakeups;
use crate::decide::{Executor, Tracker};
use crate::files::{ChangedPaths, WatchedFile};
use crate::hold::{Coverage, HoldManager, HoldSettings, PendingRequest};
use crate::journal::{Journal, Recorder};
use crate::model::{
    Board, Change, Changes, Decision, Delivery, Problem, Request, Role, TeamId, Text, Time,
};
use crate::sources::{self, Overview, Scope, Source};
use crate::store::{InsightSettings, Store};

/// Fewer bytes than this are read before anyone could read a percentage.
const WORTH_PROGRESS: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// Writes nothing.
    Look,
    /// Carries decisions.
    Decide,
    /// Also holds plans and keeps history.
    Supervise,
}

/// What an engine needs besides its scope.
#[derive(Clone, Debug)]
pub struct EngineConfig {
    /// The journal's folder.
    pub state: PathBuf,
    pub policy: HoldSettings,
    pub insight_settings: InsightSettings,
    pub user: Text,
}

pub struct Engine {
    scope: Scope,
    mode: Mode,
    sources: Vec<Box<dyn Source>>,
    /// The projects whose framework files are being followed.
    projects: BTreeSet<PathBuf>,
    holds: HoldManager,
    store: Store,
    tracker: Tracker,
    journal: Journal,
    journal_bell: WatchedFile,
    journal_failure: Option<Text>,
    recorder: Option<Recorder>,
    memory: Memory,
    /// Who is deciding.
    user: Text,
    /// History that has been shown but not yet handed to the recorder.
    unrecorded: Changes,
    /// A new team or project needs a first look.
    has_news: bool,
    board: Arc<Board>,
}

pub fn now() -> Time {
    SystemTime::now().into()
}

/// Which of the teams that start later would be shown. `None` when the user named one run.
fn coverage(scope: &Scope) -> Option<Coverage> {
    if scope.focus.is_some() || scope.run.is_some() {
        return None;
    }
    Some(match scope.team_mark() {
        Some(mark) => Coverage::Team(mark),
        None if scope.all => Coverage::All,
        None => Coverage::project(&scope.project),
    })
}

impl Engine {
    pub fn new(
        mut scope: Scope,
        EngineConfig {
            state,
            policy,
            insight_settings,
            user,
        }: EngineConfig,
        mode: Mode,
    ) -> Self {
        let mut journal = Journal::new(&state);
        history::resolve_run(&mut scope, &mut journal);
        let mut engine = Self {
            mode,
            sources: sources::for_scope(&scope),
            projects: BTreeSet::new(),
            holds: HoldManager::new(scope.holds(), policy, mode == Mode::Supervise),
            store: Store::new(insight_settings),
            memory: Memory::default(),
            user,
            tracker: Tracker::default(),
            journal_bell: WatchedFile::new(journal.bell()),
            journal,
            journal_failure: None,
            recorder: (mode == Mode::Supervise).then(|| Recorder::start(&state)),
            unrecorded: Vec::new(),
            has_news: false,
            board: Arc::default(),
            scope,
        };
        if let Some(coverage) = coverage(&engine.scope) {
            engine.holds.cover(coverage);
        }
        engine.follow_project(engine.scope.project.clone());
        engine.has_news = false;
        engine
    }

    /// An engine that has read everything.
    pub fn loaded(scope: Scope, setting: EngineConfig, mode: Mode) -> Self {
        let mut engine = Self::new(scope, setting, mode);
        engine.catch_up();
        engine
    }

    /// Looks everywhere, and reads all that has changed.
    pub fn catch_up(&mut self) {
        self.digest(&ChangedPaths::everywhere());
    }

    /// Calls `each` now and after every change, until it breaks or fails.
    pub fn follow(
        mut self,
        mut each: impl FnMut(&Self) -> anyhow::Result<ControlFlow<()>>,
    ) -> anyhow::Result<()> {
        let (sender, hints) = std::sync::mpsc::channel();
        let mut wakeups = Wakeups::new(move |changed_paths| _ = sender.send(changed_paths));
        let mut events = ChangedPaths::default();
        while each(&self)?.is_continue() {
            let shown = self.board.clone();
            while Arc::ptr_eq(&shown, &self.board) {
                let patience = wakeups.prepare(&self, &std::mem::take(&mut events));
                match hints.recv_timeout(patience) {
                    Ok(first) => hints
                        .try_iter()
                        .chain([first])
                        .for_each(|changed_paths| events.merge(changed_paths)),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => std::thread::sleep(patience),
                }
                self.digest(&wakeups.changed_paths(&events));
            }
        }
        Ok(())
    }

    fn digest(&mut self, changed_paths: &ChangedPaths) {
        self.refresh(changed_paths);
        while self.has_backlog() {
            self.refresh(&ChangedPaths::default());
        }
    }

    pub fn board(&self) -> &Arc<Board> {
        &self.board
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    fn has_backlog(&self) -> bool {
        self.has_news
            || !self.memory.has_looked_back
            || !self.unrecorded.is_empty()
            || self.sources.iter().any(|source| source.has_backlog())
    }

    /// Those whose events matter.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(self.journal_bell.path().parent().map(PathBuf::from));
        self.sources
            .iter()
            .for_each(|source| source.folders(&mut folders));
        self.holds.folders(&mut folders);
        folders
    }

    fn follow_project(&mut self, project: PathBuf) {
        if !self.projects.contains(&project) {
            self.sources
                .extend(sources::for_project(&self.scope, &project));
            self.projects.insert(project);
            self.has_news = true;
        }
    }

    /// Takes in what the hint points at, and one slice of any backlog.
    fn refresh(&mut self, changed_paths: &ChangedPaths) {
        let now = now();
        // What the last round found is on screen by now.
        self.record_history(now);
        let has_rung = !self.board.teams.is_empty() && self.journal_bell.changed(changed_paths);
        let mut changes = Changes::new();
        if (std::mem::take(&mut self.has_news) || has_rung)
            && let Err(error) = self.consult_journal(&mut changes)
        {
            self.journal_failure
                .get_or_insert(format!("{error:#}").into());
        }
        let is_read = !self.sources.iter().any(|source| source.has_backlog());
        if is_read
            && !changed_paths.is_everywhere()
            && !std::mem::replace(&mut self.memory.has_looked_back, true)
            && let Err(error) = self.look_back(&mut changes)
        {
            self.journal_failure
                .get_or_insert(format!("{error:#}").into());
        }
        self.sources
            .iter_mut()
            .for_each(|source| source.refresh(changed_paths, now, &mut changes));
        self.absorb(changes, changed_paths);
    }

    fn absorb(&mut self, changes: Changes, changed_paths: &ChangedPaths) {
        let mut from_desk = Changes::new();
        for (team, change) in &changes {
            match change {
                Change::Head(head) => {
                    self.holds.notice(*team, Some(head), &mut from_desk);
                    head.project
                        .iter()
                        .filter(|_| head.role == Role::Team)
                        .for_each(|project| self.follow_project(project.clone()));
                }
                Change::Forget => self.holds.notice(*team, None, &mut Changes::new()),
                _ => {}
            }
        }
        self.holds.refresh(changed_paths, &mut from_desk);
        let mut kept = Changes::new();
        for (team, change) in changes.into_iter().chain(from_desk) {
            kept.extend(
                (self.recorder.is_some() && Recorder::keeps(&change))
                    .then(|| (team, change.clone())),
            );
            match change {
                Change::Observed(proof, stage, time) => self.tracker.observe(proof, stage, time),
                change => self.store.apply(team, change),
            }
        }
        kept.retain(|(team, _)| self.is_kept(*team));
        self.unrecorded.append(&mut kept);
        let advanced = self.tracker.advance();
        self.remember(&advanced);
        self.publish();
    }

    fn publish(&mut self) {
        let changed = self.store.settle(now());
        let failures = self
            .journal_failure
            .clone()
            .or_else(|| self.recorder.as_ref()?.failure());
        let problems = Vec::from_iter(failures.map(|text| Problem {
            path: self.journal.path(),
            line: None,
            text,
            stale: false,
        }));
        let mut overview = Overview::default();
        self.sources
            .iter()
            .for_each(|source| source.describe(&mut overview));
        let Overview {
            is_hooked: hook_installed,
            bytes: (read, all),
            elsewhere,
        } = overview;
        let loading =
            !self.memory.has_looked_back || self.sources.iter().any(|source| source.has_backlog());
        let progress = (loading && all.saturating_sub(read) > WORTH_PROGRESS)
            .then(|| (read * 100 / all) as u8);
        let old = &self.board;
        if changed
            || (&problems, hook_installed, loading, progress, &elsewhere)
                != (
                    &old.problems,
                    old.hook_installed,
                    old.loading,
                    old.progress,
                    &old.elsewhere,
                )
        {
            let teams: Vec<_> = self
                .store
                .teams()
                .filter(|team| self.scope.admits(team))
                .cloned()
                .collect();
            self.has_news |= teams.iter().any(|team| old.team(team.id).is_none());
            self.board = Arc::new(Board {
                teams,
                problems,
                hook_installed,
                loading,
                progress,
                elsewhere,
            });
        }
    }

    pub fn decide(&mut self, decision: &Decision) -> anyhow::Result<Vec<Delivery>> {
        ensure!(self.mode != Mode::Look, "--read-only forbids writing");
        let team = self
            .board
            .team(decision.team)
            .context("the team is no longer there")?
            .clone();
        let mut executor = Executor::new(
            &team,
            &mut self.sources,
            &self.holds,
            now(),
            self.user.clone(),
        );
        let carried = executor.apply(&decision.act);
        let Executor {
            changes,
            deliveries,
            ..
        } = executor;
        for made in &deliveries {
            tracing::info!(team = %made.team, stage = made.receipt.stage.name(), "{}", made.summary);
            self.tracker.follow(made);
        }
        self.remember(&deliveries);
        // A failure here has just been reported for the decision itself.
        _ = self.journal.record(&changes, now());
        self.journal.ring();
        self.absorb(changes, &ChangedPaths::at([self.scope.holds()]));
        carried.map(|()| deliveries)
    }

    /// Puts an agent's request before the person.
    pub fn raise(&self, team: TeamId, request: &Request) -> anyhow::Result<PendingRequest> {
        self.holds.raise(team, request)
    }

    /// Why a request that is not on the board cannot be answered, if it was ever there.
    pub fn fate(&self, request: &str) -> Option<String> {
        let answered = || {
            Some(format!(
                "request {request} has already been answered: you {}",
                self.tracker.answer_to(request)?.summary
            ))
        };
        self.holds.why_closed(request).or_else(answered)
    }
}
