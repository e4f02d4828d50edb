//! The reader, which shows one request, message or row in full.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Widget};

use super::cells::{Cells, clip, frame};
use super::document::{Document, Writer};
use super::{LEAST_READABLE_WIDTH, Theme, checks, prose};
use crate::app::{Dialog, Drawn, OpenRequest, Reading, RequestVersion, State, Subject};
use crate::model::{RequestKind, Text};

/// Longer lines are hard to read.
const MEASURE: u16 = 110;
const LABEL_WIDTH: usize = 10;
/// From this width a plan's checks stand beside it, and below it, above.
const BESIDE_FROM: u16 = 110;

/// What is too slow to lay out for each key.
#[derive(Default)]
pub struct Caches {
    body: prose::Cache,
    changes: (Option<(Text, Text, usize)>, Vec<Line<'static>>),
}

pub fn draw(
    state: &State,
    reading: &Reading,
    theme: &Theme,
    caches: &mut Caches,
    area: Rect,
    buffer: &mut Buffer,
    drawn: &mut Drawn,
) {
    let document = Writer { state, theme }.document(&reading.subject);
    let title = Line::raw(format!(
        " {} ",
        clip(&document.title, usize::from(area.width).saturating_sub(4))
    ));
    let block = frame(theme, title, state.dialog.is_none()).padding(Padding::horizontal(1));
    let inside = block.inner(area);
    let review = if let Subject::Request { team, request } = &reading.subject {
        state.reviews.of(*team, request)
    } else {
        None
    };
    let aside_width = if review.is_some() && inside.width >= BESIDE_FROM {
        (inside.width * 2 / 5).min(MEASURE / 2 + 10)
    } else {
        0
    };
    let inside = inside.inner(Margin::new(
        inside.width.saturating_sub(MEASURE + aside_width) / 2,
        0,
    ));
    let [inside, aside] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(aside_width)]).areas(inside);
    let inside = Rect {
        width: inside.width.saturating_sub(aside_width.min(1)),
        ..inside
    };
    let rule = Block::new()
        .borders(Borders::LEFT)
        .border_style(theme.faint)
        .padding(Padding::left(1));
    (&rule).render(aside, buffer);
    let aside = rule.inner(aside);
    let width = usize::from(inside.width);

    let mut above = Vec::new();
    let mut below = Vec::new();
    let mut unpinned_options = Vec::new();
    let mut pinned_options = 0;
    if let Subject::Request { request, .. } = &reading.subject {
        above = banner(state, theme)
            .map(|banner| prose::wrap(&banner, width))
            .unwrap_or_default();
        // The options stay in view while the text scrolls. Those that do not fit follow the text.
        let option = |(number, text): (usize, &str)| {
            let tick = if reading.picked.contains(&number) {
                "[x]"
            } else {
                "[ ]"
            };
            let cells = Cells::new(width).column(&number.to_string(), 2, theme.accent.bold());
            cells
                .column(
                    tick,
                    if request.several { tick.len() } else { 0 },
                    theme.accent,
                )
                .fill(text, theme.strong)
        };
        let mut options: Vec<Line> = (1..)
            .zip(request.options.iter().map(Text::as_str))
            .map(option)
            .collect();
        pinned_options = options.len().min(usize::from(inside.height / 3));
        unpinned_options = options.split_off(pinned_options);
        if !options.is_empty() {
            below.push(Line::styled("─".repeat(width), theme.faint));
            below.extend(options);
        }
    }
    let heights = [
        Constraint::Length(above.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(below.len() as u16),
    ];
    let [top, middle, bottom] = Layout::vertical(heights).areas(inside);

    let facts = facts(&document, theme, width);
    let body = caches
        .body
        .lines(&document.body, document.form, width, theme);
    let checks_width = if aside_width > 0 {
        aside.width.into()
    } else {
        width
    };
    let checks = review
        .map(|review| checks::checks(review, theme, checks_width))
        .unwrap_or_default();
    let versions = review.and_then(|review| {
        Some((
            review.earlier.as_ref()?.0.clone(),
            document.body.clone(),
            checks_width,
        ))
    });
    if caches.changes.0 != versions {
        let lines = versions
            .as_ref()
            .map(|(earlier, now, width)| checks::changes(earlier, now, theme, *width));
        caches.changes = (versions, lines.unwrap_or_default());
    }
    let changes = &caches.changes.1[..];
    let gap = [Line::default()];
    let (main, beside): (&[&[Line]], &[&[Line]]) = match aside_width {
        0 => (
            &[
                &facts,
                &checks,
                body,
                &unpinned_options,
                &gap[..changes.len().min(1)],
                changes,
            ],
            &[],
        ),
        _ => (&[&facts, body, &unpinned_options], &[&checks, changes]),
    };
    let length = |parts: &[&[Line]]| parts.iter().map(|part| part.len()).sum::<usize>();
    let height = usize::from(middle.height);
    drawn.page_rows = height;
    drawn.scroll_limit = length(main).max(length(beside)).saturating_sub(height);
    let scroll = reading.scroll.min(drawn.scroll_limit);

    if let Subject::Request { team, request } = &reading.subject
        && width >= LEAST_READABLE_WIDTH
        && height > 0
    {
        let version = RequestVersion::new(*team, request);
        drawn.requests.push(version);
        let body_start = facts.len() + if aside_width == 0 { checks.len() } else { 0 };
        let body_end = body_start + body.len();
        let screen_end = scroll + height;
        // A gate is judged by its facts, which come before any text.
        let needs_body = !body.is_empty() && request.kind != RequestKind::Gate;
        let shows_every_option = screen_end >= body_end + unpinned_options.len();
        if matches!(state.dialog, None | Some(Dialog::Note(_))) {
            drawn.open_request = Some(OpenRequest {
                version,
                shows_text: !needs_body || (body_start < screen_end && scroll < body_end),
                shows_end: screen_end >= body_end,
                options: if shows_every_option {
                    request.options.len()
                } else {
                    pinned_options
                },
            });
        }
    }

    let position = match drawn.scroll_limit - scroll {
        0 => Line::default(),
        unread => Line::styled(format!(" ↓ {unread} more "), theme.attention).right_aligned(),
    };
    block.title_bottom(position).render(area, buffer);
    let beside = beside
        .iter()
        .copied()
        .flatten()
        .skip(scroll.min(length(beside).saturating_sub(height)))
        .zip(aside.rows());
    let scrolled = main
        .iter()
        .copied()
        .flatten()
        .skip(scroll)
        .zip(middle.rows())
        .chain(beside);
    for (line, row) in above
        .iter()
        .zip(top.rows())
        .chain(scrolled)
        .chain(below.iter().zip(bottom.rows()))
    {
        line.render(row, buffer);
    }
}

fn banner(state: &State, theme: &Theme) -> Option<Line<'static>> {
    let text = match state.request() {
        None => "This is no longer waiting: it was answered elsewhere, or withdrawn.",
        Some((_, request)) if request.stale => "Stale: its file can no longer be read.",
        Some(_) if state.is_revised() => {
            "This changed while you were reading. Read it again; the next key you decide with only dismisses this notice."
        }
        Some(_) => return None,
    };
    Some(Line::styled(text, theme.attention.reversed()))
}

fn facts(document: &Document, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let mut last_label = "";
    for (label, value) in &document.facts {
        for mut line in prose::wrap(
            &Line::from(value.clone()),
            width.saturating_sub(LABEL_WIDTH),
        ) {
            let shown = if std::mem::replace(&mut last_label, label) == *label {
                ""
            } else {
                label
            };
            line.spans.insert(
                0,
                Span::styled(format!("{shown:LABEL_WIDTH$}"), theme.faint),
            );
            lines.push(line);
        }
    }
    if !lines.is_empty() && !document.body.is_empty() {
        lines.push(Line::default());
    }
    lines
}
