//! cAgents' session folders.

mod deciding;
mod ending;
mod finding;
mod joining;
mod reading;
mod yaml;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Home, fields, snapshot, write};

const LOANS: &str = "team_loans_260301_001";

fn session(home: &Home, name: &str) -> PathBuf {
    home.project.join("cagents-memory/sessions").join(name)
}

/// Copies a fixture to `folder`, and gives that.
fn copy(fixture: &str, folder: PathBuf) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/cagents")
        .join(fixture);
    for (path, bytes) in snapshot(&source) {
        write(&folder.join(path.strip_prefix(&source).unwrap()), bytes);
    }
    folder
}

/// A project with one session, and that session's folder.
fn project_with(fixture: &str) -> (Home, PathBuf) {
    let home = Home::new();
    let folder = copy(fixture, session(&home, LOANS));
    (home, folder)
}

#[track_caller]
fn edit(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(old), "no {old} in {text}");
    write(path, text.replace(old, new));
}

/// Some fields of each object in an array.
fn rows(list: &Value, names: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|row| fields(row, names))
        .collect()
}

/// The values of a team's or a task's facts with one label.
fn facts<'a>(holder: &'a Value, label: &str) -> Vec<&'a str> {
    let labelled = holder["facts"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|fact| fact["label"] == label);
    labelled
        .map(|fact| fact["value"].as_str().unwrap())
        .collect()
}
