//! The hints beside a plan.

use serde_json::json;

use crate::support::pty::{ENTER, Pty};
use crate::support::team::Team;
use crate::support::{Home, append, write};

/// The side of the screen on which the hints are, as one line.
fn hints(screen: &str) -> String {
    let sides = screen.lines().filter_map(|line| line.split('│').nth(2));
    sides
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn wait_for_hints(dashboard: &Pty, expected: &[&str]) {
    dashboard.wait_until(&expected.join(" | "), |screen| {
        expected.iter().all(|hint| hints(screen).contains(hint))
    });
}

#[test]
fn a_plan_is_compared_with_the_others_and_its_doubts_become_a_rejection() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    team.task(1, "Schema", "pending", None, &[]);
    let criteria = "Acceptance criteria:\n- Expired codes are refused\n- Totals include discount";
    let task = json!({"id": "2", "subject": "Discounts", "status": "in_progress", "owner": "api", "blockedBy": ["1"], "description": criteria});
    write(&team.task_file(2), task.to_string());
    team.edit("ui", "src/prices.ts");
    let mut other = team.propose(
        "ui",
        "# Page\nEdit `src/cart.ts`, call GET /api/carts/{cart} and PUT /api/carts, and show each coupon.",
    );
    home.decide(&home.request("# Page"), &["approve"]).ok();
    other.reply();

    let first = "# Discounts\nChange src/cart.ts and src/prices.ts.\nServe GET /api/cart/:id.\nDrop the `coupon` column.\nTotals include the discount.";
    let mut hook = team.propose("api", first);
    dashboard.wait_for_line(&["PLAN", "api", "! src/cart.ts is also in ui's approved plan"]);
    dashboard.press(&format!("g{ENTER}"));
    wait_for_hints(
        &dashboard,
        &[
            "guessed from the plan's text",
            "! src/prices.ts is also in ui's edits",
            "! It has GET /api/cart/:id where ui's approved plan has GET /api/carts/:id",
            "! It seems to change `coupon` in the schema, which is named in ui's approved plan",
            "! #2 is still blocked by #1 Schema",
            "! It does not mention tests",
            "! It may not address the criterion \"Expired codes are refused\"",
            "· It seems to address the criterion \"Totals include discount\"",
        ],
    );
    dashboard.decide("c", "Reject: what should change?");
    dashboard.press(ENTER);
    let refusal = hook.verdict();
    assert!(
        refusal.contains("It does not mention tests. Say how you will test it.")
            && !refusal.contains("Totals include"),
        "{refusal}"
    );

    let _revised = team.propose("api", &format!("{first}\nAdd a test."));
    dashboard.wait_for("revision 2");
    dashboard.press(&format!("g{ENTER}"));
    wait_for_hints(
        &dashboard,
        &[
            "· It mentions tests",
            "Feedback on the last version src/cart.ts is also in",
        ],
    );
    dashboard.press("G");
    wait_for_hints(&dashboard, &["Changed since then", "+Add a test."]);
}

#[test]
fn a_revision_on_the_bus_shows_what_its_lead_asked_for() {
    let home = Home::new();
    for record in [
        json!({"at": "2026-01-01T10:00:00Z", "from": "api", "type": "plan_proposal", "task_id": "t1", "plan": "Use a map"}),
        json!({"at": "2026-01-01T10:01:00Z", "from": "team-lead", "to": "api", "type": "plan_rejected", "task_id": "t1", "reason": "Too slow"}),
        json!({"at": "2026-01-01T10:02:00Z", "from": "api", "type": "plan_proposal", "task_id": "t1", "plan": "Use a tree"}),
    ] {
        append(&home.bus(), &format!("{record}\n"));
    }
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("PLAN");
    dashboard.press(ENTER);
    wait_for_hints(&dashboard, &["Too slow", "-Use a map +Use a tree"]);
}

#[test]
fn only_what_the_task_list_shows_gets_a_tick() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", Some("ui"), &[]);
    team.task(2, "Cart", "in_progress", Some("api"), &["1"]);
    let mut dashboard = home.supervise();
    let _hook = team.propose(
        "api",
        "# Cart\nEdit src/cart.ts for GET /api/cart, with no tests.",
    );
    dashboard.wait_for("PLAN");
    dashboard.press(&format!("g{ENTER}"));
    wait_for_hints(
        &dashboard,
        &[
            "· Nobody else seems to be working on its files",
            "· No other plan",
            "✓ The blockers of #2 are finished",
            "· It mentions tests",
        ],
    );
    assert_eq!(dashboard.screen().matches('✓').count(), 1);
}
