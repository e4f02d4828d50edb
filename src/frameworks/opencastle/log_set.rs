//! Finds the lead's logs and keeps following them. Each log is reported as its own part of the team.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::FOLDER;
use super::delegations::Delegations;
use super::event_log::{EventLog, LoggedDispute};
use crate::files::{self, ChangedPaths, WatchedFolder};
use crate::model::{PartId, RequestId, TaskId, TeamInfo, Updates};

const EXTENSION: &str = "ndjson";
/// The one log of current releases.
const MAIN_LOG: &str = "events";
/// In order of precedence. The first releases kept a log for each type of record.
const LOG_NAMES: [&str; 6] = [
    MAIN_LOG,
    "disputes",
    "reviews",
    "panels",
    "delegations",
    "sessions",
];

/// All the logs that a project has.
pub struct LogSet {
    folder: WatchedFolder,
    /// Where the first releases kept their logs.
    old_folder: WatchedFolder,
    logs: Vec<EventLog>,
}

impl LogSet {
    pub fn new(project: &Path) -> Self {
        let logs_in = |parent| WatchedFolder::new(project.join(parent).join("logs"), EXTENSION);
        Self {
            folder: logs_in(FOLDER),
            old_folder: logs_in(".github/customizations"),
            logs: Vec::new(),
        }
    }

    pub fn folders(&self) -> [PathBuf; 2] {
        [&self.folder, &self.old_folder].map(|folder| folder.path().to_owned())
    }

    pub fn is_empty(&self) -> bool {
        self.logs.is_empty()
    }

    pub fn contains(&self, part: PartId) -> bool {
        self.logs.iter().any(|log| log.id == part)
    }

    pub fn has_backlog(&self) -> bool {
        self.logs.iter().any(|log| log.has_backlog)
    }

    pub fn bytes_read(&self) -> u64 {
        self.logs.iter().map(EventLog::bytes_read).sum()
    }

    /// Reads a slice of each log that has more to read, and returns whether anything has changed.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        info: &TeamInfo,
        updates: &mut Updates,
    ) -> bool {
        let mut has_changed = false;
        let mut paths = Vec::new();
        paths.extend(self.folder.changed(changed_paths));
        paths.extend(self.old_folder.changed(changed_paths));
        for path in paths {
            if let Some(precedence) = precedence(&path) {
                self.track(path, precedence, info, updates);
                has_changed = true;
            }
        }
        for log in &mut self.logs {
            if log.has_backlog {
                log.advance(updates);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Takes note that the log at `path` has appeared, changed or gone.
    fn track(&mut self, path: PathBuf, precedence: u8, info: &TeamInfo, updates: &mut Updates) {
        let exists = files::is_present(&path);
        match self.logs.iter().position(|log| log.path() == path) {
            Some(index) if exists => self.logs[index].has_backlog = true,
            Some(index) => updates.remove(self.logs.remove(index).id),
            None if exists => {
                let info = TeamInfo {
                    precedence,
                    ..info.clone()
                };
                self.logs.push(EventLog::new(path, info));
            }
            None => {}
        }
    }

    /// The last record of each dispute, and the path of the log that has it.
    pub fn disputes(&self) -> IndexMap<&RequestId, (&LoggedDispute, &Path)> {
        // A model guesses its timestamps, so between two logs a closing record wins whatever its time.
        let rank = |dispute: &LoggedDispute| (dispute.request.is_none(), dispute.time);
        let mut latest = IndexMap::<_, (&LoggedDispute, &Path)>::new();
        for log in &self.logs {
            for (id, dispute) in &log.disputes {
                let known = latest.get(id);
                if known.is_none_or(|(other, _)| rank(other) < rank(dispute)) {
                    latest.insert(id, (dispute, log.path()));
                }
            }
        }
        latest
    }

    /// The delegations of each log that has been read to its end.
    pub fn delegations(&self) -> impl Iterator<Item = &Delegations> {
        self.finished_logs().map(|log| &log.delegations)
    }

    /// Whether the task's last review failed it.
    pub fn has_failed_review(&self, task: &TaskId) -> bool {
        self.finished_logs()
            .any(|log| log.gate_results.has_failed(task))
    }

    fn finished_logs(&self) -> impl Iterator<Item = &EventLog> {
        self.logs.iter().filter(|log| !log.has_backlog)
    }

    /// Appends a line to `log`, or else to the log that `opencastle log` would use.
    pub fn append(&self, log: Option<&Path>, line: &str) -> io::Result<()> {
        if let Some(log) = log {
            return files::append_line(log, line);
        }
        let log = self.folder.path().join(MAIN_LOG).with_extension(EXTENSION);
        files::create_dir_all(self.folder.path())?;
        files::ensure_file(&log)?;
        files::append_line(&log, line)
    }
}

/// The log's rank among the team's parts, or `None` if the file is not one of the lead's logs.
/// Ranks count from 1, after the part that has the Markdown and the database.
fn precedence(path: &Path) -> Option<u8> {
    let stem = path.file_stem()?;
    let (rank, _) = (1..).zip(LOG_NAMES).find(|(_, name)| stem == *name)?;
    Some(rank)
}
