//! Follows the checks of one team's project, and gives snapshots of them. It runs nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::attempts::is_attempt_of;
use super::results::{Record, ResultFiles, load};
use super::{Project, fingerprint};
use crate::files::{ChangedPaths, WatchedFile, WatchedFolder};
use crate::model::{Check, CheckState, Checks, CompletionAttempt, Digest, Problem, RunId, Time};

/// The fingerprint of a checkout's files at one time.
#[derive(Clone, Debug)]
pub struct CheckoutFingerprint {
    checkout: PathBuf,
    time: Time,
    files: Option<Digest>,
}

impl CheckoutFingerprint {
    /// It may run git, and so is slow.
    pub fn of(checkout: PathBuf) -> Self {
        Self {
            time: SystemTime::now().into(),
            files: fingerprint(&checkout),
            checkout,
        }
    }
}

pub struct CheckFollower {
    pub project: Project,
    run: RunId,
    /// A result from before this time says nothing of how the files are now.
    following_since: Time,
    definitions: WatchedFile,
    results: WatchedFolder,
    checks: Vec<Check>,
    problem: Option<Problem>,
    records: BTreeMap<PathBuf, Record>,
    attempts: BTreeMap<PathBuf, CompletionAttempt>,
    /// The folders in which members work, and the worktrees that those are in.
    member_folders: Vec<PathBuf>,
    member_worktrees: BTreeSet<PathBuf>,
    /// The latest for each checkout.
    fingerprints: BTreeMap<PathBuf, CheckoutFingerprint>,
}

impl CheckFollower {
    pub fn new(project: Project, run: RunId) -> Self {
        Self {
            definitions: WatchedFile::new(project.file.clone()),
            results: WatchedFolder::new(project.results.clone(), "json"),
            project,
            run,
            following_since: SystemTime::now().into(),
            checks: Vec::new(),
            problem: None,
            records: BTreeMap::new(),
            attempts: BTreeMap::new(),
            member_folders: Vec::new(),
            member_worktrees: BTreeSet::new(),
            fingerprints: BTreeMap::new(),
        }
    }

    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// Reads what has changed, and says whether a snapshot may differ from the last.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths, member_folders: Vec<PathBuf>) -> bool {
        let mut has_changed = self.definitions.changed(changed_paths);
        if has_changed {
            self.read_definitions();
        }
        for path in self.results.changed(changed_paths) {
            self.read_result(path);
            has_changed = true;
        }
        if member_folders != self.member_folders {
            let worktree = |folder: &PathBuf| self.project.worktree_around(folder);
            self.member_worktrees = member_folders.iter().filter_map(worktree).collect();
            self.member_folders = member_folders;
            has_changed = true;
        }
        // A killed runner or a deleted worktree raises no event, so a rescan always looks.
        has_changed || changed_paths.is_everywhere()
    }

    fn read_definitions(&mut self) {
        match self.project.checks() {
            Ok(checks) => {
                self.checks = checks;
                self.problem = None;
            }
            Err(error) => {
                self.checks.clear();
                self.problem = Some(Problem {
                    path: self.project.file.clone(),
                    line: None,
                    text: error.root_cause().to_string().into(),
                    stale: false,
                });
            }
        }
    }

    fn read_result(&mut self, path: PathBuf) {
        if is_attempt_of(self.run, &path) {
            match load(&path) {
                Some(attempt) => self.attempts.insert(path, attempt),
                None => self.attempts.remove(&path),
            };
        } else {
            self.records.remove(&path);
        }
    }

    pub fn add_fingerprint(&mut self, taken: CheckoutFingerprint) {
        let known = self.fingerprints.get(&taken.checkout);
        if known.is_none_or(|known| known.time <= taken.time) {
            self.fingerprints.insert(taken.checkout.clone(), taken);
        }
    }

    pub fn snapshot(&mut self) -> Checks {
        let mut worktrees = self.member_worktrees.clone();
        for attempt in self.attempts.values() {
            worktrees.extend(attempt.worktree.clone());
        }
        worktrees.retain(|worktree| worktree.is_dir());

        let mut states = self.states_in(None);
        for worktree in &worktrees {
            states.extend(self.states_in(Some(worktree)));
        }
        Checks {
            project: Some(self.project.folder.clone()),
            states,
            attempts: self.attempts.values().cloned().collect(),
            problem: self.problem.clone(),
        }
    }

    fn states_in(&mut self, worktree: Option<&Path>) -> Vec<CheckState> {
        let checkout = worktree.unwrap_or(&self.project.folder).to_owned();
        let mut states = Vec::new();
        for check in &self.checks {
            let files = ResultFiles::of(&self.project.results, check, &checkout);
            let record = self.records.entry(files.record.clone());
            let record = record.or_insert_with(|| files.read());
            if record.running_since.is_some() && !files.is_locked() {
                *record = files.read();
                record.running_since = None;
            }
            states.push(CheckState {
                check: check.clone(),
                worktree: worktree.map(Path::to_owned),
                running_since: record.running_since,
                last: record.last.clone(),
                files_now: None,
            });
        }

        // A runner takes a fingerprint as it ends, which saves taking another here.
        for result in states.iter().filter_map(|state| state.last.as_ref()) {
            if result.finished >= self.following_since {
                self.add_fingerprint(CheckoutFingerprint {
                    checkout: checkout.clone(),
                    time: result.finished,
                    files: result.files_after,
                });
            }
        }
        let latest = self.fingerprints.get(&checkout);
        for state in &mut states {
            state.files_now = latest.and_then(|taken| taken.files);
        }
        states
    }
}
