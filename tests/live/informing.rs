//! What a person is told before deciding, and what an agent is told in time.

use serde_json::{Value, json};

use crate::rig::{Rig, tool};
use crate::support::{column, eventually};

crate::on_clients! {
    planning: false;
    an_urgent_message_is_read_before_the_next_calls: IN_PROCESS, TMUX, OLD_TMUX;
    a_permission_names_its_link_its_rule_and_its_subagent: IN_PROCESS;
    a_note_on_the_leads_plan_comes_before_the_work: IN_PROCESS;
    a_dispute_interrupts_once_and_the_lead_hears_the_ruling: IN_PROCESS, TMUX;
    a_failed_gate_comes_back_after_the_fix: IN_PROCESS;
    a_gate_that_no_person_passed_says_so: IN_PROCESS, TMUX;
    an_agents_shell_cannot_decide: IN_PROCESS, OLD_IN_PROCESS;
}

fn bash(command: &str) -> Value {
    tool("Bash", &json!({"command": command}))
}

fn made(rig: &Rig, file: &str) -> bool {
    rig.home.project.join(file).exists()
}

fn an_urgent_message_is_read_before_the_next_calls(rig: &Rig) {
    rig.play("builder", &[json!({"stall": true})]);
    rig.wait_seen("builder", "Carry on.");
    rig.home
        .run(&["send", "builder", "No migration", "--urgent"])
        .ok();
    let reply = json!({"multi": [bash("touch allowed-1"), bash("touch allowed-2")]});
    rig.script(
        "builder",
        &[reply, tool("TaskList", &json!({})), json!({"stall": true})],
    );
    rig.wait_seen("builder", "Ship it");
    assert!(!made(rig, "allowed-1") && !made(rig, "allowed-2"));
    // Old clients repeat a refusal's reason in a reminder.
    let copies = if rig.client.is_old() { 2 } else { 1 };
    assert_eq!(
        rig.last_request("builder").matches("No migration").count(),
        copies
    );
    rig.wait_stage("No migration", "seen");
}

fn a_permission_names_its_link_its_rule_and_its_subagent(rig: &Rig) {
    let elsewhere = rig.home.path.join("elsewhere");
    std::fs::create_dir(&elsewhere).unwrap();
    std::os::unix::fs::symlink(&elsewhere, rig.home.project.join("link")).unwrap();
    let _dashboard = rig.home.supervise();
    rig.script("helper", &[bash("touch ruled.txt")]);
    let write = json!({"file_path": "$PROJECT/link/new.txt", "content": "x"});
    let helper = json!({"description": "Tidy up", "prompt": "[[agent:helper]] Go."});
    rig.play("builder", &[tool("Write", &write), tool("Agent", &helper)]);

    let request = rig.home.held("new.txt");
    assert_eq!(
        request["detours"][0]["lands"],
        json!(elsewhere.join("new.txt"))
    );
    assert_eq!(request["folder"], json!(rig.home.project));
    assert!(request["subagent"].is_null() && request["reason"].is_null());
    rig.home.decide(&request, &["deny"]).ok();

    let request = rig.home.held("touch ruled.txt");
    assert_eq!(request["from"], "builder");
    assert_eq!(request["subagent"], "general-purpose: Tidy up");
    assert!(
        request["reason"]
            .as_str()
            .unwrap()
            .contains("Bash(touch ruled*)")
    );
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

fn complete(task: &str) -> Value {
    tool(
        "TaskUpdate",
        &json!({"taskId": task, "status": "completed"}),
    )
}

fn a_failed_gate_comes_back_after_the_fix(rig: &Rig) {
    rig.home.run(&["hold", "3"]).ok();
    rig.play("builder", &[complete("1"), complete("2")]);
    let gate = rig.home.held("A person passes this");
    rig.home
        .decide(&gate, &["fail", "--note", "The tests fail"])
        .ok();
    assert_eq!(rig.home.teams(&[])[0]["requests"], json!([]));

    let fix = tool("TaskCreate", &json!({"subject": "Fix", "description": "x"}));
    let link = tool("TaskUpdate", &json!({"taskId": "3", "addBlockedBy": ["5"]}));
    rig.play("builder", &[fix, link, complete("5")]);
    assert_eq!(rig.home.held("The tests fail")["kind"], "gate");
}

fn a_gate_that_no_person_passed_says_so(rig: &Rig) {
    rig.play("builder", &["1", "2", "3"].map(complete));
    eventually("the gate's passing", || {
        (rig.home.teams(&[])[0]["gates"][0]["passed_by"] == "builder").then_some(())
    });
    rig.home.run(&["shutdown", "all", "--end", "--yes"]).ok();
    let report = rig.home.run(&["report"]).ok();
    assert!(
        report.contains("| passed | builder, and no person |"),
        "{report}"
    );
}
