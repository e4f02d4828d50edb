//! The lead's own plan.

use serde_json::json;

use crate::rig::{Rig, tool};

fn the_leads_plan_is_shown_again_when_its_file_changes(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    let enter = [
        tool("EnterPlanMode", &json!({})),
        tool("TaskList", &json!({})),
    ];
    rig.play(
        "team-lead",
        &[&enter[..], &Rig::plan("# As written\n")].concat(),
    );
    let first = rig.home.held("# As written");
    std::fs::write(rig.plan_file(), "# As changed\n").unwrap();
    let second = rig.home.held("# As changed");
    assert_eq!(rig.home.decide(&first, &["approve"]).code, 1);
    rig.home.decide(&second, &["approve"]).ok();
    rig.wait_stage("approved the plan", "done");
    rig.wait_seen("team-lead", "# As changed");
}

fn a_note_on_the_leads_plan_comes_before_the_work(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    let enter = [
        tool("EnterPlanMode", &json!({})),
        tool("TaskList", &json!({})),
    ];
    let stall = [json!({"stall": true})];
    rig.play(
        "team-lead",
        &[&enter[..], &Rig::plan("# Three steps\n"), &stall].concat(),
    );
    let plan = rig.home.held("# Three steps");
    assert!(
        plan["mode"]
            .as_str()
            .unwrap()
            .contains("last recorded as default")
    );
    rig.home
        .decide(&plan, &["approve", "--note", "Skip step three"])
        .ok();
    rig.wait_seen("team-lead", "Skip step three");
    rig.wait_stage("approved the plan", "done");
}

crate::on_clients! {
    planning: false;
    the_leads_plan_is_shown_again_when_its_file_changes: IN_PROCESS;
    a_note_on_the_leads_plan_comes_before_the_work: IN_PROCESS;
}
