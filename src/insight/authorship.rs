//! Who edited each file and for which task, as the transcripts tell it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{
    AgentName, ChangeScope, FilePath, Member, Task, TaskId, TaskStatus, Team, Time, WorkInterval,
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
        let tasks = tasks_in_hand(team, member);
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
fn tasks_in_hand<'a>(team: &'a Team, member: &Member) -> Vec<(&'a Task, WorkInterval)> {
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
    let mut intervals = Vec::new();
    for &(task, to) in &tasks {
        // The time of a task's file says only that it had begun by then. Such a task is taken to
        // follow the member's task before it.
        let recorded_start = task.started.filter(|&time| Some(time) != task.touched);
        let earlier_ends = tasks.iter().map(|&(_, end)| end).filter(|&end| end < to);
        let from = recorded_start.or(earlier_ends.max()).unwrap_or_default();
        intervals.push((task, WorkInterval { from, to }));
    }
    intervals
}

/// The changes of a wave. A gate that closes no wave is about the whole run.
pub fn wave_scope(team: &Team, wave: Option<u32>) -> ChangeScope {
    let Some(wave) = wave.and_then(|number| team.graph.wave(number)) else {
        return ChangeScope::Run;
    };
    let tasks = wave.tasks.iter().map(|&index| &team.graph.tasks[index]);
    let ids = tasks.map(|node| node.task.id.clone());
    ChangeScope::Wave(wave.number, ids.collect())
}
