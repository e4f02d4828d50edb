//! A subagent's files, in the session of a team's lead.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::team::{Team, now, unique};
use super::{append, read_json, write};

pub struct Subagent {
    pub id: String,
    pub transcript: PathBuf,
}

impl Team<'_> {
    /// A subagent that has been given its prompt. With no `parent`, the lead started it.
    pub fn subagent(&self, id: &str, title: &str, parent: Option<&str>) -> Subagent {
        let meta =
            json!({"agentType": "general-purpose", "description": title, "parentAgentId": parent});
        self.subagent_in("subagents", id, &meta)
    }

    /// An agent of the workflow whose folder is `wf_1`.
    pub fn workflow_agent(&self, id: &str, title: &str) -> Subagent {
        let meta = json!({"agentType": "workflow-subagent", "description": title});
        self.subagent_in("subagents/workflows/wf_1", id, &meta)
    }

    fn subagent_in(&self, folder: &str, id: &str, meta: &Value) -> Subagent {
        let folder = self.transcript("team-lead").with_extension("").join(folder);
        let subagent = Subagent {
            id: id.to_owned(),
            transcript: folder.join(format!("agent-{id}.jsonl")),
        };
        write(&subagent.meta_file(), meta.to_string());
        subagent.transcribe("user", &json!({"content": "Look into it."}));
        subagent
    }
}

impl Subagent {
    fn meta_file(&self) -> PathBuf {
        self.transcript.with_extension("meta.json")
    }

    pub fn transcribe(&self, role: &str, message: &Value) {
        let row = json!({"type": role, "uuid": unique(), "timestamp": now(), "message": message});
        append(&self.transcript, &format!("{row}\n"));
    }

    /// Begins a call, and gives its id.
    pub fn call(&self, tool: &str, input: &Value) -> Value {
        let id = json!(format!("toolu_{}", unique()));
        let block = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        self.transcribe("assistant", &json!({"content": [block]}));
        id
    }

    /// Ends its turn with these words, which cost 1,000 tokens.
    pub fn say(&self, words: &str) {
        let message = json!({
            "content": [{"type": "text", "text": words}], "stop_reason": "end_turn",
            "model": "claude-opus", "usage": {"output_tokens": 1000},
        });
        self.transcribe("assistant", &message);
    }

    pub fn set_finished(&self, is_finished: bool) {
        let mut meta = read_json(&self.meta_file());
        meta["finished"] = json!(is_finished);
        write(&self.meta_file(), meta.to_string());
    }
}
