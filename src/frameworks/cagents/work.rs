//! One task for each work item, from all that the files say of it.

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::ids;
use super::items::{Item, Voice};
use super::waves::Waves;
use crate::model::{Fact, Task, TaskStatus, Text, number_after};

#[derive(Default)]
pub struct Work {
    /// By `ids::key`.
    items: IndexMap<String, Item>,
    /// The keys of those whose Claude Code task is known, by its number.
    native: HashMap<Text, String>,
    /// Entries that a controller numbered in a series of its own. As tasks they would count the work twice.
    pub asides: Vec<Fact>,
    /// The waves whose `GATE-K` entry is completed.
    pub closed_gates: HashSet<u32>,
}

impl Work {
    pub fn of(items: impl Iterator<Item = Item>, waves: &Waves) -> Self {
        let mut work = Self::default();
        let (planned, reported): (Vec<_>, Vec<_>) =
            items.partition(|item| item.voice == Voice::Plan);
        planned
            .into_iter()
            .for_each(|item| work.add(item, |_| true));
        let series: HashSet<String> = work
            .items
            .keys()
            .map(|key| ids::series(key).to_owned())
            .collect();
        for item in reported {
            work.add(item, |key| {
                series.is_empty() || series.contains(ids::series(key))
            });
        }

        let spelling: HashMap<String, Text> = work
            .items
            .iter()
            .map(|(key, item)| (key.clone(), item.task.id.clone()))
            .collect();
        for Item { task, role, .. } in work.items.values_mut() {
            let needs = task
                .blocked_by
                .iter()
                .filter(|id| number_after("gate", id).is_none());
            task.blocked_by =
                distinct(needs.map(|id| spelling.get(&ids::key(id)).unwrap_or(id).clone()));
            for list in [&mut task.aliases, &mut task.criteria, &mut task.files] {
                *list = distinct(list.drain(..));
            }
            let facts = distinct(task.facts.drain(..).map(|fact| (fact.label, fact.value)));
            task.facts = facts
                .into_iter()
                .map(|(label, value)| Fact { label, value })
                .collect();
            task.facts
                .extend(role.clone().map(|role| Fact::new("role", role)));
            task.owner = task.owner.take().or_else(|| role.clone());
            task.wave_name = task.wave.and_then(|number| waves.get(&number)?.title());
            if was_given_up(task) {
                task.status = TaskStatus::Failed;
            }
        }
        work
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.items.values().map(|item| &item.task)
    }

    /// By any spelling of its id, or by its Claude Code task's.
    pub fn task(&self, id: &str) -> Option<&Task> {
        self.items.get(&self.key(id)).map(|item| &item.task)
    }

    fn key(&self, id: &str) -> String {
        self.native.get(id).cloned().unwrap_or_else(|| ids::key(id))
    }

    fn add(&mut self, item: Item, belongs: impl Fn(&str) -> bool) {
        let (task, key) = (&item.task, self.key(&item.task.id));
        if let Some(wave) = number_after("gate", &task.id) {
            return self
                .closed_gates
                .extend((task.status == TaskStatus::Completed).then_some(wave));
        }
        self.native.extend(
            task.aliases
                .iter()
                .map(|number| (number.clone(), key.clone())),
        );
        match self.items.get_mut(&key) {
            Some(known) => update(known, item),
            None if ids::is_native(&task.id) => {}
            None if belongs(&key) => _ = self.items.insert(key, item),
            None => {
                let facts: String = task
                    .facts
                    .iter()
                    .map(|fact| format!("; {}", fact.value))
                    .collect();
                self.asides.push(Fact::new(
                    "logged",
                    format!("{}: {}{facts}", task.label(), task.status.label()),
                ));
            }
        }
    }
}

/// The lead completes a task that it cannot get done, so that the wave's gate opens.
pub fn was_given_up(task: &Task) -> bool {
    let start = task.description.trim_start().get(.."blocked:".len());
    task.status == TaskStatus::Completed
        && start.is_some_and(|start| start.eq_ignore_ascii_case("blocked:"))
}

fn distinct<T: Eq + std::hash::Hash>(all: impl Iterator<Item = T>) -> Vec<T> {
    all.collect::<IndexSet<T>>().into_iter().collect()
}

/// The first account of what the item is stands, and the last of how it went.
fn update(
    known: &mut Item,
    Item {
        voice,
        task: news,
        role,
    }: Item,
) {
    // Files that nobody keeps up to date must not take an item backwards.
    let progress = |status| match status {
        TaskStatus::Pending => 0,
        TaskStatus::Blocked | TaskStatus::InProgress | TaskStatus::InReview => 1,
        TaskStatus::Completed | TaskStatus::Failed | TaskStatus::Cancelled => 2,
    };
    let task = &mut known.task;
    let (before, now) = (progress(task.status), progress(news.status));
    if now > before || (now == before && voice != Voice::Hook) {
        task.status = news.status;
    }
    if task.title == task.id && news.title != news.id {
        task.title = news.title;
    }
    if task.description.is_empty() {
        task.description = news.description;
    }
    known.role = known.role.take().or(role);
    task.wave = task.wave.or(news.wave);
    task.owner = news.owner.or(task.owner.take());
    (task.started, task.finished) = (
        news.started.or(task.started),
        news.finished.or(task.finished),
    );
    task.stale |= news.stale;
    task.aliases.extend(news.aliases);
    task.blocked_by.extend(news.blocked_by);
    task.files.extend(news.files);
    task.criteria.extend(news.criteria);
    task.facts.extend(news.facts);
}
