//! The changes view in the real dashboard, on a real repository.

use std::fs;

use crate::convergio::stand_in::script;
use crate::support::git::Git;
use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::Team;
use crate::support::{Home, eventually};

/// Forty lines, of which those with these numbers are changed.
fn cart(changed: &[usize]) -> String {
    let line = |number| {
        let word = if changed.contains(&number) {
            "new"
        } else {
            "old"
        };
        format!("const {word}{number} = {number};\n")
    };
    (1..=40).map(line).collect()
}

/// `api` has edited the cart for task 1, and a command has made another file.
fn shop(home: &Home) -> (Git, Team<'_>) {
    let git = Git::with_files(&home.project, &[("src/cart.js", &cart(&[]))]);
    let team = Team::new(home);
    team.task(1, "Cart totals", "in_progress", Some("api"), &[]);
    git.write("src/cart.js", cart(&[5, 30]));
    team.edit("api", "src/cart.js");
    git.write("tools/lock", "pinned\n");
    (git, team)
}

fn open_changes(home: &Home) -> Pty {
    let mut dashboard = home.supervise();
    dashboard.press("D");
    dashboard.wait_for("Modified by api");
    dashboard
}

#[test]
fn marks_survive_a_restart_and_only_what_is_new_since_is_shown() {
    let home = Home::new();
    let (git, _team) = shop(&home);
    let mut dashboard = open_changes(&home);
    dashboard.wait_for_line(&["src/cart.js", "+2 -2", "api"]);
    dashboard.wait_for("Added, but no agent's transcript shows");
    dashboard.press_alone(" ");
    dashboard.wait_for("1 of 2 files reviewed");
    dashboard.wait_for("file 2 of 2");
    dashboard.press_alone(" ");
    dashboard.wait_for("2 of 2 files reviewed");
    dashboard.quit();
    assert!(home.run(&["changes"]).ok().contains("2 reviewed"));

    let mut dashboard = open_changes(&home);
    dashboard.press("U");
    dashboard.wait_for("Nothing is new since you reviewed 2 files.");
    // No transcript tells of this change.
    git.write("src/cart.js", cart(&[5, 18, 30]));
    let screen = dashboard.wait_for(" 18 + const new18");
    assert!(
        !screen.contains("new5") && !screen.contains("pinned"),
        "{screen}"
    );
    dashboard.press("U");
    dashboard.wait_for("  5 + const new5");
    dashboard.wait_for("It has changed since your review.");
    dashboard.press("\t");
    dashboard.press_alone(" ");
    dashboard.wait_for("0 of 2 files reviewed");
}

#[test]
fn a_reviewed_change_that_is_then_reverted_is_named() {
    let home = Home::new();
    let (git, _team) = shop(&home);
    let mut dashboard = open_changes(&home);
    dashboard.press_alone(" ");
    dashboard.wait_for("1 of 2 files reviewed");
    dashboard.press("U");
    git.run(&["checkout", "--", "."]);
    let note = "Reviewed, but no longer among the changes: ";
    dashboard.wait_for(note);
    let printed = home.run(&["changes"]).ok();
    assert!(
        printed.contains(&format!("{note}src/cart.js.")),
        "{printed}"
    );
}

#[test]
fn the_selection_decides_whose_changes_are_shown() {
    let home = Home::new();
    let (git, team) = shop(&home);
    team.task(2, "GATE review", "pending", None, &["1"]);
    team.task(3, "Docs", "in_progress", Some("ui"), &["2"]);
    git.write("guide", "later wave\n");
    team.edit("ui", "guide");
    let mut dashboard = home.supervise();
    dashboard.press("5gjD");
    dashboard.wait_for("Changes by api");
    dashboard.wait_for("1 more file whose author is not known");
    dashboard.wait_for("file 1 of 1");
    dashboard.press("w");
    dashboard.wait_for(" of 3 ");
    dashboard.press(ESC);
    dashboard.wait_for("5 Team");
    dashboard.press(ESC);

    dashboard.press_alone("3");
    dashboard.press("g");
    dashboard.wait_for("Changes · D opens them");
    dashboard.wait_for("  5 + const new5");
    dashboard.press("4g");
    dashboard.press(ENTER);
    dashboard.wait_for_line(&["Changes", "2 files, +3 -2, 0 reviewed"]);
    dashboard.press("D");
    let screen = dashboard.wait_for("Changes in wave");
    assert!(
        screen.contains("tools/lock") && !screen.contains("guide"),
        "{screen}"
    );
    dashboard.press(ESC);
    dashboard.wait_for("D shows them");
}

#[test]
fn the_editor_opens_at_the_line_under_the_cursor() {
    let mut home = Home::new();
    let opened = home.path.join("opened");
    let editor = home.path.join("bin/editor");
    script(&editor, &format!("echo \"$@\" >> '{}'", opened.display()));
    home.variables
        .push(("EDITOR", editor.display().to_string()));
    shop(&home);
    let mut dashboard = open_changes(&home);
    dashboard.press("/NEW30");
    dashboard.wait_for("/NEW30");
    dashboard.press(ENTER);
    dashboard.press_alone("e");
    let expected = format!("+30 {}/src/cart.js\n", home.project.display());
    eventually("the editor's run", || {
        (fs::read_to_string(&opened).ok()? == expected).then_some(())
    });
}

#[test]
fn git_runs_only_while_changes_are_on_screen_and_never_holds_up_a_key() {
    let mut home = Home::new();
    let runs = home.path.join("runs");
    let go_on = home.path.join("go-on");
    let own_path = std::env::var("PATH").unwrap();
    let wrapper = format!(
        "PATH='{own_path}'\necho >> '{}'\nuntil [ -e '{}' ]; do sleep 0.05; done\nexec git \"$@\"",
        runs.display(),
        go_on.display()
    );
    script(&home.path.join("bin/git"), &wrapper);
    let search = home.path.join("bin").display().to_string();
    home.variables.push(("PATH", search));
    let (_git, team) = shop(&home);
    let mut dashboard = home.supervise();
    team.edit("ui", "src/cart.js");
    team.post("ui", "team-lead", "Edited the cart");
    dashboard.wait_for("Edited the cart");
    assert!(!runs.exists());

    dashboard.press("D");
    dashboard.wait_for("Reading the changes…");
    eventually("git's start", || runs.exists().then_some(()));
    dashboard.press("?");
    dashboard.wait_for("Approve");
    dashboard.press(ESC);
    fs::write(&go_on, "").unwrap();
    dashboard.wait_for("Modified by api, ui");
}

#[test]
fn the_view_says_when_there_is_no_repository_and_marks_nothing_when_read_only() {
    let home = Home::new();
    Team::new(&home).edit("api", "a.js");
    let mut dashboard = home.dashboard(&["--read-only"]);
    dashboard.wait_for_line(&["│ api", "working"]);
    dashboard.press("D");
    dashboard.wait_for("not in a git repository");
    dashboard.press_alone(" ");
    dashboard.wait_for("started with --read-only");
}
