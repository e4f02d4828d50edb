//! "Holding plans" rests on the hook's own sign of life.

use std::fs;

use serde_json::json;

use crate::support::team::Team;
use crate::support::{Home, REVIEW_ON, column, read_json, write};

/// A team that started after the hook was installed.
fn new_team(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.edit_config(|config| config["createdAt"] = json!(wavedeck::engine::now().0));
    team
}

fn call_without_hook(team: &Team, name: &str, is_error: bool) {
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "TaskList", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "toolu_1", "is_error": is_error});
    team.transcribe_without_hook(name, "assistant", &json!({"content": [call]}));
    team.transcribe_without_hook(name, "user", &json!({"content": [result]}));
}

#[test]
fn a_call_that_the_hook_missed_ends_the_claim_to_hold_until_the_hook_runs() {
    let home = Home::new();
    let team = new_team(&home);
    let dashboard = home.supervise();
    home.run(&["pause", "ui"]).ok();
    call_without_hook(&team, "api", false);

    dashboard.wait_for("plan review off: hook not running");
    let status = home.status();
    assert_eq!(status["holding"], false);
    assert_eq!(column(&status["alerts"], "kind"), ["hook_silent"]);
    assert!(!column(&status["members"], "state").contains(&"paused".to_owned()));
    assert!(home.run(&["status"]).ok().contains("plan review off"));
    let doctor = home.run(&["doctor"]).ok();
    assert!(
        doctor.contains("made tool calls without running the hook"),
        "{doctor}"
    );
    home.run(&["pause", "api"]).fails(1, "not running the hook");

    // No other change to the settings is evidence that the hook runs.
    let settings = home.claude.join("settings.json");
    let mut changed = read_json(&settings);
    changed["theme"] = json!("light");
    write(&settings, changed.to_string());
    home.run(&["setup", "--yes"]).ok();
    assert_eq!(home.status()["holding"], false);

    let mut hook = team.call("api", "TaskList", &json!({}));
    assert_eq!(hook.verdict(), "silence");
    call_without_hook(&team, "api", false);
    dashboard.wait_for(REVIEW_ON);
    assert_eq!(home.status()["alerts"], json!([]));
}

#[test]
fn a_call_that_the_client_rejected_or_that_came_before_setup_proves_nothing() {
    let home = Home::new();
    let team = new_team(&home);
    call_without_hook(&team, "api", true);
    assert_eq!(home.status()["alerts"], json!([]));

    home.run(&["setup", "--remove", "--yes"]).ok();
    team.edit_config(|config| config["createdAt"] = json!(wavedeck::engine::now().0 - 60_000));
    call_without_hook(&team, "ui", false);
    assert_eq!(home.status()["alerts"], json!([]));
    home.run(&["setup", "--yes"]).ok();
    let _dashboard = home.supervise();
    assert_eq!(home.status()["holding"], true);
}

#[test]
fn a_hook_whose_program_exists_only_in_a_container_is_known_by_its_heartbeat() {
    let home = Home::new();
    let team = new_team(&home);
    let path = home.claude.join("settings.json");
    let settings = fs::read_to_string(&path).unwrap();
    write(
        &path,
        settings.replace(crate::support::WAVEDECK, "/container/bin/wavedeck"),
    );
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("plan review off: not set up");

    team.call("api", "TaskList", &json!({})).reply();
    call_without_hook(&team, "api", false);
    dashboard.wait_for(REVIEW_ON);
}

#[test]
fn a_command_that_ran_and_failed_is_evidence_even_after_its_caller_has_left() {
    let home = Home::new();
    let team = new_team(&home);
    let _dashboard = home.supervise();
    let call =
        json!({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "make"}});
    let result = json!({"type": "tool_result", "tool_use_id": "toolu_1", "is_error": true, "content": "Exit code 2"});
    team.transcribe_without_hook("api", "assistant", &json!({"content": [call]}));
    team.transcribe_without_hook("api", "user", &json!({"content": [result]}));
    assert_eq!(home.status()["holding"], false);
    team.remove_member("api");
    assert_eq!(home.status()["holding"], false);
}
