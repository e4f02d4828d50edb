//! Where a project keeps its sessions, and which Claude Code session leads each.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::files::{self, ChangedPaths};

const MEMORY: &str = "cagents-memory";
pub const MEMORIES: [&str; 2] = [MEMORY, "Agent_Memory"];
const SESSIONS: &str = "sessions";
const LEADS: &str = "_system/sdk_session_map";
/// Such a session has others inside it.
const ORGANIZATION: &str = "org_";
const PREFIXES: [&str; 8] = [
    "team_",
    "run_",
    "act_",
    "designer_",
    "review_",
    "optimize_",
    "inst_",
    ORGANIZATION,
];

fn name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn organization(session: &Path) -> Option<&Path> {
    session
        .parent()
        .filter(|parent| name(parent).starts_with(ORGANIZATION))
}

pub fn session_name(folder: &Path) -> String {
    match organization(folder) {
        Some(parent) => format!("{}/{}", name(parent), name(folder)),
        None => name(folder).into_owned(),
    }
}

/// Whether its place alone shows a folder to be cAgents'. Other tools have an `Agent_Memory` too.
pub fn is_in_place(folder: &Path) -> bool {
    let shelf = organization(folder)
        .unwrap_or(folder)
        .parent()
        .unwrap_or(folder);
    let memory = if shelf.ends_with(SESSIONS) {
        shelf.parent().unwrap_or(shelf)
    } else {
        shelf
    };
    let has_prefix = PREFIXES
        .iter()
        .any(|prefix| session_name(folder).starts_with(prefix));
    memory.ends_with(MEMORY) || (has_prefix && MEMORIES.iter().any(|known| memory.ends_with(known)))
}

pub struct Catalog {
    memories: Vec<PathBuf>,
    /// The one session that the user named.
    only: Option<PathBuf>,
    /// What each file in the map of leads says: the name of a session's folder.
    leads: BTreeMap<PathBuf, String>,
    looked: bool,
}

impl Catalog {
    pub fn new(project: &Path, only: Option<PathBuf>) -> Self {
        let memories = MEMORIES.iter().map(|memory| project.join(memory)).collect();
        Self {
            memories,
            only,
            leads: BTreeMap::new(),
            looked: false,
        }
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.memories
            .iter()
            .flat_map(|memory| [memory.clone(), memory.join(SESSIONS), memory.join(LEADS)])
    }

    /// Every path that may be a session, unless the hint says that they are as they were.
    pub fn list(&mut self, changed_paths: &ChangedPaths) -> Option<BTreeSet<PathBuf>> {
        let is_nested = |memory| {
            changed_paths
                .inside(memory)
                .any(|path| organization(path).is_some())
        };
        let is_due = !std::mem::replace(&mut self.looked, true)
            || self.folders().any(|folder| changed_paths.touches(&folder))
            || self.memories.iter().any(|memory| is_nested(memory));
        if !is_due {
            return None;
        }
        self.read_leads(changed_paths);
        if let Some(only) = &self.only {
            return Some([only.clone()].into());
        }
        let mut found = BTreeSet::new();
        for memory in &self.memories {
            // The earliest sessions are directly in the memory folder.
            let is_its_own =
                |path: &Path| path.ends_with(SESSIONS) || name(path).starts_with(['_', '.']);
            found.extend(files::list(memory).filter(|path| !is_its_own(path)));
            for session in files::list(&memory.join(SESSIONS)) {
                if name(&session).starts_with(ORGANIZATION) {
                    found.extend(files::list(&session).filter(|inner| is_domain(inner)));
                }
                found.insert(session);
            }
        }
        Some(found)
    }

    /// There is a file for every session that ever ran, so one is read again only on an event.
    fn read_leads(&mut self, changed_paths: &ChangedPaths) {
        let mut known = std::mem::take(&mut self.leads);
        for path in self
            .memories
            .iter()
            .flat_map(|memory| files::list(&memory.join(LEADS)))
        {
            let session = known
                .remove(&path)
                .filter(|session| !session.is_empty() && !changed_paths.names(&path));
            let session =
                session.or_else(|| Some(files::read_text(&path).ok()??.trim().to_owned()));
            self.leads.insert(path, session.unwrap_or_default());
        }
    }

    /// The ids of Claude Code sessions, by the name of the session that they led.
    pub fn leads(&self) -> HashMap<&str, Vec<&str>> {
        let mut leads = HashMap::<_, Vec<_>>::default();
        for (path, session) in &self.leads {
            leads
                .entry(&**session)
                .or_default()
                .extend(path.file_name().and_then(|id| id.to_str()));
        }
        leads
    }
}

/// Whether an entry in an organization's folder may be one of its teams.
fn is_domain(path: &Path) -> bool {
    let is_its_own = ["workflow", "team", "outputs", "decisions", "signals"]
        .iter()
        .any(|own| path.ends_with(own));
    !is_its_own && path.extension().is_none()
}
