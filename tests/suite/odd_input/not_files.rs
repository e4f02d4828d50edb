//! What is not a file where one should be, and changes that raise no event.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use rustix::fs::{CWD, FileType, Mode, mknodat};
use wavedeck::files::{ChangedPaths, Watcher};

use super::every_format::populate;
use crate::convergio::stand_in::{execute, script};
use crate::support::team::Team;
use crate::support::{Home, column, eventually, write};

fn is_reported_in_place_of_each_file(make: fn(&Path)) {
    let home = Home::new();
    script(&home.claude.join("scripts/plan-db.sh"), "");
    let mut unreported = Vec::new();
    for file in populate(&home) {
        fs::remove_file(&file.path).unwrap();
        make(&file.path);
        let teams = home.teams(&[]);
        let mut problems = teams
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|team| column(&team["problems"], "path"));
        // Nothing but its own content says whose a transcript or a `team-config.json` is.
        let is_unclaimed = file.path.starts_with(home.claude.join("projects"))
            || file.path.ends_with("team-config.json");
        if !problems.any(|path| file.path == path) && !is_unclaimed {
            unreported.push(file.path.clone());
        }
        fs::remove_file(&file.path)
            .or_else(|_| fs::remove_dir(&file.path))
            .unwrap();
        file.save(&file.text);
    }
    assert!(unreported.is_empty(), "{unreported:#?}");
}

#[test]
fn a_fifo_is_a_problem_in_place_of_any_file() {
    is_reported_in_place_of_each_file(|path| {
        mknodat(CWD, path, FileType::Fifo, Mode::RWXU, 0).unwrap()
    });
}

#[test]
fn a_folder_is_a_problem_in_place_of_any_file() {
    is_reported_in_place_of_each_file(|path| fs::create_dir(path).unwrap());
}

#[test]
fn a_loop_of_links_is_a_problem_in_place_of_any_file() {
    is_reported_in_place_of_each_file(|path| symlink(path, path).unwrap());
}

#[test]
fn linked_folders_are_followed_and_one_that_is_replaced_is_read_again() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Before", "pending", None, &[]);
    let tasks = team.task_file(1).parent().unwrap().to_owned();
    for (folder, name) in [(&team.folder, "a"), (&tasks, "b"), (&home.claude, "c")] {
        fs::rename(folder, home.path.join(name)).unwrap();
        symlink(home.path.join(name), folder).unwrap();
    }
    let dashboard = home.supervise();
    dashboard.wait_for("Before");
    fs::remove_file(&tasks).unwrap();
    team.task(2, "After", "pending", None, &[]);
    dashboard.wait_until("the new list", |screen| {
        screen.contains("After") && !screen.contains("Before")
    });
}

#[test]
fn half_an_emoji_in_a_key_spoils_nothing() {
    let home = Home::new();
    let team = Team::new(&home);
    write(
        &team.task_file(1),
        r#"{"id": "1", "subject": "Schema", "cut \ud83d": 1}"#,
    );
    assert_eq!(column(&home.status()["tasks"], "title"), ["Schema"]);
}

#[test]
fn a_view_in_a_database_is_not_run() {
    let home = Home::new();
    execute(
        &home.project.join(".opencastle/convoy.db"),
        "CREATE VIEW convoy AS SELECT 1 AS id",
    );
    assert!(column(&home.status()["problems"], "text")[0].contains("view"));
}

#[test]
fn a_folder_that_changes_without_events_counts_as_polled_until_one_comes() {
    let home = Home::new();
    let (mut watcher, folders) = (Watcher::new(drop), [home.project.clone()]);
    fs::File::open(&home.project)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    watcher.watch(&folders, &ChangedPaths::default());
    write(&home.project.join("new"), "");
    eventually("polling", || {
        watcher.watch(&folders, &ChangedPaths::default());
        watcher.is_polling().then_some(())
    });
    watcher.watch(&folders, &ChangedPaths::at([home.project.join("new")]));
    assert!(!watcher.is_polling());
}

/// The limits belong to a user namespace that only this dashboard is in.
#[test]
#[cfg(target_os = "linux")]
fn with_no_inotify_instance_or_no_watch_it_polls_and_says_so() {
    for limit in ["instances", "watches"] {
        let home = Home::new();
        let team = Team::new(&home);
        let confine = format!(
            "unshare -Ur /bin/sh -c 'echo 0 > /proc/sys/user/max_inotify_{limit} && exec \"$0\"' \"$0\""
        );
        let dashboard = super::shell(&home, &format!("{confine} || echo unconfined"));
        let shows = |screen: &str| screen.contains("cannot watch") || screen.contains("unconfined");
        if dashboard
            .wait_until("polling", shows)
            .contains("unconfined")
        {
            return eprintln!(
                "skipped, since there are no user namespaces: {}",
                dashboard.screen()
            );
        }
        team.task(1, "Schema", "pending", None, &[]);
        team.post("ui", "api", "Still there?");
        dashboard.wait_for("Schema");
        dashboard.wait_for("Still there?");
        dashboard.quit();
    }
}
