//! How a run's pause, failure and end are told.

use super::{facts, project_with};
use crate::support::{Home, append, write};

#[test]
fn what_version_8_appends_outranks_its_phase_and_it_takes_no_signal() {
    let home = Home::new();
    let folder = home.project.join("Agent_Memory/inst_20260112_001");
    let status = folder.join("status.yaml");
    write(&status, "current_phase: planning\nstatus: active\n");
    assert_eq!(facts(&home.status(), "state"), ["planning"]);
    assert_eq!(facts(&home.status(), "Read-only").len(), 1);
    assert_ne!(home.run(&["pause", "all"]).code, 0);
    assert!(!folder.join("signals").exists());

    for (lines, state) in [
        ("status: \"paused\"\n", "paused"),
        ("status: \"active\"\n", "planning"),
        ("final_status: \"failed\"\nerror: \"No disk\"\n", "failed"),
    ] {
        append(&status, lines);
        assert_eq!(facts(&home.status(), "state"), [state]);
    }
    let team = home.status();
    assert_eq!(team["state"], "ended");
    assert_eq!(facts(&team, "error"), ["No disk"]);
}

#[test]
fn a_run_is_a_success_only_once_a_reviewer_has_validated_it() {
    let (home, folder) = project_with("per-wave");
    let report = folder.join("validation/validation_report.yaml");
    let is_shown_as_abandoned = || {
        let team = home.status();
        let state = facts(&team, "state")[0];
        state.starts_with("ended, not validated, with ") && facts(&team, "result").is_empty()
    };
    for claim in [
        "final_status: success",
        "phase: completed",
        "pipeline_state: VALIDATED",
    ] {
        write(
            &folder.join("status.yaml"),
            format!("{claim}\nresult: success\n"),
        );
        assert!(is_shown_as_abandoned(), "{claim}");
    }
    write(
        &report,
        "overall_status: PASS\ngenerated_by: verify-completion-hook-safety-net\n",
    );
    assert!(is_shown_as_abandoned());

    std::fs::remove_file(report).unwrap();
    for place in ["workflow", "validation", "outputs/final"] {
        let report = folder.join(place).join("validation_report.yaml");
        write(&report, "overall_status: PASS\n");
        let team = home.status();
        assert_eq!(
            [facts(&team, "state"), facts(&team, "result")],
            [["validated"], ["success"]],
            "{place}"
        );
        std::fs::remove_file(report).unwrap();
    }
}
