//! `wavedeck history`: lists the runs in the journal, or removes old ones.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use chrono::Local;
use serde_json::{Value, json};

use super::invocation::Invocation;
use super::table::print_table;
use super::{json, prompt};
use crate::engine::{self, Engine, Mode};
use crate::insight;
use crate::journal::PastRun;
use crate::model::{Age, Board, Counts, RunId, TeamState, Time, count, fraction};
use crate::systems;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long, conflicts_with = "prune")]
    json: bool,
    /// Delete the history of teams that ended over DAYS days ago (0: all ended teams)
    #[arg(long, value_name = "DAYS")]
    prune: Option<u32>,
    /// Do not ask before deleting
    #[arg(long, short, requires = "prune")]
    yes: bool,
}

/// One run in the list.
struct RunSummary {
    run: PastRun,
    state: TeamState,
    counts: Counts,
}

pub fn run(invocation: Invocation, options: &Options) -> anyhow::Result<()> {
    if let Some(days) = options.prune {
        return prune(&invocation.require_person()?, days, options.yes);
    }
    let mut engine = invocation.load_engine(Mode::Look)?;
    let board = engine.board().clone();
    let mut summaries = Vec::new();
    for run in engine.past_runs()? {
        summaries.push(RunSummary {
            state: state_of(&run, &board),
            counts: counts_of(run.id, &mut engine)?,
            run,
        });
    }

    let mut out = io::stdout().lock();
    if options.json {
        let teams: Vec<Value> = summaries.iter().map(RunSummary::to_json).collect();
        json::print(&mut out, &json!({"schema": json::SCHEMA, "teams": teams}))?;
    } else if summaries.is_empty() {
        writeln!(
            out,
            "No team of this project has been recorded. Teams are recorded while the dashboard is \
             open. Add --all to see other projects."
        )?;
    } else {
        let mut rows = vec![RunSummary::COLUMNS.map(str::to_owned)];
        rows.extend(summaries.iter().map(RunSummary::to_row));
        print_table(&mut out, "", &rows)?;
    }
    Ok(())
}

impl RunSummary {
    const COLUMNS: [&str; 8] = [
        "ID",
        "TEAM",
        "STARTED",
        "LASTED",
        "STATE",
        "DONE",
        "DECISIONS",
        "PROJECT",
    ];

    fn to_row(&self) -> [String; 8] {
        let Self { run, state, counts } = self;
        let started = run.started.unwrap_or(run.recorded);
        let local_start = started.utc().with_timezone(&Local);
        let project = run.project.as_deref().map(json::path_text);
        [
            run.id.to_string(),
            run.purpose().to_owned(),
            local_start.format("%Y-%m-%d %H:%M").to_string(),
            Age(run.recorded - started).to_string(),
            state.name().to_owned(),
            fraction(counts.completed, counts.tasks),
            counts.decisions.to_string(),
            project.unwrap_or_default().to_string(),
        ]
    }

    fn to_json(&self) -> Value {
        let Self { run, state, counts } = self;
        json!({
            "id": run.id.to_string(),
            "name": run.name,
            "title": run.heading.title,
            "branch": run.heading.branch,
            "project": run.project.as_deref().map(json::path_text),
            "state": state,
            "started": run.started.map(Time::rfc3339),
            "recorded": run.recorded.rfc3339(),
            "members": counts.members,
            "tasks": counts.tasks,
            "completed": counts.completed,
            "decisions": counts.decisions,
        })
    }
}

/// A run that is no longer on the board has ended.
fn state_of(run: &PastRun, board: &Board) -> TeamState {
    match board.team(run.id.part().team()) {
        Some(team) => team.state,
        None => TeamState::Ended,
    }
}

/// Counts from the run's files while they exist, since they can be ahead of the journal.
fn counts_of(run: RunId, engine: &mut Engine) -> anyhow::Result<Counts> {
    if let Some(team) = engine.team_of_run(run)? {
        return Ok(team.counts());
    }
    let journal = engine.journal();
    let tasks = journal.tasks(run)?.into_iter().map(Arc::new).collect();
    Ok(Counts::new(
        journal.member_count(run)?,
        &insight::task_graph(tasks),
        &journal.decisions_of_run(run)?,
    ))
}

/// Removes the runs that are not live and were last recorded at least `days` ago.
fn prune(invocation: &Invocation, days: u32, yes: bool) -> anyhow::Result<()> {
    let mut engine = invocation.load_engine(Mode::Look)?;
    let board = engine.board().clone();
    let least_age = Duration::from_hours(24 * u64::from(days));
    let mut ids = Vec::new();
    let mut lines = Vec::new();
    let is_old = |run: &PastRun| {
        state_of(run, &board) != TeamState::Live && engine::now() - run.recorded >= least_age
    };
    for run in engine.past_runs()?.into_iter().filter(is_old) {
        ids.push(run.id);
        lines.push(format!("- {} {}", run.id, run.purpose()));
    }
    let mut sessions = engine.journal().sessions()?;
    sessions.retain(|run| {
        is_old(run)
            && systems::admits_run(&invocation.scope, run.id, &run.name, run.project.as_deref())
    });
    if !sessions.is_empty() {
        ids.extend(sessions.iter().map(|run| run.id));
        lines.push(format!(
            "- {} without teammates",
            count(sessions.len(), "session")
        ));
    }
    if !ids.is_empty() {
        let question = "Remove these, with their messages and your decisions?";
        prompt::confirm(&lines, question, yes)?;
        engine.journal().prune(&ids)?;
    }
    writeln!(io::stdout(), "Removed {}.", count(ids.len(), "past team"))?;
    Ok(())
}
