//! Tasks: owner, status, and what each waits on, by name.

use foldhash::HashMap;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::View;
use crate::app::Row;
use crate::model::{RequestKind, TaskId, TaskNode, Team};
use crate::ui::cells::{Cells, short_name, widest};
use crate::ui::theme::badge;

const STATUS_WIDTH: usize = "* in progress".len();
/// No row has room to name more blockers than this.
const BLOCKERS_NAMED: usize = 8;

pub fn lines(view: &View, team: &Team, has_heading: bool) -> Vec<Line<'static>> {
    let theme = view.theme;
    let find = |row: &Row| {
        if let Row::Task(_, id) = row {
            team.graph.task(id)
        } else {
            None
        }
    };
    let tasks: Vec<&TaskNode> = view.rows.iter().filter_map(find).collect();
    let asks = team
        .requests
        .iter()
        .filter(|request| request.stalls_its_author());
    let asked: HashMap<&TaskId, RequestKind> = asks
        .flat_map(|request| {
            team.tasks_behind(request)
                .map(|node| (&node.task.id, request.kind))
        })
        .collect();

    let waits_on = |node: &TaskNode| match asked.get(&node.task.id) {
        _ if node.task.stale => Span::styled("stale: its file is unreadable", theme.bad),
        Some(RequestKind::Plan) => Span::styled("your approval", theme.attention),
        Some(RequestKind::Permission) => Span::styled("your permission", theme.attention),
        Some(_) => Span::styled("your answer", theme.attention),
        None if !node.status.is_open() => Span::raw(""),
        None => {
            let blockers = team.graph.waiting_on(node).take(BLOCKERS_NAMED);
            Span::raw(
                blockers
                    .map(|blocker| blocker.task.label())
                    .collect::<Vec<_>>()
                    .join(", "),
            )
        }
    };
    let owner = |node: &TaskNode| {
        node.task
            .owner
            .as_deref()
            .map(short_name)
            .unwrap_or_default()
            .to_owned()
    };
    let ids = widest(tasks.iter().map(|node| node.task.id.as_str()), 2, 12);
    let owners = widest(
        tasks.iter().map(|node| owner(node)),
        5,
        (view.width / 6).max(5),
    );
    let status = if view.width < 56 { 1 } else { STATUS_WIDTH };
    let shared = view
        .width
        .saturating_sub(ids + owners + status + 4 * Cells::gap(view.width));
    // Titles get what they need, up to three fifths, or more when nothing waits.
    let spare = shared.saturating_sub(widest(
        tasks.iter().map(|node| waits_on(node).content),
        "Waiting on".len(),
        usize::MAX,
    ));
    let titles = widest(
        tasks.iter().map(|node| node.task.title.as_str()),
        16,
        usize::MAX,
    )
    .min(spare.max(shared * 3 / 5));

    let row = |id: &str, title: Span, owner: &str, state: Span, waiting: Span| {
        let cells = Cells::new(view.width).column(id, ids, theme.faint).column(
            &title.content,
            titles,
            title.style,
        );
        cells
            .column(owner, owners, title.style)
            .span(state, status)
            .fill(&waiting.content, waiting.style)
    };
    let faint = |text| Span::styled(text, theme.faint);
    let heading = has_heading.then(|| {
        row(
            "#",
            faint("Task"),
            "Owner",
            faint(if status > 1 { "Status" } else { "" }),
            faint("Waiting on"),
        )
    });
    let line = |node: &TaskNode| {
        let style = if node.status.is_open() {
            Style::new()
        } else {
            theme.faint
        };
        let (glyph, tint) = theme.task(node.status);
        let state = if status > 1 {
            badge((glyph, tint), node.status.label())
        } else {
            Span::styled(glyph, tint)
        };
        row(
            &node.task.id,
            Span::styled(node.task.title.to_string(), style),
            &owner(node),
            state,
            waits_on(node),
        )
    };
    heading
        .into_iter()
        .chain(tasks.into_iter().map(line))
        .collect()
}
