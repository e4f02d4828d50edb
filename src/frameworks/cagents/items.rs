//! Reads work items from each of the files that mention them. `merged_items` joins the mentions.

use super::ids;
use super::mapping::{Mapping, keyword, to_plain_text};
use super::parsed_file::FileParser;
use crate::files::Value;
use crate::model::{AgentName, Fact, FilePath, Task, TaskId, TaskStatus, Text, Time, split_title};
use crate::sources::fields::{Fields, facts_from};

const ID_KEYS: &[&str] = &["id", "work_item_id", "item_id", "work_item", "task_id"];
/// The keys of a list of items, or of a mapping that holds such a list.
const LIST_KEYS: &[&str] = &[
    "work_items",
    "items",
    "tasks",
    "task_list",
    "failed_items",
    "decomposition",
];

/// Where a mention of an item comes from, which decides how far it is believed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MentionKind {
    /// The plan, which says what items there are.
    Plan,
    /// A model's report on how the work went.
    Report,
    /// A record that a task was completed. The lead also completes tasks that it gives up on, so
    /// this never overrules a failure. The id may be that of a Claude Code task.
    Completion,
}

/// What one file says of a work item.
#[derive(Clone)]
pub struct ItemMention {
    pub kind: MentionKind,
    /// Where the file gives no title this has the id, and where it gives no status this is pending.
    pub task: Task,
    /// The kind of agent that is meant to do it.
    pub role: Option<Text>,
}

/// Adds a mention that has only an id, and returns its task for the caller to fill in.
pub fn add_mention<'a>(id: TaskId, kind: MentionKind, parser: &'a mut FileParser) -> &'a mut Task {
    let mention = ItemMention {
        kind,
        task: Task::new(
            id.clone(),
            parser.session_id,
            id.to_text(),
            TaskStatus::Pending,
        ),
        role: None,
    };
    &mut parser.parsed.items.push_mut(mention).task
}

/// Adds a record that a task was completed, and returns the task for the caller to fill in.
pub fn add_completion<'a>(
    id: TaskId,
    by: Option<AgentName>,
    time: Option<Time>,
    parser: &'a mut FileParser,
) -> &'a mut Task {
    let task = add_mention(id, MentionKind::Completion, parser);
    task.status = TaskStatus::Completed;
    task.owner = by;
    task.finished = time;
    task
}

/// The item ids under these keys, whether they are a list or one string with commas.
pub fn ids_under(mapping: &Mapping, keys: &[&str]) -> Vec<TaskId> {
    let mut found = Vec::new();
    for line in mapping.lines(keys, ID_KEYS) {
        for written in line.split(',').map(str::trim) {
            if matches!(&*keyword(written), "" | "none" | "n/a") {
                continue;
            }
            let id = split_title(written).map_or(written, |(id, _)| id);
            found.push(ids::item_id(id));
        }
    }
    found
}

/// Whether the value under these keys says how many items there are, and not which.
pub fn is_count(mapping: &Mapping, keys: &[&str]) -> bool {
    mapping
        .line(keys)
        .is_some_and(|value| ids::is_bare_number(&value))
}

/// Reads `work_items*.yaml` or `decomposition.yaml`. A number in the file's name is the items' wave.
pub fn read_planned(top_level: Vec<Value>, parser: &mut FileParser) {
    let wave = ids::first_number(parser.file_stem);
    read_top_level(top_level, MentionKind::Plan, wave, parser);
    parser.parsed.has_cagents_keys = !parser.parsed.items.is_empty();
}

pub fn read_coordination_log(log: &Mapping, parser: &mut FileParser) {
    for entry in log.values(&["work_item_status", "implementation_tasks"]) {
        read_entry(entry, MentionKind::Report, None, parser);
    }
}

/// Reads `failed_items.yaml`, in which every item has failed whatever status it states.
pub fn read_failed(top_level: Vec<Value>, parser: &mut FileParser) {
    read_top_level(top_level, MentionKind::Report, None, parser);
    for item in &mut parser.parsed.items {
        item.task.status = TaskStatus::Failed;
    }
}

/// Reads `task_list.yaml`, which has a model's list of items and a hook's list of completions.
pub fn read_task_list(top_level: Vec<Value>, file: &Mapping, parser: &mut FileParser) {
    read_top_level(top_level, MentionKind::Report, None, parser);
    for completion in file.children(&["completions"]) {
        let subject = completion.line(&["subject"]).unwrap_or_default();
        let Some((id, title)) = split_title(&subject) else {
            continue;
        };
        let time = parser.time(&completion, &["completed_at"]);
        let task = add_completion(id.into(), None, time, parser);
        if !title.is_empty() {
            task.title = title.into();
        }
        if let Some(claude_task_id) = completion.line(&["task_id"])
            && ids::is_bare_number(&claude_task_id)
        {
            task.aliases.push(claude_task_id.into());
        }
    }
}

/// Reads the completions that a hook records in `timing.yaml`.
pub fn read_timing(file: &Mapping, parser: &mut FileParser) {
    for (id, value) in file.child(&["work_items"]).entries() {
        let timing = Mapping::new(value);
        if let Some(time) = parser.time(&timing, &["completed_at"]) {
            add_completion(
                Text::line(id).into(),
                timing.line(&["member"]).map(AgentName::from),
                Some(time),
                parser,
            );
        }
    }
}

pub fn read_cross_wave_dependencies(file: &Mapping, parser: &mut FileParser) {
    let graph = file.child(&["dependency_graph"]);
    for dependency in graph.children(&["cross_wave_dependencies"]) {
        if let Some(id) = dependency.line(&["to"]) {
            let task = add_mention(ids::item_id(&id), MentionKind::Report, parser);
            task.blocked_by = ids_under(&dependency, &["from"]);
        }
    }
}

/// Much at the top of a file is not an item, so what is not recognised there is not a fault.
fn read_top_level(
    values: Vec<Value>,
    kind: MentionKind,
    wave: Option<u32>,
    parser: &mut FileParser,
) {
    for value in values {
        let mapping = Mapping::new(value);
        if mapping.has(LIST_KEYS) {
            read_group(&mapping, kind, wave, parser);
        } else if value.text().is_some() || (mapping.has(ID_KEYS) && !mapping.has(&["waves"])) {
            read_entry(value, kind, wave, parser);
        }
    }
}

fn stated_wave(mapping: &Mapping) -> Option<u32> {
    mapping.first_number(&["wave", "wave_id"])
}

/// Reads a mapping that holds a list of items, and may say which wave they are in.
fn read_group(group: &Mapping, kind: MentionKind, wave: Option<u32>, parser: &mut FileParser) {
    let wave = stated_wave(group).or(wave);
    for entry in group.values(LIST_KEYS) {
        read_entry(entry, kind, wave, parser);
    }
}

/// Reads one entry of a list of items. It may be a string such as `TASK-01: Title`, an item, a
/// group of items, or a mapping from ids to items. `wave` applies where the entry states none.
pub fn read_entry(entry: Value, kind: MentionKind, wave: Option<u32>, parser: &mut FileParser) {
    if let Some(text) = entry.text() {
        let (id, title) = split_title(&text).unwrap_or((&text, ""));
        let task = add_mention(ids::item_id(id), kind, parser);
        task.wave = wave;
        if !title.is_empty() {
            task.title = Text::line(title);
        }
        return;
    }
    let mapping = Mapping::new(entry);
    let is_described_item = mapping.has(ID_KEYS) && mapping.has(&["title", "name", "description"]);
    if mapping.has(LIST_KEYS) && !is_described_item {
        read_group(&mapping, kind, wave, parser);
    } else if let Some(id) = mapping.line(ID_KEYS) {
        read_item(&id, &mapping, kind, wave, parser);
    } else if is_keyed_by_id(&mapping) {
        for (id, item) in mapping.entries() {
            read_item(id, &Mapping::new(item), kind, wave, parser);
        }
    } else if !mapping.has(&["total"]) {
        // A mapping with a `total` holds counts, and is not meant as an item.
        parser.add_fault(entry, "a work item has no id");
    }
}

fn is_keyed_by_id(mapping: &Mapping) -> bool {
    mapping
        .entries()
        .all(|(key, value)| ids::first_number(key).is_some() && value.object().is_some())
}

fn read_item(
    written_id: &str,
    item: &Mapping,
    kind: MentionKind,
    wave: Option<u32>,
    parser: &mut FileParser,
) {
    let id = ids::item_id(written_id);
    let description = item.multiline(&["description"]).unwrap_or_default();
    let mut title = item
        .line(&["title", "name", "subject"])
        .unwrap_or_else(|| description.headline());
    if title.is_empty() {
        title = id.to_text();
    }
    let status = read_status(&id, item, parser);
    let files = item.lines(&["files", "files_affected", "files_to_modify"], &["path"]);
    let mut task = Task {
        description,
        owner: item
            .line(&["completed_by", "claimed_by", "owner"])
            .map(AgentName::from),
        blocked_by: ids_under(item, &["dependencies", "depends_on", "blocked_by"]),
        wave: stated_wave(item).or(wave),
        files: files.into_iter().map(FilePath::from).collect(),
        criteria: item.lines(&["acceptance_criteria"], &["criterion"]),
        facts: item_facts(item),
        started: parser.time(item, &["started_at"]),
        finished: parser.time(item, &["completed_at"]),
        ..Task::new(id, parser.session_id, title, status)
    };
    if let Some(claude_task_id) = item.line(&["task_id"])
        && claude_task_id != written_id
        && ids::is_bare_number(&claude_task_id)
    {
        task.aliases.push(claude_task_id.into());
    }
    let role = item
        .line(&["assigned_to", "agent", "agent_id"])
        .map(|agent| ids::role_in_agent_type(&agent));
    parser.parsed.items.push(ItemMention { kind, task, role });
}

/// An item with no status is pending. So is one with an unknown status, which is also a fault.
fn read_status(id: &TaskId, item: &Mapping, parser: &mut FileParser) -> TaskStatus {
    let Some(written) = item.line(&["status"]) else {
        return TaskStatus::Pending;
    };
    if let Some(status) = parse_status(&written) {
        return status;
    }
    if let Some(value) = item.get(&["status"]) {
        parser.add_fault(
            value,
            format!("{id} has the unknown status {}", value.raw()),
        );
    }
    TaskStatus::Pending
}

fn parse_status(written: &str) -> Option<TaskStatus> {
    match &*keyword(written) {
        "available" | "not_started" | "open" | "planned" | "assigned" => Some(TaskStatus::Pending),
        "claimed" | "active" => Some(TaskStatus::InProgress),
        "success" | "passed" | "validated" => Some(TaskStatus::Completed),
        "partial" | "dead_letter" => Some(TaskStatus::Failed),
        "skipped" => Some(TaskStatus::Cancelled),
        other => TaskStatus::from_word(other),
    }
}

fn item_facts(item: &Mapping) -> Vec<Fact> {
    // A partial item is shown as failed, so its own word for that is kept as a fact.
    let partial = item
        .line(&["status"])
        .filter(|status| keyword(status) == "partial");
    let mut facts: Vec<Fact> = facts_from([
        ("status", partial),
        ("review", item.line(&["review_result"])),
        ("reason", item.line(&["reason", "failure_reason", "error"])),
    ])
    .collect();
    for value in item.values(&["evidence"]) {
        let text = describe_evidence(value);
        if !text.is_empty() {
            facts.push(Fact::new("evidence", text));
        }
    }
    facts
}

/// Words such as "User model exists (src/user.ts): verified".
fn describe_evidence(value: Value) -> Text {
    let evidence = Mapping::new(value);
    let Some(criterion) = evidence.line(&["criterion"]) else {
        return Text::line(&to_plain_text(value));
    };
    let mut text = criterion.to_string();
    if let Some(proof) = evidence.line(&["path", "evidence", "result"]) {
        text += &format!(" ({proof})");
    }
    match evidence.flag("verified") {
        Some(true) => text += ": verified",
        Some(false) => text += ": not verified",
        None => {}
    }
    text.into()
}
