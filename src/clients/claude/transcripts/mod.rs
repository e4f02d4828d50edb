//! A run's transcripts, which are read a few megabytes at a time.

mod authors;
mod router;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Included, Unbounded};
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::router::Router;
use super::activity::Activity;
use super::config::Config;
use super::findings::Findings;
use super::message_matcher::MessageMatcher;
use super::old_client::AuthorFinder;
use super::outcome::CommandId;
use super::replies::{CountedReplies, TranscriptId};
use super::row::Call;
use super::tasks::TaskList;
use super::topic::Topic;
use super::transcript::{Author, Transcript};
use super::{call, header, layout};
use crate::files::ChangedPaths;
use crate::model::{AgentName, CallId, Time, Work};

/// About how many bytes one call of `read` takes, so that a long transcript cannot stall the
/// engine.
const BYTES_PER_READ: u64 = 4 << 20;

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
    pub fn note_changes(&mut self, changed_paths: &ChangedPaths) {
        if changed_paths.is_everywhere() {
            for transcript in self.all.values_mut() {
                transcript.note_changes(changed_paths);
            }
            return;
        }
        // There may be thousands, and those inside a folder sort directly after it.
        for named in changed_paths.named() {
            let later = self.all.range_mut::<Path, _>((Included(named), Unbounded));
            for (_, transcript) in later.take_while(|(path, _)| path.starts_with(named)) {
                transcript.note_changes(changed_paths);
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

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::super::catalog::{Catalog, Wanted};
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
        transcripts.update_from_catalog(&catalog, &config, true);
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
