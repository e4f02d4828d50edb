//! Waves, against their definition and on the screen.

use std::sync::Arc;

use proptest::prelude::RngExt;
use wavedeck::insight::task_graph;
use wavedeck::model::{Digest, PartId, Task, TaskStatus};

use crate::odd_input::seeded;
use crate::support::team::Team;
use crate::support::{Home, column};

#[test]
fn a_gate_closes_its_wave_and_a_new_task_leaves_the_header_where_it_is() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "GATE: human review", "completed", None, &["1"]);
    team.task(3, "Ship it", "in_progress", Some("api"), &["2"]);
    assert_eq!(column(&home.status()["tasks"], "wave"), ["1", "1", "2"]);
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for_line(&["wave 2 of 2", "1/2 done"]);

    team.task(4, "An afterthought", "pending", None, &[]);
    dashboard.wait_for_line(&["wave 2 of 2", "1/3 done"]);
}

#[test]
fn a_wave_is_what_is_declared_or_one_past_the_blockers_outside_its_cycle() {
    for seed in 0..500 {
        let mut random = seeded(seed);
        let count = random.random_range(1..14);
        // One id in reach is no task's.
        let blockers = Vec::from_iter((0..count).map(|_| {
            Vec::from_iter((0..random.random_range(0..3)).map(|_| random.random_range(0..=count)))
        }));
        let mut tasks = Vec::from_iter(blockers.iter().enumerate().map(
            |(id, blockers): (_, &Vec<usize>)| {
                let status = if random.random() {
                    TaskStatus::Pending
                } else {
                    TaskStatus::Completed
                };
                Arc::new(Task {
                    blocked_by: blockers.iter().map(|id| id.to_string().into()).collect(),
                    wave: random.random_bool(0.15).then(|| random.random_range(0..6)),
                    ..Task::new(
                        id.to_string().into(),
                        PartId(Digest(0)),
                        "Work".into(),
                        status,
                    )
                })
            },
        ));
        tasks.rotate_left(random.random_range(0..count));
        let graph = task_graph(tasks);

        let existing = |task: usize| {
            blockers[task]
                .iter()
                .copied()
                .filter(|&blocker| blocker < count)
        };
        let mut reach = Vec::from_iter((0..count).map(|task| 1_u32 << task));
        for task in (0..count).cycle().take(count * count) {
            reach[task] = existing(task).fold(reach[task], |all, blocker| all | reach[blocker]);
        }
        for (task, placed) in graph.tasks.iter().enumerate() {
            let is_in_cycle = |other: &usize| reach[*other] == reach[task];
            let outside = (0..count)
                .filter(is_in_cycle)
                .flat_map(existing)
                .filter(|other| !is_in_cycle(other));
            let depth = outside
                .map(|blocker| graph.tasks[blocker].wave + 1)
                .max()
                .unwrap_or(1);
            assert_eq!(
                placed.wave,
                placed.task.wave.unwrap_or(depth),
                "seed {seed}, task {task}"
            );
            let is_held_up = existing(task).any(|blocker| graph.tasks[blocker].status.is_open());
            assert_eq!(
                placed.status == TaskStatus::Blocked,
                is_held_up && placed.status.is_open(),
                "seed {seed}"
            );
        }
        assert_eq!(
            graph.waves.iter().map(|wave| wave.total).sum::<usize>(),
            count,
            "seed {seed}"
        );
    }
}
