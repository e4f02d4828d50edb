//! How far orders reach and how long they last: named task lists, dead leads, and later teammates.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::rig::{IN_PROCESS, Rig, tool};
use crate::support::{column, eventually, read_json, signal};

crate::on_clients! {
    planning: false;
    orders_bind_teammates_who_outlive_the_lead: TMUX;
    a_pause_ends_with_the_team_that_it_paused: IN_PROCESS;
}

fn task_titles(rig: &Rig) -> Vec<String> {
    column(&rig.home.status()["tasks"], "title")
}

fn wait_for_task(rig: &Rig, title: &str) {
    eventually(&format!("the task {title:?}"), || {
        task_titles(rig).contains(&title.to_owned()).then_some(())
    });
}

fn config(rig: &Rig) -> Value {
    let status = rig.home.status();
    let team = status["name"].as_str().unwrap();
    read_json(&rig.home.claude.join(format!("teams/{team}/config.json")))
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

fn orders_bind_teammates_who_outlive_the_lead(rig: &Rig) {
    let touch = |file: &str| tool("Bash", &json!({"command": format!("touch {file}")}));
    rig.home.run(&["pause", "builder"]).ok();
    rig.play("builder", &[touch("allowed-one"), touch("allowed-two")]);
    rig.wait_stage("paused builder", "done");

    let lead = config(rig)["leadProcess"]["pid"].as_u64().unwrap();
    signal(lead.try_into().unwrap(), Signal::KILL);
    rig.wait_state("team-lead", "gone");
    rig.wait_state("builder", "paused");

    rig.home
        .run(&["shutdown", "builder", "--stop", "--yes"])
        .ok();
    rig.wait_seen("builder", "has stopped you");
    eventually("the refusal of its second call", || {
        let refusals = rig
            .last_request("builder")
            .matches("has stopped you")
            .count();
        (refusals >= 2).then_some(())
    });
    for file in ["allowed-one", "allowed-two"] {
        assert!(!rig.home.project.join(file).exists());
    }
    rig.home.run(&["shutdown", "all", "--end", "--yes"]).ok();
    assert_eq!(rig.home.status()["state"], "ended");
}

fn a_pause_ends_with_the_team_that_it_paused(rig: &Rig) {
    rig.home.run(&["pause", "all"]).ok();
    let remove = |name: &str| tool("TaskStop", &json!({"task_id": name}));
    let spawn = json!({"name": "fresh", "description": "x", "prompt": "[[agent:fresh]] Go."});
    let task = json!({"subject": "By the new teammate", "description": "x"});
    rig.script("fresh", &[tool("TaskCreate", &task)]);
    rig.script(
        "team-lead",
        &[remove("builder"), remove("planner"), tool("Agent", &spawn)],
    );
    rig.home.run(&["shutdown", "all", "--yes"]).ok();
    wait_for_task(rig, "By the new teammate");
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
