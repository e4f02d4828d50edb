//! A workflow's `journal.jsonl`, which says which of its agents have given their result. An agent
//! that gives it through a tool call leaves its transcript in mid-turn.

use std::path::Path;

use foldhash::HashSet;
use serde::Deserialize;

use super::lenient::{self, Field};
use crate::files::{ChangedPaths, Follower, FromJson, Object, WatchedFile};
use crate::model::SubagentId;

pub const JOURNAL: &str = "journal.jsonl";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    agent_id: Field<'a>,
}

impl<'a> FromJson<'a> for Entry<'a> {
    fn from_object(object: Object<'a>) -> serde_json::Result<Self> {
        lenient::read_object(object)
    }
}

pub struct Workflow {
    file: WatchedFile,
    follower: Follower,
    finished: HashSet<SubagentId>,
}

impl Workflow {
    pub fn new(folder: &Path) -> Self {
        Self {
            file: WatchedFile::new(folder.join(JOURNAL)),
            follower: Follower::new(folder.join(JOURNAL)),
            finished: HashSet::default(),
        }
    }

    pub fn has_finished(&self, agent: &SubagentId) -> bool {
        self.finished.contains(agent)
    }

    /// Reads what has been added. If that fails, the agents' transcripts still say how they are.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths) {
        let mut has_more = self.file.changed(changed_paths);
        while has_more {
            let finished_agent = |entry: &Entry| -> Result<Option<SubagentId>, String> {
                if !entry.kind.is("result") {
                    return Ok(None);
                }
                Ok(entry.agent_id.get())
            };
            let finished = &mut self.finished;
            let progress = self
                .follower
                .advance(finished_agent, |line| finished.extend(line.record));
            has_more = progress.is_ok_and(|progress| progress.more);
        }
        self.follower.free_buffer();
    }
}
