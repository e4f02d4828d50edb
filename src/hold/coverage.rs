//! Which teams each dashboard shows. A suspended dashboard cannot notice a new team, so it says
//! beforehand which teams it would supervise, and their hooks look that up.
//!
//! A dashboard that has died covers nothing: a closed terminal must not hold next week's team.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dashboards::own_process_name;
use super::folder::{HoldSettings, json_files, remove};
use crate::files;
use crate::model::Digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    All,
    /// The teams that work in or below the folder whose path has this digest.
    Project(Digest),
    /// The team that has this among the keys of its [`RunConfig`](super::RunConfig).
    Team(String),
}

impl Coverage {
    pub fn project(folder: &Path) -> Self {
        let normal: PathBuf = folder.components().collect();
        Self::Project(Digest::of_bytes(normal.as_os_str().as_encoded_bytes()))
    }

    fn includes(&self, keys: &[String], project: Option<&Path>) -> bool {
        let is_within = |folder: &Path| {
            !folder.components().any(|part| part == Component::ParentDir)
                && folder
                    .ancestors()
                    .any(|above| Self::project(above) == *self)
        };
        match (self, project) {
            (Self::Team(key), _) => keys.contains(key),
            (Self::Project(_), Some(project)) => {
                is_within(project) || project.canonicalize().is_ok_and(|real| is_within(&real))
            }
            // A team that does not say where it works is shown in every project.
            (Self::All, _) | (Self::Project(_), None) => true,
        }
    }
}

/// The content of a dashboard's file.
#[derive(Serialize, Deserialize)]
struct Entry {
    coverage: Coverage,
    settings: HoldSettings,
}

fn folder(root: &Path) -> PathBuf {
    root.join("dashboards")
}

/// The settings of the newest living dashboard that covers a team.
pub fn covering_settings(
    root: &Path,
    keys: &[String],
    project: Option<&Path>,
) -> Option<HoldSettings> {
    let mut paths = json_files(&folder(root)).unwrap_or_default();
    paths.retain(|path| files::is_locked(path));
    paths.sort_by_key(|path| files::modified(path));
    paths.iter().rev().find_map(|path| {
        let entry: Entry = files::load_json(path).ok()??;
        let covers = entry.coverage.includes(keys, project);
        covers.then_some(entry.settings)
    })
}

/// This dashboard's file, which is locked for as long as this value lives.
pub(super) struct Registration {
    path: PathBuf,
    _lock: File,
}

impl Registration {
    pub fn new(root: &Path, coverage: Coverage, settings: HoldSettings) -> io::Result<Self> {
        files::private_dir(&folder(root))?;
        for left_by_a_crash in json_files(&folder(root))? {
            if !files::is_locked(&left_by_a_crash) {
                remove(&left_by_a_crash)?;
            }
        }
        let path = folder(root).join(format!("{}.json", own_process_name()));
        let entry = serde_json::to_vec(&Entry { coverage, settings })?;
        let lock = files::create_new(&path, &entry)?;
        Ok(Self { path, _lock: lock })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::{Client, SETTINGS};
    use super::*;

    #[test]
    fn a_dashboard_covers_the_teams_that_it_would_show() {
        let shop = Coverage::project("/code/shop/".as_ref());
        let crew = Coverage::Team("team:crew".to_owned());
        let other = Coverage::Team("team:other".to_owned());
        for (coverage, project, expected) in [
            (&shop, Some("/code/shop"), true),
            (&shop, Some("/code/shop/api"), true),
            (&shop, Some("/code/shopping"), false),
            (&shop, Some("/code/shop/../bank"), false),
            (&shop, Some("/code"), false),
            (&shop, None, true),
            (&crew, Some("/anywhere"), true),
            (&other, Some("/code/shop"), false),
            (&Coverage::All, Some("/anywhere"), true),
        ] {
            let found = coverage.includes(&["team:crew".to_owned()], project.map(Path::new));
            assert_eq!(found, expected, "{coverage:?} and {project:?}");
        }
    }

    #[test]
    fn coverage_lasts_as_long_as_the_dashboard() {
        let client = Client::new();
        let root = client.root();
        let registration = Registration::new(&root, Coverage::All, SETTINGS).unwrap();
        assert_eq!(covering_settings(&root, &[], None), Some(SETTINGS));
        drop(registration);
        assert_eq!(covering_settings(&root, &[], None), None);
    }
}
