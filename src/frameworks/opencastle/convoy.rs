//! Reads `convoy.db`: the convoy that ran last, and the failures that any convoy left open.

use std::sync::Arc;

use super::convoy_failures::ConvoyFailure;
use super::convoy_list::{self, Convoy, ConvoyList};
use super::engine::EngineLock;
use super::gates::{GateKind, GateResults, Verdict};
use super::roster::Roster;
use super::{failure_rows, messages, names};
use crate::files::{Fault, Object, Row, Tables};
use crate::model::{
    AgentName, Fact, FilePath, MemberState, Message, PartId, RequestId, Route, Snapshot, Task,
    TaskId, TaskStatus, Text, Time,
};
use crate::sources::fields::Fields;

/// Everything that is read from the database.
#[derive(Default)]
pub struct ConvoyState {
    pub schema_version: i64,
    pub failures: Vec<ConvoyFailure>,
    pub lock: Option<EngineLock>,
    pub convoys: ConvoyList,
    /// The name and the tasks of each convoy that its pipeline finished before the shown one.
    earlier_convoys: Vec<(Text, Vec<ConvoyTask>)>,
    /// The id of the convoy that is shown. The fields below are about that convoy.
    shown_id: Option<Text>,
    /// The commands that check the whole convoy.
    pub checks: Vec<Text>,
    pub last_event_id: u64,
    facts: Vec<Fact>,
    tasks: Vec<ConvoyTask>,
    messages: Vec<Message>,
    gate_results: GateResults,
}

/// A row of `task`.
pub struct ConvoyTask {
    pub id: TaskId,
    prompt: Text,
    status: TaskStatus,
    /// Whether the engine's own status is `done`, which means that its checks and review passed.
    is_done: bool,
    /// Whether the engine left it out because another task failed.
    is_skipped: bool,
    /// Whether the engine passed it with no review.
    pub is_auto_passed: bool,
    agent: Option<AgentName>,
    model: Option<Text>,
    worktree: Option<Text>,
    /// Counts from 0.
    phase: Option<u32>,
    depends_on: Vec<TaskId>,
    files: Vec<FilePath>,
    /// The shell commands that must pass, as the JSON array that the database holds.
    pub checks_json: Option<Text>,
    checks: Vec<Text>,
    facts: Vec<Fact>,
    started: Option<Time>,
    finished: Option<Time>,
}

/// A row of `event`.
pub struct ConvoyEvent {
    pub id: u64,
    /// The event's type, such as `task_failed`.
    pub name: Text,
    pub task_id: Option<Text>,
    pub time: Option<Time>,
    /// A JSON object whose fields depend on the type.
    data: String,
}

pub fn read(tables: &Tables) -> Result<ConvoyState, Fault> {
    let mut state = ConvoyState {
        schema_version: tables.user_version()?,
        lock: tables
            .rows("engine_lock", "", [], EngineLock::from_row)?
            .pop(),
        convoys: ConvoyList::read(tables)?,
        ..ConvoyState::default()
    };
    let Some(convoy_id) = last_active_convoy(tables)? else {
        return Ok(state);
    };
    let read_shown = |row: &Row| Some((convoy_facts(row), convoy_list::convoy_checks(row)));
    if let Some((facts, checks)) = tables
        .rows("convoy", "WHERE id = ?1", [&convoy_id], read_shown)?
        .pop()
    {
        state.facts = facts;
        state.checks = checks;
    }

    let of_convoy = "WHERE convoy_id = ?1 ORDER BY rowid";
    state.tasks = tables.rows("task", of_convoy, [&convoy_id], ConvoyTask::from_row)?;
    for event in tables.rows("event", of_convoy, [&convoy_id], ConvoyEvent::from_row)? {
        state.last_event_id = event.id;
        let data = Object::parse(&event.data).unwrap_or_default();
        if let Some(verdict) = Verdict::from_convoy_event(&event, &data) {
            state.gate_results.add(verdict);
        }
        if let Some(message) = messages::from_convoy_event(&event, &data) {
            state.messages.push(message);
        }
    }
    for task in &state.tasks {
        if task.is_done {
            for verdict in Verdict::from_done_task(task) {
                state.gate_results.add(verdict);
            }
        }
    }
    let shown_id = Text::line(&convoy_id);
    if let Some(convoy) = state.convoys.get(&shown_id)
        && let Some(verdict) = Verdict::from_convoy(convoy, &state.checks)
    {
        state.gate_results.add(verdict);
    }
    for convoy in state.convoys.done_before(&shown_id) {
        let tasks = tables.rows(
            "task",
            of_convoy,
            [convoy.id.as_str()],
            ConvoyTask::from_row,
        )?;
        state.earlier_convoys.push((convoy.name.clone(), tasks));
    }
    state.failures = failure_rows::read(tables, &state.convoys, &shown_id)?;
    state.shown_id = Some(shown_id);
    Ok(state)
}

/// An old convoy may have been resumed, so the convoy of the last event wins over the newest convoy.
fn last_active_convoy(tables: &Tables) -> Result<Option<String>, Fault> {
    let in_last_row = |table, column| {
        let read = |row: &Row| row.text(column).map(String::from);
        let values = tables.rows(table, "ORDER BY rowid DESC LIMIT 1", [], read);
        values.map(|mut values| values.pop())
    };
    let newest = in_last_row("convoy", "id")?;
    Ok(in_last_row("event", "convoy_id")?.or(newest))
}

fn convoy_facts(row: &Row) -> Vec<Fact> {
    const FACTS: [(&str, &str); 4] = [
        ("Convoy", "name"),
        ("Convoy status", "status"),
        ("Branch", "branch"),
        ("Tokens", "total_tokens"),
    ];
    row.facts(&FACTS).collect()
}

impl ConvoyEvent {
    fn from_row(row: &Row) -> Option<Self> {
        Some(Self {
            id: row.integer("id")?,
            name: row.line(&["type"])?,
            task_id: row.line(&["task_id"]),
            time: row.time(&["created_at"]),
            data: row.text("data").unwrap_or_default().into_owned(),
        })
    }
}

impl ConvoyTask {
    fn from_row(row: &Row) -> Option<Self> {
        const FACTS: [(&str, &str); 5] = [
            ("Engine status", "status"),
            ("Model", "model"),
            ("Retries", "retries"),
            ("Review", "review_level"),
            ("Tokens", "total_tokens"),
        ];
        let engine_status = row.text("status").unwrap_or_default();
        let status = task_status(&engine_status);
        let mut facts: Vec<Fact> = row.facts(&FACTS).collect();
        facts.retain(|fact| fact.value != "0");
        if status.is_open()
            && let Some(output) = row.multiline(&["output"])
        {
            facts.push(Fact::new("Output", output.headline()));
        }
        let depends_on = json_list(row, "depends_on");
        Some(Self {
            id: names::task_id(&row.text("id")?),
            prompt: row.multiline(&["prompt"]).unwrap_or_default(),
            status,
            is_done: engine_status == "done",
            is_skipped: engine_status == "skipped",
            is_auto_passed: row.text("review_level").as_deref() == Some("auto-pass"),
            agent: row.line(&["agent"]).map(AgentName::from),
            model: row.line(&["model"]),
            worktree: row.line(&["worktree"]),
            phase: row.integer("phase"),
            depends_on: depends_on.iter().map(|id| names::task_id(id)).collect(),
            files: json_list(row, "files")
                .into_iter()
                .map(FilePath::from)
                .collect(),
            checks_json: row.line(&["gates"]).filter(|json| *json != "[]"),
            checks: json_list(row, "gates"),
            facts,
            started: row.time(&["started_at"]),
            finished: row.time(&["finished_at"]),
        })
    }

    /// A task has no title of its own, so the first line of its prompt serves as one.
    fn title(&self) -> Text {
        let headline = self.prompt.headline();
        // On a retry the engine puts the last attempt's errors before the prompt.
        if headline.is_empty() || headline.starts_with("Previous attempt") {
            self.id.to_text()
        } else {
            headline
        }
    }

    fn to_task(&self, part: PartId, earlier_waves: u32) -> Task {
        Task {
            description: self.prompt.clone(),
            owner: self.agent.clone(),
            blocked_by: self.depends_on.clone(),
            wave: self
                .phase
                .map(|phase| phase.saturating_add(1).saturating_add(earlier_waves)),
            files: self.files.clone(),
            criteria: self.checks.clone(),
            facts: self.facts.clone(),
            started: self.started,
            finished: self.finished,
            is_authoritative: true,
            ..Task::new(self.id.clone(), part, self.title(), self.status)
        }
    }
}

fn task_status(engine_status: &str) -> TaskStatus {
    match &*engine_status.to_lowercase() {
        "assigned" => TaskStatus::InProgress,
        "gate-failed" | "hook-failed" | "review-blocked" | "timed-out" => TaskStatus::Failed,
        // A skipped task is one that could not start, and it is still to be done.
        "disputed" | "skipped" | "wait-for-input" => TaskStatus::Blocked,
        word => TaskStatus::from_word(word).unwrap_or(TaskStatus::Pending),
    }
}

/// Reads a column that holds a JSON array of strings.
fn json_list(row: &Row, column: &str) -> Vec<Text> {
    let json = row.text(column).unwrap_or_default();
    let items: Vec<String> = serde_json::from_str(&json).unwrap_or_default();
    items.iter().map(|item| Text::line(item)).collect()
}

impl ConvoyState {
    pub fn is_engine_running(&self, now: Time) -> bool {
        self.lock.as_ref().is_some_and(|lock| lock.is_running(now))
    }

    pub fn shown(&self) -> Option<&Convoy> {
        self.convoys.get(self.shown_id.as_ref()?)
    }

    pub fn skipped_tasks(&self) -> Vec<TaskId> {
        let skipped = self.tasks.iter().filter(|task| task.is_skipped);
        skipped.map(|task| task.id.clone()).collect()
    }

    /// The engine looks for pending tasks each time that the running tasks have ended.
    pub fn has_running_task(&self) -> bool {
        self.tasks
            .iter()
            .any(|task| task.status == TaskStatus::InProgress)
    }

    /// Whether a check on the convoy or on one of its tasks has yet to be run.
    fn has_checks_to_come(&self) -> bool {
        let awaits_own_checks =
            |task: &ConvoyTask| task.status.is_open() && !task.checks.is_empty();
        let has_ended = self.shown().is_some_and(|convoy| convoy.was_checked());
        (!self.checks.is_empty() && !has_ended) || self.tasks.iter().any(awaits_own_checks)
    }

    pub fn failure(&self, id: &RequestId) -> Option<&ConvoyFailure> {
        self.failures.iter().find(|failure| failure.id == *id)
    }

    /// Adds everything but the failures, which `ConvoyRequests` turns into requests.
    pub fn add_to(
        &self,
        snapshot: &mut Snapshot,
        roster: &mut Roster,
        part: PartId,
        is_running: bool,
    ) {
        let progress = self
            .shown()
            .and_then(|convoy| self.convoys.pipeline_progress(convoy));
        snapshot.facts.extend(progress.clone());
        snapshot.facts.extend(self.facts.iter().cloned());
        snapshot.facts.push(self.engine_fact(is_running));
        snapshot
            .mail
            .extend(self.messages.iter().cloned().map(Arc::new));
        let route = Route::Nowhere("OpenCastle decides a convoy's gates by itself");
        let unfinished = self.has_checks_to_come().then_some(GateKind::ConvoyChecks);
        snapshot
            .gates
            .extend(self.gate_results.gates(part, &route, unfinished));

        let earlier_waves = self.add_earlier_convoys(snapshot, part);
        for row in &self.tasks {
            let mut task = row.to_task(part, earlier_waves);
            if let (Some(convoy), Some(progress)) = (self.shown(), &progress) {
                task.wave_name = Some(format!("{} ({})", convoy.name, progress.value).into());
            }
            if row.is_skipped {
                task.waits_for = Some("a new convoy, since OpenCastle skipped it".into());
            } else if row.status == TaskStatus::InProgress && !is_running {
                task.waits_for = Some("the convoy to be resumed".into());
            }
            if let Some(name) = &row.agent {
                let member = roster.add(name, row.started.max(row.finished), row.model.clone());
                if is_running && row.status == TaskStatus::InProgress {
                    member.state = MemberState::Working;
                    member.activity = task.label().into();
                    member.worktree = row.worktree.clone();
                } else if is_running && member.state == MemberState::Unknown {
                    member.state = MemberState::Idle;
                }
            }
            // The engine's record of a task replaces the one in the lead's checkpoint.
            snapshot.tasks.insert(Arc::new(task));
        }
    }

    /// Adds their tasks, with the waves numbered on from one convoy to the next. Returns the last wave.
    fn add_earlier_convoys(&self, snapshot: &mut Snapshot, part: PartId) -> u32 {
        let mut last_wave = 0;
        for (name, rows) in &self.earlier_convoys {
            let earlier_waves = last_wave;
            for row in rows {
                let mut task = row.to_task(part, earlier_waves);
                task.wave_name = Some(name.clone());
                last_wave = last_wave.max(task.wave.unwrap_or_default());
                snapshot.tasks.insert(Arc::new(task));
            }
        }
        last_wave
    }

    fn engine_fact(&self, is_running: bool) -> Fact {
        let mut text = String::from(if is_running { "running" } else { "not running" });
        if let Some(EngineLock { pid, heartbeat }) = &self.lock {
            text += &format!(", pid {pid}, last heartbeat {}", heartbeat.rfc3339());
        }
        Fact::new("Engine", text)
    }
}
