//! Claude Code's sessions without teammates, and their subagents.

use std::fs;

use serde_json::{Value, json};

use crate::samples;
use crate::support::session::Session;
use crate::support::subagent::Subagent;
use crate::support::{Home, column, fields, read_json, write};

fn capture(name: &str) -> Vec<u8> {
    fs::read(samples().join("claude-code/sessions").join(name)).unwrap()
}

/// A running session whose file is the captured one, but for its process, its id and its folder.
fn session<'a>(home: &'a Home, name: &str) -> Session<'a> {
    let session = Session::new(home, &home.project, "Go");
    let own = read_json(&session.file());
    let mut file: Value = serde_json::from_slice(&capture(name)).unwrap();
    for key in [
        "pid",
        "procStart",
        "pidDomain",
        "sessionId",
        "cwd",
        "startedAt",
    ] {
        file[key] = own[key].clone();
    }
    write(&session.file(), file.to_string());
    session
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn a_captured_background_job_is_an_idle_session() {
    let home = Home::new();
    let _job = session(&home, "session-background.json");
    write(
        &home.claude.join("jobs/39099f9b/state.json"),
        capture("job-state.json"),
    );
    let listed = &home.sessions(&[])[0];
    assert_eq!(fields(listed, "launch problems"), json!(["background", []]));
    assert_eq!(column(&listed["members"], "state"), ["idle"]);
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn captured_records_name_a_sessions_subagents_and_say_when_they_have_finished() {
    let home = Home::new();
    let session = session(&home, "session-shell.json");
    let subagent = session.subagent("a1111", "");
    let worker = Subagent::of_workflow(&session.transcript(), "a8c7ae11ef3c4359d", "");
    for (agent, meta) in [
        (&subagent, "subagent.meta.json"),
        (&worker, "workflow-agent.meta.json"),
    ] {
        write(&agent.transcript.with_extension("meta.json"), capture(meta));
    }
    let listed = home.sessions(&[])[0].take();
    // The client made up the session's name, so its prompt is its title.
    assert_eq!(fields(&listed, "launch title"), json!(["terminal", "Go"]));
    let subagents = &listed["members"][0]["subagents"];
    assert_eq!(column(subagents, "title"), ["bg", "worker"]);
    assert_eq!(column(subagents, "state"), ["gone", "working"]);

    write(
        &worker.transcript.with_file_name("journal.jsonl"),
        capture("workflow-journal.jsonl"),
    );
    let subagents = &home.sessions(&[])[0]["members"][0]["subagents"];
    assert_eq!(column(subagents, "state"), ["gone", "gone"]);
}
