//! A command that failed: on its member, on the decision that allowed it, and in alerts.

use serde_json::{Value, json};

use crate::support::pty::ENTER;
use crate::support::team::Team;
use crate::support::{Home, column, fields};

fn api(home: &Home) -> Value {
    home.status()["members"][1].take()
}

fn last_command(home: &Home) -> Value {
    fields(&api(home)["last_command"], "command exit failed")
}

fn alerts(home: &Home, kind: &str) -> Vec<Value> {
    let all = home.status()["alerts"].take();
    let mut found = all.as_array().unwrap().clone();
    found.retain(|alert| alert["kind"] == kind);
    found
}

fn complete(team: &Team, id: u32) {
    team.task(id, "Add the cart", "completed", Some("api"), &[]);
    let input = json!({"taskId": id.to_string(), "status": "completed"});
    team.succeed("api", "TaskUpdate", &input);
}

#[test]
fn a_members_last_command_shows_in_json_on_its_row_and_on_its_page() {
    let home = Home::new();
    let team = Team::new(&home);
    assert_eq!(api(&home)["last_command"], Value::Null);
    team.run_command("api", "ls", 0, "src");
    let expected = json!(["ls", 0, false]);
    assert_eq!(last_command(&home), expected);
    team.run_command("api", "npm test", 3, "1 failing");
    team.succeed("api", "Read", &json!({"file_path": "a.ts"}));
    let expected = json!(["npm test", 3, true]);
    assert_eq!(last_command(&home), expected);
    assert!(api(&home)["last_command"]["time"].is_string());
    assert!(home.run(&["status"]).ok().contains("exit 3: npm test"));

    let mut dashboard = home.dashboard(&["--read-only"]);
    dashboard.wait_for_line(&["api", "✗ exit 3"]);
    dashboard.press("5gj");
    dashboard.press(ENTER);
    dashboard.wait_for_line(&["Last ran", "✗ exit 3", "npm test"]);
}

#[test]
fn an_earlier_result_does_not_pass_for_that_of_a_running_command() {
    let home = Home::new();
    let team = Team::new(&home);
    for (name, exit) in [("api", 0), ("ui", 3)] {
        team.run_command(name, "npm test", exit, "");
        team.begin_call(name, &json!(name), "Bash", &json!({"command": "sleep 9"}));
    }
    let dashboard = home.dashboard(&["--read-only"]);
    dashboard.wait_for_line(&["│ api", "sleep 9"]);
    let screen = dashboard.wait_for("exit 3 earlier");
    assert!(!screen.contains("exit 0"), "{screen}");
}

#[test]
fn a_failed_command_shows_on_its_members_row_in_a_small_window() {
    let home = Home::new();
    let team = Team::new(&home);
    team.run_command("api", "npm test", 127, "npm: not found");
    let dashboard = crate::support::pty::Pty::spawn(&home, &[], 80, 24);
    dashboard.wait_for_line(&["│ api", "✗"]);
}

#[test]
fn an_allowed_command_that_fails_is_not_shown_as_done() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = home.supervise();
    let hook = team.prompt("api", "Bash", &json!({"command": "npm test"}));
    home.decide(&home.held("npm test"), &["allow"]).ok();
    team.conclude("api", &hook, Some("Exit code 1\n1 failing"));
    dashboard.wait_for_line(&["allowed Bash", "call failed"]);
    dashboard.quit();

    let log = home.log(&[]);
    assert_eq!(column(&log, "mark"), ["call failed"]);
    assert_eq!(log[0]["failure"], "exit 1");
    assert!(home.run(&["report"]).ok().contains("call failed: exit 1"));
}

#[test]
fn a_background_command_has_no_result_until_it_ends() {
    let home = Home::new();
    let team = Team::new(&home);
    team.begin_call("api", &json!("t1"), "Bash", &json!({"command": "npm test"}));
    let result = json!({"type": "tool_result", "tool_use_id": "t1", "content": "Started."});
    let row = json!({"type": "user", "timestamp": wavedeck::engine::now().rfc3339(),
        "message": {"content": [result]}, "toolUseResult": {"backgroundTaskId": "b1"}});
    crate::support::append(&team.transcript("api"), &format!("{row}\n"));
    let expected = json!(["npm test", null, false]);
    assert_eq!(last_command(&home), expected);

    let ended = "<task-notification><task-id>b1</task-id><tool-use-id>t1</tool-use-id><status>failed</status>\
        <summary>Background command failed with exit code 2</summary></task-notification>";
    team.transcribe("api", "user", &json!({"content": ended}));
    let expected = json!(["npm test", 2, true]);
    assert_eq!(last_command(&home), expected);
}

#[test]
fn a_task_completed_over_a_failing_test_is_reported_until_a_test_passes() {
    let home = Home::new();
    let team = Team::new(&home);
    team.run_command("api", "ls missing", 2, "");
    complete(&team, 1);
    assert!(alerts(&home, "done_while_failing").is_empty());

    team.run_command("api", "npm test", 1, "1 failing");
    team.run_command("api", "git status", 0, "");
    assert!(alerts(&home, "done_while_failing").is_empty());
    complete(&team, 2);
    let [alert] = &alerts(&home, "done_while_failing")[..] else {
        panic!("expected one alert");
    };
    let expected = json!([
        ["2"],
        ["api"],
        "api's #2 was completed after `npm test` failed (exit 1)"
    ]);
    assert_eq!(fields(alert, "tasks members text"), expected);

    team.run_command("api", "npm test | tail -1", 0, "1 failing");
    assert_eq!(alerts(&home, "done_while_failing").len(), 1);
    team.run_command("api", "npm test", 0, "");
    assert!(alerts(&home, "done_while_failing").is_empty());
}

#[test]
fn one_command_that_fails_three_times_with_no_edit_between_is_reported() {
    let home = Home::new();
    let team = Team::new(&home);
    let fail = || team.run_command("api", "make", 2, "no rule");
    fail();
    fail();
    team.edit("api", "Makefile");
    fail();
    fail();
    team.run_command("api", "sed -i s/a/b/ Makefile", 0, "");
    fail();
    team.succeed("api", "Read", &json!({"file_path": "Makefile"}));
    fail();
    assert!(alerts(&home, "repeating").is_empty());
    fail();
    let first = alerts(&home, "repeating").remove(0);
    assert_eq!(first["members"], json!(["api"]));
    fail();
    assert_eq!(alerts(&home, "repeating")[0]["id"], first["id"]);
    team.edit("api", "Makefile");
    assert!(alerts(&home, "repeating").is_empty());
}
