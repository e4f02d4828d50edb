//! Which teams each dashboard shows. A dashboard that is suspended or dead cannot notice a new
//! team, so it says beforehand which teams it would supervise, and their hooks look that up.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dashboards::own_process_name;
use super::folder::{HoldSettings, json_files, load, remove};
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

fn entries(root: &Path) -> impl Iterator<Item = (PathBuf, Entry)> {
    let paths = json_files(&folder(root)).unwrap_or_default();
    paths.into_iter().filter_map(|path| {
        let entry = load(&path).ok()??;
        Some((path, entry))
    })
}

/// The settings of the newest dashboard, open or lost, that covers a team.
pub fn covering_settings(
    root: &Path,
    keys: &[String],
    project: Option<&Path>,
) -> Option<HoldSettings> {
    entries(root)
        .filter(|(_, entry)| entry.coverage.includes(keys, project))
        .max_by_key(|(path, _)| files::modified(path))
        .map(|(_, entry)| entry.settings)
}

/// Forgets the dead dashboards that cover a team, so that later teams are not held for them.
pub(super) fn remove_dead_covering(root: &Path, keys: &[String], project: Option<&Path>) {
    remove_dead(root, |coverage| coverage.includes(keys, project));
}

fn remove_dead(root: &Path, is_meant: impl Fn(&Coverage) -> bool) {
    for (path, entry) in entries(root) {
        if is_meant(&entry.coverage) && !files::is_locked(&path) {
            _ = fs::remove_file(path);
        }
    }
}

/// This dashboard's file. Dropping it leaves the file there, unlocked, as a crash does.
pub(super) struct Registration {
    root: PathBuf,
    path: PathBuf,
    coverage: Coverage,
    _lock: File,
}

impl Registration {
    pub fn new(root: &Path, coverage: Coverage, settings: HoldSettings) -> io::Result<Self> {
        files::private_dir(&folder(root))?;
        let path = folder(root).join(format!("{}.json", own_process_name()));
        // A dead dashboard may have had this pid.
        remove(&path)?;
        let entry = Entry { coverage, settings };
        let lock = files::create_new(&path, &serde_json::to_vec(&entry)?)?;
        let registration = Self {
            root: root.to_owned(),
            path,
            coverage: entry.coverage,
            _lock: lock,
        };
        registration.take_over_from_dead();
        Ok(registration)
    }

    fn take_over_from_dead(&self) {
        remove_dead(&self.root, |other| {
            self.coverage == Coverage::All || self.coverage == *other
        });
    }

    /// The person has quit on purpose.
    pub fn withdraw(self) {
        _ = fs::remove_file(&self.path);
        self.take_over_from_dead();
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
    fn coverage_outlasts_a_crash_and_ends_with_a_quit() {
        let client = Client::new();
        let root = client.root();
        let register = || Registration::new(&root, Coverage::All, SETTINGS).unwrap();
        drop(register());
        assert_eq!(covering_settings(&root, &[], None), Some(SETTINGS));
        register().withdraw();
        assert_eq!(covering_settings(&root, &[], None), None);
    }
}
