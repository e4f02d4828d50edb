//! The files of a scripted team: its config, tasks, inboxes and transcripts.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{SESSION_ID, agent_id, now};
use crate::clients::claude::LEAD;
use crate::clients::claude::{self, Layout, environment};
use crate::files::{self, DirLock, Durability};
use crate::model::MemberId;

/// A team that lives in a home folder of its own. Its agents' threads share it.
pub struct ScriptedTeam {
    pub layout: Layout,
    pub project: PathBuf,
    home: PathBuf,
    name: String,
    is_stopped: AtomicBool,
}

/// A task to put on the team's list.
pub struct NewTask<'a> {
    pub id: u32,
    pub subject: &'a str,
    pub description: &'a str,
    pub owner: Option<&'a str>,
    pub blocked_by: &'a [u32],
    pub wave: u32,
    pub wave_name: &'a str,
}

/// One message in an inbox file.
#[derive(Deserialize)]
pub(super) struct InboxEntry {
    pub from: String,
    pub text: String,
}

impl ScriptedTeam {
    /// Makes the team's folders and config. The project gets the team's name.
    pub fn create(home: &Path, name: &str, members: &[&str]) -> Result<Self> {
        let team = Self {
            layout: Layout(environment::default_folder(home)),
            project: home.join(name),
            home: home.to_owned(),
            name: name.to_owned(),
            is_stopped: AtomicBool::new(false),
        };
        fs::create_dir_all(&team.project)?;
        fs::create_dir_all(team.inbox_folder())?;
        fs::create_dir_all(team.task_folder())?;
        fs::create_dir_all(team.layout.plans())?;
        for member in members {
            team.create_transcript(member)?;
        }
        team.write_config(members)?;
        Ok(team)
    }

    fn create_transcript(&self, member: &str) -> Result<()> {
        let path = self.transcript_file(member);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fs::write(&path, "")?;
        if member != LEAD {
            let meta = json!({
                "name": member,
                "teamName": self.name,
                "taskKind": "in_process_teammate",
            });
            write_json(&path.with_extension("meta.json"), &meta)?;
        }
        Ok(())
    }

    fn write_config(&self, members: &[&str]) -> Result<()> {
        let mut entries = Vec::new();
        for member in members {
            entries.push(json!({
                "agentId": format!("{member}@{}", self.name),
                "name": member,
                "cwd": self.project,
                "backendType": "in-process",
            }));
        }
        let pid = std::process::id();
        let config = json!({
            "name": self.name,
            "createdAt": now().0,
            "leadAgentId": format!("{LEAD}@{}", self.name),
            "leadSessionId": SESSION_ID,
            "leadProcess": {"pid": pid, "claimedAt": now().0},
            "members": entries,
        });
        write_json(&self.config_file(), &config)
    }

    /// A command that runs in the project, and sees nothing of the person's own home.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear();
        command.env("HOME", &self.home);
        if let Some(path) = std::env::var_os("PATH") {
            command.env("PATH", path);
        }
        command
    }

    /// Makes every wait of every agent fail, which ends their threads.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    pub fn ensure_running(&self) -> Result<()> {
        ensure!(!self.is_stopped(), "the demo is over");
        Ok(())
    }

    fn config_file(&self) -> PathBuf {
        self.layout.teams().join(&self.name).join("config.json")
    }

    fn inbox_folder(&self) -> PathBuf {
        self.layout.teams().join(&self.name).join("inboxes")
    }

    fn task_folder(&self) -> PathBuf {
        self.layout.tasks().join(&self.name)
    }

    fn task_file(&self, id: u32) -> PathBuf {
        self.task_folder().join(format!("{id}.json"))
    }

    pub(super) fn transcript_file(&self, member: &str) -> PathBuf {
        let session = self.layout.transcripts(&self.project).join(SESSION_ID);
        if member == LEAD {
            session.with_extension("jsonl")
        } else {
            session.join(format!("subagents/agent-{}.jsonl", agent_id(member)))
        }
    }

    pub fn add_task(&self, task: &NewTask) -> Result<()> {
        let blocked_by: Vec<String> = task.blocked_by.iter().map(u32::to_string).collect();
        let file = json!({
            "id": task.id.to_string(),
            "subject": task.subject,
            "description": task.description,
            "owner": task.owner,
            "status": "pending",
            "blockedBy": blocked_by,
            "metadata": {"wave": task.wave, "wave_name": task.wave_name},
        });
        write_json(&self.task_file(task.id), &file)
    }

    pub fn is_task_completed(&self, id: u32) -> Result<bool> {
        Ok(read_json(&self.task_file(id))?["status"] == "completed")
    }

    /// Reads the blockers from the task's file, since the person may have changed them.
    pub fn is_task_unblocked(&self, id: u32) -> Result<bool> {
        let task = read_json(&self.task_file(id))?;
        for blocker in Vec::<String>::deserialize(&task["blockedBy"])? {
            if !self.is_task_completed(blocker.parse()?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn set_task_status(&self, id: u32, status: &str, owner: &str) -> Result<()> {
        edit_json(&self.task_file(id), |task| {
            task["owner"] = json!(owner);
            task["status"] = json!(status);
        })
    }

    pub fn retitle_task(&self, id: u32, subject: &str) -> Result<()> {
        edit_json(&self.task_file(id), |task| task["subject"] = json!(subject))
    }

    /// The names of the members that have not shut down.
    pub fn members(&self) -> Result<Vec<String>> {
        let config = read_json(&self.config_file())?;
        let members = config["members"].as_array().context("no members")?;
        let names = members.iter().filter_map(|member| member["name"].as_str());
        Ok(names.map(str::to_owned).collect())
    }

    pub(super) fn remove_member(&self, name: &str) -> Result<()> {
        edit_json(&self.config_file(), |config| {
            if let Some(members) = config["members"].as_array_mut() {
                members.retain(|member| member["name"] != name);
            }
        })
    }

    pub(super) fn post(&self, from: &str, to: &str, text: &str) -> Result<()> {
        let to = MemberId::from_roster(&to.into());
        claude::post(&self.inbox_folder(), from, &to, text, now())?;
        Ok(())
    }

    /// Empties a member's inbox, and returns what was in it.
    pub(super) fn take_inbox(&self, member: &str) -> Result<Vec<InboxEntry>> {
        let path = self.inbox_folder().join(format!("{member}.json"));
        let current = read_json(&path).unwrap_or_default();
        // Rewriting an empty inbox at each look would keep the dashboard busy.
        if current.as_array().is_none_or(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let entries = edit_json(&path, |entries| std::mem::replace(entries, json!([])))?;
        Ok(serde_json::from_value(entries)?)
    }
}

fn read_json(path: &Path) -> Result<Value> {
    let bytes = files::read_bytes(path)?.context("no such file")?;
    Ok(serde_json::from_slice(&bytes)?)
}

fn write_json(path: &Path, value: &Value) -> Result<()> {
    let bytes = serde_json::to_vec_pretty(value)?;
    Ok(files::replace(path, &bytes, Durability::Cached)?)
}

/// Changes a file under the lock that the client takes, since wavedeck may be writing it too.
fn edit_json<T>(path: &Path, edit: impl FnOnce(&mut Value) -> T) -> Result<T> {
    let _lock = DirLock::on(path)?;
    let mut value = read_json(path)?;
    let result = edit(&mut value);
    write_json(path, &value)?;
    Ok(result)
}
