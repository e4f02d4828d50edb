//! What the hook needs to know from the newest rows of a transcript.

use std::path::Path;

use crate::clients::claude::record::Record;
use crate::files::{Follower, LogRecord};
use crate::model::CallId;

/// How much of a transcript's end is read.
const TAIL: u64 = 2 << 20;

pub struct RecordedCall {
    pub id: CallId,
    /// The id of the model's reply that made the call.
    pub reply: Option<String>,
}

pub fn calls(transcript: &Path) -> Vec<RecordedCall> {
    let calls_in = |row: &Record| {
        let mut calls = Vec::new();
        for block in row.message.content.blocks() {
            if block.kind.is("tool_use")
                && let Some(id) = block.id.get()
            {
                let reply = row.message.id.get();
                calls.push(RecordedCall { id, reply });
            }
        }
        calls
    };
    read(transcript, calls_in).into_iter().flatten().collect()
}

/// The permission modes that a session has been in, oldest first. The client records its mode with
/// each prompt, and not at the moment of a switch. `None` is a mode that it has not recorded yet.
pub fn modes(transcript: &Path) -> Vec<Option<String>> {
    let mode_in = |row: &Record| match row.attachment.kind.text().as_deref() {
        Some("plan_mode") => Some(Some("plan".to_owned())),
        Some("plan_mode_exit") => Some(None),
        _ => Some(Some(row.permission_mode.get()?)),
    };
    read(transcript, mode_in).into_iter().flatten().collect()
}

fn read<T: Send>(transcript: &Path, take: impl Fn(&Record) -> T + Sync) -> Vec<T> {
    let mut follower =
        Follower::of_tail(transcript, TAIL).unwrap_or_else(|| Follower::new(transcript.to_owned()));
    let mut taken = Vec::new();
    loop {
        let progress = follower.advance(
            |row| Ok(take(row)),
            |item: LogRecord<T>| taken.push(item.record),
        );
        if !progress.is_ok_and(|progress| progress.more) {
            return taken;
        }
    }
}
