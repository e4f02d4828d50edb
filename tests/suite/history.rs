//! Who did what, and what is left of a team once the client has cleaned up.

use std::fs;

use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::pty::ENTER;
use crate::support::team::{NAME, SESSION, Team, agent_id, now};
use crate::support::{Home, append, column, eventually, fields, signal, write};

fn reply(team: &Team, name: &str, id: &str, model: &str, output: u32) {
    let usage = json!({"input_tokens": 1_000_000, "output_tokens": output, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 3});
    team.transcribe(name, "assistant", &json!({"id": id, "model": model, "usage": usage, "content": [{"type": "text", "text": "Halfway there."}]}));
}

fn runs(home: &Home) -> Value {
    serde_json::from_str::<Value>(&home.run(&["history", "--json"]).ok()).unwrap()["teams"].take()
}

/// A run with two tasks, a message and a rejected plan, watched to its end.
fn supervise_a_run<'a>(home: &'a Home, subject: &str) -> Team<'a> {
    let team = Team::new(home);
    let dashboard = home.supervise();
    team.task(1, subject, "in_progress", Some("api"), &[]);
    team.task(2, "Page | <b>", "pending", Some("ui"), &["1"]);
    team.post("ui", "api", &format!("Is {subject} ready?"));
    team.edit("api", "src/db.rs");
    reply(&team, "api", "m1", "sonnet", 40);
    let mut hook = team.propose("api", "# Tables");
    home.decide(
        &home.request("# Tables"),
        &["reject", "--note", "# No\n| a |"],
    )
    .ok();
    hook.reply();
    team.task(1, subject, "completed", Some("api"), &[]);
    dashboard.wait_for("1/2 done");
    dashboard.wait_for("ready?");
    team.delete_folder();
    fs::remove_dir_all(home.claude.join("tasks")).unwrap();
    assert!(dashboard.wait_for("ended").contains(subject));
    dashboard.quit();
    team
}

#[test]
fn a_member_shows_its_work_with_tokens_counted_once_and_money_only_with_prices() {
    let home = Home::new();
    let team = Team::new(&home);
    reply(&team, "api", "m1", "claude-sonnet-5", 10);
    reply(&team, "api", "m1", "claude-sonnet-5", 50);
    team.edit("api", "src/cart.ts");
    team.begin_call("api", &json!("t"), "Bash", &json!({"command": "make test"}));
    let helper = team
        .transcript("api")
        .with_file_name("agent-a0123456789abcdef.jsonl");
    write(
        &helper.with_extension("meta.json"),
        json!({"parentAgentId": agent_id("api")}).to_string(),
    );
    let row = json!({"type": "assistant", "timestamp": now(), "sessionId": SESSION, "message": {"model": "claude-haiku-5", "usage": {"output_tokens": 1_000_000}}});
    append(&helper, &format!("{row}\n"));

    let api = || home.status()["members"][1].take();
    let tokens =
        json!({"input": 1_000_000, "output": 1_000_050, "cache_read": 7, "cache_write": 3});
    assert_eq!(
        fields(&api(), "state activity last_words files model tokens cost"),
        json!([
            "working",
            "Bash make test",
            "Halfway there.",
            ["src/cart.ts"],
            "claude-sonnet-5",
            tokens,
            null
        ])
    );
    let price = |input, output| json!({"input": input, "output": output, "cache_read": 0, "cache_write": 0});
    home.configure(&json!({"prices": {"sonnet": price(3, 0)}}).to_string());
    assert_eq!(api()["cost"], Value::Null);
    home.configure(
        &json!({"prices": {"claude": price(9, 5), "sonnet-5": price(3, 0)}}).to_string(),
    );
    assert_eq!(api()["cost"], 8.0);

    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("$8.00");
    dashboard.press(&format!("5jj{ENTER}"));
    dashboard.wait_for_line(&["Recently", "Bash make test"]);
    dashboard.wait_for_line(&["Edited", "src/cart.ts"]);
}

#[test]
fn a_run_is_reopened_and_reported_with_or_without_its_transcripts() {
    let home = Home::new();
    supervise_a_run(&home, "Schema");
    for _ in 0..2 {
        for args in [&[][..], &["--team", NAME]] {
            let team = home.teams(args)[0].take();
            assert_eq!(
                (&team["state"], column(&team["tasks"], "status")),
                (
                    &json!("ended"),
                    vec!["completed".to_owned(), "pending".to_owned()]
                )
            );
            assert_eq!(column(&team["members"], "name"), ["team-lead", "api", "ui"]);
            assert_eq!(column(&home.log(args), "kind"), ["message", "decision"]);
        }
        let report = home.run(&["report"]).ok();
        for line in [
            "| api | sonnet | 1/1 |",
            " | 1000050 |",
            "| api | #1 Schema | 1 | completed |",
            r#"| rejected the plan "Tables" | # No \| a \| |"#,
            "| src/db.rs | api |",
            r"- Task #2 Page \| \<b\>: pending",
        ] {
            assert!(report.contains(line), "{line}\n{report}");
        }
        home.run(&["send", "api", "Hello?"]).fails(1, "has ended");
        _ = fs::remove_dir_all(home.claude.join("projects"));
    }
    home.dashboard(&["--team", NAME])
        .wait_for_line(&["Schema", "api", "completed"]);
}

fn journal(home: &Home) -> Connection {
    Connection::open(home.journal_file()).unwrap()
}

#[test]
fn a_run_is_reopened_as_the_client_that_the_journal_recorded() {
    let home = Home::new();
    supervise_a_run(&home, "Schema");
    fs::remove_dir_all(home.claude.join("projects")).unwrap();
    let journal = journal(&home);
    let client = journal.query_row("SELECT client FROM runs", [], |row| row.get(0));
    assert_eq!(client, Ok("claude-code".to_owned()));
    assert_eq!(home.status()["sources"], json!(["claude-code"]));

    journal
        .execute("UPDATE runs SET client = 'another'", [])
        .unwrap();
    assert_eq!(home.teams(&[]), json!([]));
}

#[test]
fn a_change_to_one_task_writes_no_other_task_to_the_journal() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    team.task(2, "Cart", "pending", None, &[]);
    let dashboard = home.supervise();
    dashboard.wait_for("0/2 done");
    eventually("both tasks are in the journal", || {
        (runs(&home)[0]["tasks"] == 2).then_some(())
    });
    let journal = journal(&home);
    journal
        .execute("UPDATE tasks SET title = 'not written again'", [])
        .unwrap();

    team.edit("api", "src/db.rs");
    team.task(1, "Schema", "completed", Some("api"), &[]);
    dashboard.wait_for("1/2 done");
    dashboard.quit();
    let query = "SELECT group_concat(title, ', ' ORDER BY id) FROM tasks";
    let titles = journal.query_row(query, [], |row| row.get(0));
    assert_eq!(titles, Ok("Schema, not written again".to_owned()));
}

#[test]
fn tasks_that_the_client_sweeps_from_a_running_team_come_back() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Finished unseen", "in_progress", Some("api"), &[]);
    team.task(2, "Deleted unseen", "pending", None, &[]);
    let dashboard = home.supervise();
    dashboard.wait_for("Deleted unseen");
    dashboard.quit();
    team.succeed(
        "api",
        "TaskUpdate",
        &json!({"taskId": "1", "status": "completed"}),
    );
    for id in [1, 2] {
        fs::remove_file(team.task_file(id)).unwrap();
    }
    let tasks = home.status()["tasks"].take();
    assert_eq!(
        (column(&tasks, "title"), column(&tasks, "status")),
        (
            vec!["Finished unseen".to_owned()],
            vec!["completed".to_owned()]
        )
    );
}

#[test]
fn a_team_made_again_under_its_name_is_a_new_run_and_only_pruning_removes_one() {
    let home = Home::new();
    assert_eq!(runs(&home), json!([]));
    supervise_a_run(&home, "First");
    supervise_a_run(&home, "Second");
    let listed = runs(&home);
    assert_eq!(column(&listed, "name"), [NAME; 2]);
    for (run, subject) in listed.as_array().unwrap().iter().zip(["Second", "First"]) {
        assert_eq!(
            fields(run, "state tasks completed decisions"),
            json!(["ended", 2, 1, 1])
        );
        let args = ["--team", run["id"].as_str().unwrap()];
        assert_eq!(home.teams(&args)[0]["tasks"][0]["title"], subject);
        assert_eq!(home.log(&args).as_array().unwrap().len(), 2);
    }
    assert_eq!(home.run(&["history", "-C", "/"]).ok().lines().count(), 3);

    let _running = (Team::new(&home), home.supervise());
    assert!(
        home.run(&["history", "--prune", "1", "--yes"])
            .ok()
            .contains("Removed 0 past teams")
    );
    home.run(&["history", "--prune", "0"]).fails(2, "--yes");
    home.run(&["history", "--prune", "0", "--yes", "--read-only"])
        .fails(1, "--read-only");
    assert!(
        home.run(&["history", "--prune", "0", "--yes"])
            .ok()
            .contains("Removed 2 past teams")
    );
    assert!(!column(&runs(&home), "state").contains(&"ended".to_owned()));
}

#[test]
fn the_timeline_adds_up_work_in_parallel() {
    let home = Home::new();
    for (minute, from, to, kind, task) in [
        (0, "team-lead", "api", "task_assignment", "t1"),
        (0, "team-lead", "ui", "task_assignment", "t2"),
        (30, "ui", "", "task_complete", "t2"),
        (60, "api", "", "task_complete", "t1"),
    ] {
        let at = format!("2026-01-01T{:02}:{:02}:00Z", 10 + minute / 60, minute % 60);
        append(
            &home.bus(),
            &format!(
                "{}\n",
                json!({"at": at, "from": from, "to": to, "type": kind, "task_id": task})
            ),
        );
    }
    let sums = "1h 30m of work in 1h 00m · speed-up 1.5× over sequential work · parallelism 1.5, at most 2";
    assert!(home.run(&["report"]).ok().contains(sums));
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("2/2 done");
    dashboard.press("T");
    dashboard.wait_for(sums);
    dashboard.wait_for_line(&["ui", "██··", "30m"]);
}

#[test]
fn a_sweep_after_a_completion_that_was_missed_removes_no_finished_task() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Finished seen", "completed", Some("api"), &[]);
    team.task(2, "Finished unseen", "in_progress", Some("api"), &[]);
    team.task(3, "Deleted unseen", "pending", None, &[]);
    let dashboard = home.supervise();
    dashboard.wait_for("1/3 done");

    signal(dashboard.pid(), Signal::STOP);
    eventually("its suspension", || {
        wavedeck::files::process::is_suspended(dashboard.pid()).then_some(())
    });
    team.succeed(
        "api",
        "TaskUpdate",
        &json!({"taskId": "2", "status": "completed"}),
    );
    for id in [1, 2, 3] {
        fs::remove_file(team.task_file(id)).unwrap();
    }
    signal(dashboard.pid(), Signal::CONT);
    dashboard.wait_for("2/2 done");
    dashboard.quit();
    assert!(home.run(&["history"]).ok().contains("2/2"));
}

#[test]
fn a_team_keeps_its_tasks_while_the_client_renames_its_folder_to_delete_it() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    let dashboard = home.supervise();
    dashboard.wait_for("1/1 done");

    let config = team.config();
    let folder = config.parent().unwrap();
    fs::rename(folder, folder.with_extension("deleted-dfd11607")).unwrap();
    dashboard.wait_for_line(&["ended", "1/1 done"]);
    dashboard.quit();
    assert!(home.run(&["history"]).ok().contains("1/1"));
}

#[test]
fn the_report_tells_a_persons_message_from_a_notice_by_more_than_its_words() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    home.run(&["task", "1", "--owner", "api"]).ok();
    home.run(&[
        "send",
        "api",
        "The person supervising this team is at lunch",
    ])
    .ok();
    let report = home.run(&["report"]).ok();
    assert!(
        report.contains("at lunch") && !report.contains("Read it again"),
        "{report}"
    );
}

#[test]
fn the_report_lists_the_requests_that_nobody_answered() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    team.hear("team-lead", "api", "Start.");
    let dashboard = home.supervise();
    let hooks = [
        team.propose("api", "# Missed"),
        team.propose("ui", "# Decided"),
    ];
    dashboard.wait_for("Missed");
    dashboard.wait_for("Decided");
    home.decide(&home.held("# Decided"), &["approve"]).ok();
    drop(hooks);
    dashboard.wait_for_no("Missed");
    dashboard.quit();
    for _ in 0..2 {
        let report = home.run(&["report"]).ok();
        assert!(
            report.contains("| api | plan | Missed |") && !report.contains("| ui | plan |"),
            "{report}"
        );
        _ = fs::remove_dir_all(&team.folder);
    }
}
