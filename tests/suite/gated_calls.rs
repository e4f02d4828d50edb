//! Holding a framework's gate with the hook.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::convergio::stand_in::execute;
use crate::support::git::Git;
use crate::support::pty::ENTER;
use crate::support::team::{SESSION, Team};
use crate::support::{Home, column, eventually, fields, read_json, snapshot, write};

const METADATA: &str = "docs/00-meta/agileflow-metadata.json";
const WAVE: &str = "thor-P1-W2";

fn gate(home: &Home, id: &str) -> Value {
    let status = home.status();
    let mut gates = status["gates"].as_array().unwrap().iter();
    gates.find(|gate| gate["id"] == id).unwrap().clone()
}

fn requests(home: &Home) -> Vec<String> {
    column(&home.status()["requests"], "id")
}

fn update(team: &Team, name: &str, task: &str, status: &str) -> String {
    let input = json!({"taskId": task, "status": status});
    team.call(name, "TaskUpdate", &input).verdict()
}

fn run(team: &Team, name: &str, command: &str) -> String {
    let input = json!({"command": command});
    team.call(name, "Bash", &input).verdict()
}

#[track_caller]
fn assert_refused(verdict: &str, words: &str) {
    assert!(
        verdict.starts_with("deny") && verdict.contains(words),
        "{verdict}"
    );
}

#[track_caller]
fn assert_told(team: &Team, name: &str, words: &str) {
    let mail = team.mail_texts(name);
    assert!(mail.iter().any(|text| text.contains(words)), "{mail:?}");
}

/// An AgileFlow project in which the person validates the work of `api`.
fn name_the_person_validator(home: &Home) {
    let metadata = json!({
        "quality_gates": {"task_completed": {"require_validator_approval": true}},
        "validation_pairs": {"agileflow-api": "human"},
    });
    write(&home.project.join(METADATA), metadata.to_string());
    let story = json!({"title": "Orders", "status": "in_progress", "owner": "AG-API"});
    let stories = json!({"stories": {"US-0001": story}});
    write(
        &home.project.join("docs/09-agents/status.json"),
        stories.to_string(),
    );
}

#[test]
fn a_task_waits_for_the_person_who_is_its_validator_even_after_the_dashboard_is_gone() {
    let home = Home::new();
    let team = Team::new(&home);
    name_the_person_validator(&home);
    let dashboard = home.supervise();
    eventually("the hold", || {
        (gate(&home, "validator")["held"] == true).then_some(())
    });
    drop(dashboard);

    team.task(1, "US-0001: Orders", "in_progress", Some("api"), &[]);
    team.task(2, "Page", "in_progress", Some("ui"), &[]);
    team.task(3, "Refunds", "in_progress", Some("api"), &[]);
    assert_eq!(update(&team, "ui", "2", "completed"), "silence");
    assert_refused(
        &update(&team, "api", "1", "completed"),
        "verdict of a person",
    );
    assert_eq!(requests(&home), ["validator-task-1"]);
    home.run(&["decide", "validator", "pass"])
        .fails(1, "a gate of its own");
    home.run(&["hold", "validator", "--off"])
        .fails(1, "settings");

    home.run(&["decide", "validator-task-1", "fail", "--note", "No paging"])
        .ok();
    assert_told(&team, "api", "No paging");
    assert!(!requests(&home).contains(&"validator-task-1".to_owned()));
    assert_refused(
        &update(&team, "api", "1", "completed"),
        "verdict of a person",
    );
    assert_refused(&update(&team, "team-lead", "3", "completed"), "#3 Refunds");

    home.run(&["decide", "validator-task-1", "pass"]).ok();
    assert_told(&team, "api", "passed");
    assert_eq!(read_json(&team.task_file(1))["status"], "completed");
    assert_eq!(requests(&home), ["validator-task-3"]);
    let bus = fs::read_to_string(home.bus()).unwrap();
    let approval: Value = serde_json::from_str(bus.lines().last().unwrap()).unwrap();
    assert_eq!(
        fields(&approval, "from status task_id"),
        json!(["human", "approved", "US-0001"])
    );
}

#[test]
fn the_checks_run_for_a_validated_task_and_other_settings_end_the_hold() {
    let home = Home::new();
    let team = Team::new(&home);
    name_the_person_validator(&home);
    home.run(&["hold", "validator"]).ok();
    home.run(&["check", "add", "tests", "echo wrong total; exit 3"])
        .ok();
    team.task(1, "US-0001: Orders", "in_progress", Some("api"), &[]);
    assert_refused(&update(&team, "api", "1", "completed"), "| wrong total");

    write(&home.project.join(METADATA), "{}");
    let _dashboard = home.supervise();
    eventually("the end of the hold", || {
        requests(&home).is_empty().then_some(())
    });
    assert_eq!(update(&team, "api", "1", "completed"), "silence");
}

#[test]
fn without_a_live_team_or_a_hook_no_hold_is_claimed() {
    let home = Home::new();
    name_the_person_validator(&home);
    home.run(&["hold", "validator"])
        .fails(1, "running Claude Code team");
    assert_eq!(gate(&home, "validator")["held"], false);
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("validator for US-0001");
    dashboard.press(&format!("4{ENTER}"));
    dashboard.wait_for("This gate cannot be held");
    drop(dashboard);

    let _team = Team::new(&home);
    home.run(&["hold", "validator"]).ok();
    fs::remove_file(home.claude.join("settings.json")).unwrap();
    assert_eq!(gate(&home, "validator")["held"], false);
}

/// A lead with no teammates, whose cAgents session has two waves.
fn lone_lead(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.remove_member("api");
    team.remove_member("ui");
    let folder = home
        .project
        .join("cagents-memory/sessions/team_shop_270102_001");
    for (file, text) in [
        ("session.sdk_id", SESSION),
        (
            "instruction.yaml",
            "session_type: team\nrequest: Checkout\n",
        ),
        ("status.yaml", "phase: EXECUTING\n"),
        (
            "workflow/work_meta.yaml",
            "waves:\n  - {wave: 1}\n  - {wave: 2}\n",
        ),
        (
            "workflow/work_items_wave_1.yaml",
            "wave: 1\nwork_items:\n  - {id: WI-1, title: Model}\n",
        ),
        (
            "workflow/work_items_wave_2.yaml",
            "wave: 2\nwork_items:\n  - {id: WI-2, title: Page}\n",
        ),
    ] {
        write(&folder.join(file), text);
    }
    team.task(1, "WI-1: Model", "in_progress", None, &[]);
    team.task(2, "GATE-1: Quality", "pending", None, &["1"]);
    team.task(3, "WI-2: Page", "pending", None, &["2"]);
    team
}

#[test]
fn a_held_gate_keeps_a_lone_lead_from_starting_the_next_wave() {
    let home = Home::new();
    let team = lone_lead(&home);
    let start = |title: &str, agent: &str| {
        let input = json!({"description": title, "subagent_type": format!("cagents:{agent}")});
        team.call("team-lead", "Agent", &input).verdict()
    };
    home.run(&["hold", "gate-1"]).ok();
    assert_eq!(start("WI-1: Model", "backend-developer"), "silence");
    assert_refused(
        &start("WI-2: Page", "frontend-developer"),
        "GATE-1: Quality",
    );

    team.task(1, "WI-1: Model", "completed", None, &[]);
    assert_refused(&start("Build the page", "frontend-developer"), "next wave");
    assert_eq!(start("Review wave 1", "wave-reviewer"), "silence");
    assert_eq!(requests(&home), ["gate-1"]);

    home.run(&["decide", "gate-1", "pass"]).ok();
    assert_told(&team, "team-lead", "Now free to start: #3 WI-2: Page");
    // The lead's next call runs, and carries the verdict with it.
    let verdict = start("WI-2: Page", "frontend-developer");
    assert!(
        verdict.starts_with("The person") && verdict.contains("passed"),
        "{verdict}"
    );
}

/// Holds a Convergio wave whose tasks 103 and 104 are both in progress. Returns the database.
fn hold_a_wave(home: &Home) -> PathBuf {
    let database = home.claude.join("data/dashboard.db");
    execute(
        &database,
        include_str!("../fixtures/convergio/dashboard.sql"),
    );
    set_status(&database, 103, "in_progress");
    home.run(&["hold", WAVE]).ok();
    database
}

fn set_status(database: &Path, task: u32, status: &str) {
    execute(
        database,
        &format!("UPDATE tasks SET status = '{status}' WHERE id = {task}"),
    );
}

fn submit(team: &Team, name: &str, task: u32) -> String {
    run(
        team,
        name,
        &format!("plan-db-safe.sh update-task {task} done"),
    )
}

#[test]
fn a_person_has_a_turn_before_the_submission_that_closes_a_wave() {
    let home = Home::new();
    let team = Team::new(&home);
    let database = hold_a_wave(&home);
    let is_asked = || requests(&home).contains(&WAVE.to_owned());

    let first = "plan-db-safe.sh update-task 103 done 'Lent'";
    assert_eq!(run(&team, "api", first), "silence");
    assert_refused(
        &run(&team, "ui", "plan-db-safe.sh update-task $ID done"),
        "no variable",
    );
    assert!(!is_asked());
    for last in [
        "~/.claude/scripts/plan-db-safe.sh update-task 104 done \"Returned\" --tokens 5",
        "cd x && bash \"$HOME/.claude/scripts/plan-db-safe.sh\" \\\n update-task 104 done",
        "sh -c 'plan-db-safe.sh update-task 104 done' 2>&1 | tail",
        "wave-worktree.sh merge 1 12",
        "wave-worktree.sh merge-async 1 12",
        "plan-db.sh update-wave 12 done",
    ] {
        assert_refused(&run(&team, "ui", last), "held for a person");
    }
    assert!(is_asked());

    let last = "plan-db-safe.sh update-task 104 done";
    home.run(&["decide", WAVE, "fail", "--note", "No fines"])
        .ok();
    assert_told(&team, "ui", "No fines");
    assert!(!is_asked());
    assert_refused(&run(&team, "ui", last), "held for a person");
    assert!(is_asked());

    // The database shows that the first submission did not work.
    let early = home.run(&["decide", WAVE, "pass"]);
    assert!(early.out.contains("1 other task"), "{}", early.out);
    early.fails(2, "--yes");
    set_status(&database, 103, "submitted");
    home.run(&["decide", WAVE, "pass"]).ok();
    assert_told(&team, "ui", "repeat the call");
    assert_eq!(run(&team, "ui", last), "silence");
    assert_eq!(gate(&home, WAVE)["held"], false);

    // Convergio then stamps the tasks, which the person's pass has reviewed.
    execute(
        &database,
        "UPDATE tasks SET status = 'done', validated_by = 'thor', completed_at = datetime('now'),
           validated_at = datetime('now') WHERE wave_id_fk = 12;
         UPDATE waves SET status = 'done' WHERE id = 12",
    );
    assert_eq!(
        fields(&gate(&home, WAVE), "status unreviewed passed_by"),
        json!(["passed", false, "human"])
    );
}

#[test]
fn a_submission_that_failed_stops_counting_once_its_call_is_over() {
    let home = Home::new();
    let team = Team::new(&home);
    hold_a_wave(&home);
    let _dashboard = home.supervise();
    assert_eq!(submit(&team, "api", 103), "silence");
    let is_counted = || {
        let files = snapshot(&home.claude.join("wavedeck"));
        let bytes: Vec<u8> = files.into_iter().flat_map(|(_, bytes)| bytes).collect();
        String::from_utf8_lossy(&bytes).contains("seen_call")
    };
    assert!(is_counted());
    eventually("the end of the call being noticed", || {
        team.run_command("api", "git status", 0, "");
        (!is_counted()).then_some(())
    });
    assert_eq!(submit(&team, "ui", 104), "silence");
    assert_refused(&submit(&team, "api", 103), "held for a person");
}

#[test]
fn a_held_wave_whose_tasks_are_done_takes_its_verdict_in_the_database() {
    let home = Home::new();
    let team = Team::new(&home);
    let database = hold_a_wave(&home);
    set_status(&database, 103, "done");
    set_status(&database, 104, "done");
    assert_refused(
        &run(&team, "api", "plan-db.sh validate-wave 12"),
        "held for a person",
    );
    crate::convergio::deciding::decide(&home, &[WAVE, "pass"]).ok();
    assert_eq!(gate(&home, WAVE)["status"], "passed");
    assert_told(&team, "api", "repeat the call");
}

/// `try_to_pass` makes the call that would go past the held gate `id`, as `agent`.
fn assert_checks_guard(
    team: &Team,
    home: &Home,
    id: &str,
    agent: &str,
    try_to_pass: impl Fn() -> String,
) {
    Git::with_files(&home.project, &[("cart.js", "one\n")]);
    let command = "test -f fixed || { echo wrong total; exit 3; }";
    home.run(&["check", "add", "tests", command]).ok();
    assert_refused(&try_to_pass(), "| wrong total");
    assert_refused(&try_to_pass(), "alone can waive");
    assert_eq!(
        fields(&home.request("Failing checks have"), "id from"),
        json!([id, agent])
    );
    home.run(&["decide", id, "pass"]).fails(2, "--yes");

    team.run_command(agent, "npm test", 1, "1 failing");
    let mut dashboard = home.supervise();
    dashboard.wait_for("Checks fail");
    dashboard.press(&format!("1/Checks fail{ENTER}{ENTER}"));
    dashboard.wait_for("✗ tests failed with exit code 3");
    dashboard.wait_for("│ wrong total");
    dashboard.wait_for_line(&["Tests", "npm test, exit 1"]);
    dashboard.wait_for("Changes");

    write(&home.project.join("fixed"), "");
    assert_refused(&try_to_pass(), "held for a person");
    dashboard.wait_for("✓ tests passed");
    fs::remove_file(home.project.join("fixed")).unwrap();
    home.run(&["decide", id, "waive"]).ok();
    let verdict = try_to_pass();
    assert!(!verdict.starts_with("deny"), "{verdict}");
}

#[test]
fn the_checks_guard_a_held_convergio_wave() {
    let home = Home::new();
    let team = Team::new(&home);
    let database = hold_a_wave(&home);
    assert_eq!(submit(&team, "api", 103), "silence");
    set_status(&database, 103, "submitted");
    assert_checks_guard(&team, &home, WAVE, "ui", || submit(&team, "ui", 104));
}

#[test]
fn the_checks_guard_a_held_cagents_wave() {
    let home = Home::new();
    let team = lone_lead(&home);
    team.task(1, "WI-1: Model", "completed", None, &[]);
    home.run(&["hold", "gate-1"]).ok();
    let input = json!({"description": "WI-2: Page", "subagent_type": "cagents:frontend-developer"});
    let start = || team.call("team-lead", "Agent", &input).verdict();
    assert_checks_guard(&team, &home, "gate-1", "team-lead", start);
}

/// A SAFe team whose implementation is done. Task 2 is the step `qas_validation`.
fn safe_team(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    let config = include_str!("../fixtures/safe/team-config.json");
    write(&home.project.join(".claude/team-config.json"), config);
    team.task(1, "Build the page", "completed", None, &[]);
    team.task(2, "QAS validation", "in_progress", None, &[]);
    team.task(3, "Create PR", "pending", None, &[]);
    team
}

#[test]
fn the_checks_guard_a_held_safe_step_that_has_a_task() {
    let home = Home::new();
    let team = safe_team(&home);
    home.run(&["hold", "qas_validation"]).ok();
    let complete = || update(&team, "api", "2", "completed");
    assert_checks_guard(&team, &home, "qas_validation", "api", complete);
}

#[test]
fn the_checks_guard_a_held_safe_step_that_has_no_task() {
    let home = Home::new();
    let team = safe_team(&home);
    team.task(2, "QAS validation", "completed", None, &[]);
    team.task(3, "Create PR", "completed", None, &[]);
    home.run(&["hold", "hitl_merge"]).ok();
    let merge = || run(&team, "api", "gh pr merge 7");
    assert_checks_guard(&team, &home, "hitl_merge", "api", merge);
}

#[test]
fn a_held_step_stops_the_later_steps_even_when_no_task_is_linked() {
    let home = Home::new();
    let team = safe_team(&home);
    home.run(&["hold", "qas_validation"]).ok();
    home.run(&["hold", "hitl_merge"]).ok();
    assert_refused(&update(&team, "api", "3", "in_progress"), "is behind");
    assert_refused(
        &run(&team, "api", "git push && gh pr create --fill"),
        "is behind",
    );
    assert_eq!(
        run(&team, "api", "git commit -m 'before gh pr create'"),
        "silence"
    );

    home.run(&["decide", "qas_validation", "pass"]).ok();
    assert_eq!(update(&team, "api", "3", "in_progress"), "silence");
    assert_eq!(run(&team, "api", "gh pr create --fill"), "silence");
    assert_refused(&run(&team, "api", "gh pr merge 7"), "Human merge");
    assert_eq!(requests(&home), ["hitl_merge"]);

    home.run(&["hold", "hitl_merge", "--off"]).ok();
    assert_eq!(run(&team, "api", "gh pr merge 7"), "silence");
}
