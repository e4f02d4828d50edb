//! An urgent message is read before the next call runs.

use serde_json::{Value, json};

use crate::support::team::{Hook, Team};
use crate::support::{Home, column, eventually};

fn stages(home: &Home, words: &str) -> Vec<String> {
    column(&home.log(&["--grep", words]), "mark")
}

/// Writes a call into the transcript as part of the reply with this id, and gives its event.
fn call_in_reply(team: &Team, reply: &str, command: &str) -> Value {
    let event = team.event("api", "Bash", &json!({"command": command}));
    let call = json!({"type": "tool_use", "id": event["tool_use_id"], "name": "Bash", "input": event["tool_input"]});
    team.transcribe("api", "assistant", &json!({"id": reply, "content": [call]}));
    event
}

#[test]
fn it_refuses_the_next_call_once_and_is_followed_to_seen() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "api", "Stop using tabs", "--urgent"])
        .ok();
    assert_eq!(team.call("ui", "Read", &json!({})).verdict(), "silence");
    let mut hook = Hook::start(&home, call_in_reply(&team, "first", "make"));
    let output = hook.reply()["hookSpecificOutput"].take();
    let reason = output["permissionDecisionReason"].as_str().unwrap();
    assert_eq!(output["permissionDecision"], "deny");
    assert!(reason.contains("Stop using tabs"), "{reason}");

    assert_eq!(stages(&home, "tabs"), ["queued"]);
    team.conclude("api", &hook, Some(&format!("Exit code 1\n{reason}")));
    assert_eq!(stages(&home, "tabs"), ["queued"]);
    let error = format!("PreToolUse:Bash hook error: {reason}");
    team.conclude("api", &hook, Some(&error));
    assert_eq!(stages(&home, "tabs"), ["seen"]);
    // A busy teammate in a pane takes its mail out of the inbox, and keeps it in memory.
    let mail = team.mail("api");
    crate::support::write(&team.inbox("api"), "[]");
    assert_eq!(stages(&home, "tabs"), ["seen"]);
    crate::support::write(&team.inbox("api"), mail.to_string());

    let again = call_in_reply(&team, "second", "make");
    assert_eq!(Hook::start(&home, again).verdict(), "silence");
    team.deliver("api");
    assert_eq!(stages(&home, "tabs"), ["seen"]);
}

#[test]
fn every_call_of_that_reply_is_refused_and_one_carries_the_message() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "api", "Wrong branch", "--urgent"]).ok();
    let events = ["a", "b", "c"].map(|command| call_in_reply(&team, "first", command));
    let at_once = events.map(|event| Hook::start(&home, event));
    let mut verdicts = Vec::from(at_once.map(|mut hook| hook.verdict()));
    verdicts.push(Hook::start(&home, call_in_reply(&team, "first", "d")).verdict());

    assert!(
        verdicts.iter().all(|verdict| verdict.starts_with("deny")),
        "{verdicts:?}"
    );
    assert_eq!(verdicts.concat().matches("Wrong branch").count(), 1);
    let next = call_in_reply(&team, "second", "a");
    assert_eq!(Hook::start(&home, next).verdict(), "silence");
}

#[test]
fn a_member_that_looked_idle_is_interrupted_too() {
    let home = Home::new();
    let team = Team::new(&home);
    let done = json!({"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"});
    team.transcribe("api", "assistant", &done);
    assert_eq!(home.status()["members"][1]["state"], "idle");
    home.run(&["send", "api", "Hold on", "--urgent"]).ok();
    assert!(
        team.call("api", "Read", &json!({}))
            .verdict()
            .starts_with("deny")
    );
}

#[test]
fn a_call_that_waited_on_a_pause_is_refused_on_resuming() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["pause", "api"]).ok();
    let mut hook = Hook::start(&home, call_in_reply(&team, "first", "make"));
    eventually("the pause taking hold", || {
        (stages(&home, "paused api") == ["done"]).then_some(())
    });
    home.run(&["send", "api", "Not that one", "--urgent"]).ok();
    home.run(&["resume", "api"]).ok();
    let verdict = hook.verdict();
    assert!(
        verdict.starts_with("deny") && verdict.contains("Not that one"),
        "{verdict}"
    );
}

#[test]
fn a_call_that_waits_for_permission_is_refused_and_can_no_longer_be_allowed() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.prompt("api", "Bash", &json!({"command": "make migrate"}));
    let request = home.held("make migrate");
    home.run(&["send", "api", "No migration", "--urgent"]).ok();
    let decision = hook.reply()["hookSpecificOutput"]["decision"].take();
    assert_eq!(decision["behavior"], "deny");
    team.conclude("api", &hook, decision["message"].as_str());
    assert_eq!(stages(&home, "No migration"), ["seen"]);
    home.decide(&request, &["allow"]).fails(1, "urgent message");
}

#[test]
fn one_that_came_while_a_plan_was_held_goes_with_the_approval() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.propose("api", "# Plan");
    let plan = home.held("# Plan");
    home.run(&["send", "api", "Mind the index", "--urgent"])
        .ok();
    home.decide(&plan, &["approve"]).ok();
    let verdict = hook.verdict();
    assert!(
        verdict.starts_with("allow") && verdict.contains("Mind the index"),
        "{verdict}"
    );
}

#[test]
fn a_lone_leads_call_is_refused_only_for_an_urgent_one() {
    let home = Home::new();
    let team = Team::new(&home);
    team.hear("team-lead", "api", "Start.");
    team.hear("api", "team-lead", "Started.");
    team.remove_member("api");
    team.remove_member("ui");
    let reply = || team.call("team-lead", "Read", &json!({})).reply()["hookSpecificOutput"].take();

    home.run(&["send", "team-lead", "Wrap up"]).ok();
    let output = reply();
    assert_eq!(output["permissionDecision"], Value::Null);
    let attachment =
        json!({"type": "hook_additional_context", "content": [output["additionalContext"]]});
    let row = json!({"type": "attachment", "timestamp": crate::support::team::now(), "attachment": attachment});
    crate::support::append(&team.transcript("team-lead"), &format!("{row}\n"));
    assert_eq!(stages(&home, "Wrap up"), ["seen"]);

    home.run(&["send", "team-lead", "Stop", "--urgent"]).ok();
    assert_eq!(reply()["permissionDecision"], "deny");
}
