//! Whether the client really runs the hook for a run's members.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::clients::claude::config::Config;
use crate::clients::claude::heartbeat::{Heartbeats, HookEvidence};
use crate::clients::claude::layout::Layout;
use crate::clients::claude::settings::HookEntry;
use crate::clients::claude::transcripts::Transcripts;
use crate::model::{AgentName, Time};

pub struct HookCheck {
    /// What the project's settings say of the hook.
    pub entry: HookEntry,
    pub heartbeats: Heartbeats,
}

/// Hooks run or fail for a whole process.
#[derive(PartialEq, Eq, Hash)]
enum Process<'a> {
    Lead,
    Pane(&'a AgentName),
}

/// What the transcripts of one process show.
#[derive(Default)]
struct Calls {
    sessions: BTreeSet<String>,
    last_that_ran: Option<Time>,
}

impl HookCheck {
    pub fn new(layout: &Layout) -> Self {
        Self {
            entry: HookEntry::Missing,
            heartbeats: Heartbeats::new(layout),
        }
    }

    /// `None` when the hook is not installed for this run.
    pub fn installed_since(&self, transcripts: &Transcripts) -> Option<Time> {
        let lead_heartbeat = || self.heartbeats.latest(&transcripts.lead_sessions);
        match self.entry {
            HookEntry::Installed { since, .. } => Some(since),
            // The client runs in a container that has the program.
            HookEntry::ProgramNotFound { since, .. } if lead_heartbeat() >= Some(since) => {
                Some(since)
            }
            _ => None,
        }
    }

    /// The members whose process has made a call that the hook did not see.
    pub fn missed_members(
        &self,
        installed: Time,
        config: &Config,
        transcripts: &Transcripts,
        now: Time,
    ) -> Vec<AgentName> {
        let mut processes = HashMap::<Process, Calls>::default();
        for (owner, session, call) in transcripts.last_calls_that_ran() {
            // A teammate who has left counts only if it ran in the lead's process.
            if config.member(owner).is_some() || transcripts.lead_sessions.contains(&session) {
                let calls = processes.entry(process_of(owner, config)).or_default();
                calls.sessions.insert(session);
                calls.last_that_ran = calls.last_that_ran.max(call);
            }
        }
        processes.retain(|_, calls| {
            let evidence = HookEvidence {
                team_started: config.created,
                installed: Some(installed),
                last_heartbeat: self.heartbeats.latest(&calls.sessions),
                last_call_that_ran: calls.last_that_ran,
            };
            evidence.shows_missed_call(now)
        });
        let names = config.members.iter().map(|member| &member.name);
        names
            .filter(|name| processes.contains_key(&process_of(name, config)))
            .cloned()
            .collect()
    }
}

fn process_of<'a>(name: &AgentName, config: &'a Config) -> Process<'a> {
    match config.member(name) {
        Some(member) if member.has_pane => Process::Pane(&member.name),
        _ => Process::Lead,
    }
}
