//! What a newcomer meets first: the empty dashboard, `doctor`, completions and the man page.

use crate::support::team::Team;
use crate::support::{Home, write};
use std::fs;

#[test]
fn a_first_run_says_where_it_looked_and_what_is_elsewhere() {
    let home = Home::new();
    let _team = Team::new(&home);
    fs::create_dir(home.path.join("other")).unwrap();
    let dashboard = home.dashboard(&["-C", "../other"]);
    dashboard.wait_for_line(&["  project  ", "/project"]);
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
    crate::client_mod::load_mod(&home);
    let after = home.run(&["doctor"]).ok();
    assert!(
        after.lines().all(|line| line.starts_with('✓')) && after.contains("untitled team"),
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
            "team-lead.json is 2.0 MB"
        ]
        .iter()
        .all(|part| broken.contains(part)),
        "{broken}"
    );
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

/// macOS starts programs with this limit, which would let them watch only 21 folders.
#[test]
#[cfg(target_os = "linux")]
fn a_dashboard_raises_a_low_limit_on_open_files() {
    use crate::support::{WAVEDECK, pty};
    let home = Home::new();
    let _team = Team::new(&home);
    let script = "ulimit -S -n 256 && ulimit -H -n 1000 && exec \"$0\"";
    let command = pty::command(&home, "/bin/sh", &["-c", script, WAVEDECK]);
    let dashboard = pty::Pty::start(command, 80, 24);
    crate::support::eventually("a higher limit", || {
        let limits = std::fs::read_to_string(format!("/proc/{}/limits", dashboard.pid())).ok()?;
        let line = limits
            .lines()
            .find(|line| line.starts_with("Max open files"))?;
        (line.matches(" 1000 ").count() == 2).then_some(())
    });
}
