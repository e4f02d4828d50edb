//! Where a project keeps AgileFlow's files.

use std::path::{Component, Path, PathBuf};

use crate::files::Fault;

pub const MANIFEST: &str = ".agileflow/_cfg/manifest.yaml";
pub const REGISTRY: &str = ".agileflow/state/task-dependencies.json";
pub const TEMPLATES: &str = ".agileflow/teams";
/// The gate scripts read it here, even when the docs folder has another name.
pub const METADATA: &str = "docs/00-meta/agileflow-metadata.json";
const DOCS: &str = "docs";

#[derive(Clone, PartialEq)]
pub struct Layout {
    pub project: PathBuf,
    agents: PathBuf,
    pub is_renamed: bool,
}

impl Layout {
    pub fn new(project: &Path, docs: Option<&Path>) -> Self {
        let docs = project.join(docs.unwrap_or(DOCS.as_ref()));
        Self {
            project: project.to_owned(),
            is_renamed: docs != project.join(DOCS),
            agents: docs.join("09-agents"),
        }
    }

    pub fn bus(&self) -> PathBuf {
        self.agents.join("bus/log.jsonl")
    }

    pub fn status(&self) -> PathBuf {
        self.agents.join("status.json")
    }

    pub fn old_stories(&self) -> PathBuf {
        self.agents.join("archive")
    }

    pub fn session(&self) -> PathBuf {
        self.agents.join("session-state.json")
    }
}

/// The manifest's `docs_folder`. Only its line is parsed, so that no other can spoil it.
pub fn docs_folder(manifest: &str) -> Result<Option<PathBuf>, Fault> {
    let setting = |(line, number): (&str, u64)| {
        let (key, value) = line.split_once(':')?;
        let is_ours = key
            .trim_matches([' ', '"', '\''])
            .eq_ignore_ascii_case("docs_folder");
        is_ours.then(|| (serde_yaml::from_str::<Option<PathBuf>>(value), number))
    };
    let is_inside = |folder: &PathBuf| {
        folder
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    };
    match manifest.lines().zip(1..).filter_map(setting).last() {
        None => Ok(None),
        Some((Ok(folder), _)) if folder.iter().all(is_inside) => {
            Ok(folder.filter(|folder| !folder.as_os_str().is_empty()))
        }
        Some((_, line)) => Err(Fault::at(
            line,
            "docs_folder must name a folder inside the project",
        )),
    }
}
