//! cAgents' session folders. Each session is one part.

mod account;
mod brackets;
mod catalog;
mod contracts;
mod escalations;
mod gates;
mod ids;
mod items;
mod layout;
mod map;
mod people;
mod practice;
mod run;
mod session;
mod sheet;
mod signals;
mod waves;
mod work;
mod yaml;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use foldhash::{HashMap, HashSet};

use self::catalog::{Catalog, MEMORIES};
use self::session::Session;
use self::sheet::Pulse;
use super::Framework;
use crate::files::{self, ChangedPaths};
use crate::model::{Change, Changes, Receipt, Role, System, TeamHead, TeamId, Time};
use crate::sources::{Focus, Scope, Source, WriteOp};

const SYSTEM: System = System("cagents");

/// How many sessions are read between frames.
const SLICE: usize = 32;
/// How many unfinished sessions have their folders watched.
const WATCHED: usize = 8;
/// A rescan looks at this many of the latest that are not watched, and at as many more in turn.
const POLLED: usize = 4;

pub(super) const FRAMEWORK: Framework = Framework {
    name: "cAgents",
    place: "cagents-memory or Agent_Memory in the project",
    markers: &MEMORIES,
    owns,
    open: |scope, project| vec![Box::new(Sessions::new(scope, project))],
};

fn owns(folder: &Path) -> bool {
    let is_project = MEMORIES
        .iter()
        .chain(&[".git"])
        .any(|marker| folder.join(marker).exists());
    !is_project && folder.is_dir() && {
        let mut session = Session::new(folder.to_owned(), folder);
        session.refresh(
            &ChangedPaths::everywhere(),
            Time::default(),
            &mut Changes::new(),
        );
        session.summary.is_real
    }
}

struct Sessions {
    project: PathBuf,
    catalog: Catalog,
    is_focused: bool,
    /// Those that are watched first, then the others, each with the latest written first.
    sessions: Vec<Session>,
    watched: usize,
    /// Where among the others the next rescan goes on.
    turn: usize,
    /// The latest last.
    unread: Vec<PathBuf>,
    heads: HashMap<TeamId, TeamHead>,
}

impl Sessions {
    fn new(scope: &Scope, project: &Path) -> Self {
        let only = if let Some(Focus::Run(folder)) = &scope.focus {
            Some(folder.clone())
        } else {
            None
        };
        Self {
            project: project.to_owned(),
            is_focused: only.is_some(),
            catalog: Catalog::new(project, only),
            sessions: Vec::new(),
            watched: 0,
            turn: 0,
            unread: Vec::new(),
            heads: HashMap::default(),
        }
    }

    fn take_stock(&mut self, mut listed: BTreeSet<PathBuf>, changes: &mut Changes) {
        for gone in self
            .sessions
            .extract_if(.., |session| !listed.remove(session.path()))
        {
            self.heads.remove(&gone.id);
            changes.push((gone.id, Change::Forget));
        }
        self.unread.retain(|folder| listed.remove(folder));
        let mut new: Vec<PathBuf> = listed
            .into_iter()
            .filter(|folder| folder.is_dir())
            .collect();
        new.sort_by_cached_key(|folder| files::modified(folder));
        self.unread.extend(new);
    }

    /// Says whether any has changed.
    fn revisit(&mut self, changed_paths: &ChangedPaths, now: Time, changes: &mut Changes) -> bool {
        let always = self.watched + POLLED;
        let in_turn = always + self.turn..always + self.turn + POLLED;
        if changed_paths.is_everywhere() {
            self.turn = if in_turn.end < self.sessions.len() {
                self.turn + POLLED
            } else {
                0
            };
        }
        let named: HashSet<&Path> = changed_paths
            .inside(&self.project)
            .flat_map(Path::ancestors)
            .collect();
        let mut has_changed = false;
        for (place, session) in self.sessions.iter_mut().enumerate() {
            let is_polled =
                changed_paths.is_everywhere() && (place < always || in_turn.contains(&place));
            if place < self.watched || is_polled || named.contains(session.path()) {
                has_changed |= session.refresh(changed_paths, now, changes);
            }
        }
        has_changed
    }

    fn choose_watched(&mut self, now: Time) {
        let has_ended = |session: &Session| session.pulse(now) == Pulse::Ended;
        self.sessions
            .sort_by_key(|session| Reverse(session.summary.touched));
        let unfinished = self.sessions.extract_if(.., |session| !has_ended(session));
        let watched: Vec<Session> = unfinished.take(WATCHED).collect();
        self.watched = watched.len();
        self.sessions.splice(..0, watched);
    }

    /// Sessions number their items and gates alike, so no two may join one team.
    fn place(&mut self, now: Time, changes: &mut Changes) {
        let mut sessions: Vec<&Session> = self.sessions.iter().collect();
        sessions.retain(|session| session.summary.is_real || self.heads.contains_key(&session.id));
        sessions.sort_by_key(|session| {
            (
                session.summary.has_parent,
                Reverse(session.summary.started),
                session.id,
            )
        });
        let mapped = self.catalog.leads();
        let mut taken = HashSet::default();
        let mut may_be_guest = !self.is_focused;
        for session in sessions {
            let mut leads = mapped
                .get(&*catalog::session_name(session.path()))
                .cloned()
                .unwrap_or_default();
            leads.extend(session.lead());
            let mut head = session.head(&leads);
            let is_superseded = head.marks.iter().any(|mark| taken.contains(mark));
            if is_superseded {
                head.marks.clear();
            }
            taken.extend(head.marks.iter().cloned());
            let is_current =
                session.pulse(now) == Pulse::Recent && std::mem::take(&mut may_be_guest);
            // One that knows its lead is not the work of whichever team happens to be running.
            if is_current && leads.is_empty() && !is_superseded {
                head.role = Role::Guest;
            }
            if self.heads.get(&session.id) != Some(&head) {
                self.heads.insert(session.id, head.clone());
                changes.push((session.id, Change::from(head)));
            }
        }
    }
}

impl Source for Sessions {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.catalog.folders());
        folders.extend(
            self.sessions
                .iter()
                .take(self.watched)
                .flat_map(Session::folders),
        );
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, changes: &mut Changes) {
        let mut has_changed = self.revisit(changed_paths, now, changes);
        if let Some(listed) = self.catalog.list(changed_paths) {
            self.take_stock(listed, changes);
            has_changed = true;
        }
        for folder in self
            .unread
            .split_off(self.unread.len().saturating_sub(SLICE))
        {
            self.sessions
                .push_mut(Session::new(folder, &self.project))
                .refresh(&ChangedPaths::everywhere(), now, changes);
            has_changed = true;
        }
        if has_changed {
            self.choose_watched(now);
            self.place(now, changes);
        }
    }

    fn has_backlog(&self) -> bool {
        !self.unread.is_empty()
    }

    fn reported(&self, team: TeamId) -> bool {
        self.heads.contains_key(&team)
    }

    fn apply(
        &mut self,
        team: TeamId,
        op: WriteOp,
        now: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        let WriteOp::Signal(signal) = op else {
            bail!("cAgents reads nothing from outside but signals to pause, resume and stop");
        };
        let session = self.sessions.iter_mut().find(|session| session.id == team);
        let receipt = session
            .context("the cAgents session is gone")?
            .signal(signal, now, changes);
        self.place(now, changes);
        receipt
    }
}
