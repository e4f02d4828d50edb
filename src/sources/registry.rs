//! The clients and frameworks that wavedeck knows: which to open, and where they keep their files.

use std::path::Path;

use super::{Focus, Scope, Source};
use crate::clients::claude;
use crate::frameworks::{FRAMEWORKS, agileflow};
use crate::model::{EmptyPaneAdvice, RecordedEdit, System, Text};

/// The client that the journal recorded under this name, if this version of wavedeck knows it.
pub fn client_named(name: &str) -> Option<System> {
    [claude::SYSTEM].into_iter().find(|client| client.0 == name)
}

/// Whether a client made this name of a team from an id.
pub fn is_made_up_name(name: &str) -> bool {
    claude::session_prefix(name).is_some()
}

/// The sources that are not tied to one project's folder.
pub fn for_scope(scope: &Scope) -> Vec<Box<dyn Source>> {
    match &scope.focus {
        Some(Focus::Log(file)) => vec![agileflow::open_log(file, &scope.project)],
        _ => vec![Box::new(claude::Teams::new(scope))],
    }
}

/// The sources for the frameworks' files in one project.
pub fn for_project(scope: &Scope, project: &Path) -> Vec<Box<dyn Source>> {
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

/// Whether a file that an agent edited is the client's or a framework's own record, and not the
/// team's work. `file` is relative if it is inside the project, and absolute otherwise.
pub fn is_bookkeeping(file: &Path) -> bool {
    let mut framework_paths = FRAMEWORKS.iter().flat_map(|framework| framework.markers);
    claude::is_bookkeeping(file) || framework_paths.any(|path| file.starts_with(path))
}

/// The edits in an agent's transcript, with their patches.
pub fn recorded_edits(transcript: &Path) -> Vec<RecordedEdit> {
    claude::recorded_edits(transcript)
}

/// The paths at which systems keep their files in a project. Any of them marks a project's root.
pub(super) fn markers() -> impl Iterator<Item = &'static str> + Clone {
    FRAMEWORKS
        .iter()
        .flat_map(|framework| framework.markers)
        .copied()
        .chain([claude::PROJECT_MARKER])
}
