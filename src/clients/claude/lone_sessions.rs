//! The running sessions that have no team's folder. The client makes none for `claude -p`, nor for
//! any session while agent teams are turned off.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::config::Config;
use super::hook::AGENT_FLAG;
use super::layout::{self, Layout};
use super::run::{RunReader, TeamFolders};
use super::team_on_disk::TeamOnDisk;
use super::teams::admits_team_name;
use crate::files::{ChangedPaths, WatchedFolder, process};
use crate::model::{Time, Updates};
use crate::sources::Scope;

pub struct LoneSessions {
    files: WatchedFolder,
    /// The files that have changed since they were last read.
    unread: Vec<PathBuf>,
    /// By session file.
    runs: BTreeMap<PathBuf, RunReader>,
}

impl LoneSessions {
    pub fn new(layout: &Layout) -> Self {
        Self {
            files: WatchedFolder::new(layout.sessions(), "json"),
            unread: Vec::new(),
            runs: BTreeMap::new(),
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = &RunReader> {
        self.runs.values()
    }

    pub fn runs_mut(&mut self) -> impl Iterator<Item = &mut RunReader> {
        self.runs.values_mut()
    }

    pub fn note_changes(&mut self, changed_paths: &ChangedPaths) {
        self.unread.extend(self.files.changed(changed_paths));
    }

    /// Follows the sessions that have started, and lets go of those that have ended or have a team.
    pub fn choose(
        &mut self,
        teams: &BTreeMap<String, TeamOnDisk>,
        layout: &Layout,
        scope: &Scope,
        updates: &mut Updates,
    ) {
        for path in std::mem::take(&mut self.unread) {
            // A file that cannot be read is being written, and will be read again.
            let Ok(config) = Config::read(&path) else {
                continue;
            };
            let config =
                config.filter(|config| is_wanted(config, scope) && !has_team(config, teams));
            if let Some(old) = self.runs.get(&path)
                && config.as_ref().map(Config::id) != Some(old.id)
            {
                updates.remove(old.id);
                self.runs.remove(&path);
            }
            if let Some(config) = config {
                let new = || RunReader::new(config.clone(), Some(path.clone()), layout);
                let run = self.runs.entry(path.clone()).or_insert_with(new);
                run.set_config(config);
            }
        }
        self.runs.retain(|_, run| {
            let is_over = run.has_ended() || has_team(&run.config, teams);
            if is_over {
                updates.remove(run.id);
            }
            !is_over
        });
    }

    pub fn read_small_files(&mut self, changed_paths: &ChangedPaths, layout: &Layout, now: Time) {
        for run in self.runs.values_mut() {
            // With no team, the task list is named after the session.
            let session = run.config.lead_session.iter();
            let folders = TeamFolders {
                tasks: session.map(|id| layout.task_list(id)).collect(),
                ..TeamFolders::default()
            };
            run.read_small_files(changed_paths, &folders, layout, now);
        }
    }
}

fn is_wanted(config: &Config, scope: &Scope) -> bool {
    let is_in_scope = match &scope.team {
        Some(_) => admits_team_name(scope, &config.name),
        None => config
            .project
            .as_ref()
            .is_some_and(|project| scope.includes(project)),
    };
    let lead = config.lead_process.as_ref();
    let is_teammate = || lead.is_some_and(|lead| process::argument(lead.pid, AGENT_FLAG).is_some());
    is_in_scope && !config.lead_is_dead() && !is_teammate()
}

fn has_team(session: &Config, teams: &BTreeMap<String, TeamOnDisk>) -> bool {
    // Until its config can be read, only a folder's name says whose team it is.
    let namesake = teams.get(&layout::team_key(&session.name));
    if namesake.is_some_and(|team| team.lead_process.is_none() && team.has_config()) {
        return true;
    }
    teams
        .values()
        .any(|team| match (&team.lead_process, &session.lead_process) {
            (Some(lead), Some(own)) => lead.is_same_as(own),
            _ => team.lead_session.is_some() && team.lead_session == session.lead_session,
        })
}
