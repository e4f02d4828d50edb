//! `wavedeck relay`: reads one event from the mod, and prints the reply if there is one.

use std::io::{self, Write};

use super::args::GlobalOptions;
use super::invocation;
use crate::clients::claude::{Layout, environment, hook};
use crate::config::Folders;
use crate::repo::checks::CheckFolders;

/// The mod takes a failure for silence.
pub fn run(global: &GlobalOptions) -> anyhow::Result<()> {
    let event = io::read_to_string(io::stdin())?;
    let layout = Layout(invocation::claude_dir(global)?);
    let own_folders = Folders::find().ok();
    let checks = own_folders.map(|own| CheckFolders::new(&own.config, &own.state));
    let client_pid = environment::client_pid();
    if let Some(reply) = hook::relay::respond(&layout, checks.as_ref(), &event, client_pid) {
        writeln!(io::stdout(), "{reply}")?;
    }
    Ok(())
}
