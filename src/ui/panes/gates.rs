//! Gates, with a few of each one's failures under it.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::View;
use crate::app::{Drawn, RequestVersion, Row};
use crate::model::{Gate, GateStatus, Team};
use crate::ui::cells::{Cells, clip};

pub fn lines(view: &View, team: &Team, drawn: &mut Drawn) -> Vec<Line<'static>> {
    drawn.requests.extend(
        view.rows
            .iter()
            .filter_map(|row| view.state.request_in(row))
            .map(|(_, verdict)| RequestVersion::new(team.id, verdict)),
    );
    let line = |row: &Row| match row {
        Row::Gate(_, id) => {
            let gate = team.gate(id)?;
            let (glyph, style) = view.theme.gate(gate.status);
            let status = match gate.status {
                GateStatus::Pending | GateStatus::Ready if team.is_held(gate) => {
                    Span::styled("held", view.theme.person)
                }
                _ if gate.unreviewed => Span::styled(gate.label(), view.theme.attention),
                GateStatus::Passed => Span::styled(passer(gate), style),
                _ => Span::styled(gate.label(), style),
            };
            let cells = Cells::new(view.width)
                .column(glyph, 1, style)
                .last(status, 8);
            Some(cells.fill(&gate.name, Style::new()))
        }
        Row::Failure(_, id, subject) => {
            let result = team
                .gate(id)?
                .results
                .iter()
                .find(|result| result.subject == *subject)?;
            let (glyph, style) = view.theme.gate(GateStatus::Failed);
            let subject = team
                .graph
                .task(&subject.clone().into())
                .map_or(subject.to_string(), |node| node.task.tag());
            let times = if result.failures > 1 {
                format!(" ×{}", result.failures)
            } else {
                String::new()
            };
            let cells = Cells::new(view.width).column(&format!("  {glyph}"), 3, style);
            Some(cells.fill(
                &format!("{subject}{times} {}", result.evidence),
                view.theme.faint,
            ))
        }
        Row::Contract(_, name) => {
            let contract = team
                .contracts
                .iter()
                .find(|contract| contract.name == *name)?;
            let missing = contract.missing().count();
            let (word, style) = match missing {
                _ if contract.is_violated => ("violated".to_owned(), view.theme.bad),
                0 => (
                    contract.status.as_deref().unwrap_or("contract").to_owned(),
                    view.theme.faint,
                ),
                _ => (format!("{missing} missing"), view.theme.attention),
            };
            Some(
                Cells::new(view.width)
                    .column("⇄", 1, style)
                    .last(Span::styled(word, style), 8)
                    .fill(name, Style::new()),
            )
        }
        _ => None,
    };
    view.rows
        .iter()
        .map(|row| line(row).unwrap_or_default())
        .collect()
}

/// The row's tick already says that the gate has passed, and the pane is narrow.
fn passer(gate: &Gate) -> String {
    match &gate.passed_by {
        Some(_) if gate.was_passed_by_a_person() => "by a person".to_owned(),
        Some(name) => format!("by {}", clip(name, 12)),
        None => "by no person".to_owned(),
    }
}
