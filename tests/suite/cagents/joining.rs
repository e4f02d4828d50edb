//! A session together with the Claude Code team that runs it.

use std::fs::File;
use std::time::SystemTime;

use serde_json::json;

use super::{LOANS, copy, edit, project_with, rows, session};
use crate::support::team::{NAME, SESSION, Team};
use crate::support::{column, read_json, snapshot, write};

fn describe(team: &Team, id: u32, description: &str) {
    let mut task = read_json(&team.task_file(id));
    task["description"] = json!(description);
    write(&team.task_file(id), task.to_string());
}

#[test]
fn a_session_and_its_team_show_nothing_twice() {
    let (home, folder) = project_with("templated");
    edit(
        &folder.join("team/team_manifest.yaml"),
        "cagents-team-loans",
        NAME,
    );
    let team = Team::new(&home);
    team.task(1, "TASK-01: Loan tables", "completed", Some("api"), &[]);
    team.task(2, "GATE-0: Tables agreed", "completed", None, &["1"]);
    team.task(
        3,
        "TASK-2: Renewal endpoint",
        "completed",
        Some("api"),
        &["2"],
    );
    describe(&team, 3, "BLOCKED: the database is down");
    team.task(
        4,
        "TASK-03: Renew button",
        "in_progress",
        Some("ui"),
        &["2"],
    );
    team.task(5, "GATE-1: Renewal works", "pending", None, &["3", "4"]);
    team.task(6, "Tell the desk", "pending", None, &[]);
    describe(&team, 6, "Wave 2. They need a new leaflet.");

    let status = home.status();
    assert_eq!(status["sources"], json!(["claude-code", "cagents"]));
    assert_eq!(
        column(&status["members"], "name"),
        ["team-lead", "api", "ui"]
    );
    assert_eq!(status["members"][0]["role"], "engineering-manager");
    assert_eq!(
        rows(&status["tasks"], "id status wave"),
        json!([
            ["1", "completed", 0],
            ["2", "completed", 0],
            ["3", "failed", 1],
            ["4", "in_progress", 1],
            ["5", "blocked", 1],
            ["6", "pending", 2],
            ["TASK-04", "blocked", 2],
        ])
    );
    assert_eq!(status["tasks"][6]["waiting_on"], json!(["3", "4"]));
    assert_eq!(
        rows(&status["gates"], "id status task"),
        json!([["gate-0", "passed", "2"], ["gate-1", "pending", "5"]])
    );
    assert_eq!(
        column(&status["gates"][1]["criteria"], "text"),
        ["A renewal moves the due date"]
    );
    assert_eq!(column(&status["waves"], "name")[2], "integration");
}

#[test]
fn a_lead_with_only_subagents_is_shown_once_a_session_names_it() {
    for link in [
        format!("sessions/{LOANS}/session.sdk_id"),
        format!("_system/sdk_session_map/{SESSION}"),
    ] {
        let (home, _) = project_with("per-wave");
        let team = Team::new(&home);
        for name in ["api", "ui"] {
            team.remove_member(name);
        }
        team.task(2, "List the odd encodings", "completed", None, &[]);
        assert_eq!(home.status()["sources"], json!(["cagents"]));

        let content = if link.ends_with("sdk_id") {
            SESSION
        } else {
            LOANS
        };
        write(
            &home.project.join("cagents-memory").join(link),
            format!("{content}\n"),
        );
        let status = home.status();
        assert_eq!(
            (&status["name"], &status["state"]),
            (&json!(NAME), &json!("live"))
        );
        assert_eq!(
            column(&status["members"], "name"),
            ["team-lead", "data-analyst"]
        );
        assert_eq!(
            rows(&status["tasks"], "id status wave"),
            json!([
                ["2", "completed", 1],
                ["WI-1", "completed", 1],
                ["WI-3", "pending", 2]
            ])
        );
        assert_eq!(status["requests"][0]["held"], true);
    }
}

#[test]
fn only_the_newest_session_of_a_lead_joins_it() {
    let (home, older) = project_with("templated");
    let newer = copy("per-wave", session(&home, "team_newer"));
    let _team = Team::new(&home);
    let apart = json!([[NAME, ["claude-code", "cagents"]], [LOANS, ["cagents"]]]);
    assert_eq!(rows(&home.teams(&[]), "name sources"), apart);
    for folder in [older, newer] {
        write(&folder.join("session.sdk_id"), SESSION);
    }
    assert_eq!(rows(&home.teams(&[]), "name sources"), apart);
}

#[test]
fn a_session_of_another_lead_or_of_long_ago_stands_apart() {
    let (home, folder) = project_with("per-wave");
    let _team = Team::new(&home);
    assert_eq!(column(&home.teams(&[]), "name"), [NAME]);
    write(&folder.join("session.sdk_id"), "another");
    assert_eq!(column(&home.teams(&[]), "name"), [NAME, LOANS]);

    write(&folder.join("session.sdk_id"), "");
    for (path, _) in snapshot(&folder) {
        File::open(path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
    }
    assert_eq!(
        rows(&home.teams(&[])[1]["members"], "name state"),
        json!([["data-analyst", "unknown"]])
    );
}
