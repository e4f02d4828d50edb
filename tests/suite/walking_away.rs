//! A team that stalls, what has happened since the person left, and when they are notified.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use wavedeck::app::{Effect, Event};
use wavedeck::model::*;

use crate::simulated_dashboard::{START, SimulatedDashboard, TEAM, plan};
use crate::support::git::Git;
use crate::support::pty::ESC;
use crate::support::team::{self, team_at_work};
use crate::support::{Home, column, eventually, fields};

/// A change to a team that has been idle for two minutes.
type Change = fn(&mut Snapshot);

fn idle_team(change: Change) -> SimulatedDashboard {
    let mut dashboard = SimulatedDashboard::new((120, 36), None);
    let since = START + Duration::from_mins(40);
    dashboard.edit_team(TEAM, |team| {
        team.requests.clear();
        for member in &mut team.members {
            member.state = MemberState::Idle;
            member.last_seen = Some(since);
        }
        change(team);
    });
    dashboard
}

fn is_stalled(dashboard: &SimulatedDashboard) -> bool {
    let alerts = &dashboard.state.team().unwrap().alerts;
    alerts.iter().any(|alert| alert.kind == AlertKind::Stalled)
}

#[test]
fn a_team_is_stalled_only_when_nothing_explains_its_silence() {
    assert!(is_stalled(&idle_team(|_| {})));
    assert!(is_stalled(&idle_team(|team| {
        team.members[0].state = MemberState::Failed;
        team.members[1].state = MemberState::Gone;
    })));
    let explanations: [(&str, Change); 8] = [
        ("work", |team| team.members[1].state = MemberState::Working),
        ("a command", |team| team.members[1].awaits_command = true),
        ("a pause", |team| team.signal = Some(Signal::Pause)),
        ("no tasks", |team| team.tasks = TaskMap::default()),
        ("no teammates", |team| team.members.truncate(1)),
        ("a person in the terminal", |team| {
            team.members[0].was_prompted_in_terminal = true;
        }),
        ("a subagent", |team| {
            let subagent = Member::new("a1".into(), TEAM.first_part(), MemberState::Working);
            team.members[0].subagents.push(Arc::new(subagent));
        }),
        ("a request", |team| {
            let question = Request {
                kind: RequestKind::Question,
                route: Route::Message,
                ..plan("q1", "Merge it?", 40)
            };
            team.requests.push(Arc::new(question));
        }),
    ];
    for (explanation, change) in explanations {
        assert!(!is_stalled(&idle_team(change)), "{explanation}");
    }
}

#[test]
fn a_stall_notifies_once_and_ends_when_work_goes_on() {
    let mut home = Home::new();
    home.variables = vec![("PATH", "/usr/bin:/bin".to_owned())];
    let team = team_at_work(&home);
    let given = home.path.join("given");
    home.configure(&format!(
        "alerts: {{stalled_after: 0}}\nnotify: {{command: tee -a {}}}",
        given.display()
    ));
    let dashboard = home.supervise();
    dashboard.wait_for_no("reading…");
    for name in ["team-lead", "api", "ui"] {
        team.end_turn(name, "Waiting.");
    }
    dashboard.wait_for_line(&["Everyone has been idle", "2 tasks left: #1, #2"]);
    let alert = eventually("the command's input", || {
        serde_json::from_slice(&std::fs::read(&given).ok()?).ok()
    });
    assert_eq!(fields(&alert, "kind tasks"), json!(["stalled", ["1", "2"]]));
    assert_eq!(column(&home.status()["alerts"], "kind"), ["stalled"]);

    team.hear("team-lead", "api", "Go on");
    dashboard.wait_for_no("Everyone has been idle");
    assert_eq!(dashboard.bytes().matches('\x07').count(), 1);
}

#[test]
fn a_request_that_may_be_answered_in_the_terminal_is_listed_at_once_and_rings_later() {
    let mut dashboard = SimulatedDashboard::new((120, 36), None);
    let rings = |dashboard: &mut SimulatedDashboard| {
        dashboard.handle(Event::Tick);
        let effects = dashboard.effects();
        effects.iter().any(|one| matches!(one, Effect::Announce(_)))
    };
    dashboard.add_request(Request {
        notify_after: Some(dashboard.now + Duration::from_secs(10)),
        ..plan("p2", "# Later", 42)
    });
    assert!(dashboard.frame.contains("Later"));
    assert!(!rings(&mut dashboard));
    dashboard.wait(10_000);
    assert!(rings(&mut dashboard));
    assert!(!rings(&mut dashboard));
}

#[test]
fn a_long_time_without_a_key_offers_what_happened_meanwhile() {
    let mut dashboard = SimulatedDashboard::new((120, 36), None);
    dashboard.handle(Event::Visit {
        team: TEAM,
        saved: None,
        is_open_elsewhere: false,
    });
    let edit = |dashboard: &mut SimulatedDashboard, file: &str| {
        dashboard.wait(60_000);
        let work = Work {
            edits: [(file.into(), dashboard.now)].into(),
            ..Work::default()
        };
        dashboard.edit_team(TEAM, |team| team.members[2].own_work.push(Arc::new(work)));
    };
    edit(&mut dashboard, "before.rs");
    dashboard.press(500, "j");
    edit(&mut dashboard, "after.rs");
    assert!(!dashboard.frame.contains("Since you left"));

    dashboard.wait(600_000);
    dashboard.show_board();
    assert!(
        dashboard
            .frame
            .contains("Since you left 11m ago: 1 file changed.")
    );
    dashboard.press(500, "k");
    assert!(!dashboard.frame.contains("Since you left"));
    dashboard.press(500, "u");
    assert!(dashboard.frame.contains("after.rs, by ui"));
    assert!(!dashboard.frame.contains("before.rs"));
}

/// One thing for each part of a recap.
fn work_alone(team: &team::Team) {
    team.edit("api", "schema.sql");
    team.run_command("api", "cargo test", 101, "1 failed");
    team.succeed(
        "api",
        "TaskUpdate",
        &json!({"taskId": "1", "status": "completed"}),
    );
    team.task(1, "Schema", "completed", Some("api"), &[]);
    let plan =
        json!({"type": "plan_approval_request", "requestId": "p", "planContent": "# Layout"});
    team.hear("ui", "team-lead", &plan.to_string());
    team.hear("team-lead", "ui", "[Plan Approved]");
    let failure =
        json!({"type": "idle_notification", "idleReason": "failed", "failureReason": "overloaded"});
    team.post("ui", "team-lead", &failure.to_string());
    team.home
        .run(&["ask", "Which cache?", "--from", "api"])
        .ok();
}

const FACTS: [&str; 6] = [
    "api ran cargo test (exit 101)",
    "escalation from api",
    "ui stopped on an error: overloaded",
    "The plan \"Layout\" of ui",
    "#1 Schema (api)",
    "schema.sql, by api",
];

#[test]
fn a_restart_offers_what_happened_meanwhile_and_keeps_the_unread_marks() {
    let home = Home::new();
    let team = team_at_work(&home);
    team.edit("ui", "earlier.css");
    let dashboard = home.supervise();
    dashboard.wait_for_no("reading…");
    team.post("api", "ui", "Not looked at");
    dashboard.wait_for("1 new");
    dashboard.quit();

    work_alone(&team);
    let mut dashboard = home.supervise();
    dashboard.wait_for_line(&["Since you left", "1 task finished", "1 file changed"]);
    dashboard.wait_for("4 new");
    dashboard.press("u");
    let screen = dashboard.wait_for("Went ahead without your review");
    for fact in FACTS {
        assert!(screen.contains(fact), "{fact}\n{screen}");
    }
    assert!(!screen.contains("earlier.css"), "{screen}");
    dashboard.press(ESC);
    dashboard.wait_for_no("Went ahead without your review");
    dashboard.step("6");
    dashboard.quit();

    team.post("api", "ui", "The latest");
    let dashboard = home.supervise();
    dashboard.wait_for("1 new");
    assert!(!dashboard.screen().contains("Since you left"));
}

#[test]
fn a_second_dashboard_does_not_say_that_the_person_left() {
    let home = Home::new();
    let team = team_at_work(&home);
    let earlier = home.supervise();
    earlier.wait_for_no("reading…");
    earlier.quit();

    work_alone(&team);
    let first = home.supervise();
    first.wait_for("Since you left");
    let second = home.supervise();
    // Only the saved visit makes messages new that were sent before this dashboard opened.
    let screen = second.wait_for("3 new");
    assert!(!screen.contains("Since you left"), "{screen}");
}

#[test]
fn the_report_of_a_period_has_the_same_facts() {
    let home = Home::new();
    let team = team_at_work(&home);
    work_alone(&team);
    home.run(&["check", "add", "lint", "exit 3"]).ok();
    assert_eq!(home.run(&["check", "run"]).code, 1);
    let report = home.run(&["report", "--since", "2h"]).ok();
    assert!(
        report.contains("The check lint failed with exit code 3"),
        "{report}"
    );
    for fact in FACTS {
        assert!(report.contains(fact), "{fact}\n{report}");
    }
    let report = home.run(&["report", "--since", "0s"]).ok();
    assert!(
        report.contains("escalation from api") && !report.contains("## Finished"),
        "{report}"
    );
    home.run(&["report", "--since", "9999999years"]).ok();
    home.run(&["report", "--since", "soon"]).fails(2, "--since");
}

#[test]
fn a_file_that_no_edit_explains_is_listed_if_it_was_written_in_the_period() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("same.txt", "a\n")]);
    let _team = team_at_work(&home);
    git.write("generated.rs", "b\n");
    git.write("older.rs", "c\n");
    let older = std::fs::File::open(home.project.join("older.rs")).unwrap();
    older.set_modified(std::time::UNIX_EPOCH).unwrap();

    let mut dashboard = home.supervise();
    dashboard.press("u");
    let report = home.run(&["report", "--since", "1h"]).ok();
    let listed = "generated.rs (author unknown)";
    assert!(report.contains(listed), "{report}");
    for text in [dashboard.wait_for(listed), report] {
        assert!(
            !text.contains("same.txt") && !text.contains("older.rs"),
            "{text}"
        );
    }
}
