//! Holding a framework's gate against the real client.

use serde_json::{Value, json};
use wavedeck::clients::claude::Layout;

use crate::rig::{Rig, tool};
use crate::support::{WAVEDECK, column, eventually, write};

fn task(subject: &str) -> Value {
    tool(
        "TaskCreate",
        &json!({"subject": subject, "description": "x"}),
    )
}

/// Starts the second wave's subagent, once the lead has read `words`.
fn start_next_wave(words: &str) -> Value {
    let input = json!({"description": "WI-2: Page", "prompt": "[[agent:page]] Build the page."});
    let mut step = tool("Agent", &input);
    step["when"] = json!(words);
    step
}

fn write_cagents_session(rig: &Rig) {
    let transcripts = Layout(rig.home.claude.clone()).transcripts(&rig.home.project);
    let transcript = wavedeck::files::list(&transcripts)
        .find(|path| path.extension().is_some_and(|found| found == "jsonl"))
        .unwrap();
    let session_id = transcript.file_stem().unwrap().to_str().unwrap();
    let session = "cagents-memory/sessions/team_shop_270102_001";
    for (file, text) in [
        (
            "instruction.yaml",
            "session_type: team\nrequest: Checkout\n",
        ),
        ("status.yaml", "phase: EXECUTING\n"),
        ("workflow/work_meta.yaml", "waves: [{wave: 1}, {wave: 2}]\n"),
        ("session.sdk_id", session_id),
    ] {
        write(&rig.home.project.join(session).join(file), text);
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_lone_cagents_lead_is_stopped_at_a_held_wave_and_each_verdict_wakes_it() {
    let setup = format!("{WAVEDECK} setup --yes");
    let rig = &Rig::session_with(true, &["--prepare", &setup]);
    let update = |input: Value| tool("TaskUpdate", &input);
    rig.prompt(&[
        task("WI-1: Model"),
        task("GATE-1: Quality"),
        task("WI-2: Page"),
        update(json!({"taskId": "2", "addBlockedBy": ["1"]})),
        update(json!({"taskId": "3", "addBlockedBy": ["2"]})),
        update(json!({"taskId": "1", "status": "completed"})),
        json!({"text": "Wave 1 is done."}),
    ]);
    rig.wait_seen("team-lead", "Updated task #1");
    write_cagents_session(rig);
    rig.wait_idle("team-lead");
    rig.home.run(&["hold", "gate-1"]).ok();
    let check = "test -f fix || { echo total: $((6 * 7)) is wrong; exit 3; }";
    rig.home.run(&["check", "add", "tests", check]).ok();

    rig.script("page", &[json!({"text": "The page is built."})]);
    rig.script("team-lead", &[start_next_wave("Go on")]);
    rig.home.run(&["send", "team-lead", "Go on"]).ok();
    rig.wait_seen("team-lead", "| total: 42 is wrong");
    rig.wait_idle("team-lead");

    write(&rig.home.project.join("fix"), "");
    rig.script("team-lead", &[start_next_wave("Fix the total")]);
    let failure = ["decide", "gate-1", "fail", "--note", "Fix the total"];
    rig.home.run(&failure).ok();
    rig.wait_seen("team-lead", "The next wave is behind GATE-1");
    rig.wait_idle("team-lead");
    assert!(!rig.has_seen("page", "Build the page."));
    assert!(column(&rig.home.status()["requests"], "id").contains(&"gate-1".to_owned()));

    rig.script("team-lead", &[start_next_wave("Now free to start")]);
    rig.home.run(&["decide", "gate-1", "pass"]).ok();
    eventually("the next wave's subagent", || {
        rig.has_seen("page", "Build the page.").then_some(())
    });
}
