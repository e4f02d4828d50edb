//! The `work` column of `members`: what an agent and its subagents did, as a JSON list.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Member, MemberState, SubagentInfo, SubagentKind, Text, Time, Work};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Entry {
    Subagent {
        subagent: SubagentInfo,
        role: Option<Text>,
        model: Option<Text>,
        joined: Option<Time>,
        last_seen: Option<Time>,
        work: Vec<Entry>,
    },
    Transcript {
        /// Version 0.1 recorded a subagent only as a transcript with this mark.
        #[serde(default, skip_serializing)]
        is_delegated: bool,
        /// The transcript, by which a past run's conversation is found. Version 0.1 did not record it.
        #[serde(default)]
        file: Option<String>,
        #[serde(flatten)]
        work: Arc<Work>,
    },
}

pub fn entries(agent: &Member) -> Vec<Entry> {
    let mut list = Vec::new();
    for (index, work) in agent.own_work.iter().enumerate() {
        let file = agent.transcripts.get(index).and_then(|path| path.to_str());
        list.push(Entry::Transcript {
            is_delegated: false,
            file: file.map(str::to_owned),
            work: work.clone(),
        });
    }
    for subagent in &agent.subagents {
        if let Some(info) = &subagent.subagent_info {
            list.push(Entry::Subagent {
                subagent: info.clone(),
                role: subagent.role.clone(),
                model: subagent.model.clone(),
                joined: subagent.joined,
                last_seen: subagent.last_seen,
                work: entries(subagent),
            });
        }
    }
    list
}

/// Gives an agent the work, the subagents and the tokens that were recorded for it.
pub fn restore(mut agent: Member, entries: Vec<Entry>) -> Member {
    for (index, entry) in entries.into_iter().enumerate() {
        match entry {
            Entry::Subagent {
                subagent,
                role,
                model,
                joined,
                last_seen,
                work,
            } => {
                let subagent = Member {
                    role,
                    model,
                    joined,
                    last_seen,
                    ..Member::subagent(subagent, agent.source, MemberState::Gone)
                };
                agent.subagents.push(Arc::new(restore(subagent, work)));
            }
            Entry::Transcript {
                is_delegated: true,
                work,
                ..
            } => {
                let info = SubagentInfo {
                    id: format!("{}-{index}", agent.name).into(),
                    kind: SubagentKind::Delegated,
                    title: None,
                };
                let subagent = Member {
                    own_work: vec![work],
                    ..Member::subagent(info, agent.source, MemberState::Gone)
                };
                agent.subagents.push(Arc::new(subagent.with_total_tokens()));
            }
            Entry::Transcript {
                is_delegated: false,
                file,
                work,
            } => {
                if let Some(file) = file {
                    agent.transcripts.push(Path::new(&file).into());
                }
                agent.own_work.push(work);
            }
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
    fn a_tree_is_read_back_as_it_was_written() {
        let mut member = read(FROM_0_1);
        let mut parent = Member::clone(&member.subagents[0]);
        parent.subagent_info.as_mut().unwrap().title = Some("Survey the cart".into());
        parent.role = Some("Explore".into());
        parent.last_seen = Some(Time(7));
        parent.subagents = member.subagents;
        member.subagents = vec![Arc::new(parent.with_total_tokens())];
        let member = member.with_total_tokens();

        assert_eq!(member.tokens.unwrap().output, 340);
        assert_eq!(
            read(&serde_json::to_string(&entries(&member)).unwrap()),
            member
        );
        assert_eq!(read("[]").tokens, None);
    }
}
