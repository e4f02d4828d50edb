//! A project with AgileFlow's stories, registry and team.

mod deciding;
mod package;
mod reading;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Home, append, write};

const STATUS: &str = "docs/09-agents/status.json";
const SESSION: &str = "docs/09-agents/session-state.json";
const METADATA: &str = "docs/00-meta/agileflow-metadata.json";
const REGISTRY: &str = ".agileflow/state/task-dependencies.json";
const FILES: [(&str, &str); 6] = [
    (STATUS, include_str!("../fixtures/agileflow/status.json")),
    (
        SESSION,
        include_str!("../fixtures/agileflow/session-state.json"),
    ),
    (
        REGISTRY,
        include_str!("../fixtures/agileflow/task-dependencies.json"),
    ),
    (
        "docs/09-agents/bus/log.jsonl",
        include_str!("../fixtures/agileflow/log.jsonl"),
    ),
    (
        "docs/09-agents/archive/2026-01.json",
        r#"{"stories": {"US-0": {"title": "Set up", "status": "archived"}}}"#,
    ),
    (
        ".agileflow/teams/pairs.json",
        r#"{"description": "Two builders"}"#,
    ),
];

fn library() -> Home {
    let home = Home::new();
    FILES
        .iter()
        .for_each(|(file, content)| write(&path(&home, file), content));
    home
}

fn path(home: &Home, file: &str) -> PathBuf {
    home.project.join(file)
}

fn text(home: &Home, file: &str) -> String {
    fs::read_to_string(path(home, file)).unwrap()
}

fn post(home: &Home, record: Value) {
    append(&home.bus(), &format!("{record}\n"));
}

fn records(home: &Home) -> Vec<Value> {
    fs::read_to_string(home.bus())
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The task or gate with this id.
fn row(home: &Home, list: &str, id: &str) -> Value {
    home.status()[list]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["id"] == id)
        .unwrap()
        .clone()
}

fn plead(home: &Home) {
    post(
        home,
        json!({"from": "AG-API", "to": "human", "type": "blocked", "story": "US-3", "text": "Which rate?"}),
    );
}

fn become_validator(home: &Home) {
    write(
        &path(home, METADATA),
        r#"{"validation_pairs": {"agileflow-ui": "human"}}"#,
    );
}
