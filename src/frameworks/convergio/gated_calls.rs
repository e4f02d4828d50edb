//! The commands that close a wave. Submitting its last task stamps every submitted task as
//! validated, closes the wave and starts its merge.

use super::plans::{Plan, Wave};
use crate::model::{CommandPattern, GatedCall, GatedCalls, TaskStatus, Text};

pub fn closing(plan: &Plan, wave: &Wave) -> GatedCalls {
    if !wave.status.is_open() {
        return GatedCalls::default();
    }
    let mut items = Vec::new();
    let mut unfinished = Vec::new();
    for task in &wave.tasks {
        let id = Text::from(task.id.to_string());
        if task.status.is_open() && task.status != TaskStatus::InReview {
            unfinished.push(id.clone());
        }
        items.push(id);
    }

    let item = CommandPattern::ITEM;
    let mut cancellations = Vec::new();
    let mut by_hand = Vec::new();
    // The safe script hands every other command on to the plain one.
    for script in ["plan-db.sh", "plan-db-safe.sh"] {
        for arguments in [
            format!("cancel-task {item}"),
            format!("update-task {item} cancelled"),
            format!("update-task {item} skipped"),
        ] {
            cancellations.push(CommandPattern(format!("{script} {arguments}")));
        }
        by_hand.push(format!("{script} validate-wave {}", wave.id));
        by_hand.push(format!("{script} update-wave {} done", wave.id));
    }
    for verb in ["merge", "merge-async", "batch"] {
        by_hand.push(format!("wave-worktree.sh {verb} {} {}", plan.id, wave.id));
    }

    let mut calls = vec![GatedCall::LastCommand {
        command: CommandPattern(format!("plan-db-safe.sh update-task {item} done")),
        items,
        unfinished,
        cancellations,
    }];
    for command in by_hand {
        calls.push(GatedCall::Command(CommandPattern(command)));
    }
    GatedCalls::new(calls)
}
