//! With two teams whose names and ids are alike, a key acts on the team that the person was shown.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use wavedeck::model::*;

use crate::simulated_dashboard::{START, SimulatedDashboard, TEAM, plan};
use crate::support::team::{NAME, Team};
use crate::support::{Home, column, read_json, write};

const NEWER: TeamId = TeamId(Digest(2));

fn info(name: &str, state: TeamState, minute: u64) -> TeamInfo {
    TeamInfo {
        name: name.into(),
        role: Role::Team,
        capabilities: Capabilities {
            mail: true,
            task_edits: true,
            ..Capabilities::default()
        },
        state,
        started: Some(START + Duration::from_secs(minute * 60)),
        ..TeamInfo::of_project(System("test"), "/shop".as_ref())
    }
}

/// Starts a team that has a member `api` and a task 2, as the first team does.
fn start_newer_team(dashboard: &mut SimulatedDashboard) {
    let mut member = Member::new("api".into(), NEWER.first_part(), MemberState::Working);
    member.controls.by_hook = true;
    let task = Task::new(
        "2".into(),
        NEWER.first_part(),
        "Other work".into(),
        TaskStatus::Pending,
    );
    let snapshot = Snapshot {
        members: vec![member],
        tasks: TaskMap::from_iter([Arc::new(task)]),
        ..Snapshot::new(info("newer", TeamState::Live, 41))
    };
    dashboard.add_team(NEWER, snapshot);
}

fn end_first_team(dashboard: &mut SimulatedDashboard) {
    dashboard.edit_team(TEAM, |team| team.info = info("shop", TeamState::Ended, 0));
}

fn shown(dashboard: &SimulatedDashboard) -> &str {
    &dashboard.state.team().unwrap().name
}

fn teams_decided_on(dashboard: &mut SimulatedDashboard) -> Vec<TeamId> {
    dashboard
        .decisions()
        .iter()
        .map(|decision| decision.team)
        .collect()
}

#[test]
fn a_team_that_has_ended_gives_way_and_takes_its_selections_along() {
    for selection in ["5jj", "3j", "5Tj", "3v"] {
        let mut dashboard = SimulatedDashboard::new((100, 30), None);
        dashboard.press_slowly(selection);
        start_newer_team(&mut dashboard);
        assert_eq!(shown(&dashboard), "shop");

        dashboard.press(0, "p");
        end_first_team(&mut dashboard);
        assert_eq!(shown(&dashboard), "newer");
        assert_eq!(teams_decided_on(&mut dashboard), []);
        dashboard.press_slowly("p");
        assert!(
            dashboard.frame.contains("Pause or resume whom?"),
            "{selection}"
        );
    }
}

#[test]
fn what_is_open_does_not_pass_to_another_team_when_its_own_goes() {
    for open in ["5jj\r", "3j\r", "6\r"] {
        let mut dashboard = SimulatedDashboard::new((100, 30), None);
        dashboard.press_slowly(open);
        start_newer_team(&mut dashboard);
        dashboard.remove_team(TEAM);
        dashboard.press_slowly("p");
        assert_eq!(teams_decided_on(&mut dashboard), [], "{open:?}");
    }
}

#[test]
fn a_note_keeps_its_team_on_screen_and_goes_to_it() {
    let mut dashboard = SimulatedDashboard::new((100, 30), None);
    dashboard.press(500, "5jjmhello");
    start_newer_team(&mut dashboard);
    end_first_team(&mut dashboard);
    assert_eq!(shown(&dashboard), "shop");
    dashboard.press(500, "\r");
    assert_eq!(teams_decided_on(&mut dashboard), [TEAM]);
}

#[test]
fn an_ended_team_stays_if_the_person_chose_it() {
    let mut dashboard = SimulatedDashboard::new((100, 30), None);
    start_newer_team(&mut dashboard);
    end_first_team(&mut dashboard);
    dashboard.press_slowly("tj\r");
    dashboard.show_board();
    assert_eq!(shown(&dashboard), "shop");
}

#[test]
fn reading_one_teams_plan_does_not_count_for_its_twin() {
    let mut dashboard = SimulatedDashboard::new((100, 30), None);
    dashboard.add_request(plan("p0", "# Twin", 1));
    dashboard.press_slowly("g\r\x1b");
    start_newer_team(&mut dashboard);
    let twin = Arc::new(plan("p0", "# Twin", 1));
    dashboard.edit_team(NEWER, |team| team.requests.push(twin));
    dashboard.press_slowly("ga");
    assert_eq!(teams_decided_on(&mut dashboard), []);
    dashboard.press_slowly("a");
    assert_eq!(teams_decided_on(&mut dashboard), [NEWER]);
}

#[test]
fn a_new_team_does_not_take_the_selection() {
    const SECOND: &str = "session-5ec0d000";
    let home = Home::new();
    let first = Team::new(&home);
    first.give_title("The first");
    let mut dashboard = home.supervise();
    dashboard.press("5jj");

    let mut config = read_json(&first.config());
    config["name"] = json!(SECOND);
    config["leadSessionId"] = json!("5ec0d000-0000-4000-8000-000000000000");
    config["createdAt"] = json!(wavedeck::engine::now().0);
    let path = home.claude.join("teams").join(SECOND).join("config.json");
    write(&path, config.to_string());
    assert!(dashboard.wait_for("t teams").contains("The first"));

    dashboard.decide("p", "paused api");
    for (team, is_paused) in [(NAME, true), (SECOND, false)] {
        let printed = home.run(&["status", "--json", "--team", team]).ok();
        let status: serde_json::Value = serde_json::from_str(&printed).unwrap();
        let states = column(&status["teams"][0]["members"], "state");
        assert_eq!(states[1] == "paused", is_paused, "{team}");
    }
}

#[test]
fn with_another_teams_request_open_a_picker_offers_that_teams_members() {
    let mut dashboard = SimulatedDashboard::new((100, 30), None);
    start_newer_team(&mut dashboard);
    let unsigned = Request::plan("p9".into(), "# Unsigned".into(), Route::Hook);
    dashboard.edit_team(NEWER, |team| team.requests.push(Arc::new(unsigned)));
    dashboard.press_slowly("g\rp\r");
    assert_eq!(shown(&dashboard), "shop");
    assert_eq!(teams_decided_on(&mut dashboard), [NEWER]);
}
