//! What stops the work, and so needs the person.

use super::*;
use crate::support::column;
use crate::support::team::Team;

fn titles(home: &Home) -> Vec<String> {
    let mut titles = column(&home.status()["requests"], "title");
    titles.sort();
    titles
}

/// Records another run of the idle hook with the same failures.
fn fail_again(home: &Home, time: &str) {
    write(
        &path(home, SESSION),
        FILES[1].1.replace("2026-05-01T09:30:00Z", time),
    );
}

#[test]
fn a_gate_that_the_idle_hook_fails_is_one_request_until_it_passes_or_the_team_stops() {
    let home = library();
    assert_eq!(
        titles(&home),
        [
            "tests fails when a teammate goes idle",
            "types fails when a teammate goes idle"
        ]
    );
    let first = home.request("2 failing");
    fail_again(&home, "2026-05-01T09:31:00Z");
    assert_eq!(home.request("2 failing")["id"], first["id"]);

    pass_idle_hook(&home);
    assert_eq!(titles(&home), [""; 0]);
    fail_again(&home, "2026-05-01T09:32:00Z");
    post(
        &home,
        json!({"from": "team-events", "type": "team_stopped"}),
    );
    assert_eq!(titles(&home), [""; 0]);
}

#[test]
fn a_failing_idle_gate_can_be_waived_or_sent_back_but_not_passed() {
    let home = library();
    let team = Team::new(&home);
    let tests = home.request("2 failing");
    home.decide(&tests, &["pass"]).fails(1, "ignores a pass");
    home.decide(&tests, &["fail", "--note", "Mend the fixture"])
        .ok();
    assert!(team.mail_texts("team-lead")[0].contains("Mend the fixture"));
    assert_eq!(titles(&home), ["types fails when a teammate goes idle"]);

    fail_again(&home, &crate::support::team::now());
    assert_ne!(home.request("2 failing")["id"], tests["id"]);
    home.decide(&home.request("1 error"), &["waive"]).ok();
    assert!(text(&home, SESSION).contains("\"types\": false"));
    assert_eq!(titles(&home), ["tests fails when a teammate goes idle"]);
}

#[test]
fn a_failed_task_that_holds_up_another_is_an_alert_until_it_is_reopened() {
    let alerts = |home: &Home| column(&home.status()["alerts"], "text");
    assert_eq!(alerts(&library()), [""; 0]);
    let home = three_stories();
    fail_a_blocker(&home);
    assert_eq!(alerts(&home), ["t9 has failed, and blocks US-3"]);
    home.dashboard(&[]).wait_for("reopen it");
    home.run(&["task", "t9", "--reopen"]).ok();
    assert_eq!(alerts(&home), [""; 0]);
}
