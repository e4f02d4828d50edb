//! A write that cannot be made says why, keeps the note, and leaves nothing behind.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::SystemTime;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::json;

use super::*;
use crate::support::pty::{ENTER, Pty};
use crate::support::team::Team;
use crate::support::{PATIENCE, REVIEW_ON, Ran, WAVEDECK, eventually, read_json, snapshot, write};

/// Makes every write by the dashboard fail as on a full disk, or lets them succeed again.
fn fill_disk(dashboard: &Pty, is_full: bool) {
    let usual = getrlimit(Resource::Fsize);
    let limit = Rlimit {
        current: if is_full { Some(0) } else { usual.current },
        ..usual
    };
    prlimit(
        Pid::from_raw(dashboard.pid().cast_signed()),
        Resource::Fsize,
        limit,
    )
    .unwrap();
}

/// Runs a shell line in which `"$@"` is wavedeck with these arguments.
fn in_shell(home: &Home, launcher: &[&str], line: &str, args: &[&str]) -> Ran {
    let mut shell = Command::new("env");
    shell
        .args(launcher)
        .args(["sh", "-c", line, "sh", WAVEDECK])
        .args(args)
        .current_dir(&home.project);
    Ran::of(
        shell
            .env_clear()
            .env("HOME", &home.path)
            .env("PATH", std::env::var_os("PATH").unwrap()),
    )
}

/// Sends a message while `obstruct(.., true)` is in force, and again once it is not.
fn a_message_fails_and_is_sent_again(cause: &str, obstruct: impl Fn(&Team, &Pty, bool)) {
    let home = Home::new();
    let team = Team::new(&home);
    team.post("ui", "api", "earlier");
    let mut dashboard = Pty::spawn(&home, &[], 240, 40);
    dashboard.wait_for(REVIEW_ON);
    dashboard.press("5jjmworth keeping");
    dashboard.wait_for("worth keeping");
    obstruct(&team, &dashboard, true);
    let before = (tree(&team.folder), snapshot(&team.folder));
    dashboard.press(ENTER);
    dashboard.wait_for_line(&["failed", cause]);
    assert_eq!((tree(&team.folder), snapshot(&team.folder)), before);

    obstruct(&team, &dashboard, false);
    dashboard.press(&format!("m{ENTER}"));
    dashboard.wait_for("queued: message to api");
    assert_eq!(team.mail_texts("api"), ["earlier", "worth keeping"]);
    eventually("the journal being made", || {
        let tables = home.journal_rows("SELECT name FROM sqlite_master");
        tables.iter().position(|table| table == "decisions")
    });
    eventually("both decisions in the journal", || {
        let stages = home.journal_rows("SELECT stage FROM decisions ORDER BY time");
        (stages == ["failed", "queued"]).then_some(())
    });
}

#[test]
fn on_a_full_disk() {
    a_message_fails_and_is_sent_again("File too large", |_, dashboard, is_on| {
        fill_disk(dashboard, is_on)
    });
}

#[test]
fn on_a_disk_with_room_for_half_of_the_message() {
    let home = Home::new();
    let team = Team::new(&home);
    team.post("ui", "api", "earlier");
    let before = snapshot(&team.folder);
    let ran = in_shell(
        &home,
        &[],
        r#"ulimit -f 1; exec "$@""#,
        &["send", "api", &"word ".repeat(400)],
    );
    assert!(
        ran.code != 0 && ran.err.contains("File too large"),
        "{}",
        ran.err
    );
    assert_eq!(snapshot(&team.folder), before);
}

#[test]
fn with_a_read_only_inbox() {
    a_message_fails_and_is_sent_again("read-only", |team, _, is_on| {
        let mode = fs::Permissions::from_mode(if is_on { 0o400 } else { 0o600 });
        fs::set_permissions(team.inbox("api"), mode).unwrap();
    });
}

#[test]
fn with_a_file_where_the_folder_should_be() {
    a_message_fails_and_is_sent_again("Not a directory", |team, _, is_on| {
        let (inboxes, aside) = (team.folder.join("inboxes"), team.home.path.join("aside"));
        if is_on {
            fs::rename(&inboxes, aside).unwrap();
            write(&inboxes, "");
        } else {
            fs::remove_file(&inboxes).unwrap();
            fs::rename(aside, inboxes).unwrap();
        }
    });
}

#[test]
fn with_the_lock_held() {
    a_message_fails_and_is_sent_again("has the lock", |team, _, is_on| {
        let lock = team.inbox("api").with_added_extension("lock");
        if is_on {
            fs::create_dir(&lock).unwrap();
            fs::File::open(&lock)
                .unwrap()
                .set_modified(SystemTime::now() + PATIENCE)
                .unwrap();
        } else {
            fs::remove_dir(&lock).unwrap();
        }
    });
}

#[test]
fn a_team_that_vanishes_under_a_write_is_not_made_again() {
    let home = Home::new();
    for args in [
        &["send", "api", "worth keeping"][..],
        &["decide", "gate-1", "pass", "--note", "worth keeping"],
    ] {
        let team = Team::new(&home);
        team.task(1, "GATE-1: Review", "pending", None, &[]);
        for file in [team.inbox("api"), team.task_file(1)] {
            fs::create_dir_all(file.with_added_extension("lock")).unwrap();
        }
        let command = start(&home, args);
        await_contention(&command);
        let folders = ["teams", "tasks"].map(|name| home.claude.join(name));
        for folder in &folders {
            fs::rename(folder, home.path.join("gone")).unwrap();
            fs::remove_dir_all(home.path.join("gone")).unwrap();
        }
        let said = String::from_utf8(command.wait_with_output().unwrap().stderr).unwrap();
        assert!(
            said.contains("failed") && said.contains("No such file"),
            "{said}"
        );
        assert!(!folders.iter().any(|folder| folder.exists()));
    }
    assert_eq!(
        home.journal_rows("SELECT stage || ' ' || note FROM decisions"),
        ["failed worth keeping"; 2]
    );
}

#[test]
fn a_rejection_that_cannot_be_written_leaves_the_plan_held_and_keeps_its_note() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    dashboard.wait_for("PLAN");
    fill_disk(&dashboard, true);
    dashboard.decide("r", "Reject: what should change?");
    dashboard.press(&format!("add tests{ENTER}"));
    dashboard.wait_for_line(&["failed", "cannot write the answer"]);
    assert!(hook.is_waiting() && litter(&home.claude).is_empty());

    fill_disk(&dashboard, false);
    dashboard.reject("");
    assert!(hook.verdict().contains("add tests"));
}

#[test]
fn on_a_full_disk_no_command_changes_a_file_and_a_plan_is_refused() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "GATE-1: Review", "pending", None, &[]);
    home.supervise().crash();
    write(
        &home.path.join("event"),
        team.event("api", "ExitPlanMode", &json!({"plan": PLAN}))
            .to_string(),
    );
    let before = snapshot(&home.claude);
    for args in [
        "decide gate-1 pass",
        "task 1 --owner ui",
        "pause api",
        "hold gate-1",
        "setup --project --yes",
    ] {
        let ran = in_shell(
            &home,
            &[],
            "ulimit -f 0; exec \"$@\"",
            &Vec::from_iter(args.split(' ')),
        );
        ran.fails(1, "File too large");
    }
    let hook = in_shell(&home, &[], "ulimit -f 0; exec \"$@\" < ../event", &["hook"]);
    assert_eq!(hook.code, 2);
    let reply = hook.out;
    assert!(
        reply.contains("\"deny\"") && reply.contains("File too large"),
        "{reply}"
    );
    assert_eq!(snapshot(&home.claude), before);
}

#[test]
#[ignore = "needs a mount namespace"]
fn on_a_file_system_that_is_really_full_or_read_only() {
    let home = Home::new();
    let team = Team::new(&home);
    let inboxes = team.folder.join("inboxes");
    fs::create_dir(&inboxes).unwrap();
    // A short message fits in the page that the inbox already has.
    let long = "word ".repeat(1_000);
    for (options, text, cause) in [
        ("size=4k", &*long, "No space left"),
        ("ro", "hello", "Read-only file system"),
    ] {
        let line = format!(
            "mount -t tmpfs -o size=4k tmpfs {inboxes:?} && echo [] > {inboxes:?}/api.json &&
             mount -o remount,{options} {inboxes:?} && \"$@\"; ls -A {inboxes:?}; cat {inboxes:?}/*"
        );
        let ran = in_shell(&home, &["unshare", "-rm"], &line, &["send", "api", text]);
        assert!(
            ran.err.contains("failed") && ran.err.contains(cause),
            "{}",
            ran.err
        );
        assert_eq!(ran.out, "api.json\n[]\n");
    }
}

#[test]
fn a_dependency_that_failed_has_no_effect_and_can_be_made_again() {
    let home = Home::new();
    let team = Team::new(&home);
    for id in 1..=2 {
        team.task(id, "Work", "pending", None, &[]);
    }
    for (mode, code, blockers) in [(0o400, 1, json!([])), (0o600, 0, json!(["1"]))] {
        fs::set_permissions(team.task_file(1), fs::Permissions::from_mode(mode)).unwrap();
        assert_eq!(home.run(&["task", "2", "--block-on", "1"]).code, code);
        assert_eq!(read_json(&team.task_file(2))["blockedBy"], blockers);
    }
}

#[test]
fn a_task_keeps_values_that_only_javascript_can_hold() {
    let home = Home::new();
    let team = Team::new(&home);
    let odd = [r#""description": "cut \ud83d""#, r#""size": 1e400"#];
    let task = format!(
        r#"{{"subject": "GATE-1", "status": "pending", {}, "metadata": {{{}}}}}"#,
        odd[0], odd[1]
    );
    write(&team.task_file(1), task);
    home.run(&["decide", "gate-1", "pass"]).ok();
    let written = fs::read_to_string(team.task_file(1)).unwrap();
    assert!(odd.iter().all(|field| written.contains(field)), "{written}");
    assert_eq!(home.status()["gates"][0]["status"], "passed");
}
