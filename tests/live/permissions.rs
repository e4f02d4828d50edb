//! Permissions, and the lead's own prompts.

use serde_json::json;
use std::process::Command;

use crate::rig::{Rig, tool};
use crate::steps::{answer_colours, ask_colours, bash, made, wait_for_dialog};
use crate::support::pty::ENTER;
use crate::support::{Home, Ran, eventually};

fn an_allowed_command_runs_and_a_denied_one_does_not(rig: &Rig) {
    let (mut first, mut second) = (rig.home.supervise(), rig.home.supervise());
    rig.play(
        "builder",
        &[
            bash("touch denied.txt"),
            bash("touch raced.txt"),
            bash("touch built.txt"),
        ],
    );
    rig.home
        .decide(
            &rig.home.held("touch denied.txt"),
            &["deny", "--note", "wrong file"],
        )
        .ok();
    rig.wait_seen("builder", "wrong file");
    rig.wait_stage("denied Bash", "seen");

    // Each dashboard has its answer ready, and both send at once.
    for (dashboard, key, title) in [
        (&mut first, "A", "to allow it with"),
        (&mut second, "r", "Why deny it?"),
    ] {
        dashboard.wait_for_line(&["PERMISSION", "touch raced.txt"]);
        dashboard.press(ENTER);
        dashboard.decide(key, title);
    }
    first.press(ENTER);
    second.press(ENTER);
    let won = |screen: String| screen.contains("recorded: ");
    let [allowed, denied] = [&first, &second].map(|dashboard| {
        won(dashboard.wait_until("an outcome", |screen| {
            screen.contains("recorded: ") || screen.contains("already been")
        }))
    });
    assert_ne!(allowed, denied);

    rig.home
        .decide(&rig.home.held("touch built.txt"), &["allow"])
        .ok();
    rig.wait_stage("allowed Bash: touch built.txt", "done");
    assert_eq!(
        [
            made(rig, "denied.txt"),
            made(rig, "raced.txt"),
            made(rig, "built.txt")
        ],
        [false, allowed, true]
    );
    an_allowed_command_that_fails_reads_as_a_failure(rig);
}

fn an_allowed_command_that_fails_reads_as_a_failure(rig: &Rig) {
    let command = "touch failing.txt; echo broken; exit 3";
    rig.wait_idle("builder");
    rig.play("builder", &[bash(command)]);
    rig.home
        .decide(&rig.home.held("failing.txt"), &["allow"])
        .ok();
    rig.wait_stage("allowed Bash: touch failing.txt", "call failed");
    let printed = rig
        .home
        .run(&["transcript", "builder", "--json", "--grep", "broken"]);
    let call: serde_json::Value = serde_json::from_str(&printed.ok()).unwrap();
    assert_eq!(
        crate::support::fields(&call, "output failed exit"),
        json!(["Exit code 3\nbroken", true, 3])
    );

    let input = json!({"command": "touch later.txt; sleep 1; exit 4", "run_in_background": true});
    rig.wait_idle("builder");
    rig.play("builder", &[crate::rig::tool("Bash", &input)]);
    rig.home
        .decide(&rig.home.held("later.txt"), &["allow"])
        .ok();
    rig.wait_stage("allowed Bash: touch later.txt", "call failed");
}

fn a_permission_goes_back_to_the_client_when_the_dashboard_dies(rig: &Rig) {
    let dashboard = rig.home.supervise();
    rig.play("builder", &[bash("touch built.txt")]);
    assert_eq!(rig.home.request("touch built.txt")["held"], true);
    dashboard.crash();
    wait_for_dialog(rig, "Do you want to proceed");
    assert_eq!(rig.home.request("touch built.txt")["held"], false);
    assert!(!made(rig, "built.txt"));
}

fn a_permission_in_a_pane_is_shown_with_a_way_to_it(rig: &Rig) {
    let tmux = |args: &[&str]| {
        Ran::of(
            Command::new("tmux")
                .arg("-S")
                .arg(rig.socket())
                .args(args)
                .env_clear()
                .env("PATH", "/usr/bin:/bin"),
        )
        .ok()
    };
    let mut home = Home::at(&rig.home.path, "project");
    home.variables = vec![
        ("TMUX", format!("{},0,0", rig.socket().display())),
        ("PATH", "/usr/bin:/bin".to_owned()),
    ];
    let mut dashboard = home.supervise();
    rig.play("builder", &[bash("touch built.txt")]);
    dashboard.wait_for_line(&[
        "PERMISSION",
        "builder",
        "touch built.txt",
        "answer in the lead's terminal",
    ]);
    wait_for_dialog(rig, "Do you want to proceed");
    rig.home
        .decide(&rig.home.request("touch built.txt"), &["allow"])
        .fails(1, "lead's terminal");

    tmux(&[
        "select-pane",
        "-t",
        "rig:lead.1",
        ";",
        "select-window",
        "-t",
        "rig:mock",
    ]);
    dashboard.press("g");
    dashboard.press_alone("J");
    let in_front = || tmux(&["display", "-p", "-t", "rig", "#{window_name}.#{pane_index}"]);
    eventually("the lead's pane in front", || {
        (in_front() == "lead.0\n").then_some(())
    });
    rig.keys(&["Enter"]);
    dashboard.wait_for_no("PERMISSION");
    eventually("the command's effect", || {
        made(rig, "built.txt").then_some(())
    });
}

fn a_command_under_an_ask_rule_can_be_allowed(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    rig.play("builder", &[bash("touch ruled.txt")]);
    rig.home
        .decide(&rig.home.held("touch ruled.txt"), &["allow"])
        .ok();
    eventually("the command's effect", || {
        made(rig, "ruled.txt").then_some(())
    });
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

fn the_leads_own_prompts_are_answered_here_or_there(rig: &Rig) {
    let dashboard = rig.home.supervise();
    let steps = [
        ask_colours(),
        bash("touch there.txt && sleep 5"),
        tool("EnterPlanMode", &json!({})),
        tool("TaskList", &json!({})),
    ];
    rig.play(
        "team-lead",
        &[
            &steps[..],
            &Rig::plan("# First\n"),
            &Rig::plan("# Second\n"),
            &[json!({"text": "Going ahead."})],
        ]
        .concat(),
    );
    answer_colours(rig, "team-lead");

    dashboard.wait_for_line(&["PERMISSION", "team-lead", "touch there.txt", " waiting"]);
    wait_for_dialog(rig, "Do you want to proceed");
    rig.keys(&["Enter"]);
    dashboard.wait_for_no("PERMISSION");
    eventually("the command's effect", || {
        made(rig, "there.txt").then_some(())
    });

    rig.home
        .decide(
            &rig.home.held("# First"),
            &["reject", "--note", "think again"],
        )
        .ok();
    rig.wait_seen("team-lead", "think again");
    rig.home
        .decide(&rig.home.held("# Second"), &["approve"])
        .ok();
    rig.wait_stage("approved the plan", "done");
    eventually("the dialog's end", || {
        rig.screen().contains("Going ahead.").then_some(())
    });
}

crate::on_clients! {
    planning: false;
    an_allowed_command_runs_and_a_denied_one_does_not: IN_PROCESS;
    a_permission_goes_back_to_the_client_when_the_dashboard_dies: IN_PROCESS;
    a_permission_in_a_pane_is_shown_with_a_way_to_it: TMUX;
    a_command_under_an_ask_rule_can_be_allowed: IN_PROCESS;
    a_permission_names_its_link_its_rule_and_its_subagent: IN_PROCESS;
    the_leads_own_prompts_are_answered_here_or_there: IN_PROCESS, TMUX;
}
