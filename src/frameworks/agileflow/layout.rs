//! Where a project keeps AgileFlow's files.

use std::path::{Component, Path, PathBuf};

use crate::files::Fault;

pub const MANIFEST: &str = ".agileflow/_cfg/manifest.yaml";
/// Only AgileFlow 4 has this file.
pub const VERSION_4_CONFIG: &str = "agileflow.config.json";
pub const REGISTRY: &str = ".agileflow/state/task-dependencies.json";
pub const TEMPLATES: &str = ".agileflow/teams";
/// AgileFlow's gate scripts read the metadata here, even when the docs folder has another name.
pub const METADATA: &str = "docs/00-meta/agileflow-metadata.json";
const DEFAULT_DOCS_FOLDER: &str = "docs";

/// The paths that depend on the name of the project's docs folder.
#[derive(Clone, PartialEq)]
pub struct Layout {
    pub project: PathBuf,
    agents_folder: PathBuf,
    pub is_docs_renamed: bool,
}

impl Layout {
    pub fn new(project: &Path, docs_folder: Option<&Path>) -> Self {
        let docs = project.join(docs_folder.unwrap_or(DEFAULT_DOCS_FOLDER.as_ref()));
        Self {
            project: project.to_owned(),
            agents_folder: docs.join("09-agents"),
            is_docs_renamed: docs != project.join(DEFAULT_DOCS_FOLDER),
        }
    }

    pub fn bus(&self) -> PathBuf {
        self.agents_folder.join("bus/log.jsonl")
    }

    pub fn stories(&self) -> PathBuf {
        self.agents_folder.join("status.json")
    }

    /// The folder that finished stories are moved to.
    pub fn story_archive(&self) -> PathBuf {
        self.agents_folder.join("archive")
    }

    pub fn session_state(&self) -> PathBuf {
        self.agents_folder.join("session-state.json")
    }
}

/// The `docs_folder` that a manifest sets. Only that setting's line is parsed as YAML, so that a
/// mistake on another line cannot hide the project.
pub fn docs_folder(manifest: &str) -> Result<Option<PathBuf>, Fault> {
    let Some((line_number, value)) = last_setting(manifest, "docs_folder") else {
        return Ok(None);
    };
    match serde_yaml::from_str::<Option<PathBuf>>(value) {
        Ok(None) => Ok(None),
        Ok(Some(folder)) if folder.as_os_str().is_empty() => Ok(None),
        Ok(Some(folder)) if stays_inside(&folder) => Ok(Some(folder)),
        _ => Err(Fault::at(
            line_number,
            "docs_folder must name a folder inside the project",
        )),
    }
}

/// The number of the last line that sets `name`, and the text after its colon.
fn last_setting<'a>(manifest: &'a str, name: &str) -> Option<(u64, &'a str)> {
    let mut found = None;
    for (line_number, line) in (1..).zip(manifest.lines()) {
        if let Some((key, value)) = line.split_once(':')
            && key
                .trim_matches([' ', '"', '\''])
                .eq_ignore_ascii_case(name)
        {
            found = Some((line_number, value));
        }
    }
    found
}

fn stays_inside(relative: &Path) -> bool {
    relative
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_docs_folder_is_read_whatever_else_the_manifest_holds() {
        let manifest = "name: [broken\r\n\"Docs_Folder\": 'notes' # renamed\r\n";
        assert_eq!(docs_folder(manifest), Ok(Some("notes".into())));
        for manifest in ["version: 3", "docs_folder:", "docs_folder: ''"] {
            assert_eq!(docs_folder(manifest), Ok(None), "{manifest}");
        }
    }

    #[test]
    fn a_docs_folder_outside_the_project_is_a_fault() {
        for value in ["../notes", "/notes", "[a, b]"] {
            let fault = docs_folder(&format!("version: 3\ndocs_folder: {value}")).unwrap_err();
            assert_eq!(fault.line, Some(2), "{value}");
        }
    }
}
