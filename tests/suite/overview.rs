//! The overview of every team and session.

use serde_json::json;
use wavedeck::model::{Digest, Holding, TeamId};

use crate::simulated_dashboard::{SimulatedDashboard, TEAM};
use crate::support::pty::{ENTER, Pty};
use crate::support::session::Session;
use crate::support::team::Team;
use crate::support::{Home, REVIEW_ON};

#[test]
fn all_opens_on_a_row_for_each_team_and_session_under_one_queue() {
    let home = Home::new();
    let team = Team::new(&home);
    team.transcribe("team-lead", "user", &json!({"content": "Build the shop"}));
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "Page", "pending", Some("ui"), &[]);
    let session = Session::new(&home, &home.path.join("blog"), "Write a post");
    session.subagent("a1111", "Find a picture").say("Found.");

    let mut dashboard = Pty::spawn(&home, &["--all"], 120, 30);
    dashboard.wait_for("1 team, 1 session");
    dashboard.wait_for(REVIEW_ON);
    dashboard.wait_for_line(&[
        "blog",
        "main",
        "Write a post",
        "session",
        "working",
        "1k tok",
    ]);
    let _plan = team.propose("api", "# Cart plan");
    dashboard.wait_for_line(&["PLAN", "api (project)", "Cart plan"]);
    dashboard.wait_for_line(&[
        "project",
        "Build the shop",
        "team of 3",
        "waiting",
        "1/2",
        "plan",
    ]);

    // The request has taken the focus, and the next pane is the overview.
    dashboard.press(&format!("\tj{ENTER}"));
    dashboard.wait_for("blog · main · Write a post · live");
    dashboard.wait_for("↳ 1 finished");
    dashboard.wait_for_line(&["PLAN", "api (project)", "Cart plan"]);
    dashboard.press("0");
    dashboard.wait_for_line(&["▸blog", "Write a post"]);
}

#[test]
fn the_overview_does_not_give_one_teams_plan_review_for_all() {
    let mut dashboard = SimulatedDashboard::new((120, 30), None);
    let other = TeamId(Digest(2));
    let mut snapshot = dashboard.snapshots[&TEAM].clone();
    snapshot.info.name = "blog".into();
    dashboard.add_team(other, snapshot);
    dashboard.press(500, "0");
    assert!(dashboard.frame.contains("plan review on \""));
    dashboard.set_holding(other, Holding::Unattended);
    assert!(dashboard.frame.contains("plan review on for 1 of 2 teams"));
}
