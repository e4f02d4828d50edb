//! `send`, `shutdown`, `log`, and what all commands share.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::team::{Team, now};
use crate::support::{Home, Ran, column, eventually, snapshot, write};

#[test]
fn a_message_is_appended_as_wavedeck_and_is_queued_until_it_is_seen() {
    let home = Home::new();
    let team = Team::new(&home);
    let kept =
        r#"[{"from": "ui", "text": "hi", "future": 12345678901234567890123, "read": false}, 7"#;
    write(&team.inbox("api"), format!("{kept}]"));

    assert!(
        home.run(&["send", "api", "Where are you?"])
            .ok()
            .starts_with("queued")
    );
    assert!(
        fs::read_to_string(team.inbox("api"))
            .unwrap()
            .starts_with(kept)
    );
    let entry = &team.mail("api")[2];
    assert_eq!(
        (&entry["from"], &entry["text"], &entry["read"]),
        (&json!("wavedeck"), &json!("Where are you?"), &json!(false))
    );
    assert_eq!(
        fs::read_dir(team.folder.join("inboxes")).unwrap().count(),
        1
    );

    let stage = || column(&home.log(&["--grep", "where"]), "mark");
    assert_eq!(stage(), ["queued"]);
    team.hear("wavedeck", "api", "Where are you?");
    assert_eq!(stage(), ["seen"]);
}

#[test]
fn a_broadcast_reaches_every_member() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "all", "--- stand-up"]).ok();
    for name in ["team-lead", "api", "ui"] {
        assert_eq!(column(&team.mail(name), "text"), ["--- stand-up"]);
    }
}

#[test]
fn racing_senders_lose_nothing() {
    let home = Home::new();
    let team = Team::new(&home);
    std::thread::scope(|threads| {
        for sender in 0..4 {
            let home = &home;
            threads.spawn(move || {
                (0..5).for_each(|number| {
                    _ = home
                        .run(&["send", "api", &format!("{sender}-{number}")])
                        .ok()
                })
            });
        }
    });
    assert_eq!(team.mail("api").as_array().unwrap().len(), 20);
}

#[test]
fn the_clients_lock_is_respected_until_it_is_stale() {
    let home = Home::new();
    let team = Team::new(&home);
    let lock = team.folder.join("inboxes/api.json.lock");
    fs::create_dir_all(&lock).unwrap();
    let age = |time| fs::File::open(&lock).unwrap().set_modified(time).unwrap();

    age(std::time::SystemTime::now() + crate::support::PATIENCE);
    home.run(&["send", "api", "first"])
        .fails(1, "holding the lock");
    assert!(lock.exists() && !team.inbox("api").exists());

    age(std::time::SystemTime::UNIX_EPOCH);
    home.run(&["send", "api", "second"]).ok();
    assert_eq!(column(&team.mail("api"), "text"), ["second"]);
    assert!(!lock.exists());
}

#[test]
fn a_message_that_cannot_be_sent_changes_nothing() {
    let home = Home::new();
    let team = Team::new(&home);
    team.edit_config(|config| {
        config["members"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": "../../x"}))
    });
    write(&team.inbox("ui"), "[{\"from\": ");
    let before = snapshot(&home.claude);

    home.run(&["send", "nobody", "hi"])
        .fails(1, "no member named nobody");
    home.run(&["send", "../../x", "hi"])
        .fails(1, "cannot be a file name");
    home.run(&["send", "ui", "hi"]).fails(1, "not JSON");
    home.run(&["send", "api", " "]).fails(1, "empty");
    home.run(&["send", "api", "hi", "--read-only"])
        .fails(1, "--read-only");
    assert_eq!(snapshot(&home.claude), before);
}

#[test]
fn a_shutdown_is_confirmed_asked_of_the_lead_and_followed_until_the_member_is_gone() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    let unconfirmed = home.run(&["shutdown", "api"]);
    assert!(unconfirmed.out.contains("#1 Schema"));
    unconfirmed.fails(2, "--yes");
    home.run(&["shutdown", "team-lead", "--yes"])
        .fails(1, "is the lead");
    assert_eq!(team.mail("team-lead"), json!([]));

    let mut command = home
        .command(&["shutdown", "api", "--yes", "--wait"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(command.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap)
        .filter(|line| line.starts_with("api: "));
    assert_eq!(lines.next().unwrap(), "api: asked");
    assert!(column(&team.mail("team-lead"), "text")[0].contains("shut down these teammates: api"));
    assert_eq!(team.mail("api"), json!([]));

    team.deliver("team-lead");
    team.hear(
        "team-lead",
        "api",
        &format!(
            "{}\n\nThis is a shutdown request.",
            json!({"type": "shutdown_request", "timestamp": now()})
        ),
    );
    assert_eq!(lines.next().unwrap(), "api: picked up");
    team.post(
        "api",
        "team-lead",
        &json!({"type": "shutdown_approved", "timestamp": now()}).to_string(),
    );
    assert_eq!(lines.next().unwrap(), "api: approved");
    team.remove_member("api");
    assert_eq!(lines.next().unwrap(), "api: gone");
    assert!(command.wait().unwrap().success());
}

#[test]
fn a_refused_shutdown_and_a_stalled_one_show_their_cause() {
    let home = Home::new();
    let team = Team::new(&home);
    write(
        &home
            .claude
            .join(format!("sessions/{}.json", std::process::id())),
        r#"{"status": "waiting", "waitingFor": "permission prompt"}"#,
    );
    assert!(
        home.run(&["shutdown", "all", "--yes"])
            .ok()
            .contains("dialog in its terminal")
    );
    team.post(
        "ui",
        "team-lead",
        &json!({"type": "shutdown_rejected", "reason": "still busy", "timestamp": now()})
            .to_string(),
    );

    let members = home.status()["members"].take();
    assert!(
        members[1]["shutdown"]["cause"]
            .as_str()
            .unwrap()
            .contains("dialog in its terminal")
    );
    assert_eq!(
        (
            &members[2]["shutdown"]["stage"],
            &members[2]["shutdown"]["cause"]
        ),
        (&json!("refused"), &json!("still busy"))
    );
}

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
