//! OpenCastle.

use serde_json::{Value, json};

use crate::support::{column, snapshot};
use crate::{home_with, only_team};

fn team(sample: &str) -> Value {
    let home = home_with(&format!("opencastle/{sample}"), |home| &home.project);
    let before = snapshot(&home.project);
    let team = only_team(&home, &[], sample);
    assert!(
        snapshot(&home.project) == before,
        "{sample} was changed by being read"
    );
    team
}

fn sorted(rows: &Value, field: &str) -> String {
    let mut values = column(rows, field);
    values.sort();
    values.join(" ")
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn opencastles_own_template_has_no_dispute() {
    let team = team("public-openteam");
    assert_eq!(
        (&team["requests"], &team["message_count"]),
        (&json!([]), &json!(26))
    );
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn the_engines_runs_have_their_tasks_and_requests() {
    for (sample, tasks, waves, requests) in [
        (
            "failed-run",
            "blocked blocked completed completed failed failed",
            "1 2 3",
            "dispute failure failure",
        ),
        (
            "after-dlq-commands",
            "blocked blocked completed completed failed pending",
            "1 2 3",
            "dispute",
        ),
        ("no-template", "", "", "dispute failure failure"),
        (
            "mid-run",
            "blocked completed failed in_progress pending pending",
            "1 2 3",
            "failure",
        ),
    ] {
        let team = team(sample);
        let found = [
            sorted(&team["tasks"], "status"),
            sorted(&team["waves"], "number"),
            sorted(&team["requests"], "kind"),
        ];
        assert_eq!(found, [tasks, waves, requests], "{sample}");
    }
}
