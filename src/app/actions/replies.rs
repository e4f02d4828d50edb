//! Answering what a member has said to the person, and marking a reply as read.

use std::sync::Arc;

use super::decide;
use crate::app::dialog::Purpose;
use crate::app::{Context, Effect, RequestVersion, State};
use crate::model::{Act, Choice, Feedback, Request, RequestKind, Route, Team};

impl State {
    /// The reply or the closing question that is open or selected.
    pub(in crate::app) fn remark_in_view(&self) -> Option<(&Arc<Team>, &Arc<Request>)> {
        self.request_in_view()
            .filter(|(_, request)| request.route == Route::Message)
    }

    pub(in crate::app) fn reply_in_view(&self) -> Option<(&Arc<Team>, &Arc<Request>)> {
        self.request_in_view()
            .filter(|(_, request)| request.kind == RequestKind::Reply)
    }

    /// Opens the remark in view, with a note under it for the answer. `None` if there is no such
    /// remark, or its author has left.
    pub(super) fn answer_remark(&mut self) -> Option<()> {
        let (team, request) = self.remark_in_view()?;
        team.author(request).filter(|author| author.is_present())?;
        let team = team.id;
        let request = request.clone();
        self.open_request(team, request.clone());
        self.open_note(
            team,
            Purpose::Answer(request, Choice::Answer, Feedback::default()),
        );
        Some(())
    }

    /// Takes the reply in view off the queue.
    pub(super) fn mark_reply_read(&mut self) -> Option<Effect> {
        let (team, reply) = self.reply_in_view()?;
        let effect = decide(team.id, Act::answer(reply, Choice::Dismiss, String::new()));
        self.reading = None;
        self.guard.restart();
        Some(effect)
    }

    /// Whether a reply is open, and has been on screen to its end, so that closing it marks it read.
    pub(super) fn has_read_open_reply(&self) -> bool {
        if self.read_only || self.context() != Context::Request {
            return false;
        }
        self.reply_in_view().is_some_and(|(team, reply)| {
            self.guard
                .has_shown_end(RequestVersion::new(team.id, reply))
        })
    }
}
