//! The timeline: a lane for each member, showing work, idleness and waiting on a person.

use std::cmp::Reverse;
use std::time::Duration;

use chrono::FixedOffset;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::app::{Row, Target};
use crate::insight::{Lane, Timeline};
use crate::model::{PreciseDuration, TaskNode, Team, Time, WorkInterval};
use crate::ui::cells::{RowBuilder, bordered, clip, column_width};
use crate::ui::{Canvas, Theme, prose};

const TOTALS_HEADING: &str = "   worked   waited";
/// The cells from one time on the axis to the next.
const TICK_WIDTH: usize = 16;

/// How times map to columns. A row has a name, then the bar, then the totals.
#[derive(Clone, Copy)]
struct Scale {
    /// The time that the whole bar covers.
    span: WorkInterval,
    name_width: usize,
    bar_width: usize,
}

impl Scale {
    /// The time that one cell of the bar covers.
    fn interval_of(self, cell: usize) -> WorkInterval {
        let start_of = |cell: usize| {
            let fraction = cell as f64 / self.bar_width.max(1) as f64;
            self.span.from + self.duration().mul_f64(fraction)
        };
        WorkInterval {
            from: start_of(cell),
            to: start_of(cell + 1),
        }
    }

    fn cell_at(self, time: Time) -> usize {
        let fraction = (time - self.span.from).div_duration_f64(self.duration());
        ((fraction * self.bar_width as f64) as usize).min(self.bar_width)
    }

    fn duration(self) -> Duration {
        self.span.to - self.span.from
    }
}

pub fn draw(canvas: &mut Canvas, team: &Team, selected: &Row, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let block = bordered(theme, Line::raw(" Timeline "), state.dialog.is_none());
    canvas.render(block, area);
    let inside = area.inner(Margin::new(2, 1));
    let Some(timeline) = Timeline::of(team, state.now) else {
        let text = "No timeline yet. It is drawn from the agents' transcripts, or from when \
             tasks began and ended.";
        canvas.render_placeholder(text, inside);
        return;
    };
    let width = usize::from(inside.width);
    let names = team.members.iter().map(|member| member.name.as_str());
    let name_width = column_width(names, 4, width / 4) + 2;
    let scale = Scale {
        span: timeline.span,
        name_width,
        bar_width: width.saturating_sub(name_width + TOTALS_HEADING.len()),
    };

    let mut heading = Vec::new();
    if let Some(summary) = timeline.summary() {
        heading = prose::wrap(&Line::styled(summary, theme.strong), width);
        heading.push(Line::default());
    }
    heading.push(Line::styled(axis(scale, state.zone), theme.faint));
    let [heading_area, lanes_area, legend_area] = Layout::vertical([
        Constraint::Length(heading.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(inside);
    canvas.render_lines(&heading, heading_area);
    canvas.render(legend(theme), legend_area);
    draw_lanes(canvas, team, &timeline.lanes, selected, scale, lanes_area);
}

/// Draws the lanes around the selected one, and under them that member's tasks if there is room.
fn draw_lanes(
    canvas: &mut Canvas,
    team: &Team,
    lanes: &[Lane],
    selected: &Row,
    scale: Scale,
    area: Rect,
) {
    let theme = canvas.theme;
    let height = usize::from(area.height);
    canvas.drawn.page_rows = height;
    // Lanes get a blank row between them when there is room, so that their bars do not run together.
    let rows_per_lane = if lanes.len() * 2 <= height { 2 } else { 1 };
    let row_of = |lane: &Lane| Row::Member(team.id, lane.member.name.clone());
    let selected_index = lanes
        .iter()
        .position(|lane| row_of(lane) == *selected)
        .unwrap_or(0);
    let first = selected_index
        .saturating_sub(height / 2)
        .min(lanes.len().saturating_sub(height));
    for (lane, row_area) in lanes[first..]
        .iter()
        .zip(area.rows().step_by(rows_per_lane))
    {
        let row = row_of(lane);
        canvas.render(lane_line(lane, row == *selected, scale, theme), row_area);
        canvas.drawn.targets.push((row_area, Target::Item(row)));
    }

    let Some(lane) = lanes.get(selected_index) else {
        return;
    };
    let last_lane_row = (lanes.len() - 1) * rows_per_lane;
    let free_rows = area.rows().skip(last_lane_row + 2);
    for (line, row_area) in task_lines(team, lane, scale, height, theme)
        .iter()
        .zip(free_rows)
    {
        canvas.render(line, row_area);
    }
}

fn lane_line(lane: &Lane, is_selected: bool, scale: Scale, theme: &Theme) -> Line<'static> {
    let name_style = if is_selected {
        theme.selected
    } else {
        Style::new()
    };
    let mut line = RowBuilder::new(scale.name_width - 1).fill(&lane.member.name, name_style);
    line.push_span(" ");
    for cell in 0..scale.bar_width {
        line.push_span(cell_glyph(lane, scale.interval_of(cell), theme));
    }
    line.push_span(total_text(lane.worked()));
    line.push_span(Span::styled(total_text(lane.waited()), theme.attention));
    line
}

/// A duration for one of the two columns on the right.
fn total_text(duration: Duration) -> String {
    format!("{:>9}", PreciseDuration(duration).or_blank())
}

/// The glyph for one cell of a lane: work or waiting, whichever took more of its time. Idleness
/// shows only where there was neither, so that short turns still show.
fn cell_glyph(lane: &Lane, cell: WorkInterval, theme: &Theme) -> Span<'static> {
    let worked = overlap_millis(&lane.work, cell);
    let waited = overlap_millis(&lane.waits, cell);
    if worked == 0 && waited == 0 {
        let is_absent = cell.to <= lane.present.from || cell.from >= lane.present.to;
        if is_absent {
            Span::raw(" ")
        } else {
            Span::styled("·", theme.faint)
        }
    } else if worked >= waited {
        Span::styled("█", theme.accent)
    } else {
        Span::styled("▒", theme.attention)
    }
}

/// How much of `cell` the intervals cover. They must be in order and free of overlaps.
fn overlap_millis(intervals: &[WorkInterval], cell: WorkInterval) -> i64 {
    let first = intervals.partition_point(|interval| interval.to <= cell.from);
    intervals[first..]
        .iter()
        .take_while(|interval| interval.from < cell.to)
        .map(|interval| interval.to.min(cell.to).0 - interval.from.max(cell.from).0)
        .sum()
}

/// A heading and a bar for each of a member's last `most` tasks, or nothing if none has a start time.
fn task_lines(
    team: &Team,
    lane: &Lane,
    scale: Scale,
    most: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let name = &lane.member.name;
    let mut tasks = Vec::new();
    for node in &team.graph.tasks {
        if node.task.owner.as_ref() == Some(name)
            && let Some(started) = node.task.started
        {
            tasks.push((started, node));
        }
    }
    if tasks.is_empty() {
        return Vec::new();
    }
    tasks.sort_by_key(|&(started, _)| Reverse(started));
    let mut lines = vec![Line::styled(format!("Tasks of {name}"), theme.faint)];
    for (started, node) in tasks.into_iter().take(most) {
        lines.push(task_bar(node, started, scale, theme));
    }
    lines
}

fn task_bar(node: &TaskNode, started: Time, scale: Scale, theme: &Theme) -> Line<'static> {
    let ended = node.task.finished.unwrap_or(scale.span.to);
    let start = scale.cell_at(started);
    let length = scale.cell_at(ended).saturating_sub(start).max(1);

    // The label goes after the bar, unless it does not fit there and there is more room before it.
    let label = format!(" {} ", node.task);
    let room_after = scale.bar_width.saturating_sub(start + length);
    let (before, after) = if room_after < start.min(label.len()) {
        (clip(&label, start), String::new())
    } else {
        (String::new(), label)
    };
    let indent = " ".repeat(scale.name_width + start - before.width());
    let took = format!("{:>8}{:9}", PreciseDuration(ended - started), "");
    let (_, style) = theme.task(node.status);
    RowBuilder::new(scale.name_width + scale.bar_width + TOTALS_HEADING.len())
        .right(Span::raw(took), 0)
        .text(indent + &before, Style::new())
        .text("─".repeat(length), style)
        .fill(&after, Style::new())
}

/// The row of times above the lanes, and the headings of the totals.
fn axis(scale: Scale, zone: FixedOffset) -> String {
    let format = if scale.duration() < Duration::from_mins(20) {
        "%H:%M:%S"
    } else if scale.duration() < Duration::from_hours(48) {
        "%H:%M"
    } else {
        "%b %d"
    };
    let mut ticks = String::new();
    for tick in 0..scale.bar_width / TICK_WIDTH {
        let time = scale.interval_of(tick * TICK_WIDTH).from;
        let label = format!("│{}", time.utc().with_timezone(&zone).format(format));
        ticks += &format!("{label:TICK_WIDTH$}");
    }
    let indent = " ".repeat(scale.name_width);
    let bar_width = scale.bar_width;
    format!("{indent}{ticks:bar_width$}{TOTALS_HEADING}")
}

fn legend(theme: &Theme) -> Line<'static> {
    Line::from(vec![
        Span::styled("█", theme.accent),
        Span::styled(" working   ", theme.faint),
        Span::styled("▒", theme.attention),
        Span::styled(" waiting on you   ", theme.faint),
        Span::styled("· idle", theme.faint),
    ])
}
