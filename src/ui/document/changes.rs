//! What a gate's page says of the changes in its wave.

use ratatui::text::Span;

use super::{Describer, Document};
use crate::insight::gate_scope;
use crate::model::{Gate, Team, count};

impl Describer<'_> {
    pub(super) fn add_changes(&self, document: &mut Document, team: &Team, gate: &Gate) {
        let Some(changes) = self.state.changes_of(team.id) else {
            return;
        };
        let summary = changes.summary(&gate_scope(team, gate));
        let key = self.state.keymap.first("changes");
        let line = if summary.files == 0 {
            Span::styled("none", self.theme.faint)
        } else if summary.reviewed == summary.files {
            Span::styled(format!("✓ {summary} · {key} shows them"), self.theme.good)
        } else {
            Span::styled(
                format!("○ {summary} · {key} shows them"),
                self.theme.attention,
            )
        };
        document.add("Changes", line);
        if summary.unexplained > 0 {
            let files = count(summary.unexplained, "file");
            document.add("Changes", format!("{files} whose author is not known"));
        }
        if let Some(caveat) = changes.caveat() {
            document.add("Changes", Span::styled(caveat, self.theme.faint));
        }
    }
}
