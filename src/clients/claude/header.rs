//! Whose a transcript is. A team's config names only the lead's.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::agent_meta::AgentMeta;
use super::hook::teammate_name;
use super::layout;
use super::record::Record;
use super::subagents::{MOST_NESTED, SubagentHeader};
use crate::files::{self, FromJson};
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
                is_finished: meta.finished.0 == Some(true),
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
