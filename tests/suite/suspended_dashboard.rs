//! A team that starts while its dashboard is suspended.

use rustix::process::Signal;
use serde_json::json;

use crate::support::pty::Pty;
use crate::support::team::{NAME, Team};
use crate::support::{Home, eventually, signal, write};

const PLAN: &str = "# Cart\n\nAdd the endpoint.";

/// A dashboard that has drawn its first frame, and so has said which teams it covers.
fn started(home: &Home, args: &[&str]) -> Pty {
    std::fs::create_dir_all(&home.claude).unwrap();
    let dashboard = home.dashboard(args);
    dashboard.wait_until("a first frame", |screen| !screen.trim().is_empty());
    dashboard
}

fn suspended(home: &Home, args: &[&str]) -> Pty {
    let dashboard = started(home, args);
    signal(dashboard.pid(), Signal::STOP);
    dashboard
}

/// A stopped process ignores the hang-up with which a test's terminal usually ends it.
struct Killed(Pty);

impl Drop for Killed {
    fn drop(&mut self) {
        signal(self.0.pid(), Signal::KILL);
    }
}

#[test]
fn a_plan_waits_for_a_suspended_dashboard() {
    let home = Home::new();
    let mut dashboard = suspended(&home, &[]);
    let team = Team::new(&home);
    assert_eq!(home.status()["holding"], true);
    let mut hook = team.propose("api", PLAN);
    eventually("the lead being told", || {
        (team.mail("team-lead") != json!([])).then_some(())
    });

    signal(dashboard.pid(), Signal::CONT);
    dashboard.wait_for_line(&["PLAN", "Cart", "waiting"]);
    dashboard.approve("Add the endpoint");
    assert_eq!(hook.verdict(), "allow");
    dashboard.quit();
    assert_eq!(team.propose("ui", PLAN).verdict(), "silence");
}

#[test]
fn only_a_team_that_the_suspended_dashboard_would_show_is_held() {
    let run = "cagents-memory/sessions/team_other_260101_001";
    for (args, works_here, is_held) in [
        (&[][..], true, true),
        (&[], false, false),
        (&["--all"], false, true),
        (&["--team", NAME], false, true),
        (&["--team", "another"], true, false),
        (&["--read-only"], true, false),
        (&[run], true, false),
    ] {
        let home = Home::new();
        home.configure("refuse_after: 1");
        write(
            &home.project.join(run).join("status.yaml"),
            "phase: executing\n",
        );
        let _dashboard = Killed(suspended(&home, args));
        let team = Team::new(&home);
        if !works_here {
            team.edit_config(|config| config["members"][0]["cwd"] = json!(home.path.join("other")));
        }
        let verdict = team.propose("api", PLAN).verdict();
        assert_eq!(
            verdict.contains("no person answered"),
            is_held,
            "{args:?}: {verdict}"
        );
    }
}

#[test]
fn a_suspended_dashboards_setting_holds_a_new_teams_gates() {
    let home = Home::new();
    home.configure("hold: {gates: true}");
    let _dashboard = Killed(suspended(&home, &[]));
    let team = Team::new(&home);
    team.task(1, "GATE: deploy", "pending", None, &[]);
    let completion = json!({"taskId": "1", "status": "completed"});
    let verdict = team.call("api", "TaskUpdate", &completion).verdict();
    assert!(verdict.starts_with("deny"), "{verdict}");
}

#[test]
fn a_dashboard_that_has_died_holds_no_later_team() {
    let home = Home::new();
    started(&home, &[]).crash();
    assert_eq!(Team::new(&home).propose("api", PLAN).verdict(), "silence");
}
