//! The stated limits, under a cap on memory and processor time.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::team::Team;
use crate::support::{Home, Ran, WAVEDECK, append, column, write};

#[track_caller]
fn capped_status(home: &Home, mebibytes: u32) -> Value {
    let script = format!(
        "ulimit -d {} && ulimit -t 30 && exec \"$0\" status --json",
        mebibytes << 10
    );
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &script, WAVEDECK])
        .env_clear()
        .env("HOME", &home.path)
        .current_dir(&home.project);
    // Each thread's stack counts against the cap.
    let printed = Ran::of(command.env("RAYON_NUM_THREADS", "2")).ok();
    serde_json::from_str::<Value>(&printed).unwrap()["teams"][0].take()
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let home = Home::new();
    let team = Team::new(&home);
    let files = [
        team.task_file(1),
        team.inbox("api"),
        home.disputes(),
        home.project.join("docs/09-agents/status.json"),
    ];
    for path in &files {
        write(path, "");
        fs::File::create(path).unwrap().set_len(1 << 30).unwrap();
    }
    assert_eq!(
        column(&capped_status(&home, 64)["problems"], "text"),
        ["larger than the limit of 256 MiB"; 4]
    );
}

#[test]
fn an_inbox_of_50_mb_works() {
    let home = Home::new();
    let team = Team::new(&home);
    let words = "word ".repeat(2000);
    let entries = Vec::from_iter(
        (0..5000).map(|n| format!(r#"{{"from":"ui","text":"{n} {words}","read":true}}"#)),
    );
    write(&team.inbox("api"), format!("[{}]", entries.join(",")));
    let status = capped_status(&home, 256);
    assert_eq!(
        (&status["message_count"], &status["problems"]),
        (&json!(5000), &json!([]))
    );
}

#[test]
fn a_log_of_rubbish_costs_little_memory_and_the_next_record_is_read() {
    let home = Home::new();
    write(&home.bus(), "x\n".repeat(3 << 19));
    append(&home.bus(), &" {\"a\":\n".repeat(100_000));
    append(&home.bus(), "{\"from\":\"a\",\"text\":\"still here\"}\n");
    let status = capped_status(&home, 64);
    assert_eq!(
        (
            &status["message_count"],
            column(&status["problems"], "line").len()
        ),
        (&json!(1), 201)
    );
}

#[test]
fn a_list_of_rubbish_is_a_bounded_number_of_problems() {
    let home = Home::new();
    let team = Team::new(&home);
    team.edit_config(|config| {
        config["members"]
            .as_array_mut()
            .unwrap()
            .extend(vec![json!(0); 200_000])
    });
    write(&team.inbox("api"), json!(vec![0; 10_000]).to_string());
    let problems = column(&capped_status(&home, 64)["problems"], "text");
    assert!(
        problems.len() <= 402
            && problems
                .iter()
                .any(|text| text.contains("problems are listed")),
        "{}",
        problems.len()
    );
}

#[test]
fn deep_nesting_and_a_flood_of_tags_cost_no_more_than_their_length() {
    let home = Home::new();
    let team = Team::new(&home);
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    write(
        &team.task_file(1),
        format!(r#"{{"subject":"Deep","blockedBy":{deep},"metadata":{deep}}}"#),
    );
    write(
        &home.bus(),
        format!("{{\"from\":\"a\",\"type\":\"plan_proposal\",\"plan\":{deep}}}\n"),
    );
    let tags = "<teammate-message teammate_id=\"ui\">hi</teammate-message>".repeat(20_000);
    team.transcribe("api", "user", &json!({"content": tags}));
    let status = capped_status(&home, 128);
    assert_eq!(
        (&status["tasks"][0]["title"], &status["message_count"]),
        (&json!("Deep"), &json!(20_001))
    );
}
