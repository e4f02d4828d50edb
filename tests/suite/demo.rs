//! `wavedeck demo`, from its first plan to its shutdown.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::pty::{self, ENTER, ESC, Pty};
use crate::support::{Home, WAVEDECK, snapshot};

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
    assert!(screen.contains("plan review on"), "{screen}");
    assert!(!screen.contains("the hook is not running"), "{screen}");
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
