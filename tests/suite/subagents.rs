//! Subagents: where they are listed, their states, and how they are named.

use serde_json::json;

use crate::support::pty::{ENTER, Pty};
use crate::support::subagent::Subagent;
use crate::support::team::Team;
use crate::support::{Home, append, column, fields};

#[test]
fn subagents_are_nested_under_whoever_started_them_and_fold_away_when_finished() {
    let home = Home::new();
    let team = Team::new(&home);
    let survey = team.subagent("a1111", "Survey the cart", None);
    let prices = team.subagent("a2222", "Check prices", Some("a1111"));
    survey.call("Agent", &json!({"description": "Check prices"}));
    prices.call("Grep", &json!({"pattern": "price"}));

    let lead = &home.status()["members"][0];
    assert_eq!(
        fields(&lead["subagents"][0], "name title state kind"),
        json!(["a1111", "Survey the cart", "working", "delegated"])
    );
    let nested = &lead["subagents"][0]["subagents"];
    assert_eq!(column(nested, "activity"), ["Grep price"]);

    let mut dashboard = Pty::spawn(&home, &[], 160, 50);
    dashboard.wait_for_line(&["│ ↳ Survey the cart", "working"]);
    dashboard.wait_for_line(&["│   ↳ Check prices", "working", "Grep price"]);
    prices.say("All are in cents.");
    survey.say("Nothing is amiss.");
    dashboard.wait_for("↳ 1 finished");
    dashboard.wait_for_no("Survey the cart");

    dashboard.press(&format!("5jj{ENTER}"));
    dashboard.wait_for_line(&["↳ Survey the cart", "done", "Nothing is amiss."]);
    dashboard.press(&format!("j{ENTER}"));
    dashboard.wait_for("Survey the cart · a subagent of team-lead");
}

#[test]
fn the_composer_says_that_a_subagent_does_not_reply() {
    let home = Home::new();
    let team = Team::new(&home);
    let survey = team.subagent("a1111", "Survey the cart", None);
    survey.call("Grep", &json!({"pattern": "price"}));
    let mut dashboard = home.supervise();
    dashboard.wait_for_line(&["↳ Survey the cart", "working"]);
    dashboard.press("5jjm");
    let screen = dashboard.wait_for("No reply comes");
    assert!(!screen.contains("a teammate's message"), "{screen}");
    assert!(
        screen.contains("Message to the subagent \"Survey the cart\""),
        "{screen}"
    );
}

#[test]
fn subagents_never_push_a_teammate_out_of_the_pane() {
    let home = Home::new();
    let team = Team::new(&home);
    for number in 0..30 {
        let subagent = team.subagent(&format!("a{number:04}"), &format!("Part {number}"), None);
        subagent.call("Grep", &json!({"pattern": "price"}));
    }
    let dashboard = Pty::spawn(&home, &[], 120, 36);
    dashboard.wait_for("subagents of team-lead");
    dashboard.wait_for("│ ui ");
    dashboard.wait_for("↳ Part 0");
}

#[test]
fn the_clients_own_records_say_when_a_subagent_in_mid_turn_has_finished() {
    let home = Home::new();
    let team = Team::new(&home);
    let survey = team.subagent("a1111", "Survey the cart", None);
    let worker = Subagent::of_workflow(&team.transcript("team-lead"), "a2222", "worker");
    survey.call("Grep", &json!({"pattern": "price"}));
    worker.call("StructuredOutput", &json!({}));
    let dashboard = Pty::spawn(&home, &[], 130, 50);
    dashboard.wait_for_line(&["↳ worker", "working"]);

    survey.set_finished(true);
    dashboard.wait_for("↳ 1 finished");
    let journal = worker.transcript.with_file_name("journal.jsonl");
    append(&journal, "{\"type\":\"result\",\"agentId\":\"a2222\"}\n");
    dashboard.wait_for("↳ 2 finished");
    let subagents = &home.status()["members"][0]["subagents"];
    assert_eq!(column(subagents, "state"), ["gone", "gone"]);
    assert_eq!(column(subagents, "kind"), ["delegated", "workflow"]);

    // The client clears the mark when the subagent is resumed.
    survey.set_finished(false);
    dashboard.wait_for_line(&["↳ Survey the cart", "working"]);
}

#[test]
fn a_subagent_has_its_own_cost_and_its_own_row_in_the_journal() {
    let home = Home::new();
    home.configure("prices: {opus: {input: 0, output: 1000, cache_read: 0, cache_write: 0}}");
    let team = Team::new(&home);
    team.subagent("a1111", "Survey the cart", None).say("Done.");
    team.subagent("a2222", "Check prices", Some("a1111"))
        .say("Done.");
    let lead = &home.status()["members"][0];
    assert_eq!(lead["subagents"][0]["cost"], 2.0);
    assert_eq!(lead["subagents"][0]["subagents"][0]["cost"], 1.0);

    let dashboard = home.supervise();
    team.succeed("team-lead", "Grep", &json!({"pattern": "cents"}));
    team.begin_call(
        "team-lead",
        &json!("toolu_last"),
        "Grep",
        &json!({"pattern": "tax"}),
    );
    dashboard.wait_for("Grep tax");
    dashboard.quit();
    assert_eq!(
        home.journal_rows("SELECT parent FROM subagents ORDER BY id"),
        ["team-lead", "a1111"]
    );
    let work = home.journal_rows("SELECT work FROM members WHERE is_lead");
    assert!(
        work[0].contains("Grep tax") && !work[0].contains("Done."),
        "{work:?}"
    );
}

#[test]
fn a_refusal_calls_a_subagent_by_its_title() {
    let home = Home::new();
    let team = Team::new(&home);
    let survey = team.subagent("a1111", "Survey the cart", None);
    survey.call("Grep", &json!({"pattern": "price"}));
    let named = "the subagent \"Survey the cart\"";
    home.run(&["resume", "a1111"])
        .fails(1, &format!("{named} is neither paused"));
    home.run(&["budget", "--off", "--member", "a1111"])
        .fails(1, &format!("{named} has no budget"));
    survey.say("Done.");
    home.run(&["send", "a1111", "More"])
        .fails(1, &format!("{named} has finished"));
}
