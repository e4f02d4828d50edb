//! Works out a scope from the paths and names that the user gave, as each system spells them.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::framework_paths;
use crate::clients::claude;
use crate::frameworks::FRAMEWORKS;
use crate::model::{PartId, RunId};
use crate::sources::{Focus, Scope};

/// The scope of the whole project around `folder`.
pub fn scope_around(folder: &Path, home: &Path, claude_dir: PathBuf) -> Scope {
    let project = project_around(folder, home, &claude_dir);
    Scope::of_project(project, home.to_owned(), claude_dir)
}

/// The root of the project around `folder`. The search stops short of `home`, which is no project.
pub fn project_around(folder: &Path, home: &Path, claude_dir: &Path) -> PathBuf {
    let is_root = |candidate: &&Path| {
        framework_paths()
            .chain([claude::PROJECT_MARKER, ".git"])
            .map(|marker| candidate.join(marker))
            .any(|marker| marker != claude_dir && marker.exists())
    };
    let root = folder
        .ancestors()
        .take_while(|&above| above != home)
        .find(is_root);
    root.unwrap_or(folder).to_owned()
}

/// Narrows a scope to a path that the user named: a project, a team's folder, a framework's run or
/// a bus file.
pub fn narrow_to(scope: Scope, path: &Path) -> anyhow::Result<Scope> {
    let real = path
        .canonicalize()
        .with_context(|| format!("cannot open {}", path.display()))?;
    if FRAMEWORKS.iter().any(|framework| (framework.owns)(&real)) {
        return Ok(focus_on(scope, Focus::Run(real.clone()), &real));
    }
    if !real.is_dir() {
        return Ok(focus_on(scope, Focus::Log(real.clone()), &real));
    }
    // A team's folder may be a link to somewhere that looks nothing like one.
    let named = std::path::absolute(path)?;
    match claude::team_at(&named).or_else(|| claude::team_at(&real)) {
        Some((claude_dir, team)) => Ok(Scope {
            claude_dir,
            team: Some(team),
            ..scope
        }),
        None => Ok(Scope {
            project: real,
            ..scope
        }),
    }
}

/// Narrows a scope to one thing at `path`, in the project around it.
fn focus_on(scope: Scope, focus: Focus, path: &Path) -> Scope {
    let folder = path.parent().unwrap_or(path);
    Scope {
        project: project_around(folder, &scope.home, &scope.claude_dir),
        focus: Some(focus),
        ..scope
    }
}

/// Whether `--team`, if it was given, names this team.
pub fn is_named(scope: &Scope, id: PartId, name: &str) -> bool {
    scope.run.is_none_or(|run| run == id.run()) && claude::admits_team_name(scope, name)
}

/// Whether a run that only the journal knows is in scope.
pub fn admits_run(scope: &Scope, id: RunId, name: &str, project: Option<&Path>) -> bool {
    scope.focus.is_none()
        && is_named(scope, id.part(), name)
        && (scope.team.is_some() || project.map_or(scope.all, |project| scope.includes(project)))
}
