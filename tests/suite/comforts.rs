//! The first run, the palette, filters, the mouse, notifications, settings and the smaller subcommands.

use std::fs;

use serde_json::json;

use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::{NAME, Team};
use crate::support::{Home, column, eventually, fields, write};

fn busy(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.task(2, "Page", "pending", Some("ui"), &["1"]);
    team.post("api", "ui", "About #1: nearly");
    team.post("api", "team-lead", "About #12: later");
    team.post(
        "team-lead",
        "ui",
        r#"{"type": "task_assignment", "taskId": "2", "subject": "Page"}"#,
    );
    team.deliver("ui");
    team
}

/// The mouse's report of a press at the first place where `text` shows.
fn press_on(dashboard: &Pty, button: u8, text: &str) -> String {
    let screen = dashboard.wait_for(text);
    let (row, line) = screen
        .lines()
        .enumerate()
        .find(|(_, line)| line.contains(text))
        .unwrap();
    format!(
        "\x1b[<{button};{};{}M",
        line[..line.find(text).unwrap()].chars().count() + 1,
        row + 1
    )
}

#[test]
fn a_first_run_says_where_it_looked_and_what_is_elsewhere() {
    let home = Home::new();
    let _team = Team::new(&home);
    fs::create_dir(home.path.join("other")).unwrap();
    let dashboard = home.dashboard(&["-C", "../other"]);
    dashboard.wait_for_line(&[NAME, "/project"]);
    let screen = dashboard.wait_for("No team yet");
    assert!(
        [
            "wavedeck demo",
            ".claude/teams",
            "docs/09-agents",
            ".opencastle"
        ]
        .iter()
        .all(|part| screen.contains(part)),
        "{screen}"
    );
}

#[test]
fn doctor_gives_the_mend_for_what_is_missing() {
    let home = Home::new();
    let before = home.run(&["doctor"]).ok();
    assert!(
        before.contains("✗ Hook")
            && before.contains("Run `wavedeck setup`")
            && before.contains("✗ Variable"),
        "{before}"
    );
    assert!(!home.claude.exists());

    let team = Team::new(&home);
    write(
        &home.claude.join("sessions/1.json"),
        r#"{"version": "2.1.358"}"#,
    );
    let after = home.run(&["doctor"]).ok();
    assert!(
        after.lines().all(|line| line.starts_with('✓')) && after.contains(NAME),
        "{after}"
    );

    write(
        &home.claude.join("sessions/1.json"),
        r#"{"version": "3.0.1"}"#,
    );
    write(
        &home.project.join(".claude/settings.json"),
        r#"{"disableAllHooks": true}"#,
    );
    home.configure("\nthem: dark");
    team.post("api", "team-lead", &"long ".repeat(400_000));
    let broken = home.run(&["doctor"]).ok();
    assert!(
        [
            "! Version",
            "disableAllHooks",
            "line 2",
            "team-lead.json holds 2.0 MB"
        ]
        .iter()
        .all(|part| broken.contains(part)),
        "{broken}"
    );
}

#[test]
fn the_palette_finds_a_command_and_says_why_another_is_unavailable() {
    let home = Home::new();
    let _team = busy(&home);
    let mut dashboard = home.supervise();
    dashboard.wait_for("Schema");
    dashboard.press(":reopen");
    dashboard.wait_for_line(&["Reopen a task", "select a task first"]);
    dashboard.press(&format!("{ESC}:dpndncy view{ENTER}"));
    dashboard.wait_for_line(&["→ leads to", "#2 Page"]);
    dashboard.press("\x1b[C");
    dashboard.wait_for_line(&["← comes after", "#1 Schema"]);
    dashboard.press("?/broadc");
    dashboard.wait_until("one command", |screen| {
        screen.contains("Message everyone") && !screen.contains("Zoom the pane")
    });
}

#[test]
fn messages_narrow_to_a_member_a_pair_a_task_a_kind_or_the_unread() {
    let home = Home::new();
    let team = busy(&home);
    let only = |filter| column(&home.log(&["--only", filter]), "text");
    assert_eq!(only("@ui").len(), 2);
    for (filter, text) in [
        ("@api @ui", "About #1: nearly"),
        ("task:1", "About #1: nearly"),
        ("kind:assignment", "assigned #2 Page"),
        ("is:unread", "About #12: later"),
        ("@api LATER", "About #12: later"),
    ] {
        assert_eq!(only(filter), [text], "{filter}");
    }

    let mut dashboard = home.supervise();
    dashboard.wait_for("1 unread");
    dashboard.press(&format!("6/@lead @api{ENTER}"));
    dashboard.wait_until("one pair", |screen| {
        screen.contains("later") && !screen.contains("nearly")
    });
    team.deliver("team-lead");
    dashboard.wait_for_no("unread");
    team.post("team-lead", "api", "Fresh news");
    dashboard.wait_for_line(&["•", "Fresh news"]);
    dashboard.press("1");
    dashboard.wait_for_no("•");
}

#[test]
fn a_click_selects_a_second_opens_and_the_wheel_moves() {
    let home = Home::new();
    let _team = busy(&home);
    let mut dashboard = home.supervise();
    dashboard.press(&press_on(&dashboard, 0, "Schema"));
    dashboard.wait_for_line(&["▸1", "Schema"]);
    dashboard.press(&press_on(&dashboard, 65, "Schema"));
    dashboard.wait_for_line(&["▸2", "Page"]);
    dashboard.press(&press_on(&dashboard, 0, "Page"));
    dashboard.wait_for("╭ #2 Page");
    dashboard.press("y");
    dashboard.wait_for("Asked the terminal to copy");
    assert!(dashboard.bytes().contains("\x1b]52;c;IzIgUGFnZQ=="));

    home.configure("mouse: false");
    assert!(
        !home.supervise().bytes().contains("\x1b[?1000h")
            && dashboard.bytes().contains("\x1b[?1000h")
    );
}

#[test]
fn a_new_request_is_announced_once_and_one_that_was_waiting_is_not() {
    let mut home = Home::new();
    home.variables = vec![
        ("PATH", "/usr/bin:/bin".to_owned()),
        ("TMUX", "x".to_owned()),
    ];
    let team = busy(&home);
    let given = home.path.join("given");
    home.configure(&format!("notify: {{command: tee -a {}}}", given.display()));
    home.run(&["ask", "Old news?", "--from", "ui"]).ok();
    let dashboard = home.supervise();
    dashboard.wait_for("Old news?");
    let _hook = team.propose("api", "# A; plan $(touch x)");
    dashboard.wait_for("PLAN");
    team.task(3, "Afterwards", "pending", None, &[]);
    dashboard.wait_for("Afterwards");

    let bytes = dashboard.bytes();
    assert_eq!(bytes.matches('\x07').count(), 1);
    assert_eq!(
        bytes
            .matches(&format!(
                "\x1bPtmux;\x1b\x1b]9;wavedeck, {NAME}: plan from api: A, plan"
            ))
            .count(),
        1
    );
    assert!(bytes.contains(&format!("\x1b]2;(2) wavedeck - {NAME}")));
    let request = eventually("the command's input", || {
        serde_json::from_slice(&fs::read(&given).ok()?).ok()
    });
    assert_eq!(
        fields(&request, "team kind from title"),
        json!([NAME, "plan", "api", "A; plan $(touch x)"])
    );
    assert_eq!(
        home.run(&["status", "--short"]).ok(),
        format!("{NAME} · 0/3 done · 2 waiting on you\n")
    );
    assert_eq!(Home::new().run(&["status", "--short"]).ok(), "\n");
}

#[test]
fn keys_follow_the_settings_and_a_mistake_names_its_line() {
    let home = Home::new();
    let _team = busy(&home);
    home.configure("keys:\n  message: [e, ctrl-e]\n");
    let mut dashboard = home.supervise();
    dashboard.wait_for("e message");
    dashboard.press("m\x05");
    dashboard.wait_for("Message whom?");

    for (yaml, cause) in [
        ("\nkeys:\n  mesage: e", "no command has this name at line 3"),
        (
            "keys:\n  message: q",
            "q is also the key for quit at line 2",
        ),
        ("keys: {message: crtl-e}", "is not a key at line 1"),
        ("ascii: true\ncolors: {accent: mauve}", "line 2"),
        ("\n\nalerts: {quiet_after: soon}", "line 3"),
        ("\nrefuse_after: 99999", "at most 86100 at line 2"),
    ] {
        home.configure(yaml);
        let mut dashboard = Pty::spawn(&home, &[], 200, 10);
        dashboard.wait_for(cause);
        assert_eq!(dashboard.exit_code(), 1);
    }
}

#[test]
fn what_is_held_follows_the_settings() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("hold: {plans: false, permissions: false}");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("plans not held: turned off");
    assert_eq!(
        [
            team.propose("api", "# Plan").verdict(),
            team.prompt("api", "Bash", &json!({"command": "make"}))
                .verdict()
        ],
        ["silence"; 2]
    );
    let _question = team.call(
        "ui",
        "AskUserQuestion",
        &json!({"questions": [{"question": "Which?"}]}),
    );
    dashboard.wait_for("QUESTION");
}

#[test]
fn drawing_can_do_without_unicode_and_has_a_light_theme() {
    let mut home = Home::new();
    home.variables = vec![("COLORFGBG", "0;15".to_owned())];
    let _team = busy(&home);
    home.configure("ascii: true");
    let mut dashboard = home.supervise();
    for (keys, shows) in [
        ("", "nearly"),
        ("v", "critical path"),
        ("T", "speed-up"),
        ("?", "Deciding"),
    ] {
        dashboard.press(keys);
        dashboard.wait_for(shows);
    }
    assert!(dashboard.bytes().is_ascii() && dashboard.bytes().contains("38;5;25"));
}

#[test]
fn completions_and_the_man_page_know_every_subcommand() {
    let home = Home::new();
    for args in [
        &["completions", "bash"][..],
        &["completions", "zsh"],
        &["completions", "fish"],
        &["man"],
    ] {
        let printed = home.run(args).ok().replace('\\', "");
        assert!(
            ["shutdown", "history", "block-on"]
                .iter()
                .all(|word| printed.contains(word)),
            "{args:?}"
        );
    }
}

#[test]
fn drawn_in_ascii_an_arrow_in_a_command_does_not_pass_for_a_redirection() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("ascii: true");
    let mut dashboard = home.supervise();
    let _hook = team.prompt("api", "Bash", &json!({"command": "echo → notes"}));
    dashboard.wait_for("PERMISSION");
    dashboard.press(ENTER);
    dashboard.wait_for("echo <U+2192> notes");
}
