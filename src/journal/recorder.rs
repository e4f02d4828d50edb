//! Writes teams' history: the members, tasks, requests and messages that the client will delete.

use rusqlite::{Transaction, TransactionBehavior, params};

use super::Journal;
use crate::model::{Change, Changes, PartId, Role, Time};

/// Small transactions let another process's decision in between them.
const ROWS_PER_TRANSACTION: usize = 2_000;

/// Whether a change is of a kind that the journal keeps.
pub fn is_recorded(change: &Change) -> bool {
    matches!(
        change,
        Change::Head(_)
            | Change::Member(_)
            | Change::UnattributedWork(_)
            | Change::Task(_)
            | Change::TaskRemoved(_)
            | Change::Request(_)
            | Change::RequestClosed(_)
            | Change::Mail { .. }
    )
}

impl Journal {
    /// Writing the same changes again, after a failure part of the way through, does no harm.
    pub fn record(&mut self, changes: &Changes, now: Time) -> anyhow::Result<()> {
        let mut start = 0;
        let mut rows = 0;
        for (index, (_, change)) in changes.iter().enumerate() {
            rows += match change {
                Change::Mail { messages, .. } => messages.len(),
                _ => 1,
            };
            if rows >= ROWS_PER_TRANSACTION || index + 1 == changes.len() {
                self.record_at_once(&changes[start..=index], now)?;
                start = index + 1;
                rows = 0;
            }
        }
        Ok(())
    }

    fn record_at_once(&mut self, changes: &[(PartId, Change)], now: Time) -> anyhow::Result<()> {
        let transaction = self
            .connect()?
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for of_one_run in changes.chunk_by(|a, b| a.0 == b.0) {
            let run = of_one_run[0].0.run().to_string();
            for (_, change) in of_one_run {
                write(&transaction, &run, change, now)?;
            }
            transaction
                .prepare_cached("UPDATE runs SET recorded = ? WHERE id = ?")?
                .execute(params![now.0, run])?;
        }
        Ok(transaction.commit()?)
    }
}

fn write(transaction: &Transaction, run: &str, change: &Change, now: Time) -> anyhow::Result<()> {
    let execute = |sql: &str, values: &[&dyn rusqlite::ToSql]| {
        anyhow::Ok(_ = transaction.prepare_cached(sql)?.execute(values)?)
    };
    let millis = |time: Option<Time>| time.map(|time| time.0);
    match change {
        Change::Head(head) => {
            let project = head.project.as_ref().map(|project| project.to_string_lossy());
            execute(
                "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)",
                params![run, &*head.name, project, millis(head.started), head.role == Role::Team, now.0],
            )
        }
        // A member that has left is no longer in the team's file, and a transcript may not have been read yet.
        Change::Member(member) => execute(
            "INSERT INTO members VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
                 role = coalesce(?4, role), model = coalesce(?5, model), joined = coalesce(?6, joined),
                 last_seen = coalesce(?7, last_seen), work = iif(?8 = '[]', work, ?8)",
            params![
                run,
                &*member.name,
                member.is_lead,
                member.role.as_deref(),
                member.model.as_deref(),
                millis(member.joined),
                millis(member.last_seen),
                serde_json::to_string(&super::work::entries(member))?
            ],
        ),
        Change::UnattributedWork(work) => execute(
            "INSERT OR REPLACE INTO unattributed_work VALUES (?, ?)",
            params![run, serde_json::to_string(work)?],
        ),
        Change::Task(task) => execute(
            "INSERT OR REPLACE INTO tasks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
                 coalesce(?13, (SELECT started FROM tasks WHERE run = ?1 AND id = ?2)), ?14, ?15)",
            params![
                run,
                &*task.id,
                &*task.title,
                &*task.description,
                task.status.name(),
                task.owner.as_deref(),
                serde_json::to_string(&task.blocked_by)?,
                serde_json::to_string(&task.files)?,
                task.wave,
                task.wave_name.as_deref(),
                task.marked_gate,
                task.verdict.map(|verdict| verdict.name()),
                millis(task.started),
                millis(task.finished),
                task.completed_by.as_deref()
            ],
        ),
        Change::TaskRemoved(id) => execute("DELETE FROM tasks WHERE run = ? AND id = ?", params![run, &**id]),
        Change::Mail { messages, fleeting } => messages.iter().try_for_each(|message| {
            execute(
                "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    run,
                    message.key.time.0,
                    message.key.place.cast_signed(),
                    &*message.from,
                    message.to.as_deref(),
                    message.kind.name(),
                    &*message.text,
                    fleeting,
                ],
            )
        }),
        Change::Request(request) if request.is_answerable() => {
            execute(
                "DELETE FROM requests WHERE run = ? AND id = ?",
                params![run, request.replaces.as_deref()],
            )?;
            execute(
                "INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
                params![
                    run,
                    &*request.id,
                    request.kind.name(),
                    request.from.as_deref(),
                    &*request.title,
                    &*request.body,
                    request.since.unwrap_or(now).0,
                ],
            )
        }
        Change::RequestClosed(id) => {
            execute("UPDATE requests SET closed = ? WHERE run = ? AND id = ?", params![now.0, run, &**id])
        }
        _ => Ok(()),
    }
}
