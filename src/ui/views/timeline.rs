//! The timeline: a lane for each member, showing work, idleness and waiting on a person.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use crate::app::{Drawn, Row, State, Target};
use crate::insight::{Lane, Timeline};
use crate::model::{Lapse, Team, Time, WorkInterval};
use crate::ui::cells::{Cells, clip, frame, widest};
use crate::ui::{Theme, prose};

const TOTALS: usize = "   worked   waited".len();
/// The room between the times on the axis.
const TICK: usize = 16;

pub fn draw(
    state: &State,
    team: &Team,
    selected: &Row,
    theme: &Theme,
    area: Rect,
    buffer: &mut Buffer,
    drawn: &mut Drawn,
) {
    frame(theme, Line::raw(" Timeline "), state.dialog.is_none()).render(area, buffer);
    let inside = area.inner(Margin::new(2, 1));
    let width = usize::from(inside.width);
    let Some(timeline) = Timeline::of(team, state.now) else {
        let why = prose::plain(
            "Nothing says when anyone worked. Lanes come from transcripts, or from when tasks began and ended.",
            width,
        );
        for (line, row) in why.into_iter().zip(inside.rows()) {
            line.style(theme.faint).render(row, buffer);
        }
        return;
    };
    let names = widest(
        team.members.iter().map(|member| member.name.as_str()),
        4,
        width / 4,
    ) + 2;
    let cells = width.saturating_sub(names + TOTALS);
    let mut above = prose::wrap(&Line::styled(timeline.to_string(), theme.strong), width);
    above.extend([
        Line::default(),
        Line::styled(
            format!(
                "{:names$}{}   worked   waited",
                "",
                axis(state, timeline.span, cells)
            ),
            theme.faint,
        ),
    ]);
    let legend = [
        ("█", theme.accent, " working   "),
        ("▒", theme.attention, " waiting on you   "),
        ("·", theme.faint, " idle"),
    ];
    let legend: Line = legend
        .into_iter()
        .flat_map(|(glyph, style, word)| {
            [Span::styled(glyph, style), Span::styled(word, theme.faint)]
        })
        .collect();
    let [top, middle, bottom] = Layout::vertical([
        Constraint::Length(above.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(inside);
    for (line, row) in above.iter().zip(top.rows()) {
        line.render(row, buffer);
    }
    legend.render(bottom, buffer);

    // Lanes stand apart when there is room, so that their bars do not run together.
    let height = usize::from(middle.height);
    let pitch = if timeline.lanes.len() * 2 <= height {
        2
    } else {
        1
    };
    let row_of = |lane: &Lane| Row::Member(team.id, lane.member.name.clone());
    let at = timeline
        .lanes
        .iter()
        .position(|lane| row_of(lane) == *selected)
        .unwrap_or(0);
    let first = at
        .saturating_sub(height / 2)
        .min(timeline.lanes.len().saturating_sub(height));
    for (lane, row) in timeline
        .lanes
        .iter()
        .skip(first)
        .zip(middle.rows().step_by(pitch))
    {
        let name = Cells::new(names - 1).fill(
            &lane.member.name,
            if row_of(lane) == *selected {
                theme.selected
            } else {
                Style::new()
            },
        );
        let [worked, waited] = [lane.worked(), lane.waited()].map(|time| {
            if time.is_zero() {
                String::new()
            } else {
                Lapse(time).to_string()
            }
        });
        let totals = [
            Span::raw(format!("{worked:>9}")),
            Span::styled(format!("{waited:>9}"), theme.attention),
        ];
        let bar = (0..cells).map(|cell| glyph(lane, slice(timeline.span, cell, cells), theme));
        Line::from_iter(
            name.spans
                .into_iter()
                .chain([Span::raw(" ")])
                .chain(bar)
                .chain(totals),
        )
        .render(row, buffer);
        drawn.targets.push((row, Target::Item(row_of(lane))));
    }
    let below = middle.rows().skip(timeline.lanes.len() * pitch + 2 - pitch);
    let tasks = timeline
        .lanes
        .get(at)
        .map(|lane| task_bars(team, lane, timeline.span, (names, cells), height, theme));
    for (line, row) in tasks.iter().flatten().zip(below) {
        line.render(row, buffer);
    }
    drawn.page_rows = height;
}

/// The selected member's last tasks, each from its start to its end.
fn task_bars(
    team: &Team,
    lane: &Lane,
    span: WorkInterval,
    (names, cells): (usize, usize),
    most: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let own = team
        .graph
        .tasks
        .iter()
        .filter(|node| node.task.owner.as_ref() == Some(&lane.member.name));
    let mut dated: Vec<_> = own
        .filter_map(|node| Some((node.task.started?, node)))
        .collect();
    dated.sort_by_key(|(started, _)| std::cmp::Reverse(*started));
    let cell = |time: Time| {
        (((time - span.from).div_duration_f64(span.to - span.from) * cells as f64) as usize)
            .min(cells)
    };
    let bars = dated.into_iter().take(most).map(|(from, node)| {
        let to = node.task.finished.unwrap_or(span.to);
        let start = cell(from);
        let label = format!(" {} ", node.task);
        let length = cell(to).saturating_sub(start).max(1);
        let (_, style) = theme.task(node.status);
        // The name goes after the bar, or before it where there is more room.
        let room_after = cells.saturating_sub(start + length);
        let before = if room_after < start.min(label.len()) {
            clip(&label, start)
        } else {
            String::new()
        };
        let row = Cells::new(names + cells + TOTALS)
            .last(Span::raw(format!("{:>8}{:9}", Lapse(to - from), "")), 0);
        let indent = " ".repeat(names + start - before.width());
        let after = if before.is_empty() { &*label } else { "" };
        row.plain(indent + &before, Style::new())
            .plain("─".repeat(length), style)
            .fill(after, Style::new())
    });
    let heading = Line::styled(format!("Tasks of {}", lane.member.name), theme.faint);
    let mut lines: Vec<Line> = bars.collect();
    if !lines.is_empty() {
        lines.insert(0, heading);
    }
    lines
}

fn slice(span: WorkInterval, cell: usize, cells: usize) -> WorkInterval {
    let moment =
        |cell: usize| span.from + (span.to - span.from).mul_f64(cell as f64 / cells.max(1) as f64);
    WorkInterval {
        from: moment(cell),
        to: moment(cell + 1),
    }
}

/// The mark for one cell of a lane: work or waiting, whichever took more of its time. Idleness
/// shows only where there was neither, so that short turns still show.
fn glyph(lane: &Lane, slice: WorkInterval, theme: &Theme) -> Span<'static> {
    let share = |intervals: &[WorkInterval]| -> i64 {
        let near = intervals[intervals.partition_point(|interval| interval.to <= slice.from)..]
            .iter()
            .take_while(|interval| interval.from < slice.to);
        near.map(|interval| interval.to.min(slice.to).0 - interval.from.max(slice.from).0)
            .sum()
    };
    match (share(&lane.work), share(&lane.waits)) {
        (0, 0) if slice.to <= lane.present.from || slice.from >= lane.present.to => Span::raw(" "),
        (0, 0) => Span::styled("·", theme.faint),
        (work, waits) if work >= waits => Span::styled("█", theme.accent),
        _ => Span::styled("▒", theme.attention),
    }
}

fn axis(state: &State, span: WorkInterval, cells: usize) -> String {
    let format = match (span.to - span.from).as_secs() {
        ..1_200 => "%H:%M:%S",
        1_200..172_800 => "%H:%M",
        _ => "%b %d",
    };
    let label = |time: Time| format!("│{}", time.utc().with_timezone(&state.zone).format(format));
    let ticks: String = (0..cells / TICK)
        .map(|tick| format!("{:TICK$}", label(slice(span, tick * TICK, cells).from)))
        .collect();
    format!("{ticks:cells$}")
}
