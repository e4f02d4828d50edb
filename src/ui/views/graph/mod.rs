//! The dependency view: tasks in columns, with an arrow from each to the tasks that it blocks.

mod lines;
mod summary;

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::app::{Row, Target};
use crate::insight::{Column, Diagram, Link, Neighbourhood, Relation, Room};
use crate::model::{Team, TeamId, Wave, count};
use crate::ui::cells::{RowBuilder, bordered, clip};
use crate::ui::panes::wave_name;
use crate::ui::{Canvas, layout};

/// The least room for a column and the lines that lead to it.
const NARROWEST_COLUMN: u16 = 24;
/// A column of short titles still needs room for its wave's name.
const SHORTEST_TITLE: usize = 16;
/// The space before a task, its status glyph, and the spaces around its title.
const TASK_PADDING: usize = 4;
const HEADING_ROWS: u16 = 2;
const CRITICAL_MARK: &str = "★";
const LATER_BLOCKER_MARK: &str = "↻";

/// What every column of one frame is drawn from.
struct Painter<'a> {
    team: TeamId,
    around: Neighbourhood<'a>,
    diagram: Diagram,
}

pub fn draw(canvas: &mut Canvas, team: &Team, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let Some(selected) = state.selected_task_index() else {
        return;
    };
    let around = Neighbourhood::of(&team.graph, selected);
    let inside = area.inner(Margin::new(1, 1));
    let text_area = inside.inner(Margin::new(1, 0));
    let mut summary = Vec::new();
    if inside.height > 10 {
        summary = summary::lines(&around, theme, text_area.width.into());
    }
    let [columns_area, _] = layout::split_bottom(inside, summary.len() as u16);
    let [_, summary_area] = layout::split_bottom(text_area, summary.len() as u16);

    // The last row is kept for saying how many tasks a column leaves out.
    let room = Room {
        columns: (columns_area.width / NARROWEST_COLUMN).into(),
        rows: columns_area.height.saturating_sub(HEADING_ROWS + 1).into(),
    };
    let painter = Painter {
        team: team.id,
        diagram: Diagram::of(&around, room),
        around,
    };
    painter.draw_border(canvas, area);
    painter.draw_columns(canvas, columns_area);
    canvas.render_lines(&summary, summary_area);
    canvas.drawn.page_rows = room.rows;
}

/// One row of an area, which is empty if the area has no such row.
fn row_of(area: Rect, row: usize) -> Rect {
    area.rows().nth(row).unwrap_or_default()
}

/// The closest relation among some links, if there are any.
fn closest<'a>(links: impl Iterator<Item = &'a Link>) -> Option<Relation> {
    links.map(|link| link.relation).max()
}

impl Painter<'_> {
    fn draw_border(&self, canvas: &mut Canvas, area: Rect) {
        let Neighbourhood { graph, all, .. } = &self.around;
        let title = if self.diagram.is_complete {
            " Dependencies ".to_owned()
        } else {
            let tag = graph.tasks[self.around.selected].task.tag();
            format!(" Dependencies of {tag} ")
        };
        let own = all.places[self.around.selected].column;
        let mut earlier = 0;
        let mut later = 0;
        for (number, tasks) in all.columns.iter().enumerate() {
            if self.diagram.columns.iter().any(|one| one.number == number) {
                continue;
            }
            if number < own {
                earlier += tasks.len();
            } else {
                later += tasks.len();
            }
        }
        let is_active = canvas.state.dialog.is_none();
        let mut block = bordered(canvas.theme, Line::raw(title), is_active);
        if earlier > 0 {
            block = block.title_bottom(format!(" ← {} ", count(earlier, "earlier task")));
        }
        if later > 0 {
            let note = format!(" {} → ", count(later, "later task"));
            block = block.title_bottom(Line::raw(note).right_aligned());
        }
        canvas.render(block, area);
    }

    fn draw_columns(&self, canvas: &mut Canvas, area: Rect) {
        let columns = &self.diagram.columns;
        let [_, body] = layout::split_bottom(area, area.height.saturating_sub(HEADING_ROWS));
        let mut x = area.x;
        let mut take = |width: usize| {
            let part = Rect::new(x, body.y, width as u16, body.height).intersection(body);
            x = x.saturating_add(width as u16);
            part
        };
        let mut headings: Vec<(Option<&Wave>, Rect)> = Vec::new();
        for (index, width) in self.widths(area.width.into()).into_iter().enumerate() {
            let column = &columns[index];
            if index > 0 {
                lines::draw(canvas, &column.links, take(lines::width(&column.links)));
            }
            let leaving = columns.get(index + 1).map_or(&[][..], |next| &next.links);
            let column_area = take(width);
            self.draw_column(canvas, column, leaving, column_area);

            let wave = self.wave_of(column);
            let heading_area = Rect::new(column_area.x, area.y, column_area.width, HEADING_ROWS);
            match headings.last_mut() {
                Some((last, joined)) if *last == wave => *joined = joined.union(heading_area),
                _ => headings.push((wave, heading_area)),
            }
        }
        for (wave, heading_area) in headings {
            if let Some(wave) = wave {
                draw_heading(canvas, wave, heading_area.intersection(area));
            }
        }
    }

    fn wave_of(&self, column: &Column) -> Option<&Wave> {
        let Neighbourhood { graph, all, .. } = &self.around;
        let &task = all.columns[column.number].first()?;
        graph.wave(graph.tasks[task].wave)
    }

    /// Each column is as wide as its longest title. If that is too much, the widest are cut first.
    fn widths(&self, total: usize) -> Vec<usize> {
        let columns = &self.diagram.columns;
        let between = columns.iter().skip(1).map(|one| lines::width(&one.links));
        let room = total.saturating_sub(between.sum());
        let mut widths = Vec::new();
        for column in columns {
            let titles = column.tasks.iter().map(|&(_, task)| {
                self.around.graph.tasks[task].task.label().width() + self.marks(task).width()
            });
            widths.push(room.min(titles.fold(SHORTEST_TITLE, usize::max) + TASK_PADDING));
        }
        for _ in room..widths.iter().sum() {
            if let Some(widest) = widths.iter_mut().max() {
                *widest -= 1;
            }
        }
        widths
    }

    fn marks(&self, task: usize) -> String {
        let mut marks = String::new();
        if self.around.is_critical[task] {
            marks += &format!(" {CRITICAL_MARK}");
        }
        if self.around.has_later_blocker(task) {
            marks += &format!(" {LATER_BLOCKER_MARK}");
        }
        marks
    }

    fn draw_column(&self, canvas: &mut Canvas, column: &Column, leaving: &[Link], area: Rect) {
        let theme = canvas.theme;
        let width = usize::from(area.width);
        // A task is drawn over the start of its line, and a line that passes through stays whole.
        for (row, row_area) in area.rows().enumerate() {
            if let Some(relation) = closest(leaving.iter().filter(|link| link.from_row == row)) {
                let line = Span::styled("─".repeat(width), lines::style(theme, relation));
                canvas.render(line, row_area);
            }
        }
        for &(row, task) in &column.tasks {
            let title_width = width.saturating_sub(TASK_PADDING + self.marks(task).width());
            let [title, detail] = self.texts(task, title_width);
            self.draw_task(canvas, task, clip(&title, title_width), row_of(area, row));
            if self.diagram.is_spread {
                let detail = clip(&format!("   {detail}"), width.saturating_sub(1));
                canvas.render(Span::styled(detail, theme.faint), row_of(area, row + 1));
            }
        }
        let hidden = self.around.all.columns[column.number].len() - column.tasks.len();
        if hidden > 0 {
            let note = Span::styled(format!("   {hidden} not shown"), theme.faint);
            canvas.render(note, area.rows().next_back().unwrap_or_default());
        }
    }

    /// A task's title, and what goes in the row under it: the rest of a long title, or else its
    /// status and owner.
    fn texts(&self, task: usize, width: usize) -> [String; 2] {
        let node = &self.around.graph.tasks[task];
        let label = node.task.label();
        if self.diagram.is_spread && label.width() > width {
            let spaces = label.match_indices(' ').map(|(index, _)| index);
            let fitting = spaces.take_while(|&index| label[..index].width() <= width);
            // The first space only ends the task's number.
            if let Some(index) = fitting.skip(1).last() {
                return [label[..index].to_owned(), label[index + 1..].to_owned()];
            }
        }
        let mut detail = node.status.label().to_owned();
        if let Some(owner) = &node.task.owner {
            detail += &format!(" · {owner}");
        }
        [label, detail]
    }

    fn draw_task(&self, canvas: &mut Canvas, task: usize, title: String, area: Rect) {
        let theme = canvas.theme;
        let node = &self.around.graph.tasks[task];
        let (glyph, mut glyph_style) = theme.task(node.status);
        let mut title_style = Style::new();
        let mut mark_style = theme.bad;
        if !self.around.is_related(task) {
            glyph_style = glyph_style.dim();
            title_style = theme.faint;
            mark_style = mark_style.dim();
        }
        let line = Line::from(vec![
            Span::styled(format!(" {glyph} "), glyph_style),
            Span::styled(title, title_style),
            Span::styled(self.marks(task) + " ", mark_style),
        ]);
        let text_area = Rect {
            width: area.width.min(line.width() as u16),
            ..area
        };
        canvas.buffer.set_style(text_area, Style::reset());
        canvas.render(line, text_area);
        if task == self.around.selected {
            canvas.buffer.set_style(text_area, theme.selected.not_dim());
        }
        let row = Row::Task(self.team, node.task.id.clone());
        canvas.drawn.targets.push((area, Target::Item(row)));
    }
}

fn draw_heading(canvas: &mut Canvas, wave: &Wave, area: Rect) {
    let theme = canvas.theme;
    let area = area.inner(Margin::new(1, 0));
    let width = usize::from(area.width);
    let tally = Span::styled(format!("{}/{}", wave.completed, wave.total), theme.faint);
    let heading = [
        RowBuilder::new(width)
            .right(tally, 6)
            .fill(&wave_name(wave), theme.strong),
        Line::styled("─".repeat(width), theme.faint),
    ];
    canvas.render_lines(&heading, area);
}
