//! A project with SAFe's `team-config.json`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::pty::ENTER;
use crate::support::team::Team;
use crate::support::{Home, column, fields, read_json, snapshot, write};

const CONFIG: &str = include_str!("../fixtures/safe/team-config.json");
const CHAIN: [&str; 6] = [
    "implementation",
    "qas_validation",
    "rte_pr_creation",
    "stage_1_review",
    "stage_2_review",
    "hitl_merge",
];

fn config(home: &Home) -> PathBuf {
    home.project.join(".claude/team-config.json")
}

/// A running team whose implementation is half done.
fn team(home: &Home) -> Team<'_> {
    write(&config(home), CONFIG);
    let team = Team::new(home);
    team.edit_config(|config| config["members"][1]["name"] = json!("be-developer"));
    team.task(1, "Orders endpoint", "completed", Some("be-developer"), &[]);
    team.task(2, "SHOP-4: Build the orders page", "in_progress", None, &[]);
    team.task(3, "Check the criteria", "pending", Some("QAS"), &["1", "2"]);
    team.task(4, "Create PR", "pending", Some("team-lead"), &["3"]);
    team.task(
        5,
        "Stage 1 review",
        "pending",
        Some("system-architect"),
        &["4"],
    );
    team.task(
        6,
        "Sketch the schema",
        "completed",
        Some("system-architect"),
        &[],
    );
    team.task(7, "Build the manual", "pending", Some("tech-writer"), &[]);
    team
}

fn gates(home: &Home) -> Value {
    home.status()["gates"].take()
}

#[test]
fn the_chain_is_in_order_with_its_owners_and_its_commands_are_only_shown() {
    let home = Home::new();
    write(&config(&home), CONFIG);
    let before = snapshot(&home.project);
    let status = home.status();
    assert_eq!(fields(&status, "sources problems"), json!([["safe"], []]));
    let gates = &status["gates"];
    assert_eq!(column(gates, "id"), CHAIN);
    assert_eq!(
        column(gates, "owner"),
        [
            "implementer",
            "qas",
            "rte",
            "system-architect",
            "architect-in-cli",
            "human"
        ]
    );
    let about = column(gates, "about");
    assert!(
        about[0].contains("`stop_the_line`: A ticket needs criteria"),
        "{about:?}"
    );
    assert!(about[5].contains("merges nothing"));
    assert_eq!(
        gates[2]["criteria"],
        json!([{"text": "Lint, pre-commit: touch ran", "met": null}])
    );
    home.run(&["decide", "hitl_merge", "pass"])
        .fails(1, "only the lead can act");
    assert_eq!(snapshot(&home.project), before);

    write(
        &config(&home),
        format!(
            "\u{feff}{}",
            CONFIG
                .replace('\n', "\r\n")
                .replace("blockedBy", "blocked_by")
        ),
    );
    assert_eq!(home.status(), status);
}

#[test]
fn a_step_follows_the_clients_tasks_however_any_id_is_spelt() {
    let home = Home::new();
    write(&config(&home), CONFIG);
    let team = Team::new(&home);
    team.task(1, "Check the criteria", "pending", Some("QAS"), &[]);
    let lettered = json!({"id": "pr", "subject": "Create PR", "status": "pending"});
    write(
        &team.task_file(1).with_file_name("pr.json"),
        lettered.to_string(),
    );
    let stories = json!({"stories": {"77": {"title": "Build the cart", "status": "ready"}}});
    write(
        &home.project.join("docs/09-agents/status.json"),
        stories.to_string(),
    );

    assert_eq!(
        column(&gates(&home), "task"),
        ["null", "1", "pr", "null", "null", "null"]
    );
}

#[test]
fn each_step_follows_its_tasks_and_a_pass_completes_one() {
    let home = Home::new();
    let team = team(&home);
    assert_eq!(
        column(&gates(&home), "task"),
        ["2", "3", "4", "5", "null", "null"]
    );
    assert_eq!(column(&gates(&home), "status"), ["pending"; 6]);
    assert_eq!(
        column(&home.status()["members"], "role"),
        ["Delivery manager", "Server developer", "null"]
    );

    team.task(2, "SHOP-4: Build the orders page", "completed", None, &[]);
    assert_eq!(
        column(&gates(&home), "status")[..3],
        ["passed", "ready", "pending"]
    );
    for step in &CHAIN[1..4] {
        home.run(&["decide", step, "pass"]).ok();
    }
    assert_eq!(read_json(&team.task_file(3))["status"], "completed");
    assert_eq!(
        column(&gates(&home), "status"),
        ["passed", "passed", "passed", "passed", "ready", "ready"]
    );
}

#[test]
fn the_merge_is_ready_once_the_teams_own_steps_are_done() {
    let home = Home::new();
    write(&config(&home), CONFIG);
    let team = Team::new(&home);
    team.task(1, "Build the page", "completed", None, &[]);
    assert_eq!(
        column(&gates(&home), "status")[1..],
        ["ready", "pending", "pending", "pending", "pending"]
    );
    team.task(2, "QAS validation", "completed", None, &[]);
    team.task(3, "Create PR", "completed", None, &[]);
    assert_eq!(column(&gates(&home), "status")[3..], ["ready"; 3]);
}

#[test]
fn a_verdict_on_a_step_without_a_task_is_a_message_to_the_lead() {
    let home = Home::new();
    let team = team(&home);
    assert!(
        home.run(&["decide", "hitl_merge", "pass", "--yes"])
            .ok()
            .contains("up to the lead")
    );
    assert!(column(&team.mail("team-lead"), "text")[0].contains("passed \"Human merge\""));
    assert_eq!(gates(&home)[5]["status"], "pending");
}

#[test]
fn a_stop_broadcast_is_one_request_unless_it_is_the_persons_own() {
    let home = Home::new();
    let team = team(&home);
    home.run(&["send", "all", "STOP: wait for legal"]).ok();
    team.post("ui", "team-lead", "Stopwatch: 4 seconds");
    for to in ["team-lead", "be-developer"] {
        team.post("ui", to, "**STOP:** the ticket has no criteria");
    }
    let requests = home.status()["requests"].take();
    assert_eq!(
        column(&requests, "title"),
        ["Asks the team to stop: the ticket has no criteria"]
    );
    assert_eq!(
        fields(&requests[0], "kind from"),
        json!(["escalation", "ui"])
    );

    team.deliver("be-developer");
    home.decide(&requests[0], &["answer", "--note", "They are in now"])
        .ok();
    assert!(
        column(&team.mail("team-lead"), "text")
            .last()
            .unwrap()
            .ends_with("They are in now")
    );
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn another_tools_file_is_ignored_and_a_torn_one_of_safes_is_a_problem() {
    let home = Home::new();
    for other in [
        r#"{"agents": [{"name": "a"}], "gates": {"north": {}}}"#,
        "[1]",
        "agents = 2",
        "",
    ] {
        write(&config(&home), other);
        assert_eq!(home.teams(&[]), json!([]), "{other}");
    }
    write(
        &config(&home),
        "{\n\"agent_teams\": {\"gate_dependencies\":\n}",
    );
    assert_eq!(column(&home.status()["problems"], "line"), ["3"]);
}

#[test]
fn steps_that_wait_on_each_other_still_show() {
    let home = Home::new();
    let chain = json!({"audit": {"blockedBy": "sign_off"}, "sign_off": {"blockedBy": ["audit"]}});
    write(
        &config(&home),
        json!({"agent_teams": {"gate_dependencies": chain}}).to_string(),
    );
    assert_eq!(column(&gates(&home), "name"), ["audit", "sign off"]);
    assert_eq!(column(&home.status()["problems"], "line"), ["1"]);
}

#[test]
fn passing_a_step_before_an_earlier_one_is_done_needs_a_second_yes() {
    let home = Home::new();
    let team = team(&home);
    let unconfirmed = home.run(&["decide", "qas_validation", "pass"]);
    assert_ne!(unconfirmed.code, 0);
    assert_eq!(read_json(&team.task_file(3))["status"], "pending");

    let printed = home
        .run(&["decide", "qas_validation", "pass", "--yes"])
        .ok();
    assert!(
        printed.starts_with("Implementation comes first, and is unfinished: #2 "),
        "{printed}"
    );
    assert_eq!(read_json(&team.task_file(3))["status"], "completed");
}

#[test]
fn the_dashboard_and_a_waiver_ask_about_an_earlier_step_too() {
    let home = Home::new();
    let team = team(&home);
    home.run(&["decide", "qas_validation", "waive"])
        .fails(2, "--yes");

    let mut dashboard = home.supervise();
    dashboard.wait_for("Implementation");
    dashboard.press(&format!("4/qas{ENTER}{ENTER}"));
    dashboard.wait_for("A pass completes #3");
    dashboard.decide("a", "Pass the gate anyway?");
    dashboard.wait_for("Implementation comes first");
    dashboard.press("n");
    dashboard.wait_for_no("anyway?");
    dashboard.decide("w", "Why waive it?");
    dashboard.press(ENTER);
    dashboard.wait_for("Waive the gate anyway?");
    assert_eq!(read_json(&team.task_file(3))["status"], "pending");
    dashboard.decide("y", "waived");
    assert_eq!(read_json(&team.task_file(3))["status"], "completed");
}

#[test]
fn failing_a_step_reopens_the_steps_that_were_passed_after_it() {
    let home = Home::new();
    let team = team(&home);
    home.run(&["decide", "qas_validation", "pass", "--yes"])
        .ok();
    assert_eq!(column(&gates(&home), "status")[1..3], ["passed", "ready"]);
    assert!(column(&gates(&home), "about")[0].contains("reopens the later steps: #3 "));

    home.run(&["decide", "implementation", "fail", "--note", "No tests"])
        .ok();
    assert_eq!(read_json(&team.task_file(3))["status"], "pending");
    assert_eq!(
        column(&gates(&home), "status")[..3],
        ["failed", "pending", "pending"]
    );
    home.run(&["decide", "implementation", "pass"]).ok();
    assert_eq!(
        column(&gates(&home), "status")[..3],
        ["passed", "ready", "pending"]
    );
}

#[test]
fn the_implementer_is_told_when_a_later_step_fails() {
    let home = Home::new();
    let team = team(&home);
    for step in ["qas_validation", "stage_2_review"] {
        let note = format!("Wrong at {step}");
        home.run(&["decide", step, "fail", "--note", &note]).ok();
        assert!(
            team.mail_texts("be-developer")
                .pop()
                .unwrap()
                .ends_with(&note)
        );
    }
    assert_eq!(team.mail_texts("team-lead").len(), 2);
}

#[test]
fn a_stop_is_an_escalation_with_a_dash_as_with_a_colon() {
    let home = Home::new();
    let team = team(&home);
    team.post("ui", "team-lead", "STOP - Cannot proceed: no criteria");
    team.post("be-developer", "team-lead", "**STOP** - Do not proceed");
    let mut titles = column(&home.status()["requests"], "title");
    titles.sort();
    assert_eq!(
        titles,
        [
            "Asks the team to stop: Cannot proceed: no criteria",
            "Asks the team to stop: Do not proceed"
        ]
    );
}
