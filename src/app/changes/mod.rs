//! The run's changes in the dashboard: when they are read, and the view that shows them.

mod actions;
mod comments;
mod view;

use std::sync::Arc;

pub use actions::ChangesAction;
pub(super) use actions::{can_edit, can_mark, can_show, can_widen, has_search};
pub use view::{ChangesView, DiffPart, DiffRow};

use super::{Effect, Previewed, Row, State};
use crate::model::{Changes, ChangesCommand, ChangesReply, Member, Route, Team, TeamId};

/// The changes of one team at a time. Git runs only while something on screen shows them.
#[derive(Default)]
pub struct FollowedChanges {
    /// The team whose changes are being kept up to date, as it was at the last look.
    team: Option<Arc<Team>>,
    last_read: Option<(TeamId, Arc<Changes>)>,
}

impl State {
    /// A team's changes, once they have been read.
    pub fn changes_of(&self, team: TeamId) -> Option<&Arc<Changes>> {
        let (id, changes) = self.followed_changes.last_read.as_ref()?;
        (*id == team).then_some(changes)
    }

    /// The team whose changes are on screen: in their view, on a gate's page, in a recap or beside a task.
    fn team_showing_changes(&self) -> Option<TeamId> {
        if let Some(view) = &self.changes {
            return Some(view.team);
        }
        let (team, request) = match (&self.reading, &self.preview.subject) {
            _ if self.transcript.is_some() => return None,
            _ if let Some(Row::Recap(team, _)) = self.row_in_view() => return Some(*team),
            (Some(_), _) => self.request_in_view().map(|(team, open)| (team.id, open))?,
            _ if self.drawn.preview.is_none() => return None,
            (_, Some(Previewed::Task(team, _))) => return Some(*team),
            (_, Some(Previewed::Request(team, request))) => (*team, request),
            _ => return None,
        };
        matches!(request.route, Route::Gate(_)).then_some(team)
    }

    /// Asks for the changes when they come on screen, and again when the team has done more work.
    pub(super) fn follow_changes(&mut self) -> Option<Effect> {
        let team = self.team_showing_changes();
        let team = team.and_then(|id| self.team_by_id(id)).cloned();
        let before = std::mem::replace(&mut self.followed_changes.team, team.clone());
        let command = match (before, team) {
            (None, None) => return None,
            (Some(before), Some(team)) if has_same_work(&before, &team) => return None,
            (_, Some(team)) => ChangesCommand::Follow(team),
            (Some(_), None) => ChangesCommand::StopFollowing,
        };
        Some(Effect::Changes(command))
    }

    pub(super) fn handle_changes_reply(&mut self, reply: ChangesReply) {
        match reply {
            ChangesReply::Failed(cause) => self.show_error(cause),
            ChangesReply::Read(team, changes) => {
                if let Some(view) = &mut self.changes
                    && view.team == team
                {
                    view.set_changes(changes.clone(), self.now);
                }
                self.followed_changes.last_read = Some((team, changes));
            }
        }
    }
}

/// Whether two snapshots of a team agree in all that its changes depend on.
fn has_same_work(before: &Arc<Team>, after: &Arc<Team>) -> bool {
    let is_same = |a: &Member, b: &Member| {
        let edits_of_a = a.own_work.iter().map(|work| &work.edits);
        a.worktree == b.worktree
            && a.last_command() == b.last_command()
            && edits_of_a.eq(b.own_work.iter().map(|work| &work.edits))
    };
    Arc::ptr_eq(before, after)
        || (before.id == after.id
            && Arc::ptr_eq(&before.graph, &after.graph)
            && before.agents().count() == after.agents().count()
            && before
                .agents()
                .zip(after.agents())
                .all(|(a, b)| is_same(a, b)))
}
