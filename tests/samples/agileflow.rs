//! AgileFlow.

use serde_json::{Value, json};

use crate::support::{Home, column, fields, write};
use crate::{home_with, only_team, samples};

fn team(sample: &str) -> Value {
    only_team(
        &home_with(&format!("agileflow/{sample}"), |home| &home.project),
        &[],
        sample,
    )
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn agileflows_own_runs_have_four_tasks_and_their_open_plans() {
    // Each count of messages is the records less their empty twins.
    for (sample, plans, messages) in [
        ("v3.4.3-live", 1, 22),
        ("v3.4.3-stopped", 0, 24),
        ("v3.4.3-rotated", 1, 999),
        ("v3.5.0-live", 1, 22),
    ] {
        let team = team(&format!("generated/{sample}"));
        let kinds = column(&team["requests"], "kind");
        assert_eq!(
            kinds.iter().filter(|&kind| kind == "plan").count(),
            plans,
            "{sample}"
        );
        assert_eq!(team["message_count"], messages, "{sample}");
        let tasks = team["tasks"].as_array().unwrap().iter();
        assert_eq!(
            tasks
                .map(|task| fields(task, "id status owner wave waiting_on"))
                .collect::<Value>(),
            json!([
                ["US-0001", "completed", "agileflow-api", 1, []],
                ["US-0002", "in_progress", "agileflow-ui", 2, []],
                ["US-0003", "pending", "agileflow-api", 2, []],
                [
                    "US-0004",
                    "blocked",
                    "agileflow-ui",
                    3,
                    ["US-0002", "US-0003"]
                ],
            ]),
            "{sample}"
        );
    }
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn a_live_run_has_its_roster_and_its_gates() {
    let team = team("generated/v3.4.3-live");
    assert_eq!(
        column(&team["members"], "name"),
        [
            "team-lead",
            "agileflow-api",
            "agileflow-api-validator",
            "agileflow-ui",
            "agileflow-ui-validator"
        ]
    );
    assert_eq!(
        column(&team["gates"], "id"),
        ["tests", "lint", "types", "validator"]
    );
    assert_eq!(
        column(&team["gates"], "status"),
        ["failed", "passed", "passed", "passed"]
    );
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn the_maintainers_backlog_has_its_stray_stories() {
    assert_eq!(
        team("public-agileflow")["tasks"].as_array().unwrap().len(),
        287
    );
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn the_records_in_the_team_leads_documentation_are_one_finished_task() {
    let page =
        std::fs::read_to_string(samples().join("../background/001_112b683ed0e36ee0.txt")).unwrap();
    let records =
        &page[page.find("{\n  \"ts\"").unwrap()..page.find("Escalation Criteria").unwrap()];
    let home = Home::new();
    write(&home.bus(), records);
    let team = only_team(&home, &[], "the Team Lead page");
    assert_eq!(fields(&team, "requests message_count"), json!([[], 4]));
    assert_eq!(
        fields(&team["tasks"][0], "id status owner"),
        json!(["task-001", "completed", "agileflow-api"])
    );
}
