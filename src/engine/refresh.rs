//! One round of reading: from the sources and the hold folders, through the store, to the board.

use std::path::PathBuf;
use std::sync::Arc;

use super::restore::RunKey;
use super::{Engine, Mode, Phase, now, scope};
use crate::files::ChangedPaths;
use crate::model::{Board, Difference, Evidence, PartId, Problem, Role, Updates};
use crate::sources::Overview;
use crate::systems;

/// With less than this left to read, loading ends before a person could read a percentage.
const SHOW_PROGRESS_ABOVE_BYTES: u64 = 16 << 20;

impl Engine {
    pub(super) fn sources_have_backlog(&self) -> bool {
        self.has_new_source || self.sources.iter().any(|source| source.has_backlog())
    }

    /// Whether `refresh` has something to do without any new input.
    pub(super) fn has_backlog(&self) -> bool {
        let has_journal_to_read = self.needs_team_records || self.phase == Phase::ReadingFiles;
        self.sources_have_backlog()
            || self.journal_writer.can_start()
            || (has_journal_to_read && !self.journal_reader.is_busy())
    }

    /// Starts reading a project's framework files, unless they are being read already.
    pub(super) fn add_project_sources(&mut self, project: PathBuf) {
        if !self.projects.contains(&project) {
            self.sources
                .extend(systems::sources_for_project(&self.scope, &project));
            self.projects.insert(project);
            self.has_new_source = true;
        }
    }

    /// Reads the paths that have changed, and one slice of any backlog.
    pub(super) fn refresh(&mut self, changed_paths: &ChangedPaths) {
        // The journal's jobs for the previous refresh start only now, so that they did not delay
        // that refresh's board.
        self.start_journal_jobs(changed_paths);
        let now = now();
        let mut updates = Updates::default();
        self.has_new_source = false;
        for source in &mut self.sources {
            source.refresh(changed_paths, now, &mut updates);
        }
        self.apply_updates(updates, changed_paths);
    }

    fn start_journal_jobs(&mut self, changed_paths: &ChangedPaths) {
        if !self.board.teams.is_empty() && self.journal_change_file.changed(changed_paths) {
            self.needs_team_records = true;
            if self.mode == Mode::Supervise {
                // The other process may have found the journal locked.
                self.journal_writer.save_leftover_decisions();
            }
        }
        if changed_paths.is_everywhere() {
            self.journal_writer.queue_waiting_agents();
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

    /// Puts what sources have reported into the store, and brings the board up to date.
    pub(super) fn apply_updates(&mut self, updates: Updates, changed_paths: &ChangedPaths) {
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
                    self.add_project_sources(project.clone());
                }
            }
            self.record_history(part, difference);
        }

        self.update_holds_and_publish(updates.evidence, changed_paths);
    }

    /// Reads the hold folders, moves decisions to the stages that the sources' `evidence` and the
    /// hooks show, and publishes the board.
    pub(super) fn update_holds_and_publish(
        &mut self,
        mut evidence: Vec<Evidence>,
        changed_paths: &ChangedPaths,
    ) {
        self.holds
            .supervise_only(|part| scope::includes(&self.scope, &self.store, part));
        for (part, snapshot) in self.holds.refresh(changed_paths, &mut evidence) {
            let difference = self.store.update_holds(part, snapshot);
            self.record_history(part, difference);
        }

        for Evidence { proof, stage, time } in evidence {
            self.tracker.observe(proof, stage, time);
        }
        let advanced_deliveries = self.tracker.advance();
        self.record_deliveries(&advanced_deliveries);
        self.publish();
        self.renew_gated_calls();
        self.refresh_checks(changed_paths);
    }

    /// Only a dashboard keeps history. A framework's files keep their own, and a reopened run came
    /// from the journal, so neither is recorded.
    fn record_history(&mut self, part: PartId, difference: Difference) {
        if self.mode == Mode::Supervise
            && self.reopened_run != Some(part)
            && let RunKey::Id(run) = RunKey::of(&self.store, part)
        {
            self.journal_writer.record_history(run, difference);
        }
    }

    /// Replaces the board if anything on it has changed. A team that is new on the board needs its
    /// records from the journal, which the next refresh asks for.
    pub(super) fn publish(&mut self) {
        let teams_changed = self.store.join_teams(now());
        let overview = self.overview();
        let loading = self.phase != Phase::Following || self.sources_have_backlog();
        let bytes_read = overview.bytes_read;
        let all_bytes = overview.bytes_total;
        let unread_bytes = all_bytes.saturating_sub(bytes_read);
        let shows_progress = loading && unread_bytes > SHOW_PROGRESS_ABOVE_BYTES;
        let mut board = Board {
            teams: Vec::new(),
            problems: self.journal_problem().into_iter().collect(),
            hook_installed: overview.is_hook_installed,
            loading,
            progress: shows_progress.then(|| (bytes_read * 100 / all_bytes) as u8),
            comments: self.comments.clone(),
            elsewhere: overview.elsewhere,
        };
        let old = &self.board;
        let is_same = !teams_changed
            && board.problems == old.problems
            && board.hook_installed == old.hook_installed
            && board.loading == old.loading
            && board.progress == old.progress
            && board.comments == old.comments
            && board.elsewhere == old.elsewhere;
        if is_same {
            return;
        }
        for team in self.store.teams() {
            if scope::includes(&self.scope, &self.store, team.id.first_part()) {
                if old.team(team.id).is_none() {
                    self.needs_team_records = true;
                }
                board.teams.push(team.clone());
            }
        }
        self.board = Arc::new(board);
    }

    pub fn overview(&self) -> Overview {
        let mut overview = Overview::default();
        for source in &self.sources {
            source.add_to_overview(&mut overview);
        }
        overview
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
