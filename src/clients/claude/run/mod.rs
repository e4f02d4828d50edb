//! Reads the files of one run of one team, and reports them as one part.
//!
//! A refresh has three steps, between which `Teams` updates what all runs share:
//! `read_small_files`, `read_mail` and `report`.

mod hook_check;
mod inboxes;
mod processes;
mod snapshot;
mod task_lists;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::hook_check::HookCheck;
use self::inboxes::Inboxes;
use self::processes::Processes;
use self::task_lists::TaskLists;
use super::catalog::{Catalog, Wanted};
use super::client_mod::ModRecords;
use super::config::{self, Config};
use super::findings::Findings;
use super::layout::{self, Layout};
use super::message_matcher::MessageMatcher;
use super::session::{Session, SessionReader};
use super::settings::HookEntry;
use super::transcripts::Transcripts;
use crate::files::ChangedPaths;
use crate::model::{AgentName, JournalRestore, PartId, Plan, Time, Updates};

/// A team's folders. Old clients spread one team over several spellings of its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TeamFolders {
    pub teams: BTreeSet<PathBuf>,
    pub tasks: BTreeSet<PathBuf>,
}

/// Follows one run: its config, processes, tasks, inboxes and transcripts.
pub struct RunReader {
    pub id: PartId,
    pub config: Config,
    /// The config file, if there was one when the run was found.
    config_path: Option<PathBuf>,
    /// The team's folder has been deleted.
    pub is_folder_deleted: bool,
    /// The user asked for it by name, so it is shown even with no teammates.
    pub shows_without_teammates: bool,
    /// No transcript of it is older than this, though its config does not say when it began.
    pub earliest_transcript: Option<Time>,
    /// It has been on the board.
    is_shown: bool,
    phase: Phase,
    /// Something that the snapshot depends on may have changed since the last one.
    is_outdated: bool,

    processes: Processes,
    hook_check: HookCheck,
    mod_records: ModRecords,
    session_reader: Option<SessionReader>,
    session: Session,
    task_lists: TaskLists,
    inboxes: Inboxes,
    pub transcripts: Transcripts,
    message_matcher: MessageMatcher,
    pub findings: Findings,

    /// Everyone who has ever been on the team.
    names: BTreeSet<AgentName>,
    /// The members whose departure has been given as evidence.
    departed: BTreeSet<AgentName>,
    /// Each member's latest plan that went through. It stays while a newer one waits.
    passed_plans: BTreeMap<AgentName, Plan>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// There has been no snapshot. Mail waits for the second, so that tasks are on screen first.
    Unreported,
    /// The mail and the transcripts that were there at the start are being read.
    FirstReading,
    Following,
}

impl RunReader {
    pub fn new(config: Config, config_path: Option<PathBuf>, layout: &Layout) -> Self {
        let lead = config.lead_process.as_ref();
        Self {
            id: config.id(),
            is_folder_deleted: config_path.is_none(),
            config_path,
            shows_without_teammates: false,
            earliest_transcript: None,
            is_shown: false,
            phase: Phase::Unreported,
            is_outdated: true,
            processes: Processes::default(),
            hook_check: HookCheck::new(layout),
            mod_records: ModRecords::new(layout),
            session_reader: lead.map(|lead| SessionReader::new(layout, lead)),
            session: Session::default(),
            task_lists: TaskLists::new(layout, &config),
            inboxes: Inboxes::default(),
            transcripts: Transcripts::default(),
            message_matcher: MessageMatcher::default(),
            findings: Findings::default(),
            names: BTreeSet::new(),
            departed: BTreeSet::new(),
            passed_plans: BTreeMap::new(),
            config,
        }
    }

    pub fn set_config(&mut self, config: Config) {
        self.config = config;
        self.is_folder_deleted = false;
        self.is_outdated = true;
    }

    pub fn mark_folder_deleted(&mut self) {
        self.is_folder_deleted = true;
        self.is_outdated = true;
    }

    pub fn has_ended(&self) -> bool {
        self.is_folder_deleted || self.processes.have_all_ended()
    }

    /// Unlike [`Config::is_lead_alone`], this counts the teammates that have left.
    pub fn has_had_teammates(&self) -> bool {
        self.names.iter().any(|name| *name != self.config.lead)
    }

    pub fn has_backlog(&self) -> bool {
        self.inboxes.has_unread() || self.transcripts.is_behind()
    }

    /// A session that has ended without ever having a teammate is not shown, and costs no reading.
    fn needs_transcripts(&self) -> bool {
        self.is_shown
            || self.shows_without_teammates
            || self.has_had_teammates()
            || !self.has_ended()
    }

    /// Adds the transcripts that may be this run's.
    pub fn add_wanted_transcripts(&self, wanted: &mut Wanted) {
        let of_members = self.config.members.iter().flat_map(|member| &member.cwd);
        let project = self.config.project.iter();
        let folders = project.chain(of_members).chain(&self.session.cwd);
        let mut slugs: Vec<String> = folders.map(|folder| layout::slug(folder)).collect();
        slugs.dedup();
        let since = self.config.created.or(self.earliest_transcript);

        let stated = self.config.lead_session.iter().chain(&self.session.id);
        for session in stated.chain(&self.transcripts.lead_sessions) {
            wanted.add_session(session, &slugs, since);
        }
        // Nothing names the session of a teammate in a pane, so its project must be searched. The
        // first message to any teammate makes the folder of inboxes.
        let may_have_had_teammates = !self.config.is_lead_alone()
            || !self.is_roster_readable()
            || self.has_had_teammates()
            || self.inboxes.exist();
        if may_have_had_teammates || self.config.lead_session.is_none() {
            wanted.add_search(&slugs, since);
        }
    }

    /// Adds the folders to watch.
    pub fn folders(&self, catalog: &Catalog, folders: &mut Vec<PathBuf>) {
        folders.extend(self.task_lists.folders().map(Path::to_owned));
        folders.extend(self.inboxes.folders().map(Path::to_owned));
        if let Some(reader) = &self.session_reader {
            reader.folders(folders);
        }
        for session in &self.transcripts.lead_sessions {
            catalog.add_folders_of(session, folders);
        }
    }

    /// Reads the small files, and notes which of the large ones need reading.
    pub fn read_small_files(
        &mut self,
        changed_paths: &ChangedPaths,
        folders: &TeamFolders,
        layout: &Layout,
        now: Time,
    ) {
        // A process that dies raises no file event, so every rescan looks.
        if changed_paths.is_everywhere() || self.is_outdated {
            self.is_outdated = true;
            self.processes.check(&self.config, now);
        }
        self.read_session_file(changed_paths, now);

        let has_ended = self.has_ended();
        self.task_lists
            .choose(changed_paths, folders, layout, &self.config, has_ended);
        let team_is_gone = || self.config_path.as_ref().is_none_or(|path| !path.exists());
        let problems = &mut self.findings.problems;
        self.task_lists.read(changed_paths, team_is_gone, problems);
        self.inboxes.find_changed(changed_paths, folders, problems);
        self.transcripts.note_changes(changed_paths);
    }

    fn read_session_file(&mut self, changed_paths: &ChangedPaths, now: Time) {
        let (Some(reader), Some(lead)) = (&mut self.session_reader, &self.config.lead_process)
        else {
            return;
        };
        let Some(session) = reader.read_if_changed(changed_paths, lead) else {
            return;
        };
        let mut fault = None;
        match session {
            Ok(session) => self.session = session,
            Err(error) => fault = Some(error),
        }
        self.findings.problems.set(reader.path(), fault, true);
        if lead.is_alive() != self.processes.is_lead_alive {
            self.processes.check(&self.config, now);
        }
        self.is_outdated = true;
    }

    /// Reads the inboxes that have changed, and then a slice of each transcript that has grown.
    pub fn read_mail(&mut self, catalog: &Catalog, catalog_changed: bool) {
        if catalog_changed || self.is_outdated {
            self.find_transcripts(catalog);
        }
        if self.phase == Phase::Unreported {
            return;
        }
        self.is_outdated |= self.has_backlog();
        self.inboxes
            .read(&self.names, &mut self.message_matcher, &mut self.findings);
        self.transcripts.read(
            &self.config,
            &mut self.message_matcher,
            &mut self.task_lists.lists,
            &mut self.findings,
        );
        // Only the whole of the transcripts tells which of the deleted tasks were completed.
        if !self.has_backlog() {
            self.task_lists.add_restored(self.has_ended());
        }
    }

    /// Follows the catalog's transcripts that are this run's, and lets go of those that moved.
    fn find_transcripts(&mut self, catalog: &Catalog) {
        for (_, header) in Transcripts::teammates_in_catalog(catalog, &self.config) {
            if self.config.project.is_none() {
                self.config.project = header.cwd.clone();
            }
            if let Some((_, name)) = &header.teammate {
                self.names.insert(name.clone());
            }
        }
        for member in &self.config.members {
            self.names.insert(member.name.clone());
        }
        self.names.insert(self.config.lead.clone());

        let session_in_team_name = || {
            let prefix = config::session_prefix(&self.config.name)?;
            catalog.session_starting(prefix).map(str::to_owned)
        };
        let stated_session = self.config.lead_session.clone();
        let lead_sessions = &mut self.transcripts.lead_sessions;
        lead_sessions.extend(stated_session.or_else(session_in_team_name));
        lead_sessions.extend(self.session.id.clone());

        let includes_lead = self.needs_transcripts();
        self.transcripts
            .update_from_catalog(catalog, &self.config, includes_lead);
    }

    /// Takes back what the journal kept, in case the files have let it go. The next refresh reports it.
    pub fn restore(&mut self, kept: JournalRestore) {
        for message in kept.messages {
            self.message_matcher.restore(message, &mut self.findings);
        }
        self.is_outdated |= !self.findings.mail.is_empty();
        if !self.is_shown {
            self.is_shown = true;
            self.is_outdated = true;
            self.task_lists.restored = kept.tasks;
        }
    }

    /// Hands over a snapshot if anything may have changed, and the mail and evidence found so far.
    pub fn report(&mut self, hook_entry: &HookEntry, now: Time, updates: &mut Updates) {
        if self.hook_check.entry != *hook_entry {
            self.hook_check.entry = hook_entry.clone();
            self.is_outdated = true;
        }
        self.is_outdated |= self.task_lists.take_has_changed();
        self.is_outdated |= self.findings.problems.take_has_changed();
        if self.is_outdated {
            self.is_outdated = false;
            if !self.has_backlog() {
                self.phase = Phase::Following;
            } else if self.phase == Phase::Unreported {
                self.phase = Phase::FirstReading;
            }
            updates.set_snapshot(self.id, self.snapshot(now));
        }
        self.report_findings(updates);
    }

    fn report_findings(&mut self, updates: &mut Updates) {
        updates.add_mail(self.id, std::mem::take(&mut self.findings.mail));
        let evidence = std::mem::take(&mut self.findings.evidence);
        updates.evidence.extend(evidence);
    }
}
