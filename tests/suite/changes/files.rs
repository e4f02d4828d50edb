//! Every kind of file and of change gets a sensible answer, and a patch that applies.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{changes, files, patch_file};
use crate::support::git::Git;
use crate::support::pty::Pty;
use crate::support::team::Team;
use crate::support::{Home, write};

const POEM: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

/// Checks that the patch turns a clone of the base into the project as it is now.
fn assert_patch_applies(home: &Home, git: &Git) {
    let patch = patch_file(home, &[]);
    let base = changes(home, &[])["base"].take();
    let copy = Git(home.path.join("copy"));
    git.run(&["clone", "-q", ".", copy.0.to_str().unwrap()]);
    copy.run(&["checkout", "-q", base.as_str().unwrap()]);
    copy.run(&["apply", &patch]);
    let tree = |git: &Git| {
        git.run(&["add", "-A"]);
        git.run(&["write-tree"])
    };
    assert_eq!(tree(&copy), tree(git));
}

#[test]
fn committed_staged_unstaged_and_new_files_all_count() {
    let home = Home::new();
    let names = [
        "committed",
        "staged",
        "unstaged",
        "undone",
        "gone",
        "untracked",
    ];
    let git = Git::with_files(&home.project, &names.map(|name| (name, name)));
    git.write(".git/info/exclude", "out\n");
    let team = Team::new(&home);
    git.write("committed", "a\nb\n");
    git.write("undone", "for now");
    git.commit();
    git.write("undone", "undone");
    git.write("staged", "a\n");
    git.run(&["add", "staged"]);
    git.run(&["rm", "-q", "--cached", "untracked"]);
    git.write("unstaged", "a\n");
    git.write("new/file", POEM);
    git.write("out", "ignored");
    fs::remove_file(home.project.join("gone")).unwrap();
    team.edit("api", "unstaged");
    team.edit("api", "out");

    let expected = [
        "modified committed +2 -1",
        "deleted gone +0 -1",
        "added new/file +6 -0",
        "modified staged +1 -1",
        "modified unstaged +1 -1 api",
    ];
    assert_eq!(files(&home, &[]), expected);
    let list = home.run(&["changes"]).ok();
    assert!(list.contains("5 files, +10 -4, 0 reviewed"), "{list}");
    assert!(
        list.contains("Edited, with no change in git: out."),
        "{list}"
    );
    let report = home.run(&["report"]).ok();
    assert!(
        report.contains("| gone | author unknown | deleted | +0 -1 |"),
        "{report}"
    );
    assert!(report.contains("| unstaged | api |"), "{report}");
    assert_patch_applies(&home, &git);
}

#[test]
fn renames_links_modes_and_binary_files_are_told_apart() {
    let home = Home::new();
    let start = [
        ("old", POEM),
        ("run", "sh\n"),
        ("was-file", "x\n"),
        ("logo", "\0a"),
        ("becomes-folder", "y\n"),
        ("hidden.rs", "a\n"),
    ];
    let git = Git::with_files(&home.project, &start);
    let team = Team::new(&home);
    let path = |name: &str| home.project.join(name);
    team.edit("ui", "old");
    for name in ["old", "was-file", "becomes-folder"] {
        fs::remove_file(path(name)).unwrap();
    }
    git.write("moved", format!("{POEM}seven\n"));
    fs::set_permissions(path("run"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("/nowhere", path("was-file")).unwrap();
    git.write("logo", "\0b");
    git.write("becomes-folder/empty", "");
    git.write(".gitattributes", "*.rs -diff\n");
    git.write("hidden.rs", "b\n");

    let expected = [
        "added .gitattributes +1 -0",
        "deleted becomes-folder +0 -1",
        "added becomes-folder/empty +0 -0",
        "modified hidden.rs +1 -1",
        "modified logo +0 -0 binary",
        "renamed moved +1 -0 ui",
        "modified run +0 -0 executable",
        "modified was-file +1 -1 link",
    ];
    assert_eq!(files(&home, &[]), expected);
    assert_eq!(changes(&home, &[])["files"][5]["from"], "old");
    assert_patch_applies(&home, &git);
}

#[test]
fn odd_names_and_contents_are_exact_in_a_pipe_and_harmless_on_a_terminal() {
    let home = Home::new();
    let git = Git::with_files(
        &home.project,
        &[("a b", "1\n"), ("line\nbreak", "1\n"), ("q\"uo\\te", "1\n")],
    );
    Team::new(&home);
    let mut names = [
        "a b",
        "-rf",
        ":(glob)*",
        "tab\there",
        "line\nbreak",
        "q\"uo\\te",
        "日本語",
        "x b/x",
        "\x1b]0;owned\x07",
        "\u{9b}2J\u{202e}",
    ];
    for name in names {
        git.write(name, "diff --git a/x b/x\n\x1b]0;owned\x07\n@@ -1 +1 @@\n");
    }
    names.sort();
    let mut paths = crate::support::column(&changes(&home, &[])["files"], "path");
    paths.sort();
    assert_eq!(paths, names);

    for args in [
        &["changes"][..],
        &["changes", "--json"],
        &["changes", "--patch"],
    ] {
        let mut terminal = Pty::spawn(&home, args, 120, 200);
        terminal.wait_for("x b/x");
        assert_eq!(terminal.exit_code(), 0);
        assert!(
            !terminal.bytes().contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{args:?}"
        );
    }
    // Some file systems take only names that are text.
    _ = fs::write(home.project.join(OsStr::from_bytes(b"\xff")), b"\xe9\n");
    assert_patch_applies(&home, &git);
}

#[test]
fn line_endings_count_as_the_repository_says() {
    let home = Home::new();
    let start = [
        (".gitattributes", "converted text eol=crlf\n"),
        ("converted", "a\r\nb\r\n"),
        ("kept", "\u{feff}a\r\nb\r\n"),
    ];
    let git = Git::with_files(&home.project, &start);
    Team::new(&home);
    git.write("converted", "a\r\nc\r\n");
    git.write("kept", "\u{feff}a\r\nc\r\n");
    let expected = ["modified converted +1 -1", "modified kept +1 -1"];
    assert_eq!(files(&home, &[]), expected);
    assert_patch_applies(&home, &git);
}

#[test]
fn what_cannot_be_shown_is_still_listed() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("pipe", "a\n")]);
    Team::new(&home);
    let huge = fs::File::create(home.project.join("huge")).unwrap();
    huge.set_len(8 << 30).unwrap();
    git.write("long", "0123456789\n".repeat(500_000));
    git.write("min.js", "x".repeat(1 << 20));
    Git::with_files(&home.project.join("cloned"), &[("a", "1\n")]);
    let pipe = home.project.join("pipe");
    fs::remove_file(&pipe).unwrap();
    let made = std::process::Command::new("mkfifo").arg(pipe).status();
    assert!(made.unwrap().success());
    let expected = [
        "added cloned +0 -0 repository",
        "added huge +0 -0 too_large",
        "added long +500000 -0 too_large",
        "added min.js +1 -0",
        "modified pipe +0 -0 unreadable",
    ];
    assert_eq!(files(&home, &[]), expected);
}

#[test]
fn a_submodule_shows_its_commit_and_the_files_changed_in_it() {
    let home = Home::new();
    let library = Git::with_files(&home.path.join("library"), &[("a", "1\n"), ("b", "1\n")]);
    let git = Git::init(&home.project);
    git.run(&["submodule", "add", library.0.to_str().unwrap(), "lib"]);
    git.commit_at("2001-01-01T00:00:00Z");
    let team = Team::new(&home);
    git.write("lib/a", "2\n");
    team.edit("api", "lib/a");
    assert_eq!(files(&home, &[]), ["modified lib/a +1 -1 api"]);

    Git(home.project.join("lib")).commit();
    git.write("lib/b", "2\n");
    let expected = [
        "modified lib +1 -1 submodule",
        "modified lib/a +1 -1 api",
        "modified lib/b +1 -1",
    ];
    assert_eq!(files(&home, &[]), expected);
    git.run(&["apply", "--reverse", &patch_file(&home, &[])]);
    assert_eq!(files(&home, &[]), expected[..1]);
}

#[test]
fn a_project_in_a_subfolder_has_paths_from_there_and_loses_no_change() {
    let outer = Home::new();
    let home = Home::at(&outer.path, "project/shop");
    let start = [
        ("shop/a", "1\n"),
        ("lock", "1\n"),
        ("shop/.claude/keep", ""),
    ];
    let git = Git::with_files(&outer.project, &start);
    let team = Team::new(&home);
    git.write("shop/a", "2\n");
    git.write("lock", "2\n");
    team.edit("api", "a");
    let expected = ["modified ../lock +1 -1", "modified a +1 -1 api"];
    assert_eq!(files(&home, &[]), expected);
    assert_patch_applies(&home, &git);

    git.write(".gitignore", "shop\n");
    git.run(&["rm", "-rq", "--cached", "shop"]);
    assert_eq!(changes(&home, &[])["source"], "transcripts");
}

#[test]
fn a_repository_of_the_whole_home_shows_only_the_project() {
    let home = Home::new();
    Git::with_files(
        &home.path,
        &[("project/.claude/keep", ""), (".profile", "")],
    );
    Team::new(&home);
    for name in [".profile", ".ssh/key", "project/a"] {
        write(&home.path.join(name), "1\n");
    }
    assert_eq!(files(&home, &[]), ["added a +1 -0"]);
}

#[test]
fn a_sparse_checkout_and_long_ids_are_read_like_any_other() {
    let home = Home::new();
    let git = Git(home.project.clone());
    git.run(&["init", "-q", "--object-format=sha256"]);
    for name in ["in/a", "out/changed", "out/same"] {
        git.write(name, "1\n");
    }
    git.commit_at("2001-01-01T00:00:00Z");
    Team::new(&home);
    git.write("out/changed", "2\n");
    git.commit();
    git.run(&["sparse-checkout", "set", "--sparse-index", "in"]);
    git.write("in/a", "2\n");
    let expected = ["modified in/a +1 -1", "modified out/changed +1 -1"];

    let objects = crate::support::snapshot(&git.0.join(".git/objects"));
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    for (path, _) in &objects {
        let file = std::fs::File::open(path).unwrap();
        file.set_modified(long_ago).unwrap();
    }
    assert_eq!(files(&home, &[]), expected);
    home.run(&["check", "add", "tests", "true"]).ok();
    home.run(&["check", "run"]).ok();
    assert_eq!(home.status()["checks"][0]["status"], "passed");
    for (path, _) in &objects {
        let modified = path.metadata().unwrap().modified().unwrap();
        assert_eq!(modified, long_ago, "{}", path.display());
    }

    // With every folder checked out, a sparse index stands for no tree.
    git.run(&["sparse-checkout", "add", "out"]);
    assert_eq!(files(&home, &[]), expected);
}
