//! Agents' questions, and `wavedeck ask`.

use serde_json::json;

use crate::rig::Rig;
use crate::steps::{answer_colours, ask_colours, bash, made};
use crate::support::{column, eventually};

fn a_teammates_questions_are_answered(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    rig.play("builder", &[ask_colours()]);
    answer_colours(rig, "builder");
}

fn an_old_client_takes_only_the_leads_answers(rig: &Rig) {
    let dashboard = rig.home.supervise();
    rig.play("team-lead", &[ask_colours(), bash("touch built.txt")]);
    answer_colours(rig, "team-lead");
    rig.home
        .decide(&rig.home.held("touch built.txt"), &["allow"])
        .ok();
    eventually("the command's effect", || {
        made(rig, "built.txt").then_some(())
    });

    // On waking, this client rewrites the team's config in place, and drops a question that finds it empty.
    let mut question = ask_colours();
    question["sleep"] = json!(2);
    rig.play("builder", &[question]);
    dashboard.wait_for_line(&["QUESTION", "builder", "answer in the lead's terminal"]);
}

fn an_answer_to_ask_reaches_the_asker(rig: &Rig) {
    assert!(rig.has_seen("builder", "still fails after two attempts"));
    rig.play(
        "builder",
        &[bash(
            "wavedeck ask 'Break the API?' --option Yes --option Never",
        )],
    );
    let request = rig.home.request("Break the API?");
    assert_eq!(request["from"], "builder");
    rig.home
        .decide(&request, &["2", "--note", "add a second route"])
        .ok();
    rig.wait_seen("builder", "option 2 (Never)");
    rig.wait_seen("builder", "add a second route");
}

fn a_dispute_interrupts_once_and_the_lead_hears_the_ruling(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    let ask = "wavedeck ask \"Which queue?\" --from builder --kind dispute \\\n  \
               --body \"It's \\\"slow\\\"; see\n\n# Facts\n\" \\\n  --option Old --option 'Pangolin'";
    rig.play("builder", &[bash(ask)]);
    let request = rig.home.request("Pangolin");
    assert_eq!(request["kind"], "dispute");
    rig.home.decide(&request, &["2"]).ok();
    rig.wait_seen("builder", "option 2 (Pangolin)");
    rig.wait_seen("team-lead", "option 2 (Pangolin)");
}

fn an_agents_shell_cannot_decide(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    rig.play("team-lead", &[bash("wavedeck hold 3")]);
    rig.home
        .decide(&rig.home.held("wavedeck hold 3"), &["allow"])
        .ok();
    rig.wait_seen("team-lead", "this is an agent's shell");
    assert_eq!(column(&rig.home.teams(&[])[0]["gates"], "held"), ["false"]);
}

crate::on_clients! {
    planning: false;
    a_teammates_questions_are_answered: TMUX;
    an_old_client_takes_only_the_leads_answers: OLD_TMUX;
    an_answer_to_ask_reaches_the_asker: IN_PROCESS, TMUX;
    a_dispute_interrupts_once_and_the_lead_hears_the_ruling: IN_PROCESS, TMUX;
    an_agents_shell_cannot_decide: IN_PROCESS, OLD_IN_PROCESS;
}
