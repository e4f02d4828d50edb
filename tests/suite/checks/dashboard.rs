//! Checks in the dashboard, and a gate's page.

use super::*;
use crate::support::pty::{ENTER, ESC};
use crate::support::read_json;

#[test]
fn a_check_is_added_run_and_removed_from_the_dashboard() {
    let home = Home::new();
    let _team = Team::new(&home);
    write(&home.project.join("Makefile"), "test:\n\ttouch ~/ran\n");
    let mut dashboard = home.supervise();
    dashboard.press_alone("C");
    dashboard.wait_for_line(&["make test", "suggested"]);
    dashboard.press(&format!("j{ENTER}"));
    dashboard.wait_for("which command must pass?");
    dashboard.press(&format!("echo all is well; echo >> ~/runs{ENTER}"));
    dashboard.wait_for("runs code that agents wrote");
    dashboard.press("\t");
    dashboard.wait_for("any task");
    dashboard.press_alone("y");
    dashboard.wait_for("Added the check echo-all-is");
    assert_eq!(check(&home)["on"], "tasks");
    assert_eq!(check(&home)["status"], "never");

    dashboard.press_alone("C");
    dashboard.wait_for("✓ echo-all-is passed");
    dashboard.wait_until("the output", |screen| {
        screen.matches("all is well").count() == 2
    });
    dashboard.press(&format!(":remove a check{ENTER}"));
    dashboard.wait_for_line(&["echo-all-is", "echo all is well"]);
    dashboard.press(ENTER);
    dashboard.wait_for("Remove the check echo-all-is?");
    dashboard.press_alone("y");
    dashboard.wait_for("Removed the check");
    assert_eq!(home.status()["checks"], json!([]));
    assert_eq!(lines_in(&home, "runs").len(), 1);
    assert!(!home.path.join("ran").exists());
}

#[test]
fn with_no_check_to_suggest_the_command_can_be_typed_at_once() {
    let home = Home::new();
    let _team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.press_alone("C");
    dashboard.wait_for("which command must pass?");
    dashboard.press(&format!("echo fine{ENTER}"));
    dashboard.wait_for("$ echo fine");
}

#[test]
fn checks_run_when_a_gate_becomes_ready_and_its_page_is_its_evidence() {
    let home = Home::new();
    let team = gated(&home);
    make_repository(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    add(&home, &format!("echo >> ~/runs; {NEEDS_A_FIX}"));
    let claim = json!({"content": [{"type": "text", "text": "All tests pass."}], "stop_reason": "end_turn"});
    team.run_command("api", "npm test", 1, "1 failing");
    team.transcribe("api", "assistant", &claim);
    let mut dashboard = home.supervise();
    dashboard.press(&format!("4{ENTER}"));
    dashboard.wait_for("tests has never run");

    team.task(1, "Schema", "completed", Some("api"), &[]);
    dashboard.wait_for("✗ tests failed with exit code 3");
    dashboard.wait_for("│ cart total is wrong");
    dashboard.wait_for_line(&["Tests", "✗ api: npm test, exit 1"]);
    dashboard.wait_for_line(&["Claims", "nothing has verified"]);
    dashboard.wait_for("api says: \"All tests pass.\"");
    // The preview shows it too.
    dashboard.press(ESC);
    dashboard.wait_for_line(&["GATE-1", "✗ tests", "failing"]);
    dashboard.wait_for("│ cart total is wrong");
    dashboard.press(ENTER);
    dashboard.decide("a", "Pass the gate anyway?");
    dashboard.press("n");

    fix(&home);
    team.edit("api", "fixed");
    dashboard.wait_for("! tests is out of date");
    dashboard.wait_for_line(&["Changes", "1 file"]);
    dashboard.press_alone("C");
    dashboard.wait_for("✓ tests passed");
    assert_eq!(lines_in(&home, "runs").len(), 2);

    // Nothing tells the dashboard of the person's own edit.
    write(&home.project.join("cart.js"), "two\n");
    dashboard.decide("a", "Pass the gate anyway?");
    dashboard.wait_for("files have changed since");
    assert_eq!(read_json(&team.task_file(2))["status"], "pending");
    dashboard.press_alone("y");
    dashboard.wait_for("recorded: passed");
}

#[test]
fn a_gate_whose_checks_have_passed_is_passed_with_one_key() {
    let home = Home::new();
    let _team = gated(&home);
    add(&home, "echo >> ~/runs");
    home.run(&["check", "run"]).ok();
    let mut dashboard = home.supervise();
    dashboard.press(&format!("4{ENTER}"));
    dashboard.wait_for("✓ tests passed");
    dashboard.decide("a", "recorded: passed");
    assert_eq!(lines_in(&home, "runs").len(), 1);
}

#[test]
fn a_read_only_dashboard_runs_no_check() {
    let home = Home::new();
    let team = gated(&home);
    add(&home, "echo >> ~/runs");
    let mut dashboard = home.dashboard(&["--read-only"]);
    dashboard.wait_for_line(&["GATE-1", "ready"]);
    dashboard.press_alone("C");
    dashboard.wait_for("--read-only");
    team.task(5, "Later", "pending", None, &[]);
    dashboard.wait_for("Later");
    assert_eq!(check(&home)["status"], "never");
}
