//! Lists the paths that may differ from a commit, from the index and the files' times alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;

use super::git::{GitError, fields, path_from};
use super::private_git::PrivateGit;

pub const SUBMODULE_MODE: &str = "160000";

/// A file's mode and the id of its content, as git writes them.
#[derive(Clone, Debug)]
pub struct Entry {
    pub mode: String,
    /// `None` for content that git has not looked at yet.
    pub id: Option<String>,
}

impl Entry {
    /// Git writes zeros for a mode or an id that there is not.
    fn parse(mode: &str, id: &str) -> Option<Self> {
        let is_given = |field: &str| field.bytes().any(|digit| digit != b'0');
        is_given(mode).then(|| Self {
            mode: mode.to_owned(),
            id: is_given(id).then(|| id.to_owned()),
        })
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE_MODE
    }
}

/// What one path is in the commit, and in the working tree.
#[derive(Debug, Default)]
pub struct Candidate {
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// By path from the top of the working tree.
pub type Candidates = BTreeMap<PathBuf, Candidate>;

pub fn list(git: &PrivateGit, base: &str) -> Result<Candidates, GitError> {
    let tracked = git.command(&[
        "diff-index",
        "--raw",
        "-z",
        "--no-renames",
        "--ignore-submodules=dirty",
        base,
        "--",
        ".",
    ]);
    let untracked = git.command(&[
        "ls-files",
        "--others",
        "--exclude-standard",
        "--full-name",
        "-z",
    ]);
    // Each takes about half of the time that `git status` does.
    let untracked = thread::spawn(|| untracked.output());
    let tracked = tracked.output();
    let untracked = untracked
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));

    let mut candidates = Candidates::new();
    let tracked = tracked?;
    let mut records = fields(&tracked);
    while let (Some(header), Some(name)) = (records.next(), records.next()) {
        let header = String::from_utf8_lossy(header);
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        if let [old_mode, new_mode, old_id, new_id, _status] = words[..] {
            let candidate = Candidate {
                old: Entry::parse(old_mode, old_id),
                new: Entry::parse(new_mode, new_id),
            };
            candidates.insert(path_from(name).to_owned(), candidate);
        }
    }
    for name in fields(&untracked?) {
        let path = path_from(name.strip_suffix(b"/").unwrap_or(name));
        let candidate = candidates.entry(path.to_owned()).or_default();
        // Git takes the real mode from the file.
        candidate.new = Some(Entry {
            mode: "100644".to_owned(),
            id: None,
        });
    }
    Ok(candidates)
}
