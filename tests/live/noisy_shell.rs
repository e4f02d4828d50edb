//! A shell that prints before the hook does spoils the hook's reply.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::rig::{IN_PROCESS, Rig};
use crate::support::write;

#[test]
#[ignore = "needs the real client"]
fn a_rejected_plan_stays_rejected() {
    let folder = tempfile::tempdir().unwrap();
    let shell = folder.path().join("shell");
    write(
        &shell,
        "#!/bin/sh\necho Welcome back\nexec /bin/sh -c \"$1\"\n",
    );
    fs::set_permissions(&shell, Permissions::from_mode(0o755)).unwrap();
    let variable = format!("CLAUDE_CODE_SHELL_PREFIX={}", shell.display());
    let rig = Rig::up_with(IN_PROCESS, true, &["--env", &variable]);
    let _dashboard = rig.home.supervise();

    rig.play("planner", &Rig::plan("# Zebra"));
    let plan = rig.home.held("Zebra");
    rig.home
        .decide(&plan, &["reject", "--note", "No zebras"])
        .ok();
    rig.wait_seen("planner", "No zebras");
    assert!(!rig.has_seen("planner", "Plan Approved"));
}
