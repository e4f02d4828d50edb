//! Faults that other readers of these files have had.

use std::fs;

use serde_json::json;

use crate::support::team::{SESSION, Team, now};
use crate::support::{Home, Ran, column, fields, write};

#[test]
fn a_task_folder_with_only_the_clients_own_files_is_an_empty_list() {
    let home = Home::new();
    let team = Team::new(&home);
    for name in [".lock", ".highwatermark"] {
        write(&team.task_file(1).with_file_name(name), "7");
    }
    team.post("ui", "api", "Hello there");
    assert_eq!(
        fields(&home.status(), "tasks problems message_count"),
        json!([[], [], 1])
    );
    home.dashboard(&[]).wait_for("No tasks");
}

#[test]
fn only_the_task_folder_with_the_teams_name_counts_even_when_it_is_empty() {
    let home = Home::new();
    let team = Team::new(&home);
    write(
        &home.claude.join(format!("tasks/{SESSION}/1.json")),
        r#"{"subject": "Stale"}"#,
    );
    write(&team.task_file(1).with_file_name(".lock"), "");
    assert_eq!(home.status()["tasks"], json!([]));
    team.task(1, "Fresh", "pending", None, &[]);
    assert_eq!(column(&home.status()["tasks"], "title"), ["Fresh"]);
}

#[test]
fn a_team_with_an_old_session_id_is_live_by_its_mail_or_a_teammates_transcript() {
    let home = Home::new();
    let team = Team::new(&home);
    team.edit_config(|config| {
        (config["leadProcess"], config["createdAt"]) = (json!(null), json!("2020-01-01"))
    });
    assert_eq!(home.status()["state"], "unknown");
    team.post("ui", "api", "Hello");
    assert_eq!(home.status()["state"], "live");
    fs::remove_file(team.inbox("api")).unwrap();
    team.hear("ui", "api", "Hello");
    assert_eq!(home.status()["state"], "live");
}

#[test]
fn an_inbox_folder_that_outlives_its_config_is_an_ended_team() {
    let home = Home::new();
    let inbox = json!([{"from": "ui", "text": "Bye", "timestamp": now()}]);
    write(
        &home.claude.join("teams/my_team/inboxes/api.json"),
        inbox.to_string(),
    );
    assert_eq!(home.teams(&[]), json!([]));
    assert_eq!(
        fields(
            &home.teams(&["--team", "my-team"])[0],
            "state message_count"
        ),
        json!(["ended", 1])
    );
}

#[test]
fn the_clients_folder_is_the_flag_then_the_variable_and_is_named() {
    let home = Home::new();
    let status = |args: &[&str]| {
        Ran::of(
            home.command(args)
                .env("CLAUDE_CONFIG_DIR", home.path.join("set")),
        )
        .ok()
    };
    fs::create_dir(home.path.join("flagged")).unwrap();
    Team::new(&home);
    assert!(status(&["status"]).contains("/set too"));
    fs::rename(&home.claude, home.path.join("set")).unwrap();
    assert!(status(&["status"]).contains("· live"));
    assert!(status(&["status", "--claude-dir", "../flagged"]).contains("/flagged too"));
}

#[test]
fn odd_entries_of_an_inbox_are_read_or_reported_and_kept_by_a_write() {
    let home = Home::new();
    let team = Team::new(&home);
    let entries = json!([
        {"from": "ui", "content": "No text key", "timestamp": "2026-02-07 10:05"},
        {"from": null, "text": r#"{"type":"new_kind"}"#, "timestamp": 1_770_458_760},
        {"from": "ui", "text": r#"{"type":"shutdown_rejected","reason":"cut \ud83d"}"#, "timestamp": now()},
        {"fromAgentId": "ui", "body": "Nothing known"},
    ]);
    write(&team.inbox("api"), entries.to_string());
    let texts = column(&home.log(&[]), "text");
    assert_eq!(texts[..2], ["No text key", r#"{"type":"new_kind"}"#]);
    assert!(texts[2].starts_with("refused to shut down: cut \u{fffd}"));
    assert_eq!(
        column(&home.status()["problems"], "text"),
        ["this entry has no text"]
    );
    home.run(&["send", "api", "hello"]).ok();
    assert_eq!(
        team.mail("api").as_array().unwrap()[..4],
        entries.as_array().unwrap()[..]
    );
}

#[test]
fn a_message_marked_read_is_not_seen_and_closes_no_request() {
    let home = Home::new();
    let team = Team::new(&home);
    team.post(
        "ui",
        "team-lead",
        r#"{"type":"permission_request","request_id":"p","tool_name":"Bash"}"#,
    );
    home.run(&["send", "team-lead", "hello"]).ok();
    write(
        &team.inbox("team-lead"),
        team.mail("team-lead").to_string().replace("false", "true"),
    );
    assert_eq!(column(&home.log(&["--grep", "hello"]), "mark"), ["queued"]);
    assert_eq!(column(&home.status()["requests"], "kind"), ["permission"]);
}

#[test]
fn ids_of_either_type_sort_as_numbers_and_wide_text_keeps_to_its_column() {
    let home = Home::new();
    let team = Team::new(&home);
    write(
        &team.task_file(10),
        json!({"id": 10, "subject": "한".repeat(300), "blockedBy": [9, "2"]}).to_string(),
    );
    for id in [9, 2] {
        team.task(id, "Early", "pending", None, &[]);
    }
    let tasks = home.status()["tasks"].take();
    assert_eq!(
        (column(&tasks, "id").join(" "), &tasks[2]["waiting_on"]),
        ("2 9 10".to_owned(), &json!(["2", "9"]))
    );
    home.dashboard(&[]).wait_for_line(&["한한…", "blocked"]);
}
