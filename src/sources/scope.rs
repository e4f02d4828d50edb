//! What is being watched.

use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::clients::claude;
use crate::frameworks::FRAMEWORKS;
use crate::model::{PartId, RunId};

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
    /// The project around `folder`. The search stops short of `home`, which is no project.
    pub fn around(folder: &Path, home: &Path, claude_dir: PathBuf) -> Self {
        let markers = super::markers().chain([".git"]);
        let is_root = |candidate: &&Path| {
            markers
                .clone()
                .map(|marker| candidate.join(marker))
                .any(|marker| marker != claude_dir && marker.exists())
        };
        let root = folder
            .ancestors()
            .take_while(|&above| above != home)
            .find(is_root);
        Self {
            project: root.unwrap_or(folder).to_owned(),
            claude_dir,
            all: false,
            team: None,
            shows_without_teammates: true,
            wants_ended_teams: true,
            wants_whole_transcripts: true,
            run: None,
            focus: None,
            home: home.to_owned(),
        }
    }

    /// Narrows to a path that the user named: a project, a team's folder, a framework's run or a bus file.
    pub fn at(self, path: &Path) -> anyhow::Result<Self> {
        let real = path
            .canonicalize()
            .with_context(|| format!("cannot open {}", path.display()))?;
        if FRAMEWORKS.iter().any(|framework| (framework.owns)(&real)) {
            return Ok(self.focused_on(Focus::Run(real.clone()), &real));
        }
        if !real.is_dir() {
            return Ok(self.focused_on(Focus::Log(real.clone()), &real));
        }
        // A team's folder may be a link to somewhere that looks nothing like one.
        let named = std::path::absolute(path)?;
        match claude::team_at(&named).or_else(|| claude::team_at(&real)) {
            Some((claude_dir, team)) => Ok(Self {
                claude_dir,
                team: Some(team),
                ..self
            }),
            None => Ok(Self {
                project: real,
                ..self
            }),
        }
    }

    /// Narrows to one thing at `path`, in the project around it.
    fn focused_on(self, focus: Focus, path: &Path) -> Self {
        let folder = path.parent().unwrap_or(path);
        Self {
            project: Self::around(folder, &self.home, self.claude_dir.clone()).project,
            focus: Some(focus),
            ..self
        }
    }

    /// Where the hook and the dashboard meet.
    pub fn holds(&self) -> PathBuf {
        claude::Layout(self.claude_dir.clone()).holds()
    }

    /// The key by which a hook recognises the team that the user named.
    pub fn team_join_key(&self) -> Option<String> {
        self.team.as_deref().map(claude::team_join_key)
    }

    /// Whether `--team`, if it was given, names this team.
    pub fn is_named(&self, id: PartId, name: &str) -> bool {
        self.run.is_none_or(|run| run == id.run()) && self.may_name(name)
    }

    /// Whether `--team` is a name that the client has made from an id.
    pub fn names_team_by_id(&self) -> bool {
        let name = self.team.as_deref().unwrap_or_default();
        claude::session_prefix(name).is_some()
    }

    /// Whether `--team`, if it was given, is this name.
    pub fn may_name(&self, name: &str) -> bool {
        let wanted = self.team.as_deref();
        wanted.is_none_or(|wanted| claude::team_key(wanted) == claude::team_key(name))
    }

    /// Whether a run that only the journal knows is in scope.
    pub fn admits_run(&self, id: RunId, name: &str, project: Option<&Path>) -> bool {
        self.focus.is_none()
            && self.is_named(id.part(), name)
            && (self.team.is_some() || project.map_or(self.all, |project| self.includes(project)))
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
