//! The order in which tasks can be done: cycles, and the critical path.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::model::{TaskIndexes, TaskNode};

/// Groups the tasks that all wait on one another, and lists each group after those that block it.
/// A task that is in no cycle is a group of one. `blockers` has each task's blockers, by index.
pub fn groups_in_order<'a>(
    blockers: impl ExactSizeIterator<Item = &'a TaskIndexes>,
) -> Vec<TaskIndexes> {
    let mut graph = DiGraph::<(), ()>::with_capacity(blockers.len(), 0);
    for _ in 0..blockers.len() {
        graph.add_node(());
    }
    for (task, own_blockers) in blockers.enumerate() {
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

/// The cycles among open tasks, and the longest chain of open tasks. `groups` are those of all the
/// tasks, in order.
pub fn cycles_and_critical_path(
    tasks: &[TaskNode],
    groups: &[TaskIndexes],
) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut cycles = Vec::new();
    let mut chains = vec![Chain::default(); tasks.len()];
    let mut add_open_group = |group: &[usize]| {
        for &task in group {
            let blockers = tasks[task].blockers.iter().copied();
            let previous = blockers
                .filter(|&blocker| chains[blocker].length > 0)
                .max_by_key(|&blocker| chains[blocker].length);
            let length = previous.map_or(0, |blocker| chains[blocker].length) + 1;
            chains[task] = Chain { length, previous };
        }
        let is_cycle = match *group {
            [only] => tasks[only].blockers.contains(&only),
            _ => true,
        };
        if is_cycle {
            cycles.push(group.to_vec());
        }
    };
    for group in groups {
        if group.len() > 1 {
            for open in open_groups_within(group, tasks) {
                add_open_group(&open);
            }
        } else if tasks[group[0]].status.is_open() {
            add_open_group(group);
        }
    }
    cycles.sort();
    (cycles, longest_path(&chains))
}

/// The groups that are left of one when its finished tasks are taken out, in order, and each sorted.
fn open_groups_within(group: &[usize], tasks: &[TaskNode]) -> Vec<TaskIndexes> {
    let mut open = group.to_vec();
    open.retain(|&task| tasks[task].status.is_open());
    open.sort_unstable();
    let position = |task: &usize| open.binary_search(task).ok();
    let blockers: Vec<TaskIndexes> = open
        .iter()
        .map(|&task| tasks[task].blockers.iter().filter_map(position).collect())
        .collect();
    let mut groups = groups_in_order(blockers.iter());
    for group in &mut groups {
        group.sort_unstable();
        for member in group {
            *member = open[*member];
        }
    }
    groups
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
