//! `wavedeck shutdown`.

use crate::support::team::{Team, now};
use crate::support::{Home, column, write};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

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
