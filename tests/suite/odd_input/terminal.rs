//! The terminal is given back, however the dashboard ends or steps aside.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use rustix::process::Signal;

use super::shell;
use crate::convergio::stand_in::script;
use crate::support::pty::{self, ENTER, Pty};
use crate::support::team::Team;
use crate::support::{Home, REVIEW_ON, WAVEDECK, eventually, signal};

const EDIT: &str = "\x07";

#[track_caller]
fn wait_for_restoration(terminal: &Pty) {
    eventually("the terminal's restoration", || {
        terminal.is_restored().then_some(())
    });
}

fn home_with_editor(body: &str) -> Home {
    let mut home = Home::new();
    let editor = home.path.join("my editor");
    script(&editor, body);
    home.variables
        .push(("EDITOR", format!("'{}'", editor.display())));
    home
}

#[test]
fn every_signal_that_asks_it_to_end_restores_the_terminal() {
    let home = Home::new();
    for ending in [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT] {
        let mut dashboard = home.dashboard(&[]);
        dashboard.wait_for("No team yet");
        assert!(!dashboard.is_restored());
        signal(dashboard.pid(), ending);
        assert_eq!(dashboard.exit_code(), 0, "{ending:?}");
        wait_for_restoration(&dashboard);
    }
}

/// With no room for another stack, the threads that read many tasks at once cannot start.
#[test]
#[cfg(target_os = "linux")]
fn a_panic_is_reported_as_an_error_on_a_restored_terminal() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let mut home = Home::new();
    home.variables
        .push(("RUST_MIN_STACK", (1 << 30).to_string()));
    let team = Team::new(&home);
    for id in 1..300 {
        team.task(id, "Work", "pending", None, &[]);
    }
    let (tasks, aside) = (home.claude.join("tasks"), home.path.join("aside"));
    fs::rename(&tasks, &aside).unwrap();
    let mut dashboard = home.supervise();
    team.post("ui", "api", "watching now");
    dashboard.wait_for("watching now");

    let room = Some(super::memory(dashboard.pid(), "VmSize") + (512 << 20));
    let pid = Pid::from_raw(dashboard.pid().cast_signed());
    prlimit(
        pid,
        Resource::As,
        Rlimit {
            current: room,
            maximum: room,
        },
    )
    .unwrap();
    fs::rename(&aside, &tasks).unwrap();
    assert_eq!(dashboard.exit_code(), 1);
    assert!(
        dashboard.wait_for("an internal error").contains("panicked"),
        "{}",
        dashboard.screen()
    );
    assert!(dashboard.is_restored());
    assert_eq!(dashboard.bytes().matches("\x1b[23;0t").count(), 1);
}

#[test]
fn ctrl_z_gives_the_terminal_to_the_shell_and_fg_takes_it_again() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut terminal = shell(
        &home,
        "set -m; \"$0\"; echo stopped; read -r line; fg; echo ended $?; read -r line",
    );
    terminal.wait_for(REVIEW_ON);
    terminal.press("\x1a");
    terminal.wait_for("stopped");
    assert!(terminal.is_restored());

    team.task(1, "Meanwhile", "pending", None, &[]);
    terminal.press("\n");
    assert!(terminal.wait_for("Meanwhile").contains("Needs you") && !terminal.is_restored());
    terminal.press_alone("q");
    terminal.wait_for("ended 0");
    assert!(terminal.is_restored());
}

#[test]
fn the_editor_gets_every_key_and_its_text_comes_back_into_the_note() {
    let home =
        home_with_editor(r#"echo editing; read -r line; printf ' and %s\033[6n' "$line" >> "$1""#);
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    // What is typed before the editor is up was meant for it, and must not send the note.
    dashboard.press(&format!("Mfirst{EDIT}early{ENTER}"));
    dashboard.wait_for("editing");
    assert!(dashboard.is_restored());
    for key in "quit SyRy\n".chars() {
        dashboard.press(&key.to_string());
    }
    dashboard.wait_for("first and quit SyRy");
    assert!(!dashboard.is_restored() && !dashboard.bytes().contains("\x1b[6n"));
    dashboard.press(&format!("!{ENTER}"));
    dashboard.wait_for("queued: message");
    let sent = team.mail_texts("api");
    assert!(
        sent.len() == 1 && sent[0].starts_with("first and quit SyRy") && sent[0].ends_with('!'),
        "{sent:?}"
    );
}

#[test]
fn ctrl_c_ends_only_the_editor_and_the_note_is_as_it_was() {
    let home = home_with_editor(r#"echo spoilt > "$1"; echo editing; read -r line"#);
    let _team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.press(&format!("Mmy draft{EDIT}"));
    dashboard.wait_for("editing");
    dashboard.press("\x03");
    dashboard.wait_for("the note is unchanged");
    dashboard.step("!");
    dashboard.wait_for("my draft!");
}

#[test]
fn an_editor_that_dies_in_raw_mode_does_not_spoil_the_terminal() {
    let home = home_with_editor("stty raw; exit 1");
    let _team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.press(&format!("M{EDIT}"));
    dashboard.wait_for("the note is unchanged");
    signal(dashboard.pid(), Signal::TERM);
    dashboard.exit_code();
    wait_for_restoration(&dashboard);
}

#[test]
fn sigterm_ends_the_editor_too() {
    let home = home_with_editor(
        r#"trap 'echo editor ended; exit 1' TERM; echo "editing $PPID."; read -r line"#,
    );
    let _team = Team::new(&home);
    let mut terminal = shell(&home, "\"$0\"; echo back; read -r line");
    terminal.wait_for(REVIEW_ON);
    terminal.press(&format!("M{EDIT}"));
    let screen = terminal.wait_until("the editor", |screen| {
        screen.contains("editing") && screen.contains('.')
    });
    signal(
        screen
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse()
            .unwrap(),
        Signal::TERM,
    );
    assert!(terminal.wait_for("back").contains("editor ended"));
}

#[test]
fn a_closed_terminal_ends_it_even_with_no_sighup() {
    let home = Home::new();
    for (is_controlling, script) in [
        (false, "exec \"$0\""),
        (true, "trap '' HUP; \"$0\" < /dev/null; exit"),
    ] {
        let (pair, mut command) = (
            pty::open(100, 30),
            pty::command(&home, "/bin/sh", &["-c", script, WAVEDECK]),
        );
        command.set_controlling_tty(is_controlling);
        let mut child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, mut seen) = (pair.master.try_clone_reader().unwrap(), Vec::new());
        while !String::from_utf8_lossy(&seen).contains("yet") {
            let mut chunk = [0; 4096];
            let length = reader.read(&mut chunk).unwrap();
            seen.extend(&chunk[..length]);
        }
        drop((reader, pair));
        assert!(eventually("its exit", || child.try_wait().unwrap()).exit_code() <= 1);
    }
}

#[test]
fn a_pipe_on_standard_input_is_no_closed_terminal() {
    let home = Home::new();
    let dashboard = shell(&home, ": | \"$0\" || exit; echo left; read -r line");
    assert!(
        !dashboard
            .wait_until("a start", |screen| screen.contains("No team yet")
                || screen.contains("left"))
            .contains("left")
    );
    Team::new(&home);
    dashboard.wait_for(REVIEW_ON);
}

#[test]
fn a_closed_pipe_ends_every_subcommand_quietly() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "GATE-1: Review", "pending", None, &[]);
    team.post("ui", "api", "hello");
    for line in "--help;status;status --json;status --short;log;log --json;log --follow;history;history --json;report;\
        doctor;completions bash;man;send api hi;task 1 --owner ui;hold gate-1;decide gate-1 pass;pause api;resume api;\
        replace ui;ask Why;shutdown api --yes;release --yes;setup --yes;setup --remove --yes;hook"
        .split(';')
    {
        let (_, closed) = std::io::pipe().unwrap();
        let mut child =
            home.command(&Vec::from_iter(line.split(' '))).stdout(closed).stderr(Stdio::piped()).spawn().unwrap();
        let status = eventually(line, || child.try_wait().unwrap());
        let complaint = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(status.success() && complaint.is_empty(), "{line}: {status} {complaint}");
    }
    assert_eq!(home.status()["gates"][0]["status"], "passed");
}
