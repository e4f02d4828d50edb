//! Brings a tmux pane to the front.

use std::process::Stdio;

use anyhow::{Context, ensure};

use crate::files::UserPath;

/// Selects the pane, and returns what to tell the person.
pub fn show(pane: &str, path: &UserPath) -> anyhow::Result<&'static str> {
    // The name comes from a team's files, and tmux splits commands at a semicolon even in an argument.
    let is_plain = !pane.starts_with('-')
        && pane
            .chars()
            .all(|c| c.is_alphanumeric() || "%@:._- ".contains(c));
    ensure!(is_plain, "{pane} is not the name of a tmux pane");
    run_tmux("select-window", pane, path)?;
    run_tmux("select-pane", pane, path)?;
    let is_inside_tmux = std::env::var_os("TMUX").is_some();
    if is_inside_tmux && run_tmux("switch-client", pane, path).is_ok() {
        Ok("Switched to its pane.")
    } else {
        Ok("Its pane is now in front in its tmux session.")
    }
}

fn run_tmux(command: &str, pane: &str, path: &UserPath) -> anyhow::Result<()> {
    let output = path
        .command("tmux")
        .args([command, "-t", pane])
        .stdin(Stdio::null())
        .output()
        .context("cannot run tmux")?;
    ensure!(
        output.status.success(),
        "tmux cannot show {pane}: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}
