//! Builds the tree of a member's subagents from their transcripts.

use std::sync::Arc;

use super::activity::Activity;
use super::transcript::Transcript;
use crate::model::{
    Member, MemberControls, MemberState, PartId, SubagentId, SubagentInfo, Text, Time,
};

/// How many parents are followed on the way from a subagent up to a member.
pub const MOST_NESTED: usize = 16;

/// What a transcript's name, and the `.meta.json` beside it, say of a subagent.
#[derive(Clone, Debug, PartialEq)]
pub struct SubagentHeader {
    pub info: SubagentInfo,
    pub role: Option<Text>,
    /// The id of the agent that started it, which may be a teammate's.
    pub parent: Option<SubagentId>,
    pub began: Option<Time>,
    /// The client says so, whatever the transcript's last row is.
    pub is_finished: bool,
}

/// What is known of the member that the subagents work for.
pub struct SubagentContext {
    pub source: PartId,
    pub member_may_be_running: bool,
    pub run_started: Option<Time>,
    /// The client tells the hook which subagent makes a call.
    pub are_calls_named: bool,
}

/// One subagent's transcripts. It has several when its session has been branched.
struct Subagent<'a> {
    header: &'a SubagentHeader,
    transcripts: &'a [&'a Transcript],
}

/// The subagents in the order of their ids, and who started each.
struct SubagentTree<'a> {
    subagents: Vec<Subagent<'a>>,
    /// For each subagent, the indexes of those that it started.
    children: Vec<Vec<usize>>,
}

impl SubagentContext {
    /// The subagents that the member started itself, each with its own nested under it.
    pub fn tree(&self, transcripts: &[&Transcript]) -> Vec<Arc<Member>> {
        fn id_of(transcript: &Transcript) -> Option<&SubagentId> {
            Some(&transcript.subagent.as_ref()?.info.id)
        }
        // Their files are named after their ids, so they come nearly sorted.
        let mut transcripts = transcripts.to_vec();
        transcripts.sort_by_key(|transcript| id_of(transcript));
        let mut subagents = Vec::with_capacity(transcripts.len());
        for transcripts in transcripts.chunk_by(|a, b| id_of(a) == id_of(b)) {
            if let Some(header) = &transcripts[0].subagent {
                subagents.push(Subagent {
                    header,
                    transcripts,
                });
            }
        }

        let began = subagents.iter().map(|subagent| subagent.header.began);
        let mut oldest_first: Vec<(Option<Time>, usize)> = began.zip(0..).collect();
        oldest_first.sort_unstable();
        let mut of_member = Vec::new();
        let mut children = vec![Vec::new(); subagents.len()];
        for (_, index) in oldest_first {
            match parent_among(index, &subagents) {
                Some(parent) => children[parent].push(index),
                None => of_member.push(index),
            }
        }
        self.members(
            &of_member,
            &SubagentTree {
                subagents,
                children,
            },
        )
    }

    fn members(&self, indexes: &[usize], tree: &SubagentTree) -> Vec<Arc<Member>> {
        let mut members = Vec::with_capacity(indexes.len());
        for &index in indexes {
            let child = &tree.subagents[index];
            let grandchildren = self.members(&tree.children[index], tree);
            // A finished subagent with none of its own depends on nothing but its transcript.
            if let [only] = child.transcripts
                && !only.is_in_mid_turn()
                && grandchildren.is_empty()
            {
                let kept = only
                    .finished_subagent
                    .get_or_init(|| self.member(child, Vec::new()));
                members.push(kept.clone());
            } else {
                members.push(self.member(child, grandchildren));
            }
        }
        members
    }

    fn member(&self, subagent: &Subagent, subagents: Vec<Arc<Member>>) -> Arc<Member> {
        let Subagent {
            header,
            transcripts,
        } = subagent;
        let mut member = Member {
            role: header.role.clone(),
            joined: header.began,
            subagents,
            transcripts: transcripts.iter().map(|one| one.path.clone()).collect(),
            own_work: transcripts
                .iter()
                .map(|one| one.activity.work.clone())
                .collect(),
            ..Member::subagent(header.info.clone(), self.source, MemberState::Gone)
        };
        let activities = transcripts.iter().map(|one| &one.activity);
        if let Some(latest) = activities.max_by_key(|activity| activity.last_row) {
            member.last_seen = latest.last_row;
            member.last_words = latest.last_words.clone();
            member.model = latest.model.clone();
            member.context = latest.usage.context();
            member.rate_limit = latest.usage.rate_limit;
            if let Some(error) = &latest.error {
                member.state = MemberState::Failed;
                member.activity = error.clone();
            } else if !header.is_finished && self.is_working(latest) {
                member.state = MemberState::Working;
                member.controls = MemberControls {
                    by_hook: self.are_calls_named,
                    only_by_hook: true,
                    lacks_inbox: true,
                    ..MemberControls::default()
                };
                member.activity = latest.current_call();
            }
        }
        Arc::new(member.with_total_tokens())
    }

    /// A subagent dies with its process, so a turn that an earlier run left unfinished is over.
    fn is_working(&self, activity: &Activity) -> bool {
        activity.mid_turn && self.member_may_be_running && activity.last_row >= self.run_started
    }
}

/// The subagent that started this one. It is `None` if the member did, and also if the parents form
/// a loop or too long a chain, so that no subagent is left out of the tree.
fn parent_among(index: usize, subagents: &[Subagent]) -> Option<usize> {
    let parent_of = |child: usize| {
        let id = subagents[child].header.parent.as_ref()?;
        let found = subagents.binary_search_by_key(&id, |other| &other.header.info.id);
        found.ok()
    };
    let parent = parent_of(index)?;
    let mut ancestor = parent;
    for _ in 0..MOST_NESTED {
        match parent_of(ancestor) {
            Some(next) => ancestor = next,
            None => return Some(parent),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::super::transcript::Author;
    use super::*;
    use crate::model::{Digest, SubagentKind, Tokens};

    const RUNNING: SubagentContext = SubagentContext {
        source: PartId(Digest(1)),
        member_may_be_running: true,
        run_started: Some(Time(100)),
        are_calls_named: true,
    };

    /// A finished subagent's transcript, in which it used one token.
    fn transcript(id: &str, parent: Option<&str>) -> Transcript {
        let mut transcript = Transcript::new(id.into(), Author::SubagentOf("api".into()));
        transcript.subagent = Some(Arc::new(SubagentHeader {
            info: SubagentInfo {
                id: id.into(),
                kind: SubagentKind::Delegated,
                title: None,
            },
            role: None,
            parent: parent.map(SubagentId::from),
            began: None,
            is_finished: false,
        }));
        let tokens = Tokens {
            output: 1,
            ..Tokens::default()
        };
        Arc::make_mut(&mut transcript.activity.work)
            .tokens
            .insert("opus".into(), tokens);
        transcript
    }

    /// Each subagent's id and tokens, with its own subagents in brackets.
    fn outline(subagents: &[Arc<Member>]) -> String {
        let entry = |one: &Arc<Member>| {
            format!(
                "{}{}[{}]",
                one.name,
                one.tokens.unwrap().output,
                outline(&one.subagents)
            )
        };
        subagents.iter().map(entry).collect()
    }

    #[test]
    fn every_subagent_is_in_the_tree_once_under_whoever_started_it() {
        type Parents<'a> = &'a [(&'a str, Option<&'a str>)];
        let cases: [(Parents, &str); 5] = [
            (
                &[("c", Some("b")), ("b", Some("a")), ("a", None), ("d", None)],
                "a3[b2[c1[]]]d1[]",
            ),
            (&[("a", Some("a teammate"))], "a1[]"),
            (&[("a", None), ("a", None), ("b", Some("a"))], "a3[b1[]]"),
            (&[("a", Some("a"))], "a1[]"),
            (
                &[("a", Some("b")), ("b", Some("a")), ("c", Some("a"))],
                "a1[]b1[]c1[]",
            ),
        ];
        for (parents, expected) in cases {
            let all: Vec<_> = parents
                .iter()
                .map(|&(id, parent)| transcript(id, parent))
                .collect();
            assert_eq!(outline(&RUNNING.tree(&Vec::from_iter(&all))), expected);
        }
    }

    #[test]
    fn a_very_long_chain_loses_nobody() {
        let link = |number: u32| transcript(&(number + 1).to_string(), Some(&number.to_string()));
        let all: Vec<_> = (0..1000).map(link).collect();
        let tree = RUNNING.tree(&Vec::from_iter(&all));
        assert_eq!(tree.iter().flat_map(|root| root.tree()).count(), 1000);
    }

    #[test]
    fn a_subagent_works_only_in_mid_turn_and_while_its_process_may_run() {
        // Columns: it is in mid-turn, its last row, its member may be running, its state.
        let cases = [
            (true, 150, true, MemberState::Working),
            (false, 150, true, MemberState::Gone),
            (true, 50, true, MemberState::Gone),
            (true, 150, false, MemberState::Gone),
        ];
        for (mid_turn, last_row, member_may_be_running, expected) in cases {
            let mut one = transcript("a", None);
            one.activity.mid_turn = mid_turn;
            one.activity.last_row = Some(Time(last_row));
            let context = SubagentContext {
                member_may_be_running,
                ..RUNNING
            };
            assert_eq!(context.tree(&[&one])[0].state, expected);
        }
    }

    #[test]
    fn a_finished_subagent_is_built_again_only_when_its_transcript_is_read() {
        let mut one = transcript("a", None);
        let first = RUNNING.tree(&[&one]);
        assert!(Arc::ptr_eq(&first[0], &RUNNING.tree(&[&one])[0]));
        one.catch_up();
        assert!(!Arc::ptr_eq(&first[0], &RUNNING.tree(&[&one])[0]));
    }
}
