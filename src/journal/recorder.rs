//! Writes teams' history on a thread of its own, so that no frame waits for the disk.

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use rusqlite::{Transaction, TransactionBehavior, params};

use super::Journal;
use crate::model::{Change, Changes, Role, Text, Time};

/// Small transactions let a decision in between them.
const ROWS_PER_TRANSACTION: usize = 2_000;

/// Changes, and when they were seen.
type Batch = (Changes, Time);

/// Dropping it waits for what has been handed over to be written.
pub struct Recorder {
    worker: Option<(Sender<Batch>, JoinHandle<()>)>,
    failure: Arc<Mutex<Option<Text>>>,
}

impl Recorder {
    pub fn start(folder: &Path) -> Self {
        let (sender, batches) = mpsc::channel::<Batch>();
        let failure = Arc::new(Mutex::new(None));
        let (mut journal, reported) = (Journal::new(folder), failure.clone());
        let thread = std::thread::spawn(move || {
            while let Ok((mut changes, now)) = batches.recv() {
                changes.extend(batches.try_iter().flat_map(|(more, _)| more));
                let written = journal.record(&changes, now);
                if let Ok(mut reported) = reported.lock() {
                    *reported = written
                        .err()
                        .map(|error| format!("history is not being kept: {error:#}").into());
                }
            }
        });
        Self {
            worker: Some((sender, thread)),
            failure,
        }
    }

    /// Whether a change is of a kind that the journal keeps.
    pub fn keeps(change: &Change) -> bool {
        use Change::{
            Head, Mail, Member, Request, RequestClosed, Task, TaskRemoved, UnattributedWork,
        };
        matches!(
            change,
            Head(_)
                | Member(_)
                | UnattributedWork(_)
                | Task(_)
                | TaskRemoved(_)
                | Request(_)
                | RequestClosed(_)
                | Mail { .. }
        )
    }

    pub fn record(&self, changes: Changes, now: Time) {
        if let Some((sender, _)) = self.worker.as_ref().filter(|_| !changes.is_empty()) {
            _ = sender.send((changes, now));
        }
    }

    /// Why the last write failed, if it did.
    pub fn failure(&self) -> Option<Text> {
        self.failure.lock().ok()?.clone()
    }
}

impl Journal {
    pub fn record(&mut self, changes: &Changes, now: Time) -> anyhow::Result<()> {
        let mut rows = 0;
        let has_room = |(_, change): &(_, Change), _: &_| {
            rows += if let Change::Mail { messages, .. } = change {
                messages.len()
            } else {
                1
            };
            if rows >= ROWS_PER_TRANSACTION {
                rows = 0;
            }
            rows > 0
        };
        changes.chunk_by(has_room).try_for_each(|chunk| {
            let transaction = self
                .connect()?
                .transaction_with_behavior(TransactionBehavior::Immediate)?;
            chunk.iter().try_for_each(|(team, change)| {
                write(&transaction, &team.to_string(), change, now)
            })?;
            for runs in chunk.chunk_by(|a, b| a.0 == b.0) {
                transaction
                    .prepare_cached("UPDATE runs SET recorded = ? WHERE id = ?")?
                    .execute(params![now.0, runs[0].0.to_string()])?;
            }
            Ok(transaction.commit()?)
        })
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            _ = thread.join();
        }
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
                serde_json::to_string(&member.work)?
            ],
        ),
        Change::UnattributedWork(work) => execute(
            "INSERT OR REPLACE INTO unattributed_work VALUES (?, ?)",
            params![run, serde_json::to_string(work)?],
        ),
        Change::Task(task) => execute(
            "INSERT OR REPLACE INTO tasks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
                 coalesce(?13, (SELECT started FROM tasks WHERE run = ?1 AND id = ?2)), ?14)",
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
                millis(task.finished)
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
