//! Reads stories from `status.json` and its archives, and tasks from the registry.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::record::bare;
use crate::files::{FAULT_LIMIT, Fault, Object, Value};
use crate::model::{Fact, Task, TaskStatus, TeamId, Text, Time};
use crate::sources::fields::Fields;

/// The keys and words in which one file sets out its work. Of several spellings, the first is written.
pub struct Form {
    list: &'static str,
    /// Models also leave entries at the top level, beside the list.
    has_strays: bool,
    title: &'static [&'static str],
    description: &'static [&'static str],
    pub owner: &'static str,
    pub status: &'static str,
    pub ready: &'static str,
    pub blockers: &'static [&'static str],
    /// The key under which a blocker lists those that wait on it.
    pub dependants: Option<&'static str>,
}

pub const STORY: Form = Form {
    list: "stories",
    has_strays: true,
    title: &["title", "summary"],
    description: &["description", "summary", "notes"],
    owner: "owner",
    status: "status",
    ready: "ready",
    blockers: &[
        "depends_on",
        "blocked_by",
        "deps",
        "dependsOn",
        "blockedBy",
        "dependencies",
    ],
    dependants: None,
};

pub const REGISTRY_TASK: Form = Form {
    list: "tasks",
    has_strays: false,
    title: &["description"],
    description: &["prompt"],
    owner: "subagent_type",
    status: "state",
    ready: "queued",
    blockers: &["blockedBy", "blocked_by"],
    dependants: Some("blocks"),
};

/// Each fact's label and key.
const FACTS: &[(&str, &str)] = &[
    ("priority", "priority"),
    ("estimate", "estimate"),
    ("phase", "phase"),
    ("tests", "test_status"),
    ("story", "story_id"),
    ("result", "result"),
    ("error", "error"),
];

/// A story, or a task of the registry.
pub struct Entry {
    pub task: Task,
    /// The story that a registry task is for.
    pub story: Option<Text>,
    pub worktree: Option<Text>,
    pub updated: Option<Time>,
    pub why_blocked: Option<Text>,
}

impl Form {
    /// By id. The list may be a map or an array, and it outranks a stray of the same id.
    pub fn entries<'a>(&self, root: &Object<'a>) -> IndexMap<Text, Value<'a>> {
        let is_stray = |(key, value): &(&str, Value)| {
            let is_id = self.has_strays && key.ends_with(|c: char| c.is_ascii_digit());
            let is_epic = key
                .get(..3)
                .is_some_and(|start| start.eq_ignore_ascii_case("EP-"));
            is_id
                && !is_epic
                && value
                    .object()
                    .is_some_and(|story| story.any(&["title", "status"]).is_some())
        };
        let map = root.object(self.list);
        let keyed = root.entries().filter(is_stray).chain(map.entries());
        let keyed = keyed
            .filter(|(key, _)| !key.starts_with('_'))
            .map(|(id, value)| (Text::line(id), value));
        let items = root
            .get(self.list)
            .filter(|list| list.is_list())
            .into_iter()
            .flat_map(Value::list);
        let id = |item: Value| item.object()?.label(&["id", "story_id"]);
        keyed
            .chain(items.map(|item| (id(item).unwrap_or_default(), item)))
            .collect()
    }

    pub fn parse(
        &self,
        text: &str,
        source: TeamId,
        faults: &mut Vec<Fault>,
    ) -> Result<Vec<Entry>, Fault> {
        let root = Object::parse(text)?;
        let epics = root.object("epics");
        let title =
            |(id, epic): (&str, Value)| Some((Text::line(id), epic.object()?.label(&["title"])?));
        let epics = epics.entries().filter_map(title).collect();
        let complain = |value: Value, what: &str, faults: &mut Vec<Fault>| {
            let fault = || {
                Fault::at(
                    value.line_in(text),
                    format!("{what} is not an object with an id"),
                )
            };
            // Finding a line takes a pass over the file.
            faults.extend((faults.len() <= FAULT_LIMIT).then(fault));
        };
        if let Some(list) = root.get(self.list).filter(|list| list.text().is_some()) {
            complain(list, self.list, faults);
        }
        let mut entries = Vec::new();
        for (id, value) in self.entries(&root) {
            match value.object().filter(|_| !id.is_empty()) {
                Some(fields) => entries.push(self.entry(id, &fields, &epics, source, faults)),
                None => complain(value, &format!("an entry of {}", self.list), faults),
            }
        }
        Ok(entries)
    }

    fn entry(
        &self,
        id: Text,
        fields: &Object,
        epics: &HashMap<Text, Text>,
        source: TeamId,
        faults: &mut Vec<Fault>,
    ) -> Entry {
        let (word, status) = (fields.label(&[self.status]), self.status_of(fields));
        let title = fields
            .prose(self.title)
            .map(|title| title.headline())
            .filter(|title| !title.is_empty());
        let title = title.unwrap_or(id.clone());
        let epic = fields.label(&["epic"]).map(|id| match epics.get(&id) {
            Some(title) => Fact::new("epic", format!("{id} {title}")),
            None => Fact::new("epic", id),
        });
        // Such as "deferred": the work is not done, and its own word says the rest.
        let odd_status = word
            .filter(|_| status.is_none())
            .map(|word| Fact::new("status", word));
        let task = Task {
            description: fields
                .prose(self.description)
                .filter(|text| *text != title)
                .unwrap_or_default(),
            owner: fields.label(&[self.owner]),
            blocked_by: self
                .blockers
                .iter()
                .flat_map(|key| ids(fields.get(key)))
                .collect(),
            criteria: lines(fields.any(&["acceptance_criteria", "ac", "acceptanceCriteria"])),
            files: lines(fields.any(&["files", "files_modified"])),
            facts: odd_status
                .into_iter()
                .chain(epic)
                .chain(fields.facts(FACTS))
                .collect(),
            started: fields.checked_time(&["started_at", "started", "startedAt"], faults),
            finished: fields.checked_time(&["completed_at", "completed", "completedAt"], faults),
            ..Task::new(id, source, title, status.unwrap_or(TaskStatus::Pending))
        };
        Entry {
            task,
            story: fields.label(&["story_id"]),
            worktree: fields.object("claimed_by").label(&["path"]),
            updated: fields.checked_time(&["updated_at", "last_update", "updated"], faults),
            why_blocked: fields.prose(&["blocked_reason", "blocker", "reason", "notes"]),
        }
    }

    pub fn status_of(&self, fields: &Object) -> Option<TaskStatus> {
        let word = fields.text(self.status)?;
        let archived = bare(&word)
            .eq_ignore_ascii_case("archived")
            .then_some(TaskStatus::Completed);
        archived.or_else(|| TaskStatus::from_word(bare(&word)))
    }
}

pub fn lines(list: Option<Value>) -> Vec<Text> {
    list.into_iter()
        .flat_map(Value::list)
        .filter_map(Value::text)
        .map(|text| Text::line(&text))
        .collect()
}

/// A list of ids, or one string with commas between them.
pub fn ids(list: Option<Value>) -> Vec<Text> {
    lines(list)
        .iter()
        .flat_map(|ids| ids.split(','))
        .map(Text::line)
        .filter(|id| !id.is_empty())
        .collect()
}
