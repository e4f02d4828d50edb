//! `wavedeck report`: prints a summary of one team, in Markdown.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use foldhash::HashMap;

use super::invocation::Invocation;
use super::markdown::{escape, print_table};
use super::private_paths::PrivatePaths;
use crate::engine::{self, Engine, Mode};
use crate::insight::Timeline;
use crate::journal::Unanswered;
use crate::model::{
    self, AgentName, Changes, PreciseDuration, Request, RequestKind, TaskNode, TaskStatus, Team,
    Text, Time, count, fraction, listed,
};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Only what happened in the last DURATION, such as 30m, 2h or 1d
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    since: Option<Duration>,
    /// Print a description of the work, to paste into a pull request
    #[arg(long, conflicts_with = "since")]
    pr: bool,
}

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let mut engine = invocation.load_engine(Mode::Look)?;
    if options.pr {
        engine.compare_checks();
    }
    let board = engine.board().clone();
    let Some(team) = board.teams_only().chain(board.sessions()).next() else {
        let advice = "`wavedeck history --all` lists past ones";
        writeln!(
            io::stderr(),
            "wavedeck: there is no team to report on; {advice}"
        )?;
        return Ok(());
    };
    let mut out = BufWriter::new(io::stdout().lock());
    if let Some(period) = options.since {
        let changes = invocation.changes_reader().read(Some(team));
        super::recap::print(&mut out, team, &changes, period, engine::now())?;
        return Ok(out.flush()?);
    }
    if options.pr {
        let scope = &invocation.scope;
        let paths = PrivatePaths::new(team.project.as_ref().unwrap_or(&scope.project), &scope.home);
        let changes = invocation.changes_reader().read(Some(team));
        super::pull_request::print(&mut out, team, &changes, &paths)?;
        return Ok(out.flush()?);
    }
    let timeline = Timeline::of(team, engine::now());
    print_summary(&mut out, team, timeline.as_ref())?;
    print_teammates(&mut out, team, timeline.as_ref())?;
    print_tasks(&mut out, team)?;
    print_gates(&mut out, team)?;
    print_decisions(&mut out, team)?;
    match missed_requests(&mut engine, team) {
        Ok(requests) => print_missed_requests(&mut out, &requests)?,
        Err(error) => {
            let cause = Text::line(&format!("{error:#}"));
            writeln!(
                io::stderr(),
                "wavedeck: past requests are left out: {cause}"
            )?;
        }
    }
    print_changed_files(&mut out, &invocation.changes_reader().read(Some(team)))?;
    print_unfinished(&mut out, team)?;
    Ok(out.flush()?)
}

pub(super) fn format_time(time: Time) -> String {
    time.utc().format("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// The time between two moments, or nothing if either is unknown.
fn format_interval(start: Option<Time>, end: Option<Time>) -> String {
    match (start, end) {
        (Some(start), Some(end)) => PreciseDuration(end - start).to_string(),
        _ => String::new(),
    }
}

fn print_summary(out: &mut impl Write, team: &Team, timeline: Option<&Timeline>) -> io::Result<()> {
    if team.heading.is_name_made_up {
        writeln!(out, "# {}\n", escape(team.label()))?;
    } else {
        writeln!(out, "# Team {}\n", escape(&team.name))?;
    }
    let mut print_fact = |label: &str, value: &dyn Display| writeln!(out, "- **{label}:** {value}");
    if let Some(project) = &team.project {
        print_fact("Project", &escape(project.display()))?;
    }
    print_fact("State", &team.state.name())?;
    if let Some(started) = team.started {
        print_fact("Started", &format_time(started))?;
    }
    let counts = team.counts();
    let tasks = count(counts.tasks, "task");
    let waves = count(team.graph.waves.len(), "wave");
    if counts.tasks > 0 {
        print_fact(
            "Done",
            &format!("{} of {tasks}, in {waves}", counts.completed),
        )?;
    }
    print_fact("Members", &counts.members)?;
    print_fact("Messages", &team.message_count)?;
    print_fact("Decisions", &counts.decisions)?;
    if let Some(summary) = timeline.and_then(Timeline::summary) {
        print_fact("Time", &summary)?;
    }
    if team.tokens().total() > 0 {
        print_fact("Tokens", &team.tokens())?;
    }
    if team.unattributed.tokens().total() > 0 {
        print_fact("Tokens of unknown agents", &team.unattributed.tokens())?;
    }
    if let Some(cost) = team.cost() {
        print_fact("Cost", &format!("${cost:.2}"))?;
    }
    for fact in &team.facts {
        print_fact(fact.label, &escape(&fact.value))?;
    }
    Ok(())
}

/// How many tasks a member owns, and how many of those are completed. Gates do not count.
#[derive(Clone, Copy, Default)]
struct TaskTally {
    completed: usize,
    total: usize,
}

fn tally_by_owner(team: &Team) -> HashMap<&AgentName, TaskTally> {
    let mut tallies = HashMap::<&AgentName, TaskTally>::default();
    for node in &team.graph.tasks {
        if !node.is_gate
            && let Some(owner) = &node.task.owner
        {
            let tally = tallies.entry(owner).or_default();
            tally.total += 1;
            if node.status == TaskStatus::Completed {
                tally.completed += 1;
            }
        }
    }
    tallies
}

fn print_teammates(
    out: &mut impl Write,
    team: &Team,
    timeline: Option<&Timeline>,
) -> io::Result<()> {
    let tallies = tally_by_owner(team);
    let mut rows = Vec::new();
    for (index, member) in team.members.iter().enumerate() {
        let tally = tallies.get(&member.name).copied().unwrap_or_default();
        let mut worked = String::new();
        let mut waited = String::new();
        if let Some(lane) = timeline.and_then(|timeline| timeline.lanes.get(index)) {
            worked = PreciseDuration(lane.worked()).or_blank();
            waited = PreciseDuration(lane.waited()).or_blank();
        }
        let mut usage = String::new();
        if let Some(tokens) = member.tokens {
            usage += &tokens.total().to_string();
        }
        if let Some(cost) = member.cost {
            usage += &format!(" (${cost:.2})");
        }
        rows.push([
            escape(&member.name),
            escape(member.model.as_deref().unwrap_or_default()),
            fraction(tally.completed, tally.total),
            worked,
            waited,
            usage,
        ]);
    }
    let columns = [
        "Name",
        "Model",
        "Tasks done",
        "Worked",
        "Waited on a person",
        "Tokens",
    ];
    print_table(out, "Teammates", columns, &rows)
}

/// Lists the tasks by owner, with those that have none last.
fn print_tasks(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let mut nodes: Vec<&TaskNode> = team.graph.tasks.iter().collect();
    nodes.sort_by_key(|node| (node.task.owner.is_none(), &node.task.owner));
    let mut rows = Vec::new();
    for node in nodes {
        let task = &node.task;
        rows.push([
            escape(task.owner.as_deref().unwrap_or_default()),
            escape(task),
            node.wave.to_string(),
            node.status.label().to_owned(),
            format_interval(task.started, task.finished),
        ]);
    }
    let columns = ["Owner", "Task", "Wave", "Status", "Took"];
    print_table(out, "Tasks", columns, &rows)
}

fn print_gates(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let mut rows = Vec::new();
    for gate in &team.gates {
        rows.push([
            escape(&gate.name),
            gate.label().to_owned(),
            escape(gate.passer().unwrap_or_default()),
            gate.results.first().map(escape).unwrap_or_default(),
        ]);
    }
    let columns = ["Gate", "Status", "Passed by", "Latest result"];
    print_table(out, "Gates", columns, &rows)
}

fn print_decisions(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let mut rows = Vec::new();
    for decision in model::decisions(&team.decisions) {
        let stage = &decision.receipt.stage;
        let outcome = match stage.cause() {
            Some(cause) => format!("{}: {cause}", stage.name()),
            None => stage.in_words().to_owned(),
        };
        rows.push([
            format_time(decision.time),
            escape(&decision.by),
            escape(&decision.summary),
            escape(model::without_quote_caution(&decision.note)),
            escape(outcome),
        ]);
    }
    let columns = ["When", "Who", "What", "Note", "Outcome"];
    print_table(out, "Decisions", columns, &rows)
}

/// The requests that went away unanswered. Those that still wait are listed as unfinished.
fn missed_requests(engine: &mut Engine, team: &Team) -> anyhow::Result<Vec<Unanswered>> {
    let past_runs = engine.past_runs()?;
    let mut run_id = team.id.run();
    // A team whose folder is gone has no start time, and can be found only by its name.
    if team.started.is_none()
        && let Some(run) = past_runs.iter().find(|run| run.name == team.name)
    {
        run_id = run.id;
    }
    let mut requests = engine.journal().unanswered(run_id)?;
    requests.retain(|request| team.request(&request.id).is_none());
    Ok(requests)
}

fn print_missed_requests(out: &mut impl Write, requests: &[Unanswered]) -> io::Result<()> {
    let mut rows = Vec::new();
    for request in requests {
        rows.push([
            format_time(request.opened),
            escape(&request.from),
            request.kind.name().to_owned(),
            escape(&request.title),
            format_interval(Some(request.opened), request.closed),
        ]);
    }
    let heading = "Requests that nobody answered in wavedeck";
    let columns = ["When", "From", "Kind", "What", "Waited"];
    print_table(out, heading, columns, &rows)
}

fn print_changed_files(out: &mut impl Write, changes: &Changes) -> io::Result<()> {
    let mut rows = Vec::new();
    for file in &changes.files {
        let status = file.status.name().to_owned();
        rows.push([
            escape(file.label()),
            escape(file.by()),
            status,
            file.counts(),
        ]);
    }
    print_table(
        out,
        "Files changed",
        ["File", "By", "Status", "Lines"],
        &rows,
    )?;
    if !rows.is_empty() || !changes.unlisted_edits.is_empty() {
        for note in changes.notes(&changes.files, true) {
            writeln!(out, "\n{}", escape(note))?;
        }
    }
    Ok(())
}

/// A line for each open task, waiting request and alert.
pub(super) fn open_tasks(team: &Team) -> Vec<String> {
    let mut lines = Vec::new();
    for node in team.graph.tasks.iter().filter(|node| node.status.is_open()) {
        let mut line = format!("Task {}: {}", node.task, node.status.label());
        let blockers = team.graph.waiting_on(node);
        let blockers = listed(blockers.map(|blocker| blocker.task.tag()));
        if !blockers.is_empty() {
            line += &format!(", blocked by {blockers}");
        }
        lines.push(line);
    }
    lines
}

pub(super) fn unanswered(request: &Request) -> String {
    if request.kind == RequestKind::Reply {
        return format!("Unread reply: {}", request.title);
    }
    format!("Unanswered {}: {}", request.kind.name(), request.title)
}

fn unfinished(team: &Team) -> Vec<String> {
    let mut lines = open_tasks(team);
    for request in &team.requests {
        lines.push(unanswered(request));
    }
    for alert in &team.alerts {
        lines.push(format!("Alert: {}", alert.text));
    }
    lines
}

fn print_unfinished(out: &mut impl Write, team: &Team) -> io::Result<()> {
    let lines = unfinished(team);
    writeln!(out, "\n## Unfinished\n")?;
    if lines.is_empty() {
        writeln!(out, "Nothing.")?;
    }
    for line in lines {
        writeln!(out, "- {}", escape(line))?;
    }
    Ok(())
}
