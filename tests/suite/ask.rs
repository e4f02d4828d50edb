//! `wavedeck ask` needs no permission, and who counts as an agent.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::team::Team;
use crate::support::{Home, Ran, WAVEDECK, column, write};

const ASK: &str = "wavedeck ask \"Where; or when?\" --from api --kind dispute \\\n  --body 'It costs $5 && `more`' \\\n  --option \"In the \\\"browser\\\"\" --option=Server";

/// A folder in which the real program is called `wavedeck`.
fn installed(home: &Home) -> PathBuf {
    let folder = home.path.join("bin");
    std::fs::create_dir_all(&folder).unwrap();
    symlink(WAVEDECK, folder.join("wavedeck")).unwrap();
    folder
}

/// The hook's decision on a shell call by `api`, or null.
fn decision(team: &Team, input: &Value, variables: &[(&str, &str)]) -> Value {
    let home = team.home;
    let mut event = team.event("api", "Bash", input);
    event["cwd"] = json!(home.project);
    let payload = home.path.join("payload.json");
    write(&payload, event.to_string());
    let mut hook = home.command(&["hook"]);
    hook.env("PATH", home.path.join("bin"))
        .env("CLAUDE_PID", std::process::id().to_string())
        .envs(variables.iter().copied())
        .stdin(File::open(payload).unwrap());
    let reply: Value = serde_json::from_str(&Ran::of(&mut hook).out).unwrap_or_default();
    reply["hookSpecificOutput"]["permissionDecision"].clone()
}

#[test]
fn ask_is_allowed_with_or_without_orders_and_nothing_else_is() {
    let home = Home::new();
    let team = Team::new(&home);
    installed(&home);
    let of = |command: &str| decision(&team, &json!({"command": command}), &[]);
    assert_eq!(of(ASK), "allow");
    home.run(&["pause", "ui"]).ok();
    assert_eq!(of(ASK), "allow");
    for command in [
        "wavedeck ask a; touch b",
        "wavedeck ask a && touch b",
        "wavedeck ask a\ntouch b",
        "wavedeck ask \"$(touch b)\"",
        "wavedeck ask a > b",
        "wavedeck ask a --claude-dir elsewhere",
        "wavedeck decide p1 approve",
        "wavedeck asked",
        "./wavedeck ask a",
        "PATH=. wavedeck ask a",
    ] {
        assert_eq!(of(command), Value::Null, "{command}");
    }
    let unsandboxed = json!({"command": ASK, "dangerouslyDisableSandbox": true});
    assert_eq!(decision(&team, &unsandboxed, &[]), Value::Null);
    home.run(&["shutdown", "api", "--stop", "--yes"]).ok();
    assert_eq!(of(ASK), "deny");
}

#[test]
fn another_program_of_that_name_or_an_old_client_is_left_to_ask() {
    let home = Home::new();
    let team = Team::new(&home);
    let ours = installed(&home).display().to_string();
    write(&home.project.join("wavedeck"), "#!/bin/sh\n");
    let theirs = home.project.display().to_string();
    let ask = json!({"command": ASK});
    for (path, expected) in [
        (format!("{ours}:{theirs}"), json!("allow")),
        (format!("{theirs}:{ours}"), Value::Null),
        (format!("node_modules/.bin:{ours}"), Value::Null),
    ] {
        assert_eq!(
            decision(&team, &ask, &[("PATH", &path)]),
            expected,
            "{path}"
        );
    }
    assert_eq!(decision(&team, &ask, &[("CLAUDE_PID", "")]), Value::Null);
}

#[test]
fn a_users_own_rule_about_ask_stands() {
    let home = Home::new();
    let team = Team::new(&home);
    installed(&home);
    for (permissions, expected) in [
        (
            json!({"ask": ["Bash(git push:*)"], "deny": ["Read"]}),
            json!("allow"),
        ),
        (json!({"ask": ["Bash"]}), Value::Null),
        (json!({"ask": ["Bash(wavedeck ask:*)"]}), Value::Null),
        (json!({"deny": ["Bash(wavedeck *)"]}), Value::Null),
    ] {
        let settings = json!({"permissions": permissions});
        write(
            &home.project.join(".claude/settings.local.json"),
            format!("\u{feff}{settings}\r\n"),
        );
        assert_eq!(
            decision(&team, &json!({"command": ASK}), &[]),
            expected,
            "{permissions}"
        );
    }
}

#[test]
fn a_disputes_ruling_reaches_the_lead_too_and_once() {
    let home = Home::new();
    let team = Team::new(&home);
    for (from, kind, title) in [
        ("api", "escalation", "First?"),
        ("api", "dispute", "Second?"),
        ("team-lead", "dispute", "Third?"),
    ] {
        home.run(&[
            "ask", title, "--from", from, "--kind", kind, "--option", "Yes",
        ])
        .ok();
        home.decide(&home.request(title), &["1"]).ok();
    }
    assert_eq!(column(&team.mail("api"), "text").len(), 2);
    let heard = column(&team.mail("team-lead"), "text");
    assert!(
        matches!(&heard[..], [second, third] if second.contains("Second?") && third.contains("Third?")),
        "{heard:?}"
    );
}

#[test]
fn a_person_in_an_editors_terminal_is_not_taken_for_an_agent() {
    let home = Home::new();
    let setup = |variables: &[(&str, &str)]| {
        let mut command = home.command(&["setup", "--yes"]);
        Ran::of(
            command
                .env("CLAUDECODE", "1")
                .envs(variables.iter().copied()),
        )
    };
    let editor = ("TERM_PROGRAM", "vscode");
    setup(&[editor, ("CLAUDE_CODE_CHILD_SESSION", "1")]).fails(1, "agent's shell");
    setup(&[editor, ("CLAUDE_CODE_ENTRYPOINT", "cli")]).fails(1, "agent's shell");
    setup(&[]).fails(1, "agent's shell");
    setup(&[editor]).ok();
    setup(&[("TERMINAL_EMULATOR", "JetBrains-JediTerm")]).ok();
}

#[test]
fn the_asker_is_found_by_its_whole_command_whatever_its_row_shows() {
    let home = Home::new();
    let team = Team::new(&home);
    let body = "x".repeat(400);
    for (name, title) in [("api", "First?"), ("ui", "Second?")] {
        let command = format!("wavedeck ask --body {body} '{title}'");
        team.begin_call(name, &json!(name), "Bash", &json!({"command": command}));
    }
    let search = json!({"pattern": "wavedeck ask Second?"});
    team.begin_call("team-lead", &json!("lead"), "Grep", &search);
    home.run(&["pause", "ui"]).ok();
    home.run(&["ask", "Second?"]).ok();
    assert_eq!(home.request("Second?")["from"], "ui");
}

#[test]
fn the_page_of_a_question_lists_its_options_once() {
    let home = Home::new();
    Team::new(&home);
    let question = ["ask", "Where?", "--from", "api", "--option", "In the loft"];
    home.run(&question).ok();
    let mut dashboard = home.supervise();
    dashboard.wait_for("ESCALATION");
    dashboard.open_request("escalation");
    let screen = dashboard.wait_for("1  In the loft");
    assert_eq!(screen.matches("In the loft").count(), 1, "{screen}");
}
