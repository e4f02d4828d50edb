//! The prompts of sessions without teammates, and what a person can do to them and their subagents.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::session::Session;
use crate::support::subagent::Subagent;
use crate::support::{Home, column, eventually, fields};

const PROMPT: &str = "PermissionRequest";
const CALL: &str = "PreToolUse";

fn session(home: &Home) -> Session<'_> {
    home.run(&["setup", "--yes"]).ok();
    Session::new(home, &home.project, "Fix the cart")
}

fn behavior(reply: &Value) -> &Value {
    &reply["hookSpecificOutput"]["decision"]["behavior"]
}

#[test]
fn a_leads_prompt_can_be_answered_here_and_rings_only_after_ten_seconds() {
    let home = Home::new();
    let session = session(&home);
    let dashboard = home.supervise();
    let asked = Instant::now();
    let mut hook = session.hook(PROMPT, None, "touch one");
    session.open_dialog();
    dashboard.wait_for_line(&["PERMISSION", "touch one", "here or in its terminal"]);
    eventually("the bell", || {
        dashboard.bytes().contains("]9;").then_some(())
    });
    assert!(asked.elapsed() >= Duration::from_secs(10));

    assert_eq!(column(&home.sessions(&[])[0]["requests"], "held"), ["true"]);
    assert!(
        home.run(&["status", "--short"])
            .ok()
            .contains("1 waiting on you")
    );
    home.decide(&home.session_request("touch one"), &["allow"])
        .ok();
    assert_eq!(behavior(&hook.reply()), "allow");
}

#[test]
fn a_workflow_agents_prompt_goes_when_it_is_answered_in_the_terminal() {
    let home = Home::new();
    let session = session(&home);
    let dashboard = home.supervise();
    let worker = Subagent::of_workflow(&session.transcript(), "a2222", "worker");
    session.open_dialog();
    let mut hook = session.hook(PROMPT, Some(&worker), "sleep 600");
    dashboard.wait_for_line(&["sleep 600", "here or in its terminal"]);
    dashboard.wait_for_line(&["↳ worker", "waiting"]);
    session.set(&json!({"status": "busy"}));
    assert_eq!(hook.reply(), Value::Null);
    dashboard.wait_for_no("PERMISSION");
}

#[test]
fn a_subagents_prompt_is_listed_and_left_to_the_terminal_until_the_session_is_taken_over() {
    let home = Home::new();
    let session = session(&home);
    let mut dashboard = home.supervise();
    let survey = session.subagent("a1111", "Survey the cart");
    assert_eq!(
        session.hook(PROMPT, Some(&survey), "touch one").reply(),
        Value::Null
    );
    session.open_dialog();
    assert_eq!(
        fields(&home.session_request("touch one"), "held subagent"),
        json!([false, "general-purpose: Survey the cart"])
    );
    dashboard.wait_for_line(&["touch one", "answer in its terminal"]);

    // With two calls open, nothing says which the dialog is about.
    let prices = session.subagent("a2222", "Check prices");
    prices.call("Bash", &json!({"command": "touch other"}));
    dashboard.wait_for("a call of one of 2 subagents");
    session.set(&json!({"status": "busy"}));
    dashboard.wait_for_no("PERMISSION");

    dashboard.decide("E", "you answer its prompts here");
    let mut hook = session.hook(PROMPT, Some(&survey), "touch two");
    dashboard.wait_for_line(&["touch two", "waiting"]);
    home.decide(&home.session_request("touch two"), &["allow"])
        .ok();
    assert_eq!(behavior(&hook.reply()), "allow");

    home.run(&["take-over", "--off"]).ok();
    assert_eq!(
        session.hook(PROMPT, Some(&survey), "touch three").reply(),
        Value::Null
    );
}

#[test]
fn the_setting_holds_a_subagents_prompt_but_nothing_of_a_scripts() {
    let home = Home::new();
    home.configure("hold: {sessions: true}");
    let session = session(&home);
    let _dashboard = home.supervise();
    let survey = session.subagent("a1111", "Survey the cart");
    let mut hook = session.hook(PROMPT, Some(&survey), "touch one");
    home.decide(&home.session_request("touch one"), &["allow"])
        .ok();
    assert_eq!(behavior(&hook.reply()), "allow");

    session.set(&json!({"entrypoint": "sdk-cli"}));
    for caller in [None, Some(&survey)] {
        assert_eq!(
            session.hook(PROMPT, caller, "touch two").reply(),
            Value::Null
        );
    }
    for command in [&["take-over"][..], &["pause", "all"], &["pause", "a1111"]] {
        home.run(command).fails(1, "does not wait for wavedeck");
    }
}

#[test]
fn a_session_is_paused_only_while_it_is_taken_over() {
    let home = Home::new();
    let session = session(&home);
    home.run(&["pause", "team-lead"])
        .fails(1, "run `wavedeck take-over` first");
    home.run(&["take-over"]).ok();
    home.run(&["pause", "team-lead"]).ok();
    let mut hook = session.hook(CALL, None, "ls");
    eventually("the pause taking hold", || {
        column(&home.log(&["--grep", "paused"]), "mark")
            .contains(&"done".to_owned())
            .then_some(())
    });
    assert!(hook.is_waiting());
    home.run(&["take-over", "--off"]).ok();
    assert_eq!(hook.verdict(), "silence");
    assert_eq!(home.sessions(&[])[0]["members"][0]["state"], "working");
}

#[test]
fn a_subagent_is_messaged_paused_and_stopped_by_its_title_or_its_id() {
    let home = Home::new();
    let session = session(&home);
    let survey = session.subagent("a1111aaaa", "Survey the cart");
    let prices = session.subagent("a1111bbbb", "Check prices");
    let states = || column(&home.sessions(&[])[0]["members"][0]["subagents"], "state");

    home.run(&["send", "a1111", "Hello"])
        .fails(1, "any of 2 subagents");
    home.run(&["send", "survey the cart", "Skip the tests"])
        .ok();
    home.run(&["send", "team-lead", "Be brief"]).ok();
    assert_eq!(session.hook(CALL, Some(&prices), "ls").verdict(), "silence");
    let told = session.hook(CALL, Some(&survey), "ls").verdict();
    assert!(
        told.contains("Skip the tests") && !told.contains("Be brief"),
        "{told}"
    );
    assert!(
        session
            .hook(CALL, None, "ls")
            .verdict()
            .contains("Be brief")
    );
    assert!(!home.claude.join("sessions/inboxes").exists());

    let receipt = home.run(&["pause", "a1111a"]).ok();
    assert!(
        receipt.contains("paused the subagent \"Survey the cart\""),
        "{receipt}"
    );
    let mut paused = session.hook(CALL, Some(&survey), "ls");
    assert_eq!(session.hook(CALL, None, "ls").verdict(), "silence");
    assert_eq!(states(), ["paused", "working"]);
    assert!(paused.is_waiting());
    home.run(&["resume", "Survey the cart"]).ok();
    assert_eq!(paused.verdict(), "silence");

    let said = home
        .run(&["shutdown", "Check prices", "--stop", "--yes"])
        .ok();
    assert!(
        said.contains("Every tool call by \"Check prices\"") && !said.contains("the lead is asked"),
        "{said}"
    );
    assert!(
        said.contains("stopped the subagent \"Check prices\""),
        "{said}"
    );
    let refusal = session.hook(CALL, Some(&prices), "ls").verdict();
    assert!(
        refusal.starts_with("deny") && refusal.contains("what you have so far"),
        "{refusal}"
    );
    assert!(!refusal.contains("SendMessage"), "{refusal}");
    assert_eq!(states(), ["working", "stopped"]);
}
