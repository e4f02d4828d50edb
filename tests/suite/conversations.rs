//! An agent's conversation: `wavedeck transcript`, the transcript view and the preview.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::{Value, json};
use wavedeck::clients::claude::TranscriptReader;
use wavedeck::model::{Anchor, SearchText, TranscriptFiles, TranscriptQuery};

use crate::log_follower::seeded;
use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::{Team, now};
use crate::support::{Home, append, column, eventually, fields, write};

fn entries(home: &Home, args: &[&str]) -> Value {
    let printed = home.run(&[&["transcript", "--json"], args].concat()).ok();
    let parse = |line| serde_json::from_str::<Value>(line).unwrap();
    printed.lines().map(parse).collect()
}

fn texts(home: &Home, args: &[&str]) -> Vec<String> {
    column(&entries(home, args), "text")
}

fn say(team: &Team, name: &str, words: &str) {
    let content = json!([{"type": "text", "text": words}]);
    team.transcribe(name, "assistant", &json!({"content": content}));
}

fn edit(team: &Team, name: &str) {
    let file = team.home.project.join("src/cart.ts");
    let input = json!({"file_path": file, "old_string": "100", "new_string": "90"});
    team.begin_call(name, &json!("edit-1"), "Edit", &input);
    let patch = json!([{"oldStart": 41, "newStart": 41, "lines": [" // total", "-return 100;", "+return 90;"]}]);
    let result = json!({"type": "tool_result", "tool_use_id": "edit-1", "content": "Updated."});
    let row = json!({"type": "user", "timestamp": now(), "message": {"content": [result]},
        "toolUseResult": {"filePath": file, "structuredPatch": patch}});
    append(&team.transcript(name), &format!("{row}\n"));
}

fn work(team: &Team) {
    team.hear("team-lead", "api", "Add the codes.");
    let thought = json!([{"type": "thinking", "thinking": "Start small."}]);
    team.transcribe("api", "assistant", &json!({"content": thought}));
    edit(team, "api");
    team.run_command("api", "ls", 0, "cart.ts");
    team.run_command(
        "api",
        "npm test",
        3,
        "\x1b[31mFAIL\x1b[0m cart\nexpected 90",
    );
    say(team, "api", "**All** tests pass.");
}

/// Rows for the steps in a range: about 2 kB each, and every thousandth fails.
fn steps(numbers: std::ops::Range<usize>) -> String {
    let mut rows = String::new();
    for number in numbers {
        let id = format!("step-{number}");
        let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": format!("run {number}.")}});
        let is_error = number % 1000 == 7;
        let start = if is_error { "Exit code 9\n" } else { "" };
        let output = format!("{start}{}\noutput_{number}_end", "filler ".repeat(280));
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": output});
        for (kind, block) in [("assistant", call), ("user", result)] {
            let row = json!({"type": kind, "timestamp": now(), "message": {"content": [block]}});
            rows += &format!("{row}\n");
        }
    }
    rows
}

fn open_api(home: &Home, args: &[&str]) -> Pty {
    let mut dashboard = Pty::spawn(home, &[&["--read-only"], args].concat(), 100, 30);
    dashboard.wait_for("api");
    dashboard.wait_for_no("reading…");
    dashboard.press("5gjl");
    dashboard.wait_for("Transcript · api");
    dashboard
}

#[test]
fn every_entry_is_printed_with_each_calls_result() {
    let home = Home::new();
    let team = Team::new(&home);
    work(&team);
    team.begin_call(
        "api",
        &json!("t"),
        "Bash",
        &json!({"command": "a\u{202e}b"}),
    );
    let all = entries(&home, &["api"]);
    let kinds = [
        "prompt", "thinking", "call", "call", "call", "reply", "call",
    ];
    assert_eq!(column(&all, "kind"), kinds);
    assert_eq!(
        fields(&all[0], "from text"),
        json!(["team-lead", "Add the codes."])
    );
    assert!(all[0]["time"].is_string());
    let call = |index: usize| fields(&all[index], "tool input output failed exit");
    assert_eq!(
        fields(&all[2], "text failed exit"),
        json!(["Edit src/cart.ts", false, null])
    );
    assert_eq!(
        call(3),
        json!(["Bash", {"command": "ls"}, "cart.ts", false, 0])
    );
    assert_eq!(
        call(4),
        json!(["Bash", {"command": "npm test"}, "Exit code 3\nFAIL cart\nexpected 90", true, 3])
    );
    assert_eq!(
        call(6),
        json!(["Bash", {"command": "a<U+202E>b"}, null, false, null])
    );

    let text = home.run(&["transcript", "api"]).ok();
    assert!(
        text.contains("call Bash [exit 3]\n    npm test\n  > Exit code 3\n"),
        "{text}"
    );
    assert!(text.contains("    -100\n    +90\n"), "{text}");
    home.run(&["transcript", "nobody"]).fails(1, "nobody");
}

#[test]
fn a_search_finds_text_however_the_file_spells_it() {
    let home = Home::new();
    let team = Team::new(&home);
    work(&team);
    team.run_command("api", "one", 0, "say \"Zürich\" in C:\\temp\u{200b}");
    team.run_command("api", "two", 0, "inter\x1b[1mrupted at 5 \u{212a}elvin");
    let escaped = r#"{"type":"assistant","message":{"content":"\u0053pelt out"}}"#;
    append(&team.transcript("api"), &format!("{escaped}\n"));
    for (search, expected) in [
        ("fail CART", vec!["Bash npm test"]),
        ("npm test", vec!["Bash npm test"]),
        ("the codes", vec!["Add the codes."]),
        ("\"ZÜRICH\" in c:\\temp", vec!["Bash one"]),
        ("U+200B", vec!["Bash one"]),
        ("interrupted", vec!["Bash two"]),
        ("kelvin", vec!["Bash two"]),
        ("spelt", vec!["Spelt out"]),
        ("tool_use_id", vec![]),
    ] {
        assert_eq!(
            texts(&home, &["api", "--grep", search]),
            expected,
            "{search}"
        );
    }
}

#[test]
fn a_search_of_everyone_names_each_agent() {
    let home = Home::new();
    let team = Team::new(&home);
    work(&team);
    team.end_turn("ui", "The cart is drawn.");
    let found = entries(&home, &["all", "--grep", "CART "]);
    assert_eq!(column(&found, "agent"), ["ui"]);
    let found = entries(&home, &["all", "--grep", "cart"]);
    assert_eq!(column(&found, "agent"), ["api", "api", "api", "ui"]);
    let text = home.run(&["transcript", "all", "--grep", "drawn"]).ok();
    assert!(text.contains("ui: reply\n    The cart is drawn."), "{text}");
    home.run(&["transcript", "all"]).fails(1, "give --grep");
}

proptest! {
    #![proptest_config(seeded(12))]

    /// A call and its result may be far apart, and either may be longer than the first look around a match.
    #[test]
    fn a_search_that_reads_only_around_its_matches_finds_the_same_entries(
        calls in prop::collection::vec((0..600usize, 0..40usize, 0..2usize, 0..30_000usize, 0..30_000usize), 1..3),
    ) {
        let mut rows: Vec<String> = (0..600).map(|number| steps(number..number + 1)).collect();
        for (number, &(place, gap, side, before, after)) in calls.iter().enumerate() {
            let mut texts = ["plain".to_owned(), "plain".to_owned()];
            texts[side] = format!("{}needle{}", "x".repeat(before), "y".repeat(after));
            let id = format!("call-{number}");
            let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": texts[0]}});
            let result = json!({"type": "tool_result", "tool_use_id": id, "content": texts[1]});
            for (place, kind, block) in [(place, "assistant", call), (place + gap, "user", result)] {
                if let Some(row) = rows.get_mut(place) {
                    *row += &format!("{}\n", json!({"type": kind, "message": {"content": [block]}}));
                }
            }
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        write(file.path(), rows.concat());
        let files = TranscriptFiles { paths: vec![file.path().into()], project: None };
        let search = SearchText::new("Needle");
        let found = |mut reader: TranscriptReader| {
            reader.catch_up();
            assert_eq!(reader.problem(), None);
            format!("{:?}", Vec::from_iter(reader.entries(&search, |_| true)))
        };
        let from_excerpts = found(TranscriptReader::of_matches(files.clone(), &search));
        prop_assert_eq!(from_excerpts, found(TranscriptReader::new(files)));
    }
}

#[test]
fn repeated_rows_show_once_and_several_files_make_one_conversation() {
    let folder = tempfile::tempdir().unwrap();
    let reply = |second: u32| {
        let row = json!({"type": "assistant", "uuid": format!("u{second}"),
            "timestamp": format!("2026-02-07T10:00:0{second}Z"), "message": {"content": second.to_string()}});
        format!("{row}\n")
    };
    let file = |name: &str, seconds: &[u32]| -> PathBuf {
        let path = folder.path().join(name);
        write(
            &path,
            seconds.iter().copied().map(reply).collect::<String>(),
        );
        path
    };
    let branch = file("a.jsonl", &[1, 2, 4]);
    let resumed = file("b.jsonl", &[1, 2, 1, 2, 3, 5]);
    let files = TranscriptFiles {
        paths: vec![branch.into(), resumed.into()],
        project: None,
    };
    let mut reader = TranscriptReader::starting_at_end(files.clone());
    let query = TranscriptQuery {
        files,
        around: Anchor::End,
        seek: None,
        is_glance: false,
    };
    let mut read = || -> String {
        let page = reader.page(&query);
        page.entries.iter().map(|entry| &*entry.text).collect()
    };
    assert_eq!(read(), "12345");
    file("b.jsonl", &[1, 6]);
    assert_eq!(read(), "1246");
}

#[test]
fn a_subagent_is_found_by_its_title() {
    let home = Home::new();
    let team = Team::new(&home);
    team.subagent("a1234567", "Survey", None)
        .say("Two callers.");
    assert_eq!(texts(&home, &["survey"]).last().unwrap(), "Two callers.");
}

#[test]
fn following_prints_each_call_once_with_its_result() {
    let home = Home::new();
    let team = Team::new(&home);
    say(&team, "api", "Starting.");
    team.begin_call("api", &json!("t"), "Bash", &json!({"command": "make"}));
    let follower = Pty::spawn(&home, &["transcript", "api", "--follow"], 100, 30);
    follower.wait_for("Starting.");
    let result = json!({"type": "tool_result", "tool_use_id": "t", "is_error": true, "content": "Exit code 2"});
    team.transcribe("api", "user", &json!({"content": [result]}));
    follower.wait_for("call Bash [exit 2]");
    say(&team, "api", "Broken.");
    assert_eq!(follower.wait_for("Broken.").matches("call Bash").count(), 1);
}

#[test]
fn a_past_runs_transcript_is_read_while_its_file_exists() {
    let home = Home::new();
    let team = Team::new(&home);
    work(&team);
    let dashboard = home.supervise();
    dashboard.wait_for("exit 3");
    let run = home.status()["id"].as_str().unwrap().to_owned();
    eventually("the work to be recorded", || {
        let rows = home.journal_rows("SELECT work FROM members");
        rows.concat().contains("npm test").then_some(())
    });
    team.delete_folder();
    dashboard.wait_for("ended");
    dashboard.quit();

    assert_eq!(texts(&home, &["api", "--team", &run]).len(), 6);
    open_api(&home, &["--team", &run]).wait_for("All tests pass.");
    fs::remove_dir_all(home.claude.join("projects")).unwrap();
    home.run(&["transcript", "api", "--team", &run])
        .fails(1, "no longer exists");
}

#[test]
fn the_view_shows_failures_unopened_and_opens_calls_and_follows() {
    let home = Home::new();
    let team = Team::new(&home);
    work(&team);
    let mut dashboard = open_api(&home, &[]);
    dashboard.wait_for_line(&["✗ Bash npm test", "exit 3"]);
    let screen = dashboard.wait_for("● All tests pass.");
    assert!(screen.contains("│ expected 90"), "{screen}");
    assert!(
        !screen.contains("│ cart.ts") && !screen.contains("return 90"),
        "{screen}"
    );
    say(&team, "api", "A new row.");
    dashboard.wait_for("A new row.");

    dashboard.press("F");
    dashboard.wait_for("5 of 7");
    dashboard.step("k");
    dashboard.press(ENTER);
    dashboard.wait_for("│ cart.ts");
    dashboard.step("k");
    dashboard.press(ENTER);
    dashboard.wait_for("42 + return 90;");
    dashboard.press(ESC);
    dashboard.wait_for_no("Transcript");
}

#[test]
fn a_long_transcript_is_searched_and_crossed_from_its_end() {
    let home = Home::new();
    let team = Team::new(&home);
    say(&team, "api", "The beginning.");
    append(&team.transcript("api"), &steps(0..2_000));
    let mut dashboard = open_api(&home, &[]);
    dashboard.wait_for("run 1999.");
    dashboard.wait_for("✗ 2 failures");
    dashboard.press("F");
    dashboard.wait_for_line(&["run 1007.", "exit 9"]);
    dashboard.press("f");
    dashboard.wait_for_line(&["run 7.", "exit 9"]);
    dashboard.wait_for("Reached the end");

    dashboard.press("/OUTPUT_150");
    dashboard.press(ENTER);
    dashboard.wait_for("│ output_150_end");
    dashboard.press("n");
    dashboard.wait_for("│ output_1500_end");
    dashboard.press("g");
    dashboard.wait_for("The beginning.");
    say(&team, "api", "The end.");
    dashboard.wait_for("1 of 2002");
    dashboard.press("G");
    dashboard.wait_for("The end.");
}

#[test]
fn a_huge_result_is_shortened_on_screen_and_whole_in_print() {
    let home = Home::new();
    let team = Team::new(&home);
    let output = format!(
        "{0}the middle\n{0}the last line",
        "0123456789\n".repeat(50_000)
    );
    team.run_command("api", "cat log", 1, &output);
    let mut dashboard = open_api(&home, &[]);
    dashboard.wait_for("│ the last line");
    dashboard.press("/left out");
    dashboard.press(ENTER);
    dashboard.wait_for("is not in this transcript");
    let found = entries(&home, &["api", "--grep", "the middle"]);
    assert_eq!(found[0]["output"], format!("Exit code 1\n{output}"));
}

#[test]
fn the_preview_follows_the_selected_member() {
    let home = Home::new();
    let team = Team::new(&home);
    work(&team);
    say(&team, "ui", "Drawing the page.\n\nSecond paragraph.");
    let mut dashboard = home.dashboard(&["--read-only"]);
    dashboard.wait_for("exit 3");
    dashboard.press("5gj");
    dashboard.wait_for("│ expected 90");
    team.run_command("api", "make", 2, "no such rule");
    dashboard.wait_for("│ no such rule");
    dashboard.press("j");
    assert!(
        !dashboard
            .wait_for("Second paragraph.")
            .contains("no such rule")
    );
}
