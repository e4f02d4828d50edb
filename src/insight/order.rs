//! The order in which tasks can be done: cycles, and the critical path.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::model::TaskNode;

/// Sets of tasks that all wait on one another, blockers first. Most are sets of one.
pub fn components(
    count: usize,
    edges: impl Iterator<Item = (usize, usize)>,
) -> Vec<Vec<NodeIndex>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, 0);
    for _ in 0..count {
        graph.add_node(());
    }
    for (task, blocker) in edges {
        graph.add_edge(NodeIndex::new(task), NodeIndex::new(blocker), ());
    }
    // Kosaraju, unlike Tarjan, does not recurse down a chain.
    kosaraju_scc(&graph)
}

/// The cycles among open tasks, and the longest chain of them.
pub fn cycles_and_critical_path(tasks: &[TaskNode]) -> (Vec<Vec<usize>>, Vec<usize>) {
    let is_open = |index: &usize| tasks[*index].status.is_open();
    let open_blockers = |index: usize| tasks[index].blockers.iter().copied().filter(is_open);
    let edges = (0..tasks.len())
        .filter(is_open)
        .flat_map(|task| open_blockers(task).map(move |blocker| (task, blocker)));

    let mut cycles = Vec::new();
    // The length of the longest chain that ends in each task, and the task before it there.
    let mut chains: Vec<(usize, Option<usize>)> = vec![(0, None); tasks.len()];
    for component in components(tasks.len(), edges) {
        let mut members: Vec<usize> = component
            .iter()
            .map(|node| node.index())
            .filter(is_open)
            .collect();
        members.sort_unstable();
        for &task in &members {
            let before = open_blockers(task)
                .filter(|&blocker| chains[blocker].0 > 0)
                .max_by_key(|&blocker| chains[blocker].0);
            chains[task] = (before.map_or(0, |blocker| chains[blocker].0) + 1, before);
        }
        if members.len() > 1
            || members
                .first()
                .is_some_and(|only| tasks[*only].blockers.contains(only))
        {
            cycles.push(members);
        }
    }
    cycles.sort();
    let end = (0..tasks.len())
        .rev()
        .max_by_key(|&task| chains[task].0)
        .filter(|&task| chains[task].0 > 1);
    let mut path: Vec<usize> = std::iter::successors(end, |&task| chains[task].1).collect();
    path.reverse();
    (cycles, path)
}
