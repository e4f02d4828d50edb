//! Shutting down a paused team, and ending a process.

use wavedeck::files::process;

use crate::plans::script_shutdown;
use crate::rig::Rig;
use crate::steps::{bash, made};
use crate::support::eventually;

fn a_paused_team_can_be_asked_to_shut_down(rig: &Rig) {
    rig.home.run(&["pause", "all"]).ok();
    rig.play("team-lead", &[bash("touch allowed.txt")]);
    rig.wait_stage("paused everyone", "done");
    script_shutdown(rig);
    rig.home.run(&["shutdown", "planner", "--yes"]).ok();
    rig.wait_state("planner", "gone");
    assert!(!made(rig, "allowed.txt"));
}

fn ending_takes_one_process_and_no_other(rig: &Rig) {
    let team = rig.home.status()["name"].as_str().unwrap().to_owned();
    let pids = |name: &str| process::with_argument("--agent-id", &format!("{name}@{team}"));
    let (builder, planner) = (pids("builder"), pids("planner"));
    assert_eq!((builder.len(), planner.len()), (1, 1));

    assert!(
        rig.home
            .run(&["shutdown", "builder", "--end", "--yes"])
            .ok()
            .contains("done: ended the process of builder")
    );
    assert_eq!(
        (process::is_running(builder[0]), pids("planner")),
        (false, planner)
    );
    rig.wait_seen("team-lead", "has ended the process of builder");
    rig.wait_state("builder", "gone");

    rig.home.run(&["shutdown", "all", "--end", "--yes"]).ok();
    eventually("the end of the rest", || {
        pids("planner").is_empty().then_some(())
    });
    assert_eq!(rig.home.status()["state"], "ended");
}

crate::on_clients! {
    planning: false;
    a_paused_team_can_be_asked_to_shut_down: IN_PROCESS, TMUX;
    ending_takes_one_process_and_no_other: TMUX;
}
