//! Finds the transcripts that runs want. A project may have many thousands of old sessions, so a
//! session whose id is known is looked up by that id, and a search looks at each old one only once.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};

use super::header::TranscriptHeader;
use super::layout::{self, Layout};
use super::session_files::{self, SessionFiles};
use crate::files::{self, ChangedPaths, WatchedFile};
use crate::model::Time;

/// From when transcripts are wanted. `None` is the least, and lifts the limit on age.
type Since = Option<SystemTime>;

/// Which transcripts to find, by the slug of each folder in which an agent works.
#[derive(Default, PartialEq)]
pub struct Wanted(BTreeMap<String, WantedInProject>);

#[derive(Clone, Default, PartialEq)]
struct WantedInProject {
    /// By session id.
    sessions: BTreeMap<OsString, Since>,
    /// Every session that has been written to since then is wanted too.
    search: Option<Since>,
}

impl Wanted {
    pub fn add_session(&mut self, id: &str, slugs: &[String], since: Option<Time>) {
        // The id comes from a file, and must not lead out of the project's folder.
        if Path::new(id).file_name() != Some(id.as_ref()) {
            return;
        }
        for slug in slugs {
            let project = self.0.entry(slug.clone()).or_default();
            project.add_session(id.into(), system_time(since));
        }
    }

    pub fn add_search(&mut self, slugs: &[String], since: Option<Time>) {
        for slug in slugs {
            let project = self.0.entry(slug.clone()).or_default();
            project.add_search(system_time(since));
        }
    }

    /// What is wanted in the folder with this name, if anything is.
    fn in_folder(&self, name: &str) -> Option<WantedInProject> {
        let mut merged: Option<WantedInProject> = None;
        // A worktree's folder is named after the project's, with more at the end.
        for (_, project) in self.0.iter().filter(|(slug, _)| name.starts_with(*slug)) {
            let merged = merged.get_or_insert_default();
            for (id, since) in &project.sessions {
                merged.add_session(id.clone(), *since);
            }
            if let Some(since) = project.search {
                merged.add_search(since);
            }
        }
        merged
    }
}

impl WantedInProject {
    fn add_session(&mut self, id: OsString, since: Since) {
        let known = self.sessions.entry(id).or_insert(since);
        *known = since.min(*known);
    }

    fn add_search(&mut self, since: Since) {
        self.search = Some(self.search.map_or(since, |known| known.min(since)));
    }
}

/// A file's time comes from a coarser clock than a row's, so it can be earlier than the rows in it.
fn system_time(time: Option<Time>) -> Since {
    const COARSEST_FILE_TIME: Duration = Duration::from_secs(2);
    SystemTime::from(time?.utc()).checked_sub(COARSEST_FILE_TIME)
}

/// One folder under `projects/`.
struct ProjectFolder {
    /// The folder itself, which changes when a session is added to it.
    listing: WatchedFile,
    wanted: WantedInProject,
    /// By session id.
    sessions: BTreeMap<OsString, SessionFiles>,
    /// The sessions that the search has found.
    recent: HashSet<OsString>,
    /// The sessions that the search has passed over.
    too_old: HashSet<OsString>,
    needs_search: bool,
}

impl ProjectFolder {
    fn new(path: PathBuf) -> Self {
        Self {
            listing: WatchedFile::new(path),
            wanted: WantedInProject::default(),
            sessions: BTreeMap::new(),
            recent: HashSet::default(),
            too_old: HashSet::default(),
            needs_search: false,
        }
    }

    fn set_wanted(&mut self, wanted: WantedInProject) {
        if wanted.search != self.wanted.search {
            self.recent.clear();
            self.too_old.clear();
            self.needs_search = true;
        }
        self.wanted = wanted;
    }

    /// Says whether any header has changed.
    fn refresh(&mut self, changed_paths: &ChangedPaths) -> bool {
        self.search(changed_paths);
        let wanted = &self.wanted;
        let count_before = self.sessions.len();
        self.sessions
            .retain(|id, _| wanted.sessions.contains_key(id) || self.recent.contains(id));
        let mut has_changed = self.sessions.len() < count_before;
        for id in wanted.sessions.keys().chain(&self.recent) {
            if !self.sessions.contains_key(id) {
                let files = SessionFiles::new(self.listing.path().join(id));
                self.sessions.insert(id.clone(), files);
            }
        }
        for (id, files) in &mut self.sessions {
            let limits = wanted.sessions.get(id).into_iter().chain(&wanted.search);
            has_changed |= files.refresh(limits.min().copied().flatten(), changed_paths);
        }
        has_changed
    }

    fn search(&mut self, changed_paths: &ChangedPaths) {
        let Some(since) = self.wanted.search else {
            return;
        };
        // A session that an event names may be new, or an old one that has been resumed.
        for path in changed_paths.children(self.listing.path()) {
            let name = layout::file_name(path);
            let id = OsString::from(name.strip_suffix(".jsonl").unwrap_or(&name));
            if !self.recent.contains(&id) && files::modified(path) >= since {
                self.recent.insert(id);
            }
        }
        self.needs_search |= self.listing.changed(changed_paths);
        if !std::mem::take(&mut self.needs_search) {
            return;
        }
        let is_known = |id: &OsString| self.recent.contains(id) || self.too_old.contains(id);
        for session in session_files::list_sessions(self.listing.path(), is_known) {
            if session.modified >= since {
                self.recent.insert(session.id);
            } else {
                self.too_old.insert(session.id);
            }
        }
    }
}

/// Where the catalog keeps a transcript's header.
struct Place {
    project: PathBuf,
    session: OsString,
    transcript: PathBuf,
}

/// The transcripts that are wanted, each with its header.
#[derive(Default)]
pub struct Catalog {
    wanted: Wanted,
    /// `projects/`, which changes when a folder is added to it.
    root: Option<WatchedFile>,
    projects: BTreeMap<PathBuf, ProjectFolder>,
    /// The transcripts that name a team, by its key.
    by_team: HashMap<String, Vec<Place>>,
}

impl Catalog {
    pub fn project_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.projects.keys()
    }

    /// Adds the folders to watch for a session's subagents.
    pub fn add_folders_of(&self, session: &str, folders: &mut Vec<PathBuf>) {
        for files in self.files_of(session) {
            files.folders(folders);
        }
    }

    /// How many sessions the searches have passed over.
    pub fn old_sessions(&self) -> usize {
        let projects = self.projects.values();
        projects.map(|project| project.too_old.len()).sum()
    }

    pub fn has_looked_for(&self, wanted: &Wanted) -> bool {
        self.wanted == *wanted
    }

    /// Looks again where there may be something new, and says whether the catalog changed.
    pub fn refresh(
        &mut self,
        layout: &Layout,
        wanted: Wanted,
        changed_paths: &ChangedPaths,
    ) -> bool {
        let root = self
            .root
            .get_or_insert_with(|| WatchedFile::new(layout.projects()));
        let has_event = changed_paths.children(root.path()).next().is_some();
        let mut has_changed = false;
        if root.changed(changed_paths) || has_event || wanted != self.wanted {
            self.wanted = wanted;
            has_changed = self.choose_projects(layout);
        }
        for project in self.projects.values_mut() {
            has_changed |= project.refresh(changed_paths);
        }
        if has_changed {
            self.index();
        }
        has_changed
    }

    /// Says whether a folder was let go.
    fn choose_projects(&mut self, layout: &Layout) -> bool {
        let mut before = std::mem::take(&mut self.projects);
        if !self.wanted.0.is_empty() {
            for path in files::list(&layout.projects()) {
                let Some(wanted) = self.wanted.in_folder(&layout::file_name(&path)) else {
                    continue;
                };
                let known = before.remove(&path);
                let mut project = known.unwrap_or_else(|| ProjectFolder::new(path.clone()));
                project.set_wanted(wanted);
                self.projects.insert(path, project);
            }
        }
        !before.is_empty()
    }

    fn index(&mut self) {
        self.by_team.clear();
        for (project, folder) in &self.projects {
            for (session, files) in &folder.sessions {
                for (transcript, header) in files.headers() {
                    if let Some((team, _)) = &header.teammate {
                        self.by_team.entry(team.clone()).or_default().push(Place {
                            project: project.clone(),
                            session: session.clone(),
                            transcript: transcript.clone(),
                        });
                    }
                }
            }
        }
    }

    /// A session has files in several folders once it has entered a worktree.
    fn files_of<'a>(&'a self, session: &str) -> impl Iterator<Item = &'a SessionFiles> + use<'a> {
        let session = OsString::from(session);
        let projects = self.projects.values();
        projects.filter_map(move |project| project.sessions.get(&session))
    }

    /// The transcripts that name this team.
    pub fn of_team<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a TranscriptHeader)> + use<'a> {
        let places = self.by_team.get(key).into_iter().flatten();
        places.filter_map(|place| {
            let sessions = &self.projects.get(&place.project)?.sessions;
            sessions.get(&place.session)?.header(&place.transcript)
        })
    }

    /// A session's own transcript and those of its subagents, other than named teammates'.
    pub fn of_session<'a>(
        &'a self,
        session: &str,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a TranscriptHeader)> + use<'a> {
        let all = self.files_of(session).flat_map(SessionFiles::headers);
        all.filter(|(_, header)| header.teammate.is_none())
    }

    /// The id of a session that starts with these characters.
    pub fn session_starting(&self, prefix: &str) -> Option<&str> {
        let projects = self.projects.values();
        let mut ids = projects.flat_map(|project| project.sessions.keys());
        ids.find_map(|id| id.to_str().filter(|id| id.starts_with(prefix)))
    }
}
