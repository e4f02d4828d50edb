//! What only the client of February 2026 (2.1.47) needs. It gets no new features.
//!
//! That client makes a team with `TeamCreate`, under a name that the model chooses, and records no
//! process. One session can lead several teams in turn, and the agents in the lead's process are
//! named neither in their transcripts nor in their hook calls.

use super::config::{Config, session_prefix};

impl Config {
    pub fn is_from_old_client(&self) -> bool {
        self.lead_process.is_none() && session_prefix(&self.name).is_none()
    }

    /// Whether a hook call from the lead's process could come from any of several members.
    pub fn hides_caller_names(&self) -> bool {
        self.is_from_old_client() && self.teammates().any(|member| !member.has_pane)
    }
}
