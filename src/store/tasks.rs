//! One task for each piece of work, however many sources know of it.

use std::sync::Arc;

use foldhash::HashMap;

use super::names::Names;
use super::part::Part;
use crate::insight;
use crate::model::{Task, TaskGraph, TaskId, TaskStatus, id_order, split_title};

pub fn graph(parts: &[&Part], names: &Names, earlier: &TaskGraph) -> TaskGraph {
    // With one part and no rules there is nothing to join, so no task need be looked at.
    if let [only] = parts
        && only.rules().is_none()
    {
        return insight::next_task_graph(earlier, only.snapshot.tasks.iter().cloned().collect());
    }
    let mut tasks: Vec<Arc<Task>> = Vec::new();
    // The index in `tasks` for each id that the earlier parts have used.
    let mut index_by_id = HashMap::<TaskId, usize>::default();
    // The indexes of the tasks of the part before.
    let mut indexes = Vec::new();
    for part in parts {
        if part.snapshot.tasks.is_empty() {
            continue;
        }
        // Ids are listed only once another part needs them, since most teams have one task list.
        add_ids(&tasks, std::mem::take(&mut indexes), &mut index_by_id);
        for task in part.snapshot.tasks.iter() {
            let task = as_the_team_reads_it(task, part, parts, names);
            let known = ids_of(&task).find_map(|id| index_by_id.get(id));
            if let Some(&index) = known {
                indexes.push(index);
                merge(Arc::make_mut(&mut tasks[index]), &task);
            } else {
                indexes.push(tasks.len());
                tasks.push(task);
            }
        }
    }
    insight::next_task_graph(earlier, tasks)
}

fn ids_of(task: &Task) -> impl Iterator<Item = &TaskId> {
    std::iter::once(&task.id).chain(&task.aliases)
}

/// Lists the tasks at `indexes` under every id by which a later part may know them. A task's own id
/// comes before another's alias, and of two tasks with one alias the lower id has it.
fn add_ids(tasks: &[Arc<Task>], mut indexes: Vec<usize>, index_by_id: &mut HashMap<TaskId, usize>) {
    indexes.sort_by_key(|&index| id_order(&tasks[index].id));
    for &index in &indexes {
        index_by_id.entry(tasks[index].id.clone()).or_insert(index);
    }
    for index in indexes {
        let task = &tasks[index];
        for id in task.aliases.iter().cloned().chain(id_in_title(task)) {
            index_by_id.entry(id).or_insert(index);
        }
    }
}

/// `US-12` in "US-12: Login" or "[US-12] Login".
fn id_in_title(task: &Task) -> Option<TaskId> {
    split_title(&task.title).map(|(id, _)| id.into())
}

/// The task after the other systems' rules, and with its owner under the team's usual spelling.
fn as_the_team_reads_it(task: &Arc<Task>, own: &Part, parts: &[&Part], names: &Names) -> Arc<Task> {
    let mut task = task.clone();
    for other in parts {
        if other.info().system != own.info().system
            && let Some(rules) = other.rules()
            && let Some(reread) = rules.reread(&task)
        {
            task = Arc::new(reread);
        }
    }
    if let Some(owner) = &task.owner {
        let usual = names.usual_spelling(parts, owner);
        if usual != owner {
            Arc::make_mut(&mut task).owner = Some(usual.clone());
        }
    }
    task
}

/// Where two sources describe one task, the first is believed, about dependencies too, since a person
/// edits that source's task. The second source only fills the gaps, unless it is authoritative.
fn merge(first: &mut Task, second: &Arc<Task>) {
    for id in ids_of(second) {
        if *id != first.id && !first.aliases.contains(id) {
            first.aliases.push(id.clone());
        }
    }
    if first.description.is_empty() {
        first.description = second.description.clone();
    }
    if first.title == first.id.as_str() {
        first.title = second.title.clone();
    }
    if first.wave.is_none() || first.wave == second.wave {
        first.wave = second.wave;
        if first.wave_name.is_none() {
            first.wave_name = second.wave_name.clone();
        }
    }
    first.started = first.started.or(second.started);
    first.finished = first.finished.or(second.finished);
    first.files.extend_from_slice(&second.files);
    first.criteria.extend_from_slice(&second.criteria);
    first.facts.extend_from_slice(&second.facts);
    if second.is_authoritative {
        take_authoritative_status(first, second);
    }
}

/// A framework's verdict outranks an agent's account, and only the framework can call a task
/// completed. An agent is still believed about having started.
fn take_authoritative_status(task: &mut Task, in_framework: &Arc<Task>) {
    let is_verdict = !matches!(
        in_framework.status,
        TaskStatus::Pending | TaskStatus::InProgress
    );
    if is_verdict || task.status == TaskStatus::Completed {
        task.status = in_framework.status;
    }
    if task.status.is_open() {
        task.finished = None;
        task.completed_by = None;
    }
    task.waits_for = in_framework.waits_for.clone();
    task.framework_task = Some(in_framework.clone());
}
