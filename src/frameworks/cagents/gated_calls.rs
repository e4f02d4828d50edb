//! A wave's gate stands in front of the agents of the waves after it.

use std::collections::BTreeSet;

use super::ids;
use crate::model::{GatedCall, GatedCalls, TaskGraph, TaskId, split_title};

/// The agent that the lead starts in order to judge a gate.
const REVIEWER: &str = "wave-reviewer";

pub fn after_wave(wave: u32, graph: &TaskGraph) -> GatedCalls {
    let mut later_work = BTreeSet::new();
    for node in &graph.tasks {
        if node.wave <= wave || node.is_gate {
            continue;
        }
        let task = &node.task;
        later_work.insert(task.id.clone());
        later_work.extend(task.aliases.iter().cloned());
        later_work.extend(split_title(&task.title).map(|(id, _)| TaskId::from(id)));
    }
    later_work.retain(|id| !ids::is_bare_number(id));
    GatedCalls::new(vec![GatedCall::NextAgents {
        later_work: later_work.into_iter().collect(),
        reviewer: REVIEWER.into(),
    }])
}
