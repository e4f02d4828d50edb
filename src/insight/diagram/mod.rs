//! Lays out the dependency view: tasks in columns, and a line from each to the tasks that it blocks.
//!
//! Everything is drawn if it fits and each line can be followed. Otherwise less and less of the
//! selected task's neighbourhood is tried, down to its direct links, which can always be drawn.

mod columns;
mod neighbourhood;
mod rows;
#[cfg(test)]
mod tests;
mod tracks;

pub use columns::TaskColumns;
pub use neighbourhood::Neighbourhood;

use self::neighbourhood::Subgraph;
use self::rows::Rows;

/// How many indirectly linked tasks a column may have, in each attempt at a neighbourhood.
const MOST_INDIRECT_TASKS: [usize; 5] = [12, 6, 3, 1, 0];

/// How many columns and rows the screen has for tasks.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub columns: usize,
    pub rows: usize,
}

/// What a dependency has to do with the selected task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    #[default]
    Unrelated,
    /// It is part of a chain that starts or ends at the selected task.
    Indirect,
    Direct,
}

#[derive(Debug, Default)]
pub struct Diagram {
    pub columns: Vec<Column>,
    /// Every task of these columns is drawn, with the dependencies among them.
    pub is_complete: bool,
    /// The row under each task is free.
    pub is_spread: bool,
}

#[derive(Debug)]
pub struct Column {
    /// Its index in [`TaskColumns::columns`].
    pub number: usize,
    /// The row and the index of each task that is drawn.
    pub tasks: Vec<(usize, usize)>,
    /// The lines that arrive from the column before.
    pub links: Vec<Link>,
}

/// A line from one column to the next.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from_row: usize,
    pub to_row: usize,
    /// Where it turns to change rows, counted from the left.
    pub track: usize,
    /// If not, it passes through the column.
    pub ends_at_task: bool,
    /// It branches from a line that goes on to other tasks. The other lines on its track do not
    /// lead to those tasks, so the branch must show its direction.
    pub is_one_way: bool,
    pub relation: Relation,
}

impl Diagram {
    /// It has no columns only if the room has no rows.
    pub fn of(neighbourhood: &Neighbourhood, room: Room) -> Self {
        let numbers = neighbourhood.column_numbers(room);
        if let Some(subgraph) = neighbourhood.everything(&numbers, room)
            && let Some(rows) = Rows::of(&subgraph, room.rows)
            && let Some(mut diagram) = Self::fit(&numbers, &subgraph, rows, room)
        {
            diagram.is_complete = true;
            return diagram;
        }
        let attempt = |most_indirect| {
            let subgraph = neighbourhood.nearest(&numbers, room, most_indirect);
            let mut rows = Rows::of(&subgraph, room.rows)?;
            rows.level_with(neighbourhood.selected, rows.height());
            Self::fit(&numbers, &subgraph, rows, room)
        };
        let mut attempts = MOST_INDIRECT_TASKS.into_iter();
        attempts.find_map(attempt).unwrap_or_default()
    }

    /// Spreads the rows if there is room, and routes the lines.
    fn fit(numbers: &[usize], subgraph: &Subgraph, mut rows: Rows, room: Room) -> Option<Self> {
        let links_into = |rows: &Rows, column| tracks::assign(rows.links_into(column));
        let is_spread = 2 * rows.height() < room.rows;
        if is_spread {
            let has_unroutable_lines =
                (0..numbers.len()).any(|column| links_into(&rows, column).is_none());
            rows.spread(has_unroutable_lines);
        }
        let mut columns = Vec::new();
        for (index, (&number, tasks)) in numbers.iter().zip(&subgraph.columns).enumerate() {
            let with_row = |&task: &usize| (rows.of_task(index, task), task);
            columns.push(Column {
                number,
                tasks: tasks.iter().map(with_row).collect(),
                links: links_into(&rows, index)?,
            });
        }
        Some(Self {
            columns,
            is_complete: false,
            is_spread,
        })
    }
}
