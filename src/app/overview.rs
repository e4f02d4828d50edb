//! The overview: a row for each team and session, under the queue that spans them all.
//!
//! Its selected row is the team on screen, so a key that is about the team is about that row.

use super::{Pane, Row, State, View};
use crate::model::SearchText;

impl State {
    pub fn open_overview(&mut self) {
        self.focus_on(Pane::Overview);
        self.zoomed = false;
    }

    pub(super) fn toggle_overview(&mut self) {
        if self.shows_overview && self.view == View::Board {
            self.leave_overview();
        } else {
            self.open_overview();
        }
    }

    /// Shows the panes of the selected team.
    pub(super) fn leave_overview(&mut self) {
        self.shows_overview = false;
        self.focus_on(Pane::Needs);
    }

    /// The panes that the keys for the next and the previous pane go through.
    pub(super) fn panes_on_screen(&self) -> &'static [Pane] {
        if self.shows_overview {
            &[Pane::Needs, Pane::Overview]
        } else {
            &Pane::OF_TEAM
        }
    }

    pub(super) fn overview_rows(&self, search: &SearchText) -> Vec<Row> {
        let mut rows = Vec::new();
        for team in self.teams() {
            if search.is_empty() || search.is_in([&*team.label(), &team.name]) {
                rows.push(Row::About(team.id));
            }
        }
        rows
    }

    /// Makes the overview's selection the team on screen, after the person has moved it.
    pub(super) fn show_selected_team(&mut self) {
        if let Some(Row::About(id)) = self[Pane::Overview].selected
            && self.shown_team.is_none_or(|shown| shown.id != id)
        {
            self.choose_team(id);
        }
    }

    /// Selects the row of the team on screen, if it is listed. Until the first key, the focus is on
    /// the queue whenever a request waits there.
    pub(super) fn update_overview(&mut self) {
        let row = self.shown_team.map(|shown| Row::About(shown.id));
        let pane = &mut self[Pane::Overview];
        pane.selected = row.filter(|row| pane.rows.contains(row));
        if self.shows_overview && !self.keyboard.has_been_used && self.waiting() > 0 {
            self.focus = Pane::Needs;
        }
    }
}
