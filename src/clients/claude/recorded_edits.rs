//! The patches that the client records with the result of each edit.

use std::path::Path;

use serde::Deserialize;

use super::lenient::Field;
use super::record::Record;
use crate::files::Follower;
use crate::model::{RecordedEdit, RecordedHunk};

/// The `toolUseResult` of an edit.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct EditData<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    file_path: Field<'a>,
    /// The whole of a new file, whose patch is empty.
    content: Field<'a>,
    structured_patch: Option<Vec<PatchHunk>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PatchHunk {
    old_start: u32,
    new_start: u32,
    lines: Vec<String>,
}

/// Every edit in a transcript, as far as it can be read.
pub fn recorded_edits(transcript: &Path) -> Vec<RecordedEdit> {
    let mut follower = Follower::new(transcript.to_owned());
    let mut edits = Vec::new();
    loop {
        let parse = |record: &Record| Ok(edit_in(record));
        let progress = follower.advance(parse, |item| edits.extend(item.record));
        if !progress.is_ok_and(|progress| progress.more) {
            return edits;
        }
    }
}

pub(super) fn edit_in(record: &Record) -> Option<RecordedEdit> {
    let data = record.tool_use_result.read::<EditData>();
    let creates_file = data.kind.is("create");
    let mut hunks = Vec::new();
    if creates_file {
        hunks.extend(whole_file(&data.content.text()?));
    } else {
        for hunk in data.structured_patch? {
            hunks.push(RecordedHunk {
                old_start: hunk.old_start,
                new_start: hunk.new_start,
                lines: hunk.lines,
            });
        }
    }
    let blocks = record.message.content.blocks();
    Some(RecordedEdit {
        call: blocks.iter().find_map(|block| block.tool_use_id.get())?,
        time: record.timestamp.get().unwrap_or_default(),
        file: data.file_path.text()?.as_ref().into(),
        creates_file,
        hunks,
    })
}

fn whole_file(content: &str) -> Option<RecordedHunk> {
    if content.is_empty() {
        return None;
    }
    let lines = content.split_terminator('\n');
    let mut lines: Vec<String> = lines.map(|line| format!("+{line}")).collect();
    if !content.ends_with('\n') {
        lines.push("\\ No newline at end of file".to_owned());
    }
    Some(RecordedHunk {
        old_start: 0,
        new_start: 1,
        lines,
    })
}
