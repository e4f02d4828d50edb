//! Times with no zone, and unreadable times, in the files of cAgents, OpenCastle and Convergio.

use serde_json::Value;

use crate::convergio::stand_in::execute;
use crate::support::{Home, Ran, column, write};

const NOON: &str = "2026-03-01 12:00:00";
const NOON_IN_TOKYO: &str = "2026-03-01T03:00:00.000Z";
const NOON_IN_UTC: &str = "2026-03-01T12:00:00.000Z";

/// Files that each raise one request at `TIME`: a path, its text, and the line of a fault in that time.
const TEXT_FILES: [(&str, &str, u64); 6] = [
    (
        "cagents-memory/sessions/run_1/workflow/hitl_request_1.yaml",
        "summary: Which way?\ncreated_at: TIME\n",
        2,
    ),
    (
        ".opencastle/DISPUTES.md",
        "### DSP-1: Where\n| **Date** | TIME |\n| **Status** | pending |\n",
        2,
    ),
    (
        ".opencastle/AGENT-FAILURES.md",
        "### DLQ-1: Broke\n\n**Date:** TIME\n",
        3,
    ),
    (
        ".opencastle/AGENT-FAILURES.md",
        "# Failures\n<!-- dlq:dlq-a-1 -->\n| Date | TIME |\n",
        2,
    ),
    (
        ".opencastle/SESSION-CHECKPOINT.md",
        "## Pending Approvals\n| Question | Posted At |\n|---|---|\n| Ship it? | TIME |\n",
        4,
    ),
    (
        ".opencastle/logs/events.ndjson",
        "\n{\"type\":\"dispute\",\"dispute_id\":\"DSP-1\",\"timestamp\":\"TIME\"}\n",
        2,
    ),
];

fn home_with_file(path: &str, text: &str, time: &str) -> Home {
    let home = Home::new();
    write(&home.project.join(path), text.replace("TIME", time));
    home
}

/// A home for each framework that has a database, with one request raised at `time`.
fn homes_with_database(time: &str) -> [Home; 2] {
    let convergio = Home::new();
    let project = convergio.project.display();
    execute(
        &convergio.claude.join("data/dashboard.db"),
        &format!(
            "CREATE TABLE plans (id, status, worktree_path, created_at);
             CREATE TABLE waves (id, plan_id);
             CREATE TABLE tasks (id, wave_id_fk);
             INSERT INTO plans VALUES (1, 'todo', '{project}', '{time}');
             INSERT INTO waves VALUES (1, 1);
             INSERT INTO tasks VALUES (1, 1);"
        ),
    );
    let opencastle = Home::new();
    execute(
        &opencastle.project.join(".opencastle/convoy.db"),
        &format!(
            "CREATE TABLE convoy (id, name);
             CREATE TABLE dlq (id, convoy_id, task_id, created_at);
             INSERT INTO convoy VALUES ('c', 'Maps');
             INSERT INTO dlq VALUES ('dlq-a-1', 'c', 'a', '{time}');"
        ),
    );
    [convergio, opencastle]
}

fn team_in_tokyo(home: &Home) -> Value {
    let output = Ran::of(home.command(&["status", "--json"]).env("TZ", "JST-9")).ok();
    serde_json::from_str::<Value>(&output).unwrap()["teams"][0].take()
}

#[track_caller]
fn assert_raised_at(home: &Home, time: &str) {
    let team = team_in_tokyo(home);
    assert_eq!(column(&team["requests"], "since"), [time], "{team}");
    assert!(column(&team["problems"], "line").is_empty(), "{team}");
}

/// Checks that the request is still shown, and returns the one problem.
#[track_caller]
fn only_problem(home: &Home) -> Value {
    let team = team_in_tokyo(home);
    assert_eq!(column(&team["requests"], "id").len(), 1, "{team}");
    assert_eq!(column(&team["problems"], "line").len(), 1, "{team}");
    let problem = team["problems"][0].clone();
    assert!(problem.to_string().contains("teatime"), "{problem}");
    problem
}

#[test]
fn a_time_with_no_zone_is_local_in_a_text_file() {
    for (path, text, _) in TEXT_FILES {
        assert_raised_at(&home_with_file(path, text, NOON), NOON_IN_TOKYO);
    }
}

#[test]
fn a_time_with_no_zone_is_utc_in_a_database() {
    for home in homes_with_database(NOON) {
        assert_raised_at(&home, NOON_IN_UTC);
    }
}

#[test]
fn an_unreadable_time_in_a_text_file_is_listed_with_its_line() {
    for (path, text, line) in TEXT_FILES {
        let problem = only_problem(&home_with_file(path, text, "teatime"));
        assert_eq!(problem["line"], line, "{text}");
    }
}

#[test]
fn an_unreadable_time_in_a_database_is_listed_with_its_row() {
    let rows = ["row 1 of plans", "row dlq-a-1 of dlq"];
    for (home, row) in homes_with_database("teatime").iter().zip(rows) {
        let problem = only_problem(home);
        assert!(problem.to_string().contains(row), "{problem}");
    }
}
