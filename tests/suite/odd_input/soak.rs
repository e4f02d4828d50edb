//! A churning team under a real dashboard.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use super::memory;
use crate::support::team::{Team, now};
use crate::support::{Home, append, column, write};

const TASKS: u32 = 10;
const GUESTS: [&str; 3] = ["qa", "db", "docs"];
/// What a message that must stay searchable may cost, and what the allocator may keep besides.
const PER_MESSAGE: u64 = 600;
const SLACK: u64 = 4 << 20;

fn churn(team: &Team, round: u32) {
    let (home, id) = (team.home, round % TASKS + 1);
    let status = ["pending", "in_progress", "completed"][round as usize % 3];
    if round.is_multiple_of(97) {
        // Mail that reaches no transcript is known to a fresh process only while it is among the newest.
        team.deliver("api");
        let tasks = team.task_file(1).with_file_name("");
        for folder in [tasks, team.folder.join("inboxes")] {
            _ = fs::remove_dir_all(folder);
        }
        for id in 1..=TASKS {
            team.task(id, &format!("Job {id} anew"), "pending", None, &[]);
        }
    }
    team.task(
        id,
        &format!("Job {id} round {round}"),
        status,
        Some("api"),
        &[(id / 2).to_string().as_str()][..usize::from(id > 1)],
    );

    team.post("ui", "api", &format!("Note {round}"));
    if round.is_multiple_of(3) {
        team.deliver("api");
    }
    let call = json!(format!("call-{round}"));
    team.begin_call(
        "ui",
        &call,
        "Edit",
        &json!({"file_path": format!("src/{id}.rs"), "new_string": "x".repeat(2000)}),
    );
    team.transcribe(
        "ui",
        "user",
        &json!({"content": [{"type": "tool_result", "tool_use_id": call}]}),
    );

    if round.is_multiple_of(41) {
        let guest = GUESTS[round as usize % GUESTS.len()];
        team.edit_config(|config| {
            let members = config["members"].as_array_mut().unwrap();
            members.truncate(3);
            members.push(json!({"name": guest, "backendType": "in-process"}));
        });
        team.hear("team-lead", guest, &format!("Welcome {round}"));
    }
    let record = json!({"at": now(), "from": "api", "to": "ui", "text": format!("Bus {round}")});
    append(&home.bus(), &format!("{record}\n").repeat(5));
    if round.is_multiple_of(200) {
        write(&home.bus(), format!("{record}\n"));
    }
}

#[test]
#[ignore = "long"]
fn soak() {
    let minutes =
        std::env::var("WAVEDECK_SOAK_MINUTES").map_or(30.0, |minutes| minutes.parse().unwrap());
    let length = Duration::from_secs_f64(minutes * 60.0);
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let pid = dashboard.pid();
    // The least of several looks leaves out the files that are open only for a read.
    let descriptors = || {
        (0..200)
            .map(|_| fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count())
            .min()
            .unwrap()
    };

    let (started, mut round, mut warm) = (Instant::now(), 0, None);
    while started.elapsed() < length {
        round += 1;
        churn(&team, round);
        dashboard.wait_for(&format!("round {round} "));
        // This sets the team's pace; nothing waits on it.
        std::thread::sleep(Duration::from_millis(20));
        if warm.is_none() && started.elapsed() > length / 4 {
            warm = Some((round, memory(pid, "RssAnon"), descriptors()));
        }
    }
    let (first, memory_before, descriptors_before) = warm.unwrap();
    let (memory_after, descriptors_after) = (memory(pid, "RssAnon"), descriptors());
    println!(
        "rounds {first} to {round}: {memory_before} to {memory_after} bytes, {descriptors_before} to {descriptors_after} descriptors"
    );
    assert!(memory_after <= memory_before + SLACK + PER_MESSAGE * u64::from(round - first));
    assert!(descriptors_after <= descriptors_before + 2);

    let status = home.status();
    assert_eq!(status["problems"], json!([]));
    dashboard.press("3z");
    for task in status["tasks"].as_array().unwrap() {
        dashboard.wait_for_line(&[
            task["title"].as_str().unwrap(),
            &task["status"].as_str().unwrap().replace('_', " "),
        ]);
    }
    let done = column(&status["tasks"], "status")
        .iter()
        .filter(|status| *status == "completed")
        .count();
    dashboard.wait_for(&format!(
        "{done}/{} done",
        status["tasks"].as_array().unwrap().len()
    ));
    dashboard.press("z5z");
    for (name, state) in column(&status["members"], "name")
        .iter()
        .zip(column(&status["members"], "state"))
    {
        dashboard.wait_for_line(&[name, &state]);
    }
    dashboard.press("z6z");
    dashboard.wait_for(&format!("─ {} ", status["message_count"]));
}
