//! `wavedeck status`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::json;
use super::session::Session;
use super::table::section;
use crate::engine::Mode;
use crate::model::{AgentName, Board, Holding, Problem, Route, Team, TeamState, Text, count};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A project, a team's folder or a bus file
    pub path: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// One line, for a status bar
    #[arg(long, conflicts_with = "json")]
    short: bool,
}

pub fn run(session: &Session, options: &Options) -> anyhow::Result<()> {
    let engine = session.load(Mode::Look)?;
    let (board, mut out) = (
        engine.board(),
        BufWriter::with_capacity(1 << 16, io::stdout().lock()),
    );
    if options.json {
        json::print(&mut out, &json::Status::of(board))?;
    } else if options.short {
        writeln!(out, "{}", one_line(board))?;
    } else {
        if board.teams.is_empty() {
            let (project, claude_dir) = (
                session.scope.project.display(),
                session.scope.claude_dir.display(),
            );
            writeln!(
                out,
                "{}",
                Text::line(&format!(
                    "No team in {project} (looked in {claude_dir} too). --all lists every project's."
                ))
            )?;
        }
        for (index, team) in board.teams.iter().enumerate() {
            write!(out, "{}", if index > 0 { "\n" } else { "" })?;
            print_team(&mut out, team)?;
        }
        section(&mut out, "Problems", board.problems.iter().map(problem))?;
    }
    Ok(out.flush()?)
}

fn print_team(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let graph = &team.graph;
    let (done, total) = graph.progress();
    let holding = if team.holding == Holding::Plans {
        "holding plans"
    } else {
        "plans not held"
    };
    let messages = count(team.message_count, "message");
    writeln!(
        out,
        "{} · {} · {done}/{total} done · {messages} · {holding}",
        team.name,
        team.state.name()
    )?;

    let or_dash = |name: &Option<AgentName>| name.as_deref().unwrap_or("-").to_owned();
    let requests = team.requests.iter().map(|request| {
        let route = match request.route {
            Route::Gate(_) if !team.holds_gate_of(request) => "",
            Route::Hook | Route::Prompt | Route::Gate(_) => " (held)",
            Route::Files(_) | Route::Asker | Route::Lead => "",
            Route::Nowhere(reason) => &format!(" (not held: {reason})"),
        };
        let options: String = (1..)
            .zip(&request.options)
            .map(|(number, option)| format!("\n      {number}. {option}"))
            .collect();
        let mut details = String::new();
        for detail in request.details.lines(request.from.as_ref()) {
            details += &format!("\n      {}: {}", detail.label, detail.value);
        }
        [
            request.id.to_string(),
            request.kind.name().into(),
            or_dash(&request.from),
            format!("{}{route}{details}{options}", request.title),
        ]
    });
    section(out, "Needs you", requests)?;
    section(
        out,
        "Alerts",
        team.alerts.iter().map(|alert| {
            [
                alert.id.to_string(),
                alert.kind.name().into(),
                alert.text.to_string(),
            ]
        }),
    )?;
    let waves = graph.waves.iter();
    section(
        out,
        "Waves",
        waves.map(|wave| {
            [
                wave.number.to_string(),
                format!("{}/{}", wave.completed, wave.total),
                wave.name.as_deref().unwrap_or_default().into(),
            ]
        }),
    )?;
    let tasks = graph.tasks.iter().map(|node| {
        let blockers: Vec<String> = graph
            .waiting_on(node)
            .map(|blocker| blocker.task.tag())
            .collect();
        let waiting = if blockers.is_empty() {
            String::new()
        } else {
            format!(" (waits on {})", blockers.join(", "))
        };
        [
            node.task.tag(),
            node.status.label().into(),
            or_dash(&node.task.owner),
            format!("{}{waiting}", node.task.title),
        ]
    });
    section(out, "Tasks", tasks)?;
    section(
        out,
        "Gates",
        team.gates.iter().map(|gate| {
            let remark = match gate.passer() {
                Some(passer) => format!(" (by {passer})"),
                None if team.is_held(gate) => " (held)".to_owned(),
                None => String::new(),
            };
            [
                gate.id.to_string(),
                gate.label().into(),
                format!("{}{remark}", gate.name),
            ]
        }),
    )?;
    let members = team.members.iter().map(|member| {
        let doing = member
            .shutdown
            .as_ref()
            .map_or(member.activity.to_string(), |shutdown| {
                format!("shutdown {shutdown}")
            });
        [
            member.name.to_string(),
            member.state.name().into(),
            Text::line(&doing).to_string(),
        ]
    });
    section(out, "Team", members)?;
    section(
        out,
        "About",
        team.facts
            .iter()
            .map(|fact| [fact.label.to_owned(), Text::line(&fact.value).to_string()]),
    )?;
    section(out, "Problems", team.problems.iter().map(problem))
}

fn problem(problem: &Problem) -> [String; 1] {
    [format!("{}: {}", problem.place(), problem.text)]
}

/// For a status bar. Empty when no team is running.
fn one_line(board: &Board) -> String {
    let teams: Vec<_> = board
        .teams
        .iter()
        .filter(|team| team.state != TeamState::Ended)
        .collect();
    let sum = |of: fn(&Team) -> usize| teams.iter().map(|team| of(team)).sum::<usize>();
    let name = match teams[..] {
        [] => return String::new(),
        // tmux would run a command after `#(`, and a shell's prompt expands others.
        [only] => only
            .name
            .replace(|c: char| !c.is_alphanumeric() && !"-_. ".contains(c), "_"),
        _ => count(teams.len(), "team"),
    };
    let done = sum(|team| team.graph.progress().0);
    let total = sum(|team| team.graph.progress().1);
    let mut parts = vec![name, format!("{done}/{total} done")];
    let waiting = sum(|team| team.requests.len());
    if waiting > 0 {
        parts.push(format!("{waiting} waiting on you"));
    }
    let alerts = sum(|team| team.alerts.len());
    if alerts > 0 {
        parts.push(count(alerts, "alert"));
    }
    parts.join(" · ")
}
