//! A source's tasks, by id.

use std::collections::BTreeMap;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Task, TaskId, id_order};

/// The tasks are kept in blocks of those whose ids differ only in their last two digits. Clones share
/// the blocks, so that a change to one task of thousands copies only its block.
#[derive(Clone, Debug, Default)]
pub struct TaskMap(Arc<BTreeMap<BlockKey, Arc<Block>>>);

/// Sorted by id, and never empty.
type Block = Vec<Arc<Task>>;

/// What the ids in a block have in common. Blocks sort as their ids do by [`id_order`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct BlockKey {
    stem: SmolStr,
    id_length: usize,
    first_digits: SmolStr,
}

impl BlockKey {
    fn of(id: &str) -> Self {
        let (stem, id_length, _) = id_order(id);
        let digits = &id[stem.len()..];
        Self {
            stem: stem.into(),
            id_length,
            first_digits: digits[..digits.len().saturating_sub(2)].into(),
        }
    }
}

/// Where the task with this id is in its block, or else where it belongs.
fn position(block: &Block, id: &TaskId) -> Result<usize, usize> {
    block.binary_search_by(|task| task.id.cmp(id))
}

impl TaskMap {
    /// Adds a task, in place of any that has its id.
    pub fn insert(&mut self, task: Arc<Task>) {
        let blocks = Arc::make_mut(&mut self.0);
        let block = Arc::make_mut(blocks.entry(BlockKey::of(&task.id)).or_default());
        match position(block, &task.id) {
            Ok(index) => block[index] = task,
            Err(index) => block.insert(index, task),
        }
    }

    pub fn remove(&mut self, id: &TaskId) {
        let blocks = Arc::make_mut(&mut self.0);
        let key = BlockKey::of(id);
        if let Some(block) = blocks.get_mut(&key) {
            Arc::make_mut(block).retain(|task| task.id != *id);
            if block.is_empty() {
                blocks.remove(&key);
            }
        }
    }

    /// In [`id_order`], so that two maps are compared in one pass and a graph need not sort them.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.0.values().flat_map(|block| block.iter())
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
        let mut map = Self::default();
        for task in tasks {
            map.insert(task);
        }
        map
    }
}
