//! A real run, from its start to the report on it.

use serde_json::json;

use crate::rig::{Rig, tool};
use crate::support::{column, eventually};

crate::on_clients! {
    planning: true;
    a_finished_run_is_reopened_and_reported: IN_PROCESS, TMUX;
}

fn a_finished_run_is_reopened_and_reported(rig: &Rig) {
    let dashboard = rig.home.supervise();
    let name = rig.home.status()["name"].as_str().unwrap().to_owned();
    let complete = |id: &str| tool("TaskUpdate", &json!({"taskId": id, "status": "completed"}));
    rig.play(
        "planner",
        &[&Rig::plan("# Greeting\n")[..], &[complete("1")]].concat(),
    );
    rig.home
        .decide(
            &rig.home.held("# Greeting"),
            &["approve", "--note", "keep it short"],
        )
        .ok();
    rig.play("builder", &[complete("2")]);
    dashboard.wait_for("2/3 done");
    rig.home.run(&["decide", "3", "pass"]).ok();
    rig.play("team-lead", &[complete("4")]);
    dashboard.wait_for("3/3 done");
    let list = rig.home.claude.join("tasks").join(&name);
    eventually("the client's sweep", || {
        (!list.join("4.json").exists()).then_some(())
    });
    rig.keys(&["/exit", "Enter"]);
    eventually("the team's end", || {
        // It asks first while teammates are running.
        _ = rig.screen().contains("Exit").then(|| rig.keys(&["Enter"]));
        (!rig.home.claude.join("teams").join(&name).exists()).then_some(())
    });
    dashboard.wait_for_line(&["ended", "3/3 done"]);
    dashboard.quit();

    assert!(rig.home.run(&["history", "--json"]).ok().contains(&name));
    let team = rig.home.teams(&["--team", &name])[0].take();
    assert_eq!(
        (&team["state"], column(&team["tasks"], "status")),
        (&json!("ended"), vec!["completed".to_owned(); 4])
    );
    let report = rig.home.run(&["report", "--team", &name]).ok();
    for part in [
        "#1 Design the greeting",
        "#2 Prepare the build",
        "#4 Ship it",
        "approved the plan \"Greeting\" | keep it short | done",
        "passed \"GATE: human review\"",
        "Nothing.",
    ] {
        assert!(report.contains(part), "{part}\n{report}");
    }
}
