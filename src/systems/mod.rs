//! The clients and frameworks that wavedeck knows: which to open, and where they keep their files.

mod scope;

use std::path::{Path, PathBuf};

pub use scope::{admits_run, is_named, narrow_to, project_around, scope_around};

use crate::clients::claude;
use crate::frameworks::{FRAMEWORKS, agileflow};
use crate::model::{EmptyPaneAdvice, RecordedEdit, System, Text};
use crate::sources::{Focus, Scope, Source};

/// The client that the journal recorded under this name, if this version of wavedeck knows it.
pub fn client_named(name: &str) -> Option<System> {
    [claude::SYSTEM].into_iter().find(|client| client.0 == name)
}

/// Whether a client made this name of a team from an id.
pub fn is_made_up_name(name: &str) -> bool {
    claude::session_prefix(name).is_some()
}

/// Where the hook and the dashboard meet.
pub fn hold_folder(scope: &Scope) -> PathBuf {
    claude::Layout(scope.claude_dir.clone()).holds()
}

/// The key by which a hook recognises the team that the user named.
pub fn team_join_key(scope: &Scope) -> Option<String> {
    scope.team.as_deref().map(claude::team_join_key)
}

/// The sources that are not tied to one project's folder.
pub fn sources_for_scope(scope: &Scope) -> Vec<Box<dyn Source>> {
    match &scope.focus {
        Some(Focus::Log(file)) => vec![agileflow::open_log(file, &scope.project)],
        _ => vec![Box::new(claude::Teams::new(
            scope,
            framework_paths().collect(),
        ))],
    }
}

/// The paths at which frameworks keep their files in a project.
fn framework_paths() -> impl Iterator<Item = &'static str> {
    FRAMEWORKS
        .iter()
        .flat_map(|framework| framework.markers)
        .copied()
}

/// The sources for the frameworks' files in one project.
pub fn sources_for_project(scope: &Scope, project: &Path) -> Vec<Box<dyn Source>> {
    let mut sources = Vec::new();
    for framework in FRAMEWORKS {
        let is_wanted = match &scope.focus {
            None => true,
            Some(Focus::Run(folder)) => project == scope.project && (framework.owns)(folder),
            Some(Focus::Log(_)) => false,
        };
        if is_wanted {
            sources.extend((framework.open)(scope, project));
        }
    }
    sources
}

/// The name of each system that is looked for, and where its files would be.
pub fn searched(scope: &Scope) -> Vec<(&'static str, Text)> {
    let teams_folder = claude::Layout(scope.claude_dir.clone()).teams();
    let mut places = vec![("Claude Code", Text::line(&teams_folder.to_string_lossy()))];
    for framework in FRAMEWORKS {
        places.push((framework.name, Text::line(framework.place)));
    }
    places
}

pub fn empty_pane_advice() -> Vec<(System, EmptyPaneAdvice)> {
    let mut advice = vec![(claude::SYSTEM, claude::EMPTY_PANE_ADVICE)];
    for framework in FRAMEWORKS {
        advice.push((framework.system, framework.advice));
    }
    advice
}

/// The edits in an agent's transcript, with their patches.
pub fn recorded_edits(transcript: &Path) -> Vec<RecordedEdit> {
    claude::recorded_edits(transcript)
}
