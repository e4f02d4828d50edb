//! Each alert: what raises it, what does not, and its remedy.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use wavedeck::model::Time;

use crate::support::pty::{ENTER, Pty};
use crate::support::team::Team;
use crate::support::{Home, append, column, fields, read_json, write};

fn ago(minutes: u64) -> SystemTime {
    SystemTime::now() - Duration::from_secs(minutes * 60)
}

fn backdate(file: &Path, minutes: u64) {
    std::fs::File::open(file)
        .unwrap()
        .set_modified(ago(minutes))
        .unwrap();
}

/// A team that has been running for an hour.
fn team(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.edit_config(|config| config["createdAt"] = json!(Time::from(ago(60)).0));
    team
}

fn say(team: &Team, from: &str, minutes: u64, text: &str) {
    let mut entries = team.mail("team-lead");
    entries.as_array_mut().unwrap().push(
        json!({"from": from, "text": text, "timestamp": Time::from(ago(minutes)).rfc3339(), "read": true}),
    );
    write(&team.inbox("team-lead"), entries.to_string());
}

fn go_idle(team: &Team, name: &str, minutes: u64) {
    say(team, name, minutes, r#"{"type": "idle_notification"}"#);
}

fn with_files(team: &Team, id: u32, files: &[&str]) {
    let mut task = read_json(&team.task_file(id));
    task["metadata"] = json!({"files": files});
    write(&team.task_file(id), task.to_string());
}

fn kinds(home: &Home) -> Vec<String> {
    column(&home.status()["alerts"], "kind")
}

/// The kind, tasks and members of the only alert.
#[track_caller]
fn only(home: &Home) -> Value {
    let alerts = home.status()["alerts"].take();
    assert_eq!(alerts.as_array().unwrap().len(), 1, "{alerts:#}");
    fields(&alerts[0], "kind tasks members")
}

/// Presses the remedy's key on the first alert, and waits for what that opens.
fn remedy(home: &Home, opens: &str) -> Pty {
    let mut dashboard = home.supervise();
    dashboard.wait_for("! ALERT");
    dashboard.wait_for_no("reading…");
    dashboard.press("g");
    dashboard.decide("f", opens);
    dashboard
}

const NONE: [&str; 0] = [];

#[test]
fn a_healthy_team_and_a_finished_one_raise_none() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "Endpoint", "in_progress", Some("api"), &["1"]);
    team.task(3, "Page", "in_progress", Some("ui"), &["1"]);
    team.task(4, "Ship", "pending", None, &["2", "3"]);
    team.task(5, "Docs", "pending", None, &[]);
    with_files(&team, 1, &["src/db.rs"]);
    with_files(&team, 3, &["src/db.rs"]);
    team.edit("api", "src/api.rs");
    team.edit("ui", "web/page.tsx");
    team.edit("team-lead", "README.md");
    say(&team, "api", 1, "The schema is in.");
    assert_eq!(kinds(&home), NONE);

    for id in 2..=5 {
        team.task(id, &format!("Step {id}"), "completed", Some("ui"), &[]);
    }
    say(&team, "ui", 9, "All done.");
    go_idle(&team, "ui", 8);
    team.remove_member("api");
    assert_eq!(kinds(&home), NONE);
    team.delete_folder();
    assert_eq!(kinds(&home), NONE);
}

#[test]
fn a_cycle_of_open_tasks_is_broken_with_one_key() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Done", "completed", None, &["2"]);
    team.task(2, "Free", "pending", None, &["1"]);
    team.task(12, "One", "pending", None, &["13"]);
    team.task(13, "Other", "pending", None, &["12"]);
    assert_eq!(only(&home), json!(["cycle", ["12", "13"], []]));
    let mut dashboard = remedy(&home, "#12 One will no longer wait for #13 Other");
    dashboard.press_alone("y");
    dashboard.wait_for_no("! ALERT");
    assert_eq!(read_json(&team.task_file(12))["blockedBy"], json!([]));

    team.task(13, "Other", "pending", None, &["13"]);
    dashboard.wait_for("#13 blocks itself");
}

#[test]
fn a_missing_blocker_matters_only_to_an_open_task() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Done", "completed", None, &["98"]);
    team.task(2, "Open", "pending", None, &["99"]);
    assert_eq!(only(&home), json!(["missing_blocker", ["2"], []]));
    let mut dashboard = remedy(&home, "no longer wait for task 99");
    dashboard.press_alone("y");
    dashboard.wait_for_no("! ALERT");
}

#[test]
fn an_owner_is_quiet_after_the_threshold_and_can_be_nudged() {
    let home = Home::new();
    let team = team(&home);
    for (id, name, minutes) in [(1, "api", 14), (2, "ui", 5)] {
        team.task(id, name, "in_progress", Some(name), &[]);
        backdate(&team.task_file(id), 30);
        say(&team, name, minutes, "On it.");
    }
    assert_eq!(only(&home), json!(["quiet", ["1"], ["api"]]));
    assert_eq!(
        column(&home.status()["members"], "state")[1..],
        ["quiet", "working"]
    );
    let mut dashboard = remedy(&home, "Where are you with #1?");
    dashboard.press(ENTER);
    dashboard.wait_for("queued: message to api");
    team.deliver("api");
    dashboard.wait_for_no("! ALERT");

    home.configure("alerts: {quiet_after: 240}");
    assert_eq!(only(&home), json!(["quiet", ["2"], ["ui"]]));
    home.configure("alerts: {quiet_after: 240, off: [quiet]}");
    assert_eq!(kinds(&home), NONE);
}

#[test]
fn an_alert_falls_due_with_nothing_changing() {
    let home = Home::new();
    let team = team(&home);
    home.configure("alerts: {quiet_after: 2}");
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    home.dashboard(&[]).wait_for("api has been quiet");
}

#[test]
fn the_task_of_an_owner_who_left_is_reassigned() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.task(2, "Later", "pending", Some("not-started-yet"), &[]);
    go_idle(&team, "api", 1);
    team.remove_member("api");
    assert_eq!(only(&home), json!(["owner_gone", ["1"], ["api"]]));
    let mut dashboard = remedy(&home, "Give #1 Schema to");
    dashboard.press(ENTER);
    dashboard.wait_for_no("! ALERT");
    assert_eq!(read_json(&team.task_file(1))["owner"], "ui");
}

#[test]
fn ready_work_is_unclaimed_only_while_someone_has_long_been_idle() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Ready", "pending", None, &[]);
    team.task(2, "Blocked", "pending", None, &["1"]);
    go_idle(&team, "ui", 6);
    assert_eq!(kinds(&home), NONE);
    for id in [1, 2] {
        backdate(&team.task_file(id), 6);
    }
    assert_eq!(only(&home), json!(["unclaimed", ["1"], ["ui"]]));
}

#[test]
fn a_task_in_progress_behind_an_open_blocker_started_early() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.task(2, "Page", "in_progress", Some("ui"), &["1"]);
    assert_eq!(only(&home), json!(["started_early", ["2", "1"], ["ui"]]));
    remedy(&home, "Please stop until it is");
}

#[test]
fn two_tasks_that_touch_one_file_are_put_in_order() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Endpoint", "in_progress", Some("api"), &[]);
    team.task(2, "Page", "in_progress", Some("ui"), &[]);
    with_files(&team, 1, &["./src/cart.ts"]);
    for name in ["api", "ui"] {
        team.edit(name, "docs/09-agents/status.json");
    }
    assert_eq!(kinds(&home), NONE);
    team.edit("ui", "src/cart.ts");
    assert_eq!(
        only(&home),
        json!(["file_conflict", ["1", "2"], ["api", "ui"]])
    );
    let mut dashboard = remedy(&home, "#2 Page will wait for #1 Endpoint");
    dashboard.press_alone("y");
    dashboard.wait_for_no("is in both");
    assert_eq!(read_json(&team.task_file(2))["blockedBy"], json!(["1"]));
}

#[test]
fn mail_in_a_misspelt_inbox_is_forwarded() {
    let home = Home::new();
    let team = team(&home);
    team.post("api", "wavedeck", "For the person.");
    team.post("api", "lead", "The migration is ready.");
    assert_eq!(only(&home), json!(["wrong_inbox", [], ["team-lead"]]));
    let mut dashboard = remedy(&home, "message to team-lead");
    dashboard.press(ENTER);
    dashboard.wait_for_no("! ALERT");
    assert_eq!(column(&team.mail("team-lead"), "from"), ["wavedeck"]);
    assert!(team.mail_texts("team-lead")[0].ends_with("From api:\n> The migration is ready."));
}

#[test]
fn one_title_in_two_hands_is_duplicate_work() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Add the cart", "in_progress", Some("api"), &[]);
    team.task(2, "add the cart.", "pending", Some("ui"), &[]);
    assert_eq!(kinds(&home), NONE);
    team.task(2, "add the cart.", "in_progress", Some("ui"), &[]);
    assert_eq!(
        only(&home),
        json!(["duplicate_work", ["1", "2"], ["api", "ui"]])
    );
}

#[test]
fn a_lead_that_edits_and_a_large_team_matter_only_where_asked_for() {
    let home = Home::new();
    let team = team(&home);
    team.edit("team-lead", "src/cart.ts");
    for id in 1..=13 {
        team.task(id, &format!("Step {id}"), "pending", None, &[]);
    }
    assert_eq!(kinds(&home), NONE);
    home.configure("alerts: {on: [lead_implements, team_size]}");
    assert_eq!(kinds(&home), ["lead_implements", "team_size"]);
    home.configure("alerts: {on: [team_size], most_tasks_each: 7}");
    assert_eq!(kinds(&home), NONE);
    home.configure("alerts: {on: [team_size], most_tasks_each: 7, most_teammates: 1}");
    assert_eq!(kinds(&home), ["team_size"]);

    home.configure("");
    write(&home.disputes(), "# Disputes\n");
    assert_eq!(only(&home), json!(["lead_implements", [], ["team-lead"]]));
}

#[test]
fn a_contract_that_is_said_to_be_met_must_have_its_artifacts() {
    let home = Home::new();
    let session = home
        .project
        .join("cagents-memory/sessions/team_shop_270101_001");
    write(&session.join("status.yaml"), "phase: EXECUTING\n");
    write(
        &session.join("team/team_manifest.yaml"),
        "contracts:\n  - {interface: Orders API, status: established, artifacts: [api/orders.yaml]}\n",
    );
    assert_eq!(
        column(&home.status()["alerts"], "text"),
        ["The contract Orders API lacks api/orders.yaml"]
    );
    write(&home.project.join("api/orders.yaml"), "openapi: 3");
    assert_eq!(kinds(&home), NONE);
}

#[test]
fn a_plan_that_no_person_approved_is_reported_and_one_that_was_is_not() {
    let home = Home::new();
    let team = team(&home);
    let _dashboard = home.supervise();
    let mut hook = team.propose("ui", "# Seen");
    home.decide(&home.request("# Seen"), &["approve"]).ok();
    hook.reply();
    for (name, plan) in [("ui", "# Seen"), ("api", "# Unseen")] {
        team.post(
            name,
            "team-lead",
            &json!({"type": "plan_approval_request", "requestId": name, "planContent": plan})
                .to_string(),
        );
        team.hear("team-lead", name, "[Plan Approved]");
    }
    assert_eq!(only(&home), json!(["auto_approved", [], ["api"]]));
}

#[test]
fn an_error_from_the_provider_is_reported_until_the_member_goes_on() {
    let home = Home::new();
    let team = team(&home);
    say(
        &team,
        "api",
        0,
        r#"{"type": "idle_notification", "idleReason": "failed", "failureReason": "Overloaded"}"#,
    );
    let error = json!({"type": "assistant", "timestamp": crate::support::team::now(), "isApiErrorMessage": true, "message": {"content": "API Error: 529"}});
    append(&team.transcript("team-lead"), &format!("{error}\n"));
    assert_eq!(
        column(&home.status()["alerts"], "text"),
        [
            "team-lead stopped on an error: API Error: 529",
            "api stopped on an error: Overloaded"
        ]
    );
    team.hear("ui", "team-lead", "Carry on.");
    assert_eq!(only(&home), json!(["api_error", [], ["api"]]));
}

#[test]
fn a_teammate_that_finishes_in_silence_is_asked_for_its_report() {
    let home = Home::new();
    let team = team(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "Page", "completed", Some("ui"), &[]);
    go_idle(&team, "api", 3);
    say(
        &team,
        "ui",
        3,
        r#"{"type": "idle_notification", "result": "The page is done."}"#,
    );
    assert_eq!(only(&home), json!(["no_report", ["1"], ["api"]]));
    remedy(&home, "a report on #1 Schema");
}

#[test]
fn a_shutdown_that_is_ignored_offers_the_next_step() {
    let home = Home::new();
    let team = team(&home);
    home.run(&["shutdown", "api", "--yes"]).ok();
    assert_eq!(kinds(&home), NONE);
    home.configure("alerts: {shutdown_ignored_after: 0}");
    assert_eq!(only(&home), json!(["shutdown_ignored", [], ["api"]]));
    let dashboard = remedy(&home, "Stop api?");
    team.remove_member("api");
    dashboard.wait_for_no("! ALERT");
}

#[test]
fn many_of_a_kind_fold_and_a_dismissal_lasts_for_those_alone() {
    let home = Home::new();
    let team = team(&home);
    for id in 1..=9 {
        team.task(id, "Step", "pending", None, &["99"]);
    }
    assert_eq!(only(&home)[1].as_array().unwrap().len(), 9);
    let mut dashboard = home.supervise();
    dashboard.wait_for("and 8 more like it");
    dashboard.press_alone("d");
    dashboard.wait_for_no("! ALERT");
    assert_eq!(
        home.log(&["--grep", "dismissed"]).as_array().unwrap().len(),
        1
    );

    team.task(10, "Step", "pending", None, &["99"]);
    assert_eq!(only(&home), json!(["missing_blocker", ["10"], []]));
    home.decide(&home.status()["alerts"][0], &["approve"])
        .fails(1, "the only choice is dismiss");
    home.decide(&home.status()["alerts"][0], &["dismiss"]).ok();
    assert_eq!(kinds(&home), NONE);
}

#[test]
#[ignore = "needs Python"]
fn the_synthetic_teams_show_every_planted_trouble_at_once() {
    for (size, last) in [("small", 30), ("large", 2000)] {
        let scratch = Home::new();
        let generator = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/synth-team");
        crate::support::Ran::of(
            std::process::Command::new(generator)
                .arg("team")
                .arg(&scratch.path)
                .arg(size),
        )
        .ok();
        let home = Home::at(&scratch.path, "proj");
        let mut dashboard = Pty::spawn(&home, &[], 160, 45);
        let troubles = [
            "dev-01 has been quiet for 40m".to_owned(),
            "PLANTED plan".to_owned(),
            "Bash: make migrate".to_owned(),
            format!("#{} and #{last} block each other", last - 1),
            format!("#{} has a missing blocker", last - 2),
            "src/shared.rs is in both".to_owned(),
            "4 alerts".to_owned(),
            "1 unread".to_owned(),
        ];
        dashboard.wait_until("every trouble", |screen| {
            troubles.iter().all(|trouble| screen.contains(trouble))
        });
        dashboard.press(&format!("nj{ENTER}"));
        dashboard.wait_for_line(&["dev-04 → lead", "PLANTED dispute", "unread"]);
    }
}

#[test]
fn no_frame_calls_an_owner_quiet_before_its_mail_is_read() {
    let home = Home::new();
    let team = team(&home);
    team.edit_config(|config| config["members"][1]["joinedAt"] = json!(Time::from(ago(60)).0));
    team.task(1, "Orders", "in_progress", Some("api"), &[]);
    backdate(&team.task_file(1), 50);
    assert_eq!(kinds(&home), ["quiet"]);

    // So much that the first frame is drawn before it has been read.
    let busy =
        json!({"from": "api", "text": "Still at it.", "timestamp": crate::support::team::now()});
    write(
        &team.inbox("team-lead"),
        json!(vec![busy; 5_000]).to_string(),
    );
    let dashboard = home.supervise();
    dashboard.wait_for("Still at it.");
    assert!(!dashboard.bytes().contains("quiet"));
}

#[test]
fn mail_sent_to_a_role_is_for_the_member_who_has_that_role() {
    let home = Home::new();
    let team = team(&home);
    team.edit_config(|config| config["members"][2]["agentType"] = json!("Apiarist"));
    team.post("team-lead", "apiarist", "The hives are ready.");
    assert_eq!(only(&home), json!(["wrong_inbox", [], ["ui"]]));
}

#[test]
fn nobody_is_said_to_ignore_a_shutdown_in_a_team_that_was_abandoned() {
    for (minutes, expected) in [(60, &["shutdown_ignored"][..]), (300 * 24 * 60, &[])] {
        let home = Home::new();
        let team = Team::new(&home);
        team.edit_config(|config| {
            config["leadProcess"].take();
            config["createdAt"] = json!(Time::from(ago(minutes + 60)).0);
        });
        let request = json!({"type": "shutdown_request", "requestId": "s1"}).to_string();
        let sent = Time::from(ago(minutes)).rfc3339();
        let entries =
            json!([{"from": "team-lead", "text": request, "timestamp": sent, "read": true}]);
        write(&team.inbox("api"), entries.to_string());
        assert_eq!(kinds(&home), expected);
    }
}
