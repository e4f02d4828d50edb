//! Waves, against their definition and on the screen.

use std::sync::Arc;

use proptest::prelude::RngExt;
use serde_json::json;
use wavedeck::insight::{next_task_graph, task_graph};
use wavedeck::model::{Digest, PartId, Task, TaskGraph, TaskMap, TaskStatus, id_order};

use crate::odd_input::seeded;
use crate::support::team::{Team, now};
use crate::support::{Home, append, column};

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

#[test]
fn a_graph_that_follows_changes_equals_a_new_one() {
    use TaskStatus::{Completed, Failed, InProgress, Pending};
    const TITLES: [&str; 6] = ["Work", "More", "GATE", "GATE-1", "GATE-2", "Wave 3"];
    for seed in 0..100 {
        let mut random = seeded(seed);
        let mut tasks = std::collections::BTreeMap::<String, Arc<Task>>::new();
        let mut graph = TaskGraph::default();
        for step in 0..100 {
            let [id, other] = [(); 2].map(|()| random.random_range(0..12).to_string());
            let task = tasks.entry(id.clone()).or_insert_with(|| {
                let part = PartId(Digest(0));
                Arc::new(Task::new(id.as_str().into(), part, "Work".into(), Pending))
            });
            let task = Arc::make_mut(task);
            let choice = random.random_range(0..6);
            match random.random_range(0..12) {
                0..3 => task.status = [Completed, Failed, InProgress, Pending][choice % 4],
                3..6 => task.blocked_by.push(other.into()),
                6 => task.title = TITLES[choice].into(),
                7 => task.wave = choice.checked_sub(3).map(|wave| wave as u32),
                8 => task.aliases = vec![other.into()],
                9 => task.marked_gate = choice == 0,
                10 => task.waits_for = (choice == 0).then(|| "a build".into()),
                _ => _ = tasks.remove(&id),
            }
            let all = Vec::from_iter(tasks.values().cloned());
            graph = next_task_graph(&graph, all.clone());
            assert_eq!(graph, task_graph(all), "seed {seed}, step {step}");
            assert_eq!(graph.cycles, cycles_of(&graph), "seed {seed}, step {step}");
        }
    }
}

/// By their definition: the sets of open tasks that reach one another through open tasks.
fn cycles_of(graph: &TaskGraph) -> Vec<Vec<usize>> {
    let reach_of = |node| graph.reach([node], |one| &one.blockers, |one| one.status.is_open());
    let reach = Vec::from_iter(graph.tasks.iter().map(reach_of));
    let mut cycles = Vec::new();
    for task in 0..reach.len() {
        let is_mutual = |other: &usize| reach[task][*other] && reach[*other][task];
        let cycle = Vec::from_iter((0..reach.len()).filter(is_mutual));
        if cycle.first() == Some(&task) {
            cycles.push(cycle);
        }
    }
    cycles
}

#[test]
fn a_map_of_tasks_stays_in_the_order_of_their_ids_and_leaves_its_clones_alone() {
    let ids_in = |map: &TaskMap| Vec::from_iter(map.iter().map(|task| task.id.to_string()));
    for seed in 0..20 {
        let mut random = seeded(seed);
        let mut map = TaskMap::default();
        let mut ids = Vec::<String>::new();
        for _ in 0..200 {
            let stem = ["", "0", "t", "é-", "1a"][random.random_range(0..5)];
            let number =
                ["", "7", "42", "99", "100", "142", "207", "1042"][random.random_range(0..8)];
            let id = format!("{stem}{number}");
            let clone = map.clone();
            let ids_before = ids.clone();
            ids.retain(|other| *other != id);
            if random.random() {
                let part = PartId(Digest(0));
                let task = Task::new(id.as_str().into(), part, "Work".into(), TaskStatus::Pending);
                map.insert(Arc::new(task));
                ids.push(id.clone());
            } else {
                map.remove(&id.as_str().into());
            }
            ids.sort_by(|a, b| id_order(a).cmp(&id_order(b)));
            assert_eq!(ids_in(&map), ids, "seed {seed}");
            assert_eq!(ids_in(&clone), ids_before, "seed {seed}");
            assert_eq!(map.is_empty(), ids.is_empty(), "seed {seed}");
        }
    }
}

#[test]
fn a_task_that_is_added_late_joins_the_wave_in_progress_and_stays_there() {
    let home = Home::new();
    let team = Team::new(&home);
    let complete = |id: u32, blockers: &[&str]| {
        team.task(id, "Work", "completed", Some("api"), blockers);
        let update = json!({"taskId": id.to_string(), "status": "completed"});
        team.succeed("api", "TaskUpdate", &update);
    };
    complete(1, &[]);
    team.task(2, "Work", "in_progress", Some("api"), &["1"]);
    team.task(3, "Work", "pending", None, &["2"]);
    let dashboard = home.supervise();
    dashboard.wait_for_line(&["Wave 2", "0/1"]);

    team.task(4, "An afterthought", "pending", None, &[]);
    let text = "Task #4 created successfully: An afterthought";
    let result = json!({"type": "tool_result", "tool_use_id": "toolu_4", "content": text});
    let row = json!({"type": "user", "timestamp": now(), "message": {"content": [result]},
        "toolUseResult": {"task": {"id": "4", "subject": "An afterthought"}}});
    append(&team.transcript("team-lead"), &format!("{row}\n"));
    dashboard.wait_for_line(&["Wave 2", "0/2"]);

    complete(2, &["1"]);
    complete(3, &["2"]);
    complete(4, &[]);
    dashboard.wait_for_line(&["Wave 2", "2/2"]);
    assert_eq!(
        column(&home.status()["tasks"], "wave"),
        ["1", "2", "3", "2"]
    );
    dashboard.quit();
    assert_eq!(
        home.journal_rows("SELECT id FROM tasks WHERE added > 0"),
        ["4"]
    );
}
