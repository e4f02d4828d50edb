//! Gates, with a few of each one's failures under it, and then contracts.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::PaneView;
use crate::app::{Drawn, RequestVersion, Row};
use crate::insight;
use crate::model::{CheckState, CheckStatus, Contract, Gate, GateResult, GateStatus, TaskId, Team};
use crate::ui::cells::{RowBuilder, clip};
use crate::ui::theme::badge;

pub fn lines(view: &PaneView, team: &Team, drawn: &mut Drawn) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for row in view.rows {
        if let Some((_, request)) = view.state.request_in(row) {
            drawn.requests.push(RequestVersion::new(team.id, request));
        }
        lines.push(row_line(view, team, row).unwrap_or_default());
    }
    lines
}

/// `None` if what the row stands for no longer exists.
fn row_line(view: &PaneView, team: &Team, row: &Row) -> Option<Line<'static>> {
    match row {
        Row::Gate(_, id) => Some(gate_line(view, team, team.gate(id)?)),
        Row::Failure(_, id, subject) => {
            let results = &team.gate(id)?.results;
            let result = results.iter().find(|result| result.subject == *subject)?;
            Some(failure_line(view, team, result))
        }
        Row::Contract(_, name) => {
            let contract = team.contracts.iter().find(|other| other.name == *name)?;
            Some(contract_line(view, contract))
        }
        _ => None,
    }
}

fn gate_line(view: &PaneView, team: &Team, gate: &Gate) -> Line<'static> {
    let theme = view.theme;
    let is_asked_again =
        gate.status == GateStatus::Failed && insight::is_ready_for_checks(team, gate);
    let shown_status = if is_asked_again {
        GateStatus::Ready
    } else {
        gate.status
    };
    let (glyph, style) = theme.gate(shown_status);
    let awaits_verdict = matches!(gate.status, GateStatus::Pending | GateStatus::Ready);
    let status = if awaits_verdict && team.is_held(gate) {
        Span::styled("held", theme.person)
    } else if shown_status == GateStatus::Ready && team.checks.any_fails() {
        Span::styled("failing", theme.bad)
    } else if is_asked_again {
        Span::styled("asked again", style)
    } else if gate.unreviewed {
        Span::styled(gate.label(), theme.attention)
    } else if gate.status == GateStatus::Passed {
        Span::styled(passed_by(gate), style)
    } else {
        Span::styled(gate.label(), style)
    };
    let row = RowBuilder::new(view.width)
        .column(glyph, 1, style)
        .right(status, 8);
    let checks = checks_mark(view, team, gate);
    // With no room for its word, a tick beside "failed" would seem to contradict it.
    let row = if shown_status == GateStatus::Failed {
        row.right(checks, 12)
    } else {
        row.right_or_glyph(checks, 12)
    };
    row.fill(&gate.name, Style::new())
}

/// For a gate whose work is done: the check that most needs a look, or that all have passed.
fn checks_mark(view: &PaneView, team: &Team, gate: &Gate) -> Span<'static> {
    if !matches!(gate.status, GateStatus::Ready | GateStatus::Failed) {
        return Span::default();
    }
    let urgency = |state: &&CheckState| match state.status() {
        CheckStatus::Failed => 0,
        CheckStatus::Running => 1,
        CheckStatus::Stale => 2,
        CheckStatus::Never => 3,
        CheckStatus::Passed => 4,
    };
    let Some(state) = team.checks.relevant().min_by_key(urgency) else {
        return Span::default();
    };
    let name = match state.status() {
        CheckStatus::Passed => "checks",
        _ => &state.check.name,
    };
    badge(
        view.theme.check(state.status()),
        &format!("{} ", clip(name, 10)),
    )
}

/// Leaves out the word "passed", because the row's tick says that and the pane is narrow.
fn passed_by(gate: &Gate) -> String {
    match &gate.passed_by {
        Some(_) if gate.was_passed_by_a_person() => "by you".to_owned(),
        Some(name) => format!("by {}", clip(name, 12)),
        None => "by unknown".to_owned(),
    }
}

fn failure_line(view: &PaneView, team: &Team, result: &GateResult) -> Line<'static> {
    // The subject is a task's id, or else an agent's name.
    let mut text = match team.graph.task(&TaskId::from(result.subject.clone())) {
        Some(node) => node.task.tag(),
        None => result.subject.to_string(),
    };
    if result.failures > 1 {
        text += &format!(" ×{}", result.failures);
    }
    let (glyph, style) = view.theme.gate(GateStatus::Failed);
    RowBuilder::new(view.width)
        .column(&format!("  {glyph}"), 3, style)
        .fill(&format!("{text} {}", result.evidence), view.theme.faint)
}

fn contract_line(view: &PaneView, contract: &Contract) -> Line<'static> {
    let theme = view.theme;
    let missing = contract.missing().count();
    let status = if contract.is_violated {
        Span::styled("violated", theme.bad)
    } else if missing > 0 {
        Span::styled(format!("{missing} missing"), theme.attention)
    } else {
        let word = contract.status.as_deref().unwrap_or("contract");
        Span::styled(word.to_owned(), theme.faint)
    };
    RowBuilder::new(view.width)
        .column("⇄", 1, status.style)
        .right(status, 8)
        .fill(&contract.name, Style::new())
}
