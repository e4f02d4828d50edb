//! How AgileFlow changes the reading of a team that another source reports.

use super::names::{self, identity};
use crate::model::{AgentName, AlertKind, FrameworkRules};

/// Joins an agent's several names, and asks for an alert when a delegating lead writes code.
#[derive(Debug)]
pub struct AgileFlowRules {
    /// The active team's lead is in delegate mode, which is the default.
    pub lead_delegates: bool,
}

impl FrameworkRules for AgileFlowRules {
    fn identity(&self, name: &AgentName) -> Option<String> {
        // A name with a space or a colon is another framework's.
        if name.contains([' ', ':']) {
            return None;
        }
        Some(identity(name))
    }

    fn other_names(&self, name: &AgentName) -> Vec<AgentName> {
        if !names::has_prefix(name) {
            return Vec::new();
        }
        vec![
            names::in_stories(name).into(),
            names::in_registry(name).into(),
        ]
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::LeadImplements && self.lead_delegates
    }
}
