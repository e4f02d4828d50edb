//! Transcripts say who changed a file and for which task, and stand in for git when there is none.

use serde_json::{Value, json};

use super::{changes, files, listed, patch_file};
use crate::support::git::Git;
use crate::support::team::{Team, now};
use crate::support::{Home, Ran, append, eventually};

/// Moves a task as its owner would, in a later millisecond than the rows around it.
fn move_task(team: &Team, owner: &str, id: u32, status: &str) {
    let next_millisecond = || {
        let before = now();
        eventually("the clock moving on", || (now() > before).then_some(()));
    };
    next_millisecond();
    let input = json!({"taskId": id.to_string(), "status": status});
    team.succeed(owner, "TaskUpdate", &input);
    next_millisecond();
    team.task(id, "Work", status, Some(owner), &[]);
}

#[test]
fn an_edit_belongs_to_its_author_and_to_the_task_then_in_hand() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[]);
    let team = Team::new(&home);
    let edit = |name: &str, file: &str| {
        git.write(file, format!("{file}\n"));
        team.edit(name, file);
    };
    move_task(&team, "api", 1, "in_progress");
    edit("api", "first");
    edit("api", "both");
    edit("ui", "both");
    move_task(&team, "api", 1, "completed");
    edit("api", "between");
    move_task(&team, "api", 2, "in_progress");
    edit("api", "both");
    git.write("by-shell", "1\n");

    let both = "added both +1 -0 api ui";
    assert_eq!(
        files(&home, &["--task", "1"]),
        [both, "added first +1 -0 api"]
    );
    assert_eq!(files(&home, &["--task", "#2"]), [both]);
    assert_eq!(files(&home, &["--member", "ui"]), [both]);
    assert_eq!(files(&home, &["--member", "api"]).len(), 3);
    assert!(files(&home, &[]).contains(&"added by-shell +1 -0".to_owned()));
    let of_member = home.run(&["changes", "--member", "ui"]).ok();
    assert!(
        of_member.contains("1 more file whose author is not known"),
        "{of_member}"
    );
    let patch = home.run(&["changes", "--patch", "--member", "ui"]).ok();
    assert_eq!(patch.matches("diff --git").count(), 1, "{patch}");
    home.run(&["changes", "--task", "9"]).fails(1, "no task 9");
    home.run(&["changes", "--member", "nobody"])
        .fails(1, "nobody");
}

#[test]
fn a_members_worktree_is_compared_by_itself() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("a", "1\n")]);
    let team = Team::new(&home);
    git.write("before-the-worktree", "1\n");
    let made_at = git.commit();
    git.run(&["worktree", "add", "-q", ".claude/worktrees/cart"]);
    let worktree = Git(home.project.join(".claude/worktrees/cart"));
    worktree.write("a", "2\n");
    worktree.commit();
    worktree.write("by-shell", "1\n");
    team.edit("api", ".claude/worktrees/cart/a");

    let in_worktree = ["modified a +1 -1 api", "added by-shell +1 -0"];
    let of_member = changes(&home, &["--member", "api"]);
    assert_eq!(listed(&of_member), in_worktree);
    assert_eq!(of_member["base"], made_at);
    let of_run = changes(&home, &[]);
    assert_eq!(listed(&of_run), ["added before-the-worktree +1 -0"]);
    assert_eq!(listed(&of_run["worktrees"][0]), in_worktree);
    git.run(&["apply", "--check", &patch_file(&home, &["--member", "api"])]);
    let of_run = home.run(&["changes", "--patch"]);
    assert!(of_run.err.contains("leaves out 2 files"), "{}", of_run.err);
}

/// Writes an edit into a transcript, with the data that the client gives its result.
fn record_edit(team: &Team, name: &str, id: &str, mut data: Value) {
    let path = json!(team.home.project.join("my cart.js"));
    team.begin_call(name, &json!(id), "Edit", &json!({"file_path": path}));
    data["filePath"] = path;
    let message = json!({"content": [{"type": "tool_result", "tool_use_id": id}]});
    let row =
        json!({"type": "user", "timestamp": now(), "message": message, "toolUseResult": data});
    append(&team.transcript(name), &format!("{row}\n"));
}

#[test]
fn with_no_repository_or_no_git_the_transcripts_patches_stand_in() {
    let home = Home::new();
    let team = Team::new(&home);
    let created = json!({"type": "create", "content": "a\nb\n", "structuredPatch": []});
    record_edit(&team, "api", "toolu_a", created);
    let hunk = json!({"oldStart": 1, "newStart": 1, "lines": [" a", "-b", "+c"]});
    record_edit(&team, "ui", "toolu_b", json!({"structuredPatch": [hunk]}));
    team.edit("ui", "other");

    let expected = [
        "added my cart.js +3 -1 api ui",
        "modified other +0 -0 ui no_patch",
    ];
    assert_eq!(files(&home, &[]), expected);
    assert!(
        home.run(&["changes"])
            .ok()
            .contains("not in a git repository")
    );
    let copy = Git::init(&home.path.join("copy"));
    copy.run(&["apply", &patch_file(&home, &[])]);
    let applied = std::fs::read_to_string(copy.0.join("my cart.js")).unwrap();
    assert_eq!(applied, "a\nc\n");

    Git::init(&home.project);
    let without_git = Ran::of(home.command(&["changes"]).env("PATH", "/nowhere")).ok();
    assert!(
        without_git.contains("git is not installed"),
        "{without_git}"
    );
    assert!(without_git.contains("my cart.js"), "{without_git}");
}
