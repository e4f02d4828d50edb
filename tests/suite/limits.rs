//! How full each member's context is, rate limits, and the client's own figure for the cost.

use serde_json::{Value, json};

use crate::support::team::{Hook, Team, now};
use crate::support::{Home, append, column, fields};

fn reply(team: &Team, name: &str, given: u64) {
    let usage =
        json!({"input_tokens": 10, "cache_read_input_tokens": given - 10, "output_tokens": 7});
    let content = json!([{"type": "text", "text": "Working."}]);
    let id = format!("msg-{name}-{given}");
    let message = json!({"id": id, "model": "sonnet", "content": content, "usage": usage});
    team.transcribe(name, "assistant", &message);
}

fn add_row(team: &Team, name: &str, row: &Value) {
    append(&team.transcript(name), &format!("{row}\n"));
}

fn report_window(team: &Team, home: &Home, name: &str, size: u64) {
    let mut event = team.event(name, "Read", &json!({"file_path": "a"}));
    event["context_window"] = json!({"context_window_size": size});
    assert_eq!(Hook::start(home, event).verdict(), "silence");
}

fn context_of_api(home: &Home) -> Value {
    fields(
        &home.status()["members"][1]["context"],
        "used window compactions",
    )
}

fn hit_rate_limit(team: &Team, name: &str, lifts_in: Option<i64>) {
    add_row(team, name, &rate_limit_row(lifts_in));
}

fn rate_limit_row(lifts_in: Option<i64>) -> Value {
    let content = json!([{"type": "text", "text": "You've hit your limit"}]);
    let resets_at = lifts_in.map(|seconds| chrono::Utc::now().timestamp() + seconds);
    json!({"type": "assistant", "timestamp": now(), "isApiErrorMessage": true,
        "error": "rate_limit", "quotaLimits": {"resetsAt": resets_at},
        "message": {"model": "<synthetic>", "content": content, "stop_reason": "stop_sequence"}})
}

#[test]
fn a_context_is_measured_against_the_window_that_the_client_reports() {
    let home = Home::new();
    let team = Team::new(&home);
    reply(&team, "api", 170_000);
    assert_eq!(context_of_api(&home), json!([170_000, null, 0]));
    assert_eq!(home.status()["alerts"], json!([]));

    report_window(&team, &home, "ui", 1_000_000);
    report_window(&team, &home, "api", 200_000);
    assert_eq!(context_of_api(&home), json!([170_000, 200_000, 0]));
    assert_eq!(column(&home.status()["alerts"], "kind"), ["context_full"]);
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("the context of api is 85% full");

    let compaction = json!({"type": "system", "subtype": "compact_boundary", "timestamp": now(),
        "compactMetadata": {"postTokens": 4_000}});
    add_row(&team, "api", &compaction);
    add_row(&team, "api", &compaction);
    dashboard.wait_for_no("will soon be compacted");
    dashboard.wait_for_line(&["api", "2% ↻1"]);
    assert_eq!(context_of_api(&home), json!([4_000, 200_000, 1]));
}

#[test]
fn a_rate_limit_is_one_alert_that_says_when_it_lifts_if_that_is_known() {
    for (lifts_in, words) in [
        (Some(7_230), "the limit resets in 2h"),
        (Some(-5), "the limit has reset"),
        (None, "Claude Code does not say when it resets"),
    ] {
        let home = Home::new();
        let team = Team::new(&home);
        hit_rate_limit(&team, "api", lifts_in);
        hit_rate_limit(&team, "ui", None);
        let alerts = home.status()["alerts"].take();
        assert_eq!(column(&alerts, "kind"), ["rate_limited"]);
        let text = format!("api, ui stopped on a rate limit; {words}");
        assert!(column(&alerts, "text")[0].starts_with(&text), "{alerts}");

        reply(&team, "api", 100);
        reply(&team, "ui", 100);
        assert_eq!(home.status()["alerts"], json!([]));
    }
}

#[test]
fn the_clients_own_cost_outranks_prices_until_more_is_spent() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("prices: { sonnet: { input: 0, output: 0, cache_read: 1, cache_write: 0 } }");
    reply(&team, "team-lead", 1_000_010);
    reply(&team, "api", 1_000_010);
    assert_eq!(home.status()["cost"], 2.0);

    let mut figure =
        json!({"type": "cost-state", "totalCostUSD": 3.5, "hasUnknownModelCost": true});
    add_row(&team, "team-lead", &figure);
    assert_eq!(home.status()["cost"], 2.0);
    figure["hasUnknownModelCost"] = json!(false);
    add_row(&team, "team-lead", &figure);
    assert_eq!(home.status()["cost"], 3.5);

    reply(&team, "team-lead", 2_000_010);
    assert_eq!(home.status()["cost"], 4.0);
}

#[test]
fn a_subagents_full_context_is_an_alert_while_it_runs() {
    let home = Home::new();
    let team = Team::new(&home);
    let survey = team.subagent("a1111", "Survey the cart", None);
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "Read", "input": {}});
    let message = json!({"model": "sonnet", "content": [call], "usage": {"input_tokens": 170_000}});
    survey.transcribe("assistant", &message);
    let mut event = team.event("team-lead", "Read", &json!({"file_path": "a"}));
    event["agent_id"] = json!(survey.id);
    event["context_window"] = json!({"context_window_size": 200_000});
    assert_eq!(Hook::start(&home, event).verdict(), "silence");

    let text =
        "the context of the subagent \"Survey the cart\" is 85% full, and will soon be compacted";
    assert_eq!(column(&home.status()["alerts"], "text"), [text]);
    survey.say("Done.");
    assert_eq!(home.status()["alerts"], json!([]));
}

#[test]
fn a_subagents_rate_limit_is_an_alert_while_the_limit_lasts() {
    let home = Home::new();
    let team = Team::new(&home);
    let stop = |id, lifts_in| {
        let subagent = team.subagent(id, "Survey the cart", None);
        append(
            &subagent.transcript,
            &format!("{}\n", rate_limit_row(lifts_in)),
        );
        column(&home.status()["alerts"], "text").concat()
    };
    assert_eq!(stop("a1111", Some(-5)), "");
    let text = stop("a2222", None);
    assert!(
        text.starts_with("the subagent \"Survey the cart\" stopped on a rate"),
        "{text}"
    );
    hit_rate_limit(&team, "api", None);
    assert_eq!(
        stop("a3333", Some(7_230)),
        "api, 2 subagents stopped on a rate limit; the limit resets in 2h"
    );
}
