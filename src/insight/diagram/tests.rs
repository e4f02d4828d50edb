use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::insight::task_graph;
use crate::model::{Digest, PartId, Task, TaskGraph, TaskStatus};

/// Tasks numbered from 0, each with these blockers.
fn graph(blockers: &[Vec<usize>]) -> TaskGraph {
    let task = |(index, blockers): (usize, &Vec<usize>)| {
        let id = index.to_string().into();
        Arc::new(Task {
            blocked_by: blockers.iter().map(|id| id.to_string().into()).collect(),
            ..Task::new(id, PartId(Digest(0)), "task".into(), TaskStatus::Pending)
        })
    };
    task_graph(blockers.iter().enumerate().map(task).collect())
}

/// Each blocker and task that a line joins, found by following the links from column to column.
fn drawn_dependencies(diagram: &Diagram) -> BTreeSet<(usize, usize)> {
    let mut found = BTreeSet::new();
    // Each line that leaves the column before: its row, and the task that it started at.
    let mut lines: Vec<(usize, usize)> = Vec::new();
    for column in &diagram.columns {
        let mut next = column.tasks.clone();
        for link in &column.links {
            for &(_, blocker) in lines.iter().filter(|(row, _)| *row == link.from_row) {
                match column.tasks.iter().find(|(row, _)| *row == link.to_row) {
                    Some(&(_, task)) => _ = found.insert((blocker, task)),
                    None => next.push((link.to_row, blocker)),
                }
            }
        }
        next.sort_unstable();
        next.dedup();
        lines = next;
    }
    found
}

fn drawn_tasks(diagram: &Diagram) -> BTreeSet<usize> {
    let tasks = diagram.columns.iter().flat_map(|column| &column.tasks);
    tasks.map(|&(_, task)| task).collect()
}

#[test]
fn two_lines_that_swap_rows_are_both_drawn() {
    let graph = graph(&[vec![], vec![], vec![], vec![0, 2], vec![1], vec![0, 1]]);
    let room = Room {
        columns: 3,
        rows: 14,
    };
    let diagram = Diagram::of(&Neighbourhood::of(&graph, 0), room);
    assert!(diagram.is_complete);
    assert_eq!(drawn_dependencies(&diagram).len(), 5);
}

#[test]
fn a_distant_blocker_is_drawn_in_place_of_nearer_columns() {
    let mut blockers: Vec<Vec<usize>> = (0..2_000).map(|task| vec![task + 1]).collect();
    blockers[0].push(1_500);
    let graph = graph(&blockers);
    let room = Room {
        columns: 3,
        rows: 14,
    };
    let diagram = Diagram::of(&Neighbourhood::of(&graph, 0), room);
    assert_eq!(drawn_dependencies(&diagram), [(1, 0), (1_500, 0)].into());
}

#[test]
fn the_task_that_closes_a_cycle_is_marked() {
    let graph = graph(&[vec![2], vec![0], vec![1]]);
    let neighbourhood = Neighbourhood::of(&graph, 0);
    let marks = [0, 1, 2].map(|task| neighbourhood.has_later_blocker(task));
    assert_eq!(marks, [true, false, false]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_line_is_a_dependency_and_fits_and_can_be_followed(
        mut blockers in prop::collection::vec(prop::collection::vec(0..1_000usize, 0..4), 1..40),
        has_cycles: bool,
        selected in 0..1_000usize,
        columns in 1..9usize,
        rows in 1..30usize,
    ) {
        let total = blockers.len();
        for (task, own) in blockers.iter_mut().enumerate() {
            for blocker in own {
                *blocker %= if has_cycles { total } else { task.max(1) };
            }
        }
        let graph = graph(&blockers);
        let selected = selected % total;
        let neighbourhood = Neighbourhood::of(&graph, selected);
        let diagram = Diagram::of(&neighbourhood, Room { columns, rows });

        let tasks = drawn_tasks(&diagram);
        prop_assert!(tasks.contains(&selected) && diagram.columns.len() <= columns);
        let drawn = drawn_dependencies(&diagram);
        for &(blocker, task) in &drawn {
            prop_assert!(graph.tasks[task].blockers.contains(&blocker));
        }
        for &task in &tasks {
            for &blocker in &graph.tasks[task].blockers {
                let is_due = diagram.is_complete || blocker == selected || task == selected;
                if is_due && tasks.contains(&blocker) && neighbourhood.all.is_left_of(blocker, task) {
                    prop_assert!(drawn.contains(&(blocker, task)));
                }
            }
        }
        for column in &diagram.columns {
            prop_assert!(column.tasks.iter().all(|&(row, _)| row < rows));
            let bent = || column.links.iter().filter(|link| link.from_row != link.to_row);
            for leaving in bent() {
                prop_assert!(leaving.to_row < rows);
                for arriving in bent().filter(|other| other.to_row == leaving.from_row) {
                    prop_assert!(leaving.track <= arriving.track);
                }
            }
        }
    }
}
