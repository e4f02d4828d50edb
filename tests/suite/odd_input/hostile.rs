//! No escape, control or bidi character from any field reaches a terminal.

use std::ops::Range;

use serde_json::json;

use super::every_format::{File, NESTED, populate};
use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::{NAME, SESSION, Team};
use crate::support::{Home, REVIEW_ON, column, write};

/// It sets the clipboard, asks for reports, rubs out and reorders. Markdown would decode its end.
const HOSTILE: &str = "\x1b]52;c;aGk=\x07\x1b[6n\u{9b}2J\x08\x7f\u{202e}\u{2066}&#27;[5n&#x202e;";
const SHOWN: &str = "U+001B";
const READERS: [&[&str]; 9] = [
    &["status"],
    &["status", "--json"],
    &["status", "--short"],
    &["log"],
    &["log", "--json"],
    &["history"],
    &["history", "--json"],
    &["report"],
    &["doctor"],
];
/// Values without which the rest of their record would not be shown.
const KEYWORDS: &str = "assistant user text tool_use waiting in_progress pending completed done todo doing blocked \
    running failed disputed plan_proposal question human validation rejected task_assignment task_completed delegation \
    review panel dispute fail block docs library NEEDS_REVISION SUBMITTED FAIL PASS forced_validation";

#[track_caller]
fn assert_harmless(what: &str, output: &str, own: &[char]) {
    let is_hidden =
        |c: char| (c.is_control() || "\u{202e}\u{2066}".contains(c)) && !own.contains(&c);
    let found = ["\x1b]52;c;aGk", "\x1b[6n", "\x1b[5n"]
        .iter()
        .find_map(|escape| output.find(escape));
    if let Some(at) = found.or(output.find(is_hidden)) {
        panic!(
            "{what} printed {:?}",
            &output[output.floor_char_boundary(at.saturating_sub(80))
                ..output.ceil_char_boundary(at + 40)]
        );
    }
}

#[track_caller]
fn run(home: &Home, args: &[&str]) -> String {
    let ran = home.run(args);
    assert!(ran.code <= 2, "{args:?}: {}", ran.err);
    let output = ran.out + &ran.err;
    assert_harmless(&format!("{args:?}"), &output, &['\n', '\t']);
    output
}

fn plant(file: &File, is_chosen: impl Fn(&Range<usize>, &str) -> bool) {
    let mut text = file.text.clone();
    for field in file.fields().into_iter().rev() {
        let value = file.value(&field);
        let is_number = text.as_bytes()[field.start].is_ascii_digit() && !file.is("md");
        if !is_number && is_chosen(&field, &value) {
            let inner = if value.starts_with('{') {
                file.encode(HOSTILE)
            } else {
                HOSTILE.to_owned()
            };
            let planted = if value.contains(NESTED) {
                value.replace(NESTED, inner.trim_matches('"'))
            } else {
                value + HOSTILE
            };
            text.replace_range(field, &file.encode(&planted));
        }
    }
    file.save(&text);
}

fn is_free_text(value: &str) -> bool {
    let is_label = value.starts_with(['/', '~', '`', '*'])
        || (value.starts_with("##") && !value.contains(':'));
    let is_link = [NAME, SESSION, "team-lead"]
        .iter()
        .any(|link| value.contains(link));
    let is_keyword = KEYWORDS.split_whitespace().any(|word| word == value);
    value.contains(NESTED)
        || !(is_label || is_link || is_keyword || value.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Opens every row of every pane, and every other view, of the team on screen.
fn tour(dashboard: &mut Pty) {
    for pane in 1..=6 {
        dashboard.step(&format!("{ESC}{ESC}{ESC}{pane}zg"));
        let mut last = dashboard.step(ENTER);
        for _ in 0..60 {
            let screen = dashboard.step(&format!("{ESC}j{ENTER}"));
            if std::mem::replace(&mut last, screen.clone()) == screen {
                break;
            }
        }
    }
    for keys in [
        "v", "T", "i", "n", "t", ":", "?", "5jm", "5Gs", "5Gx", "S", "R", "3go", "3gb", "3gy",
        "4ga",
    ] {
        dashboard.step(&format!("{ESC}{ESC}{ESC}{keys}"));
    }
}

#[test]
fn every_field_of_every_source_stays_text_in_every_view_and_command() {
    let home = Home::new();
    home.configure("notify: {bell: false}");
    let files = populate(&home);
    for file in files.iter() {
        plant(file, |_, value| is_free_text(value));
    }
    write(
        &home
            .claude
            .join(format!("teams/{NAME}/inboxes/{HOSTILE}.json")),
        HOSTILE,
    );
    let teams = column(&home.teams(&[]), "name");

    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for(REVIEW_ON);
    for team in 0..teams.len() {
        dashboard.step(&format!("{ESC}{ESC}{ESC}t"));
        dashboard.step(&format!("\x1b[H{}{ENTER}", "\x1b[B".repeat(team)));
        tour(&mut dashboard);
    }
    assert!(dashboard.bytes().matches(SHOWN).count() > 100);
    assert_harmless("the dashboard", &dashboard.bytes(), &['\x1b']);
    dashboard.press(&format!("{ESC}{ESC}{ESC}"));
    dashboard.quit();

    for args in READERS {
        let is_brief = args[0] == "history" || args.contains(&"--short");
        assert!(run(&home, args).contains(SHOWN) || is_brief, "{args:?}");
    }
    for file in files.iter() {
        plant(file, |_, value| !value.starts_with(['/', '~']));
    }
    for args in READERS.iter() {
        _ = run(&home, args);
    }
}

#[test]
#[ignore = "long"]
fn long_each_field_alone_stays_text() {
    let home = Home::new();
    for file in populate(&home) {
        for chosen in file.fields() {
            plant(&file, |field, _| *field == chosen);
            for args in [
                &["status"][..],
                &["status", "--json"],
                &["log"],
                &["report"],
            ] {
                run(&home, args);
            }
        }
        file.save(&file.text);
    }
}

#[test]
fn the_title_the_notification_a_held_request_and_a_paste_stay_text() {
    let home = Home::new();
    home.configure("notify: {bell: false}");
    let team = Team::new(&home);
    team.edit_config(|config| config["name"] = json!(format!("shop{HOSTILE}")));
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("Needs you");
    dashboard.wait_for("shop<U+001B>");
    let _hook = team.propose("api", &format!("# Cart{HOSTILE}\n\n{HOSTILE}"));
    dashboard.wait_for("PLAN");
    dashboard.step(ENTER);
    dashboard.step(&format!("{ESC}M\x1b[200~pasted{HOSTILE}\x1b[201~"));
    dashboard.wait_for("pasted");

    let bytes = dashboard.bytes();
    assert!(
        bytes.contains("wavedeck - shop<U+001B>")
            && bytes.contains("\x1b]9;wavedeck, shop<U+001B>")
    );
    assert_harmless("the dashboard", &bytes, &['\x1b']);
    assert!(run(&home, &["history"]).contains(SHOWN));
}

#[test]
fn errors_and_the_names_of_folders_stay_text() {
    let scratch = Home::new();
    let home = Home::at(&scratch.path.join(HOSTILE), HOSTILE);
    std::fs::create_dir_all(&home.project).unwrap();
    for args in READERS.iter() {
        _ = run(&home, args);
    }
    populate(&home);
    for args in READERS.iter() {
        _ = run(&home, args);
    }
    for args in [
        &["status", HOSTILE][..],
        &["status", "--team", HOSTILE],
        &["send", HOSTILE, "hi"],
        &["decide", HOSTILE, "approve"],
        &["task", HOSTILE, "--reopen"],
        &["hold", HOSTILE],
        &["shutdown", HOSTILE],
        &["setup", "--project"],
    ] {
        assert!(run(&home, args).contains(SHOWN), "{args:?}");
    }
    home.configure(&format!("{}: 1", json!(HOSTILE)));
    assert!(run(&home, &["status"]).contains("config.yaml"));
}
