//! Follows one run of one team.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::catalog::Catalog;
use super::config::{self, Config, Session};
use super::heartbeat::{Heartbeats, HookEvidence};
use super::layout::{self, Layout};
use super::message_matcher::MessageMatcher;
use super::roster::MemberEvidence;
use super::settings::HookEntry;
use super::task_list::{self, ListFinder};
use super::tasks::TaskList;
use super::transcripts::Transcripts;
use super::{SYSTEM, hook, inbox};
use crate::files::{self, ChangedPaths, Folder, WatchedFile, process};
use crate::model::{
    AgentName, CallId, Capabilities, Change, HookAbsence, HookStatus, JournalRestore, Member,
    MisaddressedMail, PartId, Plan, Proof, Request, RequestId, Role, Stage, Task, TeamHead,
    TeamState, Time,
};
use crate::sources::fields::problems;

/// With no process to check, a team counts as live while something in it is this fresh.
const RECENT: Duration = Duration::from_secs(30 * 60);
/// How long a teammate's process may take to appear after it is enrolled.
const STARTUP: Duration = Duration::from_secs(15);

/// A team's folders. Old clients spread one team over several spellings of its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Places {
    pub teams: BTreeSet<PathBuf>,
    pub tasks: BTreeSet<PathBuf>,
}

pub struct Run {
    pub id: PartId,
    pub config: Config,
    /// The config file, while there is one.
    pub config_path: Option<PathBuf>,
    /// The team's folder has been deleted.
    pub dissolved: bool,
    /// It is on the board, if only because a framework names it.
    is_shown: bool,
    /// The user asked for it by name, so it is shown even with no teammates.
    pub is_named: bool,
    lead_alive: Option<bool>,
    heartbeats: Heartbeats,
    hook_entry: HookEntry,
    session_file: Option<WatchedFile>,
    pub session: Session,
    recalled: Vec<Task>,

    list_finder: ListFinder,
    /// The folder of the task list that the team uses in place of its own.
    other_list: Option<PathBuf>,
    /// The folder of the task list with which its held gates are kept.
    lasting_list: Option<PathBuf>,
    pub task_lists: Vec<TaskList>,
    inboxes: Vec<Folder>,
    /// Inboxes wait for the second refresh, so that tasks are on screen first.
    unread_inboxes: Vec<PathBuf>,
    pub transcripts: Transcripts,
    pub message_matcher: MessageMatcher,

    /// Everyone who has ever been on the team.
    names: BTreeSet<AgentName>,
    /// The pid of each teammate that has a process of its own, or `None` when it has died.
    processes: HashMap<AgentName, Option<u32>>,
    /// Something that the head, the members or the requests depend on has changed.
    pub dirty: bool,
    head: Option<TeamHead>,
    members: HashMap<AgentName, Member>,
    plans: HashMap<AgentName, Plan>,
    misaddressed_mail: Vec<MisaddressedMail>,
    requests: BTreeMap<RequestId, Arc<Request>>,
}

impl Run {
    pub fn new(config: Config, config_path: Option<PathBuf>, layout: &Layout) -> Self {
        let session_file = config
            .lead_process
            .as_ref()
            .map(|lead| layout.sessions().join(format!("{}.json", lead.pid)));
        Self {
            id: config.id(),
            dissolved: config_path.is_none(),
            config_path,
            is_named: false,
            lead_alive: None,
            heartbeats: Heartbeats::new(layout),
            hook_entry: HookEntry::Missing,
            is_shown: false,
            session_file: session_file.map(WatchedFile::new),
            session: Session::default(),
            recalled: Vec::new(),
            misaddressed_mail: Vec::new(),
            plans: HashMap::default(),
            list_finder: ListFinder::new(layout, &config),
            other_list: None,
            lasting_list: None,
            task_lists: Vec::new(),
            inboxes: Vec::new(),
            unread_inboxes: Vec::new(),
            transcripts: Transcripts::default(),
            message_matcher: MessageMatcher::default(),

            names: BTreeSet::new(),
            processes: HashMap::default(),
            dirty: true,
            head: None,
            members: HashMap::default(),
            requests: BTreeMap::new(),
            config,
        }
    }

    pub fn has_ended(&self) -> bool {
        let has_survivors = self.processes.values().any(Option::is_some);
        self.dissolved || (self.lead_alive == Some(false) && !has_survivors)
    }

    /// Whether a member that the config lists may still be running.
    fn may_be_running(&self, name: &AgentName) -> bool {
        match self.processes.get(name) {
            _ if self.has_ended() => false,
            Some(pid) => pid.is_some(),
            None => self.lead_alive != Some(false),
        }
    }

    pub fn has_had_teammates(&self) -> bool {
        self.names.iter().any(|name| *name != self.config.lead)
    }

    pub fn has_backlog(&self) -> bool {
        !self.unread_inboxes.is_empty() || self.transcripts.is_behind()
    }

    /// The folders in which its agents work.
    pub fn workplaces(&self) -> impl Iterator<Item = &PathBuf> {
        let members = self
            .config
            .members
            .iter()
            .filter_map(|member| member.cwd.as_ref());
        self.config
            .project
            .iter()
            .chain(members)
            .chain(&self.session.cwd)
    }

    pub fn folders(&self, catalog: &Catalog, folders: &mut Vec<PathBuf>) {
        folders.extend(self.task_lists.iter().map(|list| list.path().to_owned()));
        folders.extend(self.inboxes.iter().map(|folder| folder.path().to_owned()));
        folders.extend(
            self.session_file
                .iter()
                .filter_map(|file| file.path().parent())
                .map(Path::to_owned),
        );
        for session in &self.transcripts.lead_sessions {
            let subagents =
                |folder: &PathBuf| Some(files::child(folder, session).ok()?.join("subagents"));
            folders.extend(catalog.folders().iter().filter_map(subagents));
        }
    }

    /// Follows the task list that the team uses now, and lets go of any other.
    fn choose_task_lists(&mut self, places: &Places, layout: &Layout, out: &mut Vec<Change>) {
        let mut wanted = match &self.other_list {
            Some(folder) => vec![folder.clone()],
            None => Vec::from_iter(places.tasks.iter().cloned()),
        };
        // The tasks that the journal kept of an ended team need a list to go into.
        if wanted.is_empty() && self.has_ended() {
            wanted.push(layout.tasks().join(layout::as_file_name(&self.config.name)));
        }
        let unwanted = self
            .task_lists
            .extract_if(.., |list| !wanted.iter().any(|path| path == list.path()));
        for list in unwanted {
            out.extend(list.ids().map(Change::TaskRemoved));
        }
        for folder in wanted {
            if self.task_lists.iter().all(|list| list.path() != folder) {
                self.task_lists.push(TaskList::new(self.id, folder));
            }
        }
    }

    fn read_tasks(
        &mut self,
        changed_paths: &ChangedPaths,
        places: &Places,
        layout: &Layout,
        out: &mut Vec<Change>,
    ) {
        let has_ended = self.has_ended();
        if !has_ended {
            if self.list_finder.refresh(changed_paths) {
                self.other_list = self.list_finder.other_list(layout, &self.config.name);
                self.lasting_list =
                    task_list::lasting_list(layout, &self.config.name, self.other_list.clone());
                self.dirty = true;
            }
        } else if self.other_list.is_some() && self.was_published_as_ended() {
            // Later teams go on with a shared list, and their work is not this team's history.
            return;
        }
        self.choose_task_lists(places, layout, out);
        let team_is_gone = || self.config_path.as_ref().is_none_or(|path| !path.exists());
        for list in &mut self.task_lists {
            list.refresh(changed_paths, team_is_gone, out);
        }
    }

    fn was_published_as_ended(&self) -> bool {
        self.head
            .as_ref()
            .is_some_and(|head| head.state == TeamState::Ended)
    }

    fn follow_inboxes(&mut self, places: &Places) {
        for folder in places.teams.iter().map(|team| team.join("inboxes")) {
            if self.inboxes.iter().all(|known| known.path() != folder) {
                self.inboxes.push(Folder::new(folder, "json"));
            }
        }
    }

    /// Reads the small files, and notes which of the large ones need reading.
    pub fn look(
        &mut self,
        changed_paths: &ChangedPaths,
        places: &Places,
        layout: &Layout,
        now: Time,
        out: &mut Vec<Change>,
    ) {
        if changed_paths.is_everywhere() || self.dirty {
            self.dirty = true;
            self.check_processes(now);
        }
        if let (Some(file), Some(lead)) = (&mut self.session_file, &self.config.lead_process)
            && file.changed(changed_paths)
        {
            let session = Session::read(file.path(), lead);
            out.push(problems(file.path(), session.as_ref().err().cloned(), true));
            self.session = session.unwrap_or_else(|_| self.session.clone());
            if lead.is_alive() != self.lead_alive {
                self.check_processes(now);
            }
            self.dirty = true;
        }
        self.read_tasks(changed_paths, places, layout, out);
        self.follow_inboxes(places);
        for folder in &mut self.inboxes {
            let was_unlistable = folder.unlistable().is_some();
            self.unread_inboxes.extend(folder.changed(changed_paths));
            if was_unlistable || folder.unlistable().is_some() {
                out.push(problems(folder.path(), folder.unlistable(), false));
            }
        }
        self.transcripts.notice(changed_paths);
    }

    fn check_processes(&mut self, now: Time) {
        self.lead_alive = self
            .config
            .lead_process
            .as_ref()
            .and_then(|lead| lead.is_alive());
        let known = std::mem::take(&mut self.processes);
        // Only clients that record the lead's pid also leave their arguments readable.
        let Some(lead_alive) = self.lead_alive else {
            return;
        };
        for member in self.config.teammates().filter(|member| member.has_pane) {
            let Some(id) = &member.agent_id else { continue };
            let pid = match known.get(&member.name) {
                Some(&Some(pid))
                    if process::argument(pid, hook::AGENT_FLAG).as_deref() == Some(id) =>
                {
                    Some(pid)
                }
                // A dead lead starts no teammate again, so there is nothing to search for.
                Some(None) if !lead_alive => None,
                _ => process::find(hook::AGENT_FLAG, id).next(),
            };
            let is_overdue = member.joined.is_some_and(|joined| now - joined > STARTUP);
            if pid.is_some() || known.contains_key(&member.name) || is_overdue || !lead_alive {
                self.processes.insert(member.name.clone(), pid);
            }
        }
    }

    /// Takes up the catalog's transcripts that are this run's, and lets go of those that moved.
    pub fn adopt(&mut self, catalog: &Catalog, catalog_changed: bool) {
        if !catalog_changed && !self.dirty {
            return;
        }
        for (_, owner) in Transcripts::of_teammates(catalog, &self.config) {
            self.config.project = self.config.project.take().or_else(|| owner.cwd.clone());
            self.names
                .extend(owner.teammate.as_ref().map(|(_, name)| name.clone()));
        }
        self.names.extend(
            self.config
                .members
                .iter()
                .map(|member| member.name.clone())
                .chain([self.config.lead.clone()]),
        );
        let by_name = || {
            catalog
                .session_starting(config::session_prefix(&self.config.name)?)
                .cloned()
        };
        self.transcripts.lead_sessions.extend(
            self.config
                .lead_session
                .clone()
                .or_else(by_name)
                .into_iter()
                .chain(self.session.id.clone()),
        );
        // A lead that works alone costs nothing to watch.
        self.transcripts.adopt(
            catalog,
            &self.config,
            self.is_shown || self.has_had_teammates(),
        );
    }

    /// Reads changed inboxes, then a slice of each transcript that has grown.
    pub fn read_mail(&mut self, out: &mut Vec<Change>) {
        if self.head.is_none() {
            return;
        }
        self.dirty |= self.has_backlog();
        self.unread_inboxes.dedup();
        for path in self.unread_inboxes.drain(..) {
            let owner = inbox::owner(&path, &self.names);
            self.message_matcher.read_inbox(&path, &owner, out);
        }

        self.transcripts.read(
            &self.config,
            &mut self.message_matcher,
            &mut self.task_lists,
            out,
        );
        // Only the whole of the transcripts tells which of the swept tasks were completed.
        if !self.has_backlog() {
            let has_ended = self.has_ended();
            for task in std::mem::take(&mut self.recalled) {
                if !self.task_lists.iter().any(|list| list.has(&task.id))
                    && let Some(list) = self.task_lists.first_mut()
                {
                    list.recall(
                        Task {
                            source: self.id,
                            ..task
                        },
                        has_ended,
                        out,
                    );
                }
            }
        }
    }

    /// Takes back what the journal kept, in case its files have let it go.
    pub fn recall(&mut self, kept: JournalRestore, out: &mut Vec<Change>) {
        kept.messages
            .into_iter()
            .for_each(|message| self.message_matcher.recall(message, out));
        self.dirty |= !out.is_empty();
        if !std::mem::replace(&mut self.is_shown, true) {
            (self.recalled, self.dirty) = (kept.tasks, true);
            self.read_mail(out);
        }
    }

    /// Emits whatever of the head, the members and the requests has changed.
    pub fn publish(&mut self, hook_entry: &HookEntry, now: Time, out: &mut Vec<Change>) {
        if self.hook_entry != *hook_entry {
            self.hook_entry = hook_entry.clone();
            self.dirty = true;
        }
        if !std::mem::take(&mut self.dirty) {
            return;
        }
        let former = self
            .message_matcher
            .mail_summaries
            .by_member
            .iter()
            .filter(|(_, mail_summary)| mail_summary.is_teammate);
        self.names.extend(former.map(|(name, _)| name.clone()));

        let (state, is_caught_up) = (self.state(now), !self.has_backlog());
        let mut requests = BTreeMap::new();
        let mut by_owner = self.transcripts.by_owner();
        let only_unstarted_call = self.transcripts.only_unstarted_call(&self.config);
        let (absence, unhooked) = self.check_hook(now);
        for name in &self.names {
            let transcripts = by_owner.remove(name).unwrap_or_default();
            let is_present = self.may_be_running(name);
            let enrolled = self.config.member(name).filter(|_| is_present);
            if enrolled.is_some() {
                let call_ended =
                    |call: &CallId, since| transcripts.has_stopped_waiting(call, since);
                requests.extend(
                    self.message_matcher
                        .mail_summaries
                        .requests(name, call_ended)
                        .into_iter()
                        .map(|request| (request.id.clone(), request)),
                );
            }
            let evidence = MemberEvidence {
                name,
                team: self.id,
                config: &self.config,
                enrolled,
                is_forgotten: state == TeamState::Unknown,
                mail_summary: self.message_matcher.mail_summaries.by_member.get(name),
                transcripts,
                ended_commands: &self.transcripts.ended_commands,
                only_unstarted_call: only_unstarted_call.map(|call| &call.id),
                lead_session: &self.session,
                is_observed: self.lead_alive.is_some(),
                is_unaccounted: is_present && self.config.members.is_empty(),
            };
            if let Some(request) = evidence.call_in_dialog() {
                requests
                    .entry(request.id.clone())
                    .or_insert_with(|| Arc::new(request));
            }
            let plan = evidence
                .mail_summary
                .and_then(|mail_summary| mail_summary.passed_plan(name))
                .filter(|plan| self.plans.get(name) != Some(plan));
            self.plans
                .extend(plan.clone().map(|plan| (name.clone(), plan)));
            out.extend(plan.map(Change::Plan));
            let mut member = evidence.member();
            if state != TeamState::Ended {
                // A teammate whose process has died is on the team until the lead removes it.
                member.joined = self.config.member(name).and_then(|listed| listed.joined);
            }
            member.controls.hook_is_silent = unhooked.contains(name);
            if !member.is_present() && is_caught_up {
                self.message_matcher.give_up_on(name, now, out);
            }
            let before = self.members.insert(name.clone(), member.clone());
            if !member.is_present() && before.as_ref().is_none_or(Member::is_present) {
                out.push(Change::Observed(Proof::Gone(member.id()), Stage::Done, now));
            }
            out.extend((before.as_ref() != Some(&member)).then(|| Change::Member(member.into())));
        }
        let before = std::mem::replace(&mut self.requests, requests);
        out.extend(
            self.requests
                .iter()
                .filter(|(id, _)| !before.contains_key(*id))
                .map(|(_, request)| Change::Request(request.clone())),
        );
        out.extend(
            before
                .into_keys()
                .filter(|id| !self.requests.contains_key(id))
                .map(Change::RequestClosed),
        );

        let misaddressed_mail = self
            .message_matcher
            .misaddressed_mail(|name| self.names.contains(name) || self.config.members.is_empty());
        if misaddressed_mail != self.misaddressed_mail {
            self.misaddressed_mail.clone_from(&misaddressed_mail);
            out.push(Change::MisaddressedMail(misaddressed_mail));
        }
        let head = self.head(absence, state);
        if self.head.as_ref() != Some(&head) {
            self.head = Some(head.clone());
            out.push(Change::from(head));
        }
    }

    /// Why the hook does not serve this team, if it does not, and the members whose calls it missed.
    fn check_hook(&self, now: Time) -> (Option<HookAbsence>, Vec<AgentName>) {
        let lead_heartbeat = || self.heartbeats.latest(&self.transcripts.lead_sessions);
        let installed = match self.hook_entry {
            HookEntry::Installed { since, .. } => since,
            // The client runs in a container that has the program.
            HookEntry::ProgramNotFound { since, .. } if lead_heartbeat() >= Some(since) => since,
            _ => return (Some(HookAbsence::NotInstalled), Vec::new()),
        };
        if self.has_ended() {
            return (None, Vec::new());
        }
        // Hooks run or fail for a whole process. `None` stands for the lead's.
        let process_of = |name: &AgentName| {
            let member = self.config.member(name)?;
            member.has_pane.then(|| member.name.clone())
        };
        let mut processes: HashMap<Option<AgentName>, (BTreeSet<String>, Option<Time>)> =
            HashMap::default();
        for (owner, session, call) in self.transcripts.last_successful_calls() {
            // A teammate who has left may have had a process of its own.
            if self.config.member(owner).is_some() {
                let (sessions, last_call) = processes.entry(process_of(owner)).or_default();
                sessions.insert(session);
                *last_call = call.max(*last_call);
            }
        }
        processes.retain(|_, (sessions, last_call)| {
            let evidence = HookEvidence {
                team_started: self.config.created,
                installed: Some(installed),
                last_heartbeat: self.heartbeats.latest(&*sessions),
                last_successful_call: *last_call,
            };
            evidence.shows_missed_call(now)
        });
        let names = self.config.members.iter().map(|member| member.name.clone());
        let unhooked: Vec<AgentName> = names
            .filter(|name| processes.contains_key(&process_of(name)))
            .collect();
        if unhooked.is_empty() {
            (None, unhooked)
        } else {
            (Some(HookAbsence::Silent), unhooked)
        }
    }

    fn state(&self, now: Time) -> TeamState {
        let rows = self
            .transcripts
            .activities()
            .map(|activity| activity.last_row);
        let last_sign = self
            .message_matcher
            .mail_summaries
            .by_member
            .values()
            .map(|mail_summary| mail_summary.spoke)
            .chain(rows)
            .fold(self.config.created, Ord::max);
        match self.lead_alive {
            _ if self.has_ended() => TeamState::Ended,
            // If the lead is dead, some teammate has outlived it.
            Some(_) => TeamState::Live,
            _ if last_sign.is_some_and(|time| now - time < RECENT) => TeamState::Live,
            _ => TeamState::Unknown,
        }
    }

    fn head(&self, absence: Option<HookAbsence>, state: TeamState) -> TeamHead {
        let is_readable = !self.config.members.is_empty();
        TeamHead {
            name: self.config.name.clone(),
            system: SYSTEM,
            role: if self.has_had_teammates() || self.is_named || !is_readable {
                Role::Team
            } else {
                Role::Solo
            },
            project: self.config.project.clone(),
            state,
            started: self.config.created,
            marks: self
                .transcripts
                .lead_sessions
                .iter()
                .map(|id| layout::session_mark(id))
                .chain([layout::team_mark(&self.config.name)])
                .collect(),
            precedence: 0,
            is_reading: self.has_backlog() && self.head.as_ref().is_none_or(|head| head.is_reading),
            capabilities: Capabilities {
                mail: true,
                task_edits: true,
                signals: false,
            },
            hook_status: self
                .config_path
                .clone()
                .filter(|_| is_readable || self.config.held_as.is_some())
                .map(|team_file| HookStatus {
                    absence,
                    team_file,
                    task_list: self.lasting_list.clone(),
                    keys: hook::run_keys(&self.config),
                }),
        }
    }
}
