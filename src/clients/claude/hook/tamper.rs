//! Keeps agents out of the files that a hold rests on.
//!
//! A command is judged by its words alone. That stops an agent that is merely trying to get on
//! with its work, and is no boundary against a program that runs as the same user.

use std::path::Path;

use super::caller::Caller;
use super::links::resolve;
use super::{Event, Reply, gate};
use crate::clients::claude::layout::file_name;
use crate::clients::claude::task_list;
use crate::model::Orders;

const HOLD_FILES: &str =
    "Something of this team is held for a person, and only they may change wavedeck's files.";
const TASK_FILES: &str = "A gate of this team is held for a person, so its task files may be changed only with TaskUpdate.";

pub fn check(caller: &Caller, event: &Event, orders: &Orders) -> Option<Reply> {
    if orders.0.is_empty() {
        return None;
    }
    let hold_folders = ["wavedeck/runs", "wavedeck/task-lists"].map(str::to_owned);
    if let Some(reply) = guard(event, &event.layout.holds(), &hold_folders, HOLD_FILES) {
        return Some(reply);
    }
    if !gate::is_any_held(orders) {
        return None;
    }
    let mut task_folders = vec![format!("tasks/{}", caller.team_folder())];
    if let Some(list) = &caller.other_list {
        task_folders.push(format!("tasks/{}", file_name(list)));
        task_folders.push(format!("tasks/${}", task_list::VARIABLE));
        task_folders.push(format!("tasks/${{{}", task_list::VARIABLE));
    }
    guard(event, &event.layout.tasks(), &task_folders, TASK_FILES)
}

/// Refuses an edit inside `folder`, and makes a command that contains one of `mentions` ask.
fn guard(event: &Event, folder: &Path, mentions: &[String], reason: &str) -> Option<Reply> {
    if let Some(file) = event.edited_file()
        && resolve(&file).starts_with(resolve(folder))
    {
        return Some(Reply::Deny(reason.to_owned()));
    }
    // The command may only be reading, which a person can tell.
    if event.is_command()
        && let Some(command) = event.input.text("command")
        && mentions.iter().any(|mention| command.contains(mention))
    {
        return Some(Reply::Ask(format!("wavedeck: {reason}")));
    }
    None
}
