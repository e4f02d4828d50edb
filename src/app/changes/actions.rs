//! What the keys of the changes view do.

use std::time::Duration;

use super::{ChangesView, DiffPart};
use crate::app::command::Move;
use crate::app::obstacles::{Obstacle, Usable, require};
use crate::app::{Dialog, Effect, Row, State};
use crate::insight::{gate_scope, wave_scope};
use crate::model::{ChangeScope, ChangedFile, ChangesCommand, FileStatus, Remark, Route, TeamId};

/// A file that changed more recently than this cannot be marked, since nobody has read it yet.
const TIME_TO_NOTICE: Duration = Duration::from_secs(1);

/// The steps go forwards when they hold true.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangesAction {
    Show,
    File(bool),
    Hunk(bool),
    Search,
    Match(bool),
    Mark,
    SinceReview,
    WholeRun,
    HideList,
    Edit,
}

impl ChangesAction {
    /// Its name in the footer, when the key would undo what it did before.
    pub(in crate::app) fn label(self, state: &State) -> Option<&'static str> {
        let view = state.changes.as_ref()?;
        match self {
            Self::Mark if view.file_at_cursor()?.is_reviewed() => Some("unmark"),
            Self::SinceReview if view.since_review => Some("all lines"),
            Self::WholeRun if view.shows_whole_run => Some("filter again"),
            _ => None,
        }
    }
}

impl State {
    pub(in crate::app) fn run_changes_action(&mut self, action: ChangesAction) -> Option<Effect> {
        let Some(view) = &mut self.changes else {
            let (team, scope) = self.scope_in_view()?;
            let changes = self.changes_of(team).cloned();
            self.changes = Some(ChangesView::new(team, scope, changes));
            return None;
        };
        match action {
            ChangesAction::Show => self.changes = None,
            ChangesAction::File(forwards) => {
                let position = view.position_of(view.cursor);
                let next = position.checked_add_signed(if forwards { 1 } else { -1 });
                view.jump_to(*view.headings.get(next.unwrap_or(0))?);
            }
            ChangesAction::Hunk(forwards) => {
                let starts_hunk = |&row: &usize| matches!(view.rows[row].part, DiffPart::Hunk(_));
                let row = if forwards {
                    (view.cursor + 1..view.rows.len()).find(starts_hunk)?
                } else {
                    (0..view.cursor).rfind(starts_hunk)?
                };
                view.jump_to(row);
            }
            ChangesAction::Search => {
                view.search.clear();
                self.dialog = Some(Dialog::Filter);
            }
            ChangesAction::Match(forwards) => self.go_to_match_in_changes(forwards),
            ChangesAction::Mark => return self.toggle_reviewed(),
            ChangesAction::SinceReview => view.rearrange(|view| view.since_review ^= true),
            ChangesAction::WholeRun => view.rearrange(|view| view.shows_whole_run ^= true),
            ChangesAction::HideList => view.hides_list ^= true,
            ChangesAction::Edit => {
                let file = view.file_at_cursor()?.location.clone();
                return Some(Effect::OpenFile(file, view.line_number()));
            }
        }
        None
    }

    /// The changes of the member, task, gate or wave that is open or selected, or else the run's.
    fn scope_in_view(&self) -> Option<(TeamId, ChangeScope)> {
        if let Some(transcript) = &self.transcript {
            return Some((
                transcript.team,
                ChangeScope::Member(transcript.agent.clone()),
            ));
        }
        if let Some((team, request)) = self.request_in_view() {
            let scope = match &request.route {
                Route::Gate(id) => gate_scope(team, team.gate(id)?),
                _ => ChangeScope::Run,
            };
            return Some((team.id, scope));
        }
        let row = self.row_in_view();
        let team = row.and_then(Row::team).and_then(|id| self.team_by_id(id));
        let team = team.or(self.team())?;
        let scope = match row {
            Some(Row::Member(_, name)) => ChangeScope::Member(name.clone()),
            Some(Row::Wave(_, number)) => wave_scope(team, *number),
            Some(Row::Gate(_, id) | Row::Failure(_, id, _)) => gate_scope(team, team.gate(id)?),
            Some(Row::Task(_, id)) => {
                match team
                    .gates
                    .iter()
                    .find(|gate| gate.task.as_ref() == Some(id))
                {
                    Some(gate) => gate_scope(team, gate),
                    None => ChangeScope::Task(id.clone()),
                }
            }
            _ => ChangeScope::Run,
        };
        Some((team.id, scope))
    }

    pub(in crate::app) fn move_in_changes(&mut self, step: Move) {
        let page_rows = self.drawn.page_rows;
        let Some(view) = &mut self.changes else {
            return;
        };
        let last = view.rows.len().saturating_sub(1);
        view.cursor = step.position_after(view.cursor, last, page_rows);
        if matches!(step, Move::PageDown | Move::PageUp) {
            view.top = step.position_after(view.top, last, page_rows);
        }
    }

    /// Drops the range, or ends the search, or else closes the view.
    pub(in crate::app) fn back_in_changes(&mut self) {
        match &mut self.changes {
            Some(view) if view.anchor.is_some() => view.anchor = None,
            Some(view) if !view.search.is_empty() => view.search.clear(),
            _ => self.changes = None,
        }
    }

    pub(in crate::app) fn go_to_match_in_changes(&mut self, forwards: bool) {
        let Some(view) = &mut self.changes else {
            return;
        };
        if view.search.is_empty() {
            return;
        }
        if let Some(row) = view.find_match(forwards) {
            view.cursor = row;
        } else {
            let message = format!("No line or file name here contains \"{}\".", view.search);
            self.show_toast(message);
        }
    }

    /// Marks the file under the cursor as reviewed and goes on to the next that is not, or takes
    /// its mark away.
    fn toggle_reviewed(&mut self) -> Option<Effect> {
        let view = self.changes.as_mut()?;
        let file = view.file_at_cursor()?;
        if file.is_reviewed() {
            let command = ChangesCommand::Unmark(view.team, file.location.clone());
            return Some(Effect::Changes(command));
        }
        if view
            .changed_at
            .is_some_and(|at| self.now - at < TIME_TO_NOTICE)
        {
            self.show_toast("The file changed just now, so it was not marked.");
            return None;
        }
        let command = ChangesCommand::MarkReviewed(view.team, file.review_mark());
        let (before, from_here) = view.headings.split_at(view.position_of(view.cursor));
        let is_unreviewed = |&&row: &&usize| {
            let file = view.file(view.rows[row]);
            file.is_some_and(|file| !file.is_reviewed())
        };
        if let Some(&next) = from_here[1..].iter().chain(before).find(is_unreviewed) {
            view.jump_to(next);
        }
        Some(Effect::Changes(command))
    }

    /// What copying takes in the changes view: the place of the cursor, as `path:line`.
    pub(in crate::app) fn place_in_changes(&self) -> Option<String> {
        let view = self.changes.as_ref()?;
        let file = view.file_at_cursor()?;
        Some(format!("{}:{}", file.path, view.line_number()))
    }
}

fn file_at_cursor(state: &State) -> Result<&ChangedFile, Obstacle> {
    let file = state.changes.as_ref().and_then(ChangesView::file_at_cursor);
    file.ok_or(Obstacle::Screen("no file is listed"))
}

pub(in crate::app) fn can_show(state: &State) -> Usable {
    let has_team = state.changes.is_some() || state.scope_in_view().is_some();
    require(has_team, "there is no team")
}

pub(in crate::app) fn can_mark(state: &State) -> Usable {
    file_at_cursor(state).map(|_| ())
}

pub(in crate::app) fn can_edit(state: &State) -> Usable {
    let file = file_at_cursor(state)?;
    require(file.status != FileStatus::Deleted, "the file was deleted")?;
    // An agent chooses where a link leads, so an editor is not sent there.
    let is_plain = |remark: &Remark| {
        !matches!(
            remark,
            Remark::Link | Remark::Submodule | Remark::Repository | Remark::Unreadable
        )
    };
    require(file.remarks.iter().all(is_plain), "it is not a plain file")
}

pub(in crate::app) fn can_widen(state: &State) -> Usable {
    let view = state.changes.as_ref();
    let is_narrow = view.is_some_and(|view| view.own_scope != ChangeScope::Run);
    require(is_narrow, "these are already the whole team's changes")
}

pub(in crate::app) fn has_search(state: &State) -> Usable {
    let view = state.changes.as_ref();
    let has_text = view.is_some_and(|view| !view.search.is_empty());
    require(has_text, "search for something first")
}
