//! Convergio's `dashboard.db`, as it is shown.

pub mod deciding;
pub mod stand_in;
mod starting;
mod stopping;

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::{Value, json};
use wavedeck::files::{ChangedPaths, Database};

use self::stand_in::execute;
use crate::support::team::Team;
use crate::support::{Home, column, eventually, fields, snapshot, write};

const DASHBOARD: &str = include_str!("../fixtures/convergio/dashboard.sql");

fn database(home: &Home) -> PathBuf {
    home.claude.join("data/dashboard.db")
}

fn library() -> Home {
    let home = Home::new();
    execute(&database(&home), DASHBOARD);
    home
}

pub fn table(rows: &Value, names: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| fields(row, names))
        .collect()
}

#[test]
fn the_open_plans_of_this_project_are_one_board() {
    let team = library().status();
    assert_eq!(
        fields(&team, "sources problems message_count"),
        json!([["convergio"], [], 2])
    );
    assert_eq!(
        table(&team["tasks"], "id status owner wave waiting_on"),
        json!([
            ["P1-T1-01", "completed", "ada", 1, []],
            ["P1-T1-02", "completed", "ada", 1, []],
            ["P1-T2-01", "in_review", "claude", 2, []],
            ["P1-T2-02", "in_progress", "ben", 2, []],
            ["P1-T3-01", "blocked", null, 3, ["P1-T2-01", "P1-T2-02"]],
            ["P1-T3-01.106", "cancelled", null, 3, []],
            ["P2-T1-01", "pending", null, 4, []],
        ])
    );
    assert_eq!(
        fields(&team["tasks"][2], "files criteria"),
        json!([["desk.rs", "loan.rs"], ["a loan is stored"]])
    );
    assert_eq!(
        column(&team["waves"], "name"),
        [
            "Loans: Records",
            "Loans: Desk",
            "Loans: Reminders",
            "Fines: Rates"
        ]
    );
    assert_eq!(
        table(&team["members"], "name worktree"),
        json!([["ada", null], ["ben", "~/loans-w2"], ["claude", null]])
    );
    assert_eq!(
        table(&team["requests"], "kind title"),
        json!([["plan", "Fines"]])
    );
    assert!(
        column(&team["requests"], "body")[0]
            .contains("challenger asked for changes to it: Nothing on refunds")
    );
}

#[test]
fn thors_stamp_on_a_waves_last_submission_is_no_review() {
    assert_eq!(
        table(&library().status()["gates"], "id status wave unreviewed"),
        json!([
            ["thor-P1-T1-01", "passed", 1, true],
            ["thor-P1-T1-02", "passed", 1, false],
            ["thor-P1-W1", "ready", 1, true],
            ["thor-P1-T2-01", "ready", 2, false],
            ["thor-P1-W2", "pending", 2, false],
            ["thor-P1-W3", "pending", 3, false],
            ["thor-P2-W1", "pending", 4, false],
        ])
    );
}

#[test]
fn a_stamp_stays_unreviewed_when_another_task_is_sent_back() {
    let home = library();
    for (change, is_unreviewed) in [
        (
            "validated_at = '2026-03-01 10:30:01', validated_by = 'thor', status = 'in_progress' WHERE id = 102",
            true,
        ),
        (
            "completed_at = '2026-03-01 11:00:00', status = 'submitted' WHERE id = 102",
            true,
        ),
        ("validated_at = '2026-03-01 10:20:00' WHERE id = 101", false),
    ] {
        execute(&database(&home), &format!("UPDATE tasks SET {change}"));
        assert_eq!(
            fields(&home.status()["gates"][0], "id unreviewed"),
            json!(["thor-P1-T1-01", is_unreviewed]),
            "{change}"
        );
    }
}

#[test]
fn a_lone_stamp_is_known_by_the_submission_in_the_audit_log() {
    let home = library();
    let again = "completed_at = '2026-03-01 11:00:00', validated_at = NULL, status = 'submitted'";
    execute(
        &database(&home),
        &format!("UPDATE tasks SET {again} WHERE id = 102"),
    );
    for (plan, by, second, is_unreviewed) in [
        (1, "plan-db-safe-pow", 0, true),
        (1, "plan-db-safe-pow", 2, true),
        (1, "plan-db-safe-pow", 9, false),
        (2, "plan-db-safe-pow", 0, false),
        (1, "thor", 1, false),
    ] {
        let time = format!("2026-03-01T10:30:0{second}Z");
        let submission =
            json!({"timestamp": time, "plan_id": plan, "wave_id": "W1", "validated_by": by});
        write(
            &home.claude.join("data/thor-audit.jsonl"),
            format!("{submission}\n\n"),
        );
        assert_eq!(
            fields(&home.status()["gates"][0], "id unreviewed"),
            json!(["thor-P1-T1-01", is_unreviewed])
        );
    }
}

#[test]
fn a_worktree_shows_its_plan_and_another_project_shows_nothing() {
    let home = library();
    for (folder, plans) in [("loans", 1), ("loans-w2", 1), ("kitchen", 0)] {
        let there = Home::at(&home.path, folder);
        fs::create_dir(&there.project).unwrap();
        assert_eq!(
            column(&there.teams(&[]), "requests"),
            vec!["[]"; plans],
            "{folder}"
        );
    }
}

#[test]
fn a_teammates_task_is_the_plans_task() {
    let home = library();
    Team::new(&home).task(7, "T2-02: Return a book", "in_progress", Some("api"), &[]);
    let team = home.status();
    assert_eq!(team["sources"], json!(["claude-code", "convergio"]));
    assert_eq!(column(&team["tasks"], "id").len(), 7);
    assert_eq!(fields(&team["tasks"][0], "id wave"), json!(["7", 2]));
}

#[test]
fn other_schemas_are_read_and_another_tools_database_is_ignored() {
    let home = Home::new();
    execute(
        &database(&home),
        "CREATE TABLE projects (title); CREATE TABLE widgets (id); INSERT INTO projects VALUES ('x');",
    );
    assert_eq!(home.teams(&[]), json!([]));
    write(&database(&home), "not a database, and not Convergio's");
    assert_eq!(home.teams(&[]), json!([]));
    write(&home.claude.join("scripts/plan-db.sh"), "");
    assert!(column(&home.status()["problems"], "text")[0].contains("not a database"));

    fs::remove_file(database(&home)).unwrap();
    execute(
        &database(&home),
        "CREATE TABLE projects AS SELECT 'p' id, '~/project' path;
         CREATE TABLE plans AS SELECT 1 id, 'p' project_id, 'Old' plan_name, 'done' status;
         CREATE TABLE waves AS SELECT 5 id, 1 plan_id;",
    );
    assert_eq!(fields(&home.status(), "tasks problems"), json!([[], []]));
    execute(
        &database(&home),
        r#"CREATE TABLE tasks AS SELECT 9 id, 5 wave_id, 'Dust' title, '["a.rs"]' files"#,
    );
    assert_eq!(
        table(&home.status()["tasks"], "id title files"),
        json!([["P1-task9", "Dust", ["a.rs"]]])
    );
}

#[test]
fn watching_follows_the_log_of_a_writer_that_stays_and_leaves_no_file() {
    let home = library();
    let data = home.claude.join("data");
    let before = snapshot(&data);
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Return a book");
    assert!(snapshot(&data) == before);

    let writer = Connection::open(database(&home)).unwrap();
    writer
        .execute_batch("UPDATE tasks SET title = 'Take it back' WHERE id = 104")
        .unwrap();
    dashboard.wait_for("Take it back");
    writer
        .execute_batch("BEGIN; UPDATE tasks SET title = 'Uncommitted' WHERE id = 104")
        .unwrap();
    assert_eq!(home.status()["tasks"][3]["title"], "Take it back");
    drop(writer);
    for round in 0..30 {
        execute(
            &database(&home),
            &format!("UPDATE tasks SET title = 'Round {round}.' WHERE id = 104"),
        );
    }
    dashboard.wait_for("Round 29.");
    assert_eq!(fs::read_dir(data).unwrap().count(), 1);
}

#[test]
fn reading_a_database_is_no_reason_to_read_it_again() {
    for padding in [0, 33 << 20] {
        let home = library();
        execute(
            &database(&home),
            &format!("CREATE TABLE padding AS SELECT zeroblob({padding})"),
        );
        let writer = Connection::open(database(&home)).unwrap();
        writer
            .execute_batch("DELETE FROM projects WHERE id = 'garden'")
            .unwrap();
        let (mut kept, hint) = (
            Database::new(database(&home)),
            ChangedPaths::at([database(&home)]),
        );
        eventually("rest", || {
            (!kept.refresh(&hint, |tables| {
                tables.rows("projects", "", [], |_| Some(()))
            }))
            .then_some(())
        });
        assert_eq!((kept.value, kept.fault), (Some(vec![()]), None));
    }
}

#[test]
fn the_audit_log_says_who_forced_a_pass() {
    let home = library();
    let lines = "{\"event\":\"forced_validation\",\"task_db_id\":102,\"validated_by\":\"cleo\"}\r\n{\"event\":\"forced_validation\",\n";
    write(&home.claude.join("data/thor-audit.jsonl"), lines);
    assert_eq!(column(&home.status()["problems"], "line"), ["2"]);
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("Thor");
    dashboard.press("4jj\r");
    dashboard.wait_for("cleo (forced)");
}

#[test]
fn a_read_never_sees_half_a_transaction() {
    let home = library();
    let path = database(&home);
    execute(
        &path,
        "CREATE TABLE pages AS SELECT 0 round, zeroblob(3000) filler FROM tasks, plans",
    );
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..20 {
                let rounds =
                    "UPDATE pages SET round = round + 1; PRAGMA wal_checkpoint; ".repeat(5);
                execute(&path, &format!("PRAGMA synchronous = OFF; {rounds}"));
            }
        });
        let mut kept = Database::new(path.clone());
        loop {
            let is_last = writer.is_finished();
            let read = kept
                .reread(|tables| tables.rows("pages", "", [], |row| row.integer::<u32>("round")));
            let rounds = read.unwrap();
            assert_eq!(*rounds, [if is_last { 100 } else { rounds[0] }; 32]);
            if is_last {
                break;
            }
        }
    });
}
