//! Puts each team's checks on the board, and starts them when the person or a gate calls for it.
//!
//! Whether a result is stale takes a look at the files, and so git. The engine looks when a team
//! has been at work or the person asks, and never at rest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use super::worker::Worker;
use super::{Engine, Finished, Input, Mode, Phase, now};
use crate::files::ChangedPaths;
use crate::insight;
use crate::model::{
    Check, CheckCommand, CheckReply, CheckState, CheckStatus, Decision, GateId, Member, Team,
    TeamId, TeamState, Time,
};
use crate::repo::checks::{self, CheckFolders, CheckFollower, CheckoutFingerprint, Job, Project};
use crate::systems;

/// A busy team would otherwise keep git running.
const LEAST_TIME_BETWEEN_COMPARISONS: Duration = Duration::from_secs(2);

pub struct TeamsChecks {
    folders: CheckFolders,
    teams: BTreeMap<TeamId, FollowedTeam>,
    /// Takes fingerprints, and reads the project for suggestions.
    reader: Worker<()>,
    runner: Worker<()>,
    /// Set when the engine ends, which ends the checks that it started.
    is_ending: Arc<AtomicBool>,
    /// What the dashboard has yet to be told.
    pub replies: Vec<CheckReply>,
}

struct FollowedTeam {
    follower: CheckFollower,
    /// `None` until the team's gates have been seen once.
    ready_gates: Option<BTreeSet<GateId>>,
    compared: Option<Comparison>,
}

/// When a team's files were last compared with those that its checks ran on.
#[derive(Clone, Copy)]
struct Comparison {
    at: Instant,
    /// When a member had last been seen at work by then.
    last_work: Option<Time>,
}

/// The result of a worker's job.
pub enum ChecksJobResult {
    Compared {
        team: TeamId,
        fingerprints: Vec<CheckoutFingerprint>,
        /// A pass of a gate, which is applied only if the checks still hold.
        pass: Option<Decision>,
    },
    Suggested(TeamId, Vec<Check>),
    Ran(anyhow::Result<()>),
}

impl TeamsChecks {
    pub fn new(folders: CheckFolders, engine: &Sender<Input>) -> Self {
        Self {
            folders,
            teams: BTreeMap::new(),
            reader: Worker::new((), engine.clone()),
            runner: Worker::new((), engine.clone()),
            is_ending: Arc::default(),
            replies: Vec::new(),
        }
    }

    /// A project's first check is noticed at the next rescan, so that nothing is watched for
    /// someone who has none.
    pub fn add_watched_folders(&self, folders: &mut Vec<PathBuf>) {
        for team in self.teams.values() {
            if !team.follower.checks().is_empty() {
                folders.push(self.folders.definitions.clone());
                folders.push(team.follower.project.results.clone());
            }
        }
    }

    fn project(&self, team: TeamId) -> anyhow::Result<Project> {
        let team = self.teams.get(&team);
        let team = team.context("the team does not say which project it works in")?;
        Ok(team.follower.project.clone())
    }

    /// Compares the files of each checkout in which a check has a result.
    fn start_comparison(&mut self, team: &Team, pass: Option<Decision>) {
        let mut checkouts = BTreeSet::new();
        for state in &team.checks.states {
            if state.last.is_some() {
                checkouts.extend(state.worktree.clone().or(team.checks.project.clone()));
            }
        }
        if checkouts.is_empty() && pass.is_none() {
            return;
        }
        if let Some(followed) = self.teams.get_mut(&team.id) {
            followed.compared = Some(Comparison {
                at: Instant::now(),
                last_work: last_seen_at_work(team),
            });
        }
        let team = team.id;
        self.reader.start(move |()| {
            Finished::Checks(ChecksJobResult::Compared {
                team,
                fingerprints: checkouts.into_iter().map(CheckoutFingerprint::of).collect(),
                pass,
            })
        });
    }

    fn start_runs<'a>(&mut self, project: &Project, states: impl Iterator<Item = &'a CheckState>) {
        let asked = now();
        for state in states {
            let job = Job::new(project, &state.check, state.worktree.as_deref(), asked);
            let is_ending = self.is_ending.clone();
            self.runner.start(move |()| {
                let should_stop = || is_ending.load(Ordering::Relaxed);
                Finished::Checks(ChecksJobResult::Ran(job.run(should_stop).map(drop)))
            });
        }
    }

    /// After the first comparison, another is due only while some result has yet to become stale.
    fn is_comparison_due(&self, team: &Team) -> bool {
        let Some(followed) = self.teams.get(&team.id) else {
            return false;
        };
        let Some(last) = followed.compared else {
            return true;
        };
        let is_current = |state: &CheckState| {
            matches!(state.status(), CheckStatus::Passed | CheckStatus::Failed)
        };
        team.checks.states.iter().any(is_current)
            && last_seen_at_work(team) != last.last_work
            && last.at.elapsed() >= LEAST_TIME_BETWEEN_COMPARISONS
    }

    fn run_for_newly_ready_gates(&mut self, team: &Team) {
        let Some(followed) = self.teams.get_mut(&team.id) else {
            return;
        };
        let mut ready = BTreeSet::new();
        for gate in &team.gates {
            if insight::is_ready_for_checks(team, gate) {
                ready.insert(gate.id.clone());
            }
        }
        let project = followed.follower.project.clone();
        let states = team.checks.states.iter();
        match followed.ready_gates.replace(ready.clone()) {
            Some(earlier) if !ready.is_subset(&earlier) => self.start_runs(&project, states),
            // The gate became ready while no dashboard was open.
            None if !ready.is_empty() => {
                let lacks_result = |state: &&CheckState| {
                    matches!(state.status(), CheckStatus::Never | CheckStatus::Stale)
                };
                self.start_runs(&project, states.filter(lacks_result));
            }
            Some(_) | None => {}
        }
    }
}

impl Drop for TeamsChecks {
    fn drop(&mut self) {
        self.is_ending.store(true, Ordering::Relaxed);
    }
}

fn last_seen_at_work(team: &Team) -> Option<Time> {
    fn latest(member: &Member) -> Option<Time> {
        let of_subagents = member.subagents.iter().map(|subagent| latest(subagent));
        of_subagents.max().flatten().max(member.last_seen)
    }
    team.members.iter().filter_map(latest).max()
}

impl Engine {
    /// Reads what has changed of the checks of the teams on the board, and publishes it.
    pub(super) fn refresh_checks(&mut self, changed_paths: &ChangedPaths) {
        let board = self.board.clone();
        self.checks.teams.retain(|id, _| board.team(*id).is_some());
        let mut has_read_any = false;
        // Finding a project takes a look at every folder above, and many sessions may share one.
        let mut projects = BTreeMap::new();
        for team in &board.teams {
            if let Some(folder) = &team.project
                && (!self.checks.teams.contains_key(&team.id) || changed_paths.is_everywhere())
            {
                let project = projects
                    .entry(folder)
                    .or_insert_with(|| self.checks_project_of(folder));
                self.follow_checks_of(team, project.clone());
            }
            let Some(followed) = self.checks.teams.get_mut(&team.id) else {
                continue;
            };
            let worktrees = team.members.iter().filter(|member| member.is_present());
            let worktrees = worktrees.filter_map(|member| member.worktree.as_deref());
            let follower = &mut followed.follower;
            if follower.refresh(changed_paths, worktrees.map(PathBuf::from).collect()) {
                self.store
                    .update_checks(team.id.first_part(), follower.snapshot());
                has_read_any = true;
            }
        }
        if has_read_any {
            self.publish();
        }
    }

    fn checks_project_of(&self, folder: &Path) -> Project {
        let folders = &self.checks.folders;
        // A first check is added for the folder that `wavedeck check add` would choose.
        folders.project_around(folder).unwrap_or_else(|| {
            let scope = &self.scope;
            folders.project_for(&systems::project_around(
                folder,
                &scope.home,
                &scope.claude_dir,
            ))
        })
    }

    fn follow_checks_of(&mut self, team: &Team, project: Project) {
        let known = self.checks.teams.get(&team.id);
        if known.is_some_and(|known| known.follower.project == project) {
            return;
        }
        let followed = FollowedTeam {
            follower: CheckFollower::new(project, team.id.run()),
            ready_gates: known.and_then(|known| known.ready_gates.clone()),
            compared: None,
        };
        self.checks.teams.insert(team.id, followed);
    }

    /// Starts the comparisons and the runs that are due. Only a dashboard calls this.
    pub(super) fn start_due_check_jobs(&mut self) {
        if self.phase != Phase::Following || self.checks.reader.is_busy() {
            return;
        }
        for team in &self.board.teams {
            if self.checks.is_comparison_due(team) {
                self.checks.start_comparison(team, None);
            }
            // Which results are stale is known only once the comparison is back.
            let may_run = self.mode == Mode::Supervise && team.state != TeamState::Ended;
            if may_run && !self.checks.reader.is_busy() {
                self.checks.run_for_newly_ready_gates(team);
            }
        }
    }

    /// Finds out which results are stale, and waits for that. Until then, all count as stale.
    pub fn compare_checks(&mut self) {
        for team in &self.board.teams {
            self.checks.start_comparison(team, None);
        }
        self.finish_comparisons();
    }

    pub(super) fn handle_check_command(&mut self, team: TeamId, command: CheckCommand) {
        if let Err(error) = self.try_check_command(team, command) {
            self.report_check_failure(&error);
        }
    }

    fn try_check_command(&mut self, team: TeamId, command: CheckCommand) -> anyhow::Result<()> {
        let team = self.board.team(team).cloned();
        let team = team.context("the team is no longer there")?;
        ensure!(
            self.mode != Mode::Look || matches!(command, CheckCommand::Compare),
            "wavedeck was started with --read-only"
        );
        let checks = &mut self.checks;
        match command {
            CheckCommand::Compare => checks.start_comparison(&team, None),
            CheckCommand::PassIfUnchanged(act) => {
                checks.start_comparison(&team, Some(Decision { team: team.id, act }));
            }
            CheckCommand::Run => {
                checks.start_runs(&checks.project(team.id)?, team.checks.states.iter());
            }
            CheckCommand::Suggest => {
                let project = checks.project(team.id)?;
                checks.reader.start(move |()| {
                    let existing = project.checks().unwrap_or_default();
                    let suggestions = checks::suggest(&project.folder, &existing);
                    Finished::Checks(ChecksJobResult::Suggested(team.id, suggestions))
                });
            }
            CheckCommand::Add(check) => {
                checks.project(team.id)?.add(check.clone())?;
                self.report_changed_checks(CheckReply::Added(check.name));
            }
            CheckCommand::Remove(name) => {
                checks.project(team.id)?.remove(&name)?;
                self.report_changed_checks(CheckReply::Removed(name));
            }
        }
        Ok(())
    }

    fn report_changed_checks(&mut self, reply: CheckReply) {
        self.checks.replies.push(reply);
        self.refresh_checks(&ChangedPaths::everywhere());
    }

    fn report_check_failure(&mut self, error: &anyhow::Error) {
        let cause = format!("{error:#}").into();
        self.checks.replies.push(CheckReply::Failed(cause));
    }

    pub(super) fn apply_checks_job_result(&mut self, result: ChecksJobResult) {
        match result {
            ChecksJobResult::Compared {
                team,
                fingerprints,
                pass,
            } => {
                self.checks.reader.finish_job();
                if let Some(followed) = self.checks.teams.get_mut(&team) {
                    for fingerprint in fingerprints {
                        followed.follower.add_fingerprint(fingerprint);
                    }
                }
                self.refresh_checks(&ChangedPaths::everywhere());
                if let Some(pass) = pass {
                    self.pass_unless_in_doubt(pass);
                }
            }
            ChecksJobResult::Suggested(team, suggestions) => {
                self.checks.reader.finish_job();
                let reply = CheckReply::Suggested(team, suggestions);
                self.checks.replies.push(reply);
            }
            ChecksJobResult::Ran(outcome) => {
                self.checks.runner.finish_job();
                self.refresh_checks(&ChangedPaths::everywhere());
                if let Err(error) = outcome {
                    self.report_check_failure(&error);
                }
            }
        }
    }

    fn pass_unless_in_doubt(&mut self, pass: Decision) {
        let team = self.board.team(pass.team);
        if team.is_some_and(|team| !insight::doubts_about_checks(team).is_empty()) {
            self.checks.replies.push(CheckReply::InDoubt(pass));
        } else {
            self.start_decision(pass);
        }
    }

    /// Waits for the comparisons under way, and so for any pass of a gate that depends on one.
    pub(super) fn finish_comparisons(&mut self) {
        while self.checks.reader.is_busy() {
            self.receive(Duration::MAX);
        }
    }
}
