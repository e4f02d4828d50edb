//! Permissions, questions, the lead's own plan and `wavedeck ask`.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use crate::support::pty::ENTER;
use crate::support::team::Team;
use crate::support::{Home, Ran, append, column, eventually, signal, write};

#[test]
fn a_command_is_shown_whole_and_allowed_or_denied() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let command = format!("echo {}\nrm -rf \u{200b}data # the end", "x".repeat(400));
    let mut hook = team.prompt(
        "api",
        "Bash",
        &json!({"command": command, "dangerouslyDisableSandbox": true}),
    );
    dashboard.wait_for_line(&["PERMISSION", "api", "Bash: echo"]);
    dashboard.press(ENTER);
    dashboard.wait_for("rm -rf <U+200B>data # the end");
    dashboard.wait_for("dangerouslyDisableSandbox: true");
    dashboard.decide("a", "recorded: allowed");
    assert_eq!(
        hook.reply(),
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}})
    );

    let mut hook = team.prompt("api", "Bash", &json!({"command": "make migrate"}));
    home.decide(
        &home.request("make migrate"),
        &["deny", "--note", "not on a Friday"],
    )
    .ok();
    let decision = hook.reply()["hookSpecificOutput"]["decision"].take();
    assert!(
        decision["behavior"] == "deny"
            && decision["message"]
                .as_str()
                .unwrap()
                .ends_with("not on a Friday"),
        "{decision}"
    );
}

#[test]
fn an_edit_is_shown_as_a_diff() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let file = home.project.join("a.txt");
    write(&file, "same\nold\n");
    let _edit = team.prompt(
        "api",
        "Edit",
        &json!({"file_path": file, "old_string": "a\nb\n", "new_string": "a\nc\n", "replace_all": true}),
    );
    let _write = team.prompt(
        "ui",
        "Write",
        &json!({"file_path": file, "content": "same\nnew\n"}),
    );
    assert!(
        home.request(" a\n-b\n+c")["body"]
            .as_str()
            .unwrap()
            .contains("replace_all: true")
    );
    assert_eq!(home.request(" same\n-old\n+new")["from"], "ui");
}

#[test]
fn a_prompt_is_handed_back_when_nobody_is_watching() {
    let home = Home::new();
    let team = Team::new(&home);
    let prompt = || team.prompt("api", "Bash", &json!({"command": "make"}));
    assert_eq!(prompt().verdict(), "silence");
    for ending in [None, Some(Signal::KILL), Some(Signal::STOP)] {
        let mut dashboard = home.supervise();
        let mut hook = prompt();
        let request = home.request("make");
        match ending {
            Some(ending) => signal(dashboard.pid(), ending),
            None => dashboard.press_alone("q"),
        }
        assert_eq!([hook.verdict(), prompt().verdict()], ["silence"; 2]);
        home.decide(&request, &["allow"]).fails(1, "handed back");
    }
}

#[test]
fn a_lead_with_no_teammates_is_never_held() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    home.run(&["pause", "all"]).ok();
    team.remove_member("api");
    team.remove_member("ui");
    assert_eq!(
        team.prompt("team-lead", "Bash", &json!({"command": "ls"}))
            .verdict(),
        "silence"
    );
    assert_eq!(
        team.call("team-lead", "Bash", &json!({"command": "ls"}))
            .verdict(),
        "silence"
    );
}

#[test]
fn the_leads_prompt_goes_when_it_is_answered_in_its_terminal() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.prompt("team-lead", "Bash", &json!({"command": "make"}));
    let request = home.request("make");
    append(
        &team.transcript("team-lead"),
        &format!(
            "{}\n",
            json!({"type": "call-started", "toolUseId": hook.event["tool_use_id"]})
        ),
    );
    assert_eq!(hook.verdict(), "silence");
    home.decide(&request, &["deny"])
        .fails(1, "answered in Claude Code's own terminal");
}

#[test]
fn a_prompt_is_not_taken_for_the_call_before_it_whose_result_is_late() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    team.begin_call("api", &json!("earlier"), "Bash", &json!({"command": "ls"}));
    let mut event = team.event("api", "Bash", &json!({"command": "make"}));
    (event["hook_event_name"], event["tool_use_id"]) = (json!("PermissionRequest"), json!(null));
    let mut hook = crate::support::team::Hook::start(&home, event);
    let request = home.request("make");
    team.transcribe(
        "api",
        "user",
        &json!({"content": [{"type": "tool_result", "tool_use_id": "earlier"}]}),
    );
    home.decide(&request, &["allow"]).ok();
    assert_eq!(
        hook.reply()["hookSpecificOutput"]["decision"]["behavior"],
        "allow"
    );
}

#[test]
fn a_dialog_that_cannot_be_answered_here_says_where_it_can() {
    let home = Home::new();
    let team = Team::new(&home);
    team.begin_call(
        "api",
        &json!("toolu_x"),
        "Bash",
        &json!({"command": "make migrate"}),
    );
    assert_eq!(home.status()["requests"], json!([]));
    write(
        &home
            .claude
            .join(format!("sessions/{}.json", std::process::id())),
        r#"{"status": "waiting", "waitingFor": "permission prompt"}"#,
    );
    let asks = json!({"type": "permission_request", "request_id": "p", "tool_use_id": "toolu_x", "tool_name": "Bash", "input": {"command": "make migrate"}});
    team.post("api", "team-lead", &asks.to_string());

    let requests = home.status()["requests"].take();
    assert_eq!(column(&requests, "held"), ["false"]);
    home.decide(&requests[0], &["allow"])
        .fails(1, "only in the lead's terminal");
    write(&team.inbox("team-lead"), "[]");
    assert_eq!(home.status()["requests"][0]["id"], requests[0]["id"]);
    home.supervise()
        .wait_for_line(&["PERMISSION", "api", "answer in the lead's terminal"]);
}

#[test]
fn several_questions_are_answered_by_option_by_ticks_and_in_words() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let options = json!([{"label": "Red — dark", "description": "warm"}, {"label": "Green"}, {"label": "Blue"}]);
    let question =
        |text, several| json!({"question": text, "options": options, "multiSelect": several});
    let questions = json!([
        question("Which one?", false),
        question("Which ones?", true),
        question("And why?", false)
    ]);
    let mut hook = team.call("api", "AskUserQuestion", &json!({"questions": questions}));

    home.decide(&home.request("Which one?"), &["1,2"])
        .fails(1, "not a choice");
    home.decide(&home.request("Which one?"), &["1"]).ok();
    home.decide(&home.request("And why?"), &["answer", "--note", "Taste"])
        .ok();
    assert!(hook.is_waiting());
    dashboard.wait_for("Needs you (1)");
    dashboard.open_request("Which ones?");
    dashboard.press("3212");
    dashboard.wait_until("two ticks", |screen| {
        screen.contains("[x] Red") && screen.contains("[ ] Green") && screen.contains("[x] Blue")
    });
    dashboard.decide(ENTER, "Answer with option 1,3");
    dashboard.press(ENTER);

    let answers =
        json!({"Which one?": "Red — dark", "Which ones?": "Red — dark, Blue", "And why?": "Taste"});
    assert_eq!(
        hook.reply()["hookSpecificOutput"]["updatedInput"],
        json!({"questions": questions, "answers": answers})
    );
}

#[test]
fn an_agent_can_ask_with_no_dashboard_and_the_answer_wakes_it() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Cache", "in_progress", Some("api"), &[]);
    team.task(2, "Page", "pending", Some("ui"), &["1"]);
    team.task(3, "Ship", "pending", None, &["2"]);
    let mut ask = home.command(&[
        "ask",
        "Where?",
        "--from",
        "api",
        "--kind",
        "dispute",
        "--body",
        "We disagree.",
        "--option",
        "Here",
        "--option",
        "There",
        "--wait",
    ]);
    let asking = ask
        .current_dir("/")
        .env("CLAUDECODE", "1")
        .env("CLAUDE_PID", std::process::id().to_string())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();

    let request = home.request("We disagree.");
    assert_eq!(
        (&request["kind"], &request["options"], &request["holds_up"]),
        (
            &json!("dispute"),
            &json!(["Here", "There"]),
            &json!(["2", "3"])
        )
    );
    home.decide(&request, &["2", "--note", "for a minute"]).ok();
    for heard in [
        String::from_utf8(asking.wait_with_output().unwrap().stdout).unwrap(),
        column(&team.mail("api"), "text").remove(0),
    ] {
        assert!(
            heard.contains("option 2 (There)") && heard.contains("for a minute"),
            "{heard}"
        );
    }
    home.decide(&request, &["1"])
        .fails(1, "already been answered");
}

#[test]
fn an_asker_that_gives_no_name_is_known_by_its_transcript() {
    let home = Home::new();
    let team = Team::new(&home);
    team.begin_call(
        "ui",
        &json!("t"),
        "Bash",
        &json!({"command": "wavedeck ask 'Is it safe?'"}),
    );
    Ran::of(home.command(&["ask", "Is it safe?"]).env("CLAUDECODE", "1")).ok();
    assert_eq!(home.request("Is it safe?")["from"], "ui");
    home.run(&["ask", "Who?", "--from", "nobody"])
        .fails(1, "no member named nobody");
    home.run(&["ask", "Who?", "--read-only"])
        .fails(1, "--read-only");
}

#[test]
fn a_waiting_asker_is_told_when_the_team_ends() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut asking = home
        .command(&["ask", "Well?", "--from", "api", "--wait"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    home.request("Well?");
    team.delete_folder();
    assert_eq!(
        eventually("its exit", || asking.try_wait().unwrap()).code(),
        Some(1)
    );
}

#[test]
fn the_lead_is_told_of_a_teammates_prompt_that_waits_and_not_of_its_own() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("tell_lead_after: 0");
    let _dashboard = home.supervise();
    let _own = team.prompt("team-lead", "Bash", &json!({"command": "ls"}));
    home.held("ls");
    let mut hook = team.prompt("api", "Bash", &json!({"command": "make"}));
    eventually("the notice", || {
        team.inbox("team-lead").exists().then_some(())
    });
    home.decide(&home.held("make"), &["allow"]).ok();
    hook.reply();
    let mail = column(&team.mail("team-lead"), "text");
    assert!(
        matches!(&mail[..], [notice] if notice.starts_with("api is waiting")),
        "{mail:?}"
    );
}

#[test]
fn the_leads_plan_is_shown_again_when_its_file_changes() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let file = team.plan_file("team-lead");
    write(&file, "# First");
    let mut hook = team.prompt(
        "team-lead",
        "ExitPlanMode",
        &json!({"plan": "# First", "planFilePath": file}),
    );
    let first = home.held("# First");
    write(&file.with_extension("new"), "# Second");
    std::fs::rename(file.with_extension("new"), &file).unwrap();

    let second = home.held("# Second");
    home.decide(&first, &["approve"])
        .fails(1, "the plan changed");
    home.decide(&second, &["approve"]).ok();
    assert_eq!(
        hook.reply()["hookSpecificOutput"]["decision"]["updatedInput"]["plan"],
        "# Second"
    );
}

#[test]
fn a_call_that_asks_no_permission_is_not_taken_for_the_one_in_the_dialog() {
    let home = Home::new();
    let team = Team::new(&home);
    team.begin_call(
        "api",
        &json!("toolu_a"),
        "Agent",
        &json!({"description": "explore"}),
    );
    team.begin_call(
        "team-lead",
        &json!("toolu_b"),
        "TaskOutput",
        &json!({"block": true}),
    );
    team.begin_call("ui", &json!("toolu_c"), "Bash", &json!({"command": "make"}));
    let session = home
        .claude
        .join(format!("sessions/{}.json", std::process::id()));
    write(
        &session,
        r#"{"status": "waiting", "waitingFor": "permission prompt"}"#,
    );
    assert_eq!(column(&home.status()["requests"], "from"), ["ui"]);
}

#[test]
fn a_command_that_names_a_held_gates_files_comes_with_a_warning() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "GATE-1: Review", "pending", None, &[]);
    let _dashboard = home.supervise();
    home.run(&["hold", "gate-1"]).ok();
    let _hook = team.prompt(
        "api",
        "Bash",
        &json!({"command": format!("touch {:?}", team.task_file(1))}),
    );
    assert_eq!(
        home.held("may be changed only with TaskUpdate")["kind"],
        "permission"
    );
}

#[test]
fn an_asker_is_known_though_its_call_reaches_the_transcript_late() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut ask = home.command(&["ask", "Which way?"]);
    let mut ask = ask
        .env("CLAUDE_PID", std::process::id().to_string())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    // It sleeps only once it has read everything.
    let is_asleep = || {
        std::fs::read_to_string(format!("/proc/{}/wchan", ask.id()))
            .unwrap()
            .contains("nanosleep")
    };
    eventually("its first look", || is_asleep().then_some(()));
    team.begin_call(
        "api",
        &json!("call"),
        "Bash",
        &json!({"command": "wavedeck ask 'Which way?'"}),
    );
    assert!(ask.wait().unwrap().success());
    assert_eq!(home.request("Which way?")["from"], "api");
}
