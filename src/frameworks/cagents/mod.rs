//! cAgents, which keeps each run in a session folder of YAML files that models and hooks write.
//!
//! `finder` lists the session folders, and a `SessionFolder` follows one of them. Each file is parsed
//! by itself into a `ParsedFile`, and `snapshot` merges those, since several files may describe the
//! same work item, wave or agent. Each session is reported as its own part of a team.

mod agents;
mod contracts;
mod escalations;
mod finder;
mod gated_calls;
mod gates;
mod ids;
mod items;
mod layout;
mod mapping;
mod merged_items;
mod notes;
mod parsed_file;
mod rules;
mod run;
mod session_folder;
mod signals;
mod snapshot;
mod verdicts;
mod waves;
mod yaml;
mod yaml_depth;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use foldhash::HashSet;

use self::finder::{MEMORY_FOLDERS, SessionFinder};
use self::run::Liveness;
use self::session_folder::SessionFolder;
use super::Framework;
use crate::files::{self, ChangedPaths};
use crate::model::{EmptyPaneAdvice, PartId, Receipt, Role, System, Time, Updates};
use crate::sources::{Focus, Scope, Source, WriteOp};

const SYSTEM: System = System("cagents");

/// How many new sessions one refresh reads, so that a long history does not delay the first frame.
const SESSIONS_PER_REFRESH: usize = 32;
/// How many unfinished sessions have their folders watched for events.
const MAX_WATCHED: usize = 8;
/// Each rescan checks this many of the newest unwatched sessions, and as many older ones in rotation.
const POLLED_PER_RESCAN: usize = 4;

pub(super) const FRAMEWORK: Framework = Framework {
    name: "cAgents",
    system: SYSTEM,
    advice: EmptyPaneAdvice {
        tasks: "They appear once cAgents has split the request into work items.",
        gates: "They appear once cAgents has planned its waves.",
        members: "They appear once cAgents has chosen its team.",
    },
    place: "cagents-memory or Agent_Memory in the project",
    markers: &MEMORY_FOLDERS,
    owns: is_session_folder,
    open: |scope, project| vec![Box::new(CagentsSource::new(scope, project))],
};

/// Whether a folder that the user named is one session, and not a whole project.
fn is_session_folder(folder: &Path) -> bool {
    let is_project = folder.join(".git").exists()
        || MEMORY_FOLDERS.iter().any(|name| folder.join(name).exists());
    if is_project || !folder.is_dir() {
        return false;
    }
    let mut session = SessionFolder::new(folder.to_owned(), folder);
    session.refresh(&ChangedPaths::everywhere());
    session.summary.is_cagents
}

/// Follows all of one project's sessions.
struct CagentsSource {
    project: PathBuf,
    finder: SessionFinder,
    /// Whether the user named one session folder, which is then shown by itself.
    is_focused: bool,
    /// The watched sessions and then the others. In each group the last written comes first.
    sessions: Vec<SessionFolder>,
    /// How many sessions at the start of `sessions` are watched.
    watched_count: usize,
    /// How far the rotation through the older sessions has got.
    poll_offset: usize,
    /// The folders that have been found and not yet read, with the newest last.
    unread: Vec<PathBuf>,
}

impl CagentsSource {
    fn new(scope: &Scope, project: &Path) -> Self {
        let named_session = match &scope.focus {
            Some(Focus::Run(folder)) => Some(folder.clone()),
            _ => None,
        };
        Self {
            project: project.to_owned(),
            is_focused: named_session.is_some(),
            finder: SessionFinder::new(project, named_session),
            sessions: Vec::new(),
            watched_count: 0,
            poll_offset: 0,
            unread: Vec::new(),
        }
    }

    /// Forgets the sessions whose folders are no longer listed, and queues the new ones to be read.
    fn apply_listing(&mut self, mut listed: BTreeSet<PathBuf>, updates: &mut Updates) {
        // Each known folder is taken out of `listed`, which leaves only the new ones.
        for session in std::mem::take(&mut self.sessions) {
            if listed.remove(session.path()) {
                self.sessions.push(session);
            } else {
                updates.remove(session.id);
            }
        }
        self.unread.retain(|folder| listed.remove(folder));
        let mut new: Vec<PathBuf> = listed.into_iter().filter(|path| path.is_dir()).collect();
        new.sort_by_cached_key(|folder| files::modified(folder));
        self.unread.extend(new);
    }

    /// Refreshes the sessions that are watched, due to be polled, or named by an event. Returns
    /// whether any has changed.
    fn refresh_known_sessions(&mut self, changed_paths: &ChangedPaths) -> bool {
        let is_rescan = changed_paths.is_everywhere();
        let always_polled = self.watched_count + POLLED_PER_RESCAN;
        let rotation_start = always_polled + self.poll_offset;
        let rotation = rotation_start..rotation_start + POLLED_PER_RESCAN;
        if is_rescan {
            self.poll_offset += POLLED_PER_RESCAN;
            if rotation.end >= self.sessions.len() {
                self.poll_offset = 0;
            }
        }
        let changed_folders: HashSet<&Path> = changed_paths
            .inside(&self.project)
            .flat_map(Path::ancestors)
            .collect();
        let mut has_changed = false;
        for (index, session) in self.sessions.iter_mut().enumerate() {
            let is_watched = index < self.watched_count;
            let is_polled = is_rescan && (index < always_polled || rotation.contains(&index));
            if is_watched || is_polled || changed_folders.contains(session.path()) {
                has_changed |= session.refresh(changed_paths);
            }
        }
        has_changed
    }

    /// Moves the unfinished sessions that were written last to the front, where they are watched.
    fn choose_watched(&mut self, now: Time) {
        self.sessions
            .sort_by_key(|session| Reverse(session.summary.last_written));
        let watched: Vec<SessionFolder> = self
            .sessions
            .extract_if(.., |session| session.liveness(now) != Liveness::Ended)
            .take(MAX_WATCHED)
            .collect();
        self.watched_count = watched.len();
        self.sessions.splice(..0, watched);
    }

    /// Decides which Claude Code team each session joins, and reports the sessions that have changed.
    ///
    /// Every session numbers its items and gates from the start, so no two may join one team. The
    /// newest top-level session has first claim.
    fn report_sessions(&mut self, now: Time, updates: &mut Updates) {
        let mut sessions: Vec<&mut SessionFolder> = self
            .sessions
            .iter_mut()
            .filter(|session| session.summary.is_cagents || session.is_reported())
            .collect();
        sessions.sort_by_key(|session| {
            let summary = &session.summary;
            (summary.has_parent, Reverse(summary.started), session.id)
        });
        let leads_by_session = self.finder.leads_by_session();
        let mut claimed_keys = HashSet::default();
        let mut has_seen_recent = false;
        for session in sessions {
            let name = finder::session_name(session.path());
            let mut leads = leads_by_session.get(&*name).cloned().unwrap_or_default();
            leads.extend(session.lead_id());
            let mut info = session.info(&leads);
            let is_superseded = info.join_keys.iter().any(|key| claimed_keys.contains(key));
            if is_superseded {
                info.join_keys.clear();
            }
            claimed_keys.extend(info.join_keys.iter().cloned());

            // The first recent session joins whichever team is running in the project, unless it
            // names its own lead.
            if !has_seen_recent && session.liveness(now) == Liveness::Recent {
                has_seen_recent = true;
                if !self.is_focused && leads.is_empty() && !is_superseded {
                    info.role = Role::ProjectFiles;
                }
            }
            session.report(info, now, updates);
        }
    }
}

impl Source for CagentsSource {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.finder.folders());
        for session in self.sessions.iter().take(self.watched_count) {
            folders.extend(session.folders());
        }
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, updates: &mut Updates) {
        let mut has_changed = self.refresh_known_sessions(changed_paths);
        if let Some(listed) = self.finder.list(changed_paths) {
            self.apply_listing(listed, updates);
            has_changed = true;
        }
        let left_for_later = self.unread.len().saturating_sub(SESSIONS_PER_REFRESH);
        for folder in self.unread.split_off(left_for_later) {
            let mut session = SessionFolder::new(folder, &self.project);
            session.refresh(&ChangedPaths::everywhere());
            self.sessions.push(session);
            has_changed = true;
        }
        if has_changed {
            self.choose_watched(now);
            self.report_sessions(now, updates);
        }
    }

    fn has_backlog(&self) -> bool {
        !self.unread.is_empty()
    }

    fn owns_part(&self, part: PartId) -> bool {
        let mut sessions = self.sessions.iter();
        sessions.any(|session| session.id == part && session.is_reported())
    }

    fn apply(
        &mut self,
        part: PartId,
        op: WriteOp,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        let WriteOp::Signal(signal) = op else {
            bail!("cAgents' files can only ask it to pause, resume or stop");
        };
        let session = self
            .sessions
            .iter_mut()
            .find(|session| session.id == part)
            .context("the cAgents session is gone")?;
        let receipt = session.send_signal(signal);
        self.report_sessions(now, updates);
        receipt
    }
}
