//! What all subcommands share: exit statuses, closed pipes, and who may decide.

use crate::support::pty::Pty;
use crate::support::team::Team;
use crate::support::{Home, Ran, eventually, write};
use std::process::Stdio;

#[test]
fn a_persons_decisions_are_refused_in_an_agents_shell() {
    let home = Home::new();
    for args in [
        &["decide", "p1", "approve"][..],
        &["shutdown", "all", "--yes"],
        &["setup", "--yes"],
        &["release", "--yes"],
    ] {
        Ran::of(home.command(args).env("CLAUDECODE", "1")).fails(1, "agent's shell");
    }
}

#[test]
fn no_team_is_success_and_a_missing_path_is_an_error_that_names_it() {
    let home = Home::new();
    assert!(home.run(&["status"]).ok().starts_with("No team in"));
    assert_eq!(home.run(&["log"]).ok(), "");
    for args in [
        &["no/such"][..],
        &["status", "no/such"],
        &["-C", "no/such", "log"],
        &["--claude-dir", "no/such", "status"],
    ] {
        home.run(args).fails(1, "no/such");
    }
    home.run(&["decide", "p1", "approve"])
        .fails(1, "no open request has the id p1");
    home.run(&["decide"]).fails(2, "Usage");
    home.run(&[]).fails(1, "needs a terminal");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let home = Home::new();
    write(
        &home.bus(),
        "{\"from\":\"a\",\"text\":\"a line that is long enough to fill a pipe\"}\n".repeat(10_000),
    );
    let mut log = home
        .command(&["log", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(log.stdout.take());
    assert!(eventually("its exit", || log.try_wait().unwrap()).success());
    assert_eq!(log.wait_with_output().unwrap().stderr, b"");
}

#[test]
fn no_escape_reaches_the_terminal_from_any_command() {
    const HOSTILE: &str = "x\x1b]52;c;aGk=\x07\u{9b}2J\u{202e}y";
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, HOSTILE, "in_progress", Some(HOSTILE), &[]);
    team.post(HOSTILE, "api", HOSTILE);
    write(&team.inbox(HOSTILE), HOSTILE);
    write(
        &home.disputes(),
        format!("### DSP-1: {HOSTILE}\n#### Options\n1. {HOSTILE}\n"),
    );

    let mut dashboard = home.supervise();
    dashboard.wait_for("PROBLEM");
    dashboard.press("\r");
    dashboard.wait_for("pick an option");
    let commands = [
        &["status"][..],
        &["status", "--json"],
        &["log"],
        &["log", "--json"],
        &["send", HOSTILE, "hi"],
        &["decide", "DSP-1", "1"],
    ];
    for printed in commands
        .map(|args| home.run(args))
        .map(|ran| ran.out + &ran.err)
        .into_iter()
        .chain([dashboard.bytes()])
    {
        assert!(printed.contains("x<U+001B>]52"), "{printed}");
        assert!(
            !printed.contains("\x1b]52") && !printed.contains(['\x07', '\u{9b}', '\u{202e}']),
            "{printed:?}"
        );
    }
}

#[test]
fn help_fits_a_terminal_of_80_columns() {
    let home = Home::new();
    let terminal = Pty::spawn(&home, &["--help"], 80, 90);
    let screen = terminal.wait_for("New here?");
    // A line that the terminal had to break would go on in the first column.
    let commands = screen
        .lines()
        .skip_while(|line| !line.starts_with("Commands:"));
    let mut rows = commands.skip(1).take_while(|line| !line.trim().is_empty());
    assert!(screen.contains("Commands:"), "{screen}");
    assert!(rows.all(|line| line.starts_with("  ")), "{screen}");
}
