//! The hook, which runs before every tool call.

use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::measure::{Times, row, silently, timed};
use crate::support::Home;
use crate::support::pty::ENTER;
use crate::support::team::Team;

pub fn all() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let event = home.path.join("event");
    fs::write(
        &event,
        team.event("api", "Bash", &json!({"command": "ls"}))
            .to_string(),
    )
    .unwrap();
    let start = |mut command: Command| {
        silently(
            command
                .env_clear()
                .env("HOME", &home.path)
                .stdin(File::open(&event).unwrap()),
        )
    };
    let floor = row(
        "`/bin/true`",
        Times::of(300, |_| start(Command::new("/bin/true"))).median(),
        "ms",
        None,
    );
    row(
        "Hook with nothing to hold",
        Times::of(300, |_| start(home.command(&["hook"]))).median(),
        "ms",
        Some(floor + 2.0),
    );
    let other_project = home.path.to_str().unwrap();
    home.run(&["-C", other_project, "check", "add", "tests", "false"])
        .ok();
    fs::create_dir(home.project.join(".git")).unwrap();
    team.task(1, "GATE-1: Review", "pending", None, &[]);
    let completion = team.event(
        "api",
        "TaskUpdate",
        &json!({"taskId": "1", "status": "completed"}),
    );
    fs::write(&event, completion.to_string()).unwrap();
    row(
        "Hook on a gate, in a project with no checks",
        Times::of(300, |_| start(home.command(&["hook"]))).median(),
        "ms",
        Some(floor + 2.0),
    );
    let decided = Times::of(11, |run| {
        let mut hook = team.propose("api", &format!("# Plan {run}."));
        dashboard.wait_for_line(&["PLAN", &format!("Plan {run}.")]);
        dashboard.press(ENTER);
        // Past the time for which a new request ignores keys.
        std::thread::sleep(Duration::from_millis(500));
        timed(|| {
            dashboard.press("a");
            hook.child.wait().unwrap();
        })
    });
    // A deciding key first waits to see that no other key follows it.
    let after_the_wait = decided.median() - wavedeck::app::QUIET.as_secs_f64() * 1000.0;
    row("Decision to hook exit", after_the_wait, "ms", Some(20.0));
}
