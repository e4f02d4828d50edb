//! Draws an agent's conversation, as a view and in the preview.

mod entry;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Padding};

use self::entry::EntryLayout;
use super::Canvas;
use super::cells::{bordered, clip};
use super::search;
use super::theme::badge;
use crate::app::{Cursor, DrawnTranscript, EntryRow, Scrolled, Target, TranscriptView};
use crate::model::{EntryKey, Member, SearchText, TranscriptEntry, TranscriptPage, count};

/// How many screens of rows are laid out on each side of the cursor, for keys to move through.
const SCREENS_LAID_OUT: usize = 2;

/// What is remembered from one frame to the next.
#[derive(Default)]
pub struct Cache {
    layouts: HashMap<EntryKey, Rc<LaidOut>>,
    /// The first row on screen.
    top: Option<EntryRow>,
}

/// An entry's rows, and what they were made from.
struct LaidOut {
    entry: Arc<TranscriptEntry>,
    style: LayoutStyle,
    rows: Vec<Line<'static>>,
}

#[derive(PartialEq)]
struct LayoutStyle {
    width: u16,
    is_open: bool,
    /// A hunk is laid out again once its syntax is known.
    coloured_hunks: usize,
}

/// One row of a run of entries.
struct Row<'a> {
    place: EntryRow,
    layout: &'a LaidOut,
}

impl Row<'_> {
    fn line(&self) -> &Line<'static> {
        &self.layout.rows[self.place.row]
    }
}

impl Cache {
    /// Lays out the entry at `centre`, and enough on each side of it to fill a few screens.
    fn lay_out(
        &mut self,
        canvas: &Canvas,
        entries: &[Arc<TranscriptEntry>],
        centre: usize,
        area: Rect,
    ) -> Vec<Rc<LaidOut>> {
        let reach = SCREENS_LAID_OUT * usize::from(area.height);
        let lay_out_some = |entries: &mut dyn Iterator<Item = &Arc<TranscriptEntry>>| {
            let mut laid_out = Vec::new();
            let mut rows = 0;
            while rows < reach
                && let Some(entry) = entries.next()
            {
                let one = self.lay_out_entry(canvas, entry, area.width);
                rows += one.rows.len();
                laid_out.push(one);
            }
            laid_out
        };
        let Some(middle) = entries.get(centre) else {
            return Vec::new();
        };
        let mut all = lay_out_some(&mut entries[..centre].iter().rev());
        all.reverse();
        all.push(self.lay_out_entry(canvas, middle, area.width));
        all.append(&mut lay_out_some(&mut entries[centre + 1..].iter()));
        self.layouts = all.iter().map(|one| (one.entry.key, one.clone())).collect();
        all
    }

    fn lay_out_entry(
        &self,
        canvas: &Canvas,
        entry: &Arc<TranscriptEntry>,
        width: u16,
    ) -> Rc<LaidOut> {
        let view = canvas.state.transcript.as_ref();
        let is_open = view.is_some_and(|view| view.opened.contains(&entry.key));
        let edit = entry.call().and_then(|call| call.edit.as_ref());
        let hunks = edit.into_iter().flat_map(|(_, hunks)| hunks);
        let style = LayoutStyle {
            width,
            is_open,
            coloured_hunks: hunks.filter(|hunk| hunk.syntax.get().is_some()).count(),
        };
        if let Some(known) = self.layouts.get(&entry.key)
            && Arc::ptr_eq(&known.entry, entry)
            && known.style == style
        {
            return known.clone();
        }
        Rc::new(LaidOut {
            rows: EntryLayout::new(canvas.state, canvas.theme, width.into(), is_open).rows(entry),
            entry: entry.clone(),
            style,
        })
    }
}

fn rows_of(entries: &[Rc<LaidOut>]) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for layout in entries {
        let entry = layout.entry.key;
        for row in 0..layout.rows.len() {
            let place = EntryRow { entry, row };
            rows.push(Row { place, layout });
        }
    }
    rows
}

pub fn draw(canvas: &mut Canvas, view: &TranscriptView, cache: &mut Cache, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let page = state.shown_transcript_page();
    let agent = state.agent_in_transcript().map(|(_, agent)| agent);
    let name = agent.map_or(view.agent.as_str(), Member::label);
    let mut block = frame(canvas, name, agent, state.dialog.is_none());
    block = block.title_bottom(status(canvas, view, page).right_aligned());
    if !view.search.is_empty() {
        let search = format!(" /{} ", clip(&view.search, 30));
        block = block.title_bottom(Line::styled(search, theme.attention));
    }
    let mut inner = block.inner(area);
    canvas.render(block, area);
    let Some(page) = page else {
        let is_reading = state.transcript_query().is_some()
            || state.board.as_ref().is_some_and(|board| board.loading);
        let text = if is_reading {
            "Reading…"
        } else {
            "No transcript was found for this agent."
        };
        return canvas.render_placeholder(text, inner);
    };
    inner = draw_problem(canvas, page, inner);

    let entries = &page.entries;
    let last = entries.len().saturating_sub(1);
    let centre = entry_at_cursor(view.cursor, page).unwrap_or(last);
    let laid_out = cache.lay_out(canvas, entries, centre, inner);
    let rows = rows_of(&laid_out);
    let search = SearchText::new(&view.search);
    let Some(cursor) = cursor_row(&rows, view.cursor, &search) else {
        return canvas.render_placeholder("Nothing has been written yet.", inner);
    };
    let height = usize::from(inner.height);
    let top = top_row(&rows, cursor, cache.top, height);
    cache.top = Some(rows[top].place);
    for (index, row_area) in (top..rows.len()).zip(inner.rows()) {
        let row = &rows[index];
        canvas.render(row.line(), row_area);
        if index == cursor && view.cursor != Cursor::Following {
            canvas.buffer.set_style(row_area, theme.selected.not_dim());
        }
        search::mark_matches(canvas, row.line(), &search, row_area);
        canvas
            .drawn
            .targets
            .push((row_area, Target::Transcript(row.place)));
        if row.layout.style.is_open
            && (index == top || row.place.row == 0)
            && let Some((file, hunks)) = row.layout.entry.call().and_then(|call| call.edit.as_ref())
        {
            for hunk in hunks {
                canvas.drawn.add_hunk(file, hunk);
            }
        }
    }
    canvas.drawn.page_rows = height;
    canvas.drawn.transcript = DrawnTranscript {
        rows: rows.iter().map(|row| row.place).collect(),
        cursor,
    };
}

/// Draws the newest entries of an agent that has a transcript.
pub fn draw_preview(
    canvas: &mut Canvas,
    agent: &Member,
    cache: &mut Cache,
    area: Rect,
) -> Scrolled {
    let Canvas { state, theme, .. } = *canvas;
    let hint = format!(" {} opens all of it ", state.keymap.first("transcript"));
    let block = frame(canvas, agent.label(), Some(agent), false)
        .title_bottom(Line::styled(hint, theme.faint).right_aligned());
    let inner = block.inner(area);
    canvas.render(block, area);
    let Some(page) = state.shown_transcript_page() else {
        return Scrolled::default();
    };
    let inner = draw_problem(canvas, page, inner);
    let newest = page.entries.len().saturating_sub(1);
    let laid_out = cache.lay_out(canvas, &page.entries, newest, inner);
    let rows = rows_of(&laid_out);
    let page_rows = usize::from(inner.height);
    // With a fixed number of rows, a preview that has been scrolled to its end goes on following.
    let rows = &rows[rows.len().saturating_sub(SCREENS_LAID_OUT * page_rows)..];
    let limit = rows.len().saturating_sub(page_rows);
    let scroll = state.preview.scroll.unwrap_or(limit).min(limit);
    for (row, row_area) in rows[scroll..].iter().zip(inner.rows()) {
        canvas.render(row.line(), row_area);
    }
    Scrolled {
        scroll,
        limit,
        page_rows,
    }
}

fn frame(canvas: &Canvas, name: &str, agent: Option<&Member>, is_active: bool) -> Block<'static> {
    let theme = canvas.theme;
    let mut title = Line::raw(format!(" Transcript · {} ", clip(name, 40)));
    if let Some(agent) = agent {
        let state = format!("{} ", agent.state_name());
        title.push_span(badge(theme.member(agent.state), &state));
    }
    bordered(theme, title, is_active).padding(Padding::horizontal(1))
}

/// How many failures there are, and where the cursor is.
fn status(canvas: &Canvas, view: &TranscriptView, page: Option<&TranscriptPage>) -> Line<'static> {
    let theme = canvas.theme;
    let mut line = Line::default();
    let Some(page) = page else {
        return line;
    };
    if let Some(totals) = page.totals
        && totals.failures > 0
    {
        let failures = format!(" ✗ {} ", count(totals.failures, "failure"));
        line.push_span(Span::styled(failures, theme.bad));
    }
    let index = entry_at_cursor(view.cursor, page);
    line.push_span(match (index, page.totals) {
        _ if view.seek.is_some() => " searching… ".to_owned(),
        (None, _) => " following ".to_owned(),
        (Some(index), Some(totals)) => {
            format!(" {} of {} ", totals.skipped + index + 1, totals.entries)
        }
        (Some(_), None) => " reading… ".to_owned(),
    });
    line
}

/// The index of the cursor's entry in the page. `None` while the view follows the newest.
fn entry_at_cursor(cursor: Cursor, page: &TranscriptPage) -> Option<usize> {
    match cursor {
        Cursor::Following => None,
        Cursor::Start => Some(0),
        Cursor::At(EntryRow { entry: key, .. }) | Cursor::AtMatch(key) => {
            page.entries.iter().position(|entry| entry.key == key)
        }
    }
}

/// Says what could not be read, and returns the area below that.
fn draw_problem(canvas: &mut Canvas, page: &TranscriptPage, area: Rect) -> Rect {
    let Some(problem) = &page.problem else {
        return area;
    };
    let line = Line::styled(problem.to_string(), canvas.theme.attention);
    let lines = super::prose::wrap(&line, area.width.into());
    let height = area.height.min(lines.len() as u16);
    canvas.render_lines(&lines, area);
    Rect {
        y: area.y + height,
        height: area.height - height,
        ..area
    }
}

/// `None` when there are no rows.
fn cursor_row(rows: &[Row], cursor: Cursor, search: &SearchText) -> Option<usize> {
    let last = rows.len().checked_sub(1)?;
    let found = match cursor {
        Cursor::Following => None,
        Cursor::Start => Some(0),
        // The entry has fewer rows than it had if the window has grown wider.
        Cursor::At(at) => rows
            .iter()
            .rposition(|row| row.place.entry == at.entry && row.place.row <= at.row),
        Cursor::AtMatch(key) => {
            let is_match =
                |row: &Row| row.place.entry == key && search.is_in([&*row.line().to_string()]);
            let first = || rows.iter().position(|row| row.place.entry == key);
            rows.iter().position(is_match).or_else(first)
        }
    };
    Some(found.unwrap_or(last))
}

/// The first row to show. It stays where it was unless the cursor would leave the screen.
fn top_row(rows: &[Row], cursor: usize, before: Option<EntryRow>, height: usize) -> usize {
    let mut last_needed = cursor;
    let Row { place, layout } = &rows[cursor];
    // What a heading stands over is worth seeing with it.
    if place.row == 0 && (layout.style.is_open || layout.entry.is_failure()) {
        last_needed += (layout.rows.len() - 1).min(height * 2 / 3);
    }
    let top = match rows.iter().position(|row| Some(row.place) == before) {
        Some(top) => top,
        None => cursor.saturating_sub(height / 3),
    };
    top.max((last_needed + 1).saturating_sub(height))
        .min(cursor)
        .min(rows.len().saturating_sub(height))
}
