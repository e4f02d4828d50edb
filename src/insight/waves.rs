//! A wave is what the source declares, and otherwise dependency depth.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Task, TaskNode, TaskStatus, Wave, number_after};

/// Each task's wave. The undeclared tasks of a cycle share one.
pub fn numbers(tasks: &[Arc<Task>], blockers: &[Vec<usize>]) -> Vec<u32> {
    let edges = blockers
        .iter()
        .enumerate()
        .flat_map(|(task, blockers)| blockers.iter().map(move |&blocker| (task, blocker)));
    let components = super::order::components(tasks.len(), edges);
    // `GATE-K` closes wave K, so the work that leads up to it is in that wave.
    let mut closed_by: Vec<Option<u32>> = tasks
        .iter()
        .map(|task| super::gates::number(task))
        .collect();
    for task in components.iter().rev().flatten().map(|node| node.index()) {
        let Some(wave) = closed_by[task] else {
            continue;
        };
        for &blocker in blockers[task]
            .iter()
            .filter(|&&blocker| !tasks[blocker].is_gate())
        {
            closed_by[blocker] = Some(closed_by[blocker].map_or(wave, |other| other.min(wave)));
        }
    }
    let mut waves: Vec<Option<u32>> = vec![None; tasks.len()];
    for component in components {
        let outside = component.iter().flat_map(|node| &blockers[node.index()]);
        let depth = outside
            .filter_map(|&blocker| waves[blocker])
            .max()
            .map_or(1, |wave| wave.saturating_add(1));
        for task in component.iter().map(|node| node.index()) {
            waves[task] = Some(declared(&tasks[task]).or(closed_by[task]).unwrap_or(depth));
        }
    }
    waves.into_iter().flatten().collect()
}

/// A field, or a title that starts `Wave N`.
fn declared(task: &Task) -> Option<u32> {
    task.wave.or_else(|| number_after("wave", &task.title))
}

pub fn totals(tasks: &[TaskNode]) -> Vec<Wave> {
    let mut waves = BTreeMap::<u32, Wave>::new();
    for (index, node) in tasks.iter().enumerate() {
        let wave = waves.entry(node.wave).or_insert_with(|| Wave {
            number: node.wave,
            ..Wave::default()
        });
        wave.name = wave.name.take().or_else(|| node.task.wave_name.clone());
        wave.tasks.push(index);
        wave.open |= node.status.is_open();
        if !node.is_gate {
            wave.total += 1;
            wave.completed += usize::from(node.status == TaskStatus::Completed);
            wave.running += usize::from(node.status == TaskStatus::InProgress);
        }
    }
    // A wave that holds only a gate goes by the gate's name.
    for gate in tasks.iter().filter(|node| node.is_gate) {
        if let Some(wave) = waves.get_mut(&gate.wave).filter(|wave| wave.total == 0) {
            wave.name.get_or_insert_with(|| gate.task.title.clone());
        }
    }
    waves.into_values().collect()
}
