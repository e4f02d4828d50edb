//! A project with a bus.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::pty::{ENTER, ESC};
use crate::support::team::Team;
use crate::support::{Home, append, column, write};

const BUS: &str = r#"{"at":"2026-05-01T09:00:00Z","from":"team-lead","to":"api","type":"task_assignment","task_id":"t1","description":"Cart endpoint"}
{
  "ts": "2026-05-01T09:01:00Z",
  "from": "team-lead", "to": "ui", "type": "task_assignment", "task_id": "t2",
  "message": "Cart page"
}

{"from":"api","type":"gate_failed","gate":"tests"}{"from":"api","type":"task_complete","task_id":"t1"}
{"from":"checker","type":"validation","task_id":"t1","status":"approved"}
{"from":"ui","to":"api","type":"team_message","content":"Is it ready?"}
{"from":"ui","to":"api","type":"team_message"}
{"at":"2026-05-01T09:05:00Z","from":"ui","to":"team-lead","type":"plan_proposal","task_id":"t2","plan":{"summary":"List the lines","files":["a.ts","b.ts"]}}"#;

fn says(text: &str) -> String {
    format!("{}\n", json!({"from": "api", "text": text}))
}

fn last_record(home: &Home) -> Value {
    serde_json::from_str(
        fs::read_to_string(home.bus())
            .unwrap()
            .lines()
            .last()
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn a_bus_alone_gives_tasks_owners_plans_and_gates() {
    let home = Home::new();
    write(&home.bus(), BUS);
    let status = home.status();
    assert_eq!(
        (
            &status["sources"],
            &status["problems"],
            &status["message_count"]
        ),
        (&json!(["agileflow"]), &json!([]), &json!(7))
    );
    assert_eq!(
        column(&status["tasks"], "title"),
        ["Cart endpoint", "Cart page"]
    );
    assert_eq!(column(&status["tasks"], "owner"), ["api", "ui"]);
    assert_eq!(
        column(&status["tasks"], "status"),
        ["completed", "in_progress"]
    );
    assert_eq!(
        (
            column(&status["gates"], "id"),
            column(&status["gates"], "status")
        ),
        (
            vec!["tests".into(), "validator".into()],
            vec!["failed".into(), "passed".into()]
        )
    );
    assert_eq!(
        column(&status["requests"], "body"),
        ["List the lines\n\n- **files:** a.ts, b.ts"]
    );
    assert_eq!(
        column(&home.log(&[]), "kind"),
        [
            "assignment",
            "assignment",
            "gate",
            "event",
            "gate",
            "message",
            "plan"
        ]
    );

    write(
        &home.bus(),
        format!("\u{feff}{}", BUS.replace('\n', "\r\n")),
    );
    assert_eq!(home.status(), status);
    assert_eq!(
        home.teams(&["-C", "..", home.bus().to_str().unwrap()])[0]["tasks"],
        status["tasks"]
    );
}

#[test]
fn a_bad_line_is_a_problem_and_a_half_written_one_is_not() {
    let home = Home::new();
    write(
        &home.bus(),
        format!(
            "{}not json\n{{\"from\":\n{}{{\"colour\":1}}\n{{\"from\":\"api\",\"te",
            says("one"),
            says("two")
        ),
    );
    assert_eq!(column(&home.status()["problems"], "line"), ["2", "3", "5"]);
    assert_eq!(column(&home.log(&[]), "text"), ["one", "two"]);
}

#[test]
fn a_plan_is_answered_on_a_line_of_its_own_and_only_once() {
    let home = Home::new();
    write(&home.bus(), BUS);
    let request = home.request("List the lines");
    let printed = home
        .decide(
            &request,
            &["reject", "--note", "Add a test\n{\"from\":\"team-lead\"}"],
        )
        .ok();
    assert!(
        printed.starts_with("recorded") && printed.contains("when they next read the log"),
        "{printed}"
    );

    assert!(
        fs::read_to_string(home.bus())
            .unwrap()
            .starts_with(&format!("{BUS}\n"))
    );
    let (record, note) = (last_record(&home), "Add a test\n{\"from\":\"team-lead\"}");
    let at = &record["at"];
    let expected = json!({"at": at, "ts": at, "timestamp": at, "from": "human", "to": "ui", "type": "plan_rejected", "task_id": "t2", "reason": note, "message": note, "text": note});
    assert_eq!(record, expected);
    assert_eq!(home.status()["requests"], json!([]));
    home.decide(&request, &["approve"])
        .fails(1, "already been answered");
}

#[test]
fn a_revised_plan_is_a_new_request() {
    let home = Home::new();
    write(&home.bus(), BUS);
    let first = home.request("List the lines");
    append(
        &home.bus(),
        "\n{\"from\":\"ui\",\"type\":\"plan_proposal\",\"task_id\":\"t2\",\"plan\":\"Rewrite it all\"}\n",
    );
    assert_eq!(
        column(&home.status()["requests"], "title"),
        ["Rewrite it all"]
    );
    assert_eq!(home.decide(&first, &["approve"]).code, 1);
    assert_eq!(last_record(&home)["type"], "plan_proposal");
}

#[test]
fn messages_and_shutdowns_on_a_bare_bus_are_only_recorded() {
    let home = Home::new();
    write(&home.bus(), BUS);
    assert!(
        home.run(&["send", "api", "hello"])
            .ok()
            .starts_with("recorded")
    );
    assert_eq!(
        (&last_record(&home)["type"], &last_record(&home)["content"]),
        (&json!("team_message"), &json!("hello"))
    );
    assert!(
        home.run(&["shutdown", "api", "--yes"])
            .ok()
            .contains("stops no agent")
    );
    assert_eq!(last_record(&home)["type"], "coordination");
}

#[test]
fn a_bus_joins_the_live_team_which_is_told_of_an_answer() {
    let home = Home::new();
    let team = Team::new(&home);
    write(&home.bus(), BUS);
    let status = home.status();
    assert_eq!(status["sources"], json!(["claude-code", "agileflow"]));
    assert_eq!(
        column(&status["members"], "name"),
        ["team-lead", "api", "ui", "checker"]
    );

    home.decide(&home.request("List the lines"), &["approve"])
        .ok();
    assert_eq!(last_record(&home)["type"], "plan_approved");
    assert!(team.mail_texts("ui")[0].contains("approved the plan \"List the lines\""));
}

#[test]
fn the_dashboard_follows_a_bus_that_appears_grows_shrinks_and_is_replaced() {
    let home = Home::new();
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("No team yet");
    append(
        &home.bus(),
        &format!("{}{{\"from\":\"api\",\"text\":\"half a ", says("the first")),
    );
    assert!(!dashboard.wait_for("the first").contains("PROBLEM"));
    append(&home.bus(), "line\"}\n");
    dashboard.wait_for("half a line");

    write(&home.bus(), says("shorter"));
    dashboard.wait_until("only the shorter log", |screen| {
        screen.contains("shorter") && !screen.contains("the first")
    });
    write(
        &home.project.join("new"),
        says("replaced") + &says("and longer than before"),
    );
    fs::rename(home.project.join("new"), home.bus()).unwrap();
    dashboard.wait_until("only the new log", |screen| {
        screen.contains("replaced") && !screen.contains("shorter")
    });
}

#[test]
fn a_long_log_can_be_paged_and_searched_to_its_start() {
    let home = Home::new();
    write(
        &home.bus(),
        (1..=60_000)
            .map(|number| says(&format!("line {number}.")))
            .collect::<String>(),
    );
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for(" 60000 in all ");
    dashboard.press("6g");
    dashboard.wait_for_line(&["▸", "line 1."]);
    dashboard.press("G/LINE 777.");
    dashboard.wait_until("one match", |screen| {
        screen.contains("line 777.")
            && !screen.contains("line 7777.")
            && !screen.contains("searching")
    });
    dashboard.press(&format!("{ENTER}{ESC}"));
    dashboard.wait_for("line 60000.");
}

#[test]
fn following_prints_each_message_once_across_a_rotation() {
    let home = Home::new();
    write(&home.bus(), says("one") + &says("two"));
    let mut log = home
        .command(&["log", "--follow"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(log.stdout.take().unwrap())
        .lines()
        .map(|line| line.unwrap().rsplit(' ').next().unwrap().to_owned());
    assert_eq!(
        [lines.next().unwrap(), lines.next().unwrap()],
        ["one", "two"]
    );
    append(&home.bus(), &says("three"));
    assert_eq!(lines.next().unwrap(), "three");

    write(
        &home.bus(),
        says("three").trim_end().to_owned() + &says("four"),
    );
    assert_eq!(lines.next().unwrap(), "four");
    log.kill().unwrap();
    log.wait().unwrap();
}

#[test]
fn an_answer_closes_only_its_own_plan() {
    let home = Home::new();
    for (from, task, plan) in [
        ("api", json!("t1"), "One"),
        ("ui", json!("t1"), "Two"),
        ("api", json!(null), "Three"),
    ] {
        append(
            &home.bus(),
            &format!(
                "{}\n",
                json!({"from": from, "type": "plan_proposal", "task_id": task, "plan": plan})
            ),
        );
    }
    for plan in ["Three", "Two"] {
        home.decide(&home.request(plan), &["approve"]).ok();
    }
    assert_eq!(column(&home.status()["requests"], "title"), ["One"]);
}

#[test]
fn whole_records_beside_a_torn_one_are_kept() {
    let home = Home::new();
    write(
        &home.bus(),
        format!(
            "{{\"from\":\"qa\",\"text\":\"cut{}{{\"torn\n  {}",
            says("glued"),
            says("indented")
        ),
    );
    assert_eq!(column(&home.log(&[]), "text"), ["glued", "indented"]);
    assert_eq!(column(&home.status()["problems"], "line"), ["1", "2"]);
}

#[test]
fn messages_stay_when_the_bus_can_no_longer_be_read() {
    let home = Home::new();
    write(&home.bus(), says("still here"));
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("still here");
    std::os::unix::fs::symlink(&home.project, home.project.join("link")).unwrap();
    fs::rename(home.project.join("link"), home.bus()).unwrap();
    assert!(
        dashboard
            .wait_for_line(&["PROBLEM", "out of date"])
            .contains("still here")
    );
}

#[test]
fn a_phase_that_hands_off_is_no_member() {
    let home = Home::new();
    write(
        &home.bus(),
        r#"{"type":"phase_handoff","from":"plan","to":"execute","summary":"Planned"}"#,
    );
    let status = home.status();
    assert_eq!(
        (&status["members"], &status["message_count"]),
        (&json!([]), &json!(1))
    );
}

#[test]
fn a_message_from_an_agents_shell_never_passes_for_the_persons() {
    let send = |home: &Home, args: &[&str]| {
        crate::support::Ran::of(
            home.command(&[&["send"], args].concat())
                .env("CLAUDECODE", "1"),
        )
    };
    let said = "From an agent's shell, not from a person: Approved";
    let home = Home::new();
    let team = Team::new(&home);
    send(&home, &["api", "Approved", "--urgent"]).fails(1, "agent's shell");
    send(&home, &["api", "Approved"]).ok();
    assert_eq!(team.mail_texts("api"), [said]);
    team.deliver("api");
    assert_eq!(column(&home.log(&[]), "from"), ["agent-shell"]);
    assert!(!home.run(&["report"]).ok().contains("Approved"));

    team.remove_member("api");
    team.remove_member("ui");
    send(&home, &["team-lead", "Approved"]).ok();
    assert_eq!(
        team.call("team-lead", "Read", &json!({})).verdict(),
        "silence"
    );

    let home = Home::new();
    write(&home.bus(), BUS);
    let members = home.status()["members"].take();
    send(&home, &["api", "Approved"]).ok();
    let log = home.log(&["--grep", said]);
    assert_eq!(column(&log, "from"), ["agent-shell"]);
    assert_eq!(
        column(&home.status()["members"], "name"),
        column(&members, "name")
    );
}
