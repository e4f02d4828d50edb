//! Requests for help and failing checks on the bus.

use serde_json::{Value, json};

use crate::support::team::now;
use crate::support::{Home, append, column};

const LONG_AGO: &str = "2026-01-01T00:00:00Z";

fn post(home: &Home, at: &str, mut record: Value) {
    record["at"] = json!(at);
    append(&home.bus(), &format!("{record}\n"));
}

fn titles(home: &Home) -> Vec<String> {
    column(&home.status()["requests"], "title")
}

fn last_record(home: &Home) -> Value {
    serde_json::from_str(
        std::fs::read_to_string(home.bus())
            .unwrap()
            .lines()
            .last()
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn a_request_for_help_needs_a_person_when_it_is_to_them_or_has_gone_unanswered() {
    let home = Home::new();
    let blocked = |task, text| json!({"from": "api", "to": "team-lead", "type": "blocked", "task_id": task, "text": text});
    post(
        &home,
        LONG_AGO,
        json!({"from": "qa", "to": "ui", "type": "question", "text": "answered"}),
    );
    post(
        &home,
        LONG_AGO,
        json!({"from": "ui", "to": "qa", "type": "team_message", "content": "yes"}),
    );
    post(&home, LONG_AGO, blocked("t1", "first"));
    post(&home, LONG_AGO, blocked("t1", "again"));
    post(&home, LONG_AGO, blocked("t2", "moves on"));
    post(
        &home,
        LONG_AGO,
        json!({"from": "api", "type": "task_complete", "task_id": "t2"}),
    );
    post(&home, &now(), blocked("t3", "too young"));
    post(
        &home,
        &now(),
        json!({"from": "ui", "to": "Human", "type": "question", "text": "Which?", "options": ["A", "B"]}),
    );
    assert_eq!(titles(&home), ["Blocked on t1: again", "Which?"]);

    home.decide(&home.request("Which?"), &["2", "--note", "surely"])
        .ok();
    assert_eq!(
        (&last_record(&home)["to"], &last_record(&home)["content"]),
        (&json!("ui"), &json!("B. surely"))
    );
    home.decide(
        &home.request("again"),
        &["answer", "--note", "use the stub"],
    )
    .ok();
    assert_eq!(
        (&last_record(&home)["type"], &last_record(&home)["story"]),
        (&json!("unblock"), &json!("t1"))
    );
    assert_eq!(titles(&home), [""; 0]);
}

#[test]
fn a_request_for_help_comes_up_by_itself_once_ten_minutes_have_passed() {
    let home = Home::new();
    let nearly = wavedeck::model::Time(wavedeck::engine::now().0 - 598_000).rfc3339();
    post(
        &home,
        &nearly,
        json!({"from": "api", "type": "escalation", "text": "Nobody is listening"}),
    );
    home.dashboard(&[])
        .wait_for_line(&["ESCALATION", "Nobody is listening"]);
}

#[test]
fn a_gate_that_fails_twice_for_one_task_is_one_request() {
    let home = Home::new();
    let fail = |task| {
        post(
            &home,
            &now(),
            json!({"from": "api", "type": "gate_failed", "gate": "tests", "task_id": task}),
        )
    };
    for task in ["t1", "t2"] {
        fail(task);
    }
    assert_eq!(titles(&home), [""; 0]);
    for task in ["t1", "t1"] {
        fail(task);
    }
    assert_eq!(titles(&home), ["tests keeps failing on t1"]);

    home.decide(&home.status()["requests"][0], &["waive"]).ok();
    assert_eq!(
        (titles(&home).len(), &home.status()["gates"][0]["status"]),
        (0, &json!("failed"))
    );
    home.run(&["decide", "tests", "pass"]).ok();
    assert_eq!(
        (&last_record(&home)["type"], &last_record(&home)["task_id"]),
        (&json!("gate_passed"), &json!("t2"))
    );
    assert_eq!(home.status()["gates"][0]["status"], "waived");
}

#[test]
fn many_fold_into_one_and_none_is_dropped() {
    let home = Home::new();
    for task in 1..=40 {
        post(
            &home,
            LONG_AGO,
            json!({"from": "api", "type": "blocked", "task_id": task, "text": "stuck"}),
        )
    }
    assert_eq!(titles(&home).len(), 4);
    let folded = home.request("Blocked on 40: stuck");
    assert!(folded["title"].as_str().unwrap().starts_with("37 more"));
    home.decide(&folded, &["defer"]).ok();
    assert_eq!(titles(&home).len(), 3);
}

fn ask(home: &Home, from: &str, text: &str) {
    let question =
        json!({"from": from, "to": "human", "type": "question", "task_id": "t1", "text": text});
    post(home, LONG_AGO, question);
}

#[test]
fn two_agents_questions_about_one_task_are_two_requests() {
    let home = Home::new();
    ask(&home, "api", "May I drop the table?");
    ask(&home, "ui", "Blue or green?");
    assert_eq!(titles(&home).len(), 2);

    let answer = ["answer", "--note", "green"];
    home.decide(&home.request("Blue or green?"), &answer).ok();
    assert_eq!(last_record(&home)["to"], "ui");
    assert_eq!(titles(&home), ["May I drop the table?"]);
}

#[test]
fn an_agent_that_carries_on_withdraws_only_its_own_question() {
    let home = Home::new();
    ask(&home, "api", "May I drop the table?");
    ask(&home, "ui", "Blue or green?");
    let status = json!({"from": "AG-UI", "type": "status", "status": "in_progress", "story": "t1"});
    post(&home, LONG_AGO, status);
    assert_eq!(titles(&home), ["May I drop the table?"]);
}

#[test]
fn a_question_and_each_failing_gate_of_one_task_are_answered_apart() {
    let home = Home::new();
    ask(&home, "api", "May I drop the table?");
    for gate in ["tests", "lint", "tests", "lint"] {
        let failure = json!({"from": "api", "type": "gate_failed", "gate": gate, "task_id": "t1", "text": gate});
        post(&home, LONG_AGO, failure);
    }
    assert_eq!(titles(&home).len(), 3);

    home.decide(&home.request("lint"), &["waive"]).ok();
    assert_eq!(titles(&home).len(), 2);
    let answer = ["answer", "--note", "no"];
    home.decide(&home.request("the table"), &answer).ok();
    assert_eq!(titles(&home), ["tests keeps failing on t1"]);
}
