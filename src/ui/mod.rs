//! Draws the state. One file for each pane, view and dialog; only visible rows are built.

mod ascii;
mod cells;
mod comments;
mod demo_tip;
mod dialogs;
pub mod diff;
mod document;
mod fitted_line;
mod footer;
mod header;
mod hints;
mod layout;
mod panes;
mod plan_lines;
mod preview;
mod prose;
mod reader;
mod search;
mod syntax;
mod theme;
mod toast;
mod transcript;
mod views;
mod wide_tables;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

pub use syntax::Highlighter;
pub use theme::Theme;

use crate::app::{Drawn, Pane, Previewed, Row, State, Subject, View};

/// Text that is drawn narrower than this does not count as having been shown.
const LEAST_READABLE_WIDTH: usize = 16;

/// What is remembered from one frame to the next, to keep lists still and drawing quick.
pub struct Screen {
    theme: Theme,
    /// The client's explanation of why its team may have no tasks.
    task_list_advice: &'static str,
    /// The first visible row of each pane.
    top_rows: [Option<Row>; Pane::COUNT],
    caches: reader::Caches,
}

/// What every part of one frame is drawn from and drawn on.
struct Canvas<'a> {
    state: &'a State,
    theme: &'a Theme,
    task_list_advice: &'a str,
    buffer: &'a mut Buffer,
    /// What the frame shows and where, for the app to check keys and clicks against.
    drawn: Drawn,
}

impl Canvas<'_> {
    fn render(&mut self, widget: impl Widget, area: Rect) {
        widget.render(area, self.buffer);
    }

    /// Draws one line on each row of the area. Lines that do not fit are left out.
    fn render_lines<'l>(&mut self, lines: impl IntoIterator<Item = &'l Line<'l>>, area: Rect) {
        for (line, row) in lines.into_iter().zip(area.rows()) {
            line.render(row, self.buffer);
        }
    }

    /// Draws faint, wrapped text that says why an area has nothing in it.
    fn render_placeholder(&mut self, text: &str, area: Rect) {
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        let mut lines = prose::plain(text, width);
        if lines.len() > height && height > 0 {
            let rest = lines.split_off(height - 1);
            let rest: Vec<String> = rest
                .iter()
                .map(|line| line.to_string().trim().to_owned())
                .collect();
            lines.push(cells::clip_between_words(&rest.join(" "), width).into());
        }
        for (line, row) in lines.into_iter().zip(area.rows()) {
            self.render(line.style(self.theme.faint), row);
        }
    }
}

impl Screen {
    pub fn new(theme: Theme) -> Self {
        Self {
            theme,
            task_list_advice: "",
            top_rows: Default::default(),
            caches: reader::Caches::default(),
        }
    }

    pub fn with_task_list_advice(mut self, advice: &'static str) -> Self {
        self.task_list_advice = advice;
        self
    }

    /// Draws one frame, and returns an account of what it shows.
    pub fn draw(&mut self, frame: &mut Frame, state: &State) -> Drawn {
        let [header_area, body, footer_area] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(frame.area());
        let has_room_for_preview = layout::has_room_for_preview(body);
        let [body, tip_area] = layout::split_bottom(body, state.demo_tip.is_some().into());
        let [body, toast_area] = layout::split_bottom(body, toast::height(state, body));
        let [body, note_area] = layout::split_bottom(body, dialogs::note_height(state, body));

        let mut canvas = Canvas {
            state,
            theme: &self.theme,
            task_list_advice: self.task_list_advice,
            buffer: frame.buffer_mut(),
            drawn: Drawn {
                has_room_for_preview,
                ..Drawn::default()
            },
        };
        header::draw(&mut canvas, header_area);
        match &state.reading {
            _ if let Some(view) = &state.changes => views::changes::draw(&mut canvas, view, body),
            _ if let Some(view) = &state.transcript => {
                transcript::draw(&mut canvas, view, &mut self.caches.transcript, body)
            }
            Some(reading) => reader::draw(&mut canvas, reading, &mut self.caches, body),
            None => draw_main_view(&mut canvas, &mut self.top_rows, &mut self.caches, body),
        }
        dialogs::draw(&mut canvas, body, note_area);
        toast::draw(&mut canvas, toast_area);
        demo_tip::draw(&mut canvas, tip_area);
        footer::draw(&mut canvas, footer_area);
        if self.theme.is_ascii {
            ascii::replace_glyphs(canvas.buffer);
        }
        canvas.drawn
    }
}

/// Draws the six panes, or the view that has taken their place.
fn draw_main_view(
    canvas: &mut Canvas,
    top_rows: &mut [Option<Row>; Pane::COUNT],
    caches: &mut reader::Caches,
    area: Rect,
) {
    let state = canvas.state;
    let has_read_everything = state
        .board
        .as_ref()
        .is_some_and(|board| !board.loading && board.problems.is_empty());
    match (&state.view, state.team()) {
        (View::Graph(_), Some(team)) => views::graph::draw(canvas, team, area),
        (View::Timeline(selected), Some(team)) => {
            views::timeline::draw(canvas, team, selected, area)
        }
        (_, None) if has_read_everything => views::welcome::draw(canvas, area),
        _ => {
            let previewed = state.preview.subject.as_ref();
            let wants_preview = previewed.is_some() && !state.preview.is_hidden;
            let has_preview = wants_preview && canvas.drawn.has_room_for_preview;
            let areas = match previewed {
                // A prompt is answered with one key, so it is shown at any size.
                Some(Previewed::Request(team, request))
                    if wants_preview && !has_preview && state.has_prompt_selected() =>
                {
                    let subject = Subject::Request {
                        team: *team,
                        request: request.clone(),
                    };
                    let height = reader::height_for(canvas, &subject, caches, area.width);
                    layout::board_with_prompt(state, area, height)
                }
                _ => layout::board(state, area, has_preview),
            };
            for (pane, area) in areas.panes {
                panes::draw(canvas, pane, &mut top_rows[pane as usize], area);
            }
            if let (Some(previewed), Some(area)) = (previewed, areas.preview) {
                preview::draw(canvas, previewed, caches, area);
            }
        }
    }
}
