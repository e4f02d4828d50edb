//! Keeps agents out of the files that a hold rests on.
//!
//! A command is judged by its words alone. That stops an agent that is merely trying to get on
//! with its work, and is no boundary against a program that runs as the same user.

use std::path::{Component, Path, PathBuf};

use super::caller::Caller;
use super::{Event, Reply, gate};
use crate::model::Orders;

pub fn check(caller: &Caller, event: &Event, orders: &Orders) -> Option<Reply> {
    let answers =
        "Something of this team is held for a person, and only they may change wavedeck's files.";
    let tasks = "A gate of this team is held for a person, so its task files may be changed only with TaskUpdate.";
    let guarded = [
        (
            !orders.0.is_empty(),
            event.layout.holds(),
            "wavedeck/runs".to_owned(),
            answers,
        ),
        (
            gate::is_any_held(orders),
            event.layout.tasks(),
            format!("tasks/{}", caller.team_folder()),
            tasks,
        ),
    ];
    let (file, command) = (
        event.edited_file(),
        event.input.text("command").filter(|_| event.is_command()),
    );
    guarded
        .into_iter()
        .filter(|(applies, ..)| *applies)
        .find_map(|(_, folder, words, reason)| {
            if file
                .as_ref()
                .is_some_and(|file| resolved(file).starts_with(resolved(&folder)))
            {
                return Some(Reply::Deny(reason.to_owned()));
            }
            // It may only be reading, which a person can tell.
            command
                .as_ref()?
                .contains(&words)
                .then(|| Reply::Ask(format!("wavedeck: {reason}")))
        })
}

/// With links and `..` followed, as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut known, part| {
        if part == Component::ParentDir {
            _ = known.pop()
        } else {
            known.push(part)
        }
        known.canonicalize().unwrap_or(known)
    })
}
