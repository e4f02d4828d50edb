//! Looking at a repository writes nothing into it, and runs nothing that it names.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{changes, files};
use crate::convergio::stand_in::script;
use crate::support::git::Git;
use crate::support::team::Team;
use crate::support::{Home, Ran, append, write};

/// Everything under a folder, with its time. A folder's time shows a lock that came and went.
fn times(path: &Path) -> Vec<(PathBuf, SystemTime)> {
    let modified = path.metadata().unwrap().modified().unwrap();
    let mut all = vec![(path.to_owned(), modified)];
    for entry in fs::read_dir(path).into_iter().flatten() {
        all.extend(times(&entry.unwrap().path()));
    }
    all.sort();
    all
}

/// Has a git folder name a marker script wherever git would run a program.
fn plant_programs(home: &Home, git_folder: &Path) {
    let marker = |name: &str| {
        let path = home.path.join("planted").join(name);
        let ran = home.path.join("ran");
        script(&path, &format!("echo {name} >> '{}'", ran.display()));
        path.display().to_string()
    };
    let mut config = String::new();
    for (section, key) in [
        ("core", "fsmonitor"),
        ("core", "pager"),
        ("core", "sshCommand"),
        ("core", "alternateRefsCommand"),
        ("diff", "external"),
        ("gpg", "program"),
        ("diff \"x\"", "textconv"),
        ("diff \"x\"", "command"),
        ("filter \"x\"", "clean"),
        ("filter \"x\"", "smudge"),
        ("filter \"y=z\"", "process"),
        ("remote \"origin\"", "uploadpack"),
    ] {
        config += &format!("[{section}]\n{key} = {}\n", marker(key));
    }
    for hook in ["post-index-change", "reference-transaction"] {
        marker(hook);
    }
    let hooks = home.path.join("planted");
    config += &format!("[core]\nhooksPath = {}\n", hooks.display());
    config += "[log]\nshowSignature = true\n[diff]\nsubmodule = diff\n";
    write(&git_folder.join("included"), config);
    append(&git_folder.join("config"), "[include]\npath = included\n");
    write(&git_folder.join("info/attributes"), "b filter=y=z\n");
}

/// Looks in every way, and checks that nothing was run or written.
fn look(home: &Home) {
    let before = times(&home.project);
    wavedeck::repo::fingerprint(&home.project).unwrap();
    assert_eq!(changes(home, &[])["source"], "git");
    home.run(&["changes", "--patch"]).ok();
    assert_eq!(fs::read_to_string(home.path.join("ran")).ok(), None);
    assert_eq!(times(&home.project), before);
}

#[test]
fn no_planted_program_runs_and_nothing_is_written() {
    let home = Home::new();
    let attributes = (".gitattributes", "* filter=x diff=x\n");
    let files = [("a", "1\n"), ("b", "1\n"), ("same", "1\n"), attributes];
    let library = Git::with_files(&home.path.join("library"), &files);
    let git = Git::with_files(&home.project, &files);
    git.run(&["submodule", "add", library.0.to_str().unwrap(), "library"]);
    git.commit();
    Team::new(&home);
    git.run(&["update-index", "--split-index"]);
    for folder in ["", "library/"] {
        for (name, content) in [("a", "2\n"), ("b", "2\n"), ("same", "1\n"), ("new", "")] {
            git.write(&format!("{folder}{name}"), content);
        }
    }
    plant_programs(&home, &home.project.join(".git"));
    plant_programs(&home, &home.project.join(".git/modules/library"));
    // Another git is at work.
    git.write(".git/index.lock", "");
    look(&home);

    // Plain git does run them, so the test would notice.
    git.command(&["status"]).output().unwrap();
    assert!(home.path.join("ran").exists());
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let home = Home::new();
    let origin = Git::with_files(&home.path.join("origin"), &[("a", "1\n")]);
    origin.write("a", "2\n");
    origin.commit();
    origin.run(&["config", "uploadpack.allowFilter", "true"]);
    let address = format!("file://{}", origin.0.display());
    let git = Git(home.project.clone());
    git.run(&["clone", "-q", "--filter=blob:none", &address, "."]);
    // The base is then the first commit, whose content was never checked out.
    fs::remove_dir_all(home.project.join(".git/logs")).unwrap();
    Team::new(&home);
    git.write("b", "1\n");
    plant_programs(&home, &home.project.join(".git"));
    look(&home);
    let expected = ["modified a +0 -0 not_fetched", "added b +1 -0"];
    assert_eq!(files(&home, &[]), expected);
}

#[test]
fn neither_a_git_in_the_project_nor_gits_variables_are_obeyed() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("a", "1\n")]);
    let ran = home.path.join("ran");
    let planted = home.project.join("bin/git");
    script(&planted, &format!("echo >> '{}'", ran.display()));
    git.write("a", "2\n");
    let own_path = std::env::var("PATH").unwrap();
    let mut command = home.command(&["changes", "--patch"]);
    command
        .env(
            "PATH",
            format!("bin:{}/bin:{own_path}", home.project.display()),
        )
        .env("GIT_EXTERNAL_DIFF", &planted)
        .env("GIT_DIR", "/nowhere");
    assert!(Ran::of(&mut command).ok().contains("-1\n+2\n"));
    assert!(!ran.exists());
}
