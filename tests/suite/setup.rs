//! `wavedeck setup`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::json;

use crate::support::team::Team;
use crate::support::{Home, REVIEW_ON, Ran, WAVEDECK, read_json, write};

#[test]
fn it_keeps_every_other_setting_is_safe_to_repeat_and_can_be_undone() {
    let home = Home::new();
    let path = home.claude.join("settings.json");
    let theirs = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "lint hook"}]});
    let original = format!(
        "{:#}\n",
        json!({"theme": "dark", "hooks": {"PreToolUse": [theirs], "Stop": []}, "env": {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}, "a": 1})
    );
    write(&path, &original);

    let unconfirmed = home.run(&["setup"]);
    assert!(
        unconfirmed.out.contains("PreToolUse") && unconfirmed.out.contains(path.to_str().unwrap())
    );
    unconfirmed.fails(2, "--yes");
    assert_eq!(fs::read_to_string(&path).unwrap(), original);

    home.run(&["setup", "--yes"]).ok();
    let installed = read_json(&path);
    let command = format!("[ -x {WAVEDECK} ] || exit 0; exec {WAVEDECK} hook");
    let ours = json!({"hooks": [{"type": "command", "command": command, "timeout": 86_400, "onFailure": "block"}]});
    assert_eq!(
        installed["hooks"],
        json!({"PreToolUse": [theirs, ours], "Stop": [], "PermissionRequest": [ours]})
    );
    assert_eq!(installed["env"]["CLAUDE_CODE_ENABLE_TODO_TOOLS"], "1");

    assert!(
        home.run(&["setup", "--yes"])
            .ok()
            .starts_with("Already set up")
    );
    assert_eq!(read_json(&path), installed);
    home.run(&["setup", "--remove", "--yes"]).ok();
    assert_eq!(fs::read_to_string(&path).unwrap(), original);
}

#[test]
fn a_file_that_it_made_is_removed_again() {
    let home = Home::new();
    let path = home.project.join(".claude/settings.local.json");
    home.run(&["setup", "--project", "--no-env", "--yes"]).ok();
    assert!(read_json(&path)["hooks"].is_object() && read_json(&path).get("env").is_none());
    assert!(!home.claude.join("settings.json").exists());
    home.run(&["setup", "--project", "--remove", "--yes"]).ok();
    assert!(!path.exists());
}

#[test]
fn a_link_stays_a_link_and_the_mode_is_kept() {
    let home = Home::new();
    let (real, link) = (
        home.path.join("dotfiles/claude.json"),
        home.claude.join("settings.json"),
    );
    write(&real, "\u{feff}{}\r\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(&home.claude).unwrap();
    symlink(&real, &link).unwrap();

    home.run(&["setup", "--yes"]).ok();
    assert!(link.is_symlink() && read_json(&real)["hooks"].is_object());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_file_that_it_made_and_that_has_since_become_a_link_is_emptied_and_stays_a_link() {
    let home = Home::new();
    let (real, link) = (
        home.path.join("claude.json"),
        home.claude.join("settings.json"),
    );
    home.run(&["setup", "--yes"]).ok();
    fs::rename(&link, &real).unwrap();
    symlink(&real, &link).unwrap();
    home.run(&["setup", "--remove", "--yes"]).ok();
    assert!(link.is_symlink() && read_json(&real) == json!({}));
}

#[test]
fn settings_that_it_cannot_understand_are_left_alone() {
    let home = Home::new();
    let path = home.claude.join("settings.json");
    for broken in [
        "{\"theme\": ",
        "[]",
        "{\"hooks\": 7}",
        "{\"hooks\": {\"PreToolUse\": {}}}",
    ] {
        write(&path, broken);
        home.run(&["setup", "--yes"]).fails(1, "left alone");
        assert_eq!(fs::read_to_string(&path).unwrap(), broken);
    }
    write(&path, b"{\"name\": \"Ren\xe9\"}");
    home.run(&["setup", "--yes"])
        .fails(1, "not UTF-8, and was left alone");
}

#[test]
fn a_program_that_has_gone_blocks_nothing_and_a_moved_one_replaces_its_entry() {
    let home = Home::new();
    let copy = home.path.join("it's $(here)/wavedeck");
    fs::create_dir(copy.parent().unwrap()).unwrap();
    // By another process, so that no thread of this one can leak the open file to a child.
    Ran::of(Command::new("cp").arg(WAVEDECK).arg(&copy)).ok();
    Ran::of(
        Command::new(&copy)
            .args(["setup", "--yes"])
            .env_clear()
            .env("HOME", &home.path)
            .current_dir(&home.project),
    )
    .ok();
    let groups = || read_json(&home.claude.join("settings.json"))["hooks"]["PreToolUse"].take();
    let line = groups()[0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned();
    let run = |line: &str| {
        Ran::of(
            Command::new("/bin/sh")
                .args(["-c", line])
                .env_clear()
                .env("HOME", &home.path),
        )
        .ok()
    };

    assert!(run(&format!("{line} --help")).contains("run by Claude Code"));
    fs::remove_file(&copy).unwrap();
    assert_eq!(run(&line), "");
    home.run(&["setup", "--yes"]).ok();
    assert!(groups().as_array().unwrap().len() == 1 && groups().to_string().contains(WAVEDECK));
}

#[test]
fn the_header_says_when_there_is_no_hook_and_one_key_installs_it() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["setup", "--remove", "--yes"]).ok();
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("plan review off: not set up");
    dashboard.press_alone("H");
    dashboard.wait_for("Turn plan review on?");
    dashboard.press_alone("y");
    dashboard.wait_for(REVIEW_ON);
    let _hook = team.propose("api", "# Cart");
    dashboard.wait_for_line(&["PLAN", "Cart"]);
}

#[test]
fn an_entry_that_could_let_a_plan_through_does_not_count_as_installed() {
    let home = Home::new();
    let _team = Team::new(&home);
    let (path, dashboard) = (home.claude.join("settings.json"), home.supervise());
    for (place, key, value) in [
        ("", "matcher", json!("Bash")),
        ("/hooks/0", "timeout", json!(600)),
        ("/hooks/0", "onFailure", json!(null)),
        ("/hooks/0", "async", json!(true)),
        ("/hooks/0", "asyncRewake", json!(true)),
        ("/hooks/0", "if", json!("Bash(git *)")),
    ] {
        let mut settings = read_json(&path);
        settings
            .pointer_mut(&format!("/hooks/PreToolUse/0{place}"))
            .unwrap()[key] = value;
        write(&path, settings.to_string());
        dashboard.wait_for("plan review off: not set up");
        home.run(&["setup", "--yes"]).ok();
        dashboard.wait_for(REVIEW_ON);
    }
}

#[test]
fn the_instructions_are_a_file_of_their_own_and_the_users_is_left_alone() {
    let home = Home::new();
    let rule = home.claude.join("rules/wavedeck.md");
    home.run(&["setup", "--yes", "--no-instructions"]).ok();
    assert!(!rule.exists());
    home.run(&["setup", "--yes"]).ok();
    assert!(fs::read_to_string(&rule).unwrap().contains("wavedeck ask"));
    home.run(&["setup", "--remove", "--yes"]).ok();
    assert!(!rule.exists());

    write(&rule, "mine");
    home.run(&["setup", "--yes"]).ok();
    home.run(&["setup", "--remove", "--yes"]).ok();
    assert_eq!(fs::read_to_string(&rule).unwrap(), "mine");
}

#[test]
fn it_promises_nothing_while_hooks_are_disabled() {
    let home = Home::new();
    write(
        &home.claude.join("settings.json"),
        r#"{"disableAllHooks": true}"#,
    );
    for _ in 0..2 {
        let said = home.run(&["setup", "--yes"]).ok();
        assert!(
            said.contains("so plan review is off") && !said.contains("wait for you"),
            "{said}"
        );
    }
    let team = Team::new(&home);
    home.run(&["setup", "--remove", "--yes"]).ok();
    let mut dashboard = team.home.dashboard(&[]);
    dashboard.wait_for("H turn plan review on");
    dashboard.press_alone("H");
    dashboard.wait_for("Turn plan review on?");
    dashboard.press_alone("y");
    dashboard.wait_for("The hook is in");
}

#[test]
fn the_hook_line_names_the_link_and_so_survives_an_upgrade() {
    let home = Home::new();
    let install = |version: &str| {
        let real = home.path.join(version).join("wavedeck");
        fs::create_dir(real.parent().unwrap()).unwrap();
        Ran::of(Command::new("cp").arg(WAVEDECK).arg(&real)).ok();
        real
    };
    let (old, link) = (install("1.0"), home.path.join("bin/wavedeck"));
    fs::create_dir(home.path.join("bin")).unwrap();
    symlink(&old, &link).unwrap();

    // By the link's path, by its name on PATH, and by the versioned file itself.
    for program in [link.as_path(), "wavedeck".as_ref(), &old] {
        _ = fs::remove_file(home.claude.join("settings.json"));
        let mut setup = Command::new(program);
        setup
            .args(["setup", "--yes"])
            .env_clear()
            .env("HOME", &home.path)
            .env("PATH", home.path.join("bin"))
            .current_dir(&home.project);
        Ran::of(&mut setup).ok();
        let settings = fs::read_to_string(home.claude.join("settings.json")).unwrap();
        assert!(settings.contains("bin/wavedeck hook") && !settings.contains("1.0/"));
    }

    fs::remove_file(&old).unwrap();
    fs::remove_file(&link).unwrap();
    symlink(install("1.1"), &link).unwrap();
    assert!(home.run(&["doctor"]).ok().contains("✓ Hook"));
}

#[test]
fn it_says_what_turning_teams_on_does_to_subagents() {
    let home = Home::new();
    let warning = "a subagent that Claude gives a name becomes a teammate";
    assert!(
        !home
            .run(&["setup", "--yes", "--no-env"])
            .ok()
            .contains(warning)
    );
    assert!(home.run(&["setup", "--yes"]).ok().contains(warning));
}

#[test]
fn it_says_what_it_skips_because_the_user_has_something_of_that_name() {
    let home = Home::new();
    for file in ["skills/wavedeck/SKILL.md", "rules/wavedeck.md"] {
        write(&home.claude.join(file), "The user's own");
    }
    let said = home.run(&["setup", "--yes"]).ok();
    for name in ["skills/wavedeck", "rules/wavedeck.md"] {
        let skipped = format!("Skipped {}, because", home.claude.join(name).display());
        assert!(said.contains(&skipped), "{said}");
    }
    let doctor = home.run(&["doctor"]).ok();
    assert!(
        doctor.contains("Rename that skill") && doctor.contains("Rename that file"),
        "{doctor}"
    );
}
