//! The dependency view: waves as columns, with the selected task's upstream and downstream lit.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::app::{Drawn, Row, State, Target};
use crate::model::{TaskGraph, TaskNode, Team, TeamId, Wave, count, listed};
use crate::ui::Theme;
use crate::ui::cells::{Cells, frame};

const NARROWEST_COLUMN: u16 = 24;
const WIDEST_COLUMN: u16 = 46;

/// Each task's relation to the selected one.
struct Relations<'a> {
    team: TeamId,
    graph: &'a TaskGraph,
    theme: &'a Theme,
    selected: usize,
    upstream: Vec<bool>,
    downstream: Vec<bool>,
    critical: Vec<bool>,
}

pub fn draw(
    state: &State,
    team: &Team,
    theme: &Theme,
    area: Rect,
    buffer: &mut Buffer,
    drawn: &mut Drawn,
) {
    let graph = &*team.graph;
    let Some(selected) = state.node() else {
        return;
    };
    let node = &graph.tasks[selected];
    let mut critical = vec![false; graph.tasks.len()];
    for &index in &graph.critical_path {
        critical[index] = true;
    }
    let relations = Relations {
        team: team.id,
        graph,
        theme,
        selected,
        upstream: graph.reach([node], |node| &node.blockers, |_| true),
        downstream: graph.reach([node], |node| &node.dependants, |_| true),
        critical,
    };

    let inside = area.inner(Margin::new(2, 1));
    let summary = relations.summary(usize::from(inside.width));
    let [columns, below] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(if inside.height > 8 {
            summary.len() as u16
        } else {
            0
        }),
    ])
    .areas(inside);
    let shown = graph
        .waves
        .len()
        .min(usize::from((columns.width / NARROWEST_COLUMN).max(1)));
    let own = graph.waves.partition_point(|wave| wave.number < node.wave);
    let first = own.saturating_sub(shown / 2).min(graph.waves.len() - shown);
    let width = (columns.width / shown as u16).min(WIDEST_COLUMN);

    let more = |waves: usize, arrow| {
        Line::raw(if waves > 0 {
            format!(" {arrow} {} ", count(waves, "more wave"))
        } else {
            String::new()
        })
    };
    frame(theme, Line::raw(" Dependencies "), state.dialog.is_none())
        .title_bottom(more(first, "←"))
        .title_bottom(more(graph.waves.len() - first - shown, "→").right_aligned())
        .render(area, buffer);
    for (x, wave) in (0..)
        .map(|place| columns.x + place * width)
        .zip(&graph.waves[first..first + shown])
    {
        relations.column(
            wave,
            Rect {
                x,
                width: width.saturating_sub(2),
                ..columns
            },
            buffer,
            drawn,
        );
    }
    for (line, row) in summary.iter().zip(below.rows()) {
        line.render(row, buffer);
    }
    drawn.page_rows = columns.height.into();
}

impl Relations<'_> {
    fn is_lit(&self, index: usize) -> bool {
        index == self.selected || self.upstream[index] || self.downstream[index]
    }

    /// A column too long to fit shows the part round the selection, or else what is lit first.
    fn column(&self, wave: &Wave, area: Rect, buffer: &mut Buffer, drawn: &mut Drawn) {
        let theme = self.theme;
        let width = usize::from(area.width);
        let mut rows = area.rows();
        let name = wave
            .name
            .as_ref()
            .map_or(format!("Wave {}", wave.number), |name| {
                format!("{} {name}", wave.number)
            });
        let tally = Span::styled(format!("{}/{}", wave.completed, wave.total), theme.faint);
        let heading = [
            Cells::new(width).last(tally, 6).fill(&name, theme.strong),
            Line::styled("─".repeat(width), theme.faint),
        ];
        for (line, row) in heading.iter().zip(&mut rows) {
            line.render(row, buffer);
        }

        let height = usize::from(area.height).saturating_sub(heading.len());
        let room = if wave.tasks.len() > height {
            height.saturating_sub(1).max(1)
        } else {
            height
        };
        let visible: Vec<usize> = match wave.tasks.binary_search(&self.selected) {
            Ok(at) => wave
                .tasks
                .iter()
                .copied()
                .skip(
                    at.saturating_sub(room / 2)
                        .min(wave.tasks.len().saturating_sub(room)),
                )
                .take(room)
                .collect(),
            Err(_) if wave.tasks.len() <= room => wave.tasks.clone(),
            Err(_) => {
                let rank = |index: usize| (!self.is_lit(index), !self.critical[index]);
                let ranked =
                    [(false, false), (false, true), (true, false), (true, true)].into_iter();
                ranked
                    .flat_map(|wanted| {
                        wave.tasks
                            .iter()
                            .copied()
                            .filter(move |&index| rank(index) == wanted)
                    })
                    .take(room)
                    .collect()
            }
        };
        for (&index, row) in visible.iter().zip(&mut rows) {
            self.node(index, width).render(row, buffer);
            if index == self.selected {
                buffer.set_style(row, theme.selected.not_dim());
            }
            drawn.targets.push((
                row,
                Target::Item(Row::Task(
                    self.team,
                    self.graph.tasks[index].task.id.clone(),
                )),
            ));
        }
        if visible.len() < wave.tasks.len()
            && let Some(row) = rows.next()
        {
            Line::styled(
                format!("  and {} more", wave.tasks.len() - visible.len()),
                theme.faint,
            )
            .render(row, buffer);
        }
    }

    fn node(&self, index: usize, width: usize) -> Line<'static> {
        let theme = self.theme;
        let node = &self.graph.tasks[index];
        let (relation, style) = match (self.upstream[index], self.downstream[index]) {
            _ if index == self.selected => ("▸", theme.strong),
            (true, true) => ("⇄", theme.bad),
            (true, false) => ("←", theme.attention),
            (false, true) => ("→", theme.person),
            (false, false) => ("", theme.faint),
        };
        let (glyph, tint) = theme.task(node.status);
        Cells::new(width)
            .column(relation, 1, style)
            .column(glyph, 1, if self.is_lit(index) { tint } else { tint.dim() })
            .last(
                Span::styled(if self.critical[index] { "★" } else { "" }, theme.bad),
                4,
            )
            .fill(&node.task.label(), style)
    }

    fn summary(&self, width: usize) -> Vec<Line<'static>> {
        let Self { graph, theme, .. } = *self;
        let TaskNode {
            task,
            status,
            blockers,
            dependants,
            ..
        } = &graph.tasks[self.selected];
        let row = |label: &str, style, direct: &[usize], all: usize| {
            let names = listed(direct.iter().map(|&index| graph.tasks[index].task.label()));
            let total = Span::styled(
                if all > direct.len() {
                    format!("{all} in all")
                } else {
                    String::new()
                },
                theme.faint,
            );
            Cells::new(width)
                .column(label, 15, style)
                .last(total, 10)
                .fill(
                    if direct.is_empty() { "nothing" } else { &names },
                    Style::new(),
                )
        };
        let lit = |flags: &[bool]| flags.iter().filter(|&&is_lit| is_lit).count();
        let path = listed(
            graph
                .critical_path
                .iter()
                .map(|&index| graph.tasks[index].task.tag()),
        );
        vec![
            Line::styled("─".repeat(width), theme.faint),
            Cells::new(width).fill(
                &format!(
                    "{} · {} · {}",
                    task.label(),
                    status.label(),
                    task.owner.as_deref().unwrap_or("no owner")
                ),
                theme.strong,
            ),
            row(
                "← comes after",
                theme.attention,
                blockers,
                lit(&self.upstream),
            ),
            row(
                "→ leads to",
                theme.person,
                dependants,
                lit(&self.downstream),
            ),
            Cells::new(width)
                .column("★ critical path", 15, theme.bad)
                .fill(
                    if path.is_empty() {
                        "no open task waits on another"
                    } else {
                        &path
                    },
                    Style::new(),
                ),
        ]
    }
}
