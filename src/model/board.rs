//! The immutable snapshot that the screen and `status` show. Messages are not in it: they are
//! fetched a page at a time.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Comments, Problem, Request, Team, TeamId, Text};

#[derive(Clone, Debug, Default)]
pub struct Board {
    /// Teams that have not ended, then sessions, then ended teams. In each group the newest is first.
    pub teams: Vec<Arc<Team>>,
    /// Problems that belong to no team.
    pub problems: Vec<Problem>,
    /// Whether a team that started now would have the hook.
    pub hook_installed: bool,
    /// Older history is still being read.
    pub loading: bool,
    /// How much history has been read, in percent, when there is enough to wait for.
    pub progress: Option<u8>,
    pub comments: Comments,
    /// Teams that are out of scope, by name and project.
    pub elsewhere: Vec<(Text, PathBuf)>,
}

impl Board {
    pub fn team(&self, id: TeamId) -> Option<&Arc<Team>> {
        self.teams.iter().find(|team| team.id == id)
    }

    /// The teams, without the sessions that have had no teammates.
    pub fn teams_only(&self) -> impl Iterator<Item = &Arc<Team>> {
        self.teams.iter().filter(|team| !team.is_session)
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Arc<Team>> {
        self.teams.iter().filter(|team| team.is_session)
    }

    pub fn requests(&self) -> impl Iterator<Item = (&Arc<Team>, &Arc<Request>)> {
        self.teams
            .iter()
            .flat_map(|team| team.requests.iter().map(move |request| (team, request)))
    }
}
