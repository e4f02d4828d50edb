//! The preview, which shows what is selected beside the panes of a wide screen.

use std::sync::Arc;

use super::command::Move;
use super::{Pane, RequestVersion, Row, State};
use crate::model::{AgentName, MessageKey, Request, TaskId, TeamId};

#[derive(Default)]
pub struct Preview {
    /// The person has turned the preview off.
    pub is_hidden: bool,
    /// What the preview shows wherever there is room for it. `None` when there is no team.
    pub subject: Option<Previewed>,
    /// The first row to show. `None` until the person scrolls.
    pub scroll: Option<usize>,
}

/// What the preview shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Previewed {
    /// A request, or the verdict that a gate waits for.
    Request(TeamId, Arc<Request>),
    Member(TeamId, AgentName),
    Task(TeamId, TaskId),
    Message(MessageKey),
    /// Any other row, or the team itself.
    Row(Row),
}

impl Previewed {
    fn request(&self) -> Option<(TeamId, &Request)> {
        match self {
            Self::Request(team, request) => Some((*team, request)),
            _ => None,
        }
    }
}

/// Where a frame has left a text that scrolls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scrolled {
    /// The first row that is shown.
    pub scroll: usize,
    /// The greatest useful value of `scroll`.
    pub limit: usize,
    pub page_rows: usize,
}

impl State {
    /// Points the preview at what is selected. A new subject is shown from its start.
    pub(super) fn update_preview(&mut self) {
        let subject = self.subject_to_preview();
        if subject == self.preview.subject {
            return;
        }
        let earlier = self.preview.subject.as_ref().and_then(Previewed::request);
        let later = subject.as_ref().and_then(Previewed::request);
        let earlier_version = earlier.map(|(team, request)| RequestVersion::new(team, request));
        let version = later.map(|(team, request)| RequestVersion::new(team, request));
        if version.is_none() || version != earlier_version {
            self.preview.scroll = None;
        }
        // A request that changes in the preview has to be opened, as one that changes in the reader
        // has to be acknowledged.
        if let Some((team, request)) = later
            && request.replaces.is_none()
            && !earlier.is_some_and(|(old_team, old)| old_team == team && old.id == request.id)
        {
            self.guard.open(RequestVersion::new(team, request));
        }
        self.preview.subject = subject;
    }

    /// With nothing selected, this is the request that a deciding key would open, or else the team.
    fn subject_to_preview(&self) -> Option<Previewed> {
        let pane = &self[self.focus];
        let row = match &pane.selected {
            None if self.focus == Pane::Messages => pane.rows.last(),
            selected => selected.as_ref(),
        };
        let request = match row {
            Some(row) => self.request_in(row),
            None => self
                .request_on_board()
                .or_else(|| self.request_in(self[Pane::Needs].rows.first()?)),
        };
        if let Some((team, request)) = request {
            return Some(Previewed::Request(team.id, request.clone()));
        }
        Some(match row {
            Some(Row::Member(team, name)) => Previewed::Member(*team, name.clone()),
            Some(Row::Task(team, id)) => Previewed::Task(*team, id.clone()),
            Some(Row::Message(_, key)) => Previewed::Message(*key),
            Some(row) => Previewed::Row(row.clone()),
            None => Previewed::Row(Row::About(self.team()?.id)),
        })
    }

    pub(super) fn scroll_preview(&mut self, step: Move) {
        if let Some(drawn) = self.drawn.preview {
            let from = self.preview.scroll.unwrap_or(drawn.scroll).min(drawn.limit);
            self.preview.scroll = Some(step.position_after(from, drawn.limit, drawn.page_rows));
        }
    }

    pub(super) fn toggle_preview(&mut self) {
        self.preview.is_hidden = !self.preview.is_hidden;
    }
}
