//! The hints about the plans that a person can see, kept up with the board.

use foldhash::HashMap;

use super::{Pane, State};
use crate::insight::{Review, Reviewer};
use crate::model::{Request, RequestId, RequestKind, TeamId};

/// Plans in this many of the first rows of the "Needs you" pane are reviewed before they are opened.
const ROWS_REVIEWED_AHEAD: usize = 8;

#[derive(Default)]
pub struct Reviews {
    reviewer: Reviewer,
    by_request: HashMap<(TeamId, RequestId), Review>,
}

impl Reviews {
    pub fn of(&self, team: TeamId, request: &Request) -> Option<&Review> {
        self.by_request.get(&(team, request.id.clone()))
    }
}

impl State {
    /// Reviews the plans that the person is reading or will soon open. Earlier results are kept
    /// unless the board has changed.
    pub(super) fn review_plans(&mut self, board_changed: bool) {
        let mut reviews = std::mem::take(&mut self.reviews);
        if board_changed {
            reviews.by_request.clear();
        }
        let ahead = self[Pane::Needs]
            .rows
            .iter()
            .take(ROWS_REVIEWED_AHEAD)
            .filter_map(|row| self.request_in(row));
        for (team, plan) in ahead
            .chain(self.request())
            .filter(|(_, request)| request.kind == RequestKind::Plan)
        {
            reviews
                .by_request
                .entry((team.id, plan.id.clone()))
                .or_insert_with(|| reviews.reviewer.review(team, plan));
        }
        if reviews.by_request.is_empty() {
            reviews.reviewer.forget();
        }
        self.reviews = reviews;
    }
}
