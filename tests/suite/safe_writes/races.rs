//! Several wavedeck processes against a writer that keeps to the other program's lock.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::*;
use crate::support::team::{Team, texts_of};
use crate::support::{append, column, read_json, write};

const LANES: usize = 4;

/// Runs `ours` for each number below `count`, in lanes, while `theirs` runs again and again.
/// Gives how often `theirs` ran.
fn race(count: usize, ours: impl Fn(usize) + Sync, mut theirs: impl FnMut(usize) + Send) -> usize {
    let is_over = AtomicBool::new(false);
    thread::scope(|threads| {
        let rival = threads.spawn(|| {
            let turns = (0..).take_while(|_| !is_over.load(Ordering::Relaxed));
            turns
                .map(&mut theirs)
                .inspect(|()| thread::sleep(Duration::from_millis(5)))
                .count()
        });
        let ours = &ours;
        let lane = |first| {
            threads.spawn(move || {
                for number in (first..count).step_by(LANES) {
                    ours(number);
                }
            })
        };
        let outcomes = Vec::from_iter(
            Vec::from_iter((0..LANES).map(lane))
                .into_iter()
                .map(|lane| lane.join()),
        );
        is_over.store(true, Ordering::Relaxed);
        for outcome in outcomes {
            outcome.unwrap();
        }
        let turns = rival.join().unwrap();
        println!("{count} of our commands raced {turns} turns of theirs");
        turns
    })
}

fn change_json(path: &Path, change: impl FnOnce(&mut Value)) {
    let (mut value, staged) = (read_json(path), path.with_added_extension("tmp.theirs"));
    change(&mut value);
    write(&staged, value.to_string());
    fs::rename(staged, path).unwrap();
}

/// The client gives up after 10 retries on an inbox, and 30 on a task.
fn as_client(path: &Path, retries: usize, change: impl FnOnce(&mut Value)) {
    let lock = path.with_added_extension("lock");
    let mut pauses = [5, 10, 20, 40, 80]
        .into_iter()
        .chain(std::iter::repeat(100))
        .take(retries);
    while fs::create_dir(&lock).is_err() {
        thread::sleep(Duration::from_millis(
            pauses.next().expect("the client gave up on our lock"),
        ));
    }
    change_json(path, change);
    fs::remove_dir(lock).unwrap();
}

fn numbered(stem: &str, numbers: impl Iterator<Item = usize>) -> Vec<String> {
    numbers.map(|number| format!("{stem}{number}")).collect()
}

/// Half are messages to one inbox, and half add a blocker to one of a few tasks.
fn against_the_client(count: usize) {
    let home = Home::new();
    let team = Team::new(&home);
    let tasks = (count / 2).isqrt() + 1;
    let ends = |number: usize| (number / 2 % tasks, tasks + number / 2 / tasks);
    for id in 0..2 * tasks {
        team.task(id as u32, "Work", "pending", None, &[]);
    }
    write(&team.inbox("api"), "[]");

    let ours = |number: usize| {
        let (task, blocker) = ends(number);
        _ = match number % 2 {
            0 => home.run(&["send", "api", &format!("ours {number}")]).ok(),
            _ => home
                .run(&[
                    "task",
                    &task.to_string(),
                    "--block-on",
                    &blocker.to_string(),
                ])
                .ok(),
        }
    };
    let mut delivered = Vec::new();
    let turns = race(count, ours, |turn| {
        as_client(&team.inbox("api"), 10, |inbox| {
            let entries = inbox.as_array_mut().unwrap();
            entries.push(json!({"from": "ui", "text": format!("theirs {turn}")}));
            if turn % 10 == 0 {
                delivered.append(entries);
            }
        });
        as_client(&team.task_file((turn % (2 * tasks)) as u32), 30, |task| {
            task["metadata"]["turns"] = json!(task["metadata"]["turns"].as_u64().unwrap_or(0) + 1)
        });
    });

    let mail = [texts_of(&delivered.into()), team.mail_texts("api")].concat();
    let sent = [
        numbered("ours ", (0..count).step_by(2)),
        numbered("theirs ", 0..turns),
    ]
    .concat();
    assert_eq!(sorted(mail), sorted(sent));
    let files = Vec::from_iter((0..2 * tasks).map(|id| read_json(&team.task_file(id as u32))));
    let times = |task: usize, key: &str, other: usize| {
        files[task][key]
            .as_array()
            .unwrap()
            .iter()
            .filter(|id| **id == json!(other.to_string()))
            .count()
    };
    for (task, blocker) in (1..count).step_by(2).map(ends) {
        assert_eq!(
            [
                times(task, "blockedBy", blocker),
                times(blocker, "blocks", task)
            ],
            [1, 1]
        );
    }
    assert_eq!(
        files
            .iter()
            .filter_map(|task| task["metadata"]["turns"].as_u64())
            .sum::<u64>(),
        turns as u64
    );
    assert_eq!(
        home.journal_rows(
            "SELECT summary FROM decisions WHERE note LIKE 'ours%' OR summary LIKE 'made%'"
        )
        .len(),
        count
    );
    assert_eq!(litter(&home.claude), [""; 0].map(PathBuf::from));
}

#[test]
fn messages_and_task_edits_race_the_client() {
    against_the_client(60);
}

#[test]
#[ignore = "long"]
fn long_messages_and_task_edits_race_the_client() {
    against_the_client(2_000);
}

/// Half are lines on the bus, and half add a blocker to one of a few stories.
fn against_agileflow(count: usize) {
    let home = Home::new();
    let status = home.project.join("docs/09-agents/status.json");
    let stories = (count / 2).isqrt() + 1;
    let ends = |number: usize| {
        [number / 2 % stories, stories + number / 2 / stories].map(|id| format!("US-{id}"))
    };
    let all = numbered("US-", 0..2 * stories)
        .into_iter()
        .map(|id| (id, json!({"status": "ready"})));
    write(
        &status,
        json!({"stories": Value::from_iter(all), "turns": 0}).to_string(),
    );
    let line = |text: &str| {
        format!(
            "{}\n",
            json!({"from": "api", "type": "status", "text": text})
        )
    };
    append(&home.bus(), &line("hello"));

    let ours = |number: usize| {
        let [story, blocker] = ends(number);
        _ = match number % 2 {
            0 => home.run(&["send", "api", &format!("ours {number}")]).ok(),
            _ => home.run(&["task", &story, "--block-on", &blocker]).ok(),
        }
    };
    let lock = status.with_added_extension("lock");
    let turns = race(count, ours, |turn| {
        eventually("AgileFlow's lock", || fs::File::create_new(&lock).ok());
        write(&lock, format!("{}\n", std::process::id()));
        change_json(&status, |status| {
            status["turns"] = json!(status["turns"].as_u64().unwrap() + 1)
        });
        fs::remove_file(&lock).unwrap();
        append(&home.bus(), &line(&format!("theirs {turn}")));
    });

    let bus = fs::read_to_string(home.bus()).unwrap();
    let records = bus.lines().skip(1).filter(|line| !line.is_empty());
    let records: Value = records
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect();
    let sent = [
        numbered("ours ", (0..count).step_by(2)),
        numbered("theirs ", 0..turns),
    ]
    .concat();
    assert_eq!(sorted(column(&records, "text")), sorted(sent));
    let status = read_json(&status);
    assert_eq!(status["turns"], turns);
    for [story, blocker] in (1..count).step_by(2).map(ends) {
        assert_eq!(
            status["stories"][story]
                .to_string()
                .matches(&format!("\"{blocker}\""))
                .count(),
            1
        );
    }
    assert_eq!(litter(&home.project), [""; 0].map(PathBuf::from));
}

#[test]
fn story_edits_and_bus_lines_race_agileflow() {
    against_agileflow(60);
}

#[test]
#[ignore = "long"]
fn long_story_edits_and_bus_lines_race_agileflow() {
    against_agileflow(2_000);
}

#[test]
fn many_that_find_a_lock_abandoned_at_once_lose_nothing() {
    let home = Home::new();
    let team = Team::new(&home);
    let lock = team.inbox("api").with_added_extension("lock");
    fs::create_dir_all(&lock).unwrap();
    let texts = numbered("text ", 0..6);
    let senders = Vec::from_iter(
        texts
            .iter()
            .map(|text| start(&home, &["send", "api", text])),
    );
    for sender in &senders {
        await_contention(sender);
    }
    fs::File::open(&lock)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    assert!(
        senders
            .into_iter()
            .all(|mut sender| sender.wait().unwrap().success())
    );
    assert_eq!(sorted(team.mail_texts("api")), texts);
}

/// Runs verdicts on a gate that all reach its lock before `meanwhile` runs. Gives those that stood.
fn verdicts<'a>(team: &Team, choices: &[&'a str], meanwhile: impl FnOnce()) -> Vec<&'a str> {
    team.task(1, "GATE-1: Review", "pending", None, &[]);
    let lock = team.task_file(1).with_added_extension("lock");
    fs::create_dir(&lock).unwrap();
    let judge = |&choice| {
        (
            choice,
            start(
                team.home,
                &["decide", "gate-1", choice, "--note", "because"],
            ),
        )
    };
    let judges = Vec::from_iter(choices.iter().map(judge));
    for (_, judge) in judges.iter() {
        await_contention(judge);
    }
    meanwhile();
    fs::remove_dir(&lock).unwrap();
    judges
        .into_iter()
        .filter_map(|(choice, mut judge)| judge.wait().unwrap().success().then_some(choice))
        .collect()
}

#[test]
fn of_several_verdicts_on_a_gate_at_once_one_stands() {
    let home = Home::new();
    let team = Team::new(&home);
    let stood = verdicts(&team, &["pass", "fail", "waive"], || {});
    let written = read_json(&team.task_file(1))["metadata"]["wavedeck"]["verdict"].take();
    assert!(
        stood.len() == 1 && written.as_str().unwrap().starts_with(stood[0]),
        "{stood:?} {written}"
    );
}

#[test]
fn a_verdict_does_not_apply_to_a_gate_that_changed_while_it_waited() {
    let home = Home::new();
    let team = Team::new(&home);
    let stood = verdicts(&team, &["pass"], || {
        team.task(1, "GATE-1: Ship it", "pending", None, &[])
    });
    assert_eq!(
        (stood.len(), &read_json(&team.task_file(1))["status"]),
        (0, &json!("pending"))
    );
}

#[test]
fn a_message_waits_for_a_config_that_is_being_rewritten() {
    let home = Home::new();
    let team = Team::new(&home);
    team.post(
        "api",
        "team-lead",
        &json!({"type": "idle_notification", "from": "api"}).to_string(),
    );
    let whole = fs::read(team.config()).unwrap();
    write(&team.config(), "");
    let sender = start(
        &home,
        &["send", "api", "hello", "--team", crate::support::team::NAME],
    );
    await_contention(&sender);
    write(&team.config(), whole);
    let output = sender.wait_with_output().unwrap();
    assert_eq!(team.mail_texts("api"), ["hello"], "{output:?}");
}

#[test]
fn a_message_does_not_take_an_inbox_from_under_a_client_that_has_it_open() {
    let home = Home::new();
    let team = Team::new(&home);
    team.post("ui", "api", "earlier");
    let opened = fs::File::open(team.inbox("api")).unwrap();
    home.run(&["send", "api", "hello"]).ok();
    assert_eq!(
        texts_of(&serde_json::from_reader(opened).unwrap()),
        ["earlier", "hello"]
    );
}
