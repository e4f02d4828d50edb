//! Journeys through the dashboard, in a pty.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::Team;
use crate::support::{Home, REVIEW_ON, eventually, signal, write};

#[test]
fn it_finds_a_team_that_starts_later_and_follows_it_to_its_end() {
    let home = Home::new();
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("No team yet");
    let team = Team::new(&home);
    dashboard.wait_for(REVIEW_ON);

    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.task(2, "Endpoint", "pending", Some("ui"), &["1"]);
    dashboard.wait_for_line(&["Endpoint", "ui", "blocked", "#1 Schema"]);
    team.post("ui", "api", "Is it ready?");
    dashboard.wait_for_line(&["ui → api", "Is it ready?"]);
    team.deliver("api");
    team.hear("ui", "api", "Never in the inbox");
    assert_eq!(
        dashboard
            .wait_for("Never in the inbox")
            .matches("Is it ready?")
            .count(),
        1
    );

    team.task(3, "Mistake", "pending", None, &[]);
    dashboard.wait_for("Mistake");
    fs::remove_file(team.task_file(3)).unwrap();
    dashboard.wait_for_no("Mistake");

    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "Endpoint", "completed", Some("ui"), &["1"]);
    dashboard.wait_for("2/2 done");
    for id in 1..=2 {
        fs::remove_file(team.task_file(id)).unwrap();
    }
    team.delete_folder();
    assert!(dashboard.wait_for("· ended").contains("2/2 done"));
    assert!(!team.folder.exists());
}

#[test]
fn a_file_that_breaks_leaves_its_last_good_copy_marked_stale() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    let mut dashboard = home.supervise();
    dashboard.wait_for("Schema");

    write(&team.task_file(1), "{\n\"id\": ");
    dashboard.wait_for_line(&["Schema", "in progress", "out of date"]);
    dashboard.wait_for_line(&["PROBLEM", "1.json:2", "not JSON"]);
    dashboard.press(ENTER);
    dashboard.wait_for(team.task_file(1).to_str().unwrap());
    dashboard.press(ESC);

    team.task(1, "Schema", "completed", Some("api"), &[]);
    dashboard.wait_until("the mended task", |screen| {
        screen.contains("completed") && !screen.contains("out of date")
    });
}

#[test]
fn a_change_that_raises_no_event_is_found_by_the_rescan() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Before", "pending", None, &[]);
    let elsewhere = home.path.join("unwatched/1.json");
    write(&elsewhere, "");
    fs::rename(team.task_file(1), &elsewhere).unwrap();
    std::os::unix::fs::symlink(&elsewhere, team.task_file(1)).unwrap();
    let dashboard = home.supervise();
    dashboard.wait_for("Before");
    team.post("ui", "api", "watching now");
    dashboard.wait_for("watching now");
    team.task(1, "After", "pending", None, &[]);
    dashboard.wait_for("After");
}

#[test]
fn rows_open_filter_and_narrow() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.task(2, "Page", "pending", Some("ui"), &["1"]);
    team.post("team-lead", "ui", "First line\nsecond line");
    team.post("team-lead", "api", "For api only");
    let mut dashboard = home.supervise();
    dashboard.wait_for("For api only");

    dashboard.press(&format!("3/pag{ENTER}{ENTER}"));
    dashboard.wait_for_line(&["Blockers", "#1 Schema (in progress, api)"]);
    dashboard.press(&format!("{ESC}{ESC}5G"));
    dashboard.wait_until("only what is ui's", |screen| {
        screen.contains("Messages · ui")
            && screen.contains("First line")
            && !screen.contains("For api only")
    });
    dashboard.press(&format!("6{ENTER}"));
    dashboard.wait_until("the whole message", |screen| {
        screen
            .lines()
            .any(|line| line.contains("second line") && !line.contains("First"))
    });
    dashboard.press("?");
    dashboard.wait_for("Shut the whole team down");
}

#[test]
fn a_note_is_kept_when_it_is_put_aside_or_cannot_be_delivered() {
    let home = Home::new();
    let team = Team::new(&home);
    write(&team.inbox("api"), "torn");
    let mut dashboard = home.supervise();
    dashboard.press(&format!("5jjmquite\na long note{ESC}m"));
    dashboard.wait_for("a long note");
    dashboard.press(ENTER);
    dashboard.wait_for("failed: cannot write");

    write(&team.inbox("api"), "[]");
    dashboard.press(&format!("m{ENTER}"));
    dashboard.wait_for("queued: message to api");
    assert_eq!(team.mail_texts("api"), ["quite\na long note"]);
    team.deliver("api");
    dashboard.wait_for_line(&["you → api", "a long note", "seen"]);
}

#[test]
fn pasted_text_is_never_taken_as_keys() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.press("\x1b[200~Sy\x1b[201~M\x1b[200~one\rtwo\x1b[201~\r");
    dashboard.wait_for("queued: message to 3 members");
    assert_eq!(team.mail_texts("team-lead"), ["one\ntwo"]);
}

#[test]
fn a_team_shutdown_needs_a_yes() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.press(&format!("S{ENTER}S"));
    dashboard.wait_for("Shut down both teammates");
    dashboard.press_alone("y");
    dashboard.wait_for_line(&["ui", "shutdown asked"]);
    assert_eq!(team.mail("team-lead").as_array().unwrap().len(), 1);
    team.remove_member("api");
    dashboard.wait_for_line(&["api", "gone"]);
}

#[test]
fn with_two_dashboards_the_first_answer_wins_and_the_other_is_told() {
    let home = Home::new();
    let team = Team::new(&home);
    let (mut first, mut second) = (home.supervise(), home.supervise());
    let mut hook = team.propose("api", "# Cart\n\nAdd it.");
    second.wait_for("PLAN");
    second.decide("r", "Reject: what should change?");
    first.wait_for("PLAN");
    first.approve("Add it.");
    assert_eq!(hook.verdict(), "allow");

    second.wait_for("no longer waiting");
    second.press(&format!("too late{ENTER}"));
    second.wait_for("has already been approved");
    second.wait_for_line(&["you → api", "approved the plan"]);
}

#[test]
fn the_terminal_is_given_back_and_logs_go_to_a_file() {
    let home = Home::new();
    let _team = Team::new(&home);
    for ending in [None, Some(Signal::TERM)] {
        let mut dashboard = home.supervise();
        dashboard.press(&format!("Mhello{ENTER}"));
        dashboard.wait_for("queued: message");
        match ending {
            Some(ending) => signal(dashboard.pid(), ending),
            None => dashboard.press_alone("q"),
        }
        dashboard.exit_code();
        eventually("the terminal's restoration", || {
            dashboard.is_restored().then_some(())
        });
        assert!(!dashboard.bytes().contains("INFO"));
    }
    let logs = crate::support::snapshot(&home.path.join(".local/state/wavedeck/logs"));
    assert!(String::from_utf8_lossy(&logs[0].1).contains("message to api"));
}

#[test]
fn a_mistake_in_the_settings_names_the_file_and_line() {
    let home = Home::new();
    home.configure("\nrefuse_after: soon\n");
    let mut dashboard = home.dashboard(&[]);
    assert_eq!(dashboard.exit_code(), 1);
    eventually("the message", || {
        (dashboard.bytes().contains("config.yaml") && dashboard.bytes().contains("line 2"))
            .then_some(())
    });
}

#[test]
fn a_long_inbox_is_read_again_from_wherever_it_changed() {
    let home = Home::new();
    let team = Team::new(&home);
    let entry = |id: usize, text: &str| {
        json!({"from": "api", "text": format!("{text} {id}"), "timestamp": 1_800_000_000 + id})
            .to_string()
    };
    let mut entries: Vec<String> = (0..2_000).map(|id| entry(id, "Old")).collect();
    let save =
        |entries: &[String]| write(&team.inbox("ui"), format!("[\n{}\n]", entries.join(",\n")));
    save(&entries);
    let dashboard = Pty::spawn(&home, &[], 220, 45);
    dashboard.wait_for("Old 1999");

    for (place, id) in [(2_000, 2_000), (1_000, 2_001), (0, 2_002)] {
        entries.insert(place, entry(id, "New"));
        save(&entries);
        dashboard.wait_for(&format!("New {id}"));
    }
    // A BOM puts every entry three bytes further on than its place in the text.
    for id in [2_003, 2_004] {
        entries.push(entry(id, "New"));
        write(
            &team.inbox("ui"),
            format!("\u{feff}[\n{}\n]", entries.join(",\n")),
        );
        dashboard.wait_for(&format!("New {id}"));
    }
    for (line, broken) in [(1_902, "{}"), (1_952, "{")] {
        entries[line - 2] = broken.to_owned();
        save(&entries);
        dashboard.wait_for(&format!("ui.json:{line}"));
    }
}
