//! Finds transcripts and learns whose they are. A team's config names only the lead's.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;

use super::layout::{self, Layout};
use crate::files::{self, ChangedPaths, Object};
use crate::model::{Text, Time};
use crate::sources::fields::Fields;

/// An agent's first row comes within this much of the start of its transcript.
const HEAD_LIMIT: u64 = 4 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owner {
    /// The team's key and the teammate's name, when the file says.
    pub teammate: Option<(String, Text)>,
    /// It is a subagent's transcript, from a client that does not say whether it is a teammate's.
    pub is_anonymous: bool,
    /// For a subagent, the teammate that started it.
    pub parent: Option<Text>,
    pub began: Option<Time>,
    pub cwd: Option<PathBuf>,
    /// The client's.
    pub version: Option<Text>,
}

impl Owner {
    /// `None` until the transcript has enough in it to tell.
    pub fn of(transcript: &Path) -> Option<Self> {
        let head = BufReader::new(files::open(transcript).ok()?.0.take(HEAD_LIMIT));
        let mut owner = head.split(b'\n').map_while(Result::ok).find_map(|line| {
            let line = files::decode(&line);
            let row = Object::parse(&line).ok()?;
            matches!(&*row.text("type")?, "user" | "assistant").then(|| Self {
                teammate: teammate(&row, "agentName"),
                is_anonymous: false,
                parent: None,
                version: row.label(&["version"]),
                began: row.time(&["timestamp"]),
                cwd: row.text("cwd").map(|cwd| PathBuf::from(&*cwd)),
            })
        })?;
        if is_subagent(transcript) {
            let meta = files::read_text(&transcript.with_extension("meta.json")).ok()?;
            let fields = meta.as_deref().map(Object::parse).transpose().ok()?;
            owner.is_anonymous = fields.is_none();
            owner.parent = fields
                .as_ref()
                .and_then(|meta| super::hook::teammate_name(&meta.text("parentAgentId")?));
            owner.teammate = fields.and_then(|meta| teammate(&meta, "name"));
        }
        Some(owner)
    }
}

fn teammate(fields: &Object, name_key: &str) -> Option<(String, Text)> {
    Some((
        layout::team_key(&fields.text("teamName")?),
        fields.label(&[name_key])?,
    ))
}

pub fn is_subagent(transcript: &Path) -> bool {
    transcript
        .parent()
        .is_some_and(|folder| folder.ends_with("subagents"))
}

/// The id of the session that a transcript belongs to, directly or as a subagent's.
pub fn session_of(transcript: &Path) -> String {
    match transcript
        .ancestors()
        .nth(2)
        .filter(|_| is_subagent(transcript))
    {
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
    owners: HashMap<PathBuf, Owner>,
    by_team: HashMap<String, Vec<PathBuf>>,
    by_session: HashMap<String, Vec<PathBuf>>,
}

impl Catalog {
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Looks again if there may be something new, and says whether the catalog changed.
    pub fn survey(
        &mut self,
        layout: &Layout,
        slugs: BTreeSet<String>,
        since: Option<SystemTime>,
        changed_paths: &ChangedPaths,
    ) -> bool {
        let root = layout.projects();
        let is_news = |path: &Path| !self.owners.contains_key(path) || !path.exists();
        let due = changed_paths.covers(&root)
            || changed_paths.inside(&root).any(is_news)
            || (&slugs, since) != (&self.slugs, self.since);
        if !due {
            return false;
        }
        (self.slugs, self.since) = (slugs, since);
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

        let before = std::mem::take(&mut self.owners);
        for path in self.folders.iter().flat_map(|folder| transcripts(folder)) {
            // One that seemed anonymous may only have been quicker than its `.meta.json`.
            let known = before
                .get(&path)
                .filter(|owner| !owner.is_anonymous || !path.with_extension("meta.json").exists());
            let owner = known
                .cloned()
                .or_else(|| (files::modified(&path) >= since).then(|| Owner::of(&path))?);
            self.owners.extend(owner.map(|owner| (path, owner)));
        }
        let changed = before != self.owners;
        if changed {
            self.index();
        }
        changed
    }

    fn index(&mut self) {
        (self.by_team, self.by_session) = Default::default();
        for (path, owner) in &self.owners {
            match &owner.teammate {
                Some((team, _)) => self
                    .by_team
                    .entry(team.clone())
                    .or_default()
                    .push(path.clone()),
                None => self
                    .by_session
                    .entry(session_of(path))
                    .or_default()
                    .push(path.clone()),
            }
        }
    }

    fn with_owners<'a>(
        &'a self,
        paths: Option<&'a Vec<PathBuf>>,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Owner)> {
        paths
            .into_iter()
            .flatten()
            .filter_map(|path| self.owners.get_key_value(path))
    }

    /// The transcripts that name this team.
    pub fn of_team<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Owner)> + use<'a> {
        self.with_owners(self.by_team.get(key))
    }

    /// A session's own transcript and those of its subagents, other than named teammates'.
    pub fn of_session<'a>(
        &'a self,
        session: &str,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Owner)> + use<'a> {
        self.with_owners(self.by_session.get(session))
    }

    pub fn session_starting(&self, prefix: &str) -> Option<&String> {
        self.by_session
            .keys()
            .find(|session| session.starts_with(prefix))
    }
}

/// Every transcript in one project's folder.
pub fn transcripts(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_log = |path: &PathBuf| {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    };
    files::list(folder).flat_map(move |entry| match is_log(&entry) {
        true => vec![entry],
        false => files::list(&entry.join("subagents"))
            .filter(is_log)
            .collect(),
    })
}
