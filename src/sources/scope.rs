//! What is being watched.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::RunId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub project: PathBuf,
    pub claude_dir: PathBuf,
    /// Teams of every project, and not only this one.
    pub all: bool,
    /// Only the team of this name, whatever its project.
    pub team: Option<String>,
    /// That team is shown even if its lead has had no teammates.
    pub shows_without_teammates: bool,
    /// False when only running teams will be shown, so that ended ones need not be searched for.
    pub wants_ended_teams: bool,
    /// False when it is enough to know who the agents are, and not what they have done.
    pub wants_whole_transcripts: bool,
    /// Only this run of it.
    pub run: Option<RunId>,
    pub focus: Option<Focus>,
    pub home: PathBuf,
}

/// One thing that the user named, in place of a whole project.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Focus {
    Log(PathBuf),
    /// The folder of one run of a framework.
    Run(PathBuf),
}

impl Scope {
    /// All the teams of one project.
    pub fn of_project(project: PathBuf, home: PathBuf, claude_dir: PathBuf) -> Self {
        Self {
            project,
            claude_dir,
            all: false,
            team: None,
            shows_without_teammates: true,
            wants_ended_teams: true,
            wants_whole_transcripts: true,
            run: None,
            focus: None,
            home,
        }
    }

    /// Whether a lead working in this folder belongs to the project.
    pub fn includes(&self, folder: &Path) -> bool {
        self.all
            || (folder.starts_with(&self.project)
                && !folder.components().any(|part| part == Component::ParentDir))
            || folder
                .canonicalize()
                .is_ok_and(|real| real.starts_with(&self.project))
    }
}
