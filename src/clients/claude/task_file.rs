//! One task's JSON file.

use std::path::Path;

use serde::Deserialize;

use super::layout::file_stem;
use super::lenient::{self, Lenient};
use crate::files::{self, Fault, Object, Value};
use crate::model::{AgentName, GateStatus, PartId, Task, TaskStatus, Text};
use crate::sources::fields::Fields;

/// The key in a task's metadata under which a person's verdict is kept.
pub const VERDICT_KEY: &str = "wavedeck";

/// The fields that the client writes. `title` and `blocked_by` are found in files written by hand.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct TaskFile<'a> {
    id: Lenient<Text>,
    pub subject: Lenient<Text>,
    title: Lenient<Text>,
    pub description: Lenient<String>,
    owner: Lenient<AgentName>,
    status: Option<Value<'a>>,
    pub blocks: Option<Value<'a>>,
    pub blocked_by: Option<Value<'a>>,
    #[serde(rename = "blocked_by")]
    blocked_by_with_underscore: Option<Value<'a>>,
    /// Models fill this in as they like, so it has no struct.
    pub metadata: Option<Value<'a>>,
}

impl<'a> TaskFile<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        lenient::parse(text)
    }

    /// `None` when the file has no status, or one that is not known.
    pub fn status(&self) -> Option<TaskStatus> {
        TaskStatus::from_word(&self.status?.text()?)
    }

    /// The verdict that a person gave on this task as a gate.
    pub fn verdict(&self) -> Option<GateStatus> {
        recorded_verdict(&self.metadata_object().object(VERDICT_KEY))
    }

    fn metadata_object(&self) -> Object<'a> {
        self.metadata.and_then(Value::object).unwrap_or_default()
    }
}

/// `None` when there is no such file, or when it holds no task of the team's.
pub fn read(path: &Path, part: PartId) -> Result<Option<Task>, Fault> {
    Ok(files::read_parsed(path, |text| parse_task(text, path, part))?.flatten())
}

/// `None` for the bookkeeping task that old clients keep for each in-process teammate.
fn parse_task(text: &str, path: &Path, part: PartId) -> Result<Option<Task>, Fault> {
    let file = TaskFile::parse(text)?;
    let metadata = file.metadata_object();
    if metadata.flag("_internal") == Some(true) {
        return Ok(None);
    }
    let known_status = file.status();
    let title = file.subject.0.or(file.title.0);
    let status = match (known_status, file.status) {
        (Some(status), _) => status,
        (None, Some(written)) => {
            let cause = format!("unknown task status {}", written.raw());
            return Err(Fault::at(written.line_in(text), cause));
        }
        (None, None) if title.is_some() => TaskStatus::Pending,
        (None, None) => return Err(Fault::at(1, "not a task: it has no subject or status")),
    };
    let id = file.id.0.unwrap_or_else(|| Text::line(&file_stem(path)));
    if is_second_copy(path, &id) {
        return Err(Fault::at(1, format!("this is a second copy of task {id}")));
    }
    let title = title.unwrap_or_else(|| "(no subject)".into());
    let verdict = metadata.object(VERDICT_KEY);
    Ok(Some(Task {
        description: Text::new(&file.description.0.unwrap_or_default()),
        owner: file.owner.0,
        blocked_by: lines(file.blocked_by.or(file.blocked_by_with_underscore)),
        files: lines(metadata.any(&["files", "file_paths", "paths"])),
        criteria: lines(metadata.any(&["acceptance_criteria", "criteria"])),
        wave: metadata.number("wave"),
        wave_name: metadata.line(&["wave_name", "waveName"]),
        marked_gate: gate_mark(&metadata) == Some(true),
        verdict: recorded_verdict(&verdict),
        verdict_time: verdict.time(&["at"]),
        ..Task::new(id.into(), part, title, status)
    }))
}

/// Whether metadata marks its task as a gate, if it has the key at all. In an update, a null
/// removes the key.
pub fn gate_mark(metadata: &Object) -> Option<bool> {
    if metadata.get("gate").is_some() {
        return Some(metadata.flag("gate") != Some(false));
    }
    let mut keys = metadata.entries().map(|(key, _)| key);
    keys.any(|key| key.eq_ignore_ascii_case("gate"))
        .then_some(false)
}

fn recorded_verdict(record: &Object) -> Option<GateStatus> {
    record.text("verdict")?.parse().ok()
}

/// Whether this file is not named after its task, and another file is.
fn is_second_copy(path: &Path, id: &str) -> bool {
    if id == file_stem(path) {
        return false;
    }
    let folder = path.parent().unwrap_or(path);
    files::safe_join(folder, &format!("{id}.json")).is_ok_and(|original| original.exists())
}

/// Each item of a list, on one line.
fn lines<T: From<Text>>(list: Option<Value>) -> Vec<T> {
    let mut lines = Vec::new();
    for item in list.map(Value::list).unwrap_or_default() {
        if let Some(text) = item.text() {
            lines.push(Text::line(&text).into());
        }
    }
    // Most lists hold one or two items, and a large team has thousands of them.
    lines.shrink_to_fit();
    lines
}
