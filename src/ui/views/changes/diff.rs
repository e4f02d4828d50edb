//! The diffs of the listed files, one after another, with the cursor.

use std::collections::BTreeMap;
use std::sync::Arc;

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::list::{clip_start, counts_of};
use crate::app::{ChangesView, DiffPart, Target};
use crate::model::{ChangedFile, Hunk, PlacedComment, ReviewState, SearchText, Team, listed};
use crate::ui::cells::{bordered, clip};
use crate::ui::diff::DiffLines;
use crate::ui::{Canvas, Theme, comments, prose};

/// How many rows are kept in sight above and below the cursor.
const SCROLL_MARGIN: usize = 3;
/// Comments start where the text of a line does, after its number and its sign.
const COMMENT_INDENT: usize = 6;

pub fn draw(canvas: &mut Canvas, view: &ChangesView, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let inside = area.inner(Margin::new(1, 1));
    let search = SearchText::new(&view.search);
    let parts = Parts {
        theme,
        team: state.team_by_id(view.team),
        since_review: view.since_review,
        search: &search,
        width: inside.width.into(),
    };
    let comments = comments_by_file(canvas, view, inside.height.into());
    let lines_of = |index: usize| {
        let row = view.rows[index];
        let Some(file) = view.file(row) else {
            return Vec::new();
        };
        let mut lines = parts.lines(file, view.hunks(file), row.part);
        if let Some(placed) = comments.get(&row.file)
            && let Some(line) = view.line_index(index)
        {
            lines.extend(comments::under_line(
                placed,
                line,
                COMMENT_INDENT,
                parts.width,
                theme,
            ));
        }
        lines
    };
    let selected = view.selected_rows();
    let height = usize::from(inside.height);
    let top = first_row(view, height, |index| lines_of(index).len());
    draw_frame(canvas, view, area);
    canvas.drawn.page_rows = height;
    canvas.drawn.changes_top = Some(top);

    let mut screen_rows = inside.rows();
    for (index, &row) in view.rows.iter().enumerate().skip(top) {
        if let (Some(file), DiffPart::Line { hunk, .. }) = (view.file(row), row.part) {
            canvas.drawn.add_hunk(&file.path, &view.hunks(file)[hunk]);
        }
        // The blank line that sets a file apart from the one before is not needed at the top.
        let is_first_heading = index == top && row.part == DiffPart::Heading;
        for mut line in lines_of(index).into_iter().skip(is_first_heading.into()) {
            let Some(area) = screen_rows.next() else {
                return;
            };
            if selected.contains(&index)
                && let Some(margin) = line.spans.first_mut()
            {
                margin.style = theme.selected;
            }
            canvas.render(line, area);
            canvas.drawn.targets.push((area, Target::DiffRow(index)));
        }
    }
}

/// The comments on each file that is near enough to the cursor to be on screen.
fn comments_by_file(
    canvas: &Canvas,
    view: &ChangesView,
    height: usize,
) -> BTreeMap<usize, Vec<PlacedComment>> {
    let mut by_file = BTreeMap::new();
    let near = view.rows.iter().skip(view.cursor.saturating_sub(height));
    for &row in near.take(2 * height) {
        if let Some(file) = view.file(row) {
            by_file
                .entry(row.file)
                .or_insert_with(|| canvas.state.comments_in_diff(view, file));
        }
    }
    by_file.retain(|_, comments| !comments.is_empty());
    by_file
}

/// The box names the file under the cursor, since its heading may have scrolled away.
fn draw_frame(canvas: &mut Canvas, view: &ChangesView, area: Rect) {
    let path = view.file_at_cursor().map_or("", |file| &file.path);
    let path = clip_start(path, usize::from(area.width).saturating_sub(4));
    let is_active = canvas.state.dialog.is_none();
    let position = view.position_of(view.cursor) + 1;
    let place = format!(" file {position} of {} ", view.headings.len());
    let mut block = bordered(canvas.theme, Line::raw(format!(" {path} ")), is_active)
        .title_bottom(Line::raw(place).right_aligned());
    if !view.search.is_empty() {
        block = block.title_bottom(format!(" /{} ", view.search));
    }
    canvas.render(block, area);
}

/// The row to start from: the view's own, moved as little as will show the cursor and its margin.
fn first_row(view: &ChangesView, height: usize, height_of: impl Fn(usize) -> usize) -> usize {
    // A jump puts its row at the very top.
    if view.top == view.cursor {
        return view.top;
    }
    let wanted = view.top.min(view.cursor.saturating_sub(SCROLL_MARGIN));
    let last = (view.cursor + SCROLL_MARGIN.min(height / 4)).min(view.rows.len() - 1);
    let mut used: usize = (view.cursor..=last).map(&height_of).sum();
    let mut top = view.cursor;
    while top > wanted {
        used += height_of(top - 1);
        if used > height {
            break;
        }
        top -= 1;
    }
    top
}

/// How the parts of a file's diff are drawn.
pub struct Parts<'a> {
    pub theme: &'a Theme,
    pub team: Option<&'a Arc<Team>>,
    pub since_review: bool,
    pub search: &'a SearchText,
    pub width: usize,
}

impl Parts<'_> {
    /// The first span of each line is where the cursor shows.
    pub fn lines(
        &self,
        file: &ChangedFile,
        hunks: &[Arc<Hunk>],
        part: DiffPart,
    ) -> Vec<Line<'static>> {
        match (part, hunks.last()) {
            (DiffPart::Line { hunk, line }, Some(last)) => {
                let lines = DiffLines::new(self.theme, self.width, last);
                lines.marking(self.search).rows(&hunks[hunk], line)
            }
            (DiffPart::Hunk(index), _) => vec![self.hunk_heading(&hunks[index])],
            _ => self.file_heading(file, hunks),
        }
    }

    /// The dots keep the heading from passing for a line of the file.
    fn hunk_heading(&self, hunk: &Hunk) -> Line<'static> {
        let mut line = Line::from(Span::styled(" @@ ", self.theme.accent));
        if !hunk.heading.is_empty() {
            let heading = clip(&hunk.heading, self.width.saturating_sub(12));
            line.push_span(Span::styled("····· ", self.theme.faint));
            line.push_span(Span::styled(heading + " ", self.theme.accent));
        }
        let dots = "·".repeat(self.width.saturating_sub(line.width()));
        line.push_span(Span::styled(dots, self.theme.faint));
        line
    }

    /// A blank line, the file's name on a rule, and what is known about the file.
    fn file_heading(&self, file: &ChangedFile, hunks: &[Arc<Hunk>]) -> Vec<Line<'static>> {
        let theme = self.theme;
        let counts = Line::from(counts_of(theme, file, self.since_review));
        let name = clip_start(&file.label(), self.width.saturating_sub(counts.width() + 3));
        let mut rule = Line::from(Span::styled(format!(" {name} "), theme.strong));
        rule.spans.extend(counts.spans);
        let rest = "─".repeat(self.width.saturating_sub(rule.width() + 1));
        rule.push_span(Span::styled(format!(" {rest}"), theme.faint));

        let mut lines = vec![Line::default(), rule];
        let mut add = |text: &str, style| {
            for line in prose::plain(text, self.width.saturating_sub(1)) {
                lines.push(Line::from(vec![
                    Span::raw(""),
                    Span::styled(format!(" {line}"), style),
                ]));
            }
        };
        add(&self.origin(file), theme.faint);
        match file.review {
            ReviewState::Unreviewed => {}
            ReviewState::Reviewed => add("You have reviewed it.", theme.good),
            ReviewState::Outdated(_) => add("It has changed since your review.", theme.attention),
        }
        for remark in &file.remarks {
            add(remark.sentence(), theme.attention);
        }
        if hunks.is_empty() && file.remarks.is_empty() {
            add("No line has changed.", theme.faint);
        }
        lines
    }

    /// Such as "Modified by api, for #3 Cart".
    fn origin(&self, file: &ChangedFile) -> String {
        let (initial, rest) = file.status.name().split_at(1);
        let status = initial.to_uppercase() + rest;
        if !file.is_explained() {
            return format!(
                "{status}, but no agent's transcript shows the edit. A command or a person may \
                 have made it."
            );
        }
        let nodes = file.tasks.iter().filter_map(|id| self.team?.graph.task(id));
        match listed(nodes.map(|node| node.task.label())) {
            tasks if tasks.is_empty() => format!("{status} by {}", file.by()),
            tasks => format!("{status} by {}, for {tasks}", file.by()),
        }
    }
}
