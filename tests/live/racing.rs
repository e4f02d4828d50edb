//! Our messages and task edits against the client's own. The planner empties its inbox while we fill
//! it; the lead writes to the builder's inbox, and to a task, while we do.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde_json::json;

use crate::rig::{Rig, tool};
use crate::support::{PATIENCE, column};

crate::on_clients! {
    planning: false;
    we_lose_and_double_nothing_and_the_client_never_fails_on_our_lock: IN_PROCESS, TMUX;
}

const THEIR_REPLIES: usize = 15;
const PAIRS_IN_A_REPLY: usize = 5;
const OURS_IN_A_LANE: usize = 70;

fn we_lose_and_double_nothing_and_the_client_never_fails_on_our_lock(rig: &Rig) {
    let theirs = THEIR_REPLIES * PAIRS_IN_A_REPLY;
    let pair = |number: usize| {
        let message =
            json!({"to": "builder", "message": format!("theirs-{number}."), "summary": "race"});
        let update = json!({"taskId": "2", "metadata": {format!("mark{number}"): true}});
        [tool("SendMessage", &message), tool("TaskUpdate", &update)]
    };
    let reply =
        |first| json!({"multi": Vec::from_iter((first..first + PAIRS_IN_A_REPLY).flat_map(pair))});
    let last = tool("Bash", &json!({"command": "touch allowed-end"}));
    rig.play(
        "team-lead",
        &Vec::from_iter(
            (0..theirs)
                .step_by(PAIRS_IN_A_REPLY)
                .map(reply)
                .chain([last]),
        ),
    );

    let (started, is_racing) = (Instant::now(), || {
        !rig.home.project.join("allowed-end").exists()
    });
    let raced = AtomicUsize::new(0);
    // Goes on for as long as the client does, and gives how many it wrote.
    let lane = |stem: &str| {
        let write = |number: usize| {
            assert!(
                !is_racing() || started.elapsed() < 10 * PATIENCE,
                "the lead never finished"
            );
            match stem {
                // Each edit is refused unless the one before it is still in the file.
                "task" => rig
                    .home
                    .run(&["task", "2", ["--block-on", "--unblock"][number % 2], "1"])
                    .ok(),
                _ => rig
                    .home
                    .run(&["send", stem, &format!("{stem}-{number}.")])
                    .ok(),
            };
            raced.fetch_add(is_racing().into(), Ordering::Relaxed);
        };
        (0..)
            .take_while(|&number| number < OURS_IN_A_LANE || is_racing())
            .map(write)
            .count()
    };
    let [to_planner, to_builder, edits] = std::thread::scope(|threads| {
        ["planner", "builder", "task"]
            .map(|stem| threads.spawn(move || lane(stem)))
            .map(|lane| lane.join().unwrap())
    });
    println!(
        "{} writes of ours, {raced:?} of them during the client's {}",
        to_planner + to_builder + edits,
        2 * theirs
    );

    // How often each of the numbered messages reached a member.
    let deliveries = |member: &str, stem: &str, count: usize| {
        rig.home.run(&["send", member, "That was all."]).ok();
        rig.wait_seen(member, "That was all.");
        let heard = rig.last_request(member);
        Vec::from_iter((0..count).map(|number| heard.matches(&format!("{stem}-{number}.")).count()))
    };
    assert_eq!(
        deliveries("planner", "planner", to_planner),
        vec![1; to_planner]
    );
    // The lead and the builder replace that inbox under each other. With nobody else writing, too,
    // that now and then repeats a delivery or fails a message, for a file that seemed to be missing.
    assert!(!deliveries("builder", "builder", to_builder).contains(&0));
    let log = rig.lead_log();
    let failures = Vec::from_iter(
        log.lines()
            .filter(|line| line.contains("Failed to write to inbox for builder")),
    );
    assert!(
        failures.len() <= 1 && failures.iter().all(|line| line.contains("ENOENT")),
        "{failures:?}"
    );
    let lost = deliveries("builder", "theirs", theirs)
        .into_iter()
        .filter(|&times| times == 0);
    assert_eq!(lost.count(), failures.len());
    let task = rig.task(2);
    assert!(
        (0..theirs).all(|number| task["metadata"][format!("mark{number}")] == true),
        "{task}"
    );
    assert!(!column(&rig.home.log(&[]), "mark").contains(&"failed".to_owned()));
}
