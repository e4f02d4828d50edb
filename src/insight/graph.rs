//! Places tasks in their dependency graph.

use std::sync::Arc;

use foldhash::HashMap;

use super::{gates, order, waves};
use crate::model::{Task, TaskGraph, TaskId, TaskIndexes, TaskNode, TaskStatus, id_order};

/// Builds the graph. The tasks' ids must be distinct. Apart from sorting, the time that it takes
/// grows in proportion to the tasks and their dependencies.
pub fn task_graph(tasks: Vec<Arc<Task>>) -> TaskGraph {
    next_task_graph(&TaskGraph::default(), tasks)
}

/// Gives what [`task_graph`] does. Most changes to a task leave every task's dependencies
/// as they were, and those are then taken from the `earlier` graph.
pub fn next_task_graph(earlier: &TaskGraph, mut tasks: Vec<Arc<Task>>) -> TaskGraph {
    // Tasks that match the earlier graph's are in order already.
    let mut is_same = has_same_layout(earlier, &tasks);
    if !is_same {
        tasks.sort_by(|a, b| id_order(&a.id).cmp(&id_order(&b.id)));
        is_same = has_same_layout(earlier, &tasks);
    }
    let mut graph = if is_same {
        with_layout_of(earlier, tasks)
    } else {
        lay_out(tasks)
    };
    waves::assign(&mut graph.tasks, &graph.groups);
    add_progress(&mut graph);
    graph
}

/// Whether each task agrees with the graph's task at its index in all that `lay_out` reads.
fn has_same_layout(graph: &TaskGraph, tasks: &[Arc<Task>]) -> bool {
    let is_alike = |old: &Task, new: &Task| {
        old.id == new.id
            && old.aliases == new.aliases
            && old.blocked_by == new.blocked_by
            && old.is_gate() == new.is_gate()
    };
    let mut pairs = graph.tasks.iter().zip(tasks);
    graph.tasks.len() == tasks.len()
        && pairs.all(|(node, task)| Arc::ptr_eq(&node.task, task) || is_alike(&node.task, task))
}

fn with_layout_of(earlier: &TaskGraph, tasks: Vec<Arc<Task>>) -> TaskGraph {
    let place = |(old, task): (&TaskNode, Arc<Task>)| TaskNode {
        status: own_status(&task),
        task,
        blockers: TaskIndexes::from_slice(&old.blockers),
        dependants: TaskIndexes::from_slice(&old.dependants),
        ..*old
    };
    TaskGraph {
        tasks: earlier.tasks.iter().zip(tasks).map(place).collect(),
        by_id: earlier.by_id.clone(),
        groups: earlier.groups.clone(),
        ..TaskGraph::default()
    }
}

/// Links sorted tasks in both directions.
fn lay_out(tasks: Vec<Arc<Task>>) -> TaskGraph {
    let by_id = index_by_id(&tasks);
    let mut nodes = Vec::with_capacity(tasks.len());
    for task in tasks {
        nodes.push(TaskNode {
            status: own_status(&task),
            wave: 0,
            is_gate: task.is_gate(),
            blockers: blocker_indexes(&task, &by_id),
            dependants: TaskIndexes::new(),
            task,
        });
    }
    for index in 0..nodes.len() {
        for blocker in nodes[index].blockers.clone() {
            nodes[blocker].dependants.push(index);
        }
    }
    let groups = order::groups_in_order(nodes.iter().map(|node| &node.blockers));
    TaskGraph {
        tasks: nodes,
        by_id: Arc::new(by_id),
        groups: groups.into(),
        ..TaskGraph::default()
    }
}

/// A task's status before its blockers are looked at.
fn own_status(task: &Task) -> TaskStatus {
    match task.status {
        TaskStatus::Pending if task.waits_for.is_some() => TaskStatus::Blocked,
        status => status,
    }
}

/// Fills in all that follows from the tasks' statuses. A pending task with an open blocker is blocked.
fn add_progress(graph: &mut TaskGraph) {
    for index in 0..graph.tasks.len() {
        let node = &graph.tasks[index];
        if node.status == TaskStatus::Pending && graph.waiting_on(node).next().is_some() {
            graph.tasks[index].status = TaskStatus::Blocked;
        }
    }
    let tasks = &graph.tasks;
    graph.by_urgency = (0..tasks.len()).collect();
    graph
        .by_urgency
        .sort_by_key(|&index| (tasks[index].status, tasks[index].wave));
    let (cycles, critical_path) = order::cycles_and_critical_path(tasks, &graph.groups);
    graph.cycles = cycles;
    graph.critical_path = critical_path;
    graph.waves = waves::totals(tasks);
    graph.current_wave = waves::current(tasks);
    graph.gates = gates::of_tasks(tasks);
}

/// Each task's index, under its id and its aliases. One task's id wins over another's alias.
fn index_by_id(tasks: &[Arc<Task>]) -> HashMap<TaskId, usize> {
    let mut by_id = HashMap::with_capacity_and_hasher(tasks.len(), Default::default());
    for (index, task) in tasks.iter().enumerate() {
        for alias in &task.aliases {
            by_id.insert(alias.clone(), index);
        }
    }
    for (index, task) in tasks.iter().enumerate() {
        by_id.insert(task.id.clone(), index);
    }
    by_id
}

/// The indexes of those of a task's blockers that exist, in order and each once.
fn blocker_indexes(task: &Task, by_id: &HashMap<TaskId, usize>) -> TaskIndexes {
    let mut indexes: TaskIndexes = task
        .blocked_by
        .iter()
        .filter_map(|id| by_id.get(id).copied())
        .collect();
    indexes.sort_unstable();
    indexes.dedup();
    indexes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Digest, GateStatus, PartId, Time};
    use TaskStatus::{Blocked, Completed, InProgress, Pending};

    const TEAM: PartId = PartId(Digest(0));

    fn graph(rows: &[(&str, &str, TaskStatus, &[&str])]) -> TaskGraph {
        let task = |&(id, title, status, blockers): &(&str, &str, TaskStatus, &[&str])| {
            let blocked_by = blockers.iter().map(|&id| id.into()).collect();
            Arc::new(Task {
                blocked_by,
                ..Task::new(id.into(), TEAM, title.into(), status)
            })
        };
        task_graph(rows.iter().map(task).collect())
    }

    fn waves(graph: &TaskGraph) -> Vec<u32> {
        graph.tasks.iter().map(|node| node.wave).collect()
    }

    #[test]
    fn only_an_open_blocker_that_exists_blocks() {
        let graph = graph(&[
            ("1", "done", Completed, &[]),
            ("2", "free", Pending, &["1", "99"]),
            ("10", "waits", Pending, &["1", "2"]),
        ]);
        let statuses: Vec<_> = graph.tasks.iter().map(|node| node.status).collect();
        assert_eq!(statuses, [Completed, Pending, Blocked]);
        let waiting: Vec<_> = graph
            .waiting_on(&graph.tasks[2])
            .map(|node| node.task.tag())
            .collect();
        assert_eq!(waiting, ["#2"]);
    }

    #[test]
    fn a_cycle_shares_a_wave_and_a_declared_wave_stands() {
        let graph = graph(&[
            ("1", "a", Pending, &[]),
            ("2", "b", Pending, &["1", "3"]),
            ("3", "c", Pending, &["2"]),
            ("4", "[Wave 7] d", Pending, &["3"]),
            ("5", "e", Pending, &["4", "5"]),
        ]);
        assert_eq!(waves(&graph), [1, 2, 2, 7, 8]);
    }

    #[test]
    fn numbered_gates_close_their_waves() {
        let graph = graph(&[
            ("1", "a", Pending, &[]),
            ("2", "b", Pending, &["1"]),
            ("3", "GATE-0", Pending, &["2"]),
            ("4", "c", Pending, &["3"]),
            ("5", "GATE-1: Review", Pending, &["4", "1"]),
            ("6", "d", Pending, &["5"]),
        ]);
        assert_eq!(waves(&graph), [0, 0, 0, 1, 1, 2]);
        assert_eq!(graph.critical_path, [0, 1, 2, 3, 4, 5]);
    }

    #[test]
    fn a_gate_without_a_number_closes_the_wave_before_it() {
        let graph = graph(&[
            ("1", "a", Pending, &[]),
            ("2", "b", Pending, &["1"]),
            ("3", "GATE: human review", Pending, &["1", "2"]),
            ("4", "GATE: security", Pending, &["3"]),
            ("5", "c", Pending, &["4"]),
        ]);
        assert_eq!(waves(&graph), [1, 2, 2, 2, 3]);
    }

    #[test]
    fn a_gate_that_waits_for_nothing_is_no_wave_of_its_own() {
        let opening = graph(&[("1", "GATE", Pending, &[]), ("2", "a", Pending, &["1"])]);
        assert_eq!(waves(&opening), [1, 1]);
        let unlinked = graph(&[
            ("1", "a", Pending, &[]),
            ("2", "GATE", Pending, &[]),
            ("3", "b", Pending, &["2"]),
        ]);
        assert_eq!(waves(&unlinked), [1, 1, 2]);
    }

    #[test]
    fn a_new_task_does_not_take_the_team_back_to_the_first_wave() {
        for second_wave in [Pending, InProgress, Completed] {
            for new in [Pending, InProgress] {
                let graph = graph(&[
                    ("1", "a", Completed, &[]),
                    ("2", "GATE: review", Completed, &["1"]),
                    ("3", "b", second_wave, &["2"]),
                    ("4", "new", new, &[]),
                ]);
                assert_eq!(graph.current_wave, Some(2), "{second_wave:?}, {new:?}");
            }
        }
    }

    /// Three waves, of which the second began at 20 and the third at 40, and then these tasks, each
    /// with its title, when it was added, and its blockers. `third_waits_for` also blocks task 3.
    fn waves_with_late(late: &[(&str, i64, &[&str])], third_waits_for: &[&str]) -> Vec<u32> {
        let task = |id: usize, title: &str, added, blockers: &[&str]| Task {
            added: Some(Time(added)),
            blocked_by: blockers.iter().map(|&id| id.into()).collect(),
            ..Task::new(id.to_string().into(), TEAM, title.into(), Pending)
        };
        let done = |task, finished| Task {
            status: Completed,
            finished: Some(Time(finished)),
            ..task
        };
        let mut tasks = vec![
            done(task(1, "a", 1, &[]), 20),
            done(task(2, "b", 2, &["1"]), 40),
            task(3, "c", 3, &[&["2"], third_waits_for].concat()),
        ];
        for (id, &(title, added, blockers)) in (4..).zip(late) {
            tasks.push(task(id, title, added, blockers));
        }
        waves(&task_graph(tasks.into_iter().map(Arc::new).collect()))
    }

    #[test]
    fn a_task_is_in_no_wave_that_the_team_had_left_when_it_was_added() {
        for (added, wave) in [(4, 1), (30, 2), (50, 3)] {
            assert_eq!(waves_with_late(&[("d", added, &[])], &[]), [1, 2, 3, wave]);
        }
        assert_eq!(waves_with_late(&[("d", 50, &["1"])], &[]), [1, 2, 3, 3]);
        assert_eq!(
            waves_with_late(&[("Wave 1: d", 50, &[])], &[]),
            [1, 2, 3, 1]
        );
        let chain: [(_, _, &[&str]); 2] = [("d", 50, &[]), ("e", 51, &["4"])];
        assert_eq!(waves_with_late(&chain, &[]), [1, 2, 3, 3, 4]);
    }

    #[test]
    fn a_late_task_does_not_move_an_older_task_that_waits_for_it() {
        assert_eq!(waves_with_late(&[("d", 30, &[])], &["4"]), [1, 2, 3, 2]);
        let blocked_by_late: [(_, _, &[&str]); 2] = [("d", 4, &["1", "5"]), ("e", 50, &[])];
        assert_eq!(waves_with_late(&blocked_by_late, &[]), [1, 2, 3, 2, 1]);
    }

    #[test]
    fn work_that_runs_ahead_does_not_end_the_wave_before_it() {
        let graph = graph(&[
            ("1", "a", Completed, &[]),
            ("2", "b", InProgress, &[]),
            ("3", "c", InProgress, &["1"]),
        ]);
        assert_eq!(graph.current_wave, Some(1));
    }

    #[test]
    fn a_long_chain_does_not_overflow_the_stack() {
        let link = |n: u32| {
            let blocked_by = vec![(n + 1).to_string().into()];
            Arc::new(Task {
                blocked_by,
                ..Task::new(n.to_string().into(), TEAM, "t".into(), Pending)
            })
        };
        assert_eq!(
            task_graph((1..=20_000).map(link).collect()).tasks[0].wave,
            20_000
        );
    }

    #[test]
    fn gates_are_known_by_title_and_left_out_of_totals() {
        let graph = graph(&[
            ("1", "Gateway", Completed, &[]),
            ("2", "Gate the feature", Completed, &[]),
            ("3", "GATE-1: Review", Pending, &["1", "2"]),
            ("4", "Gate 1: again", Pending, &["3"]),
        ]);
        let gates: Vec<_> = graph
            .gates
            .iter()
            .map(|gate| (gate.id.as_str(), gate.status))
            .collect();
        assert_eq!(
            gates,
            [
                ("gate-1", GateStatus::Ready),
                ("gate-task-4", GateStatus::Pending)
            ]
        );
        assert_eq!(graph.progress(), (2, 2));
    }
}
