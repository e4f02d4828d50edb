//! The source for Claude Code: finds the teams in scope, and follows each.
//!
//! A team has at most one run at a time, and that run is the part that this source reports. An
//! orphan is a team that has left a folder, usually its task list, but no config.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use foldhash::HashMap;

use super::catalog::{self, Catalog, TranscriptHeader};
use super::layout::{self, Layout};
use super::run::RunReader;
use super::settings::{HookEntry, Installation};
use super::team_on_disk::TeamOnDisk;
use crate::files::{self, ChangedPaths};
use crate::model::{JournalRestore, PartId, Receipt, Text, Time, Updates};
use crate::sources::{LeadAction, Overview, Scope, Source, WriteOp};

/// How many of a project's newest transcripts are searched for the name of an orphan.
const ORPHAN_SEARCH_LIMIT: usize = 100;
/// How many of the teams on disk at launch are read before the first frame.
const FIRST_BATCH: usize = 4;
/// How many more of them each later refresh reads.
const LATER_BATCH: usize = 48;

pub struct Teams {
    layout: Layout,
    scope: Scope,
    /// By team key.
    teams: BTreeMap<String, TeamOnDisk>,
    /// The teams that were there at launch and have not been read, the most recently changed last.
    backlog: Vec<(String, TeamOnDisk)>,
    catalog: Catalog,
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

/// The two kinds of folder that are named after a team.
#[derive(Clone, Copy)]
enum FolderKind {
    Team,
    Tasks,
}

impl Teams {
    pub fn new(scope: &Scope) -> Self {
        Self {
            layout: Layout(scope.claude_dir.clone()),
            scope: scope.clone(),
            teams: BTreeMap::new(),
            backlog: Vec::new(),
            catalog: Catalog::default(),
            installations: HashMap::default(),
            phase: Phase::Starting,
        }
    }

    fn runs(&self) -> impl Iterator<Item = &RunReader> {
        self.teams.values().filter_map(|team| team.run.as_ref())
    }

    fn run_mut(&mut self, part: PartId) -> Option<&mut RunReader> {
        let mut runs = self.teams.values_mut().filter_map(|team| team.run.as_mut());
        runs.find(|run| run.id == part)
    }

    fn list_folders(&mut self, changed_paths: &ChangedPaths) {
        for (root, kind) in [
            (self.layout.teams(), FolderKind::Team),
            (self.layout.tasks(), FolderKind::Tasks),
        ] {
            if changed_paths.touches(&root) {
                for folder in files::list(&root) {
                    self.add_folder(folder, kind);
                }
            }
        }
    }

    fn add_folder(&mut self, folder: PathBuf, kind: FolderKind) {
        let key = layout::team_key(&layout::file_name(&folder));
        let is_known = self.teams.get(&key).is_some_and(|team| {
            team.folders.teams.contains(&folder) || team.folders.tasks.contains(&folder)
        });
        let wanted = self.scope.team.as_deref();
        if is_known || wanted.is_some_and(|name| layout::team_key(name) != key) {
            return;
        }
        let Some(metadata) = folder.metadata().ok().filter(|found| found.is_dir()) else {
            return;
        };
        let team = self.teams.entry(key).or_default();
        team.modified = team.modified.max(metadata.modified().ok());
        match kind {
            FolderKind::Team => team.folders.teams.insert(folder),
            FolderKind::Tasks => team.folders.tasks.insert(folder),
        };
    }

    /// Starts following new teams, or the next batch of those that were there at launch. Returns the
    /// paths to read, which include that batch's folders.
    fn find_teams(&mut self, changed_paths: &ChangedPaths) -> ChangedPaths {
        let mut paths = changed_paths.clone();
        match self.phase {
            Phase::Starting => {
                self.list_folders(&ChangedPaths::everywhere());
                self.backlog = std::mem::take(&mut self.teams).into_iter().collect();
                self.backlog.sort_by_key(|(_, team)| team.modified);
                paths.merge(self.take_batch(FIRST_BATCH));
                self.phase = Phase::CatchingUp;
            }
            Phase::CatchingUp if !self.backlog.is_empty() => {
                paths.merge(self.take_batch(LATER_BATCH));
                if self.backlog.is_empty() {
                    // The events of any folder that appeared meanwhile have been ignored.
                    self.list_folders(&ChangedPaths::everywhere());
                }
            }
            Phase::CatchingUp => {
                self.list_folders(changed_paths);
                self.look_for_orphans();
                self.phase = Phase::Following;
            }
            Phase::Following => self.list_folders(changed_paths),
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
    /// project already has a team. A current client deletes a team's config on exit, and only
    /// transcripts then say where the team worked and who was on it.
    fn look_for_orphans(&mut self) {
        let is_any_project = self.scope.all || self.scope.team.is_some();
        let project_has_a_team = !is_any_project && self.runs().any(RunReader::has_had_teammates);
        if project_has_a_team || !self.teams.values().any(TeamOnDisk::is_orphan) {
            return;
        }
        let own_slug = layout::slug(&self.scope.project);
        for folder in files::list(&self.layout.projects()) {
            if (is_any_project || layout::file_name(&folder).starts_with(&own_slug))
                && let Some((key, project)) = self.newest_orphan_in(&folder)
            {
                self.follow_orphan(&key, Some(project));
            }
        }
        // A team asked for by name is shown even if nothing says whose it was.
        if let Some(name) = &self.scope.team {
            self.follow_orphan(&layout::team_key(name), None);
        }
    }

    /// The key and the project of the newest orphan that a folder of transcripts names.
    fn newest_orphan_in(&self, folder: &Path) -> Option<(String, PathBuf)> {
        let mut transcripts: Vec<PathBuf> = catalog::transcripts(folder).collect();
        transcripts.sort_by_cached_key(|path| Reverse(files::modified(path)));
        for path in transcripts.iter().take(ORPHAN_SEARCH_LIMIT) {
            if let Some(header) = TranscriptHeader::of(path)
                && let Some((key, _)) = header.teammate
                && let Some(project) = header.cwd
                && (self.scope.team.is_some() || self.scope.includes(&project))
                && self.teams.get(&key).is_some_and(TeamOnDisk::is_orphan)
            {
                return Some((key, project));
            }
        }
        None
    }

    fn follow_orphan(&mut self, key: &str, project: Option<PathBuf>) {
        if let Some(team) = self.teams.get_mut(key)
            && team.is_orphan()
        {
            team.follow_orphan(key, project, &self.layout);
        }
    }

    /// Lists the transcripts in the folders where any run works. Returns whether the list changed.
    fn refresh_catalog(&mut self, changed_paths: &ChangedPaths) -> bool {
        let folders = self.runs().flat_map(RunReader::working_folders);
        let slugs = folders.map(|folder| layout::slug(folder)).collect();
        // `None` is the least, so one run whose start is unknown lifts the limit on age.
        let earliest_start = self.runs().map(|run| run.config.created).min().flatten();
        let since = earliest_start.map(|time| time.utc().into());
        self.catalog
            .refresh(&self.layout, slugs, since, changed_paths)
    }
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
        ]);
        folders.extend(self.catalog.folders().iter().cloned());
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
                Some(run) if !run.is_dissolved => {}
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
        let catalog_changed = self.refresh_catalog(changed_paths);

        let installations = &mut self.installations;
        // The overview needs this project's settings even when it has no team.
        refresh_hook_entry(
            installations,
            &self.layout,
            &self.scope.project,
            changed_paths,
        );
        for run in self.teams.values_mut().filter_map(|team| team.run.as_mut()) {
            run.read_mail(&self.catalog, catalog_changed);
            let project = run.config.project.as_ref().unwrap_or(&self.scope.project);
            let entry = refresh_hook_entry(installations, &self.layout, project, changed_paths);
            run.report(entry, now, updates);
        }
    }

    fn has_backlog(&self) -> bool {
        self.phase != Phase::Following || self.runs().any(RunReader::has_backlog)
    }

    fn add_to_overview(&self, overview: &mut Overview) {
        let installation = self.installations.get(&self.scope.project);
        overview.is_hook_installed |= installation.is_some_and(Installation::is_installed);
        for (read, all) in self.runs().flat_map(|run| run.transcripts.progress()) {
            overview.bytes_read += read;
            overview.bytes_total += all;
        }
        for (key, team) in &self.teams {
            if let Some(project) = &team.other_project
                && team.has_teammates
            {
                overview.elsewhere.push((Text::line(key), project.clone()));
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
