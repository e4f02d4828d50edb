//! The line that says what to try next. It follows the screen, so it is right whatever the person
//! has done so far. Each tip names the next key, and fits in 80 columns.

use std::cmp::Ordering;

use crate::app::{Context, Dialog, Pane, Purpose, State};
use crate::model::{GateStatus, Request, RequestKind, Route, Team};

const STARTING: &str = "A scripted team is building a web shop. Its first plan is on the way.";
const GO_BACK: &str = "Press esc to go back.";

/// The views to suggest while nothing waits for the person, in order.
const VIEWS: [(Context, &str); 2] = [
    (
        Context::Graph,
        "The team is at work. Press v to see which task blocks which.",
    ),
    (
        Context::Transcript,
        "Press l to read what an agent has said and done.",
    ),
];

#[derive(Default)]
pub struct Guide {
    visited: Vec<Context>,
}

impl Guide {
    pub fn tip(&mut self, state: &State) -> String {
        let context = state.context();
        if !self.visited.contains(&context) {
            self.visited.push(context);
        }
        let Some(team) = state.team() else {
            return STARTING.to_owned();
        };
        let tip = match context {
            _ if state.read_only => "With --read-only you can only look. Press q to leave.",
            Context::Board => return self.on_board(state, team),
            Context::Request => match state.request() {
                Some((_, request)) if needs_answer(team, request) => self.on_request(team, request),
                Some((_, request)) if request.kind == RequestKind::Reply => {
                    "Press d to mark it as read."
                }
                _ => GO_BACK,
            },
            Context::Graph => "The arrow keys move from task to task. Press esc to go back.",
            Context::Timeline => "Who worked, and who waited for you. Press esc to go back.",
            Context::Transcript => {
                "Every tool call is here; enter opens one. Press esc to go back."
            }
            Context::Changes if team.checks.any_fails() => {
                "db renamed `price` by sed; api uses it. c comments. Press esc to go back."
            }
            Context::Changes | Context::PlanLines => "c comments on a line. Press esc to go back.",
            Context::Note if is_note_optional(state) => "A note is optional. Press enter to send.",
            Context::Note => "Type a few words. Press enter when you have finished.",
            Context::Confirm => "Press y to go ahead, or n to go back.",
            Context::Picker => "j and k move. Press enter to choose.",
            _ => GO_BACK,
        };
        tip.to_owned()
    }

    fn on_board(&self, state: &State, team: &Team) -> String {
        if team.is_paused() {
            return "Everyone is paused. Press P to resume.".to_owned();
        }
        let mut first_reply = None;
        for (position, row) in state[Pane::Needs].rows.iter().enumerate() {
            let Some((_, request)) = state.request_in(row) else {
                continue;
            };
            if needs_answer(team, request) {
                let key = next_key(state, position);
                return format!("{} Press {key}.", introduction(team, request));
            }
            if request.kind == RequestKind::Reply {
                first_reply.get_or_insert((position, request));
            }
        }
        if let Some((position, reply)) = first_reply {
            let key = next_key(state, position);
            return format!("{} Press {key}.", introduction(team, reply));
        }
        self.while_nothing_waits(team).to_owned()
    }

    fn while_nothing_waits(&self, team: &Team) -> &'static str {
        let (done, total) = team.graph.progress();
        if done == total && !self.visited.contains(&Context::Timeline) {
            return "Every task is done. Press T to see where the time went.";
        }
        if done == total || team.is_lead_alone() {
            return "That is the end of the demo. Press q to leave, with a summary.";
        }
        if team.decisions.is_empty() {
            return STARTING;
        }
        let unseen = VIEWS.iter().find(|(view, _)| !self.visited.contains(view));
        unseen.map_or(
            "The team is at work. m sends a message, and ? lists every key.",
            |(_, tip)| tip,
        )
    }

    fn on_request(&self, team: &Team, request: &Request) -> &'static str {
        match request.kind {
            RequestKind::Plan => {
                "Read it all (j scrolls). Press a to approve the plan, or r to reject it."
            }
            RequestKind::Permission => "Press a to allow this command, or r to deny it.",
            RequestKind::Gate if !team.checks.any_fails() => {
                "Press a to pass the gate, or r to fail it."
            }
            RequestKind::Gate if self.visited.contains(&Context::Changes) => {
                "Press r to fail the gate, and tell the team what to fix."
            }
            RequestKind::Gate => {
                "Compare Checks with Claims. Press D to see what the team changed."
            }
            _ if request.options.is_empty() => GO_BACK,
            _ => "Press 1 or 2 to pick an option, or w to write your own answer.",
        }
    }
}

/// The key that leads towards opening a row of the queue.
fn next_key(state: &State, position: usize) -> &'static str {
    match position.cmp(&state[Pane::Needs].position().unwrap_or(0)) {
        _ if state.focus != Pane::Needs => "1 to go to it",
        Ordering::Less => "k to move up to it",
        Ordering::Greater => "j to move down to it",
        Ordering::Equal => "enter to open it",
    }
}

/// A reply waits only to be read, and a gate that has been failed waits for the team's fix.
fn needs_answer(team: &Team, request: &Request) -> bool {
    match &request.route {
        Route::Gate(id) => team
            .gate(id)
            .is_some_and(|gate| gate.status != GateStatus::Failed),
        _ => request.kind != RequestKind::Reply,
    }
}

fn is_note_optional(state: &State) -> bool {
    let Some(Dialog::Note(note)) = &state.dialog else {
        return false;
    };
    matches!(note.purpose, Purpose::Answer(..)) && !note.purpose.needs_text()
}

fn introduction(team: &Team, request: &Request) -> String {
    let author = request.from.as_deref().unwrap_or("An agent");
    match request.kind {
        RequestKind::Plan => format!("{author} cannot start until you approve its plan."),
        RequestKind::Permission => format!("{author} asks whether it may run a command."),
        RequestKind::Gate if team.checks.any_fails() => {
            "api says that the tests pass, but they fail.".to_owned()
        }
        RequestKind::Gate => "A gate is ready for your review.".to_owned(),
        RequestKind::Reply => format!("{author} has sent you a reply."),
        RequestKind::Dispute => "Two teammates disagree, and you decide.".to_owned(),
        RequestKind::Escalation => format!("{author} has escalated a decision to you."),
        _ => format!("{author} has a question for you."),
    }
}
