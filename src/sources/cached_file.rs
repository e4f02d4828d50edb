//! One file, parsed when it changes, whose last good copy outlives a bad one.

use std::path::{Path, PathBuf};

use super::fields::problems;
use crate::files::{self, ChangedPaths, Fault, WatchedFile};
use crate::model::Change;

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

    /// Says whether the file has changed. `parse` lists the faults of single entries, and fails only
    /// when nothing can be read. Either kind goes to `out` as the file's problems.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        out: &mut Vec<Change>,
        mut parse: impl FnMut(&str, &mut Vec<Fault>) -> Result<T, Fault>,
    ) -> bool {
        if !self.file.changed(changed_paths) {
            return false;
        }
        let mut faults = Vec::new();
        let read = files::read_parsed(self.file.path(), |text| {
            faults.clear();
            parse(text, &mut faults)
        });
        self.is_unreadable = read.is_err();
        match read {
            Ok(value) => self.value = value,
            Err(fault) => faults = vec![fault],
        }
        out.push(problems(
            self.path(),
            faults,
            self.is_unreadable && self.value.is_some(),
        ));
        true
    }
}
