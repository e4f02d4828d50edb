//! Work that was failed, blocked or cancelled, and verdicts that Convergio undoes.

use serde_json::{Value, json};

use super::deciding::{decide, installed, plan, plan_db, run};
use super::stand_in::{execute, query};
use super::starting::task;
use super::{database, library, table};
use crate::support::team::Team;
use crate::support::{Home, column, eventually, write};

/// The one column beyond the plan that `plan-db.sh get-context` selects for an open task.
fn output_data(home: &Home, id: u32) -> Value {
    let sql = format!("SELECT output_data FROM tasks WHERE id = {id}");
    serde_json::from_str(&query(&database(home), &sql)).unwrap()
}

fn block(home: &Home) {
    execute(
        &database(home),
        "UPDATE tasks SET status = 'blocked', notes = 'Which desk takes returns?' WHERE id = 104",
    );
}

fn overruled(home: &Home) -> Vec<String> {
    let mut texts = column(&home.status()["alerts"], "text");
    texts.retain(|text| text.contains("undone"));
    texts
}

#[test]
fn a_teammates_completed_task_is_not_completed_until_convergio_says_so() {
    let home = library();
    let team = Team::new(&home);
    team.task(1, "T2-01: Lend a book", "completed", Some("api"), &[]);
    team.task(2, "T3-01: Overdue letter", "pending", Some("ui"), &[]);
    execute(&database(&home), "DELETE FROM tasks WHERE id IN (104, 106)");
    assert_eq!(task(&home, "1")["status"], "in_review");

    decide(
        &home,
        &["thor-P1-T2-01", "fail", "--note", "It needs a test"],
    )
    .ok();
    assert_eq!(task(&home, "1")["status"], "in_progress");
    assert_eq!(task(&home, "2")["status"], "blocked");
    for name in ["api", "team-lead"] {
        assert!(column(&team.mail(name), "text")[0].ends_with("It needs a test"));
    }
    assert_eq!(
        output_data(&home, 103),
        json!({"table": "loans", "human_feedback": "Rejected by a human: It needs a test"})
    );

    execute(
        &database(&home),
        "UPDATE tasks SET status = 'done' WHERE id = 103; UPDATE waves SET status = 'done' WHERE id < 13",
    );
    assert_eq!(task(&home, "1")["status"], "completed");
    assert_eq!(task(&home, "2")["status"], "pending");
}

#[test]
fn a_blocked_task_asks_for_the_person_and_its_owner_gets_the_answer() {
    let home = library();
    let team = Team::new(&home);
    team.task(1, "T2-02: Return a book", "in_progress", Some("api"), &[]);
    block(&home);
    installed(&home);
    let request = home.held("Which desk takes returns?");
    assert_eq!(request["holds_up"], json!(["P1-T3-01"]));
    assert_eq!(task(&home, "1")["status"], "blocked");

    let id = request["id"].as_str().unwrap();
    assert!(decide(&home, &[id, "defer"]).ok().contains("stays blocked"));
    decide(&home, &[id, "answer", "--note", "The front one"]).ok();
    assert_eq!(
        output_data(&home, 104)["human_feedback"],
        "Reopened by a human: The front one"
    );
    assert!(column(&team.mail("api"), "text")[1].ends_with("The front one"));
    assert_eq!(column(&home.status()["requests"], "title"), ["Fines"]);

    block(&home);
    decide(&home, &[id, "2"]).ok();
    assert_eq!(task(&home, "1")["status"], "cancelled");
}

#[test]
fn a_task_is_cancelled_or_reopened_through_the_script() {
    let home = library();
    let status = || query(&database(&home), "SELECT status FROM tasks WHERE id = 104");
    run(&home, &["task", "P1-T3-01", "--reopen"]).fails(1, "still open");
    block(&home);
    assert!(
        run(&home, &["task", "P1-T2-02", "--reopen"])
            .ok()
            .starts_with("done: reopened")
    );
    assert_eq!(status(), "pending");

    let team = Team::new(&home);
    team.task(1, "T2-02: Return a book", "in_progress", Some("api"), &[]);
    team.task(2, "Dust the shelves", "pending", None, &[]);
    run(&home, &["task", "2", "--cancel"]).fails(1, "cannot be cancelled");
    run(&home, &["task", "1", "--cancel"]).ok();
    assert_eq!(status(), "cancelled");
    assert!(column(&team.mail("api"), "text")[0].ends_with("Do no more work on it."));
    run(&home, &["task", "1", "--cancel"]).fails(1, "already completed or cancelled");

    run(&home, &["task", "1", "--reopen", "--owner", "ui"]).ok();
    assert_eq!(status(), "pending");
    assert_eq!(task(&home, "1")["owner"], "ui");

    execute(
        &database(&home),
        "UPDATE waves SET status = 'done' WHERE id = 11",
    );
    run(&home, &["task", "P1-T1-01", "--reopen"]).fails(1, "would not run the task again");
}

#[test]
fn a_task_is_cancelled_from_the_dashboard_after_a_confirmation() {
    let home = library();
    let stand_in = installed(&home);
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("Return a book");
    dashboard.press("3g");
    dashboard.decide("X", "Cancel P1-T2-02 Return a book?");
    dashboard.press_alone("y");
    eventually("the command", || stand_in.was_called().then_some(()));
    stand_in.answer(plan_db);
    dashboard.wait_for("done: cancelled");
    assert_eq!(task(&home, "P1-T2-02")["status"], "cancelled");
}

#[test]
fn the_person_is_told_when_a_failed_wave_is_put_back_even_in_a_later_run() {
    let home = library();
    let team = Team::new(&home);
    team.task(1, "T1-01: Loan table", "completed", Some("api"), &[]);
    decide(&home, &["thor-P1-W1", "fail", "--note", "No index"]).ok();
    assert!(column(&team.mail("api"), "text")[0].ends_with("No index"));
    assert_eq!(overruled(&home), [""; 0]);

    // `plan-db.sh sync` recounts the wave's tasks, and a trigger then sets its status.
    execute(
        &database(&home),
        "UPDATE waves SET status = 'merging' WHERE id = 11",
    );
    let told = "Your verdict was undone: you failed Thor: W1 of Loans, \
                and its framework has made it ready with no new work";
    assert_eq!(overruled(&home), [told]);
    for folder in ["teams", "tasks"] {
        std::fs::remove_dir_all(home.claude.join(folder)).unwrap();
    }
    assert_eq!(overruled(&home), [told]);

    execute(
        &database(&home),
        "UPDATE tasks SET completed_at = datetime('now') WHERE id = 101",
    );
    assert_eq!(overruled(&home), [""; 0]);
}

#[test]
fn the_person_is_told_when_failed_work_is_stamped_without_a_review() {
    let home = library();
    decide(&home, &["thor-P1-T2-01", "fail", "--note", "No"]).ok();
    execute(
        &database(&home),
        "UPDATE tasks SET status = 'submitted', completed_at = datetime('now') WHERE id = 103",
    );
    assert_eq!(overruled(&home), [""; 0]);

    execute(
        &database(&home),
        "UPDATE tasks SET status = 'done', validated_by = 'thor', validated_at = completed_at WHERE wave_id_fk = 12;
         UPDATE waves SET status = 'done' WHERE id = 12",
    );
    let submission = json!({
        "timestamp": "2026-03-01T11:00:00Z", "plan_id": 1, "wave_id": "W2", "task_id": "T2-01", "validated_by": "plan-db-safe-pow",
    });
    write(
        &home.claude.join("data/thor-audit.jsonl"),
        format!("{submission}\n{submission}\n"),
    );
    assert!(overruled(&home)[0].ends_with("passed the new work unreviewed"));
}

#[test]
fn the_person_is_told_when_a_plan_that_was_sent_back_is_started() {
    let home = library();
    decide(&home, &[&plan(&home), "reject", "--note", "No"]).ok();
    execute(
        &database(&home),
        "UPDATE plans SET status = 'doing' WHERE id = 2",
    );
    assert_eq!(
        table(&home.status()["alerts"], "kind"),
        json!([["overruled"]])
    );
}
