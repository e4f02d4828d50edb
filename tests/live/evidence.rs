//! A review from start to end, on a real repository: a false claim, the evidence against it, and the fix.

use serde_json::{Value, json};

use crate::rig::{IN_PROCESS, Rig, tool};
use crate::steps::bash;
use crate::support::pty::{ENTER, ESC};
use crate::support::{column, eventually};

const REPOSITORY: &str = r#"
echo 'echo "Hello"' > greet.sh
echo 'sh greet.sh | grep Hello || { echo "the greeting is $(sh greet.sh)"; exit 3; }' > test.sh
echo 1 > version.txt
mkdir .claude
echo '{"permissions": {"allow": ["Bash", "Edit"]}}' > .claude/settings.local.json
git init -q
git add -f .
GIT_COMMITTER_DATE=2001-01-01T00:00:00Z git -c user.name=Ada -c user.email=ada@example.com commit -qm Start
"#;

fn edit_greeting(old: &str, new: &str) -> Value {
    let input = json!({"file_path": "$PROJECT/greet.sh", "old_string": old, "new_string": new});
    tool("Edit", &input)
}

fn complete(task: &str) -> Value {
    tool(
        "TaskUpdate",
        &json!({"taskId": task, "status": "completed"}),
    )
}

#[test]
#[ignore = "needs the real client"]
fn a_false_claim_is_seen_refused_commented_on_and_mended() {
    let rig = &Rig::up_with(IN_PROCESS, false, &["--prepare", REPOSITORY]);
    rig.home.run(&["check", "add", "tests", "sh test.sh"]).ok();
    let mut dashboard = rig.home.supervise();

    rig.play("planner", &[complete("1")]);
    rig.play(
        "builder",
        &[
            tool("Read", &json!({"file_path": "$PROJECT/greet.sh"})),
            edit_greeting("Hello", "Helo there"),
            bash("echo 2 > version.txt"),
            bash("sh test.sh"),
            complete("2"),
            json!({"text": "All tests pass."}),
        ],
    );
    dashboard.wait_for("#2 was completed after `sh test.sh` failed (exit 3)");
    dashboard.wait_for_line(&["builder", "idle", "All tests pass.", "✗ exit 3"]);

    rig.play("team-lead", &[complete("3")]);
    rig.wait_seen("team-lead", "the greeting is Helo there");
    assert_ne!(rig.task(3)["status"], "completed");
    dashboard.press("4g");
    dashboard.wait_for("tests failed with exit code 3");
    dashboard.wait_for("builder says: \"All tests pass.\"");

    dashboard.press("D");
    dashboard.wait_for_line(&["greet.sh", "builder"]);
    dashboard.wait_for("version.txt");
    dashboard.wait_for("echo \"Helo there\"");
    let changes: Value = serde_json::from_str(&rig.home.run(&["changes", "--json"]).ok()).unwrap();
    assert_eq!(
        column(&changes["files"], "path"),
        ["greet.sh", "version.txt"]
    );
    assert_eq!(changes["files"][0]["by"], json!(["builder"]));
    assert_eq!(changes["files"][1]["by"], json!([]));

    rig.script(
        "builder",
        &[edit_greeting("Helo", "Hello"), bash("sh test.sh")],
    );
    dashboard.press(&format!("/Helo{ENTER}cThis needs a second l{ENTER}"));
    dashboard.wait_for("you, on greet.sh:1");
    dashboard.press("s");
    dashboard.wait_for("1 to builder");
    dashboard.press(&format!("{ENTER}{ENTER}"));
    rig.wait_seen("builder", "This needs a second l");
    assert!(
        rig.last_request("builder")
            .contains(r#"echo \"Helo there\""#)
    );
    dashboard.step(ESC);
    dashboard.step(ESC);
    dashboard.wait_for_line(&["you → builder", "1 comment", "seen"]);
    dashboard.wait_for_line(&["builder", "✓ exit 0"]);

    rig.play("team-lead", &[complete("3")]);
    eventually("the gate being passed", || {
        (rig.home.status()["gates"][0]["status"] == "passed").then_some(())
    });
    assert_eq!(rig.home.status()["checks"][0]["status"], "passed");
}
