//! What a source could not read, by file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::files::{FAULT_LIMIT, Fault};
use crate::model::{Problem, Text};

/// The problems of one part's files, as each file was last read.
#[derive(Default)]
pub struct FileProblems {
    by_file: BTreeMap<PathBuf, Vec<Problem>>,
    has_changed: bool,
}

impl FileProblems {
    /// Replaces a file's problems with these faults. `stale` says that an earlier copy of the file
    /// is being shown.
    pub fn set(&mut self, path: &Path, faults: impl IntoIterator<Item = Fault>, stale: bool) {
        let mut problems = Vec::new();
        for fault in faults.into_iter().take(FAULT_LIMIT + 1) {
            let mut text = fault.text;
            if problems.len() == FAULT_LIMIT {
                text.push_str(&format!(
                    "; only the first {FAULT_LIMIT} problems are listed"
                ));
            }
            problems.push(Problem {
                path: path.to_owned(),
                line: fault.line,
                text: Text::line(&text),
                stale,
            });
        }
        if problems.is_empty() {
            self.has_changed |= self.by_file.remove(path).is_some();
        } else if self.by_file.get(path) != Some(&problems) {
            self.by_file.insert(path.to_owned(), problems);
            self.has_changed = true;
        }
    }

    /// Whether any file's problems have changed since the last call.
    pub fn take_has_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// All the problems, in the order of their files' paths.
    pub fn to_vec(&self) -> Vec<Problem> {
        self.by_file.values().flatten().cloned().collect()
    }
}
