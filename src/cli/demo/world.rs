//! What the demo's agents share: the team, its repository, the frameworks' files, the script's events and its pace.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::script::Script;
use crate::clients::claude::scripted::{NewTask, POLL_INTERVAL, ScriptedTeam};
use crate::engine::now;
use crate::files;

pub struct DemoWorld {
    pub team: ScriptedTeam,
    /// Without git the demo still runs, and shows the changes that the transcripts record.
    pub has_git: bool,
    /// How many times faster than the script says the team works.
    speed: u32,
    /// The events that agents have announced so far.
    events: Mutex<BTreeSet<String>>,
    /// How many messages and decisions of the person's the agents have read.
    words_from_person: AtomicU32,
}

impl DemoWorld {
    /// Writes the team, its tasks and the frameworks' empty files under `home`.
    pub fn create(home: &Path, script: &Script, speed: u32) -> Result<Self> {
        let members: Vec<&str> = script.agents.keys().map(String::as_str).collect();
        let mut world = Self {
            team: ScriptedTeam::create(home, &script.team, &members)?,
            has_git: true,
            speed,
            events: Mutex::default(),
            words_from_person: AtomicU32::new(0),
        };
        world.create_repository(script)?;
        for (number, wave) in (1..).zip(&script.waves) {
            for task in &wave.tasks {
                world.team.add_task(&NewTask {
                    id: task.id,
                    subject: &task.subject,
                    description: &task.about,
                    owner: task.owner.as_deref(),
                    blocked_by: &task.after,
                    wave: number,
                    wave_name: &wave.name,
                })?;
            }
        }
        for file in [world.bus_file(), world.disputes_file()] {
            fs::create_dir_all(file.parent().unwrap_or(home))?;
            fs::write(file, "")?;
        }
        Ok(world)
    }

    fn create_repository(&mut self, script: &Script) -> Result<()> {
        for (file, content) in &script.files {
            let path = self.team.project.join(file);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, content)?;
        }
        // The commit is dated earlier, so that it is plainly from before the run.
        let date = format!("@{} +0000", now().0 / 1000 - 3600);
        for arguments in [
            "init --quiet",
            "add --all",
            "commit --quiet --message Start",
        ] {
            let mut git = self.team.command("git");
            git.args(["-c", "init.defaultBranch=main"]);
            git.args(["-c", "user.name=demo", "-c", "user.email=demo@example.com"]);
            // The temporary folder may be inside some other repository.
            git.env("GIT_DIR", self.team.project.join(".git"));
            git.env("GIT_CONFIG_NOSYSTEM", "1");
            git.env("GIT_COMMITTER_DATE", &date);
            let output = git.args(arguments.split(' ')).output();
            self.has_git &= output.is_ok_and(|output| output.status.success());
        }
        Ok(())
    }

    /// Those of `programs` that the agents' shell cannot find.
    pub fn missing_programs(&self, programs: &[String]) -> Result<Vec<String>> {
        let list_missing = r#"for name do command -v "$name" >/dev/null || echo "$name"; done"#;
        let mut shell = self.team.command("/bin/sh");
        let output = shell
            .args(["-c", list_missing, "sh"])
            .args(programs)
            .output()?;
        let names = String::from_utf8_lossy(&output.stdout);
        Ok(names.lines().map(str::to_owned).collect())
    }

    pub fn words_from_person(&self) -> u32 {
        self.words_from_person.load(Ordering::Relaxed)
    }

    pub fn count_word_from_person(&self) {
        self.words_from_person.fetch_add(1, Ordering::Relaxed);
    }

    /// Sleeps for this many of the script's seconds. Fails if the demo ends meanwhile.
    pub fn sleep(&self, seconds: f32) -> Result<()> {
        let duration = Duration::from_secs_f32(seconds) / self.speed;
        let pause = duration.min(POLL_INTERVAL);
        files::retry(
            duration,
            pause,
            || self.team.ensure_running(),
            Result::is_err,
        )
    }

    pub fn events(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// AgileFlow's message bus.
    fn bus_file(&self) -> PathBuf {
        self.team.project.join("docs/09-agents/bus/log.jsonl")
    }

    /// OpenCastle's list of disputes.
    fn disputes_file(&self) -> PathBuf {
        self.team.project.join(".opencastle/DISPUTES.md")
    }

    /// Puts a gate's result on the bus.
    pub fn report_gate(&self, from: &str, gate: &str, passed: bool, evidence: &str) -> Result<()> {
        let record = json!({
            "from": from,
            "type": if passed { "gate_passed" } else { "gate_failed" },
            "gate": gate,
            "text": evidence,
            "at": now().rfc3339(),
        });
        Ok(files::append_line(&self.bus_file(), &record.to_string())?)
    }

    pub fn raise_dispute(&self, entry: &str) -> Result<()> {
        Ok(files::append_line(&self.disputes_file(), entry)?)
    }

    /// The dispute's entry from the person's decision onwards, once there is a decision.
    pub fn dispute_decision(&self) -> Result<Option<String>> {
        let text = files::read_text(&self.disputes_file())?.unwrap_or_default();
        let halves = text.split_once("**Decision:** ");
        Ok(halves.map(|(_, decision)| decision.to_owned()))
    }
}
