//! `wavedeck report`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use foldhash::HashMap;

use super::session::Session;
use crate::engine::{self, Engine, Mode};
use crate::insight::Timeline;
use crate::journal::Unanswered;
use crate::model::{
    self, AgentName, FilePath, Lapse, Member, TaskNode, TaskStatus, Team, Text, Time, count, listed,
};

pub fn run(session: &Session) -> anyhow::Result<()> {
    let mut engine = session.load(Mode::Look)?;
    let board = engine.board().clone();
    let Some(team) = board.teams.first() else {
        return Ok(writeln!(
            io::stderr(),
            "wavedeck: there is no team to report on; `wavedeck history --all` lists past ones"
        )?);
    };
    let mut out = BufWriter::new(io::stdout().lock());
    let timeline = Timeline::of(team, engine::now());
    summary(&mut out, team, timeline.as_ref())?;
    teammates(&mut out, team, timeline.as_ref())?;
    tasks(&mut out, team)?;
    let gates = team.gates.iter().map(|gate| {
        [
            escaped(&gate.name),
            gate.label().to_owned(),
            escaped(gate.passer().unwrap_or_default()),
            escaped(
                gate.results
                    .first()
                    .map(ToString::to_string)
                    .unwrap_or_default(),
            ),
        ]
    });
    table(
        &mut out,
        "## Gates",
        ["Gate", "Status", "Passed by", "Latest result"],
        gates,
    )?;
    decisions(&mut out, team)?;
    match missed(&mut engine, team) {
        Ok(requests) => unanswered(&mut out, requests)?,
        Err(error) => writeln!(
            io::stderr(),
            "wavedeck: past requests are left out: {}",
            Text::line(&format!("{error:#}"))
        )?,
    }
    files(&mut out, team)?;
    unfinished(&mut out, team)?;
    Ok(out.flush()?)
}

/// Text on one line, with nothing that Markdown or HTML would act on.
fn escaped(text: impl Display) -> String {
    let line = Text::line(&text.to_string());
    // An underscore inside a word is no emphasis, and names are full of them.
    let is_inside = |at: usize| {
        line[..at].ends_with(char::is_alphanumeric)
            && line[at + 1..].starts_with(char::is_alphanumeric)
    };
    let is_active = |at, c| "\\`*[]<>|~&$".contains(c) || (c == '_' && !is_inside(at));
    let mut text = String::new();
    for (at, c) in line.char_indices() {
        if is_active(at, c) {
            text.push('\\');
        }
        text.push(c);
    }
    text
}

fn moment(time: Time) -> String {
    time.utc().format("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// Writes a Markdown table under a heading, or nothing when there are no rows.
fn table<const N: usize>(
    out: &mut impl Write,
    heading: &str,
    columns: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut rows = rows.peekable();
    if rows.peek().is_some() {
        writeln!(
            out,
            "\n{heading}\n\n| {} |\n|{}",
            columns.join(" | "),
            "---|".repeat(N)
        )?;
    }
    for row in rows {
        writeln!(out, "| {} |", row.join(" | "))?;
    }
    Ok(())
}

fn summary(out: &mut impl Write, team: &Team, timeline: Option<&Timeline>) -> io::Result<()> {
    let counts = team.counts();
    let tokens = team.tokens();
    let unattributed = team.unattributed.tokens();
    let facts = [
        (
            "Project",
            team.project
                .as_ref()
                .map(|project| escaped(project.display())),
        ),
        ("State", Some(team.state.name().to_owned())),
        ("Started", team.started.map(moment)),
        (
            "Done",
            Some(format!(
                "{} of {}, in {}",
                counts.completed,
                count(counts.tasks, "task"),
                count(team.graph.waves.len(), "wave")
            )),
        ),
        ("Members", Some(counts.members.to_string())),
        ("Messages", Some(team.message_count.to_string())),
        ("Decisions", Some(counts.decisions.to_string())),
        ("Time", timeline.map(ToString::to_string)),
        ("Tokens", (tokens.total() > 0).then(|| tokens.to_string())),
        (
            "Tokens of unknown agents",
            (unattributed.total() > 0).then(|| unattributed.to_string()),
        ),
        ("Cost", team.cost().map(|cost| format!("${cost:.2}"))),
    ];
    writeln!(out, "# Team {}\n", escaped(&team.name))?;
    for (label, value) in facts {
        if let Some(value) = value {
            writeln!(out, "- **{label}:** {value}")?;
        }
    }
    for fact in &team.facts {
        writeln!(out, "- **{}:** {}", fact.label, escaped(&fact.value))?;
    }
    Ok(())
}

fn teammates(out: &mut impl Write, team: &Team, timeline: Option<&Timeline>) -> io::Result<()> {
    let mut tallies = HashMap::<&AgentName, (usize, usize)>::default();
    for node in team.graph.tasks.iter().filter(|node| !node.is_gate) {
        if let Some(owner) = &node.task.owner {
            let (done, all) = tallies.entry(owner).or_default();
            *done += usize::from(node.status == TaskStatus::Completed);
            *all += 1;
        }
    }
    let row = |(index, member): (usize, &Member)| {
        let (done, all) = tallies.get(&member.name).copied().unwrap_or_default();
        let lane = timeline.and_then(|timeline| timeline.lanes.get(index));
        let [worked, waited] = [
            lane.map(|lane| lane.worked()),
            lane.map(|lane| lane.waited()),
        ]
        .map(|time| time.map(|time| Lapse(time).to_string()).unwrap_or_default());
        let cost = member
            .cost
            .map(|cost| format!(" (${cost:.2})"))
            .unwrap_or_default();
        let tokens = member
            .tokens
            .map(|tokens| tokens.total().to_string())
            .unwrap_or_default()
            + &cost;
        [
            escaped(&member.name),
            escaped(member.model.clone().unwrap_or_default()),
            format!("{done}/{all}"),
            worked,
            waited,
            tokens,
        ]
    };
    table(
        out,
        "## Teammates",
        [
            "Name",
            "Model",
            "Tasks done",
            "Worked",
            "Waited on a person",
            "Tokens",
        ],
        team.members.iter().enumerate().map(row),
    )
}

fn tasks(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let mut tasks: Vec<&TaskNode> = team.graph.tasks.iter().collect();
    tasks.sort_by_key(|node| (node.task.owner.is_none(), &node.task.owner));
    let row = |TaskNode {
                   task, status, wave, ..
               }: &TaskNode| {
        let took = task
            .started
            .zip(task.finished)
            .map(|(from, to)| Lapse(to - from).to_string());
        [
            escaped(task.owner.clone().unwrap_or_default()),
            escaped(task),
            wave.to_string(),
            status.label().to_owned(),
            took.unwrap_or_default(),
        ]
    };
    table(
        out,
        "## Tasks",
        ["Owner", "Task", "Wave", "Status", "Took"],
        tasks.into_iter().map(row),
    )
}

fn decisions(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let rows = model::decisions(&team.decisions).map(|made| {
        let stage = made
            .receipt
            .stage
            .failure()
            .map_or(made.receipt.stage.name().to_owned(), |cause| {
                format!("failed: {cause}")
            });
        [
            moment(made.time),
            escaped(&made.by),
            escaped(&made.summary),
            escaped(&made.note),
            escaped(stage),
        ]
    });
    table(
        out,
        "## Decisions",
        ["When", "Who", "What", "Note", "Got to"],
        rows,
    )
}

/// The requests that went away unanswered. Those that still wait are listed as unfinished.
fn missed(engine: &mut Engine, team: &Team) -> anyhow::Result<Vec<Unanswered>> {
    // A team whose folder is gone is known only by its name.
    let named = engine
        .past_runs()?
        .into_iter()
        .find(|run| team.started.is_none() && run.name == team.name);
    let mut requests = engine
        .journal()
        .unanswered(named.map_or(team.id.run(), |run| run.id))?;
    requests.retain(|request| team.request(&request.id).is_none());
    Ok(requests)
}

fn unanswered(out: &mut impl Write, requests: Vec<Unanswered>) -> io::Result<()> {
    let row = |Unanswered {
                   kind,
                   from,
                   title,
                   opened,
                   closed,
                   ..
               }| {
        let waited = closed
            .map(|closed| Lapse(closed - opened).to_string())
            .unwrap_or_default();
        [
            moment(opened),
            escaped(from),
            kind.name().to_owned(),
            escaped(title),
            waited,
        ]
    };
    let columns = ["When", "From", "Kind", "What", "Waited"];
    table(
        out,
        "## Requests that nobody answered in wavedeck",
        columns,
        requests.into_iter().map(row),
    )
}

fn files(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let mut editors = BTreeMap::<&FilePath, BTreeSet<&str>>::new();
    for member in &team.members {
        for (file, _) in member.edits() {
            editors.entry(file).or_default().insert(&member.name);
        }
    }
    for work in &team.unattributed.work {
        for file in work.edits.keys() {
            editors.entry(file).or_default().insert("an unknown agent");
        }
    }
    table(
        out,
        "## Files changed",
        ["File", "By"],
        editors
            .into_iter()
            .map(|(file, names)| [escaped(file), escaped(listed(names))]),
    )
}

fn unfinished(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let mut lines = Vec::new();
    for node in team.graph.tasks.iter().filter(|node| node.status.is_open()) {
        let mut line = format!("Task {}: {}", node.task, node.status.label());
        let blockers = listed(
            team.graph
                .waiting_on(node)
                .map(|blocker| blocker.task.tag()),
        );
        if !blockers.is_empty() {
            line = format!("{line}, waiting on {blockers}");
        }
        lines.push(line);
    }
    for request in &team.requests {
        lines.push(format!(
            "Unanswered {}: {}",
            request.kind.name(),
            request.title
        ));
    }
    for alert in &team.alerts {
        lines.push(format!("Alert: {}", alert.text));
    }
    writeln!(out, "\n## Unfinished\n")?;
    if lines.is_empty() {
        writeln!(out, "Nothing.")?;
    }
    for line in lines {
        writeln!(out, "- {}", escaped(line))?;
    }
    Ok(())
}
