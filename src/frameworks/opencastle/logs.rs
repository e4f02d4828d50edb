//! The lead's logs, in whichever of their places they are. Each is a part of the team.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::FOLDER;
use super::log::{Dispute, Log, NAMES};
use crate::files::{self, ChangedPaths, Folder};
use crate::model::{Change, Changes, TeamHead, TeamId, Text};

const EXTENSION: &str = "ndjson";

pub struct Logs {
    /// The present place, and that of the first releases.
    folders: [Folder; 2],
    logs: Vec<Log>,
}

impl Logs {
    pub fn new(project: &Path) -> Self {
        let folder = |place| Folder::new(project.join(place).join("logs"), EXTENSION);
        Self {
            folders: [FOLDER, ".github/customizations"].map(folder),
            logs: Vec::new(),
        }
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().map(|folder| folder.path().to_owned())
    }

    pub fn exist(&self) -> bool {
        !self.logs.is_empty()
    }

    pub fn has(&self, part: TeamId) -> bool {
        self.logs.iter().any(|log| log.id == part)
    }

    pub fn are_behind(&self) -> bool {
        self.logs.iter().any(|log| log.is_behind)
    }

    /// Says whether anything was read.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        head: &TeamHead,
        changes: &mut Changes,
    ) -> bool {
        let mut is_news = false;
        for path in self
            .folders
            .iter_mut()
            .flat_map(|folder| folder.changed(changed_paths))
        {
            let Some(rank) = NAMES
                .iter()
                .position(|name| path.file_stem().is_some_and(|stem| stem == *name))
            else {
                continue;
            };
            is_news = true;
            match (
                self.logs.iter().position(|log| log.path() == path),
                files::is_present(&path),
            ) {
                (Some(known), true) => self.logs[known].is_behind = true,
                (Some(known), false) => changes.push((self.logs.remove(known).id, Change::Forget)),
                (None, true) => {
                    let log = Log::new(path);
                    changes.push((
                        log.id,
                        Change::from(TeamHead {
                            precedence: 1 + rank as u8,
                            ..head.clone()
                        }),
                    ));
                    self.logs.push(log);
                }
                (None, false) => {}
            }
        }
        for log in self.logs.iter_mut().filter(|log| log.is_behind) {
            let mut out = Vec::new();
            log.advance(&mut out);
            changes.extend(out.into_iter().map(|change| (log.id, change)));
            is_news = true;
        }
        is_news
    }

    /// The last record of each dispute, and the log that has it.
    pub fn disputes(&self) -> IndexMap<&Text, (&Dispute, &Path)> {
        let mut last = IndexMap::<_, (&Dispute, &Path)>::new();
        for log in &self.logs {
            for (id, dispute) in &log.disputes {
                // A model guesses its timestamps, so between two logs a settlement outranks them.
                let rank = |dispute: &Dispute| (dispute.request.is_none(), dispute.time);
                if last
                    .get(id)
                    .is_none_or(|(other, _)| rank(other) < rank(dispute))
                {
                    last.insert(id, (dispute, log.path()));
                }
            }
        }
        last
    }

    /// Appends to `log`, or else where `opencastle log` would.
    pub fn append(&self, log: Option<&Path>, line: &str) -> io::Result<()> {
        if let Some(log) = log {
            return files::append_line(log, line);
        }
        let folder = self.folders[0].path();
        let log = folder.join(NAMES[0]).with_extension(EXTENSION);
        files::create_dir_all(folder)?;
        files::ensure_file(&log)?;
        files::append_line(&log, line)
    }
}
