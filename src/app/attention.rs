//! What is news to the person: requests to announce, and messages that they have not looked at.

use foldhash::{HashMap, HashSet};

use super::{Effect, State};
use crate::model::{Board, Message, RequestId, TeamId, Text, Time, is_person};

pub struct Attention {
    /// When the dashboard was opened.
    opened: Time,
    /// The first complete board has come. The requests on it were already waiting, and are not
    /// news.
    has_loaded: bool,
    announced: HashSet<(TeamId, RequestId)>,
    read_until: HashMap<TeamId, Time>,
}

impl Attention {
    pub(super) fn since(opened: Time) -> Self {
        Self {
            opened,
            has_loaded: false,
            announced: HashSet::default(),
            read_until: HashMap::default(),
        }
    }

    /// Announces each request once. A plan that is only passing through the lead's inbox is left out.
    pub(super) fn announce_new_requests(&mut self, board: &Board) -> Option<Effect> {
        let mut news = Vec::new();
        for (team, request) in board.requests() {
            if !request.is_answerable() && request.call.is_none() {
                continue;
            }
            let is_first_sight = self.announced.insert((team.id, request.id.clone()));
            let came_after_opening = self.has_loaded || request.since > Some(self.opened);
            if is_first_sight && came_after_opening && request.replaces.is_none() {
                news.push((team.clone(), request.clone()));
            }
        }
        self.has_loaded |= !board.loading;
        if news.is_empty() {
            None
        } else {
            Some(Effect::Announce(news))
        }
    }
}

impl State {
    /// Whether someone else has sent this message since the person last left the Messages pane.
    pub fn is_new(&self, message: &Message) -> bool {
        let read_until = self
            .team()
            .and_then(|team| self.attention.read_until.get(&team.id));
        message.key.time > *read_until.unwrap_or(&self.attention.opened)
            && !is_person(&message.from)
    }

    pub(super) fn mark_read(&mut self) {
        if let Some(team) = self.team().map(|team| team.id)
            && let Some(newest) = self.page.messages.last()
        {
            let read_until = self
                .attention
                .read_until
                .entry(team)
                .or_insert(self.attention.opened);
            *read_until = newest.key.time.max(*read_until);
        }
    }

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
            title.push_str(&Text::line(&team.name));
        }
        title
    }
}
