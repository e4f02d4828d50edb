//! A source's tasks, by id.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Task, TaskId, id_order};

/// Clones share one map until one of them is changed.
#[derive(Clone, Debug, Default)]
pub struct TaskMap(Arc<BTreeMap<Key, Arc<Task>>>);

/// Sorts by [`id_order`].
#[derive(Clone, Debug, PartialEq, Eq)]
struct Key(TaskId);

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        id_order(&self.0).cmp(&id_order(&other.0))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl TaskMap {
    /// Adds a task, in place of any that has its id.
    pub fn insert(&mut self, task: Arc<Task>) {
        Arc::make_mut(&mut self.0).insert(Key(task.id.clone()), task);
    }

    pub fn remove(&mut self, id: &TaskId) {
        Arc::make_mut(&mut self.0).remove(&Key(id.clone()));
    }

    pub fn get(&self, id: &TaskId) -> Option<&Arc<Task>> {
        self.0.get(&Key(id.clone()))
    }

    /// In [`id_order`], so that two maps are compared in one pass and a graph need not sort them.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.0.values()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the two are clones of one map, and so are equal without a look at any task.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl FromIterator<Arc<Task>> for TaskMap {
    fn from_iter<I: IntoIterator<Item = Arc<Task>>>(tasks: I) -> Self {
        let by_id = tasks.into_iter().map(|task| (Key(task.id.clone()), task));
        Self(Arc::new(by_id.collect()))
    }
}
