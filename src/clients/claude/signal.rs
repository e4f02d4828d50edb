//! A member's own process: finding it, and ending it only once it is known to be that member's.

use anyhow::{Context, bail, ensure};

use super::config::{Config, ConfiguredMember};
use super::hook::AGENT_FLAG;
use crate::files::process::{self, Handle};

/// Sends SIGTERM to a member's process, and says whether it was seen to exit.
pub fn end(config: &Config, member: &ConfiguredMember) -> anyhow::Result<bool> {
    let lead = config
        .lead_process
        .as_ref()
        .context("this client records no pid")?;
    let pid = if member.name == config.lead {
        lead.pid
    } else {
        teammate(member, lead.pid)?
    };
    ensure!(
        pid != std::process::id(),
        "this team lives in wavedeck's own process; quit instead"
    );
    // Checked again with the process in hand, so that its pid cannot have been reused.
    let handle = Handle::open(pid).context("the process has gone")?;
    ensure!(
        lead.is_identified(),
        "the lead's process cannot be identified by its pid, start time and namespace"
    );
    ensure!(
        pid == lead.pid || teammate(member, lead.pid)? == pid,
        "the process has gone"
    );
    handle.terminate().context("cannot signal the process")
}

/// Any program can be given a teammate's arguments, so it must also be the lead's program.
fn teammate(member: &ConfiguredMember, lead: u32) -> anyhow::Result<u32> {
    let id = member
        .agent_id
        .as_ref()
        .filter(|_| member.has_pane)
        .context("it has no process of its own")?;
    let candidates: Vec<u32> = process::find(AGENT_FLAG, id)
        .filter(|&pid| process::is_later_sibling(pid, lead))
        .collect();
    match candidates[..] {
        [pid] => Ok(pid),
        [] => bail!("no process can be identified as {}", member.name),
        _ => bail!(
            "{} processes claim to be {}, so none was signalled",
            candidates.len(),
            member.name
        ),
    }
}
