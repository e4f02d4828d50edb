//! The changes view: a list of files, and their diffs beside it or below it.

mod diff;
mod list;
pub mod task_preview;

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use crate::app::ChangesView;
use crate::model::{Basis, ChangeScope, ChangeSummary, Changes, count};
use crate::ui::cells::{bordered, clip};
use crate::ui::{Canvas, Theme, prose};

/// In a narrower window, the list goes above the diff.
const SIDE_BY_SIDE_WIDTH: u16 = 120;
const MOST_NOTE_ROWS: usize = 3;

pub fn draw(canvas: &mut Canvas, view: &ChangesView, area: Rect) {
    let Some(changes) = &view.changes else {
        return draw_message(canvas, view, "Reading the changes…", area);
    };
    let area = draw_notes(canvas, view, changes, area);
    if view.rows.is_empty() {
        return draw_message(canvas, view, &why_empty(view, changes), area);
    }
    if view.hides_list {
        return diff::draw(canvas, view, area);
    }
    let layout = if area.width >= SIDE_BY_SIDE_WIDTH {
        let width = (area.width / 10 * 3).clamp(44, 60);
        Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)])
    } else {
        let rows = view.headings.len().min(usize::from(area.height / 5).max(1));
        Layout::vertical([Constraint::Length(rows as u16 + 2), Constraint::Fill(1)])
    };
    let [list_area, diff_area] = layout.areas(area);
    let summary = changes.summary(view.scope());
    let block = bordered(canvas.theme, title(canvas, view, list_area), false)
        .title_bottom(totals(canvas.theme, summary).right_aligned());
    canvas.render(block, list_area);
    list::draw(canvas, view, list_area.inner(Margin::new(1, 1)));
    diff::draw(canvas, view, diff_area);
}

/// Such as "Changes by api since 1a2b3c4".
fn title(canvas: &Canvas, view: &ChangesView, area: Rect) -> Line<'static> {
    let team = canvas.state.team_by_id(view.team);
    let whose = match view.scope() {
        ChangeScope::Run => String::new(),
        ChangeScope::Member(name) => match team.and_then(|team| team.agent(name)) {
            Some(agent) => format!(" by {}", agent.label()),
            None => format!(" by {name}"),
        },
        ChangeScope::Task(id) => match team.and_then(|team| team.graph.task(id)) {
            Some(node) => format!(" for {}", node.task.tag()),
            None => format!(" for {id}"),
        },
        ChangeScope::Wave(number, _) => format!(" in wave {number}"),
    };
    let worktree = view
        .file_at_cursor()
        .and_then(|file| file.worktree.as_ref());
    let basis = view.changes.as_ref().map(|changes| &changes.basis);
    let since = match (worktree.map(|worktree| &worktree.base), basis) {
        _ if view.since_review => " since your review".to_owned(),
        (Some(Some(base)), _) | (None, Some(Basis::Git(Some(base)))) => {
            format!(" since {}", base.short())
        }
        _ => String::new(),
    };
    let room = usize::from(area.width).saturating_sub(4);
    Line::raw(format!(
        " {} ",
        clip(&format!("Changes{whose}{since}"), room)
    ))
}

/// Such as "+120 -14 · 2 of 7 files reviewed".
fn totals(theme: &Theme, summary: ChangeSummary) -> Line<'static> {
    let files = count(summary.files, "file");
    let reviewed = format!(" · {} of {files} reviewed ", summary.reviewed);
    let mut line = Line::raw(" ").not_dim();
    line.spans
        .extend(counts(theme, summary.added, summary.removed));
    line.push_span(reviewed);
    line
}

fn counts(theme: &Theme, added: usize, removed: usize) -> [Span<'static>; 2] {
    [
        Span::styled(format!("+{added}"), theme.good),
        Span::styled(format!(" -{removed}"), theme.bad.not_bold()),
    ]
}

/// Says above the view what it leaves out, and returns the area that remains.
fn draw_notes(canvas: &mut Canvas, view: &ChangesView, changes: &Changes, area: Rect) -> Rect {
    let scope = view.scope();
    let notes = changes.notes(changes.files_in(scope), *scope == ChangeScope::Run);
    if notes.is_empty() {
        return area;
    }
    let style = match changes.basis {
        Basis::Git(_) => canvas.theme.faint,
        Basis::Transcripts(_) => canvas.theme.attention,
    };
    let mut lines = prose::plain(&notes.join(" "), area.width.saturating_sub(2).into());
    lines.truncate(MOST_NOTE_ROWS);
    let heights = [Constraint::Length(lines.len() as u16), Constraint::Fill(1)];
    let [top, rest] = Layout::vertical(heights).areas(area);
    for (line, row) in lines.into_iter().zip(top.inner(Margin::new(1, 0)).rows()) {
        canvas.render(line.style(style), row);
    }
    rest
}

fn draw_message(canvas: &mut Canvas, view: &ChangesView, message: &str, area: Rect) {
    let block = bordered(canvas.theme, title(canvas, view, area), true);
    canvas.render(block, area);
    canvas.render_placeholder(message, area.inner(Margin::new(2, 1)));
}

fn why_empty(view: &ChangesView, changes: &Changes) -> String {
    let own_files = changes.summary(view.scope()).files;
    if view.since_review && !changes.undone_reviews.is_empty() {
        "Nothing else is new since your review.".to_owned()
    } else if own_files > 0 {
        format!(
            "Nothing is new since you reviewed {}.",
            count(own_files, "file")
        )
    } else if changes.files.is_empty() {
        "Nothing has changed.".to_owned()
    } else {
        let files = count(changes.files.len(), "changed file");
        format!("No transcript shows an edit for this. The whole team has {files}.")
    }
}
