//! What is news to the person: the requests and alerts to announce.

use foldhash::HashSet;

use super::{Effect, State};
use crate::model::{AlertId, Board, RequestId, TeamId, Time};

pub struct Attention {
    /// When the dashboard was opened.
    opened: Time,
    /// The first complete board has come. The requests on it were already waiting, and are not
    /// news.
    has_loaded: bool,
    announced: HashSet<(TeamId, RequestId)>,
    announced_alerts: HashSet<(TeamId, AlertId)>,
}

impl Attention {
    pub(super) fn since(opened: Time) -> Self {
        Self {
            opened,
            has_loaded: false,
            announced: HashSet::default(),
            announced_alerts: HashSet::default(),
        }
    }

    /// Announces whatever has come to need the person since the last call.
    pub(super) fn announce(&mut self, board: &Board, now: Time) -> Vec<Effect> {
        let mut effects = Vec::from_iter(self.announce_new_requests(board, now));
        for team in &board.teams {
            for alert in team.alerts.iter().filter(|alert| alert.kind.notifies()) {
                let is_first_sight = self.announced_alerts.insert((team.id, alert.id.clone()));
                if is_first_sight && self.has_loaded {
                    effects.push(Effect::AnnounceAlert(team.clone(), Box::new(alert.clone())));
                }
            }
        }
        self.has_loaded |= !board.loading;
        effects
    }

    /// Announces each request once. A plan that is only passing through the lead's inbox is left out.
    fn announce_new_requests(&mut self, board: &Board, now: Time) -> Option<Effect> {
        let mut news = Vec::new();
        for (team, request) in board.requests() {
            if !request.is_answerable() && request.call.is_none() {
                continue;
            }
            if request.notify_after > Some(now) {
                continue;
            }
            let is_first_sight = self.announced.insert((team.id, request.id.clone()));
            let came_after_opening = self.has_loaded || request.since > Some(self.opened);
            if is_first_sight && came_after_opening && request.replaces.is_none() {
                news.push((team.clone(), request.clone()));
            }
        }
        if news.is_empty() {
            None
        } else {
            Some(Effect::Announce(news))
        }
    }
}

impl State {
    /// How many requests wait for the person, in all teams.
    pub fn waiting(&self) -> usize {
        self.teams().iter().map(|team| team.requests.len()).sum()
    }

    pub fn window_title(&self) -> String {
        let mut title = match self.waiting() {
            0 => "wavedeck".to_owned(),
            waiting => format!("({waiting}) wavedeck"),
        };
        if let Some(team) = self.team() {
            title.push_str(" - ");
            title.push_str(team.purpose());
        }
        title
    }
}
