//! Puts each task in a wave: the one that its source declares, or else the one that its numbered
//! gate closes, or else the one after its blockers' last. A gate is in the wave that it closes.
//! A task that was added late is in no wave before the one that the team had reached by then.
//! The tasks are in the order in which they were added, so a lower index is an older task.

use std::collections::BTreeMap;

use super::gates;
use crate::model::{Task, TaskIndexes, TaskNode, TaskStatus, Time, Wave, number_after};

/// Gives each task its wave. The tasks of a cycle share one, unless they declare their own.
pub fn assign(tasks: &mut [TaskNode], groups: &[TaskIndexes]) {
    let mut fixed = waves_from_gates(tasks, groups);
    for (node, wave) in tasks.iter().zip(&mut fixed) {
        *wave = declared_wave(&node.task).or(*wave);
    }
    assign_by_blockers(tasks, groups, &fixed);
    if tasks.iter().any(|node| node.task.added.is_some()) {
        move_late_tasks(tasks, groups, &mut fixed);
    }
}

/// `fixed` has the wave of each task whose blockers do not decide it.
fn assign_by_blockers(tasks: &mut [TaskNode], groups: &[TaskIndexes], fixed: &[Option<u32>]) {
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
            ends[task] = if let Some(wave) = fixed[task] {
                Some(wave)
            } else if has_work {
                Some(wave_before.unwrap_or(0).saturating_add(1))
            } else if wave_before.is_none() && first_free_work.is_some_and(|work| work < task) {
                // A gate with no blockers that is listed after unblocked work closes the first wave.
                Some(1)
            } else {
                // A gate that comes before all work closes no wave, and stands at the start of the first.
                wave_before
            };
            tasks[task].wave = ends[task].unwrap_or(1);
        }
    }
}

/// Moves each task that was added after a later wave had begun into that wave. Only times in the
/// past are compared, so a task stays where it is as the work goes on.
fn move_late_tasks(tasks: &mut [TaskNode], groups: &[TaskIndexes], fixed: &mut [Option<u32>]) {
    let mut beginnings = wave_beginnings(tasks);
    for index in 0..tasks.len() {
        let node = &tasks[index];
        let (Some(added), None) = (node.task.added, fixed[index]) else {
            continue;
        };
        let mut latest_first = beginnings.range(node.wave..).rev();
        let Some((&reached, _)) = latest_first.find(|(_, began)| **began < added) else {
            continue;
        };
        let wave = reached.min(last_wave_that_moves_no_older_task(tasks, index));
        if wave <= node.wave {
            continue;
        }
        fixed[index] = Some(wave);
        if node.dependants.is_empty() {
            tasks[index].wave = wave;
        } else {
            assign_by_blockers(tasks, groups, fixed);
            beginnings = wave_beginnings(tasks);
        }
    }
}

/// A task is in the same wave as a gate that waits for it, and in a wave before any other dependant.
fn last_wave_that_moves_no_older_task(tasks: &[TaskNode], task: usize) -> u32 {
    let mut last = u32::MAX;
    for &older in tasks[task].dependants.iter().filter(|&&other| other < task) {
        let dependant = &tasks[older];
        last = last.min(dependant.wave.saturating_sub(u32::from(!dependant.is_gate)));
    }
    last
}

/// When each wave began, for those that have: the first time that one of its tasks was started, or
/// was freed by its last blocker.
fn wave_beginnings(tasks: &[TaskNode]) -> BTreeMap<u32, Time> {
    let mut beginnings = BTreeMap::<u32, Time>::new();
    for node in tasks {
        let blockers = || node.blockers.iter().map(|&index| &tasks[index].task);
        let mut freed = None;
        if blockers().all(|blocker| !blocker.status.is_open()) {
            let last_finished = blockers().filter_map(|blocker| blocker.finished).max();
            freed = last_finished.map(|time| time.max(node.task.added.unwrap_or(time)));
        }
        let times = [freed, node.task.started, node.task.finished];
        if let Some(time) = times.into_iter().flatten().min() {
            let began = beginnings.entry(node.wave).or_insert(time);
            *began = time.min(*began);
        }
    }
    beginnings
}

/// The first wave with work left. A task in wave 1 that is newer than work which the team has reached
/// in wave 3 counts as wave 3. That covers the late tasks which [`move_late_tasks`] cannot move,
/// because no transcript says when they were added.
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
            // A pending task that has blockers was freed when they finished.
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
fn declared_wave(task: &Task) -> Option<u32> {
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
