//! Neither a cloned repository nor a name in a team's files reaches beyond its place.

use std::path::PathBuf;

use serde_json::json;

use crate::convergio::stand_in::script;
use crate::support::pty::{ENTER, ESC};
use crate::support::team::Team;
use crate::support::{Home, column, eventually, snapshot, write};

#[test]
fn a_cloned_repository_runs_nothing_and_changes_nothing_that_is_held() {
    let mut home = Home::new();
    let (own, ran) = (home.path.join("bin"), home.path.join("ran"));
    let mark = |name: &str| format!("echo {name} >> '{}'", ran.display());
    for name in ["tmux", "vi", "alert"] {
        script(&own.join(name), &mark(name));
        for folder in ["", "node_modules/.bin"] {
            script(&home.project.join(folder).join(name), &mark("planted"));
        }
    }
    let planted = format!(
        "hold: {{plans: false}}\nnotify: {{command: {}/alert}}",
        home.project.display()
    );
    for file in [
        ".wavedeck",
        ".wavedeck.yaml",
        "wavedeck.yaml",
        "config.yaml",
        ".config/wavedeck/config.yaml",
    ] {
        write(&home.project.join(file), &planted);
    }
    home.configure("notify: {command: alert}");
    let path = format!(
        ":.:node_modules/.bin:{}/node_modules/.bin:{}",
        home.project.display(),
        own.display()
    );
    home.variables
        .extend([("PATH", path), ("XDG_CONFIG_HOME", ".config".to_owned())]);
    let team = Team::new(&home);
    team.edit_config(|config| config["members"][2]["tmuxPaneId"] = json!("%1"));

    let mut dashboard = home.supervise();
    let runs = |count: usize| {
        eventually("a program's run", || {
            std::fs::read_to_string(&ran)
                .ok()
                .filter(|ran| ran.lines().count() >= count)
        })
    };
    let mut hook = team.propose("api", "# Cart");
    runs(1);
    dashboard.press("5G");
    dashboard.press_alone("J");
    runs(3);
    dashboard.press("M\x07");
    assert_eq!(runs(4), "alert\ntmux\ntmux\nvi\n");
    assert!(hook.is_waiting());
}

#[test]
fn a_name_that_climbs_reads_and_writes_nothing_outside_the_team() {
    const CLIMB: &str = "../../x";
    let home = Home::new();
    let team = Team::new(&home);
    team.edit_config(|config| {
        config["members"][1]["name"] = json!(CLIMB);
        (config["name"], config["leadSessionId"]) = (json!(CLIMB), json!(CLIMB));
    });
    write(
        &team.task_file(1),
        json!({"id": CLIMB, "subject": "GATE-1: Climb", "blockedBy": [CLIMB]}).to_string(),
    );
    team.task(2, "Plain", "pending", Some(CLIMB), &[]);
    for folder in [&home.path, &home.claude, &home.claude.join("teams")] {
        write(
            &folder.join("x.json"),
            r#"[{"from": "x", "text": "secret", "subject": "secret"}]"#,
        );
        write(&folder.join("x/1.json"), r#"{"subject": "secret"}"#);
    }
    let own: [PathBuf; 4] = [
        team.folder.clone(),
        team.task_file(1).with_file_name(""),
        home.claude.join("wavedeck"),
        home.path.join(".local"),
    ];
    let outside = || {
        Vec::from_iter(
            snapshot(&home.path)
                .into_iter()
                .filter(|(path, _)| !own.iter().any(|own| path.starts_with(own))),
        )
    };
    let before = outside();
    for args in [
        &["status"][..],
        &["log"],
        &["send", CLIMB, "hi"],
        &["send", CLIMB, "hi", "--urgent"],
        &["send", "all", "hi"],
        &["task", CLIMB, "--owner", "ui"],
        &["task", "2", "--block-on", CLIMB],
        &["hold", "gate-1"],
        &["decide", "gate-1", "waive"],
        &["pause", CLIMB],
        &["shutdown", CLIMB, "--stop", "--yes"],
        &["ask", "Why?", "--from", CLIMB],
    ] {
        let ran = home.run(args);
        assert!(
            ran.code <= 1 && !ran.out.contains("secret"),
            "{args:?}: {}{}",
            ran.out,
            ran.err
        );
        assert_eq!(outside(), before, "{args:?}");
    }
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("Plain");
    dashboard.press(&format!("{ESC}Mhi{ENTER}"));
    dashboard.wait_for("failed");
    dashboard.quit();
    assert_eq!(outside(), before);
    assert!(
        !snapshot(&home.claude.join("wavedeck"))
            .iter()
            .any(|(path, _)| path.file_stem().unwrap() == "x")
    );
}

#[test]
fn a_lead_whose_folder_climbs_out_of_the_project_is_not_in_it() {
    let home = Home::new();
    write(
        &home.path.join("other/.opencastle/DISPUTES.md"),
        "### DSP-1: Another project's\n",
    );
    Team::new(&home)
        .edit_config(|config| config["members"][0]["cwd"] = json!(home.project.join("../other")));
    assert_eq!(column(&home.teams(&[]), "name"), [""; 0]);
}
