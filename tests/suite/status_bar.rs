//! `status --short` on long logs, where a server keeps its place between calls.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;

use crate::support::process::Process;
use crate::support::team::{NAME, Team, now, team_at_work};
use crate::support::{Home, append, eventually, write};

fn sockets(home: &Home) -> Vec<PathBuf> {
    wavedeck::files::list(&home.path.join(".cache/wavedeck/status")).collect()
}

/// The line, which must be the same from the server as from a reading of every file.
#[track_caller]
fn line(home: &Home) -> String {
    let served = home.run(&["status", "--short"]).ok();
    assert_eq!(sockets(home).len(), 1);
    let mut cold = home.command(&["status", "--short", "--read-only"]);
    let cold = cold
        .env("XDG_CACHE_HOME", home.path.join("no-cache"))
        .output();
    assert_eq!(served.as_bytes(), cold.unwrap().stdout);
    served
}

fn team_with_long_transcript(home: &Home) -> Team<'_> {
    let team = team_at_work(home);
    team.run_command("team-lead", "cat log", 0, &"a line\n".repeat(200_000));
    team
}

#[test]
fn the_line_follows_a_transcript_that_grows_is_cut_and_is_replaced() {
    let home = Home::new();
    let team = team_with_long_transcript(&home);
    let quiet = line(&home);
    let transcript = team.transcript("team-lead");
    let before = fs::read(&transcript).unwrap();

    let plan = json!({"type": "plan_approval_request", "requestId": "r1", "planContent": "# Cart"});
    team.hear("api", "team-lead", &plan.to_string());
    team.hear("team-lead", "api", "[Plan Approved]");
    team.end_turn("team-lead", "Which database?");
    let asking = line(&home);
    assert!(asking.contains("1 waiting on you · 1 alert"), "{asking}");
    let after = fs::read(&transcript).unwrap();

    write(&transcript, &before);
    assert_eq!(line(&home), quiet);
    write(&transcript.with_extension("new"), &after);
    fs::rename(transcript.with_extension("new"), &transcript).unwrap();
    assert_eq!(line(&home), asking);
    fs::remove_file(&transcript).unwrap();
    assert_eq!(line(&home), quiet);

    team.task(1, "Schema", "completed", Some("api"), &[]);
    assert!(line(&home).contains("1/2 done"));
    team.delete_folder();
    assert_eq!(line(&home), "\n");
}

#[test]
fn a_team_that_is_resumed_has_the_line_of_its_whole_transcripts() {
    let home = Home::new();
    let team = team_at_work(&home);
    let plan = json!({"type": "plan_approval_request", "requestId": "r1", "planContent": "# Cart"});
    team.hear("api", "team-lead", &plan.to_string());
    team.hear("team-lead", "api", "[Plan Approved]");
    for name in ["team-lead", "api"] {
        team.run_command(name, "cat log", 0, &"a line\n".repeat(200_000));
    }
    let lead_with = |process: &Process| {
        team.edit_config(|config| config["leadProcess"] = process.as_lead());
    };
    let first_lead = Process::client("team-lead");
    lead_with(&first_lead);
    drop(first_lead);
    assert_eq!(line(&home), "\n");

    let second_lead = Process::client("team-lead");
    lead_with(&second_lead);
    let resumed = line(&home);
    assert!(resumed.contains("1 alert"), "{resumed}");
}

#[test]
fn status_bars_that_ask_at_once_share_one_server() {
    let home = Home::new();
    let _team = team_with_long_transcript(&home);
    let start = |_| {
        let mut command = home.command(&["status", "--short"]);
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    for caller in Vec::from_iter((0..6).map(start)) {
        let answer = caller.wait_with_output().unwrap().stdout;
        assert!(String::from_utf8(answer).unwrap().contains("done"));
    }
    let servers = wavedeck::files::process::with_variable("HOME", home.path.to_str().unwrap());
    assert_eq!(servers.len(), 1);
}

#[test]
fn the_line_follows_a_bus_that_grows_is_cut_and_is_replaced() {
    let home = Home::new();
    let record = |kind: &str, task: &str| {
        let text = "word ".repeat(100);
        let record = json!({"at": now(), "from": "team-lead", "to": "api", "type": kind, "task_id": task, "text": text});
        format!("{record}\n")
    };
    let long = record("task_assignment", "t1").repeat(3000);
    write(&home.bus(), &long);
    assert!(line(&home).contains("0/1 done"));
    append(&home.bus(), &record("task_completed", "t1"));
    assert!(line(&home).contains("1/1 done"));
    write(&home.bus(), &long);
    assert!(line(&home).contains("0/1 done"));
    write(&home.bus(), record("task_assignment", "t2") + &long);
    assert!(line(&home).contains("0/2 done"));
}

#[test]
fn many_old_sessions_are_looked_at_once_and_a_new_teammate_is_still_found() {
    let home = Home::new();
    let team = team_at_work(&home);
    let folder = team.transcript("team-lead").with_file_name("");
    for number in 0..1000 {
        let old = fs::File::create(folder.join(format!("{number}.jsonl"))).unwrap();
        old.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let before = line(&home);
    let plan = json!({"type": "plan_approval_request", "requestId": "r1", "planContent": "# Cart"});
    team.hear("api", "team-lead", &plan.to_string());
    let approval =
        "<teammate-message teammate_id=\"team-lead\">\n[Plan Approved]\n</teammate-message>";
    let row = json!({"type": "user", "timestamp": now(), "teamName": NAME, "agentName": "api",
        "message": {"content": approval}});
    write(&folder.join("in-a-pane.jsonl"), format!("{row}\n"));
    assert_eq!(line(&home), format!("{} · 1 alert\n", before.trim_end()));
}

#[test]
fn the_server_is_private_and_disposable() {
    let home = Home::new();
    let _team = team_with_long_transcript(&home);
    let first = line(&home);
    let socket = sockets(&home).remove(0);
    for path in [&socket, socket.parent().unwrap()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }

    // A second name still reaches the server once its own has been deleted.
    let second_name = home.path.join("socket");
    fs::rename(&socket, &second_name).unwrap();
    eventually("the server's exit", || {
        UnixStream::connect(&second_name).err()
    });

    // A socket with no server behind it is what a killed one leaves.
    fs::rename(&second_name, &socket).unwrap();
    assert_eq!(line(&home), first);
    assert!(UnixStream::connect(&socket).is_ok());
}

#[test]
fn short_logs_and_read_only_start_no_server() {
    let home = Home::new();
    let team = team_at_work(&home);
    let expected = home.run(&["status", "--short"]).ok();
    team.run_command("api", "cat log", 0, &"a line\n".repeat(200_000));
    assert_eq!(
        home.run(&["status", "--short", "--read-only"]).ok(),
        expected
    );
    assert!(!home.path.join(".cache").exists());
}

#[test]
fn a_change_of_settings_is_not_answered_from_before_it() {
    let home = Home::new();
    let _team = team_with_long_transcript(&home);
    line(&home);
    home.configure("no_such_setting: 1\n");
    home.run(&["status", "--short"]).fails(1, "no_such_setting");
}
