//! Entering the graph of dependencies and the timeline, and moving about in them.

use crate::app::command::Move;
use crate::app::{Pane, Row, State, View};
use crate::insight::TaskColumns;

impl State {
    /// Opens or closes the graph. It opens on the task that is selected or open, or else where the
    /// critical path begins.
    pub(super) fn toggle_graph(&mut self) -> Option<()> {
        let graph = &self.team()?.graph;
        let default_task = || {
            graph
                .critical_path
                .first()
                .or(graph.by_urgency.first())
                .map(|&index| &graph.tasks[index])
        };
        // A row of Needs you is a request or an alert, so the person has not chosen its task.
        let selected = match self.task_in_view() {
            Some((_, node)) if self.focus != Pane::Needs => graph.task(&node.task.id),
            _ => None,
        };
        let task = selected.or_else(default_task)?.task.id.clone();
        self.view = if let View::Graph(_) = self.view {
            View::Board
        } else {
            View::Graph(Row::Task(self.team()?.id, task))
        };
        Some(())
    }

    pub(super) fn toggle_timeline(&mut self) -> Option<()> {
        let member = self
            .selected_member()
            .or(self.team()?.members.first().map(|member| &member.name))
            .cloned()
            .unwrap_or_default();
        self.view = if let View::Timeline(_) = self.view {
            View::Board
        } else {
            View::Timeline(Row::Member(self.team()?.id, member))
        };
        Some(())
    }

    /// The index in `graph.tasks` of the task that is selected in the graph. When that task has
    /// gone, the most urgent one stands in for it.
    pub fn selected_task_index(&self) -> Option<usize> {
        let (View::Graph(Row::Task(_, id)), graph) = (&self.view, &self.team()?.graph) else {
            return None;
        };
        graph.by_id.get(id).or(graph.by_urgency.first()).copied()
    }

    /// Selects another member's lane of the timeline.
    pub(super) fn move_in_timeline(&mut self, step: Move) -> Option<()> {
        let team = self.team()?;
        let View::Timeline(Row::Member(_, name)) = &self.view else {
            return None;
        };
        let members = &team.members;
        let from = members.iter().position(|member| member.name == *name);
        let last = members.len().checked_sub(1)?;
        let to = step.position_after(from.unwrap_or(0), last, self.drawn.page_rows);
        self.view = View::Timeline(Row::Member(team.id, members.get(to)?.name.clone()));
        Some(())
    }

    /// Selects another task of the same column in the graph.
    pub(super) fn move_in_column(&mut self, step: Move) -> Option<()> {
        let layout = TaskColumns::of(&self.team()?.graph);
        let from = layout.places[self.selected_task_index()?];
        let tasks = &layout.columns[from.column];
        let to = step.position_after(from.position, tasks.len() - 1, self.drawn.page_rows);
        self.select_in_graph(tasks[to])
    }

    /// Selects a task in the next or the previous column: one that a dependency links to the
    /// selected task, on the critical path if possible, or else that column's first.
    pub(super) fn move_between_columns(&mut self, forwards: bool) -> Option<()> {
        let graph = &self.team()?.graph;
        let layout = TaskColumns::of(graph);
        let from = self.selected_task_index()?;
        let column = layout.places[from].column;
        let (column, linked) = if forwards {
            (column + 1, &graph.tasks[from].dependants)
        } else {
            (column.checked_sub(1)?, &graph.tasks[from].blockers)
        };
        let tasks = layout.columns.get(column)?;
        let is_linked =
            |task: &&usize| layout.places[**task].column == column && linked.contains(task);
        let critical = graph.critical_path.iter().find(is_linked);
        let next = critical
            .or(tasks.iter().find(is_linked))
            .or(tasks.first())?;
        self.select_in_graph(*next)
    }

    fn select_in_graph(&mut self, index: usize) -> Option<()> {
        let team = self.team()?;
        self.view = View::Graph(Row::Task(team.id, team.graph.tasks[index].task.id.clone()));
        Some(())
    }
}
