//! The bytes that decisions leave.

use std::process::Stdio;

use super::*;
use crate::support::pty::ENTER;
use crate::support::team::Team;
use crate::support::{column, fields, read_json, snapshot};

#[test]
fn an_answer_frees_a_blocked_story_and_changes_no_other_byte() {
    let home = library();
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    write(&path(&home, STATUS), saved(FILES[0].1));
    plead(&home);
    let request = home.request("from `blocked` to `ready`");
    assert!(
        home.decide(&request, &["answer", "--note", "Ten cents"])
            .ok()
            .contains("ready again")
    );

    let line = records(&home).pop().unwrap();
    assert_eq!(
        fields(&line, "from type story text"),
        json!(["human", "unblock", "US-3", "Ten cents"])
    );
    let stamped = format!("\"US-2\"],\n      \"updated_at\": {}", line["at"]);
    assert_eq!(
        text(&home, STATUS),
        saved(
            &FILES[0]
                .1
                .replace("\"blocked\"", "\"ready\"")
                .replace("\"US-2\"]", &stamped)
        )
    );
    assert_eq!(text(&home, REGISTRY), FILES[2].1);
    assert_eq!(snapshot(&home.project).len(), FILES.len());
}

#[test]
fn a_story_that_nothing_else_holds_up_is_an_escalation() {
    let home = Home::new();
    let story = |why| json!({"status": "blocked", "owner": "AG-UI", "blocked_reason": why});
    write(
        &path(&home, STATUS),
        json!({"stories": {"US-1": story("No key"), "US-2": story("No design")}}).to_string(),
    );
    let request = home.request("No key");
    home.decide(&request, &["answer", "--note", "It is in the vault"])
        .ok();
    home.decide(&home.request("No design"), &["defer"]).ok();
    home.decide(&request, &["defer"])
        .fails(1, "already been answered");

    assert_eq!(
        column(&records(&home).into(), "type"),
        ["unblock", "deferred"]
    );
    assert_eq!(
        column(&home.status()["tasks"], "status"),
        ["pending", "blocked"]
    );
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn a_task_is_changed_in_each_file_that_has_it() {
    let home = library();
    home.run(&[
        "task",
        "US-3",
        "--unblock",
        "US-2",
        "--owner",
        "agileflow-ui",
    ])
    .ok();
    home.run(&["task", "t9", "--reopen", "--block-on", "US-2"])
        .ok();
    home.run(&["task", "US-1", "--reopen"]).ok();
    home.run(&["task", "US-4", "--block-on", "US-2"]).ok();
    home.run(&["task", "US-0", "--reopen"]).fails(1, "archived");
    home.run(&["task", "US-4", "--block-on", "t9"])
        .fails(1, "not both stories");

    let (status, tasks) = (
        read_json(&path(&home, STATUS)),
        read_json(&path(&home, REGISTRY))["tasks"].take(),
    );
    assert_eq!(
        fields(&status["stories"]["US-3"], "status depends_on owner"),
        json!(["ready", ["US-1"], "AG-UI"])
    );
    assert_eq!(status["stories"]["US-1"]["status"], "ready");
    assert_eq!(
        fields(&tasks["t3"], "state blockedBy"),
        json!(["queued", []])
    );
    assert_eq!(
        fields(&tasks["t9"], "state blockedBy"),
        json!(["blocked", ["t2"]])
    );
    assert_eq!(tasks["t2"]["blocks"], json!(["t9"]));
    assert_eq!(
        row(&home, "tasks", "US-4")["waiting_on"],
        json!(["US-2", "US-3"])
    );
}

#[test]
fn a_held_lock_stops_the_whole_answer_and_a_dead_ones_is_taken_over() {
    let home = library();
    plead(&home);
    let (lock, request) = (
        path(&home, STATUS).with_added_extension("lock"),
        home.request("Which rate?"),
    );
    write(&lock, format!("{}\n", std::process::id()));
    let before = snapshot(&home.project);
    home.decide(&request, &["answer", "--note", "Ten cents"])
        .fails(1, "status.json.lock");
    assert_eq!(snapshot(&home.project), before);

    let mut dead = home
        .command(&["--version"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    dead.wait().unwrap();
    write(&lock, format!("{}\n", dead.id()));
    home.decide(&request, &["answer", "--note", "Ten cents"])
        .ok();
    assert!(!lock.exists() && !text(&home, STATUS).contains("\"blocked\""));
}

#[test]
fn only_a_waiver_opens_a_gate_that_the_hook_runs() {
    let home = library();
    let team = Team::new(&home);
    assert!(
        row(&home, "gates", "tests")["about"]
            .as_str()
            .unwrap()
            .contains("for the whole team")
    );
    assert!(
        home.run(&["decide", "tests", "pass"])
            .ok()
            .contains("ignores a pass")
    );
    assert_eq!(
        (
            &row(&home, "gates", "tests")["status"],
            text(&home, SESSION)
        ),
        (&json!("failed"), FILES[1].1.into())
    );

    assert!(
        home.run(&["decide", "tests", "waive"])
            .ok()
            .contains("off for the whole team")
    );
    assert_eq!(
        text(&home, SESSION),
        FILES[1].1.replace("\"tests\": true", "\"tests\": false")
    );
    assert_eq!(
        column(&home.status()["gates"], "status")[..3],
        ["waived", "passed", "failed"]
    );
    assert!(column(&team.mail("team-lead"), "text")[1].contains("waived \"tests\""));

    write(
        &path(&home, SESSION),
        FILES[1].1.replace("T09:00", "T10:00"),
    );
    assert_eq!(row(&home, "gates", "tests")["status"], "pending");
}

#[test]
fn the_persons_approval_counts_only_once_they_are_the_validator() {
    let home = library();
    let rejection = records(&home).pop().unwrap();
    post(&home, rejection);
    let setting = r#""validation_pairs": {"agileflow-ui": "human"}"#;
    assert!(
        row(&home, "gates", "validator")["about"]
            .as_str()
            .unwrap()
            .contains(setting)
    );
    let printed = home.decide(&home.request(setting), &["pass"]).ok();
    assert!(
        printed.contains("AgileFlow ignores this") && printed.contains("validation_pairs"),
        "{printed}"
    );
    assert_eq!(
        fields(&records(&home).pop().unwrap(), "from type task_id status"),
        json!(["human", "validation", "t2", "approved"])
    );
    assert_eq!(row(&home, "gates", "validator")["status"], "failed");

    become_validator(&home);
    assert_eq!(row(&home, "gates", "validator")["status"], "passed");
}

#[test]
fn an_agents_approval_does_not_stand_in_for_the_person_who_is_the_validator() {
    let home = library();
    become_validator(&home);
    post(
        &home,
        json!({"from": "agileflow-ui-validator", "type": "validation", "task_id": "t2", "status": "approved"}),
    );
    let gate = row(&home, "gates", "validator");
    assert_eq!(
        fields(&gate, "status criteria"),
        json!(["pending", [{"text": "US-2 Loan page is approved", "met": null}]])
    );
    assert!(
        home.run(&["decide", "validator", "pass"])
            .ok()
            .contains("accepts a pass")
    );
    assert_eq!(records(&home).pop().unwrap()["task_id"], "t2");
    assert_eq!(row(&home, "gates", "validator")["status"], "passed");
}

#[test]
fn an_open_tasks_approval_lapses_after_a_hundred_records() {
    let home = library();
    become_validator(&home);
    post(
        &home,
        json!({"from": "agileflow-api-validator", "type": "validation", "task_id": "t1", "status": "approved"}),
    );
    home.run(&["decide", "validator", "pass"]).ok();
    let talk = || {
        post(
            &home,
            json!({"from": "agileflow-ui", "text": "Still at it"}),
        )
    };
    for _ in 0..99 {
        talk();
    }
    assert_eq!(row(&home, "gates", "validator")["status"], "passed");

    talk();
    assert_eq!(
        fields(&row(&home, "gates", "validator"), "status criteria"),
        json!(["pending", [{"text": "US-2 Loan page is approved", "met": null}]])
    );
    home.run(&["decide", "validator", "pass"]).ok();
    assert_eq!(records(&home).pop().unwrap()["task_id"], "t2");
    assert_eq!(row(&home, "gates", "validator")["status"], "passed");
}

#[test]
fn a_storys_registry_task_gets_its_new_owner_and_blocker() {
    let home = library();
    home.run(&["task", "US-3", "--unblock", "US-2"]).ok();
    home.run(&[
        "task",
        "US-2",
        "--owner",
        "agileflow-api",
        "--block-on",
        "US-3",
    ])
    .ok();
    let (status, registry) = (
        read_json(&path(&home, STATUS)),
        read_json(&path(&home, REGISTRY)),
    );
    assert_eq!(
        fields(&status["stories"]["US-2"], "owner depends_on"),
        json!(["AG-API", ["US-3"]])
    );
    assert_eq!(
        fields(&registry["tasks"]["t2"], "subagent_type blockedBy"),
        json!(["agileflow-api", ["t3"]])
    );
    assert_eq!(registry["tasks"]["t3"]["blocks"], json!(["t2"]));
}

#[test]
fn a_stopped_team_whose_agents_write_on_has_not_ended() {
    let home = library();
    for kind in ["blocked", "task_completed", "message"] {
        post(
            &home,
            json!({"from": "team-events", "type": "team_stopped"}),
        );
        post(&home, json!({"from": "human", "text": "Thanks"}));
        home.run(&["send", "agileflow-ui", "Hello"])
            .fails(1, "has ended");
        post(
            &home,
            json!({"from": "AG-UI", "type": kind, "text": "Still here"}),
        );
        home.run(&["send", "agileflow-ui", "Hello"]).ok();
    }
}

#[test]
fn an_owner_is_taken_under_either_name_and_written_as_each_file_spells_it() {
    for typed in ["AG-TESTING", "agileflow-testing"] {
        let home = library();
        post(&home, json!({"from": "agileflow-testing", "text": "Here"}));
        home.run(&["task", "US-3", "--owner", typed]).ok();
        let story = &read_json(&path(&home, STATUS))["stories"]["US-3"];
        let task = &read_json(&path(&home, REGISTRY))["tasks"]["t3"];
        assert_eq!(story["owner"], "AG-TESTING");
        assert_eq!(task["subagent_type"], "agileflow-testing");
    }
}

#[test]
fn a_ready_story_is_blocked_only_by_unfinished_work() {
    let home = three_stories();
    let state = || {
        let story = &read_json(&path(&home, STATUS))["stories"]["US-3"];
        let task = &read_json(&path(&home, REGISTRY))["tasks"]["t3"];
        json!([story["status"], task["state"]])
    };
    home.run(&["task", "US-3", "--block-on", "US-0"]).ok();
    assert_eq!(state(), json!(["ready", "queued"]));
    for blocker in ["US-1", "t9"] {
        home.run(&["task", "US-3", "--block-on", blocker]).ok();
        assert_eq!(state(), json!(["blocked", "blocked"]), "{blocker}");
        home.run(&["task", "US-3", "--unblock", blocker]).ok();
        assert_eq!(state(), json!(["ready", "queued"]), "{blocker}");
    }
}

#[test]
fn a_validators_verdict_is_for_one_task() {
    let home = three_stories();
    let judged = || {
        let lines = records(&home).into_iter();
        let verdicts = lines.filter(|line| line["type"] == "validation");
        verdicts
            .map(|line| fields(&line, "task_id status"))
            .collect::<Value>()
    };
    assert_eq!(
        column(&home.status()["gates"], "id"),
        ["validator", "validator-t1", "validator-t3"]
    );
    home.run(&["decide", "validator", "pass"]).ok();
    assert_eq!(judged(), json!([["t2", "approved"]]));

    home.run(&["decide", "validator", "pass"]).ok();
    // AgileFlow's hook then refuses t3, without saying which task it was.
    let run = json!({"status": "blocked", "at": "2999-01-01T00:00:00Z"});
    let metrics = json!({"hook_metrics": {"hooks": {"TaskCompleted": {"validation_gate": run}}}});
    write(&path(&home, SESSION), metrics.to_string());
    home.run(&["decide", "validator", "pass"])
        .fails(1, "passed");
    home.run(&["decide", "validator-t3", "fail", "--note", "Not begun"])
        .ok();
    assert_eq!(
        judged(),
        json!([["t2", "approved"], ["t1", "approved"], ["t3", "rejected"]])
    );
}

#[test]
fn a_rejections_note_reaches_the_tasks_builder_and_no_other() {
    let home = three_stories();
    let team = Team::new(&home);
    home.run(&["decide", "validator", "fail", "--note", "No empty state"])
        .ok();
    let notice = team.mail_texts("ui").remove(0);
    assert!(notice.contains("failed \"validator for US-2 "), "{notice}");
    assert!(notice.ends_with("No empty state"), "{notice}");
    assert_eq!(team.mail_texts("api"), [""; 0]);
}

#[test]
fn a_rejection_stays_with_its_task_when_the_gate_moves_to_another() {
    let home = three_stories();
    home.run(&["decide", "validator", "fail", "--note", "No empty state"])
        .ok();
    post(
        &home,
        json!({"from": "agileflow-api", "type": "task_completed", "task_id": "t1"}),
    );
    assert_eq!(row(&home, "gates", "validator")["status"], "ready");
    assert_eq!(row(&home, "gates", "validator-t2")["status"], "failed");

    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("validator for US-1");
    dashboard.press(&format!("4/for US-1{ENTER}{ENTER}"));
    let page = dashboard.wait_for("You are the named validator");
    assert!(!page.contains("No empty state"), "{page}");
}

#[test]
fn a_gate_that_agileflow_runs_itself_says_that_it_cannot_be_held() {
    let home = library();
    let _team = Team::new(&home);
    assert_eq!(home.run(&["hold", "tests"]).code, 1);
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("validator");
    dashboard.press(&format!("4/tests{ENTER}{ENTER}"));
    dashboard.wait_for("This gate cannot be held: there is no tool call");
}

#[test]
fn version_4_has_read_only_gates_and_its_stories_can_still_be_changed() {
    let home = three_stories();
    write(&path(&home, "agileflow.config.json"), "{}");
    let _team = Team::new(&home);
    assert_eq!(home.status()["gates"], json!([]));
    assert!(column(&home.status()["facts"], "label").contains(&"Read-only".into()));

    post(
        &home,
        json!({"from": "agileflow-api-validator", "type": "validation", "task_id": "t1", "status": "rejected"}),
    );
    let before = records(&home);
    home.run(&["decide", "validator", "pass"])
        .fails(1, "AgileFlow 4");
    assert_eq!(records(&home), before);
    home.run(&["task", "US-3", "--block-on", "US-1"]).ok();
}
