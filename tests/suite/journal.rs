//! The journal.

use std::os::unix::fs::PermissionsExt;

use rusqlite::Connection;

use crate::support::team::{NAME, Team};
use crate::support::{Home, column, eventually, write};

#[test]
fn it_keeps_what_the_client_deletes_and_every_decision() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.post("ui", "api", "only ever in an inbox");
    write(
        &home.bus(),
        "{\"from\":\"api\",\"type\":\"blocked\",\"task_id\":\"t9\",\"text\":\"the bus keeps itself\"}\n",
    );
    let mut dashboard = home.supervise();
    let mut hook = team.propose("api", "# Cart");
    dashboard.wait_for("PLAN");
    dashboard.reject("add tests");
    hook.reply();
    team.conclude("api", &hook, Some("add tests"));
    dashboard.wait_for_line(&["rejected the plan", "seen"]);
    team.delete_folder();
    dashboard.wait_for_no("   plan review on");
    dashboard.quit();

    assert_eq!(home.journal_rows("SELECT name FROM runs"), [NAME]);
    assert_eq!(
        home.journal_rows("SELECT title || ' ' || status FROM tasks"),
        ["Schema completed"]
    );
    assert_eq!(
        home.journal_rows("SELECT name FROM members ORDER BY name"),
        ["api", "team-lead", "ui"]
    );
    assert_eq!(
        home.journal_rows("SELECT text FROM messages"),
        ["only ever in an inbox"]
    );
    assert_eq!(
        home.journal_rows("SELECT body FROM requests WHERE closed IS NOT NULL"),
        ["# Cart"]
    );
    assert_eq!(
        home.journal_rows("SELECT concat_ws('|', shown, choice, note, stage) FROM decisions"),
        ["# Cart|reject|add tests|seen"]
    );
    assert_eq!(
        home.journal_file().metadata().unwrap().permissions().mode() & 0o077,
        0
    );
}

#[test]
fn one_from_a_newer_release_is_left_alone_and_decisions_still_work() {
    let home = Home::new();
    let team = Team::new(&home);
    write(&home.journal_file(), "");
    Connection::open(home.journal_file())
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let before = std::fs::read(home.journal_file()).unwrap();

    let sent = home.run(&["send", "api", "hello"]);
    assert!(
        sent.code == 0 && sent.err.contains("newer wavedeck"),
        "{}",
        sent.err
    );
    assert_eq!(team.mail_texts("api"), ["hello"]);
    assert_eq!(std::fs::read(home.journal_file()).unwrap(), before);
}

#[test]
fn a_decision_that_meets_a_locked_journal_is_shown_at_once_and_saved_later() {
    let home = Home::new();
    let _team = Team::new(&home);
    home.run(&["send", "api", "first"]).ok();
    let other_program = Connection::open(home.journal_file()).unwrap();
    other_program.execute_batch("BEGIN IMMEDIATE").unwrap();

    let paused = home.run(&["pause", "api"]);
    assert!(
        paused.code == 0 && paused.err.contains("will be saved later"),
        "{}",
        paused.err
    );
    assert!(column(&home.log(&[]), "text").contains(&"paused api".to_owned()));

    drop(other_program);
    let _dashboard = home.supervise();
    eventually("the decision in the journal", || {
        let summaries = home.journal_rows("SELECT summary FROM decisions");
        summaries.iter().position(|summary| summary == "paused api")
    });
}

#[test]
fn a_locked_journal_delays_no_decision_in_the_dashboard_and_loses_no_history() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "api", "first"]).ok();
    let mut dashboard = home.supervise();
    let other_program = Connection::open(home.journal_file()).unwrap();
    other_program.execute_batch("BEGIN IMMEDIATE").unwrap();

    team.task(1, "Made while locked", "pending", None, &[]);
    let mut hook = team.propose("api", "# Cart");
    dashboard.wait_for("PLAN");
    dashboard.approve("Cart");
    assert_eq!(hook.verdict(), "allow");
    eventually("a failed write", || {
        home.journal_file()
            .with_file_name("unsaved")
            .read_dir()
            .ok()?
            .next()
    })
    .unwrap();

    drop(other_program);
    eventually("the task and the decision in the journal", || {
        let has_task = home.journal_rows("SELECT title FROM tasks") == ["Made while locked"];
        let approvals = home.journal_rows("SELECT choice FROM decisions WHERE choice NOT NULL");
        (has_task && approvals == ["approve"]).then_some(())
    });
}
