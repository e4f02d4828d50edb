//! Gives a row to each task, and to each line that passes through a column.

use foldhash::HashMap;

use super::neighbourhood::Subgraph;
use super::{Link, Relation};

/// What takes up one row of a column. The lines from one blocker share a row, or else those to one
/// task do, so a gate that follows fifty tasks needs only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Slot {
    Task(usize),
    LineFrom(usize),
    LineTo(usize),
}

/// The part of a dependency's line that joins two neighbouring columns.
#[derive(Clone)]
struct Hop {
    from: Slot,
    to: Slot,
    relation: Relation,
}

/// The rows of a subgraph.
pub(super) struct Rows {
    /// For each column, the row of each thing in it.
    columns: Vec<HashMap<Slot, usize>>,
    /// For each column, the lines that arrive from the one before.
    hops: Vec<Vec<Hop>>,
}

impl Rows {
    /// `None` if some column needs more than `height` rows.
    pub fn of(subgraph: &Subgraph, height: usize) -> Option<Self> {
        let hops = hops(subgraph);
        let mut columns: Vec<HashMap<Slot, usize>> = Vec::new();
        for (tasks, arriving) in subgraph.columns.iter().zip(&hops) {
            // A line is straight if it ends in the row in which it starts.
            let mut wanted: HashMap<Slot, usize> = HashMap::default();
            for hop in arriving {
                let row = *columns.last()?.get(&hop.from)?;
                let highest = wanted.entry(hop.to).or_insert(row);
                *highest = row.min(*highest);
            }
            columns.push(place_column(tasks, &wanted, height)?);
        }
        Some(Self { columns, hops })
    }

    pub fn height(&self) -> usize {
        height_of(&self.columns)
    }

    /// Moves the columns before the selected task's down, towards its row.
    pub fn level_with(&mut self, selected: usize, height: usize) {
        let slot = Slot::Task(selected);
        let mut places = self.columns.iter().enumerate();
        let Some((own, &row)) = places.find_map(|(index, rows)| Some((index, rows.get(&slot)?)))
        else {
            return;
        };
        let before = &mut self.columns[..own];
        let used = height_of(before);
        let shift = row
            .saturating_sub(used / 2)
            .min(height.saturating_sub(used));
        for row in before.iter_mut().flat_map(HashMap::values_mut) {
            *row += shift;
        }
    }

    /// Leaves a free row under each. With `stagger`, every other column starts one row lower, so
    /// that no line starts in a row in which another ends.
    pub fn spread(&mut self, stagger: bool) {
        for (index, rows) in self.columns.iter_mut().enumerate() {
            let offset = if stagger { index % 2 } else { 0 };
            for row in rows.values_mut() {
                *row = 2 * *row + offset;
            }
        }
    }

    pub fn of_task(&self, column: usize, task: usize) -> usize {
        self.columns[column][&Slot::Task(task)]
    }

    /// The lines that arrive at a column. They have no tracks yet.
    pub fn links_into(&self, column: usize) -> Vec<Link> {
        let link = |hop: &Hop| Link {
            from_row: self.columns[column - 1][&hop.from],
            to_row: self.columns[column][&hop.to],
            ends_at_task: matches!(hop.to, Slot::Task(_)),
            relation: hop.relation,
            track: 0,
            is_one_way: false,
        };
        self.hops[column].iter().map(link).collect()
    }
}

fn height_of(columns: &[HashMap<Slot, usize>]) -> usize {
    let rows = columns.iter().flat_map(HashMap::values);
    rows.max().map_or(0, |last| last + 1)
}

fn hops(subgraph: &Subgraph) -> Vec<Vec<Hop>> {
    let mut column_of = HashMap::default();
    for (index, tasks) in subgraph.columns.iter().enumerate() {
        column_of.extend(tasks.iter().map(|&task| (task, index)));
    }
    let mut line_counts: HashMap<Slot, usize> = HashMap::default();
    for dependency in &subgraph.dependencies {
        for line in [
            Slot::LineFrom(dependency.blocker),
            Slot::LineTo(dependency.task),
        ] {
            *line_counts.entry(line).or_default() += 1;
        }
    }
    let mut hops = vec![Vec::new(); subgraph.columns.len()];
    for dependency in &subgraph.dependencies {
        let line = std::cmp::max_by_key(
            Slot::LineFrom(dependency.blocker),
            Slot::LineTo(dependency.task),
            |line| line_counts[line],
        );
        let first = column_of[&dependency.blocker] + 1;
        let last = column_of[&dependency.task];
        let mut from = Slot::Task(dependency.blocker);
        for (column, arriving) in (first..).zip(&mut hops[first..=last]) {
            let to = if column == last {
                Slot::Task(dependency.task)
            } else {
                line
            };
            let relation = dependency.relation;
            arriving.push(Hop { from, to, relation });
            from = to;
        }
    }
    hops
}

/// Keeps the tasks in their order, and puts each thing as near to its `wanted` row as it can be.
fn place_column(
    tasks: &[usize],
    wanted: &HashMap<Slot, usize>,
    height: usize,
) -> Option<HashMap<Slot, usize>> {
    let wanted_row = |slot: &Slot| wanted.get(slot).copied().unwrap_or(0);
    let mut slots: Vec<Slot> = tasks.iter().copied().map(Slot::Task).collect();
    let mut lines: Vec<Slot> = wanted.keys().copied().collect();
    lines.retain(|slot| !matches!(slot, Slot::Task(_)));
    lines.sort_unstable();
    for line in lines {
        let is_below = |slot: &Slot| wanted_row(slot) > wanted_row(&line);
        let position = slots.iter().position(is_below).unwrap_or(slots.len());
        slots.insert(position, line);
    }

    let spare_rows = height.checked_sub(slots.len())?;
    let mut rows = HashMap::default();
    let mut first_free = 0;
    for (position, slot) in slots.into_iter().enumerate() {
        let row = wanted_row(&slot).clamp(first_free, position + spare_rows);
        rows.insert(slot, row);
        first_free = row + 1;
    }
    Some(rows)
}
