//! `wavedeck check`: adds, removes, lists and runs the project's checks.

use std::io::{self, Write};

use anyhow::{bail, ensure};

use super::invocation::Invocation;
use super::table::{print_section, print_table};
use crate::engine;
use crate::files::{self, ChangedPaths};
use crate::model::{
    Check, CheckResult, CheckedTasks, Digest, PreciseDuration, RunId, Text, count, listed,
};
use crate::repo::checks::{self, CheckFollower, CheckoutFingerprint, Job, Project};

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Add a check, or replace the one with this name
    #[command(after_help = Check::WARNING)]
    Add {
        /// A short name for it, such as `tests`
        name: String,
        /// A shell command, in quotes. It passes if it exits with 0
        command: String,
        /// Run it when an agent completes a gate (`gates`) or any task (`tasks`)
        #[arg(long, value_name = "gates|tasks", default_value = "gates")]
        on: CheckedTasks,
        /// Stop it, and count it as failed, after this long
        #[arg(long, value_name = "SECONDS", default_value_t = Check::default_time_limit())]
        time_limit: u64,
    },
    /// Remove a check
    Remove {
        /// The check's name
        name: String,
    },
    /// List the checks with their status, and suggest others
    List,
    /// Run one check, or all of them; exits with 1 if one fails
    Run {
        /// The check's name [default: every check]
        name: Option<String>,
    },
}

pub fn run(invocation: Invocation, options: Options) -> anyhow::Result<()> {
    let folders = invocation.check_folders();
    let project = folders.project_for(&invocation.scope.project);
    match options.action {
        Action::Add {
            name,
            command,
            on,
            time_limit,
        } => {
            invocation.require_person()?;
            let check = Check {
                on,
                time_limit,
                ..Check::new(&name, &command)
            };
            add(&project, &check)
        }
        Action::Remove { name } => {
            invocation.require_person()?;
            let name = Text::line(&name).into();
            project.remove(&name)?;
            Ok(writeln!(io::stdout(), "Removed the check {name}.")?)
        }
        Action::List => list(project),
        Action::Run { name } => {
            ensure!(!checks::is_inside_a_check(), "a check cannot run checks");
            if invocation.require_writable()?.require_person().is_ok() {
                return run_checks(&project, name.as_deref());
            }
            // An agent chooses its shell's environment, so a result from there is not evidence.
            let scratch = tempfile::tempdir()?;
            let results = scratch.path().to_owned();
            run_checks(&Project { results, ..project }, name.as_deref())
        }
    }
}

fn add(project: &Project, check: &Check) -> anyhow::Result<()> {
    let was_there = project.add(check.clone())?;
    let verb = if was_there { "Replaced" } else { "Added" };
    let text = format!(
        "{verb} the check {}: {}\nIt runs in {} {}.\n{}",
        check.name,
        check.command_text(),
        project.folder.display(),
        check.on.occasions(),
        Check::WARNING,
    );
    Ok(writeln!(io::stdout(), "{}", Text::new(&text))?)
}

fn list(project: Project) -> anyhow::Result<()> {
    let checks = project.checks()?;
    let suggestions = checks::suggest(&project.folder, &checks);
    let mut out = io::stdout().lock();
    if checks.is_empty() {
        let folder = Text::line(&project.folder.to_string_lossy());
        writeln!(
            out,
            "{folder} has no checks. `wavedeck check add NAME COMMAND` adds one."
        )?;
    } else {
        print_table(&mut out, "", &check_rows(project))?;
    }
    let add_line = |check: &Check| {
        let arguments = ["check", "add", &check.name, &check.command];
        [files::command_line("wavedeck", &arguments)]
    };
    Ok(print_section(
        &mut out,
        "Suggested",
        suggestions.iter().map(add_line),
    )?)
}

fn check_rows(project: Project) -> Vec<[String; 4]> {
    let comparison = CheckoutFingerprint::of(project.folder.clone());
    // No team is in view, and so no run's attempts are.
    let mut follower = CheckFollower::new(project, RunId(Digest(0)));
    follower.refresh(&ChangedPaths::everywhere(), Vec::new());
    follower.add_fingerprint(comparison);
    let mut rows = Vec::new();
    for state in follower.snapshot().states {
        rows.push([
            state.check.name.to_string(),
            state.status().name().to_owned(),
            format!("on {}", state.check.on.name()),
            state.check.command_text().to_string(),
        ]);
    }
    rows
}

fn run_checks(project: &Project, name: Option<&str>) -> anyhow::Result<()> {
    let mut checks = project.checks()?;
    if let Some(name) = name {
        checks.retain(|check| check.name == name);
        ensure!(
            !checks.is_empty(),
            "there is no check named {name}; `wavedeck check list` lists them"
        );
    }
    ensure!(
        !checks.is_empty(),
        "this project has no checks; `wavedeck check list` suggests some"
    );
    let worktree = project.worktree_around(&std::env::current_dir()?);
    let asked = engine::now();
    let mut failed = Vec::new();
    for check in &checks {
        // A closed pipe ends the program quietly, so that error must not hide a failed check.
        _ = writeln!(io::stdout(), "$ {}", check.command_text());
        let result = Job::new(project, check, worktree.as_deref(), asked).run(|| false)?;
        let took = PreciseDuration(result.finished - result.started);
        let CheckResult { output, ending, .. } = &result;
        _ = writeln!(io::stdout(), "{output}{} {ending} ({took})", check.name);
        if !result.has_passed() {
            failed.push(&check.name);
        }
    }
    if !failed.is_empty() {
        bail!(
            "{} failed: {}",
            count(failed.len(), "check"),
            listed(failed)
        );
    }
    Ok(())
}
