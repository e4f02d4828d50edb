//! Alerts about a person's verdicts.

use super::AlertContext;
use crate::model::{Alert, AlertKind, GateStatus};

/// A gate that the person failed is no longer failed, although nothing was handed in since, or
/// although nobody reviewed what was.
pub fn overruled(context: &AlertContext) -> Vec<Alert> {
    let mut alerts = Vec::new();
    for gate in &context.team.gates {
        let (Some((failed, _)), Some(submitted)) = (&gate.last_failure, gate.submitted) else {
            continue;
        };
        let change = match gate.status {
            GateStatus::Ready | GateStatus::Passed if submitted < *failed => {
                format!("made it {} with no new work", gate.status.name())
            }
            GateStatus::Passed if gate.unreviewed => "passed the new work unreviewed".to_owned(),
            _ => continue,
        };
        let text = format!(
            "Your verdict was undone: you failed {}, and its framework has {change}",
            gate.name
        );
        let episode = format!("{} {}", gate.id, failed.0);
        let alert = Alert::new(AlertKind::Overruled, text, Vec::new(), Vec::new(), &episode);
        alerts.push(context.with_message_to_lead(
            alert,
            "tell the lead",
            "Please go no further until it is fixed.",
        ));
    }
    alerts
}
