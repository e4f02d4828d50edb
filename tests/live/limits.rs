//! What a person who has walked away is told: a full context, a compaction, a rate limit, and a recap.

use serde_json::{Value, json};

use crate::rig::{self, Rig, tool};
use crate::steps::bash;
use crate::support::eventually;

fn wait_for_alert(rig: &Rig, kind: &str) -> String {
    eventually(&format!("the alert {kind}"), || {
        let alerts = rig.home.status()["alerts"].take();
        let alert = alerts.as_array()?.iter().find(|it| it["kind"] == kind)?;
        Some(alert["text"].as_str()?.to_owned())
    })
}

fn context_of_planner(rig: &Rig) -> Value {
    let members = rig.home.status()["members"].take();
    let mut members = members.as_array().unwrap().iter();
    members.find(|it| it["name"] == "planner").unwrap()["context"].clone()
}

fn reply_after_reading(tokens: u64) -> Value {
    json!({"text": "Done.", "usage": {"cache_read_input_tokens": tokens}})
}

fn limits_are_seen(client: rig::Client) {
    // The client reads the time at which a limit lifts only for a subscription.
    let subscriber = [
        "--env",
        "ANTHROPIC_API_KEY=",
        "--env",
        "CLAUDE_CODE_OAUTH_TOKEN=scripted",
    ];
    let rig = &Rig::up_with(client, false, &subscriber);

    let complete = tool("TaskUpdate", &json!({"taskId": "1", "status": "completed"}));
    let steps = [complete, bash("false"), reply_after_reading(990_000)];
    rig.play("planner", &steps);
    assert!(wait_for_alert(rig, "context_full").contains("planner is 99% full"));
    rig.wait_idle("planner");
    rig.play("planner", &[json!({"text": "A summary."})]);
    eventually("the compaction", || {
        (context_of_planner(rig)["compactions"] == 1).then_some(())
    });

    let lifts = chrono::Utc::now().timestamp() + 3 * 3600 + 1800;
    let headers = json!({
        "x-should-retry": "false",
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": lifts.to_string(),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    });
    rig.play("builder", &[json!({"error": 429, "headers": headers})]);
    assert!(wait_for_alert(rig, "rate_limited").contains("the limit resets in 3h"));

    let recap = rig.home.run(&["report", "--since", "1h"]).ok();
    assert!(recap.contains("Design the greeting"), "{recap}");
    assert!(recap.contains("exit 1"), "{recap}");

    let mut dashboard = rig.home.supervise();
    dashboard.wait_for("stopped on a rate limit");
    dashboard.press("u");
    dashboard.wait_for("#1 Design the greeting (planner)");
    dashboard.quit();

    // What happens while no dashboard is open is offered, and is marked as new, by the next one.
    let complete = tool("TaskUpdate", &json!({"taskId": "2", "status": "completed"}));
    let message = json!({"to": "planner", "message": "Both are done.", "summary": "done"});
    rig.play("team-lead", &[complete, tool("SendMessage", &message)]);
    eventually("the lead's message", || {
        let found = rig.home.log(&["--grep", "Both are done."]);
        (found != json!([])).then_some(())
    });
    let dashboard = rig.home.supervise();
    dashboard.wait_for_line(&["Since you left", "1 task finished"]);
    dashboard.wait_for_line(&["6 Messages", " new"]);
    dashboard.quit();

    let overview = rig.home.dashboard(&["--all"]);
    overview.wait_for_line(&["project", "Start the team.", "2/3"]);
}

#[test]
#[ignore = "needs the real client"]
fn limits_are_seen_in_process() {
    limits_are_seen(rig::IN_PROCESS);
}

#[test]
#[ignore = "needs the real client"]
fn limits_are_seen_in_tmux() {
    limits_are_seen(rig::TMUX);
}
