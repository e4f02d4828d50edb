//! Finds the teams in scope, and follows each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use foldhash::HashMap;

use super::catalog::{self, Catalog, TranscriptHeader};
use super::config::Config;
use super::layout::{self, Layout};
use super::run::{Places, Run};
use super::settings::{HookEntry, Installation};
use crate::files::{self, ChangedPaths, WatchedFile};
use crate::model::{Change, Changes, JournalRestore, PartId, Receipt, Text, Time};
use crate::sources::fields::problems;
use crate::sources::{Overview, Scope, Source, WriteOp};

/// How many of a project's newest transcripts are searched for a team whose folder is gone.
const REMAINS_DEPTH: usize = 100;
/// How many of the teams on disk at launch are looked at before the first frame, and between later ones.
const FIRST_LOOK: usize = 4;
const LATER_LOOKS: usize = 48;

pub struct Teams {
    layout: Layout,
    scope: Scope,
    /// By team key.
    slots: BTreeMap<String, Slot>,
    catalog: Catalog,
    /// The teams that were there at launch and have not been looked at, the most recently changed last.
    waiting: Vec<(String, Slot)>,
    /// By project.
    installations: HashMap<PathBuf, Installation>,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    /// Once the team folders have been read, a team that left none is to be looked for.
    SeekingRemains,
    Following,
}

/// Everything on disk under one team name.
#[derive(Default)]
struct Slot {
    places: Places,
    /// When one of its folders was last changed, as of finding it.
    changed: Option<SystemTime>,
    config: Option<WatchedFile>,
    /// `None` when there is no team here, or it is another project's.
    run: Option<Run>,
    /// The project of the team here, if that is out of scope.
    foreign: Option<PathBuf>,
    has_teammates: bool,
}

impl Teams {
    pub fn new(scope: &Scope) -> Self {
        Self {
            layout: Layout(scope.claude_dir.clone()),
            scope: scope.clone(),
            slots: BTreeMap::new(),
            catalog: Catalog::default(),
            waiting: Vec::new(),
            installations: HashMap::default(),
            phase: Phase::Starting,
        }
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.slots.values().filter_map(|slot| slot.run.as_ref())
    }

    fn run_mut(&mut self, team: PartId) -> Option<&mut Run> {
        self.slots
            .values_mut()
            .filter_map(|slot| slot.run.as_mut())
            .find(|run| run.id == team)
    }

    fn list_folders(&mut self, changed_paths: &ChangedPaths) {
        let wanted = self.scope.team.as_deref().map(layout::team_key);
        for (root, is_tasks) in [(self.layout.teams(), false), (self.layout.tasks(), true)] {
            if self.phase != Phase::Starting && !changed_paths.touches(&root) {
                continue;
            }
            for folder in files::list(&root) {
                let key = layout::team_key(&layout::file_name(&folder));
                let is_known = self.slots.get(&key).is_some_and(|slot| {
                    slot.places.teams.contains(&folder) || slot.places.tasks.contains(&folder)
                });
                if !is_known
                    && wanted.as_ref().is_none_or(|wanted| *wanted == key)
                    && let Some(found) = folder.metadata().ok().filter(|found| found.is_dir())
                {
                    let slot = self.slots.entry(key).or_default();
                    slot.changed = slot.changed.max(found.modified().ok());
                    if is_tasks {
                        &mut slot.places.tasks
                    } else {
                        &mut slot.places.teams
                    }
                    .insert(folder);
                }
            }
        }
    }

    /// Takes up the next few teams, and gives the hint that makes them be read.
    fn take_up(&mut self, changed_paths: &ChangedPaths) -> ChangedPaths {
        if self.phase == Phase::Starting {
            self.list_folders(changed_paths);
            self.waiting = std::mem::take(&mut self.slots).into_iter().collect();
            self.waiting.sort_by_key(|(_, slot)| slot.changed);
        }
        let share = if self.phase == Phase::Starting {
            FIRST_LOOK
        } else {
            LATER_LOOKS
        };
        let taken = self
            .waiting
            .split_off(self.waiting.len().saturating_sub(share));
        let mut changed_paths = changed_paths.clone();
        changed_paths.merge(ChangedPaths::at(
            taken
                .iter()
                .flat_map(|(_, slot)| &slot.places.teams)
                .cloned(),
        ));
        let is_last = !taken.is_empty() && self.waiting.is_empty() && self.phase != Phase::Starting;
        self.slots.extend(taken);
        if self.waiting.is_empty() && self.phase != Phase::Starting {
            // What appeared meanwhile has raised its events in vain.
            self.list_folders(&if is_last {
                ChangedPaths::everywhere()
            } else {
                changed_paths.clone()
            });
        }
        changed_paths
    }

    /// When a project has no team folder, shows the newest team that has left a task list.
    /// A current client deletes the folder on exit, and only transcripts then say who was on it.
    fn seek_remains(&mut self) {
        let is_orphan = |slot: &Slot| slot.run.is_none() && slot.foreign.is_none();
        let anywhere = self.scope.all || self.scope.team.is_some();
        if !self.slots.values().any(is_orphan)
            || (!anywhere && self.runs().any(Run::has_had_teammates))
        {
            return;
        }
        let own = layout::slug(&self.scope.project);
        for folder in files::list(&self.layout.projects())
            .filter(|folder| anywhere || layout::file_name(folder).starts_with(&own))
        {
            let mut transcripts: Vec<PathBuf> = catalog::transcripts(&folder).collect();
            transcripts.sort_by_cached_key(|path| std::cmp::Reverse(files::modified(path)));
            let newest = transcripts
                .iter()
                .take(REMAINS_DEPTH)
                .filter_map(|path| TranscriptHeader::of(path))
                .find_map(|owner| {
                    let ((key, _), project) = (owner.teammate?, owner.cwd?);
                    let in_scope = self.scope.team.is_some() || self.scope.includes(&project);
                    (in_scope && self.slots.get(&key).is_some_and(is_orphan))
                        .then_some((key, project))
                });
            if let Some((key, project)) = newest {
                self.revive(&key, Some(project));
            }
        }
        // A team asked for by name is shown even if nothing says whose it was.
        if let Some(key) = self
            .scope
            .team
            .as_deref()
            .map(layout::team_key)
            .filter(|key| self.slots.get(key).is_some_and(is_orphan))
        {
            self.revive(&key, None);
        }
    }

    fn revive(&mut self, key: &str, project: Option<PathBuf>) {
        let Some(slot) = self.slots.get_mut(key) else {
            return;
        };
        let name = slot
            .places
            .tasks
            .iter()
            .chain(&slot.places.teams)
            .next()
            .map_or(key.to_owned(), |folder| layout::file_name(folder));
        slot.run = Some(Run::new(
            Config {
                project,
                ..Config::unknown(&name)
            },
            None,
            &self.layout,
        ));
    }

    fn hook_entry(&mut self, project: &Path, changed_paths: &ChangedPaths) -> &HookEntry {
        let installation = self
            .installations
            .entry(project.to_owned())
            .or_insert_with(|| Installation::new(&self.layout, project));
        installation.refresh(changed_paths);
        installation.entry()
    }
}

impl Slot {
    fn read_config(
        &mut self,
        changed_paths: &ChangedPaths,
        layout: &Layout,
        scope: &Scope,
        changes: &mut Changes,
    ) {
        if self.config.as_ref().is_none_or(|file| {
            self.run.as_ref().is_some_and(|run| run.dissolved) && !file.path().exists()
        }) && let Some(path) = self
            .places
            .teams
            .iter()
            .filter(|folder| changed_paths.touches(folder))
            .map(|folder| folder.join("config.json"))
            .find(|path| files::is_present(path))
        {
            self.config = Some(WatchedFile::new(path));
        }
        let Some(file) = &mut self.config else { return };
        if !file.changed(changed_paths) {
            return;
        }
        let path = file.path().to_owned();
        let (config, fault) = match (Config::read(&path), &mut self.run) {
            (Ok(Some(config)), _) => (config, None),
            (Ok(None), run) => {
                self.foreign = None;
                return run
                    .iter_mut()
                    .for_each(|run| (run.dissolved, run.dirty) = (true, true));
            }
            (Err(_), None) if self.foreign.is_some() => return,
            (Err(fault), Some(run)) => {
                return changes.push((
                    run.id,
                    problems(&path, [fault], !run.config.members.is_empty()),
                ));
            }
            (Err(fault), None) => (Config::unreadable(&path, layout), Some(fault)),
        };
        // A team that does not say where it works may be this project's.
        self.foreign = config
            .project
            .clone()
            .filter(|project| scope.team.is_none() && !scope.includes(project));
        self.has_teammates = config.teammates().next().is_some();
        if let Some(replaced) = self
            .run
            .take_if(|run| run.id != config.id() || self.foreign.is_some())
        {
            changes.push((replaced.id, Change::Forget));
        }
        if self.foreign.is_none() {
            changes.push((
                config.id(),
                problems(&path, fault.into_iter().chain(config.faults.clone()), false),
            ));
            let run = self
                .run
                .get_or_insert_with(|| Run::new(config.clone(), Some(path), layout));
            run.config = config;
            run.dissolved = false;
            run.is_named = scope.team.is_some() && scope.shows_lone_lead;
            run.dirty = true;
        }
    }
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
        self.installations
            .values()
            .for_each(|installation| installation.folders(folders));
        for slot in self.slots.values().filter(|slot| slot.foreign.is_none()) {
            // What has ended is left to the rescan, so that old teams do not use up watches.
            if slot
                .run
                .as_ref()
                .is_none_or(|run| run.dissolved || !run.has_ended())
            {
                folders.extend(slot.places.teams.iter().cloned());
            }
            slot.run
                .iter()
                .filter(|run| !run.has_ended())
                .for_each(|run| run.folders(&self.catalog, folders));
        }
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, changes: &mut Changes) {
        let is_listed = self.waiting.is_empty();
        let changed_paths = &self.take_up(changed_paths);
        self.phase = match self.phase {
            Phase::SeekingRemains if is_listed => {
                self.seek_remains();
                Phase::Following
            }
            Phase::Starting => Phase::SeekingRemains,
            phase => phase,
        };
        self.hook_entry(&self.scope.project.clone(), changed_paths);

        let mut slots = std::mem::take(&mut self.slots);
        let mut out = Vec::new();
        for slot in slots.values_mut() {
            slot.read_config(changed_paths, &self.layout, &self.scope, changes);
            if let Some(run) = &mut slot.run {
                run.look(changed_paths, &slot.places, &self.layout, now, &mut out);
                changes.extend(out.drain(..).map(|change| (run.id, change)));
            }
        }
        let mut runs: Vec<&mut Run> = slots
            .values_mut()
            .filter_map(|slot| slot.run.as_mut())
            .collect();
        let slugs = runs
            .iter()
            .flat_map(|run| run.workplaces())
            .map(|folder| layout::slug(folder))
            .collect();
        let since = runs
            .iter()
            .map(|run| run.config.created)
            .min()
            .flatten()
            .map(|time| time.utc().into());
        let catalog_changed = self
            .catalog
            .refresh(&self.layout, slugs, since, changed_paths);
        for run in &mut runs {
            run.adopt(&self.catalog, catalog_changed);
            run.read_mail(&mut out);
            let hook_entry = self.hook_entry(
                run.config
                    .project
                    .as_deref()
                    .unwrap_or(&self.scope.project.clone()),
                changed_paths,
            );
            run.publish(hook_entry, now, &mut out);
            changes.extend(out.drain(..).map(|change| (run.id, change)));
        }
        self.slots = slots;
    }

    fn has_backlog(&self) -> bool {
        self.phase != Phase::Following || self.runs().any(Run::has_backlog)
    }

    fn describe(&self, overview: &mut Overview) {
        overview.is_hooked |= self
            .installations
            .get(&self.scope.project)
            .is_some_and(Installation::is_installed);
        for (read, all) in self.runs().flat_map(|run| run.transcripts.progress()) {
            overview.bytes = (overview.bytes.0 + read, overview.bytes.1 + all);
        }
        let others = self.slots.iter().filter(|(_, slot)| slot.has_teammates);
        overview.elsewhere.extend(
            others.filter_map(|(name, slot)| Some((Text::line(name), slot.foreign.clone()?))),
        );
    }

    fn recall(&mut self, team: PartId, kept: JournalRestore, changes: &mut Changes) {
        let Some(run) = self.run_mut(team) else {
            return;
        };
        let mut out = Vec::new();
        run.recall(kept, &mut out);
        changes.extend(out.into_iter().map(|change| (team, change)));
    }

    fn reported(&self, team: PartId) -> bool {
        self.runs().any(|run| run.id == team)
    }

    fn apply(
        &mut self,
        team: PartId,
        op: WriteOp,
        now: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        let run = self.run_mut(team);
        let mut out = Vec::new();
        let receipt = run.context("the team has ended")?.apply(op, now, &mut out);
        changes.extend(out.into_iter().map(|change| (team, change)));
        receipt
    }
}
