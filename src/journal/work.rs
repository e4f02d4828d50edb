//! The `work` column of an agent's row, and the tree that the rows of subagents make.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::model::{AgentName, Member, MemberState, SubagentInfo, SubagentKind, Work};

/// One transcript in the `work` column.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// Version 0.1 recorded a subagent only as a transcript of its member's with this mark.
    #[serde(default, skip_serializing)]
    is_delegated: bool,
    /// Where the transcript was. The client may since have deleted it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(flatten)]
    work: Arc<Work>,
}

pub fn entries(agent: &Member) -> Vec<Entry> {
    let mut list = Vec::new();
    for (index, work) in agent.own_work.iter().enumerate() {
        let file = agent.transcripts.get(index).and_then(|path| path.to_str());
        list.push(Entry {
            is_delegated: false,
            file: file.map(str::to_owned),
            work: work.clone(),
        });
    }
    list
}

pub fn restore(mut member: Member, entries: Vec<Entry>) -> Member {
    for (index, entry) in entries.into_iter().enumerate() {
        if !entry.is_delegated {
            if let Some(file) = &entry.file {
                member.transcripts.push(Path::new(file).into());
            }
            member.own_work.push(entry.work);
            continue;
        }
        let info = SubagentInfo {
            id: format!("{}-{index}", member.name).into(),
            kind: SubagentKind::Delegated,
            title: None,
        };
        let subagent = Member {
            own_work: vec![entry.work],
            ..Member::subagent(info, member.source, MemberState::Gone)
        };
        member
            .subagents
            .push(Arc::new(subagent.with_total_tokens()));
    }
    member.with_total_tokens()
}

/// Puts each subagent under the agent whose name comes with it.
pub fn nest(members: Vec<Member>, subagents: Vec<(AgentName, Member)>) -> Vec<Member> {
    let mut by_parent = HashMap::<AgentName, Vec<Member>>::default();
    for (parent, subagent) in subagents {
        by_parent.entry(parent).or_default().push(subagent);
    }
    let mut nested = Vec::new();
    for member in members {
        nested.push(with_subagents(member, &mut by_parent));
    }
    nested
}

fn with_subagents(mut agent: Member, by_parent: &mut HashMap<AgentName, Vec<Member>>) -> Member {
    if let Some(subagents) = by_parent.remove(&agent.name) {
        // Any that version 0.1 recorded of the same run are among these.
        agent.subagents.clear();
        for subagent in subagents {
            agent
                .subagents
                .push(Arc::new(with_subagents(subagent, by_parent)));
        }
    }
    agent.with_total_tokens()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Digest, PartId};

    const FROM_0_1: &str = r#"[
        {"is_delegated":true,"edits":{"b.ts":7},"spells":[{"from":5,"to":7}],"recent":[[7,"Edit b.ts"]],
         "tokens":{"haiku":{"input":1,"output":20,"cache_read":0,"cache_write":0}}},
        {"is_delegated":false,"edits":{"a.ts":3},"spells":[{"from":1,"to":3}],"recent":[],
         "tokens":{"opus":{"input":1,"output":300,"cache_read":0,"cache_write":0}}}]"#;

    fn read(json: &str) -> Member {
        let member = Member::new("api".into(), PartId(Digest(1)), MemberState::Gone);
        restore(member, serde_json::from_str(json).unwrap())
    }

    #[test]
    fn delegated_work_from_version_0_1_becomes_a_subagent() {
        let member = read(FROM_0_1);
        assert_eq!(member.own_work.len(), 1);
        assert_eq!(member.subagents[0].tokens.unwrap().output, 20);
        assert_eq!(member.tokens.unwrap().output, 320);
        let files: Vec<&str> = member.edits().map(|(file, _)| file.as_str()).collect();
        assert_eq!(files, ["a.ts", "b.ts"]);
        assert_eq!(
            member.all_work().flat_map(|work| &work.intervals).count(),
            2
        );
    }

    #[test]
    fn an_agents_own_work_is_read_back_with_where_its_transcript_was() {
        let mut member = read(FROM_0_1);
        member.subagents.clear();
        member.transcripts.push(Path::new("/shop/a.jsonl").into());
        let member = member.with_total_tokens();
        let written = serde_json::to_string(&entries(&member)).unwrap();
        assert_eq!(read(&written), member);
    }

    #[test]
    fn rows_become_a_tree_whose_tokens_add_up() {
        let member = read(FROM_0_1);
        let subagent = |id: &str| Member {
            name: id.into(),
            ..Member::clone(&member.subagents[0])
        };
        let rows = vec![
            ("a1".into(), subagent("a2")),
            ("api".into(), subagent("a1")),
        ];
        let nested = nest(vec![member], rows);
        let names: Vec<&str> = nested[0].tree().map(|agent| agent.name.as_str()).collect();
        assert_eq!(names, ["api", "a1", "a2"]);
        assert_eq!(nested[0].tokens.unwrap().output, 340);
        assert_eq!(read("[]").tokens, None);
    }
}
