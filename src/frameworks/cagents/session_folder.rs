//! Follows one session's folder. Only a file that has changed is parsed again.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use indexmap::IndexSet;

use super::layout::{FileKind, SUBFOLDERS};
use super::parsed_file::{self, ParsedFile};
use super::rules::CagentsRules;
use super::run::{Liveness, RunStatus};
use super::signals::SignalFiles;
use super::snapshot::{self, SessionFile};
use super::{SYSTEM, contracts, finder};
use crate::clients::claude::{session_join_key, team_join_key};
use crate::files::{ChangedPaths, Fault};
use crate::model::{
    Capabilities, Contract, Digest, Evidence, Fact, PartId, Receipt, Role, Signal, Stage, TeamInfo,
    TeamState, Text, Time, Updates,
};
use crate::sources::FileProblems;
use crate::sources::cached_file::CachedFile;

const HAS_NO_SIGNALS: &str =
    "this version of cAgents cannot be paused, resumed or stopped from outside";

/// Most runs that are interrupted never record an ending, so this much silence is taken for one.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

/// One session, and what was last read from its files.
pub struct SessionFolder {
    pub id: PartId,
    folder: PathBuf,
    project: PathBuf,
    folder_created: Option<Time>,
    /// The keys sort the files into the order in which they are merged.
    files: BTreeMap<(FileKind, PathBuf), CachedFile<ParsedFile>>,
    /// The file that holds the id of the lead's Claude Code session.
    lead_file: CachedFile<String>,
    signals: SignalFiles,
    contracts: Vec<Contract>,
    problems: FileProblems,
    /// The rules in the last snapshot.
    rules: Option<Arc<CagentsRules>>,
    /// What the last snapshot said of the team. `None` until the session has been reported.
    reported_info: Option<TeamInfo>,
    /// A file has changed since the last snapshot.
    is_outdated: bool,
    pub summary: SessionSummary,
}

/// What decides whether a session is shown, whether it is watched, and which team it joins.
#[derive(Default)]
pub struct SessionSummary {
    /// Whether its files or its path show that cAgents wrote it, and not another tool.
    pub is_cagents: bool,
    /// Whether another session started this one.
    pub has_parent: bool,
    pub started: Option<Time>,
    /// When a file was last written, or else when the folder was made.
    pub last_written: Time,
    status: RunStatus,
    /// The Claude Code teams that its files name.
    team_names: IndexSet<Text>,
}

impl SessionFolder {
    pub fn new(folder: PathBuf, project: &Path) -> Self {
        let id = PartId(Digest::of([SYSTEM.0, &folder.to_string_lossy()]));
        let created = folder
            .metadata()
            .and_then(|metadata| metadata.created().or(metadata.modified()));
        Self {
            id,
            project: project.to_owned(),
            folder_created: created.ok().map(Time::from),
            files: BTreeMap::new(),
            lead_file: CachedFile::new(folder.join("session.sdk_id")),
            signals: SignalFiles::new(id, &folder),
            contracts: Vec::new(),
            problems: FileProblems::default(),
            rules: None,
            reported_info: None,
            is_outdated: false,
            summary: SessionSummary::default(),
            folder,
        }
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// The folders to watch for this session.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = SUBFOLDERS.map(|name| self.folder.join(name)).to_vec();
        folders.push(self.signals.folder().to_owned());
        folders
    }

    pub fn liveness(&self, now: Time) -> Liveness {
        if self.summary.status.has_ended() {
            Liveness::Ended
        } else if now - self.summary.last_written > ABANDONED_AFTER {
            Liveness::Abandoned
        } else {
            Liveness::Recent
        }
    }

    /// Reads what may have changed, and returns whether anything has.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths) -> bool {
        for subfolder in SUBFOLDERS {
            self.find_new_files(subfolder, changed_paths);
        }
        let mut has_changed = self.refresh_files(changed_paths);
        has_changed |= self
            .lead_file
            .refresh(changed_paths, &mut self.problems, |text, _| {
                Ok(text.trim().to_owned())
            });
        if changed_paths.touches(self.signals.folder()) {
            has_changed |= self.signals.refresh();
        }
        // A contract's artifacts are not watched, so every rescan looks for them.
        if has_changed || changed_paths.is_everywhere() {
            let mentions = self.parsed_files().flat_map(|file| &file.contracts);
            let contracts = contracts::merge_and_check(mentions, &self.project, &self.folder);
            has_changed |= contracts != self.contracts;
            self.contracts = contracts;
            self.summary = self.summarize();
        }
        has_changed |= self.problems.take_has_changed();
        self.is_outdated |= has_changed;
        has_changed
    }

    fn find_new_files(&mut self, subfolder: &str, changed_paths: &ChangedPaths) {
        let folder = self.folder.join(subfolder);
        if !changed_paths.touches(&folder) {
            return;
        }
        let mut fault = None;
        match folder.read_dir() {
            Ok(entries) => {
                for path in entries.flatten().map(|entry| entry.path()) {
                    if let Some(kind) = FileKind::of(subfolder, &path) {
                        self.files
                            .entry((kind, path))
                            .or_insert_with_key(|(_, path)| CachedFile::new(path.clone()));
                    }
                }
            }
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                fault = Some(Fault {
                    line: None,
                    text: error.to_string(),
                });
            }
            // Most sessions have only some of the subfolders.
            Err(_) => {}
        }
        self.problems.set(&folder, fault, false);
    }

    /// Parses the files that have changed, drops those that are gone, and returns whether there were any.
    fn refresh_files(&mut self, changed_paths: &ChangedPaths) -> bool {
        let mut has_changed = false;
        for ((kind, path), file) in &mut self.files {
            has_changed |= file.refresh(changed_paths, &mut self.problems, |text, faults| {
                parsed_file::parse(*kind, self.id, path, text, faults)
            });
        }
        self.files.retain(|_, file| file.exists());
        has_changed
    }

    fn parsed_files(&self) -> impl Iterator<Item = &ParsedFile> {
        self.files.values().filter_map(|file| file.value.as_ref())
    }

    fn summarize(&self) -> SessionSummary {
        let stated_start = self.parsed_files().find_map(|file| file.session_created);
        let last_written = self.parsed_files().map(|file| file.modified).max();
        let status = self.parsed_files().find_map(|file| file.status);
        SessionSummary {
            is_cagents: self.parsed_files().any(|file| file.has_cagents_keys)
                || (!self.files.is_empty() && finder::has_session_path(&self.folder)),
            has_parent: self.parsed_files().any(|file| file.has_parent),
            // The earlier time is used, because a model may invent a start that is still to come,
            // and a decision counts only if it was made after the start.
            started: [stated_start, self.folder_created]
                .into_iter()
                .flatten()
                .min(),
            last_written: last_written.or(self.folder_created).unwrap_or_default(),
            status: status.unwrap_or_default(),
            team_names: self
                .parsed_files()
                .filter_map(|file| file.team_name.clone())
                .collect(),
        }
    }

    pub fn is_reported(&self) -> bool {
        self.reported_info.is_some()
    }

    /// Hands over a snapshot with this `info`, unless it would say the same as the last.
    pub fn report(&mut self, info: TeamInfo, now: Time, updates: &mut Updates) {
        if !self.is_outdated && self.reported_info.as_ref() == Some(&info) {
            return;
        }
        self.is_outdated = false;
        self.reported_info = Some(info.clone());

        let mut files = Vec::new();
        for file in self.files.values() {
            if let Some(parsed) = &file.value {
                let is_stale = file.is_unreadable;
                files.push(SessionFile { parsed, is_stale });
            }
        }
        let contracts = self.contracts.clone();
        let (mut snapshot, rules) =
            snapshot::build(self.id, info, &files, contracts, self.liveness(now));
        snapshot.signal = self.signals.in_force(self.summary.status);
        if !self.has_signals() {
            snapshot.facts.push(Fact::new("Read-only", HAS_NO_SIGNALS));
        }
        snapshot.problems = self.problems.to_vec();
        // Equal rules keep their pointer, because new ones make the store read all the tasks again.
        if self.rules.as_deref() != Some(&rules) {
            self.rules = Some(Arc::new(rules));
        }
        if let Some(rules) = &self.rules {
            snapshot.rules = Some(rules.clone());
        }
        updates.set_snapshot(self.id, snapshot);
        for (proof, stage) in self.signals.outcomes(self.summary.status) {
            updates.evidence.push(Evidence {
                proof,
                stage,
                time: now,
            });
        }
    }

    /// The id of the lead's Claude Code session, if the session's own folder has it.
    pub fn lead_id(&self) -> Option<&str> {
        self.lead_file.value.as_deref().filter(|id| !id.is_empty())
    }

    /// The session as a team of its own, with a key for each Claude Code team that it may have run
    /// as. `lead_ids` are the ids of Claude Code sessions.
    pub fn info(&self, lead_ids: &[&str]) -> TeamInfo {
        let name = finder::session_name(&self.folder);
        let mut join_keys = Vec::new();
        join_keys.extend(lead_ids.iter().map(|id| session_join_key(id)));
        join_keys.extend(
            self.summary
                .team_names
                .iter()
                .map(|name| team_join_key(name)),
        );
        join_keys.push(team_join_key(&format!("cagents-team-{name}")));
        join_keys.push(team_join_key(&format!("cagents-{name}")));
        let has_ended = self.summary.status.has_ended();
        TeamInfo {
            name: Text::line(&name),
            role: Role::FrameworkRun,
            state: if has_ended {
                TeamState::Ended
            } else {
                TeamState::Unknown
            },
            started: self.summary.started,
            join_keys,
            capabilities: Capabilities {
                signals: !has_ended && self.has_signals(),
                ..Capabilities::default()
            },
            ..TeamInfo::of_project(SYSTEM, &self.project)
        }
    }

    /// Version 8, which names its sessions `inst_*`, has nothing that reads a signal.
    fn has_signals(&self) -> bool {
        !finder::session_name(&self.folder).starts_with("inst_")
    }

    pub fn send_signal(&mut self, signal: Signal) -> anyhow::Result<Receipt> {
        self.refresh(&ChangedPaths::everywhere());
        ensure!(
            !self.summary.status.has_ended(),
            "the cAgents session has ended"
        );
        let proof = self.signals.send(signal)?;
        self.is_outdated = true;
        // cAgents names a session after the command that started it.
        let caveat = if finder::session_name(&self.folder).starts_with("team_") {
            "cAgents' /team is not instructed to look for this, so it may carry on."
        } else {
            "cAgents is instructed to look for this between its stages. Nothing forces it to."
        };
        Ok(Receipt {
            proofs: vec![proof],
            caveat: Some(caveat),
            ..Receipt::new(None, Stage::Recorded)
        })
    }
}
