//! Picks out of one transcript what its agent says to the person: replies, and a closing question.
//!
//! A turn's words are a reply only if that turn took up a message that the person wrote. What the
//! words say plays no part, so an acknowledgement of a notice is never a reply.

use std::time::Duration;

use super::message_matcher::{TranscriptMessage, proof};
use super::protocol::Body;
use super::row::{Row, TeamEvent};
use crate::model::{
    AgentName, Digest, MessageKind, Proof, Request, RequestKind, Route, Text, Time, WAVEDECK,
};

/// How long a closing question waits before it notifies, in case the person is watching the terminal.
const NOTIFY_AFTER: Duration = Duration::from_secs(10);
/// The same, when the person typed the turn's prompt in that terminal and is probably still there.
const NOTIFY_AFTER_TYPING: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default)]
pub struct Conversation {
    /// One for each turn that answered the person, oldest first. They name no author.
    replies: Vec<Request>,
    /// The question on which a turn ended, until the person answers it or the agent goes back to work.
    question: Option<Request>,
    turn: Turn,
    /// The person's messages that came through the hook, and whose copy in the inbox is still to come.
    heard_early: Vec<Proof>,
}

/// What is known of the latest turn.
#[derive(Clone, Debug, Default)]
struct Turn {
    /// It began with a prompt in the client's own terminal.
    was_typed: bool,
    /// The first line of the latest message of the person's that it took up.
    answering: Option<Text>,
    /// A message came in mid-turn and nothing has been said since. The turn may go on for long, so
    /// the next words are shown at once.
    was_interrupted: bool,
    /// The last of `replies` is this turn's.
    has_replied: bool,
}

impl Conversation {
    pub fn was_last_turn_typed(&self) -> bool {
        self.turn.was_typed
    }

    pub fn replies(&self, author: &AgentName) -> impl Iterator<Item = Request> {
        self.replies.iter().map(|reply| by(author, reply))
    }

    pub fn question(&self, author: &AgentName) -> Option<Request> {
        Some(by(author, self.question.as_ref()?))
    }

    /// Takes in a row and the `events` that it had. Returns an event if the row speaks to the person.
    pub fn add_row(
        &mut self,
        row: &Row,
        events: &[TeamEvent],
        was_mid_turn: bool,
    ) -> Option<TeamEvent> {
        let is_prompt = !row.is_aside && row.reply.is_none() && row.results.is_empty();
        if row.is_interruption || (is_prompt && !was_mid_turn) {
            self.begin_turn(events);
        }
        for event in events {
            self.note_event(event, was_mid_turn);
        }
        if !row.calls.is_empty() {
            self.question = None;
        }

        let words = row.words.as_ref()?;
        if row.is_error || words.trim().is_empty() {
            return None;
        }
        if self.turn.answering.is_some() && (row.ends_turn || self.turn.was_interrupted) {
            let message = to_person(words, row.time);
            self.add_reply(&message);
            return Some(TeamEvent::SentToPerson(message));
        }
        if row.ends_turn && ends_on_question(words) {
            let message = to_person(words, row.time);
            self.set_question(&message);
            return Some(TeamEvent::EndedOnQuestion(message));
        }
        None
    }

    fn begin_turn(&mut self, events: &[TeamEvent]) {
        // Mail, and the client's notice that a background command has ended, have events of their own.
        let was_typed = matches!(events, [TeamEvent::Prompted(_)]);
        if was_typed {
            self.question = None;
        }
        self.turn = Turn {
            was_typed,
            ..Turn::default()
        };
    }

    fn note_event(&mut self, event: &TeamEvent, was_mid_turn: bool) {
        match event {
            TeamEvent::Urgent(message) if message.body.invites_answer => {
                self.heard_early.push(proof(WAVEDECK, &message.body));
                self.start_answering(message);
                self.turn.was_interrupted = was_mid_turn;
            }
            TeamEvent::Received(message) if message.body.invites_answer => {
                let copy = proof(WAVEDECK, &message.body);
                match self.heard_early.iter().position(|heard| *heard == copy) {
                    Some(index) => _ = self.heard_early.remove(index),
                    None => self.start_answering(message),
                }
            }
            TeamEvent::SentToPerson(message) if self.turn.answering.is_some() => {
                self.add_reply(message)
            }
            _ => {}
        }
    }

    fn start_answering(&mut self, message: &TranscriptMessage) {
        self.question = None;
        self.turn.answering = Some(message.body.text.headline());
        self.turn.has_replied = false;
    }

    /// A turn has one reply in the queue. When the turn says more, that reply is made again with all
    /// of it under a new id, so that the rest is not lost on a person who has read the first part.
    fn add_reply(&mut self, message: &TranscriptMessage) {
        let mut body = message.body.text.clone();
        if self.turn.has_replied
            && let Some(earlier) = self.replies.pop()
        {
            body = format!("{}\n\n{body}", earlier.body).into();
        }
        let id = message.identity.short_id('r').into();
        let title = message.body.text.headline();
        let mut reply = Request::new(id, RequestKind::Reply, title, body, Route::Message);
        reply.since = Some(message.time);
        reply.details.replies_to = self.turn.answering.clone();
        self.replies.push(reply);
        self.turn.has_replied = true;
        self.turn.was_interrupted = false;
    }

    /// A lead may ask again each time that a teammate's notice wakes it. That is still one request.
    fn set_question(&mut self, message: &TranscriptMessage) {
        let body = message.body.text.clone();
        let title = Text::line(closing_line(&body).unwrap_or_default());
        if let Some(open) = &mut self.question {
            open.title = title;
            open.body = body;
            return;
        }
        let delay = if self.turn.was_typed {
            NOTIFY_AFTER_TYPING
        } else {
            NOTIFY_AFTER
        };
        let id = message.identity.short_id('q').into();
        self.question = Some(Request {
            since: Some(message.time),
            notify_after: Some(message.time + delay),
            ..Request::new(id, RequestKind::Question, title, body, Route::Message)
        });
    }
}

fn by(author: &AgentName, request: &Request) -> Request {
    Request {
        from: Some(author.clone()),
        ..request.clone()
    }
}

/// An agent's words as a message. They are never read as one of the client's structured messages.
fn to_person(words: &Text, time: Time) -> TranscriptMessage {
    TranscriptMessage {
        identity: Digest::of([&*time.0.to_string(), words]),
        from: AgentName::default(),
        body: Body::plain(MessageKind::Message, words.trim()),
        time,
        sent_no_later_than: time,
    }
}

fn ends_on_question(words: &str) -> bool {
    closing_line(words).is_some_and(is_question)
}

fn is_question(line: &str) -> bool {
    line.trim_end_matches(['*', '_', ')'])
        .ends_with(['?', '？', '؟'])
}

/// The last line, leaving out a list of choices that follows a question.
fn closing_line(words: &str) -> Option<&str> {
    let mut lines = words.lines().rev().map(str::trim);
    lines.find(|line| is_question(line) || !(line.is_empty() || is_list_item(line)))
}

fn is_list_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let starts = ["- ", "* ", ". ", ") "];
    starts.iter().any(|start| after_number.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_may_be_followed_only_by_its_choices() {
        for (words, expected) in [
            ("Done. Shall I merge it?", true),
            ("Done.\n\n**Shall I merge it?**\n", true),
            ("Which store?\n\n1. Redis\n2) SQLite\n- neither", true),
            ("Open points:\n- Which store?\n- The name", true),
            ("どちらにしますか？", true),
            ("Why did it fail? The cache was stale.", false),
            ("What changed?\n- the cache\n\nIt is merged.", false),
            ("It now reads:\n```\nlet file = open()?\n```", false),
            ("", false),
        ] {
            assert_eq!(ends_on_question(words), expected, "{words}");
        }
    }
}
