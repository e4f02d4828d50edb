//! `wavedeck status`: prints the board once, as tables, as JSON or as one line.

mod line;
pub mod server;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::invocation::Invocation;
use super::json;
use super::table::print_section;
use crate::engine::{Engine, Mode};
use crate::model::{
    Alert, Board, Fact, Gate, Holding, Member, Problem, Request, Route, TaskGraph, TaskNode, Team,
    Text, Wave, count, fraction,
};
use crate::sources::{Overview, Scope};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A project, a team's folder or a message log [default: this project]
    pub path: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print one line, for a status bar
    #[arg(long, conflicts_with = "json")]
    short: bool,
}

pub fn run(invocation: Invocation, options: &Options) -> anyhow::Result<()> {
    if options.short {
        return Ok(writeln!(io::stdout(), "{}", short_status(invocation)?)?);
    }
    let mut engine = invocation.load_engine(Mode::Look)?;
    engine.compare_checks();
    let board = engine.board();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    if options.json {
        json::print(&mut out, &json::StatusJson::new(board))?;
    } else {
        print_board(&mut out, board, &invocation.scope)?;
    }
    Ok(out.flush()?)
}

/// A status bar asks every few seconds, so long logs are left to a [`server`] that stays open.
fn short_status(mut invocation: Invocation) -> anyhow::Result<String> {
    invocation.scope.wants_ended_teams = false;
    if let Ok(line) = server::ask(&invocation) {
        return Ok(line);
    }
    let config = invocation.engine_config(&invocation.load_settings()?);
    let mut engine = Engine::new(invocation.scope.clone(), config, Mode::Look);
    if !engine.catch_up_unless(is_slow_to_read) {
        if !invocation.read_only
            && let Ok(line) = server::start_and_ask(&invocation)
        {
            return Ok(line);
        }
        engine.catch_up();
    }
    invocation.check_named_team(engine.board())?;
    Ok(line::of(engine.board()))
}

/// Either amount takes about as long to read as the program takes to start.
fn is_slow_to_read(overview: &Overview) -> bool {
    overview.log_bytes >= 1 << 20 || overview.old_sessions >= 1000
}

fn print_board(out: &mut impl Write, board: &Board, scope: &Scope) -> io::Result<()> {
    if board.teams.is_empty() {
        let text = format!(
            "No team in {} (looked in {} too). Add --all to see the teams of other projects.",
            scope.project.display(),
            scope.claude_dir.display()
        );
        writeln!(out, "{}", Text::line(&text))?;
    }
    for (index, team) in board.teams.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        print_team(out, team)?;
    }
    print_section(
        out,
        "Problems",
        board
            .problems
            .iter()
            .map(|problem| problem_row(problem, None)),
    )
}

fn print_team(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let graph = &team.graph;
    let requests = team
        .requests
        .iter()
        .map(|request| request_row(team, request));
    let tasks = graph.tasks.iter().map(|node| task_row(graph, node));
    let gates = team.gates.iter().map(|gate| gate_row(team, gate));

    writeln!(out, "{}", team_heading(team))?;
    print_section(out, "Needs you", requests)?;
    if team.requests.iter().any(|request| request.is_answerable()) {
        writeln!(
            out,
            "  To answer: wavedeck decide ID CHOICE, with an id from the first column"
        )?;
    }
    print_section(out, "Alerts", team.alerts.iter().map(alert_row))?;
    print_section(out, "Waves", graph.waves.iter().map(wave_row))?;
    print_section(out, "Tasks", tasks)?;
    print_section(out, "Gates", gates)?;
    let checks = team.checks.states.iter();
    print_section(out, "Checks", checks.map(|state| [state.summary()]))?;
    print_section(out, "Team", agent_rows(team).into_iter())?;
    print_section(out, "About", team.facts.iter().map(fact_row))?;
    print_section(
        out,
        "Problems",
        team.problems
            .iter()
            .map(|problem| problem_row(problem, Some(team))),
    )
}

fn team_heading(team: &Team) -> String {
    let state = team.state.name();
    let (done, total) = team.graph.progress();
    let progress = progress_text(done, total);
    let messages = count(team.message_count, "message");
    let holding = if team.holding == Holding::Plans {
        "plan review on"
    } else {
        "plan review off"
    };
    format!(
        "{} · {state}{progress} · {messages} · {holding}",
        team.label()
    )
}

/// Such as " · 1/4 done". It is empty when there are no tasks.
fn progress_text(done: usize, total: usize) -> String {
    match total {
        0 => String::new(),
        _ => format!(" · {done}/{total} done"),
    }
}

fn request_row(team: &Team, request: &Request) -> [String; 4] {
    let mut text = request.title.to_string();
    match request.route {
        Route::Gate(_) if !team.holds_gate_of(request) => {}
        Route::Gate(_) => text += " (held)",
        Route::Hook | Route::Prompt => text += " (waiting)",
        Route::Files(_) | Route::Asker | Route::Lead | Route::Budget(_) => {}
        Route::Message => text = request.body.replace('\n', "\n      "),
        Route::Nowhere(reason) => text += &format!(" (cannot be answered here: {reason})"),
    }
    for detail in request.details.lines(request.from.as_ref(), Some(team)) {
        text += &format!("\n      {}: {}", detail.label, detail.value);
    }
    for entry in request.details.rule.iter().flat_map(|rule| &rule.entries) {
        text += &format!("\n      Always: {entry}");
    }
    for (number, option) in (1..).zip(&request.options) {
        text += &format!("\n      {number}. {option}");
    }
    let mut gates = team.gates.iter();
    let id = match gates.find(|gate| gate.id.as_request() == request.id) {
        Some(gate) => gate_id_to_type(team, gate),
        None => request.id.to_string(),
    };
    [
        id,
        request.kind.name().to_owned(),
        request.from.as_deref().unwrap_or("-").to_owned(),
        text,
    ]
}

/// A gate whose id was made up from its task's goes by the task's id, unless that names something
/// else too. It has no `#`, with which a shell would begin a comment.
fn gate_id_to_type(team: &Team, gate: &Gate) -> String {
    let mut requests = team.requests.iter();
    if let Some(task) = &gate.task
        && gate.id.ends_with(&format!("-task-{task}"))
        && team.gate_named(task).is_some_and(|it| it.id == gate.id)
        && !requests.any(|request| request.id.eq_ignore_ascii_case(task))
    {
        return task.to_string();
    }
    gate.id.to_string()
}

fn alert_row(alert: &Alert) -> [String; 3] {
    [
        alert.id.to_string(),
        alert.kind.name().to_owned(),
        alert.text.to_string(),
    ]
}

fn wave_row(wave: &Wave) -> [String; 3] {
    [
        wave.number.to_string(),
        fraction(wave.completed, wave.total),
        wave.name.as_deref().unwrap_or_default().to_owned(),
    ]
}

fn task_row(graph: &TaskGraph, node: &TaskNode) -> [String; 4] {
    let mut text = node.task.title.to_string();
    let blockers: Vec<String> = graph
        .waiting_on(node)
        .map(|blocker| blocker.task.tag())
        .collect();
    if !blockers.is_empty() {
        text += &format!(" (blocked by {})", blockers.join(", "));
    }
    [
        node.task.tag(),
        node.status.label().to_owned(),
        node.task.owner.as_deref().unwrap_or("-").to_owned(),
        text,
    ]
}

fn gate_row(team: &Team, gate: &Gate) -> [String; 3] {
    let mut text = gate.name.to_string();
    if let Some(passer) = gate.passer() {
        text += &format!(" (by {passer})");
    } else if team.is_held(gate) {
        text += " (held)";
    }
    [gate_id_to_type(team, gate), gate.label().to_owned(), text]
}

/// Each member, with its running subagents under it and a count of those that have finished.
fn agent_rows(team: &Team) -> Vec<[String; 3]> {
    fn add(agent: &Member, depth: usize, rows: &mut Vec<[String; 3]>) {
        rows.push(agent_row(agent, depth));
        let mut finished = 0;
        for subagent in agent.listed_subagents() {
            if subagent.has_running_agent() {
                add(subagent, depth + 1, rows);
            } else {
                finished += 1;
            }
        }
        if finished > 0 {
            let name = "  ".repeat(depth + 1) + &count(finished, "subagent");
            rows.push([name, "done".to_owned(), String::new()]);
        }
    }
    let mut rows = Vec::new();
    for member in &team.members {
        add(member, 0, &mut rows);
    }
    rows
}

fn agent_row(member: &Member, depth: usize) -> [String; 3] {
    let mut activity = match &member.shutdown {
        Some(shutdown) => format!("shutdown {shutdown}"),
        None => member.activity.to_string(),
    };
    if let Some(run) = member.last_command() {
        activity += &format!(" (last command, {}: {})", run.result(), run.command);
    }
    [
        "  ".repeat(depth) + member.label(),
        member.state_name().to_owned(),
        Text::line(&activity).to_string(),
    ]
}

fn fact_row(fact: &Fact) -> [String; 2] {
    [fact.label.to_owned(), Text::line(&fact.value).to_string()]
}

fn problem_row(problem: &Problem, team: Option<&Team>) -> [String; 1] {
    [format!("{}: {}", problem.place_in(team), problem.text)]
}
