//! `wavedeck demo`, from its first plan to its shutdown.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::support::pty::{self, ENTER, ESC, Pty};
use crate::support::{Home, REVIEW_ON, WAVEDECK, snapshot};

#[test]
fn the_demo_follows_the_persons_decisions_and_leaves_nothing_behind() {
    let home = Home::new();
    let mut demo = Pty::spawn(&home, &["demo", "--speed", "25"], 200, 90);
    demo.wait_for_line(&["PLAN", "api", "Cart endpoint", "waiting"]);
    demo.reject("test an empty cart");
    demo.wait_for_line(&["PLAN", "Cart endpoint", "revision 2"]);
    demo.approve("Added after your review: test an empty cart");

    demo.wait_for("api's #3 was completed after `sh test.sh` failed");
    demo.wait_for("The cart endpoint is done. All tests pass.");
    demo.wait_for_line(&["GATE", "Checks fail"]);
    demo.wait_for("FAIL  cart_lines.price is not in db/schema.sql");
    demo.press("5jj");
    demo.press("m");
    demo.wait_for("Message to api");
    demo.press(&format!("the column was renamed{ENTER}"));
    demo.wait_for_line(&["REPLY", "api", "Got it."]);
    demo.press(ESC);
    demo.wait_for_line(&["✓ GATE-1", "lead"]);

    demo.wait_for_line(&["PLAN", "ui", "Cart page"]);
    demo.wait_for_line(&["PERMISSION", "db", "rm -r legacy"]);
    demo.open_request("permission");
    demo.decide("r", "Why deny it?");
    demo.press(&format!("not today{ENTER}"));
    demo.wait_for("so they stay. not today");
    demo.open_request("plan");
    demo.decide("a", "approved the plan");

    demo.wait_for_line(&["DISPUTE", "DSP-001"]);
    demo.wait_for_line(&["ESCALATION", "api", "Change the shape"]);
    demo.open_request("escalation");
    demo.decide("1", "Answer with option 1");
    demo.press(ENTER);
    demo.wait_for("Adding /v2/cart");
    demo.open_request("dispute");
    demo.decide("2", "Settle with option 2");
    demo.press(ENTER);
    demo.wait_for("Server price cache");
    let screen = demo.wait_until("every task done", |screen| screen.contains("12/12 done"));
    assert!(screen.contains(REVIEW_ON), "{screen}");
    assert!(!screen.contains("not running"), "{screen}");
    demo.wait_for_line(&["db", "– gone"]);

    demo.press("S");
    demo.press_alone("y");
    let screen = demo.wait_until("four members gone", |screen| {
        screen.matches("– gone").count() == 4
    });
    assert!(
        !screen.contains("PROBLEM") && !screen.contains("no person approved"),
        "{screen}"
    );
    demo.quit();
    assert_eq!(std::fs::read_dir(&home.path).unwrap().count(), 1);
    assert_eq!(snapshot(&home.path), []);
}

#[test]
fn the_tips_lead_to_the_reply_that_a_comment_brings() {
    let home = Home::new();
    let mut demo = Pty::spawn(&home, &["demo", "--speed", "10"], 200, 90);
    demo.wait_for_line(&["PLAN", "api", "Cart endpoint", "waiting"]);
    demo.open_request("plan");
    demo.decide("a", "approved the plan");
    demo.wait_for_line(&["GATE", "Checks fail"]);
    demo.open_request("gate");
    demo.press("D");
    demo.wait_for("cart_lines.price AS each");
    demo.step("\tjj");
    demo.press_alone("c");
    demo.wait_for("Type a few words");
    demo.press(&format!("use price_cents{ENTER}"));
    demo.wait_for("you, on src/cart.ts");
    demo.step(ESC);
    demo.decide("r", "with 1 comment");
    demo.press(ENTER);
    demo.wait_for("failed \"GATE-1: Schema\"");
    demo.wait_for("also messaged team-lead, api");
    let screen = demo.wait_for_line(&["REPLY", "api", "Got it."]);
    assert!(!screen.contains("Lines that begin"), "{screen}");

    let mut has_read_reply = false;
    while !has_read_reply {
        let screen = demo.wait_until("a key to press", |screen| tip_and_key(screen).is_some());
        let (tip, key) = tip_and_key(&screen).unwrap();
        assert!(!tip.contains("Every task is done"), "{screen}");
        if tip.contains("Type a few words") {
            demo.step("go ahead");
        }
        has_read_reply = tip.contains("Press d to mark it as read");
        demo.press_alone(bytes_of(key));
    }
    demo.wait_until("the board without the reply", |screen| {
        screen.contains("Needs you") && !screen.contains("REPLY")
    });
}

/// The tip on the screen, and the key that it says to press.
fn tip_and_key(screen: &str) -> Option<(&str, &str)> {
    let tip = screen.lines().find(|line| line.starts_with(" DEMO "))?;
    let (_, from_key) = tip.split_once("Press ")?;
    Some((tip.trim_end(), from_key.split(' ').next()?))
}

fn bytes_of(key: &str) -> &str {
    match key {
        "enter" => ENTER,
        "esc" => ESC,
        key => key,
    }
}

#[test]
fn pressing_only_the_keys_that_the_tips_name_leads_to_the_end_and_a_summary() {
    let home = Home::new();
    let mut demo = Pty::spawn(&home, &["demo", "--speed", "10"], 80, 24);
    let mut tips: Vec<String> = Vec::new();
    while tips.last().is_none_or(|tip| !tip.contains("Press q")) {
        assert!(tips.len() < 80, "{tips:#?}\n{}", demo.screen());
        let screen = demo.wait_until("a key to press", |screen| tip_and_key(screen).is_some());
        let (tip, key) = tip_and_key(&screen).unwrap();
        assert!(tip.ends_with('.'), "cut short: {tip}");
        if tip.contains("Type a few words") {
            demo.step("use price_cents");
        }
        demo.press_alone(bytes_of(key));
        tips.push(tip.to_owned());
    }
    for lesson in ["approve the plan", "db renamed", "allow this", "disagree"] {
        assert!(tips.iter().any(|tip| tip.contains(lesson)), "{tips:#?}");
    }
    assert_eq!(demo.exit_code(), 0);
    let summary = demo.wait_for("wavedeck setup");
    assert!(
        summary.contains("12 of 12 tasks, and you made 6 decisions"),
        "{summary}"
    );
    assert!(
        summary.contains("approved the plan \"Cart page\""),
        "{summary}"
    );
    assert_eq!(snapshot(&home.path), []);
}

#[test]
fn the_demo_names_the_programs_that_it_lacks_and_runs_without_git() {
    let home = Home::new();
    let tools = home.path.join("tools");
    std::fs::create_dir(&tools).unwrap();
    let start = || {
        let mut command = pty::command(&home, WAVEDECK, &["demo"]);
        command.env("PATH", &tools);
        Pty::start(command, 200, 40)
    };
    let mut demo = start();
    demo.wait_for("not on your PATH: sh, cat, cut, grep, mv, rm, sed, sort.");
    assert_eq!(demo.exit_code(), 1);

    for name in ["sh", "cat", "cut", "grep", "mv", "rm", "sed", "sort"] {
        let paths = ["/bin", "/usr/bin"].map(|folder| Path::new(folder).join(name));
        let program = paths.iter().find(|path| path.exists()).unwrap();
        std::os::unix::fs::symlink(program, tools.join(name)).unwrap();
    }
    let mut demo = start();
    demo.wait_for("until you approve its plan");
    demo.press("\x03");
    demo.wait_for("git could not be run");
    assert_eq!(demo.exit_code(), 0);
}

#[test]
fn a_demo_that_is_terminated_with_a_plan_held_cleans_up() {
    let home = Home::new();
    let mut demo = home.dashboard(&["demo", "--speed", "25"]);
    demo.wait_for("PLAN");
    crate::support::signal(demo.pid(), rustix::process::Signal::HUP);
    demo.exit_code();
    assert_eq!(snapshot(&home.path), []);
}

#[test]
fn a_temporary_folder_whose_name_is_not_utf_8_is_an_error() {
    let home = Home::new();
    let folder = home.path.join(OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&folder).unwrap();
    let mut command = pty::command(&home, WAVEDECK, &["demo"]);
    command.env("TMPDIR", folder);
    let mut demo = Pty::start(command, 200, 24);
    demo.wait_for("is not named in UTF-8");
    assert_eq!(demo.exit_code(), 1);
}
