//! What the person should know of a message before sending it.

use super::dialog::Purpose;
use super::{Note, State};
use crate::model::{Audience, Choice, Route};
use crate::rules::act;

const NOT_CONSENT: &str =
    "Claude Code treats this as a teammate's message, so it cannot grant a permission.";

impl State {
    /// The sentences to show under a note that will be sent as a message.
    pub fn advice_on(&self, note: &Note) -> Vec<&'static str> {
        let mut advice = Vec::new();
        let Some(team) = self.team_by_id(note.team) else {
            return advice;
        };
        let (recipient, urgent) = match &note.purpose {
            Purpose::Send {
                to: Audience::One(name),
                urgent,
            } => (team.agent(name), *urgent),
            Purpose::Send { .. } => (None, false),
            Purpose::Answer(request, Choice::Answer, _) if request.route == Route::Message => {
                (team.author(request), false)
            }
            _ => return advice,
        };
        if let Some(member) = recipient {
            advice.extend(act::when_heard(team, member, urgent));
        }
        let part = recipient.map_or(team.id.first_part(), |member| member.source);
        let goes_by_inbox = recipient.is_none_or(|member| !member.controls.only_by_hook);
        if goes_by_inbox && team.capabilities(part).mail_is_not_consent {
            advice.push(NOT_CONSENT);
        }
        advice
    }
}
