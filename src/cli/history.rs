//! `wavedeck history`.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use chrono::Local;
use serde_json::json;

use super::session::Session;
use super::table::table;
use super::{json, prompt};
use crate::engine::{self, Engine, Mode};
use crate::insight;
use crate::journal::PastRun;
use crate::model::{Age, Counts, RunId, TeamState, Time, count};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long, conflicts_with = "prune")]
    json: bool,
    /// Remove the runs that ended more than DAYS ago; with 0, all that have ended
    #[arg(long, value_name = "DAYS")]
    prune: Option<u32>,
    /// Do not ask before pruning
    #[arg(long, short, requires = "prune")]
    yes: bool,
}

pub fn run(session: Session, options: &Options) -> anyhow::Result<()> {
    let session = if options.prune.is_some() {
        session.for_a_person()?
    } else {
        session
    };
    let mut engine = session.load(Mode::Look)?;
    let board = engine.board().clone();
    let state = |run: &PastRun| {
        board
            .team(run.id.part().team())
            .map_or(TeamState::Ended, |team| team.state)
    };
    let mut runs = engine.past_runs()?;
    if let Some(days) = options.prune {
        let kept_for = Duration::from_secs(u64::from(days) * 86_400);
        runs.retain(|run| {
            state(run) != TeamState::Live && engine::now() - run.recorded >= kept_for
        });
        return prune(&mut engine, &runs, options.yes);
    }
    let counts = runs
        .iter()
        .map(|run| counts(&mut engine, run.id))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let (runs, mut out) = (runs.iter().zip(counts), io::stdout().lock());
    if options.json {
        let teams = runs.map(|(run, counts)| {
            json!({
                "id": run.id.to_string(), "name": run.name, "project": run.project.as_deref().map(json::path), "state": state(run),
                "started": run.started.map(Time::rfc3339), "recorded": run.recorded.rfc3339(),
                "members": counts.members, "tasks": counts.tasks, "completed": counts.completed, "decisions": counts.decisions,
            })
        });
        return Ok(json::print(
            &mut out,
            &json!({"schema": json::SCHEMA, "teams": Vec::from_iter(teams)}),
        )?);
    }
    let rows = runs.map(|(run, counts)| {
        let started = run.started.unwrap_or(run.recorded);
        [
            run.id.to_string(),
            run.name.to_string(),
            started
                .utc()
                .with_timezone(&Local)
                .format("%Y-%m-%d %H:%M")
                .to_string(),
            Age(run.recorded - started).to_string(),
            state(run).name().to_owned(),
            format!("{}/{}", counts.completed, counts.tasks),
            counts.decisions.to_string(),
            run.project
                .as_deref()
                .map(json::path)
                .unwrap_or_default()
                .to_string(),
        ]
    });
    let heading = [
        "RUN",
        "TEAM",
        "STARTED",
        "LASTED",
        "STATE",
        "DONE",
        "DECISIONS",
        "PROJECT",
    ]
    .map(str::to_owned);
    match Vec::from_iter([heading].into_iter().chain(rows)) {
        rows if rows.len() > 1 => table(&mut out, "", &rows)?,
        _ => writeln!(
            out,
            "No team of this project has been recorded. An open dashboard records them, and --all lists every project's."
        )?,
    }
    Ok(())
}

/// The board has the first say, since a run's files can be ahead of the journal.
fn counts(engine: &mut Engine, run: RunId) -> anyhow::Result<Counts> {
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

fn prune(engine: &mut Engine, runs: &[PastRun], yes: bool) -> anyhow::Result<()> {
    if !runs.is_empty() {
        let lines: Vec<String> = runs
            .iter()
            .map(|run| format!("- {} {}", run.id, run.name))
            .collect();
        prompt::confirm(
            &lines,
            "Remove these, with their messages and your decisions?",
            yes,
        )?;
        engine
            .journal()
            .prune(&Vec::from_iter(runs.iter().map(|run| run.id)))?;
    }
    Ok(writeln!(
        io::stdout(),
        "Removed {}.",
        count(runs.len(), "run")
    )?)
}
