//! Chooses the columns, tasks and dependencies to draw around the selected task.

use foldhash::HashSet;

use super::{Relation, Room, TaskColumns};
use crate::model::TaskGraph;

/// A part of the graph to draw.
pub(super) struct Subgraph {
    /// The tasks of each column that is shown, from the top.
    pub columns: Vec<Vec<usize>>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Copy)]
pub(super) struct Dependency {
    pub blocker: usize,
    pub task: usize,
    pub relation: Relation,
}

/// How each task is related to the selected one.
pub struct Neighbourhood<'a> {
    pub graph: &'a TaskGraph,
    pub all: TaskColumns,
    pub selected: usize,
    /// Whether each task blocks the selected one, directly or through others.
    pub is_upstream: Vec<bool>,
    /// Whether the selected task blocks each task, directly or through others.
    pub is_downstream: Vec<bool>,
    pub is_critical: Vec<bool>,
}

impl<'a> Neighbourhood<'a> {
    pub fn of(graph: &'a TaskGraph, selected: usize) -> Self {
        let node = &graph.tasks[selected];
        let mut is_critical = vec![false; graph.tasks.len()];
        for &task in &graph.critical_path {
            is_critical[task] = true;
        }
        Self {
            graph,
            all: TaskColumns::of(graph),
            selected,
            is_upstream: graph.reach([node], |node| &node.blockers, |_| true),
            is_downstream: graph.reach([node], |node| &node.dependants, |_| true),
            is_critical,
        }
    }

    pub fn is_related(&self, task: usize) -> bool {
        task == self.selected || self.is_upstream[task] || self.is_downstream[task]
    }

    /// Whether the task has a blocker from which no line can be drawn.
    pub fn has_later_blocker(&self, task: usize) -> bool {
        let mut blockers = self.graph.tasks[task].blockers.iter();
        blockers.any(|&blocker| !self.all.is_left_of(blocker, task))
    }

    fn own_column(&self) -> usize {
        self.all.places[self.selected].column
    }

    /// The numbers of the columns to show, in order: the selected task's, then the nearest that
    /// have a task which it is directly linked to, then the nearest of the others.
    pub(super) fn column_numbers(&self, room: Room) -> Vec<usize> {
        let node = &self.graph.tasks[self.selected];
        let own = self.own_column();
        let mut is_linked = vec![false; self.all.columns.len()];
        for &task in node.blockers.iter().chain(&node.dependants) {
            is_linked[self.all.places[task].column] = true;
        }
        let mut earlier: Vec<usize> = (0..own).rev().collect();
        let mut later: Vec<usize> = (own + 1..is_linked.len()).collect();
        let mut ranked = Vec::new();
        // Each side is ranked by itself, so that the two sides take turns.
        for side in [&mut later, &mut earlier] {
            side.sort_by_key(|&number| !is_linked[number]);
            ranked.extend(side.iter().copied().enumerate());
        }
        ranked.sort_by_key(|&(rank, number)| (!is_linked[number], rank));
        let others = ranked.into_iter().map(|(_, number)| number);
        let mut numbers = vec![own];
        numbers.extend(others.take(room.columns.saturating_sub(1)));
        numbers.sort_unstable();
        numbers
    }

    /// Every task of these columns and every dependency among them, unless a column is too long.
    pub(super) fn everything(&self, numbers: &[usize], room: Room) -> Option<Subgraph> {
        let columns = numbers.iter().map(|&number| &self.all.columns[number]);
        if columns.clone().any(|tasks| tasks.len() > room.rows) {
            return None;
        }
        Some(self.subgraph(columns.cloned().collect(), Relation::Unrelated))
    }

    /// The selected task among the others of its column, and the tasks that it is directly linked
    /// to. Each column also gets up to `most_indirect` tasks that are linked through those.
    pub(super) fn nearest(&self, numbers: &[usize], room: Room, most_indirect: usize) -> Subgraph {
        let own = numbers.partition_point(|&number| number < self.own_column());
        let mut columns = vec![Vec::new(); numbers.len()];
        columns[own] = self.around_selected(room.rows);
        let mut chosen = HashSet::from_iter([self.selected]);
        // Each side is filled outwards, so that every task is linked to one that is drawn.
        for index in (0..own).rev().chain(own + 1..numbers.len()) {
            let (mut direct, mut indirect) = self.linked_to(&chosen, numbers[index]);
            indirect.truncate(most_indirect);
            direct.append(&mut indirect);
            // One row is kept for the line to the columns beyond.
            direct.truncate(room.rows.saturating_sub(1));
            direct.sort_by_key(|&task| self.all.places[task].position);
            chosen.extend(&direct);
            columns[index] = direct;
        }
        let least = if most_indirect == 0 {
            Relation::Direct
        } else {
            Relation::Indirect
        };
        self.subgraph(columns, least)
    }

    fn around_selected(&self, rows: usize) -> Vec<usize> {
        let tasks = &self.all.columns[self.own_column()];
        let shown = rows.clamp(1, tasks.len());
        let position = self.all.places[self.selected].position;
        let first = position.saturating_sub(shown / 2).min(tasks.len() - shown);
        tasks[first..first + shown].to_vec()
    }

    /// The tasks of a column that are linked to the selected task, and those that are linked to
    /// another of `chosen`. Each list starts with the critical tasks, and ends with the finished.
    fn linked_to(&self, chosen: &HashSet<usize>, number: usize) -> (Vec<usize>, Vec<usize>) {
        let links = |task: usize| {
            let node = &self.graph.tasks[task];
            if number < self.own_column() {
                &node.dependants
            } else {
                &node.blockers
            }
        };
        let is_on_this_side = |&other: &usize| {
            let column = self.all.places[other].column;
            let own = self.own_column();
            (number + 1..=own).contains(&column) || (own..number).contains(&column)
        };
        let mut tasks = self.all.columns[number].clone();
        tasks.retain(|&task| {
            let mut others = links(task).iter();
            others.any(|other| is_on_this_side(other) && chosen.contains(other))
        });
        tasks.sort_by_key(|&task| {
            let is_open = self.graph.tasks[task].status.is_open();
            (!self.is_critical[task], !is_open)
        });
        let is_direct = |&task: &usize| links(task).contains(&self.selected);
        tasks.into_iter().partition(is_direct)
    }

    /// Adds the dependencies among these tasks that are at least so closely related.
    fn subgraph(&self, columns: Vec<Vec<usize>>, least: Relation) -> Subgraph {
        let drawn: HashSet<usize> = columns.iter().flatten().copied().collect();
        let mut dependencies = Vec::new();
        for &task in columns.iter().flatten() {
            for &blocker in &self.graph.tasks[task].blockers {
                let relation = self.relation(blocker, task);
                if relation >= least
                    && drawn.contains(&blocker)
                    && self.all.is_left_of(blocker, task)
                {
                    dependencies.push(Dependency {
                        blocker,
                        task,
                        relation,
                    });
                }
            }
        }
        Subgraph {
            columns,
            dependencies,
        }
    }

    fn relation(&self, blocker: usize, task: usize) -> Relation {
        if blocker == self.selected || task == self.selected {
            Relation::Direct
        } else if self.is_upstream[task] || self.is_downstream[blocker] {
            Relation::Indirect
        } else {
            Relation::Unrelated
        }
    }
}
