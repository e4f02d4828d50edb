//! Runs the real `wavedeck hook` and `wavedeck ask`, as the client would for one agent.

use crate::model::LEAD;

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::stage::{BEAT, SESSION, Stage};
use crate::hold::{DashboardState, HoldFolder};

/// A read-only dashboard never attends.
const DASHBOARD_STARTS_WITHIN: Duration = Duration::from_secs(5);

pub struct Client<'a> {
    pub stage: &'a Stage,
    pub agent: &'a str,
}

impl Client<'_> {
    /// What the hook printed, or null.
    pub fn hook(&self, event: &str, call: &str, tool: &str, input: &Value) -> Result<Value> {
        // On a slow machine a script could outrun the dashboard's start.
        let started = Instant::now();
        let is_attended = || {
            HoldFolder::all(&self.stage.layout.holds())
                .any(|run| run.dashboard_state() != DashboardState::Absent)
        };
        while tool == "ExitPlanMode"
            && !is_attended()
            && !self.stage.is_over()
            && started.elapsed() < DASHBOARD_STARTS_WITHIN
        {
            std::thread::sleep(BEAT);
        }
        let event = json!({
            "hook_event_name": event, "session_id": SESSION, "transcript_path": self.stage.transcript(LEAD),
            "agent_id": (self.agent != LEAD).then(|| Stage::agent_id(self.agent)),
            "tool_name": tool, "tool_use_id": call, "tool_input": input,
        });
        Ok(serde_json::from_str(&self.run(&["hook"], &event.to_string())?).unwrap_or_default())
    }

    pub fn ask(&self, arguments: &[String]) -> Result<String> {
        let own = ["ask", "--wait", "--from", self.agent];
        self.run(
            &own.into_iter()
                .chain(arguments.iter().map(String::as_str))
                .collect::<Vec<_>>(),
            "",
        )
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(arguments)
            .current_dir(&self.stage.project)
            .env_clear();
        command
            .env("HOME", self.stage.layout.0.parent().context("no home")?)
            .env("CLAUDE_PID", std::process::id().to_string());
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        child
            .stdin
            .take()
            .context("no pipe")?
            .write_all(input.as_bytes())?;
        let mut output = child.stdout.take().context("no pipe")?;
        let printed = std::thread::spawn(move || {
            let mut printed = String::new();
            output.read_to_string(&mut printed).map(|_| printed)
        });
        while child.try_wait()?.is_none() {
            if self.stage.is_over() {
                child.kill()?;
            }
            std::thread::sleep(BEAT / 4);
        }
        ensure!(!self.stage.is_over(), "the demo is over");
        Ok(printed.join().ok().context("cannot read the reply")??)
    }
}
