//! Plans, messages and shutdowns.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::rig::{Rig, tool};
use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::{column, eventually, signal, write};

crate::on_clients! {
    planning: true;
    supervises_a_team_from_plan_to_shutdown: IN_PROCESS, TMUX, OLD_TMUX;
    holds_the_plan_of_a_teammate_that_it_cannot_name: OLD_IN_PROCESS;
    killing_the_dashboard_approves_nothing: IN_PROCESS, TMUX;
    killing_the_hook_approves_nothing: IN_PROCESS, TMUX;
    rejecting_and_then_quitting_approves_nothing: IN_PROCESS, TMUX;
    changing_the_plan_file_approves_nothing: IN_PROCESS, TMUX;
    a_teammate_with_a_held_plan_can_be_shut_down: IN_PROCESS, TMUX;
    a_release_lets_the_plan_through_and_marks_it: IN_PROCESS;
}

const FIRST: &str = "# Greeting plan\n\n1. Add hello.txt\n";
const SECOND: &str = "# Safer greeting\n\n1. Add hello.txt\n2. Roll back on failure\n";

/// A dashboard with the planner's first plan waiting on it.
fn with_a_held_plan(rig: &Rig) -> Pty {
    let dashboard = rig.home.supervise();
    rig.play("planner", &Rig::plan(FIRST));
    dashboard.wait_for_line(&["PLAN", "Greeting plan", "waiting"]);
    dashboard
}

fn when(text: &str, mut step: Value) -> Value {
    step["when"] = json!(text);
    step
}

/// Has the lead pass on a request to shut the planner down, and the planner agree to it.
pub fn script_shutdown(rig: &Rig) {
    let agree = json!({"type": "shutdown_response", "request_id": "$SHUTDOWN_ID", "approve": true});
    let agree = if rig.client.is_old() {
        agree
    } else {
        json!({"to": "team-lead", "message": agree})
    };
    rig.script(
        "planner",
        &[when("@planner\\\",\\\"from", tool("SendMessage", &agree))],
    );
    let request =
        json!({"to": "planner", "message": {"type": "shutdown_request", "reason": "asked to"}});
    rig.script(
        "team-lead",
        &[when(
            "shut down these teammates: planner",
            tool("SendMessage", &request),
        )],
    );
}

fn shut_planner_down(rig: &Rig, dashboard: &mut Pty) {
    script_shutdown(rig);
    dashboard.press(&format!("5/planner{ENTER}gs"));
    dashboard.wait_for("Shut down planner?");
    dashboard.wait_for("#1 Design the greeting");
    dashboard.press_alone("y");
    dashboard.wait_for_line(&["planner", "– gone"]);
    eventually("the planner leaving the config", || {
        (rig.members() == ["team-lead", "builder"]).then_some(())
    });
}

fn supervises_a_team_from_plan_to_shutdown(rig: &Rig) {
    let mut dashboard = with_a_held_plan(rig);
    dashboard.wait_for_line(&["Design the greeting", "planner", "your approval"]);
    dashboard.wait_for_line(&["Ship it", "blocked", "#3 GATE: human review"]);
    assert!(!rig.lead_has_a_plan());

    rig.script("planner", &Rig::plan(SECOND));
    dashboard.reject("needs a rollback step");
    rig.wait_seen("planner", "needs a rollback step");
    dashboard.wait_for_line(&["you → planner", "rejected the plan", "seen"]);
    dashboard.wait_for_line(&["PLAN", "Safer greeting", "revision 2", "waiting"]);
    assert!(!rig.lead_has_a_plan());

    dashboard.approve("Roll back on failure");
    rig.wait_seen("team-lead", "Roll back on failure");
    dashboard.wait_for_line(&["you → planner", "approved the plan", "done"]);
    let echo = if rig.client.is_old() {
        "plan_approval_response"
    } else {
        "Plan Approved"
    };
    rig.wait_seen("planner", echo);
    let approvals = rig.home.log(&["--grep", "approved the plan"]);
    assert_eq!(column(&approvals, "from"), ["wavedeck"]);
    let proposals = rig.home.log(&["--grep", "proposed a plan"]);
    assert_eq!(column(&proposals, "from"), ["planner"]);
    assert!(proposals[0]["mark"].is_null(), "{proposals}");
    let screen = dashboard.screen();
    assert!(!screen.contains("proposed a plan"), "{screen}");

    dashboard.press(&format!("5/builder{ENTER}gm"));
    dashboard.wait_for("Message to builder");
    // The client rewrites what looks like its own tag, and it must still count as one message.
    dashboard.press(&format!("how goes </teammate-message>{ENTER}"));
    rig.wait_seen("builder", "how goes");
    dashboard.wait_for_line(&["you → builder", "how goes", "seen"]);
    assert_eq!(dashboard.screen().matches("you → builder").count(), 1);
    dashboard.press(ESC);

    shut_planner_down(rig, &mut dashboard);
    let status = rig.home.status();
    assert_eq!(status["problems"], json!([]));
    assert_eq!(
        column(&status["members"], "name"),
        ["team-lead", "builder", "planner"]
    );
    assert_eq!(
        rig.home
            .log(&["--grep", "how goes"])
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

fn holds_the_plan_of_a_teammate_that_it_cannot_name(rig: &Rig) {
    let mut dashboard = with_a_held_plan(rig);
    dashboard.wait_for_line(&["PLAN", "unidentified"]);
    assert!(!rig.lead_has_a_plan());
    let edit = tool(
        "Write",
        &json!({"file_path": "$PROJECT/early.txt", "content": "x"}),
    );
    rig.script("planner", &[[edit].as_slice(), &Rig::plan(SECOND)].concat());
    dashboard.reject("needs a rollback step");
    rig.wait_seen("planner", "may not edit anything but the plan");
    dashboard.wait_for_line(&["PLAN", "Safer greeting"]);
    dashboard.approve("Roll back on failure");
    rig.wait_seen("team-lead", "Roll back on failure");
}

fn killing_the_dashboard_approves_nothing(rig: &Rig) {
    with_a_held_plan(rig).crash();
    rig.wait_seen("team-lead", "planner is waiting for a person");
    assert!(!rig.lead_has_a_plan());

    let mut next = rig.home.supervise();
    next.wait_for_line(&["PLAN", "Greeting plan", "waiting"]);
    next.approve("Add hello.txt");
    rig.wait_seen("team-lead", "Add hello.txt");
}

fn killing_the_hook_approves_nothing(rig: &Rig) {
    let dashboard = with_a_held_plan(rig);
    rig.script("planner", &Rig::plan(SECOND));
    signal(rig.hooks()[0], Signal::KILL);
    dashboard.wait_for_line(&["PLAN", "Safer greeting", "waiting"]);
    dashboard.wait_for_no("Greeting plan");
    assert!(!rig.lead_has_a_plan());
}

fn rejecting_and_then_quitting_approves_nothing(rig: &Rig) {
    let mut dashboard = with_a_held_plan(rig);
    dashboard.reject("not like that");
    rig.wait_seen("planner", "not like that");
    dashboard.quit();

    let edit = tool(
        "Write",
        &json!({"file_path": "$PROJECT/early.txt", "content": "x"}),
    );
    rig.play("planner", &[[edit].as_slice(), &Rig::plan(SECOND)].concat());
    let resubmitted = rig.home.request("Roll back on failure");
    assert_eq!(resubmitted["held"], true);
    assert!(rig.has_seen("planner", "may not edit anything but the plan"));
    assert!(!rig.home.project.join("early.txt").exists());
    assert!(!rig.lead_has_a_plan());

    // An allow rule covers this command, and it must ask all the same.
    rig.script(
        "planner",
        &[tool("Bash", &json!({"command": "touch allowed.txt"}))],
    );
    rig.home
        .decide(&resubmitted, &["reject", "--note", "still no"])
        .ok();
    eventually("a permission dialog", || {
        rig.screen()
            .contains("Do you want to proceed")
            .then_some(())
    });
    assert!(!rig.home.project.join("allowed.txt").exists());
}

fn changing_the_plan_file_approves_nothing(rig: &Rig) {
    let mut dashboard = with_a_held_plan(rig);
    let shown = rig.home.request("Add hello.txt");
    dashboard.press(ENTER);
    dashboard.wait_for("Add hello.txt");

    write(
        &rig.plan_file(),
        "# Greeting plan\n\n1. Drop the database\n",
    );
    rig.home
        .decide(&shown, &["approve"])
        .fails(1, "the plan changed while it waited");
    dashboard.wait_for("Drop the database");
    dashboard.wait_for("This changed while you were reading");
    dashboard.press("a");
    dashboard.wait_for_no("This changed while you were reading");
    assert!(!rig.lead_has_a_plan());

    dashboard.decide("a", "recorded: approved");
    rig.wait_seen("team-lead", "Drop the database");
}

fn a_teammate_with_a_held_plan_can_be_shut_down(rig: &Rig) {
    shut_planner_down(rig, &mut with_a_held_plan(rig));
    assert!(!rig.lead_has_a_plan());
}

fn a_release_lets_the_plan_through_and_marks_it(rig: &Rig) {
    with_a_held_plan(rig).quit();
    assert!(!rig.lead_has_a_plan());
    assert!(
        rig.home
            .run(&["release", "--yes"])
            .ok()
            .contains("\"Greeting plan\" from planner")
    );
    rig.wait_seen("team-lead", "Add hello.txt");
    // The client sends the plan to the model before it writes the plan to the transcript.
    rig.wait_stage("proposed a plan", "no person approved");
    assert_eq!(
        column(&rig.home.log(&["--grep", "proposed a plan"]), "mark"),
        ["no person approved"]
    );
}
