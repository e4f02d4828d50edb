//! The hold folder of one run of a team: making it, reading its `run.json`, and removing it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::orders::task_list_orders;
use crate::files;
use crate::model::{Holds, RunId};

pub(super) const ANSWERS: &str = "answers";
/// A dashboard that stays open across an upgrade shares this name with the new hook. If the name
/// changed, plans would go through while that dashboard claimed to hold them.
pub(super) const DASHBOARD_LOCKS: &str = "seats";
pub(super) const ORDERS: &str = "orders";
pub(super) const WAITING: &str = "waiting";
const SUBFOLDERS: [&str; 4] = [ANSWERS, DASHBOARD_LOCKS, ORDERS, WAITING];

/// How long a hook waits for a person, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeouts {
    pub tell_lead_after: u64,
    pub refuse_after: u64,
}

/// What the user's settings say about holding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldSettings {
    pub timeouts: Timeouts,
    pub holds: Holds,
}

/// What a dashboard leaves for hooks to find. Its paths are absolute in memory, and relative on disk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunConfig {
    /// The file whose removal ends the run. A team that no hook serves has none.
    #[serde(alias = "home")]
    pub team_file: Option<PathBuf>,
    /// The folder of the run's tasks, if a later run can take them over.
    pub task_list: Option<PathBuf>,
    /// Strings by which a hook recognises the run.
    #[serde(alias = "marks")]
    pub keys: Vec<String>,
    #[serde(alias = "patience")]
    pub timeouts: Timeouts,
    pub holds: Holds,
}

#[derive(Clone, Debug)]
pub struct HoldFolder {
    id: RunId,
    root: PathBuf,
    folder: PathBuf,
    /// Where the orders about the gates of the run's task list are kept.
    pub(super) gate_orders: Option<PathBuf>,
}

impl HoldFolder {
    pub fn of(root: &Path, id: RunId) -> Self {
        Self {
            id,
            root: root.to_owned(),
            folder: root.join("runs").join(id.to_string()),
            gate_orders: None,
        }
    }

    pub fn all(root: &Path) -> impl Iterator<Item = Self> + use<> {
        let root = root.to_owned();
        files::list(&root.join("runs")).filter_map(move |folder| {
            let id = RunId::parse(folder.file_name()?.to_str()?)?;
            Some(Self::of(&root, id))
        })
    }

    /// Makes the run share its orders about gates with every other run that uses this task list.
    #[must_use]
    pub fn with_task_list(mut self, task_list: Option<&Path>) -> Self {
        self.gate_orders = task_list.and_then(|list| task_list_orders(&self.root, list));
        self
    }

    pub fn id(&self) -> RunId {
        self.id
    }

    pub fn exists(&self) -> bool {
        self.folder.exists()
    }

    pub(super) fn path(&self, part: &str) -> PathBuf {
        self.folder.join(part)
    }

    /// The folders in which a change concerns this run.
    pub(super) fn watched_folders(&self) -> impl Iterator<Item = PathBuf> {
        let subfolders = SUBFOLDERS.iter().map(|name| self.path(name));
        subfolders.chain(self.gate_orders.clone())
    }

    /// The folder that stored paths are relative to.
    fn base(&self) -> &Path {
        self.root.parent().unwrap_or(&self.root)
    }

    /// A path as it is stored in the hold folder.
    pub fn relative_path(&self, path: &Path) -> PathBuf {
        let mut relative = PathBuf::new();
        for ancestor in self.base().ancestors() {
            if let Ok(rest) = path.strip_prefix(ancestor) {
                return relative.join(rest);
            }
            relative.push("..");
        }
        path.to_owned()
    }

    /// A stored path as this process sees it.
    pub fn absolute_path(&self, stored: &Path) -> PathBuf {
        let mut folder = self.base();
        let mut rest = stored;
        while let (Ok(shorter), Some(parent)) = (rest.strip_prefix(".."), folder.parent()) {
            rest = shorter;
            folder = parent;
        }
        folder.join(rest)
    }

    pub fn run_config(&self) -> Option<RunConfig> {
        let stored: RunConfig = files::load_json(&self.path("run.json")).ok()??;
        Some(RunConfig {
            team_file: stored.team_file.map(|path| self.absolute_path(&path)),
            task_list: stored.task_list.map(|path| self.absolute_path(&path)),
            ..stored
        })
    }

    /// When `run.json` was last written.
    pub fn configured_at(&self) -> Option<SystemTime> {
        files::modified(&self.path("run.json"))
    }

    /// Makes the folder if it is not there, and writes its `run.json`.
    pub(super) fn create(&self, config: &RunConfig) -> io::Result<()> {
        for name in SUBFOLDERS {
            files::private_dir(&self.path(name))?;
        }
        let relative = |path: &PathBuf| self.relative_path(path);
        let stored = RunConfig {
            team_file: config.team_file.as_ref().map(relative),
            task_list: config.task_list.as_ref().map(relative),
            ..config.clone()
        };
        files::save_json(&self.path("run.json"), &stored)
    }

    /// The file in which a hook notes the name of the task list that its client uses.
    pub fn task_list_note(&self) -> PathBuf {
        self.path("task-list")
    }

    /// Whether the team's file is known to be gone. A file that this process may not look at, or
    /// that another view of the file system named, is not known to be gone.
    pub(super) fn has_ended(&self) -> bool {
        self.run_config()
            .and_then(|config| config.team_file)
            .is_some_and(|file| {
                file.starts_with(self.base()) && matches!(file.try_exists(), Ok(false))
            })
    }

    /// Removes the folders of the runs that have ended. The orders about a run's gates go with it
    /// only if no task is left in its list, and no other run uses the list.
    pub(super) fn remove_ended(root: &Path) {
        let task_list = |run: &Self| run.run_config()?.task_list;
        let (ended, running): (Vec<Self>, Vec<Self>) = Self::all(root).partition(Self::has_ended);
        let is_in_use = |list: &PathBuf| {
            running
                .iter()
                .any(|run| task_list(run).as_ref() == Some(list))
        };
        for run in ended {
            if let Some(list) = task_list(&run)
                && json_files(&list).is_ok_and(|tasks| tasks.is_empty())
                && !is_in_use(&list)
                && let Some(orders) = task_list_orders(root, &list)
            {
                _ = fs::remove_dir_all(orders);
            }
            _ = fs::remove_dir_all(&run.folder);
        }
    }
}

/// The JSON files in a folder. A folder that does not exist has none.
pub(super) fn json_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        // Something above the folder is a file, so the folder could never be made.
        Err(error) if error.kind() == io::ErrorKind::NotADirectory && !folder.exists() => {
            return Ok(Vec::new());
        }
        Err(error) => return Err(error),
    };
    let mut paths = Vec::new();
    for entry in entries {
        let path = entry?.path();
        if path.extension().is_some_and(|found| found == "json") {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Removes a file, and says whether it was there.
pub(super) fn remove(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::Client;
    use super::*;
    use crate::model::{Digest, Order};

    #[test]
    fn a_stored_path_is_relative_and_leads_back_to_its_file() {
        let run = HoldFolder::of("/home/ann/.claude/wavedeck".as_ref(), RunId(Digest(1)));
        for (path, stored) in [
            ("/home/ann/.claude/plans/a.md", "plans/a.md"),
            ("/home/ann/shop/plans/a.md", "../shop/plans/a.md"),
            ("/srv/a.md", "../../../srv/a.md"),
        ] {
            assert_eq!(run.relative_path(path.as_ref()), Path::new(stored));
            assert_eq!(run.absolute_path(stored.as_ref()), Path::new(path));
        }
    }

    #[test]
    fn a_run_is_found_after_its_clients_folder_has_moved() {
        let client = Client::new();
        let id = client.run(1).id();
        let elsewhere = tempfile::tempdir().unwrap();
        let moved = elsewhere.path().join("client");
        fs::rename(client.0.path(), &moved).unwrap();

        let run = HoldFolder::of(&moved.join("wavedeck"), id);
        let config = run.run_config().unwrap();
        assert_eq!(config.team_file, Some(moved.join("team.json")));
        assert!(!run.has_ended());
    }

    #[test]
    fn a_run_whose_end_cannot_be_verified_is_kept() {
        let client = Client::new();
        let run = client.run(1);
        let foreign = r#"{"home": "/container/.claude/teams/a/config.json", "marks": [], "holds": {},
            "patience": {"tell_lead_after": 1, "refuse_after": 2}}"#;
        for (text, is_readable) in [(foreign, true), ("{", false)] {
            fs::write(run.path("run.json"), text).unwrap();
            assert_eq!(run.run_config().is_some(), is_readable);
            HoldFolder::remove_ended(&client.root());
            assert!(run.exists());
        }
    }

    #[test]
    fn a_held_gate_is_removed_with_its_run_only_when_no_task_is_left() {
        for has_tasks in [true, false] {
            let client = Client::new();
            let run = client.run(1);
            let gate = Order::Gate {
                task: Some("3".into()),
            };
            run.give(&gate).unwrap();
            if has_tasks {
                fs::write(client.task_list().join("3.json"), "{}").unwrap();
            }
            fs::remove_file(client.team_file()).unwrap();

            HoldFolder::remove_ended(&client.root());
            assert!(!run.exists());
            assert_eq!(client.run(2).orders().unwrap().0.contains(&gate), has_tasks);
        }
    }
}
