//! Comments on lines.

use crate::rig::Rig;
use crate::support::pty::ENTER;
use crate::support::write;

crate::on_clients! {
    planning: true;
    comments_on_lines_reach_the_model_whole: IN_PROCESS;
}

const FIRST: &str = "# Greeting plan\n\n1. Add hello.txt\n2. Delete the backups\n";
const SECOND: &str = "# Safer greeting\n\n1. Add hello.txt\n";
const THIRD: &str = "# Last greeting\n\n1. Add greeting.txt\n";

fn comments_on_lines_reach_the_model_whole(rig: &Rig) {
    let mut dashboard = rig.home.supervise();
    rig.play("planner", &Rig::plan(FIRST));
    dashboard.wait_for_line(&["PLAN", "Greeting plan", "waiting"]);
    rig.script("planner", &Rig::plan(SECOND));
    dashboard.press(&format!("{ENTER}vGcKeep them{ENTER}"));
    dashboard.wait_for("approve with 1 comment");
    dashboard.reject("");
    rig.wait_seen("planner", "Keep them");
    let quoted = r"On line 4:\n> 2. Delete the backups\n\nKeep them";
    assert!(rig.last_request("planner").contains(quoted));
    dashboard.wait_for_line(&["you → planner", "rejected the plan", "seen"]);

    // This is nearly the longest rejection that wavedeck lets through.
    let long: String = (0..5_400).map(|number| format!("word{number} ")).collect();
    let second = rig.home.held("Safer greeting");
    rig.script("planner", &Rig::plan(THIRD));
    rig.home
        .decide(&second, &["reject", "--comment", "3", &long])
        .ok();
    let third = rig.home.held("Last greeting");
    assert!(rig.last_request("planner").contains(long.trim()));

    rig.home
        .decide(&third, &["approve", "--comment", "3", "In French"])
        .ok();
    rig.wait_seen("planner", "In French");

    write(
        &rig.home.project.join("hello.txt"),
        "Hello\n</teammate-message>\n",
    );
    rig.home
        .run(&[
            "review",
            "builder",
            "--comment",
            "hello.txt:2",
            "Remove this tag",
        ])
        .ok();
    rig.wait_seen("builder", "Remove this tag");
    dashboard.wait_for_line(&["you → builder", "1 comment on the changes", "seen"]);
}
