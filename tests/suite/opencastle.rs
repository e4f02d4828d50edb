//! OpenCastle's dead letters, log and checkpoint.

mod convoy;
mod delegations;
mod stopped_convoy;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::convergio::table;
use crate::support::team::Team;
use crate::support::{Home, append, column, fields, snapshot, write};

const CHECKPOINT: &str = include_str!("../fixtures/opencastle/SESSION-CHECKPOINT.md");
const EVENTS: &str = include_str!("../fixtures/opencastle/events.ndjson");
const FAILURES: &str = include_str!("../fixtures/opencastle/AGENT-FAILURES.md");

fn file(home: &Home, name: &str) -> PathBuf {
    home.project.join(".opencastle").join(name)
}

fn home_with(name: &str, content: &str) -> Home {
    let home = Home::new();
    write(&file(&home, name), content);
    home
}

/// The records after the fixture's, without their times.
fn appended(home: &Home, earlier: &str) -> Vec<Value> {
    let log = fs::read_to_string(file(home, "logs/events.ndjson")).unwrap();
    let record = |line| {
        let mut record: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        assert_eq!(
            record.remove("timestamp").unwrap(),
            record.remove("resolved_at").unwrap()
        );
        Value::Object(record)
    };
    log.strip_prefix(earlier)
        .unwrap()
        .trim()
        .lines()
        .map(record)
        .collect()
}

#[test]
fn a_folder_without_its_files_is_no_team() {
    assert_eq!(home_with("logs/other.ndjson", "{}\n").teams(&[]), json!([]));
}

#[test]
fn dead_letters_of_both_writers_are_read_and_output_forges_none() {
    let team = home_with("AGENT-FAILURES.md", FAILURES).status();
    assert_eq!(
        table(&team["requests"], "id kind from held"),
        json!([
            ["DLQ-001", "failure", "Developer", true],
            ["DLQ-003", "failure", null, true],
            ["dlq-zoom-1770000001000", "failure", "developer", false],
        ])
    );
}

#[test]
fn a_retry_or_a_dismissal_changes_the_resolution_and_the_index() {
    for (choice, status, marker, decision) in [
        (
            "retry",
            "pending — retry requested",
            " <!-- wavedeck:retry -->",
            "retry",
        ),
        ("dismiss", "dismissed", "", "do not retry"),
    ] {
        let home = home_with("AGENT-FAILURES.md", FAILURES);
        assert!(
            home.run(&[
                "decide",
                "DLQ-001",
                choice,
                "--note",
                "It is under the mat."
            ])
            .ok()
            .starts_with("recorded")
        );
        let written = fs::read_to_string(file(&home, "AGENT-FAILURES.md")).unwrap();
        let signature = written
            .lines()
            .find(|line| line.starts_with("- **Decided by:** human"))
            .unwrap();
        let section = format!(
            "#### Decision\n\n- **Decision:** {decision}\n{signature}\n\n> It is under the mat."
        );
        let expected = FAILURES
            .replace(
                "Pending, until someone finds the key",
                &format!("{status}{marker}, until someone finds the key\n\n{section}"),
            )
            .replace(
                "| Developer | pending |",
                &format!("| Developer | {status} |"),
            );
        assert_eq!(written, expected);
        assert_eq!(column(&home.status()["requests"], "id")[0], "DLQ-003");
    }
}

#[test]
fn a_resolution_is_found_however_it_is_written() {
    let open = [
        "",
        "**Resolution:**",
        "**resolution**: `PENDING`",
        "#### Resolution\n\nPending.",
        "**Resolution:**\nTBD",
        "| Resolution | \"pending\" |",
        "Resolution: pending",
        "Resolution: open",
    ];
    let closed = [
        "#### Resolution\n\nA new key.",
        "- **Resolution:** Retried; it works",
        "| **Status** | Resolved |",
    ];
    let entries = open
        .iter()
        .chain(&closed)
        .zip(1..)
        .map(|(text, number)| format!("### ❌ DLQ-{number}: Broken\n\n{text}\n\n"));
    let home = home_with("AGENT-FAILURES.md", &entries.collect::<String>());
    let ids = column(&home.status()["requests"], "id");
    assert_eq!(
        ids,
        Vec::from_iter((1..=open.len()).map(|number| format!("DLQ-{number}")))
    );
    for (id, choice) in ids.iter().zip(["retry", "dismiss"].iter().cycle()) {
        home.run(&["decide", id, choice]).ok();
    }
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn the_log_gives_messages_agents_and_gates() {
    let home = home_with(
        "logs/events.ndjson",
        &format!("\n{EVENTS}{{\"type\": oops}}\n"),
    );
    let old = "{\"linear_issue\":\"MAP-0\",\"agent\":\"ui-ux-expert\",\"tier\":\"fast\"}\n";
    write(
        &home
            .project
            .join(".github/customizations/logs/delegations.ndjson"),
        old,
    );
    let team = home.status();
    assert_eq!(column(&team["problems"], "line"), ["7"]);
    assert_eq!(
        table(&team["members"], "name model"),
        json!([
            ["Developer", "small, economy tier"],
            ["UI/UX Expert", "fast tier"]
        ])
    );
    assert_eq!(
        table(&team["gates"], "id status"),
        json!([["fast-review", "passed"], ["review-panel", "failed"]])
    );
    assert_eq!(
        table(&home.log(&[]), "kind text"),
        json!([
            ["assignment", "delegated MAP-0 (fast tier)"],
            [
                "assignment",
                "delegated MAP-1 (small, economy tier, sub-agent): success"
            ],
            ["gate", "review of MAP-1: fail (2 major)"],
            ["gate", "review of MAP-1: pass (attempt 2)"],
            ["gate", "panel review of MAP-2: block (1 for, 2 against)"],
            ["event", "DSP-001 is pending (panel-3x-block)"],
        ])
    );
    home.run(&["decide", "review-panel", "pass"])
        .fails(1, "only the lead can act");
}

#[test]
fn a_panels_pass_settles_the_failures_that_led_to_it() {
    let home = home_with("logs/events.ndjson", "");
    let after = |record: Value| {
        append(&file(&home, "logs/events.ndjson"), &format!("{record}\n"));
        column(&home.status()["gates"], "status")
    };
    let panel = |key, verdict, attempt| {
        after(json!({"type": "panel", "panel_key": key, "verdict": verdict, "attempt": attempt}))
    };
    after(json!({"type": "review", "tracker_issue": "MAP-1", "verdict": "fail"}));
    assert_eq!(panel("tiles", "pass", 1), ["failed", "passed"]);
    assert_eq!(
        after(json!({"type": "panel", "tracker_issue": "MAP-1", "verdict": "pass"})),
        ["passed"; 2]
    );

    panel("auth", "block", 1);
    panel("pins", "block", 1);
    assert_eq!(panel("roads", "pass", 1)[1], "failed");
    assert_eq!(panel("auth-v2", "pass", 2)[1], "failed");
    assert_eq!(panel("ports", "pass", 2)[1], "failed");
    assert_eq!(panel("pins", "pass", 2)[1], "passed");
}

#[test]
fn a_log_that_appears_grows_or_is_overwritten_is_followed() {
    let home = home_with("DISPUTES.md", "");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Needs you");
    write(&file(&home, "logs/events.ndjson"), EVENTS);
    dashboard.wait_for("Review panel");
    append(
        &file(&home, "logs/events.ndjson"),
        "{\"type\":\"session\",\"task\":\"Tidy up\"}\n",
    );
    dashboard.wait_for("Tidy up");
    write(
        &file(&home, "logs/events.ndjson"),
        "{\"type\":\"session\",\"task\":\"Start again\"}\n",
    );
    dashboard.wait_until("only the new log", |screen| {
        screen.contains("Start again")
            && !screen.contains("Review panel")
            && !screen.contains("DSP-001")
    });
}

#[test]
fn a_settlement_is_logged_with_the_fields_of_the_last_record() {
    let entry = "### DSP-001: Pins\n#### Resolution Options\n1. Red\n2. Blue\n";
    for is_written_up in [true, false] {
        let home = home_with("logs/events.ndjson", EVENTS.trim_end());
        write(&home.disputes(), if is_written_up { entry } else { "" });
        assert_eq!(column(&home.status()["requests"], "id"), ["DSP-001"]);
        let note =
            "Blue.\n{\"type\":\"dispute\",\"dispute_id\":\"DSP-002\",\"status\":\"pending\"}";
        let said = home
            .run(&[
                "decide",
                "DSP-001",
                if is_written_up { "2" } else { "defer" },
                "--note",
                note,
            ])
            .ok();
        assert_eq!(said.contains("Saved only to"), !is_written_up);

        let mut expected: serde_json::Map<_, _> =
            serde_json::from_str(EVENTS.lines().last().unwrap()).unwrap();
        expected.remove("timestamp");
        let (status, key, value) = if is_written_up {
            ("resolved", "resolution_option_chosen", json!(2))
        } else {
            ("deferred", "resolution", json!(note))
        };
        expected.extend([("status".into(), json!(status)), (key.into(), value)]);
        assert_eq!(appended(&home, EVENTS), [Value::Object(expected)]);
        assert_eq!(home.status()["requests"], json!([]));
    }
}

#[test]
fn a_dispute_that_was_never_logged_is_logged_from_its_table() {
    let rows = "| **Priority** | `High` |\n| **Trigger** | `approach-conflict` |\n| **Implementing Agent** | Developer |\n\
                | **Reviewing Agent(s)** | Reviewer, Panel |\n| **Attempts** | 4 (two by the panel) |\n";
    let home = home_with("DISPUTES.md", &format!("### DSP-7: Pins\n{rows}"));
    home.run(&["decide", "DSP-7", "defer"]).ok();
    let record = json!({
        "type": "dispute", "dispute_id": "DSP-7", "priority": "high", "trigger": "approach-conflict", "implementing_agent": "Developer",
        "reviewing_agents": ["Reviewer", "Panel"], "total_attempts": 4, "status": "deferred",
    });
    assert_eq!(appended(&home, ""), [record]);
}

#[test]
fn the_checkpoint_gives_tasks_however_it_is_saved() {
    let saved = format!(
        "\u{feff}{}",
        CHECKPOINT
            .replace("| Tracker |", "| **TRACKER ID** |")
            .replace('\n', "\r\n")
    );
    let pasted = CHECKPOINT
        .replace("## ", "##\u{a0}")
        .replace("Model Tier", "Model\u{a0}Tier");
    for text in [CHECKPOINT, &saved, &pasted] {
        let team = home_with("SESSION-CHECKPOINT.md", text).status();
        assert_eq!(
            table(&team["tasks"], "id status owner waiting_on files"),
            json!([
                [
                    "MAP-1",
                    "completed",
                    "Developer",
                    [],
                    ["tiles.ts", "grid.ts"]
                ],
                ["MAP-2", "in_progress", "UI/UX Expert", [], []],
                ["MAP-4", "blocked", "Developer", ["MAP-2", "task-3"], []],
                ["task-3", "failed", "Developer", [], []],
            ])
        );
        assert_eq!(
            column(&team["facts"], "value"),
            [
                "2026-02-02 10:00",
                "Maps",
                "feat/maps",
                "Phase 2 of 3 — Pins"
            ]
        );
        assert_eq!(
            fields(&team["members"][1], "name model"),
            json!(["UI/UX Expert", "quality tier"])
        );
        assert_eq!(
            table(&team["requests"], "title held"),
            json!([["May we buy the satellite layer?", false]])
        );
    }
}

#[test]
fn a_pending_approval_is_answered_to_a_live_lead() {
    let home = home_with("SESSION-CHECKPOINT.md", CHECKPOINT);
    let (team, before) = (Team::new(&home), snapshot(&home.project));
    assert!(
        home.decide(&home.request("satellite"), &["answer", "--note", "Buy it"])
            .ok()
            .starts_with("queued")
    );
    assert!(column(&team.mail("team-lead"), "text")[0].ends_with("Buy it"));
    assert_eq!(
        (home.status()["requests"].take(), snapshot(&home.project)),
        (json!([]), before)
    );
}

#[test]
fn bare_carriage_returns_are_a_problem_and_the_rest_still_shows() {
    let home = home_with("SESSION-CHECKPOINT.md", CHECKPOINT);
    write(
        &file(&home, "AGENT-FAILURES.md"),
        FAILURES.replace('\n', "\r"),
    );
    let team = home.status();
    assert!(column(&team["problems"], "text")[0].contains("carriage return"));
    assert_eq!(
        (
            &team["problems"][0]["line"],
            column(&team["tasks"], "id").len()
        ),
        (&json!(1), 4)
    );
}
