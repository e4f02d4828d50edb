//! One session's folder, followed file by file.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use indexmap::IndexSet;

use super::account::Account;
use super::layout::{FOLDERS, Kind};
use super::practice::Conventions;
use super::run::Status;
use super::sheet::{self, Pulse};
use super::signals::Signals;
use super::{SYSTEM, catalog, contracts};
use crate::clients::claude::{session_mark, team_mark};
use crate::files::{ChangedPaths, Fault};
use crate::model::{
    Capabilities, Change, Changes, Contract, Digest, Receipt, Role, Signal, Stage, TeamHead,
    TeamId, TeamState, Text, Time,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::fields::problems;

/// Most runs that are interrupted never record an ending.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

pub struct Session {
    pub id: TeamId,
    folder: PathBuf,
    project: PathBuf,
    /// When its folder was made.
    born: Option<Time>,
    files: BTreeMap<(Kind, PathBuf), CachedFile<Account>>,
    /// Holds the id of the lead's Claude Code session.
    lead: CachedFile<String>,
    signals: Signals,
    contracts: Vec<Contract>,
    conventions: Option<Conventions>,
    pub summary: Summary,
}

/// What decides a session's place among the others.
#[derive(Default)]
pub struct Summary {
    /// It has a file that only cAgents would write.
    pub is_real: bool,
    pub has_parent: bool,
    pub started: Option<Time>,
    /// When a file was last written, or else when the folder was made.
    pub touched: Time,
    status: Status,
    team_names: Vec<Text>,
}

impl Session {
    pub fn new(folder: PathBuf, project: &Path) -> Self {
        let id = TeamId(Digest::of([SYSTEM.0, &folder.to_string_lossy()]));
        Self {
            id,
            project: project.to_owned(),
            born: folder
                .metadata()
                .and_then(|found| found.created().or(found.modified()))
                .ok()
                .map(Time::from),
            files: BTreeMap::new(),
            lead: CachedFile::new(folder.join("session.sdk_id")),
            signals: Signals::new(id, &folder),
            contracts: Vec::new(),
            conventions: None,
            summary: Summary::default(),
            folder,
        }
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        FOLDERS
            .iter()
            .map(|name| self.folder.join(name))
            .chain([self.signals.folder().to_owned()])
    }

    pub fn pulse(&self, now: Time) -> Pulse {
        match now - self.summary.touched {
            _ if self.summary.status.has_ended() => Pulse::Ended,
            quiet if quiet > ABANDONED_AFTER => Pulse::Abandoned,
            _ => Pulse::Recent,
        }
    }

    /// Says whether anything has changed.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        now: Time,
        changes: &mut Changes,
    ) -> bool {
        let mut out = Vec::new();
        let mut has_changed = self.read_files(changed_paths, &mut out);
        has_changed |= self.lead.refresh(changed_paths, &mut out, |text, _| {
            Ok(text.trim().to_owned())
        });
        has_changed |= changed_paths.touches(self.signals.folder()) && self.signals.look();
        if has_changed || changed_paths.is_everywhere() {
            let promises = self.accounts().flat_map(|account| &account.promises);
            let contracts = contracts::checked(promises, &self.project, &self.folder);
            has_changed |= contracts != self.contracts;
            self.contracts = contracts;
            self.summary = self.summarize();
        }
        if has_changed {
            self.report(now, &mut out);
        }
        changes.extend(out.into_iter().map(|change| (self.id, change)));
        has_changed
    }

    fn read_files(&mut self, changed_paths: &ChangedPaths, out: &mut Vec<Change>) -> bool {
        for name in FOLDERS {
            let folder = self.folder.join(name);
            if !changed_paths.touches(&folder) {
                continue;
            }
            let entries = folder.read_dir();
            let refusal = entries
                .as_ref()
                .err()
                .filter(|error| error.kind() == ErrorKind::PermissionDenied);
            out.push(problems(
                &folder,
                refusal.map(|error| Fault {
                    line: None,
                    text: error.to_string(),
                }),
                false,
            ));
            for path in entries
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
            {
                if let Some(kind) = Kind::of(name, &path) {
                    self.files
                        .entry((kind, path))
                        .or_insert_with_key(|(_, path)| CachedFile::new(path.clone()));
                }
            }
        }
        let mut has_changed = false;
        self.files.retain(|(kind, path), file| {
            has_changed |= file.refresh(changed_paths, out, |text, faults| {
                Account::read(*kind, self.id, path, text, faults)
            });
            file.exists()
        });
        has_changed
    }

    fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.files.values().filter_map(|file| file.value.as_ref())
    }

    fn summarize(&self) -> Summary {
        let created = self.accounts().find_map(|account| account.created);
        let written = self.accounts().map(|account| account.written).max();
        let names: IndexSet<_> = self
            .accounts()
            .filter_map(|account| account.team_name.clone())
            .collect();
        Summary {
            is_real: self.accounts().any(|account| account.is_signed)
                || (!self.files.is_empty() && catalog::is_in_place(&self.folder)),
            has_parent: self.accounts().any(|account| account.has_parent),
            // A model may invent a time that is still to come, and decisions count only from the start.
            started: created.into_iter().chain(self.born).min(),
            touched: written.or(self.born).unwrap_or_default(),
            status: self
                .accounts()
                .find_map(|account| account.status)
                .unwrap_or_default(),
            team_names: names.into_iter().collect(),
        }
    }

    fn report(&mut self, now: Time, out: &mut Vec<Change>) {
        let files = self
            .files
            .values()
            .filter_map(|file| Some((file.value.as_ref()?, file.is_unreadable)));
        let (mut sheet, conventions) = sheet::assemble(
            self.id,
            &files.collect::<Vec<_>>(),
            self.contracts.clone(),
            self.pulse(now),
        );
        let status = self.summary.status;
        sheet.signal = self.signals.standing(status);
        out.push(Change::Snapshot(Box::new(sheet)));
        // A new practice has the whole team's tasks read again.
        if self.conventions.as_ref() != Some(&conventions) {
            out.push(Change::FrameworkRules(Arc::new(
                self.conventions.insert(conventions).clone(),
            )));
        }
        let effects = self.signals.effects(status).into_iter();
        out.extend(effects.map(|(proof, stage)| Change::Observed(proof, stage, now)));
    }

    /// The id of its lead's Claude Code session, where its own folder has it.
    pub fn lead(&self) -> Option<&str> {
        self.lead.value.as_deref().filter(|id| !id.is_empty())
    }

    /// It stands apart, and names every team that it may have run as. `leads` are Claude Code sessions.
    pub fn head(&self, leads: &[&str]) -> TeamHead {
        let name = catalog::session_name(&self.folder);
        let usual = [format!("cagents-team-{name}"), format!("cagents-{name}")];
        let names = self
            .summary
            .team_names
            .iter()
            .map(Text::as_str)
            .chain(usual.iter().map(String::as_str));
        let has_ended = self.summary.status.has_ended();
        TeamHead {
            name: Text::line(&name),
            role: Role::Apart,
            state: if has_ended {
                TeamState::Ended
            } else {
                TeamState::Unknown
            },
            started: self.summary.started,
            marks: leads
                .iter()
                .copied()
                .map(session_mark)
                .chain(names.map(team_mark))
                .collect(),
            capabilities: Capabilities {
                signals: !has_ended,
                ..Capabilities::default()
            },
            ..TeamHead::guest(SYSTEM, &self.project)
        }
    }

    pub fn signal(
        &mut self,
        signal: Signal,
        now: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        self.refresh(&ChangedPaths::everywhere(), now, changes);
        ensure!(
            !self.summary.status.has_ended(),
            "the cAgents session has ended"
        );
        let proof = self.signals.send(signal)?;
        let mut out = Vec::new();
        self.report(now, &mut out);
        changes.extend(out.into_iter().map(|change| (self.id, change)));
        let caveat = if catalog::session_name(&self.folder).starts_with("team_") {
            "cAgents' /team does not look for signals, so the run may carry on as it is."
        } else {
            "The run looks for signals only between its stages, and nothing makes it obey."
        };
        Ok(Receipt {
            proofs: vec![proof],
            caveat: Some(caveat),
            ..Receipt::new(None, Stage::Recorded)
        })
    }
}
