//! Runs the real `wavedeck` as the client would: as its hook, or in an agent's shell.

use std::io::{self, Write};
use std::process::Stdio;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{POLL_INTERVAL, ScriptedTeam};
use crate::clients::claude::environment;

/// What the hook told the client. Every field is empty when the hook printed nothing.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookOutput {
    permission_decision: String,
    permission_decision_reason: String,
    /// Text for the client to add to the agent's context.
    pub additional_context: Option<String>,
    /// The answer to a permission dialog.
    pub decision: DialogDecision,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DialogDecision {
    pub behavior: String,
    pub message: Option<String>,
}

impl HookOutput {
    /// The reason why the call may not run, if the hook refused it.
    pub fn into_refusal(self) -> Option<String> {
        if self.permission_decision == "deny" {
            Some(self.permission_decision_reason)
        } else {
            None
        }
    }
}

/// Gives the hook one event, and waits for as long as the hook holds it.
pub fn run_hook(team: &ScriptedTeam, event: &serde_json::Value) -> Result<HookOutput> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Printed {
        hook_specific_output: HookOutput,
    }

    let text = run_wavedeck(team, &["hook"], &event.to_string())?;
    let printed: Printed = serde_json::from_str(&text).unwrap_or_default();
    Ok(printed.hook_specific_output)
}

/// Returns what the command printed. The command is killed if the team stops first.
pub fn run_wavedeck(team: &ScriptedTeam, arguments: &[&str], input: &str) -> Result<String> {
    let mut child = team
        .command(std::env::current_exe()?)
        .args(arguments)
        .env(environment::PID_VARIABLE, std::process::id().to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(input.as_bytes())?;
    }
    let stdout = child.stdout.take().context("no pipe")?;
    let reader = std::thread::spawn(move || io::read_to_string(stdout));
    while child.try_wait()?.is_none() {
        if team.is_stopped() {
            child.kill()?;
        }
        std::thread::sleep(POLL_INTERVAL / 4);
    }
    team.ensure_running()?;
    Ok(reader.join().ok().context("cannot read the reply")??)
}
