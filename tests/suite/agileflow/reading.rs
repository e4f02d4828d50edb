//! What the files show.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::support::team::Team;
use crate::support::{column, fields, snapshot};

#[test]
fn stories_the_registry_and_the_bus_are_one_list_of_tasks() {
    let home = library();
    let before = snapshot(&home.project);
    let status = home.status();
    assert_eq!(
        fields(&status, "sources problems"),
        json!([["agileflow"], []])
    );
    let tasks = status["tasks"].as_array().unwrap();
    assert_eq!(
        tasks
            .iter()
            .map(|task| fields(task, "id title status owner wave waiting_on"))
            .collect::<Value>(),
        json!([
            ["US-0", "Set up", "completed", null, 1, []],
            ["US-1", "Loan endpoint", "completed", "agileflow-api", 2, []],
            ["US-2", "Loan page", "in_progress", "agileflow-ui", 3, []],
            ["US-3", "Fines", "blocked", "agileflow-api", 4, ["US-2"]],
            ["US-4", "Reminders", "blocked", null, 5, ["US-3"]],
            ["t9", "Tidy up", "failed", "agileflow-api", 1, []],
        ])
    );
    assert_eq!(tasks[1]["files"], json!(["loans.ts"]));
    assert_eq!(tasks[2]["criteria"], json!(["Shows the due date"]));
    assert_eq!(column(&tasks[1]["facts"], "value")[0], "EP-1 Lending");
    assert_eq!(column(&tasks[4]["facts"], "value"), ["deferred"]);
    assert_eq!(snapshot(&home.project), before);
}

#[test]
fn the_team_has_each_agent_once_and_the_gates_that_are_on() {
    let home = library();
    let status = home.status();
    let members = &status["members"];
    assert_eq!(
        column(members, "name"),
        [
            "team-lead",
            "agileflow-api",
            "agileflow-ui",
            "agileflow-ui-validator"
        ]
    );
    assert_eq!(
        fields(&members[1], "role model aliases"),
        json!(["backend builder", "small", ["AG-API"]])
    );
    assert_eq!(
        (&members[1]["tokens"]["input"], &members[2]["worktree"]),
        (&json!(700), &json!("/trees/loans"))
    );
    assert_eq!(
        column(&status["facts"], "value"),
        ["pairs: Two builders", "native"]
    );
    assert_eq!(
        column(&status["gates"], "id"),
        ["tests", "lint", "types", "validator"]
    );
    assert_eq!(
        column(&status["gates"], "status"),
        ["failed", "passed", "failed", "failed"]
    );

    let _team = Team::new(&home);
    assert_eq!(
        column(&home.status()["members"], "name"),
        ["team-lead", "api", "ui", "agileflow-ui-validator"]
    );
    assert_eq!(row(&home, "tasks", "US-2")["owner"], "ui");
    assert_eq!(home.status()["members"][1]["tokens"], Value::Null);
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let home = library();
    let clean = home.status();
    for (file, content) in FILES {
        let odd = content
            .replace('\n', "\r\n")
            .replace("\"title\":", "\"title\": \"old\", \"Title\":")
            .replace("\"done\"", "\"Done.\"")
            .replace("\"rejected\"", "\" Rejected \"")
            .replace("700", "700.0")
            .replace("[\"US-1\", \"US-2\"]", "\"US-1, US-2\"")
            .replace(":00Z", ":00");
        write(&path(&home, file), format!("\u{feff}{odd}"));
    }
    assert_eq!(home.status(), clean);
}

#[test]
fn a_bad_story_or_file_is_a_problem_and_the_rest_shows() {
    let home = library();
    write(
        &path(&home, STATUS),
        FILES[0]
            .1
            .replace("\"stories\": {", "\"stories\": {\n\"US-7\": \"soon\","),
    );
    write(&path(&home, SESSION), "{\n\"active_team\": ");
    let status = home.status();
    assert_eq!(column(&status["problems"], "line"), ["2", "4"]);
    assert_eq!(status["tasks"].as_array().unwrap().len(), 6);
}

#[test]
fn a_renamed_docs_folder_is_followed_but_never_out_of_the_project() {
    let home = library();
    let manifest = path(&home, ".agileflow/_cfg/manifest.yaml");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Loan page");
    write(
        &path(&home, "my notes/09-agents/status.json"),
        r#"{"stories": [{"id": "US-8", "title": "Moved"}]}"#,
    );
    write(
        &manifest,
        "\u{feff}docs_folder: docs\r\ndocs_folder: 'my notes' # renamed\r\n",
    );
    dashboard.wait_until("only the new folder", |screen| {
        screen.contains("Moved") && !screen.contains("Loan page")
    });

    write(
        &home.path.join("09-agents/status.json"),
        r#"{"stories": {"US-9": {"title": "Outside"}}}"#,
    );
    for outside in ["..", home.path.to_str().unwrap()] {
        write(&manifest, format!("version: 1\ndocs_folder: {outside}\n"));
        let status = home.status();
        assert_eq!(column(&status["problems"], "line"), ["2"]);
        assert!(!column(&status["tasks"], "title").contains(&"Outside".into()));
    }
}

#[test]
fn a_hook_that_blocks_without_saying_why_passes_nothing() {
    let home = library();
    write(
        &path(&home, SESSION),
        FILES[1]
            .1
            .replace("tests: 2 failing; see the log; types: 1 error", "no"),
    );
    let gates = home.status()["gates"].take();
    assert_eq!(
        column(&gates, "id")[..4],
        ["tests", "lint", "types", "quality"]
    );
    assert_eq!(
        column(&gates, "status")[..4],
        ["pending", "pending", "pending", "failed"]
    );
}

#[test]
fn a_template_name_leads_nowhere_else() {
    let home = library();
    write(
        &path(&home, ".agileflow/secret.json"),
        r#"{"description": "Outside"}"#,
    );
    write(
        &path(&home, SESSION),
        FILES[1].1.replace("\"pairs\"", "\"../secret\""),
    );
    assert_eq!(home.status()["facts"][0]["value"], "../secret");
}

#[test]
fn rotation_loses_no_open_plan_and_repeats_no_message() {
    let home = Home::new();
    let plan = json!({"ts": "2026-05-01T09:00:00Z", "from": "api", "type": "plan_proposal", "task_id": "t1", "plan": "Old"});
    let says = |minute: u8| json!({"ts": format!("2026-05-01T09:0{minute}:00Z"), "from": "api", "text": minute});
    for record in [plan.clone(), says(1)] {
        post(&home, record);
    }
    let mut log = home
        .command(&["log", "--follow"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(log.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.nth(1).unwrap().ends_with(" 1"));

    write(
        &home.bus().with_file_name("archive/2026-05-archive.jsonl"),
        plan.to_string(),
    );
    write(&home.bus(), format!("{}{}\n", says(1), says(2)));
    assert!(lines.next().unwrap().ends_with(" 2"));
    log.kill().unwrap();
    log.wait().unwrap();

    assert_eq!(
        column(&home.log(&[]), "text"),
        ["proposed a plan for t1: Old", "1", "2"]
    );
    home.decide(&home.request("Old"), &["approve"]).ok();
    assert_eq!(
        fields(&home.status(), "requests message_count"),
        json!([[], 4])
    );
}

#[test]
fn a_new_team_has_none_of_the_last_ones_gate_results() {
    let home = library();
    let statuses = || column(&home.status()["gates"], "status");
    let event = |kind| {
        post(
            &home,
            json!({"at": "2026-05-01T10:00:00Z", "from": "team-events", "type": kind}),
        )
    };
    for kind in ["team_created", "team_stopped"] {
        event(kind);
    }
    post(
        &home,
        json!({"from": "agileflow-ui", "text": "Carrying on"}),
    );
    assert_eq!(statuses(), ["failed", "passed", "failed", "failed"]);
    event("team_created");
    assert_eq!(statuses(), ["pending"; 4]);
}

/// A plan for `t3`, and a plea on the same work by its story's id.
fn with_requests() -> Home {
    let home = library();
    pass_idle_hook(&home);
    post(
        &home,
        json!({"from": "agileflow-api", "type": "plan_proposal", "task_id": "t3", "plan": "Charge daily"}),
    );
    plead(&home);
    home
}

#[test]
fn requests_leave_while_their_story_is_closed() {
    let home = with_requests();
    post(
        &home,
        json!({"from": "AG-API", "to": "human", "type": "question", "story": "US-1", "text": "Ship it?"}),
    );
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for_line(&["PLAN", "Charge daily"]);
    write(
        &path(&home, STATUS),
        FILES[0].1.replace("\"blocked\"", "\"done\""),
    );
    assert_eq!(column(&home.status()["requests"], "title"), ["Ship it?"]);
    dashboard.wait_until("no plan or plea", |screen| {
        !screen.contains("PLAN") && !screen.contains("ESCALATION")
    });
    write(&path(&home, STATUS), FILES[0].1);
    dashboard.wait_for_line(&["PLAN", "Charge daily"]);
}

#[test]
fn a_request_is_settled_under_any_name_of_its_task_or_author() {
    let left = |records: &[Value]| {
        let home = with_requests();
        for record in records.iter() {
            post(&home, record.clone());
        }
        column(&home.status()["requests"], "kind")
    };
    assert_eq!(
        left(&[json!({"from": "api", "type": "task_completed", "task_id": "t3"})]),
        [""; 0]
    );
    assert_eq!(
        left(&[json!({"from": "api", "type": "task_completed", "story": "US-3"})]),
        [""; 0]
    );
    assert_eq!(
        left(&[json!({"from": "lead", "type": "plan_approved", "story": "US-3"})]),
        ["escalation"]
    );
    let approval = |to| json!({"from": "lead", "to": to, "type": "plan_approved"});
    assert_eq!(left(&[approval("AG-API")]), ["escalation"]);
    assert_eq!(left(&[approval("AG-UI")]).len(), 2);
    for story in [json!("US-2"), json!(null)] {
        let question = json!({"at": "2026-05-01T09:05:00Z", "from": "AG-UI", "type": "question", "story": story, "text": "Red?"});
        let reply =
            |story| json!({"from": "lead", "to": "agileflow-ui", "story": story, "text": "Yes"});
        assert_eq!(left(std::slice::from_ref(&question)).len(), 3);
        assert_eq!(left(&[question.clone(), reply(story)]).len(), 2);
        assert_eq!(left(&[question, reply(json!(null))]).len(), 2);
    }
}
