//! Draws the state. One file for each pane, view and dialog; only visible rows are built.

mod ascii;
mod cells;
mod checks;
mod chrome;
mod dialogs;
mod document;
mod layout;
mod panes;
mod prose;
mod reader;
mod theme;
mod views;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};

pub use theme::Theme;

use crate::app::{Drawn, Row, State, View};

/// Text that is drawn narrower than this does not count as having been shown.
const LEAST_READABLE_WIDTH: usize = 16;

/// What is remembered from one frame to the next, to keep lists still and drawing quick.
pub struct Screen {
    theme: Theme,
    /// The first visible row of each pane.
    tops: [Option<Row>; 6],
    caches: reader::Caches,
}

impl Screen {
    pub fn new(theme: Theme) -> Self {
        Self {
            theme,
            tops: Default::default(),
            caches: reader::Caches::default(),
        }
    }

    pub fn draw(&mut self, frame: &mut Frame, state: &State) -> Drawn {
        let area = frame.area();
        let buffer = frame.buffer_mut();
        let theme = &self.theme;
        let mut drawn = Drawn::default();
        let [header, body, footer] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(area);
        let (body, toast) = chrome::make_room_for_toast(state, body);
        let (body, note) = dialogs::make_room_for_note(state, body);

        chrome::header(state, theme, header, buffer);
        match (&state.reading, &state.view, state.team()) {
            (Some(reading), ..) => reader::draw(
                state,
                reading,
                theme,
                &mut self.caches,
                body,
                buffer,
                &mut drawn,
            ),
            (None, View::Graph(_), Some(team)) => {
                views::graph::draw(state, team, theme, body, buffer, &mut drawn)
            }
            (None, View::Timeline(selected), Some(team)) => {
                views::timeline::draw(state, team, selected, theme, body, buffer, &mut drawn)
            }
            (None, _, None)
                if state
                    .board
                    .as_ref()
                    .is_some_and(|board| !board.loading && board.problems.is_empty()) =>
            {
                views::welcome::draw(state, theme, body, buffer)
            }
            (None, ..) => {
                for (pane, area) in layout::panes(state, body) {
                    panes::draw(
                        state,
                        pane,
                        theme,
                        &mut self.tops[pane as usize],
                        area,
                        buffer,
                        &mut drawn,
                    );
                }
            }
        }
        dialogs::draw(state, theme, body, note, buffer, &mut drawn);
        chrome::toast(state, theme, toast, buffer);
        chrome::footer(state, theme, footer, buffer);
        if theme.is_ascii {
            ascii::flatten(buffer);
        }
        drawn
    }
}
