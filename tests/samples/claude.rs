//! Claude Code.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::column;
use crate::{home_with, only_team, samples};

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn every_claude_code_capture_has_its_members_and_tasks() {
    let captures = std::fs::read_dir(samples().join("claude-code/captured"))
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_dir());
    let names: Vec<String> = captures
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    assert!(names.len() >= 13);
    for name in names {
        let extra: &[&str] = match name.as_str() {
            "2.1.358-in-process-after-clear" => &["8", "9", "10", "12"],
            "2.1.358-in-process-after-shutdown" | "2.1.358-tmux-after-shutdown" => {
                &["8", "9", "10"]
            }
            "2.1.47-in-process-after-shutdown" => &["7"],
            "2.1.47-tmux-after-shutdown" => &["5"],
            _ => &[],
        };
        let home = home_with(&format!("claude-code/captured/{name}"), |home| &home.claude);
        let team = only_team(&home, &["--all"], &name);
        assert_eq!(team["project"], "/home/user/project", "{name}");
        assert_eq!(
            column(&team["members"], "name"),
            ["team-lead", "builder", "planner"],
            "{name}"
        );
        assert_eq!(
            column(&team["tasks"], "id"),
            [&["1", "2", "3", "4"], extra].concat(),
            "{name}"
        );
        assert_eq!(column(&team["gates"], "task"), ["3"], "{name}");

        if name.ends_with("after-shutdown") {
            assert_eq!(team["members"][2]["state"], "gone", "{name}");
            for words in [
                "PLAIN-1",
                "PLAIN-2",
                "Plan task 1.",
                "proposed a plan",
                "agreed to shut down",
            ] {
                assert_eq!(
                    home.log(&["--all", "--grep", words])
                        .as_array()
                        .unwrap()
                        .len(),
                    1,
                    "{words} in {name}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn a_finished_public_team_keeps_those_who_left() {
    let team = only_team(
        &home_with("claude-code/public-herdmates", |home| &home.claude),
        &["--all"],
        "herdmates",
    );
    assert_eq!(
        column(&team["members"], "name"),
        ["team-lead", "alpha", "beta"]
    );
    assert_eq!(
        (column(&team["tasks"], "id").len(), &team["message_count"]),
        (3, &json!(5))
    );
}

/// Counts another way: whole files as JSON values, and the last usage under each reply's id.
#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn token_totals_equal_an_independent_count() {
    let captures = std::fs::read_dir(samples().join("claude-code/captured"))
        .unwrap()
        .map(Result::unwrap);
    for name in captures
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
    {
        let home = home_with(&format!("claude-code/captured/{name}"), |home| &home.claude);
        let transcripts = crate::support::snapshot(&home.claude.join("projects"))
            .into_iter()
            .filter(|(path, _)| path.extension().is_some_and(|found| found == "jsonl"));
        let rows = transcripts.flat_map(|(_, bytes)| {
            serde_json::Deserializer::from_slice(&bytes)
                .into_iter::<Value>()
                .map(Result::unwrap)
                .collect::<Vec<_>>()
        });
        let replies: HashMap<String, Value> = rows
            .filter(|row| row["type"] == "assistant")
            .map(|row| {
                (
                    row["message"]["id"].to_string(),
                    row["message"]["usage"].clone(),
                )
            })
            .collect();
        let team = only_team(&home, &["--all"], &name);
        for (ours, theirs) in [
            ("input", "input_tokens"),
            ("output", "output_tokens"),
            ("cache_read", "cache_read_input_tokens"),
            ("cache_write", "cache_creation_input_tokens"),
        ] {
            let shown: u64 = team["members"]
                .as_array()
                .unwrap()
                .iter()
                .chain([&team["unattributed"]])
                .filter_map(|member| member["tokens"][ours].as_u64())
                .sum();
            assert_eq!(
                shown,
                replies
                    .values()
                    .filter_map(|usage| usage[theirs].as_u64())
                    .sum::<u64>(),
                "{ours} in {name}"
            );
        }
    }
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn every_captured_call_is_in_a_members_transcript_once() {
    for capture in std::fs::read_dir(samples().join("claude-code/captured")).unwrap() {
        let name = capture.unwrap().file_name().into_string().unwrap();
        // The old client does not say whose in-process transcripts are.
        if !name.starts_with("2.") || name.starts_with("2.1.47-in-process") {
            continue;
        }
        let home = home_with(&format!("claude-code/captured/{name}"), |home| &home.claude);
        let mut has_failed_by_call = HashMap::new();
        for (_, bytes) in crate::support::snapshot(&home.claude.join("projects")) {
            for row in serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>() {
                let row = row.unwrap();
                // The tools that run a team report a failure in their data, and not as an error.
                let reports_failure = row["toolUseResult"]["success"] == false;
                for block in row["message"]["content"].as_array().into_iter().flatten() {
                    // Some captures lack the call of one result, and a result alone is no entry.
                    if let Some(id) = block["id"].as_str() {
                        has_failed_by_call.entry(id.to_owned()).or_insert(false);
                    } else if let Some(id) = block["tool_use_id"].as_str()
                        && let Some(has_failed) = has_failed_by_call.get_mut(id)
                    {
                        *has_failed = block["is_error"] == true || reports_failure;
                    }
                }
            }
        }
        let mut calls = Vec::new();
        for member in ["team-lead", "builder", "planner"] {
            for line in home
                .run(&["transcript", member, "--all", "--json"])
                .ok()
                .lines()
            {
                let entry: Value = serde_json::from_str(line).unwrap();
                if entry["kind"] == "call" {
                    calls.push(entry);
                }
            }
        }
        assert_eq!(calls.len(), has_failed_by_call.len(), "{name}");
        let expected = has_failed_by_call
            .values()
            .filter(|failed: &&bool| **failed);
        let failed = calls.iter().filter(|call| call["failed"] == true);
        assert_eq!(failed.count(), expected.count(), "{name}");
    }
}
