//! Reads one entry from the rows that the index points to.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::index::{Index, Slot, call_key};
use super::parts::{Part, parts};
use crate::clients::claude::record::{Block, Record};
use crate::clients::claude::recorded_edits::edit_in;
use crate::clients::claude::tool_input::ToolInput;
use crate::clients::claude::{call, hook, outcome};
use crate::files::FromJson;
use crate::model::{
    EntryKind, FilePath, Hunk, Route, Text, ToolCall, TranscriptEntry, count, path_in_project,
};

/// How many bytes a shortened text keeps of its start, and of its end.
const KEPT_BYTES: usize = 20_000;
/// An edit with more lines than this is shown as its shortened input, and not as a diff.
const MOST_DIFF_LINES: usize = 2_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Whole,
    /// Short enough to lay out between two keys.
    ForScreen,
}

pub struct EntryReader<'a> {
    pub index: &'a Index,
    pub project: Option<&'a Path>,
    pub length: Length,
}

impl EntryReader<'_> {
    /// `None` if the file has changed since it was indexed.
    pub fn read(&self, slot: &Slot) -> Option<TranscriptEntry> {
        let row = self.index.read_row(slot.row).ok()?;
        let record = Record::from_json(&row).ok()?;
        let (kind, text) = match parts(&record).into_iter().nth(slot.part)? {
            Part::Words(kind, text) => (kind, Text::new(&self.shortened(&text))),
            Part::Call(block) => {
                let mut call = self.call(block);
                self.add_result(&mut call, slot);
                let text = Text::line(&format!("{} {}", call.tool, call.target));
                (EntryKind::Call(Box::new(call)), text)
            }
        };
        Some(TranscriptEntry {
            key: slot.key,
            time: record.timestamp.get(),
            kind,
            text,
        })
    }

    fn call(&self, block: &Block) -> ToolCall {
        let tool: Text = block.name.get().unwrap_or_default();
        let input = ToolInput::new(block.input.raw());
        let target = call::target(input).unwrap_or_default();
        let described = call::permission(&tool, input, Route::Nowhere(""), None).body;
        ToolCall {
            target: path_in_project(self.project, Path::new(&*target))
                .as_ref()
                .into(),
            is_command: call::is_command(&tool),
            input: Text::new(&self.shortened(&described)),
            input_json: match self.length {
                Length::Whole => block.input.raw().to_owned(),
                Length::ForScreen => String::new(),
            },
            tool,
            ..ToolCall::default()
        }
    }

    fn add_result(&self, call: &mut ToolCall, slot: &Slot) {
        let is_its_result =
            |block: &&Block| block.tool_use_id.text().as_deref().map(call_key) == Some(slot.key);
        if let Some(result) = self.index.result_of(slot)
            && let Ok(row) = self.index.read_row(result.row)
            && let Ok(record) = Record::from_json(&row)
            && let Some(block) = record.message.content.blocks().iter().find(is_its_result)
        {
            call.outcome = Some(outcome::of_result(&record, block));
            let mut output = block.result_text();
            if self.length == Length::ForScreen
                && block.is_error.is_true()
                && let Some(reworded) = hook::refusal_for_person(&output)
            {
                output = reworded.into();
            }
            call.output = Text::new(&self.shortened(&output));
            if self.length == Length::ForScreen && call::is_edit(&call.tool) {
                call.edit = hunks_in(&record).map(|hunks| (FilePath::from(&*call.target), hunks));
            }
        }
    }

    fn shortened<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.length == Length::Whole || text.len() <= 3 * KEPT_BYTES {
            return text.into();
        }
        let start = &text[..text.floor_char_boundary(KEPT_BYTES)];
        let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
        let end = &text[text.ceil_char_boundary(text.len() - KEPT_BYTES)..];
        let end = match end.split_once('\n') {
            Some((_, lines)) if !lines.is_empty() => lines,
            _ => end,
        };
        let left_out = count(text.len() - start.len() - end.len(), "byte");
        format!(
            "{start}\n… {left_out} are left out here. `wavedeck transcript` prints them.\n{end}"
        )
        .into()
    }
}

fn hunks_in(record: &Record) -> Option<Vec<Arc<Hunk>>> {
    let recorded = edit_in(record)?.hunks;
    let lines: usize = recorded.iter().map(|hunk| hunk.lines.len()).sum();
    if !(1..=MOST_DIFF_LINES).contains(&lines) {
        return None;
    }
    let mut hunks = Vec::new();
    for hunk in recorded {
        let hunk = Hunk::from_patch(hunk.old_start, hunk.new_start, &hunk.lines);
        hunks.push(Arc::new(hunk));
    }
    Some(hunks)
}
