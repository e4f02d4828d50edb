//! Which team is on screen. It changes only when the person changes it, when it has ended, or
//! when it is only a session and a team starts.

use super::{Pane, State, Subject, View};
use crate::model::{Page, TeamId, TeamState};

#[derive(Clone, Copy)]
pub struct ShownTeam {
    pub id: TeamId,
    why: Reason,
}

/// Why a team is the one on screen.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    /// It is the first so far. Teams turn up one by one at the start, in no particular order.
    FirstSoFar,
    First,
    Chosen,
    /// The person chose it after it had ended, so its end is no reason to leave it.
    LookingBack,
}

impl State {
    pub(super) fn choose_team(&mut self, id: TeamId) {
        let why = match self.team_by_id(id) {
            Some(team) if team.state == TeamState::Ended => Reason::LookingBack,
            _ => Reason::Chosen,
        };
        self.show_team(Some(ShownTeam { id, why }));
    }

    pub(super) fn keep_team_on_screen(&mut self) {
        let is_loading = self.board.as_ref().is_some_and(|board| board.loading);
        let next = self.next_team();
        match &mut self.shown_team {
            Some(shown) if Some(shown.id) == next => {
                if shown.why == Reason::FirstSoFar && !is_loading {
                    shown.why = Reason::First;
                }
            }
            None if next.is_none() => {}
            _ => {
                let why = if is_loading {
                    Reason::FirstSoFar
                } else {
                    Reason::First
                };
                self.show_team(next.map(|id| ShownTeam { id, why }));
            }
        }
    }

    fn next_team(&self) -> Option<TeamId> {
        let first = self.teams().first()?;
        let Some(shown) = self.shown_team else {
            return Some(first.id);
        };
        if shown.why == Reason::FirstSoFar && !self.keyboard.has_been_used {
            return Some(first.id);
        }
        // A framework's run takes the id of the team that it joins.
        let same_team = self.teams().iter().find(|team| {
            team.id == shown.id || team.parts.iter().any(|part| part.id.team() == shown.id)
        });
        let Some(team) = same_team else {
            return Some(first.id);
        };
        let gives_way = match shown.why {
            Reason::LookingBack => false,
            Reason::Chosen => team.state == TeamState::Ended,
            Reason::First | Reason::FirstSoFar => team.state == TeamState::Ended || team.is_session,
        };
        let is_in_use = self.dialog.is_some()
            || self.reading.is_some()
            || (self.shows_overview && self.keyboard.has_been_used);
        let is_first_a_running_team = first.state != TeamState::Ended && !first.is_session;
        if gives_way && is_first_a_running_team && !is_in_use {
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
        for pane in Pane::OF_TEAM {
            if pane != Pane::Needs {
                self[pane].selected = None;
            }
        }
    }
}
