//! The source for Claude Code: finds the teams and sessions in scope, and follows each.
//!
//! A team has at most one run at a time, and that run is the part that this source reports. An
//! orphan is a team that has left a folder, usually its task list, but no config.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use foldhash::HashMap;

use super::catalog::{Catalog, Wanted};
use super::config::session_prefix;
use super::layout::{self, Layout};
use super::lone_sessions::LoneSessions;
use super::protocol::Body;
use super::run::RunReader;
use super::settings::{HookEntry, Installation};
use super::task_folders::TaskFolders;
use super::team_on_disk::TeamOnDisk;
use super::{message_matcher, orphans};
use crate::files::{self, ChangedPaths};
use crate::model::{
    JournalRestore, MemberId, PartId, Proof, Receipt, Text, Time, Updates, WAVEDECK,
};
use crate::sources::{LeadAction, Overview, Scope, Source, WriteOp};

/// How many of the teams on disk at launch are read before the first frame.
const FIRST_BATCH: usize = 4;
/// How many more of them each later refresh reads, at the least.
const LATER_BATCH: usize = 48;

pub struct Teams {
    layout: Layout,
    scope: Scope,
    framework_paths: layout::FrameworkPaths,
    /// By team key.
    teams: BTreeMap<String, TeamOnDisk>,
    /// The teams that were there at launch and have not been read, the most recently changed last.
    backlog: Vec<(String, TeamOnDisk)>,
    task_folders: TaskFolders,
    lone_sessions: LoneSessions,
    catalog: Catalog,
    /// What the runs have read has shown that the catalog must look further.
    is_catalog_behind: bool,
    /// By project.
    installations: HashMap<PathBuf, Installation>,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Nothing has been listed yet.
    Starting,
    /// Each refresh reads a batch of the backlog. The one after the last batch looks for orphans.
    CatchingUp,
    /// Only what changes is read.
    Following,
}

/// Whether `--team`, if it was given, is this name in any of the client's spellings.
pub fn admits_team_name(scope: &Scope, name: &str) -> bool {
    let wanted = scope.team.as_deref();
    wanted.is_none_or(|wanted| layout::team_key(wanted) == layout::team_key(name))
}

impl Teams {
    pub fn new(scope: &Scope, framework_paths: layout::FrameworkPaths) -> Self {
        let layout = Layout(scope.claude_dir.clone());
        Self {
            scope: scope.clone(),
            framework_paths,
            teams: BTreeMap::new(),
            backlog: Vec::new(),
            task_folders: TaskFolders::new(&layout),
            lone_sessions: LoneSessions::new(&layout),
            catalog: Catalog::default(),
            is_catalog_behind: false,
            installations: HashMap::default(),
            phase: Phase::Starting,
            layout,
        }
    }

    fn runs(&self) -> impl Iterator<Item = &RunReader> {
        let of_teams = self.teams.values().filter_map(|team| team.run.as_deref());
        of_teams.chain(self.lone_sessions.runs())
    }

    fn run_mut(&mut self, part: PartId) -> Option<&mut RunReader> {
        runs_mut(&mut self.teams, &mut self.lone_sessions).find(|run| run.id == part)
    }

    fn list_team_folders(&mut self, changed_paths: &ChangedPaths) {
        let root = self.layout.teams();
        if !changed_paths.touches(&root) {
            return;
        }
        for folder in files::list(&root) {
            let key = layout::team_key(&layout::file_name(&folder));
            let known = self.teams.get(&key);
            let is_known = known.is_some_and(|team| team.folders.teams.contains(&folder));
            if !is_known
                && admits_team_name(&self.scope, &key)
                && let Ok(metadata) = folder.metadata()
                && metadata.is_dir()
            {
                let tasks = self.task_folders.of(&key);
                let team = self.teams.entry(key).or_default();
                team.modified = team.modified.max(metadata.modified().ok());
                team.folders.teams.insert(folder);
                team.folders.tasks.extend(tasks);
            }
        }
    }

    fn find_task_folders(&mut self, changed_paths: &ChangedPaths) {
        if changed_paths.touches(&self.layout.tasks()) {
            for (key, team) in &mut self.teams {
                team.folders.tasks.extend(self.task_folders.of(key));
            }
        }
    }

    /// Starts following new teams, or the next batch of those that were there at launch. Returns the
    /// paths to read, which include that batch's folders.
    fn find_teams(&mut self, changed_paths: &ChangedPaths) -> ChangedPaths {
        let mut paths = changed_paths.clone();
        self.task_folders.note_changes(changed_paths);
        self.find_task_folders(changed_paths);
        match self.phase {
            Phase::Starting => {
                self.list_team_folders(&ChangedPaths::everywhere());
                self.backlog = std::mem::take(&mut self.teams).into_iter().collect();
                self.backlog.sort_by_key(|(_, team)| team.modified);
                paths.merge(self.take_batch(FIRST_BATCH));
                self.phase = Phase::CatchingUp;
            }
            Phase::CatchingUp if !self.backlog.is_empty() => {
                // Each refresh visits every team that has been read, so batches of one size would
                // make the whole take quadratic time.
                paths.merge(self.take_batch(LATER_BATCH.max(self.teams.len())));
                if self.backlog.is_empty() {
                    // The events of any folder that appeared meanwhile have been ignored.
                    self.find_task_folders(&ChangedPaths::everywhere());
                    self.list_team_folders(&ChangedPaths::everywhere());
                }
            }
            Phase::CatchingUp => {
                self.list_team_folders(changed_paths);
                self.look_for_orphans();
                self.phase = Phase::Following;
            }
            Phase::Following => self.list_team_folders(changed_paths),
        }
        paths
    }

    /// Starts following the newest teams of the backlog, and returns their folders.
    fn take_batch(&mut self, count: usize) -> ChangedPaths {
        let left_for_later = self.backlog.len().saturating_sub(count);
        let batch = self.backlog.split_off(left_for_later);
        let folders = batch.iter().flat_map(|(_, team)| &team.folders.teams);
        let paths = ChangedPaths::at(folders.cloned());
        self.teams.extend(batch);
        paths
    }

    /// Follows the newest orphan of each project in scope, unless the scope is one project and that
    /// project already has a team.
    fn look_for_orphans(&mut self) {
        let is_any_project = self.scope.all || self.scope.team.is_some();
        let project_has_a_team = !is_any_project && self.runs().any(RunReader::has_had_teammates);
        let named = self.scope.team.as_deref().map(layout::team_key);
        let is_worth_a_search = match &named {
            Some(key) => self.is_orphan(key),
            None => !project_has_a_team && self.scope.wants_ended_teams,
        };
        if !is_worth_a_search {
            return;
        }
        let own_slug = layout::slug(&self.scope.project);
        for folder in files::list(&self.layout.projects()) {
            if !is_any_project && !layout::file_name(&folder).starts_with(&own_slug) {
                continue;
            }
            for found in orphans::teams_named_in(&folder) {
                let is_in_scope = match &named {
                    Some(key) => *key == found.key,
                    None => self.scope.includes(&found.project),
                };
                if is_in_scope && self.is_orphan(&found.key) {
                    let began = found.lead_began(&folder);
                    self.follow_orphan(&found.key, Some(found.project), began);
                    break;
                }
            }
        }
        // A team asked for by name is shown even if nothing says whose it was.
        if let Some(key) = &named
            && self.is_orphan(key)
        {
            self.follow_orphan(key, None, None);
        }
    }

    fn is_orphan(&mut self, key: &str) -> bool {
        match self.teams.get(key) {
            Some(team) => team.is_orphan(),
            None => !self.task_folders.of(key).is_empty(),
        }
    }

    fn follow_orphan(&mut self, key: &str, project: Option<PathBuf>, began: Option<Time>) {
        let team = self.teams.entry(key.to_owned()).or_default();
        team.folders.tasks.extend(self.task_folders.of(key));
        team.follow_orphan(key, project, began, &self.layout);
    }

    fn wanted_transcripts(&self) -> Wanted {
        let mut wanted = Wanted::default();
        for run in self.runs() {
            run.add_wanted_transcripts(&mut wanted);
        }
        wanted
    }
}

fn runs_mut<'a>(
    teams: &'a mut BTreeMap<String, TeamOnDisk>,
    lone_sessions: &'a mut LoneSessions,
) -> impl Iterator<Item = &'a mut RunReader> {
    let of_teams = teams
        .values_mut()
        .filter_map(|team| team.run.as_deref_mut());
    of_teams.chain(lone_sessions.runs_mut())
}

/// What a project's settings say of the hook, read again if they have changed.
fn refresh_hook_entry<'a>(
    installations: &'a mut HashMap<PathBuf, Installation>,
    layout: &Layout,
    project: &Path,
    changed_paths: &ChangedPaths,
) -> &'a HookEntry {
    let installation = installations
        .entry(project.to_owned())
        .or_insert_with(|| Installation::new(layout, project));
    installation.refresh(changed_paths);
    installation.entry()
}

impl Source for Teams {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend([
            self.layout.0.clone(),
            self.layout.teams(),
            self.layout.tasks(),
            self.layout.projects(),
            self.layout.sessions(),
        ]);
        folders.extend(self.catalog.project_folders().cloned());
        for run in self.lone_sessions.runs() {
            run.folders(&self.catalog, folders);
        }
        for installation in self.installations.values() {
            installation.folders(folders);
        }
        for team in self.teams.values() {
            if team.other_project.is_some() {
                continue;
            }
            match &team.run {
                Some(run) if !run.has_ended() => {
                    folders.extend(team.folders.teams.iter().cloned());
                    run.folders(&self.catalog, folders);
                }
                // The run has ended but its folder is still there. The periodic rescan covers it,
                // so that old teams do not use up watches.
                Some(run) if !run.is_folder_deleted => {}
                // There is no config, and a new one may appear here.
                _ => folders.extend(team.folders.teams.iter().cloned()),
            }
        }
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, updates: &mut Updates) {
        let changed_paths = &self.find_teams(changed_paths);
        for team in self.teams.values_mut() {
            team.read_config(changed_paths, &self.layout, &self.scope, updates);
            if let Some(run) = &mut team.run {
                run.read_small_files(changed_paths, &team.folders, &self.layout, now);
            }
        }
        // Only when every team has been read is it known which sessions have none.
        let are_teams_known = self.backlog.is_empty();
        self.lone_sessions.note_changes(changed_paths);
        if are_teams_known {
            let sessions = &mut self.lone_sessions;
            sessions.choose(&self.teams, &self.layout, &self.scope, updates);
            sessions.read_small_files(changed_paths, &self.layout, now);
        }
        let wanted = self.wanted_transcripts();
        let catalog_changed = self.catalog.refresh(&self.layout, wanted, changed_paths);

        let installations = &mut self.installations;
        // The overview needs this project's settings even when it has no team.
        refresh_hook_entry(
            installations,
            &self.layout,
            &self.scope.project,
            changed_paths,
        );
        for run in runs_mut(&mut self.teams, &mut self.lone_sessions) {
            let is_wanted = self.scope.wants_ended_teams || !run.has_ended();
            run.transcripts.reads_only_ends = !is_wanted || !self.scope.wants_whole_transcripts;
            run.transcripts.framework_paths = self.framework_paths.clone();
            run.read_mail(&self.catalog, catalog_changed);
            let project = run.config.project.as_ref().unwrap_or(&self.scope.project);
            let entry = refresh_hook_entry(installations, &self.layout, project, changed_paths);
            run.report(entry, now, updates);
        }
        self.is_catalog_behind = !self.catalog.has_looked_for(&self.wanted_transcripts());
    }

    fn has_backlog(&self) -> bool {
        self.phase != Phase::Following
            || self.is_catalog_behind
            || self.runs().any(RunReader::has_backlog)
    }

    fn add_to_overview(&self, overview: &mut Overview) {
        let installation = self.installations.get(&self.scope.project);
        overview.is_hook_installed |= installation.is_some_and(Installation::is_installed);
        overview.old_sessions += self.catalog.old_sessions();
        for run in self.runs() {
            overview.rewritten_transcripts += run.transcripts.rewritten;
            for (read, all) in run.transcripts.progress() {
                overview.bytes_read += read;
                overview.bytes_total += all;
                overview.log_bytes += all;
            }
        }
        for (key, team) in &self.teams {
            if let Some(project) = &team.other_project
                && team.has_teammates
            {
                let name = match (session_prefix(key), project.file_name()) {
                    (Some(_), Some(folder)) => Text::line(&folder.to_string_lossy()),
                    _ => Text::line(key),
                };
                overview.elsewhere.push((name, project.clone()));
            }
        }
    }

    fn restore(&mut self, part: PartId, kept: JournalRestore) {
        if let Some(run) = self.run_mut(part) {
            run.restore(kept);
        }
    }

    fn introduce(&self, words: &str) -> String {
        super::own_message::from_person(words)
    }

    fn proof_of_reading(&self, to: &MemberId, text: &str) -> Option<Proof> {
        Some(message_matcher::proof(to, &Body::read(WAVEDECK, text)))
    }

    fn wording(&self, action: LeadAction) -> &'static str {
        match action {
            LeadAction::RemoveTeammate => "Remove it with TaskStop",
            LeadAction::ClearEndedTeammate => "Clear it with TaskStop",
        }
    }

    fn owns_part(&self, part: PartId) -> bool {
        self.runs().any(|run| run.id == part)
    }

    fn apply(
        &mut self,
        part: PartId,
        op: WriteOp,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        let run = self.run_mut(part).context("the team has ended")?;
        run.apply(op, now, updates)
    }
}
