//! `wavedeck hook`: reads one event from the client, and prints the reply if there is one.

use std::io::{self, Read, Write};

use anyhow::anyhow;

use super::args::GlobalOptions;
use super::invocation;
use crate::clients::claude::{Layout, environment, hook};

/// Fails only when it cannot print a reply. The hook is installed so that its failure refuses the
/// call, and so a refusal that could not be printed is not lost.
pub fn run(global: &GlobalOptions) -> anyhow::Result<()> {
    let mut payload = Vec::new();
    if io::stdin().read_to_end(&mut payload).is_err() {
        return Ok(());
    }
    let Ok(folder) = invocation::claude_dir(global) else {
        return Ok(());
    };
    if let Some(reply) = hook::respond(&Layout(folder), &payload, environment::client_pid()) {
        // The error is made anew because `main` would take a closed pipe for a quiet success.
        writeln!(io::stdout(), "{reply}").map_err(|error| anyhow!("cannot reply: {error}"))?;
    }
    Ok(())
}
