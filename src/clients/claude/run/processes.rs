//! Which of a run's processes are alive.

use std::time::Duration;

use foldhash::HashMap;

use crate::clients::claude::config::Config;
use crate::clients::claude::hook::AGENT_FLAG;
use crate::files::process;
use crate::model::{AgentName, Time};

/// How long a teammate's process may take to appear after it is enrolled.
const STARTUP: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Processes {
    /// `None` when the client does not record the lead's process, or it cannot be seen from here.
    pub is_lead_alive: Option<bool>,
    /// The pid of each teammate that has a process of its own, or `None` when that has died.
    teammates: HashMap<AgentName, Option<u32>>,
}

impl Processes {
    pub fn have_all_ended(&self) -> bool {
        self.is_lead_alive == Some(false) && self.teammates.values().all(Option::is_none)
    }

    /// A member with no process of its own runs in the lead's.
    pub fn may_be_running(&self, name: &AgentName) -> bool {
        match self.teammates.get(name) {
            Some(pid) => pid.is_some(),
            None => self.is_lead_alive != Some(false),
        }
    }

    pub fn check(&mut self, config: &Config, now: Time) {
        let lead = config.lead_process.as_ref();
        self.is_lead_alive = lead.and_then(|lead| lead.is_alive());
        let known = std::mem::take(&mut self.teammates);
        // Only clients that record the lead's pid also leave their arguments readable.
        let Some(is_lead_alive) = self.is_lead_alive else {
            return;
        };
        for member in config.teammates().filter(|member| member.has_pane) {
            let Some(id) = &member.agent_id else {
                continue;
            };
            let pid = match known.get(&member.name) {
                Some(&Some(pid)) if process::argument(pid, AGENT_FLAG).as_deref() == Some(id) => {
                    Some(pid)
                }
                // A dead lead starts no teammate again, so there is nothing to search for.
                Some(None) if !is_lead_alive => None,
                _ => process::with_argument(AGENT_FLAG, id).first().copied(),
            };
            let is_overdue = member.joined.is_some_and(|joined| now - joined > STARTUP);
            let may_yet_start = is_lead_alive && !is_overdue && !known.contains_key(&member.name);
            if pid.is_some() || !may_yet_start {
                self.teammates.insert(member.name.clone(), pid);
            }
        }
    }
}
