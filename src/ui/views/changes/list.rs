//! The list of changed files, each with its review mark, its counts and its authors.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::app::{ChangesView, Target};
use crate::model::{ChangedFile, FileStatus, LineKind, ReviewState, TeamId};
use crate::ui::cells::{clip, column_width, short_name};
use crate::ui::{Canvas, Theme};

pub fn draw(canvas: &mut Canvas, view: &ChangesView, area: Rect) {
    let height = usize::from(area.height);
    let selected = view.position_of(view.cursor);
    let last_top = view.headings.len().saturating_sub(height);
    let top = selected.saturating_sub(height / 2).min(last_top);
    let headings = view.headings.iter().skip(top).take(height);
    let files = headings
        .clone()
        .filter_map(|&row| view.file(view.rows[row]));
    let files: Vec<&ChangedFile> = files.collect();
    let lines = lines(
        canvas,
        view.team,
        &files,
        view.since_review,
        area.width.into(),
    );
    for (position, ((mut line, &heading), row)) in
        (top..).zip(lines.into_iter().zip(headings).zip(area.rows()))
    {
        if position == selected {
            line = Line::styled(line.to_string(), canvas.theme.selected);
        }
        canvas.render(line, row);
        canvas
            .drawn
            .targets
            .push((row, Target::ChangedFile(heading)));
    }
}

/// A line for each file, in columns.
pub fn lines(
    canvas: &Canvas,
    team: TeamId,
    files: &[&ChangedFile],
    since_review: bool,
    width: usize,
) -> Vec<Line<'static>> {
    let theme = canvas.theme;
    let team = canvas.state.team_by_id(team);
    let mut counts = Vec::new();
    let mut authors = Vec::new();
    for file in files {
        counts.push(Line::from(counts_of(theme, file, since_review)));
        let names = file.authors.iter().map(|name| short_name(team, name));
        authors.push(match names.collect::<Vec<_>>().join(",") {
            names if !names.is_empty() => Span::raw(names),
            _ if file.has_unknown_author => Span::raw("agent"),
            _ => Span::styled("unknown", theme.attention),
        });
    }
    let counts_width = counts.iter().map(Line::width).max().unwrap_or(0);
    let author_width = column_width(authors.iter().map(|span| &span.content), 1, width / 5);
    let path_width = width.saturating_sub(counts_width + author_width + 7);

    let mut lines = Vec::new();
    for ((file, counts), author) in files.iter().zip(counts).zip(authors) {
        let mut line = Line::from(vec![review_glyph(theme, &file.review), status(theme, file)]);
        let path = match &file.worktree {
            Some(worktree) => format!("{}: {}", worktree.name(), file.path),
            None => file.path.to_string(),
        };
        let path = clip_start(&path, path_width);
        let padding = (path_width + counts_width + 1).saturating_sub(path.width() + counts.width());
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        line.push_span(Span::styled(folder.to_owned(), theme.faint));
        line.push_span(format!("{name}{}", " ".repeat(padding)));
        line.spans.extend(counts.spans);
        let name = clip(&author.content, author_width);
        let padding = " ".repeat(author_width.saturating_sub(name.width()));
        line.push_span(Span::styled(format!(" {name}{padding} "), author.style));
        lines.push(line);
    }
    lines
}

/// The added and removed lines among those that are shown, or a word in their place.
pub fn counts_of(theme: &Theme, file: &ChangedFile, since_review: bool) -> Vec<Span<'static>> {
    if let Some(label) = file.lack_of_lines() {
        return vec![Span::styled(label, theme.faint)];
    }
    match &file.review {
        ReviewState::Outdated(hunks) if since_review && !hunks.is_empty() => {
            let total = |kind| hunks.iter().map(|hunk| hunk.count(kind)).sum();
            super::counts(theme, total(LineKind::Added), total(LineKind::Removed)).into()
        }
        _ => super::counts(theme, file.added, file.removed).into(),
    }
}

fn review_glyph(theme: &Theme, review: &ReviewState) -> Span<'static> {
    match review {
        ReviewState::Unreviewed => Span::styled("○ ", theme.faint),
        ReviewState::Reviewed => Span::styled("✓ ", theme.good),
        ReviewState::Outdated(_) => Span::styled("◐ ", theme.attention),
    }
}

/// The letter that git has for a file's status.
fn status(theme: &Theme, file: &ChangedFile) -> Span<'static> {
    match file.status {
        FileStatus::Added => Span::styled("A ", theme.good),
        FileStatus::Modified => Span::styled("M ", Style::new()),
        FileStatus::Deleted => Span::styled("D ", theme.bad),
        FileStatus::Renamed => Span::styled("R ", theme.accent),
    }
}

/// Cuts a path from its start, since its end says the most.
pub fn clip_start(path: &str, width: usize) -> String {
    if path.width() <= width {
        return path.to_owned();
    }
    let mut used = 1;
    let fits = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    let kept = path.char_indices().rev().take_while(fits).last();
    format!("…{}", kept.map_or("", |(start, _)| &path[start..]))
}
