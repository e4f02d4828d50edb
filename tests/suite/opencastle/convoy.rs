//! `convoy.db`, and the engine's command.

use std::path::PathBuf;

use serde_json::json;

use super::{FAILURES, file};
use crate::convergio::stand_in::{AWKWARD_NOTE, Call, StandIn, execute, query};
use crate::convergio::table;
use crate::support::team::now;
use crate::support::{Home, Ran, column, fields, snapshot, write};

pub const LETTER: &str = "dlq-zoom-1770000001000";

pub fn database(home: &Home) -> PathBuf {
    file(home, "convoy.db")
}

pub fn maps() -> Home {
    let home = Home::new();
    execute(
        &database(&home),
        include_str!("../../fixtures/opencastle/convoy.sql"),
    );
    write(
        &file(&home, "AGENT-FAILURES.md"),
        &FAILURES[FAILURES.find("<!-- dlq").unwrap()..FAILURES.find("### DLQ-003").unwrap()],
    );
    home
}

pub fn opencastle(call: &Call) -> i32 {
    let connection = rusqlite::Connection::open(call.folder.join(".opencastle/convoy.db")).unwrap();
    let arguments: Vec<&str> = call.arguments.iter().map(String::as_str).collect();
    let (id, resolution) = match arguments[..] {
        ["run", "--dlq-retry", id] => {
            // The real command resets the task whatever its status, and leaves skipped tasks alone.
            for sql in [
                "UPDATE task SET status = 'pending' WHERE (id, convoy_id) = (SELECT task_id, convoy_id FROM dlq WHERE id = ?1)",
                "UPDATE convoy SET status = 'running' WHERE status IN ('failed', 'done') AND id = (SELECT convoy_id FROM dlq WHERE id = ?1)",
            ] {
                connection.execute(sql, [id]).unwrap();
            }
            (id, "again")
        }
        ["run", "--dlq-resolve", id, "--resolution", text] if !text.starts_with('-') => (id, text),
        _ => panic!("opencastle has no such command: {:?}", call.arguments),
    };
    let resolve = "UPDATE dlq SET resolved = 1, resolution = ?2 WHERE id = ?1";
    connection.execute(resolve, [id, resolution]).unwrap();
    0
}

pub fn decide(home: &Home, arguments: &[&str], act: fn(&Call) -> i32) -> Ran {
    let bin = home.path.join("bin");
    let mut command = home.command(&[&["decide", LETTER], arguments].concat());
    StandIn::at(home, &bin.join("opencastle")).serve(command.env("PATH", bin), act)
}

#[test]
fn the_last_convoy_is_the_board_and_reading_it_leaves_no_file() {
    let home = maps();
    let before = snapshot(&home.project);
    let team = home.status();
    assert_eq!(
        table(&team["tasks"], "id status wave waiting_on"),
        json!([
            ["keys", "blocked", 2, []],
            ["pins", "in_progress", 2, []],
            ["task-1", "completed", 1, []],
            ["tour", "blocked", 3, ["pins", "zoom"]],
            ["zoom", "failed", 2, []],
        ])
    );
    assert_eq!(
        table(&team["gates"], "id status unreviewed"),
        json!([
            ["convoy-checks", "failed", false],
            ["convoy-review", "passed", true]
        ])
    );
    assert_eq!(
        table(&team["requests"], "id held holds_up"),
        json!([
            ["dispute-keys-1770000002000", false, []],
            [LETTER, false, ["tour"]]
        ])
    );
    let bodies = column(&team["requests"], "body");
    assert!(bodies[0].contains("`opencastle run --retry-failed keys`"));
    assert!(bodies[1].contains(&format!("`opencastle run --dlq-retry {LETTER}`")));
    assert_eq!(
        column(&home.log(&[]), "text"),
        [
            "delegated 1 (fast tier): success",
            "zoom failed: gate-failed, make test"
        ]
    );
    assert!(snapshot(&home.project) == before);
}

#[test]
fn another_convoys_dispute_stays_open_though_a_task_of_its_name_is_done() {
    let home = maps();
    execute(
        &database(&home),
        "UPDATE convoy SET name = 'Charts' WHERE id = 'c1'",
    );
    assert_eq!(
        column(&home.status()["requests"], "id")[0],
        "dispute-1-1770000000000"
    );
}

#[test]
fn only_a_fresh_heartbeat_from_a_process_that_exists_is_life() {
    let (home, own) = (maps(), std::process::id());
    for (pid, heartbeat, states) in [
        (own, now(), ["live", "working"]),
        (own, "2026-02-02T02:40:00Z".into(), ["unknown", "unknown"]),
        (u32::MAX, now(), ["unknown", "unknown"]),
    ] {
        execute(
            &database(&home),
            &format!(
                "DELETE FROM engine_lock; INSERT INTO engine_lock VALUES ({pid}, '{heartbeat}')"
            ),
        );
        let team = home.status();
        let members = team["members"].as_array().unwrap();
        let designer = members
            .iter()
            .find(|one| one["name"] == "ui-ux-expert")
            .unwrap();
        assert_eq!([&team["state"], &designer["state"]], states);
    }
}

#[test]
fn the_engines_dispute_has_its_reasons_from_the_markdown_and_takes_no_answer() {
    let home = maps();
    let entry = |status| {
        format!(
            "\n<!-- dispute:dispute-keys-1770000002000 -->\n## Dispute: keys\n\n| Field | Value |\n|-|-|\n| Task | keys |\n\
             | Status | {status} |\n\n**Blocking reasons:**\n\n## Must fix\n| Status | Closed |\nThe key is in the page.\n"
        )
    };
    write(&home.disputes(), entry("Open"));
    home.decide(&home.request("The key is in the page."), &["defer"])
        .fails(1, "cannot be given an answer");
    write(&home.disputes(), entry("Closed"));
    assert_eq!(column(&home.status()["requests"], "id"), [LETTER]);
}

#[test]
fn a_dead_letter_is_dismissed_or_retried_by_the_engines_command() {
    let dismissal = format!("Dismissed by a human: {}", AWKWARD_NOTE.replace('\n', " "));
    for (choice, stage, resolution) in [
        ("dismiss", "done", &*dismissal),
        ("retry", "recorded", "again"),
    ] {
        let home = maps();
        let said = decide(&home, &[choice, "--note", AWKWARD_NOTE], opencastle).ok();
        assert!(
            said.starts_with(stage) && said.contains("--resume") == (choice == "retry"),
            "{said}"
        );
        assert_eq!(
            query(
                &database(&home),
                "SELECT resolution FROM dlq WHERE task_id = 'zoom'"
            ),
            resolution
        );
        assert_eq!(column(&home.status()["requests"], "kind"), ["dispute"]);
    }
}

#[test]
fn a_command_that_does_nothing_has_failed_and_a_later_release_is_not_asked() {
    let home = maps();
    decide(&home, &["dismiss"], |_| 0).fails(1, "did not take effect");
    execute(&database(&home), "PRAGMA user_version = 12");
    decide(&home, &["retry"], |_| panic!("it was run")).fails(1, "cannot be answered from here");
    assert!(!column(&home.status()["requests"], "body")[1].contains("`opencastle "));
}

#[test]
fn a_broken_database_is_a_problem_and_the_markdown_still_shows() {
    let home = maps();
    write(
        &database(&home),
        "This is no database, though it has the name of one.",
    );
    let team = home.status();
    assert!(column(&team["problems"], "path")[0].ends_with("convoy.db"));
    assert_eq!(
        fields(&team["requests"][0], "id held"),
        json!([LETTER, false])
    );
}
