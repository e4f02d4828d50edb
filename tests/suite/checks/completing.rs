//! Agents' tries at completing a task, with no dashboard, and a person's verdict from the shell.

use super::*;
use crate::support::session::Session;
use crate::support::{column, fields, read_json};

#[test]
fn a_gate_is_refused_with_the_end_of_the_output_until_its_check_passes() {
    let home = Home::new();
    let team = gated(&home);
    assert_eq!(complete(&team, "api", "2").verdict(), "silence");
    add(
        &home,
        &format!(r"seq 500; printf '\033]0;x\007\n'; {NEEDS_A_FIX}"),
    );

    let verdict = complete(&team, "api", "2").verdict();
    assert!(
        verdict.starts_with("deny #2 GATE-1: Review cannot be completed"),
        "{verdict}"
    );
    assert!(verdict.contains("exit code 3") && verdict.contains("\n| cart total is wrong\n"));
    assert!(!verdict.contains("| 400\n") && !verdict.contains('\x1b'));
    assert_eq!(fields(&check(&home), "status exit"), json!(["failed", 3]));
    assert_eq!(home.status()["requests"], json!([]));
    assert_eq!(complete(&team, "ui", "4").verdict(), "silence");

    fix(&home);
    assert_eq!(complete(&team, "api", "2").verdict(), "silence");
    assert_eq!(check(&home)["status"], "passed");
}

#[test]
fn no_agent_gets_round_a_failing_check() {
    let home = Home::new();
    let team = gated(&home);
    let marked =
        json!({"id": "5", "subject": "Sign-off", "status": "pending", "metadata": {"gate": true}});
    write(&team.task_file(5), marked.to_string());
    add(&home, "false");
    for (tool, input) in [
        ("TaskUpdate", json!({"taskId": "2", "status": "completed"})),
        ("TaskUpdate", json!({"taskId": "2", "status": "deleted"})),
        ("TaskUpdate", json!({"taskId": "2", "subject": "Plain"})),
        (
            "TaskUpdate",
            json!({"taskId": "2", "subject": "Plain", "status": "completed"}),
        ),
        (
            "TaskUpdate",
            json!({"taskId": "5", "metadata": {"gate": null}}),
        ),
        (
            "TaskUpdate",
            json!({"taskId": "5", "metadata": {"gate": false}}),
        ),
        ("Edit", json!({"file_path": team.task_file(2)})),
    ] {
        for name in ["api", "team-lead"] {
            let verdict = team.call(name, tool, &input).verdict();
            assert!(verdict.starts_with("deny"), "{input}: {verdict}");
        }
    }
    let command =
        json!({"command": format!("sed -i s/pending/completed/ {}", team.task_file(2).display())});
    assert!(
        team.call("api", "Bash", &command)
            .verdict()
            .starts_with("ask")
    );
    let harmless = json!({"taskId": "5", "subject": "Sign off", "metadata": {"note": 1}});
    assert_eq!(
        team.call("api", "TaskUpdate", &harmless).verdict(),
        "silence"
    );

    team.remove_member("api");
    team.remove_member("ui");
    assert!(
        complete(&team, "team-lead", "2")
            .verdict()
            .starts_with("deny")
    );
}

#[test]
fn the_second_failure_is_a_request_that_the_person_can_waive() {
    for (task, id) in [(2, "gate-1"), (4, "gate-task-4")] {
        let home = Home::new();
        let team = gated(&home);
        home.run(&["check", "add", "tests", NEEDS_A_FIX, "--on", "tasks"])
            .ok();
        let try_it = || complete(&team, "ui", &task.to_string()).verdict();
        assert!(try_it().contains("Fix the cause"));
        let verdict = try_it();
        assert!(verdict.starts_with("deny") && verdict.contains("alone can waive"));
        let request = home.held("cart total is wrong");
        assert_eq!(fields(&request, "kind from"), json!(["gate", "ui"]));

        home.decide(&request, &["fail", "--note", "Mend the total"])
            .ok();
        assert_eq!(home.status()["requests"], json!([]));
        assert!(column(&team.mail("ui"), "text")[0].contains("Mend the total"));
        assert!(try_it().starts_with("deny"));
        home.held("3 times");

        home.run(&["decide", id, "waive"]).ok();
        assert_eq!(read_json(&team.task_file(task))["status"], "completed");
        assert!(column(&team.mail("ui"), "text")[1].contains("waived"));
        assert_eq!(home.status()["requests"], json!([]));
        assert_eq!(try_it(), "silence");
    }
}

#[test]
fn a_pass_withdraws_the_request_and_starts_the_count_again() {
    let home = Home::new();
    let team = gated(&home);
    add(&home, NEEDS_A_FIX);
    for _ in 0..2 {
        complete(&team, "api", "2").verdict();
    }
    home.held("2 times");
    fix(&home);
    assert_eq!(complete(&team, "api", "2").verdict(), "silence");
    fs::remove_file(home.project.join("fixed")).unwrap();
    assert!(
        complete(&team, "api", "2")
            .verdict()
            .contains("Fix the cause")
    );
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn passing_checks_do_not_pass_a_held_gate_and_passing_over_others_asks_once_more() {
    let home = Home::new();
    let team = gated(&home);
    add(&home, NEEDS_A_FIX);
    home.run(&["hold", "gate-1"]).ok();
    let asks = |words: &str| {
        let ran = home.run(&["decide", "gate-1", "pass"]);
        assert!(ran.out.contains(words), "{}", ran.out);
        ran.fails(2, "--yes");
    };
    asks("tests has never run");
    assert!(
        complete(&team, "api", "2")
            .verdict()
            .contains("cart total is wrong")
    );
    asks("tests failed with exit code 3");
    fix(&home);
    assert!(
        complete(&team, "api", "2")
            .verdict()
            .contains("held for a person")
    );
    write(&home.project.join("later.js"), "");
    asks("tests is out of date");

    home.run(&["decide", "gate-1", "pass", "--yes"]).ok();
    assert_eq!(home.status()["gates"][0]["passed_by"], "human");
    home.run(&["task", "2", "--reopen"]).ok();
    home.run(&["check", "run"]).ok();
    home.run(&["decide", "gate-1", "pass"]).ok();
}

/// Waits until a hook's runner has gone to sleep many times, which it does only behind another.
#[cfg(target_os = "linux")]
fn wait_until_it_waits(hook: &Hook) {
    let hook = hook.child.id();
    eventually("a runner that waits for another", || {
        let children = fs::read_to_string(format!("/proc/{hook}/task/{hook}/children")).ok()?;
        let status = fs::read_to_string(format!("/proc/{}/status", children.trim())).ok()?;
        let mut lines = status.lines();
        let sleeps = lines.find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?;
        (sleeps.trim().parse::<u32>().ok()? > 50).then_some(())
    });
}

#[test]
#[cfg(target_os = "linux")]
fn simultaneous_attempts_share_a_run_unless_the_files_have_changed_between_them() {
    for (has_edited, runs) in [(false, 1), (true, 2)] {
        let home = Home::new();
        let team = gated(&home);
        add(
            &home,
            "echo run >> ~/runs; until [ -f ~/go ]; do sleep 0.05; done; false",
        );
        let mut hooks = vec![complete(&team, "api", "2")];
        wait_for_lines(&home, "runs", 1);
        if has_edited {
            fix(&home);
        }
        for name in ["ui", "team-lead"] {
            hooks.push(complete(&team, name, "2"));
            wait_until_it_waits(hooks.last().unwrap());
        }
        write(&home.path.join("go"), "");
        for hook in &mut hooks {
            assert!(hook.verdict().starts_with("deny"));
        }
        assert_eq!(lines_in(&home, "runs").len(), runs);
        assert_eq!(column(&home.status()["requests"], "id").len(), runs - 1);
    }
}

#[test]
fn a_session_with_no_team_is_checked_too() {
    let home = Home::new();
    let session = Session::new(&home, &home.project, "Add a cart");
    home.run(&["setup", "--yes"]).ok();
    let task_file = home.claude.join(format!("tasks/{}/1.json", session.id));
    let task = json!({"id": "1", "subject": "Cart", "status": "in_progress"});
    write(&task_file, task.to_string());
    home.run(&["check", "add", "tests", NEEDS_A_FIX, "--on", "tasks"])
        .ok();
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": session.id, "transcript_path": session.transcript(),
        "tool_name": "TaskUpdate", "tool_input": {"taskId": "1", "status": "completed"},
    });
    for _ in 0..2 {
        let mut hook = home.command(&["hook"]);
        hook.env("CLAUDE_PID", session.process.0.id().to_string());
        let verdict = Hook::spawn(&mut hook, event.clone()).verdict();
        assert!(verdict.contains("cart total is wrong"), "{verdict}");
    }
    home.run(&["decide", "gate-task-1", "waive"]).ok();
    assert_eq!(read_json(&task_file)["status"], "completed");
}

#[test]
fn a_teammate_in_a_worktree_is_checked_there() {
    let home = Home::new();
    let team = gated(&home);
    make_repository(&home).run(&["worktree", "add", "-q", "../apart"]);
    let worktree = home.path.join("apart");
    write(&worktree.join("src/new.js"), "");
    add(&home, NEEDS_A_FIX);
    fix(&home);
    let from = |folder: &Path| {
        let mut event = team.event(
            "api",
            "TaskUpdate",
            &json!({"taskId": "2", "status": "completed"}),
        );
        event["cwd"] = json!(folder);
        Hook::start(&home, event).verdict()
    };
    assert_eq!(from(&home.project), "silence");
    assert!(from(&worktree.join("src")).starts_with("deny"));
    let check = check(&home);
    assert_eq!(check["status"], "passed");
    assert_eq!(
        fields(&check["worktrees"][0], "path status"),
        json!([worktree, "failed"])
    );

    team.edit_config(|config| config["members"][1]["cwd"] = json!(worktree));
    assert!(from(&home.path).starts_with("deny"));
}

#[test]
fn checks_that_cannot_be_read_refuse_a_completion_in_their_own_project_alone() {
    let home = Home::new();
    let team = gated(&home);
    let other = home.path.join("other");
    fs::create_dir(&other).unwrap();
    home.run(&[
        "-C",
        other.to_str().unwrap(),
        "check",
        "add",
        "tests",
        "false",
    ])
    .ok();
    let others_file = checks_file(&home);
    write(&others_file, "- nam: [");
    assert_eq!(complete(&team, "api", "2").verdict(), "silence");
    fs::remove_file(others_file).unwrap();

    add(&home, "true");
    write(
        &checks_file(&home),
        "\u{feff}# Mine\r\n\r\n- name: tests\r\n  command: exit 7\r\n",
    );
    assert!(
        complete(&team, "api", "2")
            .verdict()
            .contains("exit code 7")
    );
    write(&checks_file(&home), "- nam: [");
    assert!(complete(&team, "api", "2").verdict().contains("cannot use"));
    assert_eq!(
        home.status()["problems"][0]["path"],
        json!(checks_file(&home))
    );
}
