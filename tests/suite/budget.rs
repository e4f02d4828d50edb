//! Budgets: setting them, reaching them and answering for them.

use serde_json::{Value, json};

use crate::support::pty::ENTER;
use crate::support::session::Session;
use crate::support::team::{Hook, Team};
use crate::support::{Home, Ran, column, eventually, fields};

fn work(team: &Team, name: &str) -> Hook {
    team.call(name, "Bash", &json!({"command": "make"}))
}

/// One reply, whose tokens are all cache reads.
fn spend(team: &Team, name: &str, model: &str, tokens: u64) {
    let id = format!("msg-{name}-{model}-{tokens}");
    let usage = json!({"cache_read_input_tokens": tokens});
    let content = json!([{"type": "text", "text": "Working."}]);
    let reply = json!({"id": id, "model": model, "content": content, "usage": usage});
    team.transcribe(name, "assistant", &reply);
}

fn reply_of_5k_tokens() -> Value {
    let content = json!([{"type": "text", "text": "Looking."}]);
    json!({"id": "msg-1", "model": "sonnet", "content": content, "usage": {"output_tokens": 5000}})
}

fn paused(home: &Home) -> Vec<String> {
    let members = home.status()["members"].take();
    let states = column(&members, "state");
    let names = column(&members, "name").into_iter().zip(states);
    names
        .filter(|(_, state)| state == "paused")
        .map(|(name, _)| name)
        .collect()
}

fn wait_until_paused(home: &Home, names: &[&str]) {
    eventually(&format!("{names:?} being paused"), || {
        (paused(home) == names).then_some(())
    });
}

#[test]
fn a_team_that_reaches_its_budget_waits_until_a_person_raises_it() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.decide("$", "A budget for whom?");
    dashboard.press(ENTER);
    dashboard.wait_for("Budget for the team");
    dashboard.press(&format!("20{ENTER}"));
    dashboard.wait_for("is not an amount");
    dashboard.press(&format!("k{ENTER}"));
    dashboard.wait_for("0% of budget");

    spend(&team, "api", "sonnet", 15_000);
    dashboard.wait_for("75% of budget");
    assert_eq!(work(&team, "api").verdict(), "silence");
    spend(&team, "ui", "sonnet", 5_000);
    dashboard.wait_for("the team has reached its budget of 20k tokens");
    wait_until_paused(&home, &["team-lead", "api", "ui"]);
    let mut call = work(&team, "api");
    home.run(&["resume", "all"]).fails(1, "raise the budget");
    assert!(call.is_waiting());

    let request = home.request("another budget");
    assert_eq!(request["kind"], "budget");
    assert_eq!(request["options"][0], "Raise it to 40k tokens");
    home.decide(&request, &["1"]).ok();
    assert_eq!(call.verdict(), "silence");
    assert_eq!(
        fields(&home.status()["budget"], "unit limit spent reached"),
        json!(["tokens", 40_000, 20_000, false])
    );

    dashboard.wait_for("50% of budget");
    dashboard.press_alone("q");
    dashboard.wait_for("No budget is enforced while wavedeck is closed.");
}

#[test]
fn a_members_budget_pauses_only_that_member_and_leaves_a_persons_pause_alone() {
    let home = Home::new();
    let team = Team::new(&home);
    spend(&team, "api", "sonnet", 9_000);
    home.run(&["budget", "5k", "--member", "api"]).ok();
    let body = home.request("another budget")["body"].take();
    assert!(body.as_str().unwrap().contains("nobody has been paused"));
    assert_eq!(work(&team, "api").verdict(), "silence");

    let _dashboard = home.supervise();
    wait_until_paused(&home, &["api"]);
    assert_eq!(home.run(&["budget"]).ok(), "api: 9k tokens of 5k tokens\n");
    home.run(&["pause", "api"]).ok();
    home.run(&["budget", "--off", "--member", "api"]).ok();
    assert_eq!(paused(&home), ["api"]);
    home.run(&["resume", "api"]).ok();
    assert_eq!(work(&team, "api").verdict(), "silence");
    home.run(&["budget", "--off"]).fails(1, "has no budget");
}

#[test]
fn the_settings_give_each_teammate_a_budget_and_shutting_down_answers_it() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("budget: { member: 1000 }\n");
    spend(&team, "team-lead", "sonnet", 5_000);
    spend(&team, "ui", "sonnet", 5_000);
    let _dashboard = home.supervise();
    wait_until_paused(&home, &["ui"]);
    let mut call = work(&team, "ui");

    home.decide(&home.request("another budget"), &["2"]).ok();
    assert!(call.verdict().contains("End your turn"));
    let status = home.status();
    assert_eq!(status["members"][2]["shutdown"]["stage"], "asked");
    assert_eq!(status["requests"], json!([]));
}

#[test]
fn a_session_that_reaches_its_budget_asks_the_person_until_it_is_handed_back() {
    let home = Home::new();
    home.run(&["setup", "--yes"]).ok();
    let session = Session::new(&home, &home.project, "Fix the cart");
    session.transcribe("assistant", &reply_of_5k_tokens());
    let _dashboard = home.dashboard(&[]);
    home.run(&["take-over"]).ok();
    home.run(&["budget", "3k"]).ok();
    let request = home.session_request("is paused at the next tool call");
    assert_eq!(request["options"].as_array().unwrap().len(), 1);
    let mut call = session.hook("PreToolUse", None, "ls");
    assert!(call.is_waiting());
    home.decide(&request, &["1"]).ok();
    assert_eq!(call.verdict(), "silence");

    home.run(&["budget", "4k"]).ok();
    home.session_request("is paused at the next tool call");
    let mut call = session.hook("PreToolUse", None, "ls");
    home.run(&["take-over", "--off"]).ok();
    assert_eq!(call.verdict(), "silence");
    assert_eq!(
        fields(&home.sessions(&[])[0], "budget requests"),
        json!([null, []])
    );
}

#[test]
fn a_subagent_that_reaches_its_budget_is_named_and_can_be_stopped() {
    let home = Home::new();
    home.run(&["setup", "--yes"]).ok();
    let session = Session::new(&home, &home.project, "Fix the cart");
    let survey = session.subagent("a1111aaaa", "Survey");
    survey.transcribe("assistant", &reply_of_5k_tokens());
    survey.call("Read", &json!({"file_path": "cart.rs"}));
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("Survey");
    dashboard.decide("$", "A budget for whom?");
    home.run(&["budget", "3k", "--member", "Survey"]).ok();
    let request = home.session_request("Work by Survey is paused");
    let mut call = session.hook("PreToolUse", Some(&survey), "ls");
    assert_eq!(session.hook("PreToolUse", None, "ls").verdict(), "silence");

    home.decide(&request, &["2"]).ok();
    assert!(call.verdict().starts_with("deny"));
    assert_eq!(home.sessions(&[])[0]["requests"], json!([]));
}

#[test]
fn money_needs_a_known_cost_and_a_model_without_a_price_does_not_switch_it_off() {
    let home = Home::new();
    let team = Team::new(&home);
    spend(&team, "api", "sonnet", 1_000_000);
    home.run(&["budget", "2usd"]).fails(1, "cost is not known");
    home.configure("prices: { sonnet: { input: 0, output: 0, cache_read: 1, cache_write: 0 } }");
    home.run(&["budget", "2usd"]).ok();

    let dashboard = home.supervise();
    spend(&team, "ui", "haiku", 1_000);
    dashboard.wait_for("at least 50% of budget");
    spend(&team, "api", "sonnet", 1_000_001);
    wait_until_paused(&home, &["team-lead", "api", "ui"]);
}

#[test]
fn an_agent_can_read_a_budget_and_not_change_it() {
    let home = Home::new();
    let _team = Team::new(&home);
    let as_agent = |args| Ran::of(home.command(args).env("CLAUDE_CODE_CHILD_SESSION", "1"));
    as_agent(&["budget", "5M"]).fails(1, "only a person may");
    assert_eq!(
        as_agent(&["budget"]).ok(),
        "No budget is set. `wavedeck budget 5M` sets one.\n"
    );
}
