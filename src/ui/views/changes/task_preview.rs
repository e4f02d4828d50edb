//! A task's changes in the preview: the list of its files, and then their diffs.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::diff::Parts;
use super::{list, totals};
use crate::app::{DiffPart, DiffRow, Scrolled};
use crate::model::{ChangeSummary, ChangedFile, SearchText, TeamId};
use crate::ui::Canvas;
use crate::ui::cells::bordered;

pub fn draw(canvas: &mut Canvas, team: TeamId, files: &[&ChangedFile], area: Rect) -> Scrolled {
    let Canvas { state, theme, .. } = *canvas;
    let summary = ChangeSummary::of(files.iter().copied());
    let key = state.keymap.first("changes");
    let block = bordered(
        theme,
        Line::raw(format!(" Changes · {key} opens them ")),
        false,
    )
    .title_bottom(totals(theme, summary).right_aligned());
    canvas.render(block, area);
    let inside = area.inner(Margin::new(1, 1));
    let page_rows = usize::from(inside.height);

    let rows = || {
        let numbered = files.iter().enumerate();
        numbered.flat_map(|(index, file)| DiffRow::of_file(index, &file.hunks))
    };
    // A wrapped line takes several rows, so the end is reached only by going well past a full page.
    let limit = (files.len() + rows().count()).saturating_sub(page_rows / 4);
    let scroll = state.preview.scroll.unwrap_or(0).min(limit);
    let listed = &files[scroll.min(files.len())..(scroll + page_rows).min(files.len())];
    let mut lines = list::lines(canvas, team, listed, false, inside.width.into());
    let parts = Parts {
        theme,
        team: state.team_by_id(team),
        since_review: false,
        search: &SearchText::default(),
        width: inside.width.into(),
    };
    for row in rows().skip(scroll.saturating_sub(files.len())) {
        if lines.len() >= page_rows {
            break;
        }
        let file = files[row.file];
        if let DiffPart::Line { hunk, .. } = row.part {
            canvas.drawn.add_hunk(&file.path, &file.hunks[hunk]);
        }
        lines.extend(parts.lines(file, &file.hunks, row.part));
    }
    canvas.render_lines(&lines, inside);
    Scrolled {
        scroll,
        limit,
        page_rows,
    }
}
