//! Events in, effects out.

use std::sync::Arc;

use crossterm::event::{KeyEvent, MouseEvent};
use ratatui::layout::Rect;

use super::{
    Dialog, OpenRequest, Pane, Reading, RequestVersion, Row, State, Subject, Target, Uptime,
};
use crate::model::{
    Board, Decision, Delivery, MessageKey, Page, Query, Request, Team, Text, Time, count, listed,
};

#[derive(Debug)]
pub enum Event {
    /// With the time at which it was read from the terminal.
    Key(KeyEvent, Uptime),
    /// No key has come for [`QUIET`](super::QUIET). Only the terminal's reader can know this: a
    /// timer would also fire while keys were waiting unread.
    Quiet,
    Paste(String),
    Mouse(MouseEvent),
    /// The note, as the editor left it.
    Edited(String),
    /// Only the time or the terminal's size has changed.
    Tick,
    Snapshot {
        board: Arc<Board>,
        query: Query,
        page: Page,
        polling: bool,
    },
    Decided(Decision, Result<Vec<Delivery>, Text>),
    /// The outcome of an effect other than a decision, as a message for the person.
    EffectFinished(Result<Text, Text>),
    /// With the time at which the frame had been written to the terminal.
    Drawn(Drawn, Uptime),
}

/// What the last frame showed, which only the code that drew it can know.
#[derive(Debug, Default)]
pub struct Drawn {
    /// Each request on screen, as a row or open.
    pub requests: Vec<RequestVersion>,
    pub open_request: Option<OpenRequest>,
    /// Whether a confirmation had room enough to be read.
    pub shows_confirmation: bool,
    /// The height of the pane, reader or dialog that receives keys.
    pub page_rows: usize,
    /// How far the reader or the help can scroll.
    pub scroll_limit: usize,
    /// The areas that can be clicked. One that is drawn over another comes after it.
    pub targets: Vec<(Rect, Target)>,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Decide(Decision),
    Query(Query),
    InstallHook,
    ResumeHolding,
    /// Show this tmux pane.
    Jump(Text),
    /// Notify the person of requests that have begun to wait.
    Announce(Vec<(Arc<Team>, Arc<Request>)>),
    Copy(String),
    Edit(String),
    Suspend,
    Quit,
}

pub fn update(state: &mut State, now: Time, event: Event) -> Vec<Effect> {
    state.now = now;
    state
        .toast
        .take_if(|toast| toast.until.is_some_and(|until| until <= now));
    let query = state.query();
    let mut effects = Vec::new();
    match event {
        Event::Key(key, at) => effects.extend(state.press(key, at)),
        Event::Quiet => effects.extend(state.keyboard_is_quiet()),
        Event::Paste(text) => state.paste(&text),
        Event::Tick => {}
        Event::Mouse(mouse) => {
            state.handle_mouse(mouse);
            state.rebuild_rows();
        }
        Event::Edited(text) => {
            if let Some(Dialog::Note(note)) = &mut state.dialog {
                note.replace(&text);
            }
        }
        Event::Snapshot {
            board,
            query: answered,
            page,
            polling,
        } => {
            // A page that was asked for before the last keys is of no use.
            if answered == query {
                take_page(state, page);
            }
            let is_news = state
                .board
                .as_ref()
                .is_none_or(|old| !Arc::ptr_eq(old, &board));
            effects.extend(state.attention.announce_new_requests(&board));
            state.board = Some(board);
            state.polling = polling;
            state.keep_team_on_screen();
            state.rebuild_rows();
            follow_revision(state);
            state.review_plans(is_news);
        }
        Event::Decided(decision, outcome) => report(state, &decision, outcome),
        Event::EffectFinished(Ok(outcome)) => state.say(outcome),
        Event::EffectFinished(Err(cause)) => state.show_error(cause),
        Event::Drawn(drawn, at) => {
            state.guard.record_frame(&drawn, at);
            if let Some(Dialog::Confirm(confirm)) = &mut state.dialog {
                confirm.is_on_screen = drawn.shows_confirmation;
            }
            state.drawn = drawn;
        }
    }
    let new_query = state.query();
    if new_query != query {
        effects.push(Effect::Query(new_query));
    }
    effects
}

fn take_page(state: &mut State, page: Page) {
    let selected = &mut state[Pane::Messages].selected;
    if let Some(Row::Message(team, MessageKey::FIRST)) = *selected {
        *selected = page
            .messages
            .first()
            .map(|message| Row::Message(team, message.key));
    }
    state.page = page;
}

/// An open request whose text changes is shown again, and counts as unread.
fn follow_revision(state: &mut State) {
    let Some(Reading {
        subject: Subject::Request {
            team,
            request: open,
        },
        scroll,
        ..
    }) = &mut state.reading
    else {
        return;
    };
    let requests = state
        .board
        .iter()
        .filter_map(|board| board.team(*team))
        .flat_map(|team| team.requests.iter().chain(&team.verdicts));
    let mut successors = requests
        .filter(|request| request.id == open.id || request.replaces.as_ref() == Some(&open.id));
    if let Some(successor) = successors.next_back() {
        if successor.version() != open.version() {
            *scroll = 0;
        }
        *open = successor.clone();
    }
}

fn report(state: &mut State, decision: &Decision, outcome: Result<Vec<Delivery>, Text>) {
    let deliveries = match outcome {
        Ok(deliveries) => deliveries,
        Err(cause) => return state.show_error(format!("Nothing was done: {cause}.")),
    };
    if let Some(failed) = deliveries.iter().find(|delivery| !delivery.was_written()) {
        return state.show_error(failed.to_string());
    }
    state.drafts.retain(|key, draft| {
        key.team() != decision.team || Some(draft.as_str()) != decision.act.text()
    });
    let Some((first, rest)) = deliveries.split_first() else {
        return;
    };
    if decision.act.is_broadcast() {
        let stage = first.receipt.stage.name();
        return state.say(format!(
            "{stage}: message to {}",
            count(deliveries.len(), "member")
        ));
    }
    let messages = rest.iter().filter(|delivery| delivery.receipt.is_message);
    let told = listed(messages.filter_map(|delivery| delivery.receipt.to.as_ref()));
    if told.is_empty() {
        state.say(first.to_string());
    } else {
        state.say(format!("{first} · word is queued for {told}"));
    }
}
