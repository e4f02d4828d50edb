//! Puts each task in a wave: the one that its source declares, or else the one that its numbered
//! gate closes, or else the one after its blockers' last. A gate is in the wave that it closes.

use std::collections::BTreeMap;

use super::gates;
use crate::model::{Task, TaskIndexes, TaskNode, TaskStatus, Wave, number_after};

/// Gives each task its wave. The tasks of a cycle share one, unless they declare their own.
pub fn assign(tasks: &mut [TaskNode], groups: &[TaskIndexes]) {
    let declared: Vec<_> = tasks.iter().map(|node| declared_wave(&node.task)).collect();
    let gate_waves = waves_from_gates(tasks, groups);
    let first_free_work = tasks
        .iter()
        .position(|node| !node.is_gate && node.blockers.is_empty());
    // For each task, the wave that work which waits for it must come after.
    let mut ends: Vec<Option<u32>> = vec![None; tasks.len()];
    for group in groups {
        // Only the blockers outside the group have a wave yet.
        let group_blockers = group.iter().flat_map(|&task| &tasks[task].blockers);
        let wave_before = group_blockers.filter_map(|&blocker| ends[blocker]).max();
        let has_work = group.iter().any(|&task| !tasks[task].is_gate);
        for &task in group {
            ends[task] = if let Some(wave) = declared[task].or(gate_waves[task]) {
                Some(wave)
            } else if has_work {
                Some(wave_before.unwrap_or(0).saturating_add(1))
            } else if wave_before.is_none() && first_free_work.is_some_and(|work| work < task) {
                Some(1)
            } else {
                // A gate that comes before all work closes no wave, and stands at the start of the first.
                wave_before
            };
            tasks[task].wave = ends[task].unwrap_or(1);
        }
    }
}

/// The first wave with work left. The tasks are in the order in which they were added, and one that
/// was added after a later wave's work counts as that wave's once the team has reached that work.
pub fn current(tasks: &[TaskNode]) -> Option<u32> {
    let mut reached = 0;
    let mut current: Option<u32> = None;
    for node in tasks {
        if node.status.is_open() {
            let wave = declared_wave(&node.task).unwrap_or(node.wave.max(reached));
            current = Some(current.map_or(wave, |first| first.min(wave)));
        }
        let is_reached = match node.status {
            TaskStatus::Blocked | TaskStatus::Cancelled => false,
            TaskStatus::Pending => !node.blockers.is_empty(),
            _ => true,
        };
        if is_reached {
            reached = reached.max(node.wave);
        }
    }
    current
}

/// `GATE-K` closes wave K, so it and the work that leads up to it are in that wave. Work that leads
/// up to several gates is in the earliest of their waves.
fn waves_from_gates(tasks: &[TaskNode], groups: &[TaskIndexes]) -> Vec<Option<u32>> {
    let mut waves: Vec<Option<u32>> = tasks.iter().map(|node| gates::number(&node.task)).collect();
    for &task in groups.iter().rev().flatten() {
        let Some(wave) = waves[task] else { continue };
        for &blocker in &tasks[task].blockers {
            if !tasks[blocker].is_gate && waves[blocker].is_none_or(|known| wave < known) {
                waves[blocker] = Some(wave);
            }
        }
    }
    waves
}

/// The wave in a task's own field, or in a title that starts with `Wave N`.
pub fn declared_wave(task: &Task) -> Option<u32> {
    task.wave.or_else(|| number_after("wave", &task.title))
}

/// Each wave that has a task, in order, with its name and its counts. Gates are not counted.
pub fn totals(tasks: &[TaskNode]) -> Vec<Wave> {
    let mut waves = BTreeMap::<u32, Wave>::new();
    for (index, node) in tasks.iter().enumerate() {
        let wave = waves.entry(node.wave).or_default();
        wave.number = node.wave;
        if wave.name.is_none() {
            wave.name = node.task.wave_name.clone();
        }
        wave.tasks.push(index);
        wave.open |= node.status.is_open();
        if !node.is_gate {
            wave.total += 1;
            match node.status {
                TaskStatus::Completed => wave.completed += 1,
                TaskStatus::InProgress => wave.running += 1,
                _ => {}
            }
        }
    }
    // A wave that holds only gates, and has no name, goes by the first gate's.
    for wave in waves.values_mut() {
        if wave.total == 0 && wave.name.is_none() {
            wave.name = wave
                .tasks
                .first()
                .map(|&gate| tasks[gate].task.title.clone());
        }
    }
    waves.into_values().collect()
}
