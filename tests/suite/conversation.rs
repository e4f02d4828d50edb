//! Messages as a conversation: replies, a lead's closing question, and what folds away.

use serde_json::{Value, json};

use crate::support::pty::{ENTER, ESC};
use crate::support::team::Team;
use crate::support::{Home, column, eventually, fields};

const ANSWER: &str = "Nearly done.\n\nThe index is still missing.";

/// The kind, author and body of each open request.
fn queue(home: &Home) -> Vec<Value> {
    let requests = home.status()["requests"].take();
    let requests = requests.as_array().unwrap().iter();
    requests.map(|one| fields(one, "kind from body")).collect()
}

/// Sends a message, and has its recipient take it up.
fn ask(team: &Team, name: &str, text: &str) {
    team.home.run(&["send", name, text]).ok();
    team.deliver(name);
}

fn type_in_terminal(team: &Team, text: &str) {
    team.transcribe("team-lead", "user", &json!({"content": text}));
}

#[test]
fn a_message_says_who_wrote_it_and_its_answer_waits_whole_until_it_is_read() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "api", "How far are you?"]).ok();
    let sent = column(&team.mail("api"), "text").remove(0);
    for words in ["person supervising", "To answer", "\n\nHow far are you?\n"] {
        assert!(sent.contains(words), "{sent}");
    }
    team.deliver("api");
    let remark = json!({"content": "Let me look.", "stop_reason": "tool_use"});
    team.transcribe("api", "assistant", &remark);
    team.succeed("api", "Read", &json!({}));
    assert_eq!(queue(&home), [Value::Null; 0]);

    team.end_turn("api", ANSWER);
    assert_eq!(queue(&home), [json!(["reply", "api", ANSWER])]);
    assert!(
        home.run(&["status"])
            .ok()
            .contains("index is still missing")
    );
    let log = home.log(&[]);
    assert_eq!(column(&log, "text"), ["How far are you?", ANSWER]);
    assert_eq!(fields(&log[1], "from to"), json!(["api", "wavedeck"]));

    let reply = home.request("Nearly");
    home.decide(&reply, &["approve"])
        .fails(1, "answer, dismiss");
    home.decide(&reply, &["dismiss"]).ok();
    assert_eq!(queue(&home), [Value::Null; 0]);
    assert_eq!(home.log(&[]), log);
    assert_eq!(team.mail("api"), json!([]));
    assert!(home.run(&["report"]).ok().contains("**Decisions:** 1\n"));
}

#[test]
fn answering_a_reply_is_a_message_that_can_be_answered_in_turn() {
    let home = Home::new();
    let team = Team::new(&home);
    ask(&team, "team-lead", "Status?");
    team.end_turn("team-lead", "Two left. Shall I go on?");
    assert_eq!(column(&home.status()["requests"], "kind"), ["reply"]);
    home.decide(&home.request("Two left"), &["answer", "--note", "Yes"])
        .ok();
    assert_eq!(queue(&home), [Value::Null; 0]);

    team.deliver("team-lead");
    team.end_turn("team-lead", "[Plan Approved] is what I will say.");
    assert_eq!(
        column(&home.log(&[]), "text"),
        [
            "Status?",
            "Two left. Shall I go on?",
            "Yes",
            "[Plan Approved] is what I will say."
        ]
    );
    assert_eq!(queue(&home).len(), 1);
    let description = home.run(&["report", "--pr"]).ok();
    assert!(!description.contains("what I will say"), "{description}");
    assert!(home.run(&["report"]).ok().contains("Unread reply: "));
    assert!(
        description.contains("## Decisions\n\nNone."),
        "{description}"
    );
}

#[test]
fn only_a_turn_that_took_up_the_persons_message_gives_a_reply() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    home.run(&["task", "1", "--owner", "api"]).ok();
    assert_ne!(team.mail("api"), json!([]));
    team.deliver("api");
    team.end_turn("api", "In answer to your message: understood.");

    // This turn ends before the member has read the message, and the next is interrupted.
    team.hear("ui", "api", "Hello");
    home.run(&["send", "api", "Status?"]).ok();
    team.end_turn("api", "Hello to you. Any news?");
    team.deliver("api");
    let stop = json!({"content": "[Request interrupted by user]"});
    team.transcribe("api", "user", &stop);
    team.hear("ui", "api", "Again");
    team.end_turn("api", "Still here.");
    assert_eq!(queue(&home), [Value::Null; 0]);

    ask(&team, "api", "And now?");
    team.end_turn("api", "ok");
    team.hear("ui", "api", "Bye");
    team.end_turn("api", "Bye.");
    assert_eq!(queue(&home), [json!(["reply", "api", "ok"])]);
}

#[test]
fn an_urgent_message_is_answered_in_mid_turn_and_its_late_copy_is_not_answered_again() {
    let home = Home::new();
    let team = Team::new(&home);
    team.hear("team-lead", "api", "Build it");
    home.run(&["send", "api", "Which branch?", "--urgent"]).ok();
    let mut hook = team.call("api", "Bash", &json!({"command": "make"}));
    let refusal = hook.verdict();
    team.conclude("api", &hook, refusal.strip_prefix("deny "));
    let remark = json!({"content": "On main.", "stop_reason": "tool_use"});
    team.transcribe("api", "assistant", &remark);
    assert_eq!(queue(&home), [json!(["reply", "api", "On main."])]);

    team.end_turn("api", "Built.");
    team.deliver("api");
    team.end_turn("api", "I have seen that.");
    assert_eq!(
        queue(&home),
        [json!(["reply", "api", "On main.\n\nBuilt."])]
    );
}

#[test]
fn a_reply_is_read_by_opening_it_and_answered_with_one_key() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    ask(&team, "api", "How far are you?");
    team.end_turn("api", ANSWER);
    dashboard.wait_for_line(&["REPLY", "api", "Nearly done.", "new"]);
    dashboard.wait_for_line(&["api → you", "Nearly done."]);
    dashboard.press("m");
    dashboard.wait_for("Answer api");
    dashboard.wait_for_line(&["You wrote", "How far are you?"]);
    dashboard.wait_for("cannot grant a permission");
    dashboard.press(&format!("Add it{ENTER}"));
    dashboard.wait_for("queued: message to api");
    dashboard.wait_for_no("REPLY");
    assert_eq!(team.mail_texts("api"), ["Add it"]);

    team.deliver("api");
    team.end_turn("api", "Added.");
    dashboard.wait_for_line(&["REPLY", "Added."]);
    dashboard.press(ENTER);
    dashboard.wait_for("Reply from api");
    dashboard.press(ESC);
    eventually("the reply being read", || {
        queue(&home).is_empty().then_some(())
    });
}

#[test]
fn a_leads_closing_question_waits_until_it_is_answered_or_the_lead_works_on() {
    let home = Home::new();
    let team = Team::new(&home);
    let asks = |text: &str| {
        type_in_terminal(&team, "Go on");
        assert_eq!(queue(&home), [Value::Null; 0]);
        team.end_turn("team-lead", text);
        assert_eq!(queue(&home), [json!(["question", "team-lead", text])]);
        home.request(text)
    };
    let first = asks("It builds.\n\nWhich store?\n1. Redis\n2. SQLite");
    assert_eq!(first["title"], "Which store?");
    for words in ["Noted.", "So, which store?"] {
        team.hear("api", "team-lead", r#"{"type":"idle_notification"}"#);
        team.end_turn("team-lead", words);
        assert_eq!(home.status()["requests"][0]["id"], first["id"]);
    }

    asks("Merge it?");
    team.hear("api", "team-lead", "It is merged");
    team.succeed("team-lead", "TaskList", &json!({}));
    assert_eq!(queue(&home), [Value::Null; 0]);
    team.end_turn("team-lead", "Good.");

    home.decide(&asks("Tag it?"), &["defer"]).ok();
    assert_eq!(team.mail("team-lead"), json!([]));
    home.decide(&asks("Ship it?"), &["answer", "--note", "Yes"])
        .ok();
    assert_eq!(team.mail_texts("team-lead"), ["Yes"]);
    assert_eq!(queue(&home), [Value::Null; 0]);
}

#[test]
fn a_message_to_an_idle_lead_without_teammates_says_that_it_will_not_wake() {
    let home = Home::new();
    let team = Team::new(&home);
    team.hear("team-lead", "api", "Start");
    team.remove_member("api");
    team.remove_member("ui");
    team.end_turn("team-lead", "All done.");
    let sent = home.run(&["send", "team-lead", "One more thing"]).ok();
    assert!(sent.contains("will not wake it"), "{sent}");
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("All done.");
    dashboard.press("5gm");
    dashboard.wait_for("will not wake it");
}

#[test]
fn a_decision_is_shown_once_and_routine_permissions_fold_away() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let _plan = team.propose("api", "# Cart");
    home.decide(&home.held("Cart"), &["approve"]).ok();
    team.hear("team-lead", "api", "[Plan Approved]");
    for (command, choice) in [("ls routine", "allow"), ("rm risky", "deny")] {
        let _hook = team.prompt("ui", "Bash", &json!({"command": command}));
        home.decide(&home.held(command), &[choice]).ok();
    }
    home.run(&["ask", "Which cache?", "--from", "ui"]).ok();
    home.decide(&home.request("cache"), &["answer", "--note", "Redis"])
        .ok();
    team.hear("team-lead", "ui", "[Plan Approved] with nobody asked");

    dashboard.wait_for("with nobody asked");
    dashboard.wait_for_line(&["you → ui", "answered", "Redis"]);
    let screen = dashboard.wait_for_no("The person supervising");
    assert_eq!(screen.matches("approved the plan").count(), 2, "{screen}");
    assert!(screen.contains("denied Bash: rm risky"), "{screen}");
    assert!(!screen.contains("lead → api"), "{screen}");
    assert!(!screen.contains("allowed Bash"), "{screen}");
    dashboard.press("6/routine");
    dashboard.wait_for("allowed Bash: ls routine");

    let log = home.log(&[]);
    let approvals = home.log(&["--grep", "approved the plan", "--only", "@api"]);
    assert_eq!(column(&approvals, "from"), ["wavedeck"]);
    let texts = column(&log, "text").join("\n");
    assert!(texts.contains("allowed Bash") && texts.contains("The person supervising"));
    assert_eq!(
        home.status()["message_count"],
        log.as_array().unwrap().len()
    );
}

#[test]
fn the_dashboard_shows_the_persons_words_without_what_introduces_them_to_an_agent() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let mut plan = team.propose("api", "# Cart");
    home.decide(&home.held("Cart"), &["reject", "--note", "Use cents"])
        .ok();
    let refusal = plan.reply()["hookSpecificOutput"]["permissionDecisionReason"].take();
    team.conclude("api", &plan, refusal.as_str());

    home.run(&["send", "api", "Wrong branch", "--urgent"]).ok();
    let mut call = team.call("api", "Bash", &json!({"command": "make"}));
    let refusal = call.reply()["hookSpecificOutput"]["permissionDecisionReason"].take();
    team.conclude("api", &call, refusal.as_str());

    home.run(&["replace", "ui"]).ok();
    team.deliver("team-lead");
    dashboard.wait_for_line(&["you → lead", "please "]);

    dashboard.press("@2");
    dashboard.wait_for_no("Open which member?");
    dashboard.press("l");
    for text in [
        "You rejected the plan:",
        "Use cents",
        "read your message first",
        "from you",
    ] {
        dashboard.wait_for(text);
    }
    let screen = dashboard.wait_for("Wrong branch");
    for words in [
        "supervising",
        "To answer",
        "Do not start",
        "wavedeck-urgent",
    ] {
        assert!(!screen.contains(words), "{screen}");
    }
    dashboard.press("@1");
    dashboard.wait_for_no("Wrong branch");
    dashboard.press("l");
    dashboard.wait_for("Transcript · team-lead");
    let screen = dashboard.wait_for("from you");
    assert!(!screen.contains("supervising"), "{screen}");
    let printed = home.run(&["transcript", "api", "--json"]).ok();
    assert!(printed.contains("Do not start the work"), "{printed}");
}
