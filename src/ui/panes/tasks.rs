//! Tasks: owner, status, and what each waits on, by name.

use foldhash::HashMap;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::PaneView;
use crate::app::Row;
use crate::model::{RequestKind, TaskId, TaskNode, Team};
use crate::ui::Theme;
use crate::ui::cells::{RowBuilder, clip_between_words, column_width, short_name};
use crate::ui::theme::badge;

/// A narrower pane shows a status as its glyph alone.
const STATUS_WORDS_FROM_WIDTH: usize = 56;
const STATUS_WIDTH: usize = "* in progress".len();
/// No row has room to name more blockers than this.
const MAX_BLOCKERS_NAMED: usize = 8;

/// The cells of one row of the table.
struct TaskRow<'a> {
    id: &'a str,
    title: &'a str,
    owner: &'a str,
    /// The style of the title and the owner.
    style: Style,
    status: Span<'static>,
    waiting_on: Span<'static>,
}

/// The widths of the columns. The last column, "Waiting on", takes what is left.
struct Widths {
    id: usize,
    title: usize,
    owner: usize,
    status: usize,
}

pub fn lines(view: &PaneView, team: &Team, has_heading: bool) -> Vec<Line<'static>> {
    let theme = view.theme;
    let has_status_words = view.width >= STATUS_WORDS_FROM_WIDTH;
    let requests = requests_by_task(team);
    let mut rows = Vec::new();
    for row in view.rows {
        if let Row::Task(_, id) = row
            && let Some(node) = team.graph.task(id)
        {
            let request = requests.get(&node.task.id).copied();
            let waiting_on = waiting_on(team, node, request, theme);
            rows.push(task_row(view, node, waiting_on, has_status_words));
        }
    }
    let widths = widths(&rows, view.width, has_status_words);
    if has_heading {
        rows.insert(0, heading_row(has_status_words, theme));
    }

    let mut lines = Vec::new();
    for row in rows {
        let title = clip_between_words(row.title, widths.title);
        let line = RowBuilder::new(view.width)
            .column(row.id, widths.id, theme.faint)
            .column(&title, widths.title, row.style)
            .column(row.owner, widths.owner, row.style)
            .span_column(row.status, widths.status)
            .fill_with_words(&row.waiting_on.content, row.waiting_on.style);
        lines.push(line);
    }
    lines
}

fn heading_row(has_status_words: bool, theme: &Theme) -> TaskRow<'static> {
    TaskRow {
        id: "#",
        title: "Task",
        owner: "Owner",
        style: theme.faint,
        status: Span::styled(if has_status_words { "Status" } else { "" }, theme.faint),
        waiting_on: Span::styled("Waiting on", theme.faint),
    }
}

fn task_row<'a>(
    view: &'a PaneView,
    node: &'a TaskNode,
    waiting_on: Span<'static>,
    has_status_words: bool,
) -> TaskRow<'a> {
    let theme = view.theme;
    let (glyph, status_style) = theme.task(node.status);
    let status = if has_status_words {
        badge((glyph, status_style), node.status.label())
    } else {
        Span::styled(glyph, status_style)
    };
    let is_open = node.status.is_open();
    TaskRow {
        id: &node.task.id,
        title: &node.task.title,
        owner: node
            .task
            .owner
            .as_ref()
            .map_or("", |owner| short_name(view.state.team(), owner)),
        style: if is_open { Style::new() } else { theme.faint },
        status,
        waiting_on,
    }
}

/// For each task whose owner is waiting for the person, the kind of request that it has made.
fn requests_by_task(team: &Team) -> HashMap<&TaskId, RequestKind> {
    let mut kinds = HashMap::default();
    for request in &team.requests {
        if request.stalls_its_author() {
            for node in team.tasks_behind(request) {
                kinds.insert(&node.task.id, request.kind);
            }
        }
    }
    kinds
}

fn waiting_on(
    team: &Team,
    node: &TaskNode,
    request: Option<RequestKind>,
    theme: &Theme,
) -> Span<'static> {
    if node.task.stale {
        return Span::styled("out of date: its file is unreadable", theme.bad);
    }
    match request {
        Some(RequestKind::Plan) => Span::styled("your approval", theme.attention),
        Some(RequestKind::Permission) => Span::styled("your permission", theme.attention),
        Some(_) => Span::styled("your answer", theme.attention),
        None if !node.status.is_open() => Span::raw(""),
        None => {
            let blockers = team.graph.waiting_on(node).take(MAX_BLOCKERS_NAMED);
            let labels: Vec<String> = blockers.map(|blocker| blocker.task.label()).collect();
            match &node.task.waits_for {
                Some(cause) if labels.is_empty() => Span::raw(cause.to_string()),
                _ => Span::raw(labels.join(", ")),
            }
        }
    }
}

fn widths(rows: &[TaskRow], width: usize, has_status_words: bool) -> Widths {
    let id = column_width(rows.iter().map(|row| row.id), 2, 12);
    let owner = column_width(rows.iter().map(|row| row.owner), 5, width / 4);
    let status = if has_status_words { STATUS_WIDTH } else { 1 };

    // The titles and "Waiting on" share the rest. The titles may take three fifths of it, and more
    // if "Waiting on" does not need it.
    let shared = width.saturating_sub(id + owner + status + 4 * RowBuilder::gap(width));
    let waiting_texts = rows.iter().map(|row| &row.waiting_on.content);
    let waiting_needs = column_width(waiting_texts, "Waiting on".len(), usize::MAX);
    let title_needs = column_width(rows.iter().map(|row| row.title), 16, usize::MAX);
    let title_limit = shared.saturating_sub(waiting_needs).max(shared * 3 / 5);
    Widths {
        id,
        title: title_needs.min(title_limit),
        owner,
        status,
    }
}
