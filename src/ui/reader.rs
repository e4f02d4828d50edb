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

use std::collections::BTreeSet;
use std::ops::Range;

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding};

use super::cells::{RowBuilder, bordered, clip};
use super::document::{Describer, Document, Facts};
use super::plan_lines::PlanLines;
use super::{Canvas, LEAST_READABLE_WIDTH, Theme, comments, hints, prose, search};
use crate::app::{
    Dialog, OpenRequest, PageSearch, Reading, RequestVersion, Scrolled, State, Subject,
};
use crate::model::{Request, RequestKind, SearchText, TeamId};

/// Longer lines are hard to read.
const MAX_TEXT_WIDTH: u16 = 110;
const MAX_SIDE_WIDTH: u16 = 65;
/// From this width, a plan's hints get a column beside the plan.
const SIDE_COLUMN_FROM: u16 = 110;
const LABEL_WIDTH: usize = 10;
const STALE: &str = "This may be out of date: its file can no longer be read.";

/// What is too slow to lay out for each key.
#[derive(Default)]
pub struct Caches {
    body: prose::Cache,
    pub transcript: super::transcript::Cache,
    changes: hints::ChangesCache,
    /// The first line on screen of a plan that is shown line by line.
    top_line: usize,
}

/// The parts of a request that are not in its document.
#[derive(Default)]
struct RequestLines {
    banner: Vec<Line<'static>>,
    /// The first options, which stay in view.
    pinned_options: Vec<Line<'static>>,
    /// The options that do not fit there, which follow the body and scroll with it.
    other_options: Vec<Line<'static>>,
}

/// The lines that scroll in one column. They are borrowed in blocks, since a body can be very long.
#[derive(Default)]
struct Column<'a> {
    blocks: Vec<&'a [Line<'static>]>,
    length: usize,
}

impl<'a> Column<'a> {
    /// Adds a block, and returns the numbers of the lines that it takes.
    fn push(&mut self, block: &'a [Line<'static>]) -> Range<usize> {
        let start = self.length;
        self.blocks.push(block);
        self.length += block.len();
        start..self.length
    }

    fn lines_from(&self, first: usize) -> impl Iterator<Item = &'a Line<'a>> {
        self.blocks.iter().copied().flatten().skip(first)
    }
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
        return draw_plan_lines(canvas, &page, plan, &mut caches.top_line, area);
    }
    let scrolled = draw_page(canvas, &page, caches, area);
    canvas.drawn.page_rows = scrolled.page_rows;
    canvas.drawn.scroll = scrolled.scroll;
    canvas.drawn.scroll_limit = scrolled.limit;
}

pub fn draw_page(canvas: &mut Canvas, page: &Page, caches: &mut Caches, area: Rect) -> Scrolled {
    let Canvas { state, theme, .. } = *canvas;
    let document = Describer { state, theme }.describe(page.subject);
    let title = clip(&document.title, usize::from(area.width).saturating_sub(4));
    let mut block = bordered(
        theme,
        Line::raw(format!(" {title} ")),
        state.dialog.is_none() && !page.is_preview,
    )
    .padding(Padding::horizontal(1));
    let review = match page.subject {
        Subject::Request { team, request } => state.reviews.of(*team, request),
        _ => None,
    };
    let (main_area, side_area) = split_columns(canvas, block.inner(area), review.is_some());
    let width = usize::from(main_area.width);

    let request_lines = match page.subject {
        Subject::Request { team, request } => {
            request_lines(canvas, page, *team, request, main_area)
        }
        _ => RequestLines::default(),
    };
    let scrolling_area = draw_pinned_lines(canvas, &request_lines, main_area);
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
    let options_end = main.push(&request_lines.other_options).end;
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
    let mut matches = search::matching_rows(main.lines_from(0), &wanted);
    matches.extend(search::matching_rows(side.lines_from(0), &wanted));
    matches.sort_unstable();
    matches.dedup();
    let current = page
        .search
        .current
        .and_then(|current| current.index_among(&matches));
    if let Some(index) = current
        && !(scroll..scroll + height).contains(&matches[index])
    {
        scroll = matches[index].saturating_sub(height / 3).min(scroll_limit);
    }
    if !wanted.is_empty() {
        block = block.title_bottom(search_status(page.search, current, matches.len(), theme));
    }
    if width >= LEAST_READABLE_WIDTH && height > 0 {
        let visible = VisibleText {
            screen: scroll..scroll + height,
            width,
            body: body_lines,
            options_end,
            pinned_options: request_lines.pinned_options.len(),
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
    canvas.render_lines(main.lines_from(scroll), scrolling_area);
    search::mark_matches_in_rows(canvas, main.lines_from(scroll), &wanted, scrolling_area);
    if let Some(index) = current
        && let Some(row) = scrolling_area
            .rows()
            .nth(matches[index].saturating_sub(scroll))
    {
        let margin = Rect {
            x: row.x.saturating_sub(1),
            ..row
        };
        canvas.render(Span::styled("▸", theme.accent), margin);
    }
    if let Some(side_area) = side_area {
        let side_scroll = scroll.min(side.length.saturating_sub(height));
        canvas.render_lines(side.lines_from(side_scroll), side_area);
        search::mark_matches_in_rows(canvas, side.lines_from(side_scroll), &wanted, side_area);
    }
    Scrolled {
        scroll,
        limit: scroll_limit,
        page_rows: height,
    }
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
    let title = clip(&title, usize::from(area.width).saturating_sub(4));
    let mut block = bordered(
        theme,
        Line::raw(format!(" {title} ")),
        state.dialog.is_none(),
    )
    .padding(Padding::horizontal(1));
    let review = state.reviews.of(*team, request);
    let (main_area, side_area) = split_columns(canvas, block.inner(area), review.is_some());
    if let (Some(review), Some(side_area)) = (review, side_area) {
        canvas.render_lines(
            &hints::lines(review, theme, side_area.width.into()),
            side_area,
        );
    }
    let request_lines = request_lines(canvas, page, *team, request, main_area);
    let lines_area = draw_pinned_lines(canvas, &request_lines, main_area);
    let shown = plan.draw(canvas, top, lines_area);
    canvas.drawn.page_rows = lines_area.height.into();
    let width = usize::from(lines_area.width);
    let line_count = plan.line_count();
    if width >= LEAST_READABLE_WIDTH && lines_area.height > 0 {
        let visible = VisibleText {
            screen: shown.clone(),
            width,
            body: 0..line_count,
            options_end: usize::MAX,
            pinned_options: request_lines.pinned_options.len(),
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

fn request_lines(
    canvas: &Canvas,
    page: &Page,
    team: TeamId,
    request: &Request,
    area: Rect,
) -> RequestLines {
    let theme = canvas.theme;
    let width = usize::from(area.width);
    let mut lines = RequestLines::default();
    let banner = if page.is_preview {
        preview_banner_text(canvas.state, team, request)
    } else {
        banner_text(canvas.state)
    };
    if let Some(text) = banner {
        lines.banner = prose::wrap(&Line::styled(text, theme.attention.reversed()), width);
    }
    for (number, option) in (1..).zip(&request.options) {
        let mut row = RowBuilder::new(width).column(&number.to_string(), 2, theme.accent.bold());
        if request.several {
            let is_picked = page.picked.contains(&number);
            row = row.column(if is_picked { "[x]" } else { "[ ]" }, 3, theme.accent);
        }
        let line = row.fill(&option.to_string(), theme.strong);
        if number <= usize::from(area.height / 3) {
            lines.pinned_options.push(line);
        } else {
            lines.other_options.push(line);
        }
    }
    // In the preview, the digits go to the panes.
    if !page.is_preview {
        for (number, mode) in (1..).zip(&request.details.modes) {
            let row = RowBuilder::new(width).column(&number.to_string(), 2, theme.accent.bold());
            let text = format!("Approve, and {} ({})", mode.effect, mode.name);
            lines.pinned_options.push(row.fill(&text, theme.strong));
        }
    }
    lines
}

/// A warning that the open request is no longer what the person began to read.
fn banner_text(state: &State) -> Option<&'static str> {
    match state.request() {
        None => Some("This is no longer waiting: it was answered elsewhere, or withdrawn."),
        Some((_, request)) if request.stale => Some(STALE),
        Some(_) if state.is_revised() => Some(
            "This changed while you were reading. Read it again. Your next answer only clears \
             this warning.",
        ),
        Some(_) => None,
    }
}

fn preview_banner_text(state: &State, team: TeamId, request: &Request) -> Option<&'static str> {
    if request.stale {
        Some(STALE)
    } else if state.has_changed_unopened(team, request) {
        Some("This changed while it was waiting. Open it to decide.")
    } else {
        None
    }
}

/// Draws the banner at the top and the options at the bottom, and returns the area between them.
fn draw_pinned_lines(canvas: &mut Canvas, lines: &RequestLines, area: Rect) -> Rect {
    let mut bottom_lines = Vec::new();
    if !lines.pinned_options.is_empty() {
        bottom_lines.push(Line::styled(
            "─".repeat(area.width.into()),
            canvas.theme.faint,
        ));
        bottom_lines.extend_from_slice(&lines.pinned_options);
    }
    let [top, middle, bottom] = Layout::vertical([
        Constraint::Length(lines.banner.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(bottom_lines.len() as u16),
    ])
    .areas(area);
    canvas.render_lines(&lines.banner, top);
    canvas.render_lines(&bottom_lines, bottom);
    middle
}

/// Which lines of the main column are on the screen, and where a request's parts are among them.
struct VisibleText {
    screen: Range<usize>,
    width: usize,
    body: Range<usize>,
    /// The line after the last option that scrolls.
    options_end: usize,
    pinned_options: usize,
}

/// Tells the app how much of a request is on the screen. It lets a person approve only what was shown.
fn record_what_is_shown(canvas: &mut Canvas, subject: &Subject, visible: &VisibleText) {
    let Subject::Request { team, request } = subject else {
        return;
    };
    let version = RequestVersion::new(*team, request);
    match canvas.state.team_by_id(*team) {
        Some(team) => canvas.drawn.add_request(team, request),
        None => canvas.drawn.requests.push(version),
    }
    let is_covered = !matches!(canvas.state.dialog, None | Some(Dialog::Note(_)));
    if is_covered {
        return;
    }
    let VisibleText { screen, body, .. } = visible;
    // A gate is judged by its facts, which come before any text.
    let needs_body = !body.is_empty() && request.kind != RequestKind::Gate;
    let shows_some_body = body.start < screen.end && screen.start < body.end;
    let options = if screen.end >= visible.options_end {
        request.options.len()
    } else {
        visible.pinned_options
    };
    canvas.drawn.open_request = Some(OpenRequest {
        version,
        shows_text: !needs_body || shows_some_body,
        shows_end: screen.end >= body.end,
        rows: (screen.start, screen.end),
        width: visible.width,
        allows_skipping: request.kind != RequestKind::Permission,
        options,
    });
}

/// Each fact's value, wrapped beside its label. A label is shown only where it changes.
fn fact_lines(facts: &Facts, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let value_width = width.saturating_sub(LABEL_WIDTH);
    let mut lines = Vec::new();
    let mut last_label = "";
    for (label, value) in facts {
        for mut line in prose::wrap(&Line::from(value.clone()), value_width) {
            let shown = if *label == last_label { "" } else { label };
            last_label = label;
            let margin = Span::styled(format!("{shown:LABEL_WIDTH$}"), theme.faint);
            line.spans.insert(0, margin);
            lines.push(line);
        }
    }
    lines
}

/// What comes before a document's body: its facts, and then its sections.
fn opening_lines(document: &Document, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let value_width = width.saturating_sub(LABEL_WIDTH);
    let mut lines = fact_lines(&document.facts, theme, width);
    for section in &document.sections {
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        lines.push(section.heading.clone().into());
        for (margin, text) in &section.lines {
            let mut margin = margin.as_str();
            for mut line in prose::plain(text, value_width) {
                let shown = Span::styled(format!("  {margin:0$}", LABEL_WIDTH - 2), theme.faint);
                line.spans.insert(0, shown);
                lines.push(line);
                margin = "";
            }
        }
    }
    if !lines.is_empty() && !document.body.is_empty() {
        lines.push(Line::default());
    }
    lines
}
