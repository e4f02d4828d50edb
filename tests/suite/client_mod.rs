//! The mod's installation, and `wavedeck relay` given what the mod sends.

use std::fs;

use serde_json::{Value, json};

use crate::support::process::Process;
use crate::support::team::{Hook, NAME, SESSION, Team, agent_id};
use crate::support::{Home, WAVEDECK, fields, snapshot, write};

/// Runs the relay as the client process with this pid does.
fn relay(home: &Home, pid: u32, mut event: Value) -> Hook {
    if event["session_id"].is_null() {
        event["session_id"] = json!(SESSION);
    }
    let mut command = home.command(&["relay"]);
    command.env("CLAUDE_PID", pid.to_string());
    command.env("CLAUDE_CODE_SESSION_ATTENDED", "1");
    Hook::spawn(&mut command, event)
}

/// What the mod does when a session loads it.
pub fn load_mod(home: &Home) {
    let figures = json!({"event": "figures", "usage": {}, "agents": []});
    relay(home, 1, figures).reply();
}

fn ask(command: &str) -> Value {
    json!({
        "event": "ask", "tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_mod",
        "approver": "person", "reason": "Another hook says to ask",
    })
}

fn mod_line(home: &Home) -> String {
    let said = home.run(&["doctor"]).ok();
    said.lines()
        .find(|line| line.contains(" Mod "))
        .unwrap()
        .to_owned()
}

#[test]
fn setup_adds_the_mod_doctor_wants_evidence_and_remove_leaves_nothing() {
    let home = Home::new();
    let folder = home.claude.join("skills/wavedeck");
    home.run(&["setup", "--yes", "--no-mod"]).ok();
    assert!(!folder.exists() && mod_line(&home).contains("not installed"));

    home.run(&["setup", "--yes"]).ok();
    assert!(
        fs::read_to_string(folder.join("hooks/program.ts"))
            .unwrap()
            .contains(WAVEDECK)
    );
    assert!(mod_line(&home).contains("no session has loaded it"));
    load_mod(&home);
    assert!(mod_line(&home).contains("it is loaded"));

    write(&folder.join("hooks/register.ts"), "// older");
    assert!(mod_line(&home).contains("another version"));
    assert!(
        home.run(&["setup", "--yes"])
            .ok()
            .contains("skills/wavedeck")
    );
    home.run(&["setup", "--remove", "--yes"]).ok();
    assert!(!home.claude.join("skills").exists());

    write(&folder.join("SKILL.md"), "The user's own");
    let theirs = snapshot(&folder);
    home.run(&["setup", "--yes"]).ok();
    home.run(&["setup", "--remove", "--yes"]).ok();
    assert_eq!(snapshot(&folder), theirs);
}

#[test]
fn a_panes_call_is_held_only_when_the_client_would_ask_a_person() {
    let home = Home::new();
    let team = Team::new(&home);
    let pane = Process::client(&format!("api@{NAME}"));
    let ask_in = |mode: &str, event: Value| {
        let mut before = team.event("team-lead", "Bash", &event["tool_input"]);
        before["permission_mode"] = json!(mode);
        Hook::start(&home, before).reply();
        relay(&home, pane.0.id(), event)
    };
    assert_eq!(ask_in("default", ask("make")).reply(), Value::Null);

    let _dashboard = home.supervise();
    for mode in ["auto", "dontAsk", "plan", "new"] {
        assert_eq!(ask_in(mode, ask("make")).reply(), Value::Null, "{mode}");
    }
    for (field, value) in [
        ("approver", "host"),
        ("tool_name", "ExitPlanMode"),
        ("tool_name", "AskUserQuestion"),
    ] {
        let mut event = ask("make");
        event[field] = json!(value);
        assert_eq!(ask_in("default", event).reply(), Value::Null, "{value}");
    }

    let mut held = ask_in("default", ask("make one"));
    let request = home.held("make one");
    assert_eq!(
        fields(&request, "from reason rule"),
        json!(["api", "Another hook says to ask", null])
    );
    home.decide(&request, &["allow", "--always"])
        .fails(1, "rule for a teammate in tmux");
    home.decide(&request, &["allow"]).ok();
    assert_eq!(held.reply(), json!({"verdict": {"decision": "allow"}}));

    let mut held = ask_in("acceptEdits", ask("make two"));
    home.decide(&home.held("make two"), &["deny"]).ok();
    assert_eq!(held.reply()["verdict"]["decision"], "deny");
}

#[test]
fn any_other_prompt_is_left_to_the_hook_with_the_clients_reason() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut event = ask("make one");
    event["agent_id"] = json!(agent_id("api"));
    assert_eq!(relay(&home, std::process::id(), event).reply(), Value::Null);
    let _other = team.prompt_for_command("api", "make two", &[]);
    assert_eq!(home.held("make two")["reason"], Value::Null);
    let _same = team.prompt_for_command("api", "make one", &[]);
    assert_eq!(home.held("make one")["reason"], "Another hook says to ask");
}

#[test]
fn a_message_for_a_lead_alone_is_signalled_and_given_out_once() {
    let home = Home::new();
    let team = Team::new(&home);
    let pid = std::process::id();
    let listening = relay(&home, pid, json!({"event": "listen"})).reply();
    let watched = listening["watch"].as_str().unwrap();
    let wake = || relay(&home, pid, json!({"event": "wake"})).reply();

    team.remove_member("api");
    team.remove_member("ui");
    assert_eq!(wake(), Value::Null);
    home.run(&["--team", NAME, "send", "team-lead", "How far?"])
        .ok();
    assert!(!fs::read(watched).unwrap().is_empty());
    assert!(wake()["prompt"].as_str().unwrap().contains("How far?"));
    assert_eq!(wake(), Value::Null);
}

#[test]
fn the_clients_figures_appear_on_members() {
    let home = Home::new();
    let team = Team::new(&home);
    for name in ["team-lead", "api", "ui"] {
        let reply = json!({"id": name, "content": [], "usage": {"input_tokens": 50}});
        team.transcribe(name, "assistant", &reply);
    }
    let limit =
        json!({"kind": "five_hour", "percentUsed": 23.5, "resetsAt": "2030-01-01T00:00:00Z"});
    let figures = json!({
        "event": "figures",
        "usage": {"context": {"window": 200}, "cost": {"usd": 3.5}, "rateLimits": [limit]},
        "agents": [
            {"id": agent_id("api"), "contextWindowSize": 100, "cost": {"usd": 1.25}},
            {"id": agent_id("ui"), "cost": {"usd": 1.0, "hasUnknownPrice": true}},
        ],
    });
    relay(&home, std::process::id(), figures).reply();

    let status = home.status();
    let [lead, api, ui] = [0, 1, 2].map(|index| &status["members"][index]);
    assert_eq!(
        [&status["cost"], &api["cost"], &ui["cost"]],
        [&json!(3.5), &json!(1.25), &Value::Null]
    );
    assert_eq!(
        [&lead["context"]["window"], &api["context"]["window"]],
        [200, 100]
    );
    assert_eq!(
        fields(&lead["quotas"][0], "name percent_used"),
        json!(["five hour", 23.5])
    );
}

#[test]
fn removing_the_mod_keeps_a_file_that_the_user_put_beside_it() {
    let home = Home::new();
    let folder = home.claude.join("skills/wavedeck");
    home.run(&["setup", "--yes"]).ok();
    crate::support::write(&folder.join("hooks/notes.txt"), "mine");
    home.run(&["setup", "--remove", "--yes"]).ok();
    let left = crate::support::snapshot(&folder);
    assert_eq!(left, [(folder.join("hooks/notes.txt"), b"mine".to_vec())]);

    home.run(&["setup", "--yes"]).ok();
    assert!(folder.join("hooks/register.ts").exists());
}
