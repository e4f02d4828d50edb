//! Which team is on screen. It changes only when the person changes it, or when it has ended.

use super::{Pane, State, Subject, View};
use crate::model::{Page, TeamId, TeamState};

#[derive(Clone, Copy)]
pub struct ShownTeam {
    pub id: TeamId,
    /// The person chose it after it had ended, so its end is no reason to leave it.
    is_looking_back: bool,
}

impl State {
    pub(super) fn choose_team(&mut self, id: TeamId) {
        let is_looking_back = self
            .team_by_id(id)
            .is_some_and(|team| team.state == TeamState::Ended);
        self.show_team(Some(ShownTeam {
            id,
            is_looking_back,
        }));
    }

    /// Moves to another team only if the one on screen has ended or gone.
    pub(super) fn keep_team_on_screen(&mut self) {
        let next = self.next_team();
        if next != self.shown_team.map(|shown| shown.id) {
            self.show_team(next.map(|id| ShownTeam {
                id,
                is_looking_back: false,
            }));
        }
    }

    fn next_team(&self) -> Option<TeamId> {
        let first = self.teams().first()?;
        // Teams turn up one by one at the start, and the first to be read need not be the newest.
        let is_loading = self.board.as_ref().is_some_and(|board| board.loading);
        let Some(shown) = self.shown_team else {
            return Some(first.id);
        };
        if is_loading && !self.keyboard.has_been_used {
            return Some(first.id);
        }
        // A framework's run takes the id of the team that it joins.
        let same_team = self.teams().iter().find(|team| {
            team.id == shown.id || team.parts.iter().any(|part| part.id.team() == shown.id)
        });
        let Some(team) = same_team else {
            return Some(first.id);
        };
        let is_in_use = shown.is_looking_back || self.dialog.is_some() || self.reading.is_some();
        if team.state == TeamState::Ended && first.state != TeamState::Ended && !is_in_use {
            Some(first.id)
        } else {
            Some(team.id)
        }
    }

    fn show_team(&mut self, team: Option<ShownTeam>) {
        // The first page of messages is asked for before any team is known, and is this team's.
        if self.shown_team.is_some() {
            self.page = Page::default();
        }
        self.shown_team = team;
        self.view = View::Board;
        // An open message does not say whose it is, so a reply would go to the new team.
        self.reading
            .take_if(|reading| matches!(reading.subject, Subject::Message(_)));
        for pane in Pane::ALL {
            if pane != Pane::Needs {
                self[pane].selected = None;
            }
        }
    }
}
