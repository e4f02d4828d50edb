//! What a plan and its waves need before they start, and who is working on them.

use serde_json::{Value, json};

use super::deciding::{decide, installed, plan, run};
use super::stand_in::execute;
use super::{database, library, table};
use crate::support::team::Team;
use crate::support::{Home, column, fields};

pub fn task(home: &Home, id: &str) -> Value {
    let team = home.status();
    let mut tasks = team["tasks"].as_array().unwrap().iter();
    tasks.find(|task| task["id"] == id).unwrap().clone()
}

#[test]
fn a_plan_shows_its_constraints_and_the_reviews_that_it_lacks() {
    let home = library();
    assert!(!column(&home.status()["requests"], "body")[0].contains("missing"));
    execute(
        &database(&home),
        r#"ALTER TABLE plans ADD constraints_json;
           UPDATE plans SET constraints_json = '[{"id":"C-1","text":"No fines for children"}]';
           INSERT INTO tasks (wave_id_fk, task_id) VALUES (21, 'T1-02'), (21, 'T1-03')"#,
    );
    let body = column(&home.status()["requests"], "body").remove(0);
    assert!(body.contains("- No fines for children"), "{body}");
    assert!(
        body.contains("missing:** plan-reviewer, plan-business-advisor."),
        "{body}"
    );

    let said = decide(&home, &[&plan(&home), "approve"]).ok();
    assert!(said.contains("refuses to start it"), "{said}");
    let facts = || column(&home.status()["facts"], "value");
    assert!(facts().contains(&"2 Fines, approved, but lacks required reviews".into()));
    execute(
        &database(&home),
        "INSERT INTO plan_reviews (plan_id, reviewer_agent) VALUES (2, 'Plan-Reviewer'), (2, 'advisor')",
    );
    assert!(facts().contains(&"2 Fines, approved, not started".into()));
}

#[test]
fn a_type_that_was_stored_as_the_assignee_is_no_member() {
    let home = library();
    execute(
        &database(&home),
        "UPDATE tasks SET assignee = 'documentation' WHERE id = 103",
    );
    assert_eq!(
        column(&home.status()["members"], "name"),
        ["ada", "ben", "claude"]
    );
    let facts = task(&home, "P1-T2-01")["facts"].take();
    assert!(
        facts
            .as_array()
            .unwrap()
            .contains(&json!({"label": "Type", "value": "documentation"}))
    );
}

#[test]
fn a_project_that_failed_to_register_is_known_by_its_folders_name() {
    let home = library();
    let there = Home::at(&home.path, "Rose Bed_2");
    std::fs::create_dir(&there.project).unwrap();
    execute(
        &database(&home),
        "UPDATE plans SET project_id = 'rose-bed2' WHERE id = 3",
    );
    assert_eq!(column(&there.status()["requests"], "title"), ["Roses"]);
    execute(
        &database(&home),
        "INSERT INTO projects VALUES ('rose-bed2', '~/garden')",
    );
    assert_eq!(there.teams(&[]), json!([]));
}

#[test]
fn a_wave_waits_until_the_one_before_it_is_closed() {
    let home = library();
    execute(
        &database(&home),
        "ALTER TABLE waves ADD merge_mode; UPDATE tasks SET status = 'pending' WHERE id = 104",
    );
    let required = r#"'[{"type":"wave_status","wave_id":"W1","status":"done"}]'"#;
    for (first, mode, precondition, waits_for) in [
        ("merging", "sync", "NULL", Some("W1, which is being merged")),
        ("blocked", "sync", "NULL", Some("W1, which is blocked")),
        (
            "in_progress",
            "sync",
            "NULL",
            Some("W1, which is not validated"),
        ),
        ("merging", "async", "NULL", None),
        (
            "merging",
            "async",
            required,
            Some("W1, which is being merged"),
        ),
        ("cancelled", "sync", "NULL", None),
        (
            "cancelled",
            "sync",
            required,
            Some("W1, which is cancelled"),
        ),
        ("done", "sync", required, None),
    ] {
        execute(
            &database(&home),
            &format!(
                "UPDATE waves SET status = '{first}', merge_mode = '{mode}' WHERE id = 11;
                 UPDATE waves SET depends_on = NULL, precondition = {precondition} WHERE id = 12"
            ),
        );
        let status = if waits_for.is_some() {
            "blocked"
        } else {
            "pending"
        };
        assert_eq!(
            fields(&task(&home, "P1-T2-02"), "status waits_for"),
            json!([status, waits_for]),
            "{first} {mode} {precondition}"
        );
    }
    execute(&database(&home), "UPDATE waves SET precondition = NULL");
    assert_eq!(
        task(&home, "P1-T3-01")["waiting_on"],
        json!(["P1-T2-01", "P1-T2-02"])
    );
}

#[test]
fn an_agents_runs_give_its_state_tokens_and_cost() {
    let home = library();
    execute(
        &database(&home),
        "CREATE TABLE agent_activity (id, agent_id, plan_id, task_db_id, agent_type, description, status, tokens_in, tokens_out, cost_usd);
         INSERT INTO agent_activity VALUES
           (1, 'a1', 1, 104, 'executor', 'First try', 'failed', 100, 20, 0.25),
           (2, 'a2', 1, 104, 'executor', 'Second try', 'running', 0, 0, 0.0),
           (3, 'a3', 1, NULL, 'thor', 'Review', 'completed', 7, 1, 0.5),
           (4, 'a4', 3, 301, 'digger', 'Another project', 'running', 0, 0, 0.0)",
    );
    let members = home.status()["members"].take();
    assert_eq!(
        table(&members, "name state cost"),
        json!([
            ["ada", "unknown", null],
            ["ben", "working", 0.25],
            ["claude", "unknown", null],
            ["thor", "unknown", 0.5]
        ])
    );
    assert_eq!(members[1]["activity"], "executor a2: Second try");
    assert_eq!(
        fields(&members[1]["tokens"], "input output"),
        json!([100, 20])
    );

    // The transcripts of a Claude Code team count the same runs.
    let _team = Team::new(&home);
    let joined = home.status()["members"].take();
    assert!(column(&joined, "name").contains(&"thor".into()));
    for field in ["tokens", "cost"] {
        assert!(column(&joined, field).iter().all(|used| used == "null"));
    }
}

#[test]
fn without_the_script_it_is_read_only_and_no_command_is_advised() {
    let home = library();
    let team = home.status();
    assert!(column(&team["facts"], "label").contains(&"Read-only".into()));
    assert!(!team.to_string().contains("run `plan-db.sh"));
    home.run(&["decide", &plan(&home), "approve"])
        .fails(1, "plan-db.sh, which is not installed");
    home.run(&["task", "P1-T2-02", "--cancel"])
        .fails(1, "cannot make this change");

    installed(&home);
    assert!(!column(&home.status()["facts"], "label").contains(&"Read-only".into()));
    run(&home, &["task", "P1-T2-02", "--owner", "ada"]).fails(1, "cannot make this change");
}

#[test]
fn a_quiet_member_can_be_nudged_only_if_a_message_can_reach_it() {
    let home = library();
    execute(
        &database(&home),
        "ALTER TABLE tasks ADD started_at;
         UPDATE tasks SET started_at = datetime('now', '-1 hour') WHERE id = 104",
    );
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("ben has been quiet");
    assert!(!dashboard.bytes().contains("nudge"));
    let _team = Team::new(&home);
    dashboard.wait_for("nudge");
}
