//! Gates and tasks.

use serde_json::{Value, json};

use crate::support::pty::ENTER;
use crate::support::team::Team;
use crate::support::{Home, column, read_json, snapshot, write};

/// 1, then the gate 2, then 3, then 4.
fn gated(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.task(2, "GATE-1: Review", "pending", None, &["1"]);
    team.task(3, "Page", "pending", Some("ui"), &["2"]);
    team.task(4, "Ship", "pending", None, &["3"]);
    team
}

fn update(team: &Team, name: &str, input: &Value) -> String {
    team.call(name, "TaskUpdate", input).verdict()
}

#[test]
fn no_agent_gets_round_a_held_gate() {
    let home = Home::new();
    let team = gated(&home);
    assert_eq!(
        update(&team, "api", &json!({"taskId": "2", "status": "completed"})),
        "silence"
    );
    home.run(&["hold", "gate-1"]).ok();

    for way in [
        json!({"taskId": "2", "status": "completed"}),
        json!({"taskId": "2", "status": "deleted"}),
        json!({"taskId": "2", "subject": "Just a task"}),
        json!({"taskId": "2", "metadata": {"gate": null}}),
        json!({"taskId": "3", "status": "in_progress"}),
        json!({"taskId": "3", "status": "deleted"}),
        json!({"taskId": "4", "status": "completed"}),
        json!({"taskId": "4", "owner": "api"}),
    ] {
        for name in ["api", "team-lead"] {
            let verdict = update(&team, name, &way);
            assert!(
                verdict.starts_with("deny")
                    && verdict.contains("GATE-1: Review")
                    && verdict.contains("held for a person"),
                "{way}: {verdict}"
            );
        }
    }
    let sideways = home
        .project
        .join("..")
        .join(team.task_file(2).strip_prefix(&home.path).unwrap());
    assert!(
        team.call("api", "Write", &json!({"file_path": sideways}))
            .verdict()
            .starts_with("deny")
    );
    assert_eq!(
        update(&team, "api", &json!({"taskId": "1", "status": "completed"})),
        "silence"
    );
    assert_eq!(
        update(
            &team,
            "ui",
            &json!({"taskId": "3", "description": "More detail"})
        ),
        "silence"
    );

    home.run(&["hold", "2", "--off"]).ok();
    assert_eq!(
        update(&team, "api", &json!({"taskId": "2", "status": "completed"})),
        "silence"
    );
}

#[test]
fn a_held_gate_needs_a_person_when_ready_and_passing_it_wakes_those_behind() {
    let home = Home::new();
    let team = gated(&home);
    home.configure("hold: {gates: true}");
    let mut dashboard = home.supervise();
    dashboard.wait_for_line(&["GATE-1: Review", "held"]);
    assert_eq!(home.status()["requests"], json!([]));

    team.task(1, "Schema", "completed", Some("api"), &[]);
    dashboard.wait_for_line(&["GATE", "Review", "holds up 2 tasks", "held"]);
    home.run(&["decide", "gate-1", "fail"])
        .fails(1, "needs a note");
    home.run(&["decide", "gate-1", "fail", "--note", "no index"])
        .ok();
    assert!(column(&team.mail("team-lead"), "text")[0].contains("no index"));
    assert_eq!(
        (
            &home.status()["gates"][0]["status"],
            &home.status()["requests"]
        ),
        (&json!("failed"), &json!([]))
    );

    update(&team, "api", &json!({"taskId": "2", "status": "completed"}));
    home.request("failed");
    dashboard.wait_for_line(&["✗ GATE-1", "failed"]);
    dashboard.press(&format!("4{ENTER}"));
    dashboard.decide("a", "recorded: passed");
    let gate = read_json(&team.task_file(2));
    assert_eq!(
        (
            &gate["status"],
            &gate["metadata"]["wavedeck"]["verdict"],
            &gate["blocks"]
        ),
        (&json!("completed"), &json!("passed"), &json!([]))
    );
    assert!(column(&team.mail("ui"), "text")[0].contains("free to start: #3 Page"));
    assert_eq!(
        update(
            &team,
            "ui",
            &json!({"taskId": "3", "status": "in_progress"})
        ),
        "silence"
    );
    home.run(&["decide", "gate-1", "pass"])
        .fails(1, "already been passed");
}

#[test]
fn a_held_gate_that_is_completed_behind_the_hooks_back_is_marked() {
    let home = Home::new();
    let team = gated(&home);
    home.run(&["hold", "gate-1"]).ok();
    team.task(2, "GATE-1: Review", "completed", None, &["1"]);
    assert_eq!(home.status()["gates"][0]["unreviewed"], true);
    home.run(&["decide", "gate-1", "pass"]).ok();
    assert_eq!(home.status()["gates"][0]["unreviewed"], false);
}

#[test]
fn a_gate_can_be_waived_and_reopened() {
    let home = Home::new();
    let _team = gated(&home);
    let status = || home.status()["gates"][0]["status"].take();
    home.run(&["decide", "GATE-1", "waive"]).ok();
    assert_eq!(status(), "waived");
    home.run(&["task", "2", "--reopen"]).ok();
    assert_eq!(status(), "pending");
}

#[test]
fn a_task_edit_keeps_unknown_fields_links_both_ends_and_tells_those_concerned() {
    let home = Home::new();
    let team = gated(&home);
    write(
        &team.task_file(5),
        r#"{"id": "5", "subject": "Docs", "future": [1], "status": "pending", "owner": "api", "blockedBy": [99]}"#,
    );
    home.run(&[
        "task",
        "5",
        "--owner",
        "ui",
        "--block-on",
        "1",
        "--unblock",
        "99",
    ])
    .ok();

    assert_eq!(
        read_json(&team.task_file(5)),
        json!({"id": "5", "subject": "Docs", "future": [1], "status": "pending", "owner": "ui", "blockedBy": ["1"]})
    );
    assert_eq!(read_json(&team.task_file(1))["blocks"], json!(["5"]));
    assert!(column(&team.mail("ui"), "text")[0].contains("gave #5 Docs to ui"));
    assert!(
        column(&team.mail("api"), "text")
            .last()
            .unwrap()
            .contains("no longer yours")
    );
}

#[test]
fn an_edit_that_makes_no_sense_says_why_and_changes_nothing() {
    let home = Home::new();
    let _team = gated(&home);
    let before = snapshot(&home.claude);
    home.run(&["task", "9", "--reopen"]).fails(1, "no task 9");
    home.run(&["task", "1", "--owner", "nobody"])
        .fails(1, "no member named nobody");
    home.run(&["task", "1", "--owner", "ui", "--block-on", "4"])
        .fails(1, "cycle");
    home.run(&["task", "1", "--block-on", "1"])
        .fails(1, "cycle");
    home.run(&["task", "1", "--unblock", "2"])
        .fails(1, "does not wait on 2");
    home.run(&["task", "1", "--reopen"]).fails(1, "still open");
    home.run(&["task", "1"]).fails(2, "--owner");
    home.run(&["hold", "gate-7"]).fails(1, "no gate gate-7");
    for args in [
        &["task", "1", "--owner", "ui"][..],
        &["pause", "api"],
        &["resume", "api"],
        &["hold", "gate-1"],
        &["replace", "api"],
    ] {
        home.run(&[args, &["--read-only"]].concat())
            .fails(1, "--read-only");
        crate::support::Ran::of(home.command(args).env("CLAUDECODE", "1"))
            .fails(1, "agent's shell");
    }
    assert_eq!(snapshot(&home.claude), before);
}

#[test]
fn from_the_keyboard_a_cycle_is_broken_an_owner_changed_and_a_gate_held() {
    let home = Home::new();
    let team = gated(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &["4"]);
    let mut dashboard = home.supervise();
    dashboard.wait_for("Schema");
    dashboard.press("3jB");
    dashboard.press_alone(ENTER);
    dashboard.wait_for("recorded: made #1 Schema stop waiting for #4 Ship");
    dashboard.press("o/ui");
    dashboard.press_alone(ENTER);
    dashboard.wait_for_line(&["Schema", "ui", "in progress"]);
    dashboard.press("4");
    dashboard.press_alone("h");
    dashboard.wait_for_line(&["○ GATE-1: Review", "held"]);
    assert_eq!(read_json(&team.task_file(1))["blockedBy"], json!([]));
}

#[test]
fn the_setting_holds_no_gate_of_a_session_with_no_teammates() {
    let home = Home::new();
    let team = gated(&home);
    home.configure("hold: { gates: true }");
    team.hear("team-lead", "api", "Start.");
    let _dashboard = home.supervise();
    let complete = || {
        team.call(
            "team-lead",
            "TaskUpdate",
            &json!({"taskId": "2", "status": "completed"}),
        )
        .verdict()
    };
    assert!(complete().starts_with("deny"));
    team.remove_member("api");
    team.remove_member("ui");
    assert_eq!(complete(), "silence");
    assert_eq!(home.status()["gates"][0]["held"], false);
}

#[test]
fn a_failed_gate_that_an_agent_completes_is_unreviewed_until_a_person_passes_it() {
    let home = Home::new();
    let team = gated(&home);
    home.run(&["decide", "gate-1", "fail", "--note", "no tests"])
        .ok();
    let mut task = read_json(&team.task_file(2));
    task["status"] = json!("completed");
    write(&team.task_file(2), task.to_string());
    assert_eq!(home.status()["gates"][0]["unreviewed"], true);
    home.run(&["decide", "gate-1", "pass"]).ok();
    assert_eq!(home.status()["gates"][0]["unreviewed"], false);
}
