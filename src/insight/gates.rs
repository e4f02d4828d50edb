//! Gates that tasks stand for.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::model::{
    Choice, Delivery, Gate, GateId, GateStatus, HUMAN, Member, Request, RequestKind, Resolution,
    Route, Task, TaskGraph, TaskId, TaskNode, TaskStatus, Team, Text, Time, is_person,
    number_after, without_quotes,
};

const RESULTS_SHOWN: usize = 50;

pub fn of_tasks(tasks: &[TaskNode]) -> Vec<Arc<Gate>> {
    let mut taken = HashSet::default();
    let mut gates = Vec::new();
    for node in tasks.iter().filter(|node| node.is_gate) {
        let task = &node.task;
        // Only the first gate with a number is named after it.
        let id = match number(task) {
            Some(number) if taken.insert(number) => format!("gate-{number}").into(),
            _ => id_from_task(task),
        };
        gates.push(Arc::new(Gate {
            task: Some(task.id.clone()),
            owner: task.owner.clone(),
            wave: Some(node.wave),
            ..Gate::new(id, task.source, task.title.clone(), status(node, tasks))
        }));
    }
    gates
}

/// The id of a gate that has only its task to be known by.
pub(super) fn id_from_task(task: &Task) -> GateId {
    format!("gate-task-{}", task.id).into()
}

/// Every gate once. One that a task stands for is decided through that task, whoever else declares it.
pub fn joined(graph: &TaskGraph, declared: impl Iterator<Item = Arc<Gate>>) -> Vec<Arc<Gate>> {
    let mut gates: IndexMap<GateId, Arc<Gate>> = IndexMap::new();
    let mut by_task = HashMap::<TaskId, GateId>::default();
    let declared = declared.map(|gate| moved_to_its_task(gate, graph));
    for gate in graph.gates.iter().cloned().chain(declared) {
        let id = match &gate.task {
            Some(task) => by_task
                .entry(task.clone())
                .or_insert(gate.id.clone())
                .clone(),
            None => gate.id.clone(),
        };
        match gates.get_mut(&id) {
            Some(first) => *first = Arc::new(merged(first, &gate)),
            None => _ = gates.insert(id, gate),
        }
    }
    gates.into_values().collect()
}

/// If a gate's task is in another part's files, the gate takes that task's part and status.
fn moved_to_its_task(gate: Arc<Gate>, graph: &TaskGraph) -> Arc<Gate> {
    let Some(node) = gate.task.as_ref().and_then(|id| graph.task(id)) else {
        return gate;
    };
    if node.task.source == gate.source {
        return gate;
    }
    let status = status(node, &graph.tasks);
    let of_task = Gate {
        task: Some(node.task.id.clone()),
        wave: Some(node.wave),
        ..Gate::new(gate.id.clone(), node.task.source, gate.name.clone(), status)
    };
    Arc::new(merged(&of_task, &gate))
}

/// Joins two sources' records of one gate. The second only fills the first's gaps, and cannot pass
/// a gate whose task is still open.
fn merged(first: &Gate, second: &Gate) -> Gate {
    let is_undecided = matches!(first.status, GateStatus::Pending | GateStatus::Ready);
    let second_decides = second.status == GateStatus::Failed
        || (first.task.is_none() && second.status != GateStatus::Pending);
    let about = [&first.about, &second.about]
        .into_iter()
        .filter(|about| !about.is_empty());
    let results = if first.results.is_empty() {
        &second.results
    } else {
        &first.results
    };
    Gate {
        status: if is_undecided && second_decides {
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
        work: [&first.work[..], &second.work].concat(),
        later_passes: [&first.later_passes[..], &second.later_passes].concat(),
        doubts: [&first.doubts[..], &second.doubts].concat(),
        results: results.clone(),
        calls: if first.calls.is_empty() {
            second.calls.clone()
        } else {
            first.calls.clone()
        },
        unreviewed: first.unreviewed || second.unreviewed,
        ..first.clone()
    }
}

/// 2 for a gate whose title starts `GATE-2`.
pub fn number(task: &Task) -> Option<u32> {
    number_after("gate", &task.title)
}

pub(super) fn status(gate: &TaskNode, tasks: &[TaskNode]) -> GateStatus {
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

/// Fills in who passed the gate, and a person's last failing of it. Agents can write to a gate's
/// files, so only one of the person's own `decisions` shows that a person gave a verdict.
pub fn attribute(gate: &mut Gate, graph: &TaskGraph, decisions: &[Delivery]) {
    let task = gate.task.as_ref().and_then(|id| graph.task(id));
    let task = task.map(|node| &*node.task);
    let mut passed_at = None;
    match last_verdict(&gate.id, decisions) {
        Some((Choice::Fail, _)) if gate.is_reused_for_each_task => {}
        Some((Choice::Fail, delivery)) => {
            gate.last_failure = Some((delivery.time, delivery.note.clone()))
        }
        Some((_, delivery)) => passed_at = Some(delivery.time),
        None => {}
    }
    if !gate.status.is_open() {
        gate.passed_by = passed_by(gate, task, passed_at);
    }
    if gate.status == GateStatus::Passed && gate.unreviewed && was_reviewed(gate, decisions) {
        gate.unreviewed = false;
        gate.passed_by = Some(HUMAN.into());
    }
}

/// Whether a person has passed the gate that reviews this one, since they last failed this one.
fn was_reviewed(gate: &Gate, decisions: &[Delivery]) -> bool {
    let Some(id) = &gate.reviewing_gate else {
        return false;
    };
    let failed = gate.last_failure.as_ref().map(|(time, _)| *time);
    matches!(last_verdict(id, decisions), Some((Choice::Pass, pass)) if Some(pass.time) > failed)
}

pub(super) fn last_verdict<'a>(
    gate: &GateId,
    decisions: &'a [Delivery],
) -> Option<(&'a Choice, &'a Delivery)> {
    decisions
        .iter()
        .rev()
        .find_map(|delivery| match &delivery.answered {
            Some((id, Resolution::Chosen(choice)))
                if *id == gate.as_request() && delivery.was_written() =>
            {
                Some((choice, delivery))
            }
            _ => None,
        })
}

/// `passed_at` is when a person last let the gate through. It may have been reopened since.
fn passed_by(gate: &Gate, task: Option<&Task>, passed_at: Option<Time>) -> Option<Text> {
    let completion = task.and_then(|task| Some((task.finished, task.completed_by.as_deref()?)));
    let result = gate
        .results
        .iter()
        .filter(|result| result.failures == 0 && !is_person(&result.by))
        .max_by_key(|result| result.time)
        .map(|result| (result.time, result.by.as_str()));
    let other = completion.or(result);

    // Reopening a task takes the verdict out of its file.
    let was_reopened = gate.results.is_empty() && task.is_some_and(|task| task.verdict.is_none());
    let is_overtaken = other.is_some_and(|(time, _)| time > passed_at);
    if passed_at.is_some() && !gate.unreviewed && !was_reopened && !is_overtaken {
        return Some(HUMAN.into());
    }
    let (_, name) = other?;
    // An agent may be given any name.
    if is_person(name) {
        None
    } else {
        Some(name.into())
    }
}

/// What a person reads before giving a verdict. It changes whenever the gate's state does.
pub fn verdict_request(gate: &Gate, graph: &TaskGraph) -> Request {
    let route = match gate.route {
        Route::Nowhere(reason) => Route::Nowhere(reason),
        _ => Route::Gate(gate.id.clone()),
    };
    let body = describe(gate, graph).join("\n").trim().into();
    let mut request = Request::new(
        gate.id.as_request(),
        RequestKind::Gate,
        gate.name.clone(),
        body,
        route,
    );
    request.task = gate.task.clone();
    request
}

/// Lines of Markdown.
fn describe(gate: &Gate, graph: &TaskGraph) -> Vec<String> {
    let node = gate.task.as_ref().and_then(|id| graph.task(id));
    let mut lines = Vec::new();
    match (gate.status, gate.passer()) {
        (GateStatus::Pending, _) => {}
        // The list of its tasks says so.
        (GateStatus::Ready, _) if node.is_some_and(|node| !node.blockers.is_empty()) => {}
        (GateStatus::Ready, _) => lines.push("The work before it is done.\n".to_owned()),
        // The note below says so.
        (GateStatus::Failed, _) if gate.last_failure.is_some() => {}
        (GateStatus::Failed, _) => lines.push("It **failed**.\n".to_owned()),
        (status, Some(passer)) => {
            lines.push(format!("It was **{}** by {passer}.\n", status.name()))
        }
        (status, None) => lines.push(format!("It was **{}**.\n", status.name())),
    }
    if gate.unreviewed && !gate.status.is_open() {
        lines.push("**Nobody reviewed it.**\n".to_owned());
    }
    if let Some((_, note)) = &gate.last_failure {
        let quoted = without_quotes(note).replace('\n', "\n> ");
        lines.push(format!(
            "You failed it earlier, with this note:\n\n> {quoted}\n"
        ));
    }
    if !gate.about.is_empty() {
        lines.push(format!("{}\n", gate.about));
    }
    for criterion in &gate.criteria {
        lines.push(format!("- {criterion}"));
    }
    lines.push(String::new());
    if let Some(node) = node {
        if !node.task.description.is_empty() {
            lines.push(format!("**Description**\n\n{}\n", node.task.description));
        }
        let work = node.blockers.iter().map(|&index| &graph.tasks[index]);
        let (open, closed): (Vec<_>, Vec<_>) = work.partition(|task| task.status.is_open());
        for (heading, tasks) in [("**Not finished:**", open), ("Finished:", closed)] {
            let labels: Vec<String> = tasks.iter().map(|node| node.task.label()).collect();
            if !labels.is_empty() {
                lines.push(format!("{heading} {}\n", labels.join(", ")));
            }
        }
    }
    for result in gate.results.iter().take(RESULTS_SHOWN) {
        lines.push(format!("- {result}"));
    }
    if gate.results.len() > RESULTS_SHOWN {
        lines.push(format!("- and {} more", gate.results.len() - RESULTS_SHOWN));
    }
    lines
}

/// A held gate needs a person once its work is done, or when an agent tries to complete it.
/// A gate that a person failed, held or not, needs them again once the fix is done.
pub fn awaits_verdict(gate: &Gate, team: &Team) -> bool {
    let Team { graph, orders, .. } = team;
    let is_held = graph.is_held(gate, orders);
    let has_stopped_a_call = orders.calls_refused_at(&gate.id).next().is_some();
    let Some(node) = gate.task.as_ref().and_then(|id| graph.task(id)) else {
        let is_newly_ready = gate.status == GateStatus::Ready && gate.last_failure.is_none();
        return is_held
            && !gate.calls.are_judged_by_task()
            && (has_stopped_a_call || is_newly_ready);
    };
    if !node.status.is_open() {
        return false;
    }
    if gate.parent.is_some() {
        return orders.has_gate_attempt(&node.task.id);
    }
    if is_held && (has_stopped_a_call || orders.has_gate_attempt(&node.task.id)) {
        return true;
    }
    if graph.waiting_on(node).next().is_some() {
        return false;
    }
    if gate.status != GateStatus::Failed {
        return is_held;
    }
    gate.last_failure
        .as_ref()
        .is_some_and(|(failed, _)| is_fixed(node, team, *failed))
}

/// A fix is a task that was finished after the failure. One that does not block the gate cannot be
/// told from other work, so it counts only once the team has nothing else that it could do. An agent
/// may also fix its work with no task, and then a later edit counts once nobody is at work.
fn is_fixed(gate: &TaskNode, team: &Team, failed: Time) -> bool {
    let graph = &team.graph;
    let is_newly_done =
        |node: &TaskNode| !node.status.is_open() && node.task.finished > Some(failed);
    if gate
        .blockers
        .iter()
        .any(|&index| is_newly_done(&graph.tasks[index]))
    {
        return true;
    }
    let can_be_worked_on = |node: &TaskNode| {
        node.status.is_open() && !node.is_gate && graph.waiting_on(node).next().is_none()
    };
    if graph.tasks.iter().any(can_be_worked_on) {
        return false;
    }
    let mut edits = team.members.iter().flat_map(Member::edits);
    let has_finished_edit = team.members.iter().all(Member::has_nothing_running)
        && edits.any(|(_, time)| time > failed);
    has_finished_edit || graph.tasks.iter().any(is_newly_done)
}
