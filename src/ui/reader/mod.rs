//! The reader, which shows one request, message or row in full.
//!
//! ```text
//! ╭ title ──────────────────────────────╮
//! │ banner           │ a plan's hints   │
//! │ facts            │ what has changed │
//! │ body             │                  │
//! │ ──────────────── │                  │
//! │ options          │                  │
//! ╰─────────────────────────────────────╯
//! ```
//!
//! The banner and the options stay in place while the rest scrolls. On a narrow screen there is no
//! side column: what would be in it follows the body, so that a plan's text starts near the top.

mod column;
mod facts;
mod request_lines;
mod shown;

use std::collections::BTreeSet;

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Padding};

use self::column::Column;
use self::facts::{fact_lines, opening_lines};
use self::request_lines::RequestLines;
use self::shown::{VisibleText, record_what_is_shown};
use super::cells::{bordered, clip};
use super::document::Describer;
use super::plan_lines::PlanLines;
use super::{Canvas, LEAST_READABLE_WIDTH, Theme, comments, hints, prose};
use crate::app::{PageSearch, Reading, Scrolled, Subject};
use crate::model::SearchText;

/// Longer lines are hard to read.
const MAX_TEXT_WIDTH: u16 = 110;
const MAX_SIDE_WIDTH: u16 = 65;
/// From this width, a plan's hints get a column beside the plan.
const SIDE_COLUMN_FROM: u16 = 110;

/// What is kept from one frame to the next, mostly because it is too slow to lay out for each key.
#[derive(Default)]
pub struct Caches {
    body: prose::Cache,
    pub transcript: super::transcript::Cache,
    changes: hints::ChangesCache,
    /// The first line on screen of a plan that is shown line by line.
    plan_scroll: usize,
}

/// What the reader or the preview is to show.
pub struct Page<'a> {
    pub subject: &'a Subject,
    pub scroll: usize,
    /// The options that are ticked.
    pub picked: &'a BTreeSet<usize>,
    pub search: &'a PageSearch,
    pub is_preview: bool,
}

pub fn draw(canvas: &mut Canvas, reading: &Reading, caches: &mut Caches, area: Rect) {
    let page = Page {
        subject: &reading.subject,
        scroll: reading.scroll,
        picked: &reading.picked,
        search: &reading.search,
        is_preview: false,
    };
    if let (Subject::Request { team, request }, Some(cursor)) = (page.subject, reading.cursor) {
        let plan = PlanLines::new(canvas, *team, request, cursor);
        return draw_plan_lines(canvas, &page, plan, &mut caches.plan_scroll, area);
    }
    let scrolled = draw_page(canvas, &page, caches, area);
    canvas.drawn.page_rows = scrolled.page_rows;
    canvas.drawn.scroll = scrolled.scroll;
    canvas.drawn.scroll_limit = scrolled.limit;
}

pub fn draw_page(canvas: &mut Canvas, page: &Page, caches: &mut Caches, area: Rect) -> Scrolled {
    let Canvas { state, theme, .. } = *canvas;
    let document = Describer { state, theme }.describe(page.subject);
    let mut block = frame(canvas, page, &document.title, area);
    let review = match page.subject {
        Subject::Request { team, request } => state.reviews.of(*team, request),
        _ => None,
    };
    let (main_area, side_area) = split_columns(canvas, block.inner(area), review.is_some());
    let width = usize::from(main_area.width);

    let request_lines = RequestLines::new(canvas, page, main_area);
    let scrolling_area = request_lines.draw_pinned(canvas, main_area);
    let height = usize::from(scrolling_area.height);
    let mut facts = opening_lines(&document, theme, width);
    let body = caches
        .body
        .lines(&document.body, document.format, width, theme);
    let notes_width = usize::from(side_area.unwrap_or(main_area).width);
    let mut notes = Vec::new();
    let mut changes: &[Line] = &[];
    if let (Some(review), Subject::Request { team, request }) = (review, page.subject) {
        notes = comments::list(&state.comments.on_plan(*team, request), notes_width, theme);
        notes.extend(hints::lines(review, theme, notes_width));
        changes = caches
            .changes
            .lines(review, &document.body, theme, notes_width);
        let are_hints_in_view =
            side_area.is_some() || facts.len() + body.len() + notes.len() <= height;
        if !are_hints_in_view && let Some(line) = hints::first_doubt(review, theme, width) {
            facts.insert(facts.len().saturating_sub(1), line);
        }
    }
    let later_facts = fact_lines(&document.later_facts, theme, notes_width);

    let blank_line = [Line::default()];
    let mut main = Column::default();
    let mut side = Column::default();
    main.push(&facts);
    let body_lines = main.push(body);
    let options_end = main.push(&request_lines.scrolling).end;
    let notes_column = if side_area.is_some() {
        &mut side
    } else {
        &mut main
    };
    for block in [&notes, changes, &later_facts] {
        if !block.is_empty() && notes_column.length > 0 {
            notes_column.push(&blank_line);
        }
        notes_column.push(block);
    }

    let scroll_limit = main.length.max(side.length).saturating_sub(height);
    let mut scroll = page.scroll.min(scroll_limit);
    let wanted = SearchText::new(&page.search.text);
    let main_matches = main.matching_rows(&wanted);
    let side_matches = side.matching_rows(&wanted);
    let mut matches = [main_matches.as_slice(), &side_matches].concat();
    matches.sort_unstable();
    matches.dedup();
    let current = page
        .search
        .current
        .and_then(|current| current.index_among(&matches));
    let current_row = current.map(|index| matches[index]);
    if let Some(row) = current_row
        && !(scroll..scroll + height).contains(&row)
    {
        scroll = row.saturating_sub(height / 3).min(scroll_limit);
    }
    if !wanted.is_empty() {
        block = block.title_bottom(search_status(page.search, current, matches.len(), theme));
    }
    if width >= LEAST_READABLE_WIDTH && height > 0 {
        let visible = VisibleText {
            screen: scroll..scroll + height,
            width,
            body: body_lines,
            options: if scroll + height >= options_end {
                request_lines.all_options
            } else {
                request_lines.pinned_options
            },
        };
        record_what_is_shown(canvas, page.subject, &visible);
    }

    if scroll < scroll_limit {
        let mut text = format!(" ↓ {} more ", scroll_limit - scroll);
        if page.is_preview {
            text += &format!("· {} scrolls ", state.keymap.first("preview-down"));
        } else if wanted.is_empty() {
            text += &format!("· {} searches ", state.keymap.first("search-page"));
        }
        block = block.title_bottom(Line::styled(text, theme.attention).right_aligned());
    }
    canvas.render(block, area);
    let current_match = current_row.filter(|row| main_matches.contains(row));
    main.draw(canvas, scroll, &wanted, current_match, scrolling_area);
    if let Some(side_area) = side_area {
        let side_scroll = scroll.min(side.length.saturating_sub(height));
        let current_match = current_row.filter(|row| side_matches.contains(row));
        side.draw(canvas, side_scroll, &wanted, current_match, side_area);
    }
    Scrolled {
        scroll,
        limit: scroll_limit,
        page_rows: height,
    }
}

fn frame(canvas: &Canvas, page: &Page, title: &str, area: Rect) -> Block<'static> {
    let title = clip(title, usize::from(area.width).saturating_sub(4));
    let has_focus = canvas.state.dialog.is_none() && !page.is_preview;
    bordered(canvas.theme, Line::raw(format!(" {title} ")), has_focus)
        .padding(Padding::horizontal(1))
}

/// The text in the bottom border, such as "/cart: 2 of 5". It counts the rows that match.
fn search_status(
    search: &PageSearch,
    current: Option<usize>,
    total: usize,
    theme: &Theme,
) -> Line<'static> {
    let found = match current {
        Some(index) => format!("{} of {total}", index + 1),
        None if total == 0 => "not found".to_owned(),
        None => format!("{total} found"),
    };
    Line::styled(
        format!(" /{}: {found} ", clip(&search.text, 24)),
        theme.attention,
    )
}

/// The height at which a page of this width shows a permission whole.
pub fn height_for(canvas: &Canvas, subject: &Subject, caches: &mut Caches, width: u16) -> usize {
    const FRAME: Margin = Margin::new(2, 1);
    let Canvas { state, theme, .. } = *canvas;
    let document = Describer { state, theme }.describe(subject);
    let inside = Rect::new(0, 0, width, u16::MAX).inner(FRAME);
    let width = usize::from(centred(inside, MAX_TEXT_WIDTH).width);
    let body = caches
        .body
        .lines(&document.body, document.format, width, theme);
    opening_lines(&document, theme, width).len() + body.len() + usize::from(FRAME.vertical * 2)
}

fn centred(area: Rect, width: u16) -> Rect {
    area.inner(Margin::new(area.width.saturating_sub(width) / 2, 0))
}

/// Draws a plan as it was written, in place of the rendered one.
fn draw_plan_lines(canvas: &mut Canvas, page: &Page, plan: PlanLines, top: &mut usize, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let Subject::Request { team, request } = page.subject else {
        return;
    };
    let title = Describer { state, theme }.describe(page.subject).title;
    let mut block = frame(canvas, page, &title, area);
    let review = state.reviews.of(*team, request);
    let (main_area, side_area) = split_columns(canvas, block.inner(area), review.is_some());
    if let (Some(review), Some(side_area)) = (review, side_area) {
        canvas.render_lines(
            &hints::lines(review, theme, side_area.width.into()),
            side_area,
        );
    }
    let request_lines = RequestLines::new(canvas, page, main_area);
    let lines_area = request_lines.draw_pinned(canvas, main_area);
    let shown = plan.draw(canvas, top, lines_area);
    canvas.drawn.page_rows = lines_area.height.into();
    let width = usize::from(lines_area.width);
    let line_count = plan.line_count();
    if width >= LEAST_READABLE_WIDTH && lines_area.height > 0 {
        let visible = VisibleText {
            screen: shown.clone(),
            width,
            body: 0..line_count,
            options: request_lines.pinned_options,
        };
        record_what_is_shown(canvas, page.subject, &visible);
    }
    let wanted = SearchText::new(&page.search.text);
    if !wanted.is_empty() {
        let found = request.body.lines().filter(|line| wanted.is_in([*line]));
        block = block.title_bottom(search_status(page.search, None, found.count(), theme));
    }
    if shown.end < line_count {
        let text = format!(" ↓ {} more ", line_count - shown.end);
        block = block.title_bottom(Line::styled(text, theme.attention).right_aligned());
    }
    canvas.render(block, area);
}

/// Centres the text in `area`, and returns its column. If there are hints and room for them, this
/// also draws a rule and returns the column beyond it.
fn split_columns(canvas: &mut Canvas, area: Rect, has_hints: bool) -> (Rect, Option<Rect>) {
    if !has_hints || area.width < SIDE_COLUMN_FROM {
        return (centred(area, MAX_TEXT_WIDTH), None);
    }
    let side_width = (area.width * 2 / 5).min(MAX_SIDE_WIDTH);
    let [main, side] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)])
        .spacing(1)
        .areas(centred(area, MAX_TEXT_WIDTH + side_width));
    let rule = Block::new()
        .borders(Borders::LEFT)
        .border_style(canvas.theme.faint)
        .padding(Padding::left(1));
    canvas.render(&rule, side);
    (main, Some(rule.inner(side)))
}
