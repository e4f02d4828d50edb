//! A project with AgileFlow's stories, registry and team.

mod deciding;
mod package;
mod reading;
mod stopping;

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
    for (file, content) in FILES.iter() {
        write(&path(&home, file), content);
    }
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

/// The person validates three stories: US-1 is being built, US-2 has been handed in, and US-3 is
/// only assigned. US-0 is done, and the queued task t9 has no story.
fn three_stories() -> Home {
    let home = Home::new();
    let story = |status, owner| json!({"status": status, "owner": owner, "epic": "EP-0001"});
    let stories = json!({"epics": {"EP-0001": {"title": "Lending"}}, "stories": {
        "US-0": story("completed", "AG-API"),
        "US-1": story("in_progress", "AG-API"),
        "US-2": story("in_review", "AG-UI"),
        "US-3": story("ready", "AG-API"),
    }});
    write(&path(&home, STATUS), stories.to_string());
    let mut tasks = json!({});
    for (id, state, agent, story) in [
        ("t1", "running", "agileflow-api", Some("US-1")),
        ("t2", "running", "agileflow-ui", Some("US-2")),
        ("t3", "queued", "agileflow-api", Some("US-3")),
        ("t9", "queued", "agileflow-ci", None),
    ] {
        tasks[id] = json!({"id": id, "state": state, "subagent_type": agent, "story_id": story, "blockedBy": [], "blocks": [], "metadata": {}});
    }
    let registry =
        json!({"schema_version": "1.0.0", "tasks": tasks, "task_groups": {}, "audit_trail": []});
    write(&path(&home, REGISTRY), registry.to_string());
    let settings = json!({
        "quality_gates": {"task_completed": {"require_validator_approval": true}},
        "validation_pairs": {"agileflow-api": "human", "agileflow-ui": "human"},
    });
    write(&path(&home, METADATA), settings.to_string());
    post(
        &home,
        json!({"from": "team-lead", "to": "agileflow-api", "type": "task_assignment", "task_id": "t3"}),
    );
    home
}

/// Fails t9, and makes US-3 wait for it.
fn fail_a_blocker(home: &Home) {
    home.run(&["task", "US-3", "--block-on", "t9"]).ok();
    let mut registry = crate::support::read_json(&path(home, REGISTRY));
    registry["tasks"]["t9"]["state"] = json!("failed");
    write(&path(home, REGISTRY), registry.to_string());
}

fn pass_idle_hook(home: &Home) {
    write(
        &path(home, SESSION),
        FILES[1].1.replace("\"blocked\"", "\"success\""),
    );
}
