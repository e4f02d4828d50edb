//! A step stands in front of the steps after it, whether or not their tasks are linked to its own.

use super::pipeline::Step;
use super::stage::{MERGE, PULL_REQUEST};
use crate::model::{CommandPattern, GatedCall, GatedCalls, TaskNode};

pub fn after(step: &Step, later_steps: &[(&Step, Vec<&TaskNode>)]) -> GatedCalls {
    let mut later_tasks = Vec::new();
    for (_, tasks) in later_steps {
        for node in tasks {
            later_tasks.push(node.task.id.clone());
        }
    }
    let mut calls = Vec::new();
    if !later_tasks.is_empty() {
        calls.push(GatedCall::LaterTasks(later_tasks));
    }
    let comes_later = |id| later_steps.iter().any(|(later, _)| later.id() == id);
    let command = |words: &str| GatedCall::Command(CommandPattern(words.to_owned()));
    if comes_later(PULL_REQUEST) {
        calls.push(command("gh pr create"));
    }
    if comes_later(MERGE) || step.id() == MERGE {
        calls.push(command("gh pr merge"));
    }
    GatedCalls::new(calls)
}
