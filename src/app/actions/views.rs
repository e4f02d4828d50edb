//! Entering the dependency view and the timeline, and moving about in them.

use crate::app::{Pane, Row, State, View};
use crate::model::TaskNode;

impl State {
    /// Opens or closes the dependency view. It opens on the task in view,
    /// or else where the critical path begins.
    pub(super) fn toggle_graph(&mut self) -> Option<()> {
        let graph = &self.team()?.graph;
        let first = || {
            graph
                .critical_path
                .first()
                .or(graph.by_urgency.first())
                .map(|&index| &graph.tasks[index])
        };
        let in_view = match self.task_in_view() {
            Some((_, node)) if self.focus != Pane::Needs => graph.task(&node.task.id),
            _ => None,
        };
        let task = in_view.or_else(first)?.task.id.clone();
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

    /// The selected task's index. When it has gone, the first task stands in for it.
    pub fn node(&self) -> Option<usize> {
        let (View::Graph(Row::Task(_, id)), graph) = (&self.view, &self.team()?.graph) else {
            return None;
        };
        graph.by_id.get(id).or(graph.by_urgency.first()).copied()
    }

    /// `moved` takes a position and the last one there is.
    pub(super) fn move_in_view(&mut self, moved: impl Fn(usize, usize) -> usize) -> Option<()> {
        let team = self.team()?;
        self.view = match &self.view {
            View::Timeline(Row::Member(_, name)) => {
                let at = team
                    .members
                    .iter()
                    .position(|member| member.name == *name)
                    .unwrap_or(0);
                View::Timeline(Row::Member(
                    team.id,
                    team.members
                        .get(moved(at, team.members.len().checked_sub(1)?))?
                        .name
                        .clone(),
                ))
            }
            _ => {
                let (graph, node) = (&team.graph, self.node()?);
                let column = &graph.wave(graph.tasks[node].wave)?.tasks;
                let next = column[moved(column.binary_search(&node).ok()?, column.len() - 1)];
                View::Graph(Row::Task(team.id, graph.tasks[next].task.id.clone()))
            }
        };
        Some(())
    }

    /// Follows a dependency into the neighbouring wave where there is one, the critical path first.
    pub(super) fn cross_waves(&mut self, forwards: bool) -> Option<()> {
        let graph = &self.team()?.graph;
        let from: &TaskNode = &graph.tasks[self.node()?];
        let at = graph
            .waves
            .binary_search_by_key(&from.wave, |wave| wave.number)
            .ok()?;
        let wave = graph
            .waves
            .get(if forwards { at + 1 } else { at.checked_sub(1)? })?;
        let linked = if forwards {
            &from.dependants
        } else {
            &from.blockers
        };
        let linked = || {
            linked
                .iter()
                .filter(|&&index| graph.tasks[index].wave == wave.number)
        };
        let critical = graph.critical_path.iter().find(|&&index| {
            graph.tasks[index].wave == wave.number && linked().any(|&other| other == index)
        });
        let next = critical
            .or_else(|| linked().next())
            .or(wave.tasks.first())?;
        self.view = View::Graph(Row::Task(
            self.team()?.id,
            graph.tasks[*next].task.id.clone(),
        ));
        Some(())
    }
}
