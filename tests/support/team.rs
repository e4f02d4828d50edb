//! A team's files in a current client's form, with this process standing in for the lead's.

use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{Home, append, column, eventually, read_json, write};

pub const SESSION: &str = "0badcafe-0000-4000-8000-000000000000";
pub const NAME: &str = "session-0badcafe";

pub fn now() -> String {
    wavedeck::engine::now().rfc3339()
}

pub fn unique() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub struct Team<'a> {
    pub home: &'a Home,
    pub folder: PathBuf,
}

impl<'a> Team<'a> {
    /// A lead and the in-process teammates `api` and `ui`, with the hook installed.
    pub fn new(home: &'a Home) -> Self {
        let member = |name: &str| json!({"agentId": format!("{name}@{NAME}"), "name": name, "cwd": home.project, "backendType": "in-process"});
        let pid = std::process::id();
        let config = json!({
            "name": NAME, "createdAt": wavedeck::engine::now().0 - 60_000, "leadAgentId": format!("team-lead@{NAME}"),
            "leadSessionId": SESSION, "leadProcess": {"pid": pid, "procStart": super::process::start_ticks(pid)},
            "members": [member("team-lead"), member("api"), member("ui")],
        });
        let team = Self {
            home,
            folder: home.claude.join("teams").join(NAME),
        };
        write(&team.config(), config.to_string());
        home.run(&["setup", "--yes"]).ok();
        team
    }

    /// Writes the lead's first prompt, by which the team is then known.
    pub fn give_title(&self, title: &str) {
        self.transcribe("team-lead", "user", &json!({"content": title}));
    }

    pub fn config(&self) -> PathBuf {
        self.folder.join("config.json")
    }

    pub fn edit_config(&self, edit: impl FnOnce(&mut Value)) {
        let mut config = read_json(&self.config());
        edit(&mut config);
        write(&self.config(), config.to_string());
    }

    pub fn remove_member(&self, name: &str) {
        self.edit_config(|config| {
            config["members"]
                .as_array_mut()
                .unwrap()
                .retain(|member| member["name"] != name)
        });
    }

    pub fn task_file(&self, id: u32) -> PathBuf {
        self.home.claude.join(format!("tasks/{NAME}/{id}.json"))
    }

    pub fn task(
        &self,
        id: u32,
        subject: &str,
        status: &str,
        owner: Option<&str>,
        blocked_by: &[&str],
    ) {
        let task = json!({"id": id.to_string(), "subject": subject, "status": status, "owner": owner, "blocks": [], "blockedBy": blocked_by});
        write(&self.task_file(id), format!("{task:#}"));
    }

    pub fn inbox(&self, name: &str) -> PathBuf {
        self.folder.join(format!("inboxes/{name}.json"))
    }

    pub fn mail(&self, name: &str) -> Value {
        if self.inbox(name).exists() {
            read_json(&self.inbox(name))
        } else {
            json!([])
        }
    }

    pub fn mail_texts(&self, name: &str) -> Vec<String> {
        texts_of(&self.mail(name))
    }

    pub fn post(&self, from: &str, to: &str, text: &str) {
        let mut entries = self.mail(to);
        entries
            .as_array_mut()
            .unwrap()
            .push(json!({"from": from, "text": text, "timestamp": now(), "read": false}));
        write(&self.inbox(to), entries.to_string());
    }

    pub fn transcript(&self, name: &str) -> PathBuf {
        let session = wavedeck::clients::claude::Layout(self.home.claude.clone())
            .transcripts(&self.home.project)
            .join(SESSION);
        if name == "team-lead" {
            return session.with_extension("jsonl");
        }
        let path = session.join(format!("subagents/agent-{}.jsonl", agent_id(name)));
        if !path.exists() {
            write(
                &path.with_extension("meta.json"),
                json!({"name": name, "teamName": NAME}).to_string(),
            );
        }
        path
    }

    /// Adds a row to a transcript, with the heartbeat that the client's hook would have left.
    pub fn transcribe(&self, name: &str, role: &str, message: &Value) {
        let layout = wavedeck::clients::claude::Layout(self.home.claude.clone());
        _ = wavedeck::clients::claude::heartbeat::Heartbeats::new(&layout).record(SESSION);
        self.transcribe_without_hook(name, role, message);
    }

    pub fn transcribe_without_hook(&self, name: &str, role: &str, message: &Value) {
        let row = json!({"type": role, "uuid": unique(), "timestamp": now(), "cwd": self.home.project, "message": message});
        append(&self.transcript(name), &format!("{row}\n"));
    }

    /// A message as it appears once it has reached a model.
    pub fn hear(&self, from: &str, to: &str, text: &str) {
        self.transcribe(to, "user", &json!({"content": format!("<teammate-message teammate_id=\"{from}\">\n{text}\n</teammate-message>")}));
    }

    /// As with a real model, the words come later than what they answer.
    pub fn end_turn(&self, name: &str, words: &str) {
        let asked = now();
        eventually("the next millisecond", || (now() > asked).then_some(()));
        let message = json!({"content": words, "stop_reason": "end_turn"});
        self.transcribe(name, "assistant", &message);
    }

    /// Moves a member's mail from its inbox to its transcript, as the client does.
    pub fn deliver(&self, name: &str) {
        let entries = self.mail(name);
        write(&self.inbox(name), "[]");
        for entry in entries.as_array().unwrap() {
            self.hear(
                entry["from"].as_str().unwrap(),
                name,
                entry["text"].as_str().unwrap(),
            );
        }
    }

    pub fn plan_file(&self, name: &str) -> PathBuf {
        self.home.claude.join(format!("plans/{name}.md"))
    }

    pub fn event(&self, name: &str, tool: &str, input: &Value) -> Value {
        let mut event = json!({
            "hook_event_name": "PreToolUse", "session_id": SESSION, "transcript_path": self.transcript("team-lead"),
            "cwd": "/somewhere/else", "tool_name": tool, "tool_input": input, "tool_use_id": format!("toolu_{}", unique()),
        });
        if name != "team-lead" {
            (event["agent_id"], event["agent_type"]) = (json!(agent_id(name)), json!(name));
        }
        event
    }

    /// Runs the real hook for a tool call.
    pub fn call(&self, name: &str, tool: &str, input: &Value) -> Hook {
        Hook::start(self.home, self.event(name, tool, input))
    }

    pub fn propose(&self, name: &str, plan: &str) -> Hook {
        write(&self.plan_file(name), plan);
        self.call(
            name,
            "ExitPlanMode",
            &json!({"plan": plan, "planFilePath": self.plan_file(name)}),
        )
    }

    pub fn begin_call(&self, name: &str, id: &Value, tool: &str, input: &Value) {
        self.transcribe(
            name,
            "assistant",
            &json!({"content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]}),
        );
    }

    /// Writes a call that ran, and its result, into a transcript.
    pub fn succeed(&self, name: &str, tool: &str, input: &Value) {
        let id = json!(format!("toolu_{}", unique()));
        self.begin_call(name, &id, tool, input);
        self.transcribe(
            name,
            "user",
            &json!({"content": [{"type": "tool_result", "tool_use_id": id}]}),
        );
    }

    /// Writes a shell command that was run, and its result, into a transcript.
    pub fn run_command(&self, name: &str, command: &str, exit: i32, output: &str) {
        let id = json!(format!("toolu_{}", unique()));
        self.begin_call(name, &id, "Bash", &json!({"command": command}));
        let content = match exit {
            0 => output.to_owned(),
            _ => format!("Exit code {exit}\n{output}"),
        };
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": exit != 0, "content": content});
        self.transcribe(name, "user", &json!({"content": [result]}));
    }

    pub fn edit(&self, name: &str, file: &str) {
        self.succeed(
            name,
            "Edit",
            &json!({"file_path": self.home.project.join(file)}),
        );
    }

    /// Runs the real hook for a permission dialog, whose event does not name the call.
    pub fn prompt(&self, name: &str, tool: &str, input: &Value) -> Hook {
        self.prompt_with(name, self.event(name, tool, input))
    }

    /// As `prompt`, for a command in the project, at which the client suggests these rules.
    pub fn prompt_for_command(&self, name: &str, command: &str, suggested: &[&str]) -> Hook {
        let input = json!({"command": command, "description": format!("As {name} puts it")});
        let mut event = self.event(name, "Bash", &input);
        let rule = |content| json!({"toolName": "Bash", "ruleContent": content});
        let rules: Vec<Value> = suggested.iter().map(rule).collect();
        event["cwd"] = json!(self.home.project);
        event["permission_suggestions"] = json!([{"type": "addRules", "rules": rules, "behavior": "allow", "destination": "localSettings"}]);
        self.prompt_with(name, event)
    }

    pub fn prompt_with(&self, name: &str, mut event: Value) -> Hook {
        let id = event["tool_use_id"].take();
        let tool = event["tool_name"].as_str().unwrap();
        self.begin_call(name, &id, tool, &event["tool_input"]);
        event["hook_event_name"] = json!("PermissionRequest");
        let mut hook = Hook::start(self.home, event);
        hook.event["tool_use_id"] = id;
        hook
    }

    /// Writes a call and its result into a transcript, as the client does once the hook has replied.
    pub fn conclude(&self, name: &str, hook: &Hook, error: Option<&str>) {
        let id = &hook.event["tool_use_id"];
        self.begin_call(
            name,
            id,
            hook.event["tool_name"].as_str().unwrap(),
            &hook.event["tool_input"],
        );
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": error.is_some(), "content": error.unwrap_or("ok")});
        self.transcribe(name, "user", &json!({"content": [result]}));
    }

    pub fn delete_folder(&self) {
        fs::remove_dir_all(&self.folder).unwrap();
    }
}

/// The text of each entry of an inbox. The person's own words come without their introduction.
pub fn texts_of(inbox: &Value) -> Vec<String> {
    let mut texts = column(inbox, "text");
    for text in &mut texts {
        if let Some(introduced) = text.strip_suffix("\n[wavedeck: message]") {
            *text = introduced.split_once("\n\n").unwrap().1.to_owned();
        }
    }
    texts
}

pub fn agent_id(name: &str) -> String {
    format!("a{name}-0123456789abcdef")
}

pub struct Hook {
    pub event: Value,
    pub child: Child,
}

impl Hook {
    pub fn start(home: &Home, event: Value) -> Self {
        Self::spawn(&mut Self::command(home), event)
    }

    /// The hook as the lead's process runs it.
    pub fn command(home: &Home) -> Command {
        let mut command = home.command(&["hook"]);
        command.env("CLAUDE_PID", std::process::id().to_string());
        command
    }

    pub fn spawn(command: &mut Command, event: Value) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(event.to_string().as_bytes())
            .unwrap();
        Self { event, child }
    }

    pub fn is_waiting(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits for it to exit, and gives what it printed, or null. It exits with 2 when it refuses a
    /// call, and otherwise with 0.
    pub fn reply(&mut self) -> Value {
        let status = eventually("the hook's exit", || self.child.try_wait().unwrap());
        let mut printed = String::new();
        self.child
            .stdout
            .take()
            .unwrap()
            .read_to_string(&mut printed)
            .unwrap();
        let is_refusal = printed.contains(r#""permissionDecision":"deny""#);
        assert_eq!(status.code(), Some(if is_refusal { 2 } else { 0 }));
        if printed.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&printed).unwrap()
        }
    }

    /// The decision in its reply to a prompt, or null.
    pub fn decision(&mut self) -> Value {
        self.reply()["hookSpecificOutput"]["decision"].take()
    }

    /// "silence", or the decision and its reason.
    pub fn verdict(&mut self) -> String {
        let reply = self.reply()["hookSpecificOutput"].take();
        let text = |key: &str| reply[key].as_str().unwrap_or_default();
        let said = [
            text("permissionDecision"),
            text("permissionDecisionReason"),
            text("additionalContext"),
        ]
        .join(" ");
        if reply.is_null() {
            "silence".to_owned()
        } else {
            said.trim().to_owned()
        }
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A team with two tasks and some mail.
pub fn team_at_work(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.task(2, "Page", "pending", Some("ui"), &["1"]);
    team.post("api", "ui", "About #1: nearly");
    team.post("api", "team-lead", "About #12: later");
    team.post(
        "team-lead",
        "ui",
        r#"{"type": "task_assignment", "taskId": "2", "subject": "Page"}"#,
    );
    team.deliver("ui");
    team
}
