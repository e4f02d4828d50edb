//! Urgent messages.

use serde_json::json;

use crate::rig::{Rig, tool};
use crate::steps::{bash, made};
use crate::support::column;

fn an_urgent_message_arrives_in_mid_turn(rig: &Rig) {
    rig.play("builder", &[json!({"stall": true})]);
    rig.wait_state("builder", "working");
    rig.home.run(&["send", "builder", "this can wait"]).ok();
    rig.home
        .run(&["send", "builder", "wrong branch", "--urgent"])
        .ok();
    rig.script(
        "builder",
        &[tool("TaskList", &json!({})), json!({"stall": true})],
    );
    rig.wait_seen("builder", "wrong branch");
    rig.wait_stage("wrong branch", "seen");
    assert!(!rig.has_seen("builder", "this can wait"));
    assert_eq!(
        column(&rig.home.log(&["--grep", "this can wait"]), "mark"),
        ["queued"]
    );

    rig.script("builder", &[json!({"text": "Done."})]);
    rig.wait_stage("this can wait", "seen");
    assert_eq!(
        column(&rig.home.log(&["--grep", "wrong branch"]), "mark"),
        ["seen"]
    );
}

fn an_urgent_message_is_read_before_the_next_calls(rig: &Rig) {
    rig.play("builder", &[json!({"stall": true})]);
    rig.wait_seen("builder", "Carry on.");
    rig.home
        .run(&["send", "builder", "No migration", "--urgent"])
        .ok();
    let reply = json!({"multi": [bash("touch allowed-1"), bash("touch allowed-2")]});
    rig.script(
        "builder",
        &[reply, tool("TaskList", &json!({})), json!({"stall": true})],
    );
    rig.wait_seen("builder", "Ship it");
    assert!(!made(rig, "allowed-1") && !made(rig, "allowed-2"));
    // Old clients repeat a refusal's reason in a reminder.
    let copies = if rig.client.is_old() { 2 } else { 1 };
    assert_eq!(
        rig.last_request("builder").matches("No migration").count(),
        copies
    );
    rig.wait_stage("No migration", "seen");
}

crate::on_clients! {
    planning: false;
    an_urgent_message_arrives_in_mid_turn: IN_PROCESS, TMUX;
    an_urgent_message_is_read_before_the_next_calls: IN_PROCESS, TMUX, OLD_TMUX;
}
