//! A session with no team's folder, as the client runs one while agent teams are turned off.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wavedeck::clients::claude::Layout;
use wavedeck::clients::claude::heartbeat::Heartbeats;

use super::process::Process;
use super::subagent::Subagent;
use super::team::{Hook, now, unique};
use super::{Home, append, eventually, read_json, write};

pub struct Session<'a> {
    pub home: &'a Home,
    pub id: String,
    pub project: PathBuf,
    /// It stands in for the client. The session ends when it is dropped.
    pub process: Process,
}

impl<'a> Session<'a> {
    /// A session in a terminal, on the branch `main`, that has been given this prompt.
    pub fn new(home: &'a Home, project: &Path, prompt: &str) -> Self {
        let session = Self {
            home,
            id: format!("{:08x}-0000-4000-8000-000000000000", 0xabc0_0000 + unique()),
            project: project.to_owned(),
            process: Process::start("/bin/sh", &["-c", "read line"]),
        };
        session.transcribe("user", &json!({"content": prompt}));
        let mut file = session.process.as_lead();
        for (key, value) in [
            ("sessionId", json!(session.id)),
            ("cwd", json!(project)),
            ("startedAt", json!(wavedeck::engine::now().0 - 60_000)),
            ("kind", json!("interactive")),
            ("entrypoint", json!("cli")),
            ("status", json!("busy")),
        ] {
            file[key] = value;
        }
        write(&session.file(), file.to_string());
        session
    }

    fn layout(&self) -> Layout {
        Layout(self.home.claude.clone())
    }

    pub fn name(&self) -> String {
        format!("session-{}", &self.id[..8])
    }

    pub fn file(&self) -> PathBuf {
        self.layout().session_file(self.process.0.id())
    }

    /// Sets fields of its session file.
    pub fn set(&self, fields: &Value) {
        let mut file = read_json(&self.file());
        for (key, value) in fields.as_object().unwrap() {
            file[key] = value.clone();
        }
        write(&self.file(), file.to_string());
    }

    /// Has its session file say that a permission dialog is open.
    pub fn open_dialog(&self) {
        self.set(&json!({"status": "waiting", "waitingFor": "permission prompt"}));
    }

    pub fn transcript(&self) -> PathBuf {
        let folder = self.layout().transcripts(&self.project);
        folder.join(format!("{}.jsonl", self.id))
    }

    pub fn transcribe(&self, role: &str, message: &Value) {
        _ = Heartbeats::new(&self.layout()).record(&self.id);
        let row = json!({
            "type": role, "uuid": unique(), "timestamp": now(), "cwd": self.project,
            "gitBranch": "main", "message": message,
        });
        append(&self.transcript(), &format!("{row}\n"));
    }

    pub fn task(&self, id: u32, subject: &str, status: &str) {
        let task = json!({"id": id.to_string(), "subject": subject, "status": status});
        let list = self.layout().task_list(&self.id);
        write(&list.join(format!("{id}.json")), task.to_string());
    }

    pub fn subagent(&self, id: &str, title: &str) -> Subagent {
        Subagent::new(&self.transcript(), id, title, None)
    }

    /// Runs the real hook for an event about a command of the lead's, or of a subagent's.
    pub fn hook(&self, event: &str, subagent: Option<&Subagent>, command: &str) -> Hook {
        let input = json!({"command": command});
        let id = match subagent {
            Some(subagent) => subagent.call("Bash", &input),
            None => {
                let id = json!(format!("toolu_{}", unique()));
                let block = json!({"type": "tool_use", "id": id, "name": "Bash", "input": input});
                self.transcribe("assistant", &json!({"content": [block]}));
                id
            }
        };
        let mut payload = json!({
            "hook_event_name": event, "session_id": self.id, "transcript_path": self.transcript(),
            "cwd": self.project, "tool_name": "Bash", "tool_input": input,
        });
        if event == "PreToolUse" {
            payload["tool_use_id"] = id;
        }
        if let Some(subagent) = subagent {
            payload["agent_id"] = json!(subagent.id);
            payload["agent_type"] = json!(subagent.agent_type);
        }
        let mut command = self.home.command(&["hook"]);
        command.env("CLAUDE_PID", self.process.0.id().to_string());
        Hook::spawn(&mut command, payload)
    }
}

impl Home {
    /// The sessions that `status --json` lists.
    pub fn sessions(&self, args: &[&str]) -> Value {
        let printed = self.run(&[&["status", "--json"], args].concat()).ok();
        serde_json::from_str::<Value>(&printed).unwrap()["sessions"].take()
    }

    /// Waits for a session's request with this in its body.
    pub fn session_request(&self, words: &str) -> Value {
        eventually(&format!("a request about {words:?}"), || {
            let sessions = self.sessions(&[]);
            let sessions = sessions.as_array()?.iter();
            let mut requests = sessions.flat_map(|one| one["requests"].as_array().unwrap());
            let has_words = |request: &&Value| request["body"].as_str().unwrap().contains(words);
            requests.find(has_words).cloned()
        })
    }
}
