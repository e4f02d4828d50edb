//! One task for each piece of work, however many sources know of it.

use std::sync::Arc;

use foldhash::HashMap;

use super::groups::{Piece, framework_rules_of};
use super::names::Names;
use crate::insight;
use crate::model::{Task, TaskGraph, TaskId, split_title};

pub fn graph(pieces: &[Piece], names: &Names) -> TaskGraph {
    let mut tasks: Vec<Arc<Task>> = Vec::new();
    let mut known = HashMap::<TaskId, usize>::default();
    let mut pieces_left = pieces
        .iter()
        .filter(|piece| !piece.part.tasks.is_empty())
        .peekable();
    while let Some(piece) = pieces_left.next() {
        let mut placed = Vec::new();
        for task in piece.part.tasks.values() {
            let task = as_read(task, piece, pieces, names);
            let twin = [&task.id]
                .into_iter()
                .chain(&task.aliases)
                .find_map(|id| known.get(id).copied());
            placed.push(twin.unwrap_or(tasks.len()));
            match twin {
                Some(index) => absorb(Arc::make_mut(&mut tasks[index]), &task),
                None => tasks.push(task),
            }
        }
        if pieces_left.peek().is_some() {
            placed.sort_by_key(|&index| insight::id_order(&tasks[index].id));
            let ids = placed.iter().map(|&index| (tasks[index].id.clone(), index));
            let others = placed.iter().flat_map(|&index| {
                tasks[index]
                    .aliases
                    .iter()
                    .cloned()
                    .chain(label(&tasks[index]))
                    .map(move |id| (id, index))
            });
            ids.chain(others)
                .for_each(|(id, index)| _ = known.entry(id).or_insert(index));
        }
    }
    insight::task_graph(tasks)
}

fn as_read(task: &Arc<Task>, own: &Piece, pieces: &[Piece], names: &Names) -> Arc<Task> {
    let others = pieces
        .chunks(1)
        .filter(|other| other[0].head.system != own.head.system)
        .flat_map(framework_rules_of);
    let mut task = others.fold(task.clone(), |task, framework_rules| {
        framework_rules.reread(&task).map_or(task, Arc::new)
    });
    let renamed = task
        .owner
        .as_ref()
        .map(|owner| names.usual(pieces, owner))
        .filter(|&usual| Some(usual) != task.owner.as_ref());
    if let Some(usual) = renamed.cloned() {
        Arc::make_mut(&mut task).owner = Some(usual);
    }
    task
}

/// `US-12` in "US-12: Login" or "[US-12] Login".
fn label(task: &Task) -> Option<TaskId> {
    split_title(&task.title).map(|(label, _)| label.into())
}

/// The first source's account stands, its dependencies too, since it is the one that a person edits.
fn absorb(first: &mut Task, second: &Task) {
    for id in [&second.id].into_iter().chain(&second.aliases) {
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
        first.wave_name = first.wave_name.take().or_else(|| second.wave_name.clone());
    }
    first.started = first.started.or(second.started);
    first.finished = first.finished.or(second.finished);
    first.files.extend_from_slice(&second.files);
    first.criteria.extend_from_slice(&second.criteria);
    first.facts.extend_from_slice(&second.facts);
}
