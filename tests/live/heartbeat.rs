//! The claim to hold plans, against a client that does not run the installed hook.

use serde_json::json;

use crate::rig::{IN_PROCESS, Rig, TMUX, tool};
use crate::support::column;

#[test]
#[ignore = "needs the real client"]
fn a_client_in_safe_mode_is_not_said_to_be_held() {
    let rig = Rig::up_with(IN_PROCESS, false, &["--env", "CLAUDE_CODE_SAFE_MODE=1"]);
    let dashboard = rig.home.dashboard(&[]);
    dashboard.wait_for("plan review off: hook not running");
    let status = rig.home.status();
    assert_eq!(status["holding"], false);
    assert!(column(&status["alerts"], "kind").contains(&"hook_silent".to_owned()));
}

#[test]
#[ignore = "needs the real client"]
fn a_teammate_with_a_process_of_its_own_leaves_its_own_heartbeat() {
    let rig = Rig::up(TMUX, false);
    let dashboard = rig.home.supervise();
    let complete = json!({"taskId": "2", "status": "completed"});
    rig.play(
        "builder",
        &[
            tool("TaskUpdate", &complete),
            json!({"text": "All finished."}),
        ],
    );
    dashboard.wait_for("All finished.");
    assert_eq!(rig.home.status()["holding"], true);
}
