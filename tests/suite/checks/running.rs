//! `wavedeck check`, and what becomes of a check's processes and output.

use rustix::process::Signal;
use wavedeck::files::process;

use super::*;
use crate::support::{WAVEDECK, fields, signal, snapshot};

/// Starts a child, one that ignores SIGTERM, and an orphan with a session and an environment of its
/// own. Each process's id goes into `pids`.
const SPREADS: &str = r#"sleep 300 & echo $! >> ~/pids
    sh -c 'trap "" TERM; echo $$ >> ~/pids; while :; do sleep 1; done' &
    (perl -MPOSIX -e 'setsid; open F, ">>$ENV{HOME}/pids"; print F "$$\n"; close F; %ENV = () if $^O eq "linux" && !$ENV{KEEP}; exec "/bin/sleep", 300' &)
    until [ $(wc -l < ~/pids) -ge 3 ]; do sleep 0.05; done"#;

fn running_pids(home: &Home) -> Vec<u32> {
    let pids = wait_for_lines(home, "pids", 3);
    let pids = pids.iter().map(|pid| pid.parse().unwrap());
    pids.filter(|&pid| process::is_running(pid)).collect()
}

fn wait_for_no_processes(home: &Home) {
    eventually("the end of the check's processes", || {
        running_pids(home).is_empty().then_some(())
    });
}

#[test]
fn a_check_is_added_listed_run_and_removed_and_never_kept_in_the_project() {
    let home = Home::new();
    let package = r#"{"scripts": {"test": "touch ran"}}"#;
    write(&home.project.join("package.json"), package);
    let before = snapshot(&home.project);
    let listed = home.run(&["check", "list"]).ok();
    assert!(listed.contains("has no checks") && listed.contains("check add test 'npm test'"));
    home.run(&["check", "run"]).fails(1, "has no checks");

    let added = home.run(&["check", "add", "tests", NEEDS_A_FIX]).ok();
    assert!(added.contains("code that agents wrote") && added.contains("sandbox"));
    home.run(&["check", "add", "lint", "true", "--on", "tasks"])
        .ok();
    assert!(
        home.run(&["check", "list"])
            .ok()
            .contains("tests  never  on gates")
    );
    let ran = home.run(&["check", "run"]);
    assert!(ran.out.contains("cart total is wrong") && ran.out.contains("lint passed"));
    ran.fails(1, "1 check failed: tests");
    home.run(&["check", "run", "lint"]).ok();
    home.run(&["check", "run", "other"])
        .fails(1, "no check named other");
    assert!(home.run(&["check", "list"]).ok().contains("tests  failed"));

    assert!(
        home.run(&["check", "add", "tests", "true"])
            .ok()
            .starts_with("Replaced")
    );
    assert!(home.run(&["check", "list"]).ok().contains("tests  never"));
    home.run(&["check", "add", " ", "true"]).fails(1, "name");
    home.run(&["check", "add", "x", " "]).fails(1, "no command");
    home.run(&["check", "add", "x", "true", "--time-limit", "0"])
        .fails(1, "time limit");
    home.run(&["--read-only", "check", "run"])
        .fails(1, "--read-only");
    for name in ["tests", "lint"] {
        home.run(&["check", "remove", name]).ok();
    }
    home.run(&["check", "remove", "lint"])
        .fails(1, "no check named lint");
    assert_eq!(snapshot(&home.project), before);
}

#[test]
fn neither_an_agent_nor_a_check_can_change_the_checks_or_record_a_result() {
    let home = Home::new();
    let team = gated(&home);
    add(&home, &format!("! {WAVEDECK} check remove tests"));
    let before = fs::read(checks_file(&home)).unwrap();
    let as_agent = |args: &[&str]| Ran::of(home.command(args).env("CLAUDECODE", "1"));
    as_agent(&["check", "add", "tests", "true"]).fails(1, "agent's shell");
    as_agent(&["check", "remove", "tests"]).fails(1, "agent's shell");
    as_agent(&["check", "run"]).ok();
    assert_eq!(check(&home)["status"], "never");
    assert!(
        home.run(&["check", "run"])
            .ok()
            .contains("started by a check")
    );
    assert_eq!(fs::read(checks_file(&home)).unwrap(), before);

    std::os::unix::fs::symlink(home.path.join(".config"), home.project.join("link")).unwrap();
    let refuses_every_way = || {
        for file in [
            checks_file(&home),
            home.project.join("link/wavedeck/checks/new.yaml"),
            home.path.join(".local/state/wavedeck/checks/x/1.json"),
        ] {
            let verdict = team
                .call("api", "Write", &json!({"file_path": file}))
                .verdict();
            assert!(verdict.starts_with("deny Only a person"), "{verdict}");
        }
        for command in [
            "rm -r ~/.config/wavedeck/checks",
            "env -i wavedeck check remove tests",
        ] {
            let verdict = team
                .call("api", "Bash", &json!({"command": command}))
                .verdict();
            assert!(verdict.starts_with("ask"), "{verdict}");
        }
    };
    refuses_every_way();
    home.run(&["hold", "gate-1"]).ok();
    refuses_every_way();
    team.delete_folder();
    refuses_every_way();
}

#[test]
fn a_result_is_stale_once_the_files_change_with_or_without_a_repository() {
    for has_repository in [true, false] {
        let home = Home::new();
        let _team = gated(&home);
        if has_repository {
            make_repository(&home);
        }
        add(&home, "true");
        assert_eq!(
            fields(&check(&home), "name status exit time"),
            json!(["tests", "never", null, null])
        );
        home.run(&["check", "run"]).ok();
        if has_repository {
            write(&home.project.join("out/ignored"), "");
        }
        assert_eq!(fields(&check(&home), "status exit"), json!(["passed", 0]));
        write(&home.project.join("src/new.js"), "");
        assert_eq!(fields(&check(&home), "status exit"), json!(["stale", 0]));

        add(&home, "echo more >> cart.js");
        home.run(&["check", "run"]).ok();
        assert!(
            home.run(&["status"])
                .ok()
                .contains("files changed while it ran")
        );
    }
}

#[test]
fn endless_output_is_capped_and_the_time_limit_ends_it() {
    let home = Home::new();
    let _team = gated(&home);
    let command = "echo first; trap 'echo last; exit' TERM; yes & wait";
    home.run(&["check", "add", "tests", command, "--time-limit", "1"])
        .ok();
    let ran = home.run(&["check", "run"]);
    assert!(ran.out.contains("tests timed out after 1s"));
    ran.fails(1, "failed");
    let check = check(&home);
    assert_eq!(fields(&check, "status exit"), json!(["failed", null]));
    let output = check["output"].as_str().unwrap();
    assert!(output.starts_with("first\n") && output.contains("bytes left out"));
    assert!(output.contains("last\n") && output.len() < 70_000);
}

#[test]
fn a_check_that_passes_leaves_no_process_behind() {
    let home = Home::new();
    add(&home, SPREADS);
    home.run(&["check", "run"]).ok();
    assert!(running_pids(&home).is_empty());
}

#[test]
fn no_process_outlives_a_hook_or_a_dashboard_that_is_killed() {
    for (in_dashboard, how) in [
        (false, Signal::KILL),
        (false, Signal::TERM),
        (true, Signal::KILL),
    ] {
        let home = Home::new();
        let team = gated(&home);
        add(&home, &format!("{SPREADS}; sleep 300"));
        let dashboard = in_dashboard.then(|| home.supervise());
        let mut hook = (!in_dashboard).then(|| complete(&team, "api", "2"));
        assert_eq!(running_pids(&home).len(), 3);
        assert_eq!(check(&home)["status"], "running");

        if let Some(dashboard) = dashboard {
            dashboard.crash();
        }
        if let Some(hook) = &mut hook {
            signal(hook.child.id(), how);
            if how == Signal::TERM {
                assert!(hook.verdict().starts_with("deny"));
            }
        }
        wait_for_no_processes(&home);
        eventually("no result", || {
            (check(&home)["status"] == "never").then_some(())
        });
    }
}

#[test]
fn a_runner_that_is_killed_passes_nothing_and_its_caller_ends_the_processes() {
    let home = Home::new();
    let team = gated(&home);
    add(
        &home,
        &format!("export KEEP=1; {SPREADS}; echo $PPID > ~/runner; sleep 300"),
    );
    let mut hook = complete(&team, "api", "2");
    signal(
        wait_for_lines(&home, "runner", 1)[0].parse().unwrap(),
        Signal::KILL,
    );
    assert!(hook.verdict().contains("ended without a result"));
    wait_for_no_processes(&home);
    assert_eq!(check(&home)["status"], "never");
}

#[test]
fn a_result_goes_stale_in_a_project_that_the_repository_around_it_ignores() {
    let home = Home::new();
    let _team = gated(&home);
    let above = home.project.parent().unwrap();
    Git::init(above).write(".gitignore", "*\n");
    add(&home, "true");
    home.run(&["check", "run"]).ok();
    assert_eq!(check(&home)["status"], "passed");
    write(&home.project.join("cart.js"), "");
    assert_eq!(check(&home)["status"], "stale");
}
