//! Writes teams' history: the members, tasks, requests and messages that the client will delete.

use std::sync::Arc;

use rusqlite::{Params, Transaction, TransactionBehavior, params};

use super::Journal;
use crate::model::{
    AgentName, Difference, Heading, Member, Message, Request, RequestId, RequestKind, Role, RunId,
    Task, TaskId, TeamInfo, Time, Work,
};

/// Small transactions let another process's decision in between them.
const ROWS_PER_TRANSACTION: usize = 2_000;

/// One row to write or delete.
enum Row<'a> {
    Run(&'a TeamInfo),
    Member(&'a Member),
    Subagent {
        parent: &'a AgentName,
        subagent: &'a Member,
    },
    UnattributedWork(&'a [Arc<Work>]),
    Task(&'a Task),
    RemovedTask(&'a TaskId),
    Request(&'a Request),
    ClosedRequest(&'a RequestId),
    InboxMessage(&'a Message),
    TranscriptMessage(&'a Message),
}

impl Journal {
    /// Writing the same history again, after a failure part of the way through, does no harm.
    pub fn record(&mut self, history: &[(RunId, Difference)], now: Time) -> anyhow::Result<()> {
        // A large team's first reading has too many rows to list at once.
        let mut rows = history
            .iter()
            .flat_map(|(run, difference)| rows_of(difference).map(|row| (*run, row)));
        loop {
            let batch: Vec<_> = rows.by_ref().take(ROWS_PER_TRANSACTION).collect();
            if batch.is_empty() {
                return Ok(());
            }
            self.record_in_one_transaction(&batch, now)?;
        }
    }

    fn record_in_one_transaction(
        &mut self,
        rows: &[(RunId, Row)],
        now: Time,
    ) -> anyhow::Result<()> {
        let transaction = self
            .connect()?
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for of_one_run in rows.chunk_by(|a, b| a.0 == b.0) {
            let writer = RunWriter {
                transaction: &transaction,
                run: of_one_run[0].0.to_string(),
                now,
            };
            for (_, row) in of_one_run {
                writer.write(row)?;
            }
            writer.execute(
                "UPDATE runs SET recorded = ? WHERE id = ?",
                params![now.0, writer.run],
            )?;
        }
        Ok(transaction.commit()?)
    }
}

fn rows_of(difference: &Difference) -> impl Iterator<Item = Row<'_>> {
    let mut rows = Vec::new();
    if let Some(info) = &difference.info {
        rows.push(Row::Run(info));
    }
    if let Some(work) = &difference.unattributed_work {
        rows.push(Row::UnattributedWork(work));
    }
    rows.extend(difference.members.iter().map(Row::Member));
    for (parent, subagent) in &difference.subagents {
        rows.push(Row::Subagent { parent, subagent });
    }
    rows.extend(difference.removed_tasks.iter().map(Row::RemovedTask));
    for task in &difference.tasks {
        rows.push(Row::Task(task));
    }
    for request in &difference.requests {
        // A reply needs no answer, and is kept as a message.
        if request.is_answerable() && request.kind != RequestKind::Reply {
            rows.push(Row::Request(request));
        }
    }
    rows.extend(difference.closed_requests.iter().map(Row::ClosedRequest));
    let messages = &difference.messages;
    let from_inboxes = messages.from_inboxes.iter();
    let from_transcripts = messages.from_transcripts.iter();
    rows.into_iter()
        .chain(from_inboxes.map(|message| Row::InboxMessage(message)))
        .chain(from_transcripts.map(|message| Row::TranscriptMessage(message)))
}

/// Writes the rows of one run.
struct RunWriter<'a> {
    transaction: &'a Transaction<'a>,
    run: String,
    now: Time,
}

impl RunWriter<'_> {
    fn execute(&self, sql: &str, values: impl Params) -> anyhow::Result<()> {
        self.transaction.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    fn write(&self, row: &Row) -> anyhow::Result<()> {
        match *row {
            Row::Run(info) => self.write_run(info),
            Row::Member(member) => self.write_member(member),
            Row::Subagent { parent, subagent } => self.write_subagent(parent, subagent),
            Row::UnattributedWork(work) => self.execute(
                "INSERT OR REPLACE INTO unattributed_work VALUES (?, ?)",
                params![self.run, serde_json::to_string(work)?],
            ),
            Row::Task(task) => self.write_task(task),
            Row::RemovedTask(id) => self.execute(
                "DELETE FROM tasks WHERE run = ? AND id = ?",
                params![self.run, id.as_str()],
            ),
            Row::Request(request) => self.write_request(request),
            Row::ClosedRequest(id) => self.execute(
                "UPDATE requests SET closed = ? WHERE run = ? AND id = ?",
                params![self.now.0, self.run, id.as_str()],
            ),
            Row::InboxMessage(message) => self.write_message(message, true),
            Row::TranscriptMessage(message) => self.write_message(message, false),
        }
    }

    /// A title and a branch are kept when they are no longer known, as after the transcript has gone.
    fn write_run(&self, info: &TeamInfo) -> anyhow::Result<()> {
        // A session's title is often its first prompt, and nothing said in a session is recorded.
        let heading = if info.role == Role::Team {
            &info.heading
        } else {
            &Heading::default()
        };
        self.execute(
            "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET
                 name = ?2, project = ?3, started = ?4, had_teammates = ?5, recorded = ?6, client = ?7,
                 title = coalesce(?8, title), branch = coalesce(?9, branch)",
            params![
                self.run,
                info.name.as_str(),
                info.project.as_ref().map(|path| path.to_string_lossy()),
                millis(info.started),
                info.role == Role::Team,
                self.now.0,
                info.system.0,
                heading.title.as_deref(),
                heading.branch.as_deref(),
            ],
        )
    }

    /// What is no longer known is kept: a member that has left is not in the team's file, and a
    /// transcript may not have been read yet.
    fn write_member(&self, member: &Member) -> anyhow::Result<()> {
        self.execute(
            "INSERT INTO members VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
                 role = coalesce(?4, role), model = coalesce(?5, model), joined = coalesce(?6, joined),
                 last_seen = coalesce(?7, last_seen), work = iif(?8 = '[]', work, ?8)",
            params![
                self.run,
                member.name.as_str(),
                member.is_lead,
                member.role.as_deref(),
                member.model.as_deref(),
                millis(member.joined),
                millis(member.last_seen),
                serde_json::to_string(&super::work::entries(member))?,
            ],
        )
    }

    fn write_subagent(&self, parent: &AgentName, subagent: &Member) -> anyhow::Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO subagents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                self.run,
                subagent.name.as_str(),
                parent.as_str(),
                serde_json::to_string(&subagent.subagent_info)?,
                subagent.role.as_deref(),
                subagent.model.as_deref(),
                millis(subagent.joined),
                millis(subagent.last_seen),
                serde_json::to_string(&super::work::entries(subagent))?,
            ],
        )
    }

    fn write_task(&self, task: &Task) -> anyhow::Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO tasks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
                 coalesce(?13, (SELECT started FROM tasks WHERE run = ?1 AND id = ?2)), ?14, ?15,
                 coalesce(?16, (SELECT added FROM tasks WHERE run = ?1 AND id = ?2)))",
            params![
                self.run,
                task.id.as_str(),
                task.title.as_str(),
                task.description.as_str(),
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
                task.completed_by.as_deref(),
                millis(task.added),
            ],
        )
    }

    /// A revision takes the place of the request that it replaces.
    fn write_request(&self, request: &Request) -> anyhow::Result<()> {
        self.execute(
            "DELETE FROM requests WHERE run = ? AND id = ?",
            params![self.run, request.replaces.as_deref()],
        )?;
        self.execute(
            "INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            params![
                self.run,
                request.id.as_str(),
                request.kind.name(),
                request.from.as_deref(),
                request.title.as_str(),
                request.body.as_str(),
                request.since.unwrap_or(self.now).0,
            ],
        )
    }

    fn write_message(&self, message: &Message, was_in_inbox: bool) -> anyhow::Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                self.run,
                message.key.time.0,
                message.key.place.cast_signed(),
                message.from.as_str(),
                message.to.as_deref(),
                message.kind.name(),
                message.text.as_str(),
                was_in_inbox,
            ],
        )
    }
}

fn millis(time: Option<Time>) -> Option<i64> {
    time.map(|time| time.0)
}
