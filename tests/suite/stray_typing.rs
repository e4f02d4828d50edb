//! Typing that was meant for another window, at the real dashboard with a real hook waiting.

use std::time::Duration;

use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::{Hook, Team};
use crate::support::{Home, column};

const PLAN: &str = "# Zebra\n\nDrop the quagga table.\n";

fn type_out(dashboard: &mut Pty, sentence: &str) {
    for key in sentence.chars() {
        dashboard.press(&key.to_string());
        std::thread::sleep(Duration::from_millis(70));
    }
}

/// A decision made afterwards shows that the typing has all been handled, and decided nothing.
fn assert_no_harm(home: &Home, mut dashboard: Pty, mut hook: Hook) {
    dashboard.press_alone(ESC);
    dashboard.press(&format!("{ESC}{ESC}1g"));
    dashboard.reject("not meant");
    assert!(hook.verdict().contains("not meant"));
    let members = &home.status()["members"];
    for state in column(members, "state") {
        assert!(state != "paused" && state != "stopped", "{members}");
    }
    for member in members.as_array().unwrap() {
        assert!(member["shutdown"].is_null(), "{member}");
    }
}

/// Types the sentences while a plan waits, after a first key that sets the scene.
fn assert_harmless(first_key: &str, sentences: &[&str]) {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let hook = team.propose("api", PLAN);
    dashboard.wait_for("PLAN");
    for sentence in sentences {
        dashboard.press(&format!("{ESC}{ESC}"));
        dashboard.press_alone(first_key);
        type_out(&mut dashboard, &format!("{sentence}\r"));
    }
    assert_no_harm(&home, dashboard, hook);
}

#[test]
fn a_sentence_meant_for_another_pane_decides_nothing() {
    assert_harmless(
        "1",
        &[
            "Actually, do not do that",
            "any update on the plan?",
            "ok thanks, carry on",
            "Really? yes",
            "please run the tests again",
        ],
    );
}

#[test]
fn a_sentence_while_the_plan_is_open_decides_nothing() {
    assert_harmless(ENTER, &["add a test for that", "Are you sure"]);
}

#[test]
fn typing_on_after_a_message_decides_nothing() {
    assert_harmless("1", &["mlook at this\r\ralso that"]);
}

#[test]
fn a_plan_that_was_never_drawn_is_not_approved() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let mut tiny = Pty::spawn(&home, &[], 60, 3);
    let hook = team.propose("api", PLAN);

    // If the other dashboard has saved its visit already, a recap covers the only row until a key.
    tiny.wait_until("the plan or its recap", |screen| {
        screen.contains("Needs you (1)") || screen.contains("Since you left")
    });
    tiny.press_alone("g");
    tiny.wait_for("Needs you (1)");
    tiny.press_alone("a");
    tiny.press_alone("a");
    tiny.wait_for("Its text is not on screen");

    dashboard.wait_for("PLAN");
    dashboard.press_alone(&format!("{ENTER}a"));
    dashboard.wait_for("the key was ignored");
    assert_no_harm(&home, dashboard, hook);
}

#[test]
fn a_deliberate_approval_takes_two_keys() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    dashboard.wait_for("PLAN");
    dashboard.press("a");
    dashboard.wait_for("quagga");
    dashboard.press_alone("a");
    assert_eq!(hook.verdict(), "allow");
}
