//! cAgents.

use std::fs;

use serde_json::Value;

use crate::support::{column, snapshot, write};
use crate::{Home, home_with, only_team, samples};

/// Each fixture, with its items and its waves.
const FIXTURES: [(&str, usize, usize); 3] = [
    ("sessions/run_sample", 3, 2),
    ("sessions/team_sample", 0, 0),
    ("vertical-slice", 2, 1),
];

fn counts(team: &Value) -> (usize, usize) {
    (
        column(&team["tasks"], "id").len(),
        column(&team["waves"], "number").len(),
    )
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn cagents_fixtures_open_by_their_path_and_in_either_memory_folder() {
    for (fixture, items, waves) in FIXTURES {
        let home = home_with("cagents/public-fixtures", |home| &home.project);
        assert_eq!(
            counts(&only_team(&home, &[fixture], fixture)),
            (items, waves),
            "{fixture}"
        );
        for memory in ["cagents-memory", "Agent_Memory"] {
            let other = Home::new();
            let sessions = other.project.join(memory).join("sessions");
            let source = home.project.join(fixture);
            for (path, bytes) in snapshot(&source) {
                write(
                    &sessions.join(path.strip_prefix(source.parent().unwrap()).unwrap()),
                    bytes,
                );
            }
            assert_eq!(
                counts(&only_team(&other, &[], fixture)),
                (items, waves),
                "{memory}/{fixture}"
            );
        }
    }
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn cagents_coordination_log_reads_as_its_prompt_gives_it() {
    let prompt =
        fs::read_to_string(samples().join("../background/000_d9296f81f85910ab.txt")).unwrap();
    let (_, rest) = prompt
        .split_once("# workflow/coordination_log.yaml")
        .unwrap();
    let (log, _) = rest.split_once("\nCleanup").unwrap();
    let home = Home::new();
    write(
        &home
            .project
            .join("Agent_Memory/sessions/team_20260206_143022/workflow/coordination_log.yaml"),
        log,
    );
    let team = only_team(&home, &[], "the coordination log");
    assert_eq!(column(&team["tasks"], "status"), ["completed"; 6]);
    assert_eq!(
        column(&team["members"], "name"),
        ["team-lead", "teammate-1", "teammate-2", "teammate-3"]
    );
    assert!(column(&team["facts"], "value").contains(&"2.5x".to_owned()));
    assert_eq!(column(&team["tasks"][0]["facts"], "label"), ["evidence"]);
}
