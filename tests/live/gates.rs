//! Holding, passing and failing gates, also in a named task list and across a resume.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::rig::{IN_PROCESS, Rig, tool};
use crate::steps::{config, task_titles, wait_for_task};
use crate::support::{eventually, signal, write};

fn complete(task: &str) -> Value {
    tool(
        "TaskUpdate",
        &json!({"taskId": task, "status": "completed"}),
    )
}

/// Makes the rig's launcher resume the last session once the first client has exited.
const RESUME_ON_EXIT: &str =
    r#"sed -i 's/^exec \(.*\) "$@"$/\1 "$@"; exec \1 --continue/' ../../bin/claude"#;

fn type_line(rig: &Rig, line: &str) {
    rig.keys(&[line]);
    eventually("the typed line", || {
        rig.screen().contains(line).then_some(())
    });
    rig.keys(&["Enter"]);
}

fn a_held_gate_stays_open_until_a_person_passes_it(rig: &Rig) {
    rig.home.run(&["task", "4", "--owner", "builder"]).ok();
    rig.wait_seen("builder", "gave #4 Ship it to builder");
    rig.home.run(&["hold", "3"]).ok();
    let before = [rig.task(3), rig.task(4)];
    let ways = [
        json!({"taskId": "3", "status": "completed"}),
        json!({"taskId": "3", "status": "deleted"}),
        json!({"taskId": "3", "subject": "Nothing", "metadata": {"gate": null}}),
        json!({"taskId": "4", "status": "completed"}),
        json!({"taskId": "2", "subject": "Tried everything"}),
    ];
    rig.play("builder", &ways.map(|way| tool("TaskUpdate", &way)));
    eventually("the last attempt", || {
        (rig.home.teams(&[])[0]["tasks"][1]["title"] == "Tried everything").then_some(())
    });
    assert!(rig.has_seen("builder", "is a gate that is held for a person"));
    assert_eq!([rig.task(3), rig.task(4)], before);

    let mut start = tool(
        "TaskUpdate",
        &json!({"taskId": "4", "status": "in_progress"}),
    );
    start["when"] = json!("Now free to start: #4 Ship it");
    rig.script("builder", &[start]);
    rig.home
        .decide(&rig.home.held("A person passes this"), &["pass"])
        .ok();
    eventually("the task behind it starting", || {
        (rig.home.teams(&[])[0]["tasks"][3]["status"] == "in_progress").then_some(())
    });
}

fn a_failed_gate_comes_back_after_the_fix(rig: &Rig) {
    rig.home.run(&["hold", "3"]).ok();
    rig.play("builder", &[complete("1"), complete("2")]);
    let gate = rig.home.held("A person passes this");
    rig.home
        .decide(&gate, &["fail", "--note", "The tests fail"])
        .ok();
    assert_eq!(rig.home.teams(&[])[0]["requests"], json!([]));

    let fix = tool("TaskCreate", &json!({"subject": "Fix", "description": "x"}));
    let link = tool("TaskUpdate", &json!({"taskId": "3", "addBlockedBy": ["5"]}));
    rig.play("builder", &[fix, link, complete("5")]);
    assert_eq!(rig.home.held("The tests fail")["kind"], "gate");
}

fn a_gate_that_no_person_passed_says_so(rig: &Rig) {
    rig.play("builder", &["1", "2", "3"].map(complete));
    eventually("the gate's passing", || {
        (rig.home.teams(&[])[0]["gates"][0]["passed_by"] == "builder").then_some(())
    });
    rig.home.run(&["shutdown", "all", "--end", "--yes"]).ok();
    let report = rig.home.run(&["report"]).ok();
    assert!(
        report.contains("| passed | builder, not by a person |"),
        "{report}"
    );
}

fn a_gate_is_refused_with_its_checks_output_until_the_fix(rig: &Rig) {
    let command = "test -f fix || { echo total: $((6 * 7)) is wrong; exit 3; }";
    rig.home.run(&["check", "add", "tests", command]).ok();
    rig.play("builder", &["1", "2", "3", "3"].map(complete));
    rig.wait_seen("builder", "alone can waive the checks");
    assert!(rig.has_seen("builder", "| total: 42 is wrong"));
    assert_eq!(rig.task(3)["status"], "pending");
    assert_eq!(rig.home.held("total: 42 is wrong")["kind"], "gate");

    write(&rig.home.project.join("fix"), "");
    rig.play("builder", &[complete("3")]);
    let status = eventually("the gate's passing", || {
        let status = rig.home.status();
        (status["gates"][0]["status"] == "passed").then_some(status)
    });
    assert_eq!(status["checks"][0]["status"], "passed");
    assert_eq!(status["requests"], json!([]));
}

fn a_task_waits_for_the_person_whom_agileflow_names_as_its_validator(rig: &Rig) {
    let metadata = json!({
        "quality_gates": {"task_completed": {"require_validator_approval": true}},
        "validation_pairs": {"builder": "human"},
    });
    let file = rig
        .home
        .project
        .join("docs/00-meta/agileflow-metadata.json");
    write(&file, metadata.to_string());
    rig.home.run(&["hold", "validator"]).ok();
    rig.play("builder", &[complete("2")]);
    rig.wait_seen("builder", "needs the verdict of a person");
    assert_ne!(rig.task(2)["status"], "completed");

    let mut again = complete("2");
    again["when"] = json!("The file is empty");
    rig.script("builder", &[again]);
    let request = rig.home.held("builder has finished it");
    rig.home
        .decide(&request, &["fail", "--note", "The file is empty"])
        .ok();
    let request = rig.home.held("The file is empty");
    assert_ne!(rig.task(2)["status"], "completed");

    rig.home
        .decide(&request, &["pass", "--note", "Good now"])
        .ok();
    rig.wait_seen("builder", "Good now");
    assert_eq!(rig.task(2)["status"], "completed");
}

#[test]
#[ignore = "needs the real client"]
fn a_task_list_with_a_name_of_its_own_is_shown_and_its_gate_held() {
    let variable = "CLAUDE_CODE_TASK_LIST_ID=Shop back_log.2";
    let rig = Rig::up_with(IN_PROCESS, false, &["--env", variable]);
    assert_eq!(task_titles(&rig).len(), 4);

    rig.home.run(&["hold", "3"]).ok();
    let updates = [
        json!({"taskId": "3", "status": "completed"}),
        json!({"taskId": "2", "subject": "Tried the gate"}),
    ];
    rig.play("builder", &updates.map(|input| tool("TaskUpdate", &input)));
    wait_for_task(&rig, "Tried the gate");
    assert!(rig.has_seen("builder", "is a gate that is held for a person"));
    assert_eq!(rig.task(3)["status"], "pending");
}

/// After `/clear` the resumed team has another name, and the client points it to the old list.
#[test]
#[ignore = "needs the real client"]
fn a_held_gate_stays_held_after_a_clear_and_a_resume() {
    let rig = Rig::up_with(IN_PROCESS, false, &["--prepare", RESUME_ON_EXIT]);
    rig.home.run(&["hold", "3"]).ok();
    let first = config(&rig);
    type_line(&rig, "/clear");
    eventually("the new session's pointer", || {
        let mut lists = wavedeck::files::list(&rig.home.claude.join("tasks"));
        lists.find(|list| list.join(".session-list").exists())
    });
    type_line(&rig, "[[agent:team-lead]] Start afresh.");
    rig.wait_seen("team-lead", "Start afresh.");

    let lead = first["leadProcess"]["pid"].as_u64().unwrap();
    signal(lead.try_into().unwrap(), Signal::TERM);
    eventually("the resumed team", || {
        let mut teams = wavedeck::files::list(&rig.home.claude.join("teams"));
        teams.find(|team| !team.ends_with(first["name"].as_str().unwrap()))
    });
    eventually("the resumed conversation", || {
        rig.screen().contains("Start afresh.").then_some(())
    });
    let completion = json!({"taskId": "3", "status": "completed"});
    let steps = [
        tool("TaskList", &json!({})),
        tool("TaskUpdate", &completion),
    ];
    rig.script("team-lead", &steps);
    type_line(&rig, "Finish the gate.");
    rig.wait_seen("team-lead", "is a gate that is held for a person");
    assert!(rig.has_seen("team-lead", "Ship it"));
    assert_eq!(rig.task(3)["status"], "pending");
}

crate::on_clients! {
    planning: false;
    a_held_gate_stays_open_until_a_person_passes_it: IN_PROCESS, TMUX, OLD_IN_PROCESS, OLD_TMUX;
    a_task_waits_for_the_person_whom_agileflow_names_as_its_validator: IN_PROCESS;
    a_failed_gate_comes_back_after_the_fix: IN_PROCESS;
    a_gate_is_refused_with_its_checks_output_until_the_fix: IN_PROCESS, TMUX, OLD_IN_PROCESS;
    a_gate_that_no_person_passed_says_so: IN_PROCESS, TMUX;
}
