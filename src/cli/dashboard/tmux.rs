//! Brings a tmux pane to the front.

use std::process::Stdio;

use anyhow::{Context, ensure};

use crate::files::UserPath;

pub fn show(pane: &str, path: &UserPath) -> anyhow::Result<&'static str> {
    // The name comes from a team's files, and tmux splits commands at a semicolon even in an argument.
    let is_plain = !pane.starts_with('-')
        && pane
            .chars()
            .all(|c| c.is_alphanumeric() || "%@:._- ".contains(c));
    ensure!(is_plain, "{pane} is not the name of a tmux pane");
    let tmux = |command| {
        let ran = path
            .command("tmux")
            .args([command, "-t", pane])
            .stdin(Stdio::null())
            .output()
            .context("cannot run tmux")?;
        ensure!(
            ran.status.success(),
            "tmux cannot show {pane}: {}",
            String::from_utf8_lossy(&ran.stderr).trim()
        );
        Ok(())
    };
    tmux("select-window")?;
    tmux("select-pane")?;
    let is_shown = std::env::var_os("TMUX").is_some() && tmux("switch-client").is_ok();
    Ok(if is_shown {
        "Switched to its pane."
    } else {
        "Its pane is now in front in its tmux session."
    })
}
