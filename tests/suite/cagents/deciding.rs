//! Verdicts, answers and signals, by the bytes that result.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{edit, project_with};
use crate::support::team::{SESSION, Team};
use crate::support::{Home, append, column, read_json, snapshot, write};

/// The names of the files in `signals/`, all of which must be empty.
fn signals(session: &Path) -> Vec<String> {
    let files = snapshot(&session.join("signals"));
    assert!(files.iter().all(|(_, bytes)| bytes.is_empty()));
    files
        .iter()
        .map(|(path, _)| path.file_name().unwrap().to_string_lossy().into_owned())
        .collect()
}

fn stages(home: &Home) -> Vec<String> {
    column(&home.log(&["--grep", "asked the team"]), "mark")
}

#[test]
fn a_verdict_completes_the_native_gate_or_else_goes_to_the_lead() {
    let (home, folder) = project_with("templated");
    home.run(&["decide", "gate-0", "pass"])
        .fails(1, "only the lead can act on this");
    let team = Team::new(&home);
    team.task(2, "GATE-0: Tables agreed", "pending", None, &[]);
    let before = snapshot(&folder);

    home.run(&["decide", "gate-0", "pass"]).ok();
    assert_eq!(read_json(&team.task_file(2))["status"], "completed");
    let said = home
        .run(&[
            "decide",
            "gate-1",
            "fail",
            "--note",
            "The date is a day out",
        ])
        .ok();
    assert!(
        said.starts_with("queued") && said.contains("up to the lead"),
        "{said}"
    );
    let mail = column(&team.mail("team-lead"), "text");
    assert!(
        mail[0].contains("passed \"GATE-0") && mail[1].contains("The date is a day out"),
        "{mail:?}"
    );
    assert_eq!(
        column(&home.status()["gates"], "status"),
        ["passed", "pending"]
    );
    assert_eq!(snapshot(&folder), before);
}

#[test]
fn an_answer_reaches_the_lead_once_and_a_reworded_escalation_is_asked_again() {
    let (home, folder) = project_with("per-wave");
    let team = Team::new(&home);
    let (request, before) = (home.request("no author"), snapshot(&folder));
    assert!(
        home.decide(&request, &["answer", "--note", "Import them as anonymous"])
            .ok()
            .starts_with("queued")
    );
    home.decide(&request, &["defer"])
        .fails(1, "already been answered");
    let mail = column(&team.mail("team-lead"), "text");
    assert!(
        matches!(&mail[..], [text] if text.contains("no author") && text.ends_with("as anonymous")),
        "{mail:?}"
    );
    assert_eq!(
        (snapshot(&folder), home.status()["requests"].take()),
        (before, json!([]))
    );

    edit(
        &folder.join("outputs/strategic/strategic_brief.yaml"),
        "A third",
        "Half",
    );
    assert_ne!(home.request("Half")["id"], request["id"]);
}

#[test]
fn a_signal_is_only_recorded_until_the_run_obeys_it() {
    let (home, folder) = project_with("per-wave");
    let status = folder.join("status.yaml");
    // A time that is left from an earlier pause shows nothing about this one.
    append(&status, "paused_at: 2026-08-04T13:05:00Z\n");
    let said = home.run(&["pause", "all"]).ok();
    assert!(
        said.starts_with("recorded") && said.contains("/team is not instructed to look"),
        "{said}"
    );
    assert_eq!(
        (signals(&folder), stages(&home)),
        (vec!["PAUSE".to_owned()], vec!["recorded".to_owned()])
    );
    assert_eq!(home.status()["signal"], "pause");

    let dashboard = home.dashboard(&[]);
    dashboard.wait_for_line(&["asked the team to pause", "recorded"]);
    edit(&status, "EXECUTING", "paused");
    dashboard.wait_for_line(&["asked the team to pause", "done"]);

    home.run(&["resume", "all"]).ok();
    assert_eq!(signals(&folder), ["PAUSE", "RESUME"]);
    dashboard.wait_for_line(&["asked the team to resume", "recorded"]);
    fs::remove_dir_all(folder.join("signals")).unwrap();
    edit(&status, ": paused", ": EXECUTING");
    dashboard.wait_for_line(&["asked the team to resume", "done"]);

    home.run(&["shutdown", "all", "--yes"]).ok();
    assert_eq!(signals(&folder), ["STOP"]);
    dashboard.wait_for_line(&["asked the team to stop", "recorded"]);
    home.run(&["pause", "all"])
        .fails(1, "already been asked to stop");
    edit(&status, "EXECUTING", "incomplete");
    dashboard.wait_for_line(&["asked the team to stop", "done"]);
    home.run(&["pause", "all"]).fails(1, "has ended");
}

#[test]
fn a_stop_that_the_run_ignored_has_failed() {
    let (home, folder) = project_with("per-wave");
    let team = Team::new(&home);
    write(&folder.join("session.sdk_id"), SESSION);
    home.run(&["shutdown", "all", "--yes"]).ok();
    assert!(column(&team.mail("team-lead"), "text")[0].ends_with("asks you to stop the run."));
    edit(&folder.join("status.yaml"), "EXECUTING", "VALIDATED");
    assert_eq!(stages(&home), ["failed"]);
}

#[test]
fn a_new_pause_takes_away_a_resume_that_was_never_taken_up() {
    let (home, folder) = project_with("per-wave");
    for verb in ["pause", "resume", "pause"] {
        _ = home.run(&[verb, "all"]).ok();
    }
    assert_eq!(signals(&folder), ["PAUSE"]);
    assert_eq!(stages(&home), ["recorded"; 3]);
}

#[test]
fn no_signal_is_written_through_a_link() {
    let (home, folder) = project_with("per-wave");
    let outside = home.path.join("outside");
    fs::create_dir(&outside).unwrap();
    std::os::unix::fs::symlink(&outside, folder.join("signals")).unwrap();
    home.run(&["pause", "all"]).fails(1, "is a link");
    assert_eq!(snapshot(&outside), []);
}

#[test]
fn the_leads_clean_up_does_not_pass_a_gate_that_failed_its_review() {
    let (home, folder) = project_with("templated");
    write(
        &folder.join("workflow/gate_validations/wave_0.yaml"),
        "overall: FAIL\n",
    );
    let team = Team::new(&home);
    team.task(2, "GATE-0: Tables agreed", "completed", None, &[]);
    assert_eq!(home.status()["gates"][0]["status"], "failed");
    home.run(&["decide", "gate-0", "pass"]).ok();
    assert_eq!(home.status()["gates"][0]["status"], "passed");
}
