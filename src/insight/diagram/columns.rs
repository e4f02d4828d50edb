//! Puts every task in a column, to the right of the tasks that block it.

use crate::insight::order::groups_in_order;
use crate::model::{TaskGraph, TaskIndexes};

/// A column with more tasks than this stays in the order of their ids, so that one can be found.
const MOST_TASKS_REORDERED: usize = 12;

/// The whole graph in columns. A wave takes several columns if its tasks block one another.
pub struct TaskColumns {
    /// The tasks of each column, from the top.
    pub columns: Vec<Vec<usize>>,
    /// Where each task is, by its index.
    pub places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub column: usize,
    pub position: usize,
}

impl TaskColumns {
    pub fn of(graph: &TaskGraph) -> Self {
        let depths = depths_within_waves(graph);
        let key = |&task: &usize| (graph.tasks[task].wave, depths[task]);
        let mut tasks: Vec<usize> = (0..graph.tasks.len()).collect();
        tasks.sort_by_key(key);

        let mut columns = Vec::new();
        let mut places = vec![Place::default(); tasks.len()];
        // Roughly how far down each task is drawn. Fewer lines cross when it is level with its blockers.
        let mut levels = vec![0.0; tasks.len()];
        for (column, tasks) in tasks.chunk_by_mut(|a, b| key(a) == key(b)).enumerate() {
            for &task in tasks.iter() {
                let blockers = &graph.tasks[task].blockers;
                let sum: f64 = blockers.iter().map(|&other| levels[other]).sum();
                levels[task] = sum / blockers.len().max(1) as f64;
            }
            if tasks.len() <= MOST_TASKS_REORDERED {
                tasks.sort_by(|&a, &b| levels[a].total_cmp(&levels[b]));
            }
            let mut first_free = 0.0;
            for (position, &task) in tasks.iter().enumerate() {
                places[task] = Place { column, position };
                levels[task] = levels[task].max(first_free);
                first_free = levels[task] + 1.0;
            }
            columns.push(tasks.to_vec());
        }
        Self { columns, places }
    }

    /// Whether a line can run from `blocker` to `task`. It cannot where it would close a cycle, or
    /// where the blocker has been put in a later wave.
    pub fn is_left_of(&self, blocker: usize, task: usize) -> bool {
        self.places[blocker].column < self.places[task].column
    }
}

/// For each task, the length of the longest chain of blockers that it has in its own wave.
fn depths_within_waves(graph: &TaskGraph) -> Vec<usize> {
    let mut blockers = Vec::with_capacity(graph.tasks.len());
    for node in &graph.tasks {
        let is_in_wave = |other: &usize| graph.tasks[*other].wave == node.wave;
        blockers.push(TaskIndexes::from_iter(
            node.blockers.iter().copied().filter(is_in_wave),
        ));
    }
    let mut depths: Vec<Option<usize>> = vec![None; blockers.len()];
    for mut group in groups_in_order(blockers.iter()) {
        group.sort_unstable();
        for task in group {
            let deepest = blockers[task].iter().filter_map(|&other| depths[other]);
            depths[task] = Some(deepest.max().map_or(0, |depth| depth + 1));
        }
    }
    depths.into_iter().flatten().collect()
}
