//! Sessions without teammates: their subagents and prompts, taking one over, and `claude -p`.

use serde_json::{Value, json};

use crate::rig::{Rig, tool};
use crate::steps::{bash, made, wait_for_dialog};
use crate::support::{column, eventually, fields};

fn say(text: &str) -> Value {
    json!({"text": text})
}

fn subagents(rig: &Rig) -> Value {
    rig.home.sessions(&[])[0]["members"][0]["subagents"].take()
}

fn a_session_keeps_its_own_dialogs_until_it_is_taken_over(rig: &Rig) {
    let mut dashboard = rig.home.supervise();
    dashboard.wait_for("Start the team. · live");
    assert_eq!(rig.home.teams(&[]), json!([]));

    // The lead's prompts can be answered in either place.
    let survey = json!({
        "description": "Survey the cart", "prompt": "[[agent:survey]] Go.", "run_in_background": true,
    });
    rig.script("survey", &[bash("touch left.txt"), json!({"stall": true})]);
    rig.prompt(&[
        tool(
            "TaskCreate",
            &json!({"subject": "Mend the cart", "description": "Soon."}),
        ),
        bash("touch here.txt"),
        bash("touch there.txt"),
        tool("Agent", &survey),
        say("It has started."),
    ]);
    wait_for_dialog(rig, "touch here.txt");
    dashboard.wait_for_line(&["touch here.txt", "here or in its terminal"]);
    dashboard.wait_for("Mend the cart");
    rig.home
        .decide(&rig.home.session_request("touch here.txt"), &["allow"])
        .ok();
    dashboard.wait_for_line(&["touch there.txt", "here or in its terminal"]);
    rig.answer_dialog("touch there.txt");
    eventually("both commands", || {
        (made(rig, "here.txt") && made(rig, "there.txt")).then_some(())
    });

    // A subagent's dialog opens as it would without wavedeck.
    dashboard.wait_for_line(&["touch left.txt", "answer in its terminal"]);
    dashboard.wait_for_line(&["↳ Survey the cart", "waiting"]);
    rig.answer_dialog("touch left.txt");
    dashboard.wait_for_no("PERMISSION");
    assert!(made(rig, "left.txt"));

    dashboard.decide("E", "you answer its prompts here");
    rig.home
        .run(&["send", "Survey the cart", "Mind the tax."])
        .ok();
    rig.script(
        "survey",
        &[bash("touch taken.txt"), say("Nothing is amiss.")],
    );
    dashboard.wait_for_line(&["touch taken.txt", "waiting"]);
    assert!(!rig.screen().contains("Do you want to proceed"));
    rig.home
        .decide(&rig.home.session_request("touch taken.txt"), &["allow"])
        .ok();
    rig.wait_seen("survey", "Mind the tax.");
    dashboard.wait_for("↳ 1 finished");
    assert!(made(rig, "taken.txt"));
    // The client marks a subagent as finished before it writes the transcript's last rows.
    eventually("the subagent's last words", || {
        let shown = fields(&subagents(rig)[0], "title last_words");
        (shown == json!(["Survey the cart", "Nothing is amiss."])).then_some(())
    });
    rig.wait_stage("Mind the tax.", "seen");
    let conversation = rig.home.run(&["transcript", "Survey the cart"]).ok();
    assert!(conversation.contains("touch taken.txt"), "{conversation}");
}

#[test]
#[ignore = "needs the real client"]
fn a_session_with_agent_teams_off() {
    a_session_keeps_its_own_dialogs_until_it_is_taken_over(&Rig::session(false));
}

#[test]
#[ignore = "needs the real client"]
fn a_session_that_goes_on_to_start_a_teammate() {
    let rig = &Rig::session(true);
    a_session_keeps_its_own_dialogs_until_it_is_taken_over(rig);
    let session = rig.home.sessions(&[])[0].take();
    let builder =
        json!({"name": "builder", "description": "Build", "prompt": "[[agent:builder]] Go."});
    rig.prompt(&[tool("Agent", &builder)]);
    rig.wait_idle("builder");
    let team = rig.home.status();
    assert_eq!(
        fields(&team, "id title tasks"),
        fields(&session, "id title tasks")
    );
    assert_eq!(
        column(&team["members"][0]["subagents"], "title"),
        ["Survey the cart"]
    );
    assert_eq!(rig.home.sessions(&[]), json!([]));
}

#[test]
#[ignore = "needs the real client"]
fn a_script_is_shown_and_exits_as_usual() {
    let rig = &Rig::session(true);
    rig.home.configure("hold: {sessions: true}");
    let dashboard = rig.home.dashboard(&["--all"]);
    rig.script("script", &[json!({"stall": true})]);
    rig.start("script", &["-p", "[[agent:script]] Tidy up."]);
    dashboard.wait_for_line(&["Tidy up.", " script ", "working"]);
    rig.script(
        "script",
        &[bash("touch refused.txt"), say("I was not allowed.")],
    );
    assert_eq!(rig.output("script"), "I was not allowed.\nexit 0\n");
    assert!(!made(rig, "refused.txt"));
    dashboard.wait_for_no("Tidy up.");
}

#[test]
#[ignore = "needs the real client"]
fn a_workflows_agent_is_nested_under_the_lead_and_its_prompt_is_answered() {
    let rig = &Rig::session(false);
    let dashboard = rig.home.supervise();
    let script = "export const meta = {name: 'audit', description: 'Audit', phases: [{title: 'One'}]};\n\
                  phase('One');\n\
                  return await agent('[[agent:auditor]] Go.', {label: 'auditor'});";
    rig.script("auditor", &[bash("touch audited.txt"), say("All is well.")]);
    rig.prompt(&[tool("Workflow", &json!({"script": script}))]);
    dashboard.wait_for_line(&["Workflow", "here or in its terminal"]);
    rig.home
        .decide(&rig.home.session_request("export const meta"), &["allow"])
        .ok();

    dashboard.wait_for_line(&["touch audited.txt", "here or in its terminal"]);
    dashboard.wait_for("↳ auditor");
    rig.home
        .decide(&rig.home.session_request("touch audited.txt"), &["allow"])
        .ok();
    dashboard.wait_for("↳ 1 finished");
    assert!(made(rig, "audited.txt"));
    eventually("its last words", || {
        let agent = fields(&subagents(rig)[0], "kind last_words");
        (agent == json!(["workflow", "All is well."])).then_some(())
    });
}

#[test]
#[ignore = "needs the real client"]
fn a_background_job_is_shown_and_its_prompt_is_answered() {
    let rig = &Rig::session(false);
    let dashboard = rig.home.dashboard(&["--all"]);
    dashboard.wait_for("Start the team.");
    rig.script("job", &[bash("touch nightly.txt"), say("It is built.")]);
    rig.start("job", &["--bg", "[[agent:job]] Build it."]);
    dashboard.wait_for_line(&["PERMISSION", "touch nightly.txt"]);
    let job = eventually("the job's request", || {
        let sessions = rig.home.sessions(&[]);
        let mut sessions = sessions.as_array()?.iter();
        let job = sessions.find(|session| session["launch"] == "background")?;
        (job["requests"][0]["held"] == true).then(|| job.clone())
    });
    rig.home.decide(&job["requests"][0], &["allow"]).ok();
    eventually("the command", || made(rig, "nightly.txt").then_some(()));
}
