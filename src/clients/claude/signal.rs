//! A member's own process: finding it, and ending it only once it is known to be that member's.

use anyhow::{Context, bail, ensure};

use super::config::{Config, ConfiguredMember, LeadProcess};
use super::hook::AGENT_FLAG;
use crate::files::process::{self, Handle};

const UNIDENTIFIED_LEAD: &str =
    "the lead's process cannot be identified by its pid, start time and namespace";

/// Sends SIGTERM to a member's process, and says whether it was seen to exit.
pub fn end(config: &Config, member: &ConfiguredMember) -> anyhow::Result<bool> {
    let lead = config
        .lead_process
        .as_ref()
        .context("this version of Claude Code does not record its process id")?;
    let identify = || {
        if member.name != config.lead {
            return find_teammate(member, lead);
        }
        ensure!(lead.is_identified(), UNIDENTIFIED_LEAD);
        Ok(lead.pid)
    };
    let pid = identify()?;
    ensure!(
        pid != std::process::id(),
        "this team lives in wavedeck's own process; quit instead"
    );
    // The process is identified again once its handle is open, in case its pid has been reused.
    let handle = Handle::open(pid).context("the process has gone")?;
    ensure!(identify()? == pid, "the process has gone");
    handle.terminate().context("cannot signal the process")
}

/// Any program can be given a teammate's arguments, so the process must also run the lead's
/// program. Once the lead is dead, only its start time and namespace are left to compare.
fn find_teammate(member: &ConfiguredMember, lead: &LeadProcess) -> anyhow::Result<u32> {
    let id = match &member.agent_id {
        Some(id) if member.has_pane => id,
        _ => bail!("it has no process of its own"),
    };
    let mut candidates: Vec<u32> = process::find(AGENT_FLAG, id).collect();
    if lead.is_alive() == Some(false) {
        candidates.retain(|&pid| lead.started_before(pid));
    } else {
        ensure!(lead.is_identified(), UNIDENTIFIED_LEAD);
        candidates.retain(|&pid| process::is_later_sibling(pid, lead.pid));
    }
    match candidates[..] {
        [pid] => Ok(pid),
        [] => bail!("no process can be identified as {}", member.name),
        _ => bail!(
            "{} processes claim to be {}, so none was ended",
            candidates.len(),
            member.name
        ),
    }
}
