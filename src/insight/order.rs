//! The order in which tasks can be done: cycles, and the critical path.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::model::TaskNode;

/// Groups the tasks that all wait on one another, and lists each group after those that block it.
/// A task that is in no cycle is a group of one. `blockers` has each task's blockers, by index.
pub fn groups_in_order(blockers: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(blockers.len(), 0);
    for _ in blockers {
        graph.add_node(());
    }
    for (task, own_blockers) in blockers.iter().enumerate() {
        for &blocker in own_blockers {
            graph.add_edge(NodeIndex::new(task), NodeIndex::new(blocker), ());
        }
    }
    // Kosaraju's algorithm, unlike Tarjan's, does not recurse, so a long chain cannot overflow the stack.
    kosaraju_scc(&graph)
        .into_iter()
        .map(|group| group.into_iter().map(NodeIndex::index).collect())
        .collect()
}

/// The longest chain of open tasks that ends in some task.
#[derive(Clone, Copy, Default)]
struct Chain {
    /// Zero until the task has been reached.
    length: usize,
    previous: Option<usize>,
}

/// The cycles among open tasks, and the longest chain of open tasks.
pub fn cycles_and_critical_path(tasks: &[TaskNode]) -> (Vec<Vec<usize>>, Vec<usize>) {
    let blockers = open_blockers(tasks);
    let mut cycles = Vec::new();
    let mut chains = vec![Chain::default(); tasks.len()];
    for mut group in groups_in_order(&blockers) {
        group.retain(|&task| tasks[task].status.is_open());
        group.sort_unstable();
        for &task in &group {
            let previous = blockers[task]
                .iter()
                .copied()
                .filter(|&blocker| chains[blocker].length > 0)
                .max_by_key(|&blocker| chains[blocker].length);
            let length = previous.map_or(0, |blocker| chains[blocker].length) + 1;
            chains[task] = Chain { length, previous };
        }
        let is_cycle = match group[..] {
            [] => false,
            [only] => blockers[only].contains(&only),
            _ => true,
        };
        if is_cycle {
            cycles.push(group);
        }
    }
    cycles.sort();
    (cycles, longest_path(&chains))
}

/// Each task's blockers, counting only open tasks on both sides.
fn open_blockers(tasks: &[TaskNode]) -> Vec<Vec<usize>> {
    let mut all = Vec::with_capacity(tasks.len());
    for node in tasks {
        let mut blockers = Vec::new();
        if node.status.is_open() {
            blockers.clone_from(&node.blockers);
            blockers.retain(|&blocker| tasks[blocker].status.is_open());
        }
        all.push(blockers);
    }
    all
}

/// The tasks of the longest chain, from first to last. A single task is no path.
fn longest_path(chains: &[Chain]) -> Vec<usize> {
    // The search runs backwards so that, among equals, the chain that ends in the earliest task wins.
    let last = (0..chains.len())
        .rev()
        .max_by_key(|&task| chains[task].length);
    let mut path: Vec<usize> = std::iter::successors(last, |&task| chains[task].previous).collect();
    if path.len() < 2 {
        return Vec::new();
    }
    path.reverse();
    path
}
