//! A member's own process: finding it, and ending it only once it is known to be that member's.

use anyhow::{Context, bail, ensure};

use super::config::{Config, ConfiguredMember};
use super::hook::AGENT_FLAG;
use super::lead_process::LeadProcess;
use crate::files::process::{self, Process};

const UNIDENTIFIED_LEAD: &str =
    "the lead's process cannot be identified by its pid, start time and namespace";

/// Sends SIGTERM to a member's process, and says whether it was seen to exit.
pub fn end(config: &Config, member: &ConfiguredMember) -> anyhow::Result<bool> {
    let lead = config
        .lead_process
        .as_ref()
        .context("this version of Claude Code does not record its process id")?;
    let process = if member.name == config.lead {
        lead.identify().context(UNIDENTIFIED_LEAD)?
    } else {
        find_teammate(member, lead)?
    };
    ensure!(
        process.pid != std::process::id(),
        "this team lives in wavedeck's own process; quit instead"
    );
    process.terminate().context("cannot signal the process")
}

/// Any program can be given a teammate's arguments, so the process must also run the lead's
/// program. Once the lead is dead, only its start time and namespace are left to compare.
fn find_teammate(member: &ConfiguredMember, lead: &LeadProcess) -> anyhow::Result<Process> {
    let id = match &member.agent_id {
        Some(id) if member.has_pane => id,
        _ => bail!("it has no process of its own"),
    };
    let found = process::with_argument(AGENT_FLAG, id)
        .into_iter()
        .filter_map(Process::of);
    let mut candidates: Vec<Process> = found.filter(|&one| lead.started_before(one)).collect();
    if lead.is_alive() != Some(false) {
        let lead = lead.identify().context(UNIDENTIFIED_LEAD)?;
        let program = lead.program().context(UNIDENTIFIED_LEAD)?;
        candidates.retain(|&one| one != lead && one.program().as_ref() == Some(&program));
    }
    match candidates[..] {
        [process] => Ok(process),
        [] => bail!("no process can be identified as {}", member.name),
        _ => bail!(
            "{} processes claim to be {}, so none was ended",
            candidates.len(),
            member.name
        ),
    }
}
