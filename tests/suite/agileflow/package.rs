//! Against AgileFlow's own code, which `.ci/run` installs.

use std::process::{Command, Stdio};

use super::*;
use crate::support::{Ran, column, eventually, fields, read_json};

const SCRIPTS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/target/agileflow/node_modules/agileflow/scripts"
);

fn node(home: &Home) -> Command {
    let mut node = Command::new("node");
    node.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", &home.path);
    node.current_dir(&home.project);
    node
}

fn call(home: &Home, module: &str, call: &str) -> Value {
    let script = format!("JSON.stringify(require(process.argv[1]).{call})");
    serde_json::from_str(
        &Ran::of(node(home).args(["-p", &script, &format!("{SCRIPTS}/{module}")])).ok(),
    )
    .unwrap()
}

/// The exit status of a gate's hook, which is 2 when it blocks.
fn hook(home: &Home, script: &str, event: Value) -> i32 {
    write(&home.path.join("event"), event.to_string());
    let event = fs::File::open(home.path.join("event")).unwrap();
    Ran::of(node(home).arg(format!("{SCRIPTS}/{script}")).stdin(event)).code
}

#[test]
#[ignore = "needs the agileflow package"]
fn its_readers_return_what_was_written() {
    let home = library();
    plead(&home);
    append(
        &home.bus(),
        r#"{"from":"agileflow-api","type":"plan_proposal","task_id":"t3","plan":"A flat fee"}"#,
    );
    home.decide(
        &home.request("A flat fee"),
        &["reject", "--note", "By the day"],
    )
    .ok();
    home.run(&["send", "agileflow-api", "Thank you"]).ok();
    home.run(&["shutdown", "agileflow-api", "--yes"]).ok();
    let context = call(
        &home,
        "messaging-bridge",
        "getAgentContext('.', 'agileflow-api')",
    )["context"]
        .take();
    let ours: Value = context
        .as_array()
        .unwrap()
        .iter()
        .filter(|line| line["from"] == "human")
        .cloned()
        .collect();
    assert_eq!(
        column(&ours, "type"),
        ["plan_rejected", "team_message", "coordination"]
    );
    assert_eq!(column(&ours, "text")[..2], ["By the day", "Thank you"]);

    home.run(&["task", "US-3", "--unblock", "US-2"]).ok();
    let story = call(&home, "lib/status-writer", "readStory('.', 'US-3')")["story"].take();
    assert_eq!(
        fields(&story, "status depends_on"),
        json!(["ready", ["US-1"]])
    );
    let registry = "getTaskRegistry({rootDir: '.'})";
    assert_eq!(
        call(
            &home,
            "lib/task-registry",
            &format!("{registry}.get('t3').state")
        ),
        "queued"
    );
    assert_eq!(
        call(&home, "lib/task-registry", &format!("{registry}.lockPath")),
        ".agileflow/state/task-registry.lock"
    );
}

#[test]
#[ignore = "needs the agileflow package"]
fn its_gates_open_exactly_when_ours_say_so() {
    let home = library();
    let complete = || {
        hook(
            &home,
            "task-completed-gate.js",
            json!({"agent": "agileflow-ui", "task_id": "t2"}),
        )
    };
    home.run(&["decide", "validator", "pass"]).ok();
    assert_eq!(
        (complete(), &row(&home, "gates", "validator")["status"]),
        (2, &json!("failed"))
    );
    become_validator(&home);
    assert_eq!(
        (complete(), &row(&home, "gates", "validator")["status"]),
        (0, &json!("passed"))
    );

    write(
        &path(&home, "package.json"),
        r#"{"scripts": {"test": "exit 1"}}"#,
    );
    let idle = || hook(&home, "teammate-idle-gate.js", json!({}));
    home.run(&["decide", "tests", "pass"]).ok();
    assert_eq!(
        (idle(), &row(&home, "gates", "tests")["status"]),
        (2, &json!("failed"))
    );
    home.decide(&home.request("Tests failing"), &["waive"]).ok();
    assert_eq!(
        (idle(), &row(&home, "gates", "tests")["status"]),
        (0, &json!("waived"))
    );
}

#[test]
#[ignore = "needs the agileflow package"]
fn racing_its_writers_loses_and_doubles_nothing() {
    const STORIES: usize = 25;
    let home = library();
    let mut status = read_json(&path(&home, STATUS));
    for number in 0..STORIES {
        let id = format!("R-{number}");
        status["stories"][&id] = json!({"status": "blocked"});
        post(
            &home,
            json!({"from": "ui", "to": "human", "type": "blocked", "story": id, "text": format!("Race {number}.")}),
        );
    }
    write(&path(&home, STATUS), status.to_string());
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/agileflow/writer.js"
    );
    let writer = node(&home)
        .args([script, SCRIPTS])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the writer's first change", || {
        text(&home, STATUS).contains("mark0").then_some(())
    });
    for number in 0..STORIES {
        home.decide(
            &home.request(&format!("Race {number}.")),
            &["answer", "--note", "Go"],
        )
        .ok();
    }
    let counts = String::from_utf8(writer.wait_with_output().unwrap().stdout).unwrap();
    let counts = Vec::from_iter(
        counts
            .split_whitespace()
            .map(|count| count.parse::<usize>().unwrap()),
    );

    let stories = read_json(&path(&home, STATUS))["stories"].take();
    assert!((0..counts[0]).all(|mark| stories["US-1"][format!("mark{mark}")] == true));
    assert!((0..STORIES).all(|number| stories[format!("R-{number}")]["status"] == "ready"));
    let lines = |kind: &str| {
        records(&home)
            .into_iter()
            .filter(|line| line["type"] == kind)
            .collect::<Value>()
    };
    let numbered =
        |stem: &str, count| Vec::from_iter((0..count).map(|number| format!("{stem}{number}")));
    assert_eq!(
        column(&lines("status"), "text"),
        numbered("note ", counts[1])
    );
    assert_eq!(column(&lines("unblock"), "story"), numbered("R-", STORIES));
}

#[test]
#[ignore = "needs the agileflow package"]
fn its_gate_lets_only_the_approved_task_through_and_only_for_a_hundred_lines() {
    let home = three_stories();
    let complete = |agent, task| {
        let event = json!({"agent": agent, "task_id": task});
        hook(&home, "task-completed-gate.js", event)
    };
    let both = || {
        [
            complete("agileflow-ui", "t2"),
            complete("agileflow-api", "t1"),
        ]
    };
    home.run(&["decide", "validator", "pass"]).ok();
    assert_eq!(both(), [0, 2]);
    home.run(&["decide", "validator", "pass"]).ok();
    home.run(&["decide", "validator", "fail", "--note", "No"])
        .ok();
    assert_eq!(both(), [0, 0], "it reads no rejection");
    for _ in 0..98 {
        post(
            &home,
            json!({"from": "agileflow-ui", "text": "Still at it"}),
        );
    }
    assert_eq!(both(), [2, 0]);
}

#[test]
#[ignore = "needs the agileflow package"]
fn its_loop_skips_a_story_that_was_made_to_wait_until_the_blocker_is_done() {
    let home = three_stories();
    let start_loop = || {
        let script = format!("{SCRIPTS}/ralph-loop.js");
        Ran::of(node(&home).args([&script, "--init", "--epic=EP-0001"])).ok();
        read_json(&path(&home, STATUS))["stories"]["US-3"]["status"].take()
    };
    home.run(&["task", "US-3", "--block-on", "US-2"]).ok();
    assert_eq!(start_loop(), "blocked");
    assert_eq!(ready_tasks(&home), ["t9"]);

    call(
        &home,
        "lib/status-writer",
        "updateStory('.', 'US-2', {status: 'completed'})",
    );
    call(
        &home,
        "lib/task-registry",
        "getTaskRegistry({rootDir: '.'}).complete('t2')",
    );
    assert_eq!(ready_tasks(&home), ["t3", "t9"]);
    assert_eq!(start_loop(), "in_progress");
}

#[test]
#[ignore = "needs the agileflow package"]
fn its_registry_offers_a_reopened_task_and_its_agents_know_their_owner_names() {
    let home = three_stories();
    fail_a_blocker(&home);
    assert_eq!(ready_tasks(&home), [""; 0]);
    home.run(&["task", "t9", "--reopen"]).ok();
    assert_eq!(ready_tasks(&home), ["t9"]);

    post(&home, json!({"from": "agileflow-ui", "text": "I am free"}));
    home.run(&["task", "US-3", "--owner", "agileflow-ui"]).ok();
    let story = call(&home, "lib/status-writer", "readStory('.', 'US-3')")["story"].take();
    let prompt = fs::read_to_string(format!("{SCRIPTS}/../src/core/agents/ui.md")).unwrap();
    assert!(prompt.contains(&format!("owner=={}", story["owner"].as_str().unwrap())));
}

#[test]
#[ignore = "needs the agileflow package"]
fn an_agent_reads_the_approval_of_its_plan_and_the_answer_to_its_plea() {
    let home = library();
    post(
        &home,
        json!({"from": "agileflow-api", "type": "plan_proposal", "task_id": "t3", "plan": "A flat fee"}),
    );
    post(
        &home,
        json!({"from": "agileflow-api", "to": "human", "type": "blocked", "story": "US-3", "text": "Which rate?"}),
    );
    home.decide(&home.request("A flat fee"), &["approve"]).ok();
    home.decide(
        &home.request("Which rate?"),
        &["answer", "--note", "Ten cents"],
    )
    .ok();
    let context = call(
        &home,
        "messaging-bridge",
        "getAgentContext('.', 'agileflow-api')",
    );
    let kinds = column(&context["context"], "type");
    assert!(
        kinds.ends_with(&["plan_approved".into(), "unblock".into()]),
        "{kinds:?}"
    );
    let story = call(&home, "lib/status-writer", "readStory('.', 'US-3')");
    assert_eq!(story["story"]["status"], "ready");
}

fn ready_tasks(home: &Home) -> Vec<String> {
    let ready = "getTaskRegistry({rootDir: '.'}).getReadyTasks()";
    column(&call(home, "lib/task-registry", ready), "id")
}
