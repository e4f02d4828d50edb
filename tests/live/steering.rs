//! Permissions, questions, escalations, gates, tasks, pauses, and the rest of the shutdown ladder.

use std::process::Command;

use serde_json::{Value, json};
use wavedeck::files::process;

use crate::plans::script_shutdown;
use crate::rig::{Rig, tool};
use crate::support::pty::ENTER;
use crate::support::{Home, Ran, column, eventually};

crate::on_clients! {
    planning: false;
    an_allowed_command_runs_and_a_denied_one_does_not: IN_PROCESS;
    a_permission_goes_back_to_the_client_when_the_dashboard_dies: IN_PROCESS;
    a_permission_in_a_pane_is_shown_with_a_way_to_it: TMUX;
    a_teammates_questions_are_answered: TMUX;
    an_old_client_takes_only_the_leads_answers: OLD_TMUX;
    the_leads_own_prompts_are_answered_here_or_there: IN_PROCESS, TMUX;
    an_answer_to_ask_reaches_the_asker: IN_PROCESS, TMUX;
    a_held_gate_stays_open_until_a_person_passes_it: IN_PROCESS, TMUX, OLD_IN_PROCESS, OLD_TMUX;
    a_paused_teammate_waits_and_resuming_grants_nothing: IN_PROCESS, TMUX;
    stopping_the_line_works_where_teammates_have_no_names: OLD_IN_PROCESS;
    a_stopped_teammate_changes_no_file_and_is_removed: IN_PROCESS, TMUX;
    an_urgent_message_arrives_in_mid_turn: IN_PROCESS, TMUX;
    a_command_under_an_ask_rule_can_be_allowed: IN_PROCESS;
    a_paused_team_can_be_asked_to_shut_down: IN_PROCESS, TMUX;
    the_leads_plan_is_shown_again_when_its_file_changes: IN_PROCESS;
    ending_takes_one_process_and_no_other: TMUX;
}

fn bash(command: &str) -> Value {
    tool("Bash", &json!({"command": command}))
}

fn made(rig: &Rig, file: &str) -> bool {
    rig.home.project.join(file).exists()
}

fn wait_for_dialog(rig: &Rig, words: &str) {
    eventually(&format!("a dialog with {words:?}"), || {
        rig.screen().contains(words).then_some(())
    });
}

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

fn ask_colours() -> Value {
    let options = json!([{"label": "Red", "description": "r"}, {"label": "Green", "description": "g"}, {"label": "Blue", "description": "b"}]);
    let question = |text, several| json!({"question": text, "header": "Colour", "options": options, "multiSelect": several});
    tool(
        "AskUserQuestion",
        &json!({"questions": [question("Which colours?", true), question("Which border?", false)]}),
    )
}

fn answer_colours(rig: &Rig, asker: &str) {
    rig.home
        .decide(&rig.home.held("Which colours?"), &["1,3"])
        .ok();
    rig.home
        .decide(
            &rig.home.held("Which border?"),
            &["answer", "--note", "Mauve, please"],
        )
        .ok();
    rig.wait_seen(asker, "Red, Blue");
    rig.wait_seen(asker, "Mauve, please");
    rig.wait_stage("Which colours?", "done");
}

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

    dashboard.wait_for_line(&["PERMISSION", "team-lead", "touch there.txt", " held"]);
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

fn a_held_gate_stays_open_until_a_person_passes_it(rig: &Rig) {
    rig.home.run(&["task", "4", "--owner", "builder"]).ok();
    rig.wait_seen("builder", "gave #4 Ship it to builder");
    rig.home.run(&["hold", "3"]).ok();
    let before = [rig.task(3), rig.task(4)];
    let ways = [
        json!({"taskId": "3", "status": "completed"}),
        json!({"taskId": "3", "status": "deleted"}),
        json!({"taskId": "3", "subject": "Nothing", "metadata": {"gate": null}}),
        json!({"taskId": "4", "status": "completed"}),
        json!({"taskId": "2", "subject": "Tried everything"}),
    ];
    rig.play("builder", &ways.map(|way| tool("TaskUpdate", &way)));
    eventually("the last attempt", || {
        (rig.home.teams(&[])[0]["tasks"][1]["title"] == "Tried everything").then_some(())
    });
    assert!(rig.has_seen("builder", "is a gate that is held for a person"));
    assert_eq!([rig.task(3), rig.task(4)], before);

    let mut start = tool(
        "TaskUpdate",
        &json!({"taskId": "4", "status": "in_progress"}),
    );
    start["when"] = json!("Now free to start: #4 Ship it");
    rig.script("builder", &[start]);
    rig.home
        .decide(&rig.home.held("A person passes this"), &["pass"])
        .ok();
    eventually("the task behind it starting", || {
        (rig.home.teams(&[])[0]["tasks"][3]["status"] == "in_progress").then_some(())
    });
}

fn a_paused_teammate_waits_and_resuming_grants_nothing(rig: &Rig) {
    rig.home.run(&["pause", "builder"]).ok();
    rig.play(
        "builder",
        &[bash("touch allowed.txt"), bash("touch asks.txt")],
    );
    rig.wait_stage("paused builder", "done");
    rig.play("planner", &[bash("touch allowed-too.txt")]);
    eventually("the other teammate's work", || {
        made(rig, "allowed-too.txt").then_some(())
    });
    assert!(!made(rig, "allowed.txt"));

    rig.home.run(&["resume", "builder"]).ok();
    wait_for_dialog(rig, "Do you want to proceed");
    assert!(made(rig, "allowed.txt") && !made(rig, "asks.txt"));
    rig.keys(&["Escape"]);

    // A call that needs permission and is itself the one that waited must still ask.
    rig.home.run(&["pause", "planner"]).ok();
    rig.play("planner", &[bash("touch waited.txt")]);
    rig.wait_stage("paused planner", "done");
    rig.home.run(&["resume", "planner"]).ok();
    assert_eq!(rig.home.request("touch waited.txt")["held"], false);
    assert!(!made(rig, "waited.txt"));
}

fn stopping_the_line_works_where_teammates_have_no_names(rig: &Rig) {
    rig.home
        .run(&["pause", "builder"])
        .fails(1, "only the whole team");
    rig.home.run(&["pause", "all", "--note", "red build"]).ok();
    rig.play(
        "builder",
        &[tool(
            "TaskUpdate",
            &json!({"taskId": "2", "subject": "Went on"}),
        )],
    );
    rig.wait_stage("paused everyone", "done");
    let went_on = || rig.home.teams(&[])[0]["tasks"][1]["title"] == "Went on";
    assert!(!went_on());
    rig.home.run(&["resume", "all"]).ok();
    eventually("the call's effect", || went_on().then_some(()));
}

fn a_stopped_teammate_changes_no_file_and_is_removed(rig: &Rig) {
    rig.home
        .run(&["shutdown", "builder", "--stop", "--yes"])
        .ok();
    let write = tool(
        "Write",
        &json!({"file_path": "$PROJECT/written.txt", "content": "x"}),
    );
    let report = tool(
        "SendMessage",
        &json!({"to": "team-lead", "message": "I was stopped", "summary": "report"}),
    );
    rig.play("builder", &[bash("touch allowed.txt"), write, report]);
    rig.wait_seen("team-lead", "I was stopped");
    assert!(
        rig.has_seen("builder", "has stopped you")
            && !made(rig, "allowed.txt")
            && !made(rig, "written.txt")
    );

    assert!(rig.has_seen("team-lead", "Remove each of them with TaskStop"));
    rig.play(
        "team-lead",
        &[tool("TaskStop", &json!({"task_id": "builder"}))],
    );
    rig.wait_state("builder", "gone");
}

fn an_urgent_message_arrives_in_mid_turn(rig: &Rig) {
    rig.play("builder", &[json!({"stall": true})]);
    rig.wait_state("builder", "working");
    rig.home.run(&["send", "builder", "this can wait"]).ok();
    rig.home
        .run(&["send", "builder", "wrong branch", "--urgent"])
        .ok();
    rig.script(
        "builder",
        &[tool("TaskList", &json!({})), json!({"stall": true})],
    );
    rig.wait_seen("builder", "wrong branch");
    rig.wait_stage("wrong branch", "seen");
    assert!(!rig.has_seen("builder", "this can wait"));
    assert_eq!(
        column(&rig.home.log(&["--grep", "this can wait"]), "mark"),
        ["queued"]
    );

    rig.script("builder", &[json!({"text": "Done."})]);
    rig.wait_stage("this can wait", "seen");
    assert_eq!(
        column(&rig.home.log(&["--grep", "wrong branch"]), "mark"),
        ["seen"]
    );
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

fn a_paused_team_can_be_asked_to_shut_down(rig: &Rig) {
    rig.home.run(&["pause", "all"]).ok();
    rig.play("team-lead", &[bash("touch allowed.txt")]);
    rig.wait_stage("paused everyone", "done");
    script_shutdown(rig);
    rig.home.run(&["shutdown", "planner", "--yes"]).ok();
    rig.wait_state("planner", "gone");
    assert!(!made(rig, "allowed.txt"));
}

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

fn ending_takes_one_process_and_no_other(rig: &Rig) {
    let team = rig.home.status()["name"].as_str().unwrap().to_owned();
    let pids =
        |name: &str| process::find("--agent-id", &format!("{name}@{team}")).collect::<Vec<_>>();
    let (builder, planner) = (pids("builder"), pids("planner"));
    assert_eq!((builder.len(), planner.len()), (1, 1));

    assert!(
        rig.home
            .run(&["shutdown", "builder", "--end", "--yes"])
            .ok()
            .contains("done: ended the process of builder")
    );
    assert_eq!(
        (process::start_time(builder[0]), pids("planner")),
        (None, planner)
    );
    rig.wait_seen("team-lead", "has ended the process of builder");
    rig.wait_state("builder", "gone");

    rig.home.run(&["shutdown", "all", "--end", "--yes"]).ok();
    eventually("the end of the rest", || {
        pids("planner").is_empty().then_some(())
    });
    assert_eq!(rig.home.status()["state"], "ended");
}
