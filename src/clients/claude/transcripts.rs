//! A run's transcripts: which they are, whose, and reading them a share at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::activity::Activity;
use super::catalog::{self, Catalog, Parent, TranscriptHeader};
use super::config::Config;
use super::findings::Findings;
use super::message_matcher::{MessageMatcher, TranscriptMessage};
use super::replies::{CountedReplies, TranscriptId};
use super::row::{Call, CommandId, TeamEvent};
use super::tasks::TaskList;
use super::transcript::{Author, Transcript};
use super::{call, layout};
use crate::files::ChangedPaths;
use crate::model::{AgentName, CallId, Digest, Text, Time, WAVEDECK, Work};

/// How many bytes are read before the engine may do something else.
const SHARE: u64 = 4 << 20;

#[derive(Default)]
pub struct Transcripts {
    all: BTreeMap<Arc<Path>, Transcript>,
    pub lead_sessions: BTreeSet<String>,
    lead: AgentName,
    next_id: u32,
    replies: CountedReplies,
    prompts: Prompts,
    /// The ids of the background commands that are over.
    pub ended_commands: HashSet<CommandId>,
    /// The work of unknown authors, as of the last time that everything had been read.
    pub unattributed: Vec<Arc<Work>>,
}

/// The transcripts whose work is credited to one member.
#[derive(Default)]
pub struct MemberTranscripts<'a> {
    pub own: Vec<&'a Transcript>,
    /// At any depth.
    pub of_subagents: Vec<&'a Transcript>,
}

impl MemberTranscripts<'_> {
    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        let all = self.own.iter().chain(&self.of_subagents);
        all.map(|transcript| &transcript.activity)
    }

    /// Whether a call that was waiting for permission at `since` waits no longer.
    pub fn has_stopped_waiting(&self, call: &CallId, since: Time) -> bool {
        self.activities().any(|activity| {
            match activity.calls.iter().find(|open| open.id == *call) {
                Some(open) => open.has_started,
                None => activity.last_result > Some(since),
            }
        })
    }
}

/// The prompts that agents were started with, by which a transcript that names nobody is recognised.
#[derive(Default)]
struct Prompts {
    /// By the teammate's name.
    of_teammates: BTreeMap<AgentName, Text>,
    /// The member who gave each prompt to a subagent, or `None` if several did.
    of_subagents: HashMap<Digest, Option<AgentName>>,
}

impl Transcripts {
    pub fn notice(&mut self, changed_paths: &ChangedPaths) {
        for transcript in self.all.values_mut() {
            transcript.notice(changed_paths);
        }
    }

    pub fn is_behind(&self) -> bool {
        self.all.values().any(|transcript| transcript.behind)
    }

    pub fn progress(&self) -> impl Iterator<Item = (u64, u64)> {
        self.all.values().map(Transcript::progress)
    }

    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        self.all.values().map(|transcript| &transcript.activity)
    }

    /// For each transcript: its owner, its session, and when it last made a call that succeeded.
    pub fn last_successful_calls(
        &self,
    ) -> impl Iterator<Item = (&AgentName, String, Option<Time>)> {
        self.all.iter().map(|(path, transcript)| {
            (
                transcript.author.member().unwrap_or(&self.lead),
                catalog::session_of(path),
                transcript.activity.last_successful_call,
            )
        })
    }

    /// Only what has been read to the end, since the rest shows an agent as it once was.
    pub fn by_owner(&self) -> HashMap<&AgentName, MemberTranscripts<'_>> {
        let mut by_owner = HashMap::<&AgentName, MemberTranscripts>::default();
        for transcript in self.all.values().filter(|transcript| !transcript.behind) {
            match &transcript.author {
                Author::Member(name) => by_owner.entry(name).or_default().own.push(transcript),
                Author::SubagentOf(name) => {
                    by_owner
                        .entry(name)
                        .or_default()
                        .of_subagents
                        .push(transcript);
                }
                Author::Unknown => {}
            }
        }
        by_owner
    }

    /// The call that an open permission dialog must be about, because no other could be.
    pub fn only_unstarted_call(&self, config: &Config) -> Option<&Call> {
        if self.is_behind() {
            return None;
        }
        // A member's older transcripts can end in the middle of a call that has long been over.
        let mut newest = HashMap::<&AgentName, &Activity>::default();
        let mut others = Vec::new();
        for Transcript {
            author, activity, ..
        } in self.all.values()
        {
            match author {
                Author::Member(name) if config.member(name).is_none() => {}
                Author::Member(name) => {
                    let known = newest.entry(name).or_insert(activity);
                    if activity.last_row > known.last_row {
                        *known = activity;
                    }
                }
                Author::SubagentOf(_) | Author::Unknown => others.push(activity),
            }
        }
        let mut unstarted = newest
            .into_values()
            .chain(others)
            .flat_map(|activity| &activity.calls)
            .filter(|open| !open.has_started && call::may_ask_permission(&open.tool));
        let only = unstarted.next()?;
        unstarted.next().is_none().then_some(only)
    }

    /// The transcripts that name this team.
    pub fn of_teammates<'a>(
        catalog: &'a Catalog,
        config: &Config,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a TranscriptHeader)> + use<'a> {
        // An old client's team may have had its name before.
        let earliest = if config.is_from_old_client() {
            config.created
        } else {
            None
        };
        catalog
            .of_team(&layout::team_key(&config.name))
            .filter(move |(_, header)| header.began >= earliest)
    }

    /// Takes up the catalog's transcripts that are this run's, and lets go of those that moved.
    pub fn adopt(&mut self, catalog: &Catalog, config: &Config, follows_lead: bool) {
        self.lead = config.lead.clone();
        let found = self.find(catalog, config, follows_lead);
        let mut dropped = Vec::new();
        self.all.retain(|path, known| {
            // The rows may have shown an author that the catalog does not know.
            let mut is_same = false;
            if let Some((author, header)) = found.get(&**path) {
                is_same = *author == known.author || *author == Author::Unknown;
                known.set_subagent(&header.subagent);
            }
            if !is_same {
                dropped.push(known.activity.transcript);
            }
            is_same
        });
        self.count_again_without(dropped);
        for (path, (author, header)) in found {
            if !self.all.contains_key(path) {
                let mut transcript = Transcript::new(path.to_owned(), author);
                transcript.set_subagent(&header.subagent);
                transcript.activity.transcript = TranscriptId(self.next_id);
                transcript.activity.project.clone_from(&config.project);
                transcript.notice(&ChangedPaths::default());
                self.all.insert(transcript.path.clone(), transcript);
                self.next_id = self.next_id.wrapping_add(1);
            }
        }
    }

    /// The catalog's transcripts that are this run's, with their authors.
    fn find<'a>(
        &mut self,
        catalog: &'a Catalog,
        config: &Config,
        follows_lead: bool,
    ) -> BTreeMap<&'a Path, (Author, &'a TranscriptHeader)> {
        let mut found = BTreeMap::new();
        let mut sessions: BTreeMap<String, &AgentName> = BTreeMap::new();
        for (path, header) in Self::of_teammates(catalog, config) {
            let Some((_, name)) = &header.teammate else {
                continue;
            };
            found.insert(path.as_path(), (Author::Member(name.clone()), header));
            if catalog::is_subagent(path) {
                self.lead_sessions.insert(catalog::session_of(path));
            } else {
                sessions.insert(catalog::session_of(path), name);
            }
        }
        if follows_lead {
            for session in &self.lead_sessions {
                sessions.insert(session.clone(), &config.lead);
            }
        }
        for (session, name) in sessions {
            for (path, header) in catalog.of_session(&session) {
                let is_before_team = config.is_from_old_client() && header.began < config.created;
                if !catalog::is_subagent(path) {
                    found.insert(path, (Author::Member(name.clone()), header));
                } else if !is_before_team {
                    found.insert(path, (author_in_session(name, header, config), header));
                }
            }
        }
        found
    }

    /// Replies that were counted in these transcripts may have copies in others, which count now.
    fn count_again_without(&mut self, mut gone: Vec<TranscriptId>) {
        if gone.is_empty() {
            return;
        }
        for transcript in self.all.values_mut() {
            if transcript.activity.has_copies || transcript.was_replaced {
                gone.push(transcript.activity.transcript);
                transcript.rewind();
            }
        }
        self.replies.forget(&gone);
    }

    /// Reads a share of what has been added, starting with whatever can be read to its end.
    pub fn read(
        &mut self,
        config: &Config,
        message_matcher: &mut MessageMatcher,
        lists: &mut [TaskList],
        findings: &mut Findings,
    ) {
        let is_members = |transcript: &Transcript| matches!(transcript.author, Author::Member(_));
        let mut behind: Vec<&mut Transcript> = self
            .all
            .values_mut()
            .rev()
            .filter(|transcript| transcript.behind)
            .collect();
        // Members' own transcripts come first. They hold the originals of the rows that other
        // files copy, and the prompts by which an unknown author is recognised. Among them, the
        // reversed order of paths puts a session before the teammates that it started.
        behind.sort_by_key(|transcript| {
            let is_unknown = transcript.author == Author::Unknown;
            (
                !is_members(transcript),
                is_unknown,
                transcript.unread_bytes() > SHARE,
            )
        });
        let mut router = Router {
            config,
            message_matcher,
            lists,
            prompts: &mut self.prompts,
            ended_commands: &mut self.ended_commands,
        };
        let mut taken = 0;
        let mut is_member_behind = false;
        let mut replaced = Vec::new();
        for transcript in behind {
            if taken > SHARE || (is_member_behind && !is_members(transcript)) {
                break;
            }
            let before = transcript.progress().0;
            for event in transcript.advance(&mut self.replies, findings) {
                router.route(event, transcript, findings);
            }
            taken += transcript.progress().0.saturating_sub(before);
            is_member_behind |= transcript.behind && is_members(transcript);
            if transcript.was_replaced {
                replaced.push(transcript.activity.transcript);
            }
        }
        self.count_again_without(replaced);
        self.collect_unattributed();
    }

    fn collect_unattributed(&mut self) {
        if self.is_behind() {
            return;
        }
        self.unattributed = self
            .all
            .values()
            .filter(|transcript| transcript.author == Author::Unknown)
            .map(|transcript| transcript.activity.work.clone())
            .collect();
    }
}

/// The author of a transcript that names no team, in the `subagents` folder of a member's session.
fn author_in_session(member: &AgentName, header: &TranscriptHeader, config: &Config) -> Author {
    // Only the lead's process has teammates in it.
    if *member != config.lead {
        return Author::SubagentOf(member.clone());
    }
    if let Some(name) = &header.possible_name
        && config.teammates().any(|teammate| teammate.name == *name)
    {
        return Author::Member(name.clone());
    }
    if header.starts_with_mail {
        return Author::Unknown;
    }
    match &header.parent {
        Parent::Session => Author::SubagentOf(member.clone()),
        Parent::Teammate(name) => Author::SubagentOf(name.clone()),
        Parent::Unknown => Author::Unknown,
    }
}

/// Takes what transcripts say of the team to the part of the run that keeps it.
struct Router<'a> {
    config: &'a Config,
    message_matcher: &'a mut MessageMatcher,
    lists: &'a mut [TaskList],
    prompts: &'a mut Prompts,
    ended_commands: &'a mut HashSet<CommandId>,
}

impl Router<'_> {
    fn route(&mut self, event: TeamEvent, transcript: &mut Transcript, findings: &mut Findings) {
        if transcript.author == Author::Unknown {
            transcript.author = self.recognise(&event);
        }
        match (event, &transcript.author) {
            (TeamEvent::TaskMoved { task, status, time }, author) if self.is_of_this_run(time) => {
                for list in &mut *self.lists {
                    list.note_move(&task, status, time, author.member());
                }
            }
            (TeamEvent::CommandEnded(id), _) => {
                self.ended_commands.insert(id);
            }
            (TeamEvent::Delegated(prompt), author) => {
                let member = author.member().cloned();
                let known = self
                    .prompts
                    .of_subagents
                    .entry(prompt)
                    .or_insert(member.clone());
                if *known != member {
                    *known = None;
                }
            }
            (TeamEvent::Spawned { name, prompt }, Author::Member(_)) => {
                self.prompts.of_teammates.insert(name, prompt);
            }
            (TeamEvent::Received(copy), Author::Member(name)) if self.is_of_this_run(copy.time) => {
                self.message_matcher
                    .add_from_transcript(&copy, name, findings);
            }
            (TeamEvent::SentToPerson(mut copy), Author::Member(name)) => {
                copy.from = name.clone();
                self.message_matcher
                    .add_from_transcript(&copy, &WAVEDECK.into(), findings);
            }
            (TeamEvent::Urgent(copy), Author::Member(name)) => {
                self.message_matcher.mark_seen_early(&copy, name, findings);
            }
            _ => {}
        }
    }

    /// An old client's session can have led other teams before this one.
    fn is_of_this_run(&self, time: Time) -> bool {
        !self.config.is_from_old_client() || Some(time) >= self.config.created
    }

    /// Works out whose a transcript is from a prompt or a message in it.
    fn recognise(&self, event: &TeamEvent) -> Author {
        match event {
            TeamEvent::Received(copy) if self.is_of_this_run(copy.time) => {
                self.recipient(copy).map_or(Author::Unknown, Author::Member)
            }
            TeamEvent::Prompted(prompt) => match self.prompts.of_subagents.get(prompt) {
                Some(Some(member)) => Author::SubagentOf(member.clone()),
                _ => Author::Unknown,
            },
            _ => Author::Unknown,
        }
    }

    fn recipient(&self, copy: &TranscriptMessage) -> Option<AgentName> {
        let mut started_with_it = self
            .prompts
            .of_teammates
            .iter()
            .filter(|(_, prompt)| prompt.trim() == &*copy.body.text);
        match (started_with_it.next(), started_with_it.next()) {
            (Some((name, _)), None) => Some(name.clone()),
            _ => self.message_matcher.only_recipient(copy),
        }
    }
}
