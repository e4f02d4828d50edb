//! The alert for a hook that is installed and does not run.

use super::AlertContext;
use crate::model::{AgentName, Alert, AlertKind, listed};

/// One alert for all the members whose calls have run without the hook seeing them.
pub fn hook_silent(context: &AlertContext) -> Vec<Alert> {
    let members: Vec<AgentName> = context
        .team
        .members
        .iter()
        .filter(|member| member.controls.hook_is_silent)
        .map(|member| member.name.clone())
        .collect();
    if members.is_empty() {
        return Vec::new();
    }
    let text = format!(
        "Plan review is off: Claude Code is not running wavedeck's hook for {}. `wavedeck doctor` \
         lists the causes",
        listed(&members)
    );
    vec![Alert::new(
        AlertKind::HookSilent,
        text,
        Vec::new(),
        members,
        "",
    )]
}
