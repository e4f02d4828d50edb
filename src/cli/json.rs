//! The shape of `status --json`, which scripts rely on. Fields may be added, never changed.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::{
    AgentName, Alert, Board, Contract, Criterion, Fact, FilePath, Gate, Holding, Member, Problem,
    Request, Signal, System, TaskId, TaskNode, TaskStatus, Team, TeamState, Text, Time, Tokens,
    Unattributed,
};

pub const SCHEMA: u32 = 1;

pub fn print(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

pub fn path(path: &Path) -> Text {
    Text::line(&path.to_string_lossy())
}

#[derive(Serialize)]
pub struct Status<'a> {
    schema: u32,
    teams: Vec<TeamJson<'a>>,
    problems: Vec<Value>,
}

impl<'a> Status<'a> {
    pub fn of(board: &'a Board) -> Self {
        Self {
            schema: SCHEMA,
            teams: board.teams.iter().map(|found| team(found)).collect(),
            problems: board.problems.iter().map(problem).collect(),
        }
    }
}

/// What the user's command is given.
#[derive(Serialize)]
pub struct Announced<'a> {
    team: &'a Text,
    project: Option<Text>,
    #[serde(flatten)]
    request: Value,
}

impl<'a> Announced<'a> {
    pub fn of(team: &'a Team, announced: &Request) -> Self {
        Self {
            team: &team.name,
            project: team.project.as_deref().map(path),
            request: request(team, announced),
        }
    }
}

#[derive(Serialize)]
struct TeamJson<'a> {
    name: &'a Text,
    id: String,
    project: Option<Text>,
    state: TeamState,
    sources: Vec<System>,
    holding: bool,
    signal: Option<Signal>,
    members: Vec<Value>,
    unattributed: Option<Value>,
    tasks: Vec<TaskJson<'a>>,
    waves: Vec<Value>,
    critical_path: Vec<&'a TaskId>,
    gates: Vec<Value>,
    contracts: Vec<Value>,
    requests: Vec<Value>,
    alerts: Vec<Value>,
    facts: &'a [Fact],
    problems: Vec<Value>,
    message_count: usize,
    unread_count: usize,
}

/// Borrowed, since there may be very many.
#[derive(Serialize)]
struct TaskJson<'a> {
    id: &'a TaskId,
    title: &'a Text,
    status: TaskStatus,
    owner: &'a Option<AgentName>,
    wave: u32,
    waiting_on: Vec<&'a TaskId>,
    aliases: &'a [TaskId],
    files: &'a [FilePath],
    criteria: &'a [Text],
    facts: &'a [Fact],
}

fn team(team: &Team) -> TeamJson<'_> {
    let graph = &team.graph;
    let waves = graph.waves.iter().map(|wave| json!({"number": wave.number, "name": wave.name, "total": wave.total, "completed": wave.completed}));
    TeamJson {
        name: &team.name,
        id: team.id.to_string(),
        project: team.project.as_deref().map(path),
        state: team.state,
        sources: team.systems(),
        holding: team.holding == Holding::Plans,
        signal: team.signal,
        members: team.members.iter().map(member).collect(),
        unattributed: unattributed(&team.unattributed),
        tasks: graph.tasks.iter().map(|node| task(team, node)).collect(),
        waves: waves.collect(),
        critical_path: graph
            .critical_path
            .iter()
            .map(|&index| &graph.tasks[index].task.id)
            .collect(),
        gates: team.gates.iter().map(|found| gate(team, found)).collect(),
        contracts: team.contracts.iter().map(contract).collect(),
        requests: team
            .requests
            .iter()
            .map(|found| request(team, found))
            .collect(),
        alerts: team.alerts.iter().map(alert).collect(),
        facts: &team.facts,
        problems: team.problems.iter().map(problem).collect(),
        message_count: team.message_count,
        unread_count: team.unread_count,
    }
}

fn member(member: &Member) -> Value {
    let shutdown = member.shutdown.as_ref().map(|shutdown| json!({"stage": shutdown.stage, "since": shutdown.since.rfc3339(), "cause": shutdown.cause}));
    let words = |text: &Text| Some(text.clone()).filter(|text| !text.is_empty());
    json!({
        "name": member.name, "state": member.state, "tokens": member.tokens.map(tokens), "cost": member.cost, "lead": member.is_lead,
        "role": member.role, "aliases": member.aliases, "model": member.model, "worktree": member.worktree,
        "activity": words(&member.activity), "last_words": words(&member.last_words), "last_seen": member.last_seen.map(Time::rfc3339),
        "files": member.edits().map(|(file, _)| file).collect::<BTreeSet<_>>(), "shutdown": shutdown,
    })
}

fn tokens(tokens: Tokens) -> Value {
    json!({"input": tokens.input, "output": tokens.output, "cache_read": tokens.cache_read, "cache_write": tokens.cache_write})
}

fn unattributed(unattributed: &Unattributed) -> Option<Value> {
    if unattributed.work.is_empty() {
        return None;
    }
    let files: BTreeSet<_> = unattributed
        .work
        .iter()
        .flat_map(|work| work.edits.keys())
        .collect();
    Some(
        json!({"tokens": tokens(unattributed.tokens()), "cost": unattributed.cost, "files": files}),
    )
}

fn task<'a>(team: &'a Team, node: &'a TaskNode) -> TaskJson<'a> {
    let task = &node.task;
    TaskJson {
        id: &task.id,
        title: &task.title,
        status: node.status,
        owner: &task.owner,
        wave: node.wave,
        waiting_on: team
            .graph
            .waiting_on(node)
            .map(|blocker| &blocker.task.id)
            .collect(),
        aliases: &task.aliases,
        files: &task.files,
        criteria: &task.criteria,
        facts: &task.facts,
    }
}

fn gate(team: &Team, gate: &Gate) -> Value {
    json!({
        "id": gate.id, "name": gate.name, "status": gate.status, "task": gate.task, "held": team.is_held(gate), "owner": gate.owner,
        "wave": gate.wave, "unreviewed": gate.unreviewed, "passed_by": gate.passed_by,
        "criteria": criteria(&gate.criteria), "about": gate.about,
    })
}

fn request(team: &Team, request: &Request) -> Value {
    let details = &request.details;
    json!({
        "id": request.id, "kind": request.kind, "from": request.from, "title": request.title, "body": request.body,
        "options": request.options, "held": request.is_answerable(), "since": request.since.map(Time::rfc3339), "multiple": request.several,
        "subagent": details.subagent, "folder": details.folder, "detours": details.detours, "reason": details.reason,
        "warnings": details.warnings, "mode": details.mode,
        "holds_up": Vec::from_iter(team.held_up_by(request).iter().map(|node| &node.task.id)),
    })
}

fn alert(alert: &Alert) -> Value {
    json!({"id": alert.id, "kind": alert.kind, "text": alert.text, "tasks": alert.tasks, "members": alert.members, "count": alert.folded.len().max(1)})
}

fn contract(contract: &Contract) -> Value {
    json!({
        "name": contract.name, "provider": contract.provider, "consumer": contract.consumer, "status": contract.status,
        "artifacts": criteria(&contract.artifacts),
    })
}

fn criteria(criteria: &[Criterion]) -> Value {
    criteria
        .iter()
        .map(|criterion| json!({"text": criterion.text, "met": criterion.met}))
        .collect()
}

fn problem(problem: &Problem) -> Value {
    json!({"path": path(&problem.path), "line": problem.line, "text": problem.text})
}
