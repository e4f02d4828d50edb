//! `wavedeck send`.

use crate::support::team::Team;
use crate::support::{Home, column, fields, snapshot, write};
use serde_json::json;
use std::fs;

#[test]
fn a_message_is_appended_as_wavedeck_and_is_queued_until_it_is_seen() {
    let home = Home::new();
    let team = Team::new(&home);
    let kept =
        r#"[{"from": "ui", "text": "hi", "future": 12345678901234567890123, "read": false}, 7"#;
    write(&team.inbox("api"), format!("{kept}]"));

    assert!(
        home.run(&["send", "api", "Where are you?"])
            .ok()
            .starts_with("queued")
    );
    assert!(
        fs::read_to_string(team.inbox("api"))
            .unwrap()
            .starts_with(kept)
    );
    let entry = &team.mail("api")[2];
    assert_eq!(fields(entry, "from read"), json!(["wavedeck", false]));
    assert_eq!(team.mail_texts("api")[2], "Where are you?");
    assert_eq!(
        fs::read_dir(team.folder.join("inboxes")).unwrap().count(),
        1
    );

    let stage = || column(&home.log(&["--grep", "where"]), "mark");
    assert_eq!(stage(), ["queued"]);
    team.hear("wavedeck", "api", "Where are you?");
    assert_eq!(stage(), ["seen"]);
}

#[test]
fn a_broadcast_reaches_every_member() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "all", "--- stand-up"]).ok();
    for name in ["team-lead", "api", "ui"] {
        assert_eq!(team.mail_texts(name), ["--- stand-up"]);
    }
}

#[test]
fn racing_senders_lose_nothing() {
    let home = Home::new();
    let team = Team::new(&home);
    std::thread::scope(|threads| {
        for sender in 0..4 {
            let home = &home;
            threads.spawn(move || {
                for number in 0..5 {
                    _ = home
                        .run(&["send", "api", &format!("{sender}-{number}")])
                        .ok();
                }
            });
        }
    });
    assert_eq!(team.mail("api").as_array().unwrap().len(), 20);
}

#[test]
fn the_clients_lock_is_respected_until_it_is_stale() {
    let home = Home::new();
    let team = Team::new(&home);
    let lock = team.folder.join("inboxes/api.json.lock");
    fs::create_dir_all(&lock).unwrap();
    let age = |time| fs::File::open(&lock).unwrap().set_modified(time).unwrap();

    age(std::time::SystemTime::now() + crate::support::PATIENCE);
    home.run(&["send", "api", "first"]).fails(1, "has the lock");
    assert!(lock.exists() && !team.inbox("api").exists());

    age(std::time::SystemTime::UNIX_EPOCH);
    home.run(&["send", "api", "second"]).ok();
    assert_eq!(team.mail_texts("api"), ["second"]);
    assert!(!lock.exists());
}

#[test]
fn a_message_that_cannot_be_sent_changes_nothing() {
    let home = Home::new();
    let team = Team::new(&home);
    team.edit_config(|config| {
        config["members"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": "../../x"}))
    });
    write(&team.inbox("ui"), "[{\"from\": ");
    let before = snapshot(&home.claude);

    home.run(&["send", "nobody", "hi"])
        .fails(1, "no member named nobody");
    home.run(&["send", "../../x", "hi"])
        .fails(1, "cannot be a file name");
    home.run(&["send", "ui", "hi"]).fails(1, "not JSON");
    home.run(&["send", "api", " "]).fails(1, "empty");
    home.run(&["send", "api", "hi", "--read-only"])
        .fails(1, "--read-only");
    assert_eq!(snapshot(&home.claude), before);
}

#[test]
fn a_broadcast_that_fails_for_one_member_says_who_has_it() {
    let home = Home::new();
    let team = Team::new(&home);
    _ = std::fs::remove_file(team.inbox("api"));
    std::fs::create_dir_all(team.inbox("api")).unwrap();
    let mut dashboard = home.supervise();
    dashboard.press("M");
    dashboard.wait_for("Message to everyone");
    dashboard.press("stand-up\r");
    dashboard.wait_for("sent only to team-lead, ui");
    assert_eq!(team.mail_texts("ui"), ["stand-up"]);
}
