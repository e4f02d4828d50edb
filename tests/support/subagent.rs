//! A subagent's files, in a lead's session.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::team::{Team, now, unique};
use super::{append, read_json, write};

pub struct Subagent {
    pub id: String,
    pub agent_type: &'static str,
    pub transcript: PathBuf,
}

impl Team<'_> {
    /// With no `parent`, the lead started it.
    pub fn subagent(&self, id: &str, title: &str, parent: Option<&str>) -> Subagent {
        Subagent::new(&self.transcript("team-lead"), id, title, parent)
    }
}

impl Subagent {
    /// A subagent that has been given its prompt, in the session with this transcript.
    pub fn new(session: &Path, id: &str, title: &str, parent: Option<&str>) -> Self {
        let folder = session.with_extension("").join("subagents");
        Self::start(&folder, "general-purpose", id, title, parent)
    }

    /// An agent of the workflow whose folder is `wf_1`.
    pub fn of_workflow(session: &Path, id: &str, title: &str) -> Self {
        let folder = session.with_extension("").join("subagents/workflows/wf_1");
        Self::start(&folder, "workflow-subagent", id, title, None)
    }

    fn start(
        folder: &Path,
        agent_type: &'static str,
        id: &str,
        title: &str,
        parent: Option<&str>,
    ) -> Self {
        let subagent = Self {
            id: id.to_owned(),
            agent_type,
            transcript: folder.join(format!("agent-{id}.jsonl")),
        };
        let meta = json!({"agentType": agent_type, "description": title, "parentAgentId": parent});
        write(&subagent.meta_file(), meta.to_string());
        subagent.transcribe("user", &json!({"content": "Look into it."}));
        subagent
    }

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
