//! Finds a run's transcripts and their authors, and reads them a few megabytes at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Included, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::activity::Activity;
use super::catalog::Catalog;
use super::config::Config;
use super::findings::Findings;
use super::header::{self, Parent, TranscriptHeader};
use super::message_matcher::MessageMatcher;
use super::old_client::AuthorFinder;
use super::outcome::CommandId;
use super::replies::{CountedReplies, TranscriptId};
use super::row::{Call, TeamEvent};
use super::tasks::TaskList;
use super::topic::Topic;
use super::transcript::{Author, Transcript};
use super::{call, layout};
use crate::files::ChangedPaths;
use crate::model::{AgentName, CallId, Time, WAVEDECK, Work};

/// About how many bytes one call of `read` takes, so that a long transcript cannot stall the
/// engine.
const BYTES_PER_READ: u64 = 4 << 20;
/// Enough of a transcript's end to tell when its agent last worked.
const END_BYTES: u64 = 16 << 10;

/// The transcripts of one run. Each has an author, which is a member or a subagent. Its owner is
/// the member who is credited with the work: the author, or the member that a subagent works for.
#[derive(Default)]
pub struct Transcripts {
    all: BTreeMap<Arc<Path>, Transcript>,
    /// The ids of the sessions in which the lead is known to have run.
    pub lead_sessions: BTreeSet<String>,
    lead: AgentName,
    next_id: u32,
    replies: CountedReplies,
    author_finder: AuthorFinder,
    /// The ids of the background commands that are over.
    pub ended_commands: HashSet<CommandId>,
    /// The work of unknown authors, as of the last time that everything had been read.
    pub unattributed: Vec<Arc<Work>>,
    /// How many transcripts have been cut, replaced or let go after they were found.
    pub rewritten: usize,
    /// Transcripts that are found from now on are followed from near their ends.
    pub reads_only_ends: bool,
    /// Given to each transcript that is found.
    pub framework_paths: layout::FrameworkPaths,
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
                // The call is not open here, so any later result is taken as the end of the wait.
                None => activity.last_result > Some(since),
            }
        })
    }
}

impl Transcripts {
    /// Marks the transcripts whose files have changed as behind.
    pub fn notice(&mut self, changed_paths: &ChangedPaths) {
        if changed_paths.is_everywhere() {
            for transcript in self.all.values_mut() {
                transcript.notice(changed_paths);
            }
            return;
        }
        // There may be thousands, and those inside a folder sort directly after it.
        for named in changed_paths.named() {
            let later = self.all.range_mut::<Path, _>((Included(named), Unbounded));
            for (_, transcript) in later.take_while(|(path, _)| path.starts_with(named)) {
                transcript.notice(changed_paths);
            }
        }
    }

    /// Whether any transcript may have rows that have not been read.
    pub fn is_behind(&self) -> bool {
        self.all.values().any(|transcript| transcript.behind)
    }

    /// For each transcript: the bytes read, and the bytes in all.
    pub fn progress(&self) -> impl Iterator<Item = (u64, u64)> {
        self.all.values().map(Transcript::progress)
    }

    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        self.all.values().map(|transcript| &transcript.activity)
    }

    /// For each transcript: its owner, its session, and when it last made a call that ran. The lead
    /// stands in for an unknown owner.
    pub fn last_calls_that_ran(&self) -> impl Iterator<Item = (&AgentName, String, Option<Time>)> {
        // A finished subagent's calls came before its member's next, and there may be thousands.
        let recent = self.all.iter().filter(|(_, transcript)| {
            !matches!(transcript.author, Author::SubagentOf(_)) || transcript.is_in_mid_turn()
        });
        recent.map(|(path, transcript)| {
            (
                transcript.author.member().unwrap_or(&self.lead),
                header::session_of(path),
                transcript.activity.last_call_that_ran,
            )
        })
    }

    /// Leaves out a transcript that is behind, since it shows its agent as that agent once was.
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

    /// What the lead's transcripts say that its session is about. The newest transcript counts most.
    pub fn topic(&self) -> Topic {
        let is_by_lead =
            |one: &&Transcript| matches!(&one.author, Author::Member(name) if *name == self.lead);
        let mut own: Vec<&Transcript> = self.all.values().filter(is_by_lead).collect();
        own.sort_by_key(|transcript| Reverse(transcript.activity.last_row));
        let mut topics = own.into_iter().map(|transcript| &transcript.activity.topic);
        let newest = topics.clone().next();
        let titled = topics.find(|topic| topic.title().is_some());
        titled.or(newest).cloned().unwrap_or_default()
    }

    /// The call that an open permission dialog must be about, because no other could be.
    pub fn only_unstarted_call(&self, config: &Config) -> Option<&Call> {
        if self.is_behind() {
            return None;
        }
        // A member's older transcripts can end in the middle of a call that has long been over.
        let mut newest = HashMap::<&AgentName, &Activity>::default();
        let mut others = Vec::new();
        for transcript in self.all.values() {
            let activity = &transcript.activity;
            match &transcript.author {
                Author::Member(name) if config.member(name).is_none() => {}
                Author::Member(name) => {
                    let known = newest.entry(name).or_insert(activity);
                    if activity.last_row > known.last_row {
                        *known = activity;
                    }
                }
                Author::SubagentOf(_) if !transcript.is_in_mid_turn() => {}
                Author::SubagentOf(_) | Author::Unknown => others.push(activity),
            }
        }
        let mut unstarted = newest
            .into_values()
            .chain(others)
            .flat_map(|activity| &activity.calls)
            .filter(|open| !open.has_started && call::may_ask_permission(&open.tool));
        match (unstarted.next(), unstarted.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    /// The catalog's transcripts that name this team and did not begin before this run.
    pub fn teammates_in_catalog<'a>(
        catalog: &'a Catalog,
        config: &Config,
    ) -> Vec<(&'a PathBuf, &'a TranscriptHeader)> {
        catalog
            .of_team(&layout::team_key(&config.name))
            .filter(|(_, header)| !config.is_before_this_run(header.began))
            .collect()
    }

    /// Starts following the catalog's transcripts that are this run's, and drops those that no
    /// longer are. The lead's sessions are left out unless `includes_lead` is set.
    pub fn adopt(&mut self, catalog: &Catalog, config: &Config, includes_lead: bool) {
        self.lead = config.lead.clone();
        let found = self.find_in_catalog(catalog, config, includes_lead);
        let mut dropped = Vec::new();
        self.all.retain(|path, known| {
            if let Some((author, header)) = found.get(&**path) {
                known.set_subagent(&header.subagent);
                // The rows may have shown an author that the catalog does not know.
                if *author == known.author || *author == Author::Unknown {
                    return true;
                }
            }
            // A transcript whose author has changed is added again below, and read from its start.
            dropped.push(known.activity.transcript);
            false
        });
        self.count_again_without(dropped);
        // An unknown author is recognised by a prompt that may be anywhere in another transcript.
        let are_authors_known = found.values().all(|(author, _)| *author != Author::Unknown);
        for (path, (author, header)) in found {
            if !self.all.contains_key(path) {
                let mut transcript = Transcript::new(path.to_owned(), author);
                if self.reads_only_ends && are_authors_known {
                    transcript.skip_to_last(END_BYTES);
                }
                transcript.set_subagent(&header.subagent);
                transcript.activity.transcript = TranscriptId(self.next_id);
                transcript.activity.client = layout::Layout::of_transcript(path);
                transcript.activity.project.clone_from(&config.project);
                transcript.activity.framework_paths = self.framework_paths.clone();
                // The first look at a file learns its length, whatever paths have changed.
                transcript.notice(&ChangedPaths::default());
                self.all.insert(transcript.path.clone(), transcript);
                self.next_id = self.next_id.wrapping_add(1);
            }
        }
    }

    /// The catalog's transcripts that are this run's, with their authors: those that name the team,
    /// and then all the others in the members' sessions. Adds to `lead_sessions` on the way.
    fn find_in_catalog<'a>(
        &mut self,
        catalog: &'a Catalog,
        config: &Config,
        includes_lead: bool,
    ) -> HashMap<&'a Path, (Author, &'a TranscriptHeader)> {
        let mut found = HashMap::default();
        let mut member_by_session: BTreeMap<String, &AgentName> = BTreeMap::new();
        for (path, header) in Self::teammates_in_catalog(catalog, config) {
            let Some((_, name)) = &header.teammate else {
                continue;
            };
            found.insert(path.as_path(), (Author::Member(name.clone()), header));
            if header::is_subagent(path) {
                // A teammate that runs in the lead's process writes in the lead's session.
                self.lead_sessions.insert(header::session_of(path));
            } else {
                member_by_session.insert(header::session_of(path), name);
            }
        }
        if includes_lead {
            for session in &self.lead_sessions {
                member_by_session.insert(session.clone(), &config.lead);
            }
        }
        for (session, name) in member_by_session {
            for (path, header) in catalog.of_session(&session) {
                if !header::is_subagent(path) {
                    found.insert(path, (Author::Member(name.clone()), header));
                } else if !config.is_before_this_run(header.began) {
                    found.insert(path, (author_in_session(name, header, config), header));
                }
            }
        }
        found
    }

    /// Forgets the replies that were counted in the `gone` transcripts. Other transcripts may hold
    /// copies of those replies, which must now count, so each one that has copies is read again, as
    /// is each one whose file was replaced.
    fn count_again_without(&mut self, mut gone: Vec<TranscriptId>) {
        if gone.is_empty() {
            return;
        }
        self.rewritten += gone.len();
        for transcript in self.all.values_mut() {
            if transcript.activity.has_copies || transcript.was_replaced {
                gone.push(transcript.activity.transcript);
                transcript.rewind();
            }
        }
        self.replies.forget(&gone);
    }

    /// Reads about [`BYTES_PER_READ`] of the new rows, and passes on what they say of the team.
    pub fn read(
        &mut self,
        config: &Config,
        message_matcher: &mut MessageMatcher,
        task_lists: &mut [TaskList],
        findings: &mut Findings,
    ) {
        let is_by_member = |transcript: &Transcript| matches!(transcript.author, Author::Member(_));
        let mut behind: Vec<&mut Transcript> = self
            .all
            .values_mut()
            .rev()
            .filter(|transcript| transcript.behind)
            .collect();
        // Members' own transcripts come first. They hold the originals of the rows that other
        // files copy, and the prompts by which an unknown author is recognised. Among them, the
        // reversed order of paths puts a session before the teammates that it started.
        // Within each group, a transcript that can be read to its end goes before a longer one.
        behind.sort_by_key(|transcript| {
            let is_unknown = transcript.author == Author::Unknown;
            (
                !is_by_member(transcript),
                is_unknown,
                transcript.unread_bytes() > BYTES_PER_READ,
            )
        });
        let mut router = Router {
            config,
            message_matcher,
            task_lists,
            author_finder: &mut self.author_finder,
            ended_commands: &mut self.ended_commands,
        };
        let mut bytes_read = 0;
        let mut is_member_behind = false;
        let mut replaced = Vec::new();
        for transcript in behind {
            if bytes_read > BYTES_PER_READ || (is_member_behind && !is_by_member(transcript)) {
                break;
            }
            let before = transcript.progress().0;
            for event in transcript.advance(&mut self.replies, findings) {
                router.route(event, transcript, findings);
            }
            bytes_read += transcript.progress().0.saturating_sub(before);
            is_member_behind |= transcript.behind && is_by_member(transcript);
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
    task_lists: &'a mut [TaskList],
    author_finder: &'a mut AuthorFinder,
    ended_commands: &'a mut HashSet<CommandId>,
}

impl Router<'_> {
    fn route(&mut self, event: TeamEvent, transcript: &mut Transcript, findings: &mut Findings) {
        if transcript.author == Author::Unknown {
            transcript.author = self
                .author_finder
                .find(&event, self.config, self.message_matcher);
        }
        match (event, &transcript.author) {
            (TeamEvent::TaskMoved { task, status, time }, author) if self.is_of_this_run(time) => {
                for list in &mut *self.task_lists {
                    list.note_move(&task, status, time, author.member());
                }
            }
            (TeamEvent::CommandEnded(id), _) => {
                self.ended_commands.insert(id);
            }
            (TeamEvent::Delegated(prompt), author) => {
                self.author_finder.add_subagent(author.member(), prompt);
            }
            (TeamEvent::Spawned { name, prompt }, Author::Member(_)) => {
                self.author_finder.add_teammate(name, prompt);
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
            // A teammate's closing question is for its lead, which is told of it.
            (TeamEvent::EndedOnQuestion(mut copy), Author::Member(name))
                if *name == self.config.lead && self.is_of_this_run(copy.time) =>
            {
                copy.from = name.clone();
                self.message_matcher
                    .add_from_transcript(&copy, &WAVEDECK.into(), findings);
            }
            (TeamEvent::Urgent(copy), Author::SubagentOf(_)) => {
                if let Some(header) = &transcript.subagent {
                    let name = header.info.id.to_text().into();
                    self.message_matcher.mark_seen_early(&copy, &name, findings);
                }
            }
            (TeamEvent::Urgent(copy), Author::Member(name)) => {
                self.message_matcher.mark_seen_early(&copy, name, findings);
            }
            _ => {}
        }
    }

    fn is_of_this_run(&self, time: Time) -> bool {
        !self.config.is_before_this_run(Some(time))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::super::catalog::Wanted;
    use super::super::layout::Layout;
    use super::super::subagents::SubagentContext;
    use super::*;
    use crate::model::{Digest, Member, MemberState, PartId, SubagentKind};

    fn write_subagent(path: &Path, meta: &serde_json::Value, stop_reason: &str) {
        let message = json!({"content": "Looking.", "stop_reason": stop_reason, "usage": {"output_tokens": 10}});
        let row =
            json!({"type": "assistant", "timestamp": "2026-02-07T10:05:00Z", "message": message});
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path.with_extension("meta.json"), meta.to_string()).unwrap();
        fs::write(path, format!("{row}\n")).unwrap();
    }

    /// The subagents of the lead of session `s`, which works in `/shop`.
    fn subagents_of_lead(layout: &Layout) -> Vec<Arc<Member>> {
        let config = Config::unknown("session-0123abcd");
        let mut catalog = Catalog::default();
        let mut wanted = Wanted::default();
        wanted.add_session("s", &["-shop".to_owned()], None);
        catalog.refresh(layout, wanted, &ChangedPaths::everywhere());
        let mut transcripts = Transcripts::default();
        transcripts.lead_sessions.insert("s".to_owned());
        transcripts.adopt(&catalog, &config, true);
        transcripts.read(
            &config,
            &mut MessageMatcher::default(),
            &mut [],
            &mut Findings::default(),
        );
        let context = SubagentContext {
            source: PartId(Digest(1)),
            member_may_be_running: true,
            run_started: None,
            are_calls_named: true,
        };
        context.tree(&transcripts.by_owner()[&config.lead].of_subagents)
    }

    #[test]
    fn a_sessions_files_give_each_subagent_its_identity_and_its_parent() {
        let home = tempfile::tempdir().unwrap();
        let layout = Layout(home.path().to_owned());
        let folder = layout.projects().join("-shop/s/subagents");
        let child_path = folder.join("agent-a2.jsonl");
        let survey = json!({"description": "Survey the cart", "agentType": "Explore"});
        write_subagent(&folder.join("agent-a1.jsonl"), &survey, "tool_use");
        write_subagent(&child_path, &json!({"parentAgentId": "a1"}), "end_turn");
        write_subagent(
            &folder.join("workflows/wf_1/agent-a3.jsonl"),
            &json!({}),
            "end_turn",
        );
        write_subagent(
            &folder.join("agent-aside_question-4.jsonl"),
            &json!({}),
            "end_turn",
        );

        let subagents = subagents_of_lead(&layout);
        let infos: Vec<_> = subagents
            .iter()
            .map(|one| one.subagent_info.as_ref().unwrap())
            .collect();
        let kinds: Vec<_> = infos
            .iter()
            .map(|info| (info.id.as_str(), info.kind))
            .collect();
        assert_eq!(
            kinds,
            [
                ("a1", SubagentKind::Delegated),
                ("a3", SubagentKind::Workflow),
                ("aside_question-4", SubagentKind::Internal),
            ]
        );
        assert_eq!(infos[0].title.as_deref(), Some("Survey the cart"));
        let parent = &subagents[0];
        assert_eq!(parent.role.as_deref(), Some("Explore"));
        assert_eq!(parent.state, MemberState::Working);
        assert_eq!(parent.tokens.unwrap().output, 20);
        assert_eq!(parent.subagents[0].state, MemberState::Gone);
        assert_eq!(*parent.subagents[0].transcripts[0], *child_path);
    }
}
