//! Gates that tasks stand for.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::model::{
    Gate, GateStatus, Orders, Request, RequestKind, Route, Task, TaskGraph, TaskNode, TaskStatus,
    Text, number_after,
};

const RESULTS_SHOWN: usize = 50;

pub fn of_tasks(tasks: &[TaskNode]) -> Vec<Arc<Gate>> {
    let mut taken = HashSet::default();
    let gate = |node: &TaskNode| {
        let task = &node.task;
        let id = number(task)
            .map(|number| Text::from(format!("gate-{number}")))
            .filter(|id| taken.insert(id.clone()));
        let id = id.unwrap_or_else(|| format!("gate-task-{}", task.id).into());
        Arc::new(Gate {
            task: Some(task.id.clone()),
            owner: task.owner.clone(),
            wave: Some(node.wave),
            ..Gate::new(id, task.source, task.title.clone(), status(node, tasks))
        })
    };
    tasks.iter().filter(|node| node.is_gate).map(gate).collect()
}

/// Every gate once. One that a task stands for is decided through that task, whoever else declares it.
pub fn joined(graph: &TaskGraph, declared: impl Iterator<Item = Arc<Gate>>) -> Vec<Arc<Gate>> {
    let mut gates: IndexMap<Text, Arc<Gate>> = IndexMap::new();
    let mut by_task = HashMap::<Text, Text>::default();
    let declared = declared.map(
        |gate| match gate.task.as_ref().and_then(|id| graph.task(id)) {
            Some(node) if node.task.source != gate.source => {
                let own = Gate::new(
                    gate.id.clone(),
                    node.task.source,
                    gate.name.clone(),
                    status(node, &graph.tasks),
                );
                Arc::new(merged(
                    &Gate {
                        task: Some(node.task.id.clone()),
                        wave: Some(node.wave),
                        ..own
                    },
                    &gate,
                ))
            }
            _ => gate,
        },
    );
    for gate in graph.gates.iter().cloned().chain(declared) {
        let id = gate.task.as_ref().map_or(&gate.id, |task| {
            by_task.entry(task.clone()).or_insert(gate.id.clone())
        });
        gates
            .entry(id.clone())
            .and_modify(|first| *first = Arc::new(merged(first, &gate)))
            .or_insert(gate);
    }
    gates.into_values().collect()
}

/// The first account stands, and the second fills its gaps. A task that is still open is not passed by it.
fn merged(first: &Gate, second: &Gate) -> Gate {
    let is_undecided = matches!(first.status, GateStatus::Pending | GateStatus::Ready);
    let is_news = second.status == GateStatus::Failed
        || (first.task.is_none() && second.status != GateStatus::Pending);
    let about = [&first.about, &second.about]
        .into_iter()
        .filter(|about| !about.is_empty());
    Gate {
        status: if is_undecided && is_news {
            second.status
        } else {
            first.status
        },
        owner: second.owner.clone().or_else(|| first.owner.clone()),
        wave: second.wave.or(first.wave),
        about: about
            .map(Text::as_str)
            .collect::<Vec<_>>()
            .join("\n\n")
            .into(),
        criteria: [&first.criteria[..], &second.criteria].concat(),
        results: if first.results.is_empty() {
            &second.results
        } else {
            &first.results
        }
        .clone(),
        unreviewed: first.unreviewed || second.unreviewed,
        ..first.clone()
    }
}

/// 2 for a gate whose title starts `GATE-2`.
pub fn number(task: &Task) -> Option<u32> {
    number_after("gate", &task.title)
}

fn status(gate: &TaskNode, tasks: &[TaskNode]) -> GateStatus {
    let work_is_done = gate
        .blockers
        .iter()
        .all(|&blocker| !tasks[blocker].status.is_open());
    match (gate.status, gate.task.verdict) {
        (TaskStatus::Completed, Some(GateStatus::Waived)) | (TaskStatus::Cancelled, _) => {
            GateStatus::Waived
        }
        (TaskStatus::Completed, _) => GateStatus::Passed,
        (TaskStatus::Failed, _) | (_, Some(GateStatus::Failed)) => GateStatus::Failed,
        _ if work_is_done && !gate.blockers.is_empty() => GateStatus::Ready,
        _ => GateStatus::Pending,
    }
}

/// What a person reads before giving a verdict. It changes whenever the gate's state does.
pub fn verdict_request(gate: &Gate, graph: &TaskGraph) -> Request {
    let mut lines = vec![format!(
        "The gate's status is **{}**.\n",
        gate.status.name()
    )];
    lines.extend(
        (gate.unreviewed && !gate.status.is_open()).then(|| "**Nobody reviewed it.**\n".to_owned()),
    );
    lines.extend(
        gate.owner
            .iter()
            .map(|owner| format!("Its owner is {owner}.\n")),
    );
    lines.extend((!gate.about.is_empty()).then(|| format!("{}\n", gate.about)));
    lines.extend(
        gate.criteria
            .iter()
            .map(|criterion| format!("- {criterion}"))
            .chain([String::new()]),
    );
    if let Some(node) = gate.task.as_ref().and_then(|id| graph.task(id)) {
        lines.push(format!("{}\n", node.task.description));
        let work = node.blockers.iter().map(|&blocker| &graph.tasks[blocker]);
        lines.extend(work.map(|done| {
            format!(
                "- {} is {}",
                done.task.label(),
                if done.status.is_open() {
                    "**unfinished**"
                } else {
                    "finished"
                }
            )
        }));
    }
    lines.extend(
        gate.results
            .iter()
            .take(RESULTS_SHOWN)
            .map(|result| format!("- {result}")),
    );
    lines.extend(
        (gate.results.len() > RESULTS_SHOWN)
            .then(|| format!("- and {} more", gate.results.len() - RESULTS_SHOWN)),
    );
    let request = Request::new(
        gate.id.clone(),
        RequestKind::Gate,
        gate.name.clone(),
        lines.join("\n").into(),
        if let Route::Nowhere(_) = gate.route {
            gate.route.clone()
        } else {
            Route::Gate(gate.id.clone())
        },
    );
    Request {
        task: gate.task.clone(),
        ..request
    }
}

/// A held gate needs a person once its work is done, and after a failure, once an agent tries again.
pub fn awaits_verdict(gate: &Gate, graph: &TaskGraph, orders: &Orders) -> bool {
    let Some(node) = gate.task.as_ref().and_then(|id| graph.task(id)) else {
        return false;
    };
    let is_due = gate.status != GateStatus::Failed && graph.waiting_on(node).next().is_none();
    node.status.is_open()
        && graph.is_held(gate, orders)
        && (is_due || orders.has_gate_attempt(&node.task.id))
}
