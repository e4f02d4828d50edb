//! The dependency view: a column for each wave. It marks the tasks that the selected one waits on,
//! which are its upstream, and those that wait on it, which are its downstream.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::app::{Row, Target};
use crate::model::{TaskGraph, Team, TeamId, Wave, count, listed};
use crate::ui::cells::{RowBuilder, bordered};
use crate::ui::panes::wave_name;
use crate::ui::{Canvas, Theme, layout};

const NARROWEST_COLUMN: u16 = 24;
const WIDEST_COLUMN: u16 = 46;
const SUMMARY_LABEL_WIDTH: usize = 15;

/// Each task's relation to the selected one. The lists of flags go by the tasks' indexes.
struct Relations<'a> {
    team: TeamId,
    graph: &'a TaskGraph,
    theme: &'a Theme,
    selected: usize,
    is_upstream: Vec<bool>,
    is_downstream: Vec<bool>,
    is_critical: Vec<bool>,
}

pub fn draw(canvas: &mut Canvas, team: &Team, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let Some(selected) = state.selected_task_index() else {
        return;
    };
    let relations = Relations::new(team, selected, theme);
    let inside = area.inner(Margin::new(2, 1));
    let mut summary = Vec::new();
    if inside.height > 8 {
        summary = relations.summary_lines(inside.width.into());
    }
    let [columns_area, summary_area] = layout::split_bottom(inside, summary.len() as u16);

    // As many waves as fit are shown, with the selected task's wave in the middle.
    let waves = &team.graph.waves;
    let selected_wave = team.graph.tasks[selected].wave;
    let selected_index = waves.partition_point(|wave| wave.number < selected_wave);
    let shown = waves
        .len()
        .min((columns_area.width / NARROWEST_COLUMN).max(1).into());
    let first = selected_index
        .saturating_sub(shown / 2)
        .min(waves.len() - shown);
    let block = bordered(theme, Line::raw(" Dependencies "), state.dialog.is_none())
        .title_bottom(more_waves("←", first))
        .title_bottom(more_waves("→", waves.len() - first - shown).right_aligned());
    canvas.render(block, area);

    let column_width = (columns_area.width / shown as u16).min(WIDEST_COLUMN);
    let mut column = columns_area;
    column.width = column_width.saturating_sub(2);
    for wave in &waves[first..first + shown] {
        relations.draw_column(canvas, wave, column);
        column.x += column_width;
    }
    canvas.render_lines(&summary, summary_area);
    canvas.drawn.page_rows = columns_area.height.into();
}

fn more_waves(arrow: &str, hidden: usize) -> Line<'static> {
    if hidden == 0 {
        return Line::default();
    }
    Line::raw(format!(" {arrow} {} ", count(hidden, "more wave")))
}

impl<'a> Relations<'a> {
    fn new(team: &'a Team, selected: usize, theme: &'a Theme) -> Self {
        let graph = &*team.graph;
        let node = &graph.tasks[selected];
        let mut is_critical = vec![false; graph.tasks.len()];
        for &index in &graph.critical_path {
            is_critical[index] = true;
        }
        Self {
            team: team.id,
            graph,
            theme,
            selected,
            is_upstream: graph.reach([node], |node| &node.blockers, |_| true),
            is_downstream: graph.reach([node], |node| &node.dependants, |_| true),
            is_critical,
        }
    }

    fn is_related(&self, index: usize) -> bool {
        index == self.selected || self.is_upstream[index] || self.is_downstream[index]
    }

    fn draw_column(&self, canvas: &mut Canvas, wave: &Wave, area: Rect) {
        let theme = self.theme;
        let width = usize::from(area.width);
        let tally = Span::styled(format!("{}/{}", wave.completed, wave.total), theme.faint);
        let heading = [
            RowBuilder::new(width)
                .right(tally, 6)
                .fill(&wave_name(wave), theme.strong),
            Line::styled("─".repeat(width), theme.faint),
        ];
        canvas.render_lines(&heading, area);

        let mut rows = area.rows().skip(heading.len());
        let visible =
            self.visible_tasks(wave, usize::from(area.height).saturating_sub(heading.len()));
        for (&index, row) in visible.iter().zip(&mut rows) {
            canvas.render(self.task_line(index, width), row);
            if index == self.selected {
                canvas.buffer.set_style(row, theme.selected.not_dim());
            }
            let task = Row::Task(self.team, self.graph.tasks[index].task.id.clone());
            canvas.drawn.targets.push((row, Target::Item(task)));
        }
        let hidden = wave.tasks.len() - visible.len();
        if hidden > 0
            && let Some(row) = rows.next()
        {
            canvas.render(
                Line::styled(format!("  and {hidden} more"), theme.faint),
                row,
            );
        }
    }

    /// The tasks to show in `height` rows. If not all fit, they are those around the selection, or
    /// in another wave the related and the critical ones first.
    fn visible_tasks(&self, wave: &Wave, height: usize) -> Vec<usize> {
        let tasks = &wave.tasks;
        // One row is kept for saying how many are hidden.
        let room = height.saturating_sub(1).max(1);
        if tasks.len() <= height.max(room) {
            return tasks.clone();
        }
        if let Ok(position) = tasks.binary_search(&self.selected) {
            let first = position.saturating_sub(room / 2).min(tasks.len() - room);
            return tasks[first..first + room].to_vec();
        }
        let mut ranked = tasks.clone();
        ranked.sort_by_key(|&index| (!self.is_related(index), !self.is_critical[index]));
        ranked.truncate(room);
        ranked
    }

    fn task_line(&self, index: usize, width: usize) -> Line<'static> {
        let theme = self.theme;
        let node = &self.graph.tasks[index];
        let (arrow, style) = match (self.is_upstream[index], self.is_downstream[index]) {
            _ if index == self.selected => ("▸", theme.strong),
            (true, true) => ("⇄", theme.bad),
            (true, false) => ("←", theme.attention),
            (false, true) => ("→", theme.person),
            (false, false) => ("", theme.faint),
        };
        let (glyph, mut glyph_style) = theme.task(node.status);
        if !self.is_related(index) {
            glyph_style = glyph_style.dim();
        }
        let mut row = RowBuilder::new(width)
            .column(arrow, 1, style)
            .column(glyph, 1, glyph_style);
        if self.is_critical[index] {
            row = row.right(Span::styled("★", theme.bad), 4);
        }
        row.fill(&node.task.label(), style)
    }

    /// The lines under the columns, which put the selected task's relations into words.
    fn summary_lines(&self, width: usize) -> Vec<Line<'static>> {
        let Self { graph, theme, .. } = *self;
        let node = &graph.tasks[self.selected];
        let owner = node.task.owner.as_deref().unwrap_or("no owner");
        let title = format!("{} · {} · {owner}", node.task.label(), node.status.label());
        let path = if graph.critical_path.is_empty() {
            "no open task waits on another".to_owned()
        } else {
            let tasks = graph.critical_path.iter().map(|&index| &graph.tasks[index]);
            listed(tasks.map(|node| node.task.tag()))
        };
        let row = |label, style| RowBuilder::new(width).column(label, SUMMARY_LABEL_WIDTH, style);
        let upstream = row("← comes after", theme.attention);
        let downstream = row("→ leads to", theme.person);
        vec![
            Line::styled("─".repeat(width), theme.faint),
            RowBuilder::new(width).fill(&title, theme.strong),
            self.list_neighbours(upstream, &node.blockers, &self.is_upstream),
            self.list_neighbours(downstream, &node.dependants, &self.is_downstream),
            row("★ critical path", theme.bad).fill(&path, Style::new()),
        ]
    }

    /// Ends a row with the names of the `direct` neighbours, and the count of all that are reached.
    fn list_neighbours(
        &self,
        mut row: RowBuilder,
        direct: &[usize],
        is_reached: &[bool],
    ) -> Line<'static> {
        let total = is_reached.iter().filter(|&&is_reached| is_reached).count();
        if total > direct.len() {
            row = row.right(
                Span::styled(format!("{total} in all"), self.theme.faint),
                10,
            );
        }
        if direct.is_empty() {
            return row.fill("nothing", Style::new());
        }
        let labels = direct
            .iter()
            .map(|&index| self.graph.tasks[index].task.label());
        row.fill(&listed(labels), Style::new())
    }
}
