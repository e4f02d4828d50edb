//! Times that have no zone, or that cannot be read.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::team::Team;
use crate::support::{Home, Ran, append, column, write};

/// Zones as POSIX rules, which need no zone database on the machine.
const TOKYO: &str = "JST-9";
const PHOENIX: &str = "MST7";
const NEW_YORK: &str = "EST5EDT,M3.2.0,M11.1.0";

fn home_with_block_at(time: &str) -> Home {
    let home = Home::new();
    let block = json!({"ts": time, "from": "api", "to": "team-lead", "type": "blocked", "story": "US-1", "text": "No key"});
    append(&home.bus(), &format!("{block}\n"));
    home
}

fn run_in(zone: &str, home: &Home, args: &[&str]) -> Value {
    let output = Ran::of(home.command(args).env("TZ", zone)).ok();
    serde_json::from_str(&output).unwrap()
}

#[test]
fn a_time_with_no_zone_is_local() {
    const BARE: &str = "%Y-%m-%dT%H:%M:%S";
    for (zone, hours_east, seconds_ago, format, requests) in [
        (TOKYO, 9, 3600, BARE, 1),
        (PHOENIX, -7, 5, BARE, 0),
        ("UTC0", 0, 7200, "%a %b %e %H:%M:%S UTC %Y", 1),
    ] {
        let wall_time = Utc::now() + TimeDelta::seconds(hours_east * 3600 - seconds_ago);
        let home = home_with_block_at(&wall_time.format(format).to_string());
        let team = &run_in(zone, &home, &["status", "--json"])["teams"][0];
        assert_eq!(column(&team["requests"], "id").len(), requests, "{zone}");
        assert_eq!(team["problems"], json!([]), "{zone}");
    }
}

#[test]
fn a_local_time_has_the_offset_of_its_own_day() {
    for (written, utc) in [
        ("2026-01-15 12:00", "2026-01-15T17:00:00.000Z"),
        ("2026-07-15 12:00", "2026-07-15T16:00:00.000Z"),
        // Clocks skip this time.
        ("2026-03-08 02:30", "2026-03-08T07:30:00.000Z"),
        // Clocks show this time twice, and only a zone's name can say that it is the second.
        ("2026-11-01 01:30", "2026-11-01T05:30:00.000Z"),
        ("Sun Nov  1 01:30:00 EST 2026", "2026-11-01T06:30:00.000Z"),
    ] {
        let message = run_in(NEW_YORK, &home_with_block_at(written), &["log", "--json"]);
        assert_eq!(message["time"], utc, "{written}");
    }
}

#[test]
fn a_record_with_an_unreadable_time_is_shown_and_listed_as_a_problem() {
    let home = home_with_block_at("01/02/2026 10:05");
    let status = home.status();
    let problems = status["problems"].to_string();
    assert!(problems.contains("01/02/2026 10:05"), "{problems}");
    assert_eq!(column(&status["problems"], "line"), ["1"]);
    assert_eq!(
        column(&status["requests"], "title"),
        ["Blocked on US-1: No key"]
    );
    assert_eq!(column(&home.log(&[]), "text"), ["blocked US-1: No key"]);
}

#[test]
fn a_story_with_an_unreadable_time_is_shown_and_listed_as_a_problem() {
    let home = Home::new();
    let story = json!({"title": "Cart", "started_at": "last week", "completed": false});
    let status_file = home.project.join("docs/09-agents/status.json");
    write(
        &status_file,
        json!({"stories": {"US-1": story}}).to_string(),
    );
    let status = home.status();
    assert_eq!(column(&status["tasks"], "title"), ["Cart"]);
    assert_eq!(column(&status["problems"], "line").len(), 1);
    assert!(status["problems"].to_string().contains("last week"));
}

#[test]
fn mail_with_an_unreadable_time_is_shown_and_listed_as_a_problem() {
    let home = Home::new();
    let team = Team::new(&home);
    let entry = json!({"from": "api", "text": "Hello", "timestamp": "$(date)", "read": false});
    write(&team.inbox("team-lead"), json!([entry]).to_string());
    assert_eq!(column(&home.log(&[]), "text"), ["Hello"]);
    assert!(home.status()["problems"].to_string().contains("$(date)"));
}

#[test]
fn a_transcript_row_whose_time_cannot_be_read_is_listed_and_still_counts() {
    let home = Home::new();
    let team = Team::new(&home);
    team.hear("team-lead", "api", "Start.");
    let message = json!({"content": "Done.", "usage": {"output_tokens": 7}});
    let row = json!({"type": "assistant", "timestamp": "teatime", "message": message});
    crate::support::append(&team.transcript("api"), &format!("{row}\n"));

    let status = home.status();
    assert_eq!(status["problems"][0]["line"], 2);
    assert_eq!(status["members"][1]["tokens"]["output"], 7);
}
