//! `convoy.db`: the convoy that ran last, and what is left open by any.

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::entries::Series;
use super::record;
use super::roster::{self, Roster};
use super::stalls::Stall;
use super::verdicts::{Verdict, Verdicts};
use crate::files::{Fault, Object, Tables, process};
use crate::model::{
    Digest, Fact, MemberState, Message, MessageKey, Route, Snapshot, Task, TaskStatus, TeamId,
    Text, Time,
};
use crate::sources::fields::Fields;

/// The engine beats every ten seconds, and OpenCastle gives it up after this long.
const SILENCE: Duration = Duration::from_secs(60);
const NO_VERDICT: &str = "the convoy engine takes no verdict from a person";

#[derive(Default)]
pub struct State {
    pub schema: i64,
    pub stalls: Vec<Stall>,
    lock: Option<Lock>,
    facts: Vec<Fact>,
    jobs: Vec<Job>,
    events: Vec<Message>,
    verdicts: Verdicts,
}

struct Lock {
    pid: u32,
    heartbeat: Time,
}

struct Job {
    /// Without a source, which is set when it is shown.
    task: Task,
    model: Option<Text>,
    worktree: Option<Text>,
}

pub fn read(tables: &Tables) -> Result<State, Fault> {
    let lock = |row: &Object| {
        Some(Lock {
            pid: row.number("pid")?,
            heartbeat: row.time(&["last_heartbeat"])?,
        })
    };
    let mut state = State {
        schema: tables.version()?,
        lock: tables.rows("engine_lock", "", [], lock)?.pop(),
        ..State::default()
    };
    // An old convoy may have been resumed, so the last event counts for more than the last row.
    let last = |table, column| {
        tables.rows(table, "ORDER BY rowid DESC LIMIT 1", [], |row| {
            row.text(column).map(String::from)
        })
    };
    let Some(convoy) = last("convoy", "id")?
        .into_iter()
        .chain(last("event", "convoy_id")?)
        .next_back()
    else {
        return Ok(state);
    };
    state.facts = tables
        .rows("convoy", "WHERE id = ?1", [&convoy], |row| Some(facts(row)))?
        .concat();
    state.jobs = tables.rows(
        "task",
        "WHERE convoy_id = ?1 ORDER BY rowid",
        [&convoy],
        job,
    )?;
    state.events = tables.rows(
        "event",
        "WHERE convoy_id = ?1 ORDER BY rowid",
        [&convoy],
        |row| {
            let written = row.text("data").unwrap_or_default();
            let data = Object::parse(&written).unwrap_or_default();
            let key = MessageKey {
                time: row.time(&["created_at"]).unwrap_or_default(),
                place: row.number("id")?,
            };
            state.verdicts.extend(Verdict::of_event(row, &data));
            record::engine_event(key, row, &data)
        },
    )?;
    state.verdicts.extend(
        tables
            .rows(
                "task",
                "WHERE convoy_id = ?1 AND status = 'done'",
                [&convoy],
                |row| Some(Verdict::of_done(row)),
            )?
            .into_iter()
            .flatten(),
    );

    state.stalls = stalls(tables, &convoy, &state.jobs)?;
    Ok(state)
}

/// Of every convoy. A task that has since succeeded, in the same convoy or a rerun of it, needs nobody.
fn stalls(tables: &Tables, convoy: &str, jobs: &[Job]) -> Result<Vec<Stall>, Fault> {
    let namesakes = "WHERE name = (SELECT name FROM convoy WHERE id = ?1)";
    let runs: HashSet<Text> = tables
        .rows("convoy", namesakes, [convoy], |row| row.label(&["id"]))?
        .into_iter()
        .collect();
    let done: HashSet<&Text> = jobs
        .iter()
        .filter(|job| !job.task.status.is_open())
        .map(|job| &job.task.id)
        .collect();
    let read = |series, row: &Object| {
        let run = row.label(&["convoy_id"])?;
        let stall = stall(series, row, run == convoy)?;
        let is_past = runs.contains(&run) && done.contains(&roster::task_id(&stall.task));
        (!is_past).then_some(stall)
    };
    let disputes = tables.rows("task", "WHERE status = 'disputed'", [], |row| {
        read(Series::Disputes, row)
    })?;
    Ok([
        disputes,
        tables.rows("dlq", "", [], |row| read(Series::Failures, row))?,
    ]
    .concat())
}

fn facts(row: &Object) -> Vec<Fact> {
    let columns = [
        ("Convoy", "name"),
        ("Convoy status", "status"),
        ("Branch", "branch"),
        ("Tokens", "total_tokens"),
    ];
    row.facts(&columns).collect()
}

fn job(row: &Object) -> Option<Job> {
    let id = roster::task_id(&row.text("id")?);
    let word = row.text("status").unwrap_or_default().to_lowercase();
    let status = match &*word {
        "assigned" => TaskStatus::InProgress,
        "gate-failed" | "hook-failed" | "review-blocked" | "timed-out" => TaskStatus::Failed,
        // A skipped task is one that could not start, and it is still to be done.
        "disputed" | "skipped" | "wait-for-input" => TaskStatus::Blocked,
        word => TaskStatus::from_word(word).unwrap_or(TaskStatus::Pending),
    };
    let list = |column| -> Vec<Text> {
        let items: Vec<String> =
            serde_json::from_str(&row.text(column).unwrap_or_default()).unwrap_or_default();
        items.iter().map(|item| Text::line(item)).collect()
    };
    let prompt = row.prose(&["prompt"]).unwrap_or_default();
    // A retry puts the last attempt's errors before the prompt.
    let title = Some(prompt.headline())
        .filter(|title| !title.is_empty() && !title.starts_with("Previous attempt"));
    let columns = [
        ("Engine status", "status"),
        ("Model", "model"),
        ("Retries", "retries"),
        ("Review", "review_level"),
        ("Tokens", "total_tokens"),
    ];
    let facts = row.facts(&columns).filter(|fact| fact.value != "0");
    let output = row
        .prose(&["output"])
        .filter(|_| status.is_open())
        .map(|output| Fact::new("Output", output.headline()));
    let task = Task {
        description: prompt,
        owner: row.label(&["agent"]),
        blocked_by: list("depends_on")
            .iter()
            .map(|id| roster::task_id(id))
            .collect(),
        wave: row
            .number::<u32>("phase")
            .map(|phase| phase.saturating_add(1)),
        files: list("files"),
        criteria: list("gates"),
        facts: facts.chain(output).collect(),
        started: row.time(&["started_at"]),
        finished: row.time(&["finished_at"]),
        ..Task::new(id.clone(), TeamId(Digest(0)), title.unwrap_or(id), status)
    };
    Some(Job {
        task,
        model: row.label(&["model"]),
        worktree: row.label(&["worktree"]),
    })
}

/// From a disputed row of `task`, or a row of `dlq`.
fn stall(series: Series, row: &Object, is_current: bool) -> Option<Stall> {
    let task = row.label(&["task_id", "id"])?;
    let id = row.label(&[if series == Series::Disputes {
        "dispute_id"
    } else {
        "id"
    }]);
    Some(Stall {
        series,
        id: id.unwrap_or_else(|| format!("dispute-{task}").into()),
        task,
        agent: row.label(&["agent"]),
        cause: row.label(&["failure_type"]),
        attempts: row.label(&["attempts", "panel_attempts"]),
        time: row.time(&["created_at", "started_at"]),
        detail: row.prose(&["error_output", "prompt"]).unwrap_or_default(),
        is_open: row.flag("resolved") != Some(true),
        is_current,
    })
}

impl State {
    /// A row that says `running` proves nothing: an engine that is killed leaves it so.
    pub fn is_live(&self, now: Time) -> bool {
        let exists = |pid| !process::is_observable() || process::start_time(pid).is_some();
        self.lock
            .as_ref()
            .is_some_and(|lock| now - lock.heartbeat < SILENCE && exists(lock.pid))
    }

    pub fn add_to(&self, sheet: &mut Snapshot, roster: &mut Roster, team: TeamId, is_live: bool) {
        sheet.facts.extend(self.facts.iter().cloned());
        let state = if is_live { "running" } else { "not running" };
        let heartbeat = self.lock.iter().map(|lock| {
            format!(
                ", pid {}, last heartbeat {}",
                lock.pid,
                lock.heartbeat.rfc3339()
            )
        });
        sheet.facts.push(Fact::new(
            "Engine",
            format!("{state}{}", heartbeat.collect::<String>()),
        ));
        sheet.mail.extend(self.events.iter().cloned());
        sheet
            .gates
            .extend(self.verdicts.gates(team, &Route::Nowhere(NO_VERDICT)));

        let places: HashMap<Text, usize> = sheet
            .tasks
            .iter()
            .map(|task| task.id.clone())
            .zip(0..)
            .collect();
        for Job {
            task,
            model,
            worktree,
        } in &self.jobs
        {
            let shown = Arc::new(Task {
                source: team,
                ..task.clone()
            });
            // The engine knows better than the lead's checkpoint.
            match places.get(&task.id) {
                Some(&place) => sheet.tasks[place] = shown,
                None => sheet.tasks.push(shown),
            }
            let Some(name) = &task.owner else { continue };
            let member = roster.see(name, task.started.max(task.finished), model.clone());
            if is_live && task.status == TaskStatus::InProgress {
                (member.state, member.activity, member.worktree) =
                    (MemberState::Working, task.label().into(), worktree.clone());
            } else if is_live && member.state == MemberState::Unknown {
                member.state = MemberState::Idle;
            }
        }
    }
}
