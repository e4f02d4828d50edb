//! The demo team's files, written as the client and the frameworks write theirs.

use crate::model::{LEAD, MemberId};

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use std::time::Duration;

use anyhow::Context;
use serde_json::{Value, json};

use super::script::Script;
use crate::clients::claude::{self, Layout};
use crate::engine::now;
use crate::files::{self, DirLock, Durability, process};

/// How often an actor looks up from a wait.
pub const BEAT: Duration = Duration::from_millis(40);
pub const SESSION: &str = "5e551011-0000-4000-8000-00000000de30";

pub struct Stage {
    pub layout: Layout,
    pub project: PathBuf,
    pub speed: u32,
    team: String,
    cues: Mutex<BTreeSet<String>>,
    is_over: AtomicBool,
}

/// Ends the play when it is dropped.
pub struct Curtain<'a>(&'a Stage);

impl Drop for Curtain<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::Relaxed);
    }
}

impl Stage {
    pub fn build(home: &Path, script: &Script, speed: u32) -> anyhow::Result<Self> {
        let (layout, project) = (Layout(home.join(".claude")), home.join(&script.team));
        let stage = Self {
            layout,
            project,
            speed,
            team: script.team.clone(),
            cues: Mutex::default(),
            is_over: false.into(),
        };
        let transcripts = script.agents.keys().map(|name| stage.transcript(name));
        for file in transcripts.chain([stage.bus(), stage.disputes()]) {
            fs::create_dir_all(file.parent().unwrap_or(home))?;
            fs::write(file, "")?;
        }
        [
            stage.inboxes(),
            stage.layout.plans(),
            stage.layout.tasks().join(&stage.team),
        ]
        .iter()
        .try_for_each(fs::create_dir_all)?;

        for name in script.agents.keys().filter(|&name| name != LEAD) {
            let meta =
                json!({"name": name, "teamName": stage.team, "taskKind": "in_process_teammate"});
            write_json(&stage.transcript(name).with_extension("meta.json"), &meta)?;
        }
        for (number, wave) in (1..).zip(&script.waves) {
            for task in &wave.tasks {
                let file = json!({
                    "id": task.id.to_string(), "subject": task.subject, "description": task.about, "owner": task.owner,
                    "status": "pending", "blockedBy": Vec::from_iter(task.after.iter().map(u32::to_string)),
                    "metadata": {"wave": number, "wave_name": wave.name},
                });
                write_json(&stage.task_file(task.id), &file)?;
            }
        }
        let member = |name| json!({"agentId": format!("{name}@{}", stage.team), "name": name, "cwd": stage.project, "backendType": "in-process"});
        let pid = std::process::id();
        let config = json!({
            "name": stage.team, "createdAt": now().0, "leadAgentId": format!("{LEAD}@{}", stage.team), "leadSessionId": SESSION,
            "leadProcess": {"pid": pid, "procStart": process::start_time(pid)},
            "members": Vec::from_iter(script.agents.keys().map(member)),
        });
        write_json(&stage.config_file(), &config)?;
        Ok(stage)
    }

    pub fn curtain(&self) -> Curtain<'_> {
        Curtain(self)
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    pub fn cue(&self, name: &str) {
        self.cues
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(name.to_owned());
    }

    pub fn was_cued(&self, name: &str) -> bool {
        self.cues
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .contains(name)
    }

    fn config_file(&self) -> PathBuf {
        self.layout.teams().join(&self.team).join("config.json")
    }

    fn inboxes(&self) -> PathBuf {
        self.layout.teams().join(&self.team).join("inboxes")
    }

    fn task_file(&self, id: u32) -> PathBuf {
        self.layout
            .tasks()
            .join(&self.team)
            .join(format!("{id}.json"))
    }

    fn bus(&self) -> PathBuf {
        self.project.join("docs/09-agents/bus/log.jsonl")
    }

    pub fn disputes(&self) -> PathBuf {
        self.project.join(".opencastle/DISPUTES.md")
    }

    pub fn agent_id(name: &str) -> String {
        format!("a{name}-00000000000de300")
    }

    pub fn transcript(&self, name: &str) -> PathBuf {
        let session = self.layout.transcripts(&self.project).join(SESSION);
        match name {
            LEAD => session.with_extension("jsonl"),
            _ => session.join(format!("subagents/agent-{}.jsonl", Self::agent_id(name))),
        }
    }

    /// Adds a row to an agent's transcript.
    pub fn transcribe(&self, name: &str, role: &str, message: &Value) -> anyhow::Result<()> {
        let row = json!({"type": role, "timestamp": now().rfc3339(), "cwd": self.project, "message": message});
        Ok(files::append_line(
            &self.transcript(name),
            &row.to_string(),
        )?)
    }

    /// Records what the hook added to an agent's context.
    pub fn attach(&self, name: &str, context: &str) -> anyhow::Result<()> {
        let row = json!({"type": "attachment", "timestamp": now().rfc3339(), "attachment": {"type": "hook_additional_context", "content": [context]}});
        Ok(files::append_line(
            &self.transcript(name),
            &row.to_string(),
        )?)
    }

    pub fn announce(&self, mut record: Value) -> anyhow::Result<()> {
        record["at"] = json!(now().rfc3339());
        Ok(files::append_line(&self.bus(), &record.to_string())?)
    }

    pub fn post(&self, from: &str, to: &str, text: &str) -> anyhow::Result<()> {
        let to = MemberId::from_roster(&to.into());
        claude::post(&self.inboxes(), from, &to, text, now()).map(drop)
    }

    /// Empties an inbox, and returns each entry's sender and text.
    pub fn collect(&self, name: &str) -> anyhow::Result<Vec<(String, String)>> {
        let path = self.inboxes().join(format!("{name}.json"));
        if read_json(&path)
            .ok()
            .and_then(|entries| entries.as_array().map(Vec::is_empty))
            .unwrap_or(true)
        {
            return Ok(Vec::new());
        }
        let entries = edit_json(&path, |entries| std::mem::replace(entries, json!([])))?;
        let field = |entry: &Value, key| entry[key].as_str().unwrap_or_default().to_owned();
        Ok(entries
            .as_array()
            .into_iter()
            .flatten()
            .map(|entry| (field(entry, "from"), field(entry, "text")))
            .collect())
    }

    pub fn is_done(&self, id: u32) -> anyhow::Result<bool> {
        Ok(read_json(&self.task_file(id))?["status"] == "completed")
    }

    pub fn is_free(&self, id: u32) -> anyhow::Result<bool> {
        let blockers: Vec<String> =
            serde_json::from_value(read_json(&self.task_file(id))?["blockedBy"].take())?;
        blockers.iter().try_fold(true, |is_free, blocker| {
            Ok(is_free && self.is_done(blocker.parse()?)?)
        })
    }

    pub fn set_task(&self, id: u32, field: &str, value: &str) -> anyhow::Result<()> {
        edit_json(&self.task_file(id), |task| task[field] = json!(value))
    }

    pub fn members(&self) -> anyhow::Result<Vec<String>> {
        let config = read_json(&self.config_file())?;
        Ok(config["members"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|member| member["name"].as_str())
            .map(str::to_owned)
            .collect())
    }

    pub fn remove_member(&self, name: &str) -> anyhow::Result<()> {
        let remove = |config: &mut Value| {
            config["members"]
                .as_array_mut()
                .map(|members| members.retain(|member| member["name"] != name))
        };
        edit_json(&self.config_file(), remove).map(drop)
    }
}

fn read_json(path: &Path) -> anyhow::Result<Value> {
    Ok(serde_json::from_slice(
        &files::read_bytes(path)?.context("no such file")?,
    )?)
}

fn write_json(path: &Path, value: &Value) -> anyhow::Result<()> {
    Ok(files::replace(
        path,
        &serde_json::to_vec_pretty(value)?,
        Durability::Cached,
    )?)
}

fn edit_json<T>(path: &Path, edit: impl FnOnce(&mut Value) -> T) -> anyhow::Result<T> {
    let _lock = DirLock::on(path)?;
    let mut value = read_json(path)?;
    let result = edit(&mut value);
    write_json(path, &value)?;
    Ok(result)
}
