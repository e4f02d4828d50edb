//! Past runs: listing them, reading them back, and pruning them.

use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{Result, TransactionBehavior, params};

use super::Journal;
use super::columns::Columns;
use super::copies;
use crate::model::{
    AgentName, Digest, Heading, Member, MemberState, Message, MessageKey, MessageKind, RequestId,
    RequestKind, RunId, Snapshot, Task, TaskStatus, TeamInfo, Text, Time, Work,
};

/// In a running team, only a recent message can still be on its way from an inbox to a transcript.
const RECENT_MESSAGES: i64 = 500;

#[derive(Clone, Debug)]
pub struct PastRun {
    pub id: RunId,
    /// The name of the client's [`System`](crate::model::System).
    pub client: Text,
    pub name: Text,
    pub heading: Heading,
    pub project: Option<PathBuf>,
    pub started: Option<Time>,
    pub recorded: Time,
}

impl PastRun {
    pub fn purpose(&self) -> &str {
        self.heading.purpose(&self.name)
    }
}

/// A request that no decision answered.
#[derive(Clone, Debug)]
pub struct Unanswered {
    pub id: RequestId,
    pub kind: RequestKind,
    pub from: AgentName,
    pub title: Text,
    pub opened: Time,
    /// `None` when no dashboard saw it go.
    pub closed: Option<Time>,
}

impl Journal {
    /// The runs that had teammates, the newest first.
    pub fn runs(&mut self) -> anyhow::Result<Vec<PastRun>> {
        let query =
            "SELECT * FROM runs WHERE had_teammates ORDER BY coalesce(started, recorded) DESC";
        self.rows(query, [], past_run)
    }

    /// The runs that had no teammates. Only their tasks, requests and decisions are kept.
    pub fn sessions(&mut self) -> anyhow::Result<Vec<PastRun>> {
        self.rows("SELECT * FROM runs WHERE NOT had_teammates", [], past_run)
    }

    pub fn member_count(&mut self, run: RunId) -> anyhow::Result<usize> {
        let query = "SELECT name FROM members WHERE run = ?";
        Ok(self.rows(query, [run.to_string()], |_| Ok(()))?.len())
    }

    /// A run's requests that no decision answered, the oldest first.
    pub fn unanswered(&mut self, run: RunId) -> anyhow::Result<Vec<Unanswered>> {
        let query = "SELECT * FROM requests WHERE run = ?1
                     AND id NOT IN (SELECT request FROM decisions WHERE run = ?1 AND request NOT NULL) ORDER BY opened";
        self.rows(query, [run.to_string()], |row| {
            Ok(Unanswered {
                id: row.id("id")?,
                kind: row.text("kind")?.parse().unwrap_or(RequestKind::Question),
                from: row.id("sender")?,
                title: row.text("title")?,
                opened: row.time("opened")?.unwrap_or_default(),
                closed: row.time("closed")?,
            })
        })
    }

    /// The latest plain messages that were seen in a run's inboxes, the newest first.
    pub fn recent_inbox_messages(&mut self, run: RunId) -> anyhow::Result<Vec<Message>> {
        let query = "SELECT * FROM messages WHERE run = ? AND posted AND kind = 'message' ORDER BY time DESC LIMIT ?";
        self.rows(query, params![run.to_string(), RECENT_MESSAGES], message)
    }

    /// A run's members, tasks, work and messages as they were last recorded, under the given `info`.
    pub fn snapshot(&mut self, run: RunId, info: TeamInfo) -> anyhow::Result<Snapshot> {
        Ok(Snapshot {
            members: self.members(run)?,
            unattributed_work: self.unattributed_work(run)?,
            tasks: self.tasks(run)?.into_iter().map(Arc::new).collect(),
            mail: self.messages(run)?.into_iter().map(Arc::new).collect(),
            ..Snapshot::new(info)
        })
    }

    fn members(&mut self, run: RunId) -> anyhow::Result<Vec<Member>> {
        let query = "SELECT * FROM members WHERE run = ?";
        let members = self.rows(query, [run.to_string()], |row| member(row, run))?;
        let query = "SELECT * FROM subagents WHERE run = ? ORDER BY joined, id";
        let subagents = self.rows(query, [run.to_string()], |row| {
            Ok((row.id("parent")?, subagent(row, run)?))
        })?;
        Ok(super::work::nest(members, subagents))
    }

    fn unattributed_work(&mut self, run: RunId) -> anyhow::Result<Vec<Arc<Work>>> {
        let query = "SELECT work FROM unattributed_work WHERE run = ?";
        let mut rows = self.rows(query, [run.to_string()], |row| row.json("work"))?;
        Ok(rows.pop().unwrap_or_default())
    }

    /// Each message once, the oldest first.
    fn messages(&mut self, run: RunId) -> anyhow::Result<Vec<Message>> {
        let query = "SELECT * FROM messages WHERE run = ? AND posted = ? ORDER BY time";
        let posted = self.rows(query, params![run.to_string(), true], message)?;
        let received = self.rows(query, params![run.to_string(), false], message)?;
        Ok(copies::merge(posted, received))
    }

    pub fn tasks(&mut self, run: RunId) -> anyhow::Result<Vec<Task>> {
        self.rows(
            "SELECT * FROM tasks WHERE run = ?",
            [run.to_string()],
            |row| task(row, run),
        )
    }

    /// Removes all that was kept of these runs, and gives the space back.
    pub fn prune(&mut self, runs: &[RunId]) -> anyhow::Result<()> {
        let Some(journal) = self.existing()? else {
            return Ok(());
        };
        let transaction = journal.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for run in runs.iter().map(RunId::to_string) {
            for table in [
                "members",
                "subagents",
                "unattributed_work",
                "bases",
                "reviewed_files",
                "tasks",
                "messages",
                "requests",
                "decisions",
                "visits",
                "comments",
            ] {
                transaction.execute(&format!("DELETE FROM {table} WHERE run = ?"), [&run])?;
            }
            transaction.execute("DELETE FROM runs WHERE id = ?", [&run])?;
        }
        transaction.commit()?;
        Ok(journal.execute_batch("VACUUM")?)
    }
}

fn past_run(row: &Columns) -> Result<PastRun> {
    Ok(PastRun {
        id: RunId::parse(&row.text("id")?).unwrap_or(RunId(Digest(0))),
        client: row.text("client")?,
        name: row.text("name")?,
        heading: Heading {
            title: row.optional("title")?,
            branch: row.optional("branch")?,
            ..Heading::default()
        },
        project: row.optional("project")?,
        started: row.time("started")?,
        recorded: row.time("recorded")?.unwrap_or_default(),
    })
}

fn member(row: &Columns, run: RunId) -> Result<Member> {
    let member = Member {
        is_lead: row.0.get("is_lead")?,
        role: row.optional("role")?,
        model: row.optional("model")?,
        joined: row.time("joined")?,
        last_seen: row.time("last_seen")?,
        ..Member::new(row.id("name")?, run.part(), MemberState::Gone)
    };
    Ok(super::work::restore(member, row.json("work")?))
}

fn subagent(row: &Columns, run: RunId) -> Result<Member> {
    let subagent = Member {
        subagent_info: row.json("info")?,
        role: row.optional("role")?,
        model: row.optional("model")?,
        joined: row.time("joined")?,
        last_seen: row.time("last_seen")?,
        ..Member::new(row.id("id")?, run.part(), MemberState::Gone)
    };
    Ok(super::work::restore(subagent, row.json("work")?))
}

fn task(row: &Columns, run: RunId) -> Result<Task> {
    let status = row.text("status")?.parse().unwrap_or(TaskStatus::Pending);
    Ok(Task {
        description: row.text("description")?,
        owner: row.optional("owner")?,
        blocked_by: row.json("blocked_by")?,
        files: row.json("files")?,
        wave: row.0.get("wave")?,
        wave_name: row.optional("wave_name")?,
        marked_gate: row.0.get("marked_gate")?,
        verdict: row.text("verdict")?.parse().ok(),
        added: row.time("added")?,
        started: row.time("started")?,
        finished: row.time("finished")?,
        completed_by: row.optional("completed_by")?,
        ..Task::new(row.id("id")?, run.part(), row.text("title")?, status)
    })
}

fn message(row: &Columns) -> Result<Message> {
    let time = row.time("time")?;
    Ok(Message {
        key: MessageKey {
            time: time.unwrap_or_default(),
            place: row.0.get::<_, i64>("id")?.cast_unsigned(),
        },
        time,
        from: row.id("sender")?,
        to: row.optional("recipient")?,
        kind: row.text("kind")?.parse().unwrap_or(MessageKind::Message),
        text: row.text("text")?,
        mark: None,
    })
}
