//! Everything on disk under one team name, and the run that its config describes.

use std::path::PathBuf;
use std::time::SystemTime;

use super::config::Config;
use super::layout::{self, Layout};
use super::lead_process::LeadProcess;
use super::run::{RunReader, TeamFolders};
use crate::files::{self, ChangedPaths, WatchedFile};
use crate::model::{Time, Updates};
use crate::sources::Scope;

#[derive(Default)]
pub struct TeamOnDisk {
    pub folders: TeamFolders,
    /// When one of its folders was last changed, as of finding it.
    pub modified: Option<SystemTime>,
    config_file: Option<WatchedFile>,
    /// `None` when there is no team here, or it is another project's. It is boxed because it is large,
    /// and hundreds of old teams are listed before the first frame.
    pub run: Option<Box<RunReader>>,
    /// The project of the team here, if that is out of scope.
    pub other_project: Option<PathBuf>,
    pub has_teammates: bool,
    /// The lead's process, as the config last gave it.
    pub lead_process: Option<LeadProcess>,
    /// The lead's session, for as long as a config names it and no process.
    pub lead_session: Option<String>,
}

impl TeamOnDisk {
    /// Whether a team has left folders here, and no config that says whose they were.
    pub fn is_orphan(&self) -> bool {
        self.run.is_none() && self.other_project.is_none()
    }

    pub fn has_config(&self) -> bool {
        self.run.as_ref().is_some_and(|run| !run.is_folder_deleted) || self.other_project.is_some()
    }

    /// Starts a run for a team whose config is gone.
    pub fn follow_orphan(
        &mut self,
        key: &str,
        project: Option<PathBuf>,
        began: Option<Time>,
        layout: &Layout,
    ) {
        let folders = &self.folders;
        let name = match folders.tasks.first().or(folders.teams.first()) {
            Some(folder) => layout::file_name(folder),
            None => key.to_owned(),
        };
        let config = Config {
            project,
            ..Config::unknown(&name)
        };
        let run = self.run.insert(RunReader::new(config, None, layout).into());
        run.earliest_transcript = began;
    }

    /// Looks for the config, if none is known or the known one has been deleted.
    fn find_config(&mut self, changed_paths: &ChangedPaths) {
        if let Some(file) = &self.config_file {
            let is_folder_deleted = self.run.as_ref().is_some_and(|run| run.is_folder_deleted);
            if !is_folder_deleted || file.path().exists() {
                return;
            }
        }
        for folder in &self.folders.teams {
            let path = folder.join("config.json");
            if changed_paths.touches(folder) && files::is_present(&path) {
                self.config_file = Some(WatchedFile::new(path));
                return;
            }
        }
    }

    /// Starts, updates, replaces or ends the run, if the config has changed.
    pub fn read_config(
        &mut self,
        changed_paths: &ChangedPaths,
        layout: &Layout,
        scope: &Scope,
        updates: &mut Updates,
    ) {
        self.find_config(changed_paths);
        let Some(file) = &mut self.config_file else {
            return;
        };
        if !file.changed(changed_paths) {
            return;
        }
        let path = file.path().to_owned();
        match Config::read(&path) {
            Ok(Some(config)) => self.take_config(config, path, layout, scope, updates),
            Ok(None) => {
                self.other_project = None;
                self.lead_session = None;
                if let Some(run) = &mut self.run {
                    run.mark_folder_deleted();
                }
            }
            Err(fault) => {
                if let Some(run) = &mut self.run {
                    let is_stale = !run.config.members.is_empty();
                    run.findings.problems.set(&path, [fault], is_stale);
                } else if self.other_project.is_none() {
                    let mut config = Config::unreadable(&path, layout);
                    config.faults.insert(0, fault);
                    self.take_config(config, path, layout, scope, updates);
                }
            }
        }
    }

    fn take_config(
        &mut self,
        config: Config,
        path: PathBuf,
        layout: &Layout,
        scope: &Scope,
        updates: &mut Updates,
    ) {
        // A team that does not say where it works may be this project's.
        self.other_project = match &config.project {
            Some(project) if scope.team.is_none() && !scope.includes(project) => {
                Some(project.clone())
            }
            _ => None,
        };
        self.has_teammates = !config.is_lead_alone();
        self.lead_process.clone_from(&config.lead_process);
        if config.lead_process.is_none() {
            self.lead_session.clone_from(&config.lead_session);
        }
        if let Some(run) = &self.run
            && (run.id != config.id() || self.other_project.is_some())
        {
            updates.remove(run.id);
            self.run = None;
        }
        if self.other_project.is_some() {
            return;
        }
        let run = self.run.get_or_insert_with(|| {
            RunReader::new(config.clone(), Some(path.clone()), layout).into()
        });
        run.findings
            .problems
            .set(&path, config.faults.clone(), false);
        run.shows_without_teammates = scope.team.is_some() && scope.shows_without_teammates;
        run.set_config(config);
    }
}
