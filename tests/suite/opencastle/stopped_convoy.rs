//! What stops a convoy, and what takes it up again.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::convoy::{LETTER, database, decide, maps, opencastle};
use crate::convergio::stand_in::execute;
use crate::convergio::table;
use crate::support::team::now;
use crate::support::{Home, column, fields, write};

const PIPELINE: &str = r#"
    CREATE TABLE pipeline AS SELECT 'p' id, 'Atlas' name, 'failed' status, '["a","b","c"]' convoy_specs;
    ALTER TABLE convoy ADD pipeline_id;"#;

/// The fixture's convoy, with no dispute, after `zoom` has failed and `tour` has been skipped.
fn failed_convoy() -> Home {
    let home = maps();
    change(
        &home,
        "UPDATE task SET status = 'done' WHERE status IN ('running', 'disputed');
         UPDATE task SET status = 'skipped' WHERE id = 'tour';
         ALTER TABLE convoy ADD spec_yaml; ALTER TABLE convoy ADD finished_at;
         UPDATE convoy SET status = 'failed', finished_at = '2026-02-02T03:00:00Z'",
    );
    home
}

fn change(home: &Home, sql: &str) {
    execute(&database(home), sql);
}

fn hold_lock(home: &Home, pid: u32) {
    change(
        home,
        &format!("INSERT INTO engine_lock VALUES ({pid}, '{}')", now()),
    );
}

fn alerts(home: &Home) -> Value {
    table(&home.status()["alerts"], "kind text")
}

#[test]
fn the_checks_have_passed_only_when_the_convoys_status_says_so() {
    let home = failed_convoy();
    change(
        &home,
        "UPDATE task SET status = 'done'; UPDATE convoy SET spec_yaml = 'gates: [make audit]'",
    );
    for (convoy, gate, requests) in [
        ("running", "pending", 0),
        ("done", "passed", 0),
        ("gate-failed", "failed", 1),
    ] {
        change(&home, &format!("UPDATE convoy SET status = '{convoy}'"));
        let team = home.status();
        assert_eq!(
            fields(&team["gates"][0], "id status"),
            json!(["convoy-checks", gate])
        );
        assert_eq!(
            column(&team["requests"], "title"),
            vec!["The checks of convoy Maps failed"; requests]
        );
    }
    let body = column(&home.status()["requests"], "body").remove(0);
    assert!(
        body.contains("make audit") && body.contains("`opencastle run --resume`"),
        "{body}"
    );
}

#[test]
fn a_review_that_spent_no_tokens_is_no_review() {
    for (tokens, is_unreviewed) in [(0, true), (900, false)] {
        let home = failed_convoy();
        let data = json!({"level": "fast", "verdict": "pass", "tokens": tokens});
        change(
            &home,
            &format!(
                "UPDATE task SET review_level = 'fast';
                 INSERT INTO event VALUES (4, 'c2', '1', 'review_verdict', '{data}', NULL)"
            ),
        );
        assert_eq!(
            fields(&home.status()["gates"][1], "id status unreviewed"),
            json!(["convoy-review", "passed", is_unreviewed])
        );
    }
}

#[test]
fn two_dead_letters_for_one_task_are_one_request_and_one_answer() {
    let home = failed_convoy();
    change(
        &home,
        "INSERT INTO dlq (rowid, id, convoy_id, task_id, resolved) VALUES (0, 'dlq-zoom-1', 'c2', 'zoom', 0)",
    );
    assert_eq!(column(&home.status()["requests"], "id"), [LETTER]);
    decide(&home, &["dismiss"], opencastle).ok();
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn an_earlier_convoys_dead_letter_cannot_be_retried_and_goes_when_its_task_is_done() {
    let home = failed_convoy();
    change(
        &home,
        "INSERT INTO convoy (id, name, status) VALUES ('c3', 'Charts', 'done');
         INSERT INTO event VALUES (4, 'c3', NULL, 'convoy_finished', '{}', NULL)",
    );
    assert!(!column(&home.status()["requests"], "body")[0].contains("--dlq-retry"));
    decide(&home, &["retry"], |_| panic!("it was run")).fails(1, "resumes only its newest convoy");
    change(&home, "UPDATE task SET status = 'done' WHERE id = 'zoom'");
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn skipped_tasks_are_a_warning_before_a_retry_and_after_it() {
    const WARNING: &str = "1 skipped task (tour) will never run, even after a retry. That work needs a new convoy, with new task ids";
    let home = failed_convoy();
    assert!(column(&home.status()["requests"], "body")[0].contains(WARNING));
    assert_eq!(alerts(&home), json!([]));

    decide(&home, &["retry"], opencastle).ok();
    let stopped =
        "Convoy Maps is unfinished and is not running. To resume it, run `opencastle run --resume`";
    assert_eq!(
        alerts(&home),
        json!([["interrupted", stopped], ["skipped", WARNING]])
    );
    change(
        &home,
        "UPDATE task SET status = 'done' WHERE id = 'zoom'; UPDATE convoy SET status = 'done'",
    );
    assert_eq!(alerts(&home), json!([["skipped", WARNING]]));
    assert_eq!(
        fields(&home.status()["tasks"][3], "id status waits_for"),
        json!([
            "tour",
            "blocked",
            "a new convoy, since OpenCastle skipped it"
        ])
    );
}

#[test]
fn a_retry_says_that_a_running_engine_picks_it_up() {
    let home = maps();
    hold_lock(&home, std::process::id());
    let said = decide(&home, &["retry"], opencastle).ok();
    assert!(
        said.contains("The running convoy starts it") && !said.contains("--resume"),
        "{said}"
    );
}

#[test]
fn a_killed_engine_is_an_alert_with_the_command_that_resumes_that_convoy() {
    let home = maps();
    change(
        &home,
        "INSERT INTO engine_lock VALUES (4294967295, '2026-02-02T02:40:00Z')",
    );
    // The agent whose task was cut off is no second trouble.
    change(
        &home,
        "ALTER TABLE task ADD started_at; UPDATE task SET started_at = datetime('now', '-1 hour')",
    );
    assert_eq!(
        home.status()["tasks"][1]["waits_for"],
        "the convoy to be resumed"
    );
    let advises = |command: &str| {
        let text = format!("Convoy Maps was interrupted. To resume it, run `opencastle {command}`");
        assert_eq!(alerts(&home), json!([["interrupted", text]]));
    };
    advises("run --resume");
    // `--resume` would now take the pipeline, which this convoy is no part of.
    change(&home, PIPELINE);
    advises("run --retry-failed");
    change(&home, "UPDATE convoy SET pipeline_id = 'p' WHERE id = 'c2'");
    advises("run --resume");

    let commands = home.project.join("node_modules/opencastle/dist/cli");
    write(&commands.join("run.js"), "");
    change(&home, "PRAGMA user_version = 12");
    assert_eq!(
        alerts(&home),
        json!([["interrupted", "Convoy Maps was interrupted"]])
    );
    change(&home, "PRAGMA user_version = 10");
    write(&commands.join("convoy-cmd.js"), "");
    assert_eq!(
        alerts(&home),
        json!([["interrupted", "Convoy Maps was interrupted"]])
    );
    let team = home.status();
    assert!(!team.to_string().contains("opencastle run"));
    assert!(column(&team["facts"], "label").contains(&"Read-only".into()));
}

#[test]
fn a_pipeline_says_how_many_of_its_convoys_are_done() {
    let home = failed_convoy();
    change(&home, PIPELINE);
    change(
        &home,
        "UPDATE convoy SET pipeline_id = 'p'; UPDATE convoy SET name = 'Charts', status = 'done' WHERE id = 'c1';
         UPDATE task SET id = 'axes', status = 'done' WHERE convoy_id = 'c1'",
    );
    let team = home.status();
    assert_eq!(
        team["facts"][0],
        json!({"label": "Pipeline", "value": "1 of 3 convoys done in Atlas"})
    );
    assert_eq!(
        column(&team["waves"], "name")[..2],
        ["Charts", "Maps (1 of 3 convoys done in Atlas)"]
    );
    assert_eq!(
        fields(&team["tasks"][0], "id status wave"),
        json!(["axes", "completed", 1])
    );

    // Resuming the pipeline would start this convoy afresh.
    change(
        &home,
        "UPDATE convoy SET status = 'gate-failed' WHERE id = 'c2'",
    );
    home.request("`opencastle run --retry-failed` in the project to check again");
}

#[test]
fn the_engine_is_ended_only_if_it_is_opencastles_command_in_this_project() {
    let cases = [
        ("bin/opencastle", true, true),
        ("node_modules/opencastle/bin/cli.mjs", true, true),
        ("bin/opencastle", false, false),
        ("opencastle/server.js", true, false),
    ];
    for (script, is_in_project, is_engine) in cases {
        let home = maps();
        let script = home.path.join(script);
        crate::support::write(&script, "read line; exit 0");
        let mut command = Command::new("/bin/sh");
        command.arg(script).arg("run").stdin(Stdio::piped());
        command.current_dir(if is_in_project {
            &home.project
        } else {
            &home.path
        });
        let mut process = command.spawn().unwrap();
        hold_lock(&home, process.id());
        if is_engine {
            home.run(&["shutdown", "all", "--yes"])
                .fails(1, "`shutdown --end`");
            assert!(
                home.run(&["shutdown", "all", "--end", "--yes"])
                    .ok()
                    .contains("done: ended")
            );
        } else {
            home.run(&["shutdown", "convoy", "--end", "--yes"])
                .fails(1, "not possible");
        }
        assert_eq!(process.wait().unwrap().success(), !is_engine);
    }
}
