//! Work items, in each of the files that speak of them.

use super::account::Reading;
use super::ids;
use super::map::{Map, in_words, word};
use crate::files::Value;
use crate::model::{Fact, Task, TaskStatus, Text, Time, split_title};
use crate::sources::fields::{Fields, labelled};

const ID: &[&str] = &["id", "work_item_id", "item_id", "work_item", "task_id"];
/// The keys of a list of items, or of something that holds one.
const LISTS: &[&str] = &[
    "work_items",
    "items",
    "tasks",
    "task_list",
    "failed_items",
    "decomposition",
];

/// Who says it, which settles how far it is believed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Voice {
    Plan,
    /// A model, on how the work went.
    Report,
    /// A hook, which sees a task completed even when it was given up on. The id may be a native one.
    Hook,
}

/// What one file says of an item. What it leaves out is as in a new task titled with its id.
#[derive(Clone)]
pub struct Item {
    pub voice: Voice,
    pub task: Task,
    /// The kind of agent that is meant to do it.
    pub role: Option<Text>,
}

/// Adds an item of which only the id is known so far.
pub fn mention<'a>(id: Text, voice: Voice, out: &'a mut Reading) -> &'a mut Task {
    let task = Task::new(id.clone(), out.part, id, TaskStatus::Pending);
    &mut out
        .account
        .items
        .push_mut(Item {
            voice,
            task,
            role: None,
        })
        .task
}

/// Adds a hook's word that a task was completed.
pub fn completion<'a>(
    id: Text,
    by: Option<Text>,
    time: Option<Time>,
    out: &'a mut Reading,
) -> &'a mut Task {
    let task = mention(id, Voice::Hook, out);
    (task.status, task.owner, task.finished) = (TaskStatus::Completed, by, time);
    task
}

/// The ids under these keys, whether in a list or in one string.
pub fn references(map: &Map, keys: &[&str]) -> Vec<Text> {
    let lines = map.lines(keys, ID);
    let names = lines.iter().flat_map(|line| line.split(',')).map(str::trim);
    let names = names.filter(|name| !matches!(&*word(name), "" | "none" | "n/a"));
    names
        .map(|name| ids::item(split_title(name).map_or(name, |(id, _)| id)))
        .collect()
}

pub fn read_planned(top: Vec<Value>, out: &mut Reading) {
    read_list(top, Voice::Plan, ids::number(out.stem), out);
    out.account.is_signed = !out.account.items.is_empty();
}

pub fn read_log(log: &Map, out: &mut Reading) {
    for entry in log.values(&["work_item_status", "implementation_tasks"]) {
        read_entry(entry, Voice::Report, None, out);
    }
}

pub fn read_failed(top: Vec<Value>, out: &mut Reading) {
    read_list(top, Voice::Report, None, out);
    out.account
        .items
        .iter_mut()
        .for_each(|item| item.task.status = TaskStatus::Failed);
}

pub fn read_task_list(top: Vec<Value>, file: &Map, out: &mut Reading) {
    read_list(top, Voice::Report, None, out);
    for done in file.each(&["completions"]) {
        let subject = done.label(&["subject"]).unwrap_or_default();
        let Some((id, title)) = split_title(&subject) else {
            continue;
        };
        let task = completion(id.into(), None, done.time(&["completed_at"]), out);
        task.title = if title.is_empty() { id } else { title }.into();
        task.aliases
            .extend(done.label(&["task_id"]).filter(|id| ids::is_native(id)));
    }
}

pub fn read_timing(file: &Map, out: &mut Reading) {
    for (id, done) in file.at(&["work_items"]).entries() {
        let done = Map::of([done]);
        if let Some(time) = done.time(&["completed_at"]) {
            completion(Text::line(id), done.label(&["member"]), Some(time), out);
        }
    }
}

pub fn read_links(file: &Map, out: &mut Reading) {
    for link in file
        .at(&["dependency_graph"])
        .each(&["cross_wave_dependencies"])
    {
        if let Some(id) = link.label(&["to"]) {
            mention(ids::item(&id), Voice::Report, out).blocked_by = references(&link, &["from"]);
        }
    }
}

/// The top of a file, where much is not an item.
fn read_list(top: Vec<Value>, voice: Voice, wave: Option<u32>, out: &mut Reading) {
    for value in top {
        let map = Map::of([value]);
        if map.has(LISTS) {
            read_group(&map, voice, wave, out);
        } else if value.text().is_some() || (map.has(ID) && !map.has(&["waves"])) {
            read_entry(value, voice, wave, out);
        }
    }
}

fn own_wave(map: &Map) -> Option<u32> {
    ids::number(&map.label(&["wave", "wave_id"])?)
}

fn read_group(group: &Map, voice: Voice, wave: Option<u32>, out: &mut Reading) {
    let wave = own_wave(group).or(wave);
    group
        .values(LISTS)
        .into_iter()
        .for_each(|entry| read_entry(entry, voice, wave, out));
}

/// An item, or a group of them.
pub fn read_entry(entry: Value, voice: Voice, wave: Option<u32>, out: &mut Reading) {
    let map = Map::of([entry]);
    if let Some(text) = entry.text() {
        let (id, title) = split_title(&text).unwrap_or((&text, ""));
        let task = mention(ids::item(id), voice, out);
        (task.wave, task.title) = (
            wave,
            if title.is_empty() {
                task.id.clone()
            } else {
                Text::line(title)
            },
        );
    } else if map.has(LISTS) && !(map.has(ID) && map.has(&["title", "name", "description"])) {
        read_group(&map, voice, wave, out);
    } else if let Some(id) = map.label(ID) {
        read_item(&id, &map, voice, wave, out);
    } else if map
        .entries()
        .all(|(id, item)| ids::number(id).is_some() && item.object().is_some())
    {
        map.entries()
            .for_each(|(id, item)| read_item(id, &Map::of([item]), voice, wave, out));
    } else if !map.has(&["total"]) {
        out.complain(entry, "a work item has no id");
    }
}

fn read_item(id: &str, map: &Map, voice: Voice, wave: Option<u32>, out: &mut Reading) {
    let description = map.prose(&["description"]).unwrap_or_default();
    let title = map
        .label(&["title", "name", "subject"])
        .unwrap_or_else(|| description.headline());
    let native = map
        .label(&["task_id"])
        .filter(|native| *native != id && ids::is_native(native));
    let id = ids::item(id);
    let stated = map.label(&["status"]);
    let status = stated.as_deref().map_or(Some(TaskStatus::Pending), status);
    if let (None, Some(value)) = (status, map.get(&["status"])) {
        out.complain(
            value,
            format!("{id} has the unknown status {}", value.raw()),
        );
    }

    let facts = [
        ("status", stated.filter(|stated| word(stated) == "partial")),
        ("review", map.label(&["review_result"])),
        ("reason", map.label(&["reason", "failure_reason", "error"])),
    ];
    let evidence = map
        .values(&["evidence"])
        .into_iter()
        .map(evidence)
        .filter(|text| !text.is_empty());
    let title = if title.is_empty() { id.clone() } else { title };
    let task = Task {
        description,
        aliases: Vec::from_iter(native),
        owner: map.label(&["completed_by", "claimed_by", "owner"]),
        blocked_by: references(map, &["dependencies", "depends_on", "blocked_by"]),
        wave: own_wave(map).or(wave),
        files: map.lines(&["files", "files_affected", "files_to_modify"], &["path"]),
        criteria: map.lines(&["acceptance_criteria"], &["criterion"]),
        facts: labelled(facts)
            .chain(evidence.map(|text| Fact::new("evidence", text)))
            .collect(),
        started: map.time(&["started_at"]),
        finished: map.time(&["completed_at"]),
        ..Task::new(id, out.part, title, status.unwrap_or(TaskStatus::Pending))
    };
    let role = map
        .label(&["assigned_to", "agent", "agent_id"])
        .map(|agent| ids::role(&agent));
    out.account.items.push(Item { voice, task, role });
}

fn status(stated: &str) -> Option<TaskStatus> {
    Some(match &*word(stated) {
        "available" | "not_started" | "open" | "planned" | "assigned" => TaskStatus::Pending,
        "claimed" | "active" => TaskStatus::InProgress,
        "success" | "passed" | "validated" => TaskStatus::Completed,
        "partial" | "dead_letter" => TaskStatus::Failed,
        "skipped" => TaskStatus::Cancelled,
        other => return TaskStatus::from_word(other),
    })
}

/// "User model exists (src/user.ts): verified".
fn evidence(value: Value) -> Text {
    let map = Map::of([value]);
    let Some(criterion) = map.label(&["criterion"]) else {
        return Text::line(&in_words(value));
    };
    let place = map
        .label(&["path", "evidence", "result"])
        .map(|place| format!(" ({place})"));
    let verified = map
        .flag(&["verified"])
        .map(|is| if is { ": verified" } else { ": not verified" });
    format!(
        "{criterion}{}{}",
        place.unwrap_or_default(),
        verified.unwrap_or_default()
    )
    .into()
}
