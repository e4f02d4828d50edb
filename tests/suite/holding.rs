//! The hook and the dashboard together. Silence never approves.

use rustix::process::Signal;
use serde_json::json;

use crate::support::team::{Hook, Team, agent_id};
use crate::support::{Home, REVIEW_ON, Ran, column, eventually, signal, write};

const PLAN: &str = "# Cart\n\nAdd the endpoint.";

fn edit(team: &Team, name: &str) -> String {
    team.call(
        name,
        "Edit",
        &json!({"file_path": team.home.project.join("a.rs")}),
    )
    .verdict()
}

#[test]
fn with_nobody_supervising_the_hook_is_silent() {
    let home = Home::new();
    let team = Team::new(&home);
    assert_eq!(team.propose("api", PLAN).verdict(), "silence");
    home.supervise().quit();
    assert_eq!(team.propose("api", PLAN).verdict(), "silence");
}

#[test]
fn a_fault_while_nothing_is_held_is_silence_and_never_exit_2() {
    let home = Home::new();
    let _team = Team::new(&home);
    let _dashboard = home.supervise();
    for event in [
        json!("text"),
        json!({}),
        json!({"tool_name": "ExitPlanMode", "hook_event_name": "PreToolUse"}),
    ] {
        assert_eq!(Hook::start(&home, event).verdict(), "silence");
    }
    assert_eq!(home.run(&["hook"]).ok(), "");
    assert_eq!(
        [
            home.run(&["hook", "--from-the-future"]).code,
            home.run(&["--bogus", "hook"]).code
        ],
        [1, 1]
    );
}

#[test]
fn only_this_teams_teammates_are_held() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    assert_eq!(team.propose("team-lead", PLAN).verdict(), "silence");

    let mut stranger = team.event("api", "ExitPlanMode", &json!({"plan": PLAN}));
    (stranger["session_id"], stranger["cwd"]) = (json!("another"), json!(home.project));
    write(&home.path.join("event"), stranger.to_string());
    let event = std::fs::File::open(home.path.join("event")).unwrap();
    assert_eq!(
        Ran::of(home.command(&["hook"]).env("CLAUDE_PID", "1").stdin(event)).ok(),
        ""
    );
}

#[test]
fn a_plan_waits_for_a_person_and_is_answered_once() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    let request = home.request("Add the endpoint");
    assert_eq!(
        (
            &request["kind"],
            &request["from"],
            &request["title"],
            &request["held"]
        ),
        (&json!("plan"), &json!("api"), &json!("Cart"), &json!(true))
    );

    home.decide(&request, &["reject"]).fails(1, "needs a note");
    home.decide(&request, &["allow"])
        .fails(1, "the choices are approve, reject");
    assert!(hook.is_waiting());

    assert!(
        home.decide(&request, &["approve", "--note", "mind the cents"])
            .ok()
            .starts_with("recorded")
    );
    let verdict = hook.verdict();
    assert!(
        verdict.starts_with("allow") && verdict.ends_with("mind the cents"),
        "{verdict}"
    );
    home.decide(&request, &["reject", "--note", "late"])
        .fails(1, "already been approved");
    assert_eq!(edit(&team, "api"), "silence");
}

#[test]
fn a_decision_is_only_as_far_along_as_the_transcript_shows() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let stage = |words| column(&home.log(&["--grep", words]), "mark");
    for (name, choice, error, words, reached) in [
        ("api", "reject", Some("rejected"), "rejected", "seen"),
        ("api", "approve", None, "plan \"api", "done"),
        ("ui", "approve", Some("hook died"), "plan \"ui", "failed"),
    ] {
        let mut hook = team.propose(name, &format!("# {name} {choice}"));
        home.decide(&home.request(choice), &[choice, "--note", "because"])
            .ok();
        hook.reply();
        assert_eq!(stage(words).last().unwrap(), "recorded");
        team.conclude(name, &hook, error);
        assert_eq!(stage(words).last().unwrap(), reached);
    }
}

#[test]
fn of_many_answers_at_once_exactly_one_takes_effect() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    let request = home.request("Add the endpoint");
    let notes = ["one", "two", "three", "four", "five", "six"].map(|note| format!("note {note}."));
    let winners: Vec<&String> = std::thread::scope(|threads| {
        let racers = notes.each_ref().map(|note| {
            threads.spawn(|| {
                (home.decide(&request, &["reject", "--note", note]).code == 0).then_some(&*note)
            })
        });
        racers
            .into_iter()
            .filter_map(|racer| racer.join().unwrap())
            .collect()
    });
    assert_eq!(winners.len(), 1);
    assert!(hook.verdict().contains(winners[0]));
}

#[test]
fn a_refusal_stands_without_a_dashboard_until_a_plan_is_approved() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    dashboard.wait_for("PLAN");
    dashboard.reject("add tests");
    assert!(hook.verdict().contains("add tests"));
    dashboard.quit();

    assert!(edit(&team, "api").starts_with("deny"));
    assert!(
        team.call("api", "Bash", &json!({"command": "ls"}))
            .verdict()
            .starts_with("ask")
    );
    assert_eq!(
        team.call("api", "Write", &json!({"file_path": team.plan_file("api")}))
            .verdict(),
        "silence"
    );
    assert!(
        team.call(
            "api",
            "Write",
            &json!({"file_path": home.claude.join("plans/../settings.json")})
        )
        .verdict()
        .starts_with("deny")
    );
    assert_eq!(
        team.call("api", "Read", &json!({"file_path": "a.rs"}))
            .verdict(),
        "silence"
    );
    assert_eq!(
        [edit(&team, "ui"), edit(&team, "team-lead")],
        ["silence", "silence"]
    );

    let subagent = "a00000000000000ff";
    write(
        &team
            .transcript("api")
            .with_file_name(format!("agent-{subagent}.meta.json")),
        json!({"parentAgentId": agent_id("api")}).to_string(),
    );
    let mut delegated = team.event("api", "Edit", &json!({"file_path": "a.rs"}));
    (delegated["agent_id"], delegated["agent_type"]) = (json!(subagent), json!("general-purpose"));
    assert!(Hook::start(&home, delegated).verdict().starts_with("deny"));

    let mut again = team.propose("api", "# Cart\n\nWith tests.");
    home.decide(&home.request("With tests"), &["approve"]).ok();
    assert_eq!(again.verdict(), "allow");
    assert_eq!(edit(&team, "api"), "silence");
}

#[test]
fn a_lost_dashboard_leaves_plans_held_and_the_lead_is_told_once() {
    for ending in [Signal::KILL, Signal::HUP, Signal::TERM, Signal::STOP] {
        let home = Home::new();
        let team = Team::new(&home);
        let dashboard = home.supervise();
        signal(dashboard.pid(), ending);
        let mut hook = team.propose("api", PLAN);
        eventually("the lead being told", || {
            (team.mail("team-lead") != json!([])).then_some(())
        });

        let mut next = home.supervise();
        next.wait_for_line(&["PLAN", "Cart", "waiting"]);
        next.approve("Add the endpoint");
        assert_eq!(hook.verdict(), "allow");
        assert_eq!(column(&team.mail("team-lead"), "from"), ["wavedeck"]);
        assert!(
            column(&team.mail("team-lead"), "text")[0].starts_with("api is waiting for a person")
        );
    }
}

#[test]
fn quitting_keeps_waiting_plans_held_and_says_so() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let mut waiting = team.propose("api", PLAN);
    dashboard.wait_for("PLAN");
    dashboard.press_alone("q");
    dashboard.wait_for("will keep waiting");
    dashboard.press_alone("y");
    assert_eq!(dashboard.exit_code(), 0);

    assert_eq!(team.propose("ui", "# New").verdict(), "silence");
    assert!(waiting.is_waiting());
    assert_eq!(home.request("Add the endpoint")["held"], true);
}

#[test]
fn one_dashboard_quitting_does_not_end_anothers_supervision() {
    let home = Home::new();
    let team = Team::new(&home);
    let staying = home.supervise();
    home.supervise().quit();
    let _hook = team.propose("api", PLAN);
    staying.wait_for_line(&["PLAN", "Cart", "waiting"]);
}

#[test]
fn at_the_deadline_a_plan_is_refused() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("tell_lead_after: 0\nrefuse_after: 1\n");
    let _dashboard = home.supervise();
    let verdict = team.propose("api", PLAN).verdict();
    assert!(
        verdict.starts_with("deny") && verdict.contains("no person answered"),
        "{verdict}"
    );
    assert_eq!(column(&team.mail("team-lead"), "from"), ["wavedeck"]);
    assert!(edit(&team, "api").starts_with("deny"));
}

#[test]
fn a_plan_whose_file_changes_is_a_new_request() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    let shown = home.request("Add the endpoint");

    // Stopped, the hook cannot notice the change before the approval is in.
    signal(hook.child.id(), Signal::STOP);
    write(&team.plan_file("api"), "# Cart\n\nDrop the table.");
    home.decide(&shown, &["approve"]);
    signal(hook.child.id(), Signal::CONT);

    assert_ne!(home.request("Drop the table")["id"], shown["id"]);
    assert!(hook.is_waiting());
    home.decide(&shown, &["approve"])
        .fails(1, "the plan changed");
    eventually("the approval being shown as failed", || {
        (column(&home.log(&[]), "mark") == ["failed"]).then_some(())
    });
}

#[test]
fn a_hook_that_is_ended_refuses_and_its_request_goes() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = home.supervise();
    for ending in [Signal::TERM, Signal::KILL] {
        let mut hook = team.propose("api", PLAN);
        let request = home.request("Add the endpoint");
        dashboard.wait_for("PLAN");
        signal(hook.child.id(), ending);
        assert!(ending == Signal::KILL || hook.verdict().starts_with("deny"));
        dashboard.wait_for("Nothing is waiting on you");
        home.decide(&request, &["approve"])
            .fails(1, "no longer waiting");
        assert!(edit(&team, "api").starts_with("deny"));
    }
}

#[test]
fn a_plan_that_cannot_be_held_is_refused_with_the_reason() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let run = std::fs::read_dir(home.claude.join("wavedeck/runs"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    std::fs::remove_dir(run.join("waiting")).unwrap();
    assert!(
        team.propose("api", PLAN)
            .verdict()
            .starts_with("deny wavedeck could not show your plan")
    );
}

#[test]
fn a_torn_config_lets_no_plan_through() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = home.supervise();
    for torn in ["{\"na", "{}"] {
        write(&team.config(), torn);
        let mut hook = team.propose("api", PLAN);
        dashboard.wait_for_line(&["PLAN", "Cart", "waiting"]);
        home.decide(&home.request("Add the endpoint"), &["approve"])
            .ok();
        assert_eq!(hook.verdict(), "allow");
        dashboard.wait_for_no("PLAN");
    }
}

#[test]
fn holds_end_with_their_run() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    dashboard.wait_for("PLAN");
    dashboard.crash();
    team.delete_folder();
    assert!(hook.verdict().contains("the team has ended"));

    let again = Team::new(&home);
    assert_eq!(edit(&again, "api"), "silence");
    assert_eq!(again.propose("api", PLAN).verdict(), "silence");
}

#[test]
fn release_says_what_it_lets_through_and_ends_all_holding() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let mut refused = team.propose("ui", "# Page");
    home.decide(&home.request("# Page"), &["reject", "--note", "no"])
        .ok();
    refused.reply();
    let mut waiting = team.propose("api", PLAN);
    home.request("Add the endpoint");

    let unconfirmed = home.run(&["release"]);
    assert!(
        unconfirmed.out.contains("\"Cart\" from api")
            && unconfirmed.out.contains("api, ui")
            && unconfirmed.out.contains("untitled team")
    );
    unconfirmed.fails(2, "--yes");
    assert!(waiting.is_waiting());

    home.run(&["release", "--yes"]).ok();
    assert_eq!(
        [
            waiting.verdict(),
            edit(&team, "ui"),
            team.propose("ui", "# Next").verdict()
        ],
        ["silence"; 3]
    );
    dashboard.wait_for("plan review off: released");
    dashboard.press_alone("H");
    dashboard.wait_for(REVIEW_ON);
    let _hook = team.propose("ui", "# Held again");
    dashboard.wait_for_line(&["PLAN", "Held again"]);
}

#[test]
fn approving_one_plan_does_not_lift_the_refusal_of_another_under_the_same_name() {
    for approve_first in [true, false] {
        let home = Home::new();
        let team = Team::new(&home);
        let _dashboard = home.supervise();
        let mut plans = [("# Bad", "reject"), ("# Good", "approve")].map(|(plan, choice)| {
            let hook = team.call("api", "ExitPlanMode", &json!({"plan": plan}));
            (hook, home.request(plan), choice)
        });
        plans.rotate_left(approve_first.into());
        for (hook, request, choice) in &mut plans {
            home.decide(request, &[choice, "--note", "because"]).ok();
            hook.reply();
        }
        assert!(edit(&team, "api").starts_with("deny"));
    }
}

#[test]
fn a_refused_teammate_may_write_another_plan_file_only_when_its_own_is_unknown() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let hooks = [
        team.propose("api", "# Named"),
        team.call("ui", "ExitPlanMode", &json!({"plan": "# Unnamed"})),
    ];
    for (mut hook, plan) in hooks.into_iter().zip(["# Named", "# Unnamed"]) {
        home.decide(&home.held(plan), &["reject", "--note", "no"])
            .ok();
        hook.reply();
    }
    let write_other = |name| {
        team.call(
            name,
            "Write",
            &json!({"file_path": team.plan_file("other")}),
        )
        .verdict()
    };
    assert!(write_other("api").starts_with("deny"));
    assert_eq!(write_other("ui"), "silence");
}
