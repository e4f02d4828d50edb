//! Where sessions are found, and when.

use std::fs;

use serde_json::json;

use super::{LOANS, copy, edit, project_with, rows, session};
use crate::support::{Home, column, write};

#[test]
fn sessions_of_every_era_are_found_and_other_tools_files_are_not() {
    let home = Home::new();
    write(
        &home.project.join("Agent_Memory/sessions/chat/status.yaml"),
        "phase: thinking\n",
    );
    fs::create_dir_all(session(&home, "team_empty")).unwrap();
    assert_eq!(home.teams(&[]), json!([]));

    for (folder, state, day) in [
        (
            "Agent_Memory/inst_20260112_001",
            "current_phase: Completed",
            "01-12",
        ),
        (
            "Agent_Memory/sessions/team_20260206_143022",
            "phase: aborted",
            "02-06",
        ),
        (
            "cagents-memory/sessions/org_plan_260501_001/sales",
            "phase: EXECUTING\npipeline_state: incomplete",
            "05-01",
        ),
        (
            "cagents-memory/sessions/anything",
            "pipeline_state: FINALIZED",
            "09-01",
        ),
    ] {
        write(
            &home.project.join(folder).join("status.yaml"),
            format!("{state}\ncreated_at: 2026-{day}\n"),
        );
    }
    let teams = home.teams(&[]);
    assert_eq!(
        column(&teams, "name"),
        [
            "anything",
            "org_plan_260501_001/sales",
            "team_20260206_143022",
            "inst_20260112_001"
        ]
    );
    assert_eq!(column(&teams, "state"), ["ended"; 4]);
}

#[test]
fn a_session_folder_opens_by_itself_wherever_it_is() {
    let (home, inside) = project_with("templated");
    copy("per-wave", session(&home, "team_other"));
    let outside = copy("logged", home.path.join("kept"));
    for (folder, name) in [(inside, LOANS), (outside, "kept")] {
        assert_eq!(
            column(&home.teams(&[folder.to_str().unwrap()]), "name"),
            [name]
        );
    }
    write(
        &home.project.join("status.yaml"),
        "phase: beta\nstate_history: []\n",
    );
    assert_eq!(column(&home.teams(&["."]), "name"), ["team_other", LOANS]);
}

#[test]
fn sessions_come_change_and_go_while_the_dashboard_runs() {
    let home = Home::new();
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("wavedeck");
    let folder = copy("templated", session(&home, LOANS));
    dashboard.wait_for_line(&["Renewal endpoint", "in progress"]);
    edit(
        &folder.join("workflow/work_items.yaml"),
        "in_progress",
        "complete",
    );
    dashboard.wait_for_line(&["Renewal endpoint", "completed"]);
    write(
        &folder.join("workflow/gate_validations/wave_0.yaml"),
        "gate_validation: {overall: PASS}\n",
    );
    dashboard.wait_for("GATE-0: PASS");

    edit(&folder.join("status.yaml"), "EXECUTING", "completed");
    dashboard.wait_for("ended");
    write(
        &folder.join("workflow/validation_report.yaml"),
        "overall: PASS\n",
    );
    dashboard.wait_for("Final validation");
    fs::remove_dir_all(home.project.join("cagents-memory")).unwrap();
    dashboard.wait_for_no("Renewal endpoint");
}

#[test]
fn five_hundred_old_sessions_are_all_listed_and_none_is_watched() {
    let (home, _) = project_with("templated");
    for number in 0..500 {
        let status = "pipeline_state: complete\ncreated_at: 2026-01-01\n";
        write(
            &session(&home, &format!("run_old_{number}")).join("status.yaml"),
            status,
        );
    }
    let teams = rows(&home.teams(&[]), "name state");
    assert_eq!(
        (teams.as_array().unwrap().len(), &teams[0]),
        (501, &json!([LOANS, "unknown"]))
    );

    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Renewal endpoint");
    edit(
        &session(&home, LOANS).join("workflow/work_items.yaml"),
        "Renewal endpoint",
        "Renewal route",
    );
    dashboard.wait_for("Renewal route");
    if cfg!(target_os = "linux") {
        let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", dashboard.pid())).unwrap();
        let details: String = descriptors
            .filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok())
            .collect();
        assert!(
            (1..40).contains(&details.matches("inotify wd").count()),
            "{details}"
        );
    }
}
