//! The checks of the plans that a person can see, kept up with the board.

use foldhash::HashMap;

use super::{Pane, State};
use crate::insight::{Review, Reviewer};
use crate::model::{Request, RequestId, RequestKind, TeamId};

/// How far down the queue plans are checked before they are opened.
const AHEAD: usize = 8;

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
    /// `is_stale` says that the board has changed since the last call.
    pub(super) fn review_plans(&mut self, is_stale: bool) {
        let mut reviews = std::mem::take(&mut self.reviews);
        if is_stale {
            reviews.by_request.clear();
        }
        let ahead = self[Pane::Needs]
            .rows
            .iter()
            .take(AHEAD)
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
