//! `wavedeck hook`: reads one event from the client, and prints the reply if there is one.

use std::io::{self, Read, Write};

use anyhow::anyhow;

use super::args::GlobalOptions;
use super::invocation;
use crate::clients::claude::{Layout, environment, hook};
use crate::config::Folders;
use crate::repo::checks::CheckFolders;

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
    let own_folders = Folders::find().ok();
    let checks = own_folders.map(|own| CheckFolders::new(&own.config, &own.state));
    let client_pid = environment::client_pid();
    let Some(output) = hook::respond(&Layout(folder), checks.as_ref(), &payload, client_pid) else {
        return Ok(());
    };
    // The error is made anew because `main` would take a closed pipe for a quiet success.
    writeln!(io::stdout(), "{}", output.json).map_err(|error| anyhow!("cannot reply: {error}"))?;
    if let Some(reason) = output.refusal {
        _ = writeln!(io::stderr(), "{reason}");
        std::process::exit(hook::REFUSAL_STATUS);
    }
    Ok(())
}
