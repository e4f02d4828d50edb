//! Finds a project's session folders, and the Claude Code session that leads each.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::files::{self, ChangedPaths};

const MEMORY_FOLDER: &str = "cagents-memory";
/// The folders in which cAgents keeps its sessions. Other tools have an `Agent_Memory` too.
pub const MEMORY_FOLDERS: [&str; 2] = [MEMORY_FOLDER, "Agent_Memory"];
const SESSIONS_FOLDER: &str = "sessions";
/// Has a file for each lead, named by its Claude Code session id, that holds a cAgents session's name.
const LEADS_FOLDER: &str = "_system/sdk_session_map";
/// A session whose name starts with this is an organization, which has other sessions inside it.
const ORGANIZATION_PREFIX: &str = "org_";
const SESSION_PREFIXES: [&str; 8] = [
    "team_",
    "run_",
    "act_",
    "designer_",
    "review_",
    "optimize_",
    "inst_",
    ORGANIZATION_PREFIX,
];

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_organization(folder: &Path) -> bool {
    file_name(folder).starts_with(ORGANIZATION_PREFIX)
}

fn parent_organization(path: &Path) -> Option<&Path> {
    path.parent().filter(|parent| is_organization(parent))
}

/// The folder's name, after that of its organization if it is in one.
pub fn session_name(folder: &Path) -> String {
    match parent_organization(folder) {
        Some(parent) => format!("{}/{}", file_name(parent), file_name(folder)),
        None => file_name(folder).into_owned(),
    }
}

/// Whether a folder's path alone shows it to be a cAgents session.
pub fn has_session_path(folder: &Path) -> bool {
    let outermost = parent_organization(folder).unwrap_or(folder);
    let mut memory = outermost.parent().unwrap_or(folder);
    if memory.ends_with(SESSIONS_FOLDER) {
        memory = memory.parent().unwrap_or(memory);
    }
    if memory.ends_with(MEMORY_FOLDER) {
        return true;
    }
    let name = session_name(folder);
    MEMORY_FOLDERS.iter().any(|known| memory.ends_with(known))
        && SESSION_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// Lists the session folders whenever they may have changed.
pub struct SessionFinder {
    memory_folders: Vec<PathBuf>,
    /// The one session that the user named, if any. No other is listed then.
    named_session: Option<PathBuf>,
    /// The session name in each file of `LEADS_FOLDER`. It is empty if the file could not be read.
    lead_files: BTreeMap<PathBuf, String>,
    has_listed: bool,
}

impl SessionFinder {
    pub fn new(project: &Path, named_session: Option<PathBuf>) -> Self {
        Self {
            memory_folders: MEMORY_FOLDERS
                .iter()
                .map(|name| project.join(name))
                .collect(),
            named_session,
            lead_files: BTreeMap::new(),
            has_listed: false,
        }
    }

    /// The folders in which a new session or lead would appear.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.memory_folders.iter().flat_map(|memory| {
            [
                memory.clone(),
                memory.join(SESSIONS_FOLDER),
                memory.join(LEADS_FOLDER),
            ]
        })
    }

    /// Every path that may be a session, or `None` if the list cannot have changed.
    pub fn list(&mut self, changed_paths: &ChangedPaths) -> Option<BTreeSet<PathBuf>> {
        if self.has_listed && !self.is_affected_by(changed_paths) {
            return None;
        }
        self.has_listed = true;
        self.read_lead_files(changed_paths);
        if let Some(session) = &self.named_session {
            return Some([session.clone()].into());
        }
        let mut found = BTreeSet::new();
        for memory in &self.memory_folders {
            // The first releases kept sessions directly in the memory folder.
            for path in files::list(memory) {
                if !path.ends_with(SESSIONS_FOLDER) && !file_name(&path).starts_with(['_', '.']) {
                    found.insert(path);
                }
            }
            for session in files::list(&memory.join(SESSIONS_FOLDER)) {
                if is_organization(&session) {
                    found.extend(files::list(&session).filter(|path| may_be_inner_session(path)));
                }
                found.insert(session);
            }
        }
        Some(found)
    }

    fn is_affected_by(&self, changed_paths: &ChangedPaths) -> bool {
        if self.folders().any(|folder| changed_paths.touches(&folder)) {
            return true;
        }
        self.memory_folders
            .iter()
            .flat_map(|memory| changed_paths.inside(memory))
            .any(|path| parent_organization(path).is_some())
    }

    /// There is a file for every session that ever ran, so a file is read again only when an event
    /// names it.
    fn read_lead_files(&mut self, changed_paths: &ChangedPaths) {
        let mut known = std::mem::take(&mut self.lead_files);
        for memory in &self.memory_folders {
            for path in files::list(&memory.join(LEADS_FOLDER)) {
                let mut session = known.remove(&path).unwrap_or_default();
                if session.is_empty() || changed_paths.names(&path) {
                    let text = files::read_text(&path).ok().flatten();
                    session = text.unwrap_or_default().trim().to_owned();
                }
                self.lead_files.insert(path, session);
            }
        }
    }

    /// The ids of Claude Code sessions, by the name of the cAgents session that they led.
    pub fn leads_by_session(&self) -> HashMap<&str, Vec<&str>> {
        let mut leads = HashMap::<&str, Vec<&str>>::default();
        for (path, session) in &self.lead_files {
            if let Some(lead_id) = path.file_name().and_then(|name| name.to_str()) {
                leads.entry(session).or_default().push(lead_id);
            }
        }
        leads
    }
}

/// Whether an entry in an organization's folder may be the session of one of its teams.
fn may_be_inner_session(path: &Path) -> bool {
    const OWN_FOLDERS: [&str; 5] = ["workflow", "team", "outputs", "decisions", "signals"];
    path.extension().is_none() && !OWN_FOLDERS.iter().any(|name| path.ends_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_in_the_shared_memory_folder_needs_a_known_prefix() {
        for (path, is_session) in [
            ("/p/cagents-memory/sessions/anything", true),
            ("/p/cagents-memory/sessions/org_1/design", true),
            ("/p/Agent_Memory/inst_1", true),
            ("/p/Agent_Memory/sessions/notes", false),
            ("/p/other/sessions/team_1", false),
        ] {
            assert_eq!(has_session_path(Path::new(path)), is_session, "{path}");
        }
    }
}
