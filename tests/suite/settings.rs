//! Keys, holds and themes follow the settings file.

use crate::support::Home;
use crate::support::pty::{ENTER, Pty};
use crate::support::team::Team;
use crate::support::team::team_at_work;
use serde_json::json;

#[test]
fn keys_follow_the_settings_and_a_mistake_names_its_line() {
    let home = Home::new();
    let _team = team_at_work(&home);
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
        ("keys: {message: L, urgent: L}", "L is also the key for"),
        ("keys: {message: '2'}", "2 is also the key for"),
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
fn a_chosen_key_is_taken_from_the_command_that_has_it_by_default() {
    let home = Home::new();
    let _team = team_at_work(&home);
    home.configure(
        "keys: {message: l, copy: [e, D], up: [u, C], zoom: '0', editor: ctrl-o, approve: +}",
    );
    let mut dashboard = home.supervise();
    assert!(!dashboard.wait_for("l message").contains("l transcript"));
    dashboard.press("l");
    dashboard.wait_for("Message whom?");
}

#[test]
fn the_task_lists_variable_is_advised_only_while_it_is_not_set() {
    let home = Home::new();
    let _team = Team::new(&home);
    home.run(&["setup", "--remove", "--yes"]).ok();
    home.dashboard(&[]).wait_for("CLAUDE_CODE_ENABLE");
    home.run(&["setup", "--yes"]).ok();
    let screen = home.dashboard(&[]).wait_for("No tasks");
    assert!(!screen.contains("CLAUDE_CODE"), "{screen}");
}

#[test]
fn what_is_held_follows_the_settings() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("hold: {plans: false, permissions: false}");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("plan review off: in settings");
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
    let _team = team_at_work(&home);
    home.configure("ascii: true");
    let mut dashboard = home.supervise();
    for (keys, shows) in [
        ("", "nearly"),
        ("v", "critical path"),
        ("T", "worked"),
        ("?", "Deciding"),
    ] {
        dashboard.press(keys);
        dashboard.wait_for(shows);
    }
    assert!(dashboard.bytes().is_ascii() && dashboard.bytes().contains("38;5;25"));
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
