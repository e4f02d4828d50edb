//! The parts of a request that are not in its document: a warning above it, and its options below.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::Page;
use crate::app::{State, Subject};
use crate::model::{Request, TeamId};
use crate::ui::{Canvas, Theme, prose};

const STALE: &str = "This may be out of date: its file can no longer be read.";

#[derive(Default)]
pub struct RequestLines {
    banner: Vec<Line<'static>>,
    /// The first options, which stay in view.
    pinned: Vec<Line<'static>>,
    /// How many options `pinned` has, each of which may take several lines.
    pub pinned_options: usize,
    /// The options that do not fit there, which follow the body and scroll with it.
    pub scrolling: Vec<Line<'static>>,
    pub all_options: usize,
}

impl RequestLines {
    /// These are empty for a page that does not show a request.
    pub fn new(canvas: &Canvas, page: &Page, area: Rect) -> Self {
        let mut lines = Self::default();
        let Subject::Request { team, request } = page.subject else {
            return lines;
        };
        let theme = canvas.theme;
        let width = usize::from(area.width);
        let banner = if page.is_preview {
            preview_banner_text(canvas.state, *team, request)
        } else {
            banner_text(canvas.state)
        };
        if let Some(text) = banner {
            lines.banner = prose::wrap(&Line::styled(text, theme.attention.reversed()), width);
        }

        let most_pinned_lines = usize::from(area.height / 3);
        lines.all_options = request.options.len();
        for (number, option) in (1..).zip(&request.options) {
            let tick_box = match (request.several, page.picked.contains(&number)) {
                (false, _) => "",
                (true, false) => "[ ] ",
                (true, true) => "[x] ",
            };
            let margin = format!("{number:<2} {tick_box}");
            let option = option_lines(&margin, option.to_string(), theme, width);
            if lines.scrolling.is_empty() && lines.pinned.len() + option.len() <= most_pinned_lines
            {
                lines.pinned.extend(option);
                lines.pinned_options = number;
            } else {
                lines.scrolling.extend(option);
            }
        }
        // The preview leaves the modes out, because a digit pressed there selects a pane.
        if !page.is_preview {
            for (number, mode) in (1..).zip(&request.details.modes) {
                let text = format!("Approve, and {} ({})", mode.effect, mode.name);
                let margin = format!("{number:<2} ");
                lines
                    .pinned
                    .extend(option_lines(&margin, text, theme, width));
            }
        }
        lines
    }

    /// Draws the banner at the top and the options at the bottom, and returns the area between them.
    pub fn draw_pinned(&self, canvas: &mut Canvas, area: Rect) -> Rect {
        let mut bottom_lines = Vec::new();
        if !self.pinned.is_empty() {
            let rule = "─".repeat(area.width.into());
            bottom_lines.push(Line::styled(rule, canvas.theme.faint));
            bottom_lines.extend_from_slice(&self.pinned);
        }
        let [top, middle, bottom] = Layout::vertical([
            Constraint::Length(self.banner.len() as u16),
            Constraint::Fill(1),
            Constraint::Length(bottom_lines.len() as u16),
        ])
        .areas(area);
        canvas.render_lines(&self.banner, top);
        canvas.render_lines(&bottom_lines, bottom);
        middle
    }
}

/// An option is wrapped and never cut, since its end can change what picking it means.
fn option_lines(margin: &str, text: String, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let text = Line::styled(text, theme.strong);
    let mut lines = prose::wrap(&text, width.saturating_sub(margin.len()));
    for (index, line) in lines.iter_mut().enumerate() {
        let start = if index == 0 {
            Span::styled(margin.to_owned(), theme.accent.bold())
        } else {
            Span::raw(" ".repeat(margin.len()))
        };
        line.spans.insert(0, start);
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
    } else if !state.has_opened(team, request) {
        Some("This changed while it was waiting. Open it to decide.")
    } else {
        None
    }
}
