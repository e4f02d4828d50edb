//! `wavedeck hook`.

use std::io::{self, Read, Write};

use super::args::Global;
use super::session;
use crate::clients::claude::{Layout, hook};

/// Fails only when it has a refusal that it cannot print, which `onFailure: block` makes a refusal too.
pub fn run(global: &Global) -> anyhow::Result<()> {
    let mut payload = Vec::new();
    let (Ok(_), Ok(folder)) = (
        io::stdin().read_to_end(&mut payload),
        session::claude_dir(global),
    ) else {
        return Ok(());
    };
    let client_pid = std::env::var("CLAUDE_PID")
        .ok()
        .and_then(|pid| pid.parse().ok());
    match hook::respond(&Layout(folder), &payload, client_pid) {
        Some(reply) => writeln!(io::stdout(), "{reply}")
            .map_err(|error| anyhow::anyhow!("cannot reply: {error}")),
        None => Ok(()),
    }
}
