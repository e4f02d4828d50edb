//! Processes that stand in for a lead, or for a teammate in a pane.

use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::eventually;

/// When a process started, as the client records it on Linux.
pub fn start_ticks(pid: u32) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (_, from_third_field) = stat.rsplit_once(") ")?;
    Some(from_third_field.split(' ').nth(19)?.to_owned())
}

/// A process that waits until it is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn start(program: &str, args: &[&str]) -> Self {
        Self::with_variables(program, args, &[])
    }

    pub fn with_variables(program: &str, args: &[&str], variables: &[(&str, &str)]) -> Self {
        let child = Command::new(program)
            .args(args)
            .env_clear()
            .envs(variables.iter().copied())
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("its start", || {
            std::fs::read(format!("/proc/{}/cmdline", child.id()))
                .ok()
                .filter(|line| line.starts_with(program.as_bytes()))
        });
        Self(child)
    }

    /// A client, with the argument by which a teammate in a pane is known.
    pub fn client(agent_id: &str) -> Self {
        Self::start("/bin/sh", &["-c", "read line", "--agent-id", agent_id])
    }

    /// As a team's config describes its lead's process.
    pub fn as_lead(&self) -> Value {
        let pid = self.0.id();
        json!({"pid": pid, "procStart": start_ticks(pid)})
    }

    pub fn runs(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
