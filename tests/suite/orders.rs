//! Pausing, stopping, ending and interrupting members.

use std::os::unix::process::ExitStatusExt;

use serde_json::json;

use crate::support::process::Process;
use crate::support::pty::ENTER;
use crate::support::team::{Hook, NAME, Team};
use crate::support::{Home, append, column, eventually, read_json};

fn work(team: &Team, name: &str) -> Hook {
    team.call(name, "Bash", &json!({"command": "make"}))
}

fn stages(home: &Home, words: &str) -> Vec<String> {
    column(&home.log(&["--grep", words]), "mark")
}

#[test]
fn a_pause_waits_with_no_dashboard_and_resuming_grants_nothing() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["pause", "api"]).ok();
    assert_eq!(stages(&home, "paused api"), ["recorded"]);
    let mut hook = work(&team, "api");
    eventually("the pause taking hold", || {
        (stages(&home, "paused api") == ["done"]).then_some(())
    });
    assert_eq!(work(&team, "ui").verdict(), "silence");
    assert_eq!(column(&home.status()["members"], "state")[1], "paused");
    assert!(hook.is_waiting());

    home.run(&["resume", "ui"])
        .fails(1, "neither paused nor stopped");
    home.run(&["resume", "api"]).ok();
    assert_eq!(hook.verdict(), "silence");
}

#[test]
fn stopping_the_line_pauses_everyone_and_one_can_be_let_out() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.decide("P", "Pause everyone: why?");
    dashboard.press(&format!("the build is red{ENTER}"));
    dashboard.wait_for("everyone paused: the build is red");
    let [mut lead, mut api, mut ui] = ["team-lead", "api", "ui"].map(|name| work(&team, name));

    dashboard.press("5jj");
    dashboard.press_alone("p");
    assert_eq!(api.verdict(), "silence");
    assert_eq!(
        column(&home.status()["members"], "state"),
        ["paused", "unknown", "paused"]
    );
    assert!(lead.is_waiting() && ui.is_waiting());
    home.run(&["resume", "all"]).ok();
    assert_eq!([lead.verdict(), ui.verdict()], ["silence"; 2]);
}

#[test]
fn a_pause_that_outlasts_the_deadline_refuses_and_the_lead_is_told_once() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("tell_lead_after: 0\nrefuse_after: 1\n");
    home.run(&["pause", "api", "--note", "wrong branch"]).ok();
    for mut hook in [work(&team, "api"), work(&team, "api")] {
        assert!(hook.verdict().starts_with("deny"));
    }
    assert!(
        matches!(&team.mail_texts("team-lead")[..], [notice] if notice.contains("wrong branch"))
    );
    assert_eq!(
        column(&home.log(&["--grep", "not stuck"]), "kind"),
        ["event"]
    );
}

#[test]
fn a_paused_teammate_can_hear_and_approve_a_shutdown() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["pause", "all"]).ok();
    let mut hook = work(&team, "api");
    home.run(&["shutdown", "api", "--yes"]).ok();
    assert_eq!(hook.reply()["continue"], false);
    for (name, kind) in [
        ("team-lead", "shutdown_request"),
        ("api", "shutdown_response"),
    ] {
        assert_eq!(
            team.call(name, "SendMessage", &json!({"message": {"type": kind}}))
                .verdict(),
            "silence"
        );
    }
}

#[test]
fn an_order_that_no_hook_would_enforce_is_refused() {
    let home = Home::new();
    let _team = Team::new(&home);
    home.run(&["setup", "--remove", "--yes"]).ok();
    home.run(&["pause", "api"]).fails(1, "wavedeck setup");
    home.run(&["shutdown", "api", "--stop", "--yes"])
        .fails(1, "wavedeck setup");
}

#[test]
fn a_stopped_teammate_can_only_report_and_a_new_one_of_its_name_is_free() {
    let home = Home::new();
    let team = Team::new(&home);
    assert!(
        home.run(&["shutdown", "api", "--stop", "--yes"])
            .ok()
            .contains("background go on")
    );
    assert!(team.mail_texts("team-lead")[0].contains("TaskStop"));
    for tool in ["Bash", "Write", "Agent", "mcp__db__query", "ExitPlanMode"] {
        assert!(
            team.call("api", tool, &json!({}))
                .verdict()
                .starts_with("deny"),
            "{tool}"
        );
    }
    assert_eq!(
        [
            team.call("api", "SendMessage", &json!({})).verdict(),
            work(&team, "ui").verdict()
        ],
        ["silence"; 2]
    );
    assert_eq!(column(&home.status()["members"], "state")[1], "stopped");

    team.edit_config(|config| config["members"][1]["joinedAt"] = json!(wavedeck::engine::now().0));
    assert_eq!(work(&team, "api").verdict(), "silence");
    assert_ne!(column(&home.status()["members"], "state")[1], "stopped");
}

#[test]
fn each_step_that_is_ignored_offers_the_next() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.press("5jjs");
    dashboard.press_alone("y");
    dashboard.wait_for("shutdown asked");
    dashboard.press("s");
    dashboard.wait_for("Stop api?");
    dashboard.press_alone("y");
    dashboard.wait_for("■ stopped");
    dashboard.press("s\t");
    dashboard.wait_for("cannot find a process");
    dashboard.press("n");
    dashboard.press_alone("p");
    dashboard.wait_for_no("■ stopped");
    assert_eq!(work(&team, "api").verdict(), "silence");
    assert!(team.mail_texts("api")[0].contains("resumed you"));
}

#[test]
fn a_lead_whose_start_is_spelt_in_an_unknown_way_is_known_by_when_it_claimed_the_team() {
    let home = Home::new();
    let team = Team::new(&home);
    let id = format!("api@{NAME}-claimed-{}", std::process::id());
    let lead = Process::client("");
    let claim = |time: i64| {
        team.edit_config(|config| {
            let start = "Sat Jan  2 09:00:00 2027";
            config["leadProcess"] =
                json!({"pid": lead.0.id(), "procStart": start, "claimedAt": time});
            config["members"][1]["backendType"] = json!("tmux");
            config["members"][1]["agentId"] = json!(id);
        });
    };
    let now = wavedeck::engine::now().0;
    claim(now - 60_000);
    assert_eq!(home.status()["state"], "ended", "its pid has been reused");

    claim(now);
    let mut teammate = Process::client(&id);
    home.run(&["shutdown", "api", "--end", "--yes"]).ok();
    assert!(!teammate.runs());
    assert_eq!(home.status()["state"], "live");
}

#[test]
#[cfg(target_os = "linux")]
fn end_signals_only_the_process_that_it_has_identified() {
    let home = Home::new();
    let team = Team::new(&home);
    let id = format!("api@{NAME}-{}", std::process::id());
    let client = Process::client;
    let mut lead = client("");
    let mut decoy = Process::start(
        "/usr/bin/awk",
        &["BEGIN { getline line < \"/dev/stdin\" }", "--agent-id", &id],
    );
    team.edit_config(|config| {
        config["leadProcess"] = lead.as_lead();
        (
            config["members"][1]["backendType"],
            config["members"][1]["agentId"],
        ) = (json!("tmux"), json!(id));
    });
    let end = |name| home.run(&["shutdown", name, "--end", "--yes"]);
    end("ui").fails(1, "cannot find a process");
    end("api").fails(1, "no process can be identified");

    let (mut real, twin) = (client(&id), client(&id));
    end("api").fails(1, "2 processes claim");
    drop(twin);
    let mut dashboard = home.supervise();
    dashboard.press("5jjs\t\ty");
    dashboard.press_alone(ENTER);
    dashboard.wait_for("That is not the name");
    assert!(real.runs());
    dashboard.press(&format!("\x7fapi{ENTER}"));
    assert_eq!(
        eventually("its end", || real.0.try_wait().unwrap()).signal(),
        Some(15)
    );
    dashboard.wait_for("done: ended the process of api");
    assert!(team.mail_texts("team-lead")[0].contains("ended the process of api"));
    assert!(decoy.runs() && lead.runs());

    end("all").ok();
    assert!(!lead.runs() && decoy.runs());
}

#[test]
fn a_message_to_a_member_who_leaves_fails_and_can_be_sent_again() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "api", "Keep the old route"]).ok();
    // As a busy teammate in a pane does, which keeps its mail in memory.
    crate::support::write(&team.inbox("api"), "[]");
    assert_eq!(stages(&home, "old route"), ["queued"]);

    let mut dashboard = home.supervise();
    team.remove_member("api");
    dashboard.wait_for_line(&["you → api", "Keep the old route", "failed"]);
    dashboard.press("6k");
    dashboard.decide(".", "Message to team-lead");
    dashboard.press(ENTER);
    dashboard.wait_for("queued: message to team-lead");
    assert_eq!(team.mail_texts("team-lead"), ["Keep the old route"]);
}

#[test]
fn the_lead_is_asked_to_replace_a_teammate() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    home.run(&["replace", "api"]).ok();
    let request = team.mail_texts("team-lead").remove(0);
    assert!(
        request.contains("replace api") && request.contains("#1 Schema"),
        "{request}"
    );
}

#[test]
fn an_urgent_message_that_was_read_in_the_inbox_is_not_given_again() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "api", "Stop and revert", "--urgent"])
        .ok();
    team.deliver("api");
    home.run(&["send", "api", "Then rebase", "--urgent"]).ok();
    let context = work(&team, "api").verdict();
    assert!(
        context.contains("Then rebase") && !context.contains("revert"),
        "{context}"
    );
    assert_eq!(work(&team, "api").verdict(), "silence");
}

#[test]
fn a_paused_lead_hears_of_a_shutdown_and_stays_paused() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("tell_lead_after: 0");
    home.run(&["pause", "all"]).ok();
    let mut hook = work(&team, "team-lead");
    eventually("the pause taking hold", || {
        team.inbox("team-lead").exists().then_some(())
    });
    home.run(&["shutdown", "api", "--yes"]).ok();
    assert_eq!(hook.reply()["continue"], false);
    assert!(
        home.status()["members"][1]["shutdown"]
            .to_string()
            .contains("the lead is paused")
    );

    team.deliver("team-lead");
    let load = team
        .call(
            "team-lead",
            "ToolSearch",
            &json!({"query": "select:SendMessage"}),
        )
        .verdict();
    assert_eq!(load, "silence");
    let mut hook = work(&team, "team-lead");
    eventually("its waiting again", || {
        (team.mail("team-lead") != json!([])).then_some(())
    });
    assert!(hook.is_waiting());
    home.run(&["resume", "all"]).ok();
    assert_eq!(hook.verdict(), "silence");
}

#[test]
#[cfg(target_os = "linux")]
fn a_pid_names_a_team_only_in_its_own_namespace() {
    let own = wavedeck::files::process::namespace().unwrap();
    for (namespace, verdict) in [(&*own, "deny"), ("pid:[1]", "silence")] {
        let home = Home::new();
        let team = Team::new(&home);
        team.edit_config(|config| {
            config["leadProcess"]["pidSpace"] = json!(format!("host#{namespace}"))
        });
        home.configure("refuse_after: 1");
        home.run(&["pause", "all"]).ok();
        let mut event = team.event("team-lead", "Read", &json!({}));
        (event["session_id"], event["transcript_path"]) =
            (json!("another"), json!(home.path.join("another.jsonl")));
        assert!(
            Hook::start(&home, event).verdict().starts_with(verdict),
            "{namespace}"
        );
    }
}

#[test]
fn nothing_is_given_to_the_hook_that_the_client_would_cut_short() {
    let home = Home::new();
    let team = Team::new(&home);
    let texts = ["a", "b"].map(|letter| letter.repeat(6_000));
    for text in texts.iter() {
        _ = home.run(&["send", "api", text, "--urgent"]).ok();
    }
    for text in &texts {
        let context = work(&team, "api").verdict();
        assert!(context.contains(text) && context.len() <= 10_000);
    }
    let long = texts.concat();
    assert!(
        home.run(&["send", "api", &long, "--urgent"])
            .ok()
            .contains("too long to interrupt with")
    );
    assert_eq!(work(&team, "api").verdict(), "silence");

    let _dashboard = home.supervise();
    let mut hook = team.propose("api", "# Plan");
    home.decide(&home.held("# Plan"), &["approve", "--note", &long])
        .fails(1, "9000 characters");
    assert!(hook.is_waiting());
}

#[test]
fn an_order_given_by_an_alias_binds_the_member() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("refuse_after: 1");
    team.task(1, "Schema", "pending", None, &[]);
    let record = json!({"ts": crate::support::team::now(), "from": "AG-API", "to": "team-lead", "type": "status", "text": "working"});
    append(&home.bus(), &format!("{record}\n"));

    home.run(&["pause", "AG-API"]).ok();
    assert!(work(&team, "api").verdict().contains("paused you"));
    home.run(&["resume", "AG-API"]).ok();
    assert_eq!(work(&team, "api").verdict(), "silence");
    home.run(&["send", "AG-API", "Use tabs", "--urgent"]).ok();
    assert!(work(&team, "api").verdict().contains("Use tabs"));
    home.run(&["task", "1", "--owner", "AG-API"]).ok();
    assert_eq!(read_json(&team.task_file(1))["owner"], "api");
    home.run(&["replace", "AG-API"]).ok();
    home.run(&["shutdown", "AG-API", "--stop", "--yes"]).ok();
    assert!(work(&team, "api").verdict().contains("stopped you"));
    assert!(!team.mail("team-lead").to_string().contains("AG-API"));
}

#[test]
fn a_pause_of_everyone_ends_with_the_team_that_it_paused() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("refuse_after: 1");
    home.run(&["pause", "all"]).ok();
    home.run(&["shutdown", "all", "--yes"]).ok();
    team.remove_member("api");
    assert!(work(&team, "team-lead").verdict().starts_with("deny"));

    team.edit_config(|config| {
        config["members"][1] = json!({"name": "fresh", "joinedAt": wavedeck::engine::now().0});
    });
    for name in ["team-lead", "fresh"] {
        assert_eq!(work(&team, name).verdict(), "silence");
    }
    assert!(!column(&home.status()["members"], "state").contains(&"paused".to_owned()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_teammate_that_outlives_its_lead_stays_bound_and_can_be_ended() {
    let home = Home::new();
    let team = Team::new(&home);
    home.configure("refuse_after: 1");
    let name = format!("pane{}", std::process::id());
    let id = format!("{name}@{NAME}");
    let lead = Process::client("");
    let mut teammate = Process::client(&id);
    team.edit_config(|config| {
        config["leadProcess"] = lead.as_lead();
        config["members"][1] = json!({"name": name, "agentId": id, "backendType": "tmux"});
    });
    let pid = teammate.0.id().to_string();
    let verdict = || {
        let event = team.event("team-lead", "Bash", &json!({"command": "make"}));
        Hook::spawn(Hook::command(&home).env("CLAUDE_PID", &pid), event).verdict()
    };
    home.run(&["pause", &name]).ok();
    drop(lead);

    assert!(verdict().contains("paused you, and no person answered"));
    let status = home.status();
    assert_eq!(status["state"], "live");
    assert_eq!(
        column(&status["members"], "state"),
        ["gone", "paused", "gone"]
    );
    home.run(&["shutdown", &name, "--yes"])
        .fails(1, "only the lead can ask");
    home.run(&["shutdown", &name, "--stop", "--yes"]).ok();
    assert!(verdict().contains("stopped you"));
    assert_eq!(team.mail("team-lead"), json!([]));

    let config = read_json(&team.config());
    let resumed = Team::new(&home);
    home.run(&["pause", "ui"]).ok();
    assert!(verdict().contains("stopped you"));
    resumed.edit_config(|current| *current = config);

    home.run(&["shutdown", "all", "--end", "--yes"]).ok();
    assert!(!teammate.runs());
    assert_eq!(home.status()["state"], "ended");
}

#[test]
fn an_inbox_is_named_as_the_client_spells_its_owner() {
    let home = Home::new();
    let team = Team::new(&home);
    team.edit_config(|config| config["members"][1]["name"] = json!("QA Tester_1"));
    home.run(&["send", "QA Tester_1", "Check the floor"]).ok();
    assert_eq!(team.mail_texts("QA-Tester_1"), ["Check the floor"]);
    assert_eq!(column(&home.log(&[]), "to"), ["QA Tester_1"]);
    assert_eq!(home.status()["alerts"], json!([]));
}

#[test]
fn a_team_with_only_its_lead_is_shown_when_it_is_named() {
    let home = Home::new();
    let team = Team::new(&home);
    team.remove_member("api");
    team.remove_member("ui");
    assert_eq!(home.teams(&[]), json!([]));
    assert_eq!(column(&home.teams(&["--team", NAME]), "name"), [NAME]);
}

#[test]
fn a_shutdown_of_everyone_lists_every_unfinished_task_as_the_header_counts_them() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "Nobody's", "pending", None, &[]);
    team.task(3, "The lead's", "in_progress", Some("team-lead"), &[]);
    team.task(4, "GATE-1: Review", "pending", None, &["2"]);
    let expected = [
        "2 tasks still open: #2 Nobody's, #3 The lead's.",
        "1 gate still open: #4 GATE-1: Review.",
    ];

    let mut dashboard = home.supervise();
    dashboard.wait_for("1/3 done");
    dashboard.press("S");
    let one = home.run(&["shutdown", "api", "--yes"]).ok();
    assert!(one.contains("No open task is left behind."), "{one}");
    let all = home.run(&["shutdown", "all", "--yes"]).ok();
    for line in expected {
        dashboard.wait_for(line);
        assert!(all.contains(line), "{all}");
    }
}

#[test]
fn a_second_pause_takes_effect_on_a_call_that_already_waits() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["pause", "all"]).ok();
    let _hook = team.call("api", "Bash", &json!({"command": "ls"}));
    let wait_for_marks = |marks: &[&str]| {
        eventually("the pauses taking effect", || {
            (column(&home.log(&[]), "mark") == marks).then_some(())
        });
    };
    wait_for_marks(&["done"]);
    home.run(&["pause", "api"]).ok();
    wait_for_marks(&["done", "done"]);
}
