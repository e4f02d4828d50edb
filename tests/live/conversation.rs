//! Messages and their replies, a lead's closing question, and a team that stalls.

use serde_json::json;

use crate::rig::{Rig, tool};
use crate::support::pty::{ENTER, ESC};
use crate::support::{column, eventually, fields};

const ANSWER: &str = "Half of it is built.\n\nThe tests come next.";

fn wait_for_empty_queue(rig: &Rig) {
    eventually("an empty queue", || {
        (rig.home.status()["requests"] == json!([])).then_some(())
    });
}

fn the_person_and_the_team_talk(rig: &Rig) {
    rig.home.configure("alerts: {stalled_after: 2}");
    let mut dashboard = rig.home.supervise();
    dashboard.wait_for("Everyone has been idle");

    // A teammate looks something up and replies, and the person answers with one key.
    let look = tool("TaskList", &json!({}));
    rig.script("builder", &[look.clone(), json!({"text": ANSWER})]);
    rig.home.run(&["send", "builder", "How far are you?"]).ok();
    let reply = rig.home.request("Half of it");
    assert_eq!(
        fields(&reply, "kind from body"),
        json!(["reply", "builder", ANSWER])
    );
    assert!(rig.has_seen("builder", "The person supervising this team wrote"));
    dashboard.wait_for_line(&["builder → you", "Half of it is built."]);
    dashboard.wait_for_line(&["REPLY", "builder"]);
    rig.script("builder", &[json!({"text": "Writing them."})]);
    dashboard.press("gm");
    dashboard.wait_for("cannot grant a permission");
    dashboard.press(&format!("Write them now{ENTER}"));
    dashboard.wait_for_line(&["REPLY", "Writing them."]);
    dashboard.press(&format!("g{ENTER}"));
    dashboard.wait_for("Reply from builder");
    dashboard.press(ESC);
    wait_for_empty_queue(rig);

    // Its acknowledgement of a notice is no reply.
    rig.script("builder", &[json!({"text": "Understood."})]);
    rig.home.run(&["task", "4", "--owner", "builder"]).ok();
    rig.wait_seen("team-lead", "Understood.");
    rig.wait_idle("team-lead");
    assert_eq!(rig.home.status()["requests"], json!([]));

    // The lead's closing question is answered, and the lead replies to that.
    rig.play("team-lead", &[json!({"text": "Shall I ship it?"})]);
    let question = rig.home.request("Shall I ship it?");
    assert_eq!(
        fields(&question, "kind from"),
        json!(["question", "team-lead"])
    );
    rig.script("team-lead", &[json!({"text": "I will hold it back."})]);
    rig.home
        .decide(&question, &["answer", "--note", "Not yet"])
        .ok();
    let reply = rig.home.request("hold it back");
    assert_eq!(fields(&reply, "kind from"), json!(["reply", "team-lead"]));
    rig.home.decide(&reply, &["dismiss"]).ok();

    // An urgent message gets one reply, although its copy in the inbox starts another turn.
    rig.play("builder", &[json!({"stall": true})]);
    rig.wait_state("builder", "working");
    rig.home
        .run(&["send", "builder", "Which branch?", "--urgent"])
        .ok();
    let words = ["On main.", "I said so."].map(|text| json!({"text": text}));
    rig.script("builder", &[&[look], &words[..]].concat());
    rig.wait_seen("team-lead", "I said so.");
    assert_eq!(column(&rig.home.status()["requests"], "body"), ["On main."]);
}

crate::on_clients! {
    planning: false;
    the_person_and_the_team_talk: IN_PROCESS, TMUX;
}
