//! Words escalations as requests for the board.

use super::{Cause, Escalation};
use crate::frameworks::agileflow::record::{self, HelpRequest};
use crate::model::{Digest, PartId, Request, RequestKind, RequestOption, Route, Text};

/// The first letter of the id of an escalation's request.
const ID_PREFIX: char = 'b';

impl Escalation {
    fn body(&self) -> Text {
        record::decode_body(&self.raw_body)
    }

    fn title(&self) -> Text {
        let on_task = match &self.task {
            Some(task) => format!(" on {task}"),
            None => String::new(),
        };
        let headline = self.body().headline();
        let title = match &self.cause {
            Cause::FailingCheck { gate } => format!("{gate} keeps failing{on_task}"),
            Cause::Help(HelpRequest::Blocked) => format!("Blocked{on_task}: {headline}"),
            Cause::Help(_) => headline.to_string(),
        };
        Text::line(title.trim_end_matches([':', ' ']))
    }

    /// `answer_effect` is added to the body. It can change, so it is no part of the id.
    pub(super) fn request(&self, part: PartId, answer_effect: Option<Text>) -> Request {
        let kind = match self.cause {
            Cause::FailingCheck { .. } => RequestKind::Gate,
            Cause::Help(HelpRequest::Question) => RequestKind::Question,
            Cause::Help(_) => RequestKind::Escalation,
        };
        let title = self.title();
        let mut body = self.body();
        let millis = self.time.unwrap_or_default().0.to_string();
        let id = Digest::of([&*self.from, &title, &body, &millis]).short_id(ID_PREFIX);
        if let Some(effect) = answer_effect {
            body = format!("{body}\n\n{effect}").trim_start().into();
        }
        Request {
            from: Some(Text::line(&self.from).into()),
            task: self.task.as_deref().map(|id| Text::line(id).into()),
            since: self.time,
            options: self
                .options
                .iter()
                .cloned()
                .map(RequestOption::Plain)
                .collect(),
            ..Request::new(id.into(), kind, title, body, Route::Files(part))
        }
    }
}

/// One request for all the escalations that are not listed singly.
pub(super) fn group_request(escalations: &[&Escalation], part: PartId) -> Request {
    let count = escalations.len();
    let title = format!("{count} more are blocked, failing or unanswered in AgileFlow");
    let mut body = "An answer goes to all of these, and sets those that are blocked stories to \
                    `ready`. Each gets a row of its own as you answer the others.\n"
        .to_owned();
    for escalation in escalations {
        let from = Text::line(&escalation.from);
        body.push_str(&format!("\n- {from}: {}", escalation.title()));
    }
    Request::new(
        Digest::of([&*body]).short_id(ID_PREFIX).into(),
        RequestKind::Escalation,
        title.into(),
        body.into(),
        Route::Files(part),
    )
}
