//! Task lists that are not named after their team, and held gates that outlast a run.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::team::{Hook, NAME, Team};
use crate::support::{Home, column, eventually, read_json, write};

const VARIABLE: &str = "CLAUDE_CODE_TASK_LIST_ID";
const LIST: &str = "Shop back_log";

fn task_file(home: &Home, id: u32) -> PathBuf {
    home.claude.join(format!("tasks/Shop-back_log/{id}.json"))
}

fn add_task(home: &Home, id: u32, subject: &str) {
    let task = json!({"id": id.to_string(), "subject": subject, "status": "pending"});
    write(&task_file(home, id), task.to_string());
}

fn with_named_list(home: &Home) -> Team<'_> {
    add_task(home, 1, "GATE: deploy");
    write(
        &home.project.join(".claude/settings.json"),
        json!({"env": {VARIABLE: LIST}}).to_string(),
    );
    Team::new(home)
}

/// The hook's verdict on a call from a client that has the variable.
fn call(team: &Team, tool: &str, input: &Value) -> String {
    let event = team.event("api", tool, input);
    Hook::spawn(Hook::command(team.home).env(VARIABLE, LIST), event).verdict()
}

fn completion() -> Value {
    json!({"taskId": "1", "status": "completed"})
}

fn titles(home: &Home) -> Vec<String> {
    column(&home.status()["tasks"], "title")
}

fn hold_the_gate(home: &Home) {
    home.run(&["hold", &column(&home.status()["gates"], "id")[0]])
        .ok();
}

/// The client deletes the team's folder on exit, and makes it again on `--resume`.
fn resume<'a>(team: &Team<'a>) -> Team<'a> {
    team.delete_folder();
    Team::new(team.home)
}

#[test]
fn a_list_named_in_the_settings_is_shown_edited_and_guarded() {
    let home = Home::new();
    let team = with_named_list(&home);
    assert_eq!(titles(&home), ["GATE: deploy"]);
    home.run(&["task", "1", "--owner", "ui"]).ok();
    assert_eq!(read_json(&task_file(&home, 1))["owner"], "ui");

    hold_the_gate(&home);
    assert!(call(&team, "TaskUpdate", &completion()).starts_with("deny"));
    let edit = json!({"file_path": task_file(&home, 1)});
    assert!(call(&team, "Edit", &edit).starts_with("deny"));
    for folder in ["Shop-back_log", "$CLAUDE_CODE_TASK_LIST_ID"] {
        let command = json!({"command": format!("rm ~/.claude/tasks/{folder}/1.json")});
        assert!(call(&team, "Bash", &command).starts_with("ask"));
    }
    home.decide(&home.status()["requests"][0], &["pass"]).ok();
    assert_eq!(read_json(&task_file(&home, 1))["status"], "completed");
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_named_in_the_leads_environment_is_shown() {
    let home = Home::new();
    let team = Team::new(&home);
    add_task(&home, 1, "Lay the floor");
    let variables = [("CLAUDE_CODE_TASK_LIST_ID_2", "other"), (VARIABLE, LIST)];
    let lead = crate::support::process::Process::with_variables("/bin/sh", &[], &variables);
    team.edit_config(|config| config["leadProcess"] = lead.as_lead());
    assert_eq!(titles(&home), ["Lay the floor"]);
}

#[test]
fn the_hook_tells_a_dashboard_of_a_list_that_it_cannot_find_out() {
    let home = Home::new();
    home.configure("hold: {gates: true}");
    let team = Team::new(&home);
    add_task(&home, 1, "GATE: deploy");
    let dashboard = home.supervise();
    assert!(titles(&home).is_empty());
    assert!(call(&team, "TaskUpdate", &completion()).starts_with("deny"));
    dashboard.wait_for("GATE: deploy");
}

#[test]
fn a_session_that_points_to_another_list_uses_it() {
    let home = Home::new();
    let team = Team::new(&home);
    add_task(&home, 1, "GATE: deploy");
    let pointer = home.claude.join(format!("tasks/{NAME}/.session-list"));
    write(&pointer, "Shop-back_log\n");
    hold_the_gate(&home);
    let verdict = team.call("api", "TaskUpdate", &completion()).verdict();
    assert!(verdict.starts_with("deny"));
}

#[test]
fn an_ended_team_keeps_its_tasks_and_gains_none_from_the_shared_list() {
    let home = Home::new();
    let team = with_named_list(&home);
    let dashboard = home.supervise();
    dashboard.wait_for("GATE: deploy");
    team.delete_folder();
    dashboard.wait_for("ended");
    add_task(&home, 2, "The next team's work");
    dashboard.quit();
    assert_eq!(titles(&home), ["GATE: deploy"]);
}

#[test]
fn a_held_gate_stays_held_after_a_resume_and_a_pause_does_not() {
    for has_dashboard in [true, false] {
        let home = Home::new();
        let team = Team::new(&home);
        team.task(1, "GATE: deploy", "pending", None, &[]);
        hold_the_gate(&home);
        home.run(&["pause", "api"]).ok();
        let runs = home.claude.join("wavedeck/runs");
        let first_run = fs::read_dir(runs).unwrap().next().unwrap().unwrap().path();

        let dashboard = has_dashboard.then(|| home.supervise());
        if let Some(dashboard) = &dashboard {
            team.delete_folder();
            dashboard.wait_for("ended");
            eventually("the first run's folder going", || {
                (!first_run.exists()).then_some(())
            });
        }
        let team = Team::new(&home);

        let verdict = |tool, input| team.call("api", tool, &input).verdict();
        assert!(verdict("TaskUpdate", completion()).starts_with("deny"));
        assert!(verdict("Write", json!({"file_path": team.task_file(1)})).starts_with("deny"));
        assert_eq!(verdict("Read", json!({})), "silence");

        let gate = column(&home.status()["gates"], "id").remove(0);
        home.run(&["hold", &gate, "--off"]).ok();
        assert_eq!(verdict("TaskUpdate", completion()), "silence");
    }
}

#[test]
fn a_held_gate_of_a_named_list_binds_the_next_team_until_it_is_released() {
    let home = Home::new();
    let team = with_named_list(&home);
    hold_the_gate(&home);
    let team = resume(&team);
    assert!(call(&team, "TaskUpdate", &completion()).starts_with("deny"));
    home.run(&["release", "--yes"]).ok();
    assert_eq!(call(&team, "TaskUpdate", &completion()), "silence");
}

#[test]
fn a_persons_verdicts_on_gates_last_through_a_resume() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Build", "completed", None, &[]);
    team.task(2, "GATE: review", "pending", None, &["1"]);
    team.task(3, "GATE: deploy", "pending", None, &["1"]);
    home.run(&["decide", "2", "pass"]).ok();
    home.run(&["decide", "3", "fail", "--note", "Tests are red"])
        .ok();

    team.edit_config(|config| config["createdAt"] = json!(wavedeck::engine::now().0));
    assert_eq!(home.status()["gates"][0]["passed_by"], "human");
    let mut gate = read_json(&team.task_file(3));
    gate["blockedBy"] = json!(["1", "4"]);
    write(&team.task_file(3), gate.to_string());
    eventually("the gate's return", || {
        team.task(4, "Fix", "completed", None, &[]);
        let requests = home.status()["requests"].take();
        requests[0]["body"].as_str()?.find("Tests are red")
    });
}
