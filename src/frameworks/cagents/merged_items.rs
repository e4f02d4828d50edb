//! Merges all the mentions of each work item into one task.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::ids;
use super::items::{ItemMention, MentionKind};
use super::waves::Waves;
use crate::model::{Fact, FilePath, Task, TaskId, TaskStatus, Text, number_after};

/// A session's work items, each with all that the files say of it.
#[derive(Default)]
pub struct MergedItems {
    /// The items, by `ids::item_key`.
    by_key: IndexMap<String, ItemMention>,
    /// The keys of the items whose Claude Code task is known, by that task's id.
    key_by_claude_task: HashMap<TaskId, String>,
    /// Work that a teammate logged under ids of its own, such as `IMPL-1` where the plan has
    /// `TASK-1`. It is shown as facts, because as tasks it would count the planned work twice.
    pub unplanned: Vec<Fact>,
    /// The waves whose `GATE-K` item is completed.
    pub completed_gates: HashSet<u32>,
}

impl MergedItems {
    /// `mentions` must be in the order in which their files were written.
    pub fn new(mentions: Vec<ItemMention>, waves: &Waves) -> Self {
        let mut items = Self::default();
        let (planned, reported): (Vec<_>, Vec<_>) = mentions
            .into_iter()
            .partition(|mention| mention.kind == MentionKind::Plan);
        for mention in planned {
            items.add(mention, &HashSet::default());
        }
        let planned_prefixes: HashSet<String> = items
            .by_key
            .keys()
            .map(|key| ids::key_prefix(key).to_owned())
            .collect();
        for mention in reported {
            items.add(mention, &planned_prefixes);
        }

        let id_by_key: HashMap<String, TaskId> = items
            .by_key
            .iter()
            .map(|(key, item)| (key.clone(), item.task.id.clone()))
            .collect();
        for item in items.by_key.values_mut() {
            finish(item, &id_by_key, waves);
        }
        items
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.by_key.values().map(|item| &item.task)
    }

    /// Finds an item by any spelling of its id, or by the id of its Claude Code task.
    pub fn find(&self, id: &TaskId) -> Option<&Task> {
        self.by_key.get(&self.key_of(id)).map(|item| &item.task)
    }

    fn key_of(&self, id: &TaskId) -> String {
        match self.key_by_claude_task.get(id) {
            Some(key) => key.clone(),
            None => ids::item_key(id),
        }
    }

    /// A mention of an unknown item makes a new task only if its id has one of `allowed_prefixes`.
    /// An empty set allows every id.
    fn add(&mut self, mention: ItemMention, allowed_prefixes: &HashSet<String>) {
        let task = &mention.task;
        if let Some(wave) = number_after("gate", &task.id) {
            if task.status == TaskStatus::Completed {
                self.completed_gates.insert(wave);
            }
            return;
        }
        let key = self.key_of(&task.id);
        for claude_task_id in &task.aliases {
            self.key_by_claude_task
                .insert(claude_task_id.clone(), key.clone());
        }
        if let Some(known) = self.by_key.get_mut(&key) {
            merge_into(known, mention);
            return;
        }
        // A Claude Code task that belongs to no item is already shown by Claude Code's own source.
        if ids::is_bare_number(&task.id) {
            return;
        }
        if allowed_prefixes.is_empty() || allowed_prefixes.contains(ids::key_prefix(&key)) {
            self.by_key.insert(key, mention);
        } else {
            self.unplanned.push(unplanned_fact(task));
        }
    }
}

fn unplanned_fact(task: &Task) -> Fact {
    let mut text = format!("{}: {}", task.label(), task.status.label());
    for fact in &task.facts {
        text += &format!("; {}", fact.value);
    }
    Fact::new("logged", text)
}

/// Whether the lead completed the task only so that the wave's gate would open. It then starts the
/// description with `BLOCKED:`.
pub fn was_given_up(task: &Task) -> bool {
    let start = task.description.trim_start().get(.."blocked:".len());
    task.status == TaskStatus::Completed
        && start.is_some_and(|start| start.eq_ignore_ascii_case("blocked:"))
}

/// The first mention stands for what the item is, and the last for how it went. Lists add up.
fn merge_into(known: &mut ItemMention, later: ItemMention) {
    let task = &mut known.task;
    let update = later.task;
    // Some files are never kept up to date, so no mention may take an item backwards.
    let is_further = progress(update.status) > progress(task.status);
    let is_as_far = progress(update.status) == progress(task.status);
    if is_further || (is_as_far && later.kind != MentionKind::Completion) {
        task.status = update.status;
    }
    if task.title == task.id.as_str() && update.title != update.id.as_str() {
        task.title = update.title;
    }
    if task.description.is_empty() {
        task.description = update.description;
    }
    known.role = known.role.take().or(later.role);
    task.wave = task.wave.or(update.wave);
    task.owner = update.owner.or(task.owner.take());
    task.started = update.started.or(task.started);
    task.finished = update.finished.or(task.finished);
    task.stale |= update.stale;
    task.aliases.extend(update.aliases);
    task.blocked_by.extend(update.blocked_by);
    task.files.extend(update.files);
    task.criteria.extend(update.criteria);
    task.facts.extend(update.facts);
}

/// How far an item has got.
#[derive(PartialEq, PartialOrd)]
enum Progress {
    NotStarted,
    Started,
    Ended,
}

fn progress(status: TaskStatus) -> Progress {
    match status {
        TaskStatus::Pending => Progress::NotStarted,
        TaskStatus::Blocked | TaskStatus::InProgress | TaskStatus::InReview => Progress::Started,
        TaskStatus::Completed | TaskStatus::Failed | TaskStatus::Cancelled => Progress::Ended,
    }
}

/// Tidies an item once all its mentions are merged, and fills in what depends on other items and waves.
fn finish(item: &mut ItemMention, id_by_key: &HashMap<String, TaskId>, waves: &Waves) {
    let task = &mut item.task;
    // Gates are not among the tasks, so a dependency on one would look like a missing task.
    task.blocked_by
        .retain(|id| number_after("gate", id).is_none());
    for blocker in &mut task.blocked_by {
        if let Some(id) = id_by_key.get(&ids::item_key(blocker)) {
            *blocker = id.clone();
        }
    }
    remove_repeats(&mut task.blocked_by, TaskId::clone);
    remove_repeats(&mut task.aliases, TaskId::clone);
    remove_repeats(&mut task.criteria, Text::clone);
    remove_repeats(&mut task.files, FilePath::clone);
    remove_repeats(&mut task.facts, |fact| (fact.label, fact.value.clone()));
    if let Some(role) = &item.role {
        task.facts.push(Fact::new("role", role.clone()));
        task.owner.get_or_insert_with(|| role.clone().into());
    }
    task.wave_name = task.wave.and_then(|number| waves.get(&number)?.title());
    if was_given_up(task) {
        task.status = TaskStatus::Failed;
    }
}

/// Keeps the first element with each key.
fn remove_repeats<T, K: Eq + Hash>(list: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut seen = HashSet::default();
    list.retain(|element| seen.insert(key(element)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Digest, PartId};

    fn mention(kind: MentionKind, id: &str, status: TaskStatus) -> ItemMention {
        let task = Task::new(id.into(), PartId(Digest(0)), id.into(), status);
        ItemMention {
            kind,
            task,
            role: None,
        }
    }

    #[test]
    fn no_later_file_takes_an_item_back_or_completes_a_failed_one() {
        use MentionKind::{Completion, Plan, Report};
        use TaskStatus::{Completed, Failed, InProgress, Pending};
        for (first, kind, second, expected) in [
            (Pending, Completion, Completed, Completed),
            (InProgress, Report, Pending, InProgress),
            (Failed, Completion, Completed, Failed),
            (Failed, Report, Completed, Completed),
        ] {
            let mentions = vec![
                mention(Plan, "TASK-01", first),
                mention(kind, "task_1", second),
            ];
            let items = MergedItems::new(mentions, &Waves::new());
            let statuses: Vec<_> = items.tasks().map(|task| task.status).collect();
            assert_eq!(statuses, [expected], "{first:?}, then {kind:?} {second:?}");
        }
    }

    #[test]
    fn gates_and_ids_outside_the_plan_are_not_tasks() {
        let mentions = vec![
            mention(MentionKind::Plan, "TASK-1", TaskStatus::Pending),
            mention(MentionKind::Report, "IMPL-1", TaskStatus::Completed),
            mention(MentionKind::Completion, "GATE-2", TaskStatus::Completed),
        ];
        let items = MergedItems::new(mentions, &Waves::new());
        assert_eq!(items.tasks().count(), 1);
        assert_eq!(items.unplanned, [Fact::new("logged", "IMPL-1: completed")]);
        assert!(items.completed_gates.contains(&2));
    }
}
