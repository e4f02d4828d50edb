//! A run has the same counts and the same messages wherever it is shown, and whatever is left of it.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::team::{NAME, Team};
use crate::support::{Home, column, fields, write};

fn recorded_counts(home: &Home) -> Value {
    let history: Value =
        serde_json::from_str(&home.run(&["history", "--json", "--all"]).ok()).unwrap();
    fields(&history["teams"][0], "members tasks completed decisions")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

/// Three members, one of two tasks done, two decisions and four messages.
#[track_caller]
fn assert_counts_agree(home: &Home, args: &[&str]) {
    let run = |command: &str| home.run(&[&[command], args].concat()).ok();
    assert_eq!(recorded_counts(home), json!([3, 2, 1, 2]));
    assert_has(&run("history"), &[" 1/2 "]);
    assert_has(&run("status"), &["1/2 done · 4 messages"]);
    assert_has(
        &run("report"),
        &[
            "**Done:** 1 of 2 tasks",
            "**Members:** 3",
            "**Messages:** 4",
            "**Decisions:** 2",
            "| api | sonnet | 1/1 |",
            " | 40 |",
        ],
    );
    assert_eq!(column(&home.teams(args)[0]["members"], "name").len(), 3);
    let texts = column(&home.log(args), "text");
    assert_eq!(texts.len(), 4, "{texts:#?}");
    assert_eq!(texts.iter().filter(|text| *text == "Ready.").count(), 1);
}

#[test]
fn every_view_of_a_run_gives_the_same_counts() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "Page", "pending", None, &[]);
    team.task(3, "GATE: review", "pending", Some("api"), &["2"]);
    team.hear("team-lead", "api", "Start.");
    let reply = json!({"id": "m1", "model": "sonnet", "usage": {"output_tokens": 40}});
    team.transcribe("api", "assistant", &reply);
    team.post("api", "ui", "Ready.");
    let dashboard = home.supervise();
    dashboard.wait_for("Ready.");
    dashboard.quit();
    // The next dashboard finds the same message in a transcript.
    team.deliver("ui");
    let dashboard = home.supervise();
    dashboard.wait_for("Start.");
    let mut answered = team.propose("api", "# Tables");
    home.decide(&home.held("# Tables"), &["approve"]).ok();
    answered.reply();
    home.run(&["send", "ui", "Thank you."]).ok();
    dashboard.wait_for("Thank you.");

    let waiting = team.propose("ui", "# Grid");
    dashboard.wait_for_line(&["1/2 done", "1 waiting on you"]);
    dashboard.wait_for("Needs you (1)");
    assert_has(
        &home.run(&["status", "--short"]).ok(),
        &["1/2 done · 1 waiting on you"],
    );
    assert_eq!(column(&home.status()["requests"], "from"), ["ui"]);
    let report = home.run(&["report"]).ok();
    assert_eq!(report.matches("- Unanswered ").count(), 1, "{report}");
    assert_counts_agree(&home, &[]);
    drop(waiting);
    dashboard.wait_for_no("Grid");
    dashboard.quit();

    team.delete_folder();
    assert_counts_agree(&home, &[]);
    fs::remove_dir_all(home.claude.join("projects")).unwrap();
    assert_counts_agree(&home, &[]);
    assert_counts_agree(&home, &["--team", NAME]);
}

#[test]
fn a_notice_about_a_decision_is_not_another_decision() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    let _dashboard = home.supervise();
    home.run(&["task", "1", "--owner", "api"]).ok();
    assert_eq!(column(&team.mail("api"), "from"), ["wavedeck"]);
    assert_has(&home.run(&["report"]).ok(), &["**Decisions:** 1"]);
    assert_eq!(recorded_counts(&home)[3], 1);
}

#[test]
fn a_team_whose_folder_outlasts_its_transcripts_keeps_its_messages_and_tokens() {
    let home = Home::new();
    let team = Team::new(&home);
    team.edit_config(|config| {
        config["leadProcess"].take();
    });
    team.hear("team-lead", "api", "Start.");
    team.transcribe("api", "assistant", &json!({"usage": {"output_tokens": 40}}));
    // The run's id depends on its start, so the team is old from the outset.
    team.edit_config(|config| config["createdAt"] = json!(1_700_000_000_000_u64));
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("40 tokens");
    dashboard.quit();

    fs::remove_dir_all(home.claude.join("projects")).unwrap();
    assert_eq!(column(&home.log(&[]), "text"), ["Start."]);
    assert_eq!(home.status()["members"][1]["tokens"]["output"], 40);
}

#[test]
fn a_journal_of_the_first_release_opens_whole() {
    let home = Home::new();
    let path = home.journal_file();
    write(&path, "");
    let journal = Connection::open(&path).unwrap();
    journal
        .execute_batch(include_str!("../fixtures/journal-1.sql"))
        .unwrap();
    drop(journal);

    let args = ["--team", "session-0db4565b"];
    assert_eq!(recorded_counts(&home), json!([3, 3, 2, 5]));
    let team = home.teams(&args)[0].take();
    assert_eq!(team["sources"], json!(["claude-code"]));
    assert_eq!(column(&team["tasks"], "id"), ["1", "2", "3", "4"]);
    assert_eq!(column(&team["gates"], "status"), ["passed"]);
    assert_eq!(
        fields(&team["members"][1], "name files tokens"),
        json!(["builder", ["built.txt"], {"input": 800, "output": 336, "cache_read": 2400, "cache_write": 160}])
    );

    // Of its 31 rows of messages, 14 are second copies, and one is the lead's echo of the person's
    // approval. Four decisions left no message.
    let texts = column(&home.log(&args), "text");
    assert_eq!(texts.len(), 16 + 4, "{texts:#?}");
    assert_eq!(team["message_count"], texts.len());
    for (text, times) in [
        ("The build is ready.", 1),
        ("Thank you", 1),
        ("approved the plan", 0),
        ("go on", 3),
        ("went idle: ok", 5),
    ] {
        let found = texts.iter().filter(|found| *found == text);
        assert_eq!(found.count(), times, "{text}");
    }
    assert_has(
        &home.run(&["report", args[0], args[1]]).ok(),
        &["**Done:** 2 of 3 tasks", "**Decisions:** 5", "First try"],
    );
}
