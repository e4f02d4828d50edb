//! The lead's delegation records, as tasks.

use serde_json::{Value, json};

use super::convoy::maps;
use super::{CHECKPOINT, file, home_with};
use crate::convergio::table;
use crate::support::{Home, append, column, write};

fn log(home: &Home, kind: &str, mut record: Value) {
    record["type"] = kind.into();
    append(&file(home, "logs/events.ndjson"), &format!("{record}\n"));
}

#[test]
fn without_a_checkpoint_the_latest_sessions_delegations_are_the_tasks() {
    let home = home_with("logs/events.ndjson", "");
    for record in [
        json!({"session_id": "old", "tracker_issue": "MAP-0", "outcome": "failed"}),
        json!({"session_id": "new", "tracker_issue": "MAP-7", "agent": "Developer", "phase": 1, "outcome": "failed"}),
        json!({"session_id": "new", "tracker_issue": "MAP-7", "agent": "Developer", "phase": 1, "outcome": "success"}),
        json!({"task": "pins: Place the pins", "agent": "Designer", "phase": 2, "outcome": "partial"}),
        json!({"task": "Look around: no id here", "outcome": "success"}),
    ] {
        log(&home, "delegation", record);
    }
    assert_eq!(
        table(&home.status()["tasks"], "id title status owner wave"),
        json!([
            ["MAP-7", "MAP-7", "completed", "Developer", 1],
            ["pins", "Place the pins", "in_progress", "Designer", 2],
        ])
    );
    for (verdict, status) in [("fail", "failed"), ("pass", "completed")] {
        log(
            &home,
            "review",
            json!({"tracker_issue": "MAP-7", "verdict": verdict}),
        );
        assert_eq!(home.status()["tasks"][0]["status"], status);
    }
    write(&file(&home, "SESSION-CHECKPOINT.md"), CHECKPOINT);
    assert_eq!(
        column(&home.status()["tasks"], "id"),
        ["MAP-1", "MAP-2", "MAP-4", "task-3"]
    );
}

#[test]
fn delegations_stay_off_a_convoys_board() {
    let home = maps();
    let before = home.status()["tasks"].take();
    log(
        &home,
        "delegation",
        json!({"tracker_issue": "MAP-7", "outcome": "failed"}),
    );
    assert_eq!(home.status()["tasks"], before);
}

#[test]
fn two_agents_of_one_phase_conflict_once_over_a_partition() {
    for (outcome, agent, phase, partition, conflicts) in [
        ("success", "Designer", 1, json!(["src/map/"]), 1),
        ("partial", "Designer", 1, json!(["src/map/"]), 1),
        (
            "success",
            "Designer",
            1,
            json!("docs/, ./src/map/pins.ts"),
            1,
        ),
        ("success", "Designer", 1, json!(["src/mapper/"]), 0),
        ("success", "Designer", 2, json!(["src/map/"]), 0),
        ("success", "developer", 1, json!(["src/map/"]), 0),
    ] {
        let home = home_with("logs/events.ndjson", "");
        for record in [
            json!({"tracker_issue": "MAP-1", "agent": "Developer", "phase": 1, "outcome": outcome, "file_partition": ["src/map/"]}),
            json!({"tracker_issue": "MAP-2", "agent": agent, "phase": phase, "outcome": outcome, "file_partition": partition}),
        ] {
            log(&home, "delegation", record);
        }
        let kinds = column(&home.status()["alerts"], "kind");
        assert_eq!(
            kinds,
            vec!["file_conflict"; conflicts],
            "{outcome} {agent} {phase} {partition}"
        );
    }
}
