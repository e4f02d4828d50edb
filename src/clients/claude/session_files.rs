//! The transcripts of one session in one project's folder: `<session>.jsonl`, and those of its
//! subagents and in-process teammates under `<session>/subagents`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};

use super::header::{self, TranscriptHeader};
use super::workflow::{self, Workflow};
use crate::files::{self, ChangedPaths, WatchedFile};

const EXTENSION: &str = ".jsonl";
/// Looking at this many files takes longer than starting threads to share them.
const MANY_SESSIONS: usize = 500;

struct Known {
    header: TranscriptHeader,
    /// The client rewrites it when a subagent finishes, and may write it after the transcript.
    meta_file: Option<WatchedFile>,
}

pub struct SessionFiles {
    /// `<project's folder>/<session>`, which need not exist.
    folder: PathBuf,
    own_transcript: PathBuf,
    known: HashMap<PathBuf, Known>,
    /// By folder.
    workflows: BTreeMap<PathBuf, Workflow>,
    /// A subagent's transcript that was last written before this is left out.
    since: Option<SystemTime>,
    has_looked: bool,
}

impl SessionFiles {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            own_transcript: own_transcript(&folder),
            folder,
            known: HashMap::default(),
            workflows: BTreeMap::new(),
            since: None,
            has_looked: false,
        }
    }

    pub fn headers(&self) -> impl Iterator<Item = (&PathBuf, &TranscriptHeader)> {
        self.known.iter().map(|(path, known)| (path, &known.header))
    }

    pub fn header(&self, transcript: &Path) -> Option<(&PathBuf, &TranscriptHeader)> {
        let (path, known) = self.known.get_key_value(transcript)?;
        Some((path, &known.header))
    }

    /// Adds the folders to watch, besides the project's.
    pub fn folders(&self, folders: &mut Vec<PathBuf>) {
        let subagents = self.folder.join("subagents");
        folders.push(subagents.join("workflows"));
        folders.push(subagents);
        // The periodic rescan covers older workflows, so that they do not use up watches.
        let mut workflows: Vec<&PathBuf> = self.workflows.keys().collect();
        if workflows.len() > WATCHED_WORKFLOWS {
            workflows.sort_by_cached_key(|folder| Reverse(files::modified(folder)));
        }
        folders.extend(workflows.into_iter().take(WATCHED_WORKFLOWS).cloned());
    }

    /// Looks again if there may be something new, and says whether any header has changed.
    pub fn refresh(&mut self, since: Option<SystemTime>, changed_paths: &ChangedPaths) -> bool {
        // A known transcript that has merely grown has the same header.
        let is_news = |path: &Path| !self.known.contains_key(path) || !path.exists();
        let is_due = !self.has_looked
            || since != self.since
            || changed_paths.covers(&self.folder)
            || changed_paths.inside(&self.folder).any(is_news)
            || (changed_paths.names(&self.own_transcript) && is_news(&self.own_transcript));
        if !is_due {
            return false;
        }
        self.has_looked = true;
        self.since = since;

        let listing = Listing::of(&self.folder);
        for folder in listing.workflows {
            let workflow = self.workflows.entry(folder);
            let workflow = workflow.or_insert_with_key(|folder| Workflow::new(folder));
            workflow.refresh(changed_paths);
        }
        let mut before = std::mem::take(&mut self.known);
        let mut has_changed = false;
        for path in listing.transcripts {
            let old = before.remove(&path);
            if let Some(known) = self.look_at(&path, old, changed_paths, &mut has_changed) {
                self.known.insert(path, known);
            }
        }
        has_changed || !before.is_empty()
    }

    fn look_at(
        &self,
        path: &Path,
        old: Option<Known>,
        changed_paths: &ChangedPaths,
        has_changed: &mut bool,
    ) -> Option<Known> {
        let mut known = match old {
            Some(known) => known,
            None => {
                let known = self.read_new(path)?;
                *has_changed = true;
                known
            }
        };
        if let Some(file) = &mut known.meta_file
            && file.changed(changed_paths)
            && let Some(header) = TranscriptHeader::of(path)
        {
            known.header = header;
            *has_changed = true;
        }
        if let Some(subagent) = &mut known.header.subagent
            && !subagent.is_finished
            && let Some(workflow) = path.parent().and_then(|folder| self.workflows.get(folder))
            && workflow.has_finished(&subagent.info.id)
        {
            Arc::make_mut(subagent).is_finished = true;
            *has_changed = true;
        }
        Some(known)
    }

    fn read_new(&self, path: &Path) -> Option<Known> {
        let mut meta_file = None;
        if header::is_subagent(path) {
            if files::modified(path) < self.since {
                return None;
            }
            let file = meta_file.insert(WatchedFile::new(path.with_extension("meta.json")));
            // The stamp is taken before the file is read, so that no later change is missed.
            file.changed(&ChangedPaths::default());
        }
        let header = TranscriptHeader::of(path)?;
        Some(Known { header, meta_file })
    }
}

/// How many of a session's newest workflows are watched.
const WATCHED_WORKFLOWS: usize = 4;

fn own_transcript(session_folder: &Path) -> PathBuf {
    let mut path = session_folder.as_os_str().to_owned();
    path.push(EXTENSION);
    path.into()
}

#[derive(Default)]
struct Listing {
    transcripts: Vec<PathBuf>,
    /// The folder of each workflow.
    workflows: Vec<PathBuf>,
}

impl Listing {
    fn of(session_folder: &Path) -> Self {
        let is_log = |path: &Path| path.extension().is_some_and(|found| found == "jsonl");
        let mut listing = Self::default();
        let own = own_transcript(session_folder);
        if own.exists() {
            listing.transcripts.push(own);
        }
        for entry in files::list(&session_folder.join("subagents")) {
            if is_log(&entry) {
                listing.transcripts.push(entry);
            } else if entry.ends_with("workflows") {
                listing.workflows.extend(files::list(&entry));
            }
        }
        for path in listing.workflows.iter().flat_map(|run| files::list(run)) {
            if is_log(&path) && !path.ends_with(workflow::JOURNAL) {
                listing.transcripts.push(path);
            }
        }
        listing
    }
}

/// A session in a project's folder, and when it was last written to.
pub struct DatedSession {
    pub id: OsString,
    pub modified: Option<SystemTime>,
}

/// The sessions in a project's folder, other than those that `is_known` accepts.
///
/// A session starts a subagent by a call, so its own transcript dates it, at the cost of one look.
pub fn list_sessions(folder: &Path, is_known: impl Fn(&OsString) -> bool) -> Vec<DatedSession> {
    let mut transcripts = Vec::new();
    let mut with_transcript = HashSet::default();
    let mut others = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(id) = name.to_str().and_then(|name| name.strip_suffix(EXTENSION)) else {
            others.push(name);
            continue;
        };
        let id = OsString::from(id);
        if !is_known(&id) {
            with_transcript.insert(id.clone());
            transcripts.push((id, entry));
        }
    }
    let date = |(id, entry)| DatedSession {
        id,
        modified: modified(&entry),
    };
    let mut sessions = files::map_all(transcripts, MANY_SESSIONS, date);
    for id in others {
        if !with_transcript.contains(&id) && !is_known(&id) {
            let session = folder.join(&id);
            let modified =
                files::modified(&session).max(files::modified(&session.join("subagents")));
            sessions.push(DatedSession { id, modified });
        }
    }
    sessions
}

/// An entry's own metadata is cheaper than a lookup by path, but it does not follow a link.
fn modified(entry: &DirEntry) -> Option<SystemTime> {
    let metadata = entry.metadata().ok()?;
    if metadata.is_symlink() {
        return files::modified(&entry.path());
    }
    metadata.modified().ok()
}

/// The newest transcripts of the newest sessions in a project's folder, the newest first.
pub fn newest_transcripts(folder: &Path, count: usize) -> Vec<PathBuf> {
    let mut sessions = list_sessions(folder, |_| false);
    sessions.sort_unstable_by_key(|session| Reverse(session.modified));
    let mut transcripts = Vec::new();
    for session in sessions.iter().take(count) {
        transcripts.append(&mut Listing::of(&folder.join(&session.id)).transcripts);
    }
    transcripts.sort_by_cached_key(|path| Reverse(files::modified(path)));
    transcripts.truncate(count);
    transcripts
}
