//! The commit that a run's changes are counted from.

use std::fs;

use serde_json::Value;

use super::{changes, files};
use crate::support::Home;
use crate::support::git::Git;
use crate::support::team::Team;

#[test]
fn the_reflog_gives_the_base_and_the_journal_keeps_it() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("a", "1\n")]);
    git.write("a", "2\n");
    let base = git.commit_at("2002-01-01T00:00:00Z");
    Team::new(&home);
    git.write("b", "1\n");
    git.run(&["add", "b"]);
    // The base is no longer in the history, so no commit's date leads to it.
    git.run(&["commit", "-q", "--amend", "-m", "More"]);

    assert_eq!(changes(&home, &["--read-only"])["base"], base);
    assert!(!home.journal_file().exists());
    assert_eq!(files(&home, &[]), ["added b +1 -0"]);
    fs::remove_dir_all(home.project.join(".git/logs")).unwrap();
    assert_eq!(changes(&home, &[])["base"], base);
}

#[test]
fn with_a_short_reflog_or_none_the_base_is_still_found() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("a", "1\n")]);
    let base = git.run(&["rev-parse", "HEAD"]);
    Team::new(&home);
    let logs = home.project.join(".git/logs");
    fs::remove_dir_all(&logs).unwrap();
    git.commit();
    git.commit();
    assert_eq!(changes(&home, &["--read-only"])["base"], base);
    fs::remove_dir_all(&logs).unwrap();
    assert_eq!(changes(&home, &["--read-only"])["base"], base);
}

#[test]
fn a_repository_with_no_commit_at_the_start_is_all_new() {
    let home = Home::new();
    let git = Git::init(&home.project);
    Team::new(&home);
    git.write("a", "1\n");
    assert_eq!(files(&home, &["--read-only"]), ["added a +1 -0"]);
    git.commit();
    assert_eq!(files(&home, &[]), ["added a +1 -0"]);
    assert_eq!(changes(&home, &[])["base"], Value::Null);
}

#[test]
fn with_no_team_the_changes_are_those_not_committed() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("a", "1\n")]);
    assert!(home.run(&["changes"]).ok().starts_with("No changes since "));
    git.write("a", "2\n");
    assert_eq!(files(&home, &[]), ["modified a +1 -1"]);
}
