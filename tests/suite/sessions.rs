//! Sessions without teammates: how they are found, named and shown.

use serde_json::json;

use crate::support::git::Git;
use crate::support::pty::{ESC, Pty};
use crate::support::session::Session;
use crate::support::team::{NAME, Team};
use crate::support::{Home, column, fields, read_json, write};

#[test]
fn a_session_with_no_team_is_shown_with_its_tasks_and_subagents_for_as_long_as_it_runs() {
    let home = Home::new();
    let dashboard = Pty::spawn(&home, &[], 130, 40);
    dashboard.wait_for("No team yet");
    let session = Session::new(&home, &home.project, "Fix the cart\nand be quick");
    session.task(1, "Find the bug", "in_progress");
    let survey = session.subagent("a1111", "Survey the cart");
    survey.call("Grep", &json!({"pattern": "price"}));

    dashboard.wait_for("project · main · Fix the cart · live");
    dashboard.wait_for("Find the bug");
    dashboard.wait_for_line(&["↳ Survey the cart", "working"]);
    assert_eq!(home.teams(&[]), json!([]));
    let listed = &home.sessions(&[])[0];
    assert_eq!(
        fields(listed, "name title branch state launch"),
        json!([session.name(), "Fix the cart", "main", "live", "terminal"])
    );
    assert_eq!(
        column(&listed["members"][0]["subagents"], "title"),
        ["Survey the cart"]
    );
    assert_eq!(home.run(&["status", "--short"]).ok(), "\n");

    session.set(&json!({"name": "Cart work", "nameSource": "user"}));
    dashboard.wait_for("project · main · Cart work · live");

    // A client that is killed leaves its file.
    drop(session);
    assert_eq!(home.sessions(&[]), json!([]));
    dashboard.wait_for("No team yet");
}

#[test]
fn a_background_job_and_a_script_are_told_apart_and_other_projects_need_all() {
    let home = Home::new();
    let job = Session::new(&home, &home.project, "Nightly tidy");
    job.set(&json!({"kind": "bg", "jobId": "39099f9b", "status": "idle"}));
    let state = json!({"tempo": "blocked", "needs": "which branch?"});
    write(
        &home.claude.join("jobs/39099f9b/state.json"),
        state.to_string(),
    );
    let script = Session::new(&home, &home.path.join("blog"), "Write a post");
    script.set(&json!({"entrypoint": "sdk-cli"}));

    let here = home.sessions(&[]);
    assert_eq!(column(&here, "launch"), ["background"]);
    assert_eq!(
        fields(&here[0]["members"][0], "state activity"),
        json!(["waiting", "in `claude attach 39099f9b`: which branch?"])
    );
    let mut everywhere = column(&home.sessions(&["--all"]), "launch");
    everywhere.sort();
    assert_eq!(everywhere, ["background", "script"]);
}

#[test]
fn a_session_that_gains_a_teammate_becomes_a_team_and_keeps_what_it_had() {
    let home = Home::new();
    let team = Team::new(&home);
    let with_teammates = read_json(&team.config());
    team.remove_member("api");
    team.remove_member("ui");
    team.task(1, "Schema", "pending", None, &[]);
    team.subagent("a1111", "Survey the cart", None).say("Done.");
    // Its session file must not make a second session of it.
    let mut file = with_teammates["leadProcess"].clone();
    file["sessionId"] = with_teammates["leadSessionId"].clone();
    file["cwd"] = json!(home.project);
    let path = format!("sessions/{}.json", std::process::id());
    write(&home.claude.join(path), file.to_string());

    let dashboard = home.supervise();
    dashboard.wait_for("↳ 1 finished");
    let before = home.sessions(&[]);
    assert_eq!(column(&before, "name"), [NAME]);

    write(&team.config(), with_teammates.to_string());
    dashboard.wait_for("│ api ");
    let after = home.status();
    assert_eq!(home.sessions(&[]), json!([]));
    assert_eq!(fields(&after, "id tasks"), fields(&before[0], "id tasks"));
    assert_eq!(
        after["members"][0]["subagents"],
        before[0]["members"][0]["subagents"]
    );

    dashboard.quit();
    team.delete_folder();
    std::fs::remove_dir_all(home.claude.join("projects")).unwrap();
    let from_journal = &home.status()["members"][0];
    assert_eq!(
        column(&from_journal["subagents"], "title"),
        ["Survey the cart"]
    );
}

#[test]
fn a_session_never_takes_the_screen_from_a_team_and_gives_way_to_one() {
    let home = Home::new();
    let _older = Session::new(&home, &home.project, "Fix the cart");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Fix the cart · live");

    let team = Team::new(&home);
    team.transcribe("team-lead", "user", &json!({"content": "Build the shop"}));
    dashboard.wait_for("Build the shop · live");
    let _newer = Session::new(&home, &home.project, "Answer a question");
    assert_eq!(home.sessions(&[]).as_array().unwrap().len(), 2);
    team.delete_folder();
    dashboard.wait_for("Build the shop · ended");
}

#[test]
fn team_takes_words_from_a_project_a_branch_or_a_purpose() {
    let home = Home::new();
    let team = Team::new(&home);
    team.transcribe("team-lead", "user", &json!({"content": "Build the shop"}));
    let _cart = Session::new(&home, &home.project, "Fix the cart");
    let _tax = Session::new(&home, &home.project, "Fix the tax");
    let _post = Session::new(&home, &home.path.join("blog"), "Write a post");

    assert_eq!(column(&home.teams(&["--team", "SHOP"]), "name"), [NAME]);
    for (words, title) in [("cart main", "Fix the cart"), ("blog", "Write a post")] {
        assert_eq!(column(&home.sessions(&["--team", words]), "title"), [title]);
    }
    home.run(&["status", "--team", "fix"])
        .fails(1, "project · main · Fix the tax\n");
    home.run(&["status", "--team", "garden"])
        .fails(1, "there is no team named garden");
}

#[test]
fn a_sessions_subagent_has_a_transcript_and_changes_of_its_own() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("cart.rs", "old\n")]);
    let session = Session::new(&home, &home.project, "Fix the cart");
    let mender = session.subagent("a1111", "Mend the cart");
    let id = mender.call("Edit", &json!({"file_path": home.project.join("cart.rs")}));
    git.write("cart.rs", "new\n");
    git.write("notes.md", "mine\n");
    mender.transcribe(
        "user",
        &json!({"content": [{"type": "tool_result", "tool_use_id": id}]}),
    );
    mender.call("Grep", &json!({"pattern": "price"}));

    assert!(
        home.run(&["transcript", "team-lead"])
            .ok()
            .contains("Fix the cart")
    );
    assert!(
        home.run(&["transcript", "mend the cart"])
            .ok()
            .contains("Look into it.")
    );
    let changed = home.run(&["changes", "--member", "Mend the cart"]).ok();
    assert!(
        changed.contains("cart.rs") && !changed.contains("notes.md"),
        "{changed}"
    );

    let mut dashboard = Pty::spawn(&home, &[], 120, 36);
    dashboard.wait_for("↳ Mend the cart");
    dashboard.press("5jjl");
    dashboard.wait_for("Look into it.");
    dashboard.press(&format!("{ESC}D"));
    let screen = dashboard.wait_for_line(&["cart.rs", "+1"]);
    assert!(!screen.contains("notes.md"), "{screen}");
}

#[test]
fn an_ended_session_is_no_part_of_the_history_but_can_be_pruned() {
    let home = Home::new();
    let session = Session::new(&home, &home.project, "Fix the cart");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Fix the cart · live");
    dashboard.quit();
    drop(session);
    assert!(!home.run(&["history"]).ok().contains("session-"));
    assert_eq!(home.journal_rows("SELECT name FROM members"), [""; 0]);
    assert_eq!(
        home.run(&["history", "--prune", "0", "--yes"])
            .ok()
            .lines()
            .last(),
        Some("Removed 1 past team.")
    );
}
