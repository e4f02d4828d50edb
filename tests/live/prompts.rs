//! Many prompts, rules, and all that goes through the mod.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rig::{Client, IN_PROCESS, Rig, TMUX, tool};
use crate::steps::{bash, made, wait_for_dialog};
use crate::support::pty::Pty;
use crate::support::{REVIEW_ON, WAVEDECK, column, eventually, read_json, write};

/// The mod is installed by `setup`, and then pointed at a link that a test can take away.
fn up_with_mod(client: Client) -> Rig {
    let prepare = format!(
        "{WAVEDECK} setup --yes && ln -s {WAVEDECK} ~/relay && \
         sed -i \"s|{WAVEDECK}|$HOME/relay|\" ~/.claude/skills/wavedeck/hooks/program.ts"
    );
    Rig::up_with(client, false, &["--prepare", &prepare])
}

fn program_of_mod(rig: &Rig) -> PathBuf {
    rig.home.path.join("relay")
}

fn write_script(path: &Path, commands: &str) {
    write(path, format!("#!/bin/sh\n{commands}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn wait_until_made(rig: &Rig, file: &str) {
    eventually(file, || made(rig, file).then_some(()));
}

#[track_caller]
fn answer_in_terminal(rig: &Rig, file: &str) {
    assert!(!made(rig, file));
    rig.answer_dialog(&format!("touch {file}"));
}

fn eighteen_prompts_take_at_most_six_keys(client: Client) {
    const COMMANDS: [&str; 3] = ["./lint", "./build", "./test"];
    let rig = &up_with_mod(client);
    for command in COMMANDS {
        write_script(&rig.home.project.join(command), "echo $0 >> ran");
    }
    let third =
        json!({"name": "tester", "description": "Test", "prompt": "[[agent:tester]] Wait."});
    rig.play("team-lead", &[tool("Agent", &third)]);
    rig.wait_idle("tester");
    let mut dashboard = Pty::spawn(&rig.home, &[], 80, 24);
    dashboard.wait_for(REVIEW_ON);
    for name in ["planner", "builder", "tester"] {
        rig.play(name, &[COMMANDS.map(bash), COMMANDS.map(bash)].concat());
    }

    // The client offers no rule for a teammate in a pane, so each command comes up twice there.
    let (key, rounds, said) = if client.mode == TMUX.mode {
        ("a", 2, "not offered: Claude Code cannot add")
    } else {
        ("+", 1, "Always    Bash(")
    };
    for command in COMMANDS.repeat(rounds) {
        dashboard.wait_for(&format!("3× Bash: {command}"));
        dashboard.wait_for(said);
        dashboard.press_alone(key);
    }
    eventually("eighteen commands", || {
        let ran = fs::read_to_string(rig.home.project.join("ran")).ok()?;
        (ran.lines().count() == 18).then_some(())
    });
    if key == "+" {
        let rules = column(&rig.home.status()["rules"], "rule");
        assert_eq!(rules.len(), 3);
        dashboard.press("i");
        dashboard.wait_for_line(&["Allowed", &rules[0]]);
        rig.keys(&["/permissions", "Enter"]);
        wait_for_dialog(rig, &rules[0]);
    }
}

fn a_prompt_is_answered_here_or_goes_back_to_the_client(client: Client) {
    let rig = &up_with_mod(client);
    assert!(rig.home.run(&["doctor"]).ok().contains("it is loaded"));
    rig.play("builder", &[bash("touch closed.txt")]);
    answer_in_terminal(rig, "closed.txt");
    rig.wait_idle("builder");

    let dashboard = rig.home.supervise();
    let files = ["allowed", "denied", "ruled", "overtaken", "back", "crash"];
    rig.play(
        "builder",
        &files.map(|name| bash(&format!("touch {name}.txt"))),
    );
    let denied = rig.home.held("touch denied.txt");
    assert!(made(rig, "allowed.txt"));
    assert!(
        denied["reason"]
            .as_str()
            .unwrap()
            .contains("denied.txt' needs approval")
    );
    rig.home
        .decide(&denied, &["deny", "--note", "wrong file"])
        .ok();
    rig.wait_seen("builder", "wrong file");
    rig.wait_stage("denied Bash", "seen");

    let ruled = rig.home.held("touch ruled.txt");
    assert!(
        ruled["reason"]
            .as_str()
            .unwrap()
            .contains("Bash(touch ruled*)")
    );
    assert!(ruled["rule"].is_null());
    rig.home.decide(&ruled, &["allow"]).ok();
    rig.wait_stage("allowed Bash: touch ruled.txt", "done");

    rig.home.held("touch overtaken.txt");
    rig.home
        .run(&["send", "builder", "Not that one", "--urgent"])
        .ok();
    rig.wait_stage("Not that one", "seen");

    rig.home
        .decide(&rig.home.held("touch back.txt"), &["defer"])
        .ok();
    answer_in_terminal(rig, "back.txt");

    rig.home.held("touch crash.txt");
    dashboard.crash();
    answer_in_terminal(rig, "crash.txt");
    assert!(!made(rig, "denied.txt") && !made(rig, "overtaken.txt"));

    eventually("the client's own costs", || {
        let team = rig.home.status();
        let mut members = team["members"].as_array()?.iter();
        let builder = members.find(|member| member["name"] == "builder")?;
        let cost = builder["cost"].as_f64()?;
        (cost > 0.0 && team["cost"].as_f64()? > cost).then_some(())
    });
    if client.mode == TMUX.mode {
        a_broken_or_missing_program_changes_nothing(rig);
    }
}

fn a_broken_or_missing_program_changes_nothing(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    rig.wait_idle("builder");
    fs::remove_file(program_of_mod(rig)).unwrap();
    rig.play("builder", &[bash("touch gone.txt")]);
    answer_in_terminal(rig, "gone.txt");
    rig.wait_idle("builder");
    write_script(&program_of_mod(rig), "echo '{\"verdict\":'; exit 1");
    rig.play("builder", &[bash("touch broken.txt")]);
    answer_in_terminal(rig, "broken.txt");
}

fn create(file: &str) -> Value {
    let path = format!("$PROJECT/{file}");
    tool("Write", &json!({"file_path": path, "content": "x"}))
}

/// Without the mod, which none of this needs.
fn a_rule_and_a_plans_mode_take_effect(rig: &Rig) {
    let _dashboard = rig.home.supervise();
    if rig.client.mode == IN_PROCESS.mode {
        a_rule_stands_in_for_a_teammates_change_of_mode(rig);
    }
    let steps = [
        bash("npm run one"),
        bash("npm run two"),
        tool("EnterPlanMode", &json!({})),
        tool("TaskList", &json!({})),
    ];
    rig.play(
        "team-lead",
        &[&steps[..], &Rig::plan("# Own\n"), &[bash("touch lead.txt")]].concat(),
    );
    let request = rig.home.held("npm run one");
    assert_eq!(request["rule"], "Bash(npm run *)");
    rig.home
        .decide(&request, &["allow", "--always=project"])
        .ok();
    let plan = rig.home.held("# Own");
    let settings = read_json(&rig.home.project.join(".claude/settings.local.json"));
    assert_eq!(settings["permissions"]["allow"], json!(["Bash(npm run *)"]));
    rig.home
        .decide(&plan, &["approve", "--mode", "acceptEdits"])
        .ok();
    wait_until_made(rig, "lead.txt");
    wait_for_dialog(rig, "accept edits on");
}

fn a_rule_stands_in_for_a_teammates_change_of_mode(rig: &Rig) {
    let commands = ["touch same.txt", "touch same.txt"].map(bash);
    rig.play(
        "builder",
        &[&commands[..], &["a.txt", "c.txt", ".git/d"].map(create)].concat(),
    );
    rig.home
        .decide(&rig.home.held("touch same.txt"), &["allow", "--always"])
        .ok();
    let edit = rig.home.held("a.txt");
    rig.play("planner", &[create("b.txt")]);
    rig.home.held("b.txt");
    rig.home.decide(&edit, &["allow", "--always"]).ok();
    rig.home.decide(&rig.home.held(".git/d"), &["deny"]).ok();
    for file in ["a.txt", "b.txt", "c.txt"] {
        wait_until_made(rig, file);
    }
}

fn an_idle_lead_with_no_teammates_is_woken(client: Client) {
    let rig = &up_with_mod(client);
    let stop = |name| tool("TaskStop", &json!({"task_id": name}));
    fs::create_dir(rig.home.project.join("sub")).unwrap();
    rig.play(
        "team-lead",
        &[stop("planner"), stop("builder"), bash("cd sub")],
    );
    eventually("a lead alone", || (rig.members().len() == 1).then_some(()));
    rig.wait_idle("team-lead");

    for (question, answer) in [
        ("How far are you?", "Half way."),
        ("And now?", "Nearly there."),
    ] {
        eventually("nothing of wavedeck's running", || {
            rig.hooks().is_empty().then_some(())
        });
        rig.script("team-lead", &[json!({"text": answer, "when": question})]);
        let said = rig.home.run(&["send", "team-lead", question]).ok();
        assert!(!said.contains("will not wake"), "{said}");
        rig.wait_stage(question, "seen");
        assert_eq!(rig.home.request(answer)["kind"], Value::from("reply"));
        rig.wait_idle("team-lead");
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_plain_session_is_woken_and_otherwise_behaves_as_it_did() {
    let setup = format!("{WAVEDECK} setup --yes --no-env");
    let rig = &Rig::session_with(false, &["--prepare", &setup]);
    let _dashboard = rig.home.supervise();
    rig.prompt(&[bash("touch own.txt")]);
    answer_in_terminal(rig, "own.txt");

    let steps = [bash("touch batch.txt"), json!({"text": "All over."})];
    rig.script("batch", &steps);
    rig.start("batch", &["-p", "[[agent:batch]] Go."]);
    assert!(rig.output("batch").ends_with("All over.\nexit 0\n"));
    assert!(!made(rig, "batch.txt"));

    // This gives the lead another session, and so another file to watch.
    rig.keys(&["/clear", "Enter"]);
    eventually("a cleared screen", || {
        (!rig.screen().contains("Ready.")).then_some(())
    });
    let question = "[[agent:team-lead]] Anyone there?";
    rig.home.run(&["send", "team-lead", question]).ok();
    rig.wait_seen("team-lead", "Anyone there?");
}

crate::on_clients! {
    planning: false;
    a_rule_and_a_plans_mode_take_effect: IN_PROCESS, TMUX;
}

/// Makes a test of each scenario in both teammate modes.
macro_rules! in_both_modes {
    ($($scenario:ident),+) => {$(
        mod $scenario {
            #[test]
            #[ignore = "needs the real client"]
            fn in_process() {
                super::$scenario(super::IN_PROCESS);
            }

            #[test]
            #[ignore = "needs the real client"]
            fn tmux() {
                super::$scenario(super::TMUX);
            }
        }
    )+};
}

in_both_modes!(
    eighteen_prompts_take_at_most_six_keys,
    a_prompt_is_answered_here_or_goes_back_to_the_client,
    an_idle_lead_with_no_teammates_is_woken
);
