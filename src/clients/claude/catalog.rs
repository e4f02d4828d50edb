//! Finds transcripts and learns whose they are. A team's config names only the lead's.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;

use super::agent_meta::AgentMeta;
use super::hook::teammate_name;
use super::layout::{self, Layout};
use super::record::Record;
use super::subagents::{MOST_NESTED, SubagentHeader};
use crate::files::{self, ChangedPaths, FromJson};
use crate::model::{AgentName, SubagentId, SubagentInfo, SubagentKind, Text, Time};

/// An agent's first row comes within this much of the start of its transcript.
const HEAD_LIMIT: u64 = 4 << 20;

/// The start of the id of each side file in which the client works for the session's own agent.
const SIDE_FILES: [&str; 2] = ["aprompt_suggestion-", "aside_question-"];

/// The member that a subagent works for, directly or through other subagents.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Parent {
    /// The agent whose session it is in.
    Session,
    Teammate(AgentName),
    #[default]
    Unknown,
}

/// What the start of a transcript, and the `.meta.json` beside it, say of its agent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptHeader {
    /// The team's key and the teammate's name, when the file says.
    pub teammate: Option<(String, AgentName)>,
    /// It is in a session's `subagents` folder, with no `.meta.json`.
    pub lacks_meta: bool,
    /// Its first prompt is a message from the team, as only a teammate's is.
    pub starts_with_mail: bool,
    /// A name that may be a teammate's or only a type of agent. The team's config can tell.
    pub possible_name: Option<AgentName>,
    pub parent: Parent,
    /// Present for every transcript in a `subagents` folder that does not name a team.
    pub subagent: Option<Arc<SubagentHeader>>,
    pub began: Option<Time>,
    pub cwd: Option<PathBuf>,
    /// The version of the client that wrote it.
    pub version: Option<Text>,
}

impl TranscriptHeader {
    /// `None` until the transcript has enough in it to tell.
    pub fn of(transcript: &Path) -> Option<Self> {
        let head = BufReader::new(files::open(transcript).ok()?.0.take(HEAD_LIMIT));
        let mut lines = head.split(b'\n').map_while(Result::ok);
        let mut header = lines.find_map(|line| Self::from_row(&files::decode(&line)))?;
        if is_subagent(transcript) {
            // A file that cannot be read is still being written.
            let meta = AgentMeta::read(&transcript.with_extension("meta.json")).ok()?;
            header.lacks_meta = meta.is_none();
            header.add_meta(transcript, meta.unwrap_or_default());
        }
        Some(header)
    }

    /// `None` unless the row is part of the conversation.
    fn from_row(line: &str) -> Option<Self> {
        let row = Record::from_json(line).ok()?;
        if !row.kind.is("user") && !row.kind.is("assistant") {
            return None;
        }
        let team = row.team_name.text().map(|name| layout::team_key(&name));
        Some(Self {
            teammate: team.zip(row.agent_name.get()),
            starts_with_mail: starts_with_mail(&row),
            version: row.version.get(),
            began: row.timestamp.get(),
            cwd: row.cwd.get(),
            ..Self::default()
        })
    }

    fn add_meta(&mut self, transcript: &Path, meta: AgentMeta) {
        let stem = layout::file_stem(transcript);
        let id = stem.strip_prefix("agent-").unwrap_or(&stem);
        self.teammate = meta.teammate();
        self.possible_name = teammate_name(id);
        if self.starts_with_mail {
            let agent_type = meta.agent_type.0.clone().map(AgentName::from);
            self.possible_name = meta.name.0.or(agent_type).or(self.possible_name.take());
        }
        if !self.lacks_meta {
            self.parent = find_parent(transcript, meta.parent_agent_id.0.clone());
        }
        let kind = subagent_kind(transcript, id);
        if kind == SubagentKind::Internal {
            self.parent = Parent::Session;
            self.starts_with_mail = false;
        }
        if self.teammate.is_none() {
            self.subagent = Some(Arc::new(SubagentHeader {
                info: SubagentInfo {
                    id: Text::line(id).into(),
                    kind,
                    title: meta.description.0,
                },
                role: meta.agent_type.0,
                parent: meta.parent_agent_id.0,
                began: self.began,
            }));
        }
    }
}

fn subagent_kind(transcript: &Path, id: &str) -> SubagentKind {
    if SIDE_FILES.iter().any(|start| id.starts_with(start)) {
        SubagentKind::Internal
    } else if transcript.parent() == subagents_folder(transcript) {
        SubagentKind::Delegated
    } else {
        SubagentKind::Workflow
    }
}

fn starts_with_mail(row: &Record) -> bool {
    let texts = row.message.content.texts();
    let first = texts.first();
    first.is_some_and(|text| text.starts_with("<teammate-message "))
}

/// Follows a subagent's parents up to a member of the team.
fn find_parent(transcript: &Path, mut parent_id: Option<SubagentId>) -> Parent {
    let folders = [transcript.parent(), subagents_folder(transcript)];
    for _ in 0..MOST_NESTED {
        let Some(id) = parent_id else {
            return Parent::Session;
        };
        let meta = folders
            .iter()
            .flatten()
            .find_map(|folder| AgentMeta::of(folder, &id));
        let Some(meta) = meta else {
            return teammate_name(&id).map_or(Parent::Unknown, Parent::Teammate);
        };
        if let Some((_, name)) = meta.teammate() {
            return Parent::Teammate(name);
        }
        parent_id = meta.parent_agent_id.0;
    }
    Parent::Unknown
}

/// The `subagents` folder that a transcript is in, directly or under `workflows/<run>/`.
fn subagents_folder(transcript: &Path) -> Option<&Path> {
    let mut folder = transcript.parent()?;
    if folder.parent()?.ends_with("subagents/workflows") {
        folder = folder.ancestors().nth(2)?;
    }
    Some(folder).filter(|folder| folder.ends_with("subagents"))
}

pub fn is_subagent(transcript: &Path) -> bool {
    subagents_folder(transcript).is_some()
}

/// The id of the session that a transcript belongs to, directly or as a subagent's.
pub fn session_of(transcript: &Path) -> String {
    match subagents_folder(transcript).and_then(Path::parent) {
        Some(folder) => layout::file_name(folder),
        None => layout::file_stem(transcript),
    }
}

/// The transcripts of some projects that have been written to since some moment.
#[derive(Default)]
pub struct Catalog {
    slugs: BTreeSet<String>,
    since: Option<SystemTime>,
    folders: Vec<PathBuf>,
    headers: HashMap<PathBuf, TranscriptHeader>,
    by_team: HashMap<String, Vec<PathBuf>>,
    by_session: HashMap<String, Vec<PathBuf>>,
}

impl Catalog {
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Looks again if there may be something new, and says whether the catalog changed.
    pub fn refresh(
        &mut self,
        layout: &Layout,
        slugs: BTreeSet<String>,
        since: Option<SystemTime>,
        changed_paths: &ChangedPaths,
    ) -> bool {
        let root = layout.projects();
        let is_new_or_gone = |path: &Path| !self.headers.contains_key(path) || !path.exists();
        let is_due = changed_paths.covers(&root)
            || changed_paths.inside(&root).any(is_new_or_gone)
            || (&slugs, since) != (&self.slugs, self.since);
        if !is_due {
            return false;
        }
        self.slugs = slugs;
        self.since = since;
        // A worktree's folder is named after the project's, with more at the end.
        let is_wanted = |folder: &PathBuf| {
            self.slugs
                .iter()
                .any(|slug| layout::file_name(folder).starts_with(slug))
        };
        self.folders = if self.slugs.is_empty() {
            Vec::new()
        } else {
            files::list(&root).filter(is_wanted).collect()
        };

        let before = std::mem::take(&mut self.headers);
        for path in self.folders.iter().flat_map(|folder| transcripts(folder)) {
            // A transcript can be written before its `.meta.json`.
            let known = before
                .get(&path)
                .filter(|header| !header.lacks_meta || !path.with_extension("meta.json").exists());
            let header = match known {
                Some(header) => Some(header.clone()),
                None if files::modified(&path) >= since => TranscriptHeader::of(&path),
                None => None,
            };
            if let Some(header) = header {
                self.headers.insert(path, header);
            }
        }
        let changed = before != self.headers;
        if changed {
            self.index();
        }
        changed
    }

    fn index(&mut self) {
        self.by_team.clear();
        self.by_session.clear();
        for (path, header) in &self.headers {
            let paths = match &header.teammate {
                Some((team, _)) => self.by_team.entry(team.clone()),
                None => self.by_session.entry(session_of(path)),
            };
            paths.or_default().push(path.clone());
        }
    }

    fn with_headers<'a>(
        &'a self,
        paths: Option<&'a Vec<PathBuf>>,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a TranscriptHeader)> {
        paths
            .into_iter()
            .flatten()
            .filter_map(|path| self.headers.get_key_value(path))
    }

    /// The transcripts that name this team.
    pub fn of_team<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a TranscriptHeader)> + use<'a> {
        self.with_headers(self.by_team.get(key))
    }

    /// A session's own transcript and those of its subagents, other than named teammates'.
    pub fn of_session<'a>(
        &'a self,
        session: &str,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a TranscriptHeader)> + use<'a> {
        self.with_headers(self.by_session.get(session))
    }

    /// The id of a session that starts with these characters.
    pub fn session_starting(&self, prefix: &str) -> Option<&String> {
        self.by_session
            .keys()
            .find(|session| session.starts_with(prefix))
    }
}

/// Every transcript in one project's folder.
pub fn transcripts(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_log = |path: &Path| path.extension().is_some_and(|found| found == "jsonl");
    let mut found = Vec::new();
    for entry in files::list(folder) {
        if is_log(&entry) {
            found.push(entry);
            continue;
        }
        for subagent in files::list(&entry.join("subagents")) {
            if is_log(&subagent) {
                found.push(subagent);
            } else if subagent.ends_with("workflows") {
                let in_runs = files::list(&subagent).flat_map(|run| files::list(&run));
                found.extend(
                    in_runs.filter(|path| is_log(path) && !path.ends_with("journal.jsonl")),
                );
            }
        }
    }
    found.into_iter()
}
