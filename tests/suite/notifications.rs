//! The bell, the desktop notification, the title and `notify.command`.

use crate::support::team::NAME;
use crate::support::team::team_at_work;
use crate::support::{Home, eventually, fields};
use serde_json::json;
use std::fs;

#[test]
fn a_new_request_is_announced_once_and_one_that_was_waiting_is_not() {
    let mut home = Home::new();
    home.variables = vec![
        ("PATH", "/usr/bin:/bin".to_owned()),
        ("TMUX", "x".to_owned()),
    ];
    let team = team_at_work(&home);
    team.give_title("Add a cart");
    let given = home.path.join("given");
    home.configure(&format!("notify: {{command: tee -a {}}}", given.display()));
    home.run(&["ask", "Old news?", "--from", "ui"]).ok();
    let dashboard = home.supervise();
    dashboard.wait_for("Old news?");
    let _hook = team.propose("api", "# A; plan $(touch x)");
    dashboard.wait_for("PLAN");
    team.task(3, "Afterwards", "pending", None, &[]);
    dashboard.wait_for("Afterwards");

    let bytes = dashboard.bytes();
    assert_eq!(bytes.matches('\x07').count(), 1);
    assert_eq!(
        bytes
            .matches("\x1bPtmux;\x1b\x1b]9;wavedeck, Add a cart: plan from api: A, plan")
            .count(),
        1
    );
    assert!(bytes.contains("\x1b]2;(2) wavedeck - Add a cart"));
    let request = eventually("the command's input", || {
        serde_json::from_slice(&fs::read(&given).ok()?).ok()
    });
    assert_eq!(
        fields(&request, "team kind from title"),
        json!([NAME, "plan", "api", "A; plan $(touch x)"])
    );
    assert_eq!(
        home.run(&["status", "--short"]).ok(),
        "Add a cart · 0/3 done · 2 waiting on you\n"
    );
    assert_eq!(Home::new().run(&["status", "--short"]).ok(), "\n");
}
