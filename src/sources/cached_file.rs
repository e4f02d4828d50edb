//! A file that is parsed again only when it changes.

use std::path::{Path, PathBuf};

use super::FileProblems;
use crate::files::{self, ChangedPaths, Fault, WatchedFile};

/// The parsed content of one file. When the file becomes unreadable, the last good value is kept.
pub struct CachedFile<T> {
    file: WatchedFile,
    /// `None` when there is no such file, or it has never been readable.
    pub value: Option<T>,
    /// The file is there and cannot be read, so any value is an earlier copy.
    pub is_unreadable: bool,
}

impl<T> CachedFile<T> {
    pub fn new(path: PathBuf) -> Self {
        Self {
            file: WatchedFile::new(path),
            value: None,
            is_unreadable: false,
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The folder to watch for changes to the file.
    pub fn folder(&self) -> Option<PathBuf> {
        self.path().parent().map(Path::to_owned)
    }

    pub fn exists(&self) -> bool {
        self.value.is_some() || self.is_unreadable
    }

    /// Parses the file again if it has changed, and returns whether it had.
    ///
    /// `parse` adds a fault for each entry that it cannot read, and fails only when it can read
    /// nothing. Faults of both kinds become the file's `problems`.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        problems: &mut FileProblems,
        mut parse: impl FnMut(&str, &mut Vec<Fault>) -> Result<T, Fault>,
    ) -> bool {
        if !self.file.changed(changed_paths) {
            return false;
        }
        let mut faults = Vec::new();
        let read = files::read_parsed(self.file.path(), |text| {
            // A half-written file is parsed again, and only the last attempt's faults count.
            faults.clear();
            parse(text, &mut faults)
        });
        self.is_unreadable = read.is_err();
        match read {
            Ok(value) => self.value = value,
            Err(fault) => faults = vec![fault],
        }
        let is_stale = self.is_unreadable && self.value.is_some();
        problems.set(self.path(), faults, is_stale);
        true
    }
}
