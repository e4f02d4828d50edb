//! Parses the stories in `status.json` and its archives, and the tasks in the task registry.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::record::trim_punctuation;
use crate::files::{FAULT_LIMIT, Fault, Object, Value};
use crate::model::{AgentName, Fact, FilePath, PartId, Task, TaskId, TaskStatus, Text, Time};
use crate::sources::fields::Fields;

/// The keys and words that one kind of file uses for its entries. Where a field has several keys,
/// all are read and the first is written.
pub struct Schema {
    /// The key of the map or array that holds the entries.
    list_key: &'static str,
    /// Models also leave entries at the top level of this file, beside the list.
    has_top_level_entries: bool,
    title_keys: &'static [&'static str],
    description_keys: &'static [&'static str],
    pub owner_key: &'static str,
    pub status_key: &'static str,
    /// The status of an entry that is free to start.
    pub ready_status: &'static str,
    pub blocker_keys: &'static [&'static str],
    /// The key under which a blocker lists the entries that wait for it.
    pub dependants_key: Option<&'static str>,
}

pub const STORY: Schema = Schema {
    list_key: "stories",
    has_top_level_entries: true,
    title_keys: &["title", "summary"],
    description_keys: &["description", "summary", "notes"],
    owner_key: "owner",
    status_key: "status",
    ready_status: "ready",
    blocker_keys: &[
        "depends_on",
        "blocked_by",
        "deps",
        "dependsOn",
        "blockedBy",
        "dependencies",
    ],
    dependants_key: None,
};

pub const REGISTRY_TASK: Schema = Schema {
    list_key: "tasks",
    has_top_level_entries: false,
    title_keys: &["description"],
    description_keys: &["prompt"],
    owner_key: "subagent_type",
    status_key: "state",
    ready_status: "queued",
    blocker_keys: &["blockedBy", "blocked_by"],
    dependants_key: Some("blocks"),
};

/// The label and the key of each field that is shown as a fact.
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
    pub story_id: Option<TaskId>,
    pub worktree: Option<Text>,
    pub updated: Option<Time>,
    pub blocked_reason: Option<Text>,
}

impl Schema {
    /// Parses a whole file. An entry that cannot be read is skipped and added to `faults`.
    pub fn parse(
        &self,
        text: &str,
        source: PartId,
        faults: &mut Vec<Fault>,
    ) -> Result<Vec<Entry>, Fault> {
        let root = Object::parse(text)?;
        if let Some(list) = root.get(self.list_key)
            && list.text().is_some()
        {
            faults.push(not_an_entry(self.list_key, list, text));
        }
        let epic_titles = epic_titles(&root);
        let mut entries = Vec::new();
        for (id, value) in self.entries(&root) {
            if let Some(fields) = value.object()
                && !id.is_empty()
            {
                entries.push(self.read_entry(id, &fields, &epic_titles, source, faults));
            } else if faults.len() <= FAULT_LIMIT {
                // The limit matters here, because finding each fault's line takes a pass over the file.
                let what = format!("an entry of {}", self.list_key);
                faults.push(not_an_entry(&what, value, text));
            }
        }
        Ok(entries)
    }

    /// Each entry's JSON by its id, which is empty for an entry that has none. An entry in the list
    /// replaces one with the same id at the top level.
    pub fn entries<'a>(&self, root: &Object<'a>) -> IndexMap<TaskId, Value<'a>> {
        let is_comment = |key: &str| key.starts_with('_');
        let mut entries = IndexMap::new();
        if self.has_top_level_entries {
            for (key, value) in root.entries() {
                if !is_comment(key) && looks_like_story(key, value) {
                    entries.insert(Text::line(key).into(), value);
                }
            }
        }
        let Some(list) = root.get(self.list_key) else {
            return entries;
        };
        if let Some(map) = list.object() {
            for (key, value) in map.entries() {
                if !is_comment(key) {
                    entries.insert(Text::line(key).into(), value);
                }
            }
        } else if list.is_list() {
            for item in list.list() {
                let fields = item.object().unwrap_or_default();
                let id = fields.line(&["id", "story_id"]).unwrap_or_default();
                entries.insert(id.into(), item);
            }
        }
        entries
    }

    fn read_entry(
        &self,
        id: TaskId,
        fields: &Object,
        epic_titles: &HashMap<Text, Text>,
        source: PartId,
        faults: &mut Vec<Fault>,
    ) -> Entry {
        let mut title = fields
            .multiline(self.title_keys)
            .unwrap_or_default()
            .headline();
        if title.is_empty() {
            title = id.to_text();
        }
        let description = fields.multiline(self.description_keys);
        let status = self.status_of(fields).unwrap_or(TaskStatus::Pending);
        let blockers = self.blocker_keys.iter();
        let files = text_list(fields.any(&["files", "files_modified"]));
        let task = Task {
            description: description
                .filter(|text| *text != title)
                .unwrap_or_default(),
            owner: fields.line(&[self.owner_key]).map(AgentName::from),
            blocked_by: blockers.flat_map(|key| id_list(fields.get(key))).collect(),
            criteria: text_list(fields.any(&["acceptance_criteria", "ac", "acceptanceCriteria"])),
            files: files.into_iter().map(FilePath::from).collect(),
            facts: self.facts(fields, epic_titles),
            started: fields.checked_time(&["started_at", "started", "startedAt"], faults),
            finished: fields.checked_time(&["completed_at", "completed", "completedAt"], faults),
            ..Task::new(id, source, title, status)
        };
        Entry {
            task,
            story_id: fields.line(&["story_id"]).map(TaskId::from),
            worktree: fields.object("claimed_by").line(&["path"]),
            updated: fields.checked_time(&["updated_at", "last_update", "updated"], faults),
            blocked_reason: fields.multiline(&["blocked_reason", "blocker", "reason", "notes"]),
        }
    }

    fn facts(&self, fields: &Object, epic_titles: &HashMap<Text, Text>) -> Vec<Fact> {
        let mut facts = Vec::new();
        // An unknown status such as "deferred" reads as pending, so its own word is shown beside it.
        if self.status_of(fields).is_none()
            && let Some(word) = fields.line(&[self.status_key])
        {
            facts.push(Fact::new("status", word));
        }
        if let Some(epic) = fields.line(&["epic"]) {
            facts.push(match epic_titles.get(&epic) {
                Some(title) => Fact::new("epic", format!("{epic} {title}")),
                None => Fact::new("epic", epic),
            });
        }
        facts.extend(fields.facts(FACTS));
        facts
    }

    /// An entry's status, or `None` when it has none or an unknown one.
    pub fn status_of(&self, fields: &Object) -> Option<TaskStatus> {
        let written = fields.text(self.status_key)?;
        let word = trim_punctuation(&written);
        if word.eq_ignore_ascii_case("archived") {
            return Some(TaskStatus::Completed);
        }
        TaskStatus::from_word(word)
    }
}

/// Whether a field at the top level of the file is a story, and not an epic or a setting.
fn looks_like_story(key: &str, value: Value) -> bool {
    let is_numbered = key.ends_with(|c: char| c.is_ascii_digit());
    let is_epic = key
        .get(..3)
        .is_some_and(|start| start.eq_ignore_ascii_case("EP-"));
    if !is_numbered || is_epic {
        return false;
    }
    let fields = value.object().unwrap_or_default();
    fields.any(&["title", "status"]).is_some()
}

/// Each epic's title by its id.
fn epic_titles(root: &Object) -> HashMap<Text, Text> {
    let mut titles = HashMap::default();
    for (id, epic) in root.object("epics").entries() {
        if let Some(title) = epic.object().unwrap_or_default().line(&["title"]) {
            titles.insert(Text::line(id), title);
        }
    }
    titles
}

fn not_an_entry(what: &str, value: Value, file_text: &str) -> Fault {
    let cause = format!("{what} is not an object with an id");
    Fault::at(value.line_in(file_text), cause)
}

/// The strings in a list. A string by itself is a list of one.
fn text_list(list: Option<Value>) -> Vec<Text> {
    let items = list.map(Value::list).unwrap_or_default();
    items
        .into_iter()
        .filter_map(Value::text)
        .map(|text| Text::line(&text))
        .collect()
}

/// The ids in a list, or in one string with commas between them.
pub fn id_list(list: Option<Value>) -> Vec<TaskId> {
    text_list(list)
        .iter()
        .flat_map(|ids| ids.split(','))
        .map(Text::line)
        .filter(|id| !id.is_empty())
        .map(TaskId::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Digest;

    fn stories(text: &str) -> (Vec<Task>, Vec<Fault>) {
        let mut faults = Vec::new();
        let source = PartId(Digest::of(["stories"]));
        let entries = STORY.parse(text, source, &mut faults).unwrap();
        let tasks = entries.into_iter().map(|entry| entry.task).collect();
        (tasks, faults)
    }

    #[test]
    fn stories_are_found_in_a_map_in_an_array_and_at_the_top_level() {
        for text in [
            r#"{"stories": {"_note": "x", "US-1": {"title": "Cart"}}}"#,
            r#"{"stories": [{"id": "US-1", "title": "Cart"}]}"#,
            r#"{"US-1": {"title": "Cart"}, "EP-1": {"title": "Shop"}, "v2": {"on": true}}"#,
            r#"{"stories": {"US-1": {"title": "Cart"}}, "US-1": {"title": "Old"}}"#,
        ] {
            let (tasks, faults) = stories(text);
            assert_eq!((tasks.len(), faults), (1, vec![]), "{text}");
            assert_eq!(tasks[0].id, "US-1");
            assert_eq!(tasks[0].title, "Cart");
        }
    }

    #[test]
    fn an_entry_that_is_no_object_is_a_fault_and_the_rest_are_read() {
        let (tasks, faults) = stories("{\"stories\": {\n\"US-1\": 7,\n\"US-2\": {}}}");
        assert_eq!(tasks[0].title, "US-2");
        assert_eq!(faults[0].line, Some(2));
    }

    #[test]
    fn an_unknown_status_is_pending_and_is_kept_as_a_fact() {
        let (tasks, _) = stories(r#"{"US-1": {"status": "deferred", "deps": "US-2, US-3"}}"#);
        assert_eq!(tasks[0].status, TaskStatus::Pending);
        assert_eq!(tasks[0].facts[0].value, "deferred");
        assert_eq!(tasks[0].blocked_by, ["US-2", "US-3"].map(TaskId::from));
    }
}
