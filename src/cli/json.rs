//! The shape of `status --json`, which scripts rely on. Fields may be added, never changed.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::{
    AddedRule, AgentName, Alert, Amount, Board, Budget, CheckState, CommandRun, Context, Contract,
    Criterion, Fact, FilePath, Gate, Holding, Launch, Member, Problem, Quota, Request, Signal,
    System, TaskId, TaskNode, TaskStatus, Team, TeamState, Text, Time, Tokens, Unattributed, Wave,
};

/// The version of every JSON shape that the subcommands print.
pub const SCHEMA: u32 = 1;

pub fn print(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

pub fn path_text(path: &Path) -> Text {
    Text::line(&path.to_string_lossy())
}

/// The whole of `status --json`.
#[derive(Serialize)]
pub struct StatusJson<'a> {
    schema: u32,
    teams: Vec<TeamJson<'a>>,
    sessions: Vec<TeamJson<'a>>,
    problems: Vec<Value>,
}

impl<'a> StatusJson<'a> {
    pub fn new(board: &'a Board) -> Self {
        Self {
            schema: SCHEMA,
            teams: board.teams_only().map(|team| team_json(team)).collect(),
            sessions: board.sessions().map(|team| team_json(team)).collect(),
            problems: board.problems.iter().map(problem_json).collect(),
        }
    }
}

/// A new request or alert, as the command in the `notify.command` setting reads it.
#[derive(Serialize)]
pub struct NotificationJson<'a> {
    team: &'a Text,
    project: Option<Text>,
    #[serde(flatten)]
    subject: Value,
}

impl<'a> NotificationJson<'a> {
    pub fn new(team: &'a Team, request: &Request) -> Self {
        Self {
            team: &team.name,
            project: team.project.as_deref().map(path_text),
            subject: request_json(team, request),
        }
    }

    /// The alert's text is also given as `title`, which a command that was written for requests reads.
    pub fn of_alert(team: &'a Team, alert: &Alert) -> Self {
        let mut subject = alert_json(alert);
        subject["title"] = json!(alert.text);
        Self {
            team: &team.name,
            project: team.project.as_deref().map(path_text),
            subject,
        }
    }
}

#[derive(Serialize)]
struct TeamJson<'a> {
    name: &'a Text,
    id: String,
    title: &'a Option<Text>,
    branch: &'a Option<Text>,
    launch: Option<Launch>,
    project: Option<Text>,
    state: TeamState,
    sources: Vec<System>,
    holding: bool,
    taken_over: bool,
    signal: Option<Signal>,
    cost: Option<f64>,
    budget: Option<Value>,
    member_budgets: Vec<Value>,
    members: Vec<Value>,
    unattributed: Option<Value>,
    tasks: Vec<TaskJson<'a>>,
    waves: Vec<Value>,
    critical_path: Vec<&'a TaskId>,
    gates: Vec<Value>,
    checks: Vec<Value>,
    contracts: Vec<Value>,
    requests: Vec<Value>,
    rules: Vec<Value>,
    alerts: Vec<Value>,
    facts: &'a [Fact],
    problems: Vec<Value>,
    message_count: usize,
    unread_count: usize,
}

/// A struct of borrowed fields and not a `Value`, because a team may have very many tasks.
#[derive(Serialize)]
struct TaskJson<'a> {
    id: &'a TaskId,
    title: &'a Text,
    status: TaskStatus,
    owner: &'a Option<AgentName>,
    wave: u32,
    waiting_on: Vec<&'a TaskId>,
    waits_for: &'a Option<Text>,
    aliases: &'a [TaskId],
    files: &'a [FilePath],
    criteria: &'a [Text],
    facts: &'a [Fact],
}

fn team_json(team: &Team) -> TeamJson<'_> {
    let graph = &team.graph;
    TeamJson {
        name: &team.name,
        id: team.id.to_string(),
        title: &team.heading.title,
        branch: &team.heading.branch,
        launch: team.heading.launch,
        project: team.project.as_deref().map(path_text),
        state: team.state,
        sources: team.systems(),
        holding: team.holding == Holding::Plans,
        taken_over: team.orders.taken_over().is_some(),
        signal: team.signal,
        cost: team.cost(),
        budget: team.budget(None).map(budget_json),
        member_budgets: team
            .budgets
            .iter()
            .filter(|budget| budget.member.is_some())
            .map(budget_json)
            .collect(),
        members: team.members.iter().map(member_json).collect(),
        unattributed: unattributed_json(&team.unattributed),
        tasks: graph
            .tasks
            .iter()
            .map(|node| task_json(team, node))
            .collect(),
        waves: graph.waves.iter().map(wave_json).collect(),
        critical_path: graph
            .critical_path
            .iter()
            .map(|&index| &graph.tasks[index].task.id)
            .collect(),
        gates: team
            .gates
            .iter()
            .map(|gate| gate_json(team, gate))
            .collect(),
        checks: team
            .checks
            .in_project()
            .map(|state| check_json(team, state))
            .collect(),
        contracts: team.contracts.iter().map(contract_json).collect(),
        requests: team
            .requests
            .iter()
            .map(|request| request_json(team, request))
            .collect(),
        rules: team.added_rules.iter().map(rule_json).collect(),
        alerts: team.alerts.iter().map(alert_json).collect(),
        facts: &team.facts,
        problems: team.problems.iter().map(problem_json).collect(),
        message_count: team.message_count,
        unread_count: team.unread_count,
    }
}

fn budget_json(budget: &Budget) -> Value {
    let number = |amount| match amount {
        Amount::Tokens(tokens) => json!(tokens),
        Amount::Cents(cents) => json!(cents as f64 / 100.0),
    };
    let unit = match budget.limit {
        Amount::Tokens(_) => "tokens",
        Amount::Cents(_) => "usd",
    };
    json!({
        "member": budget.member,
        "unit": unit,
        "limit": number(budget.limit),
        "spent": number(budget.spent),
        "partial": budget.is_partial,
        "reached": budget.is_reached(),
    })
}

fn wave_json(wave: &Wave) -> Value {
    json!({
        "number": wave.number,
        "name": wave.name,
        "total": wave.total,
        "completed": wave.completed,
    })
}

fn member_json(member: &Member) -> Value {
    let shutdown = member.shutdown.as_ref().map(|shutdown| {
        json!({
            "stage": shutdown.stage,
            "since": shutdown.since.rfc3339(),
            "cause": shutdown.cause,
        })
    });
    let files: BTreeSet<&FilePath> = member.edits().map(|(file, _)| file).collect();
    let subagents: Vec<Value> = member.listed_subagents().map(member_json).collect();
    let info = member.subagent_info.as_ref();
    json!({
        "name": member.name,
        "title": info.map(|info| &info.title),
        "kind": info.map(|info| info.kind),
        "subagents": subagents,
        "state": member.state,
        "tokens": member.tokens.map(tokens_json),
        "cost": member.cost,
        "context": member.context.map(context_json),
        "quotas": member.quotas.iter().map(quota_json).collect::<Vec<_>>(),
        "lead": member.is_lead,
        "role": member.role,
        "aliases": member.aliases,
        "model": member.model,
        "worktree": member.worktree,
        "activity": null_if_empty(&member.activity),
        "last_words": null_if_empty(&member.last_words),
        "last_seen": member.last_seen.map(Time::rfc3339),
        "last_command": member.last_command().map(command_json),
        "last_verification": member.last_verification().map(command_json),
        "files": files,
        "shutdown": shutdown,
    })
}

fn command_json(run: &CommandRun) -> Value {
    json!({
        "command": run.command,
        "exit": run.outcome.exit(),
        "failed": run.outcome.is_failure(),
        "time": run.time.rfc3339(),
    })
}

fn quota_json(quota: &Quota) -> Value {
    json!({"name": quota.name, "percent_used": quota.percent_used, "resets": quota.resets.map(Time::rfc3339)})
}

fn context_json(context: Context) -> Value {
    json!({"used": context.used, "window": context.window, "compactions": context.compactions})
}

fn null_if_empty(text: &Text) -> Option<&Text> {
    if text.is_empty() { None } else { Some(text) }
}

fn tokens_json(tokens: Tokens) -> Value {
    json!({
        "input": tokens.input,
        "output": tokens.output,
        "cache_read": tokens.cache_read,
        "cache_write": tokens.cache_write,
    })
}

/// The work of agents that could not be matched to a member, if there is any.
fn unattributed_json(unattributed: &Unattributed) -> Option<Value> {
    if unattributed.work.is_empty() {
        return None;
    }
    let files: BTreeSet<_> = unattributed
        .work
        .iter()
        .flat_map(|work| work.edits.keys())
        .collect();
    Some(json!({
        "tokens": tokens_json(unattributed.tokens()),
        "cost": unattributed.cost,
        "files": files,
    }))
}

fn task_json<'a>(team: &'a Team, node: &'a TaskNode) -> TaskJson<'a> {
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
        waits_for: &task.waits_for,
        aliases: &task.aliases,
        files: &task.files,
        criteria: &task.criteria,
        facts: &task.facts,
    }
}

fn gate_json(team: &Team, gate: &Gate) -> Value {
    json!({
        "id": gate.id,
        "name": gate.name,
        "status": gate.status,
        "task": gate.task,
        "held": team.is_held(gate),
        "owner": gate.owner,
        "wave": gate.wave,
        "unreviewed": gate.unreviewed,
        "passed_by": gate.passed_by,
        "criteria": criteria_json(&gate.criteria),
        "about": gate.about,
    })
}

fn check_json(team: &Team, state: &CheckState) -> Value {
    let mut worktrees = Vec::new();
    for other in &team.checks.states {
        if let Some(path) = &other.worktree
            && other.check == state.check
        {
            let mut json = check_result_json(other);
            json["path"] = json!(path_text(path));
            worktrees.push(json);
        }
    }
    let mut json = check_result_json(state);
    json["name"] = json!(state.check.name);
    json["command"] = json!(state.check.command_text());
    json["on"] = json!(state.check.on);
    json["worktrees"] = json!(worktrees);
    json
}

fn check_result_json(state: &CheckState) -> Value {
    let result = state.last.as_ref();
    json!({
        "status": state.status(),
        "exit": result.and_then(|result| result.exit()),
        "time": result.map(|result| result.finished.rfc3339()),
        "output": result.map(|result| &result.output),
    })
}

fn request_json(team: &Team, request: &Request) -> Value {
    let details = &request.details;
    let blocked = team.tasks_blocked_by(request);
    let blocked_ids: Vec<&TaskId> = blocked.iter().map(|node| &node.task.id).collect();
    json!({
        "id": request.id,
        "kind": request.kind,
        "from": request.from,
        "title": request.title,
        "body": request.body,
        "options": request.options.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "held": request.is_answerable(),
        "since": request.since.map(Time::rfc3339),
        "multiple": request.several,
        "subagent": details.subagent,
        "folder": details.folder,
        "detours": details.detours,
        "reason": details.reason,
        "warnings": details.warnings,
        "mode": details.mode,
        "modes": details.modes,
        "rule": details.rule.as_ref().map(ToString::to_string),
        "identical": team.identical_to(request).map(|other| &other.id).collect::<Vec<_>>(),
        "holds_up": blocked_ids,
    })
}

fn rule_json(added: &AddedRule) -> Value {
    json!({
        "rule": added.rule.to_string(),
        "scope": added.scope,
        "time": added.time.rfc3339(),
        "removal": added.rule.removal(added.scope),
    })
}

fn alert_json(alert: &Alert) -> Value {
    json!({
        "id": alert.id,
        "kind": alert.kind,
        "text": alert.text,
        "tasks": alert.tasks,
        "members": alert.members,
        "count": alert.folded.len().max(1),
    })
}

fn contract_json(contract: &Contract) -> Value {
    json!({
        "name": contract.name,
        "provider": contract.provider,
        "consumer": contract.consumer,
        "status": contract.status,
        "artifacts": criteria_json(&contract.artifacts),
    })
}

fn criteria_json(criteria: &[Criterion]) -> Value {
    criteria
        .iter()
        .map(|criterion| json!({"text": criterion.text, "met": criterion.met}))
        .collect()
}

fn problem_json(problem: &Problem) -> Value {
    json!({"path": path_text(&problem.path), "line": problem.line, "text": problem.text})
}
