//! The hook and the dashboard with different views of the client's folder, or as different users.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::team::{Hook, Team};
use crate::support::{Home, REVIEW_ON, Ran, WAVEDECK, snapshot, write};

const PLAN: &str = "# Cart\n\nAdd the endpoint.";
const NOBODY: u32 = 65534;

#[test]
fn orders_bind_and_are_kept_under_another_path() {
    let host = Home::new();
    let team = Team::new(&host);
    let dashboard = host.supervise();
    let mut hook = team.propose("api", PLAN);
    host.decide(&host.held("Cart"), &["reject", "--note", "no"])
        .ok();
    hook.reply();
    dashboard.crash();
    for (path, bytes) in snapshot(&host.claude.join("wavedeck")) {
        let text = String::from_utf8(bytes).unwrap();
        assert!(
            !text.contains(host.path.to_str().unwrap()),
            "{}: {text}",
            path.display()
        );
    }

    let inside = Home::new();
    fs::rename(&host.claude, &inside.claude).unwrap();
    let other = inside.dashboard(&["--all"]);
    other.wait_for(REVIEW_ON);
    other.quit();
    let verdict = |file: &Path| {
        Hook::start(
            &inside,
            team.event("api", "Write", &json!({"file_path": file})),
        )
        .verdict()
    };
    assert!(verdict(&inside.project.join("a.rs")).starts_with("deny"));
    assert_eq!(verdict(&inside.claude.join("plans/api.md")), "silence");
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_plan_from_a_container_is_decided_on_the_host() {
    let (host, inside) = (Home::new(), Home::new());
    let team = Team::new(&host);
    let _dashboard = host.supervise();
    write(&team.plan_file("api"), PLAN);
    fs::create_dir(&inside.claude).unwrap();

    let mut command = Command::new("unshare");
    let script = r#"mount --bind "$1/.claude" "$HOME/.claude" && mount -t tmpfs none "$1" && exec "$2" hook"#;
    command
        .args(["-rm", "sh", "-c", script, "-"])
        .args([&host.path, Path::new(WAVEDECK)])
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", &inside.path);
    let input = json!({"plan": PLAN, "planFilePath": inside.claude.join("plans/api.md")});
    let mut hook = Hook::spawn(&mut command, team.event("api", "ExitPlanMode", &input));
    host.decide(&host.held("Cart"), &["approve"]).ok();
    assert_eq!(hook.verdict(), "allow");
}

/// Only root can act as another user.
fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn run_tool(program: &str, args: &[&str], folder: &Path) -> String {
    Ran::of(Command::new(program).arg(folder).args(args)).ok()
}

#[test]
#[ignore = "needs root"]
fn root_leaves_nothing_of_its_own_in_another_users_folders() {
    assert!(is_root());
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "GATE: deploy", "pending", None, &[]);
    home.run(&["setup", "--remove", "--yes"]).ok();
    let hand_over = ["-exec", "chown", "65534:65534", "{}", "+"];
    run_tool("find", &hand_over, &home.path);

    home.run(&["setup", "--yes"]).ok();
    let _dashboard = home.supervise();
    write(&home.path.join("wavedeck"), fs::read(WAVEDECK).unwrap());
    fs::set_permissions(home.path.join("wavedeck"), Permissions::from_mode(0o755)).unwrap();
    let mut command = Command::new(home.path.join("wavedeck"));
    command.arg("hook").env_clear().env("HOME", &home.path);
    let event = team.event("api", "ExitPlanMode", &json!({"plan": PLAN}));
    let mut hook = Hook::spawn(command.uid(NOBODY).gid(NOBODY), event);
    home.decide(&home.held("Cart"), &["approve"]).ok();
    assert_eq!(hook.verdict(), "allow");

    home.run(&["send", "ui", "hello"]).ok();
    home.run(&["pause", "ui"]).ok();
    home.run(&["task", "1", "--owner", "api"]).ok();
    let roots = [
        "-uid", "0", "!", "-type", "f", "-o", "-uid", "0", "!", "-name", "wavedeck",
    ];
    assert_eq!(run_tool("find", &roots, &home.path), "");
}

#[test]
#[ignore = "needs root"]
fn a_user_who_cannot_hand_a_file_over_is_refused() {
    assert!(is_root());
    let (home, visitor) = (Home::new(), Home::new());
    let team = Team::new(&home);
    run_tool("find", &["-exec", "chown", "1234", "{}", "+"], &home.path);
    let program = visitor.path.join("wavedeck");
    fs::copy(WAVEDECK, &program).unwrap();
    for folder in [&home.path, &visitor.path] {
        run_tool("find", &["-exec", "chmod", "777", "{}", "+"], folder);
    }

    let mut command = Command::new(program);
    command
        .args(["send", "ui", "hello", "--claude-dir"])
        .arg(&home.claude)
        .env_clear()
        .env("HOME", &visitor.path)
        .current_dir(&home.project);
    Ran::of(command.uid(NOBODY).gid(NOBODY)).fails(1, "run wavedeck as that user");
    for entry in fs::read_dir(&team.folder).unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().uid(), 1234);
    }
}
