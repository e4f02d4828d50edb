//! SIGKILL at seeded moments during decisions.

use std::time::{Duration, Instant, SystemTime};

use rustix::process::Signal;
use serde_json::{Value, json};
use wavedeck::model::Digest;

use super::*;
use crate::support::team::Team;
use crate::support::{column, read_json, signal};

/// The age at which the client takes a lock over.
const CLIENTS_LIMIT: Duration = Duration::from_secs(10);

/// Runs a command, and kills it or `other` at a moment that is aimed at its writes.
/// Says whether it reported success.
struct Killer {
    /// Drifts towards the moment at which about a third of commands have finished.
    aim: Duration,
    round: u32,
    cut_short: u32,
}

impl Killer {
    fn run(&mut self, home: &Home, args: &[&str], other: Option<u32>) -> bool {
        self.round += 1;
        let share = 50 + Digest::of(["seed", &self.round.to_string()]).0 % 60;
        let command = start(home, args);
        std::thread::sleep(self.aim * share as u32 / 100);
        signal(other.unwrap_or(command.id()), Signal::KILL);
        let output = command.wait_with_output().unwrap();
        if other.is_none() {
            let was_cut_short = output.status.code().is_none();
            assert!(was_cut_short || output.status.success(), "{output:?}");
            self.cut_short += u32::from(was_cut_short);
            self.aim = self.aim * if was_cut_short { 105 } else { 85 } / 100;
        }
        !output.stdout.is_empty()
    }
}

/// A killed holder cannot keep its lock fresh, so the client's limit is reached by making it older.
fn outlive_locks(home: &Home) -> usize {
    let locks = Vec::from_iter(
        litter(&home.claude)
            .into_iter()
            .filter(|path| path.is_dir()),
    );
    for lock in locks.iter().map(|lock| fs::File::open(lock).unwrap()) {
        assert!(lock.metadata().unwrap().modified().unwrap() <= SystemTime::now());
        lock.set_modified(SystemTime::now() - CLIENTS_LIMIT)
            .unwrap();
    }
    locks.len()
}

fn during_decisions(rounds: usize) {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Work", "pending", None, &[]);
    home.supervise().crash();
    let started = Instant::now();
    home.run(&["send", "api", "first"]).ok();
    let mut killer = Killer {
        aim: started.elapsed(),
        round: 0,
        cut_short: 0,
    };
    let (mut reported, mut locks) = (Vec::new(), 0);

    for round in 0..rounds {
        let note = format!("round {round}.");
        let was_reported = match round % 5 {
            0 => killer.run(&home, &["send", "api", &note], None),
            1 => {
                team.task(2, "GATE-1: Review", "pending", None, &[]);
                let was_reported =
                    killer.run(&home, &["decide", "gate-1", "pass", "--note", &note], None);
                let gate = read_json(&team.task_file(2));
                let is_passed = gate["status"] == "completed";
                assert_eq!(is_passed, gate["metadata"]["wavedeck"]["note"] == *note);
                assert!(is_passed || !was_reported);
                was_reported
            }
            kind => {
                let mut hook = team.propose("api", &note);
                let request = home.held(&note);
                let choice = if kind == 2 { "approve" } else { "reject" };
                let args = [
                    "decide",
                    request["id"].as_str().unwrap(),
                    choice,
                    "--note",
                    &note,
                ];
                let was_reported = killer.run(&home, &args, (kind == 4).then(|| hook.child.id()));
                if kind == 4 {
                    hook.child.wait().unwrap();
                    let printed =
                        std::io::read_to_string(hook.child.stdout.take().unwrap()).unwrap();
                    assert!(!printed.contains("allow"), "{printed}");
                } else {
                    // Either the answer is whole and stands, or the plan still waits for another.
                    let was_open = home.decide(&request, &["reject", "--note", "again"]).code == 0;
                    let verdict = hook.verdict();
                    assert!(!(was_open && was_reported));
                    assert!(
                        verdict.contains(if was_open { "again" } else { &note }),
                        "{verdict}"
                    );
                    assert_eq!(
                        verdict.starts_with("allow"),
                        choice == "approve" && !was_open
                    );
                }
                let edit = team
                    .call("api", "Edit", &json!({"file_path": "a.rs"}))
                    .verdict();
                assert!(choice == "approve" || edit.starts_with("deny"), "{edit}");
                was_reported
            }
        };
        if was_reported {
            reported.push(note);
        }
        locks += outlive_locks(&home);
        for file in tree(&home.claude)
            .iter()
            .filter(|path| path.extension().is_some_and(|end| end == "json"))
        {
            assert!(
                serde_json::from_slice::<Value>(&fs::read(file).unwrap()).is_ok(),
                "{file:?} is torn"
            );
        }
    }

    home.run(&["send", "all", "last"]).ok();
    home.run(&["task", "2", "--owner", "ui"]).ok();
    assert!(!litter(&home.claude).iter().any(|path| path.is_dir()));
    assert_eq!(home.status()["problems"], json!([]));
    assert_eq!(home.journal_rows("PRAGMA integrity_check"), ["ok"]);
    let kept = home.journal_rows("SELECT note FROM decisions");
    assert!(
        reported.iter().all(|note| kept.contains(note)),
        "{reported:?} {kept:?}"
    );
    let mail = team.mail_texts("api");
    for note in (0..rounds)
        .step_by(5)
        .map(|round| format!("round {round}."))
    {
        let copies = mail.iter().filter(|text| **text == note).count();
        assert!(
            copies == 1 || (copies == 0 && !reported.contains(&note)),
            "{copies} of {note}"
        );
    }
    assert!(killer.cut_short > 0);
    let misaddressed_mail = litter(&home.path).len();
    println!(
        "{rounds} kills, {} commands cut short, {locks} locks and {misaddressed_mail} temporary files left",
        killer.cut_short
    );
}

#[test]
fn a_kill_tears_no_file_and_approves_nothing() {
    during_decisions(20);
}

#[test]
#[ignore = "long"]
fn long_a_kill_tears_no_file_and_approves_nothing() {
    during_decisions(400);
}

#[test]
fn an_answer_that_a_killed_hook_never_passed_on_has_failed() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = home.supervise();
    let mut hook = team.propose("api", PLAN);
    let request = home.held("Add the endpoint");
    signal(hook.child.id(), Signal::STOP);
    home.decide(&request, &["reject", "--note", "add tests"])
        .ok();
    hook.child.kill().unwrap();
    hook.child.wait().unwrap();

    team.conclude("api", &hook, Some("the hook failed"));
    assert_eq!(
        column(&home.log(&["--grep", "add tests"]), "mark"),
        ["failed"]
    );
    dashboard.wait_for_line(&["rejected the plan", "failed"]);
}
