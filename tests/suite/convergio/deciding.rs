//! Decisions, through a stand-in for `plan-db.sh`.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Duration;

use serde_json::{Value, json};
use wavedeck::files::Program;

use super::stand_in::{AWKWARD_NOTE, Call, StandIn, execute, query, script};
use super::{DASHBOARD, database, library};
use crate::support::pty::{ENTER, ESC};
use crate::support::team::Team;
use crate::support::{Home, Ran, column, eventually};

/// Like the script at its worst: everything goes into SQL as it is, and success exits with 1.
pub fn plan_db(call: &Call) -> i32 {
    let sql = match call.arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["add-review", plan, name, verdict, "--suggestions", text] => format!(
            "INSERT INTO plan_reviews (plan_id, reviewer_agent, verdict, suggestions) VALUES ({plan}, '{name}', '{verdict}', '{text}')"
        ),
        ["add-review", plan, name, verdict, "--gaps", text, "--raw-report", report] => format!(
            "INSERT INTO plan_reviews (plan_id, reviewer_agent, verdict, gaps, raw_report) VALUES ({plan}, '{name}', '{verdict}', '{text}', '{report}')"
        ),
        ["validate-task", task, "1", "human", "--force", "--report", report] => format!(
            "UPDATE tasks SET status = 'done', validated_by = 'forced-admin', validated_at = datetime('now'),
             validation_report = '{report}' WHERE id = {task} AND lower(status) = 'submitted'"
        ),
        ["update-task", task, status, notes, "--output-data", data] if !notes.starts_with('-') => format!(
            "UPDATE tasks SET status = '{status}', notes = '{notes}', output_data = '{data}' WHERE id = {task}"
        ),
        ["cancel-task", task, _reason] => format!("UPDATE tasks SET status = 'cancelled' WHERE id = {task}"),
        ["validate-wave", wave] => format!("UPDATE waves SET status = 'done' WHERE id = {wave}"),
        ["update-wave", wave, status] => format!("UPDATE waves SET status = '{status}' WHERE id = {wave}"),
        _ => panic!("plan-db.sh has no such command: {:?}", call.arguments),
    };
    execute(&call.home.join(".claude/data/dashboard.db"), &sql);
    1
}

pub fn installed(home: &Home) -> StandIn {
    StandIn::at(home, &home.claude.join("scripts/plan-db.sh"))
}

pub fn run(home: &Home, arguments: &[&str]) -> Ran {
    installed(home).serve(&mut home.command(arguments), plan_db)
}

pub fn decide(home: &Home, arguments: &[&str]) -> Ran {
    run(home, &[&["decide"], arguments].concat())
}

pub fn plan(home: &Home) -> String {
    column(&home.status()["requests"], "id").remove(0)
}

fn kept_note() -> String {
    AWKWARD_NOTE.replace('\'', "’").replace('\n', " ")
}

const LAST_REVIEW: &str = "SELECT concat_ws('/', plan_id, reviewer_agent, verdict, suggestions, gaps) FROM plan_reviews ORDER BY id DESC";

#[test]
fn an_approval_is_done_once_its_row_is_there_and_the_lead_is_told() {
    let home = library();
    let team = Team::new(&home);
    assert!(
        decide(&home, &[&plan(&home), "approve", "--note", AWKWARD_NOTE])
            .ok()
            .starts_with("done: approved")
    );
    assert_eq!(
        query(&database(&home), LAST_REVIEW),
        format!(
            "2/user-approval/APPROVED/Approved by a human: {}",
            kept_note()
        )
    );
    assert_eq!(home.status()["requests"], json!([]));
    assert!(column(&team.mail("team-lead"), "text")[0].contains("approved the plan \"Fines\""));
}

#[test]
fn a_plan_that_was_sent_back_returns_when_it_is_revised() {
    let home = library();
    let first = plan(&home);
    decide(&home, &[&first, "reject", "--note", "Add refunds"]).ok();
    let review = query(&database(&home), LAST_REVIEW);
    assert!(
        review.starts_with("2/human/NEEDS_REVISION/") && review.ends_with(": Add refunds"),
        "{review}"
    );
    let team = home.status();
    assert_eq!(
        (&team["requests"], &team["gates"][0]["id"]),
        (&json!([]), &json!("plan-2"))
    );

    execute(
        &database(&home),
        "INSERT INTO tasks (wave_id_fk, task_id, title) VALUES (21, 'T1-02', 'Refunds')",
    );
    assert_ne!(plan(&home), first);
    decide(&home, &[&plan(&home), "reject", "--note", "No"]).ok();
    decide(&home, &["plan-2", "pass"]).ok();
    assert!(query(&database(&home), LAST_REVIEW).starts_with("2/user-approval/APPROVED"));
}

#[test]
fn a_version_that_is_only_in_a_reviews_words_leaves_the_plan_waiting() {
    let home = library();
    decide(&home, &[&plan(&home), "reject", "--note", "No"]).ok();
    execute(
        &database(&home),
        "UPDATE plan_reviews SET gaps = gaps || raw_report, raw_report = '' WHERE reviewer_agent = 'human'",
    );
    assert_eq!(column(&home.status()["requests"], "title"), ["Fines"]);
}

#[test]
fn a_task_is_passed_or_sent_back_and_its_note_stays_text() {
    let home = library();
    let row = || {
        query(
            &database(&home),
            "SELECT concat_ws('/', status, validated_by, notes) FROM tasks WHERE id = 103",
        )
    };
    assert!(
        decide(&home, &["thor-P1-T2-01", "fail", "--note", AWKWARD_NOTE])
            .ok()
            .starts_with("done")
    );
    assert_eq!(
        row(),
        format!("in_progress/Rejected by a human: {}", kept_note())
    );
    decide(&home, &["thor-P1-T2-01", "pass"]).fails(1, "submitted again");

    execute(
        &database(&home),
        "UPDATE tasks SET status = 'submitted', notes = 'mended' WHERE id = 103",
    );
    assert!(
        decide(&home, &["thor-P1-T2-01", "pass", "--note", AWKWARD_NOTE])
            .ok()
            .starts_with("done")
    );
    assert_eq!(row(), "done/forced-admin/mended");
    let report: Value = serde_json::from_str(&query(
        &database(&home),
        "SELECT validation_report FROM tasks WHERE id = 103",
    ))
    .unwrap();
    assert_eq!(
        report,
        json!({"note": format!("Approved by a human: {}", kept_note())})
    );
    decide(&home, &["thor-P1-T1-01", "pass"]).fails(1, "keeps the validation");
}

#[test]
fn a_wave_takes_a_verdict_only_when_its_tasks_are_done() {
    let home = library();
    let status = || query(&database(&home), "SELECT status FROM waves WHERE id = 11");
    decide(&home, &["thor-P1-W2", "pass"]).fails(1, "their own gates first");
    decide(&home, &["thor-P1-W1", "fail", "--note", "Not yet"]).ok();
    assert_eq!(status(), "blocked");
    assert!(
        decide(&home, &["thor-P1-W1", "pass"])
            .ok()
            .contains("Nothing was merged")
    );
    assert_eq!(status(), "done");
}

#[test]
fn a_script_that_says_ok_and_does_nothing_has_failed() {
    let home = library();
    let mut command = home.command(&["decide", &plan(&home), "approve"]);
    installed(&home)
        .serve(&mut command, |_| 0)
        .fails(1, "did not take effect; it said [OK]");
    assert_eq!(column(&home.status()["requests"], "title"), ["Fines"]);
}

#[test]
fn nothing_in_the_project_is_run_and_the_command_is_given_instead() {
    let home = library();
    let tools = home.project.join("node_modules/.bin");
    let inside = StandIn::at(&home, &tools.join("plan-db.sh"));
    let [bin, linked, scripts] =
        ["bin", "linked", ".claude/scripts"].map(|name| home.path.join(name));
    symlink(&tools, &linked).unwrap();
    // This one leads out again, but an agent could point it anywhere.
    script(&home.path.join("elsewhere.sh"), "exit 0");
    symlink(home.path.join("elsewhere.sh"), home.project.join("hop")).unwrap();
    for (folder, target) in [
        (&bin, tools.join("plan-db.sh")),
        (&scripts, home.project.join("hop")),
    ] {
        fs::create_dir(folder).unwrap();
        symlink(target, folder.join("plan-db.sh")).unwrap();
    }
    let search = format!(
        "node_modules/.bin::{}:{}:{}",
        tools.display(),
        linked.display(),
        bin.display()
    );
    let mut command = home.command(&["decide", &plan(&home), "approve"]);
    inside
        .serve(command.env("PATH", &search), |_| 0)
        .fails(1, "inside the project");
    assert!(!inside.was_called());
    let request = home.status()["requests"][0].take();
    assert_eq!(request["held"], false);
    assert!(
        request["body"]
            .as_str()
            .unwrap()
            .contains("`plan-db.sh add-review 2 user-approval APPROVED")
    );

    // Nor can the script itself find anything there.
    fs::remove_file(bin.join("plan-db.sh")).unwrap();
    let act = |call: &Call| {
        assert_eq!(call.search, bin.to_str().unwrap());
        assert!(!call.folder.starts_with(&home.project));
        plan_db(call)
    };
    StandIn::at(&home, &bin.join("plan-db.sh"))
        .serve(&mut command, act)
        .ok();
}

#[test]
fn the_script_runs_only_against_the_database_that_is_shown() {
    let home = library();
    for (folder, is_reachable) in [("other/.claude", true), ("profile", false)] {
        let claude = home.path.join(folder);
        execute(&claude.join("data/dashboard.db"), DASHBOARD);
        let mut command = home.command(&[
            "decide",
            "thor-P1-W1",
            "pass",
            "--claude-dir",
            claude.to_str().unwrap(),
        ]);
        let ran =
            StandIn::at(&home, &claude.join("scripts/plan-db.sh")).serve(&mut command, plan_db);
        if is_reachable {
            assert!(ran.ok().starts_with("done"));
        } else {
            ran.fails(1, "this is another database");
        }
        assert_eq!(
            query(&database(&home), "SELECT status FROM waves WHERE id = 11"),
            "merging"
        );
    }
}

#[test]
fn a_command_that_hangs_is_stopped() {
    let home = Home::new();
    script(&home.path.join("bin/hang"), "while :; do :; done");
    let mut program = Program::find("hang", Some(home.path.join("bin")), &home.project).unwrap();
    program.deadline = Duration::from_millis(50);
    let said = eventually_started(&program, &home);
    assert!(said.contains("stopped after 50ms"), "{said}");
}

/// A script is busy for a moment if another test forked while it was being written.
fn eventually_started(program: &Program, home: &Home) -> String {
    crate::support::eventually("a start", || program.run(&["now"], &home.path).ok())
}

#[test]
fn a_slow_command_delays_neither_the_board_nor_another_decision() {
    let home = library();
    let team = Team::new(&home);
    let stand_in = installed(&home);
    let mut dashboard = home.supervise();
    dashboard.open_request("Fines");
    dashboard.decide("a", "Fines");
    eventually("the command", || stand_in.was_called().then_some(()));

    team.task(1, "Made meanwhile", "pending", None, &[]);
    dashboard.press(&format!("{ESC}{ESC}"));
    dashboard.wait_for("Made meanwhile");
    dashboard.press(&format!("Mcarry on{ENTER}"));
    eventually("the message", || team.mail("api").get(0).map(drop));
    assert!(!dashboard.bytes().contains("done: approved"));

    stand_in.answer(plan_db);
    dashboard.wait_for("done: approved");
}
