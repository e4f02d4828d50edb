//! Pausing and stopping teammates, and how long that lasts.

use rustix::process::Signal;
use serde_json::json;

use crate::rig::{Rig, tool};
use crate::steps::{bash, config, made, wait_for_dialog, wait_for_task};
use crate::support::{eventually, signal};

fn a_paused_teammate_waits_and_resuming_grants_nothing(rig: &Rig) {
    rig.home.run(&["pause", "builder"]).ok();
    rig.play(
        "builder",
        &[bash("touch allowed.txt"), bash("touch asks.txt")],
    );
    rig.wait_stage("paused builder", "done");
    rig.play("planner", &[bash("touch allowed-too.txt")]);
    eventually("the other teammate's work", || {
        made(rig, "allowed-too.txt").then_some(())
    });
    assert!(!made(rig, "allowed.txt"));

    rig.home.run(&["resume", "builder"]).ok();
    wait_for_dialog(rig, "Do you want to proceed");
    assert!(made(rig, "allowed.txt") && !made(rig, "asks.txt"));
    rig.keys(&["Escape"]);

    // A call that needs permission and is itself the one that waited must still ask.
    rig.home.run(&["pause", "planner"]).ok();
    rig.play("planner", &[bash("touch waited.txt")]);
    rig.wait_stage("paused planner", "done");
    rig.home.run(&["resume", "planner"]).ok();
    assert_eq!(rig.home.request("touch waited.txt")["held"], false);
    assert!(!made(rig, "waited.txt"));
}

fn stopping_the_line_works_where_teammates_have_no_names(rig: &Rig) {
    rig.home
        .run(&["pause", "builder"])
        .fails(1, "only the whole team");
    rig.home.run(&["pause", "all", "--note", "red build"]).ok();
    rig.play(
        "builder",
        &[tool(
            "TaskUpdate",
            &json!({"taskId": "2", "subject": "Went on"}),
        )],
    );
    rig.wait_stage("paused everyone", "done");
    let went_on = || rig.home.teams(&[])[0]["tasks"][1]["title"] == "Went on";
    assert!(!went_on());
    rig.home.run(&["resume", "all"]).ok();
    eventually("the call's effect", || went_on().then_some(()));
}

fn a_stopped_teammate_changes_no_file_and_is_removed(rig: &Rig) {
    rig.home
        .run(&["shutdown", "builder", "--stop", "--yes"])
        .ok();
    let write = tool(
        "Write",
        &json!({"file_path": "$PROJECT/written.txt", "content": "x"}),
    );
    let report = tool(
        "SendMessage",
        &json!({"to": "team-lead", "message": "I was stopped", "summary": "report"}),
    );
    rig.play("builder", &[bash("touch allowed.txt"), write, report]);
    rig.wait_seen("team-lead", "I was stopped");
    assert!(
        rig.has_seen("builder", "has stopped you")
            && !made(rig, "allowed.txt")
            && !made(rig, "written.txt")
    );

    assert!(rig.has_seen("team-lead", "Remove each of them with TaskStop"));
    rig.play(
        "team-lead",
        &[tool("TaskStop", &json!({"task_id": "builder"}))],
    );
    rig.wait_state("builder", "gone");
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

fn a_reached_budget_pauses_a_teammate_until_it_is_raised(rig: &Rig) {
    let mut dashboard = rig.home.supervise();
    let costly = json!({"text": "Spent.", "usage": {"cache_read_input_tokens": 60_000}});
    rig.play("builder", &[costly]);
    rig.home.run(&["budget", "50k", "--member", "builder"]).ok();
    rig.wait_state("builder", "paused");
    rig.play("builder", &[bash("touch allowed.txt")]);
    rig.play("planner", &[bash("touch allowed-too.txt")]);
    eventually("the other teammate's work", || {
        made(rig, "allowed-too.txt").then_some(())
    });
    assert!(!made(rig, "allowed.txt"));

    let request = rig.home.request("another budget");
    rig.home.decide(&request, &["answer", "--note", "1M"]).ok();
    eventually("the paused call", || made(rig, "allowed.txt").then_some(()));

    // The whole team has already spent more than this.
    rig.wait_idle("planner");
    rig.home.run(&["budget", "50k"]).ok();
    rig.wait_state("planner", "paused");
    rig.play("planner", &[bash("touch allowed-last.txt")]);
    let request = rig.home.request("another budget");
    assert!(!made(rig, "allowed-last.txt"));
    rig.home.decide(&request, &["answer", "--note", "9M"]).ok();
    eventually("the team's paused call", || {
        made(rig, "allowed-last.txt").then_some(())
    });
    dashboard.wait_for("% of budget");
    dashboard.decide("q", "No budget is enforced while wavedeck is closed.");
}

crate::on_clients! {
    planning: false;
    a_paused_teammate_waits_and_resuming_grants_nothing: IN_PROCESS, TMUX;
    a_reached_budget_pauses_a_teammate_until_it_is_raised: IN_PROCESS, TMUX;
    stopping_the_line_works_where_teammates_have_no_names: OLD_IN_PROCESS;
    a_stopped_teammate_changes_no_file_and_is_removed: IN_PROCESS, TMUX;
    orders_bind_teammates_who_outlive_the_lead: TMUX;
    a_pause_ends_with_the_team_that_it_paused: IN_PROCESS;
}
