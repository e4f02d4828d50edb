//! Reads the disputes and dead letters in `convoy.db`, and tells which of them still stand.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::convoy_failures::ConvoyFailure;
use super::convoy_list::ConvoyList;
use super::entries::EntryKind;
use crate::files::{Fault, Row, Tables};
use crate::model::{AgentName, RequestId, Text};
use crate::sources::fields::Fields;

/// The statuses of a task that the engine has given up on.
const FAILED: [&str; 5] = [
    "failed",
    "gate-failed",
    "hook-failed",
    "review-blocked",
    "timed-out",
];

/// The last run of one task, among the convoys of one name.
struct LatestRun {
    convoy_id: Text,
    has_failed: bool,
}

/// Reads every dispute, and each task's last dead letter, since the engine adds a letter each time
/// that it gives up. One is closed once its task has moved on, in its own convoy or in a later one of
/// the same name.
pub fn read(
    tables: &Tables,
    convoys: &ConvoyList,
    shown_id: &Text,
) -> Result<Vec<ConvoyFailure>, Fault> {
    let names: HashMap<&Text, &Text> = convoys
        .iter()
        .map(|convoy| (&convoy.id, &convoy.name))
        .collect();
    let key = |convoy_id: &Text, task: Text| {
        let name = names.get(convoy_id).copied().unwrap_or(convoy_id);
        (name.clone(), task)
    };
    let runs = tables.rows("task", "ORDER BY rowid", [], |row| {
        let convoy_id = row.line(&["convoy_id"])?;
        let has_failed = FAILED.contains(&&*row.text("status")?);
        Some((
            key(&convoy_id, row.line(&["id"])?),
            LatestRun {
                convoy_id,
                has_failed,
            },
        ))
    })?;
    let latest_runs: HashMap<_, _> = runs.into_iter().collect();

    let mut failures = IndexMap::new();
    for (kind, table, clause) in [
        (EntryKind::Dispute, "task", "WHERE status = 'disputed'"),
        (EntryKind::Failure, "dlq", "ORDER BY rowid"),
    ] {
        for mut failure in tables.rows(table, clause, [], |row| from_row(kind, row))? {
            let convoy_id = &failure.convoy_id;
            if let Some(run) = latest_runs.get(&key(convoy_id, failure.task.clone())) {
                let is_still_so = kind == EntryKind::Dispute || run.has_failed;
                failure.is_open &= run.convoy_id == *convoy_id && is_still_so;
            }
            failure.is_task_shown = convoy_id == shown_id;
            failures.insert((table, convoy_id.clone(), failure.task.clone()), failure);
        }
    }
    Ok(failures.into_values().collect())
}

/// Reads a dispute from a row of `task`, or a dead letter from a row of `dlq`.
fn from_row(kind: EntryKind, row: &Row) -> Option<ConvoyFailure> {
    let task = row.line(&["task_id", "id"])?;
    let id = match kind {
        EntryKind::Dispute => row.line(&["dispute_id"]),
        EntryKind::Failure => row.line(&["id"]),
    };
    Some(ConvoyFailure {
        kind,
        id: id.map_or_else(|| format!("dispute-{task}").into(), RequestId::from),
        convoy_id: row.line(&["convoy_id"])?,
        task,
        agent: row.line(&["agent"]).map(AgentName::from),
        cause: row.line(&["failure_type"]),
        attempts: row.line(&["attempts", "panel_attempts"]),
        time: row.time(&["created_at", "started_at"]),
        detail: row
            .multiline(&["error_output", "prompt"])
            .unwrap_or_default(),
        is_open: !row.is_true("resolved"),
        is_task_shown: false,
    })
}
