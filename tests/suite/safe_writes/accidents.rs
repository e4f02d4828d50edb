//! Ways in which something held might have gone ahead without a person.

use serde_json::{Value, json};

use super::*;
use crate::support::team::{Hook, NAME, Team};
use crate::support::{Ran, snapshot, write};

/// Starts the hook on an event in which `@` stands for bytes that a JSON value cannot hold.
fn with_bytes(home: &Home, event: Value, bytes: &[u8]) -> Hook {
    let (path, text) = (home.path.join("event"), event.to_string());
    write(
        &path,
        Vec::from_iter(text.split('@').map(str::as_bytes)).join(bytes),
    );
    let child = home
        .command(&["hook"])
        .stdin(fs::File::open(path).unwrap())
        .stdout(Stdio::piped())
        .spawn();
    Hook {
        event,
        child: child.unwrap(),
    }
}

#[test]
fn a_plan_that_is_huge_or_not_utf_8_is_held_like_any_other() {
    let home = Home::new();
    let team = Team::new(&home);
    home.supervise().crash();
    for odd in [&b"\xff\xfe"[..], br"\ud83d", &b"word ".repeat(1 << 20)] {
        let event = team.event(
            "api",
            "ExitPlanMode",
            &json!({"plan": "# Odd\n\n@ the end"}),
        );
        let mut hook = with_bytes(&home, event, odd);
        home.decide(&home.held("the end"), &["reject", "--note", "no"])
            .ok();
        assert!(hook.verdict().contains("rejected your plan"));
    }
}

#[test]
fn a_call_that_could_be_shown_as_another_is_left_to_the_clients_dialog() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    for (tool, input) in [
        (
            "mcp__shell__run",
            json!({"command": "make clean", "Command": "ls"}),
        ),
        (
            "mcp__shell__run",
            json!({"command": "ls", "@": 1, "\u{fffd}": 2}),
        ),
        // Its answer would have to repeat the input, and could not.
        (
            "AskUserQuestion",
            json!({"questions": [{"question": "Which @?"}]}),
        ),
    ] {
        let mut event = team.event("api", tool, &input);
        event["hook_event_name"] = json!("PermissionRequest");
        assert_eq!(with_bytes(&home, event, br"\ud83d").verdict(), "silence");
    }
}

#[test]
fn a_held_gate_is_not_passed_by_a_second_spelling_and_a_command_on_its_file_asks() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "GATE-1: Review", "pending", None, &[]);
    team.task(2, "Work", "pending", None, &[]);
    let run = |command: &str| {
        team.call("api", "Bash", &json!({"command": command}))
            .verdict()
    };
    let edit = format!("sed -i s/pending/completed/ ~/.claude/tasks/{NAME}/1.json");
    assert_eq!(run(&edit), "silence");

    home.run(&["hold", "gate-1"]).ok();
    assert!(run(&edit).starts_with("ask"));
    assert_eq!(run("ls tasks"), "silence");
    let both = json!({"taskId": "1", "TaskId": "2", "status": "completed"});
    assert!(
        team.call("api", "TaskUpdate", &both)
            .verdict()
            .starts_with("deny")
    );
}

#[test]
fn no_agent_writes_the_answer_to_a_held_plan() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let _hook = team.propose("api", PLAN);
    let id = home.held("Add the endpoint")["id"].take();
    let answer = hold_folder(&home).join(format!("answers/{}.json", id.as_str().unwrap()));
    for name in ["ui", "team-lead"] {
        assert!(
            team.call(name, "Write", &json!({"file_path": answer}))
                .verdict()
                .starts_with("deny")
        );
        let command = json!({"command": format!("cp yes {}", answer.display())});
        assert!(
            team.call(name, "Bash", &command)
                .verdict()
                .starts_with("ask")
        );
    }
}

#[test]
fn a_hold_folder_that_cannot_be_read_refuses() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = home.supervise();
    let edit = || {
        team.call("ui", "Edit", &json!({"file_path": "a.rs"}))
            .verdict()
    };
    write(&hold_folder(&home).join("run.json"), "{");
    let verdict = team.propose("api", PLAN).verdict();
    assert!(
        verdict.starts_with("deny") && verdict.contains("run.json cannot be read"),
        "{verdict}"
    );
    assert_eq!(edit(), "silence");
    dashboard.wait_for("run.json cannot be read");

    let orders = hold_folder(&home).join("orders");
    fs::remove_dir(&orders).unwrap();
    write(&orders, "");
    assert!(edit().starts_with("deny wavedeck could not check"));
}

#[test]
fn the_header_does_not_claim_to_hold_without_a_hold_folder() {
    let home = Home::new();
    let team = Team::new(&home);
    write(&home.claude.join("wavedeck/runs"), "");
    home.dashboard(&[])
        .wait_for_line(&["plan review failed", "cannot write"]);
    assert_eq!(team.propose("api", PLAN).verdict(), "silence");
}

#[test]
fn an_agent_that_asks_with_other_settings_does_not_change_what_is_held() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = home.supervise();
    write(
        &home.project.join("wavedeck/config.yaml"),
        "hold: {plans: false}",
    );
    Ran::of(
        home.command(&["ask", "Which?", "--from", "ui"])
            .env("XDG_CONFIG_HOME", &home.project),
    )
    .ok();
    let _hook = team.propose("api", PLAN);
    dashboard.wait_for_line(&["PLAN", "Cart", "waiting"]);
}

#[test]
fn what_the_settings_do_not_hold_is_left_to_the_client_and_never_allowed() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("hold: {plans: false, permissions: false, questions: false}");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("plan review off");
    let hooks = [
        team.propose("api", PLAN),
        team.prompt("api", "Bash", &json!({"command": "ls"})),
        team.prompt(
            "team-lead",
            "AskUserQuestion",
            &json!({"questions": [{"question": "Which?"}]}),
        ),
    ];
    assert_eq!(hooks.map(|mut hook| hook.verdict()), ["silence"; 3]);
}

#[test]
fn an_earlier_run_of_the_same_name_lets_no_plan_through_a_torn_config() {
    let home = Home::new();
    let team = Team::new(&home);
    for created in 1..=4 {
        team.edit_config(|config| config["createdAt"] = json!(created));
        home.supervise().quit();
    }
    team.edit_config(|config| config["createdAt"] = json!(5));
    let dashboard = home.supervise();
    write(&team.config(), "{\"na");
    let _hook = team.propose("api", PLAN);
    dashboard.wait_for_line(&["PLAN", "Cart", "waiting"]);
}

#[test]
fn a_session_that_has_a_dead_leads_pid_is_not_held() {
    let home = Home::new();
    let team = Team::new(&home);
    home.supervise().crash();
    home.run(&["pause", "all"]).ok();
    team.edit_config(|config| config["leadProcess"]["procStart"] = json!("1"));
    let before = snapshot(&hold_folder(&home));
    assert_eq!(team.propose("api", PLAN).verdict(), "silence");
    assert_eq!(snapshot(&hold_folder(&home)), before);
}
