//! A team's tasks with their dependencies and waves. `insight` builds the graph.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Gate, Orders, Task, TaskId, TaskStatus, Text};

/// Tasks with everything that follows from their dependencies.
#[derive(Debug, Default, PartialEq)]
pub struct TaskGraph {
    /// In id order. Other fields refer to tasks by their index here.
    pub tasks: Vec<TaskNode>,
    /// The index for each task's id, and for each of its aliases.
    pub by_id: Arc<HashMap<TaskId, usize>>,
    /// The tasks that all wait on one another, finished or not, with each group after those that
    /// block it. A task that is in no cycle is a group of one.
    pub groups: Arc<[TaskIndexes]>,
    /// Every index, with the current work first and finished work last.
    pub by_urgency: Vec<usize>,
    pub waves: Vec<Wave>,
    /// The number of the wave that the team has got to. `None` when no work is left.
    pub current_wave: Option<u32>,
    /// The gates that tasks stand for.
    pub gates: Vec<Arc<Gate>>,
    /// Each set of open tasks that wait on one another.
    pub cycles: Vec<Vec<usize>>,
    /// The longest chain of open tasks, from the first to be done.
    pub critical_path: Vec<usize>,
}

impl TaskGraph {
    pub fn task(&self, id: &TaskId) -> Option<&TaskNode> {
        self.by_id.get(id).map(|&index| &self.tasks[index])
    }

    pub fn is_held(&self, gate: &Gate, orders: &Orders) -> bool {
        let held_calls = orders.calls_held_by(&gate.id);
        // A hold on calls ends with the task that it names, and the gate may have moved to another.
        let has_ended = |id| self.task(id).is_some_and(|node| !node.status.is_open());
        held_calls.is_some_and(|held| !held.task.as_ref().is_some_and(has_ended))
            || self.is_task_held(gate, orders)
    }

    pub fn is_task_held(&self, gate: &Gate, orders: &Orders) -> bool {
        let node = gate.task.as_ref().and_then(|id| self.task(id));
        node.is_some_and(|node| orders.holds_gate(&node.task.id, node.is_gate))
    }

    pub fn waiting_on<'a>(&'a self, node: &'a TaskNode) -> impl Iterator<Item = &'a TaskNode> {
        node.blockers
            .iter()
            .map(|&index| &self.tasks[index])
            .filter(|blocker| blocker.status.is_open())
    }

    /// The open tasks that wait, directly or not, on any of these.
    pub fn downstream<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a TaskNode>,
    ) -> Vec<&'a TaskNode> {
        let mut roots = roots.into_iter().peekable();
        if roots.peek().is_none() {
            return Vec::new();
        }
        let is_reached = self.reach(roots, |node| &node.dependants, |node| node.status.is_open());
        self.tasks
            .iter()
            .zip(is_reached)
            .filter_map(|(node, is_reached)| is_reached.then_some(node))
            .collect()
    }

    /// For each task, whether it can be reached from these along `edges`, through tasks that pass.
    pub fn reach<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a TaskNode>,
        edges: fn(&TaskNode) -> &[usize],
        passes: fn(&TaskNode) -> bool,
    ) -> Vec<bool> {
        let mut is_reached = vec![false; self.tasks.len()];
        let mut frontier: Vec<&TaskNode> = roots.into_iter().collect();
        while let Some(node) = frontier.pop() {
            let is_new = |&&index: &&usize| {
                passes(&self.tasks[index]) && !std::mem::replace(&mut is_reached[index], true)
            };
            frontier.extend(
                edges(node)
                    .iter()
                    .filter(is_new)
                    .map(|&index| &self.tasks[index]),
            );
        }
        is_reached
    }

    pub fn in_progress(&self) -> impl Iterator<Item = &TaskNode> {
        let by_urgency = self.by_urgency.iter().map(|&index| &self.tasks[index]);
        by_urgency
            .take_while(|node| node.status <= TaskStatus::InProgress)
            .filter(|node| node.status == TaskStatus::InProgress)
    }

    pub fn wave(&self, number: u32) -> Option<&Wave> {
        self.waves.get(
            self.waves
                .binary_search_by_key(&number, |wave| wave.number)
                .ok()?,
        )
    }

    /// Completed and total, leaving out gates.
    pub fn progress(&self) -> (usize, usize) {
        self.waves.iter().fold((0, 0), |(done, all), wave| {
            (done + wave.completed, all + wave.total)
        })
    }
}

/// Indexes into [`TaskGraph::tasks`]. Most lists are short, and a graph has three for each task.
pub type TaskIndexes = SmallVec<[usize; 3]>;

/// A task in its place in the graph.
#[derive(Debug, PartialEq)]
pub struct TaskNode {
    pub task: Arc<Task>,
    /// As declared, but `blocked` when it is pending behind an open blocker.
    pub status: TaskStatus,
    pub wave: u32,
    pub is_gate: bool,
    /// The blockers that exist, finished or not.
    pub blockers: TaskIndexes,
    pub dependants: TaskIndexes,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wave {
    pub number: u32,
    pub name: Option<Text>,
    pub tasks: Vec<usize>,
    /// Gates are left out of this count and of the others.
    pub total: usize,
    pub completed: usize,
    pub running: usize,
    /// A task or gate in it is unfinished.
    pub open: bool,
}
