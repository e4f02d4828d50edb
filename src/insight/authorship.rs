//! Who edited each file and for which task, as the transcripts tell it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{
    AgentName, ChangeScope, FilePath, Gate, Member, Task, TaskId, TaskStatus, Team, Time,
    WorkInterval,
};

/// Everyone who edited one file.
#[derive(Debug, Default)]
pub struct Authorship {
    pub members: BTreeSet<AgentName>,
    pub subagents: BTreeSet<AgentName>,
    pub has_unknown_author: bool,
    pub tasks: BTreeSet<TaskId>,
}

pub fn authorship(team: &Team) -> BTreeMap<&FilePath, Authorship> {
    let mut by_file = BTreeMap::<&FilePath, Authorship>::new();
    for member in &team.members {
        let tasks = tasks_worked_on(team, member);
        for agent in member.tree() {
            for (file, time) in agent.own_work.iter().flat_map(|work| work.every_edit()) {
                let entry = by_file.entry(file).or_default();
                entry.members.insert(member.name.clone());
                if agent.is_subagent() {
                    entry.subagents.insert(agent.name.clone());
                }
                for (task, interval) in &tasks {
                    if (interval.from..=interval.to).contains(&time) {
                        entry.tasks.insert(task.id.clone());
                    }
                }
            }
        }
    }
    for work in &team.unattributed.work {
        for file in work.edits.keys() {
            by_file.entry(file).or_default().has_unknown_author = true;
        }
    }
    by_file
}

/// The tasks that a member has worked on, and from when to when.
fn tasks_worked_on<'a>(team: &'a Team, member: &Member) -> Vec<(&'a Task, WorkInterval)> {
    let mut tasks: Vec<(&Task, Time)> = Vec::new();
    for node in &team.graph.tasks {
        let task = &*node.task;
        let worker = task.owner.as_ref().or(task.completed_by.as_ref());
        let has_begun = task.started.is_some()
            || !matches!(
                task.status,
                TaskStatus::Pending | TaskStatus::Blocked | TaskStatus::Cancelled
            );
        if has_begun && worker.is_some_and(|name| member.is_called(name)) {
            let end = match task.status {
                TaskStatus::InProgress | TaskStatus::InReview => None,
                _ => task.finished.or(task.touched),
            };
            tasks.push((task, end.unwrap_or(Time(i64::MAX))));
        }
    }
    tasks.sort_by_key(|&(_, end)| end);
    let mut intervals = Vec::new();
    for &(task, to) in &tasks {
        // The time of a task's file says only that it had begun by then. Such a task is taken to
        // follow the member's task before it.
        let recorded_start = task.started.filter(|&time| Some(time) != task.touched);
        let earlier = &tasks[..tasks.partition_point(|&(_, end)| end < to)];
        let earlier_end = earlier.last().map(|&(_, end)| end);
        let from = recorded_start.or(earlier_end).unwrap_or_default();
        intervals.push((task, WorkInterval { from, to }));
    }
    intervals
}

pub fn wave_scope(team: &Team, number: u32) -> ChangeScope {
    let wave = team.graph.wave(number);
    let indexes = wave.into_iter().flat_map(|wave| &wave.tasks);
    let ids = indexes.map(|&index| team.graph.tasks[index].task.id.clone());
    ChangeScope::Wave(number, ids.collect())
}

/// The work that a gate stands after: the wave that it closes, and whatever else it waits for, back
/// to the gates before it. A gate that follows no task is about the whole run.
pub fn gate_scope(team: &Team, gate: &Gate) -> ChangeScope {
    let graph = &team.graph;
    let own_node = gate.task.as_ref().and_then(|id| graph.task(id));
    let is_awaited = graph.reach(own_node, |node| &node.blockers, |node| !node.is_gate);
    let nodes = || graph.tasks.iter().zip(&is_awaited);
    // A gate's own task may be in a wave after the one that it closes.
    let awaited_waves = nodes().filter(|(_, is_awaited)| **is_awaited);
    let Some(wave) = awaited_waves.map(|(node, _)| node.wave).max().or(gate.wave) else {
        return ChangeScope::Run;
    };
    let mut tasks = Vec::new();
    for (node, &is_awaited) in nodes() {
        if is_awaited || (node.wave == wave && !node.is_gate) {
            tasks.push(node.task.id.clone());
        }
    }
    if tasks.is_empty() {
        return ChangeScope::Run;
    }
    // The gate's owner may have edited files too.
    tasks.extend(gate.task.clone());
    ChangeScope::Wave(wave, tasks)
}
