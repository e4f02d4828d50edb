//! The digest by which a check's result is known to be stale.

use std::fs;
use std::os::unix::fs::symlink;

use wavedeck::repo::{GitError, fingerprint};

use crate::support::Home;
use crate::support::git::Git;

#[test]
fn it_changes_with_the_files_and_not_with_a_commit() {
    let home = Home::new();
    let files = [("a", "1\n"), ("src/b", "1\n"), (".gitignore", "out\n")];
    let git = Git::with_files(&home.project, &files);
    let path = |name: &str| home.project.join(name);
    let state = || fingerprint(&home.project).unwrap();
    let changes: [&dyn Fn(); 6] = [
        &|| git.write("a", "2\n"),
        &|| git.write("new\nfile", "1\n"),
        &|| fs::rename(path("a"), path("c")).unwrap(),
        &|| symlink("nowhere", path("link")).unwrap(),
        &|| {
            fs::rename(path("src"), path("lib")).unwrap();
            symlink("lib", path("src")).unwrap();
        },
        &|| {
            fs::remove_file(path("c")).unwrap();
            git.write("c/d", "1\n");
        },
    ];
    let mut seen = vec![state()];
    for (number, change) in changes.iter().enumerate() {
        change();
        let changed = state();
        assert!(!seen.contains(&changed), "change {number}");
        git.commit();
        git.write("out", number.to_string());
        git.write(".gitignore", "out\n");
        assert_eq!(state(), changed, "change {number}");
        seen.push(changed);
    }
}

#[test]
fn it_sees_into_submodules_and_needs_a_repository_but_no_commit() {
    let home = Home::new();
    let state = || fingerprint(&home.project);
    assert!(matches!(state(), Err(GitError::NoRepository)));
    let git = Git::init(&home.project);
    let empty = state().unwrap();
    let library = Git::with_files(&home.path.join("library"), &[("a", "1\n")]);
    git.run(&["submodule", "add", library.0.to_str().unwrap(), "library"]);
    let with_library = state().unwrap();
    assert_ne!(with_library, empty);
    git.write("library/a", "2\n");
    assert_ne!(state().unwrap(), with_library);
}

#[test]
fn a_file_that_git_was_told_not_to_look_at_still_counts() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let home = Home::new();
        let git = Git::with_files(&home.project, &[("settings", "one\n")]);
        git.run(&["update-index", mark, "settings"]);
        let state = || fingerprint(&home.project).unwrap();
        let before = state();
        git.write("settings", "two\n");
        assert_ne!(state(), before, "{mark}");
        git.write("settings", "one\n");
        assert_eq!(state(), before, "{mark}");
    }
}
