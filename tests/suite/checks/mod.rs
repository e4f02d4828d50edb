//! The person's checks: keeping them, running them, and the completions that they guard.

mod completing;
mod dashboard;
mod running;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::git::Git;
use crate::support::team::{Hook, Team};
use crate::support::{Home, Ran, eventually, write};

/// Passes once the project has a file named `fixed`.
const NEEDS_A_FIX: &str = "echo starting; test -f fixed || { echo 'cart total is wrong'; exit 3; }";

/// The finished task 1, then the gate 2, then 3. Task 4 stands alone.
fn gated(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "GATE-1: Review", "pending", None, &["1"]);
    team.task(3, "Page", "pending", Some("ui"), &["2"]);
    team.task(4, "Docs", "in_progress", Some("ui"), &[]);
    team
}

fn add(home: &Home, command: &str) {
    home.run(&["check", "add", "tests", command]).ok();
}

fn fix(home: &Home) {
    write(&home.project.join("fixed"), "");
}

fn complete(team: &Team, name: &str, task: &str) -> Hook {
    let input = json!({"taskId": task, "status": "completed"});
    team.call(name, "TaskUpdate", &input)
}

fn check(home: &Home) -> Value {
    home.status()["checks"][0].take()
}

fn checks_file(home: &Home) -> PathBuf {
    let mut files = wavedeck::files::list(&home.path.join(".config/wavedeck/checks"));
    files.next().unwrap()
}

/// The lines that checks have added to a file in the home folder.
fn lines_in(home: &Home, name: &str) -> Vec<String> {
    let text = fs::read_to_string(home.path.join(name)).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}

fn wait_for_lines(home: &Home, name: &str, number: usize) -> Vec<String> {
    eventually(&format!("{number} lines in {name}"), || {
        let lines = lines_in(home, name);
        (lines.len() >= number).then_some(lines)
    })
}

fn make_repository(home: &Home) -> Git {
    Git::with_files(
        &home.project,
        &[("cart.js", "one\n"), (".gitignore", "out\n")],
    )
}
